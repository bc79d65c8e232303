//! The compact ROCm's optional parts, each at its job.

use crate::hip_kit;
use crate::support::Sandbox;

/// One prefix serves all these tests.
fn with_components() -> Sandbox {
    hip_kit("--component rocthrust,sanitizers,clang-format,llvm-dis,openmp")
}

#[test]
fn a_thrust_algorithm_compiles_for_the_kits_target() {
    let sandbox = with_components();
    sandbox.lists(
        "project(p CXX HIP)
find_package(rocthrust REQUIRED)
add_executable(fill fill.hip)
target_link_libraries(fill roc::rocthrust)",
    );
    sandbox.write(
        "fill.hip",
        "#include <thrust/device_vector.h>\n#include <thrust/sequence.h>\n\
        int main() { thrust::device_vector<int> all(9); thrust::sequence(all.begin(), all.end()); }\n",
    );
    sandbox.build("");
    assert_eq!(sandbox.gpus_in("build/fill"), ["gfx90a"]);
}

#[test]
fn coverage_is_reported_with_the_kits_own_tools() {
    let sandbox = with_components();
    sandbox.write(
        "half.c",
        "int unused(void) { return 1; }\nint main(void) { return 0; }\n",
    );
    sandbox
        .ok("eval \"$(kitpin env)\" && clang -fprofile-instr-generate -fcoverage-mapping half.c && ./a.out &&
            llvm-profdata merge default.profraw -o merged && llvm-cov report a.out -instr-profile merged && llvm-cov --version")
        .says("50.00%")
        .says("19.1.7");
}

#[test]
fn sources_are_formatted_and_device_bitcode_is_read() {
    let sandbox = with_components();
    sandbox.lists("");
    sandbox
        .ok("eval \"$(kitpin env)\" && clang-format --version && echo 'int  a ;' | clang-format &&
            clang++ kernel.hip --cuda-device-only --no-gpu-bundle-output -emit-llvm -c -o kernel.bc && llvm-dis kernel.bc -o -")
        .says("clang-format version 19.1.7")
        .says("int a;")
        .says("amdgpu_kernel");
}
