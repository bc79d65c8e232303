//! Programs for Windows, built by real clang-cl against the stand-in sysroot and run under wine.

mod entry_points;
mod packages;
mod routes;

use std::collections::BTreeSet;

use crate::support::{CHECKOUT, Sandbox, snapshot};
use crate::{SCANNED, cached, kit, matrix, real};

pub const TARGET: &str = "--target x86_64-pc-windows-msvc";

/// `WINEPATH` stands for a machine with Visual Studio, which has the runtime's DLLs for Debug.
pub fn with_wine(mut sandbox: Sandbox) -> Sandbox {
    sandbox.set("WINEPREFIX", cached("windows/wine"));
    sandbox.set("WINEPATH", cached("winsysroot/bin"));
    sandbox.set("WINEDEBUG", "-all");
    sandbox.set("WINEDLLOVERRIDES", "mscoree,mshtml=");
    sandbox.set("LANG", "C.UTF-8");
    sandbox
}

pub fn windows_kit(more: &str) -> Sandbox {
    with_wine(kit(&format!(
        "clang-cl@21 cmake@4.4 ninja {TARGET} --winsysroot '{}' {more}",
        cached("winsysroot").display()
    )))
}

impl Sandbox {
    /// The C runtimes that these objects and archives ask for, as `llvm-readobj` shows them.
    #[track_caller]
    pub fn runtimes_in(&self, files: &str) -> Vec<String> {
        let directives = self
            .ok(&format!(
                "{} --coff-directives {files}",
                cached("windows/llvm/bin/llvm-readobj").display()
            ))
            .stdout;
        let words = directives
            .split([' ', '\n', ':', '"'])
            .map(|word| word.trim_end_matches(".lib").to_lowercase());
        words
            .filter(|word| ["libcmt", "libcmtd", "msvcrt", "msvcrtd"].contains(&word.as_str()))
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    }
}

/// A project from before policy CMP0091, with a subproject that asks for the other runtime in every known way.
fn write_stubborn_project(sandbox: &Sandbox, other: &str) {
    let (flag, library) = if other == "static" {
        ("/MT", "MultiThreaded")
    } else {
        ("/MD", "MultiThreadedDLL")
    };
    sandbox.write("main.cpp", "#include <WINDOWS.h>\n#include <string>\n#include <cstdio>\nextern \"C\" int a(), b(), c(), d(), e();\nint main() {\n\
        #ifdef _DEBUG\nstatic_assert(_ITERATOR_DEBUG_LEVEL == 2, \"\");\n#endif\n  std::puts(std::to_string(a() + b() + c() + d() + e()).c_str());\n}\n");
    sandbox.write(
        "version.rc",
        "#include <WinResRC.h>\n1 VERSIONINFO\nFILEVERSION 1,0,0,0\nBEGIN\nEND\n",
    );
    sandbox.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.10)
project(p C CXX)
include(CheckCSourceCompiles)
check_c_source_compiles(\"#ifndef _DLL\\n#error\\n#endif\\nint main() {}\" PROBE_IS_DYNAMIC)
add_subdirectory(sub)
enable_language(RC)
add_executable(main main.cpp version.rc)
target_link_libraries(main a b c d e AdvApi32.Lib)",
    );
    for name in ["a", "b", "c", "d", "e"] {
        sandbox.write(
            format!("sub/{name}.c"),
            format!("int {name}(void) {{ return 1; }}\n"),
        );
    }
    sandbox.write(
        "sub/CMakeLists.txt",
        format!(
            "cmake_minimum_required(VERSION 3.16)
set(CMAKE_MSVC_RUNTIME_LIBRARY {library} CACHE STRING \"\" FORCE)
set(CMAKE_MSVC_RUNTIME_LIBRARY {library})
foreach(name a b c d e)
  add_library(${{name}} STATIC ${{name}}.c)
endforeach()
set_property(TARGET b PROPERTY MSVC_RUNTIME_LIBRARY {library})
if(MSVC)
  string(APPEND CMAKE_C_FLAGS_RELEASE \" {flag}\")
  target_compile_options(c PUBLIC \"{flag}$<$<CONFIG:Debug>:d>\")
  target_compile_options(d PRIVATE $<IF:$<CONFIG:Debug>,{flag}d,{flag}> $<$<CONFIG:Release>:{flag}>)
  set_source_files_properties(e.c PROPERTIES COMPILE_FLAGS {flag})
endif()"
        ),
    );
}

#[test]
fn every_object_has_the_kits_runtime_and_the_programs_run() {
    // The tests in `routes` take all four pairs of a driver and a runtime in every run.
    let each_driver_and_runtime = [
        ("cl", "static", "dynamic", "libcmt"),
        ("gnu", "dynamic", "static", "msvcrt"),
    ];
    let other_pairs = [
        ("cl", "dynamic", "static", "msvcrt"),
        ("gnu", "static", "dynamic", "libcmt"),
    ];
    for (driver, runtime, other, library) in matrix(each_driver_and_runtime, other_pairs) {
        let sandbox = windows_kit(&format!("--driver {driver} --msvc-runtime {runtime}"));
        write_stubborn_project(&sandbox, other);
        let log = sandbox.ok("kitpin run -- cmake -B build -G 'Ninja Multi-Config'");
        assert_eq!(log.stdout.matches("overrode").count(), 1);
        log.says(&format!(
            "PROBE_IS_DYNAMIC - {}",
            if runtime == "dynamic" {
                "Success"
            } else {
                "Failed"
            }
        ));
        for (configuration, suffix) in [("Debug", "d"), ("Release", "")] {
            sandbox
                .ok(&format!(
                    "kitpin run -- cmake --build build --config {configuration}"
                ))
                .omits("warning");
            assert_eq!(
                sandbox.runtimes_in(&format!("$(find build -path '*/{configuration}/*.obj')")),
                [format!("{library}{suffix}")],
                "{driver}"
            );
            assert_eq!(
                sandbox
                    .ok(&format!("wine build/{configuration}/main.exe"))
                    .stdout
                    .trim(),
                "5"
            );
        }
        sandbox.ok("kitpin audit build && kitpin run -- cmake build && kitpin doctor");
    }
}

#[test]
fn it_holds_with_the_oldest_cmake_and_every_clang() {
    for (clang, build_type, library) in matrix(
        [("19", "Debug", "libcmtd")],
        [("20", "RelWithDebInfo", "libcmt")],
    ) {
        let sandbox = windows_kit("--msvc-runtime static");
        sandbox.ok(&format!("kitpin install clang-cl@{clang} --yes"));
        write_stubborn_project(&sandbox, "dynamic");
        let cmake = format!("env -i {}", cached("cmake-3.25/bin/cmake").display());
        sandbox.ok(&format!("{cmake} -B build --toolchain .kitpin/toolchain.cmake -DCMAKE_BUILD_TYPE={build_type} -DCMAKE_CXX_FLAGS=/EHsc && {cmake} --build build && wine build/main.exe"));
        assert_eq!(
            sandbox.runtimes_in("$(find build -path '*.dir/*.obj')"),
            [library]
        );
    }
}

#[test]
fn a_plain_toolchain_file_lets_the_same_project_mix_runtimes() {
    let sandbox = windows_kit("--msvc-runtime static");
    write_stubborn_project(&sandbox, "dynamic");
    let (bin, sysroot) = (
        sandbox.prefix("clang-cl").join("bin").display().to_string(),
        cached("winsysroot").display().to_string(),
    );
    sandbox.write(
        "plain.cmake",
        format!(
            "set(CMAKE_SYSTEM_NAME Windows)\nset(CMAKE_C_COMPILER \"{bin}/clang-cl\")\nset(CMAKE_CXX_COMPILER \"{bin}/clang-cl\")
            set(CMAKE_EXE_LINKER_FLAGS_INIT /winsysroot:{sysroot})\nset(CMAKE_MSVC_RUNTIME_LIBRARY \"MultiThreaded$<$<CONFIG:Debug>:Debug>\")"
        ),
    );
    sandbox.ok("kitpin run -- cmake -B build -G Ninja --toolchain plain.cmake && kitpin run -- cmake --build build --target a b c d e");
    assert_eq!(
        sandbox.runtimes_in("build/sub/*.lib"),
        ["msvcrt", "msvcrtd"]
    );
    sandbox
        .fails("kitpin audit build")
        .says("a.lib(")
        .says("wants: /MTd (static, debug)");
}

#[test]
fn a_target_can_opt_out_and_a_contradiction_stops_the_configure() {
    let sandbox = windows_kit("--msvc-runtime static");
    let before = snapshot(&cached("winsysroot/VC"));
    sandbox.write("a.c", "int a;\n");
    sandbox.lists("project(p C)\nadd_library(own a.c)\nadd_library(usual a.c)\nset_target_properties(own PROPERTIES KITPIN_KEEP_MSVC_RUNTIME ON MSVC_RUNTIME_LIBRARY MultiThreadedDLL)");
    sandbox
        .build("-DCMAKE_BUILD_TYPE=Release -DCMAKE_MSVC_RUNTIME_LIBRARY=MultiThreaded")
        .omits("overrode");
    assert_eq!(
        [
            sandbox.runtimes_in("build/own.lib"),
            sandbox.runtimes_in("build/usual.lib")
        ],
        [["msvcrt"], ["libcmt"]]
    );
    sandbox
        .fails("kitpin run -- cmake build -DCMAKE_MSVC_RUNTIME_LIBRARY=MultiThreadedDLL")
        .says("`msvc-runtime` in kitpin.toml");
    assert_eq!(snapshot(&cached("winsysroot/VC")), before);
}

#[test]
fn programs_link_with_an_llvm_mt_that_lacks_libxml2() {
    let sandbox = windows_kit("");
    sandbox.script(
        "../llvm-mt",
        "echo 'llvm-mt: error: no libxml2' >&2; exit 1",
    );
    sandbox.ok("sed -i \"s|^set(KITPIN_TOOL_LLVM_MT .*|set(KITPIN_TOOL_LLVM_MT $(dirname \"$PWD\")/llvm-mt)|\" .kitpin/toolchain.cmake");
    sandbox.write("main.c", "int main(void) { return 0; }\n");
    sandbox.lists("project(p C)\nadd_executable(main main.c)");
    sandbox.build("").says("linked without one");
    sandbox.ok("wine build/main.exe");
}

#[test]
fn a_cxx20_project_builds_although_clang_cl_has_no_scanner() {
    let sandbox = windows_kit("");
    sandbox.lists(&format!(
        "{SCANNED}\nproject(p CXX)\nadd_executable(app main.cpp)"
    ));
    sandbox.write(
        "main.cpp",
        "consteval int zero() { return 0; }\nint main() { return zero(); }\n",
    );
    sandbox.build("");
    sandbox.ok("wine build/app.exe");
}

#[test]
fn a_project_may_replace_its_compile_and_link_options() {
    for driver in ["cl", "gnu"] {
        let sandbox = windows_kit(&format!("--driver {driver}"));
        sandbox.write(
            "main.c",
            "#include <WINDOWS.h>\nint main(void) { return GetTickCount() == OWN; }\n",
        );
        sandbox.lists(
            "project(p C)
set_directory_properties(PROPERTIES COMPILE_OPTIONS -DOWN=0 LINK_OPTIONS LINKER:/stack:2000000)
add_executable(directory main.c)
add_executable(target main.c)
set_target_properties(target PROPERTIES COMPILE_OPTIONS -DOWN=0 LINK_OPTIONS LINKER:/stack:3000000)",
        );
        sandbox.build("").says("/stack:3000000");
        sandbox.ok("wine build/directory.exe && wine build/target.exe");
    }
}

#[test]
fn masm_sources_are_assembled_in_a_cross_build() {
    for driver in ["cl", "gnu"] {
        let sandbox = windows_kit(&format!("--driver {driver}"));
        sandbox.lists(
            "project(p C)\nenable_language(ASM_MASM)\nadd_executable(app main.c answer.asm)",
        );
        sandbox.write(
            "answer.asm",
            ".code\nanswer PROC\n  mov rax, 42\n  ret\nanswer ENDP\nEND\n",
        );
        sandbox.write(
            "main.c",
            "int answer(void);\nint main(void) { return answer() != 42; }\n",
        );
        sandbox.build("");
        sandbox.ok("wine build/app.exe");
    }
}

#[test]
fn cget_builds_a_library_for_each_runtime_into_its_own_folder() {
    let mut sandbox = windows_kit("");
    // cget writes letters beyond ASCII in a way that CMake cannot read.
    sandbox.ok("mv \"$PWD\" ../plain");
    sandbox.enter("plain");
    sandbox.write("../dep/a.c", "int a;\n");
    sandbox.write(
        "../dep/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.5)\nproject(dep C)\nadd_library(dep STATIC a.c)\ninstall(TARGETS dep)",
    );
    let cget = format!(
        "{} install -p deps/$KITPIN_CODE_ID",
        cached("tools/bin/cget").display()
    );
    for (runtime, library) in [("static", "libcmt"), ("dynamic", "msvcrt")] {
        let init = format!(
            "{} -t \"$CMAKE_TOOLCHAIN_FILE\"",
            cget.replace("install", "init")
        );
        sandbox.ok(&format!(
            "kitpin install --msvc-runtime {runtime} && kitpin run -- sh -c '{init} && {cget} dep,../dep'"
        ));
        assert_eq!(
            sandbox.runtimes_in("deps/$(kitpin run -- sh -c 'echo $KITPIN_CODE_ID')/lib/dep.lib"),
            [library]
        );
    }
    assert_eq!(sandbox.ok("ls deps | wc -l").stdout.trim(), "2");
}

#[test]
fn the_windows_example_builds_with_both_runtimes() {
    let sandbox = with_wine(real());
    sandbox.ok(&format!("cd '{CHECKOUT}/examples/windows-cross' && cp kitpin.toml CMakeLists.txt *.cpp \"$OLDPWD\" && cd \"$OLDPWD\" && sed -i '/^msvc = /d' kitpin.toml"));
    for (kit, preset, folder, words) in [
        ("default", "kitpin", "build", "dynamic"),
        ("static", "kitpin-static", "build-static", "static"),
    ] {
        sandbox.ok(&format!(
            "kitpin install --kit {kit} --winsysroot {} --yes",
            cached("winsysroot").display()
        ));
        sandbox.ok(&format!("kitpin run -- cmake --preset {preset} >&2 && kitpin run -- cmake --build --preset {preset} >&2 && kitpin audit --kit {kit} {folder}"));
        assert!(
            sandbox
                .ok(&format!("wine {folder}/which-runtime.exe"))
                .stdout
                .starts_with(words)
        );
    }
}

fn on_drive(path: &std::path::Path) -> String {
    format!("Z:{}", path.display()).replace('/', "\\")
}

/// A project for `kitpin.exe`, and the command that starts that.
fn for_kitpin_exe() -> (Sandbox, String) {
    let mut sandbox = with_wine(real());
    sandbox.enter("Zoë Test/project");
    sandbox.home = on_drive(&sandbox.root.join("Zoë Test/home")).into();
    for name in ["KITPIN_MIRROR", "KITPIN_MANIFESTS"] {
        sandbox.set(name, on_drive(sandbox.env[name].as_ref()));
    }
    sandbox.env.remove("KITPIN_NO_SYNC");
    let kitpin = format!(
        "wine {}",
        cached("windows/target/x86_64-pc-windows-msvc/debug/kitpin.exe").display()
    );
    (sandbox, kitpin)
}

#[test]
fn kitpin_exe_installs_windows_tools_and_runs_them() {
    let (mut sandbox, kitpin) = for_kitpin_exe();
    let wheel = |file: &str, rest: &str| {
        format!(
            "[[artifact]]\nhost = \"windows-x86_64\"\nurl = \"http://127.0.0.1:9/{file}-py3-none-win_amd64.whl\"\n{rest}"
        )
    };
    sandbox.manifest(
        "cmake",
        "4.1.2",
        &wheel(
            "cmake-4.1.2",
            "strip = 2\ninclude = [\"bin/cmake.exe\", \"share/*/Modules\"]",
        ),
    );
    // Past 260 characters. wine cannot name a folder that is, so the file's own name takes it there.
    let long = format!("{}/{}", "long".repeat(25), "file".repeat(50));
    let extras = format!(
        "[[layout]]\nlinks = {{ \"bin/alias.exe\" = \"ninja.exe\", also = \"bin\" }}\nfile = [{{ path = [\"bin/hello.cmd\", \"{long}\"], text = \"@exit /b 7\" }}]"
    );
    sandbox.manifest(
        "ninja",
        "1.13.0",
        &wheel(
            "ninja-1.13.0",
            &format!("strip = 2\ninclude = \"ninja.exe\"\ninto = \"bin\"\n{extras}"),
        ),
    );
    sandbox
        .lists("project(p NONE)\nmessage(STATUS \"kit ${KITPIN_TARGET} ${KITPIN_MSVC_RUNTIME}\")");

    sandbox.serve_from(
        "http://127.0.0.1:9/",
        &format!("Z:{}", cached("mirror").display()),
    );
    sandbox.ok(&format!("{kitpin} manifest pin \"$KITPIN_MANIFESTS\" && {kitpin} install cmake@4.1.2 ninja@1.13.0 --yes && {kitpin} verify"));
    sandbox
        .ok(&format!("{kitpin} run -- cmake -B build -G Ninja"))
        .says("kit x86_64-pc-windows-msvc dynamic")
        .says("Build files have been written");
    sandbox.write(
        "meson.build",
        "project('p')\nrun_target('greet', command: [find_program('greet.py'), 'a&b'])\n",
    );
    sandbox.write(
        "greet.py",
        "#!/usr/bin/env python3\nimport lzma, sys, words\nprint(words.HELLO, sys.argv[1])\n",
    );
    sandbox.write("words.py", "HELLO = 'hello'\n");
    sandbox
        .ok(&format!(
            "{kitpin} install meson@1.9 --yes && export PYTHONHOME=nowhere && {kitpin} run -- meson setup by-meson </dev/null &&
            {kitpin} run -- ninja -C by-meson greet </dev/null && find ../home -name '*.pyc'"
        ))
        .says("hello a&b")
        .omits(".pyc");
    sandbox
        .ok(&format!(
            "{kitpin} run -- alias --version && ls ../home/prefixes/ninja*/also/alias.exe"
        ))
        .says("1.13.0");
    assert_eq!(sandbox.sh(&format!("{kitpin} run -- hello")).code, 7);
    sandbox
        .ok(&format!("{kitpin} env --shell powershell"))
        .says("$env:PATH = (@(\"Z:");
    sandbox
        .ok(&format!(
            "{kitpin} remove meson ninja && {kitpin} gc --yes && ls ../home/prefixes"
        ))
        .says("cmake-4.1.2");
    assert_eq!(
        sandbox.ok("ls -A ../home/prefixes | wc -l").stdout.trim(),
        "1"
    );

    // wine's cmd does not read batch files as UTF-8, so this one has a path in ASCII.
    sandbox.enter("100% plain & simple");
    sandbox.home = on_drive(&sandbox.root.join("home")).into();
    sandbox.write(
        "try.cmd",
        "@call env.cmd\r\n@call env.cmd\r\n@ninja --version\r\n@set CMAKE_TOOLCHAIN_FILE\r\n@set PATH\r\n",
    );
    let shown = sandbox.ok(&format!(
        "{kitpin} install ninja@1.13.0 --yes --quiet && {kitpin} env --shell cmd >env.cmd && wine cmd /c try.cmd"
    ));
    assert_eq!(
        shown
            .says("1.13.0.git")
            .says("100% plain & simple\\.kitpin\\toolchain.cmake")
            .stdout
            .matches("prefixes\\ninja")
            .count(),
        1
    );
}

#[test]
fn an_external_project_with_its_own_compiler_is_built_for_this_machine() {
    let sandbox = windows_kit("");
    sandbox.write("tool/tool.c", "int main(void) { return 0; }\n");
    sandbox.write(
        "tool/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.25)\nproject(t C)\nadd_executable(tool tool.c)\n",
    );
    sandbox.lists(
        "project(p C)
include(ExternalProject)
set(common SOURCE_DIR ${CMAKE_SOURCE_DIR}/tool INSTALL_COMMAND true)
ExternalProject_Add(generator ${common} BINARY_DIR native CMAKE_ARGS -DCMAKE_C_COMPILER=gcc)
ExternalProject_Add(part ${common} BINARY_DIR cross CMAKE_ARGS -DCMAKE_C_COMPILER=${CMAKE_C_COMPILER})",
    );
    // Activation names the toolchain file too.
    let [oldest, _] = sandbox.cmakes();
    let oldest = oldest.replace("env -i", "env");
    for cmake in [&oldest, "kitpin run -- cmake"] {
        sandbox
            .ok(&format!(
                "rm -rf build && {cmake} -B build --toolchain .kitpin/toolchain.cmake && {cmake} --build build && \
                build/native/tool && wine build/cross/tool.exe"
            ))
            .omits("cannot be handed");
    }
}

#[test]
fn vcpkgs_toolchain_file_is_chained_in_a_cross_build() {
    let sandbox = windows_kit("");
    let vcpkg = cached("vcpkg/share/vcpkg/scripts/buildsystems/vcpkg.cmake");
    sandbox.settings(&format!("chain-toolchain = '{}'", vcpkg.display()));
    sandbox.write(
        "installed/x64-windows/share/extra/extra-config.cmake",
        "add_library(extra INTERFACE IMPORTED)",
    );
    sandbox.write("main.c", "int main(void) { return 0; }\n");
    sandbox.lists(
        "project(p C)\nfind_package(extra REQUIRED)\nadd_executable(main main.c)\ntarget_link_libraries(main extra)",
    );
    sandbox.build("-DVCPKG_TARGET_TRIPLET=x64-windows \"-DVCPKG_INSTALLED_DIR=$PWD/installed\"");
    sandbox.ok("wine build/main.exe");
}
