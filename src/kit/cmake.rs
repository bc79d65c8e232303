//! The toolchain file: quoted values, then one include. All logic is in `toolchains/`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Kit, Member, Output};
use crate::error::{Error, Result};
use crate::host::msvc::Sysroot;
use crate::host::slashed;
use crate::model::{RelPath, Target, Version, package};
use crate::plan::DEFAULT_KIT;

/// `("name.cmake", text)`, from `build.rs`.
const MODULES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/toolchains.rs"));
pub const BOOTSTRAP: &str = include_str!("../../toolchains/bootstrap.cmake");
/// No kit can have this name.
pub const MODULES_FOLDER: &str = "_cmake";

pub fn modules(folder: &Path) -> impl Iterator<Item = Output> {
    let wanted = MODULES
        .iter()
        .filter(|(name, _)| *name != "bootstrap.cmake");
    wanted.map(move |(name, text)| {
        (
            folder.join(MODULES_FOLDER).join(name),
            Some((*text).to_owned()),
        )
    })
}

/// Refuses a folder whose path CMake cannot carry. `searched` paths also go into `PATH` and into programs.
pub fn check_path(path: &Path, what: &str, searched: bool, remedy: &str) -> Result<()> {
    let refuse = |why: String| {
        Err(Error::new(format!(
            "cannot use `{}` as {what}",
            slashed(path).escape_debug()
        ))
        .cause(why)
        .hint(remedy))
    };
    let text = slashed(path);
    match text.chars().find(|c| {
        matches!(c, '"' | ';' | '\\') || c.is_control() || *c == ':' && searched && cfg!(unix)
    }) {
        _ if path.to_str().is_none() => refuse("its path is not valid Unicode".into()),
        Some(found) => {
            let name = match found {
                '"' => "a double quote (`\"`)",
                ';' => "a semicolon (`;`)",
                '\\' => "a backslash (`\\`)",
                ':' => {
                    return refuse(
                        "its path has a colon (`:`), which separates the folders of a search path"
                            .into(),
                    );
                }
                _ => "a newline or other control character",
            };
            refuse(format!("its path has {name}, which CMake cannot carry"))
        }
        None if text.matches('[').count() != text.matches(']').count() => {
            refuse("its path has an unpaired bracket, which CMake cannot carry".into())
        }
        None => Ok(()),
    }
}

#[derive(Default)]
struct Variables(BTreeMap<String, Vec<String>>);

impl Variables {
    fn set(&mut self, name: &str, value: impl ToString) {
        self.add(name, [value]);
    }

    fn add<T: ToString>(&mut self, name: &str, values: impl IntoIterator<Item = T>) {
        self.0
            .entry(name.to_owned())
            .or_default()
            .extend(values.into_iter().map(|value| value.to_string()));
    }

    fn paths(&mut self, name: &str, paths: impl IntoIterator<Item = PathBuf>) {
        self.add(name, paths.into_iter().map(|path| slashed(&path)));
    }

    fn render(&self) -> Result<String> {
        let mut text = String::new();
        for (name, values) in &self.0 {
            // A single value may be a list on purpose. Among several, a semicolon would split one in two.
            if let Some(value) = values
                .iter()
                .find(|value| value.contains(';') && !name.starts_with("DEFAULT_"))
            {
                return Err(Error::new(format!(
                    "CMake cannot carry the semicolon (`;`) in `{value}`"
                ))
                .about(value)
                .hint("write the value without it"));
            }
            text += &format!("set(KITPIN_{name} {})\n", quote(&values.join(";")));
        }
        Ok(text)
    }
}

/// A quoted argument that stays text.
fn quote(value: &str) -> String {
    let mut quoted = String::from('"');
    for c in value.chars() {
        match c {
            '"' | '\\' | '$' | '@' => quoted.extend(['\\', c]),
            '\n' => quoted += r"\n",
            '\r' => quoted += r"\r",
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}

fn variable_name(name: &str) -> String {
    name.to_uppercase().replace('-', "_")
}

pub fn toolchain(kit: &Kit, sysroot: Option<&Sysroot>) -> Result<String> {
    let (plan, settings, mut variables) = (&kit.plan, &kit.plan.settings, Variables::default());
    variables.set("KIT", &plan.kit);
    variables.set("KIT_FLAG", plan.kit_flag());
    variables.set("KIT_ID", kit.id());
    variables.set(
        "PROJECT_UP",
        if plan.kit == *DEFAULT_KIT {
            ".."
        } else {
            "../.."
        },
    );
    variables.paths("STORE", [kit.store.clone()]);
    variables.set("HOST", Target(plan.host));
    variables.set("TARGET", Target(plan.target()));
    variables.set("DRIVER", plan.driver());
    variables.set(
        "HOST_COMPILER",
        if kit.compiler().is_some() {
            "kit"
        } else {
            "system"
        },
    );
    variables.set("MSVC_RUNTIME", settings.msvc_runtime.unwrap_or_default());
    variables.set("RPATH", settings.rpath.unwrap_or_default());
    variables.add("CHAIN_TOOLCHAIN", &settings.chain_toolchain);
    variables.add("GPU_TARGETS", settings.gpus());
    variables.add(
        "DEVICE_FLAGS",
        settings.device_flags.iter().flat_map(|flags| flags.iter()),
    );
    let minimum: Option<&Version> = plan
        .rules_on(package::CMAKE)
        .filter_map(|(_, rule)| rule.at_least.as_ref())
        .max();
    variables.add("CMAKE_MINIMUM", minimum);

    // Lists are always set, so that no value of an outer project's shows through.
    for list in [
        "PACKAGES",
        "PREFIXES",
        "TOOL_ONLY_PREFIXES",
        "PATH",
        "LINK_DIRS",
        "CLANG_FLAGS",
        "DEFAULTS",
        "LICENSES",
        "RUNTIME_DATA",
    ] {
        variables.paths(list, []);
    }
    kit.active()
        .into_iter()
        .for_each(|member| describe(member, &mut variables));
    let roles: std::collections::BTreeSet<_> = kit
        .providers()
        .flat_map(|member| member.recipe.layout.tools.keys())
        .collect();
    for role in roles {
        variables.paths(&format!("TOOL_{}", variable_name(role)), kit.tool(role));
    }
    if let Some(rocm) = kit.rocm() {
        variables.set("ROCM_EXTERNAL", if rocm.pinned { "OFF" } else { "ON" });
        variables.add("ROCM_OFFERS", rocm.recipe.offers.iter());
        variables.add(
            "ROCM_GPU_TARGETS",
            rocm.recipe
                .gpu
                .iter()
                .flat_map(|support| support.targets.iter()),
        );
    }
    if let Some(protobuf) = kit.member(package::PROTOBUF) {
        variables.add("PROTOBUF_ALIASES", protobuf.recipe.aliases.iter());
    }
    if let Some(sysroot) = sysroot {
        variables.paths("VC_TOOLS_DIR", [sysroot.vc_tools.clone()]);
        variables.set("VC_TOOLSET", &sysroot.toolset);
        variables.paths("WINSDK_DIR", [sysroot.sdk.clone()]);
        variables.set("WINSDK_VERSION", &sysroot.sdk_version);
        variables.paths("WINDOWS_INCLUDE_DIRS", sysroot.include_folders());
        variables.paths(
            "WINDOWS_LIBRARY_DIRS",
            sysroot.library_folders(plan.target().arch),
        );
    }
    Ok(format!(
        "# Written by kitpin from kitpin.toml and kitpin.lock. `kitpin install` replaces it.\n{}include(\"${{CMAKE_CURRENT_LIST_DIR}}/{MODULES_FOLDER}/kitpin.cmake\")\n",
        variables.render()?
    ))
}

fn describe(member: &Member, variables: &mut Variables) {
    let (name, layout) = (variable_name(&member.recipe.name), &member.recipe.layout);
    let under = |paths: &[RelPath]| {
        paths
            .iter()
            .map(|path| path.under(&member.path))
            .collect::<Vec<_>>()
    };
    variables.set("PACKAGES", &name);
    variables.set(&format!("{name}_VERSION"), &member.recipe.version);
    variables.paths(&format!("{name}_PREFIX"), [member.path.clone()]);
    variables.paths(
        if layout.tool_only {
            "TOOL_ONLY_PREFIXES"
        } else {
            "PREFIXES"
        },
        [member.path.clone()],
    );
    variables.paths("PATH", member.path_folders());
    variables.paths("LINK_DIRS", under(&layout.link_dirs));
    variables.paths("LICENSES", under(&layout.licenses));
    variables.add("CLANG_FLAGS", layout.clang_flags.iter());
    for (variable, value) in &layout.cmake {
        variables.set("DEFAULTS", variable);
        variables
            .0
            .insert(format!("DEFAULT_{variable}"), vec![member.expand(value)]);
    }
    for (library, folders) in &layout.runtime_data {
        variables.set("RUNTIME_DATA", library);
        variables.paths(&format!("RUNTIME_DATA_{library}"), under(folders));
    }
}
