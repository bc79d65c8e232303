//! Finds out where a library of the project has the same headers or CMake packages as another package of the kit. The order
//! of the search paths alone does not settle those: a build may name the other package's folders itself.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::variables::Variables;
use crate::host::files::{children, name_of};
use crate::host::{Observed, slashed};
use crate::toolchain::{Facts, Prefix};

/// Sets the variables that `toolchains/pinned-libraries.cmake` reads.
pub fn describe(facts: &Facts, variables: &mut Variables) {
    let (libraries, others) = libraries_and_others(facts);
    let paths = |prefixes: &[&Prefix]| Vec::from_iter(prefixes.iter().map(|own| own.path.clone()));
    variables.add_paths("LIBRARY_PREFIXES", paths(&libraries));
    variables.add_paths("CATALOG_PREFIXES", paths(&others));

    let ahead = |other: &&Prefix| folders_ahead_of(facts, other, "include");
    variables.add_paths("SHADOWING_HEADER_DIRS", others.iter().flat_map(ahead));

    let mut pinned = BTreeMap::new();
    for library in libraries.iter().rev() {
        pinned.extend(cmake_packages(&library.path));
    }
    variables.add_paths("SHADOWED_PACKAGE_DIRS", []);
    for other in others.iter().filter(|_| !pinned.is_empty()) {
        for (name, hidden) in cmake_packages(&other.path) {
            if let Some(folder) = pinned.get(&name) {
                variables.add_paths("SHADOWED_PACKAGE_DIRS", [hidden]);
                variables.set(&format!("PINNED_DIR_{name}"), slashed(folder));
            }
        }
    }
}

/// Lists the `include` or `lib` folders of the project's libraries that share a name with that folder of `other`.
pub fn folders_ahead_of(facts: &Facts, other: &Prefix, folder: &str) -> Vec<PathBuf> {
    if other.is_projects_library {
        return Vec::new();
    }
    let theirs = other.path.join(folder);
    let is_also_in_other = |path: &PathBuf| match folder {
        // The linker takes a static or a shared library, whichever comes first.
        "lib" => {
            let name = PathBuf::from(name_of(path));
            let mut files = ["a", "so", "lib", "dylib"]
                .map(|end| name.with_extension(end))
                .into_iter();
            path.observed().is_file() && files.any(|file| theirs.join(file).observed().exists())
        }
        _ => theirs.join(name_of(path)).observed().exists(),
    };
    let (libraries, _) = libraries_and_others(facts);
    let folders = libraries.iter().map(|library| library.path.join(folder));
    folders
        .filter(|own| entries(own).iter().any(is_also_in_other))
        .collect()
}

/// Returns the folder of each CMake package in a prefix, by the package's name in lower case.
pub fn cmake_packages(prefix: &Path) -> BTreeMap<String, PathBuf> {
    let mut folders = vec![prefix.to_owned(), prefix.join("cmake")];
    folders.extend(entries(&prefix.join("cmake")));
    for base in ["lib", "lib64", "share"] {
        for child in entries(&prefix.join(base)) {
            if child.observed().is_dir() {
                folders.extend(entries(&child.join("cmake")));
                if child.ends_with("cmake") {
                    folders.extend(entries(&child));
                }
                folders.extend([child.join("cmake"), child]);
            }
        }
    }
    let mut packages = BTreeMap::new();
    for folder in folders {
        for file in entries(&folder) {
            let file = name_of(&file);
            let name = file.strip_suffix("-config.cmake");
            // The name becomes part of a CMake variable's.
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-+.".contains(c);
            if let Some(name) = name.or(file.strip_suffix("Config.cmake"))
                && name.chars().all(is_plain)
            {
                packages.insert(name.to_lowercase(), folder.clone());
            }
        }
    }
    packages
}

fn libraries_and_others(facts: &Facts) -> (Vec<&Prefix>, Vec<&Prefix>) {
    let linked = facts.linked_prefixes();
    linked.partition(|prefix| prefix.is_projects_library)
}

/// What is not a folder, or is not installed yet, has no entries.
fn entries(folder: &Path) -> Vec<PathBuf> {
    children(folder).unwrap_or_default()
}
