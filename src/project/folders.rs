//! Finds the folders from which a project's libraries are built on this machine.

use std::path::Path;

use crate::error::{Error, Result};
use crate::host::files::real_path;

/// Refuses a path that cannot be the folder of a library's sources.
pub fn check_library_folder(folder: &Path, project: &Path) -> Result<()> {
    let shown = folder.display();
    if folder.is_file() {
        return Err(Error::new(format!("`{shown}` is a file, and no folder"))
            .hint("name the folder of the library's sources; an archive must be unpacked, or named by its `url`"));
    }
    if !folder.is_dir() {
        return Err(Error::new(format!("there is no folder `{shown}`"))
            .hint("put the library's sources there, or correct the path"));
    }
    if real_path(project)?.starts_with(real_path(folder)?) {
        return Err(
            Error::new(format!("the folder `{shown}` holds the project itself"))
                .cause("the project's own files would count as the library's sources")
                .hint("name a folder inside the project or beside it, which has the library alone"),
        );
    }
    Ok(())
}
