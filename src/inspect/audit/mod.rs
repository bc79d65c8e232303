//! Reads built files, without running them, and compares them with the kit.

mod judge;

use std::collections::BTreeSet;
use std::path::PathBuf;

pub use judge::Finding;

use crate::error::{Error, Result};
use crate::host::files;
use crate::kit::Kit;
use crate::scan::{self, Unit};

pub struct Audit<'a> {
    /// `None` outside a project.
    pub kit: Option<&'a Kit>,
    /// With `--portable`: the folders that no shipped file may search.
    pub stores: Option<Vec<PathBuf>>,
}

impl Audit<'_> {
    pub fn run(&self, paths: &[PathBuf]) -> Result<(Vec<Unit>, Vec<Finding>)> {
        let mut found = Vec::new();
        for path in paths {
            fs_err::metadata(path).map_err(|error| {
                Error::from(error)
                    .context(format!("cannot audit `{}`", path.display()))
                    .or_hint("name files or folders that exist")
            })?;
            for item in walkdir::WalkDir::new(path)
                .sort_by_file_name()
                .into_iter()
                .filter_entry(|item| item.depth() == 0 || !is_passed_over(item))
            {
                let item = item.map_err(|error| {
                    Error::new(error.to_string()).hint("name only what you can read")
                })?;
                // Links inside a folder would show each library several times.
                found.extend(
                    (item.file_type().is_file() || item.depth() == 0 && path.is_file())
                        .then(|| item.into_path()),
                );
            }
        }
        let mut seen = BTreeSet::new();
        found.retain(|path: &PathBuf| seen.insert(path.clone()));
        let units = scan::files(&found)?;
        let findings = judge::findings(self.kit, self.stores.as_deref(), &units, paths);
        Ok((units, findings))
    }
}

/// In `CMakeFiles`, only the `<target>.dir` folders hold the project's own objects. The rest are CMake's probes.
fn is_passed_over(item: &walkdir::DirEntry) -> bool {
    let name = files::name_of(item.path());
    let is_probe = item
        .path()
        .parent()
        .is_some_and(|parent| parent.ends_with("CMakeFiles"))
        && !name.ends_with(".dir");
    is_probe || matches!(name.as_str(), ".git" | ".kitpin")
}
