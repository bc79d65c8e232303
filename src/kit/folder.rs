//! Lists the files of a kit's folder.

use std::path::Path;

use super::environment::Environment;
use super::output::Output;
use super::{bazel, cmake, conan, meson, overlay, pkg_config, reproducible, tools, vcpkg};
use crate::error::Result;
use crate::host::{self, slashed};
use crate::model::Role;
use crate::toolchain::flags::OVERLAY_FILE;
use crate::toolchain::{Facts, TOOLCHAIN_FILE, Toolchain};

/// The CMake modules look for kitpin where this file says, before they try `PATH`.
pub(super) const PROGRAM_NOTE: &str = "_program.txt";

/// Lists the files of a project's kit. The toolchain file comes last, so that it never names a file that is not there yet.
pub fn outputs(facts: &Facts, folder: &Path) -> Result<Vec<Output>> {
    let toolchain = Toolchain::of(facts)?;
    let bazelrc = match facts.holder(Role::Hip) {
        Some(_) => Some(bazel::render(&Environment::of(facts, &toolchain, folder))?),
        None => None,
    };
    let mut outputs = pkg_config::outputs(facts, folder)?;
    outputs.extend([
        Output::Write(
            folder.join(meson::FILE),
            meson::render(facts, &toolchain, folder),
        ),
        Output::Write(
            folder.join(conan::FILE),
            conan::render(facts, &toolchain, folder),
        ),
        Output::Write(folder.join(vcpkg::FILE), vcpkg::render(facts, &toolchain)),
        Output::write_or_remove(folder.join("bazelrc"), bazelrc),
        // kitpin 0.1 kept a copy of itself there.
        Output::Remove(folder.join("_reproducible")),
    ]);
    outputs.extend(reproducible::debugger::outputs(facts, folder));
    outputs.extend(outputs_for_building(facts, &toolchain, folder)?);
    Ok(outputs)
}

/// Lists the files of a source build's kit.
pub fn outputs_for_source_build(
    facts: &Facts,
    toolchain: &Toolchain,
    folder: &Path,
) -> Result<Vec<Output>> {
    let mut outputs = pkg_config::outputs(facts, folder)?;
    let machine_file = meson::render(facts, toolchain, folder);
    outputs.push(Output::Write(folder.join(meson::FILE), machine_file));
    outputs.extend(outputs_for_building(facts, toolchain, folder)?);
    Ok(outputs)
}

fn outputs_for_building(
    facts: &Facts,
    toolchain: &Toolchain,
    folder: &Path,
) -> Result<Vec<Output>> {
    let overlay = match &toolchain.sysroot {
        Some(sysroot) if !facts.host.is_windows() => {
            Some(overlay::render(sysroot, facts.target())?)
        }
        _ => None,
    };
    let mut outputs = vec![cmake::modules(folder)];
    outputs.extend(tools::outputs(facts, toolchain, folder)?);
    outputs.extend([
        Output::write_or_remove(folder.join(OVERLAY_FILE), overlay),
        Output::Write(
            folder.join(TOOLCHAIN_FILE),
            cmake::toolchain_file(facts, toolchain)?,
        ),
    ]);
    Ok(outputs)
}

pub(super) fn program_note(folder: &Path) -> Output {
    Output::Write(folder.join(PROGRAM_NOTE), slashed(host::own_path()))
}
