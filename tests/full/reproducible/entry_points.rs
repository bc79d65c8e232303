//! The same bytes without CMake.

use super::{HIP, STAMPED, Twins};
use crate::cached;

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
    twins.ok(&format!(
        "kitpin run -- {} setup \"$BUILD\" --native-file .kitpin/meson.ini && kitpin run -- ninja -C \"$BUILD\"",
        cached("tools/bin/meson").display()
    ));
    twins.assert_same("\"$BUILD\"");
}
