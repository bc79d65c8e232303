//! Takes what a build has installed through `DESTDIR`. A file that was meant for any other place than the prefix lands in the
//! staging folder too, where it does no harm and can be named.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use crate::error::{Error, Result, if_found, join_first};
use crate::host::{files, slashed_in};

const MOST_NAMED: usize = 5;

/// Returns the build's `HOME`, which is also its folder for temporary files.
pub fn home_in(workspace: &Path) -> PathBuf {
    workspace.join(".home")
}

/// Returns the value of `DESTDIR`.
pub fn staging_in(workspace: &Path) -> PathBuf {
    workspace.join(".d")
}

/// Where links can be made, the prefix's place in the staging folder leads to `installed` itself. A script that knows
/// nothing of `DESTDIR` then finds the files that were installed before it.
pub fn prepare_staging(workspace: &Path, installed: &Path) -> Result<()> {
    fs_err::create_dir_all(installed)?;
    files::replace_link(&staged(workspace, installed), installed)
}

/// CMake leaves out the drive of a path on Windows.
fn staged(workspace: &Path, path: &Path) -> PathBuf {
    let parts = path
        .components()
        .filter(|part| matches!(part, Component::Normal(_)));
    staging_in(workspace).join(PathBuf::from_iter(parts))
}

/// Moves the staged files to `installed`. Those for its build folder or its home, such as an entry in CMake's registry of
/// packages, were only for the machine that builds it, and are dropped.
pub fn take_staged(workspace: &Path, installed: &Path, build_folder: &Path) -> Result<()> {
    let staging = staging_in(workspace);
    let own_use = [build_folder.to_owned(), home_in(workspace)];
    for folder in &own_use {
        files::remove(&staged(workspace, folder))?;
    }
    let staged = staged(workspace, installed);
    if staged.is_symlink() {
        files::remove(&staged)?;
    } else if staged.exists() {
        move_into(&staged, installed)?;
    }
    let in_staging = files::walk(&staging).filter(|item| item.depth() > 0);
    let mut strays = BTreeSet::from_iter(
        in_staging.map(|item| format!("`/{}`", slashed_in(&staging, item.path()))),
    );
    // A destination with `..` leads out of the staging folder's link. CMake lists such a file with the others.
    let list = if_found(fs_err::read_to_string(
        build_folder.join("install_manifest.txt"),
    ))?;
    for line in list.unwrap_or_default().lines() {
        let path = files::without_dots(line.as_ref());
        if !path.starts_with(installed) && !own_use.iter().any(|folder| path.starts_with(folder)) {
            strays.insert(format!("`{}`", path.display()));
        }
    }
    let strays = Vec::from_iter(strays);
    if strays.is_empty() {
        return files::remove(&staging);
    }
    Err(Error::new(format!("it installs {} outside its prefix", join_first(&strays, MOST_NAMED)))
        .cause("its build files name an absolute destination, or set the prefix themselves; nothing was written there")
        .hint("if one of its `options` names that folder, give it a relative one for CMake, or one below `{prefix}` for other builders; otherwise change the line with one of its `patches`"))
}

/// An earlier step, or the build itself, may have put files there already.
pub fn move_into(from: &Path, to: &Path) -> Result<()> {
    let is_folder = |path: &Path| path.symlink_metadata().is_ok_and(|found| found.is_dir());
    if !is_folder(from) || !is_folder(to) {
        files::remove(to)?;
        return files::rename(from, to);
    }
    for child in files::children(from)? {
        move_into(&child, &to.join(child.file_name().unwrap_or_default()))?;
    }
    Ok(())
}
