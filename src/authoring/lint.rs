//! Finds what is wrong with a manifest that parses.

use std::collections::BTreeSet;

use crate::manifest::{Conditions, Manifest};
use crate::model::{Artifact, Name, Platform, Recipe, Stage};
use crate::unpack::{Selection, Wrapper};

/// Every different recipe that the manifest gives with no components and with all, each with a host that gets it.
pub fn recipes(manifest: &Manifest) -> Vec<(Platform, Recipe)> {
    let all: Vec<Name> = manifest.components.keys().cloned().collect();
    let mut found: Vec<(Platform, Recipe)> = Vec::new();
    for (host, target) in hosts_and_targets(manifest) {
        let families = manifest
            .families_on(host)
            .map(|(name, _)| Some(name.as_str()));
        for family in families.chain([None]) {
            for (components, from_source) in
                [(&[][..], false), (&[], true), (&all, false), (&all, true)]
            {
                let conditions = Conditions {
                    components,
                    family,
                    from_source,
                    ..Conditions::plain(host, target)
                };
                if let Ok(recipe) = manifest.recipe(&conditions)
                    && found.iter().all(|(_, other)| *other != recipe)
                {
                    found.push((host, recipe));
                }
            }
        }
    }
    found
}

/// Those for which it gives a recipe.
fn hosts_and_targets(manifest: &Manifest) -> Vec<(Platform, Platform)> {
    let mut pairs = Vec::new();
    for host in Platform::all() {
        for target in Platform::all().filter(|target| *target == host || target.is_windows()) {
            if manifest.recipe(&Conditions::plain(host, target)).is_ok() {
                pairs.push((host, target));
            }
        }
    }
    pairs
}

pub fn problems(manifest: &Manifest, is_package: &dyn Fn(&Name) -> bool) -> Vec<String> {
    let mut lint = Lint {
        manifest,
        hosts_and_targets: hosts_and_targets(manifest),
        problems: Vec::new(),
    };
    let is_filled_at_lock_time =
        manifest.upstream.is_some() && manifest.repository_of_artifacts().is_some();
    if !is_filled_at_lock_time {
        lint.artifacts();
        lint.layouts();
    }
    lint.needs(is_package);
    if !is_filled_at_lock_time {
        lint.rules(is_package);
        lint.families();
        lint.components();
    }
    lint.build();
    lint.gpus();
    lint.licences();
    lint.problems
}

struct Lint<'a> {
    manifest: &'a Manifest,
    hosts_and_targets: Vec<(Platform, Platform)>,
    problems: Vec<String>,
}

impl Lint<'_> {
    /// An empty list admits all.
    fn is_reachable(&self, hosts: &[Platform], targets: &[Platform]) -> bool {
        let admits = |list: &[Platform], platform| list.is_empty() || list.contains(platform);
        let mut pairs = self.hosts_and_targets.iter();
        pairs.any(|(host, target)| admits(hosts, host) && admits(targets, target))
    }

    fn artifacts(&mut self) {
        if self.manifest.artifact.is_empty() {
            self.problems.push(
                "it has no artifact yet; `kitpin manifest pin` takes them from `[apt]`".into(),
            );
        }
        let mut used = BTreeSet::new();
        for (_, recipe) in recipes(self.manifest) {
            used.extend(recipe.artifact.iter().map(Artifact::download_key));
        }
        for artifact in &self.manifest.artifact {
            let name = artifact.file_name();
            if !used.contains(&artifact.download_key())
                || !self.is_reachable(&artifact.host, &artifact.target)
            {
                self.problems.push(format!(
                    "`{name}` is unreachable: no host, target and stage select it"
                ));
            }
            if let Err(error) = Selection::new(artifact, Wrapper::Guess) {
                self.problems
                    .push(format!("`{name}`: {}", error.details().message));
            }
        }
    }

    fn layouts(&mut self) {
        for (index, layout) in self.manifest.layout.iter().enumerate() {
            let contradicts_itself = !layout.component.is_empty()
                && layout
                    .component
                    .iter()
                    .all(|name| layout.without.contains(name));
            let lacks_build = layout.from_source == Some(true) && self.manifest.build.is_empty();
            if !self.is_reachable(&layout.host, &layout.target) || contradicts_itself || lacks_build
            {
                self.problems.push(format!(
                    "layout {} is unreachable: its conditions never hold",
                    index + 1
                ));
            }
        }
    }

    fn needs(&mut self, is_package: &dyn Fn(&Name) -> bool) {
        for name in self.manifest.needs.keys() {
            if *name == self.manifest.name {
                self.problems.push("it needs itself".into());
            } else if !is_package(name) {
                self.problems
                    .push(format!("it needs `{name}`, and no package has that name"));
            }
        }
    }

    fn rules(&mut self, is_package: &dyn Fn(&Name) -> bool) {
        for rule in &self.manifest.rule {
            let has_bounds = rule.at_least.is_some() || rule.below.is_some() || rule.prebuilt;
            let flaw = if !self.is_reachable(&[], &rule.target) || !has_bounds {
                "is unreachable: it can never refuse anything".into()
            } else if !is_package(&rule.package) {
                "is unreachable: no package has that name".into()
            } else if rule
                .at_least
                .as_ref()
                .is_some_and(|least| !rule.allows(least))
            {
                format!("allows no version: {}", rule.range())
            } else {
                continue;
            };
            self.problems
                .push(format!("the rule on `{}` {flaw}", rule.package));
        }
    }

    fn families(&mut self) {
        let Manifest {
            families, artifact, ..
        } = self.manifest;
        for name in families.keys() {
            if !artifact
                .iter()
                .any(|artifact| artifact.family.as_ref() == Some(name))
            {
                self.problems.push(format!(
                    "the family `{name}` is unreachable: it has no artifact"
                ));
            }
        }
    }

    fn components(&mut self) {
        let Manifest {
            components,
            artifact,
            layout,
            ..
        } = self.manifest;
        for (name, component) in components {
            let has_artifact = artifact
                .iter()
                .any(|artifact| artifact.component.contains(name));
            let has_layout = layout.iter().any(|layout| layout.component.contains(name));
            if component.needs.is_empty() && !has_artifact && !has_layout {
                self.problems
                    .push(format!("the component `{name}` adds nothing"));
            }
        }
    }

    fn build(&mut self) {
        let Manifest {
            build, artifact, ..
        } = self.manifest;
        if !build.is_empty()
            && artifact
                .iter()
                .all(|artifact| artifact.stage != Stage::Source)
        {
            self.problems
                .push("`[[build]]` is unreachable: no artifact has `stage = \"source\"`".into());
        }
    }

    fn gpus(&mut self) {
        let Some(gpu) = &self.manifest.gpu else {
            return;
        };
        let of_families = self
            .manifest
            .families
            .values()
            .flat_map(|targets| targets.iter());
        for name in gpu.supported.iter().chain(of_families) {
            if !gpu.targets.admits(name) {
                self.problems
                    .push(format!("`{name}` is named, but is not among `gpu.targets`"));
            }
        }
    }

    fn licences(&mut self) {
        let of_artifacts = self
            .manifest
            .artifact
            .iter()
            .flat_map(|artifact| &artifact.license);
        for text in BTreeSet::from_iter(self.manifest.license.iter().chain(of_artifacts)) {
            if spdx::Expression::parse(text).is_err() {
                self.problems
                    .push(format!("`{text}` is not an SPDX licence expression"));
            }
        }
    }
}
