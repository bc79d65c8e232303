//! Writes the kit as a machine file of Meson: for `--native-file`, or in a cross kit for `--cross-file`.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

use super::{compilers, pkg_config};
use crate::error::join;
use crate::host::{Observed, slashed};
use crate::model::{Driver, Role, Runtime, Target};
use crate::toolchain::flags::in_kit_folder;
use crate::toolchain::{Facts, Prefix};
use crate::toolchain::{Toolchain, entry_points};

pub const FILE: &str = "meson.ini";

/// A command is a program with its arguments, under the name by which Meson or `find_program()` asks for it.
type Command = (&'static str, Vec<String>);

pub fn render(facts: &Facts, toolchain: &Toolchain, kit_folder: &Path) -> String {
    let is_cross = facts.target() != facts.host;
    let kind = if is_cross { "cross" } else { "native" };
    let mut text = format!("# Written by kitpin, for `meson setup --{kind}-file`.\n\n[binaries]\n");
    let mut commands = programs(facts, toolchain, kit_folder);
    if facts.target().is_windows() && facts.has_own_compiler() {
        commands.extend(windows_tools(facts, toolchain, kit_folder));
    }
    for (name, words) in commands {
        text += &match &words[..] {
            [program] => format!("{name} = {}\n", quoted(program)),
            _ => format!(
                "{name} = [{}]\n",
                join(words.iter().map(|word| quoted(word)))
            ),
        };
    }

    let searched = |own: &Prefix| facts.debug_folder_in_use(own).unwrap_or(own.path.clone());
    let prefixes = Vec::from_iter(facts.linked_prefixes().map(searched));
    text += "\n[built-in options]\n";
    for (name, folders) in [
        (
            "pkg_config_path",
            pkg_config::search_path(facts, kit_folder),
        ),
        ("cmake_prefix_path", prefixes),
    ] {
        text += &format!(
            "{name} = [{}]\n",
            join(folders.iter().map(|path| quoted(&slashed(path))))
        );
    }
    if facts.target().is_windows() {
        text += match facts.settings.msvc_runtime.unwrap_or_default() {
            Runtime::Dynamic => "b_vscrt = 'from_buildtype'\n",
            Runtime::Static => "b_vscrt = 'static_from_buildtype'\n",
        };
    }
    if is_cross {
        // This folder takes the place of pkg-config's own, whose libraries are for this machine.
        let folder = quoted(&slashed(&kit_folder.join(pkg_config::FOLDER)));
        text += &format!("\n[properties]\npkg_config_libdir = [{folder}]\n");
        // Otherwise a source build's checks would differ on a machine that starts Windows programs through wine.
        if facts.package.is_some() {
            text += "needs_exe_wrapper = true\n";
        }
        let triple = Target(facts.target()).to_string();
        let processor = triple.split('-').next().unwrap_or_default();
        text += &format!(
            "\n[host_machine]\nsystem = 'windows'\ncpu_family = '{processor}'\ncpu = '{processor}'\nendian = 'little'\n"
        );
    }
    text + &sealed_cmake_searches(facts)
}

/// Meson looks for a dependency with CMake too, which in a sealed source build must find nothing of the machine.
fn sealed_cmake_searches(facts: &Facts) -> String {
    let Some(seal) = facts.seal().filter(|seal| !seal.search_roots.is_empty()) else {
        return String::new();
    };
    let roots = seal.search_roots.iter().cloned().chain(facts.sysroot());
    let roots = join(roots.map(|root| quoted(&slashed(&root))));
    let mut text = format!("\n[cmake]\nCMAKE_FIND_ROOT_PATH = [{roots}]\n");
    // Below a root, the prefix `/` is a store's whole folder of packages.
    text += &format!("CMAKE_SYSTEM_IGNORE_PREFIX_PATH = [{roots}]\n");
    for kind in ["PROGRAM", "LIBRARY", "INCLUDE", "PACKAGE"] {
        text += &format!("CMAKE_FIND_ROOT_PATH_MODE_{kind} = 'ONLY'\n");
    }
    text
}

/// Returns a link to `llvm-rc`, and its target, where Microsoft's headers must be found in any letter case. Only under
/// this other name does the program hand options on to its preprocessor.
pub(super) fn resource_compiler_link(
    facts: &Facts,
    toolchain: &Toolchain,
    kit_folder: &Path,
) -> Option<(PathBuf, PathBuf)> {
    if toolchain.flags().any_case.is_empty() || facts.package.is_some() {
        return None;
    }
    let link = kit_folder.join(entry_points::FOLDER).join("llvm-windres");
    Some((link, llvm_tool(facts, "llvm-rc")?))
}

fn programs(facts: &Facts, toolchain: &Toolchain, kit_folder: &Path) -> Vec<Command> {
    let mut programs = Vec::new();
    if let Some([c, cxx]) = toolchain.host_compilers(kit_folder) {
        programs.extend([("c", c), ("cpp", cxx)]);
    } else if facts.settings.has_host_flags() && facts.package.is_none() {
        // In `c_args`, a user's own flags would replace the kit's.
        for (language, name) in [("c", "cc"), ("cpp", "c++")] {
            programs.extend(
                toolchain
                    .entry_point(kit_folder, name)
                    .map(|path| (language, path)),
            );
        }
    }
    let hipcc = toolchain.entry_point(kit_folder, entry_points::HIP_COMPILER);
    programs.extend(hipcc.map(|path| ("hipcc", path)));
    for name in [Role::Protoc, Role::Cmake].map(Role::tool) {
        programs.extend(facts.tool(name).map(|path| (name, path)));
    }
    // In a cross build, Meson uses no pkg-config that the file does not name.
    if facts.target() != facts.host {
        programs.push(("pkg-config", "pkg-config".into()));
    }
    let commands = programs.into_iter();
    commands
        .map(|(name, path)| (name, vec![slashed(&path)]))
        .collect()
}

fn windows_tools(facts: &Facts, toolchain: &Toolchain, kit_folder: &Path) -> Vec<Command> {
    let mut commands = Vec::new();
    commands.extend(llvm_tool(facts, "llvm-lib").map(|path| ("ar", vec![slashed(&path)])));
    commands
        .extend(resource_compiler(facts, toolchain, kit_folder).map(|words| ("windres", words)));
    // With this driver style Meson starts the linker itself. In `c_link_args`, a user's own flags would replace these.
    if let Some(linker) = llvm_tool(facts, "lld-link").filter(|_| toolchain.driver == Driver::Cl) {
        let mut words = vec![slashed(&linker)];
        words.extend(compilers::linker_flags(facts, toolchain, kit_folder));
        commands.extend([("c_ld", words.clone()), ("cpp_ld", words)]);
    }
    commands
}

/// Meson tells the resource compiler nothing of where Microsoft's headers are.
fn resource_compiler(
    facts: &Facts,
    toolchain: &Toolchain,
    kit_folder: &Path,
) -> Option<Vec<String>> {
    let mut words = vec![slashed(&llvm_tool(facts, "llvm-rc")?)];
    if let Some((link, _)) = resource_compiler_link(facts, toolchain, kit_folder) {
        words = vec![
            slashed(&link),
            format!("--target={}", Target(facts.target())),
        ];
        for flag in in_kit_folder(&toolchain.flags().any_case, kit_folder) {
            words.push(format!("--preprocessor-arg={flag}"));
        }
    }
    for folder in toolchain
        .sysroot
        .iter()
        .flat_map(|own| own.include_folders())
    {
        words.extend(["-I".into(), slashed(&folder)]);
    }
    Some(words)
}

/// AMD's ROCm has some of LLVM's tools beside its clang, which its manifest does not promise.
fn llvm_tool(facts: &Facts, name: &str) -> Option<PathBuf> {
    facts.tool(name).or_else(|| {
        let clang = facts.tool(Role::Compiler.tool())?;
        Some(clang.with_file_name(format!("{name}{EXE_SUFFIX}")))
            .filter(|path| path.observed().is_file())
    })
}

/// A machine file has no escapes, but three quotes can hold a single one.
fn quoted(text: &str) -> String {
    let quotes = if text.contains('\'') { "'''" } else { "'" };
    format!("{quotes}{text}{quotes}")
}
