//! Makes the folder that stands in for the machine's programs on a build's `PATH`.

use std::collections::BTreeSet;
use std::env::consts::ARCH;
use std::path::{Path, PathBuf};

use super::machine::Machine;
use super::table::TABLE;
use crate::build::inputs::BuildInputs;
use crate::error::{Result, if_found, join_with};
use crate::host::{files, process, slashed};
use crate::kit::Output;
use crate::model::Role;
use crate::toolchain::entry_points::programs_folder;
use crate::toolchain::quote::single_quoted;
use crate::toolchain::{Facts, Toolchain};

/// This folder lies in a workspace.
pub const PROGRAMS_FOLDER: &str = ".bin";
/// This file in a workspace has a line for each start of a program that the machine lacks.
pub(super) const LACKED_FILE: &str = ".lacked";
/// Under this key of `tools`, the package that has Meson names the Python that runs it.
const MESONS_PYTHON: &str = "meson-python";
/// A compiler is also found under its name with one of these numbers, as in `gcc-12`.
const COMPILER_VERSIONS: std::ops::RangeInclusive<u32> = 9..=23;
/// GCC looks on `PATH` for the parts of itself that it does not find in its own folder.
const OTHER_GCC: &str = "echo 'error: the build has started a GCC of this machine by its path; let it call `cc` and `c++`, \
    or write `system = true` for it' >&2\nexit 1";

/// pkgconf puts a backslash ahead of each byte of a letter beyond ASCII. That is no longer UTF-8, and Meson stops at it.
const PRINT_AS_UTF8: &str = r#"status=$?
[ -z "$answer" ] || printf '%s\n' "$answer" | LC_ALL=C sed 's/\\\([^[:print:][:cntrl:]]\)/\1/g'
exit $status"#;

/// Returns the folder, which lies beside the kit's. There is none on Windows, which has no links for an ordinary user.
pub fn link_programs(
    inputs: &BuildInputs,
    facts: &Facts,
    toolchain: &Toolchain,
    machine: &Machine,
    kit_folder: &Path,
) -> Result<Option<PathBuf>> {
    if !cfg!(unix) {
        return Ok(None);
    }
    let folder = kit_folder.with_file_name(PROGRAMS_FOLDER);
    let script = |name: &str, body: &str| write_script(&folder.join(name), body);
    let link = |name: &str, target: Option<PathBuf>| match target {
        Some(target) => files::replace_link(&folder.join(name), &target),
        None if facts.seal().is_some() => {
            script(name, &stand_in(name, &folder.with_file_name(LACKED_FILE)))
        }
        None => Ok(()),
    };
    let find = |name: &str, folders: &[PathBuf]| {
        let mut paths = folders.iter().map(|folder| folder.join(name));
        paths.find(|path| path.is_file())
    };

    let system = process::system_folders();
    for name in &TABLE.programs {
        link(name, find(name, &system))?;
    }
    link("gmake", Some(Role::Make.tool().into()))?;
    for (name, program) in tool_programs(inputs) {
        // A link would not do for a program that finds its files by the name under which it is started.
        script(&name, &start(&program))?;
    }
    write_pkg_config(inputs, facts, &folder, kit_folder)?;
    // AMD's build of this script looks for its interpreter on `PATH`. Debian's names it in full.
    let searches_path = |script: PathBuf| {
        files::read_start(&script, 32).is_ok_and(|start| start.starts_with(b"#!/usr/bin/env"))
    };
    if facts
        .prefixes
        .iter()
        .any(|prefix| find("hipify-perl", &prefix.path_folders()).is_some_and(searches_path))
    {
        link("perl", find("perl", &system))?;
    }
    let clang = facts
        .tool(Role::Compiler.tool())
        .filter(|_| facts.has_own_compiler());
    let beside_clang = Vec::from_iter(clang.and_then(|clang| Some(clang.parent()?.to_owned())));
    let machines = [machine.compiler_program_folders(), system].concat();
    for name in &TABLE.binary_tools {
        let llvms = match name.as_str() {
            // `llvm-as` is no assembler for machine code.
            "as" => None,
            "ld" => find("ld.lld", &beside_clang),
            _ => find(&format!("llvm-{name}"), &beside_clang),
        };
        link(name, llvms.or_else(|| find(name, &machines)))?;
    }

    for (usual, names) in [("cc", ["gcc", "clang"]), ("c++", ["g++", "clang++"])] {
        let Some(entry_point) = toolchain.entry_point(kit_folder, usual) else {
            continue;
        };
        for name in names {
            let numbered = COMPILER_VERSIONS.map(|version| format!("{name}-{version}"));
            for name in numbered.chain([name.to_owned()]) {
                link(&name, Some(entry_point.clone()))?;
                if name.starts_with('g') {
                    link(
                        &format!("{ARCH}-linux-gnu-{name}"),
                        Some(entry_point.clone()),
                    )?;
                }
            }
        }
    }
    for (name, body) in [
        ("cpp", "[ $# -gt 0 ] || set -- -\nexec cc -E -x c \"$@\""),
        ("c89", "exec cc -std=c89 \"$@\""),
        ("c99", "exec cc -std=c99 \"$@\""),
        // An install may end by telling the machine's loader of the library, which a prefix has no need of.
        ("ldconfig", "exit 0"),
        ("cc1", OTHER_GCC),
        ("cc1plus", OTHER_GCC),
    ] {
        script(name, body)?;
    }
    Ok(Some(folder))
}

/// Lists the programs of a build's tools that no prefix may have put on its `PATH`, by their names there.
fn tool_programs(inputs: &BuildInputs) -> Vec<(String, PathBuf)> {
    let mut programs = Vec::new();
    for (role, tool) in &inputs.machine_tools {
        programs.push((role.tool().to_owned(), tool.path.clone()));
        for name in TABLE.with_machine_tools.get(role).into_iter().flatten() {
            let beside = tool.path.with_file_name(name);
            let in_system = process::system_folders()
                .into_iter()
                .map(|own| own.join(name));
            let found = [beside]
                .into_iter()
                .chain(in_system)
                .find(|own| own.is_file());
            programs.extend(found.map(|path| (name.clone(), path)));
        }
    }
    let make = inputs.find_program(Role::Make);
    programs.extend(make.map(|path| (Role::Make.tool().to_owned(), path)));
    let meson = inputs.holder(Role::Meson);
    if let Some(python) = meson.and_then(|prefix| prefix.tool(MESONS_PYTHON)) {
        programs.extend(["python", "python3"].map(|name| (name.to_owned(), python.clone())));
    }
    programs
}

/// Gives the build its pkg-config under both of the usual names. That of the machine serves a build that shows no sign of it.
fn write_pkg_config(
    inputs: &BuildInputs,
    facts: &Facts,
    folder: &Path,
    kit_folder: &Path,
) -> Result<()> {
    let name = Role::PkgConfig.tool();
    let mut in_system = process::system_folders()
        .into_iter()
        .map(|own| own.join(name));
    let own = inputs.find_program(Role::PkgConfig);
    if let Some(program) = own.or_else(|| in_system.find(|path| path.is_file())) {
        let mut body = facts
            .seal()
            .map(|seal| search_only_within(&seal.search_roots))
            .unwrap_or_default();
        if slashed(folder).is_ascii() {
            body += &start(&program);
        } else {
            body += &format!("answer=$({})\n{PRINT_AS_UTF8}", start(&program));
        }
        write_script(&folder.join(name), &body)?;
    }
    let mut links = vec![folder.join("pkgconf")];
    // A package with further jobs stays on `PATH`, so the script has to be in the one folder that comes ahead of it.
    if facts.holder(Role::PkgConfig).is_some() {
        links.extend([name, "pkgconf"].map(|name| programs_folder(kit_folder).join(name)));
    }
    for link in links {
        files::replace_link(&link, &folder.join(name))?;
    }
    Ok(())
}

fn write_script(path: &Path, body: &str) -> Result<()> {
    files::remove(path)?;
    Output::Script(path.to_owned(), format!("#!/bin/sh\n{body}\n")).apply()
}

/// Returns the shell's command that hands all arguments on to a program.
fn start(program: &Path) -> String {
    format!("exec {} \"$@\"", single_quoted(&slashed(program)))
}

/// Lists the programs that a build has started and that this machine does not have.
pub fn lacked_programs(workspace: &Path) -> Result<BTreeSet<String>> {
    let names = if_found(fs_err::read_to_string(workspace.join(LACKED_FILE)))?;
    Ok(names
        .unwrap_or_default()
        .lines()
        .map(str::to_owned)
        .collect())
}

/// A build finds every listed program on every machine. This script takes the place of one that is not installed, and notes
/// that it was started, unless it knows the answer: the sources are no repository, and without `.pc` files nothing is found.
fn stand_in(name: &str, record: &Path) -> String {
    let answers = match name {
        "git" => {
            "case \" $* \" in *' --version '*) exec echo git version 2 ;; *' describe '* | *' rev-'* | *' log '* | *' status '*) exit 128 ;; esac"
        }
        "pkg-config" => {
            "case $1:$PKG_CONFIG_PATH in --version:*) exec echo 1.8.1 ;; *:) exit 1 ;; esac"
        }
        _ => "",
    };
    let (name, record) = (single_quoted(name), single_quoted(&slashed(record)));
    format!("{answers}\necho {name} >>{record}\necho sh: {name}: not found >&2\nexit 127")
}

/// A build may add the machine's folders to pkg-config's search path, so these lines of a script take them out again.
fn search_only_within(roots: &[PathBuf]) -> String {
    let patterns = join_with(
        roots
            .iter()
            .map(|root| single_quoted(&slashed(root)) + "/*"),
        " | ",
    );
    format!(
        "set -f; IFS=:; kept=\n\
        for folder in $PKG_CONFIG_PATH $PKG_CONFIG_LIBDIR; do case $folder in {patterns} | [!/]*) kept=${{kept:+$kept:}}$folder ;; esac; done\n\
        export PKG_CONFIG_PATH=\"$kept\" PKG_CONFIG_LIBDIR=/dev/null\n"
    )
}
