//! The ways in which HIP projects are written, with only the toolchain file.

use crate::hip_kit;

#[test]
fn custom_commands_get_the_kit_however_they_name_hipcc() {
    let sandbox = hip_kit("");
    sandbox.settings("device-flags = \"-DFROM_THE_KIT\"");
    sandbox.lists(
        "project(p CXX)
find_package(hip REQUIRED)
find_program(FOUND_HIPCC hipcc REQUIRED)
set(by_name hipcc)
set(found ${FOUND_HIPCC})
set(packaged ${HIP_HIPCC_EXECUTABLE})
set(rooted ${ROCM_PATH}/bin/hipcc)
foreach(way by_name found packaged rooted)
  add_custom_command(OUTPUT ${way}.o COMMAND cd . COMMAND ${${way}} -c ${CMAKE_SOURCE_DIR}/small.cpp -o ${way}.o VERBATIM)
  add_custom_target(${way} ALL DEPENDS ${way}.o)
endforeach()
execute_process(COMMAND rocm_agent_enumerator OUTPUT_VARIABLE agents)
execute_process(COMMAND amdgpu-arch OUTPUT_VARIABLE gpus)
message(STATUS \"asked: ${agents}and ${gpus}with ${FOUND_HIPCC}\")",
    );
    sandbox.write(
        "small.cpp",
        "static_assert(FROM_THE_KIT);\n__attribute__((device)) int used = 1;\n",
    );
    let built = || {
        ["by_name", "found", "packaged", "rooted"]
            .map(|way| sandbox.gpus_in(&format!("build/{way}.o")))
    };
    for (cmake, generator) in sandbox.cmakes().iter().zip(["Unix Makefiles", "Ninja"]) {
        sandbox
            .ok(&format!("rm -rf build && {cmake} -B build -G '{generator}' --toolchain .kitpin/toolchain.cmake && {cmake} --build build"))
            .says("asked: gfx000 gfx90a and gfx90a with")
            .says(".kitpin/_tools/bin/hipcc");
        assert_eq!(built(), [["gfx90a"]; 4]);
    }
    let [_, cmake] = sandbox.cmakes();
    sandbox.ok(&format!(
        "{cmake} build -DGPU_TARGETS=gfx1030 && {cmake} --build build"
    ));
    assert_eq!(built(), [["gfx1030"]; 4]);
}
