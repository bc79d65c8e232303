//! The toolchain file: quoted values, then one include. All logic is in `toolchains/`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::integration::{foreign_install, hip, msvc, protobuf};
use super::output::{MODULES_FOLDER, Output};
use super::variables::Variables;
use super::{reproducible, shadowing};
use crate::error::{Error, Result, join_with};
use crate::host::msvc::Sysroot;
use crate::host::slashed;
use crate::model::{Name, RelPath, Target};
use crate::plan::kit_flag;
use crate::toolchain::{Facts, Prefix};

/// `("name.cmake", text)`, from `build.rs`.
const MODULES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/toolchains.rs"));
pub const BOOTSTRAP: &str = include_str!("../../toolchains/bootstrap.cmake");

/// These are always set, so that no value of an outer project's shows through.
const LISTS: [&str; 8] = [
    "PACKAGES",
    "PREFIXES",
    "TOOL_ONLY_PREFIXES",
    "PATH",
    "LINK_DIRS",
    "DEFAULTS",
    "LICENSES",
    "RUNTIME_DATA",
];

pub fn modules(folder: &Path) -> Vec<Output> {
    let wanted = MODULES
        .iter()
        .filter(|(name, _)| *name != "bootstrap.cmake" && !name.starts_with("library/"));
    wanted
        .map(|(name, text)| {
            Output::Write(folder.join(MODULES_FOLDER).join(name), (*text).to_owned())
        })
        .collect()
}

pub fn toolchain(facts: &Facts, sysroot: Option<&Sysroot>) -> Result<String> {
    let header =
        "# Written by kitpin from kitpin.toml and kitpin.lock. `kitpin install` replaces it.\n";
    let include =
        format!("include(\"${{CMAKE_CURRENT_LIST_DIR}}/{MODULES_FOLDER}/kitpin.cmake\")\n");
    Ok(format!(
        "{header}{}{include}",
        variables(facts, sysroot).render()?
    ))
}

/// What `freshness.cmake` keeps in a build folder's cache as `KITPIN_USED_COMPILER`.
pub fn compiler_mark(facts: &Facts) -> Result<String> {
    let variables = variables(facts, msvc::sysroot(facts)?.as_ref());
    let names = [
        "TARGET",
        "DRIVER",
        "HOST_COMPILER",
        "TOOL_CLANG",
        "ROCM_VERSION",
        "VC_TOOLS_DIR",
        "WINSDK_VERSION",
        "TOOL_SYSROOT",
    ];
    let values = names.iter().flat_map(|name| variables.get(name));
    Ok(join_with(values.filter(|value| !value.is_empty()), " "))
}

fn variables(facts: &Facts, sysroot: Option<&Sysroot>) -> Variables {
    let mut variables = Variables::default();
    describe_settings(facts, &mut variables);
    for list in LISTS {
        variables.add_paths(list, []);
    }
    for prefix in &facts.prefixes {
        describe_prefix(prefix, &mut variables);
    }
    variables.add("CLANG_FLAGS", hip::clang_flags(facts));
    let tools: BTreeSet<&Name> = facts
        .prefixes
        .iter()
        .flat_map(|prefix| prefix.layout.tools.keys())
        .collect();
    for tool in tools {
        variables.add_paths(&format!("TOOL_{}", variable_name(tool)), facts.tool(tool));
    }
    let has_source_builds = facts.prefixes.iter().any(|prefix| prefix.from_source);
    variables.set(
        "HAS_SOURCE_BUILDS",
        if has_source_builds { "ON" } else { "OFF" },
    );
    shadowing::describe(facts, &mut variables);
    foreign_install::describe(&mut variables);
    hip::describe(facts, &mut variables);
    protobuf::describe(facts, &mut variables);
    if let Some(sysroot) = sysroot {
        msvc::describe(sysroot, facts.target(), &mut variables);
    }
    variables
}

fn describe_settings(facts: &Facts, variables: &mut Variables) {
    let settings = &facts.settings;
    variables.set("KIT", &facts.kit);
    variables.set("KIT_FLAG", kit_flag(&facts.kit));
    variables.set("KIT_ID", &facts.id);
    variables.set("PROJECT_UP", vec![".."; facts.project_up()].join("/"));
    variables.set("STORE", slashed(&facts.store));
    variables.set("HOST", Target(facts.host));
    variables.set("TARGET", Target(facts.target()));
    variables.set("DRIVER", settings.driver_on(facts.host));
    variables.set(
        "HOST_COMPILER",
        if facts.has_own_compiler() {
            "kit"
        } else {
            "system"
        },
    );
    variables.set("MSVC_RUNTIME", settings.msvc_runtime.unwrap_or_default());
    variables.set("RPATH", settings.rpath.unwrap_or_default());
    let is_reproducible = settings.is_reproducible();
    variables.set("REPRODUCIBLE", if is_reproducible { "ON" } else { "OFF" });
    if is_reproducible {
        variables.set("EPOCH", reproducible::EPOCH);
    }
    variables.add("CHAIN_TOOLCHAIN", &settings.chain_toolchain);
    variables.add("GPU_TARGETS", settings.gpus());
    variables.add("DEVICE_FLAGS", settings.device_flags());
    variables.add("CMAKE_MINIMUM", &facts.oldest_cmake);
}

fn describe_prefix(prefix: &Prefix, variables: &mut Variables) {
    let (name, layout) = (variable_name(&prefix.name), &prefix.layout);
    let under = |paths: &[RelPath]| -> Vec<PathBuf> {
        paths.iter().map(|path| path.under(&prefix.path)).collect()
    };
    variables.add("PACKAGES", [&name]);
    variables.set(&format!("{name}_VERSION"), &prefix.version);
    variables.set(&format!("{name}_PREFIX"), slashed(&prefix.path));
    let list = if layout.tool_only {
        "TOOL_ONLY_PREFIXES"
    } else {
        "PREFIXES"
    };
    variables.add_paths(list, [prefix.path.clone()]);
    variables.add_paths("PATH", prefix.path_folders());
    variables.add_paths("LINK_DIRS", under(&layout.link_dirs));
    variables.add_paths("LICENSES", under(&layout.licenses));
    for (variable, value) in &layout.cmake {
        variables.add("DEFAULTS", [variable]);
        variables.set(&format!("DEFAULT_{variable}"), prefix.expand(value));
    }
    for (library, folders) in &layout.runtime_data {
        variables.add("RUNTIME_DATA", [library]);
        variables.add_paths(&format!("RUNTIME_DATA_{library}"), under(folders));
    }
}

fn variable_name(name: &str) -> String {
    name.to_uppercase().replace('-', "_")
}

/// Where a folder's path ends up.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum PathUse {
    InCmake,
    /// Also in `PATH` and in programs.
    InSearchPaths,
}

/// Refuses a folder whose path CMake cannot carry.
pub fn check_path(path: &Path, what: &str, used: PathUse, remedy: &str) -> Result<()> {
    match flaw_of(path, used) {
        Some(flaw) => Err(Error::new(format!(
            "cannot use `{}` as {what}",
            slashed(path).escape_debug()
        ))
        .cause(flaw)
        .hint(remedy)),
        None => Ok(()),
    }
}

fn flaw_of(path: &Path, used: PathUse) -> Option<String> {
    if path.to_str().is_none() {
        return Some("its path is not valid Unicode".into());
    }
    let uncarried = |what: &str| Some(format!("its path has {what}, which CMake cannot carry"));
    let text = slashed(path);
    for c in text.chars() {
        match c {
            '"' => return uncarried("a double quote (`\"`)"),
            ';' => return uncarried("a semicolon (`;`)"),
            '\\' => return uncarried("a backslash (`\\`)"),
            ':' if used == PathUse::InSearchPaths && cfg!(unix) => {
                return Some(
                    "its path has a colon (`:`), which separates the folders of a search path"
                        .into(),
                );
            }
            _ if c.is_control() => return uncarried("a newline or other control character"),
            _ => {}
        }
    }
    if text.matches('[').count() != text.matches(']').count() {
        return uncarried("an unpaired bracket");
    }
    None
}
