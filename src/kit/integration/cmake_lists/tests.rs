//! Tests small projects, and what is read from them.

use super::{CmakeLists, FILE};
use crate::error::join;

/// `others` lie beside the top `CMakeLists.txt`.
fn read(top: &str, others: &[(&str, &str)]) -> CmakeLists {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [(FILE, top)].iter().chain(others) {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    CmakeLists::of(folder.path())
}

#[test]
fn the_ordinary_ways_of_including_a_file_are_followed() {
    let others = [
        ("cmake/Deps.cmake", "find_package(deps)"),
        (
            "cmake/Outer.cmake",
            "include(${CMAKE_CURRENT_LIST_DIR}/Deps.cmake)\nadd_subdirectory(a)",
        ),
        ("cmake/FindCodec.cmake", "find_package(inner)"),
        (
            "a/CMakeLists.txt",
            "find_package(a)\nset(FROM_A b PARENT_SCOPE)\nset(DIR nowhere)",
        ),
        ("b/CMakeLists.txt", "find_package(b)"),
        (
            "my lib/CMakeLists.txt",
            "project(lib)\ninclude(${PROJECT_SOURCE_DIR}/../cmake/Deps.cmake)",
        ),
    ];
    for (top, finds) in [
        ("include(cmake/Deps.cmake)", "deps"),
        ("include(cmake/Outer.cmake)", "a, deps"),
        (
            "list(APPEND CMAKE_MODULE_PATH \"${CMAKE_SOURCE_DIR}/cmake\")\ninclude(Deps)",
            "deps",
        ),
        (
            "set(CMAKE_MODULE_PATH ${CMAKE_MODULE_PATH} ${CMAKE_CURRENT_SOURCE_DIR}/cmake/)\nfind_package(Codec)",
            "codec, inner",
        ),
        (
            "project(Top)\ninclude(${${PROJECT_NAME}_SOURCE_DIR}/cmake/Deps.cmake)",
            "deps",
        ),
        (
            "add_subdirectory(\"my lib\")\nadd_subdirectory(my\\ lib)",
            "deps",
        ),
        (
            "set(DIR b)\nadd_subdirectory(a)\nadd_subdirectory(${DIR} out)",
            "a, b",
        ),
        ("add_subdirectory(a)\nadd_subdirectory(${FROM_A})", "a, b"),
        ("set(DIR a)\nset(DIR b)\nadd_subdirectory(${DIR})", "b"),
        (
            "set(DIR a CACHE PATH \"A folder\")\nadd_subdirectory(${DIR})",
            "a",
        ),
        (
            "if(X)\nset(DIR a)\nelse()\nset(DIR b)\nendif()\nadd_subdirectory(${DIR})",
            "a, b",
        ),
        (
            "set(DIRS a)\nforeach(dir IN LISTS DIRS ITEMS b)\nadd_subdirectory(${dir})\nendforeach()",
            "a, b",
        ),
        (
            "if(FALSE)\nif(X)\nelse()\nadd_subdirectory(a)\nendif()\nelse()\nadd_subdirectory(b)\nendif()",
            "b",
        ),
        (
            "include(CTest)\ninclude(FindPkgConfig)\ninclude(local.cmake OPTIONAL)\ninclude(CMakeLists.txt)",
            "",
        ),
    ] {
        let lists = read(top, &others);
        assert_eq!(
            (&*join(&lists.finds), lists.not_followed()),
            (finds, &[][..]),
            "{top}"
        );
    }
}

#[test]
fn only_a_language_of_project_counts_as_one() {
    for (top, has_hip) in [
        ("project(p CXX HIP)", true),
        (
            "set(LANGS C HIP)\nproject(p VERSION ${V} LANGUAGES ${LANGS})",
            true,
        ),
        ("enable_language(HIP)", true),
        ("project(HIP)", false),
        (
            "project(p DESCRIPTION HIP HOMEPAGE_URL hip LANGUAGES C)",
            false,
        ),
        ("# a comment\rproject(p HIP)\nproject(p C)\n", false),
    ] {
        let lists = read(top, &[]);
        assert_eq!(
            (lists.has_hip_language, lists.not_followed()),
            (has_hip, &[][..]),
            "{top}"
        );
    }
}

#[test]
fn what_cannot_be_followed_is_named_with_its_place() {
    let doubling = format!(
        "set(A a)\n{}include(${{A}})",
        "set(A ${A}${A})\n".repeat(80)
    );
    let huge = "#".repeat(9 << 20);
    for (top, words) in [
        (
            "add_subdirectory(gone)",
            "CMakeLists.txt:1: `add_subdirectory(gone)` names a file that was not found",
        ),
        (
            "\ninclude(ROCMSetupVersion)",
            "CMakeLists.txt:2: `include(ROCMSetupVersion)` names a file",
        ),
        (
            "set(X a)\ninclude($ENV{X}/x.cmake)",
            "only running CMake would tell",
        ),
        (
            "macro(need name)\nfind_package(${name} REQUIRED)\nendmacro()",
            ":2: `find_package(${name} ...)` depends",
        ),
        ("enable_language(${GPU})", "only running CMake would tell"),
        (
            "include(cmake/broken.cmake)",
            "cmake/broken.cmake:2: this quote is never closed",
        ),
        ("project(p)\rproject(q)\r", "its lines end in CR alone"),
        (&doubling, "only running CMake would tell"),
        (&huge, "larger than the limit of 8 MiB"),
    ] {
        let lists = read(top, &[("cmake/broken.cmake", "\nmessage(\")")]);
        assert!(
            matches!(lists.not_followed(), [only] if only.contains(words)),
            "{top:.80}: {lists:?}"
        );
    }
}

#[test]
fn fuzz_cmake_lists() {
    let seeds = [
        "#[=[ a ]=]\nproject(p DESCRIPTION \"é \\\" (x)\" HIP)\nset(A a\\;b -D=\"c d\"$(E) CACHE PATH [[x]])\ninclude(${A${B}})",
        "if((0))\nforeach(x IN LISTS A ITEMS b)\nlist(INSERT A 0 ${x})\nfind_package(${x} 1 EXACT)\nendforeach()\nendif()",
    ];
    crate::mutate::texts(&seeds, |text| assert!(read(text, &[]).has_file()));
}
