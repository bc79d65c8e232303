//! Finds the machine's Meson, Make and their like, for source builds on a host for which the catalog has none.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::host::process;
use crate::model::{Recipe, Role, Version};
use crate::plan::Plan;

/// It is not pinned, so it counts by path and version.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct MachineTool {
    pub path: PathBuf,
    pub version: Version,
}

pub type MachineTools = BTreeMap<Role, MachineTool>;

/// Looks on `PATH` for each tool that a source build uses and that no package of the kit has.
pub(super) fn find_all(plan: &Plan) -> Result<MachineTools> {
    let mut found = MachineTools::new();
    for role in plan.unpinned_tools() {
        let required_by = plan.build_that_requires(role);
        // On Windows a build gets no program of the machine that it can do without.
        if required_by.is_none() && plan.host.is_windows() {
            continue;
        }
        match (find(role), required_by) {
            (Ok(tool), _) => _ = found.insert(role, tool),
            (Err(error), Some(build)) => return Err(lacks(error, role, build, plan)),
            (Err(_), None) => {}
        }
    }
    Ok(found)
}

fn find(role: Role) -> Result<MachineTool> {
    let name = role.tool();
    let path =
        process::find(name).ok_or_else(|| Error::new(format!("`{name}` is not on `PATH`")))?;
    let stated = process::output(Command::new(&path).arg("--version"))?;
    let version = version_in(&stated)
        .ok_or_else(|| Error::new(format!("`{} --version` names no version", path.display())))?;
    Ok(MachineTool { path, version })
}

fn version_in(stated: &str) -> Option<Version> {
    let mut words = stated.lines().next()?.split_whitespace();
    words.find_map(|word| word.parse().ok())
}

fn lacks(why: Error, role: Role, build: &Recipe, plan: &Plan) -> Error {
    let (name, package) = (role.tool(), role.usual_package());
    let to_install = match role {
        Role::Autoreconf => "Autoconf, Automake and Libtool".to_owned(),
        _ => format!("`{name}`"),
    };
    Error::new(format!("{build} is built with this machine's `{name}`"))
        .cause(format!("the lock has no `{package}` for `{}`", plan.host))
        .cause(why.on_one_line())
        .hint(format!(
            "install {to_install} with this system's package manager, so that `{name}` is on `PATH`"
        ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_is_the_first_one_in_the_first_line() {
        for (stated, expected) in [
            ("GNU Make 4.3\nBuilt for x86_64", Some("4.3")),
            ("autoreconf (GNU Autoconf) 2.71\n", Some("2.71")),
            ("1.9.1\n", Some("1.9.1")),
            ("usage: make [-BeikNnqrstWwX]\n1", None),
            ("", None),
        ] {
            let found = version_in(stated).map(|version| version.to_string());
            assert_eq!(found.as_deref(), expected, "{stated}");
        }
    }
}
