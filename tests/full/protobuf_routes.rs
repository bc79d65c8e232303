//! Every way in which a project reaches protobuf gives one whole release.

use crate::protobuf::write_project;
use crate::support::Sandbox;
use crate::{hip_kit, kit, matrix};

/// The generated code is compiled once, as `objects`. Each route is a directory that links it its own way.
fn write_routes(sandbox: &Sandbox, routes: &[(&str, &str)]) {
    write_project(sandbox, "");
    sandbox.ok("kitpin run -- protoc --cpp_out=. note.proto");
    let mut lists = String::from(
        "project(p CXX)
add_library(objects OBJECT main.cpp note.pb.cc)
target_include_directories(objects SYSTEM PRIVATE ${KITPIN_PROTOBUF_PREFIX}/include)",
    );
    for (name, lines) in routes {
        let program = format!("add_executable({name} $<TARGET_OBJECTS:objects>)");
        sandbox.write(
            format!("{name}/CMakeLists.txt"),
            format!("{program}\n{}\n", lines.replace("APP", name)),
        );
        lists += &format!("\nadd_subdirectory({name})");
    }
    sandbox.lists(&lists);
}

#[test]
fn the_older_routes_all_link_in_debug() {
    let sandbox = hip_kit("protobuf@31.1");
    let routes = [
        (
            "file",
            "find_package(Protobuf REQUIRED)\nfile(SIZE ${Protobuf_LIBRARY} size)\ntarget_link_libraries(APP ${Protobuf_LIBRARY})",
        ),
        (
            "configs",
            "find_package(Protobuf)\ntarget_link_libraries(APP debug ${Protobuf_LIBRARY_DEBUG} optimized ${PROTOBUF_LIBRARY})",
        ),
        (
            "included",
            "include(FindProtobuf)\ntarget_link_libraries(APP ${PROTOBUF_LIBRARIES})",
        ),
        (
            "rooted",
            "include(${CMAKE_ROOT}/Modules/FindProtobuf.cmake)\nfind_package(Protobuf)\ntarget_link_libraries(APP protobuf::libprotobuf)",
        ),
        (
            "searched",
            "find_library(WIRE protobuf)\nadd_library(wire INTERFACE)\ntarget_link_libraries(wire INTERFACE ${WIRE})\ntarget_link_libraries(APP wire)",
        ),
        ("named", "target_link_libraries(APP -lprotobuf)"),
        (
            "listed",
            "find_package(PkgConfig)\npkg_check_modules(PB REQUIRED protobuf)\ntarget_link_libraries(APP ${PB_LIBRARIES})",
        ),
    ];
    write_routes(&sandbox, &routes);
    let [oldest, newest] = sandbox.cmakes();
    for cmake in matrix([oldest], [newest]) {
        sandbox
            .ok(&format!("{cmake} --fresh -B build -DCMAKE_BUILD_TYPE=Debug --toolchain .kitpin/toolchain.cmake && {cmake} --build build -j2"))
            .omits("kitpin:");
        for (name, _) in routes {
            sandbox
                .ok(&format!("env -i build/{name}/{name}"))
                .says("round trip");
        }
    }
}

#[test]
fn a_projects_own_protobuf_is_followed_whole_or_stopped() {
    let sandbox = kit("protobuf@31.1 cmake@4.4 ninja");
    sandbox.lists(
        "project(p CXX)
include(FetchContent)
FetchContent_Declare(Protobuf SOURCE_DIR ${CMAKE_SOURCE_DIR}/own OVERRIDE_FIND_PACKAGE)
find_package(Protobuf 99 REQUIRED)
file(GENERATE OUTPUT used CONTENT \"${Protobuf_PROTOC_EXECUTABLE} ${Protobuf_INCLUDE_DIRS}\")",
    );
    sandbox.write("own/main.cpp", "int main() {}\n");
    let library = "add_library(libprotobuf main.cpp)\nadd_library(protobuf::libprotobuf ALIAS libprotobuf)\n\
        target_include_directories(libprotobuf PUBLIC src)\n";
    sandbox.write("own/CMakeLists.txt", library);
    sandbox
        .fails("kitpin run -- cmake -B build")
        .says("its own protobuf library but no protoc");
    sandbox.write(
        "own/CMakeLists.txt",
        format!("{library}add_executable(protoc main.cpp)\nadd_executable(protobuf::protoc ALIAS protoc)\n"),
    );
    sandbox
        .ok("kitpin run -- cmake -B build >log && cat build/used")
        .says("protobuf-build/protoc")
        .says("own/src")
        .omits("prefixes");

    sandbox.lists(
        "project(p CXX)
add_library(absl::base INTERFACE IMPORTED)
set_property(TARGET absl::base PROPERTY INTERFACE_INCLUDE_DIRECTORIES /their/abseil)
add_library(absl::strings INTERFACE IMPORTED)
find_package(Protobuf REQUIRED)",
    );
    sandbox
        .fails("kitpin run -- cmake -B other")
        .says("absl::base has its headers in /their/abseil");
}
