//! A library of the project comes ahead of a copy inside a package of the catalog, or the pair is refused.

use crate::libraries::MINIMUM;
use crate::sealed_builds::workshop;
use crate::support::Sandbox;
use crate::support::archive::Tar;

const ROCM: &str = "rocm = \"6.3\"\n[settings]\ngpu-targets = [\"gfx90a\"]";

impl Sandbox {
    /// A library that compiles nothing, and installs these files after `lists`.
    fn library_of_files(&self, name: &str, lists: &str, files: &[(&str, &str)]) -> String {
        let lists = format!(
            "{MINIMUM}\nproject({name} NONE)\n{lists}\ninstall(DIRECTORY files/ DESTINATION .)"
        );
        let paths = Vec::from_iter(files.iter().map(|(path, _)| format!("files/{path}")));
        let mut all = vec![("CMakeLists.txt", lists.as_str())];
        all.extend(
            paths
                .iter()
                .zip(files)
                .map(|(path, (_, text))| (path.as_str(), *text)),
        );
        self.library(name, &all)
    }
}

#[test]
fn a_pinned_cmake_package_beats_rocms_in_the_project_and_in_source_builds() {
    let sandbox = workshop();
    let config = "share/rocmcmakebuildtools/cmake/ROCmCMakeBuildToolsConfig.cmake";
    let tools = sandbox.library_of_files("tools", "", &[(config, "set(ORIGIN pinned)")]);
    let find = "list(PREPEND CMAKE_PREFIX_PATH ${ROCM_PATH})
        find_package(ROCmCMakeBuildTools REQUIRED PATHS ${ROCM_PATH} NO_DEFAULT_PATH)";
    let user = sandbox.library_of_files(
        "user",
        &format!("{find}\nfile(WRITE files/origin \"${{ORIGIN}}\")"),
        &[("include/user.h", "")],
    );
    sandbox.packages(&format!(
        "tools = {{ url = '{tools}' }}\nuser = {{ url = '{user}' }}\n{ROCM}"
    ));
    sandbox
        .refused("kitpin install --yes")
        .says("`user` was built with another `ROCmCMakeBuildTools`")
        .says("`kitpin install user --needs tools`");
    sandbox.ok("kitpin install user --needs tools --yes");
    assert_eq!(
        sandbox.read(sandbox.prefix("user").join("origin")),
        "pinned"
    );

    // ROCm's copy would answer the request for a version, and the pinned one cannot.
    sandbox.lists(&format!(
        "project(p NONE)\n{find}\nfind_package(ROCmCMakeBuildTools 0.1 QUIET)
        message(\"origin ${{ORIGIN}}, versioned ${{ROCmCMakeBuildTools_FOUND}}\")"
    ));
    for cmake in sandbox.cmakes() {
        sandbox
            .ok(&format!(
                "{cmake} --fresh -B build --toolchain .kitpin/toolchain.cmake"
            ))
            .says("origin pinned, versioned 0");
    }
}

const USES_ZLIB: &str = "set(other ${KITPIN_GRPC_PREFIX})
list(PREPEND CMAKE_PREFIX_PATH ${other})
find_package(ZLIB REQUIRED)
find_library(LIBRARY z HINTS ${other}/lib NO_DEFAULT_PATH)
find_file(HEADER zlib.h HINTS ${other}/include NO_CACHE)
find_program(PLUGIN grpc_cpp_plugin)
file(WRITE found \"${ZLIB_INCLUDE_DIRS};${ZLIB_LIBRARIES};${LIBRARY};${HEADER};${PLUGIN}\")
target_include_directories(app PRIVATE ${other}/include)
target_link_directories(app PRIVATE ${other}/lib)
target_link_libraries(app z)";

/// The package's name sorts after gRPC's, and its library is static where gRPC's is shared.
#[test]
fn a_zlib_from_the_projects_manifests_beats_grpcs_on_every_route() {
    let sandbox = workshop();
    sandbox.ok(
        "echo 'int pinned(void) { return 40; }' | cc -xc -c -o ../z.o - && ar rc ../libz.a ../z.o",
    );
    let description = "prefix=${pcfiledir}/../..\nName: zlib\nDescription:\nVersion: 99\n\
        Cflags: -I${prefix}/include\nLibs: -L${prefix}/lib -lz\n";
    let files = Tar::new()
        .file("include/zlib.h", "int pinned(void);\n#define PINNED 2\n")
        .file(
            "lib/libz.a",
            std::fs::read(sandbox.root.join("libz.a")).unwrap(),
        )
        .file("share/pkgconfig/zlib.pc", description)
        .program("bin/grpc_cpp_plugin", "#!/bin/sh\necho pinned plugin\n");
    sandbox.manifest("zlib", "99", &sandbox.artifact("zlib.tar", &files.done()));
    sandbox.packages("grpc = \"1.74\"\nzlib = \"99\"");
    sandbox.ok("kitpin install --yes");

    let value = sandbox.value_of("pinned() + PINNED", "#include <zlib.h>", USES_ZLIB, "");
    assert_eq!(value, "42");
    let zlib = sandbox.prefix("zlib").display().to_string();
    assert_eq!(
        sandbox.read("found").replace(&zlib, ""),
        "/include;/lib/libz.a;/lib/libz.a;/include/zlib.h;/bin/grpc_cpp_plugin"
    );
    sandbox
        .ok("kitpin run -- grpc_cpp_plugin")
        .says("pinned plugin");
    sandbox
        .ok("kitpin run -- pkg-config --modversion zlib")
        .says("99");
    sandbox.write(
        "Makefile",
        "by-make:\n\tcc main.c -o $@ $(shell pkg-config --cflags --libs libcares zlib)\n",
    );
    assert_eq!(
        sandbox.ok("kitpin run -- make -s && ./by-make").stdout,
        "42"
    );
    let meson = sandbox.read(".kitpin/meson.ini");
    assert!(
        meson.contains(&format!("cmake_prefix_path = ['{zlib}', ")),
        "{meson}"
    );
}

#[test]
fn pinned_headers_beat_rocms_in_hip_code() {
    let sandbox = workshop();
    let header = sandbox.library("hsa", &[("include/hsa/hsa.h", "#define PINNED 1\n")]);
    sandbox.packages(&format!("hsa = {{ url = '{header}' }}\n{ROCM}"));
    sandbox.ok("kitpin install --yes");
    sandbox.lists(
        "project(p HIP)\nadd_library(own OBJECT own.hip)
        target_include_directories(own SYSTEM PRIVATE ${ROCM_PATH}/include)",
    );
    sandbox.write("own.hip", "#include <hsa/hsa.h>\nstatic_assert(PINNED);\n");
    sandbox.build("");
    sandbox.ok("kitpin run -- hipcc -fsyntax-only own.hip");
}

#[test]
fn an_abseil_by_another_name_is_refused_by_what_it_installs() {
    let sandbox = workshop();
    let copy = sandbox.library("x", &[("include/absl/base/config.h", "")]);
    sandbox.packages("protobuf = \"31.1\"");
    sandbox.ok("kitpin install --yes");
    sandbox
        .refused(&format!("kitpin install --yes {copy}"))
        .says("`x` cannot be in one kit with `protobuf`")
        .says("`x` is a copy of abseil")
        .says("`find_package(absl)`");
    sandbox.ok(&format!("kitpin install --yes protobuf@21.12 {copy}"));
}
