//! Newer tags and commits of libraries, and moving to them.

use super::submodules::on_github;
use crate::support::Sandbox;

fn with_libraries() -> Sandbox {
    let mut sandbox = Sandbox::new();
    let server = sandbox.git_daemon();
    for name in ["codec", "edge", "fixed", "lost"] {
        sandbox.commit(name, "echo 1 >a.h");
        sandbox.in_repository(name, "git tag rocm-6.4.3");
    }
    let commit = sandbox.in_repository("fixed", "git rev-parse HEAD");
    sandbox.write(
        "kitpin.toml",
        format!(
            "[packages]
codec = {{ git = '{server}/codec.git', rev = 'rocm-6.4.3', version = '6.4', exclude = 'docs', needs = 'edge' }} # Why.
edge = {{ git = '{server}/edge.git', rev = 'main' }}
fixed = {{ git = '{server}/fixed.git', rev = '{commit}' }}
lost = {{ git = '{server}/lost.git', rev = 'rocm-6.4.3' }}\n"
        ),
    );
    sandbox.ok("kitpin lock");
    sandbox.commit("edge", "echo newer >a.h");
    sandbox.commit("codec", "echo 2 >a.h");
    sandbox.in_repository(
        "codec",
        "for tag in rocm-6.4.10 rocm-7.0.0-rc1 v9.0; do git tag $tag; done",
    );
    sandbox
}

#[test]
fn outdated_shows_newer_tags_and_commits_although_one_library_fails() {
    let sandbox = with_libraries();
    sandbox
        .ok("kitpin outdated")
        .says("libraries were not looked at (codec, edge, fixed, lost)")
        .omits("6.4.10");
    sandbox.ok("rm -rf ../repos/lost.git");
    sandbox
        .refused("kitpin outdated --upstream")
        .says("codec 6.4 6.4 rocm-6.4.10")
        .says("To take it: kitpin add codec@rocm-6.4.10")
        .says("edge 0+")
        .says("nothing to compare them with: fixed")
        .says("cannot tell what is newer than lost");
    let found = sandbox.refused("kitpin outdated --upstream --json").json();
    let packages = found["packages"].as_array().unwrap();
    let of = |name: &str| packages.iter().find(|own| own["name"] == name).unwrap();
    assert_eq!(of("codec")["newest"], "6.4.10");
    assert_eq!(of("codec")["newest-tag"], "rocm-6.4.10");
    assert_eq!(of("edge")["moves"], true);
    assert_eq!(of("fixed")["checked"], false);
    assert!(of("lost")["error"].as_str().unwrap().contains("lost.git"));
}

#[test]
fn add_moves_a_library_to_a_tag_and_keeps_its_other_keys() {
    let sandbox = with_libraries();
    let digest = sandbox.digest_of_codec();
    sandbox.ok(&format!("kitpin add --no-install codec --sha256 {digest}"));
    sandbox
        .refused("kitpin add --no-install codec@rocm-6.4.11")
        .says("did you mean `rocm-6.4.10`?");
    sandbox
        .ok("kitpin add --no-install codec@latest")
        .says("~ codec 6.4 -> 6.4.10");
    let rest = "rev = \"rocm-6.4.10\", exclude = [\"docs\"], needs = [\"edge\"] } # Why.";
    assert!(sandbox.read("kitpin.toml").contains(rest));
    assert!(!sandbox.read("kitpin.toml").contains("version"));
    sandbox
        .ok("kitpin add --no-install codec@rocm-7.0.0-rc1")
        .says("-> 7.0.0");
    assert_eq!(sandbox.sh("kitpin add cmake@rocm-7").code, 2);

    sandbox.commit("lost", "echo 2 >a.h");
    sandbox.in_repository("lost", "git tag -f rocm-6.4.3");
    sandbox
        .refused("kitpin lock --update lost")
        .says("the tag `rocm-6.4.3` of")
        .says("has moved");
    let edge = sandbox.in_repository("edge", "git rev-parse HEAD");
    sandbox.ok("kitpin add --no-install edge --exclude docs");
    assert!(!sandbox.read("kitpin.lock").contains(&edge));
    sandbox.ok("kitpin lock --update edge").says("~ edge");
}

#[test]
fn without_git_the_tags_on_github_come_from_its_api() {
    let mut sandbox = Sandbox::new();
    sandbox.commit("team/codec", "touch codec.h");
    sandbox.in_repository("team/codec", "git tag v1.2; git tag v1.10");
    let vendor = on_github(&mut sandbox);
    vendor.publish(
        "api.github.com/repos/team/codec/tags",
        r#"[{"name": "v1.10"}, {"name": "v1.2"}]"#,
    );
    sandbox.lose_git();
    sandbox.ok("kitpin add --no-install team/codec@v1.2 ninja");
    sandbox
        .refused("kitpin outdated --upstream")
        .says("cannot tell what is newer than ninja")
        .says("kitpin add codec@v1.10");
    vendor.publish("api.github.com/repos/ninja-build/ninja/releases", "[]");
    sandbox
        .ok("kitpin add --no-install codec@v1.10 && kitpin outdated --upstream")
        .says("Every package is at its newest release.");
}

#[test]
fn add_and_update_report_only_what_the_lock_and_the_store_really_get() {
    let sandbox = Sandbox::new();
    sandbox.commit("h", "mkdir include && echo 1 >include/h.h");
    sandbox.in_repository("h", "git tag v1.0");
    sandbox
        .ok("kitpin --offline add ../repos/h.git@v1.0")
        .says("The lock gets: + h 1.0 Installed 1 package")
        .omits("+ cmake");
    let lock = sandbox.read("kitpin.lock");

    sandbox
        .ok("kitpin --offline update h --dry-run")
        .says("h 1.0: a new digest, if its archive has changed")
        .omits("ninja");
    let update = sandbox.ok("kitpin --offline update h --json");
    update
        .says("The lock is up to date")
        .says("Everything is installed: h 1.0")
        .omits("ninja")
        .omits("have changed");
    assert_eq!(update.json()["packages"][0]["was-installed"], true);
    assert_eq!(sandbox.read("kitpin.lock"), lock);
}
