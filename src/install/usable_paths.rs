//! Refuses a store or a project whose path the kit's tools cannot work with.

use std::path::Path;

use crate::error::{Error, Result};
use crate::host::files::real_path;
use crate::kit::{Overrides, PathUse, check_path};
use crate::model::Role;
use crate::plan::Plan;

pub(super) fn check_paths(store: &Path, project: &Path, folders: &Overrides) -> Result<()> {
    let hint = "set `KITPIN_HOME` to another folder";
    check_path(store, "the store", PathUse::InSearchPaths, hint)?;
    check_path(project, "a project", PathUse::InCmake, "rename the folder")?;
    for (flag, folder, used) in [
        ("`--winsysroot`", &folders.winsysroot, PathUse::InCmake),
        ("`--rocm-path`", &folders.rocm_path, PathUse::InSearchPaths),
    ] {
        if let Some(folder) = folder {
            check_path(&real_path(folder)?, flag, used, "move that folder")?;
        }
    }
    Ok(())
}

/// Refuses a store whose path breaks one of this plan's packages, although other packages would work in it.
pub(super) fn check_store_for(store: &Path, plan: &Plan) -> Result<()> {
    let path = store.display().to_string();
    let has = |role| plan.roles.holder(role).is_some();
    let has_libraries = has(Role::Hip) || has(Role::Protoc);
    let flaw = if path.contains('[') && has(Role::Cmake) {
        "its path has a bracket (`[`), with which the kit's CMake cannot identify a compiler"
    } else if path.contains(',') && has_libraries && !plan.target().is_windows() {
        "its path has a comma, at which CMake lets the linker split a search path"
    } else {
        return Ok(());
    };
    Err(Error::new(format!("cannot use `{path}` as the store"))
        .cause(flaw)
        .hint("set `KITPIN_HOME` to another folder"))
}
