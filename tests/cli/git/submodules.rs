//! Submodules, Git LFS, and leaving either out.

use crate::support::vendor::Vendor;
use crate::support::{Sandbox, listing};

const POINTER: &str =
    "printf 'version https://git-lfs.github.com/spec/v1\\noid sha256:%064d\\nsize 9\\n' 0";

#[test]
fn the_lock_and_the_sbom_have_the_commit_of_each_submodule() {
    let mut sandbox = Sandbox::new();
    let server = sandbox.git_daemon();
    let [codec, middle, inner] = sandbox.nested_repositories();
    sandbox
        .ok(&format!(
            "kitpin add --no-install {server}/team/codec.git@v2.1"
        ))
        .says("+ codec 2.1");
    let git = &sandbox.locked_codec()["git"];
    assert_eq!(git["commit"].as_str(), Some(&*codec));
    assert_eq!(git["submodules"]["parts/middle"].as_str(), Some(&*middle));
    assert_eq!(
        git["submodules"]["parts/middle/inner"].as_str(),
        Some(&*inner)
    );
    let header = sandbox.unpacked_codec().join("parts/middle/inner/inner.h");
    assert_eq!(sandbox.read(header), "#define INNER 3\n");
    sandbox
        .ok("kitpin sbom")
        .says(&format!("pkg:git/127.0.0.1/team/codec@{codec}?vcs_url="))
        .says(&inner);
    sandbox
        .ok("kitpin install --locked --dry-run --offline --json")
        .says(&format!("is built from {server}/team/codec.git at {codec}"));
}

#[test]
fn a_submodule_that_cannot_be_had_is_named_and_can_be_left_out() {
    let mut sandbox = Sandbox::new();
    let server = sandbox.git_daemon();
    let part = sandbox.commit("part", "touch part.h");
    let local = sandbox.root.join("repos/part.git").display().to_string();
    let add = format!("kitpin add --no-install {server}/codec.git");
    for (address, commit, cause) in [
        (
            "git://127.0.0.1:9/part.git",
            &*part,
            "the server cannot be reached",
        ),
        ("../part.git", &"1".repeat(40), "has no commit 1111"),
        (&local, &part, "is a path on this machine"),
        (
            &format!("file://{local}"),
            &part,
            "is a path on this machine",
        ),
        (&format!("../../..{local}"), &part, "leads above the top"),
        ("ext::true", &part, "its address cannot be used"),
    ] {
        sandbox.commit(
            "codec",
            &format!("touch codec.h; link extra/part {address} {commit}"),
        );
        sandbox
            .refused(&add)
            .says("cannot get the submodule `extra/part`")
            .says(cause)
            .says("`--exclude extra/part`");
    }
    sandbox.ok(&format!("{add} --exclude extra"));
    assert_eq!(
        listing(&sandbox.unpacked_codec()),
        [".gitmodules", "codec.h"]
    );

    sandbox.commit(
        "codec",
        &format!(
            "git config -f .gitmodules submodule.extra/part.update none
            mkdir stray; git update-index --add --cacheinfo 160000,{part},stray"
        ),
    );
    sandbox.codec(&format!("git = '{server}/codec.git'"));
    sandbox
        .ok("kitpin lock --update")
        .says("a submodule `stray` that its `.gitmodules` gives no address");
    assert!(sandbox.unpacked_codec().join("extra/part").is_dir());
}

#[test]
fn submodules_that_nest_without_end_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.commit("codec", "touch codec.h");
    sandbox.commit(
        "codec",
        "for level in $(seq 17); do link self ../codec.git $(git rev-parse HEAD); git add -A; git commit -qm next; done",
    );
    sandbox
        .refused("kitpin add --no-install ../repos/codec.git")
        .says("nested up to 16 deep");
}

#[test]
fn pointers_of_git_lfs_are_refused_until_they_are_left_out() {
    let sandbox = Sandbox::new();
    let part = sandbox.commit("part", &format!("touch part.h; {POINTER} >logo.png"));
    sandbox.commit(
        "codec",
        &format!(
            "mkdir data tests; {POINTER} | tee tests/case.bin >data/table.bin; touch database.h; link part ../part.git {part}"
        ),
    );
    let add = "kitpin add --no-install ../repos/codec.git";
    sandbox
        .refused(add)
        .says("keeps files in Git LFS")
        .says("`data/table.bin`, `part/logo.png`")
        .says("`--exclude PATH`");
    assert!(sandbox.stored("cache").is_empty());
    sandbox.ok(&format!("{add} --exclude data,part/logo.png"));
    assert_eq!(
        listing(&sandbox.unpacked_codec()),
        [".gitmodules", "database.h", "part/part.h", "tests/case.bin"]
    );
}

/// Serves the archives of `team/codec` as GitHub does, and leads git from GitHub's address to the repositories.
pub fn on_github(sandbox: &mut Sandbox) -> Vendor {
    let vendor = Vendor::of(sandbox);
    let folder = vendor.folder.join("github.com/team/codec/archive");
    sandbox.in_repository(
        "team/codec",
        &format!(
            "mkdir -p {0}; for rev in $(git tag) $(git rev-list --all); do git archive --prefix=codec-$rev/ -o {0}/$rev.tar.gz $rev; done",
            folder.display()
        ),
    );
    vendor
}

/// `[rewrite]` leads `https://` to the vendor's server, and this leads git on from there.
fn with_git_on_github(sandbox: &mut Sandbox) {
    let (server, site) = (sandbox.git_daemon(), sandbox.read("../site.toml"));
    let vendor = site.rsplit('"').nth(1).unwrap();
    sandbox.ok(&format!(
        "git config --global url.{server}/.insteadOf {vendor}/github.com/"
    ));
}

#[test]
fn a_library_on_github_takes_git_only_for_its_submodules() {
    let mut sandbox = Sandbox::new();
    let [_, _, inner] = sandbox.nested_repositories();
    sandbox.commit("team/codec", "git rm -q --cached parts/middle; rm -r parts");
    sandbox.in_repository("team/codec", "git tag v3.0");
    sandbox.commit("team/codec", &format!("{POINTER} >table.bin"));
    sandbox.in_repository("team/codec", "git tag v4.0");
    let _vendor = on_github(&mut sandbox);
    with_git_on_github(&mut sandbox);

    sandbox.codec("github = 'team/codec', rev = 'v2.1', exclude = 'parts'");
    sandbox.ok("kitpin lock");
    assert!(sandbox.locked_codec().get("git").is_none());
    sandbox.codec("github = 'team/codec', rev = 'v2.1'");
    sandbox.ok("kitpin lock");
    let locked = sandbox.locked_codec();
    assert_eq!(
        locked["git"]["submodules"]["parts/middle/inner"].as_str(),
        Some(&*inner)
    );
    sandbox
        .ok("rm -r \"$KITPIN_HOME\" kitpin.lock && kitpin lock")
        .says("no record has a digest for https://github.com/team/codec.git at")
        .omits(".tar.gz");
    sandbox
        .ok("kitpin lock --update codec")
        .says("The lock is up to date");
    assert_eq!(sandbox.locked_codec(), locked);

    sandbox.lose_git();
    sandbox
        .refused("kitpin add --no-install codec@v4.0")
        .says("it has only pointers for `table.bin`");
    sandbox
        .ok("kitpin add --no-install codec@v3.0")
        .says("-> 3.0");
    sandbox
        .refused("kitpin add --no-install codec@v2.1")
        .says("kitpin needs `git`")
        .says("has submodules");
}
