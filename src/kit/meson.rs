//! Writes the kit as a machine file of Meson: for `--native-file`, or in a cross kit for `--cross-file`.

use std::path::{Path, PathBuf};

use super::pkg_config;
use crate::error::join;
use crate::host::slashed;
use crate::model::{Driver, Role, Runtime, Target};
use crate::toolchain::Facts;
use crate::toolchain::flags::in_kit_folder;
use crate::toolchain::{Toolchain, entry_points, reproducible};

pub const FILE: &str = "meson.ini";

pub fn render(facts: &Facts, toolchain: &Toolchain, kit_folder: &Path) -> String {
    let is_cross = facts.target() != facts.host;
    let kind = if is_cross { "cross" } else { "native" };
    let mut text = format!("# Written by kitpin, for `meson setup --{kind}-file`.\n\n[binaries]\n");
    for (name, path) in programs(facts, toolchain, kit_folder) {
        text += &format!("{name} = {}\n", quoted(&path));
    }

    let prefixes = Vec::from_iter(facts.linked_prefixes().map(|own| own.path.clone()));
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
            join(folders.iter().map(|path| quoted(path)))
        );
    }
    if facts.target().is_windows() {
        text += match facts.settings.msvc_runtime.unwrap_or_default() {
            Runtime::Dynamic => "b_vscrt = 'from_buildtype'\n",
            Runtime::Static => "b_vscrt = 'static_from_buildtype'\n",
        };
    }
    // With this driver style Meson starts the linker itself, and no entry point has a say.
    if toolchain.driver == Driver::Cl {
        let mut flags = in_kit_folder(&toolchain.flags().lld_link, kit_folder);
        if facts.settings.is_reproducible() {
            flags.extend(reproducible::LINKER_FLAGS.map(str::to_owned));
        }
        let flags = join(flags.iter().map(|flag| quoted_text(flag)));
        text += &format!("c_link_args = [{flags}]\ncpp_link_args = [{flags}]\n");
    }
    if is_cross {
        let triple = Target(facts.target()).to_string();
        let processor = triple.split('-').next().unwrap_or_default();
        text += &format!(
            "\n[host_machine]\nsystem = 'windows'\ncpu_family = '{processor}'\ncpu = '{processor}'\nendian = 'little'\n"
        );
    }
    text
}

/// Lists the programs by the names under which Meson and `find_program()` ask for them.
fn programs(
    facts: &Facts,
    toolchain: &Toolchain,
    kit_folder: &Path,
) -> Vec<(&'static str, PathBuf)> {
    let mut programs = Vec::new();
    if let Some([c, cxx]) = toolchain.host_compilers(kit_folder) {
        programs.extend([("c", c), ("cpp", cxx)]);
    }
    let hipcc = toolchain.entry_point(kit_folder, entry_points::HIP_COMPILER);
    programs.extend(hipcc.map(|path| ("hipcc", path)));
    let mut tools = Vec::from([Role::Protoc, Role::Cmake].map(|role| (role.tool(), role.tool())));
    if facts.target().is_windows() {
        tools.extend([("ar", "llvm-lib"), ("windres", "llvm-rc")]);
    }
    for (name, tool) in tools {
        programs.extend(facts.tool(tool).map(|path| (name, path)));
    }
    programs
}

fn quoted(path: &Path) -> String {
    quoted_text(&slashed(path))
}

/// A machine file has no escapes, but three quotes can hold a single one.
fn quoted_text(text: &str) -> String {
    let quotes = if text.contains('\'') { "'''" } else { "'" };
    format!("{quotes}{text}{quotes}")
}
