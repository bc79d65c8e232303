//! Compares what the files show with what the kit wants.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::error::join;
use crate::host::files::real_path;
use crate::kit::integration::MARKS;
use crate::kit::{Kit, Member};
use crate::model::Role;
use crate::scan::{self, Crt, Kind, Unit};

const FRESH: &str =
    "configure again with `cmake --fresh` and the kit's toolchain file, then rebuild";
const CONFIGURATIONS: [&str; 4] = ["Debug", "Release", "RelWithDebInfo", "MinSizeRel"];

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub check: &'static str,
    pub file: String,
    pub has: String,
    pub wants: String,
    pub fix: String,
}

/// `stores` are the folders that no shipped file may search, with `--portable`.
pub fn findings(
    kit: Option<&Kit>,
    stores: Option<&[PathBuf]>,
    units: &[Unit],
    named: &[PathBuf],
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for unit in units {
        let mut add = |check, has: String, wants: String, fix: &str| {
            findings.push(Finding {
                check,
                file: unit.name(),
                has,
                wants,
                fix: fix.into(),
            })
        };
        if let Some(why) = &unit.broken {
            add(
                "broken",
                format!("a truncated or damaged binary: {why}"),
                "a whole file".into(),
                "delete it, and build or copy it again",
            );
        }
        if let Some(stores) = stores {
            check_portable(stores, unit, &mut add);
        }
        let Some(kit) = kit else { continue };
        check_gpus(kit, unit, &mut add);
        check_runtime(kit, unit, &mut add);
        check_protobuf(kit, unit, &mut add);
        check_cache(kit, unit, &mut add);
        if stores.is_none() {
            check_loading(kit, unit, &mut add);
        }
    }
    if kit.is_some() {
        findings.extend(mixes(units, named));
    }
    findings
}

/// Takes the check's name, what the file has, what the kit wants, and the fix.
type Add<'a> = &'a mut dyn FnMut(&'static str, String, String, &str);

fn check_gpus(kit: &Kit, unit: &Unit, add: Add) {
    let wanted: BTreeSet<String> = kit
        .plan
        .settings
        .gpus()
        .iter()
        .map(ToString::to_string)
        .collect();
    // A code object is for one GPU by nature.
    let lacks = |target: &&String| {
        unit.kind != Kind::CodeObject && unit.bundles.iter().any(|bundle| !bundle.contains(*target))
    };
    let (missing, extra): (Vec<_>, Vec<_>) = (
        wanted.iter().filter(lacks).collect(),
        unit.gpu_targets.difference(&wanted).collect(),
    );
    if wanted.is_empty() || missing.is_empty() && extra.is_empty() {
        return;
    }
    let partly = if missing
        .iter()
        .any(|target| unit.gpu_targets.contains(*target))
    {
        " in some of its bundles"
    } else {
        ""
    };
    let differences = [("missing", &missing, partly), ("extra", &extra, "")]
        .into_iter()
        .filter(|(_, targets, _)| !targets.is_empty());
    let differences: Vec<String> = differences
        .map(|(word, targets, remark)| format!("{word} {}{remark}", join(targets)))
        .collect();
    let fix = format!(
        "rebuild it with the kit's toolchain file and no GPU list of its own, or change the kit: `kitpin install{} --gpu ...`",
        kit.plan.kit_flag()
    );
    add(
        "gpu-targets",
        format!(
            "GPU code for {} ({})",
            join(&unit.gpu_targets),
            differences.join("; ")
        ),
        join(kit.plan.settings.gpus()),
        &fix,
    );
}

fn check_runtime(kit: &Kit, unit: &Unit, add: Add) {
    let wanted = kit.plan.settings.msvc_runtime.unwrap_or_default();
    if unit.runtimes.len() > 1 || unit.runtimes.iter().any(|crt| crt.runtime != wanted) {
        let like = Crt {
            runtime: wanted,
            debug: Some(unit.runtimes.iter().all(|crt| crt.debug == Some(true))),
        };
        let fix = format!(
            "rebuild it with the kit's toolchain file; if it is prebuilt, get its {wanted} build or change `msvc-runtime`"
        );
        add(
            "msvc-runtime",
            format!("the MSVC runtime {}", join(&unit.runtimes)),
            like.to_string(),
            &fix,
        );
    }
    let usual = if is_debug(unit) == Some(true) { 2 } else { 0 };
    if let Some(level) = unit
        .iterator_debug_level
        .filter(|level| *level != usual && is_debug(unit).is_some())
    {
        let fix = "rebuild it without a definition of `_ITERATOR_DEBUG_LEVEL` or `_HAS_ITERATOR_DEBUGGING`";
        add(
            "iterator-debug-level",
            format!("_ITERATOR_DEBUG_LEVEL={level}"),
            format!("_ITERATOR_DEBUG_LEVEL={usual}"),
            fix,
        );
    }
}

fn is_debug(unit: &Unit) -> Option<bool> {
    unit.runtimes.first()?.debug
}

fn check_protobuf(kit: &Kit, unit: &Unit, add: Add) {
    let (Some(found), Some(Member { recipe, .. })) = (&unit.protobuf, kit.holder(Role::Protoc))
    else {
        return;
    };
    // From 21 on, the C++ library's second and third numbers are the release.
    let same_release =
        (found.number(1), found.number(2)) == (recipe.version.number(0), recipe.version.number(1));
    if *found != recipe.version && !recipe.aliases.contains(found) && !same_release {
        let release = if found.number(1) > 20 {
            format!(" (release {}.{})", found.number(1), found.number(2))
        } else {
            String::new()
        };
        let fix = "generate it again with the kit's `protoc`: delete it and rebuild, or use `kitpin run -- protoc`";
        add(
            "protobuf-version",
            format!("code generated by protobuf {found}{release}"),
            recipe.to_string(),
            fix,
        );
    }
}

/// The kit's package that a library or CMake variable of this name belongs to.
fn owner<'a>(kit: &'a Kit, name: &str) -> Option<&'a Member> {
    let name = name.to_lowercase();
    let name = name.strip_prefix("lib").unwrap_or(&name);
    let marks = MARKS.iter().find(|marks| {
        marks
            .name_starts
            .iter()
            .any(|start| name.starts_with(start))
    })?;
    kit.holder(marks.role)
}

fn is_in(path: &Path, folders: impl IntoIterator<Item = impl AsRef<Path>>) -> bool {
    let real = real_path(path).unwrap_or_else(|_| path.to_owned());
    folders
        .into_iter()
        .any(|folder| real.starts_with(&folder) || path.starts_with(&folder))
}

fn check_cache(kit: &Kit, unit: &Unit, add: Add) {
    let Some(build) = real_path(&unit.file)
        .ok()
        .filter(|_| unit.kind == Kind::CmakeCache)
        .and_then(|file| Some(file.parent()?.to_owned()))
    else {
        return;
    };
    for (name, value) in unit
        .cache
        .iter()
        .filter(|(name, _)| !name.ends_with("_SOURCE_DIR") && !name.ends_with("_BINARY_DIR"))
    {
        let wanted = match name.as_str() {
            "CMAKE_C_COMPILER" | "CMAKE_CXX_COMPILER" => kit
                .compiler()
                .map(|member| member.path.display().to_string()),
            "KITPIN_USED_PREFIXES" => Some(join(
                kit.active().iter().map(|member| member.path.display()),
            )),
            _ => owner(kit, name).map(|member| member.path.display().to_string()),
        };
        let inside = |path: &Path| {
            is_in(
                path,
                kit.members
                    .iter()
                    .map(|member| &member.path)
                    .chain([&build]),
            )
        };
        if let Some((wanted, outside)) = wanted.zip(
            value
                .split(';')
                .map(Path::new)
                .find(|path| path.is_absolute() && !inside(path)),
        ) {
            add(
                "cmake-cache",
                format!(
                    "{name} pointing outside the kit, to `{}`",
                    outside.display()
                ),
                format!("a path in {wanted}"),
                FRESH,
            );
        }
    }
}

fn expanded_search_path(unit: &Unit) -> Vec<PathBuf> {
    let origin = real_path(&unit.file)
        .ok()
        .and_then(|file| Some(file.parent()?.to_string_lossy().into_owned()))
        .unwrap_or_default();
    unit.search_path
        .iter()
        .map(|folder| {
            folder
                .replace("${ORIGIN}", &origin)
                .replace("$ORIGIN", &origin)
                .into()
        })
        .collect()
}

/// Follows the loader's order as far as the file and this environment decide it.
fn check_loading(kit: &Kit, unit: &Unit, add: Add) {
    let own = expanded_search_path(unit);
    let from_environment: Vec<PathBuf> = std::env::var_os("LD_LIBRARY_PATH")
        .iter()
        .flat_map(std::env::split_paths)
        .collect();
    let folders = if unit.searches_first {
        [&own[..], &from_environment]
    } else {
        [&from_environment[..], &own]
    }
    .concat();
    let mut reported = BTreeSet::new();
    for library in unit.needs.iter().filter(|name| name.contains(".so")) {
        let Some(member) = owner(kit, library) else {
            continue;
        };
        let found = folders.iter().find(|folder| folder.join(library).exists());
        let (has, fix) = match found {
            Some(folder)
                if is_in(
                    &folder.join(library),
                    kit.members.iter().map(|member| &member.path),
                ) =>
            {
                continue;
            }
            Some(folder) if !own.contains(folder) => (
                format!("`{library}` would load from `{}`", folder.display()),
                "take that folder out of `LD_LIBRARY_PATH`",
            ),
            Some(folder) => (
                format!("`{library}` would load from `{}`", folder.display()),
                "relink it with the kit's toolchain file; audit files that ship with `--portable`",
            ),
            None => (
                format!(
                    "`{library}` is not on its search path, so it would load from the system, or not at all"
                ),
                "relink it with the kit's toolchain file; audit files that ship with `--portable`",
            ),
        };
        // abseil alone is some eighty libraries.
        if reported.insert((&member.recipe.name, found)) {
            add(
                "outside-library",
                has,
                format!(
                    "the one of {} in `{}`",
                    member.recipe,
                    member.path.display()
                ),
                fix,
            );
        }
    }
}

fn check_portable(stores: &[PathBuf], unit: &Unit, add: Add) {
    let folders = unit.search_path.iter().zip(expanded_search_path(unit));
    let inside: Vec<_> = folders
        .filter(|(_, folder)| folder.is_absolute() && is_in(folder, stores))
        .map(|(text, _)| format!("`{text}`"))
        .collect();
    if !inside.is_empty() {
        let fix = "set `rpath = \"none\"` in `kitpin.toml`, and install the kit's libraries beside it with `kitpin_install_runtime()`";
        add(
            "store-path",
            format!("a search path into the store: {}", inside.join(", ")),
            "no path of this machine in a file that ships".into(),
            fix,
        );
    }
}

/// Debug and release objects in what will be linked together: one configuration of a build folder, one archive, the
/// objects of a folder, or the files named on the command line.
fn mixes(units: &[Unit], named: &[PathBuf]) -> Vec<Finding> {
    let mut build_types: BTreeMap<&Path, Option<String>> = BTreeMap::new();
    let mut groups: BTreeMap<(&Path, Option<String>), Vec<&Unit>> = BTreeMap::new();
    for unit in units.iter().filter(|unit| is_debug(unit).is_some()) {
        let by_path = unit
            .file
            .iter()
            .rev()
            .find_map(|part| {
                CONFIGURATIONS
                    .into_iter()
                    .find(|name| part.eq_ignore_ascii_case(name))
            })
            .map(str::to_owned);
        let in_build = unit.file.ancestors().skip(1).find_map(|folder| {
            let read = || {
                let entries = scan::cache_entries(&folder.join("CMakeCache.txt")).ok()?;
                Some(
                    entries
                        .into_iter()
                        .find(|(name, _)| name == "CMAKE_BUILD_TYPE")
                        .map(|(_, value)| value)
                        .unwrap_or_default(),
                )
            };
            Some((
                folder,
                build_types.entry(folder).or_insert_with(read).clone()?,
            ))
        });
        let key = match in_build {
            Some((folder, build_type)) => (
                folder,
                Some(build_type).filter(|name| !name.is_empty()).or(by_path),
            ),
            None if unit.kind == Kind::Object && unit.member.is_none()
                || named.contains(&unit.file) =>
            {
                (Path::new(""), by_path)
            }
            None => (&*unit.file, None),
        };
        groups.entry(key).or_default().push(unit);
    }

    let mut findings = Vec::new();
    for ((_, configuration), members) in groups {
        let (debug, release): (Vec<&Unit>, Vec<&Unit>) = members
            .iter()
            .partition(|unit| is_debug(unit) == Some(true));
        let wants_debug = configuration.map_or(debug.len() > release.len(), |name| {
            name.eq_ignore_ascii_case("debug")
        });
        let (right, wrong) = if wants_debug {
            (debug, release)
        } else {
            (release, debug)
        };
        let Some(example) = right.first() else {
            continue;
        };
        findings.extend(wrong.iter().map(|unit| Finding {
            check: "runtime-mix",
            file: unit.name(),
            has: format!(
                "the MSVC runtime {}, mixed into one configuration with another",
                join(&unit.runtimes)
            ),
            wants: format!("{}, as `{}` has", join(&example.runtimes), example.name()),
            fix: format!(
                "use its {} build in this configuration",
                if wants_debug { "Debug" } else { "Release" }
            ),
        }));
    }
    findings
}
