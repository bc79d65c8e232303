//! The kit without CMake: compilers called by hand, from Make and from Meson.

use crate::{KERNEL, hip_kit};

const NEEDS_NEW_LIBSTDCXX: &str = "#include <iostream>
namespace std { void ios_base_library_init(); }
int main() { std::ios_base_library_init(); std::cout << \"started\\n\"; }\n";

#[test]
fn compilers_called_by_hand_get_the_kit_with_no_variable_set() {
    let sandbox = hip_kit("--gpu gfx1100");
    sandbox.settings("device-flags = ['-DFROM_THE_KIT=\"a\\b\"']");
    let kernel = format!("{KERNEL}static_assert(sizeof(FROM_THE_KIT) == 3);");
    sandbox.write("k.hip", &kernel);
    sandbox.write("k.cpp", &kernel);
    sandbox.write("hello.cpp", NEEDS_NEW_LIBSTDCXX);
    sandbox.write("other/hip/hip_runtime.h", "#error another HIP\n");
    sandbox.write("flags", "\"--offload-arch=gfx908\"\r\n-x hip k.cpp");
    sandbox.ok("ln -s .kitpin/_tools/bin/hipcc linked");
    let wrong = "env -i CPLUS_INCLUDE_PATH=other ROCM_PATH=/nowhere HCC_AMDGPU_TARGET=gfx906";
    for (command, gpus) in [
        (".kitpin/_tools/bin/clang++ k.hip", "gfx1100 gfx90a"),
        (".kitpin/_tools/bin/amdclang++ @flags", "gfx908"),
        ("./linked k.cpp", "gfx1100 gfx90a"),
        (
            "./linked -parallel-jobs=4 --offload-arch=gfx1030 k.cpp",
            "gfx1030",
        ),
    ] {
        sandbox
            .ok(&format!("{wrong} {command} -Werror && env -i ./a.out"))
            .says("started");
        assert_eq!(sandbox.gpus_in("a.out").join(" "), gpus, "{command}");
    }
    sandbox
        .ok("kitpin run -- clang++ -Werror hello.cpp && env -i ./a.out")
        .says("started");
}

#[test]
fn a_call_that_links_nothing_gets_no_link_flags() {
    let sandbox = hip_kit("");
    sandbox.write("own.h", "int zero();\n");
    sandbox.write("zero.c", "int main(void) { return 0; }\n");
    sandbox.write("empty.s", "");
    sandbox.write(
        "calls",
        "set -e
clang++ -v
clang++ -Werror -x c++-header own.h -o own.pch
clang -Werror -c zero.c empty.s
clang -Werror -E - <zero.c
clang -Werror -static-pie -o static -- zero.c
./static
clang -Werror --target=wasm32 -c zero.c",
    );
    sandbox.ok("kitpin run -- sh calls").omits("warning");
    sandbox.settings("rpath = \"none\"");
    sandbox
        .ok("kitpin run -- clang zero.c && readelf -d a.out")
        .omits("RUNPATH");
}

#[test]
fn hipcc_compiles_c_as_c_and_takes_what_amds_takes() {
    let sandbox = hip_kit("");
    sandbox.write("plain.c", "int class;\nint main(void) { return class; }\n");
    sandbox.write("k.hip", "__attribute__((device)) int used = 1;\n");
    sandbox.write(
        "Makefile",
        "HIPCXX ?= /opt/rocm/bin/hipcc
all:
\thipcc -Werror plain.c && ./a.out
\t\"$(ROCM_PATH)/bin/hipcc\" -Werror -parallel-jobs=4 -nogpuinc -c k.hip -o rooted.o
\t$(HIPCXX) -Werror $(addprefix --offload-arch=,$(shell rocm_agent_enumerator)) -nogpuinc -c k.hip -o listed.o
\t$(HIPCXX) --offload-arch=$(AMREX_AMD_ARCH) -nogpuinc -c k.hip -o amrex.o
\ttest -z \"$(HIP_LIB_PATH)\"
",
    );
    sandbox.ok("HIP_LIB_PATH=/opt/rocm/lib kitpin run -- make");
    for object in ["rooted.o", "listed.o", "amrex.o"] {
        assert_eq!(sandbox.gpus_in(object), ["gfx90a"]);
    }
    sandbox.lists("project(p C)\nadd_executable(plain plain.c)");
    sandbox.build("-DCMAKE_C_COMPILER=hipcc").says("bin/hipcc");
}

#[test]
fn a_link_of_libraries_alone_finds_the_kits() {
    let sandbox = hip_kit("");
    sandbox.write(
        "main.c",
        "const char *hipGetErrorName(int);\nint main(void) { return !hipGetErrorName(0); }\n",
    );
    sandbox.ok("eval \"$(kitpin env)\" && clang -c main.c && ar rc libmain.a main.o && clang++ -L. -lmain -lamdhip64 && env -i ./a.out");
}

#[test]
fn the_users_own_folders_come_before_the_kits() {
    let sandbox = hip_kit("");
    sandbox.write("own/hip/hip_version.h", "int own(void);\n");
    sandbox.write("own.c", "int own(void) { return 0; }\n");
    sandbox.write(
        "main.c",
        "#include <hip/hip_version.h>\nint main(void) { return own(); }\n",
    );
    sandbox.ok("kitpin run -- clang -c own.c && ar rc own/libamdhip64.a own.o");
    sandbox.ok("kitpin run -- clang -isystem own main.c -L own -lamdhip64 && ./a.out");
}

#[test]
fn hips_tools_answer_as_projects_expect() {
    let sandbox = hip_kit("--gpu gfx1100");
    let answer = |command: &str| {
        sandbox
            .ok(&format!("kitpin run -- sh -c '{command}'"))
            .stdout
    };
    assert!(answer("hipconfig --version").starts_with("6.3.42134-"));
    assert_eq!(answer("rocm_agent_enumerator"), "gfx90a\ngfx1100\n");
    assert_eq!(
        answer(
            "cd \"$ROCM_PATH\" && bin/hipconfig --version -n && bin/rocm_agent_enumerator -t GPU"
        ),
        "6.3.42134-9a63ab0\ngfx90a\ngfx1100\n"
    );
    // Outside a CMake build, this one is about the machine.
    let on_machine = "KITPIN_SYSTEM_ROOT=$PWD/machine kitpin run -- amdgpu-arch";
    sandbox.fails(on_machine).says("no AMD GPU");
    for (node, number) in [(0, 0), (1, 90402)] {
        let file = format!("machine/sys/class/kfd/kfd/topology/nodes/{node}/properties");
        sandbox.write(file, format!("simd_count 1\ngfx_target_version {number}\n"));
    }
    assert_eq!(sandbox.ok(on_machine).stdout, "gfx942\n");
    // A root that is worked out from where hipcc is.
    assert_eq!(
        answer(
            "cd \"$(dirname \"$(command -v hipcc)\")/..\" && cat .info/version && ls include/hip/hip_runtime.h"
        ),
        "6.3.3-0\ninclude/hip/hip_runtime.h\n"
    );
}

#[test]
fn entry_points_follow_the_kit() {
    let sandbox = hip_kit("");
    let before = sandbox.read(".kitpin/_tools/bin/clang++");
    // ccache tells compilers apart by their files.
    sandbox.ok("kitpin install --gpu gfx1100");
    assert_ne!(sandbox.read(".kitpin/_tools/bin/clang++"), before);
    sandbox.ok(
        "chmod -x .kitpin/_tools/bin/hipcc && kitpin install && test -x .kitpin/_tools/bin/hipcc",
    );
    sandbox.ok("kitpin remove rocm cmake ninja && test ! -e .kitpin/_tools");
    assert!(crate::cached_rocm().join("include/hip").exists());
}
