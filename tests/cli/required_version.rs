//! `requires-kitpin`.

use crate::support::Sandbox;

const OWN: &str = env!("CARGO_PKG_VERSION");

#[test]
fn a_project_of_the_future_gets_only_the_advice_to_upgrade() {
    let sandbox = Sandbox::new();
    sandbox.write("kitpin.lock", "schema = 99\n");
    sandbox.write("../home/config.toml", "schema = 99\n");
    for rest in ["[packages]\ndemo = { wormhole = true }", "new syntax!"] {
        let text = format!("schema = 7\nrequires-kitpin = '>=99.1'\nnovelty = 1\n{rest}\n");
        sandbox.write("kitpin.toml", text);
        for command in [
            "install --yes",
            "status",
            "run true",
            "list",
            "doctor",
            "gc --yes",
            "init below",
            "kit list",
            "teleport",
            "install --future-flag",
        ] {
            sandbox
                .refused(&format!("cd .. && kitpin -C project {command}"))
                .says(&format!(
                    "error: this project requires kitpin >=99.1, and this is kitpin {OWN}"
                ))
                .says("kitpin.toml:2:")
                .says("hint: upgrade kitpin")
                .omits("schema");
        }
    }
    sandbox.ok("kitpin --version && kitpin install --help");
}

#[test]
fn a_requirement_is_met_or_explained() {
    let sandbox = Sandbox::new();
    sandbox.tool("demo", "1");
    let met = format!("requires-kitpin = '>={OWN}'\n");
    sandbox.write("kitpin.toml", &met);
    sandbox.ok("kitpin add demo && kitpin run demo");
    assert!(sandbox.read("kitpin.toml").starts_with(&met));

    for (text, words) in [
        (&*format!("requires-kitpin = '>{OWN}'"), "upgrade kitpin"),
        ("requires-kitpin = '99'", "upgrade kitpin"),
        ("requires-kitpin = '0.1'", "use an earlier kitpin"),
        ("requires-kitpin = '>=0.1, <0.2'", "use an earlier kitpin"),
        ("requires-kitpin = 'new'", "is not a range of versions"),
        ("requires-kitpin = 0.2", "in quotes"),
        ("[packages]\nrequires-kitpin = '>=9'", "belongs at the top"),
        ("[settings]\nrequires-kitpin = '>=9'", "belongs at the top"),
    ] {
        sandbox.write("kitpin.toml", text);
        sandbox
            .refused("kitpin lock")
            .says(words)
            .says("kitpin.toml:");
    }
}
