//! `sanitizers` and `flags`, on each route by which a project or a library is built.

use crate::libraries::MINIMUM;
use crate::sealed_builds::workshop;
use crate::support::Sandbox;
use crate::windows::windows_kit;
use crate::{hip_kit, matrix};

pub const SETTINGS: &str =
    "sanitizers = ['address', 'undefined']\nflags = '-march=x86-64-v2 -DOF_THE_KIT'";
/// A source that starts with this compiles only with those settings.
pub const HAS_FLAGS: &str = "#ifndef __has_feature\n#define __has_feature(name) 0\n#endif
#if !(__SANITIZE_ADDRESS__ || __has_feature(address_sanitizer)) || !__SSE4_2__ || !OF_THE_KIT
#error a flag is missing\n#endif\n";
const LEAKS: &str = "#include <stdlib.h>
int main(void) { for (int i = 0; i < 9; i++) { void *volatile lost = malloc(9); (void)lost; } }\n";

fn uses_after_free(name: &str) -> String {
    format!(
        "{HAS_FLAGS}#include <stdlib.h>
        int {name}(void) {{ int *volatile cell = malloc(sizeof *cell); free(cell); return *cell; }}\n"
    )
}

/// Each of the three uses freed memory. `second` checks for functions, and runs and installs a program that leaks.
fn write_libraries(sandbox: &Sandbox) -> String {
    let first = sandbox.library(
        "first",
        &[
            ("first.c", &uses_after_free("first")),
            (
                "Makefile",
                "CFLAGS = -Wall\ninstall: first.o\n\tar rc libfirst.a first.o\n\tinstall -D -t $(DESTDIR)$(PREFIX)/lib libfirst.a\n",
            ),
        ],
    );
    sandbox.write("../second/second.c", uses_after_free("second"));
    sandbox.write("../second/leaks.c", LEAKS);
    sandbox.write(
        "../second/CMakeLists.txt",
        format!(
            "{MINIMUM}\nproject(second C)\ninclude(CheckLibraryExists)
            check_library_exists(m __interceptor_malloc \"\" HAS_RUNTIME)\ncheck_library_exists(first first \"\" HAS_FIRST)
            if(HAS_RUNTIME OR NOT HAS_FIRST)\nmessage(FATAL_ERROR \"a check has changed its answer\")\nendif()
            add_executable(leaks leaks.c)\nadd_custom_command(TARGET leaks POST_BUILD COMMAND leaks)
            add_library(second second.c)\ninstall(TARGETS second leaks)"
        ),
    );
    let meson = "project('third', 'c')\nshared_library('third', 'third.c', install: true)";
    let third = sandbox.library(
        "third",
        &[
            ("third.c", &uses_after_free("third")),
            ("meson.build", meson),
        ],
    );
    format!(
        "first = {{ url = '{first}' }}\nsecond = {{ path = '../second', needs = 'first' }}\nthird = {{ url = '{third}' }}"
    )
}

#[test]
fn a_use_after_free_inside_a_library_of_each_builder_is_caught() {
    for compiler in matrix(["rocm = '6.3'"], [""]) {
        let sandbox = workshop();
        let libraries = write_libraries(&sandbox);
        sandbox.write(
            "kitpin.toml",
            format!(
                "[packages]\ncmake = '4.4'\nninja = '1'\n{compiler}\n{libraries}
                [settings]\ngpu-targets = 'gfx90a'\nbuild-types = 'Release'\n{SETTINGS}"
            ),
        );
        sandbox.ok("kitpin install --yes && env -i \"$(kitpin path second)/bin/leaks\"");
        sandbox.write(
            "main.c",
            format!(
                "{HAS_FLAGS}int first(void), second(void), third(void);
                int main(int count, char **words) {{ return count == 1 ? first() : count == 2 ? second() : third(); }}\n"
            ),
        );
        sandbox.lists("project(p C)\nadd_executable(app main.c)\ntarget_link_libraries(app first second third)");
        sandbox.build("");
        sandbox.ok("kitpin run -- cc main.c -lfirst -lsecond -lthird");
        for (words, library) in [("", "first"), ("a", "second"), ("a b", "third")] {
            sandbox
                .fails(&format!("setarch -R build/app {words}"))
                .says("heap-use-after-free")
                .says(&format!(" in {library}"));
        }
    }
}

#[test]
fn a_kernel_compiles_without_a_warning_and_only_its_host_code_gets_the_flags() {
    let sandbox = hip_kit("");
    sandbox.settings(&SETTINGS.replace("-DOF", "-O1 -fcf-protection -DOF"));
    // Without HIP's headers, a compile takes a tenth of the time.
    let kernel = format!(
        "#ifndef __HIP_DEVICE_COMPILE__\n{HAS_FLAGS}#elif defined(OF_THE_KIT) || defined(__OPTIMIZE__) != OPTIMIZED
        #error device code has a flag of the host\n#endif
        __attribute__((device, used)) int twice(int value) {{ return 2 * value; }}
        int main() {{ int *volatile cell = new int; delete cell; return *cell; }}\n"
    );
    sandbox.lists(
        "project(p CXX HIP)\nfind_package(hip REQUIRED)
        add_compile_options(-Werror -nogpuinc -DOPTIMIZED=0)\nadd_link_options(-Werror)
        add_executable(language kernel.hip)\nadd_executable(device kernel.cpp)\ntarget_link_libraries(device hip::device)",
    );
    sandbox.write("kernel.hip", &kernel);
    sandbox.write("kernel.cpp", &kernel);
    sandbox.build("-DCMAKE_BUILD_TYPE=Debug").omits("warning");
    sandbox
        .ok(
            "kitpin run -- sh -ec 'clang++ -nogpuinc -DOPTIMIZED=0 kernel.hip -o by-clang
            hipcc -nogpuinc -DOPTIMIZED=1 -fgpu-rdc -c kernel.cpp && hipcc -fgpu-rdc kernel.o -o by-hipcc'",
        )
        .omits("warning");
    for program in ["build/language", "build/device", "./by-clang", "./by-hipcc"] {
        let outcome = sandbox.fails(&format!("setarch -R {program}"));
        outcome.says("heap-use-after-free");
    }

    sandbox.ok("kitpin install --flags -march=x86-64-v3");
    sandbox
        .fails("kitpin run -- cmake --build build")
        .says("other `sanitizers` or `flags`");
}

#[test]
fn the_machines_compiler_gets_the_flags_from_cmake_meson_and_its_entry_point() {
    let sandbox = workshop();
    sandbox.write(
        "kitpin.toml",
        format!("[packages]\ncmake = '4.4'\nninja = '1'\n[settings]\n{SETTINGS}"),
    );
    sandbox.ok("kitpin install --yes");
    sandbox.give_machine("ccache");
    sandbox.give_machine("meson@1.9");
    sandbox.write("main.c", uses_after_free("main"));
    sandbox.lists("project(p C)\nadd_executable(app main.c)");
    sandbox.write(
        "meson.build",
        "project('p', 'c')\nexecutable('app', 'main.c')",
    );
    sandbox.build("");
    sandbox.ok(
        "kitpin run -- sh -ec 'ccache gcc -c main.c && cc main.o -o by-hand
        meson setup by-meson --native-file .kitpin/meson.ini -Dc_args=-Wextra && ninja -C by-meson'",
    );
    for program in ["build/app", "./by-hand", "by-meson/app"] {
        let outcome = sandbox.fails(&format!("setarch -R {program}"));
        outcome.says("heap-use-after-free");
    }
    sandbox
        .fails("kitpin install --flags '' && kitpin run -- ninja -C by-meson")
        .says("a flag is missing");
}

#[test]
fn each_counts_in_a_builds_key_and_native_code_stays_out_of_the_cache() {
    let sandbox = workshop();
    let part = sandbox.c_library("part", "", &[], "int part(void) { return 0; }");
    sandbox.write(
        "kitpin.toml",
        format!("[packages]\npart = {{ url = '{part}' }}\n[settings]\nbuild-types = 'Release'\nflags = '-march=native'"),
    );
    sandbox
        .sh("mkdir ../cache && kitpin install --yes --build-cache ../cache --push")
        .says("the kit's `flags` have `-march=native`");
    assert_eq!(sandbox.ok("find ../cache -name 'part*'").stdout, "");
    assert_eq!(sandbox.missing(""), "");
    for change in ["--flags -mavx2", "--sanitizers undefined"] {
        assert_eq!(sandbox.missing(change), "part");
    }
}

#[test]
fn flags_reach_a_program_for_windows() {
    let sandbox = windows_kit("--flags '-march=x86-64-v2 -DOF_THE_KIT'");
    let code = "#if !__SSE4_2__ || !OF_THE_KIT\n#error\n#endif\nint main(void) { return 0; }\n";
    sandbox.write("main.c", code);
    sandbox.lists("project(p C)\nadd_executable(app main.c)");
    sandbox.build("").omits("warning");
    sandbox.ok("kitpin run -- clang-cl /WX main.c");
}

#[test]
fn a_packages_own_tool_gets_neither_setting() {
    let sandbox = workshop();
    let lists = "project(part C)\nif(TOOL)\nadd_executable(tool tool.c)\ninstall(TARGETS tool)
        else()\nadd_library(part part.c)\ninstall(TARGETS part)\nendif()";
    let tool = "#if __SANITIZE_ADDRESS__ || __SSE4_2__\n#error\n#endif\nint main(void) {}\n";
    let files = [("tool.c", tool), ("part.c", HAS_FLAGS)];
    sandbox.source_package(
        "part",
        "layout = [{ tools = { tool = 'bin/tool' } }]",
        lists,
        &files,
    );
    let manifest = "../manifests/part/1.toml";
    let text = sandbox.read(manifest) + "\ntool-options = { TOOL = 'ON' }\n";
    sandbox.write(manifest, text);
    sandbox.write(
        "kitpin.toml",
        format!("[packages]\npart = '1'\n[settings]\nbuild-types = 'Release'\n{SETTINGS}"),
    );
    sandbox.ok("kitpin install --yes && kitpin run -- tool");
}
