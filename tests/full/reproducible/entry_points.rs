//! The same bytes without CMake.

use super::{HIP, STAMPED, Twins};
use crate::hip_kit;
use crate::support::Sandbox;

const KERNEL: &str = "#include <hip/hip_runtime.h>\nstatic __device__ int count;\nstatic __global__ void k() { count++; }\n";

fn write_sources(twins: &Twins) {
    twins.write("stamp.c", STAMPED);
    twins.write(
        "part.hip",
        &format!("{KERNEL}void part() {{ k<<<1, 1>>>(); }}\n"),
    );
    twins.write(
        "main.hip",
        &format!("{KERNEL}void part();\nint main(int count, char **) {{ if (count > 1) part(), k<<<1, 1>>>(); printf(__TIME__); }}\n"),
    );
}

#[test]
fn compilers_called_by_hand_give_the_same_bytes() {
    let twins = Twins::new();
    write_sources(&twins);
    twins.install(HIP);
    twins.ok("mkdir out && eval \"$(kitpin env)\" &&
        echo -g -c stamp.c -o out/hidden.o >words && clang @words && clang -g -MD -c \"$PWD/stamp.c\" -o out/stamp.o &&
        mkdir objects$JOBS && (cd objects$JOBS && clang -g -c \"$OLDPWD/stamp.c\" -o ../out/apart.o) &&
        hipcc -g -fgpu-rdc -c main.hip part.hip && hipcc -fgpu-rdc main.o part.o -o out/separate && mv part.o out &&
        clang++ -g -Werror -x hip main.hip part.hip -lamdhip64 -o out/at-once &&
        project=$PWD && mkdir \"$BUILD\" && cd \"$BUILD\" && clang -g -c \"$(realpath --relative-to . \"$project\")/stamp.c\"");
    twins.assert_same("out");
    twins.assert_same("\"$BUILD\"");
    assert_eq!(twins.first.gpus_in("out/at-once"), ["gfx90a"]);
    twins
        .first
        .ok("export LD_LIBRARY_PATH=\"$(kitpin path rocm)/lib\" && out/at-once && out/separate && kitpin audit out")
        .says("00:00:0000:00:00");
}

#[test]
fn meson_gives_the_same_bytes() {
    let twins = Twins::new();
    twins.write("stamp.c", STAMPED);
    twins.write(
        "meson.build",
        "project('p', 'c')\nboth_libraries('stamp', 'stamp.c')\n",
    );
    twins.install(HIP);
    twins.first.give_machine("meson@1.9");
    twins.second.give_machine("meson@1.9");
    twins.ok("kitpin run -- meson setup \"$BUILD\" --native-file .kitpin/meson.ini && kitpin run -- ninja -C \"$BUILD\"");
    twins.assert_same("\"$BUILD\"");
}

/// A reproducible kit, with a marked build folder, in which the proxy names files through its links.
fn in_build_folder() -> (Sandbox, &'static str) {
    let sandbox = hip_kit("--reproducible");
    sandbox.write("build/CMakeCache.txt", "");
    (
        sandbox,
        "eval \"$(kitpin env)\" && project=$PWD && cd build",
    )
}

#[test]
fn what_the_program_opens_and_what_the_compiler_prints_stay_as_they_are() {
    let (sandbox, enter) = in_build_folder();
    sandbox.write(
        "data.c",
        "const char *data = DATA;\nvoid counted(void) {}\nconst char *name = \".kitpin/_links/source/x\";\n",
    );
    let project = sandbox.project.display().to_string();
    let object = "clang -g -c \"$project/data.c\" \"-Wp,-DDATA=\\\"$project/data\\\"\" \"-fprofile-instr-generate=$project/counts\"";
    sandbox
        .ok(&format!("{enter} && {object} -o file.o && {object} -o - >piped.o && cmp file.o piped.o && tr '\\0' '\\n' <file.o | grep -a /"))
        .says(&format!("{project}/data "))
        .says(&format!("{project}/counts"));
}

#[test]
fn several_hip_sources_link_whatever_else_the_command_has() {
    let (sandbox, enter) = in_build_folder();
    sandbox.write("build/one.hip", "int main() { return 0; }\n");
    sandbox.write("build/two.hip", "int two;\n");
    for arguments in ["-- one.hip two.hip", "one.hip two.hip -Xlinker -x"] {
        sandbox.ok(&format!(
            "{enter} && rm -f a.out && clang++ -nogpuinc {arguments} && ./a.out"
        ));
    }
}

#[test]
fn a_signal_to_a_compile_ends_the_compiler() {
    let (sandbox, enter) = in_build_folder();
    // The compiler waits for this header. Once it has ended, a write to the pipe fails.
    sandbox.write("build/waits.c", "#include \"pipe.h\"\n");
    sandbox.ok(&format!(
        "{enter} && mkfifo pipe.h && {{ clang -nogpuinc -x hip -c waits.c & }} && exec 3>pipe.h && kill $! && trap '' PIPE &&
        for try in $(seq 100); do echo >&3 || exit 0; sleep 0.1; done; exit 1"
    ));
}
