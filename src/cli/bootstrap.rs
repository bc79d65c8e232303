use super::session::Session;
use crate::error::{Error, Result};
use crate::host::pending;
use crate::kit::BOOTSTRAP;
use crate::toml_file::read_text;

pub fn run(session: &Session) -> Result<()> {
    let path = session.project()?.dir.join("bootstrap.cmake");
    // The first line marks the file as kitpin's, whichever release wrote it.
    if read_text(&path)?.is_some_and(|old| old.lines().next() != BOOTSTRAP.lines().next()) {
        return Err(Error::new(format!("`{}` is not kitpin's", path.display()))
            .hint("rename that file first"));
    }
    pending::replace(&path, BOOTSTRAP.as_bytes())?;
    session.console.status(
        "Wrote `bootstrap.cmake`; commit it.\nNext, in `CMakeLists.txt` before `project()`: include(bootstrap.cmake)",
    );
    Ok(())
}
