//! The kit's ccache: that it is used, and that it never gives a stale object.

use crate::sealed_builds::workshop;
use crate::support::Sandbox;
use crate::{cached_rocm, hip_kit, kit, matrix};

/// It needs none of HIP's headers, without which a compile takes a tenth of the time. Each side leaves a text in the object.
const KERNEL: &str = r#"__attribute__((device)) int keeps_the_device_code;
#ifdef __HIP_DEVICE_COMPILE__
#include <only device.h>
__attribute__((device, used)) char of_device[] = OF_DEVICE;
#elif __SSE4_2__
char of_host[] = "host-new";
#endif
"#;
/// With each of these, ccache by itself would give a stale object in the tests below.
const CARELESS: &str =
    "depend_mode = true\ncompiler_check = none\nsloppiness = system_headers, locale
ignore_options = --offload-arch=*\n";

fn write_header(sandbox: &Sandbox, text: &str) {
    sandbox.write(
        "include/only device.h",
        format!("#define OF_DEVICE \"{text}\"\n"),
    );
}

/// Returns the numbers of hits and misses since the last call.
fn counts(sandbox: &Sandbox) -> (u32, u32) {
    let stats = sandbox.ok("kitpin run -- sh -c 'ccache --print-stats && ccache --zero-stats'");
    let count = |name: &str| -> u32 {
        let mut lines = stats
            .stdout
            .lines()
            .filter_map(|line| line.split_once('\t'));
        lines
            .find(|(key, _)| *key == name)
            .unwrap()
            .1
            .parse()
            .unwrap()
    };
    (
        count("direct_cache_hit") + count("preprocessed_cache_hit"),
        count("cache_miss"),
    )
}

#[test]
fn a_second_build_folder_compiles_nothing_and_still_follows_a_header_of_device_code() {
    let sandbox = hip_kit("ccache");
    sandbox.lists(
        "project(p C CXX HIP)\nadd_library(part part.c kernel.cpp kernel.hip)
        target_include_directories(part PRIVATE include)\ntarget_compile_options(part PRIVATE $<$<COMPILE_LANGUAGE:HIP>:-nogpuinc>)",
    );
    sandbox.write("part.c", "int of_c;\n");
    sandbox.write("kernel.cpp", "int of_cxx;\n");
    sandbox.write("kernel.hip", KERNEL);
    write_header(&sandbox, "device-old");
    let build = |folder: &str| {
        let line =
            format!("kitpin run -- sh -c 'cmake -B {folder} -G Ninja && cmake --build {folder}'");
        sandbox.ok(&line).omits("only device.h");
        counts(&sandbox)
    };
    assert_eq!(build("first"), (0, 3));
    assert_eq!(build("second"), (3, 0));

    write_header(&sandbox, "device-new");
    assert_eq!(build("second"), (0, 1));
    assert_eq!(build("first"), (1, 0));
    sandbox.ok("grep -q device-new first/libpart.a && grep -q device-new second/libpart.a");

    sandbox.script("../bin/mine", "echo launched by mine; exec \"$@\"");
    sandbox
        .ok("kitpin run -- sh -c 'cmake -B first -DCMAKE_C_COMPILER_LAUNCHER=mine && cmake --build first --clean-first'")
        .says("launched by mine");
    assert_eq!(counts(&sandbox), (2, 0));
}

#[test]
fn no_setting_of_ccache_makes_it_give_a_stale_object() {
    let sandbox = hip_kit("ccache");
    sandbox.write("k.hip", KERNEL);
    for (compiler, settings) in matrix(
        [
            ("clang++", CARELESS),
            ("ccache hipcc", "direct_mode = false"),
        ],
        [("clang++", ""), ("hipcc", CARELESS)],
    ) {
        sandbox.ok("kitpin install --gpu gfx90a --flags '' && rm -rf ../user/.cache/ccache");
        sandbox.write("../user/.config/ccache/ccache.conf", settings);
        write_header(&sandbox, "device-old");
        let line = format!("kitpin run -- {compiler} -nogpuinc -isystem include -MD -c k.hip");
        sandbox.ok(&format!("{line} && {line}"));
        assert_eq!(counts(&sandbox), (1, 1), "{compiler} with {settings}");

        write_header(&sandbox, "device-new");
        sandbox.ok(&format!("{line} && grep -q device-new k.o"));
        sandbox.ok(&format!("kitpin install --gpu gfx1030 && {line}"));
        assert_eq!(sandbox.gpus_in("k.o"), ["gfx1030"]);
        sandbox.ok(&format!(
            "kitpin install --flags -msse4.2 && {line} && grep -q host-new k.o"
        ));
        assert_eq!(counts(&sandbox), (0, 3), "{compiler} with {settings}");
    }
}

#[test]
fn a_change_to_the_device_libraries_of_an_installed_rocm_is_a_miss() {
    let sandbox = kit("ccache");
    // Only the device libraries are copies. The rest are links, so the compiler is the same in every way.
    sandbox.ok(&format!(
        "cp -as '{0}' ../rocm && rm -r ../rocm/.kitpin-receipt ../rocm/amdgcn ../rocm/lib/amdgcn/bitcode && cp -r '{0}/lib/amdgcn/bitcode' ../rocm/lib/amdgcn &&
        kitpin install --rocm-path ../rocm --gpu gfx90a",
        cached_rocm().display()
    ));
    sandbox.write(
        "k.hip",
        "__attribute__((device)) int keeps_the_device_code;
        extern \"C\" __attribute__((device)) float __ocml_sqrt_f32(float);
        __attribute__((device, used)) float root(float value) { return __ocml_sqrt_f32(value); }\n",
    );
    let line = "kitpin run -- clang++ -nogpuinc -c k.hip";
    sandbox.ok(&format!("{line} && {line}"));
    assert_eq!(counts(&sandbox), (1, 1));
    sandbox.ok(&format!(
        "(cd ../rocm/lib/amdgcn/bitcode && cp -p --remove-destination oclc_correctly_rounded_sqrt_off.bc oclc_correctly_rounded_sqrt_on.bc) && {line}"
    ));
    assert_eq!(counts(&sandbox), (0, 1));
}

#[test]
fn a_source_build_uses_no_ccache() {
    let mut sandbox = workshop();
    sandbox.give_machine("ccache");
    let cache = sandbox.root.join("cache");
    sandbox.set("CCACHE_DIR", &cache);
    sandbox.set("CC", "ccache gcc");
    let lists = "if(NOT \"$ENV{CCACHE_DISABLE}\")\nmessage(FATAL_ERROR cached)\nendif()";
    let part = sandbox.c_library("part", lists, &[], "int part(void) { return 0; }");
    sandbox.write(
        "kitpin.toml",
        format!("[packages]\nccache = '4'\npart = {{ url = '{part}' }}\n[settings]\nbuild-types = 'Release'"),
    );
    sandbox.ok("kitpin install --yes");
    assert_eq!(counts(&sandbox), (0, 0));
}
