//! A library's build finds nothing of the machine, and changes nothing on it.

use super::MINIMUM;
use crate::amd_layouts::with_tarball;
use crate::real;
use crate::sealed_builds::workshop;
use crate::support::server::{Response, Server};
use crate::support::{AS_A_USER, Sandbox, snapshot};
use crate::windows::TARGET;

const ROCM: &str = "rocm@6.3 --gpu gfx90a";
const VALUE: &str = "#if __has_include(<planted.h>) || __has_include(<sys/planted.h>)\nint value = 2;\n#else\nint value = 1;\n#endif\n";

/// Puts a header, a library, a CMake package, a `.pc` file and a program wherever the tools look for one. It returns the
/// start of a command that runs as an ordinary user on such a machine.
fn plant(sandbox: &Sandbox) -> String {
    let root = sandbox.root.display();
    sandbox.script("../plant", &format!(
        "set -e; cd '{root}'; mkdir -p layer && cd layer
        echo 'int planted;' | cc -c -x c - -o ../planted.o
        for prefix in usr usr/local usr/X11R6 usr/pkg opt opt/planted ../elsewhere; do
          for folder in include include/sys include/x86_64-linux-gnu include/x86_64-linux-gnu/sys; do
            mkdir -p $prefix/$folder && echo '#define PLANTED 2' >$prefix/$folder/planted.h
          done
          for folder in lib lib64 lib/x86_64-linux-gnu share x86_64-linux-gnu/lib lib/gcc/x86_64-linux-gnu/$(cc -dumpversion); do
            mkdir -p $prefix/$folder/cmake/planted $prefix/$folder/pkgconfig && ar rc $prefix/$folder/libplanted.a ../planted.o
            touch $prefix/$folder/cmake/planted/planted-config.cmake $prefix/$folder/planted.lib
            printf 'Name: planted\\nDescription: planted\\nVersion: 1\\n' >$prefix/$folder/pkgconfig/planted.pc
          done
          for folder in bin sbin; do install -D /bin/true $prefix/$folder/planted; done
        done"
    ));
    sandbox.ok("../plant");
    let mut variables = String::new();
    for (names, folder) in [
        (
            "CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH CMAKE_INCLUDE_PATH INCLUDE",
            "/include",
        ),
        ("LIBRARY_PATH LD_RUN_PATH CMAKE_LIBRARY_PATH LIB", "/lib"),
        ("PKG_CONFIG_PATH PKG_CONFIG_LIBDIR", "/lib/pkgconfig"),
        (
            "CMAKE_PREFIX_PATH planted_ROOT planted_DIR CONDA_PREFIX",
            "",
        ),
        ("CMAKE_PROGRAM_PATH COMPILER_PATH", "/bin"),
    ] {
        for name in names.split(' ') {
            variables += &format!(" {name}={root}/elsewhere{folder}");
        }
    }
    sandbox.script("../on-planted-machine", &format!(
        "for folder in usr opt; do mount -t overlay overlay -o lowerdir={root}/layer/$folder:/$folder /$folder || exit 9; done
        exec env {variables} CFLAGS=-I{root}/elsewhere/include LDFLAGS=-L{root}/elsewhere/lib PATH=$PATH:{root}/elsewhere/bin \
          {AS_A_USER} \"$@\""
    ));
    "unshare -rm ../on-planted-machine".into()
}

/// This library looks for the planted things in every way, and installs the answers.
fn curious(sandbox: &Sandbox, is_for_windows: bool) -> String {
    let others = "execute_process(COMMAND sh -c planted RESULT_VARIABLE by_shell)
        execute_process(COMMAND ${CMAKE_C_COMPILER} -c ${CMAKE_SOURCE_DIR}/value.c -o ${CMAKE_BINARY_DIR}/direct.o COMMAND_ERROR_IS_FATAL ANY)
        add_custom_target(made ALL make -C ${CMAKE_SOURCE_DIR})
        install(FILES made.o ${CMAKE_BINARY_DIR}/direct.o TYPE LIB)";
    let lists = format!(
        "{MINIMUM}\nproject(curious C)\ninclude(CheckIncludeFile)\ninclude(CheckLibraryExists)
        include_directories(/usr/local/include /usr/include)\nset(CMAKE_REQUIRED_INCLUDES /opt/include)
        set(CMAKE_REQUIRED_LINK_OPTIONS {})
        find_path(header planted.h PATHS /opt/planted/include)\nfind_library(library planted HINTS /usr/local/lib)
        find_program(program planted PATHS /usr/bin)\nfind_package(planted QUIET)\nfind_package(Python3 QUIET)
        set(ENV{{PKG_CONFIG_PATH}} /usr/local/lib/pkgconfig)\nfind_program(program planted NO_CMAKE_FIND_ROOT_PATH)
        find_package(PkgConfig REQUIRED)\npkg_check_modules(pc QUIET planted)
        check_include_file(planted.h includes)\ncheck_library_exists(planted planted /usr/local/lib links)
        {}
        file(WRITE ${{CMAKE_BINARY_DIR}}/answers \"${{header}} ${{library}} ${{program}} ${{planted_FOUND}} ${{Python3_FOUND}} \
          [${{pc_FOUND}}${{includes}}${{links}}] ${{by_shell}}\")
        install(FILES ${{CMAKE_BINARY_DIR}}/answers TYPE DATA)\nadd_library(curious value.c)\ninstall(TARGETS curious)",
        if is_for_windows { "" } else { "-L/usr/lib" },
        if is_for_windows { "" } else { others },
    );
    let files = [
        ("CMakeLists.txt", &*lists),
        ("value.c", VALUE),
        (
            "Makefile",
            "made.o:\n\tCPATH=/usr/include cc -g -Wp,-I/usr/local/include -c value.c -o $@\n",
        ),
    ];
    sandbox.library("curious", &files)
}

/// Builds the library on this machine, and then again on the planted one.
#[track_caller]
fn assert_planting_changes_nothing(mut sandbox: Sandbox, kit: &str) -> Sandbox {
    let url = curious(&sandbox, kit.contains("windows"));
    let on_planted_machine = plant(&sandbox);
    sandbox.packages("");
    sandbox.ok(&format!("kitpin install --yes {kit} '{url}'"));
    let prefix = sandbox.prefix("curious");
    let clean = snapshot(&prefix);
    let answers = sandbox.read(prefix.join("share/answers"));
    assert!(
        answers.starts_with("header-NOTFOUND library-NOTFOUND program-NOTFOUND 0 FALSE []"),
        "{answers}"
    );

    std::fs::remove_dir_all(&prefix).unwrap();
    sandbox
        .ok(&format!("{on_planted_machine} kitpin install --yes"))
        .says("curious 1 (built)")
        .omits("warning");
    assert_eq!(snapshot(&prefix), clean);
    sandbox.set("ON_PLANTED_MACHINE", on_planted_machine);
    sandbox
}

#[test]
fn planted_files_change_nothing_with_the_systems_compiler_unless_the_library_asks() {
    let sandbox = assert_planting_changes_nothing(workshop(), "");
    sandbox
        .ok("$ON_PLANTED_MACHINE kitpin install curious --system --yes --push --build-cache ../cache")
        .says("curious 1 stays out of the build cache: it or one of its dependencies has `system = true`");
    assert!(sandbox.read("kitpin.toml").contains("system = true"));
    let answers = sandbox.read(sandbox.prefix("curious").join("share/answers"));
    assert!(
        !answers.contains("NOTFOUND") && answers.ends_with("[111] 0"),
        "{answers}"
    );
}

#[test]
fn planted_files_change_nothing_with_rocms_compiler() {
    assert_planting_changes_nothing(workshop(), ROCM);
}

#[test]
fn planted_files_change_nothing_with_amds_layout() {
    let mut sandbox = real();
    with_tarball(&mut sandbox);
    assert_planting_changes_nothing(sandbox, "rocm@7.14 --gpu gfx90a");
}

#[test]
fn planted_files_change_nothing_with_clang_cl() {
    let sysroot = crate::cached("winsysroot");
    assert_planting_changes_nothing(
        workshop(),
        &format!("clang-cl@21 {TARGET} --winsysroot '{}'", sysroot.display()),
    );
}

#[test]
fn what_only_the_machine_has_is_named_with_both_ways_out() {
    let sandbox = workshop();
    let program = "add_executable(tool wants.c)\ntarget_link_libraries(tool";
    let code = "int main(void) { return 0; }";
    for (kit, lists, code, words) in [
        ("", "find_package(ZLIB REQUIRED)".into(), code, "the package `ZLIB`; this machine has `/usr/include/zlib.h`"),
        ("", format!("{program} -lz)"), code, "the library `z`; this machine has `/usr/lib/"),
        ("", String::new(), "#include \"/usr/include/zconf.h\"", "uses `/usr/include/zconf.h` of this machine"),
        ("", "add_custom_target(a ALL perl -e 1)".into(), code, "the program `perl`; this machine has `/usr/bin/perl`"),
        (ROCM, "add_custom_target(a ALL perl -e 1)".into(), code, "the program `perl`; this machine has `/usr/bin/perl`"),
        (ROCM, String::new(), "#include <zlib.h>", "the header `zlib.h`; this machine has"),
        (ROCM, format!("{program} /usr/lib/x86_64-linux-gnu/libz.a)"), code, "uses `/usr/lib/x86_64-linux-gnu/libz.a`"),
        (ROCM, "execute_process(COMMAND ${CMAKE_C_COMPILER} -fsyntax-only -include /usr/include/zconf.h -x c /dev/null)".into(), code, "uses `/usr/include/zconf.h`"),
    ] {
        let url = sandbox.c_library("wants", &lists, &[], code);
        sandbox.packages("");
        sandbox
            .refused(&format!("kitpin install --yes {kit} '{url}'"))
            .says(words)
            .says("add the missing package to `[packages]`")
            .says("`system = true`");
    }
}

#[test]
fn every_name_of_a_compiler_is_the_kits_and_another_gcc_does_not_run() {
    let sandbox = workshop();
    sandbox.packages("");
    let names = "cc gcc gcc-12 x86_64-linux-gnu-gcc clang c99 g++";
    let build = |script: &str| {
        let lists = format!(
            "{MINIMUM}\nproject(p NONE)\nadd_custom_target(a ALL sh ${{CMAKE_SOURCE_DIR}}/make)\ninstall(FILES make TYPE DATA)"
        );
        let files = [
            ("CMakeLists.txt", &*lists),
            ("make", script),
            ("a.c", "#if __clang_major__ != 19\n#error\n#endif\n"),
        ];
        format!(
            "kitpin install --yes {ROCM} '{}'",
            sandbox.library("made", &files)
        )
    };
    sandbox
        .refused(&build("/usr/bin/gcc -c \"$(dirname \"$0\")/a.c\""))
        .says("started a GCC of this machine by its path");
    sandbox.ok(&build(&format!(
        "for name in {names}; do $name -c \"$(dirname \"$0\")/a.c\" || exit; done"
    )));
}

#[test]
fn a_build_changes_no_file_outside_its_folder_and_reaches_no_server() {
    let sandbox = workshop();
    sandbox.packages("");
    let users = sandbox
        .write(sandbox.root.join("user/notes.txt"), "mine")
        .display()
        .to_string();
    let folder = sandbox.root.join("user").display().to_string();
    let server = Server::new(|_| Response::whole(b"content"));
    let port = server.url.rsplit(':').next().unwrap();
    let outside = format!("it installs `{users}`");
    for (lines, words) in [
        (
            "install(FILES notes.txt DESTINATION ../beside)".into(),
            "beside/notes.txt` outside its prefix",
        ),
        (
            format!("install(FILES notes.txt DESTINATION {folder})"),
            &*outside,
        ),
        (
            format!(
                "set(CMAKE_INSTALL_PREFIX {folder} CACHE PATH \"\" FORCE)\ninstall(FILES notes.txt DESTINATION .)"
            ),
            &outside,
        ),
        (
            format!("file(WRITE {users} theirs)"),
            "can write only in its own folder",
        ),
        (
            format!("install(CODE \"file(REMOVE {users})\nfile(APPEND {users} theirs)\")"),
            &users,
        ),
        (
            format!(
                "execute_process(COMMAND bash -c \"echo GET / >/dev/tcp/127.0.0.1/{port}\" COMMAND_ERROR_IS_FATAL ANY)"
            ),
            "connect: Permission denied",
        ),
    ] {
        let lists =
            format!("{MINIMUM}\nproject(p NONE)\n{lines}\ninstall(FILES notes.txt TYPE DATA)");
        let url = sandbox.library(
            "rude",
            &[("CMakeLists.txt", &lists), ("notes.txt", "theirs")],
        );
        sandbox
            .refused(&format!("kitpin install --yes '{url}'"))
            .says(words);
        assert_eq!(sandbox.read(&users), "mine");
    }
    assert!(server.requests().is_empty());

    let registers = "install(FILES polite.c DESTINATION $ENV{HOME}/.cmake/packages/polite)";
    let url = sandbox.c_library("polite", registers, &[], "int polite;");
    sandbox.ok(&format!(
        "kitpin install --yes '{url}' && test ! -e ~/.cmake"
    ));
}

#[test]
fn a_check_that_asks_the_processor_keeps_a_build_out_of_the_cache() {
    let sandbox = workshop();
    for (check, pushed) in [
        (
            "include(CheckCCompilerFlag)\ncheck_c_compiler_flag(-march=native KNOWN)",
            "Pushed 1 build",
        ),
        (
            "include(CheckSymbolExists)\nset(CMAKE_REQUIRED_FLAGS -march=native)\ncheck_symbol_exists(__AVX2__ \"\" HAS)",
            "Pushed 0 builds",
        ),
    ] {
        let url = sandbox.c_library("tuned", check, &[], "int tuned;");
        sandbox.packages(&format!("tuned = {{ url = '{url}' }}"));
        sandbox
            .ok("rm -f kitpin.lock && kitpin install --yes --push --build-cache ../cache")
            .says(pushed);
    }
}

#[test]
fn a_build_that_goes_on_without_an_ordinary_program_stays_out_of_the_cache() {
    let sandbox = workshop();
    let url = sandbox.c_library(
        "modest",
        "execute_process(COMMAND fold --version)",
        &[],
        "int modest;",
    );
    sandbox.packages(&format!("modest = {{ url = '{url}' }}"));
    sandbox
        .ok("unshare -rm sh -c 'mount --bind /dev/null /usr/bin/fold && kitpin install --yes --push --build-cache ../cache'")
        .says("modest 1 was built without `fold`")
        .says("Pushed 0 builds");
}
