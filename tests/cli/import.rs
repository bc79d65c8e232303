//! `kitpin import`, on lists as cget and rbuild take them.

mod sources;

use crate::support::vendor::Vendor;
use crate::support::{Sandbox, sha256};

#[test]
fn a_list_becomes_lines_and_offline_nothing_is_fetched() {
    let mut sandbox = Sandbox::new();
    let vendor = Vendor::of(&mut sandbox);
    let digest = sha256("codec");
    sandbox.write(
        "kitpin.toml",
        "# Ours.\n[packages]\nninja = \"1.13\" # stays\n",
    );
    let list = format!(
        "\u{feff}# A comment\r\n\r\n\
        example/Codec@v2.1 -H SHA256:{digest} -DTOOLS:BOOL=Off --define 'LIST=a b;c' # why\r\n\
        google/protobuf@v3.19.4 -X subdir\r\n\
        -f more/dev.txt\r\n\
        zip,https://example.org/v1.2.tar.gz --cmake subdir -DCMAKE_DIR=build/cmake --build\r\n"
    );
    sandbox.write("requirements.txt", list);
    sandbox.write(
        "more/dev.txt",
        "--file=../requirements.txt\nhttps://example.org/half-1.12.zip -X header\nexample/small -Xheader -DINCLUDE_DIR=src\n",
    );
    sandbox
        .ok("kitpin import requirements.txt --offline")
        .says("Imported 5 packages")
        .says("the sources of codec, half, small, zip are not at hand")
        .omits("warning");
    let expected = format!(
        r#"# Ours.
[packages]
ninja = "1.13" # stays
codec = {{ github = "example/Codec", rev = "v2.1", options = {{ LIST = "a b;c", TOOLS = "Off" }}, sha256 = "{digest}" }}
protobuf = "3.19.4"
half = {{ url = "https://example.org/half-1.12.zip", header-only = true }}
small = {{ github = "example/small", dir = "src", header-only = true }}
zip = {{ url = "https://example.org/v1.2.tar.gz", dir = "build/cmake", after = ["codec", "half", "small"] }}
"#
    );
    assert_eq!(sandbox.read("kitpin.toml"), expected);
    sandbox
        .ok("kitpin import requirements.txt --offline")
        .says("Imported 0 packages The project already had codec,");
    assert_eq!(sandbox.read("kitpin.toml"), expected);
    assert!(vendor.asked().is_empty() && !sandbox.project.join("kitpin.lock").exists());
}

#[test]
fn what_is_not_carried_over_is_listed_by_line() {
    let sandbox = Sandbox::new();
    let rows = [
        (
            "a/first@1 -H md5:6fc67d80",
            "in part: `-H md5:6fc67d80`: kitpin checks only SHA-256",
        ),
        (
            "a/second@1 -DCMAKE_BUILD_TYPE=Release",
            "kitpin sets `CMAKE_BUILD_TYPE` itself",
        ),
        (
            "protobuf@31.1 -DA=1",
            "in part: `protobuf` comes from kitpin's catalog",
        ),
        (
            "b/first@2",
            "not carried over: the project has another `first`",
        ),
        ("boost@1.72 -DA=1", "a recipe of cget's"),
        ("ROCm/rocm-recipes", "holds recipes"),
        ("Kitware/CMake@release", "in place of these sources"),
        ("a/third -X scons", "`-X scons` names no file"),
        ("a/fourth --test", "only for tests"),
        ("a/fifth -H sha256:12", "is not a SHA-256"),
        ("a/sixth --frobnicate", "unexpected argument '--frobnicate'"),
        ("a/seventh -D 'A=1", "ends inside quotes"),
        ("../beside", "there is no file or folder"),
        (
            "ftp://example.org/old-1.tar.gz",
            "not an http, https or file address",
        ),
        ("-f gone.txt", "there is no file `gone.txt`"),
    ];
    sandbox.write("list.txt", rows.map(|(line, _)| line).join("\n"));
    let outcome = sandbox.ok("kitpin import list.txt --json --quiet --kit old");
    let (warnings, json): (Vec<&str>, _) = (outcome.stderr.lines().collect(), outcome.json());
    assert_eq!(warnings.len(), rows.len(), "{outcome}");
    for (index, (line, reason)) in rows.iter().enumerate() {
        let start = format!("warning: list.txt:{}: `{line}` is ", index + 1);
        assert!(
            warnings[index].starts_with(&start) && warnings[index].contains(reason),
            "{}",
            warnings[index]
        );
        assert_eq!(json["left-out"][index]["line"], index + 1);
    }
    assert_eq!(
        json["added"],
        serde_json::json!(["first", "second", "protobuf", "cmake"])
    );
    assert!(sandbox.read("kitpin.toml").contains("[kits.old]"));

    sandbox.write("pip.txt", "numpy==2.1\nrequests\n");
    sandbox
        .refused("kitpin import pip.txt")
        .says("pip.txt:2")
        .says("has nothing to import");
    sandbox
        .refused("kitpin import gone.txt")
        .says("there is no file");
}

#[test]
fn a_line_is_split_as_cget_splits_it() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "requirements.txt",
        "a/one@v1#why\nold:https://example.org/v2.tar.gz -X header -DA=\"#\\$\\\"\"\n",
    );
    sandbox
        .ok("kitpin import requirements.txt")
        .omits("warning");
    let project: toml::Table = sandbox.read("kitpin.toml").parse().unwrap();
    assert_eq!(project["packages"]["one"]["rev"].as_str(), Some("v1"));
    assert_eq!(
        project["packages"]["old"]["options"]["A"].as_str(),
        Some("#\\$\"")
    );
}

const RBUILD_INI: &str = "\
; Ours.
[default]
owner = example
ignore =
    example/linter
    twice

[main]
cxx = ${rocm_path}/llvm/bin/clang++
global_define =
    PIC=On
    CACHE=${deps_dir}/bin/ccache
Deps =
    ${owner}/first@v1 -DPIC=Off -DPRICE=$$5 --test # why
    example/linter@v2 twice/twice@v3
    -f ${source_dir}/requirements.txt -DLISTED=1

[develop]
ignore: ${main:ignore}
\texample/first
deps = ${main:deps}
    example/tester@v4
";

#[test]
fn an_rbuild_ini_gives_the_packages_that_rbuild_would_install() {
    let sandbox = Sandbox::new();
    sandbox.write("old/rbuild.ini", RBUILD_INI);
    sandbox.write(
        "old/requirements.txt",
        "example/linter@v5\nexample/linter-rules@v6\n",
    );
    sandbox
        .ok("kitpin import old/rbuild.ini")
        .says("old/rbuild.ini:9: `cxx` is not carried over: the kit chooses the compilers")
        .says("`-DCACHE=${deps_dir}/bin/ccache` names a folder of rbuild's machine")
        .says("old/requirements.txt:1: `example/linter@v5` is not carried over: `[main]` has it under `ignore`")
        .says("old/rbuild.ini:18: `[develop]` is not carried over")
        .omits("`owner`");
    insta::assert_snapshot!(sandbox.read("kitpin.toml"), @r#"
    schema = 1

    [packages]
    first = { github = "example/first", rev = "v1", options = { PIC = "Off", PRICE = "$5" } }
    linter-rules = { github = "example/linter-rules", rev = "v6", after = ["first"], options = { LISTED = "1", PIC = "On" } }
    "#);

    let develop =
        sandbox.ok("rm kitpin.toml && kitpin import old/rbuild.ini --session develop --json");
    assert_eq!(
        develop.json()["added"],
        serde_json::json!(["linter-rules", "tester"])
    );
    sandbox
        .refused("kitpin import old/rbuild.ini --session devlop")
        .says("did you mean `develop`?");
    sandbox
        .refused("kitpin import old/requirements.txt --session main")
        .says("has no sessions");
}

#[test]
fn an_rbuild_ini_that_rbuild_cannot_read_is_refused_by_line() {
    let sandbox = Sandbox::new();
    let bomb = String::from_iter(
        (0..9).map(|level| format!("k{level} = {}\n", format!("${{k{}}}", level + 1).repeat(50))),
    );
    for (text, words) in [
        (
            "deps = a/b",
            "line 1, `deps = a/b`, stands before the first section",
        ),
        (
            "[main]\ndeps =\n  a/b\n  # off\n  c/d",
            "line 5, `c/d`, is neither",
        ),
        ("[main]\ndeps = a/b\ndeps = c/d", "for the second time"),
        ("[main]\n[main]", "for the second time"),
        ("[main]\ndeps = a/${name}", "`${name}` names nothing"),
        ("[main]\ndeps = a/b -DA=$ORIGIN", "write `$$`"),
        ("[main]\ndeps = ${deps}", "refers to itself"),
        (
            &format!("[main]\ndeps = ${{k0}}\n{bomb}k9 ="),
            "limit of 1 MiB",
        ),
        ("[main]\nignore = a/b # why", "so it ignores nothing"),
        ("[develop]\ndeps = a/b", "--session develop"),
        (
            "[main]\ndeps =\n\n  https://example.org/a-1.zip",
            "may have cut a list short",
        ),
    ] {
        sandbox.write("rbuild.ini", text);
        sandbox.refused("kitpin import rbuild.ini").says(words);
    }
}

#[test]
fn a_line_that_is_left_out_for_its_secret_does_not_show_it_in_json() {
    let sandbox = Sandbox::new();
    sandbox.write("list.txt", "a/b@1\nhttps://me:hunter2@example.org/x-1.zip\ny,https://example.org/y-1.zip?key=hunter2\n");
    let outcome = sandbox.ok("kitpin import list.txt --json");
    assert_eq!(outcome.json()["left-out"][1]["line"], 3);
    outcome.omits("hunter2");
}

#[test]
fn removing_a_library_keeps_the_order_of_the_others() {
    let sandbox = Sandbox::new();
    let lines = ["one", "two", "three", "four"].map(|name| {
        format!(
            "{name},http://127.0.0.1:9/{name}-1.tar -H sha256:{}\n",
            sha256(name)
        )
    });
    sandbox.write("list.txt", lines.concat());
    sandbox.ok("kitpin import list.txt --offline && kitpin remove three two --offline");
    let project: toml::Table = sandbox.read("kitpin.toml").parse().unwrap();
    assert_eq!(
        project["packages"]["four"]["after"].to_string(),
        r#"["one"]"#
    );
    assert!(sandbox.read("kitpin.lock").contains("needs]\none = "));

    sandbox.ok("sed -i s/after/needs/ kitpin.toml");
    sandbox
        .refused("kitpin remove one --offline")
        .says("`four` needs `one`")
        .says("rename the key to `after`");
}

#[test]
fn the_catalog_gives_the_lists_version_or_says_which_it_takes() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "requirements.txt",
        "abseil/abseil-cpp@20250512.0\ngoogle/protobuf@v30.0\nninja-build/ninja@v1.12.1\nccache@v4.1\nexample/user@v1\n",
    );
    sandbox
        .ok("kitpin import requirements.txt")
        .says("kitpin takes `protobuf` 30.2 in place of 30.0")
        .says("`protobuf` brings its own abseil along");
    insta::assert_snapshot!(sandbox.read("kitpin.toml"), @r#"
    schema = 1

    [packages]
    protobuf = "30.2"
    ninja = "1.12.1"
    ccache = "4.14"
    user = { github = "example/user", rev = "v1" }
    "#);

    sandbox.write(
        "requirements.txt",
        "google/protobuf@v31.1\ngrpc/grpc@v1.74.1\n",
    );
    sandbox
        .ok("kitpin import requirements.txt")
        .says("the project has `protobuf` 30.2, and keeps it; to change its version, run `kitpin add protobuf@31.1`");
    assert!(sandbox.read("kitpin.toml").contains("grpc = \"1.74.1\""));

    sandbox.write("CMakeLists.txt", "find_package(Protobuf)\n");
    sandbox
        .ok("rm kitpin.toml && kitpin init")
        .says("protobuf@31.1");

    for version in ["1.0", "2.0"] {
        sandbox.tool("demo", version);
    }
    sandbox.write("requirements.txt", "demo@v1.0\n");
    sandbox
        .ok("rm kitpin.toml && kitpin add demo -r requirements.txt && kitpin run demo")
        .says("demo 1.0")
        .omits("2.0");
}

#[test]
fn cgets_builders_get_the_definitions_that_cget_gives_them() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "list.txt",
        "a/auto -X autotools '-DAUTOTOOLS_CONFIGURE_OPTIONS=--disable-tcl;--with-x=y;LIBS=-lm;--libdir=/x' -DBUILD_SHARED_LIBS=On\n\
        a/mes -X meson -DMESON_WITH_DOCS=false -DCMAKE_CXX_FLAGS=-w -DCMAKE_POSITION_INDEPENDENT_CODE=On\n\
        a/plain --cmake make.cmake -DCMAKE_C_FLAGS=-w -DTOOLS=Off\n\
        a/heads -X header -DHEADER_DIR=src/heads\n\
        a/boost -X boost -DBOOST_WITH_SYSTEM=1\n\
        pybind/pybind11\n",
    );
    sandbox
        .ok("kitpin import list.txt")
        .says("kitpin sets `--libdir` itself")
        .says("`-DTOOLS` is a CMake variable, and the library's builder is `make`")
        .omits("`-DCMAKE_POSITION");
    insta::assert_snapshot!(sandbox.read("kitpin.toml"), @r#"
    schema = 1

    [packages]
    auto = { github = "a/auto", builder = "autotools", options = { LIBS = "-lm", disable-static = "ON", disable-tcl = "ON", enable-shared = "ON", with-x = "y" } }
    mes = { github = "a/mes", builder = "meson", after = ["auto"], options = { cpp_args = "-w", with-docs = "false" } }
    plain = { github = "a/plain", builder = "make", after = ["mes"], options = { CFLAGS = "-w" } }
    heads = { github = "a/heads", dir = "src", header-only = true }
    boost = { github = "a/boost", cmakelists = "cmake/kitpin/boost.cmake", after = ["heads", "plain"], options = { BOOST_WITH_SYSTEM = "1" } }
    pybind11 = { github = "pybind/pybind11", after = ["boost"], options = { PYBIND11_NOPYTHON = "ON", PYBIND11_TEST = "OFF" } }
    "#);
}

#[test]
fn a_cmake_file_stays_in_place_unless_it_leans_on_cget_and_no_file_is_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.write("old/plain.cmake", "cmake_minimum_required(VERSION 3.16)\n");
    sandbox.write(
        "old/wrap.cmake",
        "include(${CGET_CMAKE_ORIGINAL_SOURCE_FILE})\n",
    );
    sandbox.write(
        "old/auto.cmake",
        "include(\"${CGET_CMAKE_DIR}/autotools.cmake\")\n",
    );
    sandbox.write(
        "old/list.txt",
        "a/plain -X plain.cmake\na/wrap -X wrap.cmake\na/auto -X auto.cmake\n",
    );
    sandbox.write("cmake/kitpin/wrap.cmake", "mine");
    sandbox
        .ok("kitpin import old/list.txt")
        .says("Wrote cmake/kitpin/wrap.2.cmake")
        .says("the rest of the file does not run");
    let project = sandbox.read("kitpin.toml");
    assert!(project.contains("\"old/plain.cmake\"") && project.contains("builder = \"autotools\""));
    assert_eq!(sandbox.read("cmake/kitpin/wrap.cmake"), "mine");
    let copy = sandbox.read("cmake/kitpin/wrap.2.cmake");
    assert!(
        copy.ends_with("(VERSION 3.5)\ninclude(${KITPIN_ORIGINAL_CMAKELISTS})\n"),
        "{copy}"
    );

    sandbox.write("cmake/kitpin/wrap.2.cmake", "edited");
    sandbox
        .ok("kitpin import old/list.txt")
        .says("Imported 0 packages");
    assert_eq!(sandbox.read("cmake/kitpin/wrap.2.cmake"), "edited");
}
