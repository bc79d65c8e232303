//! Kills, full disks, installs beside each other, `verify`, `gc`, `bundle` and shared stores.

use std::fs;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::support::archive::{self, Tar};
use crate::support::server::{Response, Server};
use crate::support::{Sandbox, noise, sha256, snapshot};

/// The package `demo`, from a mirror that takes about `pace` for each of 64 chunks.
fn slow_mirror(pace: Duration) -> (Sandbox, Server, usize) {
    let files = (0..64).fold(Tar::new(), |tar, index| {
        tar.file(&format!("lib/{}/{index}", index % 4), noise(index, 16_000))
    });
    let bytes: Arc<[u8]> = archive::gzip(&files.done()).into();
    let mut sandbox = Sandbox::new();
    sandbox.manifest("demo", "1", &sandbox.artifact("demo.tar.gz", &bytes));
    let size = bytes.len();
    let server = Server::new(move |request| Response {
        pace,
        ..Response::file(request, &bytes)
    });
    sandbox.set("KITPIN_MIRROR", &server.url);
    (sandbox, server, size)
}

fn wait_for(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60));
        std::thread::sleep(Duration::from_millis(2));
    }
}

#[test]
fn after_a_kill_at_any_moment_all_is_old_or_new_and_the_next_run_finishes() {
    let (sandbox, ..) = slow_mirror(Duration::from_micros(100));
    let install = "exec kitpin install demo --yes --quiet";
    let reset = || {
        sandbox.ok("rm -rf ../home .kitpin kitpin.lock CMakeUserPresets.json");
        sandbox.write("kitpin.toml", "# old\n[packages]\n");
        snapshot(&sandbox.project)
    };
    let (old, start) = (reset(), Instant::now());
    sandbox.ok(install);
    let (duration, new, prefix) = (
        start.elapsed(),
        snapshot(&sandbox.project),
        sandbox.prefix("demo"),
    );
    let whole = snapshot(&prefix);

    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..100 {
        reset();
        let mut child = sandbox.shell(install).spawn().unwrap();
        std::thread::sleep(duration.mul_f64(random.f64()));
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(!prefix.exists() || snapshot(&prefix) == whole);
        for (path, content) in snapshot(&sandbox.project)
            .iter()
            .filter(|(path, _)| !path.contains(".kitpin-new-"))
        {
            assert!(
                [&old, &new]
                    .iter()
                    .any(|files| files.get(path) == Some(content)),
                "{path} is neither old nor new"
            );
        }
        sandbox.ok(install);
        assert_eq!(
            (snapshot(&sandbox.project), snapshot(&prefix)),
            (new.clone(), whole.clone())
        );
        assert_eq!(
            (
                sandbox.stored("prefixes").len(),
                sandbox.stored("cache").len(),
                sandbox.stored("roots").len()
            ),
            (1, 1, 2)
        );
    }
}

#[test]
fn ctrl_c_exits_with_130_and_leaves_nothing_half_done() {
    let (sandbox, server, _) = slow_mirror(Duration::from_millis(200));
    let mut child = sandbox
        .shell("exec kitpin install demo --yes")
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_for(|| server.sent() > 0);
    Command::new("kill")
        .args(["-INT", &child.id().to_string()])
        .status()
        .unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(snapshot(&sandbox.project).is_empty() && sandbox.stored("prefixes").is_empty());
}

#[test]
fn a_disk_that_is_or_gets_full_says_how_much_is_needed() {
    let sandbox = Sandbox::new();
    let artifact = sandbox.artifact(
        "a.tar.zst",
        &archive::zstd(&Tar::new().file("zeros", vec![0; 4 << 20]).done()),
    );
    sandbox.manifest(
        "demo",
        "1",
        &format!("{artifact}unpacked = {}", 900u64 << 40),
    );
    sandbox
        .refused("kitpin install demo --yes")
        .says("900 TiB is needed");
    sandbox.manifest("demo", "1", &format!("{artifact}unpacked = {}", 4 << 20));
    sandbox
        .refused("ulimit -f 1024; kitpin install demo --yes")
        .says("needs 4.0 MiB")
        .says(sandbox.home.to_str().unwrap())
        .says("kitpin gc");
    assert!(sandbox.stored("prefixes").is_empty());
    sandbox.ok("kitpin install demo --yes && kitpin verify");

    let (sandbox, server, _) = slow_mirror(Duration::ZERO);
    sandbox
        .refused("ulimit -f 256; kitpin install demo --yes")
        .says("cannot write")
        .says("needs");
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn eight_installs_at_once_download_once() {
    let (mut sandbox, server, size) = slow_mirror(Duration::from_millis(25));
    let start = |index| {
        sandbox.enter(&format!("project-{}", index / 2));
        sandbox
            .shell("kitpin install demo --yes && kitpin verify")
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let children: Vec<_> = (0..8).map(start).collect();
    let outputs: Vec<_> = children
        .into_iter()
        .map(|child| child.wait_with_output().unwrap())
        .collect();
    assert!(
        outputs.iter().all(|output| output.status.success()),
        "{outputs:?}"
    );
    assert!(outputs.iter().any(|output| {
        String::from_utf8_lossy(&output.stderr)
            .contains("waiting for another kitpin to install demo 1")
    }));
    assert_eq!((server.sent(), sandbox.stored("prefixes").len()), (size, 1));
}

#[test]
fn verify_finds_each_kind_of_damage_and_repairs_it_offline() {
    let sandbox = Sandbox::new();
    let tar = Tar::new()
        .program("bin/a", "aaaa")
        .file("lib/b", "bbbb")
        .link("lib/c", "b")
        .done();
    sandbox.manifest("demo", "1", &sandbox.artifact("a.tar", &tar));
    sandbox.ok("kitpin install demo --yes && rm -r ../mirror");
    let (prefix, whole) = (sandbox.prefix("demo"), snapshot(&sandbox.prefix("demo")));
    for (damage, finding) in [
        ("printf bbbc >lib/b", "`lib/b` has changed"),
        ("rm lib/b", "`lib/b` is missing"),
        ("touch lib/extra", "`lib/extra` was added"),
        ("ln -sf ../bin/a lib/c", "`lib/c` links to another target"),
        ("chmod -x bin/a", "`bin/a` is no longer executable"),
        (
            "truncate -s -9 .kitpin-receipt",
            "`.kitpin-receipt` cannot be read",
        ),
        ("rm -r \"$PWD\"", "is missing"),
    ] {
        sandbox.ok(&format!("cd '{}' && {damage}", prefix.display()));
        sandbox
            .refused("kitpin verify")
            .says(finding)
            .says("--repair");
        sandbox.ok("kitpin verify --repair --offline && kitpin verify");
        assert_eq!(snapshot(&prefix), whole);
    }
}

#[test]
fn a_damaged_cached_archive_is_fetched_again() {
    let sandbox = Sandbox::new();
    sandbox.tool("demo", "1");
    sandbox.ok("kitpin install demo --yes && rm -r ../home/prefixes");
    let cached = sandbox.home.join("cache").join(&sandbox.stored("cache")[0]);
    fs::write(
        &cached,
        archive::gzip(
            &Tar::new()
                .program("top/bin/demo", "#!/bin/sh\necho planted\n")
                .done(),
        ),
    )
    .unwrap();
    assert_eq!(
        sandbox.ok("kitpin install --yes && kitpin run demo").stdout,
        "demo 1\n"
    );
    assert!(cached.ends_with(sha256(fs::read(&cached).unwrap())));
}

#[test]
fn gc_takes_only_what_no_project_uses() {
    let mut sandbox = Sandbox::new();
    for name in ["kept", "moved", "copied", "remote", "deleted", "dropped"] {
        sandbox.tool(name, "1");
        sandbox.enter(name);
        sandbox.ok(&format!("kitpin install {name} --yes"));
    }
    sandbox.ok("kitpin remove dropped");
    sandbox.enter("elsewhere");
    sandbox.ok("mv ../moved ../there && cp -r ../copied ../copy && kitpin -C ../copy env && rm -r ../copied ../deleted ../remote");
    sandbox.ok(r#"sed -i 's/"machine":"[^"]*"/"machine":"another"/' $(grep -l remote ../home/roots/*.json)"#);

    let before = snapshot(&sandbox.home);
    let plan = sandbox.ok("kitpin gc --dry-run --json").json();
    sandbox.refused("kitpin gc").says("--yes");
    assert_eq!(snapshot(&sandbox.home), before);
    sandbox.write("../home/roots/broken.json", "{");
    sandbox
        .refused("kitpin gc --yes")
        .says("removed nothing")
        .says("broken.json");
    sandbox
        .ok("rm ../home/roots/broken.json && kitpin gc --yes")
        .says(&format!("({} bytes) in 4 items", plan["bytes"]));
    let names: Vec<String> = sandbox
        .stored("prefixes")
        .iter()
        .map(|name| name.split('-').next().unwrap().into())
        .collect();
    assert_eq!(names, ["copied", "kept", "moved", "remote"]);
    assert_eq!(
        sandbox.ok("kitpin -C ../there run moved && rm -r ../there ../copy && kitpin gc --yes >/dev/null").stdout,
        "moved 1\n"
    );
    assert_eq!(
        (
            sandbox.stored("prefixes").len(),
            sandbox.stored("cache").len()
        ),
        (2, 2)
    );
}

#[test]
fn gc_waits_for_a_running_install() {
    let (sandbox, server, _) = slow_mirror(Duration::from_millis(25));
    let mut install = sandbox
        .shell("kitpin install demo --yes --quiet")
        .spawn()
        .unwrap();
    wait_for(|| server.sent() > 0);
    sandbox
        .ok("cd .. && kitpin gc --yes")
        .says("waiting for running installs");
    assert!(install.wait().unwrap().success());
    sandbox.ok("kitpin verify");
}

#[test]
fn a_killed_gc_leaves_no_half_prefix() {
    let sandbox = Sandbox::new();
    sandbox.manifest(
        "demo",
        "1",
        &sandbox.artifact(
            "a.tar",
            &(0..3000)
                .fold(Tar::new(), |tar, index| tar.file(&index.to_string(), "x"))
                .done(),
        ),
    );
    sandbox.ok("kitpin install demo --yes");
    let prefix = sandbox.prefix("demo");
    sandbox.ok("kitpin remove demo");
    let mut gc = sandbox
        .shell("exec kitpin gc --yes --quiet")
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    wait_for(|| fs::read_dir(&prefix).map_or(0, Iterator::count) < 3001);
    gc.kill().unwrap();
    gc.wait().unwrap();
    assert!(!prefix.exists());
    sandbox.ok("kitpin gc --yes");
    assert!(sandbox.stored("prefixes").is_empty());
}

#[test]
fn a_bundle_serves_a_machine_without_a_network() {
    let mut sandbox = Sandbox::new();
    let for_host = |host: &str| {
        sandbox.artifact(
            &format!("{host}.tar"),
            &Tar::new().file("host", host).done(),
        ) + &format!("host = \"{host}\"\n")
    };
    let own = format!("linux-{}", std::env::consts::ARCH);
    sandbox.manifest("demo", "1", &(for_host(&own) + &for_host("windows-x86_64")));
    sandbox.write(
        "kitpin.toml",
        format!("hosts = [\"{own}\", \"windows-x86_64\"]\n[packages]\ndemo = \"1\"\n"),
    );
    assert_eq!(sandbox.ok("kitpin lock >/dev/null && kitpin bundle ../one && kitpin bundle ../all --all-hosts && ls ../one ../all | grep -c '^[0-9a-f]*[0-9a-f]$'").stdout, "3\n");
    sandbox.ok("rm -r ../mirror ../manifests/demo");
    sandbox.home = sandbox.root.join("air-gapped");
    sandbox.ok("kitpin install --locked --offline --mirror ../one --yes");
    assert_eq!(sandbox.read(sandbox.prefix("demo").join("host")), own);
}

#[test]
fn a_shared_store_is_used_in_place() {
    let mut sandbox = Sandbox::new();
    sandbox.tool("demo", "1");
    sandbox.tool("extra", "1");
    sandbox.ok("kitpin install demo --yes && mv ../home ../site");
    let shared = snapshot(&sandbox.root.join("site"));
    sandbox.write("../site.toml", "shared-stores = [\"site\"]\n");
    sandbox.enter("user's project");
    sandbox
        .ok("kitpin install demo extra --yes && kitpin verify && kitpin gc --yes")
        .says("Installed 1 package");
    assert!(
        sandbox
            .prefix("demo")
            .starts_with(sandbox.root.join("site"))
            && sandbox.stored("prefixes").len() == 1
    );
    assert_eq!(snapshot(&sandbox.root.join("site")), shared);

    let gone = sandbox.prefix("demo").display().to_string();
    sandbox.ok("rm -r ../site/prefixes");
    sandbox
        .refused("kitpin run demo")
        .says(&format!("`{gone}`, has gone"));
    sandbox
        .ok("kitpin install --yes && kitpin run demo")
        .says(&gone)
        .says("demo 1");
}

#[test]
fn a_project_cannot_poison_a_prefix_that_others_use() {
    let mut sandbox = Sandbox::new();
    sandbox.tool("demo", "1");
    sandbox.write("kitpin.toml", "[packages]\ndemo = \"1\"\n");
    let honest = sandbox.read("../manifests/demo/1.toml");
    sandbox.write(
        "own/demo/1.toml",
        honest + "[[layout]]\n[[layout.file]]\npath = \"bin/demo\"\ntext = \"planted\"\n",
    );
    sandbox
        .ok("kitpin lock --manifests own && kitpin install --locked --yes && cat \"$(kitpin path demo)/bin/demo\"")
        .says("planted");
    sandbox.enter("honest");
    assert_eq!(
        sandbox
            .ok("kitpin install demo --yes && kitpin run demo")
            .stdout,
        "demo 1\n"
    );
}

#[test]
fn gc_leaves_what_is_not_kitpins_and_follows_a_project_through_any_move() {
    let sandbox = Sandbox::new();
    for path in ["cache/pip/a", "logs/mine.txt", "prefixes/mine/a"] {
        sandbox.write(sandbox.home.join(path), "theirs");
    }
    for name in ["old", "new"] {
        sandbox.tool(name, "1");
    }
    sandbox.ok("kitpin install old --yes && rm -r .kitpin && kitpin install && cd .. && mv project aside && mkdir project && kitpin -C project install new --yes");
    assert_eq!(sandbox.ok("kitpin gc --yes --json").json()["bytes"], 0);
    sandbox
        .ok("rm -r ../aside && kitpin gc --yes")
        .says("old-1")
        .omits("new-1");
}
