//! Source builds, cache entries and bundles are the same without any setting.

use super::{STAMPED, Twins};
use crate::cached;
use crate::libraries::MINIMUM;
use crate::sealed_builds::workshop;
use crate::windows::TARGET;

/// A shared library, a program that loads it, and a text file and an archive that name their prefix.
const TOP: &str = r#"project(top C CXX)
find_package(stamp REQUIRED)
set(CMAKE_WINDOWS_EXPORT_ALL_SYMBOLS ON)
add_library(top SHARED top.cpp)
target_link_libraries(top PRIVATE stamp)
add_executable(tool tool.c)
target_link_libraries(tool top)
install(TARGETS top tool)
if(UNIX)
  add_library(data data.c)
  target_compile_definitions(data PRIVATE "DATA=\"${CMAKE_INSTALL_PREFIX}/share\"")
  file(WRITE ${CMAKE_BINARY_DIR}/top.pc prefix=${CMAKE_INSTALL_PREFIX})
  install(FILES ${CMAKE_BINARY_DIR}/top.pc TYPE DATA)
  install(TARGETS data)
endif()
if(DEFINED ENV{ROCM_PATH})
  enable_language(HIP)
  target_sources(top PRIVATE k.hip)
endif()"#;

const TOP_SOURCES: [(&str, &str); 4] = [
    (
        "top.cpp",
        "extern \"C\" const char *stamp();\nnamespace { auto own() { return stamp(); } }\nextern \"C\" auto top() { return own(); }\n",
    ),
    (
        "tool.c",
        "int puts(const char *);\nconst char *top(void);\nint main(void) { puts(top()); }\n",
    ),
    ("data.c", "const char *data(void) { return DATA; }\n"),
    (
        "k.hip",
        "#include <hip/hip_runtime.h>\n__global__ void k() {}\n",
    ),
];

fn with_libraries(kit: &str) -> Twins {
    let twins = Twins::of(workshop(), workshop());
    let lists = format!("{MINIMUM}\n{TOP}");
    let files = [&[("CMakeLists.txt", &*lists)], &TOP_SOURCES[..]].concat();
    for sandbox in twins.each() {
        let stamp = sandbox.c_library("stamp", "", &[], STAMPED);
        let top = sandbox.library("top", &files);
        sandbox.packages(&format!(
            "stamp = {{ url = '{stamp}' }}\ntop = {{ url = '{top}', needs = 'stamp' }}"
        ));
    }
    twins.ok(&format!("kitpin install --yes {kit}"));
    twins
}

#[test]
fn two_stores_bundle_the_same_builds() {
    for kit in crate::matrix([""], ["rocm@6.3 --gpu gfx90a"]) {
        let mut twins = with_libraries(kit);
        twins.ok("kitpin bundle bundle --built && ls bundle/top-*.tar.zst");
        twins.assert_same("bundle");
        if !kit.is_empty() {
            continue;
        }
        twins.first.home = twins.first.root.join("third store");
        twins
            .first
            .ok("kitpin install --yes --locked --build-cache bundle && kitpin verify && cd \"$(kitpin path top)\" && env -i bin/tool && cat share/top.pc")
            .says("top 1 (from the build cache)")
            .says("/source/source/stamp.c Jan 1 1980 00:00:00")
            .says("third store/prefixes/top-1-");
    }
}

#[test]
fn libraries_for_windows_are_the_same() {
    let twins = with_libraries(&format!(
        "clang-cl@21 {TARGET} --winsysroot '{}'",
        cached("winsysroot").display()
    ));
    for part in ["stamp)/lib", "top)/lib", "top)/bin"] {
        twins.assert_same(&format!("\"$(kitpin path {part}\""));
    }
}
