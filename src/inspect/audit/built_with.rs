//! Tells from CMake's cache which of a project's kits has built a file.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::build_folder::BuildFolders;
use crate::error::{Error, Result, join};
use crate::host::files::real_path;
use crate::kit::TOOLCHAIN_FILE;
use crate::model::Name;
use crate::project::Project;

/// The kit of the build folders in which these paths lie. `None` if no such folder names one.
pub fn kit_of(paths: &[PathBuf], project: &Project) -> Result<Option<Name>> {
    let mut builds = BuildFolders::default();
    let mut used = BTreeSet::new();
    for path in paths {
        if let Some(build) = builds.around(path) {
            used.extend(build.path_in("CMAKE_TOOLCHAIN_FILE"));
        }
    }
    let mut kits: Vec<Name> = project.kit_requests().into_keys().collect();
    kits.retain(|kit| {
        let own = real_path(&project.kit_folder(kit).join(TOOLCHAIN_FILE));
        own.is_ok_and(|own| used.contains(&own))
    });
    if kits.len() > 1 {
        return Err(Error::new("these paths were built with different kits")
            .cause(format!("their build folders use {}", join(&kits)))
            .hint("audit each folder alone, or choose one kit with `--kit`"));
    }
    Ok(kits.pop())
}
