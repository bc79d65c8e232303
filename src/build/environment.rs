//! Makes a build's environment. It starts empty, so nothing of the caller's gets in.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::inputs::{Abi, Compiler};
use super::pass::Pass;
use crate::error::{Error, Result};
use crate::host::msvc::Sysroot;
use crate::host::process;
use crate::kit::{Environment, SystemCompiler};

pub type Variables = BTreeMap<String, OsString>;

/// `kit` is the activation of what the build sees. `home` is an empty folder of the build's own.
pub fn sealed(kit: &Environment, abi: &Abi, pass: Pass, home: &Path) -> Result<Variables> {
    let mut variables = process::bare_environment(home);
    let mut search_paths: BTreeMap<&str, Vec<PathBuf>> =
        BTreeMap::from([("PATH", kit.folders("PATH"))]);
    // The needs' libraries are for the target. Only their programs serve the build machine.
    if pass != Pass::BuildMachineTools {
        for (name, value) in &kit.set {
            variables.insert(name.clone(), value.into());
        }
        for name in kit.prepend.keys() {
            search_paths.insert(name, kit.folders(name));
        }
    }
    let mut compiler_folders = Vec::new();
    match pass.compiler(abi) {
        Compiler::System(system) if system.is_visual_studio() => {
            let (target, host) = (pass.target(abi).arch, abi.host.arch);
            for (name, folders) in Sysroot::of_compiler(&system.cxx)?.developer_prompt(host, target)
            {
                search_paths.entry(name).or_default().extend(folders);
            }
        }
        Compiler::System(system) => compiler_folders = folders_of(system),
        Compiler::Pinned => {}
    }
    let path = search_paths.entry("PATH").or_default();
    path.extend(compiler_folders);
    path.extend(process::system_folders());
    for (name, folders) in search_paths {
        let joined = std::env::join_paths(folders)
            .map_err(|error| Error::new(format!("cannot set `{name}`")).cause(error))?;
        variables.insert(name.to_owned(), joined);
    }
    Ok(variables)
}

/// Returns the further variables that a library's build gets.
pub fn for_library(scratch: &Path) -> Variables {
    let mut variables = Variables::new();
    // Clients fail at once on a proxy that is no address. On one that is only dead, CMake would try for minutes.
    for name in ["http_proxy", "https_proxy", "ftp_proxy", "all_proxy"] {
        variables.insert(name.into(), "a source build has no network".into());
    }
    variables.insert("GIT_ALLOW_PROTOCOL".into(), "file".into());
    // A store may lie in a project's repository, whose commit is not the library's.
    variables.insert("GIT_CEILING_DIRECTORIES".into(), scratch.into());
    // Release's file must replace Debug's, even if both were made within a second.
    variables.insert("CMAKE_INSTALL_ALWAYS".into(), "1".into());
    variables
}

/// A wrapper, or a compiler with its own assembler, calls the programs beside it by name.
fn folders_of(compiler: &SystemCompiler) -> Vec<PathBuf> {
    let mut folders: Vec<PathBuf> = [&compiler.c, &compiler.cxx]
        .into_iter()
        .filter_map(|program| Some(program.parent()?.to_owned()))
        .collect();
    folders.dedup();
    folders.retain(|folder| !process::system_folders().contains(folder));
    folders
}
