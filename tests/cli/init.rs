//! Starting a project.

use crate::machine::with_gpus;
use crate::support::{Sandbox, listing};

/// With a CMake and a Ninja on `PATH`, and the built-in catalog.
fn machine(gpus: &[u32]) -> Sandbox {
    let sandbox = with_gpus(gpus);
    sandbox.ok("rm -r ../manifests/rocm");
    sandbox.script("../bin/cmake", "");
    sandbox.script("../bin/ninja", "");
    sandbox
}

#[cfg(target_arch = "x86_64")]
#[test]
fn it_takes_packages_and_components_from_every_file_that_cmake_would_read() {
    let sandbox = machine(&[0, 110000]);
    sandbox.write(
        "CMakeLists.txt",
        "\u{feff}project(p CXX)\r\n#[[\nfind_package(rocfft)\n]]\nFIND_PACKAGE (Threads)\nadd_subdirectory(Src)\nadd_subdirectory(.)",
    );
    sandbox.write(
        "Src/CMakeLists.txt",
        "find_package(hipBLAS REQUIRED) # find_package(rccl)\ninclude(${CMAKE_CURRENT_LIST_DIR}/deps.cmake)",
    );
    sandbox.write(
        "Src/deps.cmake",
        "find_package(gRPC CONFIG)\nfind_package(fmt)\nfind_package(Protobuf 6.31.1 EXACT)",
    );
    let made = sandbox.ok("kitpin init --json");
    made.says("the kit lacks fmt,").says("Next: kitpin install");
    assert_eq!(made.json()["files"], serde_json::json!(["kitpin.toml"]));
    insta::assert_snapshot!(sandbox.read("kitpin.toml"), @r#"
    schema = 1

    [packages]
    grpc = "1.74"
    protobuf = "31.1"
    rocm = { version = "10.2", profile = "minimal", components = ["hipblas"] }

    [settings]
    gpu-targets = ["gfx1100"]
    "#);
    sandbox
        .refused("kitpin init")
        .says("has a `kitpin.toml` already");
}

#[cfg(target_arch = "x86_64")]
#[test]
fn an_empty_folder_gets_a_first_program_and_no_gpu_is_guessed() {
    let mut sandbox = machine(&[]);
    let _vendor = crate::parts::amd(&mut sandbox);
    sandbox
        .refused("kitpin init new --gpu gfx110")
        .says("gfx1100");
    sandbox
        .ok("kitpin init 'my app'")
        .says("Next: cd 'my app' && kitpin install --gpu");
    assert_eq!(
        listing(&sandbox.project.join("my app")),
        [".gitignore", "CMakeLists.txt", "kitpin.toml", "main.hip"]
    );
    assert!(
        sandbox
            .read("my app/CMakeLists.txt")
            .contains("project(app ")
    );
    assert!(!sandbox.read("my app/kitpin.toml").contains("gfx"));
    sandbox
        .ok("kitpin -C 'my app' install --gpu gfx90a --dry-run")
        .says("rocm 10.2");
}

#[cfg(target_arch = "x86_64")]
#[test]
fn comments_strings_and_odd_bytes_neither_hide_hip_nor_add_it() {
    let sandbox = machine(&[0, 110000]);
    let rows: [(&[u8], bool); 6] = [
        (b"message(\"see #12\")\nfind_package(hip)\n", true),
        (
            b"project(p DESCRIPTION \"Codec (fast)\" LANGUAGES CXX HIP)\n",
            true,
        ),
        (b"# Ren\xe9\nfind_package(hip)\n", true),
        (
            b"# Old line ends\rproject(p CXX)\rfind_package(hip)\r",
            true,
        ),
        (
            b"project(p DESCRIPTION \"A hip library\" LANGUAGES CXX)\n",
            false,
        ),
        (
            b"#[=[ ]]\nfind_package(hip)\n]=]\nmessage([[) find_package(hip)]])\n",
            false,
        ),
    ];
    for (text, has_hip) in rows {
        sandbox.write("CMakeLists.txt", text);
        let made = sandbox.ok("rm -f kitpin.toml && kitpin init");
        assert_eq!(
            sandbox.read("kitpin.toml").contains("rocm"),
            has_hip,
            "{}\n{made}",
            text.escape_ascii()
        );
    }
}

#[test]
fn it_names_the_files_that_it_could_not_follow() {
    let sandbox = machine(&[]);
    sandbox.write(
        "CMakeLists.txt",
        "include(GNUInstallDirs)\nadd_subdirectory(${BACKEND})\n",
    );
    let place = "CMakeLists.txt:2: `add_subdirectory(${BACKEND})` depends on a value that only running CMake would tell";
    let made = sandbox.ok("kitpin init --json");
    made.says("warning: kitpin could not follow").says(place);
    assert_eq!(made.json()["not-followed"], serde_json::json!([place]));
}

#[test]
fn without_cmakelists_a_folder_with_files_gets_an_empty_project() {
    let sandbox = machine(&[]);
    sandbox.write("Makefile", "");
    sandbox
        .ok("kitpin init && kitpin init bare --bare")
        .says("kitpin add PACKAGE")
        .says("the new project lies inside the project");
    assert_eq!(
        listing(&sandbox.project),
        ["Makefile", "bare/kitpin.toml", "kitpin.toml"]
    );
    assert_eq!(sandbox.read("kitpin.toml"), "schema = 1\n\n[packages]\n");
}
