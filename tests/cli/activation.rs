//! `run` and `env` when the project has changed under them.

use crate::support::Sandbox;
use crate::support::archive::Tar;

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
    // Every file of the kit counts, and not only those that `run` itself looks at.
    sandbox.ok("rm .kitpin/meson.ini && kitpin run --install -- test -f .kitpin/meson.ini");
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

#[test]
fn nothing_of_the_earlier_kit_lingers_and_all_of_the_users_stays() {
    let sandbox = locked();
    let files = Tar::new()
        .program("bin/extra", "#!/bin/sh\n")
        .file("lib/pkgconfig/extra.pc", "Name: extra\n");
    let layout = "[[layout]]\nenv = { GONE = 'kit', CHANGED = 'kit', HAD = 'kit' }";
    sandbox.manifest(
        "extra",
        "1",
        &(sandbox.artifact("extra.tar", &files.done()) + layout),
    );
    let switch = "export HAD=kit && kitpin add extra demo@1 >&2 && eval \"$(kitpin env)\" && eval \"$(kitpin env)\" &&
        extra && CHANGED=mine && PATH=/mine:$PATH && kitpin remove extra >&2 && kitpin add demo@2 --no-install >&2";
    for command in [
        "eval \"$(kitpin env --install)\" && env",
        "kitpin run --install env",
    ] {
        let shown = sandbox.ok(&format!("{switch} && {command}")).stdout;
        let path = format!(
            "{}/bin:/mine:{}",
            sandbox.prefix("demo").display(),
            sandbox.env["PATH"]
        );
        for line in [&*format!("PATH={path}"), "CHANGED=mine", "HAD=kit"] {
            assert!(shown.lines().any(|own| own == line), "{line}\n{shown}");
        }
        assert!(
            !shown.contains("GONE") && !shown.contains("PKG_CONFIG_PATH"),
            "{shown}"
        );
    }

    // This folder was on `PATH` before any kit was active.
    let mine = format!("{}/bin", sandbox.prefix("demo").display());
    sandbox
        .ok(&format!(
            "PATH={mine}:$PATH && eval \"$(kitpin env)\" && kitpin remove demo && eval \"$(kitpin env)\" && demo"
        ))
        .says("demo 2");
    sandbox
        .refused("KITPIN_ACTIVE=2-abc kitpin env")
        .says("a newer kitpin has set `KITPIN_ACTIVE`");
}
