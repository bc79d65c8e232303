//! What is newer, and what holds a package back.

use crate::everyday::with_old_demo;
use crate::graph::with_chain;
use crate::support::{Sandbox, snapshot};

#[test]
fn it_tells_the_allowed_release_from_the_newest_and_its_commands_take_them() {
    let sandbox = with_old_demo();
    sandbox.tool("demo", "3.0.0-rc1");
    let before = snapshot(&sandbox.root);
    insta::assert_snapshot!(sandbox.ok("kitpin outdated"), @r"
    exit 0
    [stdout]
    package  locked  allowed  newest
    demo     1.0.0   1.0.1    2.0.0
    other    1.0.0   1.0.1    1.0.1

    demo is held back from 2.0.0:
      `kitpin.toml` asks for 1.0
      To take it: kitpin add demo@2.0
    [stderr]

    Next: kitpin update
    ");
    assert_eq!(snapshot(&sandbox.root), before);
    let found = sandbox.ok("kitpin outdated --json").json();
    sandbox.ok(found["packages"][0]["command"].as_str().unwrap());
    sandbox
        .ok("kitpin update && kitpin outdated")
        .says("Every package is at its newest");
}

#[test]
fn a_check_tells_something_newer_from_a_failure() {
    let sandbox = with_old_demo();
    sandbox
        .refused("kitpin outdated --check")
        .says("demo 1.0.0 1.0.1 2.0.0");
    sandbox.ok("kitpin lock --update");
    sandbox.refused("kitpin outdated --check").says("held back");
    sandbox.ok("kitpin add demo@2 && kitpin outdated --check");

    sandbox.commit("codec", "echo 1 >codec.h");
    sandbox.ok("kitpin add --no-install ../repos/codec.git && kitpin outdated --check --upstream");
    sandbox.commit("codec", "echo 2 >codec.h");
    sandbox
        .refused("kitpin outdated --check --upstream")
        .says("Next: kitpin update --upstream");
    let failed = sandbox.sh("rm -rf ../repos && kitpin outdated --check --upstream");
    assert_eq!(failed.says("could not be looked up: codec").code, 2);
}

#[test]
fn it_names_the_need_or_the_gpu_that_is_in_the_way() {
    let sandbox = with_chain();
    sandbox
        .ok("kitpin add top && kitpin outdated")
        .says("base 1.0 1.0 2.0")
        .says("middle 1.0 needs `base` 1")
        .omits("To take it")
        .omits("Next: kitpin update");

    let sandbox = Sandbox::new();
    sandbox.write(
        "kitpin.toml",
        "hosts = 'linux-x86_64'\n[packages]\nrocm = '6.3'\n[settings]\ngpu-targets = 'gfx940'\n",
    );
    sandbox.refused("kitpin outdated").says("kitpin lock");
    sandbox
        .ok("kitpin lock && kitpin outdated")
        .says("`kitpin.toml` asks for 6.3; and")
        .says("cannot build for the GPU target `gfx940`");
}

#[cfg(target_arch = "x86_64")]
#[test]
fn what_is_locked_from_a_vendor_is_looked_up_there_or_left_out_aloud() {
    let mut sandbox = Sandbox::new();
    let _server = crate::parts::amd(&mut sandbox);
    sandbox.ok("kitpin add rocm@10.1 --profile minimal --gpu gfx1100 --no-install");
    let found = sandbox.ok("kitpin outdated --json").json();
    assert_eq!(found["packages"][0]["command"], "kitpin add rocm@10.9");
    sandbox
        .ok("rm -r \"$KITPIN_HOME\" && kitpin outdated --offline")
        .says("have not been checked");
    assert_eq!(sandbox.sh("kitpin outdated --offline --check").code, 2);
}
