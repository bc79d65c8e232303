//! What a library's line may say. `tests/full/libraries` builds them.

use crate::support::{Sandbox, sha256};

fn pinned(name: &str) -> String {
    format!(
        "url = 'https://example.org/{name}.tar.gz', sha256 = '{}'",
        sha256(name)
    )
}

#[test]
fn a_wrong_line_is_refused_at_its_place() {
    let sandbox = Sandbox::new();
    let url = pinned("part-1");
    for (keys, message) in [
        (format!("{url}, github = 'a/b'"), "both `url` and `github`"),
        (format!("{url}, rev = 'v1'"), "`rev` belongs to `github`"),
        (
            format!("{url}, components = 'a'"),
            "a library has no `profile`",
        ),
        (format!("{url}, version = '>=1'"), "cannot be a range"),
        (format!("{url}, option = {{}}"), "did you mean `options`?"),
        (format!("{url}, options = {{ -DA = '1' }}"), "without `-D`"),
        (format!("{url}, options = {{ A = [1] }}"), "`A` is not text"),
        (
            format!("{url}, options = {{ GPU_TARGETS = 'gfx90a' }}"),
            "kitpin sets `GPU_TARGETS` itself",
        ),
        (format!("{url}, dir = '../up'"), "leads outside"),
        (
            format!("{url}, patches = 'gone.patch'"),
            "there is no patch `gone.patch`",
        ),
        (
            format!("{url}, needs = ['bsae']"),
            "no package is named `bsae`",
        ),
        (
            "version = '1', dir = 'c'".into(),
            "only a library has `dir`",
        ),
        (format!("{url}, git = 'h:a'"), "both `url` and `git`"),
        (format!("{url}, exclude = 'a'"), "`exclude` belongs to"),
        (
            "git = 'host:a', exclude = '.'".into(),
            "the whole repository",
        ),
        ("git = 'host:a', format = 'zip'".into(), "has no `format`"),
        ("git = 'ext::true'".into(), "not the address of a git"),
        ("git = 'host:a', rev = '--all'".into(), "not a tag, branch"),
        ("github = 'a/b@v1/c'".into(), "not a repository on GitHub"),
        (
            "github = 'a/b', rev = '../../c'".into(),
            "not a tag, branch or commit",
        ),
        (
            "url = 'part.tar.gz'".into(),
            "not an http, https or file address",
        ),
        (
            "url = 'https://example.org/get?id=1'".into(),
            "cannot tell the format",
        ),
    ] {
        sandbox.write("kitpin.toml", format!("[packages]\npart = {{ {keys} }}\n"));
        sandbox
            .refused("kitpin lock")
            .says(message)
            .says("kitpin.toml:2:");
    }
    sandbox.write("kitpin.toml", format!("[packages]\ncmake = {{ {url} }}\n"));
    sandbox
        .refused("kitpin lock")
        .says("a library cannot be named `cmake`");
}

#[test]
fn libraries_and_the_catalogs_packages_need_and_replace_each_other() {
    let sandbox = Sandbox::new();
    sandbox.tool("base", "2.0");
    let lock = |base: &str, needs: &str| {
        let lines = format!(
            "[packages]\n{base}\ntop = {{ {}, needs = {needs} }}\n",
            pinned("top-3.1")
        );
        sandbox.write("kitpin.toml", lines);
        sandbox.sh("kitpin lock --offline")
    };
    let library = format!("base = {{ {} }}", pinned("base-2.0"));
    lock("", "['base']").says("+ base 2.0").says("+ top 3.1");
    lock(&library, "{ base = '2' }").says("~ base 2.0: its archives have changed");
    lock(&library, "{ base = '1' }").says("error: no versions of `base`, `top` fit together");
    lock("base = '2'", "'base'").says("~ base 2.0: its archives have changed");
    assert!(!sandbox.read("kitpin.lock").contains("example.org/base"));
    lock(&library.replace(" }", ", needs = 'top' }"), "'base'").says("in a circle");
}

#[test]
fn the_flags_of_a_library_need_exactly_one() {
    let sandbox = Sandbox::new();
    sandbox.tool("base", "1.0");
    for (arguments, message) in [
        ("a/b c/d -D A=1", "for exactly one library"),
        ("base -D A=1", "`base` is not a library of this kit"),
        ("a/b --patch ../outside.patch", "lies outside the project"),
    ] {
        sandbox
            .refused(&format!("kitpin install {arguments} --yes"))
            .says(message);
    }
    sandbox
        .sh("kitpin install https://example.org/v1.2.zip")
        .says("NAME=ADDRESS");
}

#[test]
fn a_stored_lock_with_libraries_still_answers() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!(
        "cp -r '{}/tests/formats/2-libraries/.' ..",
        crate::support::CHECKOUT
    ));
    let lock = sandbox.read("kitpin.lock");
    sandbox
        .ok("kitpin lock --offline && kitpin install --locked --offline --dry-run")
        .says("codec 2.1")
        .says("part 1");
    assert_eq!(sandbox.read("kitpin.lock"), lock);
    sandbox
        .refused("kitpin remove part")
        .says("out of the `needs` of `codec`");
    sandbox
        .refused("kitpin info codec")
        .says("is a library of this project");
}

#[test]
fn patches_that_would_make_the_lock_unreadable_are_refused() {
    let sandbox = Sandbox::new();
    let lines = format!("+{}\n", "x".repeat(1022)).repeat(5 << 10);
    for name in ["a", "b"] {
        sandbox.write(
            format!("{name}.diff"),
            format!("--- /dev/null\n+++ b/{name}\n@@ -0,0 +1,5120 @@\n{lines}"),
        );
    }
    let project = |patches: &str| {
        format!(
            "[packages]\npart = {{ {}, patches = [{patches}] }}\n",
            pinned("part-1")
        )
    };
    sandbox.write("kitpin.toml", project("'a.diff'"));
    sandbox.ok("kitpin lock && kitpin sbom");
    sandbox.write("kitpin.toml", project("'a.diff', 'b.diff'"));
    sandbox
        .refused("kitpin lock")
        .says("larger than the limit of 8 MiB")
        .says("those come to 10");
}

#[test]
fn a_change_to_the_lock_names_a_librarys_new_commit() {
    let sandbox = Sandbox::new();
    let lock = |digit: &str| {
        let (rev, sha256) = (digit.repeat(40), digit.repeat(64));
        let keys =
            format!("github = 'example/part', version = '1', rev = '{rev}', sha256 = '{sha256}'");
        sandbox.write("kitpin.toml", format!("[packages]\npart = {{ {keys} }}\n"));
        sandbox.ok("kitpin lock --offline")
    };
    lock("a");
    lock("b").says("~ part 1: it moves to the commit bbbbbbb");
}
