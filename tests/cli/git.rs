//! Libraries from git are locked and bundled, with real git on both ends. `tests/full/libraries` installs them.

mod access;
mod releases;
mod submodules;

use crate::support::Sandbox;

impl Sandbox {
    /// Writes a project with the one library `codec`.
    fn codec(&self, keys: &str) {
        self.write("kitpin.toml", format!("[packages]\ncodec = {{ {keys} }}\n"));
    }

    /// Returns the artifact of `codec` in the lock.
    fn locked_codec(&self) -> toml::Value {
        let lock: toml::Table = self.read("kitpin.lock").parse().unwrap();
        let mut recipes = lock["recipes"].as_table().unwrap().values();
        let codec = recipes.find(|recipe| recipe["name"].as_str() == Some("codec"));
        codec.unwrap()["artifact"][0].clone()
    }

    fn digest_of_codec(&self) -> String {
        self.locked_codec()["sha256"].as_str().unwrap().into()
    }

    /// Has GNU tar unpack the archive of `codec` from the cache, and returns the folder of its sources.
    fn unpacked_codec(&self) -> std::path::PathBuf {
        let digest = self.digest_of_codec();
        self.ok(&format!(
            "rm -rf ../out && mkdir ../out && tar -xf \"$KITPIN_HOME/cache/{digest}\" -C ../out"
        ));
        self.root.join("out/source")
    }
}

/// This gets the locked archives on a machine that has only the lock.
const FETCH_AFRESH: &str = "rm -rf \"$KITPIN_HOME\" ../bundle && kitpin bundle ../bundle";

#[test]
fn the_archive_has_the_committed_bytes_whatever_git_is_set_to_do() {
    let sandbox = Sandbox::new();
    sandbox.nested_repositories();
    let long = "long/".repeat(30);
    sandbox.commit(
        "team/codec",
        &format!(
            "printf 'a\\r\\nb\\n$Format:%%H$ $Id$' >mixed.txt; echo 'exit 0' >run; chmod +x run; : >empty
            seq 3000 >'prøve 1'; mkdir -p {long}; echo x >{long}x.h; ln -s {long}x.h link
            printf '*.txt export-subst ident filter=mark\\nrun export-ignore\\n' >.gitattributes"
        ),
    );
    sandbox.codec("git = '../repos/team/codec.git'");
    sandbox.ok("kitpin lock --offline");
    // Locks hold such digests, so this one must never change.
    assert_eq!(
        sandbox.digest_of_codec(),
        "ab76ba563f376e44192a163af787bbe7e376f5ae48d64da366c6985601861b1f"
    );
    let sources = sandbox.unpacked_codec();
    assert_eq!(
        sandbox.read(sources.join("mixed.txt")),
        "a\r\nb\n$Format:%H$ $Id$"
    );
    assert_eq!(sandbox.read(sources.join("link")), "x\n");
    sandbox.ok("../out/source/run && seq 3000 | cmp - '../out/source/prøve 1'");

    let (lock, root) = (sandbox.read("kitpin.lock"), sandbox.root.display());
    let mark = format!("touch {root}/has-run");
    for hook in [
        "reference-transaction",
        "post-checkout",
        "post-index-change",
    ] {
        sandbox.script(format!("../template/hooks/{hook}"), &mark);
    }
    sandbox.write("../attributes", "* text eol=crlf filter=mark\n");
    sandbox.write(
        "../user/.gitconfig",
        format!(
            "[core]\nautocrlf = true\nsymlinks = false\nattributesFile = {root}/attributes\nfsmonitor = {mark}
            hooksPath = {root}/template/hooks\n[init]\ntemplateDir = {root}/template\ndefaultObjectFormat = sha256
            [filter \"mark\"]\nsmudge = {mark}\n[tar]\numask = 077\n[safe]\nbareRepository = explicit
            [protocol]\nversion = 0\n[submodule]\nrecurse = true\n"
        ),
    );
    sandbox.in_repository(
        "team/codec",
        "git replace $(git rev-parse HEAD:run) $(echo replaced | git hash-object -w --stdin)",
    );
    sandbox.commit("own", "touch file");
    let own = sandbox.root.join("repos/own.git");
    let before = crate::support::snapshot(&own);
    sandbox.ok(&format!(
        "rm -r \"$KITPIN_HOME\" kitpin.lock; mkdir below; cd below; umask 077; own='{}/.git'
        GIT_DIR=$own GIT_OBJECT_DIRECTORY=$own/objects GIT_WORK_TREE=$own/.. GIT_NAMESPACE=x kitpin lock --offline",
        own.display()
    ));
    assert_eq!(sandbox.read("kitpin.lock"), lock);
    assert_eq!(crate::support::snapshot(&own), before);
    assert!(!sandbox.root.join("has-run").exists());
    assert!(sandbox.stored("prefixes").is_empty());
}

#[test]
fn each_kind_of_revision_is_locked_at_its_commit() {
    let mut sandbox = Sandbox::new();
    let server = sandbox.git_daemon();
    let first = sandbox.commit("codec", "echo 1 >codec.h");
    sandbox.in_repository("codec", "git tag -a v1.0 -m release; git tag both");
    let second = sandbox.commit("codec", "echo 2 >codec.h");
    let third = sandbox.commit("codec", "echo 3 >codec.h");
    sandbox.in_repository("codec", "git branch both; git branch release/2");
    let add = |rev: &str| format!("kitpin add --no-install {server}/codec.git{rev}");
    for (rev, commit) in [
        ("", &third),
        ("@v1.0", &first),
        ("@release/2", &third),
        ("@refs/tags/both", &first),
        (&format!("@{second:.7}"), &second),
    ] {
        sandbox.ok(&add(rev));
        assert_eq!(
            sandbox.locked_codec()["git"]["commit"].as_str(),
            Some(&**commit)
        );
    }
    sandbox
        .refused(&add("@both"))
        .says("both a tag and a branch")
        .says("`refs/tags/both`");
    sandbox
        .refused(&add("@1.0"))
        .says("has no tag or branch `1.0`")
        .says("did you mean `v1.0`?");
    sandbox
        .refused(&add("@abcdef12"))
        .says("no commit or more than one starts with");
    sandbox
        .refused(&format!("kitpin add --no-install {server}/nothing.git"))
        .says("cannot read the repository")
        .says("not exported");
    sandbox
        .refused("kitpin add --no-install codec=../repos/nothing.git@main")
        .says("there is no git repository at that path")
        .omits("login");

    sandbox.in_repository(
        "wide",
        "rm -rf .git; git init -q -b main --object-format=sha256",
    );
    let wide = sandbox.commit("wide", "echo 1 >wide.h");
    sandbox
        .ok("kitpin add --no-install codec=../repos/wide.git@main")
        .says(&format!("0+{wide:.12}"));
    assert_eq!(sandbox.read(sandbox.unpacked_codec().join("wide.h")), "1\n");
}

#[test]
fn a_commit_that_is_gone_is_named_and_a_bundle_still_has_it() {
    let mut sandbox = Sandbox::new();
    let server = sandbox.git_daemon();
    let gone = sandbox.commit("codec", "echo 1 >codec.h");
    sandbox.codec(&format!("git = '{server}/codec.git', rev = 'main'"));
    sandbox.ok("kitpin lock && kitpin bundle ../kept");

    // In the oldest protocol, a server hands out only what a branch or tag points to.
    sandbox.commit("codec", "echo 2 >codec.h");
    sandbox.ok(&format!(
        "git config --global protocol.version 0 && {FETCH_AFRESH}"
    ));

    sandbox.in_repository("codec", "rm -rf .git");
    sandbox.commit("codec", "echo 3 >codec.h");
    sandbox
        .refused(FETCH_AFRESH)
        .says(&format!("has no commit {gone}"))
        .says("`kitpin update NAME`");
    assert!(
        sandbox
            .stored("cache")
            .iter()
            .all(|name| !name.contains('.'))
    );
    sandbox
        .refused(&format!("{FETCH_AFRESH} --offline"))
        .says("not asked, because of `--offline`");
    sandbox.ok(&format!("{FETCH_AFRESH} --offline --mirror ../kept"));
    sandbox.ok("kitpin lock --update codec").says("~ codec");
}

#[test]
fn a_repository_on_this_machine_serves_where_the_mirror_lacks_it() {
    let sandbox = Sandbox::new();
    sandbox.write("../near/include/near.h", "");
    sandbox.ok("cd ../near && git init -q && git add . && git -c user.name=a -c user.email=a@b.test commit -qm one && git tag v1.0");
    sandbox.ok("mkdir ../empty && kitpin add ../near@v1.0 --mirror ../empty");
    let install_afresh =
        "rm -rf \"$KITPIN_HOME\" && kitpin install --locked --yes --mirror ../empty";
    sandbox.ok(&format!(
        "{install_afresh} && test -f \"$(kitpin path near)/include/near.h\""
    ));
    sandbox
        .fails(&format!("mv ../near ../gone && {install_afresh}"))
        .says("no such file")
        .says("there is no git repository at that path");
}

#[test]
fn a_stated_digest_holds_the_commit_and_needs_no_git_with_a_mirror() {
    let mut sandbox = Sandbox::new();
    let keys = format!("git = '{}/team/codec.git'", sandbox.git_daemon());
    let [commit, ..] = sandbox.nested_repositories();
    sandbox.codec(&format!("{keys}, rev = 'v2.1'"));
    sandbox.ok("kitpin lock && kitpin bundle ../bundle");
    let (digest, locked) = (sandbox.digest_of_codec(), sandbox.locked_codec());

    sandbox.commit("team/codec", "");
    sandbox.in_repository("team/codec", "git tag -f v2.1");
    sandbox.codec(&format!("{keys}, rev = 'v2.1', sha256 = '{digest}'"));
    sandbox
        .refused("kitpin lock")
        .says(&format!("its archive is of the commit {commit}"));
    sandbox
        .refused("rm -r \"$KITPIN_HOME\" && kitpin lock")
        .says("wrong SHA-256")
        .says("its tag has moved");

    sandbox.lose_git();
    sandbox.codec(&format!("{keys}, rev = '{commit}', sha256 = '{digest}'"));
    sandbox
        .refused("kitpin lock")
        .says("kitpin needs `git`, which is not on `PATH`");
    sandbox.ok("kitpin lock --offline --mirror ../bundle");
    assert_eq!(sandbox.locked_codec()["git"], locked["git"]);
}
