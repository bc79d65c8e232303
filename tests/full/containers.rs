//! `examples/container`, with real buildah and a base image that `scripts/test` has made.

use std::fs;

use crate::manual::{commands_of, run};
use crate::support::{CHECKOUT, KITPIN, Sandbox};
use crate::{cached, real};

/// A copy of the example, in which `buildah` is `tests/rig/buildah`.
struct Example(Sandbox);

impl Example {
    fn new() -> Self {
        let mut sandbox = real();
        sandbox.set("KITPIN_TEST_CACHE", cached(""));
        sandbox.set("IMAGE_STORE", sandbox.root.join("buildah"));
        sandbox.set("TMPDIR", sandbox.root.clone());
        // kitpin's debug information would only make each layer slower to copy.
        sandbox.ok(&format!(
            "cp -r '{CHECKOUT}/examples/container/.' . && rm -rf .kitpin kitpin.lock tools build* &&
            ln -s '{CHECKOUT}/tests/rig/buildah' ../bin && rm ../bin/kitpin && strip -o ../bin/kitpin '{KITPIN}'"
        ));
        Self(sandbox)
    }
}

impl Drop for Example {
    /// A container's files may be mounted, and then the sandbox could not be deleted.
    fn drop(&mut self) {
        self.0.sh("buildah rm --all; buildah rmi --all --force");
    }
}

#[test]
fn the_run_image_has_the_program_and_nothing_of_the_store() {
    let Example(sandbox) = &Example::new();
    let page = fs::read_to_string(format!("{CHECKOUT}/docs/containers.md")).unwrap();
    for file in ["Dockerfile", ".devcontainer/devcontainer.json"] {
        assert!(page.contains(&sandbox.read(file)), "{file}");
    }
    // `COPY . .` now brings a `.kitpin/` that names this machine's store.
    sandbox.ok("kitpin install --yes && sed -i /^.kitpin$/d .dockerignore");

    let built = run(sandbox, &commands_of("docs/containers.md"));
    built.says("The wavefront size is");
    assert_eq!(built.text().matches("to download").count(), 1, "{built}");
    let listed = sandbox.ok("buildah run app-working-container -- ls -A /opt /opt/app/lib");
    listed
        .says("libamdhip64.so.6")
        .omits("kitpin")
        .omits("clang");
}

#[test]
fn a_dev_containers_user_shares_the_checkout_and_needs_no_archive() {
    let Example(sandbox) = &Example::new();
    let file = sandbox.read(".devcontainer/devcontainer.json");
    let config: serde_json::Value = serde_json::from_str(&file).unwrap();
    let text = |pointer| config.pointer(pointer).unwrap().as_str().unwrap();
    // The other test has the whole kit, whose layer takes long to write.
    sandbox.ok("kitpin remove rocm protobuf cmake && kitpin install --yes");

    sandbox.ok(text("/initializeCommand"));
    sandbox.ok(&format!(
        "cd .devcontainer && buildah build --file {} --target {} --tag dev {}",
        text("/build/dockerfile"),
        text("/build/target"),
        text("/build/context"),
    ));
    // An editor gives the container's user the id of the folder's owner, with the same effect as this mode.
    sandbox.ok("buildah from --name box localhost/dev && chmod -R a+rwX .");
    let inside = |command: &str| {
        format!(
            "buildah run --user {} --volume \"$PWD:/workspace\" --workingdir /workspace box -- {command}",
            text("/remoteUser")
        )
    };
    let which_ninja = "kitpin run -- sh -c 'ninja --version && kitpin path ninja'";
    sandbox.fails(&inside(which_ninja)).says("another store");
    let started = sandbox.ok(&inside(text("/postStartCommand")));
    started.omits("to download").omits("warning");
    sandbox
        .ok(&inside(which_ninja))
        .says("/opt/kitpin/prefixes/ninja-");

    sandbox
        .fails(which_ninja)
        .says("another store, `/opt/kitpin`");
}
