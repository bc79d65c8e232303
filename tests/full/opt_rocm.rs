//! `kitpin run --opt-rocm`, for builds that have AMD's usual path written into them.

use crate::support::AS_A_USER;
use crate::{KERNEL, hip_kit, kit};

const MAKEFILE: &str = "all: kernel host
kernel: kernel.cpp
\ttest -e /opt/rocm/include/hip/hip_runtime.h -a -e /opt/rocm/.info/version -a -x /opt/rocm/llvm/bin/clang
\t/opt/rocm/bin/hipcc -Werror -D__HIP_PLATFORM_AMD__= kernel.cpp -o $@
\t$(ROCM_PATH)/llvm/bin/clang++ -### -c -x hip kernel.cpp 2>&1 | grep -q gfx90a
host: host.c
\tgcc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include host.c -L/opt/rocm/lib -Wl,-rpath,/opt/rocm/lib -lamdhip64 -o $@
";
const HOST: &str = "#include <hip/hip_runtime_api.h>\n#include <stdio.h>
int main(void) { int count; (void)hipGetDeviceCount(&count); puts(\"started\"); }\n";

#[test]
fn a_makefile_with_that_path_builds_unchanged_and_its_programs_start_outside() {
    let sandbox = hip_kit("");
    for (name, text) in [
        ("Makefile", MAKEFILE),
        ("kernel.cpp", KERNEL),
        ("host.c", HOST),
    ] {
        sandbox.write(name, text);
    }
    sandbox.ok(&format!("{AS_A_USER} kitpin run --opt-rocm -- make"));
    assert_eq!(
        sandbox.ok("env -i ./kernel && env -i ./host").stdout,
        "started\nstarted\n"
    );
    assert_eq!(sandbox.gpus_in("kernel"), ["gfx90a"]);
    sandbox.ok("! grep -q /opt/rocm/lib host && kitpin audit kernel host");
}

#[test]
fn the_command_keeps_its_user_and_the_rest_of_opt_and_the_machine_does_not_change() {
    let sandbox = hip_kit("");
    sandbox.ok(
        "mkdir -p ../opt/other ../opt/rocm-5.7.0/.info && cd ../opt && echo 5.7.0 >rocm-5.7.0/.info/version &&
        ln -s rocm-5.7.0 rocm && ln -s other alias && echo kept >file",
    );
    sandbox.script("../inside", "id -u; cat /opt/rocm/.info/version /opt/file; ls /opt; touch /opt/alias/made; ! touch /opt/lost");
    for (start, user) in [("", "0"), (AS_A_USER, "4321")] {
        let outcome = sandbox.ok(&format!(
            "unshare -rm sh -c 'mount --bind ../opt /opt && {start} kitpin run --opt-rocm -- ../inside && cat /opt/rocm/.info/version' &&
            rm ../opt/other/made"
        ));
        let words = Vec::from_iter(outcome.stdout.split_whitespace()).join(" ");
        assert_eq!(
            words,
            format!("{user} 6.3.3-0 kept alias file other rocm rocm-6.3.3 5.7.0")
        );
    }
}

#[test]
fn it_is_refused_without_namespaces_and_without_rocm() {
    hip_kit("")
        .refused(
            "unshare -r sh -c 'for kind in user mnt; do echo 0 >/proc/sys/user/max_${kind}_namespaces; done &&
            kitpin run --opt-rocm -- true'",
        )
        .says("this system does not allow a mount namespace");
    kit("ninja")
        .refused("kitpin run --opt-rocm -- true")
        .says("the kit has no ROCm");
}

#[test]
fn it_works_in_the_command_that_installs_the_kit() {
    let sandbox = hip_kit("");
    sandbox.tool("demo", "1");
    sandbox
        .ok("kitpin add demo --no-install && cd .. &&
        kitpin -C 'my prøject' --mirror ../mirror run --opt-rocm --install -- sh -c 'demo && echo $ROCM_PATH $0' --install")
        .says("demo 1 /opt/rocm --install");
}
