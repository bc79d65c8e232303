//! Finds the CMake projects that share a project's kits, and so get its presets.

use std::path::{Path, PathBuf};

use super::{FILE, Project};
use crate::host::Observed;
use crate::host::files::{self, real_path};
use crate::host::observed::{Question, note};
use crate::kit::integration::cmake_lists::is_whole_project;

/// The search goes as deep as `software/gpu/tools/viewer`.
const DEPTH: usize = 4;

/// Folders of these names hold other people's code. The last is a part of a store.
const FOREIGN_NAMES: [&str; 13] = [
    "3rdparty",
    "_deps",
    "deps",
    "extern",
    "external",
    "externals",
    "node_modules",
    "subprojects",
    "third-party",
    "third_party",
    "thirdparty",
    "vendor",
    "prefixes",
];

/// A folder with one of these has a kit of its own, or is another repository, a build folder, an environment or a cache.
const FOREIGN_MARKS: [&str; 7] = [
    FILE,
    ".git",
    ".vcpkg-root",
    "CACHEDIR.TAG",
    "CMakeCache.txt",
    "conda-meta",
    "pyvenv.cfg",
];

impl Project {
    /// Lists the project's own folder, and then each outermost CMake project below it.
    pub fn cmake_folders(&self) -> Vec<PathBuf> {
        let mut found = vec![self.dir.clone()];
        look_in(&self.dir, DEPTH, &self.library_folders(), &mut found);
        found
    }

    /// Returns the project whose kit a folder without a `kitpin.toml` would share, unless it is in another repository.
    pub fn folder_that_shares_with(folder: &Path) -> Option<&Path> {
        let ends_search = |own: &&Path| {
            own.join(FILE).observed().exists() || own.join(".git").observed().exists()
        };
        let top = folder.ancestors().find(ends_search)?;
        (top != folder && top.join(FILE).observed().exists()).then_some(top)
    }

    /// kitpin writes nothing into a folder from which some kit builds a library.
    fn library_folders(&self) -> Vec<PathBuf> {
        let mut folders = Vec::from_iter(self.working_copy_folders());
        for kit in self.kit_requests().values() {
            let libraries = kit.packages.values().flat_map(|own| &own.library);
            let paths = libraries.filter_map(|library| library.folder());
            folders.extend(paths.map(|path| path.in_project(&self.dir)));
        }
        folders.iter().flat_map(|path| real_path(path)).collect()
    }
}

/// No link is followed.
fn look_in(folder: &Path, depth: usize, libraries: &[PathBuf], found: &mut Vec<PathBuf>) {
    let items = std::fs::read_dir(note(Question::Listing, folder))
        .into_iter()
        .flatten()
        .flatten();
    let folders = items.filter(|item| item.file_type().is_ok_and(|kind| kind.is_dir()));
    let mut folders = Vec::from_iter(folders.map(|item| item.path()));
    folders.sort();
    for path in folders {
        let name = files::name_of(&path).to_lowercase();
        if name.starts_with('.')
            || FOREIGN_NAMES.contains(&&*name)
            || libraries.contains(&path)
            || FOREIGN_MARKS
                .iter()
                .any(|mark| path.join(mark).observed().exists())
        {
            continue;
        }
        if is_whole_project(&path) {
            found.push(path);
        } else if depth > 1 {
            look_in(&path, depth - 1, libraries, found);
        }
    }
}
