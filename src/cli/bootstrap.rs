use super::session::Session;
use crate::error::{Error, Result};
use crate::install::save_alone;
use crate::kit::{BOOTSTRAP, Output};
use crate::toml_file::read_text;

pub fn run(session: &Session) -> Result<()> {
    let project = session.project()?;
    let path = project.dir.join("bootstrap.cmake");
    // The first line marks the file as kitpin's, whichever release wrote it.
    if read_text(&path)?.is_some_and(|old| old.lines().next() != BOOTSTRAP.lines().next()) {
        return Err(Error::new(format!(
            "`{}` exists already, and kitpin did not write it",
            path.display()
        ))
        .hint("rename that file first"));
    }
    save_alone(
        &session.installer,
        &project,
        &[Output::Write(path, BOOTSTRAP.into())],
    )?;
    session.console.status(
        "Wrote `bootstrap.cmake`; commit it.\nNext, in `CMakeLists.txt` before `project()`: include(bootstrap.cmake)",
    );
    Ok(())
}
