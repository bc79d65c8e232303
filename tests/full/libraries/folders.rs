//! Libraries that are compiled from folders, and built again after an edit.

use super::MINIMUM;
use crate::sealed_builds::{export, workshop};
use crate::support::{Outcome, Sandbox, snapshot};

const HEADER: &str = "int base(void);\nstatic inline int extra(void) {\n  return 0;\n}\n";

fn base_lists(more: &str) -> String {
    format!(
        "{MINIMUM}\nproject(base C)\nfile(GLOB sources *.c)\nadd_library(base ${{sources}})\n{more}
        target_include_directories(base INTERFACE $<INSTALL_INTERFACE:include>)
        install(FILES base.h DESTINATION include)\n{}",
        export("base", &[])
    )
}

fn base_returns(sandbox: &Sandbox, value: &str) {
    let code = format!("#include \"base.h\"\nint base(void) {{\n  return {value};\n}}\n");
    sandbox.write("../base/base.c", code);
}

/// The program prints what `function` and the header's own return.
fn write_program(sandbox: &Sandbox, function: &str, lists: &str) {
    let code = format!(
        "#include <stdio.h>\n#include <base.h>\nint {function}(void);\n#ifndef MORE\n#define MORE 0\n#endif
        int main(void) {{ printf(\"%d\", {function}() + extra() + MORE); }}\n"
    );
    sandbox.write("main.c", code);
    sandbox.lists(&format!(
        "project(p C)\nadd_executable(app main.c)\n{lists}"
    ));
}

/// Builds with CMake alone, outside the kit's environment, and checks what the program then prints.
#[track_caller]
fn rebuild(sandbox: &Sandbox, folder: &str, value: &str) -> Outcome {
    let built = sandbox.ok(&format!(
        "\"$(kitpin path cmake)/bin/cmake\" --build {folder}"
    ));
    assert_eq!(
        sandbox.ok(&format!("{folder}/app")).stdout,
        value,
        "{}",
        built.text()
    );
    built
}

/// Returns the log of the library's last build.
fn log_of(sandbox: &Sandbox, name: &str) -> String {
    let prefix = sandbox.prefix(name);
    let name = prefix.file_name().unwrap().to_str().unwrap();
    sandbox.read(sandbox.home.join(format!("logs/{name}.log")))
}

#[test]
fn cmake_builds_each_edit_of_a_working_copy_and_no_more() {
    let sandbox = workshop();
    let base = sandbox.c_library("base", "", &[], "int base(void) { return 0; }");
    let code = "#include <base.h>\nint top(void) { return base() + 100 + extra(); }\n";
    let top = sandbox.c_library("top", "find_package(base REQUIRED)", &["base"], code);
    sandbox.packages(&format!(
        "base = {{ url = '{base}' }}\ntop = {{ url = '{top}', needs = ['base'] }}"
    ));
    sandbox.write("../base/CMakeLists.txt", base_lists(""));
    sandbox.write("../base/base.h", HEADER);
    sandbox.write("../base/other.c", "int other;\n");
    base_returns(&sandbox, "1");
    write_program(
        &sandbox,
        "top",
        "find_package(top REQUIRED)\ntarget_link_libraries(app top)",
    );
    sandbox.ok("kitpin lock && kitpin develop base ../base");
    sandbox.build("-DCMAKE_BUILD_TYPE=Debug");
    sandbox.ok("kitpin run -- cmake -B by-make -G 'Unix Makefiles'");
    rebuild(&sandbox, "by-make", "101");
    rebuild(&sandbox, "build", "101")
        .omits("Built base")
        .omits("Linking");

    base_returns(&sandbox, "2");
    let folder = snapshot(&sandbox.root.join("base"));
    rebuild(&sandbox, "build", "102")
        .says("Built base, top again, for Debug")
        .omits("Building C")
        .omits("Configuring");
    let log = log_of(&sandbox, "base");
    assert_eq!(log.matches("Building C object").count(), 1, "{log}");
    assert!(!log.contains("Configuring") && !log_of(&sandbox, "top").contains("Building C"));
    assert_eq!(snapshot(&sandbox.root.join("base")), folder);
    sandbox
        .ok("kitpin status --check")
        .says("but not yet for Release");
    rebuild(&sandbox, "by-make", "102").omits("Building C");

    let real = format!("{}/base/base", sandbox.root.display());
    sandbox
        .ok("gdb -batch -nx -ex 'list base' -ex 'info source' -ex 'list extra' -ex 'info source' build/app")
        .says("return 2;")
        .says(&format!("Located in {real}.c"))
        .says(&format!("Located in {real}.h"));
    base_returns(&sandbox, "unknown");
    sandbox
        .fails("kitpin run -- cmake --build build")
        .says(&format!("{real}.c:3:"));

    // A header reaches the program and the library between, and a new file is found by the glob.
    base_returns(&sandbox, "({ extern int added; added; })");
    sandbox.write("../base/added.c", "int added = 3;\n");
    sandbox.write("../base/base.h", HEADER.replace('0', "10"));
    rebuild(&sandbox, "build", "123");

    // The same build takes up a changed package, and a changed default is not hidden by the library's cache.
    for (more, value) in [(1000, "1123"), (2000, "2123")] {
        let lines = format!(
            "set(MORE {more} CACHE STRING \"\")\ntarget_compile_definitions(base INTERFACE MORE=${{MORE}})"
        );
        sandbox.write("../base/CMakeLists.txt", base_lists(&lines));
        rebuild(&sandbox, "build", value);
    }
    rebuild(&sandbox, "by-make", "2123");

    sandbox.write(
        "../base/added.c",
        "#include </usr/include/zlib.h>\nint added;\n",
    );
    sandbox
        .fails("kitpin run -- cmake --build build")
        .says("zlib.h")
        .says("this machine");
}

#[test]
fn a_folder_may_change_its_build_system_and_survives_a_kill_and_a_second_command() {
    let sandbox = workshop();
    sandbox.packages("base = { path = '../base' }\n[settings]\nbuild-types = ['Release']");
    sandbox.write("../base/base.h", format!("{HEADER}#define base() 1\n"));
    write_program(
        &sandbox,
        "extra",
        "find_package(base REQUIRED)\ntarget_link_libraries(app base::base)",
    );
    sandbox.ok("kitpin install --yes");
    write_program(
        &sandbox,
        "base",
        "find_package(base REQUIRED)\ntarget_link_libraries(app base::base)",
    );

    // This Makefile knows nothing of the header, and can be told to kill kitpin with half an object written.
    let makefile = "libbase.a: base.o other.o\n\t$(AR) rcs $@ $^\nbase.o: base.c
\tif grep -q kill base.c; then : >$@; kill -s KILL $$(cut -d' ' -f4 /proc/$$PPID/stat); sleep 9; fi\n\t$(CC) -c base.c
install:\n\tmkdir -p $(DESTDIR)$(PREFIX)/lib $(DESTDIR)$(PREFIX)/include
\tcp libbase.a $(DESTDIR)$(PREFIX)/lib\n\tcp base.h $(DESTDIR)$(PREFIX)/include\n";
    sandbox.write("../base/Makefile", makefile);
    sandbox.write("../base/other.c", "int other;\n");
    sandbox.write("../base/base.h", HEADER);
    base_returns(&sandbox, "extra() + 1");
    sandbox
        .refused("kitpin install --locked")
        .says("kitpin lock");
    sandbox.ok("kitpin install --yes");
    sandbox.build("");
    sandbox.write("../base/base.h", HEADER.replace('0', "10"));
    rebuild(&sandbox, "build", "21");
    base_returns(&sandbox, "2");
    sandbox.ok("kitpin install & first=$!; kitpin install && wait $first");
    let log = log_of(&sandbox, "base");
    assert!(
        log.contains("-c base.c") && !log.contains("other.c"),
        "{log}"
    );
    rebuild(&sandbox, "build", "12");

    base_returns(&sandbox, "3 /* kill */");
    sandbox.ok("kitpin install; test $? = 137");
    sandbox.fails("kitpin status --check");
    base_returns(&sandbox, "2");
    sandbox.ok("kitpin status --check");
    base_returns(&sandbox, "4");
    rebuild(&sandbox, "build", "14");

    sandbox.ok("rm ../base/Makefile");
    let meson = "project('base', 'c')\nlibrary('base', 'base.c', 'other.c', install: true)\ninstall_headers('base.h')\n";
    sandbox.write("../base/meson.build", meson);
    sandbox.ok("kitpin install --yes");
    sandbox.build("--fresh");
    base_returns(&sandbox, "5");
    rebuild(&sandbox, "build", "15");
    let log = log_of(&sandbox, "base");
    assert_eq!(log.matches("Compiling C object").count(), 1, "{log}");
}

#[test]
fn a_folder_may_start_to_use_hip_and_is_reproducible_in_another_checkout() {
    let mut sandbox = crate::hip_kit("--reproducible");
    let lists = |languages: &str| {
        format!(
            "{MINIMUM}\nproject(base {languages})\nfile(GLOB sources *.c *.hip)\nadd_library(base SHARED ${{sources}})
            install(TARGETS base)\ninstall(FILES base.h DESTINATION include)"
        )
    };
    sandbox.write("base/CMakeLists.txt", lists("C"));
    sandbox.write("base/base.h", HEADER);
    sandbox.write("base/base.c", "int base(void) { return 1; }\n");
    write_program(
        &sandbox,
        "base",
        "find_package(base REQUIRED)\ntarget_link_libraries(app base::base)",
    );
    sandbox.ok(
        "echo \"build-types = ['Debug']\" >>kitpin.toml && kitpin add ./base && cp -r . ../second",
    );
    sandbox.build("-DCMAKE_BUILD_TYPE=Debug");
    sandbox.enter("second");
    sandbox.ok("kitpin install --yes");
    sandbox.build("-DCMAKE_BUILD_TYPE=Debug");
    sandbox.ok("cmp build/app '../my prøject/build/app'");
    sandbox
        .ok("gdb -batch -nx -x .kitpin/gdbinit -ex 'list base' \"$(kitpin path base)/lib/libbase.so\"")
        .says("return 1;");

    let lock = sandbox.read("kitpin.lock");
    sandbox.write("base/CMakeLists.txt", lists("C HIP"));
    sandbox.write(
        "base/kernel.hip",
        "#include <hip/hip_runtime.h>\n__global__ void kernel() {}\n",
    );
    sandbox.ok("kitpin run -- cmake --build build && kitpin install --locked");
    let library = sandbox.prefix("base").join("lib/libbase.so");
    assert_eq!(sandbox.gpus_in(library.to_str().unwrap()), ["gfx90a"]);
    assert_eq!(sandbox.read("kitpin.lock"), lock);
}

#[test]
fn headers_may_gain_a_source_between_two_builds() {
    let sandbox = workshop();
    sandbox.packages("base = { path = '../base' }");
    let inline = HEADER.replace("int base(void);", "static int base(void) { return 1; }");
    sandbox.write("../base/base.h", inline);
    write_program(
        &sandbox,
        "base",
        "find_package(base REQUIRED)\ntarget_link_libraries(app base::base)",
    );
    sandbox.ok("kitpin install --yes");
    sandbox.build("-DCMAKE_BUILD_TYPE=Debug");
    let lock = sandbox.read("kitpin.lock");

    let lists = format!(
        "{MINIMUM}\nproject(base C)\nadd_library(base base.c)\ninstall(TARGETS base)\ninstall(FILES base.h TYPE INCLUDE)"
    );
    sandbox.write("../base/CMakeLists.txt", lists);
    sandbox.write("../base/base.h", HEADER);
    for value in ["2", "3"] {
        base_returns(&sandbox, value);
        rebuild(&sandbox, "build", value);
    }
    sandbox.ok("kitpin status --check");
    assert_eq!(sandbox.read("kitpin.lock"), lock);
}
