//! `github` lines, against archives that real git makes, at GitHub's addresses on loopback.

use crate::support::Sandbox;
use crate::support::vendor::Vendor;

/// Commits a header, moves the branch `main` and the tag `v2.1` to it, and returns the commit.
fn release(sandbox: &Sandbox, vendor: &Vendor, text: &str) -> String {
    let archives = vendor.folder.join("github.com/example/codec/archive");
    let outcome = sandbox.ok(&format!(
        "mkdir -p ../codec {0}/refs/tags && cd ../codec && git init -q -b main && echo '{text}' >codec.h && git add . &&
        git -c user.name=a -c user.email=a@example.org commit -qm next && git tag -f v2.1 >&2 &&
        for rev in main v2.1 refs/tags/v2.1 $(git rev-parse HEAD); do
          git archive --prefix=codec-${{rev##*/}}/ -o {0}/$rev.tar.gz $rev || exit
        done && git rev-parse HEAD",
        archives.display()
    ));
    outcome.stdout.trim().to_owned()
}

#[test]
fn a_branch_is_locked_at_its_commit_and_moves_only_with_an_update() {
    let mut sandbox = Sandbox::new();
    let vendor = Vendor::of(&mut sandbox);
    let first = release(&sandbox, &vendor, "first");
    sandbox.packages("codec = { github = 'example/codec', rev = 'main' }");
    sandbox.refused("kitpin lock --offline").says("not asked");
    sandbox
        .ok("kitpin lock")
        .says(&format!("+ codec 0+{first:.12}"));
    assert!(
        sandbox
            .read("kitpin.lock")
            .contains(&format!("commit = \"{first}\""))
    );
    assert_eq!(
        vendor.asked(),
        [format!("{first}.tar.gz"), "main.tar.gz".into()]
    );

    let second = release(&sandbox, &vendor, "second");
    sandbox.packages(
        "codec = { github = 'example/codec', rev = 'main', options = { A = true } }\n[kits.other]",
    );
    sandbox.ok("kitpin lock");
    assert!(vendor.asked().is_empty() && !sandbox.read("kitpin.lock").contains(&second));
    sandbox
        .ok("kitpin lock --update")
        .says(&format!("-> 0+{second:.12}"));

    sandbox.packages("codec = { github = 'example/codec', rev = 'mian' }");
    sandbox
        .refused("kitpin lock")
        .says("GitHub has no `example/codec@mian`");
}

#[test]
fn a_tag_that_has_moved_is_named_and_not_followed() {
    let mut sandbox = crate::kit("cmake@4.4 ninja");
    let vendor = Vendor::of(&mut sandbox);
    let text = sandbox.root.display().to_string();
    let first = release(&sandbox, &vendor, &text);
    let archive = vendor
        .folder
        .join("github.com/example/codec/archive/v2.1.tar.gz");
    let digest = crate::support::sha256(std::fs::read(archive).unwrap());
    sandbox.packages("codec = { github = 'example/codec', rev = 'v2.1' }");
    sandbox.ok("kitpin lock").says("+ codec 2.1");
    let second = release(&sandbox, &vendor, "moved");
    sandbox
        .refused("kitpin lock --update codec")
        .says("the tag `v2.1` of `example/codec` has moved since it was locked")
        .says(&format!("it was {first}, and is now {second}"));
    sandbox.ok("kitpin install --locked --yes");
    assert_eq!(
        sandbox
            .read(sandbox.prefix("codec").join("include/codec.h"))
            .trim(),
        text
    );

    sandbox
        .refused(&format!(
            "kitpin install held=example/codec@v2.1 --sha256 {digest} --yes"
        ))
        .says("wrong SHA-256")
        .says("its tag has moved");
    sandbox.ok("kitpin install new=https://github.com/example/codec@v2.1 --yes");
    assert!(
        sandbox
            .read("kitpin.toml")
            .contains("new = { github = \"example/codec\", rev = \"v2.1\" }")
    );
    assert_eq!(
        sandbox.read(sandbox.prefix("new").join("include/codec.h")),
        "moved\n"
    );
}
