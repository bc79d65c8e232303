//! The commands with which kitpin's output ends.

use crate::several_projects::LISTS;
use crate::support::Sandbox;

fn with_demo() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.tool("demo", "1");
    sandbox.write("CMakeLists.txt", LISTS);
    sandbox.script("../bin/cmake", "echo cmake version 3.25.1");
    sandbox.script("../bin/ninja", "");
    sandbox
}

/// All that follows the last `Next:`, with a semicolon between the lines.
#[track_caller]
fn next(sandbox: &Sandbox, command: &str) -> String {
    let said = sandbox.ok(command).stderr;
    let lines = said.rsplit_once("Next: ").unwrap().1.lines();
    Vec::from_iter(lines.map(str::trim)).join("; ")
}

fn with_preset(run: &str, preset: &str) -> String {
    format!(
        "kitpin {run} -- cmake --preset {preset}; kitpin {run} -- cmake --build --preset {preset}"
    )
}

#[test]
fn every_command_ends_with_the_preset_as_it_works_from_where_the_user_stands() {
    let sandbox = with_demo();
    let usual = with_preset("run", "kitpin-debug");
    assert!(next(&sandbox, "kitpin init").ends_with(&usual));
    let after_install = format!("kitpin install; {usual}");
    assert_eq!(
        next(&sandbox, "kitpin add demo --no-install"),
        after_install
    );
    assert_eq!(
        next(&sandbox, "rm kitpin.lock && kitpin lock"),
        after_install
    );
    for command in [
        "install --yes",
        "add demo",
        "update",
        "remove demo",
        "add demo",
        "install --all-kits",
        "install --push --build-cache ../cache",
    ] {
        assert_eq!(
            next(&sandbox, &format!("kitpin {command}")),
            usual,
            "{command}"
        );
    }

    let from_below = format!("-C {} run", sandbox.project.display());
    sandbox.write("tool/CMakeLists.txt", LISTS);
    for (command, run, preset) in [
        ("kitpin kit add more", "run --kit more", "kitpin-more-debug"),
        (
            "KITPIN_KIT=more kitpin install --kit default",
            "run --kit default",
            "kitpin-debug",
        ),
        (
            "cd .. && kitpin -C project install",
            "-C project run",
            "kitpin-debug",
        ),
        (
            "mkdir src && cd src && kitpin install",
            &from_below,
            "kitpin-debug",
        ),
        ("cd tool && kitpin install", "run", "kitpin-debug"),
        (
            "rm CMakeLists.txt && kitpin install",
            "-C tool run",
            "kitpin-debug",
        ),
        (
            "cd tool && echo 'build-types = \"Release\"' >>../kitpin.toml && kitpin install --kit more",
            "run --kit more",
            "kitpin-more-release",
        ),
    ] {
        assert_eq!(
            next(&sandbox, command),
            with_preset(run, preset),
            "{command}"
        );
    }
    sandbox.write("list.txt", "protobuf\n");
    assert_eq!(
        next(&sandbox, "cd tool && kitpin import ../list.txt"),
        after_install
    );
}

#[test]
fn without_the_preset_or_with_an_old_cmake_it_ends_with_what_works() {
    let sandbox = with_demo();
    let plain = "kitpin run -- cmake -S . -B build; kitpin run -- cmake --build build";
    sandbox.write(
        "CMakePresets.json",
        r#"{"version": 3, "configurePresets": [{"name": "kitpin"}]}"#,
    );
    assert_eq!(next(&sandbox, "kitpin add demo"), plain);
    let off = "rm CMakePresets.json && kitpin install && sed -i '1i presets = false' kitpin.toml && kitpin install";
    assert_eq!(next(&sandbox, off), plain);

    sandbox.script("../bin/cmake", "echo cmake version 3.16.3");
    assert_eq!(
        next(&sandbox, "kitpin install"),
        format!(
            "kitpin add cmake@latest    # CMake 3.16.3 is too old; the kit needs 3.25; {plain}"
        )
    );
}
