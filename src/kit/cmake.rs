//! Writes the toolchain file, which has quoted values and then one include. All logic is in `toolchains/`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::integration::{foreign_install, msvc, protobuf};
use super::output::{MODULES_FOLDER, Output};
use super::shadowing;
use super::variables::Variables;
use crate::error::{Error, Result, join_with};
use crate::host::{files, slashed};
use crate::model::{Driver, Name, RelPath, Role, Target, gpu};
use crate::plan::kit_flag;
use crate::toolchain::flags::{KIT_FOLDER, for_clang, quiet};
use crate::toolchain::variables::{GPU_VARIABLES, MISLEADING_VARIABLES};
use crate::toolchain::{Facts, Prefix};
use crate::toolchain::{Toolchain, reproducible};

/// `build.rs` generates these pairs of a module's name and its text.
const MODULES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/toolchains.rs"));
pub const BOOTSTRAP: &str = include_str!("../../toolchains/bootstrap.cmake");

/// These are always set, so that no value of an outer project's shows through.
const LISTS: [&str; 7] = [
    "PACKAGES",
    "PREFIXES",
    "TOOL_ONLY_PREFIXES",
    "PATH",
    "DEFAULTS",
    "LICENSES",
    "RUNTIME_DATA",
];

pub fn modules(folder: &Path) -> Output {
    let mut wanted = MODULES.to_vec();
    wanted.retain(|(name, _)| *name != "bootstrap.cmake" && !name.starts_with("library/"));
    Output::Folder(folder.join(MODULES_FOLDER), wanted)
}

pub fn toolchain_file(facts: &Facts, toolchain: &Toolchain) -> Result<String> {
    let header =
        "# Written by kitpin from kitpin.toml and kitpin.lock. `kitpin install` replaces it.\n";
    let include =
        format!("include(\"${{CMAKE_CURRENT_LIST_DIR}}/{MODULES_FOLDER}/kitpin.cmake\")\n");
    let values = variables(facts, toolchain).render()?;
    let values = values.replace(KIT_FOLDER, "${CMAKE_CURRENT_LIST_DIR}");
    Ok(format!("{header}{values}{include}"))
}

/// Returns the text that `freshness.cmake` keeps in a build folder's cache as `KITPIN_USED_COMPILER`.
pub fn compiler_id(facts: &Facts) -> Result<String> {
    Ok(compiler_id_in(&variables(facts, &Toolchain::of(facts)?)))
}

fn compiler_id_in(variables: &Variables) -> String {
    let names = [
        "TARGET",
        "DRIVER",
        "HOST_COMPILER",
        "TOOL_CLANG",
        "ROCM_VERSION",
        "VC_TOOLS_DIR",
        "WINSDK_VERSION",
        "TOOL_SYSROOT",
        "SANITIZER_FLAGS",
        "HOST_FLAGS",
        "HOST_LINK_FLAGS",
    ];
    let values = names.iter().flat_map(|name| variables.get(name));
    join_with(values.filter(|value| !value.is_empty()), " ")
}

fn variables(facts: &Facts, toolchain: &Toolchain) -> Variables {
    let mut variables = Variables::default();
    describe_settings(facts, &mut variables);
    for list in LISTS {
        variables.add_paths(list, []);
    }
    for prefix in &facts.prefixes {
        describe_prefix(prefix, &mut variables);
    }
    describe_flags(toolchain, &mut variables);
    describe_environment(toolchain, &mut variables);
    variables.add_paths("RPATH_DIRS", facts.folders_named("lib"));
    let tools: BTreeSet<&Name> = facts
        .prefixes
        .iter()
        .flat_map(|prefix| prefix.layout.tools.keys())
        .collect();
    for tool in tools {
        variables.add_paths(&format!("TOOL_{}", variable_name(tool)), facts.tool(tool));
    }
    describe_source_builds(facts, &mut variables);
    shadowing::describe(facts, &mut variables);
    foreign_install::describe(&mut variables);
    describe_rocm(facts, &mut variables);
    protobuf::describe(facts, &mut variables);
    if let Some(sysroot) = &toolchain.sysroot {
        msvc::describe(sysroot, facts.target(), &mut variables);
    }
    variables.set("COMPILER_ID", compiler_id_in(&variables));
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
    variables.set_switch("REPRODUCIBLE", settings.is_reproducible());
    if settings.is_reproducible() {
        variables.set("EPOCH", reproducible::EPOCH);
    }
    variables.add("CHAIN_TOOLCHAIN", &settings.chain_toolchain);
    variables.add("GPU_TARGETS", settings.gpus());
    variables.add("CMAKE_MINIMUM", &facts.oldest_cmake);
}

fn describe_source_builds(facts: &Facts, variables: &mut Variables) {
    variables.add_paths("DEBUG_PREFIXES", facts.debug_prefixes());
    // Microsoft's runtime differs between Debug and Release, so a library of one type cannot serve the other.
    let only_type = facts
        .settings
        .only_build_type()
        .filter(|_| facts.target().is_windows());
    let is_library = |path: &PathBuf| files::has_extension(path, "lib");
    let has_libraries = |prefix: &&Prefix| {
        let libraries = files::children(&prefix.path.join("lib")).unwrap_or_default();
        libraries.iter().any(is_library)
    };
    let built = facts
        .linked_prefixes()
        .filter(|own| own.from_source && only_type.is_some());
    variables.add(
        "ONE_TYPE_LIBRARIES",
        built.filter(has_libraries).map(|own| &own.name),
    );
    variables.add("ONE_TYPE", only_type);

    let live = facts.prefixes.iter().filter(|own| own.is_live);
    variables.add_paths("LIVE_PREFIXES", live.map(|own| own.path.clone()));
    variables.set_switch("IS_SOURCE_BUILD", facts.package.is_some());
    let seal = facts.seal();
    variables.add_paths(
        "SEARCH_ROOTS",
        seal.into_iter().flat_map(|own| own.search_roots.clone()),
    );
    if let Some(sysroot) = facts.sysroot() {
        variables.set("TOOL_SYSROOT", slashed(&sysroot));
    }
}

/// Gives the modules finished lists of flags, which they only attach.
fn describe_flags(toolchain: &Toolchain, variables: &mut Variables) {
    let flags = toolchain.flags();
    // In the `cl` style, CMake starts the linker itself.
    let (link, clang_link, hip_link) = match toolchain.driver {
        Driver::Cl => (flags.lld_link.clone(), Vec::new(), Vec::new()),
        Driver::Gnu => (
            [quiet(flags.microsoft.clone()), flags.libraries.clone()].concat(),
            quiet(flags.link.clone()),
            quiet(flags.rocm.clone()),
        ),
    };
    for (name, list) in [
        ("COMPILE_FLAGS", &flags.for_microsofts_headers()),
        ("HEADER_FLAGS", &flags.headers),
        ("ROCM_HEADER_FLAGS", &flags.rocm_headers),
        ("MACHINE_HEADER_FLAGS", &flags.headers_for_machine),
        ("CLANG_FLAGS", &flags.packages),
        ("ROCM_FLAGS", &flags.rocm),
        ("HIP_FLAGS", &flags.hip),
        ("DEVICE_FLAGS", &flags.device),
        ("LINK_FLAGS", &link),
        ("CLANG_LINK_FLAGS", &clang_link),
        ("HIP_LINK_FLAGS", &hip_link),
        ("MSVC_VERSION_FLAGS", &flags.msvc_version),
        ("ANY_CASE_FLAGS", &flags.any_case),
    ] {
        variables.add(name, list);
    }
    let host = &toolchain.host_flags;
    variables.set_switch("HAS_SANITIZERS", !host.runtime.is_empty());
    for (name, list, clangs) in [
        ("SANITIZER_FLAGS", &host.sanitizers, &host.clangs_sanitizers),
        ("HOST_FLAGS", &host.compile, &host.compile),
        ("HOST_LINK_FLAGS", &host.link, &host.link),
    ] {
        variables.add(name, list);
        let clangs = quiet(for_clang(toolchain.driver, clangs));
        variables.add(&format!("CLANG_{name}"), clangs);
    }
}

fn describe_environment(toolchain: &Toolchain, variables: &mut Variables) {
    variables.add("VARIABLES", toolchain.variables.keys());
    for (name, value) in &toolchain.variables {
        // CMake's packages read the paths among them, and would take a backslash for an escape.
        let is_path = Path::new(value).is_absolute();
        let value = if is_path {
            slashed(value.as_ref())
        } else {
            value.clone()
        };
        variables.set(&format!("VARIABLE_{name}"), value);
    }
    if !toolchain.gpus.is_empty() {
        variables.add("MISLEADING_VARIABLES", MISLEADING_VARIABLES);
        for (name, separator) in GPU_VARIABLES {
            let kind = if separator == "," {
                "COMMAS"
            } else {
                "SEMICOLONS"
            };
            variables.add(&format!("GPU_VARIABLES_WITH_{kind}"), [name]);
        }
    }
}

fn describe_rocm(facts: &Facts, variables: &mut Variables) {
    // A source build without device code has ROCm only as its compiler, and may still look for its libraries.
    if let Some(holder) = facts.holder(Role::Hip).or(facts.holder(Role::Compiler)) {
        variables.add("ROCM_OFFERS", holder.offers.iter());
    }
    if let Some(rocm) = facts.holder(Role::Hip) {
        variables.set("ROCM_PREFIX", slashed(&rocm.path));
        variables.set("ROCM_VERSION", &rocm.version);
        variables.set_switch("ROCM_EXTERNAL", !rocm.pinned);
        variables.add("ROCM_GPU_TARGETS", rocm.known_gpus.iter());
        // Libraries have their kernels by chip, also for a program that is built for a generic target.
        for chip in gpu::chips().filter(|chip| !chip.generic.is_empty()) {
            variables.add(&format!("CHIPS_OF_{}", chip.generic), [chip.name]);
        }
    }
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

/// This says where a folder's path ends up.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum PathUse {
    InCmake,
    /// It also ends up in `PATH` and in programs.
    InSearchPaths,
}

/// Refuses a folder whose path CMake cannot carry.
pub fn check_path(path: &Path, what: &str, used: PathUse, remedy: &str) -> Result<()> {
    match why_unusable(path, used) {
        Some(flaw) => Err(Error::new(format!(
            "cannot use `{}` as {what}",
            slashed(path).escape_debug()
        ))
        .cause(flaw)
        .hint(remedy)),
        None => Ok(()),
    }
}

fn why_unusable(path: &Path, used: PathUse) -> Option<String> {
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
