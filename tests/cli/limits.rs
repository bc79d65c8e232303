//! Low limits slow kitpin down, and do not stop it.

use crate::support::Sandbox;
use crate::support::archive::{self, Tar};

#[test]
fn a_large_catalog_is_listed_in_step_with_its_size() {
    let sandbox = Sandbox::new();
    let artifact = sandbox.artifact("a.tar", b"");
    for number in 0..2000 {
        sandbox.manifest(&format!("p{number}"), "1", &artifact);
    }
    sandbox.ok("sed -i 's/^schema = 1/schema = 9/' ../manifests/p7/1.toml");
    sandbox
        .ok("ulimit -t 10 && kitpin list")
        .says("p1999 1")
        .says("`p7` is left out")
        .says("it has schema 9");
    let outcome = sandbox.refused("kitpin install something-else --yes");
    outcome.says("the nearest are");
    assert!(outcome.stderr.len() < 500);
}
