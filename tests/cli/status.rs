//! `status`, as far as it needs no CMake.

use crate::graph::with_chain;
use crate::support::{Sandbox, snapshot};

/// Something must be out of step, and the command that `status` names must fix it.
#[track_caller]
fn reports_and_fixes(sandbox: &Sandbox, words: &str) {
    let before = snapshot(&sandbox.root);
    sandbox.ok("kitpin status").says(words);
    let status = sandbox.fails("kitpin status --check --json").json();
    assert_eq!(snapshot(&sandbox.root), before);
    let mut kits = status["kits"].as_array().unwrap().iter();
    let next = kits.find_map(|kit| kit["next"].as_str()).unwrap();
    sandbox.ok(&format!("{next} --yes && kitpin status --check"));
}

#[test]
fn it_shows_each_kit_with_its_settings_and_its_tree_of_needs() {
    let sandbox = with_chain();
    sandbox.tool_with("side", "1.0", "needs = { middle = \"1\", base = \"1\" }");
    sandbox.ok("kitpin add top side && kitpin kit add bare base --empty --reproducible=false");
    sandbox.ok("printf '[settings]\nrpath = \"none\"\n' >>kitpin.toml && kitpin install");
    insta::assert_snapshot!(sandbox.ok("kitpin status").stdout, @r#"
    Kit bare
      rpath = "none"
      base 2.0  24 B
      ok lock   up to date with `kitpin.toml`
      ok store  it has the kit's 1 package
      !! files  `.kitpin/bare/local.toml` and 1 other file are out of date
    Next: kitpin install --kit bare

    Kit default
      rpath = "none"
      side 1.0        24 B
      |- base 1.0     24 B
      `- middle 1.0   26 B
         `- base 1.0  (above)
      top 1.0         23 B
      `- middle 1.0   (above)
      ok lock   up to date with `kitpin.toml`
      ok store  it has the kit's 4 packages
      ok files  `.kitpin` is up to date
    "#);
    let status = sandbox
        .ok("kitpin status --kit default --check --json")
        .json();
    let middle = &status["kits"][0]["packages"][1];
    assert_eq!(
        (&middle["needs"][0], &middle["bytes"]),
        (&"base".into(), &26.into())
    );
    sandbox
        .refused("kitpin status --kit baer")
        .says("did you mean `bare`?");
}

#[test]
fn it_names_what_is_out_of_step_and_the_command_that_fixes_it() {
    let sandbox = with_chain();
    sandbox.write("kitpin.toml", "[packages]\nbase = '1'\n");
    reports_and_fixes(&sandbox, "there is no `kitpin.lock` yet");
    for (change, words) in [
        ("sed -i s/1/2/ kitpin.toml", "~ base 1.0 -> 2.0"),
        ("rm -r \"$KITPIN_HOME\"", "it lacks base 2.0"),
        (
            "rm -r \"$KITPIN_HOME\"",
            "not checked until the kit is installed",
        ),
        ("rm -r .kitpin", "no toolchain file yet"),
        (
            "echo >>.kitpin/_cmake/search.cmake",
            "`.kitpin/_cmake` is out of date",
        ),
        (
            "rm CMakeUserPresets.json",
            "`CMakeUserPresets.json` is out of date",
        ),
        (
            "echo '[kits.more]' >>kitpin.toml",
            "Next: kitpin install --kit more",
        ),
        (
            "sed -i /kits.more/d kitpin.toml",
            "a kit that `kitpin.toml` lacks",
        ),
    ] {
        sandbox.ok(change);
        reports_and_fixes(&sandbox, words);
    }
}

#[test]
fn it_asks_no_server_for_what_the_lock_lacks() {
    let sandbox = with_chain();
    sandbox.ok("kitpin add base");
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/a.tar", listener.local_addr().unwrap());
    sandbox.ok(&format!(
        "echo 'part = {{ url = \"{url}\" }}' >>kitpin.toml"
    ));
    sandbox
        .ok("env -u KITPIN_MIRROR kitpin status")
        .says("asks for something that neither the lock nor the catalog has")
        .says("base 2.0");
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err());
}

#[test]
fn for_a_mistake_in_the_file_it_gives_the_line_and_no_command() {
    let sandbox = with_chain();
    sandbox.ok("kitpin add base && echo 'topp = \"1\"' >>kitpin.toml");
    sandbox
        .ok("kitpin status")
        .says("`kitpin.toml`, line 5: no package is named `topp`; did you mean `top`?")
        .omits("Next:");
}
