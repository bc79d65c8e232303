//! The kit holds in projects that replace flags and properties, and against other installations.

use crate::{BOTH_WAYS, KERNEL, cached, hip_kit};

#[test]
fn the_kits_flags_outlast_replaced_flags_and_properties() {
    let sandbox = hip_kit("");
    sandbox.settings("device-flags = \"-DFROM_THE_KIT\"");
    sandbox.lists("project(p CXX HIP)\nset_directory_properties(PROPERTIES COMPILE_OPTIONS -O1 LINK_OPTIONS -s)\nadd_subdirectory(below)");
    sandbox.write(
        "below/CMakeLists.txt",
        format!(
            "set(CMAKE_HIP_FLAGS -O1)\nset(CMAKE_CXX_FLAGS -O1)\n{}\n\
            set_target_properties(language device PROPERTIES COMPILE_OPTIONS -Wall LINK_OPTIONS -s)",
            BOTH_WAYS.split_once('\n').unwrap().1
        ),
    );
    for name in ["below/kernel.hip", "below/kernel.cpp"] {
        sandbox.write(name, format!("{KERNEL}static_assert(FROM_THE_KIT);"));
    }
    let oldest = cached("cmake-3.25/bin/cmake").display().to_string();
    for cmake in [&oldest, "cmake"] {
        sandbox.ok(&format!(
            "rm -rf build && kitpin run -- sh -c '{cmake} -B build -G Ninja && {cmake} --build build'"
        ));
        sandbox.ok("env -i build/below/language && env -i build/below/device");
    }
}
