//! What `kitpin import` learns from the sources that a list names: recipes, and each library's own list.

use crate::support::archive::{Tar, gzip};
use crate::support::vendor::Vendor;
use crate::support::{Sandbox, sha256};

/// Publishes the archive of `example/NAME@v1`, and returns its bytes.
fn publish(vendor: &Vendor, name: &str, files: &[(&str, &str)]) -> Vec<u8> {
    let mut tar = Tar::new().file("top/CMakeLists.txt", "");
    for (path, text) in files {
        tar = tar.file(&format!("top/{path}"), text);
    }
    let bytes = gzip(&tar.done());
    vendor.publish(
        &format!("github.com/example/{name}/archive/v1.tar.gz"),
        &bytes,
    );
    bytes
}

fn packages(sandbox: &Sandbox) -> String {
    let text = sandbox.read("kitpin.toml");
    text.split_once("[packages]\n").unwrap().1.to_owned()
}

#[test]
fn a_librarys_own_requirements_come_before_it_by_cgets_rules() {
    let mut sandbox = Sandbox::new();
    let vendor = Vendor::of(&mut sandbox);
    let own = "example/middle@v1 -DLEVEL=1\nexample/tool@v1 --build\nexample/tester@v1 --test\nexample/linter@v1\n";
    publish(&vendor, "top", &[("requirements.txt", own)]);
    let circle = "example/top@v1\n./inner\n";
    publish(
        &vendor,
        "middle",
        &[("requirements.cget", circle), ("inner/CMakeLists.txt", "")],
    );
    publish(
        &vendor,
        "tool",
        &[("requirements.txt", "numpy >= 1.19\ncmake\n")],
    );
    publish(
        &vendor,
        "alone",
        &[("requirements.txt", "example/unwanted@v1\n")],
    );
    publish(
        &vendor,
        "checker",
        &[("requirements.txt", "sphinx\nninja\n")],
    );
    sandbox.write(
        "rbuild.ini",
        "[main]\ndeps = -f list.txt\nignore = example/linter\n",
    );
    sandbox.write(
        "list.txt",
        "example/top@v1 -DLEVEL=2\nexample/alone@v1 --ignore-requirements\nexample/middle@v2\nexample/checker@v1 --test\n",
    );
    sandbox
        .ok("kitpin import rbuild.ini")
        .says("example/top@v1/requirements.txt:4: `example/linter@v1` is not carried over")
        .says("`middle` came earlier as `example/middle@v1`")
        .omits("numpy")
        .omits("sphinx");
    insta::assert_snapshot!(packages(&sandbox), @r#"
    inner = { github = "example/middle", rev = "v1", dir = "inner", options = { LEVEL = "2" } }
    middle = { github = "example/middle", rev = "v1", needs = ["inner"], options = { LEVEL = "2" } }
    tool = { github = "example/tool", rev = "v1", after = ["middle"], options = { LEVEL = "2" } }
    top = { github = "example/top", rev = "v1", needs = ["middle", "tool"], options = { LEVEL = "2" } }
    alone = { github = "example/alone", rev = "v1", after = ["top"] }
    checker = { github = "example/checker", rev = "v1", after = ["alone"] }
    "#);
    assert!(sandbox.stored("prefixes").is_empty() && !sandbox.project.join("kitpin.lock").exists());
}

#[test]
fn an_unreachable_library_loses_nothing_and_a_second_import_completes_it() {
    let mut sandbox = Sandbox::new();
    let vendor = Vendor::of(&mut sandbox);
    publish(&vendor, "first", &[]);
    publish(&vendor, "base", &[]);
    sandbox.write("list.txt", "example/late@v1\nexample/first@v1\n");
    let outcome = sandbox.ok("kitpin import list.txt --json");
    outcome.says("warning: the sources of `late` could not be read");
    assert_eq!(
        outcome.json()["added"],
        serde_json::json!(["late", "first"])
    );
    assert_eq!(outcome.json()["unread"][0]["name"], "late");

    publish(
        &vendor,
        "late",
        &[("requirements.txt", "example/base@v1\n")],
    );
    sandbox.ok("kitpin import list.txt").omits("warning");
    insta::assert_snapshot!(packages(&sandbox), @r#"
    late = { github = "example/late", rev = "v1", needs = ["base"] }
    first = { github = "example/first", rev = "v1", after = ["late"] }
    base = { github = "example/base", rev = "v1" }
    "#);
}

const RECIPES: [(&str, &str); 6] = [
    (
        "recipes/db/3.4/package.txt",
        "# A comment\nhttps://example.org/db-3040000.tar.gz -X build.cmake -DA=recipe -DB=recipe\n",
    ),
    (
        "recipes/db/3.4/build.cmake",
        "cmake_minimum_required(VERSION 3.5)\nfind_package(recipe-utils)\n",
    ),
    ("recipes/db/3.4/requirements.txt", "example/zip\n"),
    (
        "recipes/example/zip/package.txt",
        "example/zip@v1 -X header\n",
    ),
    ("recipes/example/zip/requirements.txt", ""),
    (
        "cmake/recipe-utils/recipe-utils-config.cmake",
        "function(helper)\nendfunction()\n",
    ),
];

#[test]
fn a_package_of_recipes_serves_the_lines_after_it() {
    let mut sandbox = Sandbox::new();
    let vendor = Vendor::of(&mut sandbox);
    publish(&vendor, "team-recipes", &RECIPES);
    let word = gzip(&Tar::new().file("top/CMakeLists.txt", "").done());
    vendor.publish("github.com/word/word/archive/v1.tar.gz", word);
    sandbox.write(
        "list.txt",
        "example/team-recipes@v1\ndb@9\ndb@3.4 -DB=line\nword@v1\n",
    );
    sandbox
        .refused("kitpin import list.txt --offline")
        .says("in `example/team-recipes@v1`, which could not be read");
    sandbox
        .ok("kitpin import list.txt")
        .says("the recipes have db@3.4");
    insta::assert_snapshot!(packages(&sandbox), @r#"
    zip = { github = "example/zip", rev = "v1", header-only = true }
    db = { version = "3.4", url = "https://example.org/db-3040000.tar.gz", cmakelists = "cmake/kitpin/db.cmake", needs = ["zip"], options = { A = "recipe", B = "line" } }
    word = { github = "word/word", rev = "v1", after = ["db"] }
    "#);
    insta::assert_snapshot!(sandbox.read("cmake/kitpin/db.cmake"), @r"
    # `kitpin import` made this file from example/team-recipes@v1/recipes/db/3.4/build.cmake.
    cmake_minimum_required(VERSION 3.5)
    # This part stands for: find_package(recipe-utils)
    function(helper)
    endfunction()
    # That part ends here.
    ");
}

#[test]
fn recipes_and_libraries_in_folders_need_no_network() {
    let sandbox = Sandbox::new();
    for (path, text) in RECIPES {
        sandbox.write(format!("../theirs/{path}"), text);
    }
    sandbox.write("libs/part/requirements.txt", "../base -X header\ndb@3.4\n");
    sandbox.write("libs/base/base.h", "");
    sandbox.write("lists/list.txt", "../libs/part\n");
    sandbox
        .ok("kitpin import lists/list.txt --offline")
        .says("libs/part/requirements.txt:2: `db@3.4` is not carried over")
        .says("--recipes");
    sandbox
        .refused("kitpin import lists/list.txt --offline --recipes libs")
        .says("`libs` has no recipes");
    sandbox.ok("kitpin import lists/list.txt --offline --recipes ../theirs/recipes");
    let project = packages(&sandbox);
    assert!(
        project.starts_with(
            "base = { path = \"libs/base\", header-only = true }\npart = { path = \"libs/part\", needs = [\"base\", \"db\"] }\n"
        ),
        "{project}"
    );

    sandbox.write("lists/list.txt", "../../theirs\ndb@3.4\n..\n");
    sandbox
        .ok("rm kitpin.toml && kitpin import lists/list.txt --offline")
        .says("Imported 2 packages + zip + db")
        .says("holds the project itself");
}

#[test]
fn another_digest_is_checked_once_and_becomes_a_sha256() {
    let mut sandbox = Sandbox::new();
    let vendor = Vendor::of(&mut sandbox);
    let bytes = publish(&vendor, "old", &[]);
    sandbox.write("../old.tar.gz", &bytes);
    sandbox.ok(
        "for kind in md5 sha1 sha512; do echo $kind,example/old@v1 -H $kind:$(${kind}sum <../old.tar.gz | cut -d' ' -f1); done >list.txt &&
        echo wrong,example/old@v1 -H md5:00 >>list.txt",
    );
    sandbox
        .ok("kitpin import list.txt")
        .says("list.txt:4: `wrong,example/old@v1 -H md5:00` is not carried over: its archive has another digest");
    let project = packages(&sandbox);
    assert_eq!(project.matches(&sha256(&bytes)).count(), 3, "{project}");
    assert!(!project.contains("wrong"));
}

#[test]
fn a_downloaded_list_cannot_name_a_file_of_the_machine() {
    let mut sandbox = Sandbox::new();
    let vendor = Vendor::of(&mut sandbox);
    let private = sandbox.write("../private/notes.txt", "private/words\n");
    let (file, folder) = (private.display(), private.parent().unwrap().display());
    let list =
        format!("a/b -X {file}\n-f {file}\n{folder}\nc,file://{file}\n../../../../private\n");
    publish(&vendor, "nosy", &[("requirements.txt", &list)]);
    sandbox.write("list.txt", "example/nosy@v1\n");
    let outcome = sandbox.ok("kitpin import list.txt --json");
    assert_eq!(outcome.json()["added"], serde_json::json!(["nosy"]));
    assert_eq!(
        outcome
            .stderr
            .matches("only files of its own download")
            .count(),
        5,
        "{outcome}"
    );
    outcome.omits("private/words");
}

#[test]
fn a_library_is_built_without_its_submodules_as_in_cget() {
    let mut sandbox = Sandbox::new();
    let vendor = Vendor::of(&mut sandbox);
    let modules = ["outer", "copied"]
        .map(|name| format!("[submodule \"{name}\"]\npath = third/{name}\nurl = ../{name}.git\n"));
    let files = [
        (".gitmodules", &*modules.concat()),
        ("third/copied/a.h", ""),
    ];
    publish(&vendor, "codec", &files);
    sandbox.write("list.txt", "example/codec@v1\n");
    sandbox.ok("kitpin import list.txt");
    let project = packages(&sandbox);
    assert!(project.contains("exclude = [\"third/outer\"]"), "{project}");
}
