//! Makes a library's unpacked sources what its line describes, with its patches and its `cmakelists`.

use std::path::Path;
use std::time::{Duration, SystemTime};

use super::patch;
use super::sources::LISTS;
use crate::error::Result;
use crate::host::{files, pending};
use crate::model::{BuildStep, LockedLibrary, Recipe, RelPath};

/// A `CMakeLists.txt` of the sources gets this name, where the project supplies another.
pub const ORIGINAL_LISTS: &str = "original-CMakeLists.cmake";

/// `top` is a scratch copy of the sources, and `dir` is the library's own folder in it.
pub fn prepare(library: &LockedLibrary, top: &Path, dir: &RelPath) -> Result<()> {
    for patch in &library.patch {
        patch::apply(patch, top)?;
    }
    let folder = dir.under(top);
    if let Some(lists) = library.cmakelists.as_ref().filter(|_| folder.is_dir()) {
        if folder.join(LISTS).symlink_metadata().is_ok() {
            files::rename(&folder.join(LISTS), &folder.join(ORIGINAL_LISTS))?;
        }
        pending::replace(&folder.join(LISTS), lists.text.as_bytes())?;
    }
    Ok(())
}

/// Lists the files that `prepare` may write in the sources of a library without patches.
pub fn replaced_files(recipe: &Recipe) -> Vec<RelPath> {
    let has_lists = recipe
        .library
        .as_ref()
        .is_some_and(|own| own.cmakelists.is_some());
    let steps = recipe.build.iter().filter(|_| has_lists);
    let files = |step: &BuildStep| {
        [LISTS, ORIGINAL_LISTS].map(|name| step.dir_in_sources().join(&RelPath::known(name)))
    };
    steps.flat_map(files).collect()
}

/// Gives all files one time, a little while ago. Unpacking leaves them in the archive's order, by which Make would find
/// that `configure` and other generated files must be made again, with tools that it lacks.
pub fn give_one_time(top: &Path) -> Result<()> {
    let time = SystemTime::now() - Duration::from_secs(2);
    for item in files::walk(top).filter(|item| item.file_type().is_file()) {
        files::open_to_change(item.path())?.set_modified(time)?;
    }
    Ok(())
}
