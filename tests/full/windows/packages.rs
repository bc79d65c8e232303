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
