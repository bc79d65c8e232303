//! Prebuilt protobuf, in both of CMake's modes and with both compilers.

use crate::support::Sandbox;
use crate::{cached, hip_kit, kit, matrix};

/// One program in config mode, and one in module mode from a subdirectory with old ways.
pub fn write_project(sandbox: &Sandbox, version: &str) {
    sandbox.write("note.proto", "syntax = \"proto3\";\nimport \"google/protobuf/timestamp.proto\";\nmessage Note { string text = 1; google.protobuf.Timestamp at = 2; }\n");
    let main = "#include \"note.pb.h\"\n#include <cstdio>\nint main() { Note a, b; delete static_cast<google::protobuf::MessageLite &>(a).New(); a.set_text(\"round trip\"); \
        if (!b.ParseFromString(a.SerializeAsString())) return 1; std::puts(std::string(b.text()).c_str()); }\n";
    sandbox.write("main.cpp", main);
    sandbox.lists(&format!(
        "project(p CXX)
add_subdirectory(old)
find_package(protobuf {version} CONFIG REQUIRED)
add_executable(config main.cpp note.proto)
protobuf_generate(TARGET config)
target_include_directories(config PRIVATE ${{CMAKE_BINARY_DIR}})
target_link_libraries(config protobuf::libprotobuf)"
    ));
    sandbox.write(
        "old/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.10)
set(CMAKE_MODULE_PATH ${CMAKE_CURRENT_SOURCE_DIR})
set(CMAKE_PREFIX_PATH /usr)
find_package(Protobuf 3.12 REQUIRED)
message(STATUS \"Protobuf_VERSION ${Protobuf_VERSION}.\")
protobuf_generate_cpp(sources headers ../note.proto)
add_executable(module ../main.cpp ${sources})
target_include_directories(module PRIVATE ${PROTOBUF_INCLUDE_DIRS} ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(module ${PROTOBUF_LIBRARIES})",
    );
}

#[test]
fn every_release_works_in_both_modes_with_rocms_clang() {
    let older = [
        ("21.12", "3.21.12"),
        ("29.3", "5.29.3"),
        ("31.1", "6.31.1"),
        ("33.5", "6.33.5"),
    ];
    for (release, library) in matrix([("35.1", "7.35.1")], older) {
        let sandbox = hip_kit(&format!("protobuf@{library}"));
        write_project(&sandbox, release);
        sandbox
            .build("-DCMAKE_CXX_FLAGS=-O0")
            .says(&format!("Protobuf_VERSION {library}."))
            .omits("CMake Warning");
        assert_eq!(
            sandbox
                .ok("env -i build/config && env -i build/old/module && kitpin audit build")
                .stdout,
            "round trip\n".repeat(2),
            "{release}"
        );
    }
}

#[test]
fn a_debug_program_can_use_the_prebuilt_abseils_mutex() {
    for release in matrix(["31.1"], ["29.3", "33.5", "35.1"]) {
        let sandbox = hip_kit(&format!("protobuf@{release}"));
        sandbox.lists("project(p CXX)\nfind_package(Protobuf REQUIRED)\nadd_executable(app main.cpp)\ntarget_link_libraries(app protobuf::libprotobuf)");
        sandbox.write(
            "main.cpp",
            "#include <absl/synchronization/mutex.h>\nint main() { absl::Mutex mutex; mutex.AssertNotHeld(); }\n",
        );
        sandbox.build("-DCMAKE_BUILD_TYPE=Debug");
        sandbox.ok("build/app");
    }
}

#[test]
fn a_wish_for_static_libraries_is_told_how_to_get_them() {
    let sandbox = hip_kit("protobuf@31.1");
    sandbox.lists("project(p CXX)\nfind_package(Protobuf REQUIRED)");
    sandbox.build("").omits("--from-source");
    sandbox
        .build("-DProtobuf_USE_STATIC_LIBS=ON")
        .says("`kitpin install --from-source protobuf`");
}

#[test]
fn it_works_with_the_systems_compiler_and_the_oldest_cmake() {
    for release in matrix(["21.12"], ["33.5"]) {
        let sandbox = kit(&format!("protobuf@{release}"));
        write_project(&sandbox, release);
        let cmake = cached("cmake-3.25/bin/cmake").display().to_string();
        sandbox
            .ok(&format!(
                "{cmake} -B build --toolchain .kitpin/toolchain.cmake && {cmake} --build build -j2"
            ))
            .says("GNU")
            .omits("CMake Warning");
        sandbox
            .ok("build/config && build/old/module && kitpin doctor && kitpin run -- sh -c '\"$PROTOC\" --version'")
            .says(release);
        write_project(&sandbox, "34");
        sandbox
            .fails(&format!("{cmake} build"))
            .says("compatible with requested version \"34\"");
    }
}
