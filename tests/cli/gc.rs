//! `gc` on full disks, and beside other users, containers and running jobs.

use crate::dialogue::Terminal;
use crate::support::{AS_A_USER, Sandbox, sha256, snapshot};

/// `aa` is installed, and `bb` can be.
fn with_two() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.tool("aa", "1");
    sandbox.tool("bb", "1");
    sandbox.ok("kitpin install aa --yes");
    sandbox
}

#[test]
fn it_frees_space_where_there_is_no_block_and_no_inode() {
    let sandbox = with_two();
    sandbox.write(
        "../script",
        "mount -t tmpfs -o size=1m,nr_inodes=60 none ../home && kitpin install aa bb --yes && kitpin remove aa || exit 9
        cat /dev/zero >../home/filler; for number in $(seq 60); do touch ../home/$number; done 2>/dev/null
        kitpin remove bb && kitpin gc --yes && kitpin gc --yes && ls -A ../home/prefixes ../home/cache | wc -l",
    );
    let outcome = sandbox.ok("unshare -rm sh ../script");
    outcome
        .says("too full to record")
        .says("run `kitpin gc` here");
    assert!(outcome.stdout.ends_with("\n3\n"), "{outcome}");
}

#[test]
fn what_a_failed_install_has_fetched_is_freed() {
    let sandbox = with_two();
    sandbox.ok("printf '\\n[[layout]]\\nexpect = [\"absent\"]' >>../manifests/bb/1.toml");
    sandbox.refused("kitpin install bb --yes");
    assert_eq!(sandbox.stored("cache").len(), 2);
    sandbox.ok("kitpin gc --yes && kitpin run aa");
    assert_eq!(sandbox.stored("cache").len(), 1);
}

#[test]
fn it_says_who_holds_each_prefix_and_forgets_a_container() {
    let sandbox = with_two();
    sandbox.ok("mkdir ../job && unshare -ru sh -c 'hostname box && kitpin -C ../job install bb --yes' && rm -r ../job");
    sandbox
        .ok("kitpin gc --yes")
        .says("kitpin gc --forget box")
        .says("in 0 items");
    sandbox
        .ok("kitpin gc --holders")
        .says("/project bb-1-")
        .says("/job on box");
    assert_eq!(
        sandbox.ok("kitpin gc --holders --json").json()["kept"][1]["projects"][0]["machine"],
        "box"
    );
    sandbox
        .ok("kitpin gc --yes --forget box && kitpin run aa")
        .says("in 2 items");
}

#[test]
fn a_running_job_keeps_its_files() {
    let sandbox = with_two();
    let job = "kitpin remove aa && kitpin gc --holders && kitpin gc --yes && exec aa";
    sandbox
        .ok(&format!("kitpin run -- sh -c '{job}'"))
        .says("a running job")
        .says("aa 1");
    sandbox.ok("kitpin gc --yes");
    assert!(sandbox.stored("prefixes").is_empty());
}

#[test]
fn a_user_who_cannot_record_a_project_is_warned() {
    let sandbox = with_two();
    sandbox
        .ok(&format!("cp -r . ../second && chmod a-w ../home/roots && {AS_A_USER} kitpin -C ../second install && chmod u+w ../home/roots"))
        .says("its owner's `gc` may remove these packages");
}

#[test]
fn one_prefix_that_cannot_go_does_not_keep_the_others() {
    let sandbox = with_two();
    sandbox.ok(
        "kitpin install bb --yes && chmod a-w \"$(kitpin path bb)/bin\" && kitpin remove aa bb",
    );
    sandbox
        .fails(&format!("{AS_A_USER} kitpin gc --yes"))
        .says("in 3 items")
        .says("cannot remove 1 item");
    sandbox.ok("chmod -R u+w ../home && kitpin gc --yes");
    assert!(sandbox.stored("prefixes").is_empty());
}

#[test]
fn only_what_was_shown_goes() {
    let sandbox = with_two();
    sandbox.ok("kitpin remove aa");
    let mut terminal = Terminal::start(&sandbox, "dumb", "kitpin gc");
    terminal.answer("in 2 items?", "");
    sandbox.ok("kitpin install bb --yes && kitpin remove bb");
    terminal.answer("]", "y\n");
    terminal.ends_with(0);
    assert!(sandbox.stored("prefixes").concat().starts_with("bb-1-"));
}

#[test]
fn only_what_kitpin_has_made_goes() {
    let sandbox = with_two();
    let digest = sha256("another file");
    let theirs = [
        "logs/train-202612302300.log".to_owned(),
        "logs/train-1-202612302300.log".into(),
        "cache/model-0123456789abcdef/weights".into(),
        format!("cache/{digest}"),
        format!("cache/{digest}.part"),
        format!("cache/{}/weights", sha256("a folder")),
        format!("indexes/{digest}"),
        "inventories/stock-1-202612302300".into(),
        "prefixes/llvm-19-0123456789ab/bin/clang".into(),
        "prefixes/.notes.txt~".into(),
        "prefixes/.backup~monday/file".into(),
        "roots/notes.txt".into(),
    ];
    for path in &theirs {
        sandbox.write(sandbox.home.join(path), "theirs");
    }
    for name in ["job-202612302300", "job-1-202612302300"] {
        sandbox.write(sandbox.home.join("locks").join(name), "");
    }
    sandbox.ok("cp -r \"$(kitpin path aa)\" ../home/prefixes/aa-1-202612302300");
    // A stamp holds the times of the project's files.
    let without_stamps = || {
        let mut files = snapshot(&sandbox.home);
        files.retain(|path, _| !path.starts_with("stamps/"));
        files
    };
    let before = without_stamps();

    sandbox.ok("kitpin install bb --yes && kitpin remove bb");
    sandbox.ok("kitpin gc --yes").says("in 2 items");
    assert_eq!(without_stamps(), before);
}
