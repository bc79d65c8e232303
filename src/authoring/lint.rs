//! Finds what is wrong with a manifest that parses.

use std::collections::BTreeSet;

use crate::manifest::{Conditions, Manifest};
use crate::model::{Name, Platform, Recipe, Stage};
use crate::unpack::{Selection, Wrapper};

/// Every different recipe that the manifest gives with no components and with all, each with a host that gets it.
pub fn recipes(manifest: &Manifest) -> Vec<(Platform, Recipe)> {
    let all: Vec<Name> = manifest.components.keys().cloned().collect();
    let mut found: Vec<(Platform, Recipe)> = Vec::new();
    for (host, target) in pairs(manifest) {
        let families = manifest
            .families_on(host)
            .map(|(name, _)| Some(name.as_str()))
            .chain([None]);
        for family in families {
            for (components, from_source) in
                [(&[][..], false), (&[], true), (&all, false), (&all, true)]
            {
                let recipe = manifest
                    .recipe(&Conditions {
                        components,
                        family,
                        from_source,
                        ..Conditions::plain(host, target)
                    })
                    .ok();
                found.extend(
                    recipe
                        .filter(|recipe| found.iter().all(|(_, other)| other != recipe))
                        .map(|recipe| (host, recipe)),
                );
            }
        }
    }
    found
}

/// The hosts and targets for which it gives a recipe.
fn pairs(manifest: &Manifest) -> Vec<(Platform, Platform)> {
    let possible = Platform::all().flat_map(|host| {
        Platform::all()
            .filter(move |target| *target == host || target.is_windows())
            .map(move |target| (host, target))
    });
    possible
        .filter(|(host, target)| manifest.recipe(&Conditions::plain(*host, *target)).is_ok())
        .collect()
}

pub fn problems(manifest: &Manifest, is_package: &dyn Fn(&Name) -> bool) -> Vec<String> {
    let mut problems = Vec::new();
    let (pairs, recipes) = (pairs(manifest), recipes(manifest));
    let reachable = |hosts: &[Platform], targets: &[Platform]| {
        pairs.iter().any(|(host, target)| {
            (hosts.is_empty() || hosts.contains(host))
                && (targets.is_empty() || targets.contains(target))
        })
    };
    if manifest.artifact.is_empty() {
        problems
            .push("it has no artifact yet; `kitpin manifest pin` takes them from `[apt]`".into());
    }
    let used: BTreeSet<_> = recipes
        .iter()
        .flat_map(|(_, recipe)| &recipe.artifact)
        .map(|artifact| artifact.sha256)
        .collect();
    for artifact in &manifest.artifact {
        let name = artifact.file_name();
        if !used.contains(&artifact.sha256) || !reachable(&artifact.host, &artifact.target) {
            problems.push(format!(
                "`{name}` is unreachable: no host, target and stage select it"
            ));
        }
        problems.extend(
            Selection::new(artifact, Wrapper::Guess)
                .err()
                .map(|error| format!("`{name}`: {}", error.details().message)),
        );
    }
    for (index, layout) in manifest.layout.iter().enumerate() {
        let contradicts = !layout.component.is_empty()
            && layout
                .component
                .iter()
                .all(|name| layout.without.contains(name));
        if !reachable(&layout.host, &layout.target)
            || contradicts
            || layout.from_source == Some(true) && manifest.build.is_empty()
        {
            problems.push(format!(
                "layout {} is unreachable: its conditions never hold",
                index + 1
            ));
        }
    }
    for rule in &manifest.rule {
        let about = format!("the rule on `{}`", rule.package);
        if !reachable(&[], &rule.target) || rule.at_least.is_none() && rule.below.is_none() {
            problems.push(format!(
                "{about} is unreachable: it can never refuse anything"
            ));
        } else if !is_package(&rule.package) {
            problems.push(format!("{about} is unreachable: no package has that name"));
        } else if rule
            .at_least
            .as_ref()
            .is_some_and(|least| !rule.allows(least))
        {
            problems.push(format!("{about} allows no version: {}", rule.range()));
        }
    }
    for name in manifest.families.keys().filter(|name| {
        manifest
            .artifact
            .iter()
            .all(|artifact| artifact.family.as_ref() != Some(name))
    }) {
        problems.push(format!(
            "the family `{name}` is unreachable: it has no artifact"
        ));
    }
    for (name, _) in manifest
        .components
        .iter()
        .filter(|(_, component)| component.needs.is_empty())
    {
        let mut conditions = manifest
            .artifact
            .iter()
            .map(|artifact| &artifact.component)
            .chain(manifest.layout.iter().map(|layout| &layout.component));
        problems.extend(
            (!conditions.any(|names| names.contains(name)))
                .then(|| format!("the component `{name}` adds nothing")),
        );
    }
    if !manifest.build.is_empty()
        && manifest
            .artifact
            .iter()
            .all(|artifact| artifact.stage != Stage::Source)
    {
        problems.push("`[[build]]` is unreachable: no artifact has `stage = \"source\"`".into());
    }
    if let Some(gpu) = &manifest.gpu {
        let unknown = gpu
            .supported
            .iter()
            .chain(
                manifest
                    .families
                    .values()
                    .flat_map(|targets| targets.iter()),
            )
            .filter(|name| !gpu.targets.contains(name));
        problems.extend(
            unknown.map(|name| format!("`{name}` is named, but is not among `gpu.targets`")),
        );
    }
    let licences: BTreeSet<&String> = manifest
        .license
        .iter()
        .chain(
            manifest
                .artifact
                .iter()
                .flat_map(|artifact| &artifact.license),
        )
        .collect();
    problems.extend(
        licences
            .iter()
            .filter(|text| spdx::Expression::parse(text).is_err())
            .map(|text| format!("`{text}` is not an SPDX licence expression")),
    );
    problems
}
