//! Makes a build's environment. It starts empty, so nothing of the caller's gets in.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::inputs::{BuildInputs, Compiler};
use super::pass::Pass;
use crate::error::{Error, Result};
use crate::host::msvc::Sysroot;
use crate::host::process;
use crate::kit::Environment;
use crate::model::BuildType;
use crate::toolchain::{NO_CCACHE, QUIET_SANITIZERS, USES_DEBUG_FILES};

pub type Variables = BTreeMap<String, OsString>;

/// `kit` is the activation of what the build sees. `home` is an empty folder of the build's own, and `programs` are the
/// folders that follow the kit's on `PATH`.
pub fn of(
    kit: &Environment,
    inputs: &BuildInputs,
    pass: Pass,
    home: &Path,
    programs: Vec<PathBuf>,
) -> Result<Variables> {
    let mut variables = process::bare_environment(home);
    for (name, value) in &kit.set {
        variables.insert(name.clone(), value.into());
    }
    let mut search_paths =
        BTreeMap::from_iter(kit.prepend.keys().map(|name| (*name, kit.folders(name))));
    let abi = &inputs.abi;
    if let Compiler::System(system) = pass.compiler(abi)
        && system.is_visual_studio()
    {
        let (target, host) = (pass.target(abi).arch, abi.host.arch);
        for (name, folders) in Sysroot::of_compiler(&system.cxx)?.developer_prompt(host, target) {
            search_paths.entry(name).or_default().extend(folders);
        }
    }
    search_paths.entry("PATH").or_default().extend(programs);
    for (name, folders) in search_paths {
        let joined = std::env::join_paths(folders)
            .map_err(|error| Error::new(format!("cannot set `{name}`")).cause(error))?;
        variables.insert(name.to_owned(), joined);
    }

    // Where the kernel does not keep a build from the network, clients fail at once on a proxy that is no address. On one
    // that is only dead, CMake would try for minutes.
    for name in ["http_proxy", "https_proxy", "ftp_proxy", "all_proxy"] {
        variables.insert(name.into(), "a source build has no network".into());
    }
    variables.insert("GIT_ALLOW_PROTOCOL".into(), "file".into());
    // A store may lie in a project's repository, whose commit is not the library's.
    let workspace = home.parent().unwrap_or(home);
    variables.insert(
        "GIT_CEILING_DIRECTORIES".into(),
        workspace.parent().unwrap_or(workspace).into(),
    );
    let is_debug = pass.build_type(inputs) == BuildType::Debug;
    variables.insert(
        USES_DEBUG_FILES.into(),
        if is_debug { "1" } else { "0" }.into(),
    );
    // OpenMP's runtime would warn that it cannot write to `/dev/shm`, and a check may read its program's output.
    variables.insert("KMP_WARNINGS".into(), "off".into());
    // The machine's compiler may be a link to ccache, whose settings and objects are no input of the build.
    variables.insert(NO_CCACHE.into(), "1".into());
    if abi.sanitizers.is_some() {
        variables.extend(QUIET_SANITIZERS.map(|(name, value)| (name.into(), value.into())));
    }
    Ok(variables)
}
