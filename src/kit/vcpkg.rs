//! Writes the kit as a triplet of vcpkg.

use crate::model::{Arch, Os, Runtime};
use crate::toolchain::Facts;
use crate::toolchain::TOOLCHAIN_FILE;

pub const FILE: &str = "triplets/kitpin.cmake";

/// vcpkg's key for a package has the hash of this text.
pub fn render(facts: &Facts) -> String {
    let target = facts.target();
    let arch = match target.arch {
        Arch::X86_64 => "x64",
        Arch::Aarch64 => "arm64",
    };
    let (system, runtime) = match target.os {
        Os::Linux => ("Linux", Runtime::Dynamic),
        Os::Macos => ("Darwin", Runtime::Dynamic),
        Os::Windows => ("", facts.settings.msvc_runtime.unwrap_or_default()),
    };
    format!(
        "# Written by kitpin, for vcpkg's `--overlay-triplets`. The kit's key is {}.\n\
        set(VCPKG_TARGET_ARCHITECTURE {arch})\n\
        set(VCPKG_CMAKE_SYSTEM_NAME {system})\n\
        set(VCPKG_CRT_LINKAGE {runtime})\n\
        set(VCPKG_LIBRARY_LINKAGE static)\n\
        set(VCPKG_CMAKE_CONFIGURE_OPTIONS -DCMAKE_POSITION_INDEPENDENT_CODE=ON)\n\
        get_filename_component(VCPKG_CHAINLOAD_TOOLCHAIN_FILE \"${{CMAKE_CURRENT_LIST_DIR}}/../{TOOLCHAIN_FILE}\" ABSOLUTE)\n",
        facts.code_key()
    )
}
