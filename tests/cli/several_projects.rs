//! One `kitpin.toml` for the CMake projects in the folders below it.

use serde_json::Value;

use crate::support::{Sandbox, listing};

pub const LISTS: &str = "cmake_minimum_required(VERSION 3.25)\nproject(p NONE)\n";

fn with_demo() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.tool("demo", "1");
    sandbox.script("../bin/cmake", "");
    sandbox.script("../bin/ninja", "");
    sandbox
}

fn configure_presets(sandbox: &Sandbox, folder: &str) -> Vec<Value> {
    let text = sandbox.read(format!("{folder}/CMakeUserPresets.json"));
    let file: Value = serde_json::from_str(&text).unwrap();
    file["configurePresets"].as_array().unwrap().clone()
}

#[test]
fn only_the_repositorys_own_projects_get_presets() {
    let sandbox = with_demo();
    for folder in [
        "app",
        "app/inner",
        "tools/viewer",
        "third_party/zlib",
        "submodule",
        "separate",
        "out/_x/src",
        "library",
        "../outside",
    ] {
        sandbox.write(format!("{folder}/CMakeLists.txt"), LISTS);
    }
    sandbox.write(
        "tools/CMakeLists.txt",
        "# project(p)\nadd_subdirectory(viewer)\n",
    );
    for mark in [
        "submodule/.git",
        "separate/kitpin.toml",
        "out/CMakeCache.txt",
    ] {
        sandbox.write(mark, "");
    }
    let kit = "[packages]\ndemo = '1'\n[kits.more]\nwith.part = { path = 'library' }\n";
    sandbox.write("kitpin.toml", kit);
    sandbox
        .ok("ln -s ../outside link && kitpin install --yes && kitpin status --kit default --check");

    let mut files = listing(&sandbox.root);
    files.retain(|path| path.ends_with("CMakeUserPresets.json"));
    let expected =
        ["", "app/", "tools/viewer/"].map(|own| format!("project/{own}CMakeUserPresets.json"));
    assert_eq!(files, expected);
    assert_eq!(
        configure_presets(&sandbox, "tools/viewer")[0]["toolchainFile"],
        "${sourceDir}/../../.kitpin/toolchain.cmake"
    );

    sandbox.ok("mv tools/viewer viewer");
    sandbox
        .fails("kitpin status --kit default --check")
        .says("viewer/CMakeUserPresets.json");
    sandbox.ok("kitpin install");
    assert_eq!(
        configure_presets(&sandbox, "viewer"),
        configure_presets(&sandbox, "app")
    );
}

#[test]
fn a_users_presets_below_the_top_are_kept() {
    let sandbox = with_demo();
    let mine =
        r#"{"version": 6, "configurePresets": [{"name": "mine", "inherits": "kitpin-more"}]}"#;
    for (folder, presets) in [("app", mine), ("broken", "{ // mine")] {
        sandbox.write(format!("{folder}/CMakeLists.txt"), LISTS);
        sandbox.write(format!("{folder}/CMakeUserPresets.json"), presets);
    }
    sandbox.write(".git/HEAD", "");
    sandbox.write(".gitignore", "/CMakeUserPresets.json\n");
    sandbox
        .ok("kitpin add demo && kitpin kit add more && kitpin kit add last && kitpin kit remove last")
        .says("broken/CMakeUserPresets.json` as it is")
        .says("to `.gitignore`");
    assert_eq!(sandbox.read("broken/CMakeUserPresets.json"), "{ // mine");
    let presets = configure_presets(&sandbox, "app");
    assert_eq!((&presets[0]["name"], presets.len()), (&"mine".into(), 7));
    sandbox
        .refused("kitpin kit remove more")
        .says("in `app/CMakeUserPresets.json` build on its presets: `mine`");
}

#[test]
fn init_below_a_project_shares_its_kit_unless_told_otherwise() {
    let sandbox = with_demo();
    sandbox.ok("kitpin add demo");
    let before = sandbox.read("kitpin.toml");
    sandbox.write("app/CMakeLists.txt", LISTS);
    sandbox
        .ok("kitpin init app")
        .says("shares the kit of")
        .says("Next: cd app && kitpin run -- cmake --preset kitpin-debug");
    assert_eq!(
        listing(&sandbox.project.join("app")),
        ["CMakeLists.txt", "CMakeUserPresets.json"]
    );

    sandbox.write(
        "rpc/CMakeLists.txt",
        format!("{LISTS}find_package(Protobuf)\nfind_package(demo)"),
    );
    sandbox
        .ok("cd rpc && kitpin init")
        .says("Next: kitpin add protobuf kitpin run");
    assert_eq!(
        sandbox.ok("kitpin init new --json").json()["to-add"][0],
        "rocm"
    );
    assert!(sandbox.project.join("new/main.hip").exists());
    assert_eq!(sandbox.read("kitpin.toml"), before);

    // The presets that led to the top now lead to the folder's own kit.
    sandbox.ok("cd app && kitpin init --own-kit && kitpin add demo");
    assert_eq!(
        configure_presets(&sandbox, "app"),
        configure_presets(&sandbox, ".")
    );
    sandbox.write("clone/.git/HEAD", "");
    sandbox.write("clone/CMakeLists.txt", LISTS);
    sandbox.ok("kitpin init clone && test -f clone/kitpin.toml");
}

#[test]
fn on_a_terminal_init_asks_which_kit() {
    let sandbox = with_demo();
    sandbox.ok("kitpin add demo");
    sandbox.write("app/CMakeLists.txt", LISTS);
    for (answer, has_own) in [("", false), ("2", true)] {
        let mut shell = sandbox.shell("kitpin init app; echo code=$?");
        shell
            .env("TERM", "dumb")
            .stdin(std::process::Stdio::inherit());
        let mut terminal = rexpect::session::spawn_command(shell, Some(60_000)).unwrap();
        terminal.exp_string("Share the kit of").unwrap();
        terminal.exp_string("[1]:").unwrap();
        terminal.send_line(answer).unwrap();
        terminal.exp_string("code=0").unwrap();
        assert_eq!(sandbox.project.join("app/kitpin.toml").exists(), has_own);
    }
}
