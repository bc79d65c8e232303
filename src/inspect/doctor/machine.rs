//! Checks what the machine has besides the kit: CMake, and other installations of the kit's packages.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::checks::Checks;
use super::{gpus, variables};
use crate::error::join;
use crate::host::msvc::{self, Sysroot};
use crate::host::process;
use crate::kit::Kit;
use crate::kit::integration::{external_rocm, foreign_install};
use crate::model::{Role, Version};

/// The modules in `toolchains/` need at least this CMake.
const OLDEST_CMAKE: &str = "3.25";

pub fn check(checks: &mut Checks, kit: Option<&Kit>) {
    check_cmake(checks, kit);
    check_installations(checks, kit);
    gpus::check(checks, kit);
    if let Some(has_long_paths) = msvc::long_paths_enabled() {
        check_windows(checks, has_long_paths);
    }
}

fn is_in(kit: Option<&Kit>, path: &Path) -> bool {
    kit.is_some_and(|kit| variables::is_in(kit, path))
}

/// Returns the CMake that a build would use, if the toolchain file works with it.
pub fn usable_cmake(kit: &Kit) -> Option<PathBuf> {
    let cmake = find_cmake(Some(kit))?;
    (Some(cmake_version(&cmake)?) >= oldest_cmake(Some(kit))).then_some(cmake)
}

/// Returns the version of the CMake that a build would use and the oldest that works, if the first is older.
pub fn too_old_cmake(kit: &Kit) -> Option<(Version, Version)> {
    let found = match kit.holder(Role::Cmake) {
        Some(own) => own.recipe.version.clone(),
        None => cmake_version(&find_cmake(None)?)?,
    };
    let oldest = oldest_cmake(Some(kit))?;
    (found < oldest).then_some((found, oldest))
}

fn find_cmake(kit: Option<&Kit>) -> Option<PathBuf> {
    let own = kit.and_then(|kit| kit.facts().tool(Role::Cmake.tool()));
    own.or_else(|| process::find(Role::Cmake.tool()))
}

fn oldest_cmake(kit: Option<&Kit>) -> Option<Version> {
    let by_rules = kit.and_then(|kit| kit.plan.oldest_cmake().cloned());
    by_rules.max(OLDEST_CMAKE.parse().ok())
}

fn check_cmake(checks: &mut Checks, kit: Option<&Kit>) {
    let flag = kit.map(|kit| kit.plan.kit_flag()).unwrap_or_default();
    let fix = format!("run `kitpin install{flag} {}`", Role::Cmake.usual_package());
    let Some(cmake) = find_cmake(kit) else {
        return checks.note("cmake", "there is no CMake in the kit or on `PATH`", fix);
    };
    let Some(version) = cmake_version(&cmake) else {
        return checks.warning(
            "cmake",
            format!("`{}` does not tell its version", cmake.display()),
            fix,
        );
    };
    match oldest_cmake(kit) {
        Some(oldest) if version < oldest => {
            checks.problem(
                "cmake",
                format!(
                    "`{}` is {version}, and the kit needs {oldest} or later",
                    cmake.display()
                ),
                fix,
            );
        }
        _ => checks.ok("cmake", format!("{version}, `{}`", cmake.display())),
    }
}

/// Reads the number in a line such as `cmake version 4.4.2-rc1`.
fn cmake_version(cmake: &Path) -> Option<Version> {
    let stated = process::output(Command::new(cmake).arg("--version")).ok()?;
    stated
        .split_whitespace()
        .nth(2)?
        .split('-')
        .next()?
        .parse()
        .ok()
}

fn check_installations(checks: &mut Checks, kit: Option<&Kit>) {
    if let Some(own) = kit.and_then(|kit| kit.local.rocm.as_ref()) {
        check_one_release(checks, &own.path, &own.version);
    }
    for (path, version) in external_rocm::installations() {
        if !is_in(kit, &path) {
            checks.remark(
                "others",
                format!(
                    "another ROCm, {version}, is in `{}`; a kit does not use it",
                    path.display()
                ),
            );
            check_one_release(checks, &path, &version);
        }
    }
    for package in foreign_install::packages() {
        let program = &package.programs[0];
        let Some(path) = process::find(program).filter(|path| !is_in(kit, path)) else {
            continue;
        };
        let message = format!(
            "another `{program}` is first on `PATH`: `{}`",
            path.display()
        );
        match kit {
            Some(_) => checks.note(
                "others",
                message,
                "the toolchain file and `kitpin run` put the kit's first",
            ),
            None => checks.remark("others", message),
        }
    }
}

fn check_one_release(checks: &mut Checks, root: &Path, release: &Version) {
    let versions = external_rocm::hip_versions(root, release);
    let different: BTreeSet<&String> = versions.iter().map(|(_, series)| series).collect();
    if different.len() > 1 {
        let listed = join(
            versions
                .iter()
                .map(|(what, series)| format!("{what} {series}")),
        );
        checks.warning(
            "others",
            format!("`{}` mixes versions: {listed}", root.display()),
            "reinstall that ROCm, with all its parts from one release",
        );
    }
}

fn check_windows(checks: &mut Checks, has_long_paths: bool) {
    match Sysroot::installed().first() {
        Some(found) => checks.ok(
            "windows",
            format!(
                "Visual Studio has MSVC {} and Windows SDK {}",
                found.toolset, found.sdk_version
            ),
        ),
        None => {
            let package = Role::MsvcLibraries.usual_package();
            let fix = format!("the `{package}` package or `--winsysroot` can take its place");
            checks.note("windows", "found no Visual Studio with C++ tools", fix);
        }
    }
    if has_long_paths {
        checks.ok("windows", "long paths are enabled");
    } else {
        let fix = "keep `KITPIN_HOME` and build folders short, or have `LongPathsEnabled` set";
        checks.note(
            "windows",
            "long paths are off, so compilers stop at 260 characters",
            fix,
        );
    }
}
