//! What people type means what they meant, or is refused with the cause.

use crate::support::archive::Tar;
use crate::support::{Sandbox, listing};

#[test]
fn a_schema_in_quotes_is_read() {
    let sandbox = Sandbox::new();
    sandbox.tool("demo", "1");
    sandbox.write("kitpin.toml", "schema = \"1\"\n");
    sandbox.write("../home/config.toml", "schema = '1'\n");
    sandbox.ok("sed -i 's/^schema = 1/schema = \"1\"/' ../manifests/demo/1.toml && kitpin install demo --yes");
    sandbox.write("kitpin.toml", "schema = \"9\"\n");
    sandbox.refused("kitpin lock").says("it has schema 9");
}
