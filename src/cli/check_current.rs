//! The hidden command with which `toolchains/freshness.cmake` asks whether the installed kit is still the right one.

use super::output::print;
use super::session::Session;
use crate::error::Result;

/// Prints the kit's patches, one a line and relative to the project, so that the build can watch them too.
pub fn run(session: &Session) -> Result<()> {
    let project = session.project()?;
    session.installer.check_current(&project, &session.kit)?;
    let kit = project
        .kit_requests()
        .remove(&session.kit)
        .unwrap_or_default();
    for library in kit
        .packages
        .values()
        .filter_map(|request| request.library.as_ref())
    {
        for patch in library.patches.iter() {
            print(format_args!("{}\n", patch.replace('\\', "/")))?;
        }
    }
    Ok(())
}
