//! `run` and `env` when the project has changed under them.

use crate::support::Sandbox;

/// The project is locked at `demo` 1, and nothing is installed.
fn locked() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.tool("demo", "1");
    sandbox.tool("demo", "2");
    sandbox.ok("kitpin add demo@1 --no-install");
    sandbox
}

#[test]
fn run_installs_only_with_the_flag_and_leaves_both_streams_to_the_command() {
    let sandbox = locked();
    for command in ["run demo", "env"] {
        sandbox
            .refused(&format!("kitpin {command}"))
            .says("the kit is not installed");
    }
    let first = sandbox.ok("echo input | kitpin --json run --install -- sh -c 'demo; cat'");
    assert_eq!(first.stdout, "demo 1\ninput\n");
    first.says("+ demo 1").omits("Next:");
    assert_eq!(sandbox.ok("kitpin run --install demo").stderr, "");
}

#[test]
fn env_prints_the_same_whether_or_not_it_had_to_install() {
    for arguments in ["", "--json"] {
        let sandbox = locked();
        let first = sandbox.ok(&format!("kitpin env --install {arguments}"));
        let second = sandbox.ok(&format!("kitpin env {arguments}"));
        assert_eq!(first.says("+ demo 1").stdout, second.stdout);
    }
}

#[test]
fn the_flag_never_changes_the_lock_and_accepts_no_licence() {
    let sandbox = locked();
    let manifest = sandbox.root.join("manifests/demo/2.toml");
    let licence = "[[accept]]\nname = 'terms'\ntitle = 'Terms'\nurl = 'https://example.org'\n";
    sandbox.write(&manifest, sandbox.read(&manifest) + licence);
    for (change, words) in [
        (
            "sed -i '/^demo/s/1/2/' kitpin.toml",
            "does not agree with `kitpin.toml`",
        ),
        ("rm kitpin.lock", "has no `kitpin.lock`"),
        ("kitpin lock", "only `kitpin install` takes that flag"),
    ] {
        sandbox.ok(change);
        for command in ["env --install", "run --install echo started"] {
            let outcome = sandbox.refused(&format!("kitpin {command}"));
            assert_eq!(outcome.says(words).omits("--locked").stdout, "");
        }
    }
    sandbox
        .refused("kitpin run --install --kit other true")
        .says("`other`");
}
