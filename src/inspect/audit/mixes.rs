//! Finds debug and release objects that will be linked together.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::build_folder::BuildFolders;
use super::finding::Finding;
use crate::error::join;
use crate::scan::{Kind, Unit};

const CONFIGURATIONS: [&str; 4] = ["Debug", "Release", "RelWithDebInfo", "MinSizeRel"];

/// The files of one group are linked together.
#[derive(Eq, Ord, PartialEq, PartialOrd)]
struct Group<'a> {
    container: Container<'a>,
    configuration: Option<String>,
}

#[derive(Eq, Ord, PartialEq, PartialOrd)]
enum Container<'a> {
    /// This stands for loose objects, and for the files named on the command line.
    Loose,
    BuildFolder(PathBuf),
    /// This stands for the members of one archive.
    File(&'a Path),
}

pub fn findings(units: &[Unit], named: &[PathBuf], builds: &mut BuildFolders) -> Vec<Finding> {
    let mut groups: BTreeMap<Group, Vec<&Unit>> = BTreeMap::new();
    for unit in units.iter().filter(|unit| unit.is_debug().is_some()) {
        groups
            .entry(group_of(unit, named, builds))
            .or_default()
            .push(unit);
    }

    let mut findings = Vec::new();
    for (group, members) in groups {
        let (debug, release): (Vec<&Unit>, Vec<&Unit>) = members
            .iter()
            .partition(|unit| unit.is_debug() == Some(true));
        let wants_debug = match group.configuration {
            Some(name) => name.eq_ignore_ascii_case("debug"),
            None => debug.len() > release.len(),
        };
        let (right, wrong, build) = if wants_debug {
            (debug, release, "Debug")
        } else {
            (release, debug, "Release")
        };
        let Some(example) = right.first() else {
            continue;
        };
        for unit in wrong {
            findings.push(Finding {
                check: "runtime-mix",
                file: unit.name(),
                has: format!(
                    "the MSVC runtime {}, mixed into one configuration with another",
                    join(&unit.runtimes)
                ),
                wants: format!("{}, as `{}` has", join(&example.runtimes), example.name()),
                fix: format!("use its {build} build in this configuration"),
            });
        }
    }
    findings
}

fn group_of<'a>(unit: &'a Unit, named: &[PathBuf], builds: &mut BuildFolders) -> Group<'a> {
    let by_path = configuration_in(&unit.file);
    if let Some(build) = builds.around(&unit.file) {
        // A generator for several configurations names none.
        let stated = build.cache.get("CMAKE_BUILD_TYPE").map(str::to_owned);
        return Group {
            container: Container::BuildFolder(build.path.clone()),
            configuration: stated.or(by_path),
        };
    }
    let is_loose_object = unit.kind == Kind::Object && unit.member.is_none();
    if is_loose_object || named.contains(&unit.file) {
        return Group {
            container: Container::Loose,
            configuration: by_path,
        };
    }
    Group {
        container: Container::File(&unit.file),
        configuration: None,
    }
}

/// Returns the last part of the path that is a configuration's name.
fn configuration_in(path: &Path) -> Option<String> {
    for part in path.iter().rev() {
        if let Some(name) = CONFIGURATIONS
            .iter()
            .find(|name| part.eq_ignore_ascii_case(name))
        {
            return Some((*name).to_owned());
        }
    }
    None
}
