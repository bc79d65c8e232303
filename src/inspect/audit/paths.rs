//! Checks the paths in CMake's cache, and the libraries that a program would load.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::advice::Advice;
use super::build_folder::BuildFolder;
use super::finding::Finding;
use crate::error::join;
use crate::host::files::{real_path, without_dots};
use crate::kit::integration::foreign_install;
use crate::kit::{Kit, Member};
use crate::scan::{CacheVariable, Kind, Unit};

pub fn cmake_cache(
    kit: &Kit,
    entry_points: Option<&Path>,
    unit: &Unit,
    build: Option<&BuildFolder>,
    advice: &Advice,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    let Some(folder) = build.filter(|_| unit.kind == Kind::CmakeCache) else {
        return findings;
    };
    let mut allowed = prefixes(kit);
    allowed.extend(folder_of(unit));
    allowed.extend(entry_points.map(Path::to_owned));
    for CacheVariable { name, value, .. } in &folder.cache.variables {
        if name.ends_with("_SOURCE_DIR") || name.ends_with("_BINARY_DIR") {
            continue;
        }
        let members = match name.as_str() {
            "CMAKE_C_COMPILER" | "CMAKE_CXX_COMPILER" => Vec::from_iter(kit.compiler()),
            "KITPIN_USED_PREFIXES" => kit.active(),
            _ => Vec::from_iter(owner(kit, name)),
        };
        let chosen = own_build(build, name);
        let is_outside =
            |path: &&Path| path.is_absolute() && !is_in(path, &allowed) && !is_in(path, &chosen);
        if (!members.is_empty() || name == "KITPIN_USED_PREFIXES")
            && let Some(outside) = value.split(';').map(Path::new).find(is_outside)
        {
            findings.push(Finding {
                check: "cmake-cache",
                file: unit.name(),
                has: format!(
                    "{name} pointing outside the kit, to `{}`",
                    outside.display()
                ),
                wants: format!(
                    "a path in {}",
                    join(members.iter().map(|member| member.path.display()))
                ),
                fix: advice.rebuild(),
            });
        }
    }
    findings
}

/// Follows the loader's order as far as the file and this environment decide it.
pub fn outside_libraries(
    kit: &Kit,
    unit: &Unit,
    build: Option<&BuildFolder>,
    in_wheels: &BTreeSet<PathBuf>,
    advice: &Advice,
) -> Vec<Finding> {
    let own = search_path(unit);
    let library_path = std::env::var_os("LD_LIBRARY_PATH");
    let mut folders: Vec<PathBuf> = library_path
        .iter()
        .flat_map(std::env::split_paths)
        .collect();
    let place = if unit.searches_first {
        0
    } else {
        folders.len()
    };
    folders.splice(place..place, own.iter().cloned());

    let mut findings = Vec::new();
    let mut reported = BTreeSet::new();
    for library in unit.needs.iter().filter(|name| name.contains(".so")) {
        let Some(member) = owner(kit, library) else {
            continue;
        };
        let found = folders.iter().find(|folder| {
            let path = folder.join(library);
            path.exists() || in_wheels.contains(&without_dots(&path))
        });
        let chosen = own_build(build, library);
        let allowed = [prefixes(kit), chosen.clone()].concat();
        let is_right = found.is_some_and(|folder| is_in(&folder.join(library), &allowed));
        // One finding for each package and folder is enough, since abseil alone has some eighty libraries.
        if is_right || !reported.insert((&member.recipe.name, found)) {
            continue;
        }
        let has = match found {
            Some(folder) => format!("`{library}` would load from `{}`", folder.display()),
            None => format!(
                "`{library}` is not on its search path, so it would load from the system, or not at all"
            ),
        };
        let fix = match found {
            Some(folder) if !own.contains(folder) => {
                "take that folder out of `LD_LIBRARY_PATH`".into()
            }
            _ => format!(
                "{}; audit files that ship with `--portable`",
                advice.rebuild()
            ),
        };
        let wants = match chosen.first() {
            Some(prefix) => format!(
                "the one in `{}`, which the build folder chose",
                prefix.display()
            ),
            None => format!(
                "the one of {} in `{}`",
                member.recipe,
                member.path.display()
            ),
        };
        findings.push(Finding {
            check: "outside-library",
            file: unit.name(),
            has,
            wants,
            fix,
        });
    }
    findings
}

/// Reports the paths into a store that a shipped file must not have: its search path, its loader, and a library that it
/// names by path.
pub fn store_paths(stores: &[PathBuf], unit: &Unit, advice: &Advice) -> Vec<Finding> {
    let is_stored = |path: &Path| path.is_absolute() && is_in(path, stores);
    let stored_among = |paths: &[String]| {
        let stored = paths.iter().filter(|path| is_stored(Path::new(path)));
        Vec::from_iter(stored.map(|path| format!("`{path}`")))
    };
    let mut folders = Vec::new();
    for (text, folder) in unit.search_path.iter().zip(search_path(unit)) {
        if is_stored(&folder) {
            folders.push(format!("`{text}`"));
        }
    }
    let ship_libraries = advice.ship_libraries();
    let kinds = [
        (
            "a search path into the store",
            folders,
            ship_libraries.as_str(),
        ),
        (
            "a loader (`PT_INTERP`) in the store",
            stored_among(unit.loader.as_slice()),
            "link it without `--dynamic-linker`, so that it names the system's loader",
        ),
        (
            "a library named by its path in the store",
            stored_among(&unit.needs),
            "that library has no `SONAME`, so link it with `-L` and `-l`, not by its path",
        ),
    ];
    let mut findings = Vec::new();
    for (what, paths, fix) in kinds {
        if !paths.is_empty() {
            findings.push(Finding {
                check: "store-path",
                file: unit.name(),
                has: format!("{what}: {}", join(paths)),
                wants: "no path of this machine in a file that ships".into(),
                fix: fix.into(),
            });
        }
    }
    findings
}

/// Returns the kit's package to which a library or CMake variable of this name belongs.
fn owner<'a>(kit: &'a Kit, name: &str) -> Option<&'a Member> {
    kit.holder(foreign_install::role_of(name)?)
}

fn own_build(build: Option<&BuildFolder>, name: &str) -> Vec<PathBuf> {
    build.map(|build| build.own_build(name)).unwrap_or_default()
}

fn prefixes(kit: &Kit) -> Vec<PathBuf> {
    kit.with_reduced()
        .map(|member| member.path.clone())
        .collect()
}

fn is_in(path: &Path, folders: &[PathBuf]) -> bool {
    let real = real_path(path).unwrap_or_else(|_| path.to_owned());
    folders
        .iter()
        .any(|folder| real.starts_with(folder) || path.starts_with(folder))
}

/// Returns where a wheel's member would lie if the wheel were a folder.
pub fn place_in_wheel(unit: &Unit) -> Option<PathBuf> {
    let member = unit.path_in_wheel()?;
    Some(real_path(&unit.file).ok()?.join(member))
}

fn folder_of(unit: &Unit) -> Option<PathBuf> {
    let path = place_in_wheel(unit).or_else(|| real_path(&unit.file).ok())?;
    Some(path.parent()?.to_owned())
}

/// Returns the file's search path, with `$ORIGIN` filled in.
fn search_path(unit: &Unit) -> Vec<PathBuf> {
    let origin = folder_of(unit).unwrap_or_default();
    let origin = origin.to_string_lossy();
    let expand = |folder: &String| {
        folder
            .replace("${ORIGIN}", &origin)
            .replace("$ORIGIN", &origin)
            .into()
    };
    unit.search_path.iter().map(expand).collect()
}
