//! The files of the store are read-only, and kitpin itself still gets along with them as an ordinary user.

use crate::support::archive::{self, Tar};
use crate::support::{AS_A_USER, Sandbox};

const WRITABLE: &str = "find \"$KITPIN_HOME/prefixes\" -type f -perm /222";

/// One of its files names its prefix, and the component `more` edits another.
fn with_demo() -> Sandbox {
    let sandbox = Sandbox::new();
    let files = Tar::new()
        .file("include/demo.h", "#define VALUE 1\n")
        .file("include/other.h", "")
        .file("share/place", "@HERE@");
    let paths = archive::conda_paths("@HERE@", &[("share/place", "text")]);
    let artifact = sandbox.artifact("demo.conda", &archive::conda(files, &paths));
    let more = sandbox.artifact("more.tar", &Tar::new().file("share/more", "").done());
    sandbox.manifest(
        "demo",
        "1",
        &format!(
            "[components]\nmore = {{}}\n{artifact}{more}component = 'more'\n\
            [[layout]]\ncomponent = 'more'\nedit = [{{ path = 'include/demo.h', find = '1', replace = '2' }}]"
        ),
    );
    sandbox.ok(&format!("{AS_A_USER} kitpin install demo --yes"));
    sandbox
}

#[test]
fn a_user_cannot_append_to_a_header() {
    let sandbox = with_demo();
    assert_eq!(sandbox.ok(WRITABLE).stdout, "");
    sandbox
        .sh(&format!(
            "{AS_A_USER} sh -c 'echo // >>\"$(kitpin path demo)/include/demo.h\"'"
        ))
        .says("Permission denied");
    sandbox.ok("kitpin verify");
}

#[test]
fn a_user_can_add_a_component_move_the_store_and_free_it() {
    let mut sandbox = with_demo();
    sandbox.ok(&format!(
        "{AS_A_USER} kitpin install --component more --yes && mv ../home ../moved"
    ));
    sandbox.home = sandbox.root.join("moved");
    sandbox
        .ok(&format!(
            "{AS_A_USER} kitpin install --yes && kitpin verify"
        ))
        .says("relocating it");
    assert_eq!(
        sandbox.read(sandbox.prefix("demo").join("include/demo.h")),
        "#define VALUE 2\n"
    );
    assert_eq!(sandbox.ok(WRITABLE).stdout, "");
    sandbox.ok(&format!(
        "kitpin remove demo && {AS_A_USER} kitpin gc --yes"
    ));
    assert!(sandbox.stored("prefixes").is_empty());
}

#[test]
fn install_protects_a_prefix_that_an_earlier_release_left_writable() {
    let sandbox = with_demo();
    sandbox.ok("chmod -R u+w ../home/prefixes && kitpin install");
    assert_eq!(sandbox.ok(WRITABLE).stdout, "");
}
