//! What builds must be told of `protoc` and its library.

use crate::host::slashed;
use crate::kit::facts::Facts;
use crate::kit::variables::Variables;
use crate::model::Role;

/// For `toolchains/protobuf.cmake`. A package of that very name has set its variables already, and keeps them.
pub fn describe(facts: &Facts, variables: &mut Variables) {
    let Some(holder) = facts.holder(Role::Protoc) else {
        return;
    };
    variables.set_unless_set("PROTOBUF_PREFIX", slashed(&holder.path));
    variables.set_unless_set("PROTOBUF_VERSION", &holder.version);
    variables.add("PROTOBUF_ALIASES", holder.aliases.iter());
}

pub fn environment(facts: &Facts) -> Vec<(&'static str, String)> {
    match facts.tool(Role::Protoc.tool()) {
        Some(protoc) => vec![("PROTOC", protoc.to_string_lossy().into_owned())],
        None => Vec::new(),
    }
}
