//! What `audit` learns from a build's dependency files.

use crate::hip_kit;
use crate::support::Sandbox;

const READS_HIP: &str =
    "#include <hip/hip_version.h>\n#include \"hip/own.h\"\nint one(void) { return 1; }\n";

/// `folder` gets the kit's headers of one library, as another release would have them.
fn other_release(sandbox: &Sandbox, package: &str, header: &str, folder: &str) {
    let (top, _) = header.split_once('/').unwrap();
    sandbox.ok(&format!(
        "mkdir -p '{folder}' && cp -r \"$(kitpin path {package})/include/{top}\" '{folder}' && echo '// other' >>'{folder}/{header}'"
    ));
}

#[test]
fn a_header_from_outside_the_kit_is_found_with_either_generator() {
    let sandbox = hip_kit("");
    other_release(&sandbox, "rocm", "hip/hip_version.h", "../öther rocm");
    sandbox.ok("ln -s \"$(kitpin path rocm)/include\" ../link");
    sandbox.write("hip/own.h", "");
    for name in ["a.c", "b.c"] {
        sandbox.write(name, READS_HIP);
    }
    sandbox.lists("project(p C)\nadd_library(a a.c)\nadd_library(b b.c)\ntarget_include_directories(a BEFORE PRIVATE ${FROM})\ntarget_include_directories(b BEFORE PRIVATE ${FROM})");
    for (build, generator) in [("ninja", "Ninja"), ("make", "Unix Makefiles")] {
        let build_from = |folder: &str| {
            sandbox.ok(&format!(
                "kitpin run -- cmake -B {build} -G '{generator}' -DFROM='{}/{folder}' && kitpin run -- cmake --build {build}",
                sandbox.root.display()
            ));
        };
        build_from("öther rocm");
        sandbox
            .fails(&format!("kitpin audit {build}"))
            .says("öther rocm`, such as `hip/hip_version.h` for `a.c.o`")
            .says("wants: those of rocm 6.3.3")
            .says("1 finding");
        build_from("link");
        sandbox
            .ok(&format!("kitpin audit {build}"))
            .says("no findings");
    }

    // A build that was killed leaves the log cut off, anywhere.
    let log = std::fs::read(sandbox.project.join("ninja/.ninja_deps")).unwrap();
    for length in 0..log.len() {
        sandbox.write(format!("cut/{length}/.ninja_deps"), &log[..length]);
    }
    sandbox
        .fails("kitpin audit cut")
        .says("there is nothing to audit")
        .says("`ninja`");
}

#[test]
fn a_compile_that_failed_on_another_protobuf_is_explained() {
    let sandbox = hip_kit("protobuf@31.1");
    other_release(
        &sandbox,
        "protobuf",
        "google/protobuf/port_undef.inc",
        "../other",
    );
    sandbox.write(
        "a.c",
        "#include <google/protobuf/port_undef.inc>\n#error incompatible version\n",
    );
    sandbox.fails("mkdir out && CPATH=../other kitpin run -- clang -MD -c a.c -o out/a.o");
    let report = sandbox.fails("kitpin audit out --json").json();
    assert_eq!(report["findings"][0]["check"], "outside-header");
    assert_eq!(report["findings"][0]["file"], "out/a.d");
}

#[test]
fn the_projects_own_copy_may_be_used_whole_but_not_beside_the_kits() {
    let sandbox = hip_kit("");
    other_release(&sandbox, "rocm", "hip/hip_version.h", "vendor");
    sandbox.write("hip/own.h", "");
    sandbox.write("a.c", READS_HIP);
    let run = |commands: &str| sandbox.ok(&format!("kitpin run -- sh -ec '{commands}'"));
    let is_mixed = || {
        sandbox
            .fails("kitpin audit out")
            .says("the project's own copy in")
            .says("vendor`, such as `hip/hip_version.h` for `own.o`")
            .says("1 finding");
    };

    run("mkdir out && clang -MD -Ivendor -c a.c -o out/own.o");
    sandbox.ok("kitpin audit out").says("no findings");
    run(
        "clang -shared out/own.o -L\"$ROCM_PATH/lib\" -lamdhip64 -Wl,-rpath,\"$ROCM_PATH/lib\" -o out/linked.so",
    );
    is_mixed();
    run("rm out/linked.so && clang -MD -I\"$ROCM_PATH/include\" -c a.c -o out/kits.o");
    is_mixed();
    run("cp \"$ROCM_PATH/include/hip/hip_version.h\" vendor/hip");
    sandbox.ok("kitpin audit out").says("no findings");
}
