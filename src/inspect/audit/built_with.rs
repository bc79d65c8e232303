//! Tells from CMake's cache which of a project's kits has built a file.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result, join};
use crate::host::files::real_path;
use crate::kit::TOOLCHAIN_FILE;
use crate::model::Name;
use crate::project::Project;
use crate::scan;

/// The kit of the build folders in which these paths lie. `None` if no such folder names one.
pub fn kit_of(paths: &[PathBuf], project: &Project) -> Result<Option<Name>> {
    let used: BTreeSet<PathBuf> = paths.iter().filter_map(|path| toolchain_of(path)).collect();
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

fn toolchain_of(path: &Path) -> Option<PathBuf> {
    let path = real_path(path).ok()?;
    let mut caches = path.ancestors().map(|folder| folder.join("CMakeCache.txt"));
    let cache = caches.find(|cache| cache.is_file())?;
    let entries = scan::cache_entries(&cache).ok()?;
    let (_, file) = entries
        .iter()
        .find(|(name, _)| name == "CMAKE_TOOLCHAIN_FILE")?;
    real_path(&cache.with_file_name(file)).ok()
}
