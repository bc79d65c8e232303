//! What `cmake --install` has installed keeps working after an upgrade and `gc`, and so do copies of the store's files.

use crate::libraries::MINIMUM;
use crate::sealed_builds::{export, workshop};
use crate::support::{AS_A_USER, Sandbox};

/// A store of its own, with the shared library `top`, which loads `base`.
fn with_shared_libraries(value: u32) -> Sandbox {
    let mut sandbox = workshop();
    sandbox.next_store("own store");
    use_base(&sandbox, value);
    sandbox
}

fn use_base(sandbox: &Sandbox, value: u32) {
    let shared = |name: &str, needs: &[&str], code: &str| {
        let finds = needs
            .iter()
            .map(|need| format!("find_package({need} REQUIRED)\n"))
            .collect::<String>();
        let lists = format!(
            "{MINIMUM}\nproject({name} C)\n{finds}add_library({name} SHARED a.c)\ntarget_link_libraries({name} PRIVATE {})\n{}",
            needs.join(" "),
            export(name, needs)
        );
        sandbox.library(
            &format!("{name}{value}"),
            &[("CMakeLists.txt", &lists), ("a.c", code)],
        )
    };
    let base = shared(
        "base",
        &[],
        &format!("int base(void) {{ return {value}; }}"),
    );
    let top = shared(
        "top",
        &["base"],
        "int base(void);\nint top(void) { return base() + 100; }",
    );
    sandbox.packages(&format!(
        "base = {{ url = '{base}' }}\ntop = {{ url = '{top}', needs = 'base' }}"
    ));
    sandbox.ok("kitpin install --yes");
}

#[test]
fn gc_keeps_a_prefix_for_as_long_as_an_installed_file_needs_it() {
    let sandbox = with_shared_libraries(1);
    sandbox.write(
        "app/main.c",
        "#include <stdio.h>\nint top(void);\nint main(void) { printf(\"%d\", top()); }",
    );
    sandbox.write(
        "app/CMakeLists.txt",
        "add_executable(app main.c)\ntarget_link_libraries(app top)\ninstall(TARGETS app COMPONENT programs)",
    );
    // With so old a version, CMake installs a subdirectory after the top one.
    sandbox.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.10)\nproject(p C)\nfind_package(top REQUIRED)\nadd_subdirectory(app)\n\
        install(FILES CMakeLists.txt DESTINATION share)",
    );
    // The search path names only `top`, and kitpin is not on PATH.
    let lib = sandbox.prefix("top").join("lib");
    sandbox.build(&format!("'-DCMAKE_INSTALL_RPATH={}'", lib.display()));
    let [old_cmake, cmake] = sandbox.cmakes();
    sandbox.ok(&format!(
        "{old_cmake} --install build --prefix '../first place' && {} --install build --component programs --prefix /opt/p",
        cmake.replace("env -i", "env -i DESTDIR=../stage")
    ));
    let programs = ["first place/bin/app", "stage/opt/p/bin/app"];

    use_base(&sandbox, 2);
    for program in programs {
        sandbox.ok("kitpin gc --yes");
        assert_eq!(sandbox.stored("prefixes").len(), 4);
        assert_eq!(sandbox.ok(&format!("env -i '../{program}'")).stdout, "101");
        sandbox
            .ok("kitpin gc --holders")
            .says(program)
            .omits("CMakeLists.txt");
        sandbox.ok(&format!("rm '../{program}'"));
    }
    sandbox.ok("kitpin gc --yes");
    assert_eq!(sandbox.stored("prefixes").len(), 2);
    assert!(!sandbox.stored("roots").concat().contains(".installed"));

    // A store that cannot take the record stops no install.
    sandbox
        .ok(&format!(
            "chmod a-w \"$KITPIN_HOME/roots\" && {AS_A_USER} {cmake} --install build --prefix ../last; code=$?; chmod u+w \"$KITPIN_HOME/roots\"; exit $code"
        ))
        .says("may remove libraries that the installed files need");
}

#[test]
fn a_project_that_copies_the_stores_files_with_their_modes_builds_twice() {
    let sandbox = crate::kit("cmake@4.4 ninja protobuf@21.12");
    sandbox.write("main.c", "int main(void) {}");
    sandbox.lists(
        "project(p C)
        set(file ${KITPIN_PROTOBUF_PREFIX}/include/google/protobuf/any.proto)
        file(COPY ${KITPIN_PROTOBUF_PREFIX}/include/google/protobuf/io DESTINATION folder)
        configure_file(${file} copied COPYONLY)
        configure_file(${file} configured)
        file(COPY_FILE ${file} ${CMAKE_BINARY_DIR}/by-file)
        file(GENERATE OUTPUT generated INPUT ${file})
        add_custom_target(always ALL ${CMAKE_COMMAND} -E copy ${file} by-command
          COMMAND ${CMAKE_COMMAND} -E copy_directory ${KITPIN_PROTOBUF_PREFIX}/include/google/protobuf/io by-directory)
        add_executable(app main.c)
        target_link_libraries(app -Wl,--no-as-needed protobuf)
        install(TARGETS app)
        install(DIRECTORY ${CMAKE_BINARY_DIR}/folder DESTINATION share USE_SOURCE_PERMISSIONS)
        kitpin_install_runtime(TARGETS app)",
    );
    let cmake = format!("{AS_A_USER} kitpin run -- cmake");
    for flag in ["", "--fresh"] {
        sandbox.ok(&format!(
            "{cmake} -B build -G Ninja {flag} && {cmake} --build build && CMAKE_INSTALL_ALWAYS=1 {cmake} --install build --prefix ../out"
        ));
    }
    let shipped = sandbox
        .ok("find ../out/lib -type f -name 'libprotobuf*' -perm -u+wx")
        .stdout;
    assert_eq!(shipped.lines().count(), 1);
}
