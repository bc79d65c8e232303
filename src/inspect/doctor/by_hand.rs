//! Builds the trial programs through the kit's entry points, where there is no CMake.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::trial::{self, PROTO_FILE, Trial};
use crate::error::{Error, Result};
use crate::host::{self, process};
use crate::kit::integration::protobuf;
use crate::model::{Os, Role};
use crate::toolchain::{Facts, Prefix, Toolchain, entry_points};

/// The C++ compiler that a build with this kit would use, in clang's usual driver style.
pub fn cxx(facts: &Facts) -> Option<PathBuf> {
    if facts.has_own_compiler() {
        return facts.tool("clang-cxx");
    }
    if facts.target().is_windows() {
        return None;
    }
    process::find(host::var("CXX").unwrap_or_else(|| "c++".into()))
}

/// `folder` holds the trial's sources.
pub fn build(trial: Trial, facts: &Facts, kit_folder: &Path, folder: &Path) -> Result<()> {
    let toolchain = Toolchain::of(facts)?;
    let own = toolchain.host_compilers(kit_folder).map(|[_, cxx]| cxx);
    let compiler = match trial {
        Trial::Hip => own.or(toolchain.entry_point(kit_folder, entry_points::HIP_COMPILER)),
        _ => own.or(toolchain.entry_point(kit_folder, "c++")),
    };
    let mut command =
        Command::new(compiler.ok_or_else(|| Error::new("the kit has no compiler for it"))?);
    let is_cl = toolchain.driver == crate::model::Driver::Cl;
    command.arg(if is_cl { "/std:c++17" } else { "-std=c++17" });
    command.args(["-DNDEBUG", "-o", "probe.out", trial.source()]);
    match (trial, facts.holder(Role::Protoc)) {
        (Trial::Hip, _) => _ = command.arg("--hip-link"),
        (Trial::Protobuf, Some(prefix)) => add_protobuf(&mut command, facts, prefix, folder)?,
        _ => {}
    }
    trial::run(command.current_dir(folder))
}

/// Generates the trial's code, and gives the command the libraries that this code needs.
fn add_protobuf(
    command: &mut Command,
    facts: &Facts,
    prefix: &Prefix,
    folder: &Path,
) -> Result<()> {
    let mut protoc = Command::new(prefix.tool(Role::Protoc.tool()).unwrap_or_default());
    trial::run(protoc.args(["--cpp_out=.", PROTO_FILE]).current_dir(folder))?;
    let libraries = protobuf::release_libraries(&prefix.path)?;
    if facts.target().os == Os::Linux {
        command.args(["-pthread", "-Wl,--as-needed", "-Wl,--start-group"]);
        command.args(libraries).arg("-Wl,--end-group");
    } else {
        command.arg("--").args(libraries);
    }
    Ok(())
}
