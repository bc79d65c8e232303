//! Writes the kit as a triplet of vcpkg.

use std::path::Path;

use super::compilers;
use super::output::MODULES_FOLDER;
use crate::model::{Arch, Os, Platform, Runtime};
use crate::toolchain::flags::KIT_FOLDER;
use crate::toolchain::{Facts, QUIET_SANITIZERS, TOOLCHAIN_FILE, Toolchain};

pub const FILE: &str = "triplets/kitpin.cmake";

/// vcpkg's key for a package has the hashes of this text, of the kit's toolchain file and of the compiler.
pub fn render(facts: &Facts, toolchain: &Toolchain) -> String {
    let runtime = facts.settings.msvc_runtime.unwrap_or_default();
    let mut text = format!(
        "# Written by kitpin, for vcpkg's `--overlay-triplets`. The kit's key is {}.\n{}",
        facts.code_key(),
        triplet(facts.target(), runtime, facts.has_own_compiler())
    );
    // The project's path stays out of the text, so that projects with the same kit share their binaries.
    if let Some(flags) = compilers::linker_variable(facts, toolchain, Path::new(KIT_FOLDER)) {
        text += &format!(
            "string(REPLACE \"{KIT_FOLDER}\" \"${{_kitpin_kit}}\" _kitpin_flags [=[{flags}]=])\n\
            set(ENV{{_LINK_}} \"${{_kitpin_flags}}\")\n"
        );
    }
    if !facts.settings.sanitizers().is_empty() {
        for (name, value) in QUIET_SANITIZERS {
            text += &format!("set(ENV{{{name}}} {value})\n");
        }
    }
    text
}

fn triplet(target: Platform, msvc_runtime: Runtime, has_own_compiler: bool) -> String {
    let (arch, apples_arch) = match target.arch {
        Arch::X86_64 => ("x64", "x86_64"),
        Arch::Aarch64 => ("arm64", "arm64"),
    };
    let runtime = if target.is_windows() {
        msvc_runtime
    } else {
        Runtime::Dynamic
    };
    // The kit's toolchain file takes the place of vcpkg's own, which gives a port its flags and says that a build for
    // this machine is no cross build. So the kit's file reads that one first, unless it is written for MSVC alone.
    let vcpkgs = |name: &str| format!("${{SCRIPTS}}/toolchains/{name}.cmake");
    let kits = |name: &str| format!("${{_kitpin_kit}}/{MODULES_FOLDER}/{name}.cmake");
    let (system, chained) = match target.os {
        Os::Linux => (
            "set(VCPKG_CMAKE_SYSTEM_NAME Linux)\n".into(),
            vcpkgs("linux"),
        ),
        Os::Macos => (
            format!(
                "set(VCPKG_CMAKE_SYSTEM_NAME Darwin)\nset(VCPKG_OSX_ARCHITECTURES {apples_arch})\n"
            ),
            vcpkgs("osx"),
        ),
        Os::Windows if has_own_compiler => (String::new(), kits("vcpkg-windows")),
        // With another toolchain file than its own, vcpkg starts Visual Studio's prompt only if it is told to.
        Os::Windows => ("set(VCPKG_LOAD_VCVARS_ENV ON)\n".into(), vcpkgs("windows")),
    };
    format!(
        "set(VCPKG_TARGET_ARCHITECTURE {arch})\n\
        {system}\
        set(VCPKG_CRT_LINKAGE {runtime})\n\
        set(VCPKG_LIBRARY_LINKAGE static)\n\
        get_filename_component(_kitpin_kit \"${{CMAKE_CURRENT_LIST_DIR}}\" DIRECTORY)\n\
        set(VCPKG_CHAINLOAD_TOOLCHAIN_FILE \"${{_kitpin_kit}}/{TOOLCHAIN_FILE}\")\n\
        set(VCPKG_CMAKE_CONFIGURE_OPTIONS -DCMAKE_POSITION_INDEPENDENT_CODE=ON\n  \
          \"-DKITPIN_CHAIN_TOOLCHAIN_FILE={chained}\"\n  \
          \"-DCMAKE_PROJECT_get_cmake_vars_INCLUDE={}\")\n",
        kits("vcpkg-variables")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vcpkg_finds_the_machines_compiler_on_windows_and_its_processor_on_macos() {
        let of = |target: &str, own| triplet(target.parse().unwrap(), Runtime::Static, own);
        assert!(of("windows-x86_64", false).contains("set(VCPKG_LOAD_VCVARS_ENV ON)"));
        assert!(!of("windows-x86_64", true).contains("VCVARS"));
        assert!(of("macos-aarch64", false).contains("set(VCPKG_OSX_ARCHITECTURES arm64)"));
    }
}
