//! Tells direnv which files decide the environment, when it runs `kitpin env` from an `.envrc`.

use std::path::{Path, PathBuf};

use super::output::print;
use crate::error::{Result, join_with};
use crate::host::{self, files, slashed, typed_path};
use crate::project::{FILE, LOCK_FILE, Project};
use crate::toolchain::quote::single_quoted;

/// direnv sets this variable only while its bash reads an `.envrc`.
pub fn is_loading() -> bool {
    host::switch("DIRENV_IN_ENVRC")
}

/// Watches the project's files, whether or not they exist or can be read. `folder` is the value of `-C`.
pub fn watch_project(folder: Option<&Path>) -> Result<()> {
    let start = files::real_path(&folder.map_or(Ok(".".into()), typed_path)?)?;
    let project = Project::folder_around(&start);
    // Another branch may have a project that is nearer.
    let folders = start.ancestors().take_while(|own| own.starts_with(project));
    watch(folders.flat_map(|own| [own.join(FILE), own.join(LOCK_FILE)]))
}

/// A script that the `.envrc` starts has the variable too, but not direnv's functions.
pub fn watch(paths: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    let words = paths.into_iter().map(|path| single_quoted(&slashed(&path)));
    print(format_args!(
        "if command -v watch_file >/dev/null; then watch_file {}; fi\n",
        join_with(words, " ")
    ))
}
