//! The commands of the README and of the pages that walk through something, taken from the pages themselves.

use std::fs;

use crate::support::server::{Response, Server};
use crate::support::{CHECKOUT, KITPIN, Outcome, Sandbox};
use crate::{cached, kit, real};

/// The lines of a page's `sh` blocks.
pub fn commands_of(page: &str) -> String {
    let text = fs::read_to_string(format!("{CHECKOUT}/{page}")).unwrap();
    let blocks = text.split("\n```sh\n").skip(1);
    let commands: String = blocks
        .map(|rest| rest.split_once("\n```").unwrap().0.to_owned() + "\n")
        .collect();
    assert!(commands.contains("kitpin "), "{page}");
    commands
}

/// In one shell, which stops at the first that fails.
#[track_caller]
pub fn run(sandbox: &Sandbox, commands: &str) -> Outcome {
    let script = sandbox.write("../page.sh", commands.replace(" && ", "; "));
    sandbox.ok(&format!("sh -ex '{}'", script.display()))
}

#[test]
fn the_readme() {
    let mut sandbox = real();
    // This suite is what that line runs. And `install.sh` takes this build, where it would make its own.
    let commands = commands_of("README.md");
    let ci = fs::read_to_string(format!("{CHECKOUT}/.ci/run")).unwrap();
    assert!(commands.contains("\nscripts/test ") && ci.contains("\nscripts/test\n"));
    let archive = "kitpin-x86_64-unknown-linux-musl.tar.gz";
    sandbox.ok(&format!(
        "cp -r '{CHECKOUT}/install.sh' '{CHECKOUT}/examples' . && rm ../bin/kitpin && mkdir ../release && cd ../release &&
        cp '{KITPIN}' . && tar -cf - kitpin | gzip -1 >{archive} && sha256sum {archive} >SHA256SUMS"
    ));
    sandbox.set("KITPIN_RELEASE", sandbox.root.join("release"));
    let path = format!("{}/user/.local/bin:/usr/bin:/bin", sandbox.root.display());
    sandbox.set("PATH", path);

    run(&sandbox, &commands.replace("\nscripts/test ", "\n")).says("protobuf round trip");
    let example = "examples/hip-protobuf";
    assert_eq!(
        sandbox.gpus_in(&format!("{example}/build-debug/saxpy")),
        ["gfx1100", "gfx90a"]
    );
    let readme = fs::read_to_string(format!("{CHECKOUT}/README.md")).unwrap();
    assert!(readme.contains(&sandbox.read(format!("{example}/kitpin.toml"))));
}

#[test]
fn getting_started() {
    let mut sandbox = real();
    sandbox.ok(&format!(
        "cd ../mirror && ln -s '{}'/* .",
        cached("mirror").display()
    ));
    // A library cannot be locked through a mirror, so this stands in for every vendor.
    let folder = sandbox.root.join("mirror");
    let server = Server::new(move |request| {
        // Debian has GitHub's own archive of the library.
        let name = match request.path.rsplit_once('/').unwrap() {
            ("/github.com/jarro2783/cxxopts/archive", _) => "cxxopts_3.2.1.orig.tar.gz",
            (_, name) => name,
        };
        let file = folder.join(name.replace("%2B", "+"));
        fs::read(file).map_or(Response::status(404), |bytes| Response::whole(&bytes))
    });
    let url = &server.url;
    let site = format!(
        "[registries]\nconda = '{url}'\ndebian = '{url}'\n[rewrite]\n'https://' = '{url}/'\n'http://127.0.0.1:9/' = '{url}/'\n"
    );
    sandbox.write("../site.toml", site);
    sandbox.env.remove("KITPIN_MIRROR");
    sandbox.set("CONDA_CHANNEL_ALIAS", url);
    sandbox.write(
        "../user/.gitconfig",
        "[user]\nname = test\nemail = test@example.org\n",
    );
    let sysroot = sandbox.root.join("winsysroot.tar");
    sandbox.ok(&format!(
        "tar -cf '{}' -C '{}' .",
        sysroot.display(),
        cached("winsysroot").display()
    ));
    let artifact = sandbox.artifact("msvc.tar", &fs::read(sysroot).unwrap());
    let rest = "[[accept]]\nname = 'msvc'\ntitle = 'A stand-in'\nurl = 'https://example.org'\n\
        [[layout]]\npath = []\ntools = { winsysroot = '.' }";
    sandbox.manifest("msvc", "14.44.35207", &(artifact + rest));

    run(&sandbox, &commands_of("docs/start.md"))
        .says("Hello from the host")
        .says("A job of 4 threads is 2 bytes")
        .says("100% tests passed")
        .says("`build-release` must be configured again")
        .says("To take it: kitpin add protobuf@35.1")
        .says("!! build `build-release`: it was configured with `protobuf-31.1-")
        .says("Next: kitpin run -- cmake --fresh --preset kitpin-release")
        .omits("to `.gitignore`");
    assert_eq!(sandbox.ok("git -C hello status --porcelain").stdout, "");
}

#[test]
fn several_projects() {
    let mut sandbox = real();
    sandbox.write(
        "../user/.gitconfig",
        "[user]\nname = test\nemail = test@example.org\n",
    );
    sandbox.ok(&format!(
        "cp -r '{CHECKOUT}/examples/several-projects/.' . && rm -rf .kitpin kitpin.lock */build*"
    ));
    let page = fs::read_to_string(format!("{CHECKOUT}/docs/several-projects.md")).unwrap();
    assert!(page.contains(&sandbox.read("server/CMakePresets.json")));
    run(&sandbox, &commands_of("docs/several-projects.md"))
        .says("Next: kitpin -C client run -- cmake --preset kitpin-debug")
        .says("Hello from the client")
        .says("trace: starting Hello from the server")
        .omits("to `.gitignore`");
    sandbox
        .ok("git status --porcelain | (! grep .) && kitpin status --check")
        .says("`client/build-debug`: up to date");

    // The kit loses a prefix, so the preset's folder has to start again.
    let stale = sandbox
        .ok("kitpin remove greeting && sed -i /greeting/d client/CMakeLists.txt && kitpin install");
    stale.says("Next: kitpin -C client run -- cmake --fresh --preset kitpin-debug");
    sandbox.ok("kitpin status | sed -n 's/^Next: //p' | grep -e '-S client --preset' | sh && kitpin status --check");

    // The bootstrap installs the kit that a preset or the environment names, in a checkout that has none yet.
    let oldest = cached("cmake-3.25/bin").display().to_string();
    sandbox.set("PATH", format!("{}:{oldest}", sandbox.env["PATH"]));
    sandbox.enter("checkout");
    sandbox.ok(
        "kitpin kit add more --no-install && kitpin bootstrap && git clean -dfXq && rm -rf .kitpin &&
        sed -i '1a include(../bootstrap.cmake)' */CMakeLists.txt && sed -i 's,.kitpin/,&more/,' server/CMakePresets.json",
    );
    sandbox.ok("cd server && cmake --preset traced && test ! -e ../.kitpin/toolchain.cmake");
    sandbox.ok("cd client && KITPIN_KIT=more cmake -B build && cmake -B build && test ! -e ../.kitpin/toolchain.cmake");
    sandbox
        .fails("cd client && KITPIN_KIT=mroe cmake -B build-other")
        .says("did you mean `more`?");
}

#[test]
fn manifests_by_example() {
    let mut sandbox = kit("cmake ninja");
    sandbox.enter("empty");
    sandbox.env.remove("KITPIN_MIRROR");
    let outcome = run(&sandbox, &commands_of("docs/manifest-examples.md"));
    assert!(
        outcome.stdout.contains("base is 20\nbase is 10\n"),
        "{outcome}"
    );
    outcome
        .says("base is held back from 2.0")
        .says("base 2 counts in other units");
    sandbox
        .refused("kitpin add base@2")
        .says("base 2 counts in other units");
}
