//! GPU detection and `doctor`, on made-up system folders.

use crate::support::Sandbox;
use crate::support::archive::Tar;

/// A machine whose KFD nodes have these `gfx_target_version`s, and a `rocm` that needs no real compiler.
pub fn with_gpus(versions: &[u32]) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.set("KITPIN_SYSTEM_ROOT", sandbox.root.join("system"));
    sandbox.write("../system/usr/include/stdio.h", "");
    for (node, version) in versions.iter().enumerate() {
        let properties = format!(
            "simd_count 4\ngfx_target_version {version}\ndrm_render_minor {}\n",
            127 + node
        );
        sandbox.write(
            format!("../system/sys/class/kfd/kfd/topology/nodes/{node}/properties"),
            properties,
        );
    }
    let artifact = sandbox.artifact(
        "rocm.tar",
        &Tar::new().program("bin/clang", "#!/bin/sh\n").done(),
    );
    let gpu = "[gpu]\ntargets = [\"gfx90a\", \"gfx1036\", \"gfx1100\", \"gfx1151\"]\nsupported = [\"gfx90a\", \"gfx1100\"]\n";
    sandbox.manifest(
        "rocm",
        "99.0",
        &format!("{gpu}{artifact}[[layout]]\ntools = {{ clang = \"bin/clang\", clang-cxx = \"bin/clang\" }}"),
    );
    sandbox
}

/// The same, with no CMake on `PATH`, which could not configure with that compiler.
pub fn with_few_programs(versions: &[u32]) -> Sandbox {
    let mut sandbox = with_gpus(versions);
    sandbox.ok("ln -s \"$(command -v sed)\" \"$(command -v chmod)\" ../bin");
    sandbox.set("PATH", sandbox.root.join("bin"));
    sandbox
}

#[test]
fn gpu_auto_writes_down_the_gpus_worth_building_for() {
    for (versions, expected) in [
        (&[0, 90010][..], "[\"gfx90a\"]"),
        (&[0, 100306, 110000, 110000], "[\"gfx1100\"]"),
        (&[0, 110501], "[\"gfx1151\"]"),
    ] {
        let sandbox = with_gpus(versions);
        sandbox.ok("kitpin install rocm --gpu auto --yes");
        assert!(
            sandbox
                .read("kitpin.toml")
                .contains(&format!("gpu-targets = {expected}")),
            "{versions:?}"
        );
    }
    with_gpus(&[])
        .refused("kitpin install rocm --gpu auto --yes")
        .says("no AMD GPU")
        .says("--gpu gfx90a");
    with_gpus(&[0])
        .refused("kitpin install rocm --gpu auto --yes")
        .says("no AMD GPU");
}

#[test]
fn an_unreadable_node_is_skipped_and_named() {
    let sandbox = with_gpus(&[0]);
    sandbox.ok("mkdir -p ../system/sys/class/kfd/kfd/topology/nodes/1/properties");
    sandbox
        .refused("kitpin install rocm --gpu auto --yes")
        .says("cannot read")
        .says("nodes/1/properties");
    sandbox.write(
        "../system/sys/class/kfd/kfd/topology/nodes/2/properties",
        "gfx_target_version 90010\n",
    );
    sandbox
        .ok("kitpin install rocm --gpu auto --yes")
        .says("GPU targets: gfx90a");
}

#[test]
fn install_says_when_the_c_librarys_headers_are_missing() {
    let sandbox = with_gpus(&[]);
    sandbox
        .ok("kitpin install rocm --gpu gfx90a --yes")
        .omits("libc6-dev");
    sandbox
        .ok("rm ../system/usr/include/stdio.h && kitpin install")
        .says("libc6-dev");
}

#[test]
fn doctor_takes_no_gpu_and_no_cmake_for_notes() {
    let sandbox = with_few_programs(&[]);
    sandbox.ok("kitpin doctor").says("only the machine");
    sandbox
        .ok("kitpin install rocm --gpu gfx90a --yes && kitpin doctor")
        .says("note gpu")
        .says("note cmake");
}

#[test]
fn doctor_compares_the_machines_gpu_with_the_kit() {
    let sandbox = with_few_programs(&[0, 110501]);
    sandbox.ok("kitpin install rocm --gpu gfx90a --yes");
    let report = sandbox.refused("kitpin doctor");
    report
        .says("gfx1151, is not among the kit's targets")
        .says("--gpu gfx90a,gfx1151")
        .says("cannot open `/dev/kfd`")
        .says("AMD does not support gfx1151");
    sandbox.write("../system/dev/kfd", "");
    sandbox.write("../system/dev/dri/renderD128", "");
    sandbox
        .ok("kitpin install --gpu gfx90a,gfx1151 && kitpin doctor")
        .says("is among the kit's targets");
}

#[test]
fn doctor_names_what_is_out_of_step_or_does_not_start() {
    let sandbox = with_few_programs(&[]);
    sandbox
        .ok("kitpin install rocm --gpu gfx90a --yes && echo '# edited' >>.kitpin/toolchain.cmake");
    sandbox
        .refused("kitpin doctor")
        .says("`.kitpin/toolchain.cmake` is out of date");
    sandbox.ok("kitpin install && sed -i s/gfx90a/gfx1100/ kitpin.toml");
    sandbox.refused("kitpin doctor").says("does not agree");
    sandbox.ok("kitpin install && chmod -x \"$(kitpin path rocm)/bin/clang\"");
    sandbox
        .refused("kitpin doctor")
        .says("is no longer executable")
        .says("noexec");
    sandbox.ok("kitpin verify --repair");
    sandbox.script("../bin/cmake", "echo cmake version 3.16.3");
    sandbox
        .refused("kitpin doctor")
        .says("is 3.16.3, and the kit needs 3.25")
        .says("kitpin install cmake");
}

#[test]
fn doctor_names_a_missing_host_library_and_the_tool_that_needs_it() {
    let sandbox = Sandbox::new();
    sandbox.ok("echo 'int f(void) { return 0; }' | cc -xc -shared -o libxml2.so.0 - && echo 'int f(void); int main(void) { return f(); }' | cc -xc -o lld - -L. -l:libxml2.so.0");
    sandbox.ok("tar -cf a.tar lld && rm libxml2.so.0");
    let artifact = sandbox.artifact(
        "a.tar",
        &std::fs::read(sandbox.project.join("a.tar")).unwrap(),
    );
    sandbox.manifest(
        "demo",
        "1",
        &format!("{artifact}[[layout]]\ntools = {{ linker = \"lld\" }}"),
    );
    sandbox
        .fails("kitpin install demo --yes && kitpin doctor")
        .says("`lld` of demo 1 does not start: it needs `libxml2.so.0`");
}

#[test]
fn doctor_loads_each_library_and_starts_none() {
    let mut sandbox = Sandbox::new();
    sandbox.home = sandbox.root.join("a store");
    sandbox.write("base.c", "int base(void) { return 0; }\n");
    sandbox.write(
        "user.c",
        "int base(void);\nint user(void) { return base(); }\n",
    );
    sandbox.write(
        "eager.c",
        "#include <stdlib.h>\n__attribute__((constructor)) void start(void) { abort(); }\n",
    );
    sandbox.write("lib/libscript.so", "INPUT(-lm)\n");
    let install = |version: &str, commands: &str| {
        sandbox.ok(&format!(
            "so() {{ cc -shared -fPIC -L. -Llib \"$@\"; }}; {commands} && tar -cf a.tar lib"
        ));
        let bytes = std::fs::read(sandbox.project.join("a.tar")).unwrap();
        sandbox.manifest(
            "demo",
            version,
            &sandbox.artifact(&format!("{version}.tar"), &bytes),
        );
        sandbox.ok(&format!("kitpin install demo@{version} --yes"));
    };

    install(
        "1",
        "so base.c -o lib/libbase.so && so user.c -lbase -o lib/libuser.so && so eager.c -o lib/libeager.so",
    );
    sandbox
        .ok("kitpin doctor")
        .says("demo 1: 3 shared objects can load");
    install("2", "mv lib/libbase.so .");
    sandbox
        .ok("kitpin doctor")
        .says("warning libraries `libuser.so` of demo 2 cannot load: it needs `libbase.so`, which this machine lacks");
    install(
        "3",
        "echo 'NEW { *; };' >new && echo 'OLD { *; };' >old && so base.c -Wl,--version-script=new -o libbase.so &&
        so user.c -lbase -o lib/libamd_comgr.so.3 && so base.c -Wl,--version-script=old -o lib/libbase.so",
    );
    sandbox
        .fails("kitpin doctor")
        .says("problem libraries `libamd_comgr.so.3` of demo 3 cannot load: it needs NEW");
}

#[test]
fn doctor_names_other_installations_and_stale_variables() {
    let sandbox = with_few_programs(&[]);
    sandbox.write("../system/opt/rocm-6.4.1/.info/version", "6.4.1-83\n");
    sandbox.write("../system/opt/rocm-6.4.1/lib/libamdhip64.so.6.2.60200", "");
    let report = sandbox
        .ok("kitpin install rocm --gpu gfx90a --yes && HIP_PATH=/opt/rocm/hip kitpin doctor");
    report
        .says("another ROCm, 6.4.1")
        .says("mixes versions: release 6.4, runtime 6.2")
        .says("`HIP_PATH` is `/opt/rocm/hip`");
    sandbox
        .refused("LD_LIBRARY_PATH=../system/opt/rocm-6.4.1/lib kitpin doctor")
        .says("would load ahead of the kit's");
}
