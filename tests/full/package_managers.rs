//! Real Conan and real vcpkg, each building a library with the kit.

use crate::host_flags::{HAS_FLAGS, SETTINGS};
use crate::sealed_builds::export;
use crate::support::Sandbox;
use crate::support::archive::Tar;
use crate::windows::windows_kit;
use crate::{cached, hip_kit, kit, matrix};

const CONAN_RECIPE: &str = r#"
from conan import ConanFile
from conan.tools.cmake import CMake

class Part(ConanFile):
    name = "part"
    version = "1.0"
    settings = "os", "arch", "compiler", "build_type"
    exports_sources = "CMakeLists.txt", "part.*"
    generators = "CMakeToolchain"

    def package(self):
        cmake = CMake(self)
        cmake.configure()
        cmake.build()
        cmake.install()

    def package_info(self):
        self.cpp_info.libs = ["part"]
        self.cpp_info.includedirs = []
        self.cpp_info.set_property("cmake_target_name", "part")
"#;

/// `source` is `part.c` or `part.hip`. The library asks for the other runtime than the static kit's.
fn write_library(sandbox: &Sandbox, source: &str) {
    let (languages, code) = if source == "part.c" {
        ("C", "int part(void) { return 0; }\n")
    } else {
        (
            "C CXX HIP",
            "#include <hip/hip_runtime.h>\n__global__ void k() {}\nextern \"C\" int part() { return 0; }\n",
        )
    };
    sandbox.write(format!("../part/{source}"), code);
    sandbox.write(
        "../part/CMakeLists.txt",
        format!(
            "cmake_minimum_required(VERSION 3.15)\nproject(part {languages})\nset(CMAKE_MSVC_RUNTIME_LIBRARY MultiThreadedDLL)
            add_library(part {source})\n{}",
            export("part", &[])
        ),
    );
    sandbox.write(
        "main.c",
        "int part(void);\nint main(void) { return part(); }\n",
    );
    let link = if source == "part.c" {
        ""
    } else {
        "find_package(hip REQUIRED)\ntarget_link_libraries(app hip::host)"
    };
    sandbox.lists(&format!(
        "project(p {languages})\nfind_package(part REQUIRED)\nadd_executable(app main.c)\ntarget_link_libraries(app part)\n{link}"
    ));
}

fn with_conan(mut sandbox: Sandbox, source: &str) -> Sandbox {
    sandbox.set("CONAN_HOME", sandbox.root.join("conan"));
    sandbox.script(
        "../bin/conan",
        &format!("exec {} \"$@\"", cached("tools/bin/conan").display()),
    );
    write_library(&sandbox, source);
    sandbox.write("../part/conanfile.py", CONAN_RECIPE);
    sandbox.write(
        "conanfile.txt",
        "[requires]\npart/1.0\n[generators]\nCMakeDeps\nCMakeToolchain\n",
    );
    sandbox.ok("conan profile detect && conan export ../part");
    sandbox
}

const CONAN_INSTALL: &str = "conan install . --no-remote -of out -pr .kitpin/conan-profile";

#[test]
fn conan_builds_for_the_kits_gpus_and_its_files_work_in_either_order() {
    let sandbox = with_conan(hip_kit(""), "part.hip");
    sandbox
        .ok(&format!("{CONAN_INSTALL} --build missing"))
        .says(
            "compiler=clang compiler.cppstd=gnu17 compiler.libcxx=libstdc++11 compiler.version=19",
        );
    sandbox.ok("kitpin run -- cmake --preset conan-release && kitpin run -- cmake --build --preset conan-release && env -i out/app");
    assert_eq!(sandbox.gpus_in("out/app"), ["gfx90a"]);
    sandbox.ok(
        "kitpin install && kitpin run -- cmake --preset kitpin -DCMAKE_BUILD_TYPE=Release -DKITPIN_CHAIN_TOOLCHAIN_FILE=out/conan_toolchain.cmake &&
        kitpin run -- cmake --build --preset kitpin && env -i build/app && kitpin audit build && kitpin run -- cmake --preset conan-release",
    );

    sandbox.ok("kitpin install --gpu gfx1100");
    sandbox
        .fails(CONAN_INSTALL)
        .says("Missing prebuilt package");
    sandbox.ok(&format!("kitpin install --gpu gfx90a && kitpin remove ninja && kitpin install ninja && {CONAN_INSTALL}"));
}

#[test]
fn conans_objects_for_windows_carry_the_kits_runtime() {
    let sandbox = with_conan(windows_kit("--msvc-runtime static"), "part.c");
    sandbox.ok(&format!(
        "{CONAN_INSTALL} --build missing -s build_type=Debug"
    ));
    assert_eq!(
        sandbox.runtimes_in("../conan/p/b/part*/p/lib/part.lib"),
        ["libcmtd"]
    );
    sandbox.ok("kitpin run -- cmake --preset conan-debug && kitpin run -- cmake --build out && wine out/app.exe && kitpin audit out").omits("overrode");
    sandbox
        .ok("kitpin run -- cmake --preset conan-debug && grep -h 'set(CMAKE_C_COMPILER ' out/CMakeFiles/*/CMakeCCompiler.cmake")
        .says(&sandbox.prefix("clang-cl").display().to_string())
        .omits("cache to be deleted");
    for change in [
        "--msvc-runtime dynamic",
        "--msvc-runtime static --driver gnu",
    ] {
        sandbox.ok(&format!("kitpin install {change}"));
        sandbox
            .fails(&format!("{CONAN_INSTALL} -s build_type=Debug"))
            .says("Missing prebuilt package");
    }
}

const RECIPE_WITHOUT_CMAKE: &str = r#"
from conan import ConanFile
from conan.tools.meson import Meson

class Part(ConanFile):
    settings = "os", "arch", "compiler", "build_type"
    generators = "AutotoolsToolchain", "MesonToolchain"

    def layout(self):
        self.folders.build = self.folders.generators = "out"

    def build(self):
        self.run("$CXX $CXXFLAGS -c ../part.cpp")
        meson = Meson(self)
        meson.configure()
        meson.build()
"#;

#[test]
fn conans_recipes_without_cmake_get_flags_in_clang_cls_style() {
    let mut sandbox = windows_kit("");
    sandbox.set("CONAN_HOME", sandbox.root.join("conan"));
    sandbox.give_machine("meson@1.9");
    sandbox.write("conanfile.py", RECIPE_WITHOUT_CMAKE);
    sandbox.write("part.cpp", "static_assert(__cplusplus == 201703);\n");
    sandbox.write("main.c", "int main(void) { return 0; }\n");
    sandbox.write(
        "meson.build",
        "project('p', 'c')\nexecutable('main', 'main.c')\n",
    );
    sandbox.ok(&format!(
        "{0} profile detect && {0} build . --no-remote -pr .kitpin/conan-profile -s build_type=Debug",
        cached("tools/bin/conan").display()
    ));
    assert_eq!(
        sandbox.runtimes_in("out/part.obj out/main.exe.p/*.obj"),
        ["msvcrtd"]
    );
}

#[test]
fn a_named_kit_without_a_compiler_gives_conan_the_systems() {
    let mut sandbox = kit("");
    sandbox.enter("a {{ b }} #1");
    let sandbox = with_conan(sandbox, "part.c");
    sandbox.ok(&format!(
        "PATH='{}':$PATH conan install . --no-remote -of first --build missing",
        cached("cmake-3.25/bin").display()
    ));
    sandbox.ok("kitpin install cmake@4.4 --kit tools --yes && kitpin run --kit tools -- cmake --list-presets").says("\"conan-release\"").says("\"kitpin-tools\"");
    sandbox
        .ok("conan install . --no-remote -of out -pr .kitpin/tools/conan-profile --build missing")
        .says("compiler=gcc")
        .says("/a {{ b }} #1/.kitpin/tools/toolchain.cmake");
}

#[test]
fn conan_gets_the_newest_clang_that_it_knows() {
    let mut sandbox = Sandbox::new();
    let files = Tar::new()
        .program("bin/clang", "#!/bin/sh\n")
        .file("lib/clang/24/include/stddef.h", "");
    let artifact = sandbox.artifact("next.tar", &files.done());
    let layout = "[[layout]]\ntools = { clang = 'bin/clang', clang-cxx = 'bin/clang' }";
    sandbox.manifest("next", "1", &format!("{artifact}\n{layout}"));
    sandbox.ok("kitpin install next --yes");
    sandbox.set("CONAN_HOME", sandbox.root.join("conan"));
    sandbox.write("conanfile.txt", "");
    sandbox
        .ok(&format!(
            "{} install . --no-remote -pr:a .kitpin/conan-profile",
            cached("tools/bin/conan").display()
        ))
        .says("compiler.version=21");
}

#[test]
fn the_machines_compiler_gets_cpp17_whatever_its_default() {
    let mut sandbox = Sandbox::new();
    sandbox.tool("demo", "1");
    sandbox.script("../bin/clang", "echo 'Apple clang version 15.0.0'");
    sandbox.set("CONAN_HOME", sandbox.root.join("conan"));
    sandbox
        .ok(&format!(
            "kitpin install demo --yes && CC=clang {} profile show -pr:a .kitpin/conan-profile",
            cached("tools/bin/conan").display()
        ))
        .says("compiler=apple-clang compiler.cppstd=gnu17");
}

/// A port whose sources lie beside it, so that vcpkg downloads nothing.
fn with_vcpkg(mut sandbox: Sandbox, source: &str) -> Sandbox {
    write_library(&sandbox, source);
    sandbox.write("../part/vcpkg.json", r#"{ "name": "part", "version": "1", "dependencies": [{ "name": "vcpkg-cmake-get-vars", "host": true }] }"#);
    sandbox.write(
        "../part/portfile.cmake",
        "vcpkg_cmake_configure(SOURCE_PATH \"${CURRENT_PORT_DIR}\")\nvcpkg_cmake_install()\nset(VCPKG_POLICY_EMPTY_PACKAGE enabled)",
    );
    let (root, program) = (cached("vcpkg/share/vcpkg"), cached("vcpkg/bin/vcpkg"));
    sandbox.ok(&format!("mkdir ../vcpkg && cp -r '{0}/scripts' '{0}/triplets' '{0}/LICENSE.txt' ../vcpkg && touch ../vcpkg/.vcpkg-root &&
        mkdir ../vcpkg/ports && cp -r '{0}/ports/vcpkg-cmake' '{0}/ports/vcpkg-cmake-get-vars' ../vcpkg/ports", root.display()));
    sandbox.set("VCPKG_ROOT", sandbox.root.join("vcpkg"));
    sandbox.set("VCPKG_FORCE_SYSTEM_BINARIES", "1");
    sandbox.set("VCPKG_DISABLE_METRICS", "1");
    sandbox.script(
        "../bin/vcpkg",
        &format!("exec {} \"$@\"", program.display()),
    );
    sandbox
}

/// The key that vcpkg has given the library.
fn vcpkg_install(sandbox: &Sandbox) -> String {
    sandbox.ok("rm -rf ../vcpkg/installed && kitpin run -- vcpkg install part:kitpin --overlay-triplets=.kitpin/triplets --overlay-ports=../part --no-downloads --binarysource=clear");
    sandbox
        .ok("grep -A9 '^Package: part' ../vcpkg/installed/vcpkg/updates/* -h | grep -m1 ^Abi")
        .stdout
}

const VCPKG: &str = "$VCPKG_ROOT/scripts/buildsystems/vcpkg.cmake";

#[test]
fn vcpkg_builds_for_the_kits_gpus_and_its_file_works_in_either_order() {
    let sandbox = with_vcpkg(hip_kit(""), "part.hip");
    let key = vcpkg_install(&sandbox);
    for files in [
        format!("-DKITPIN_CHAIN_TOOLCHAIN_FILE={VCPKG}"),
        format!(
            "--toolchain {VCPKG} \"-DVCPKG_CHAINLOAD_TOOLCHAIN_FILE=$PWD/.kitpin/toolchain.cmake\""
        ),
    ] {
        sandbox.build(&format!("--fresh -DVCPKG_TARGET_TRIPLET=kitpin {files}"));
        sandbox.ok("env -i build/app");
        assert_eq!(sandbox.gpus_in("build/app"), ["gfx90a"]);
    }
    sandbox.ok("kitpin install --gpu gfx1100");
    assert_ne!(vcpkg_install(&sandbox), key);
}

#[test]
fn vcpkgs_objects_for_windows_carry_the_kits_runtime() {
    let sandbox = with_vcpkg(windows_kit("--msvc-runtime static"), "part.c");
    let runtimes = || {
        ["lib", "debug/lib"].map(|folder| {
            sandbox.runtimes_in(&format!("../vcpkg/installed/kitpin/{folder}/part.lib"))
        })
    };
    let key = vcpkg_install(&sandbox);
    assert_eq!(runtimes(), [["libcmt"], ["libcmtd"]]);
    sandbox.build(&format!("-DCMAKE_BUILD_TYPE=Release -DVCPKG_TARGET_TRIPLET=kitpin --toolchain {VCPKG} \"-DVCPKG_CHAINLOAD_TOOLCHAIN_FILE=$PWD/.kitpin/toolchain.cmake\""));
    sandbox.ok("wine build/app.exe && kitpin audit build && kitpin install --msvc-runtime dynamic");
    assert_ne!(vcpkg_install(&sandbox), key);
    assert_eq!(runtimes(), [["msvcrt"], ["msvcrtd"]]);
}

/// The port has flags of its own. It builds with CMake, and by hand from the variables that vcpkg gives Make and Meson.
const PORT_WITH_FLAGS: &str = r#"
string(APPEND VCPKG_C_FLAGS " ${FLAGS}")
string(APPEND VCPKG_CXX_FLAGS " ${FLAGS}")
vcpkg_cmake_configure(SOURCE_PATH "${CURRENT_PORT_DIR}")
vcpkg_cmake_build()
vcpkg_cmake_get_vars(file)
include("${file}")
separate_arguments(flags UNIX_COMMAND "${VCPKG_COMBINED_C_FLAGS_DEBUG}")
execute_process(COMMAND "${VCPKG_DETECTED_CMAKE_C_COMPILER}" ${flags} -c "${CURRENT_PORT_DIR}/part.c" -o by-hand.obj
  WORKING_DIRECTORY "${CURRENT_BUILDTREES_DIR}" COMMAND_ERROR_IS_FATAL ANY)
if(VCPKG_DETECTED_MSVC)
  execute_process(COMMAND "${VCPKG_DETECTED_CMAKE_LINKER}" -dll by-hand.obj
    WORKING_DIRECTORY "${CURRENT_BUILDTREES_DIR}" COMMAND_ERROR_IS_FATAL ANY)
endif()
set(VCPKG_POLICY_EMPTY_PACKAGE enabled)
"#;

fn install_port_with_flags(sandbox: Sandbox, flags: &str, lists: &str, code: &str) -> Sandbox {
    let sandbox = with_vcpkg(sandbox, "part.c");
    sandbox.write(
        "../part/portfile.cmake",
        PORT_WITH_FLAGS.replace("${FLAGS}", flags),
    );
    sandbox.write(
        "../part/CMakeLists.txt",
        format!("cmake_minimum_required(VERSION 3.15)\nproject(part C)\n{lists}\nadd_library(part part.c)"),
    );
    sandbox.write(
        "../part/part.c",
        format!("{code}\nint part(void) {{ return OF_THE_PORT; }}\n"),
    );
    vcpkg_install(&sandbox);
    sandbox
}

#[test]
fn a_port_for_linux_gets_what_vcpkgs_own_toolchain_file_gives() {
    let lists = "if(CMAKE_CROSSCOMPILING OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)\nmessage(FATAL_ERROR cross)\nendif()";
    let code = "#if !__PIC__ || __PIE__ || __clang_major__ != 19\n#error\n#endif";
    install_port_with_flags(hip_kit(""), "-DOF_THE_PORT=1", lists, code);
}

#[test]
fn a_port_for_windows_gets_its_flags_and_the_kit_without_cmake_too() {
    for (arguments, runtime) in matrix(
        [("--msvc-runtime static", "libcmtd")],
        [("--driver gnu", "msvcrtd")],
    ) {
        let flags = "/wd4996 /GR- /DOF_THE_PORT=1";
        let sandbox =
            install_port_with_flags(windows_kit(arguments), flags, "", "#include <WINDOWS.h>");
        assert_eq!(
            sandbox.runtimes_in("../vcpkg/buildtrees/part/by-hand.obj"),
            [runtime]
        );
    }
}

/// The kit's own compiler has the flags in its entry points, which other tests prove.
#[test]
fn recipes_and_ports_get_the_kits_sanitizers_and_flags_with_the_machines_compiler() {
    let sandbox = kit("cmake@4.4 ninja");
    sandbox.settings(&format!("[settings]\n{SETTINGS}"));
    let sandbox = install_port_with_flags(sandbox, "-DOF_THE_PORT=1", "", HAS_FLAGS);
    let sandbox = with_conan(sandbox, "part.c");
    sandbox.write("../part/part.c", HAS_FLAGS);
    let by_hand = "$CFLAGS -c ../part.c && echo $ASAN_OPTIONS";
    let recipe =
        RECIPE_WITHOUT_CMAKE.replace("$CXX $CXXFLAGS -c ../part.cpp", &format!("cc {by_hand}"));
    let recipe = recipe.split("        meson = ").next().unwrap();
    sandbox.write(
        "../part/conanfile.py",
        recipe.replace(
            "    settings",
            "    exports_sources = \"part.c\"\n    settings",
        ),
    );
    sandbox
        .ok(&format!("conan export ../part --name part --version 1.0 && {CONAN_INSTALL} --build missing 2>&1 | grep -v '^!&'"))
        .says("detect_leaks=0")
        .says("Install finished successfully")
        .omits("a flag is missing");
}
