//! The files of a kit's folder.

use std::path::{Path, PathBuf};

use super::environment::Environment;
use super::integration::msvc;
use super::output::{MODULES_FOLDER, OVERLAY_FILE, Output, TOOLCHAIN_FILE};
use super::{bazel, cmake, conan, entry, meson, overlay, pkg_config, reproducible, vcpkg};
use crate::error::Result;
use crate::host::slashed;
use crate::model::Role;
use crate::toolchain::Facts;

/// A project's kit. The toolchain file comes last, so that it never names a file that is not there yet.
pub fn outputs(facts: &Facts, folder: &Path) -> Result<Vec<Output>> {
    let sysroot = msvc::sysroot(facts)?;
    let mut outputs = entry::outputs(facts, sysroot.as_ref(), folder)?;
    outputs.extend(pkg_config::outputs(facts, folder)?);
    outputs.push(Output::Write(
        folder.join(meson::FILE),
        meson::render(facts, sysroot.as_ref(), folder),
    ));
    outputs.extend([
        Output::Write(folder.join(conan::FILE), conan::render(facts, folder)),
        Output::Write(folder.join(vcpkg::FILE), vcpkg::render(facts)),
    ]);
    outputs.extend(reproducible::debugger::outputs(facts, folder));
    outputs.extend(cmake_outputs(facts, folder)?);
    Ok(outputs)
}

/// All that a source build gets. With entry points, the paths of its scratch folder would get into what it installs.
pub fn cmake_outputs(facts: &Facts, folder: &Path) -> Result<Vec<Output>> {
    let sysroot = msvc::sysroot(facts)?;
    let overlay = match &sysroot {
        Some(sysroot) if !facts.host.is_windows() => {
            Some(overlay::render(sysroot, facts.target())?)
        }
        _ => None,
    };
    let bazelrc = match facts.holder(Role::Hip) {
        Some(_) => Some(bazel::render(&Environment::of(facts, folder))?),
        None => None,
    };
    let toolchain = cmake::toolchain(facts, sysroot.as_ref())?;
    let mut outputs = cmake::modules(folder);
    outputs.extend(reproducible::outputs(facts, folder)?);
    outputs.extend([
        Output::write_or_remove(overlay_file(folder), overlay),
        Output::write_or_remove(folder.join("bazelrc"), bazelrc),
        Output::Write(folder.join(TOOLCHAIN_FILE), toolchain),
    ]);
    Ok(outputs)
}

pub fn overlay_file(folder: &Path) -> PathBuf {
    folder.join(MODULES_FOLDER).join(OVERLAY_FILE)
}

/// Where the CMake modules look for kitpin, before they try `PATH`.
pub(super) fn program_note(folder: &Path) -> Output {
    let program = std::env::current_exe().ok().map(|path| slashed(&path));
    Output::write_or_remove(folder.join(MODULES_FOLDER).join("program.txt"), program)
}
