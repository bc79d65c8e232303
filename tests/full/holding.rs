//! The kit holds in projects that replace flags and properties, and against other installations.

use crate::support::{CHECKOUT, Sandbox};
use crate::{BOTH_WAYS, KERNEL, cached, hip_kit, matrix};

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
    for cmake in matrix([oldest.as_str()], ["cmake"]) {
        sandbox.ok(&format!(
            "rm -rf build && kitpin run -- sh -c '{cmake} -B build -G Ninja && {cmake} --build build'"
        ));
        sandbox.ok("env -i build/below/language && env -i build/below/device");
    }
}

/// A ROCm and a protobuf, of which every file fails whoever reads it, beside a package that a project may want.
fn plant_others(sandbox: &Sandbox) -> String {
    for header in [
        "hip/hip_runtime.h",
        "hip/hip_version.h",
        "google/protobuf/message.h",
        "google/protobuf/stubs/common.h",
    ] {
        sandbox.write(
            format!("../other/include/{header}"),
            "#error from the other prefix\n",
        );
    }
    for name in [
        "hip",
        "hsa-runtime64",
        "amd_comgr",
        "AMDDeviceLibs",
        "rocblas",
        "protobuf",
        "absl",
    ] {
        let file = format!("../other/lib/cmake/{name}/{name}-config.cmake");
        sandbox.write(file, "message(FATAL_ERROR \"from the other prefix\")");
    }
    for library in ["amdhip64", "protobuf", "stdc++"] {
        sandbox.write(
            format!("../other/lib/lib{library}.so"),
            "from the other prefix",
        );
    }
    for program in [
        "hipcc",
        "hipconfig",
        "protoc",
        "clang++",
        "ld.lld",
        "clang-offload-bundler",
    ] {
        sandbox.script(
            format!("../other/bin/{program}"),
            "echo from the other prefix; exit 1",
        );
    }
    sandbox.write(
        "../other/lib/pkgconfig/protobuf.pc",
        "Name: other\nDescription:\nVersion: 1\nLibs: -lfrom-the-other-prefix\n",
    );
    sandbox.root.join("other").display().to_string()
}

const HIP_AND_PROTOBUF: &str = "project(p CXX HIP)
find_package(hip REQUIRED)
find_package(absl REQUIRED)
find_package(Protobuf REQUIRED)
find_package(rocblas QUIET)
find_package(PkgConfig REQUIRED)
pkg_check_modules(PB REQUIRED protobuf)
add_custom_target(tools ALL COMMAND protoc --version COMMAND hipconfig --version)
add_executable(both both.hip)
target_link_libraries(both protobuf::libprotobuf amdhip64 ${PB_LIBRARIES})";

fn write_hip_and_protobuf(sandbox: &Sandbox, more: &str) {
    sandbox.lists(&format!("{HIP_AND_PROTOBUF}\n{more}"));
    sandbox.write(
        "both.hip",
        format!("#include <google/protobuf/stubs/common.h>\n{KERNEL}"),
    );
}

#[test]
fn the_kit_wins_over_every_search_path_that_it_can() {
    let mut sandbox = hip_kit("protobuf@31.1");
    let other = plant_others(&sandbox);
    write_hip_and_protobuf(&sandbox, "");
    let cmake = format!("'{}/bin/cmake'", sandbox.prefix("cmake").display());
    for (names, folder) in [
        (
            "ROCM_PATH ROCM_HOME HIP_PATH CMAKE_PREFIX_PATH hip_ROOT hip_DIR rocblas_ROOT Protobuf_ROOT absl_ROOT",
            "",
        ),
        ("AMDDeviceLibs_ROOT amd_comgr_ROOT", ""),
        (
            "C_INCLUDE_PATH CPLUS_INCLUDE_PATH CMAKE_INCLUDE_PATH",
            "/include",
        ),
        (
            "LIBRARY_PATH LD_RUN_PATH CMAKE_LIBRARY_PATH HIP_DEVICE_LIB_PATH HIP_LIB_PATH",
            "/lib",
        ),
        ("CMAKE_PROGRAM_PATH HIP_CLANG_PATH", "/bin"),
        ("PKG_CONFIG_PATH PKG_CONFIG_LIBDIR", "/lib/pkgconfig"),
    ] {
        for name in names.split(' ') {
            sandbox.set(name, format!("{other}{folder}"));
        }
    }
    sandbox
        .ok(&format!(
            "PATH='{other}/bin':$PATH && {cmake} -B build --toolchain .kitpin/toolchain.cmake && {cmake} --build build && build/both"
        ))
        .says("started")
        .omits("from the other prefix");
    sandbox
        .ok("kitpin run -- hipcc both.hip -lprotobuf && ./a.out")
        .says("started");
}

#[test]
fn the_configure_names_what_would_come_ahead_of_the_kit() {
    let sandbox = hip_kit("protobuf@31.1");
    let other = plant_others(&sandbox);
    sandbox.lists("project(p NONE)\nadd_subdirectory(below)");
    sandbox.write("below/CMakeLists.txt", "enable_language(C)\nadd_library(own own.c)\ntarget_include_directories(own PRIVATE ${EXTRA})");
    sandbox.write("below/own.c", "");
    for (variable, argument, named) in [
        (format!("CPATH='{other}/include'"), String::new(), "CPATH"),
        (
            format!("CCC_OVERRIDE_OPTIONS='# ^-I{other}/include'"),
            String::new(),
            "CCC_OVERRIDE_OPTIONS",
        ),
        (
            String::new(),
            format!("'-DCMAKE_CXX_FLAGS=-isystem \"{other}/include\"'"),
            "CMAKE_CXX_FLAGS",
        ),
        (
            String::new(),
            format!("'-DCMAKE_SHARED_LINKER_FLAGS=\"-L{other}/lib\"'"),
            "CMAKE_SHARED_LINKER_FLAGS",
        ),
        (
            String::new(),
            format!("'-Drocblas_DIR={other}/lib/cmake/rocblas'"),
            "rocblas_DIR",
        ),
        (
            String::new(),
            format!("'-DEXTRA={other}/include'"),
            "the target `own`",
        ),
    ] {
        sandbox
            .ok(&format!(
                "{variable} kitpin run -- cmake --fresh -B build {argument}"
            ))
            .says(&format!("{named} has {other}/"))
            .says("holds another ROCm");
    }
    sandbox
        .ok(&format!(
            "LD_LIBRARY_PATH='{other}/lib' kitpin run -- cmake --fresh -B build"
        ))
        .says(&format!("LD_LIBRARY_PATH has {other}/lib"));
    sandbox
        .fails(&format!(
            "COMPILER_PATH='{other}/bin' kitpin run -- cmake --fresh -B build"
        ))
        .says(&format!("COMPILER_PATH has {other}/bin"));
}

#[test]
fn a_package_beside_another_protobuf_does_not_bring_that_along() {
    let sandbox = hip_kit("protobuf@31.1");
    sandbox.write("../extra/include/google/protobuf/message.h", "");
    sandbox.write(
        "../extra/include/google/protobuf/stubs/common.h",
        "#error another protobuf\n",
    );
    sandbox.write(
        "../extra/lib/cmake/extra/extra-config.cmake",
        "add_library(extra INTERFACE IMPORTED)\nget_filename_component(top \"${CMAKE_CURRENT_LIST_DIR}/../../..\" ABSOLUTE)\n\
        target_include_directories(extra INTERFACE \"${top}/include\")",
    );
    sandbox.lists(
        "project(p CXX)\nfind_package(extra REQUIRED)\nfind_package(Protobuf REQUIRED)\n\
        add_library(own own.cpp)\ntarget_link_libraries(own extra protobuf::libprotobuf)",
    );
    sandbox.write("own.cpp", "#include <google/protobuf/stubs/common.h>\n");
    sandbox
        .build(&format!(
            "'-DCMAKE_PREFIX_PATH={}/extra'",
            sandbox.root.display()
        ))
        .says("extra, which holds another protobuf");
}

#[test]
fn nothing_of_debians_hip_and_protobuf_is_read() {
    let sandbox = hip_kit("protobuf@31.1");
    sandbox.settings("export-compilers = true");
    // Each use of a file of theirs fails, in case no list would show it.
    sandbox.ok(&format!(
        "cd '{CHECKOUT}/examples/hip-protobuf' && cp *.txt *.cpp *.h *.hip *.proto Makefile \"$OLDPWD\" && cd \"$OLDPWD\" &&
        cp -a {}/usr ../theirs && find ../theirs/include -type f -exec sed -i '1i #error from Debian' {{}} + &&
        find ../theirs/bin -type f -exec chmod -x {{}} +",
        cached("debian").display()
    ));
    sandbox.write(
        "unlinked.cpp",
        "#define __HIP_PLATFORM_AMD__\n#include <hip/hip_runtime_api.h>\n#include <google/protobuf/stubs/common.h>\n",
    );
    sandbox.ok("echo 'add_library(unlinked OBJECT unlinked.cpp)' >>CMakeLists.txt");
    sandbox.write(
        "both",
        "set -e
mount -t overlay overlay -o lowerdir=../theirs:/usr /usr
test -e /usr/include/hip/hip_runtime.h -a -e /usr/include/google/protobuf/message.h
\"$1\" -B build --toolchain .kitpin/toolchain.cmake
\"$1\" --build build
kitpin run -- make
kitpin audit build saxpy
env -i build/saxpy
ldd build/saxpy saxpy",
    );
    sandbox
        .ok("unshare --map-root-user --mount sh both \"$(kitpin path cmake)/bin/cmake\"")
        .says("protobuf round trip")
        .omits("libamdhip64.so.5")
        .omits("libprotobuf.so.32");
}
