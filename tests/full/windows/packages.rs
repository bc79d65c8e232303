//! The built-in manifests for Windows, on archives that have the real ones' layouts and lack what those lack.

use std::path::Path;

use super::{TARGET, for_kitpin_exe, windows_kit, with_wine};
use crate::amd_layouts::with_stand_ins;
use crate::support::{CHECKOUT, Sandbox, archive, listing};
use crate::{cached, cached_rocm, kit, real};

type Files = Vec<(String, Vec<u8>)>;

/// The files at or below `path`, as they are named once that is `name`.
fn files(path: &Path, name: &str) -> Files {
    let mut found = Vec::new();
    for item in walkdir::WalkDir::new(path).into_iter().flatten() {
        if item.file_type().is_file() {
            let below = item.path().strip_prefix(path).unwrap().display();
            let name = format!("{name}/{below}").trim_end_matches('/').to_owned();
            found.push((name, std::fs::read(item.path()).unwrap()));
        }
    }
    found
}

fn stored_zip(parts: &[Files]) -> Vec<u8> {
    let options = zip::write::SimpleFileOptions::default()
        .compression_method(zip::CompressionMethod::Stored)
        .unix_permissions(0o755);
    archive::zip_with(options, parts.concat())
}

/// LLVM's resource compiler stands in for Microsoft's. On Linux CMake looks for it without `.exe`.
fn sdk_programs() -> Files {
    let script = format!(
        "#!/bin/bash\nexec {} \"${{@:1:$#-1}}\" -- \"${{@: -1}}\"\n",
        cached("windows/llvm/bin/llvm-rc").display()
    );
    let mut programs = Vec::new();
    for name in ["rc", "rc.exe", "mt.exe"] {
        let path = format!("c/bin/10.0.26100.0/x64/{name}");
        programs.push((path, script.clone().into_bytes()));
    }
    programs
}

fn microsofts_archive(source: &str) -> Option<Vec<u8>> {
    const TOOLS: &str = "Contents/VC/Tools/MSVC/14.44.35207";
    const REDIST: &str = "Contents/VC/Redist/MSVC/14.44.35112";
    let part = |path: &str, name: &str| files(&cached(&format!("winsysroot/{path}")), name);
    let vc = |folder: &str| format!("VC/Tools/MSVC/14.44.35207/{folder}");
    let parts = if source.contains("Headers") {
        vec![
            part(&vc("include"), &format!("{TOOLS}/include")),
            part(&vc("atlmfc"), &format!("{TOOLS}/atlmfc")),
        ]
    } else if source.contains("x64.Desktop") {
        vec![part(&vc("lib"), &format!("{TOOLS}/lib"))]
    } else if source.contains("Redist.X64") {
        let release = format!("{REDIST}/x64/Microsoft.VC143.CRT/vcruntime140.dll");
        let debug =
            format!("{REDIST}/debug_nonredist/x64/Microsoft.VC143.DebugCRT/vcruntime140d.dll");
        vec![
            part("bin/vcruntime140d.dll", &release),
            part("bin/vcruntime140d.dll", &debug),
        ]
    } else if source.contains("cpp/") {
        vec![
            part("Windows Kits/10/Include", "c/Include"),
            part(
                "Windows Kits/10/Include/10.0.26100.0/ucrt/sys",
                "c/Include/10.0.26100.0/shared",
            ),
            part(
                "bin/ucrtbased.dll",
                "c/bin/10.0.26100.0/x64/ucrt/ucrtbased.dll",
            ),
            sdk_programs(),
        ]
    } else if source.contains("cpp.x64/") {
        vec![part("Windows Kits/10/Lib/10.0.26100.0", "c")]
    } else {
        return None;
    };
    Some(stored_zip(&parts))
}

/// A machine without Visual Studio, and the `msvc` package.
fn with_msvc_package() -> Sandbox {
    let mut sandbox = with_wine(real());
    sandbox.env.remove("WINEPATH");
    with_stand_ins(&mut sandbox, "msvc/14.44.35207", microsofts_archive);
    sandbox
}

#[test]
fn the_msvc_package_becomes_a_sysroot_and_its_debug_programs_start() {
    let sandbox = with_msvc_package();
    let install = format!("kitpin install clang-cl@21 msvc cmake ninja {TARGET} --yes");
    sandbox.refused(&install).says("--accept-license msvc");
    sandbox
        .ok(&format!("{install} --accept-license msvc"))
        .omits("not pinned");
    sandbox.write(
        "main.c",
        "#include <Windows.h>\n#include <stdio.h>\nint main(void) { puts(\"started\"); return GetTickCount() == 0; }\n",
    );
    sandbox.lists(
        "project(p C)
try_run(code built SOURCES ${CMAKE_SOURCE_DIR}/main.c)
message(STATUS \"the check gave ${code}.\")
add_subdirectory(sub)
set(KITPIN_COPY_DLLS OFF)
add_executable(alone main.c)",
    );
    sandbox.write(
        "sub/CMakeLists.txt",
        "add_executable(main ../main.c)
add_custom_command(TARGET main POST_BUILD COMMAND wine $<TARGET_FILE:main>)",
    );
    sandbox
        .build("-DCMAKE_CROSSCOMPILING_EMULATOR=wine")
        .says("the check gave 0.")
        .says("started")
        .omits("will not start");
    assert_ne!(sandbox.sh("wine build/alone.exe").code, 0);
    sandbox
        .ok("kitpin run -- cmake --build build && kitpin audit build && kitpin verify")
        .says("no work to do");
    sandbox.ok("kitpin run -- cmake -B release -G Ninja -DCMAKE_CROSSCOMPILING_EMULATOR=wine -DCMAKE_BUILD_TYPE=Release && kitpin run -- ninja -C release main");
    assert_eq!(
        sandbox.ok("cd release/sub && ls *.dll").stdout,
        "vcruntime140.dll\n"
    );
}

#[test]
fn a_sysroot_without_the_debug_dlls_is_named() {
    let sandbox = windows_kit("");
    sandbox.lists("project(p NONE)");
    sandbox
        .build("")
        .says("will not start without vcruntime140d.dll and ucrtbased.dll");
    sandbox
        .build("-DCMAKE_BUILD_TYPE=Release")
        .omits("will not start");
}

/// Makes `NAME.dll` and `NAME.lib` in the project, of functions that all return `value`.
fn make_dll(sandbox: &Sandbox, name: &str, functions: &[&str], value: u8) {
    let mut source = String::new();
    for function in functions {
        source += &format!("__declspec(dllexport) int {function}() {{ return {value}; }}\n");
    }
    sandbox.write(format!("{name}.c"), source);
    sandbox.ok(&format!(
        "PATH={} && clang-cl /c /Zl /Fo{name}.obj -- {name}.c && lld-link /dll /noentry {name}.obj /out:{name}.dll",
        cached("windows/llvm/bin").display()
    ));
}

/// AMD's Windows layout, behind a wrapper folder. Linux's clang and headers stand in, and the runtime does nothing.
/// Like the real one, it has no resource compiler and no manifest tool.
fn amds_tarball(sandbox: &Sandbox) -> Vec<u8> {
    const TOP: &str = "therock-dist-windows-gfx1151-7.14.0rc3";
    let (llvm, rocm) = (cached("windows/llvm/bin"), cached_rocm());
    let (llvm, rocm) = (llvm.display(), rocm.display());
    let functions = [
        "__hipRegisterFatBinary",
        "__hipUnregisterFatBinary",
        "__hipRegisterFunction",
        "__hipPopCallConfiguration",
        "hipLaunchKernel",
    ];
    make_dll(sandbox, "amdhip64_7", &functions, 0);
    sandbox.write(
        "../builtins.c",
        "_Float16 __truncsfhf2(float value) { return 2; }\n",
    );
    sandbox.write(
        format!("../{TOP}/lib/cmake/hip-lang/hip-lang-config.cmake"),
        "add_library(hip-lang::device INTERFACE IMPORTED)
        target_link_libraries(hip-lang::device INTERFACE \"${CMAKE_CURRENT_LIST_DIR}/../../amdhip64.lib\")
        set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)",
    );
    sandbox.ok(&format!(
        "cd ../{TOP} && cp -a '{rocm}/include' '{rocm}/.info' '{rocm}/share' . &&
        mkdir -p bin lib/cmake/hip lib/llvm/bin lib/llvm/amdgcn/bitcode lib/llvm/lib/clang/19/lib/windows &&
        mv \"$OLDPWD/amdhip64_7.lib\" lib/amdhip64.lib && mv \"$OLDPWD/amdhip64_7.dll\" bin &&
        for name in amd_comgr0714 hiprtc0714 hiprtc-builtins0714 rocm_kpack rocblas; do cp bin/amdhip64_7.dll bin/$name.dll; done &&
        {llvm}/clang-cl /c /Zl /Fo../builtins.obj -- ../builtins.c &&
        {llvm}/llvm-lib /out:lib/llvm/lib/clang/19/lib/windows/clang_rt.builtins-x86_64.lib ../builtins.obj"
    ));
    let program = |name: &str, command: String| {
        let path = format!("../{TOP}/lib/llvm/bin/{name}");
        sandbox.script(path, &format!("exec {command} \"$@\""));
    };
    for (name, start) in [
        ("clang.exe", "--driver-mode=gcc -nogpulib"),
        ("clang++.exe", "--driver-mode=g++ -nogpulib"),
        (
            "clang-cl.exe",
            "--driver-mode=cl /clang:--start-no-unused-arguments /clang:-nogpulib /clang:--end-no-unused-arguments",
        ),
    ] {
        let clang = format!("'{rocm}/bin/clang' --no-default-config");
        // Only the stand-in's own flag, which makes up for the device libraries, is spared the warning of being unused.
        program(
            name,
            format!("{clang} --start-no-unused-arguments {start} --end-no-unused-arguments"),
        );
    }
    program("lld-link.exe", format!("{llvm}/lld-link"));
    for name in ["lld-link", "llvm-lib", "llvm-objdump"] {
        program(name, format!("{llvm}/{name}"));
    }
    for name in ["llvm-ar", "llvm-ranlib"] {
        program(name, format!("'{rocm}/bin/{name}'"));
    }
    let mut tar = sandbox.shell(&format!("cd .. && tar -cf - {TOP}"));
    archive::gzip(&tar.output().unwrap().stdout)
}

/// The guided default for a HIP project, `rocm` and `msvc` without `clang-cl`.
#[test]
fn a_hip_program_for_windows_builds_starts_and_ships() {
    let mut sandbox = with_msvc_package();
    let tarball = amds_tarball(&sandbox);
    with_stand_ins(&mut sandbox, "rocm/7.14.0", |url| {
        url.contains("windows-gfx1151").then(|| tarball.clone())
    });
    // The Windows host's entries, offered to this one for a cross build. The C++ library is the stand-in's own.
    sandbox.ok(&format!(
        "cd ../manifests/rocm && cp -r '{CHECKOUT}/manifests/rocm/fragments' . && sed -i -e '/^..absent..$/,/^$/b' \
        -e 's/host = \"linux-x86_64/host = \"macos-x86_64/' -e 's/host = \"windows-x86_64/target = \"windows-x86_64/' \
        7.14.0.toml fragments/* && sed -i -e '/^host = \\[/s/\"linux-x86_64\", //' \
        -e 's/^host = \"windows-x86_64/host = \"linux-x86_64/' -e 's|35207/include\"$|35207\"|' ../msvc/*.toml"
    ));

    sandbox.lists(
        "project(p CXX HIP)
enable_language(RC)
add_executable(main main.hip version.rc)
install(TARGETS main)
kitpin_install_runtime(TARGETS main)",
    );
    sandbox.write(
        "version.rc",
        "#include <winresrc.h>\n1 VERSIONINFO\nFILEVERSION 1,0,0,0\nBEGIN\nEND\n",
    );
    sandbox.write(
        "main.hip",
        "#include <hip/hip_runtime.h>
#ifdef __HIP_DEVICE_COMPILE__
#include \"of_device.h\"
#endif
__global__ void k(int *a) { *a = 1; }
int main(int count, char **) {
  volatile _Float16 half = static_cast<_Float16>(count * 2.0f);
  try { throw 0; } catch (int code) { return code; }
}
",
    );
    sandbox.write("of_device.h", "");
    for (driver, runtime, library) in [("cl", "static", "libcmtd"), ("gnu", "dynamic", "msvcrtd")] {
        sandbox.ok(&format!(
            "kitpin install rocm@7.14 msvc cmake ninja --gpu gfx1151 {TARGET} --driver {driver} --msvc-runtime {runtime} \
            --accept-license msvc --yes && rm -rf build shipped"
        ));
        sandbox
            .build("-DCMAKE_BUILD_TYPE=Debug")
            .omits("argument unused");
        sandbox
            .ok("kitpin run -- ninja -C build -t deps")
            .says("of_device.h");
        let compiler = if driver == "cl" {
            "clang-cl /EHsc"
        } else {
            "clang++"
        };
        sandbox
            .ok(&format!("kitpin run -- {compiler} -Werror=unused-command-line-argument -c main.hip -o main.obj"))
            .omits("argument unused");
        assert_eq!(
            sandbox.runtimes_in("build/CMakeFiles/main.dir/*.obj"),
            [library]
        );
        sandbox
            .ok("wine build/main.exe && kitpin audit build build/main.exe")
            .says("main.exe: GPU code for gfx1151");
        sandbox.ok("kitpin run -- cmake --install build --prefix shipped");
        assert_eq!(
            listing(&sandbox.project.join("shipped/bin")),
            [
                "amd_comgr0714.dll",
                "amdhip64_7.dll",
                "hiprtc-builtins0714.dll",
                "hiprtc0714.dll",
                "main.exe",
                "rocm_kpack.dll"
            ]
        );
    }

    // The `msvc` of an older lock has no programs. Whether the configure then fails depends on the host's own `llvm-rc`.
    sandbox.ok(
        "sed -i -e 's|{x64,arm64/ucrt}|x64/ucrt|' -e '/^expect.*rc.exe/d' ../manifests/msvc/*.toml",
    );
    sandbox
        .sh("kitpin lock --update msvc && kitpin install --yes && kitpin run -- cmake --fresh -B build -G Ninja")
        .says("the kit has no resource compiler");

    sandbox.ok("kitpin install --reproducible && for folder in first ../second; do
        kitpin run -- cmake -B $folder -G Ninja -DCMAKE_BUILD_TYPE=Debug && kitpin run -- ninja -C $folder || exit; done
        kitpin audit --compare first ../second && wine first/main.exe");
}

#[test]
fn kitpin_run_asks_for_the_kits_hip_and_doctor_names_the_drivers() {
    let (mut sandbox, kitpin) = for_kitpin_exe();
    // No other test loads a DLL of this name from the wine prefix that all share.
    make_dll(&sandbox, "amdhip64_0", &["which"], 1);
    let system = cached("windows/wine/drive_c/windows/system32");
    sandbox.ok(&format!("mv amdhip64_0.dll {}", system.display()));
    make_dll(&sandbox, "amdhip64_0", &["which"], 2);
    sandbox.write(
        "which.c",
        "int which(void);\nint main(void) { return which(); }\n",
    );
    sandbox.ok(&format!(
        "mkdir -p ../top/bin && mv amdhip64_0.dll ../top/bin && PATH={} && clang-cl /c which.c &&
        lld-link /winsysroot:{} which.obj amdhip64_0.lib",
        cached("windows/llvm/bin").display(),
        cached("winsysroot").display()
    ));
    sandbox.ok("cp which.exe ../top/bin/clang.exe");

    let bytes = stored_zip(&[files(&sandbox.project.join("../top"), "top")]);
    let artifact = sandbox.artifact("rocm.zip", &bytes);
    let layout = "[[layout]]\ntools = { clang = \"bin/clang.exe\" }";
    sandbox.manifest("rocm", "99", &format!("{artifact}strip = 1\n{layout}"));
    sandbox.set(
        "KITPIN_MIRROR",
        super::on_drive(&sandbox.root.join("mirror")),
    );
    sandbox.ok(&format!(
        "{kitpin} install rocm@99 --gpu gfx1100 --winsysroot '{}' --yes",
        super::on_drive(&cached("winsysroot"))
    ));
    assert_eq!(sandbox.sh("wine which.exe").code, 1);
    // Windows hands that folder on to the program, and wine does not. So its trace of the call must do.
    sandbox
        .ok(&format!("WINEDEBUG=+relay {kitpin} run -- ./which.exe 2>&1 | grep -a 'Call KERNEL32.SetDllDirectoryW'"))
        .says("rocm-99")
        .says("bin\"");
    sandbox
        .sh(&format!("{kitpin} doctor"))
        .says("has its own `amdhip64_0.dll`");
}

/// The sources are a stand-in, which installs the release's real headers and defines only the variable in question.
#[test]
fn protobuf_31_links_into_cxx20_code() {
    let headers = kit("protobuf@31.1").prefix("protobuf").join("include");
    let lists = |body: &str| {
        let text = format!("cmake_minimum_required(VERSION 3.25)\nproject(p {body}\n");
        vec![("top/CMakeLists.txt".to_owned(), text.into_bytes())]
    };
    let definition = "#include <google/protobuf/port.h>
namespace google::protobuf::internal { GlobalEmptyString fixed_address_empty_string{}; }\n";
    let protobuf = stored_zip(&[
        lists(
            "CXX)\nadd_library(port port.cc)\ntarget_include_directories(port PRIVATE include)
            install(TARGETS port)\ninstall(DIRECTORY include DESTINATION .)",
        ),
        vec![("top/port.cc".to_owned(), definition.into())],
        files(&headers, "top/include"),
    ]);
    let mut sandbox = with_wine(real());
    sandbox.write(
        "../abseil/CMakeLists.txt",
        &lists("NONE)\ninstall(CODE \"\")")[0].1,
    );
    let mut tar = sandbox.shell("cd .. && tar -czf - abseil");
    let abseil = tar.output().unwrap().stdout;
    with_stand_ins(&mut sandbox, "protobuf/31.1", |url| match () {
        () if url.ends_with("protobuf-31.1.zip") => Some(protobuf.clone()),
        () => url.contains("abseil-cpp").then(|| abseil.clone()),
    });
    // The stand-in has no sources of abseil to edit, and the prebuilt headers have those edits already.
    sandbox.ok("sed -i 's|\"protobuf/abseil-headers\", ||' ../manifests/protobuf/31.1.toml");
    sandbox.ok(&format!(
        "kitpin install clang-cl@21 protobuf@31.1 cmake ninja {TARGET} --winsysroot {} --yes",
        cached("winsysroot").display()
    ));
    sandbox.write(
        "main.cpp",
        "#include <google/protobuf/port.h>
int main() { return google::protobuf::internal::fixed_address_empty_string.Init() == nullptr; }\n",
    );
    sandbox.lists(
        "project(p CXX)
set(CMAKE_CXX_STANDARD 20)
add_executable(main main.cpp)
target_include_directories(main PRIVATE ${KITPIN_PROTOBUF_PREFIX}/include)
target_link_libraries(main ${KITPIN_PROTOBUF_PREFIX}/lib/port.lib)",
    );
    sandbox.build("-DCMAKE_BUILD_TYPE=Release");
    sandbox.ok("wine build/main.exe");
}
