//! Libraries that do not build as a line expects. Each is named, and the project stays as it was.

use super::{BASE, MINIMUM, TAKES_VALUE, value_of_top};
use crate::sealed_builds::workshop;
use crate::support::server::{Response, Server};
use crate::support::{Outcome, Sandbox};

pub fn refusal(sandbox: &Sandbox, name: &str, files: &[(&str, &str)]) -> Outcome {
    let url = sandbox.library(name, files);
    let outcome = sandbox.refused(&format!("kitpin install '{url}' --yes"));
    let log = outcome.stderr.split("the whole log is `").nth(1).unwrap();
    assert!(
        sandbox
            .read(log.split('`').next().unwrap())
            .contains("kitpin: ")
    );
    outcome
}

#[test]
fn sources_that_have_no_build_system_or_install_nothing_are_refused() {
    let sandbox = workshop();
    sandbox.packages("");
    let elsewhere = [
        ("build/cmake/CMakeLists.txt", ""),
        ("tests/CMakeLists.txt", ""),
        ("a.h", ""),
    ];
    refusal(&sandbox, "elsewhere", &elsewhere)
        .says("there is no `CMakeLists.txt`, `meson.build`, `configure` or `Makefile` at the top of the sources")
        .says("these folders have one: `tests`, `build/cmake`")
        .says("set `dir` to");
    refusal(
        &sandbox,
        "made",
        &[("build.sh", ""), ("a.c", ""), ("a.h", "")],
    )
    .says("no other folder has one")
    .says("under `cmakelists`")
    .says("header-only = true");
    for (name, lines) in [
        ("silent", ""),
        ("optional", "install(FILES gone.h TYPE INCLUDE OPTIONAL)"),
    ] {
        let lists = format!("{MINIMUM}\nproject(p NONE)\n{lines}");
        refusal(
            &sandbox,
            name,
            &[("CMakeLists.txt", &lists), ("LICENSE", "")],
        )
        .says("it installs nothing");
    }
}

#[test]
fn a_failure_names_the_options_that_leave_tests_out() {
    let sandbox = workshop();
    sandbox.packages("");
    let lists = "option(BASE_BUILD_TESTS \"\" ON)\noption(BASE_NO_DOCS \"\" ON)
        add_compile_definitions(VALUE=1)\nif(BASE_BUILD_TESTS)\nfind_package(absent REQUIRED)\nendif()";
    let url = sandbox.c_library("base", lists, &[], BASE);
    sandbox
        .refused(&format!("kitpin install '{url}' --yes"))
        .says("`-D BASE_BUILD_TESTS=OFF` leaves those out");
    sandbox.ok(&format!(
        "kitpin install '{url}' -D BASE_BUILD_TESTS=OFF --yes"
    ));
}

#[test]
fn an_option_that_is_never_read_gets_a_warning() {
    let sandbox = workshop();
    let reads = format!("{TAKES_VALUE}\nif(UNDECLARED)\nendif()");
    let url = sandbox.c_library("base", &reads, &[], BASE);
    sandbox
        .ok(&format!("kitpin install rocm@6.3 --gpu gfx90a '{url}' -D VALEU=2 -D UNDECLARED=ON -D VALUE=3 --yes"))
        .says("warning: `base` never reads its option `VALEU`; did you mean `VALUE`? (log: `")
        .omits("option `UNDECLARED`")
        .omits("option `VALUE`");
}

#[test]
fn a_download_never_happens_and_the_need_to_add_is_named() {
    let sandbox = workshop();
    sandbox.packages("");
    let server = Server::new(|_| Response::whole(b"content"));
    let url = format!("{}/dep-2.tar.gz", server.url);
    for (name, lines, meant) in [
        (
            "file",
            format!("file(DOWNLOAD {url} a.tgz)\nfile(ARCHIVE_EXTRACT INPUT a.tgz)"),
            "dep",
        ),
        (
            "external",
            format!("include(ExternalProject)\nExternalProject_Add(far URL {url})"),
            "far",
        ),
        (
            "populated",
            format!(
                "include(FetchContent)\nFetchContent_Declare(Near URL {url})\nFetchContent_Populate(Near)\nadd_subdirectory(${{near_SOURCE_DIR}})"
            ),
            "near",
        ),
    ] {
        let lists =
            format!("{MINIMUM}\nproject(p NONE)\n{lines}\ninstall(FILES CMakeLists.txt TYPE DATA)");
        refusal(&sandbox, name, &[("CMakeLists.txt", &lists)])
            .says("a source build has no network")
            .says(&format!("add `{meant} = {{ url = \"{url}\" }}` to `[packages]`, and `{meant}` to the `needs` of `{name}`"));
    }
    let lists = format!(
        "{MINIMUM}\nproject(p NONE)\nfile(DOWNLOAD {url} a STATUS status)\ninstall(FILES CMakeLists.txt TYPE DATA)"
    );
    let tolerant = sandbox.library("tolerant", &[("CMakeLists.txt", &lists)]);
    sandbox
        .ok(&format!("kitpin install '{tolerant}' --yes"))
        .says(&format!("warning: `tolerant` was built without {url}"));
    assert!(server.requests().is_empty());
}

#[test]
fn a_need_takes_the_place_of_what_fetch_content_would_download() {
    let sandbox = workshop();
    sandbox.packages("");
    let fetches = "include(FetchContent)
        FetchContent_Declare(unused GIT_REPOSITORY https://github.com/example/unused.git)
        FetchContent_Declare(ground GIT_REPOSITORY https://github.com/example/base.git GIT_TAG v1)
        FetchContent_MakeAvailable(ground)";
    let code = "int base(void);\nint top(void) { return base() + 100; }\n";
    let lists = format!(
        "{MINIMUM}\nproject(top C)\n{fetches}\nadd_library(top top.c)\ntarget_link_libraries(top $<TARGET_NAME:base>)
        get_target_property(type base TYPE)\n{}",
        crate::sealed_builds::export("top", &["base"])
    );
    refusal(
        &sandbox,
        "top",
        &[("CMakeLists.txt", &lists), ("top.c", code)],
    )
    .says("add `ground = { github = \"example/base\", rev = \"v1\" }` to `[packages]`")
    .omits("`unused`");
    let base = sandbox.c_library("base", TAKES_VALUE, &[], BASE);
    let top = base.replace("base-1", "top-1");
    sandbox.packages(&format!(
        "ground = {{ url = '{base}' }}\ntop = {{ url = '{top}', needs = 'ground' }}"
    ));
    sandbox.ok("kitpin install --yes").omits("warning");
    assert_eq!(value_of_top(&sandbox, ""), "101");
}

#[test]
fn a_build_ends_with_kitpin() {
    for (signal, lists) in [
        ("TERM", "execute_process(COMMAND WAIT)"),
        ("INT", "add_custom_target(wait ALL COMMAND WAIT)"),
        ("KILL", "add_custom_target(wait ALL COMMAND WAIT)"),
    ] {
        let mut sandbox = workshop();
        let root = sandbox.root.display();
        sandbox.script(
            "../wait",
            &format!("exec 9<{root}/wait && flock 9 && touch \"$HOME/started\" && exec sleep 600"),
        );
        let lists = lists.replace("WAIT", &format!("{root}/wait"));
        let url = sandbox.c_library("slow", &lists, &[], "int slow;");
        sandbox.packages(&format!("slow = {{ url = '{url}' }}"));
        sandbox.next_store("store");
        let mut install = sandbox
            .shell("exec kitpin install --yes --quiet")
            .spawn()
            .unwrap();
        sandbox.ok(&format!(
            "until [ -e ../store/prefixes/.slow-*/.D/.home/started ]; do kill -0 {0} || exit; sleep 0.05; done; kill -s {signal} {0} && flock -w 30 ../wait true",
            install.id()
        ));
        assert!(!install.wait().unwrap().success());
    }
}

#[test]
fn a_folder_may_be_a_link_but_must_be_there() {
    let sandbox = workshop();
    sandbox.packages("");
    let url = sandbox.library("linked", &[]);
    sandbox.ok("mkdir -p ../top/src && cd .. && touch top/src/a.h && ln -s src top/include && tar -czf mirror/linked-1.tar.gz top");
    sandbox
        .refused(&format!("kitpin install '{url}' --dir scr --yes"))
        .says("its sources have no folder `scr`")
        .says("did you mean `src`?");
    sandbox.ok(&format!(
        "kitpin install '{url}' --yes && test -f \"$(kitpin path linked)/include/a.h\""
    ));
}

#[test]
fn cc_may_hold_arguments_but_its_path_must_be_unicode() {
    let mut sandbox = workshop();
    let url = sandbox.c_library("base", "", &[], BASE);
    sandbox.packages(&format!("base = {{ url = '{url}' }}"));
    sandbox
        .refused("odd=$PWD/../$(printf '\\377') && mkdir \"$odd\" && ln -s /usr/bin/cc \"$odd\" && PATH=$odd:$PATH kitpin install --yes")
        .says("not valid Unicode");
    sandbox.set("CC", "cc -m64 -DVALUE=9");
    sandbox.ok("kitpin install --yes");
    let uses = "find_package(base REQUIRED)\ntarget_link_libraries(app base)";
    assert_eq!(sandbox.value_of("base()", "int base(void);", uses, ""), "9");
}
