//! The CMake build folder in which a file lies.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::host::files::real_path;
use crate::scan;

pub struct BuildFolder {
    /// A real path.
    pub path: PathBuf,
    cache: Vec<(String, String)>,
}

/// Reads each `CMakeCache.txt` once.
#[derive(Default)]
pub struct BuildFolders(BTreeMap<PathBuf, Option<Rc<BuildFolder>>>);

impl BuildFolders {
    /// The nearest one at or above this path.
    pub fn around(&mut self, path: &Path) -> Option<Rc<BuildFolder>> {
        for folder in real_path(path).ok()?.ancestors() {
            let known = self.0.entry(folder.to_owned());
            if let Some(found) = known.or_insert_with(|| BuildFolder::read(folder).map(Rc::new)) {
                return Some(Rc::clone(found));
            }
        }
        None
    }
}

impl BuildFolder {
    fn read(folder: &Path) -> Option<Self> {
        Some(Self {
            path: folder.to_owned(),
            cache: scan::cache_entries(&folder.join("CMakeCache.txt")).ok()?,
        })
    }

    /// A cache variable. An empty one counts as unset.
    pub fn value(&self, name: &str) -> Option<&str> {
        let (_, value) = self.cache.iter().find(|(other, _)| other == name)?;
        Some(value.as_str()).filter(|value| !value.is_empty())
    }

    /// The real path that a cache variable names.
    pub fn path_in(&self, name: &str) -> Option<PathBuf> {
        real_path(&self.path.join(self.value(name)?)).ok()
    }
}
