//! Debug and Release each have their own files, whichever way a project finds them.

use super::MINIMUM;
use crate::sealed_builds::{export, workshop};
use crate::support::{Sandbox, listing};

/// In Debug the struct has one more field by each of three means, and the library has another name.
fn record_library(sandbox: &Sandbox, options: &str) {
    let lists = format!(
        "{MINIMUM}\nproject(record C)\nadd_library(record record.c)
        if(CMAKE_BUILD_TYPE STREQUAL Debug)\nset(GENERATED 1)\nset_target_properties(record PROPERTIES DEBUG_POSTFIX -checked)
        if(DEFINES)\ntarget_compile_definitions(record PUBLIC DEFINED)\nendif()\nendif()
        configure_file(record.h.in record.h)\nconfigure_file(record.pc.in record.pc @ONLY)
        target_include_directories(record PUBLIC $<BUILD_INTERFACE:${{CMAKE_BINARY_DIR}}> $<INSTALL_INTERFACE:include>)
        install(FILES ${{CMAKE_BINARY_DIR}}/record.h TYPE INCLUDE)
        install(FILES ${{CMAKE_BINARY_DIR}}/record.pc DESTINATION lib/pkgconfig)\n{}",
        export("record", &[])
    );
    let header = "#cmakedefine GENERATED\nstruct record {\n#ifdef GENERATED\nint a;\n#endif\n#ifdef DEFINED\nint b;\n#endif
        #ifndef NDEBUG\nint c;\n#endif\nint value, end[3]; };\nstruct record *make(void);\n";
    let code = "#include <record.h>\nstruct record *make(void) { static struct record one;
        #ifdef NDEBUG\none.value = 7;\n#else\none.value = -7;\n#endif\nreturn &one; }\n";
    let pc = "prefix=@CMAKE_INSTALL_PREFIX@\nName: record\nDescription: record\nVersion: 1\nCflags: -I${prefix}/include\nLibs: -L${prefix}/lib -lrecord\n";
    let files = [
        ("CMakeLists.txt", &*lists),
        ("record.h.in", header),
        ("record.c", code),
        ("record.pc.in", pc),
    ];
    let url = sandbox.library("record", &files);
    sandbox.packages(&format!(
        "record = {{ url = '{url}', options = {{ {options} }} }}"
    ));
    sandbox.write("main.c", "#include <record.h>\n#include <stdio.h>\nint main(void) { printf(\"%d \", make()->value); }\n");
}

const BY_PACKAGE: &str = "find_package(record REQUIRED)\nadd_executable(package main.c)\ntarget_link_libraries(package record)";
const OTHER_WAYS: &str = "find_library(LIBRARY record REQUIRED)\nfind_path(HEADERS record.h REQUIRED)
    add_executable(searched main.c)\ntarget_link_libraries(searched ${LIBRARY})\ntarget_include_directories(searched PRIVATE ${HEADERS})
    find_package(PkgConfig REQUIRED)\npkg_check_modules(pc REQUIRED IMPORTED_TARGET record)
    add_executable(pc main.c)\ntarget_link_libraries(pc PkgConfig::pc)
    add_executable(flags main.c)\ntarget_link_libraries(flags -lrecord)
    set_target_properties(flags PROPERTIES COMPILE_FLAGS \"-I'${HEADERS}'\" LINK_FLAGS \"-L'${KITPIN_RECORD_PREFIX}/lib'\")
    add_library(own STATIC IMPORTED)\nfile(GLOB file ${KITPIN_RECORD_PREFIX}/lib/librecord.*)\nset_property(TARGET own PROPERTY IMPORTED_LOCATION ${file})
    add_executable(own_target main.c)\ntarget_link_libraries(own_target own)\nstring(APPEND CMAKE_C_FLAGS \" -I'${KITPIN_RECORD_PREFIX}/include'\")
    add_executable(named main.c)\ntarget_link_libraries(named -lrecord)";

/// Builds with the kit's CMake, and returns what all the programs in a folder print.
#[track_caller]
fn values(sandbox: &Sandbox, configure: &str, build: &str, folder: &str) -> String {
    let run = format!(
        "for name in package searched pc flags own_target named; do [ ! -e {folder}/$name ] || env -i {folder}/$name; done"
    );
    sandbox
        .ok(&format!("kitpin run -- cmake -B build {configure} >&2 && kitpin run -- cmake --build build {build} >&2 && {run}"))
        .stdout
}

#[track_caller]
fn assert_each_type_gets_its_own(sandbox: &Sandbox, programs: usize) {
    let [debug, release] = ["-7 ", "7 "].map(|value| value.repeat(programs));
    for (build_type, wanted) in [("Debug", &debug), ("", &release), ("debug", &debug)] {
        let configure = format!("-G Ninja -DCMAKE_BUILD_TYPE={build_type}");
        assert_eq!(
            values(sandbox, &configure, "", "build"),
            *wanted,
            "{build_type}"
        );
    }
    sandbox.ok("rm -r build");
    for (config, wanted) in [
        ("Debug", &debug),
        ("Release", &release),
        ("RelWithDebInfo", &release),
    ] {
        let found = values(
            sandbox,
            "-G 'Ninja Multi-Config'",
            &format!("--config {config}"),
            &format!("build/{config}"),
        );
        assert_eq!(found, *wanted, "{config} among several");
    }
    sandbox.ok("rm -r build");
}

#[test]
fn every_way_of_finding_a_library_gives_the_files_of_the_build_type() {
    let sandbox = workshop();
    for options in ["", "BUILD_SHARED_LIBS = true"] {
        record_library(&sandbox, options);
        sandbox.ok("kitpin install --yes");
        sandbox.lists(&format!("project(p C)\n{BY_PACKAGE}\n{OTHER_WAYS}"));
        assert_each_type_gets_its_own(&sandbox, 6);
    }
}

#[test]
fn the_definitions_of_a_package_follow_the_build_type_even_if_that_is_set_late() {
    let sandbox = workshop();
    record_library(&sandbox, "DEFINES = true");
    sandbox.ok("kitpin install --yes");
    sandbox.lists(&format!(
        "project(p C)\nset(CMAKE_MAP_IMPORTED_CONFIG_DEBUG Release)\n{BY_PACKAGE}"
    ));
    assert_each_type_gets_its_own(&sandbox, 1);
    for (given, forced, wanted) in [("", "Debug", "-7 "), ("Debug", "Release", "7 ")] {
        sandbox.lists(&format!(
            "project(p C)\n{BY_PACKAGE}\nset(CMAKE_BUILD_TYPE {forced})"
        ));
        let configure = format!("--fresh -G 'Unix Makefiles' -DCMAKE_BUILD_TYPE={given}");
        assert_eq!(values(&sandbox, &configure, "", "build"), wanted);
    }
}

#[test]
fn release_alone_serves_a_debug_project() {
    let sandbox = workshop();
    record_library(&sandbox, "DEFINES = true");
    let packages = sandbox.read("kitpin.toml");
    let set = |types: &str| {
        sandbox.write(
            "kitpin.toml",
            format!("{packages}[settings]\nbuild-types = {types}\n"),
        )
    };
    set("[]");
    sandbox
        .refused("kitpin install --yes")
        .says("`build-types` is empty");
    set("['RelWithDebInfo']");
    sandbox
        .refused("kitpin install --yes")
        .says("Debug")
        .says("Release");
    set("['Release']");
    sandbox
        .ok("kitpin install --yes")
        .says("(Release)")
        .omits("(Debug)");
    assert!(
        listing(&sandbox.prefix("record"))
            .iter()
            .all(|file| !file.starts_with("debug"))
    );
    sandbox.lists(&format!("project(p C)\n{BY_PACKAGE}\n{OTHER_WAYS}"));
    assert_eq!(
        values(&sandbox, "-G Ninja -DCMAKE_BUILD_TYPE=Debug", "", "build"),
        "7 ".repeat(6)
    );

    let sysroot = crate::cached("winsysroot");
    sandbox.ok(&format!(
        "kitpin install --yes clang-cl@21 {} --winsysroot '{}'",
        crate::windows::TARGET,
        sysroot.display()
    ));
    sandbox.lists(&format!("project(p C)\n{BY_PACKAGE}"));
    sandbox
        .fails("kitpin run -- cmake --fresh -B build -G Ninja -DCMAKE_BUILD_TYPE=Debug")
        .says("a Debug build has another MSVC runtime than record");
    sandbox.build("--fresh -DCMAKE_BUILD_TYPE=RelWithDebInfo");
}

#[test]
fn a_build_in_the_source_folder_does_not_reach_the_other_type() {
    let sandbox = workshop();
    sandbox.packages("");
    let lists = format!(
        "{MINIMUM}\nproject(p NONE)\nadd_custom_target(a ALL make -C ${{CMAKE_SOURCE_DIR}} TYPE=$<CONFIG>)\ninstall(FILES type TYPE DATA)"
    );
    let url = sandbox.library(
        "typed",
        &[
            ("CMakeLists.txt", &lists),
            ("Makefile", "type:\n\techo $(TYPE) >$@\n"),
        ],
    );
    sandbox.ok(&format!("kitpin install --yes '{url}'"));
    let types = ["share/type", "debug/share/type"]
        .map(|file| sandbox.read(sandbox.prefix("typed").join(file)));
    assert_eq!(types, ["Release\n", "Debug\n"]);
}

#[test]
fn a_release_without_ndebug_has_headers_without_it() {
    let sandbox = workshop();
    record_library(&sandbox, "CMAKE_C_FLAGS_RELEASE = '-O2'");
    sandbox.ok("kitpin install --yes");
    sandbox.lists(&format!("project(p C)\n{BY_PACKAGE}"));
    assert_eq!(
        values(&sandbox, "-G Ninja -DCMAKE_BUILD_TYPE=Release", "", "build"),
        "-7 "
    );
}

#[test]
fn a_build_with_a_type_of_its_own_takes_the_files_of_the_build_that_links_it() {
    let sandbox = workshop();
    record_library(&sandbox, "DEFINES = true");
    let code = "#include <record.h>\nint value(void) { return make()->value; }\n";
    let lists = "set(CMAKE_BUILD_TYPE Release)\nfind_package(record REQUIRED)";
    let url = sandbox.c_library("forcing", lists, &["record"], code);
    sandbox.ok(&format!("kitpin install --yes '{url}' --needs record"));
    let uses = "find_package(forcing REQUIRED)\ntarget_link_libraries(app forcing)";
    assert_eq!(
        sandbox.value_of(
            "value()",
            "int value(void);",
            uses,
            "-DCMAKE_BUILD_TYPE=Debug"
        ),
        "-7"
    );

    sandbox.write("part/part.c", code);
    sandbox.write(
        "part/CMakeLists.txt",
        format!("{MINIMUM}\nproject(part C)\nfind_package(record REQUIRED)\nadd_library(part part.c)\ntarget_link_libraries(part record)"),
    );
    let uses = "find_package(record REQUIRED)\ninclude(ExternalProject)
        ExternalProject_Add(part SOURCE_DIR ${CMAKE_SOURCE_DIR}/part BINARY_DIR part INSTALL_COMMAND \"\" BUILD_BYPRODUCTS part/libpart.a)
        target_link_libraries(app ${CMAKE_BINARY_DIR}/part/libpart.a record)";
    assert_eq!(
        sandbox.value_of(
            "value()",
            "int value(void);",
            uses,
            "-DCMAKE_BUILD_TYPE=Debug"
        ),
        "-7"
    );
}

#[test]
fn pkg_config_links_a_library_that_is_built_only_for_debug_under_another_name() {
    let sandbox = workshop();
    let lists = "set(CMAKE_DEBUG_POSTFIX d)
        file(WRITE base.pc \"Name: base\\nDescription: base\\nVersion: 1\\nLibs: -lbase\")
        install(FILES base.pc DESTINATION lib/pkgconfig)";
    let url = sandbox.c_library("base", lists, &[], "int base(void) { return 0; }");
    sandbox.packages(&format!(
        "base.url = '{url}'\n[settings]\nbuild-types = ['Debug']"
    ));
    sandbox.write(
        "main.c",
        "int base(void);\nint main(void) { return base(); }\n",
    );
    sandbox.ok("kitpin install --yes && kitpin run -- sh -c 'cc main.c $(pkg-config --libs-only-l base)' && ./a.out");
}
