//! Finds Microsoft's headers and libraries in a package, a folder or Visual Studio.

use std::path::Path;

use crate::error::{Error, Result};
use crate::host::msvc::Sysroot;
use crate::host::slashed;
use crate::kit::variables::Variables;
use crate::model::{Platform, Role, Version};
use crate::plan::Plan;

/// Microsoft's licences are accepted under this name.
pub const LICENCE: &str = "msvc";

/// Sets the variables that `toolchains/windows.cmake` reads.
pub fn describe(sysroot: &Sysroot, target: Platform, variables: &mut Variables) {
    variables.set("VC_TOOLS_DIR", slashed(&sysroot.vc_tools));
    variables.set("WINSDK_DIR", slashed(&sysroot.sdk));
    variables.set("WINSDK_VERSION", &sysroot.sdk_version);
    variables.add_paths("WINDOWS_INCLUDE_DIRS", sysroot.include_folders());
    variables.add_paths("WINDOWS_LIBRARY_DIRS", sysroot.library_folders(target.arch));
}

/// Returns the newest toolset that the kit's compilers work with, in `folder` or else in Visual Studio. It returns `None` if
/// the kit has no use for one of the machine's.
pub fn machine_sysroot(
    plan: &Plan,
    external_rocm: Option<&Version>,
    folder: Option<&Path>,
) -> Result<Option<Sysroot>> {
    let plan = match external_rocm {
        Some(release) => &plan.with_external_release(release)?,
        None => plan,
    };
    if !plan.target().is_windows() || plan.has(Role::MsvcLibraries) {
        return Ok(None);
    }
    let toolsets = match folder {
        Some(folder) => Sysroot::in_folder(folder)?,
        None => Sysroot::installed(),
    };
    let mut first_refusal = None;
    for sysroot in toolsets {
        let what = format!(
            "MSVC {} in `{}`",
            sysroot.toolset,
            sysroot.vc_tools.display()
        );
        match plan.check_version(Role::MsvcLibraries.usual_package(), &sysroot.toolset, &what) {
            Ok(()) => return Ok(Some(sysroot)),
            Err(error) => first_refusal = first_refusal.or(Some(error)),
        }
    }
    first_refusal.map_or(Ok(None), Err)
}

/// Refuses `--winsysroot` where it would have no effect.
pub fn check_takes_folder(plan: &Plan) -> Result<()> {
    let error = Error::new("`--winsysroot` does not fit this kit");
    if !plan.target().is_windows() {
        return Err(error
            .cause("it does not build for Windows")
            .hint("add `--target x86_64-pc-windows-msvc`"));
    }
    if let Some(name) = plan.roles.holder(Role::MsvcLibraries) {
        return Err(error
            .cause(format!("its `{name}` package is a sysroot already"))
            .hint(format!("run `kitpin remove {name}` first")));
    }
    Ok(())
}

/// Fails if the kit cannot compile for Windows for lack of Microsoft's headers.
pub fn check_present(plan: &Plan, machine_sysroot: Option<&Sysroot>) -> Result<()> {
    if !plan.compiles_for_windows() || plan.has(Role::MsvcLibraries) || machine_sysroot.is_some() {
        return Ok(());
    }
    let error = Error::new("building for Windows needs Microsoft's headers and libraries")
        .hint(format!(
            "add the `{}` package, with `--accept-license {LICENCE}`",
            Role::MsvcLibraries.usual_package()
        ))
        .hint("or name a folder that has them, with `--winsysroot DIR`");
    if plan.host.is_windows() {
        return Err(error
            .cause("found no Visual Studio with C++ tools")
            .hint("or install Visual Studio's Build Tools"));
    }
    Err(error)
}
