//! `kitpin lock` after real `git merge` and `git rebase`, and `lock --check`.

use crate::support::{Outcome, Sandbox, sha256};

/// A patch's message may hold anything, and the lock holds all of it.
const PATCH: &str = "Subject: a\n<<<<<<< HEAD\nx\n=======\ny\n>>>>>>> theirs\n[recipes.z]\n\n\
    --- a/a.h\n+++ b/a.h\n@@ -1 +1 @@\n-1\n+2\n";

/// Makes a repository whose first commit has this `kitpin.toml` with its lock.
fn project(requests: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["aa", "bb", "cc"] {
        sandbox.tool(name, "1.0.0");
    }
    for name in ["one", "two"] {
        sandbox.commit(name, "echo 1 >a.h");
    }
    sandbox.write(
        "../user/.gitconfig",
        "[user]\nname = a\nemail = a@example.org\n",
    );
    sandbox.write("kitpin.toml", requests);
    sandbox.write("fix.diff", PATCH);
    sandbox.ok("git init -qb main && kitpin lock && git add -A && git commit -qm base && git branch theirs");
    sandbox
}

impl Sandbox {
    /// Runs the commands on a branch, locks, and commits.
    #[track_caller]
    fn on_branch(&self, branch: &str, commands: &str) {
        self.ok(&format!(
            "git checkout -q {branch} && {commands} && kitpin lock && git add -A && git commit -qm next && git checkout -q main"
        ));
    }

    /// Lists what the lock has for a kit, as `NAME-VERSION`, with one entry for all hosts that agree.
    fn pins(&self, kit: &str) -> String {
        let lock: toml::Table = self.read("kitpin.lock").parse().unwrap();
        let hosts = lock["kits"][kit]["hosts"].as_table().unwrap().values();
        let labels = hosts.flat_map(|own| own.as_table().unwrap().values());
        let pins = labels.map(|label| label.as_str().unwrap().rsplit_once('-').unwrap().0);
        Vec::from_iter(std::collections::BTreeSet::from_iter(pins)).join(" ")
    }

    /// Mends the lock with an empty store and without any library's repository.
    #[track_caller]
    fn mend(&self) -> Outcome {
        self.ok("rm -rf ../home && mv ../repos ../away && kitpin lock --offline && kitpin lock --check && mv ../away ../repos")
    }
}

fn at(name: &str, commit: &str) -> String {
    format!("{name}-0+{}", &commit[..12])
}

#[test]
fn both_sides_keep_their_pins_in_every_style_with_and_without_git() {
    let sandbox = project(
        "[packages]\naa = '1'\nbb = '1'\n\n[packages.one]\ngit = '../repos/one.git'\npatches = 'fix.diff'\n",
    );
    let one = sandbox.in_repository("one", "git rev-parse HEAD");
    let two = sandbox.commit("two", "echo other >b.h");
    sandbox.tool("aa", "1.1.0");
    sandbox.tool("bb", "1.1.0");
    sandbox.on_branch(
        "main",
        "kitpin lock --update aa && sed -i '1a cc = \"1\"' kitpin.toml",
    );
    sandbox.on_branch(
        "theirs",
        "kitpin lock --update bb && printf '[packages.two]\\ngit = \"../repos/two.git\"\\npatches = \"fix.diff\"\\n' >>kitpin.toml",
    );
    for name in ["aa", "bb", "cc"] {
        sandbox.tool(name, "1.2.0");
    }
    sandbox.commit("two", "echo later >b.h");
    let expected = format!(
        "aa-1.1.0 bb-1.1.0 cc-1.0.0 {} {}",
        at("one", &one),
        at("two", &two)
    );

    let mut locks = Vec::new();
    for (style, attributes, command) in [
        ("merge", "", "merge"),
        ("diff3", "text eol=crlf", "rebase"),
        ("zdiff3", "conflict-marker-size=12", "merge"),
    ] {
        sandbox.write(
            ".git/info/attributes",
            format!("kitpin.lock {attributes}\n"),
        );
        sandbox.ok("rm kitpin.lock && git checkout kitpin.lock");
        sandbox.fails(&format!(
            "git -c merge.conflictStyle={style} {command} theirs"
        ));
        let conflicted = sandbox.read("kitpin.lock");
        for other in ["install --yes", "status", "sbom", "update", "remove aa"] {
            sandbox
                .refused(&format!("kitpin {other}"))
                .says("`kitpin.lock` holds merge-conflict markers")
                .says("run `kitpin lock`");
        }
        sandbox
            .refused("kitpin lock --check")
            .says("has to be repaired");
        assert_eq!(sandbox.mend().says("pins of both sides").stdout, "");
        assert_eq!(sandbox.pins("default"), expected);
        locks.push(sandbox.read("kitpin.lock"));

        sandbox.write("kitpin.lock", conflicted);
        sandbox.ok("mv .git ../git");
        sandbox.mend();
        locks.push(sandbox.read("kitpin.lock"));
        sandbox.ok(&format!(
            "mv ../git .git && git add -A && git {command} --abort"
        ));
    }
    assert!(locks.iter().all(|lock| *lock == locks[0]));
}

#[test]
fn where_both_have_moved_a_package_the_error_names_both_and_each_way_out_works() {
    let sandbox = project("[packages]\naa = '1'\nbb = '1'\none = { git = '../repos/one.git' }\n");
    let mut commits = Vec::new();
    for (branch, version) in [("main", "1.1.0"), ("theirs", "1.2.0")] {
        sandbox.tool("aa", version);
        commits.push(sandbox.commit("one", &format!("echo {version} >a.h")));
        sandbox.on_branch(branch, "kitpin lock --update aa one");
    }
    sandbox.tool("aa", "1.3.0");
    sandbox.tool("bb", "1.3.0");
    let newest = sandbox.commit("one", "echo newest >a.h");
    sandbox.fails("git merge theirs");
    sandbox
        .refused("kitpin lock")
        .says("disagree about `aa`")
        .says("`HEAD` has 1.1.0")
        .says("`theirs` has 1.2.0")
        .says("`aa = \"1.1.0\"`")
        .says("need a choice too, and `--update` takes several names: one");
    assert_eq!(sandbox.sh("kitpin lock --check").code, 2);
    sandbox.ok("sed -i \"s/aa = '1'/aa = '1.1'/\" kitpin.toml");
    sandbox.tool("aa", "1.1.1");
    let choice = format!("rev = \"{}\"", commits[1]);
    sandbox
        .refused("kitpin lock")
        .says(&commits[0])
        .says(&choice);

    let (conflicted, requests) = (sandbox.read("kitpin.lock"), sandbox.read("kitpin.toml"));
    sandbox.ok("kitpin lock --update one");
    assert_eq!(
        sandbox.pins("default"),
        format!("aa-1.1.0 bb-1.0.0 {}", at("one", &newest))
    );
    sandbox.write("kitpin.lock", conflicted);
    sandbox.write(
        "kitpin.toml",
        requests.replace(" }", &format!(", {choice} }}")),
    );
    sandbox.mend();
    assert_eq!(
        sandbox.pins("default"),
        format!("aa-1.1.0 bb-1.0.0 {}", at("one", &commits[1]))
    );
}

#[test]
fn a_conflict_in_the_requests_or_in_a_patch_is_named_and_the_requests_then_decide() {
    let sandbox = project(
        "[packages]\naa = '1'\n\n[packages.one]\ngit = '../repos/one.git'\npatches = 'fix.diff'\n",
    );
    for (branch, major) in [("main", 2), ("theirs", 3)] {
        sandbox.tool("aa", &format!("{major}.0.0"));
        sandbox.on_branch(
            branch,
            &format!(
                "sed -i \"s/'1'/'{major}'/\" kitpin.toml && sed -i 's/^+2/+{major}0/' fix.diff"
            ),
        );
        sandbox.tool("aa", &format!("{major}.0.1"));
    }
    sandbox.fails("git merge theirs");
    sandbox
        .refused("kitpin lock")
        .says("`kitpin.toml` holds merge-conflict markers")
        .says("then run `kitpin lock`");
    sandbox.ok("git checkout --theirs kitpin.toml");
    sandbox
        .refused("kitpin lock")
        .says("`fix.diff` has a merge conflict");
    sandbox.ok("git checkout --theirs fix.diff && git add fix.diff");
    // The lock has a real conflict inside the patch's text, beside the lines that only look like one.
    let conflicted = sandbox.read("kitpin.lock");
    for step in ["true", "rm -rf .git"] {
        sandbox.write("kitpin.lock", &conflicted);
        let theirs =
            sandbox.ok("test -f ../lock || git show theirs:kitpin.lock >../lock; cat ../lock");
        sandbox.ok(step);
        sandbox.mend();
        assert_eq!(sandbox.read("kitpin.lock"), theirs.stdout);
    }
}

#[test]
fn a_new_commit_meets_the_other_sides_options() {
    let sandbox = project("[packages]\none = { git = '../repos/one.git' }\n");
    sandbox.on_branch("main", "kitpin add one -D A=1 --no-install");
    let moved = sandbox.commit("one", "echo 2 >a.h");
    sandbox.on_branch("theirs", "kitpin lock --update");
    sandbox.commit("one", "echo 3 >a.h");
    // Somebody has committed the markers, so only the merge's parents have the two locks.
    sandbox.ok("! git merge theirs && git commit -qam merge && kitpin lock --offline && kitpin lock --check");
    assert_eq!(sandbox.pins("default"), at("one", &moved));
}

#[test]
fn a_kit_or_a_host_from_one_side_gets_the_versions_of_the_other() {
    let padding = "[settings]\nrpath = 'store'\n\n\n";
    let sandbox = project(&format!(
        "hosts = ['linux-x86_64']\n\n\n[packages]\naa = '1'\n{padding}"
    ));
    sandbox.on_branch(
        "main",
        "echo '[kits.next]' >>kitpin.toml && sed -i \"1s/]/, 'windows-x86_64']/\" kitpin.toml",
    );
    sandbox.tool("aa", "2.0.0");
    sandbox.on_branch(
        "theirs",
        "kitpin add aa@2 bb@1 ../repos/one.git --no-install",
    );
    let one = sandbox.in_repository("one", "git rev-parse HEAD");
    let expected = format!("aa-2.0.0 bb-1.0.0 {}", at("one", &one));
    sandbox.tool("aa", "2.0.1");
    sandbox.tool("bb", "1.0.1");
    sandbox.sh("git merge theirs");
    let merged = sandbox.read("kitpin.lock");
    for step in ["true", "rm -rf .git"] {
        sandbox.write("kitpin.lock", &merged);
        sandbox.ok(step);
        sandbox
            .refused("kitpin install --locked")
            .says("`kitpin lock`");
        sandbox.mend();
        assert_eq!(
            [sandbox.pins("default"), sandbox.pins("next")],
            [&*expected; 2]
        );
    }
}

#[test]
fn a_package_that_git_merges_under_the_other_sides_settings_is_locked_for_those() {
    let sandbox = project("[packages]\naa = '1'\n\n\n\n[settings]\n");
    let manifest = |version: &str| {
        let artifacts = ["linux-x86_64", "windows-x86_64"].map(|target| {
            let file = format!("zz-{version}-{target}.tar");
            sandbox.artifact(&file, file.as_bytes()) + &format!("target = '{target}'\n")
        });
        sandbox.manifest("zz", version, &artifacts.concat());
    };
    manifest("1.0.0");
    sandbox.on_branch("main", "kitpin add zz@1 --no-install");
    sandbox.on_branch(
        "theirs",
        "echo 'target = \"x86_64-pc-windows-msvc\"' >>kitpin.toml",
    );
    manifest("1.0.1");
    // With this driver git takes the lines of both sides, and reports no conflict.
    sandbox.write(".git/info/attributes", "kitpin.lock merge=union\n");
    sandbox.ok("git merge theirs");
    let merged = sandbox.read("kitpin.lock");
    for step in ["true", "rm -rf .git"] {
        sandbox.write("kitpin.lock", &merged);
        sandbox.ok(step);
        sandbox
            .refused("kitpin install --locked --dry-run")
            .says("zz 1.0.0 was locked for other settings")
            .says("run `kitpin lock`");
        sandbox.mend().says("~ zz 1.0.0: its archives have changed");
        assert!(
            sandbox
                .read("kitpin.lock")
                .contains(&sha256("zz-1.0.0-windows-x86_64.tar"))
        );
    }
}

#[test]
fn a_pin_that_is_lost_is_not_replaced_without_a_word() {
    let sandbox = project("[packages]\naa = '1'\nbb = '1'\n");
    sandbox.tool("aa", "1.1.0");
    sandbox.tool("bb", "1.1.0");
    let lock = sandbox.read("kitpin.lock");
    sandbox.write("kitpin.lock", format!("{lock}<<<<<<< HEAD\n"));
    sandbox
        .refused("kitpin lock")
        .says("cannot repair")
        .says("cannot be told apart");
    let newer = lock.replace(
        "schema = 3",
        "<<<<<<< HEAD\nschema = 3\n=======\nschema = 9\n>>>>>>> b",
    );
    sandbox.write("kitpin.lock", newer);
    sandbox.refused("kitpin lock").says("it has schema 9");
    for damaged in [
        &lock[..lock.find("[recipes.\"bb").unwrap()],
        &lock.replace("bb-1.0.0.tar", "other.tar"),
    ] {
        sandbox.write("kitpin.lock", damaged);
        sandbox
            .refused("kitpin lock")
            .says("no longer says what `bb` was pinned to")
            .says("kitpin lock --update bb");
        sandbox.ok("kitpin lock --update bb");
        assert_eq!(sandbox.pins("default"), "aa-1.0.0 bb-1.1.0");
    }
}

#[test]
fn a_check_tells_a_lock_that_would_change_from_a_failure() {
    let sandbox = project("[packages]\naa = '1'\n");
    sandbox.tool("aa", "1.1.0");
    assert_eq!(
        sandbox.ok("kitpin lock --check --json").json()["was-up-to-date"],
        true
    );
    sandbox
        .refused("kitpin lock --check --update")
        .says("~ aa 1.0.0 -> 1.1.0");
    sandbox.write("kitpin.toml", "[packages]\naa = '1'\nbb = '1'\n");
    let found = sandbox.refused("kitpin lock --check --json").json();
    assert_eq!(
        (&found["was-up-to-date"], &found["changes"][0]),
        (&false.into(), &"+ bb 1.0.0".into())
    );
    // Nobody is asked about this repository, so it does not matter that there is none.
    sandbox.write(
        "kitpin.toml",
        "[packages]\ngone = { git = '../repos/gone.git' }\n",
    );
    sandbox
        .refused("kitpin lock --check")
        .says("The lock would change");
    sandbox.write("kitpin.toml", "[packages]\nax = '1'\n");
    assert_eq!(
        sandbox
            .sh("kitpin lock --check")
            .says("no package is named")
            .code,
        2
    );
    sandbox.ok("git checkout kitpin.toml && rm kitpin.lock");
    sandbox.refused("kitpin lock --check").says("+ aa 1.1.0");
}
