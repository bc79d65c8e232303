//! Entry points for Windows targets: scripts on Linux, and copies of `kitpin.exe` under wine.

use super::{for_kitpin_exe, on_drive, windows_kit};
use crate::cached;
use crate::support::archive;

#[test]
fn compilers_called_by_hand_get_the_sysroot_and_the_runtime() {
    for (arguments, compile, library) in [
        ("--msvc-runtime static", "clang-cl /c", "libcmt"),
        ("--driver gnu", "clang++ -o main.obj -c", "msvcrt"),
    ] {
        let sandbox = windows_kit(arguments);
        sandbox.write(
            "main.cpp",
            "#include <WINDOWS.h>\n#include <cstdio>\nint main() { std::puts(\"started\"); return !GetTickCount(); }\n",
        );
        let (compiler, _) = compile.split_once(' ').unwrap();
        sandbox
            .ok(&format!(
                "env -i .kitpin/_tools/bin/{compile} -Werror main.cpp && env -i .kitpin/_tools/bin/{compiler} main.obj -o main.exe && wine main.exe"
            ))
            .says("started");
        assert_eq!(sandbox.runtimes_in("main.obj"), [library]);
    }
}

/// No compiler that runs on Windows is at hand, so the kit's programs print what they were given.
#[test]
fn on_windows_entry_points_hand_the_kit_to_the_real_programs() {
    let (mut sandbox, kitpin) = for_kitpin_exe();
    sandbox.write(
        "echo.c",
        "int puts(const char *); char *getenv(const char *);
int main(int count, char **words) {
  for (int index = 1; index < count; ++index) puts(words[index]);
  if (getenv(\"HCC_AMDGPU_TARGET\")) puts(getenv(\"HCC_AMDGPU_TARGET\"));
  return 3;
}\n",
    );
    sandbox.ok(&format!(
        "PATH={} && clang-cl /c echo.c && lld-link /winsysroot:{} echo.obj",
        cached("windows/llvm/bin").display(),
        cached("winsysroot").display()
    ));
    let echo = std::fs::read(sandbox.project.join("echo.exe")).unwrap();
    let names = ["clang", "clang++", "clang-cl", "hipcc"];
    let bytes = archive::zip(names.map(|name| (format!("bin/{name}.exe"), &echo)));
    let artifact = sandbox.artifact("rocm.zip", &bytes);
    let tools = "clang = \"bin/clang.exe\", clang-cxx = \"bin/clang++.exe\", clang-cl = \"bin/clang-cl.exe\"";
    sandbox.manifest(
        "rocm",
        "99",
        &format!("{artifact}[[layout]]\ntools = {{ {tools} }}"),
    );
    sandbox.set("KITPIN_MIRROR", on_drive(&sandbox.root.join("mirror")));
    sandbox.ok(&format!(
        "{kitpin} install rocm@99 --gpu gfx1100 --winsysroot '{}' --yes",
        on_drive(&cached("winsysroot"))
    ));

    let call = |line: &str| sandbox.sh(&format!("wine .kitpin/_tools/bin/{line}"));
    let compile = call("clang-cl.exe /c 'a kernel.hip'");
    compile
        .says("/vctoolsdir Z:")
        .says("/clang:--rocm-path=Z:")
        .says("--offload-arch=gfx1100")
        .says("a kernel.hip")
        .omits("/libpath:");
    assert_eq!(compile.code, 3);
    call("clang++.exe k.hip --offload-arch=gfx90a")
        .says("-Xlinker /libpath:Z:")
        .omits("gfx1100");
    call("hipcc.exe k.cpp")
        .says("-fms-runtime-lib=dll")
        .says("gfx1100");
    assert_eq!(call("rocm_agent_enumerator.exe").text(), "gfx1100");
    sandbox
        .sh(&format!("{kitpin} run -- clang k.hip"))
        .says("--offload-arch=gfx1100");
    // An emptied copy is made again.
    sandbox.ok(&format!(": >.kitpin/_tools/bin/clang.exe && {kitpin} install && test -s .kitpin/_tools/bin/clang.exe"));

    sandbox.write("k.hip", "");
    sandbox.ok(&format!("{kitpin} install --reproducible"));
    let compile = call("clang-cl.exe /c k.hip");
    compile
        .says("/clang:-ffile-prefix-map=Z:")
        .says("=/kitpin/store/rocm-99-")
        .says("/clang:-cuid=");
    assert_eq!(compile.code, 3);
}

#[test]
fn on_windows_an_editors_programs_start_and_an_install_replaces_one_that_runs() {
    let (sandbox, kitpin) = for_kitpin_exe();
    let wheel = "[[artifact]]\nhost = 'windows-x86_64'\nurl = 'http://127.0.0.1:9/cmake-4.1.2-py3-none-win_amd64.whl'\n\
        strip = 2\ninclude = ['bin/{cmake,ctest}.exe', 'share/*/Modules/CMake.cmake']\n";
    for (version, more) in [
        ("4.1.2", ""),
        ("4.1.99", "file = [{ path = 'new', text = '' }]"),
    ] {
        let layout = format!("[[layout]]\ntools = {{ cmake = 'bin/cmake.exe' }}\n{more}");
        sandbox.manifest("cmake", version, &format!("{wheel}{layout}"));
    }
    let mirror = format!("Z:{}", cached("mirror").display());
    sandbox.serve_from("http://127.0.0.1:9/", &mirror);
    sandbox.ok(&format!(
        "{kitpin} manifest pin \"$KITPIN_MANIFESTS\" && {kitpin} add cmake@4.1.2"
    ));
    sandbox
        .ok("wine .kitpin/_tools/bin/ctest.exe --version")
        .says("ctest version 4.1.2");

    // The first CMake runs until the upgrade is over, as an editor's clangd would.
    sandbox.write(
        "wait.cmake",
        "file(WRITE started \"\")\nwhile(NOT EXISTS ${CMAKE_CURRENT_LIST_DIR}/done)\n\
        execute_process(COMMAND ${CMAKE_COMMAND} -E sleep 1)\nendwhile()\n",
    );
    sandbox.write("which.cmake", "message(${CMAKE_COMMAND})");
    sandbox
        .ok(&format!(
            "wine .kitpin/_tools/bin/cmake.exe -P wait.cmake & until [ -e started ] || ! kill -0 $!; do sleep 0.1; done
            {kitpin} add cmake@4.1.99 && {kitpin} status --check && ! ls -A | grep kitpin-new; code=$?; touch done; wait $! && exit $code"
        ));
    sandbox
        .ok(&format!("wine .kitpin/_tools/bin/cmake.exe -P which.cmake && {kitpin} add cmake@4.1.2 && find . -name '.kitpin-new*'"))
        .says("prefixes/cmake-4.1.99-")
        .omits(".kitpin-new");
}
