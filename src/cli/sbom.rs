use super::output::print_json;
use super::session::Session;
use crate::error::Result;
use crate::inspect::sbom::cyclonedx;

/// Covers every host, and every kit unless `--kit` names one.
pub fn run(session: &Session) -> Result<()> {
    let project = session.project()?;
    let lock = session.installer.current_lock(&project)?;
    print_json(&cyclonedx(
        lock,
        &lock.selected_kits(session.global.kit.as_ref())?,
    ))
}
