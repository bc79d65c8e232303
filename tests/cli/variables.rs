//! `doctor`, with another ROCm and another protobuf planted in each variable that a build reads.

use crate::machine::with_few_programs;
use crate::support::Sandbox;
use crate::support::archive::Tar;

const FILES: [&str; 10] = [
    "include/hip/hip_runtime_api.h",
    "include/google/protobuf/message_lite.h",
    "lib/libamdhip64.so.7",
    "lib/libprotobuf.a",
    "bin/hipcc",
    "bin/protoc",
    "lib/pkgconfig/protobuf.pc",
    "lib/cmake/hip/hip-config.cmake",
    "lib/cmake/protobuf/protobuf-config.cmake",
    "innocent/libprotobuf-c.so.1",
];

/// `../other` has both.
fn planted() -> Sandbox {
    let sandbox = with_few_programs(&[]);
    let tar = Tar::new()
        .program("bin/protoc", "#!/bin/sh\n")
        .file("include/google/protobuf/message_lite.h", "");
    let artifact = sandbox.artifact("wire.tar", &tar.done());
    sandbox.manifest(
        "wire",
        "1",
        &format!("{artifact}[[layout]]\ntools = {{ protoc = \"bin/protoc\" }}"),
    );
    sandbox.ok("kitpin install rocm wire --gpu gfx90a --yes");
    for file in FILES {
        sandbox.write(format!("../other/{file}"), "");
    }
    sandbox
}

/// Each line is a status and a message.
fn said_of(sandbox: &Sandbox, variable: &str, value: &str) -> Vec<String> {
    let outcome = sandbox.run(sandbox.shell("kitpin doctor --json").env(variable, value));
    let mut lines = Vec::new();
    for check in outcome.json()["checks"].as_array().unwrap() {
        if check["topic"] == "variables" {
            let [status, message] =
                ["status", "message"].map(|field| check[field].as_str().unwrap());
            lines.push(format!("{status} {message}"));
        }
    }
    let has_problem = lines.iter().any(|line| line.starts_with("problem"));
    assert_eq!(outcome.code, i32::from(has_problem), "{outcome}");
    lines
}

#[track_caller]
fn is_named(
    sandbox: &Sandbox,
    (variable, value): (&str, &str),
    status: &str,
    folder: &str,
    times: usize,
) {
    let lines = said_of(sandbox, variable, value);
    let start = format!("{status} `{variable}` has `../other{folder}`");
    assert!(
        lines.len() == times && lines.iter().all(|line| line.starts_with(&start)),
        "{variable}={value}: {lines:#?}"
    );
}

#[test]
fn a_list_of_folders_with_another_copy_is_named() {
    let sandbox = planted();
    for (status, folder, times, variables) in [
        ("problem", "/include", 2, "CPATH"),
        ("problem", "/lib", 2, "LD_LIBRARY_PATH"),
        ("problem", "/lib/libamdhip64.so.7", 1, "LD_PRELOAD"),
        ("problem", "/bin", 2, "COMPILER_PATH"),
        (
            "note",
            "/include",
            2,
            "C_INCLUDE_PATH CPLUS_INCLUDE_PATH INCLUDE EXTERNAL_INCLUDE CMAKE_INCLUDE_PATH",
        ),
        (
            "note",
            "/lib",
            2,
            "LIBRARY_PATH LD_RUN_PATH LIB CMAKE_LIBRARY_PATH HIP_LIB_PATH DEVICE_LIB_PATH",
        ),
        ("note", "/bin", 2, "CMAKE_PROGRAM_PATH"),
        (
            "note",
            "/lib/pkgconfig",
            1,
            "PKG_CONFIG_PATH PKG_CONFIG_LIBDIR",
        ),
        ("note", "/lib/cmake/hip", 1, "hip_DIR"),
        ("note", "/lib/cmake/protobuf", 1, "Protobuf_DIR"),
        (
            "note",
            "",
            2,
            "CMAKE_PREFIX_PATH CMAKE_FRAMEWORK_PATH CMAKE_APPBUNDLE_PATH PKG_CONFIG_SYSROOT_DIR",
        ),
        (
            "note",
            "",
            2,
            "hip_ROOT PROTOBUF_ROOT ROCM_ROOT absl_ROOT rocblas_ROOT HIP_ROCCLR_HOME",
        ),
    ] {
        for variable in variables.split(' ') {
            let value = format!("/nowhere::../other{folder}:../other{folder}");
            is_named(&sandbox, (variable, &value), status, folder, times);
        }
    }
}

#[test]
fn a_flag_that_leads_to_another_copy_is_a_problem() {
    let sandbox = planted();
    for (variable, value, folder) in [
        ("CPPFLAGS", "-O2 -I../other/include", "/include"),
        ("CFLAGS", "-I '../other/include' -g", "/include"),
        (
            "CXXFLAGS",
            "-DA=\"b c\" -isystem ../other/include",
            "/include",
        ),
        ("HIPFLAGS", "--rocm-path=../other", ""),
        ("LDFLAGS", "-L../other/lib", "/lib"),
        ("LDFLAGS", "-Wl,-z,now,-rpath,../other/lib", "/lib"),
        ("LDFLAGS", "-Xlinker -rpath -Xlinker ../other/lib", "/lib"),
        ("LDFLAGS", "-B../other/bin", "/bin"),
        (
            "HIPCC_COMPILE_FLAGS_APPEND",
            "-iquote../other/include",
            "/include",
        ),
        ("HIPCC_LINK_FLAGS_APPEND", "-Wl,-rpath=../other/lib", "/lib"),
        ("CCC_OVERRIDE_OPTIONS", "# ^-I../other/include", "/include"),
        ("CL", "/I \"../other/include\"", "/include"),
        ("_CL_", "/imsvc../other/include", "/include"),
        ("LINK", "/LIBPATH:../other/lib", "/lib"),
        ("_LINK_", "-libpath:../other/lib", "/lib"),
    ] {
        is_named(&sandbox, (variable, value), "problem", folder, 2);
    }
}

#[test]
fn the_kits_own_folders_and_harmless_ones_are_no_problem() {
    let sandbox = planted();
    std::os::unix::fs::symlink(sandbox.prefix("wire"), sandbox.root.join("link")).unwrap();
    for (variable, value) in [
        ("CPATH", "../link/include"),
        ("CMAKE_PREFIX_PATH", "../link"),
        ("LD_LIBRARY_PATH", "../other/innocent"),
        ("CXXFLAGS", "-DWHERE=../other/include -I"),
    ] {
        assert_eq!(said_of(&sandbox, variable, value), [""; 0], "{variable}");
    }
    sandbox.write(format!("../system/usr/{}", FILES[0]), "");
    let flag = format!("-I{}/system/usr/include", sandbox.root.display());
    assert!(said_of(&sandbox, "CXXFLAGS", &flag)[0].starts_with("note"));
}
