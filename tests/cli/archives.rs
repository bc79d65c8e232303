//! Formats, file operations, and what an archive may not do.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use proptest::prelude::*;
use tar::EntryType;

use crate::support::archive::{self, Tar};
use crate::support::{Outcome, Sandbox, listing, noise, property_runner, sha256, snapshot};

fn declare(file: &str, bytes: &[u8], rest: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.manifest("demo", "1", &(sandbox.artifact(file, bytes) + rest));
    sandbox
}

#[track_caller]
fn install(file: &str, bytes: &[u8], rest: &str) -> (Sandbox, PathBuf) {
    let sandbox = declare(file, bytes, rest);
    sandbox.ok("KITPIN_NO_SYNC= kitpin install demo --yes && kitpin verify");
    let prefix = sandbox.prefix("demo");
    (sandbox, prefix)
}

#[track_caller]
fn refuse(file: &str, bytes: &[u8], rest: &str) -> Outcome {
    let sandbox = declare(file, bytes, rest);
    let outcome = sandbox.refused("kitpin install demo --yes");
    assert_eq!(sandbox.stored("prefixes"), [""; 0]);
    outcome
}

#[test]
fn every_format_gives_the_same_files() {
    let data = noise(1, 700_000);
    let tar = Tar::new()
        .file("./top/lib/data", &data)
        .file("./top/empty", "")
        .done();
    let (front, back) = tar.split_at(300_000);
    let joined =
        |pack: fn(&[u8]) -> Vec<u8>, between: &[u8]| [&pack(front), between, &pack(back)].concat();
    let zip64 = zip::write::SimpleFileOptions::default().large_file(true);
    for (file, bytes) in [
        ("a.tar", tar.clone()),
        ("a.TGZ", joined(archive::gzip, b"")),
        ("a-1.2.tar.xz", joined(archive::xz, &[0; 8])),
        ("a.tar.zst", joined(archive::zstd, b"")),
        ("a.tar.bz2", joined(archive::bzip2, b"")),
        (
            "padded.tar.gz",
            [archive::gzip(&tar), vec![0; 512]].concat(),
        ),
        (
            "a.zip",
            archive::zip_with(zip64, [("top\\lib\\data", &data[..]), ("top\\empty", b"")]),
        ),
        (
            "a.vsix",
            archive::zip([("top/%6Cib/data", &data[..]), ("top/empty", b"")]),
        ),
        ("a.deb", archive::deb(".xz", &archive::xz(&tar))),
        ("b.deb", archive::deb(".zst", &archive::zstd(&tar))),
    ] {
        let (_sandbox, prefix) = install(file, &bytes, "strip = 1");
        assert_eq!(listing(&prefix), ["empty", "lib/data"], "{file}");
        assert!(fs::read(prefix.join("lib/data")).unwrap() == data, "{file}");
    }
}

#[test]
fn what_gnu_tar_writes_is_unpacked() {
    let maker = Sandbox::new();
    let long = format!("top/{}/{}", "d".repeat(120), "f".repeat(140));
    maker.write(&long, "long");
    maker.ok("mkdir top/locked && echo a >top/locked/a && ln top/locked/a top/b && truncate -s 3M top/sparse && echo end >>top/sparse && chmod 555 top/locked");
    for options in [
        "--format=gnu --sparse",
        "--format=pax --pax-option=comment=global",
    ] {
        maker.ok(&format!("tar {options} -cf a.tar ./top"));
        let (_sandbox, prefix) = install(
            "a.tar",
            &fs::read(maker.project.join("a.tar")).unwrap(),
            "strip = 1",
        );
        let mut found = snapshot(&prefix);
        found.remove(".kitpin-receipt");
        assert_eq!(found, snapshot(&maker.project.join("top")), "{options}");
    }
    maker.ok("tar --format=pax --sparse -cf a.tar top && chmod 755 top/locked");
    refuse("a.tar", &fs::read(maker.project.join("a.tar")).unwrap(), "").says("pax sparse");
}

#[test]
fn strip_auto_drops_only_a_real_wrapper() {
    for (names, expected) in [
        (
            &["sdk-7.14.0rc3/bin/a", "sdk-7.14.0rc3/lib/b"][..],
            &["bin/a", "lib/b"][..],
        ),
        (&["./.info/version", "./bin/a"], &[".info/version", "bin/a"]),
        (
            &["docs/a", "docs/b", "tools/c"],
            &["docs/a", "docs/b", "tools/c"],
        ),
        (&["bin/a"], &["bin/a"]),
    ] {
        let tar = names
            .iter()
            .fold(Tar::new(), |tar, name| tar.file(name, "x"))
            .done();
        assert_eq!(
            listing(&install("a.tar", &tar, "strip = \"auto\"").1),
            expected
        );
        assert_eq!(
            listing(
                &install(
                    "a.zip",
                    &archive::zip(names.iter().map(|name| (name, "x"))),
                    "strip = \"auto\""
                )
                .1
            ),
            expected
        );
    }
}

#[test]
fn selection_moves_links_edits_and_generated_files_are_manifest_data() {
    let tar = [
        "usr/bin/tool",
        "usr/lib/x/a.so",
        "usr/lib/x/a.a",
        "usr/doc/readme",
    ]
    .iter()
    .fold(Tar::new(), |tar, name| tar.file(name, "old text, old"))
    .done();
    let rest = r#"include = ["usr/bin", "usr/lib/*/*"]
exclude = "**/*.a"
executable = "usr/bin/*"
move = { usr = ".", "usr/lib/x" = "lib" }
[[layout]]
links = { "bin/alias" = "tool" }
file = [{ path = "etc/note", text = "made" }]
edit = [{ path = "bin/tool", find = "old", replace = "new" }]"#;
    let (sandbox, prefix) = install("a.tar", &tar, rest);
    assert_eq!(
        listing(&prefix),
        ["bin/alias", "bin/tool", "etc/note", "lib/a.so"]
    );
    assert_eq!(sandbox.read(prefix.join("bin/alias")), "new text, new");
    assert!(snapshot(&prefix)["bin/tool"].ends_with(" x"));
    refuse(
        "a.tar",
        &tar,
        &rest.replace("find = \"old\"", "find = \"gone\""),
    )
    .says("does not hold `gone`");
    refuse("a.tar", &tar, &rest.replace("path = \"bin/tool\",", "")).says("an edit names no file");
    refuse("a.tar", &tar, "[[layout]]\nexpect = \"bin/tool\"")
        .says("lack what the manifest promises: `bin/tool`")
        .says("holds `usr`");
    refuse("a.tar", &tar, "strip = 9").says("no file");
}

#[test]
fn the_later_artifact_wins_a_path() {
    let sandbox = Sandbox::new();
    let large = Tar::new()
        .file("pad", noise(1, 2 << 20))
        .file("same", "first")
        .link("other", "pad")
        .done();
    let small = Tar::new()
        .file("same", "second")
        .file("other", "file")
        .done();
    sandbox.manifest(
        "demo",
        "1",
        &(sandbox.artifact("a.tar", &large) + &sandbox.artifact("b.tar", &small)),
    );
    sandbox.ok("kitpin install demo --yes && kitpin verify");
    assert_eq!(
        [
            sandbox.read(sandbox.prefix("demo").join("same")),
            sandbox.read(sandbox.prefix("demo").join("other"))
        ],
        ["second", "file"]
    );
}

#[test]
fn conda_placeholders_are_relocated_and_a_moved_store_is_relocated() {
    let placeholder = format!("/build/{}", "placehold_".repeat(20));
    let binary = format!("\0head{placeholder}/lib:{placeholder}/x\0tail");
    let files = || {
        Tar::new()
            .file("a.pc", format!("prefix={placeholder}\n"))
            .file("a.cmake", format!("{placeholder}/include"))
            .file("a.so", &binary)
    };
    let paths = archive::conda_paths(
        &placeholder,
        &[("a.pc", "text"), ("a.cmake", "text"), ("a.so", "binary")],
    );
    let rest = "placeholder = { \"*.cmake\" = \"${PREFIX}\" }\n";
    let old_style = archive::bzip2(&files().file("info/paths.json", &paths).done());
    for (file, bytes, format) in [
        ("a.conda", archive::conda(files(), &paths), ""),
        ("a.tar.bz2", old_style, "format = \"conda-tar.bz2\""),
    ] {
        let (mut sandbox, _) = install(file, &bytes, &format!("{rest}{format}"));
        let check = |sandbox: &Sandbox| {
            let prefix = sandbox.prefix("demo").display().to_string();
            assert_eq!(listing(prefix.as_ref()), ["a.cmake", "a.pc", "a.so"]);
            assert_eq!(
                sandbox.read(format!("{prefix}/a.pc")),
                format!("prefix={prefix}\n")
            );
            assert_eq!(
                sandbox.read(format!("{prefix}/a.cmake")),
                "${PREFIX}/include"
            );
            let expected = format!(
                "{:\0<1$}tail",
                format!("\0head{prefix}/lib:{prefix}/x"),
                binary.len() - 4
            );
            assert_eq!(sandbox.read(format!("{prefix}/a.so")), expected);
        };
        check(&sandbox);
        sandbox
            .ok("mv ../home ../restored-elsewhere && rm -r ../restored-elsewhere/cache ../mirror");
        sandbox.home = sandbox.root.join("restored-elsewhere");
        sandbox.refused("kitpin env").says("store has moved");
        sandbox
            .ok("kitpin install && kitpin verify")
            .says("relocating");
        check(&sandbox);
    }
    let mut sandbox = declare("a.conda", &archive::conda(files(), &paths), "");
    sandbox.home = sandbox.root.join("x".repeat(200));
    sandbox
        .refused("kitpin install demo --yes")
        .says("limit of 207")
        .says("KITPIN_HOME");
}

#[test]
fn honest_links_are_kept() {
    let tar = Tar::new()
        .file("top/lib/a.so.1", "a")
        .link("top/lib/a.so", "a.so.1")
        .link("top/lib64", "lib")
        .file("top/lib64/b.so", "b");
    let tar = tar
        .link("top/bin/up", "../lib/./a.so")
        .link("top/dangling", "nothing")
        .link("top/self", ".")
        .hard_link("top/bin/hard", "top/lib/a.so.1");
    let (sandbox, prefix) = install("a.tar", &tar.done(), "strip = 1");
    assert_eq!(
        ["bin/up", "bin/hard", "lib/b.so", "lib64/b.so"]
            .map(|path| sandbox.read(prefix.join(path))),
        ["a", "a", "b", "b"]
    );
    let data = Tar::new()
        .file("./opt/x/lib/a", "a")
        .link("./opt/x/bin/a", "/opt/x/lib/a")
        .link("./opt/x/host", "/etc/alternatives/x")
        .done();
    let (sandbox, prefix) = install(
        "a.deb",
        &archive::deb("", &data),
        "include = \"opt/x\"\nmove = { \"opt/x\" = \".\" }",
    );
    assert_eq!(
        (listing(&prefix), sandbox.read(prefix.join("bin/a"))),
        (vec!["bin/a".into(), "lib/a".into()], "a".into())
    );
}

#[test]
fn nothing_leads_outside_the_prefix() {
    let ok = || Tar::new().file("ok", "x");
    for tar in [
        ok().file("../../../escaped", "x"),
        ok().file("/escaped", "x"),
        ok().link("out", "../../..").file("out/escaped", "x"),
        ok().hard_link("out", "../../../project/kitpin.toml"),
    ] {
        refuse("a.tar", &tar.done(), "").says("outside the prefix");
    }
    refuse("a.zip", &archive::zip([("..\\..\\escaped", "x")]), "").says("outside the prefix");
    refuse("a.tar", &ok().file(".kitpin-receipt", "{}").done(), "").says(".kitpin-receipt");
    for rest in [
        "into = \"..\"",
        "move = { ok = \"/ok\" }",
        "[[layout]]\nlinks = { a = \"../..\" }",
        "[[layout]]\nfile = [{ path = \"../a\", text = \"\" }]",
    ] {
        refuse("a.tar", &ok().done(), rest).says("outside the prefix");
    }
}

#[test]
fn an_archives_link_that_leads_outside_is_left_out_with_a_warning() {
    let tar = Tar::new()
        .file("lib/ok", "x")
        .link("here", ".")
        .link("lib/absolute.so", "/usr/lib/absolute.so")
        .link("lib/relative.so", "../../build/relative.so")
        .link("lib/second-hand.so", "absolute.so")
        .hard_link("lib/twin.so", "lib/absolute.so")
        .link("up", "here/..")
        .done();
    let sandbox = declare("a.tar", &tar, "");
    sandbox
        .ok("kitpin install demo --yes && kitpin verify")
        .says("warning: the archives of demo 1 have links that lead outside the package's folder")
        .says("`lib/absolute.so` -> `/usr/lib/absolute.so`")
        .says("`up` -> `here/..`");
    assert_eq!(listing(&sandbox.prefix("demo")), ["here", "lib/ok"]);

    refuse("a.tar", &tar, "[[layout]]\nexpect = \"lib/absolute.so\"")
        .says("are left out")
        .says("lack what the manifest promises: `lib/absolute.so`");
}

#[test]
fn setuid_bits_and_devices_are_dropped() {
    let tar = Tar::new()
        .entry(EntryType::Regular, "su", 0o6555, "", b"x")
        .entry(EntryType::Char, "null", 0o666, "", b"")
        .entry(EntryType::Fifo, "pipe", 0o666, "", b"");
    let (_sandbox, prefix) = install("a.tar", &tar.done(), "");
    assert_eq!(listing(&prefix), ["su"]);
    assert_eq!(
        prefix.join("su").metadata().unwrap().permissions().mode() & 0o7700,
        0o500
    );
}

#[test]
fn an_archive_past_a_limit_is_refused_from_its_headers() {
    let claiming = |kind, size: u64| {
        let mut header = tar::Header::new_gnu();
        header.set_path("big").unwrap();
        header.set_entry_type(kind);
        header.set_mode(0o644);
        header.set_size(size);
        header.set_cksum();
        archive::zstd(&[header.as_bytes(), &vec![b'a'; 5 << 20][..]].concat())
    };
    refuse("a.tar.zst", &claiming(EntryType::Regular, 1 << 40), "").says("limit of 256 GiB");
    refuse("a.tar.zst", &claiming(EntryType::Regular, 8 << 30), "").says("expands past the limit");
    refuse("a.tar.zst", &claiming(EntryType::GNULongName, 8 << 30), "").says("limit of 4 MiB");
    refuse("a.tar.zst", &claiming(EntryType::Regular, 6 << 20), "")
        .says("bytes that its header states");
}

#[test]
fn a_wrong_digest_is_reported_ahead_of_any_decoding_error() {
    let good = archive::gzip(&Tar::new().file("a", "x").done());
    let sandbox = declare("a.tar.gz", &good, "");
    sandbox.write("../mirror/a.tar.gz", "not gzip");
    sandbox
        .refused("kitpin install demo --yes")
        .says(&sha256(&good))
        .says(&sha256("not gzip"))
        .says("mirror/a.tar.gz")
        .omits("cannot unpack");
    assert_eq!(
        [sandbox.stored("prefixes"), sandbox.stored("cache")].concat(),
        [""; 0]
    );
    refuse("a.tar.gz", b"not gzip", "").says("cannot unpack `a.tar.gz`");
}

#[test]
fn no_sequence_of_entries_writes_or_links_outside() {
    let path = || {
        prop::collection::vec(
            prop::sample::select(vec!["a", "a", "b", "b", "c", ".", ".."]),
            1..4,
        )
        .prop_map(|parts| parts.join("/"))
    };
    let outcome = property_runner(120).run(
        &prop::collection::vec((0..4u8, path(), path()), 1..5),
        |entries| {
            let add = |tar: Tar, (kind, name, target): &(u8, String, String)| match kind {
                0 => tar.file(name, "x"),
                1 => tar.hard_link(name, target),
                _ => tar.link(name, target),
            };
            let sandbox = declare("a.tar", &entries.iter().fold(Tar::new(), add).done(), "");
            let outcome = sandbox.sh("kitpin install demo --yes");
            assert_eq!(
                sandbox.stored("prefixes").len(),
                usize::from(outcome.code == 0),
                "{outcome}"
            );
            assert_eq!(
                sandbox
                    .stored("")
                    .into_iter()
                    .filter(|name| name != "inventories" && name != "stamps")
                    .collect::<Vec<_>>(),
                ["cache", "locks", "prefixes", "roots", "store.toml"]
            );
            if outcome.code == 0 {
                let prefix = sandbox.prefix("demo");
                assert!(
                    listing(&prefix)
                        .iter()
                        .filter_map(|path| prefix.join(path).canonicalize().ok())
                        .all(|real| real.starts_with(&prefix))
                );
                sandbox.ok("kitpin verify");
            } else {
                outcome.says("hint:");
            }
            Ok(())
        },
    );
    outcome.unwrap();
}

#[test]
fn a_hard_link_keeps_its_content_when_its_original_is_replaced() {
    let tar = Tar::new().file("a", "real").hard_link("b", "a").done();
    let (sandbox, prefix) = install(
        "a.tar",
        &tar,
        "[[layout]]\nfile = [{ path = \"a\", text = \"wrapper\" }]",
    );
    assert_eq!(
        ["a", "b"].map(|path| sandbox.read(prefix.join(path))),
        ["wrapper", "real"]
    );
}

#[test]
fn a_placeholder_below_a_linked_folder_is_relocated() {
    let files = Tar::new()
        .link("lib64", "lib")
        .file("lib64/a.pc", "/build/here");
    let (sandbox, prefix) = install(
        "a.conda",
        &archive::conda(
            files,
            &archive::conda_paths("/build/here", &[("lib64/a.pc", "text")]),
        ),
        "",
    );
    assert_eq!(
        sandbox.read(prefix.join("lib/a.pc")),
        prefix.to_str().unwrap()
    );
}
