//! With all installed, a stamp answers `install`, `env` and `run`, but only while the full work would give the same.
//!
//! To tell the two apart, the tests alter a word of each stamp's answer.

use std::fs;
use std::path::PathBuf;

use crate::support::archive::{Tar, gzip};
use crate::support::{AS_A_USER, Sandbox, sha256, snapshot};

const HEADING: &str = "kitpin stamp 1\n";
const MARKS: [(&str, &str); 2] = [
    ("KITPIN_CODE_ID", "FROM_THE_STAMP"),
    ("Everything is installed", "This is FROM_THE_STAMP."),
];

fn with_demo() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.tool("demo", "1");
    sandbox.tool("demo", "2");
    sandbox.ok("kitpin install demo@1 --yes");
    sandbox
}

fn stamps(sandbox: &Sandbox) -> Vec<PathBuf> {
    let folder = sandbox.home.join("stamps");
    Vec::from_iter(snapshot(&folder).keys().map(|name| folder.join(name)))
}

fn mark(sandbox: &Sandbox) {
    for path in stamps(sandbox) {
        let mut content = fs::read(&path).unwrap().split_off(HEADING.len() + 32);
        for (word, mark) in MARKS {
            if let Some(at) = memchr::memmem::find(&content, word.as_bytes()) {
                content[at..at + word.len()].copy_from_slice(mark.as_bytes());
            }
        }
        let hash = blake3::hash(&content);
        fs::write(
            path,
            [HEADING.as_bytes(), hash.as_bytes(), &content].concat(),
        )
        .unwrap();
    }
}

#[track_caller]
fn assert_stamped(sandbox: &Sandbox, lines: &[&str]) {
    mark(sandbox);
    for line in lines {
        sandbox.ok(line).says("FROM_THE_STAMP");
    }
}

/// After each change, the line must do the full work and say these words. The change is then undone.
#[track_caller]
fn assert_noticed(sandbox: &Sandbox, line: &str, changes: &[(&str, &str, &str)]) {
    for (change, words, undo) in changes {
        assert_stamped(sandbox, &[line]);
        sandbox.ok(change);
        let outcome = sandbox.sh(line);
        assert!(!outcome.text().contains("FROM_THE_STAMP"), "{change}");
        outcome.says(words);
        sandbox.ok(&format!("{undo}\nkitpin install --yes"));
    }
}

#[test]
fn the_first_install_leaves_stamps_that_answer_as_the_full_work_does() {
    let sandbox = with_demo();
    let lines = [
        "kitpin install",
        "kitpin --yes install --locked --quiet",
        "kitpin env",
        "kitpin env --install --json",
        "eval \"$(kitpin env)\" && kitpin env --shell fish",
        "kitpin run -- env",
        "kitpin run --install -- demo",
        "kitpin run -- ninja-that-is-missing",
    ];
    let before = snapshot(&sandbox.root);
    let quick = lines.map(|line| sandbox.sh(line).to_string());
    assert_eq!(snapshot(&sandbox.root), before);
    assert_stamped(&sandbox, &[lines[0], lines[2], lines[3], lines[5]]);
    for (line, quick) in lines.iter().zip(quick) {
        sandbox.ok("rm -rf ../home/stamps");
        assert_eq!(sandbox.sh(line).to_string(), quick);
    }
}

#[test]
fn what_leaves_the_answer_alone_leaves_the_stamp_in_use() {
    let sandbox = with_demo();
    sandbox.tool("other", "1");
    sandbox.ok("kitpin install");
    sandbox.ok("touch kitpin.* .kitpin/toolchain.cmake && mkdir ../second && kitpin -C ../second install other --yes");
    assert_stamped(&sandbox, &["OTHER=1 kitpin install --offline"]);
    sandbox.write("build/CMakeCache.txt", "");
    assert_stamped(&sandbox, &["kitpin env", "cd build && kitpin run -- env"]);
}

#[test]
fn activation_notices_every_change_that_it_depends_on() {
    let sandbox = with_demo();
    // The first of these keeps the file's size, inode and time.
    let edit = "cp -p kitpin.toml ../old && sed 's/\"1\"/\"2\"/' ../old >kitpin.toml && touch -r ../old kitpin.toml";
    let nearer = "echo 'schema = 1' >sub/kitpin.toml";
    sandbox.ok("mkdir sub");
    assert_noticed(
        &sandbox,
        "cd sub && kitpin env",
        &[
            (edit, "does not agree", "cp ../old kitpin.toml"),
            (
                "mv kitpin.lock ..",
                "has no `kitpin.lock`",
                "mv ../kitpin.lock .",
            ),
            (nearer, "has no `kitpin.lock`", "rm sub/kitpin.toml"),
            ("rm .kitpin/toolchain.cmake", "not installed", ""),
            ("echo 'schema = 1' >.kitpin/local.toml", "not installed", ""),
            (
                "echo 'schema = 9' >.kitpin/develop.toml",
                "newer",
                "rm .kitpin/develop.toml",
            ),
            (
                "echo 'wrong = 1' >../home/config.toml",
                "`wrong`",
                "rm ../home/config.toml",
            ),
            ("rm -r ../home/prefixes/*", "has gone", ""),
            (
                "mv ../home/prefixes/*/bin ../aside",
                "KITPIN_CODE_ID",
                "mv ../aside $(kitpin path demo)/bin",
            ),
            ("rm ../home/roots/*", "KITPIN_CODE_ID", ""),
        ],
    );
}

#[test]
fn install_notices_and_repairs_an_edited_kit() {
    let sandbox = with_demo();
    let artifact = sandbox.artifact(
        "cmake.tar",
        &Tar::new().program("bin/cmake", "#!/bin/sh\n").done(),
    );
    sandbox.manifest(
        "cmake",
        "99",
        &format!("{artifact}[[layout]]\ntools = {{ cmake = 'bin/cmake' }}"),
    );
    sandbox.ok("kitpin install cmake --yes");
    let whole = snapshot(&sandbox.project);
    for change in [
        "printf X | dd of=.kitpin/_cmake/hip.cmake conv=notrunc",
        "rm .kitpin/meson.ini",
        "rm CMakeUserPresets.json",
        "chmod -x .kitpin/_tools/bin/cmake",
        "touch .kitpin-new-left",
        "rm ../home/proxies/*",
    ] {
        assert_noticed(
            &sandbox,
            "kitpin install",
            &[(change, "Everything is installed", "")],
        );
        assert_eq!(snapshot(&sandbox.project), whole, "{change}");
    }
    sandbox.ok("mkdir app");
    sandbox.ok("kitpin install");
    assert_stamped(&sandbox, &["kitpin install"]);
    sandbox.write(
        "app/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.25)\nproject(app)\n",
    );
    sandbox.ok("kitpin install && test -f app/CMakeUserPresets.json");
}

#[test]
fn a_patch_a_manifest_and_a_working_copy_count_too() {
    let sandbox = with_demo();
    let archive = gzip(&Tar::new().file("top/include/part.h", "old\n").done());
    sandbox.write("../mirror/part-1.tar.gz", &archive);
    sandbox.write(
        "fix.patch",
        "--- a/include/part.h\n+++ b/include/part.h\n@@ -1 +1 @@\n-old\n+new\n",
    );
    sandbox.ok(&format!(
        "kitpin add http://127.0.0.1:9/part-1.tar.gz --sha256 {} --header-only --patch fix.patch",
        sha256(&archive)
    ));
    assert_noticed(
        &sandbox,
        "kitpin env",
        &[("sed -i s/new/newer/ fix.patch", "does not agree", "")],
    );
    let manifest = "echo '# more' >>../manifests/demo/1.toml";
    assert_noticed(&sandbox, "kitpin install", &[(manifest, "Everything", "")]);

    sandbox.write("../copy/include/part.h", "first\n");
    sandbox.ok("kitpin develop part ../copy");
    mark(&sandbox);
    sandbox.write("../copy/include/part.h", "second\n");
    sandbox.ok("kitpin run -- env").omits("FROM_THE_STAMP");
    let header = sandbox.read(sandbox.prefix("part").join("include/part.h"));
    assert!(header.ends_with("second\n"), "{header}");
}

#[test]
fn a_stamp_is_for_one_program_kit_user_and_place() {
    let sandbox = with_demo();
    sandbox.ok("kitpin kit add other demo@2 && kitpin install --all-kits");
    assert_stamped(&sandbox, &["kitpin install", "KITPIN_KIT=other kitpin env"]);
    sandbox.ok("kitpin run --kit other -- demo").says("demo 2");
    sandbox.ok("cp -a . ../copy && cp -a ../home ../moved && cp ../bin/kitpin ../another");
    for line in [
        "kitpin -C ../copy env",
        "KITPIN_HOME=../moved kitpin env",
        "../another env",
        &format!("{AS_A_USER} kitpin env"),
        "kitpin env --manifests ../user",
        "KITPIN_HTTP_TIMEOUT=never kitpin install",
        "kitpin install --json",
        "kitpin install --dry-run",
        "kitpin install demo@2 --yes",
    ] {
        sandbox.sh(line).omits("FROM_THE_STAMP");
    }
    sandbox.ok("kitpin run -- demo").says("demo 2");
}

#[test]
fn an_install_that_asks_a_program_of_the_machine_asks_it_each_time() {
    let sandbox = with_demo();
    for (version, is_too_old) in [("99.0.0", false), ("3.1.0", true)] {
        sandbox.write("../version", version);
        if !is_too_old {
            let script = format!(
                "echo cmake version $(cat '{}/version')",
                sandbox.root.display()
            );
            sandbox.script("../bin/cmake", &script);
        }
        let said = sandbox.ok("kitpin install").text();
        assert_eq!(said.contains("is too old"), is_too_old, "{said}");
    }
    assert_stamped(&sandbox, &["kitpin env"]);
}

#[test]
fn a_damaged_or_newer_stamp_is_passed_over_and_made_again() {
    let sandbox = with_demo();
    let each =
        |command: &str| format!("for stamp in ../home/stamps/*/*; do {command} $stamp; done");
    for damage in [
        "truncate -s 0",
        "truncate -s -9",
        "sed -i s/STAMP/STUMP/",
        "sed -i '1s/1/2/'",
    ] {
        assert_noticed(
            &sandbox,
            "kitpin env",
            &[(&each(damage), "KITPIN_CODE_ID", "")],
        );
    }
}

#[test]
fn installs_at_once_and_a_read_only_project_work_with_stamps() {
    let sandbox = with_demo();
    sandbox.ok("rm -r ../home/stamps; for n in 1 2 3 4; do kitpin install & kitpin run -- demo & done 2>&1; wait")
        .omits("error");
    sandbox.ok(&format!("chmod -R a-w . && {AS_A_USER} kitpin install"));
    let as_user = ["install", "env"].map(|command| format!("{AS_A_USER} kitpin {command}"));
    assert_stamped(&sandbox, &[&as_user[0], &as_user[1]]);
    sandbox.ok("chmod -R u+w .");
}

#[test]
fn a_stamp_holds_no_secret() {
    let mut sandbox = with_demo();
    sandbox.write("../home/config.toml", "[tokens]\n'example.org' = 'TOKEN'\n");
    sandbox.set("TOKEN", "sesame");
    sandbox.set("KITPIN_MIRROR", "http://user:sesame@127.0.0.1:9/");
    sandbox.ok("rm -r ../home/stamps && kitpin install");
    assert_stamped(&sandbox, &["kitpin install"]);
    sandbox.fails("grep -r sesame ../home/stamps");
}

#[test]
fn gc_keeps_the_kit_of_a_job_that_a_stamp_has_started_and_removes_the_stamps_of_a_deleted_project()
{
    let sandbox = with_demo();
    mark(&sandbox);
    let job = "test -n \"$FROM_THE_STAMP\" && cd .. && rm -r project && kitpin gc --yes && demo";
    sandbox
        .ok(&format!("kitpin run -- sh -c '{job}'"))
        .says("demo 1");
    assert!(sandbox.stored("stamps").is_empty());
}
