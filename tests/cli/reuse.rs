//! A new prefix is made from the installed ones.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use proptest::prelude::*;

use crate::support::archive::{self, Tar};
use crate::support::{Sandbox, noise, property_runner, snapshot};

const PLACEHOLDER: &str = "/build/placeholder_placeholder_placeholder_placeholder_placeholder_placeholder_placeholder_placeholder";

/// `demo` has a base, which names its prefix, and the components `extra` and `more`.
fn with_demo(layout: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let base = Tar::new()
        .file("lib/large", noise(1, 3 << 20))
        .program("bin/demo", "#!/bin/sh\necho demo\n")
        .link("bin/alias", "demo")
        .hard_link("bin/twin", "bin/demo")
        .file("share/note", "plain words")
        .file("share/text", format!("at {PLACEHOLDER}/share"))
        .file("lib/binary", format!("\0{PLACEHOLDER}/lib\0rest"))
        .entry(tar::EntryType::Directory, "var/empty", 0o755, "", b"");
    let relocated = [("share/text", "text"), ("lib/binary", "binary")];
    let paths = archive::conda_paths(PLACEHOLDER, &relocated);
    let mut manifest = "[components]\nextra = {}\nmore = {}\n".to_owned();
    manifest += &sandbox.artifact("base.conda", &archive::conda(base, &paths));
    for name in ["extra", "more"] {
        let files = Tar::new().file(&format!("include/{name}.h"), noise(2, 5000));
        manifest += &sandbox.artifact(&format!("{name}.tar"), &files.done());
        manifest += &format!("component = '{name}'\n");
    }
    sandbox.manifest("demo", "1", &(manifest + layout));
    sandbox
}

fn lose_archives(sandbox: &Sandbox, names: &str) {
    sandbox.ok(&format!(
        "rm -f \"$KITPIN_HOME\"/cache/* && mkdir -p ../lost && cd ../mirror && mv {names} ../lost"
    ));
}

fn inode(path: impl AsRef<Path>) -> u64 {
    path.as_ref().metadata().unwrap().ino()
}

/// The prefix must be what its archives alone come to, in the same place. This installs it again.
#[track_caller]
fn assert_is_as_from_archives(sandbox: &Sandbox) {
    let prefix = sandbox.prefix("demo");
    let all = |prefix: &Path| {
        let folders = sandbox.ok(&format!("find '{}' -type d | sort", prefix.display()));
        (snapshot(prefix), folders.stdout)
    };
    let reused = all(&prefix);
    sandbox.ok("rm -r \"$KITPIN_HOME\"; mv ../lost/* ../mirror; kitpin install --yes");
    assert_eq!(reused, all(&prefix));
}

#[test]
fn a_component_is_added_and_removed_without_the_other_archives() {
    let sandbox = with_demo("");
    sandbox.ok("kitpin install demo --component more --yes");
    let first = sandbox.prefix("demo");
    let before = snapshot(&first);
    lose_archives(&sandbox, "base.conda more.tar");
    sandbox
        .ok("kitpin install --component extra --yes")
        .says("the store has the files of 2 archives");
    let second = sandbox.prefix("demo");
    assert_eq!(
        inode(first.join("lib/large")),
        inode(second.join("lib/large"))
    );
    let text = format!("at {}/share", second.display());
    assert_eq!(sandbox.read(second.join("share/text")), text);
    assert_eq!(snapshot(&first), before);

    lose_archives(&sandbox, "extra.tar");
    sandbox
        .ok("kitpin gc --yes && kitpin remove --component more")
        .says("~ demo 1: it loses more");
    sandbox.ok("kitpin run demo && kitpin verify");
    assert!(!sandbox.prefix("demo").join("include/more.h").exists());
    assert_is_as_from_archives(&sandbox);
}

#[test]
fn a_damaged_file_is_not_reused() {
    for damage in [
        "printf X | dd of=lib/large conv=notrunc",
        "rm share/note",
        "chmod -x bin/demo",
        "chmod +x share/note",
        "echo more >>share/text",
        "cp share/note ../same && ln -sf ../../same share/note",
    ] {
        let sandbox = with_demo("");
        sandbox.ok("kitpin install demo --yes");
        sandbox.ok(&format!("cd \"$(kitpin path demo)\" && {damage}"));
        lose_archives(&sandbox, "base.conda");
        sandbox
            .refused("kitpin install --component extra --yes")
            .says("is damaged")
            .says("base.conda");
        sandbox.ok("mv ../lost/* ../mirror && kitpin install --component extra --yes");
        assert_is_as_from_archives(&sandbox);
    }
}

#[test]
fn a_repair_needs_only_the_damaged_files_archive_and_alters_no_other_prefix() {
    let sandbox = with_demo("");
    sandbox.ok("kitpin install demo --yes");
    let first = sandbox.prefix("demo");
    sandbox.ok("kitpin install --component extra --yes");
    let second = sandbox.prefix("demo");
    let (whole, other) = (snapshot(&second), snapshot(&first));

    lose_archives(&sandbox, "base.conda");
    sandbox.write(second.join("include/extra.h"), "changed");
    sandbox.ok("kitpin verify --repair");
    assert_eq!(
        (snapshot(&second), snapshot(&first)),
        (whole.clone(), other)
    );

    // A write through one name damages both, and each is repaired on its own.
    sandbox.write(second.join("share/note"), "other words");
    let damaged = snapshot(&first);
    sandbox.ok("mv ../lost/* ../mirror && kitpin verify --repair");
    assert_eq!((snapshot(&second), snapshot(&first)), (whole, damaged));
    lose_archives(&sandbox, "base.conda");
    sandbox.ok("kitpin remove --component extra --yes && kitpin verify --repair");
    assert_eq!(sandbox.read(first.join("share/note")), "plain words");
}

#[test]
fn an_edit_does_not_reach_the_source_prefix() {
    let edit = "[[layout]]\ncomponent = 'extra'\n[[layout.edit]]\npath = 'share/note'\nfind = 'plain'\nreplace = 'plain new'";
    let sandbox = with_demo(edit);
    sandbox.ok("kitpin install demo --yes");
    let first = sandbox.prefix("demo");
    lose_archives(&sandbox, "base.conda");
    sandbox.ok("kitpin install --component extra --yes");
    assert_eq!(sandbox.read(first.join("share/note")), "plain words");
    // An edited file is handed on as it is.
    sandbox.ok("kitpin gc --yes && kitpin install --component more --yes");
    let note = sandbox.prefix("demo").join("share/note");
    assert_eq!(sandbox.read(note), "plain new words");
    assert_is_as_from_archives(&sandbox);
}

#[test]
fn a_prefix_without_an_inventory_works_but_is_not_reused() {
    let sandbox = with_demo("");
    sandbox.ok("kitpin install demo --yes");
    fs::remove_dir_all(sandbox.home.join("inventories")).unwrap();
    lose_archives(&sandbox, "base.conda");
    sandbox.ok("kitpin install && kitpin verify && kitpin run demo");
    sandbox
        .refused("kitpin install --component extra --yes")
        .says("base.conda");
    sandbox.ok("mv ../lost/* ../mirror && kitpin install --component extra --yes && kitpin verify");
}

#[test]
fn a_shared_stores_files_are_copied() {
    let mut sandbox = with_demo("");
    sandbox.ok("kitpin install demo --yes");
    let first = sandbox.prefix("demo");
    lose_archives(&sandbox, "base.conda");
    let shared = format!("shared-stores = ['{}']", sandbox.home.display());
    sandbox.home = sandbox.root.join("own");
    sandbox.write("../own/config.toml", shared);
    sandbox.ok("kitpin install --component extra --yes && kitpin verify");
    assert!(sandbox.prefix("demo").starts_with(&sandbox.home));
    assert_eq!(first.join("lib/large").metadata().unwrap().nlink(), 1);
}

#[test]
fn an_inventory_that_is_cut_is_not_believed_and_a_newer_one_is_refused() {
    let sandbox = with_demo("");
    sandbox.ok("kitpin install demo --yes");
    let inventory = "\"$KITPIN_HOME\"/inventories/*";
    sandbox.ok(&format!(
        "sed -i 's/\"schema\":1/\"schema\":9/' {inventory}"
    ));
    sandbox
        .refused("kitpin install --component extra --yes")
        .says("it has schema 9");
    sandbox.ok(&format!(
        "sed -i 's/\"schema\":9/\"schema\":1/; s|{{\"file\":\"share/note\"}},||' {inventory}"
    ));
    sandbox.ok("kitpin install --component extra --yes");
    assert_is_as_from_archives(&sandbox);
}

#[test]
fn shared_bytes_count_once() {
    const LARGE: u64 = 3 << 20;
    let sandbox = with_demo("");
    sandbox.ok("kitpin install demo --yes");
    sandbox.ok("mkdir ../other && kitpin -C ../other install demo --component extra --yes");
    let in_large_files = |command: &str, list: &str| {
        let found = sandbox.ok(&format!("kitpin {command} --json")).json();
        let items = found[list].as_array().unwrap().iter();
        let prefixes = items.filter(|item| item["kind"] != "archive" && item["kind"] != "proxy");
        prefixes
            .map(|item| item["bytes"].as_u64().unwrap())
            .sum::<u64>()
            / LARGE
    };
    sandbox
        .ok("kitpin list --installed")
        .says("and 3.0 MiB shared");
    assert_eq!(in_large_files("list --installed", "installed"), 1);
    assert_eq!(in_large_files("gc --holders", "kept"), 1);
    sandbox.ok("rm -r ../other");
    assert_eq!(in_large_files("gc --dry-run", "items"), 0);
    sandbox.ok("rm -r kitpin.* .kitpin");
    assert_eq!(in_large_files("gc --yes", "items"), 1);
    assert!(sandbox.stored("inventories").is_empty());
}

/// The kind of an archive's entry, and its name among a few that clash.
type Entry = (u8, u8);
/// A bit for each component, and whether the store loses its inventories first.
type Step = (u8, bool);

fn entries() -> impl Strategy<Value = Vec<Entry>> {
    prop::collection::vec((0..5u8, 0..4u8), 0..4)
}

fn archive_of(number: usize, entries: &[Entry]) -> Vec<u8> {
    let own = format!("own/{number}");
    let mut tar = Tar::new().file(&own, "own");
    for (index, (kind, name)) in entries.iter().enumerate() {
        let (path, text) = (format!("d/{name}"), format!("text {number} {index}"));
        tar = match kind {
            0 => tar.link(&path, "../own/0"),
            1 => tar.hard_link(&path, &own),
            2 => tar.program(&path, &text),
            3 => tar.file(&format!("via/{name}"), text),
            _ => tar.file(&path, text),
        };
    }
    tar.done()
}

#[test]
fn any_walk_through_clashing_components_ends_in_what_the_archives_give() {
    let walk = prop::collection::vec((0..8u8, any::<bool>()), 2..5);
    let cases = (prop::collection::vec(entries(), 4), 0..4u8, walk);
    let check = |(archives, made, walk): (Vec<Vec<Entry>>, u8, Vec<Step>)| {
        let sandbox = Sandbox::new();
        let mut manifest = "[components]\nc0 = {}\nc1 = {}\nc2 = {}\n".to_owned();
        // The base stands between the components, so that it both wins and loses.
        for (number, component) in [(1, "'c0'"), (0, "[]"), (2, "'c1'"), (3, "'c2'")] {
            let bytes = archive_of(number, &archives[number]);
            manifest += &sandbox.artifact(&format!("{number}.tar"), &bytes);
            manifest += &format!("component = {component}\n");
        }
        manifest += &format!(
            "[[layout]]\nwithout = 'c1'\nfile = [{{ path = 'd/{made}', text = 'made' }}]\n\
             [[layout]]\ncomponent = 'c2'\nlinks = {{ via = 'd' }}\n\
             edit = [{{ path = 'own/0', find = 'own', replace = 'own too' }}]\n"
        );
        sandbox.manifest("demo", "1", &manifest);
        sandbox.ok("mkdir ../lost && touch ../lost/nothing");
        for (step, (choice, forgets)) in walk.iter().enumerate() {
            if *forgets && step > 0 {
                let _ = fs::remove_dir_all(sandbox.home.join("inventories"));
            }
            let chosen = (0..3).filter(|bit| choice >> bit & 1 == 1);
            let components = Vec::from_iter(chosen.map(|bit| format!("c{bit}")));
            let request = format!("[packages]\ndemo = {{ components = {components:?} }}");
            sandbox.write("kitpin.toml", request);
            sandbox.ok("kitpin install --yes && kitpin gc --yes");
        }
        assert_is_as_from_archives(&sandbox);
        Ok(())
    };
    property_runner(60).run(&cases, check).unwrap();
}

#[cfg(target_arch = "x86_64")]
#[test]
fn a_gpu_target_comes_and_goes_without_the_other_archives() {
    let mut sandbox = Sandbox::new();
    let _amd = crate::parts::amd(&mut sandbox);
    sandbox
        .ok("kitpin install rocm@10.2 --profile minimal --component hipblas --gpu gfx1100 --yes");
    let whole = sandbox.stored("cache");
    let change = |gpus: &str| {
        sandbox.ok("kitpin gc --yes && rm -f \"$KITPIN_HOME\"/cache/*");
        sandbox.ok(&format!(
            "kitpin install --gpu {gpus} --yes && kitpin verify"
        ));
        sandbox.stored("cache")
    };
    let fetched = change("gfx1100,gfx90a");
    assert!(!fetched.is_empty() && fetched.iter().all(|digest| !whole.contains(digest)));
    assert_eq!(change("gfx90a"), [""; 0]);
}
