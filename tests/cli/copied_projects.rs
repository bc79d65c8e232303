//! A project that was copied into a container, in part or with the `.kitpin/` of another machine.

use crate::support::archive::{Tar, gzip};
use crate::support::{Sandbox, snapshot};

fn patch(value: u32) -> String {
    format!("--- a/include/part.h\n+++ b/include/part.h\n@@ -1 +1 @@\n-1\n+{value}\n")
}

/// The project has a patched library of headers, and a tool from a manifest of its own.
fn project() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.tool("tool", "1.0");
    sandbox.env.remove("KITPIN_MANIFESTS");
    let tar = Tar::new().file("part-1/include/part.h", "1\n");
    let archive = sandbox.write("../mirror/part-1.tar.gz", gzip(&tar.done()));
    let archive = archive.canonicalize().unwrap();
    sandbox.write("fix.diff", patch(2));
    sandbox.write("kitpin.toml", "manifests = 'own'\n[packages]\n");
    sandbox.ok(&format!(
        "mv ../manifests own && kitpin add tool && kitpin add file://{} --header-only --patch fix.diff",
        archive.display()
    ));
    sandbox
}

/// Goes on in another folder and another store, with only `kitpin.toml` and the lock.
fn enter_image(sandbox: &mut Sandbox) {
    sandbox.enter("image");
    sandbox.home = sandbox.root.join("image-store");
    sandbox.ok("cp ../project/kitpin.toml ../project/kitpin.lock .");
}

#[test]
fn the_two_files_are_enough_to_install_and_use_the_kit() {
    let mut sandbox = project();
    enter_image(&mut sandbox);
    sandbox.ok("kitpin install --locked --yes && cmp kitpin.lock ../project/kitpin.lock");
    assert_eq!(
        sandbox.read(sandbox.prefix("part").join("include/part.h")),
        "2\n"
    );
    sandbox.ok("kitpin run -- tool").says("tool 1.0");

    for command in ["install --yes", "lock"] {
        sandbox
            .refused(&format!("kitpin {command}"))
            .says("there is no patch `fix.diff`")
            .says("`kitpin install --locked` works without it");
    }
    sandbox
        .ok("! kitpin lock --check")
        .says("there is no patch");
    // The rest of the checkout arrives, with another patch than the lock has.
    sandbox.ok("cp -r ../project/own .");
    sandbox.write("fix.diff", patch(3));
    for command in ["install --locked --yes", "run -- tool"] {
        sandbox
            .refused(&format!("kitpin {command}"))
            .says("`kitpin.lock` does not agree with `kitpin.toml`");
    }
    sandbox.ok("rm fix.diff && sed -i s/fix.diff/other.diff/ kitpin.toml");
    sandbox
        .refused("kitpin install --locked --yes")
        .says("there is no patch `other.diff`")
        .omits("works without it");
}

#[test]
fn a_library_from_a_folder_asks_for_its_folder() {
    let mut sandbox = project();
    sandbox.write("libs/own/include/own.h", "");
    sandbox.ok("kitpin add ./libs/own --header-only");
    enter_image(&mut sandbox);
    sandbox
        .refused("kitpin install --locked --yes")
        .says("cannot read the sources of `own`")
        .says("image/libs/own")
        .says("put the library's sources there");
    sandbox.ok("cp -r ../project/libs . && kitpin install --locked --yes");
}

#[test]
fn the_files_of_another_store_are_put_right_only_on_request_and_without_archives() {
    let mut sandbox = project();
    enter_image(&mut sandbox);
    sandbox.ok("kitpin install --locked --yes && rm -r ../image-store/cache ../mirror/*");
    let prefixes = snapshot(&sandbox.home.join("prefixes"));
    // Such a copy brings `.kitpin/` along, as `COPY . .` does.
    sandbox.ok("cp -af ../project/. .");
    for command in ["run -- tool", "env"] {
        sandbox
            .refused(&format!("kitpin {command}"))
            .says("its files were written for another store")
            .says("run `kitpin install`");
    }
    sandbox
        .ok("kitpin run --install -- sh -c 'command -v tool'")
        .says("image-store/prefixes/tool-1.0-");
    sandbox.ok("kitpin status --check");
    assert!(
        !sandbox
            .read(".kitpin/toolchain.cmake")
            .contains("/home/prefixes")
    );
    assert_eq!(snapshot(&sandbox.home.join("prefixes")), prefixes);
}
