//! `examples/rust`, with the commands of its page.

use std::fs;
use std::path::Path;

use crate::manual::{commands_of, run};
use crate::real;
use crate::support::CHECKOUT;
use crate::support::archive::Tar;

#[test]
fn the_example_runs_and_is_built_again_exactly_when_the_kit_or_a_source_changes() {
    let mut sandbox = real();
    sandbox.enter("my cräte");
    let rust = Path::new(env!("CARGO")).parent().unwrap().display();
    sandbox.set("PATH", format!("{}:{rust}", sandbox.env["PATH"]));
    // `scripts/test` has fetched the crates.
    let usual_home = format!("{}/.cargo", std::env::var("HOME").unwrap());
    sandbox.set(
        "CARGO_HOME",
        std::env::var("CARGO_HOME").unwrap_or(usual_home),
    );
    sandbox.set("CARGO_NET_OFFLINE", "true");
    // The example compiles only with a kit, so clippy checks it in the same build.
    sandbox.set("RUSTC_WORKSPACE_WRAPPER", "clippy-driver");
    sandbox.set("CLIPPY_ARGS", "-Dwarnings");
    sandbox.ok(&format!(
        "example='{CHECKOUT}/examples/rust' && cp -r \"$example\"/Cargo.* \"$example/build.rs\" \"$example/kitpin.toml\" \"$example/src\" ."
    ));
    let page = fs::read_to_string(format!("{CHECKOUT}/docs/cargo.md")).unwrap();
    let quoted = page
        .split_once("```rust\n")
        .unwrap()
        .1
        .split_once("```")
        .unwrap()
        .0;
    assert!(sandbox.read("build.rs").contains(quoted));

    run(&sandbox, &commands_of("docs/cargo.md"))
        .says("Next: kitpin run -- cargo build")
        .says("The job's message has 9 bytes");
    assert_eq!(sandbox.gpus_in("target/debug/saxpy"), ["gfx942"]);
    sandbox.ok("env -i target/debug/saxpy").says("9 bytes");
    sandbox
        .ok("kitpin install && kitpin run -- cargo build --locked --verbose")
        .says("Fresh saxpy");

    // In the remaining cases it is enough that Cargo starts the script, so a `protoc` that fails ends each one early.
    let runs_script_after = |change: &str| {
        let outcome = sandbox.sh(&format!(
            "cp -a target ../saved && {change} && kitpin run -- env PROTOC=false cargo build; rm -r target && mv ../saved target"
        ));
        outcome.text().contains("protoc has failed")
    };
    assert!(!runs_script_after("true"));
    for source in ["src/saxpy.hip", "src/job.cpp", "src/job.proto"] {
        assert!(runs_script_after(&format!("touch {source}")), "{source}");
        sandbox.ok(&format!("touch -r Cargo.toml {source}"));
    }
    let headers = sandbox.artifact("headers.tar", &Tar::new().file("include/a.h", "").done());
    sandbox.manifest("headers", "1", &headers);
    assert!(runs_script_after("kitpin add headers --mirror ../mirror"));

    sandbox
        .sh("cp target/debug/saxpy ../copy-of-saxpy && cargo build")
        .says("start Cargo with `kitpin run --`");
    sandbox.ok("kitpin install --gpu gfx90a --yes");
    for file in ["target/debug/saxpy", "../copy-of-saxpy"] {
        sandbox
            .fails(&format!("kitpin audit --portable {file}"))
            .says("run `cargo clean`, and rebuild it with `kitpin run -- cargo build`")
            .says("cargo::rustc-link-arg")
            .omits("kitpin_install_runtime");
    }
}
