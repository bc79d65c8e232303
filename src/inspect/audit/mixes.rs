//! Finds objects that will be linked together and do not agree: on debug and release, or on a `/FAILIFMISMATCH` key.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::build_folder::BuildFolders;
use super::finding::Finding;
use crate::error::join;
use crate::scan::{Kind, Unit};

const CONFIGURATIONS: [&str; 4] = ["Debug", "Release", "RelWithDebInfo", "MinSizeRel"];

/// The checks of the MSVC runtime cover these keys too, and know which value the kit wants.
const RUNTIME_KEYS: [&str; 2] = ["RuntimeLibrary", "_ITERATOR_DEBUG_LEVEL"];
const RUNTIME_CHECKS: [&str; 3] = ["msvc-runtime", "runtime-mix", "iterator-debug-level"];

pub type Groups<'a> = BTreeMap<Group<'a>, Vec<&'a Unit>>;

/// The files of one group are linked together.
#[derive(Clone, Eq, Ord, PartialEq, PartialOrd)]
pub struct Group<'a> {
    container: Container<'a>,
    configuration: Option<String>,
}

#[derive(Clone, Eq, Ord, PartialEq, PartialOrd)]
enum Container<'a> {
    /// This stands for loose objects, and for the files named on the command line.
    Loose,
    BuildFolder(PathBuf),
    /// This stands for the members of one archive.
    File(&'a Path),
}

pub fn groups<'a>(units: &'a [Unit], named: &[PathBuf], builds: &mut BuildFolders) -> Groups<'a> {
    let mut groups = Groups::new();
    for unit in units {
        if unit.is_debug().is_some() || !unit.must_match.is_empty() {
            let group = group_of(unit, named, builds);
            groups.entry(group).or_default().push(unit);
        }
    }
    // An archive that is named beside one build, as in `audit build prebuilt.lib`, is there to be linked into it.
    let is_build = |group: &&Group| matches!(group.container, Container::BuildFolder(_));
    if let [build] = &Vec::from_iter(groups.keys().filter(is_build).cloned())[..] {
        let mut joining = Vec::new();
        for (group, members) in &mut groups {
            if group.container == Container::Loose {
                let is_linked =
                    |unit: &mut &Unit| unit.kind == Kind::Object && named.contains(&unit.file);
                joining.extend(members.extract_if(.., is_linked));
            }
        }
        groups.entry(build.clone()).or_default().extend(joining);
    }
    groups
}

pub fn debug_and_release(groups: &Groups) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (group, members) in groups {
        let (debug, release): (Vec<&Unit>, Vec<&Unit>) = members
            .iter()
            .filter(|unit| unit.is_debug().is_some())
            .partition(|unit| unit.is_debug() == Some(true));
        let wants_debug = match &group.configuration {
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
                    "the MSVC runtime {}, mixed with another runtime in one configuration",
                    join(&unit.runtimes)
                ),
                wants: format!("{}, as `{}` has", join(&example.runtimes), example.name()),
                fix: format!("use its {build} build in this configuration"),
            });
        }
    }
    findings
}

/// Reports each object that gives a key another value than most of its group do. `earlier` are the other checks' findings.
pub fn mismatches(groups: &Groups, earlier: &[Finding]) -> Vec<Finding> {
    let on_runtime = earlier
        .iter()
        .filter(|finding| RUNTIME_CHECKS.contains(&finding.check));
    let reported = BTreeSet::from_iter(on_runtime.map(|finding| &finding.file));
    let mut findings = Vec::new();
    for members in groups.values() {
        let mut usual = usual_values(members);
        if members.iter().any(|unit| reported.contains(&unit.name())) {
            usual.retain(|key, _| !RUNTIME_KEYS.contains(key));
        }
        findings.extend(members.iter().filter_map(|unit| mismatch(unit, &usual)));
    }
    findings
}

/// This has a value for each key, and an object that gives it.
type UsualValues<'a> = BTreeMap<&'a str, (&'a str, &'a Unit)>;

/// Of two values that are equally common, the one that comes first is taken.
fn usual_values<'a>(members: &[&'a Unit]) -> UsualValues<'a> {
    let mut counts: BTreeMap<(&str, &str), usize> = BTreeMap::new();
    for (key, value) in members.iter().flat_map(|unit| &unit.must_match) {
        *counts.entry((key.as_str(), value.as_str())).or_default() += 1;
    }
    let mut usual = UsualValues::new();
    for &unit in members {
        for (key, value) in &unit.must_match {
            let (key, value) = (key.as_str(), value.as_str());
            let best = usual.entry(key).or_insert((value, unit));
            if counts[&(key, value)] > counts[&(key, best.0)] {
                *best = (value, unit);
            }
        }
    }
    usual
}

fn mismatch(unit: &Unit, usual: &UsualValues) -> Option<Finding> {
    let (mut has, mut wants, mut examples) = (Vec::new(), Vec::new(), BTreeSet::new());
    for (key, value) in &unit.must_match {
        if let Some((wanted, example)) = usual.get(key.as_str())
            && wanted != value
        {
            has.push(format!("{key}={value}"));
            wants.push(format!("{key}={wanted}"));
            examples.insert(format!("`{}`", example.name()));
        }
    }
    // Microsoft's containers have one key each, such as `annotate_vector`, which says whether they tell ASan their sizes.
    let fix = if has.is_empty() {
        return None;
    } else if has.iter().all(|pair| pair.starts_with("annotate_")) {
        "build all of them with `-fsanitize=address` or none, or define `_DISABLE_STRING_ANNOTATION` and \
         `_DISABLE_VECTOR_ANNOTATION` where it is on"
    } else {
        "build both with the same options and the same release of each library's headers"
    };
    Some(Finding {
        check: "link-mismatch",
        file: unit.name(),
        has: format!(
            "{}, which the linker refuses to mix with another value",
            join(has)
        ),
        wants: format!("{}, as in {}", join(wants), join(examples)),
        fix: fix.into(),
    })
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
