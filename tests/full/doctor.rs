//! `doctor`'s trial programs, with real compilers.

use crate::{cached, hip_kit, kit};

#[test]
fn the_trial_programs_go_through_the_toolchain_file() {
    let sandbox = hip_kit("");
    sandbox.write(
        "site.cmake",
        "message(FATAL_ERROR \"the site's file is broken\")\n",
    );
    sandbox.settings("chain-toolchain = \"site.cmake\"");
    sandbox
        .refused("kitpin doctor")
        .says("a small project cannot be set up with this kit")
        .says("the site's file is broken");

    sandbox.write(
        "site.cmake",
        "add_compile_options(-include absent.h -DTOKEN=hunter2)\n",
    );
    sandbox
        .fails("kitpin doctor")
        .says("'absent.h' file not found")
        .omits("hunter2");
}

#[test]
fn the_trial_programs_are_built_with_make_or_with_no_cmake_at_all() {
    let sandbox = kit("rocm@6.3 --gpu gfx90a");
    sandbox
        .ok("PATH=../bin kitpin doctor")
        .says("a HIP program for gfx90a compiles and links; the toolchain file was not tried")
        .says("shared objects can load");
    sandbox
        .ok(&format!(
            "ln -s {} \"$(command -v make)\" ../bin && PATH=\"$PWD/../bin\" kitpin doctor",
            cached("cmake-3.25/bin/cmake").display()
        ))
        .says("a HIP program for gfx90a compiles and links through the toolchain file, and starts");
}

#[test]
fn a_kernel_can_index_an_array_with_the_headers_of_gcc_15() {
    let sandbox = hip_kit("");
    sandbox.settings("host-compiler = \"system\"");
    sandbox.write("k.hip", "#include <array>\n__attribute__((device)) int at(std::array<int, 2> a, int i) { return a[i]; }\n");
    sandbox.lists("project(p CXX HIP)\nadd_library(k OBJECT k.hip)");
    let compiler = format!(
        "-DCMAKE_CXX_COMPILER={}",
        cached("gcc-15/bin/g++").display()
    );
    sandbox
        .build(&format!("{compiler} -DCMAKE_BUILD_TYPE=Debug"))
        .says("--gcc-install-dir=")
        .says("/gcc-15/");
    sandbox.ok(&format!(
        "gcc=$(dirname \"$({} -print-file-name=crtbegin.o)\") &&
        kitpin run -- hipcc -O2 --gcc-install-dir=\"$gcc\" -c k.hip",
        cached("gcc-15/bin/g++").display()
    ));
}
