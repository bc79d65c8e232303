//! What is read is whole, and an edit changes only what was asked.

use crate::support::Sandbox;
use crate::support::archive::Tar;

#[test]
fn a_lock_that_is_cut_anywhere_installs_nothing() {
    let sandbox = Sandbox::new();
    let artifacts = ["a", "b"]
        .map(|name| sandbox.artifact(&format!("{name}.tar"), &Tar::new().file(name, name).done()));
    sandbox.manifest("demo", "1", &artifacts.concat());
    sandbox.write("kitpin.toml", "[packages]\ndemo = '1'\n");
    sandbox.ok("kitpin lock");
    let lock = sandbox.read("kitpin.lock");
    for (end, _) in lock.trim_end().match_indices('\n') {
        sandbox.write("kitpin.lock", &lock[..end]);
        sandbox
            .refused("kitpin install --locked --yes")
            .says("kitpin.lock");
    }
    let (without_last, _) = lock.rsplit_once("\n[[").unwrap();
    sandbox.write("kitpin.lock", without_last);
    sandbox
        .refused("kitpin install --yes")
        .says("is not whole")
        .says("restore it from version control");
    assert!(sandbox.stored("prefixes").is_empty());
}
