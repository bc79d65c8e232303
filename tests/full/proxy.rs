//! The compiler proxy in the store, and the entry points for the machine's own compilers.

use crate::support::{AS_A_USER, KITPIN, Sandbox};
use crate::{KERNEL, hip_kit, real};

/// A kit with a library, in a store of its own. Its `answer` returns 42.
fn with_library() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("../pack/include/answer.h", "int answer(void);\n");
    sandbox.write("../answer.c", "int answer(void) { return 42; }\n");
    sandbox.ok("cd ../pack && mkdir lib && cc -shared -fPIC ../answer.c -o lib/libanswer.so && tar -czf ../answer.tar.gz *");
    let archive = std::fs::read(sandbox.root.join("answer.tar.gz")).unwrap();
    sandbox.manifest(
        "answer",
        "1.0",
        &sandbox.artifact("answer.tar.gz", &archive),
    );
    sandbox.write(
        "main.c",
        "#include <answer.h>\nint main(void) { return answer() != 42; }\n",
    );
    sandbox.ok("kitpin install answer --yes");
    sandbox
}

const BUILD_AND_RUN: &str = "kitpin run -- cc main.c -lanswer && env -i ./a.out";

#[test]
fn what_the_machines_compilers_link_starts() {
    let sandbox = with_library();
    sandbox.ok(BUILD_AND_RUN);
    sandbox.write("Makefile", "LDLIBS = -lanswer\nmain: main.c\n");
    sandbox.ok("kitpin run -- make && env -i ./main");

    sandbox.write("main.rs", "#[link(name = \"answer\")]\nunsafe extern \"C\" { fn answer() -> i32; }\nfn main() { assert_eq!(unsafe { answer() }, 42) }\n");
    let rustc = std::path::Path::new(env!("CARGO")).with_file_name("rustc");
    sandbox.ok(&format!(
        "kitpin run -- '{}' main.rs -o rust && env -i ./rust",
        rustc.display()
    ));

    // A link of the user's own may have another name, or stand first on `PATH`.
    sandbox.ok("ln -s \"$PWD/.kitpin/_tools/host/cc\" ../bin/cc && ln -s cc ../bin/mine && timeout 20 mine main.c -lanswer && rm ../bin/cc");

    // ccache can stand ahead of the entry points or behind them, and must go on seeing the real compiler.
    sandbox.give_machine("ccache");
    let ccache = crate::kit("ccache").prefix("ccache").join("bin/ccache");
    sandbox.ok(&format!(
        "mkdir ../ccache && ln -s '{}' ../ccache/cc && PATH=$PWD/../ccache:$PATH timeout 20 kitpin run -- cc main.c -lanswer && env -i ./a.out",
        ccache.display()
    ));
    sandbox
        .ok("echo >empty.c && CCACHE_LOGFILE=log kitpin run -- ccache gcc -c empty.c && grep Executing log")
        .says("Executing /usr/bin/gcc");
}

#[test]
fn cmake_takes_the_machines_real_compiler_under_activation() {
    let sandbox = crate::kit("protobuf@31.1 cmake ninja");
    sandbox.lists(
        "project(p C CXX)\nmessage(STATUS \"with ${CMAKE_C_COMPILER} ${CMAKE_CXX_COMPILER}\")",
    );
    let configure = "CC=gcc kitpin run -- cmake -B build -DCMAKE_CXX_COMPILER=g++";
    sandbox
        .ok(&format!("{configure} && {configure}"))
        .says("with /usr/bin/gcc /usr/bin/g++")
        .omits("cache to be deleted");
}

#[test]
fn a_program_that_the_machines_compiler_links_to_hip_starts_and_keeps_gccs_openmp() {
    let sandbox = hip_kit("");
    sandbox.write(
        "main.c",
        "#include <hip/hip_runtime_api.h>\n#include <omp.h>\n_Static_assert(sizeof(omp_lock_t) == 4, \"\");\n\
        int main(void) { return !hipGetErrorName(hipSuccess); }\n",
    );
    sandbox.ok("kitpin run -- sh -c 'cc -fopenmp -D__HIP_PLATFORM_AMD__ main.c -L\"$ROCM_PATH/lib\" -lamdhip64' && env -i ./a.out");
}

#[test]
fn a_damaged_proxy_is_noticed_and_repaired() {
    let sandbox = with_library();
    let proxy = "\"$KITPIN_HOME\"/proxies/kitpin-*";
    for damage in [
        format!("truncate -s 0 {proxy}"),
        format!("chmod -x {proxy}"),
        format!("rm {proxy}"),
    ] {
        sandbox.ok(&damage);
        sandbox
            .fails(".kitpin/_tools/host/cc -c main.c")
            .says("run `kitpin install`");
        sandbox.fails("kitpin run -- true").says("compiler proxy");
        sandbox
            .fails("kitpin status --check")
            .says("compiler proxy");
        sandbox.ok(&format!("kitpin install && {BUILD_AND_RUN}"));
    }
    // Only its hash shows this change.
    sandbox.ok(&format!(
        "cp -p {proxy} ../was && printf x | dd of=\"$(echo {proxy})\" bs=1 seek=9999 conv=notrunc && touch -r ../was {proxy}"
    ));
    sandbox
        .fails("kitpin verify")
        .says("the compiler proxy")
        .says("has changed");
    sandbox.ok(&format!(
        "kitpin verify --repair && kitpin verify && cmp ../was {proxy}"
    ));
}

#[test]
fn projects_share_one_proxy_and_a_new_kitpin_replaces_it() {
    let mut sandbox = with_library();
    sandbox.enter("second");
    sandbox.ok("cp ../project/main.c . && kitpin install answer --yes");
    let first = sandbox.stored("proxies");
    assert_eq!(first.len(), 1);

    sandbox.ok(&format!(
        "cp '{KITPIN}' ../newer && echo >>../newer && ../newer install && ../newer gc --yes"
    ));
    assert_eq!(sandbox.stored("proxies").len(), 2);
    sandbox.ok(&format!(
        "cd ../project && {BUILD_AND_RUN} && ../newer install && ../newer gc --yes"
    ));
    assert!(!sandbox.stored("proxies").contains(&first[0]));
    sandbox.ok(BUILD_AND_RUN);
}

#[test]
fn an_install_finishes_although_kitpins_file_is_replaced() {
    let sandbox = with_library();
    // The install waits for its configuration, which comes through a pipe once the file is gone.
    sandbox.ok(&format!(
        "cp '{KITPIN}' ../doomed && rm -r .kitpin \"$KITPIN_HOME/proxies\" && mkfifo ../pipe &&
        {{ KITPIN_SITE_CONFIG=../pipe ../doomed install & }} && {{ rm ../doomed && cat ../site.toml; }} >../pipe && wait $!"
    ));
    assert!(sandbox.read(".kitpin/_program.txt").ends_with("/doomed"));
    sandbox.ok(BUILD_AND_RUN);
}

#[test]
fn ccache_never_gives_one_kit_the_objects_of_another() {
    let mut sandbox = real();
    sandbox.enter("plain");
    sandbox.write("k.hip", "__attribute__((device)) int used = 1;\n");
    sandbox.ok("kitpin install rocm@6.3 ccache --gpu gfx90a --yes");
    sandbox.settings("[kits.other]\ngpu-targets = [\"gfx908\"]");
    sandbox.ok("kitpin install --kit other");
    for (kit, gpu) in [("default", "gfx90a"), ("other", "gfx908")] {
        sandbox.ok(&format!(
            "kitpin run --kit {kit} -- ccache clang++ -nogpuinc -x hip -c k.hip"
        ));
        assert_eq!(sandbox.gpus_in("k.o"), [gpu]);
    }
}

#[test]
fn a_response_file_may_be_a_pipe_or_too_long_for_a_command() {
    let sandbox = hip_kit("");
    sandbox.write("k.cpp", KERNEL);
    sandbox.ok("echo '\"-DHELP=use -c to count\" -x hip k.cpp' | .kitpin/_tools/bin/clang++ @/dev/stdin && env -i ./a.out");
    assert_eq!(sandbox.gpus_in("a.out"), ["gfx90a"]);
    sandbox.write("last.c", "int last = A_29999;\n");
    let words = String::from_iter((0..30_000).map(|number| format!("'-DA_{number}=1 + 1'\n")));
    sandbox.write("words", words + "-specs=/hardened -Werror -c last.c");
    sandbox.ok(".kitpin/_tools/bin/clang @words && test -s last.o");
}

#[test]
fn with_a_store_that_cannot_be_written_the_running_kitpin_serves() {
    let sandbox = with_library();
    sandbox.ok("rm -r .kitpin \"$KITPIN_HOME\"/proxies/* && chmod a-w \"$KITPIN_HOME/proxies\"");
    sandbox.ok(&format!("{AS_A_USER} kitpin install && {BUILD_AND_RUN}"));
    assert!(sandbox.stored("proxies").is_empty());
}

#[test]
fn cmakes_checks_and_a_projects_own_launchers_go_through_the_proxy() {
    let sandbox = hip_kit("");
    sandbox.write("first.sh", "export FIRST=yes\n");
    sandbox.script(
        "launcher",
        "echo \"launched: $FIRST $SECOND\" && exec \"$@\"",
    );
    sandbox.write("k.hip", "int zero;\n");
    sandbox.lists(
        r#"project(p HIP)
string(APPEND CMAKE_HIP_FLAGS " -nogpuinc -fcf-protection")
include(CheckSourceCompiles)
check_source_compiles(HIP "int main() {}" WORKS)
set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE ". ../first.sh && SECOND=too ../launcher")
add_library(k OBJECT k.hip)"#,
    );
    sandbox
        .build("")
        .says("WORKS - Success")
        .says("launched: yes too");
}

#[test]
fn a_source_builds_commands_get_the_kit_from_cc_and_hipcc() {
    let mut sandbox = hip_kit("");
    sandbox.env.remove("KITPIN_MIRROR");
    sandbox.write(
        "../commands/k.cpp",
        "__attribute__((device)) int used = 1;\n",
    );
    sandbox.write("../commands/name.c", "__VERSION__\n");
    sandbox.write(
        "../commands/CMakeLists.txt",
        r#"cmake_minimum_required(VERSION 3.25)
project(commands NONE)
add_custom_target(both ALL COMMAND hipcc -nogpuinc -fcf-protection -c ${CMAKE_SOURCE_DIR}/k.cpp
  COMMAND cc -E -P ${CMAKE_SOURCE_DIR}/name.c -o compiler.h VERBATIM)
install(FILES ${CMAKE_BINARY_DIR}/k.o DESTINATION lib)
install(FILES ${CMAKE_BINARY_DIR}/compiler.h DESTINATION include)"#,
    );
    let digest = sandbox
        .ok("tar -C .. -czf ../commands.tar.gz commands && sha256sum <../commands.tar.gz")
        .stdout;
    let line = format!(
        "commands = {{ url = 'file://{}/commands.tar.gz', sha256 = '{}', device-code = true }}",
        sandbox.root.display(),
        &digest[..64]
    );
    sandbox.write(
        "kitpin.toml",
        sandbox
            .read("kitpin.toml")
            .replace("[packages]", &format!("[packages]\n{line}")),
    );
    sandbox.ok("kitpin install --yes");
    let prefix = sandbox.prefix("commands");
    assert!(
        sandbox
            .read(prefix.join("include/compiler.h"))
            .contains("Clang 19")
    );
    assert_eq!(
        sandbox.gpus_in(prefix.join("lib/k.o").to_str().unwrap()),
        ["gfx90a"]
    );
}

#[test]
fn a_damaged_entry_point_is_noticed_and_repaired() {
    let sandbox = hip_kit("");
    for damage in [
        ": >.kitpin/_tools/kitpin-launch",
        "chmod -x .kitpin/_tools/bin/clang++",
    ] {
        sandbox.ok(damage);
        sandbox
            .fails("kitpin run -- true")
            .says("run `kitpin install`");
        sandbox.fails("kitpin verify").says(".kitpin/_tools/");
        sandbox.ok("kitpin verify --repair && kitpin status --check");
    }
    sandbox.ok("rm -r .kitpin/_tools/host .kitpin/_tools/include");
    sandbox.fails("kitpin status --check");
    sandbox.ok("kitpin install && test -x .kitpin/_tools/host/cc -a -d .kitpin/_tools/include");
}
