//! `toolchains/freshness.cmake` runs this hidden command to ask whether the installed kit is still the right one.

use super::output::print;
use super::session::Session;
use crate::error::Result;
use crate::install::Compare;
use crate::project::AbsentFiles;

/// Prints the patches and CMake files of the kit's libraries, one a line and relative to the project, so that the build can watch them too.
pub fn run(session: &Session) -> Result<()> {
    let (installer, project) = (&session.installer, session.project()?);
    // The saved lock may be behind for other kits and hosts, which is no reason to stop this build.
    let lock = installer.lock_without_network(&project, AbsentFiles::TakeFromLock)?;
    let kit = installer.kit_in(&project, &lock, &session.kit)?;
    installer.check_current(&project, &lock, &kit, Compare::Record)?;
    let libraries = kit.plan.recipes.iter().flat_map(|recipe| &recipe.library);
    for library in libraries {
        let patches = library.patch.iter().map(|patch| &patch.file);
        for file in patches.chain(library.cmakelists.iter().map(|lists| &lists.file)) {
            print(format_args!("{}\n", file.replace('\\', "/")))?;
        }
    }
    Ok(())
}
