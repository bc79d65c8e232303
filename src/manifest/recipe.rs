//! Picks one recipe out of a manifest.

use std::collections::BTreeSet;

use super::schema::Manifest;
use crate::model::{Artifact, GpuSupport, GpuTarget, Layout, Name, Platform, Recipe, Role, Stage};

/// What picks a recipe out of a manifest.
#[derive(Clone, Copy, Debug)]
pub struct Conditions<'a> {
    pub host: Platform,
    pub target: Platform,
    pub components: &'a [Name],
    pub gpus: &'a [GpuTarget],
    pub family: Option<&'a str>,
    pub from_source: bool,
}

impl Conditions<'_> {
    pub fn plain(host: Platform, target: Platform) -> Self {
        Self {
            host,
            target,
            components: &[],
            gpus: &[],
            family: None,
            from_source: false,
        }
    }
}

/// Why a manifest has no recipe under some conditions.
#[derive(Clone, Debug, PartialEq)]
pub enum Misfit {
    Host,
    Target,
    NoSource,
    Component(Name),
    Gpu(GpuTarget),
    Family,
}

impl Manifest {
    pub fn recipe(&self, conditions: &Conditions) -> Result<Recipe, Misfit> {
        if !self.serves(conditions.host) {
            return Err(Misfit::Host);
        }
        let serves = |artifact: &&Artifact| {
            let foreign = self.native
                && artifact.stage == Stage::Prebuilt
                && artifact.target.is_empty()
                && conditions.target != conditions.host;
            artifact.host.admits(&conditions.host)
                && artifact.target.admits(&conditions.target)
                && !foreign
        };
        let has = |stage| {
            self.artifact
                .iter()
                .filter(serves)
                .any(|artifact| artifact.stage == stage)
        };
        let from_source = conditions.from_source || !has(Stage::Prebuilt);
        if from_source && (self.build.is_empty() || !has(Stage::Source)) {
            return Err(if has(Stage::Prebuilt) {
                Misfit::NoSource
            } else {
                Misfit::Target
            });
        }
        if let Some(target) = self
            .gpu
            .as_ref()
            .and_then(|support| refused_target(support, conditions.gpus))
        {
            return Err(Misfit::Gpu(target.clone()));
        }
        let components = self.components_with_needs(conditions.components)?;
        let family = self.family(conditions)?;
        let any_wanted = |names: &[Name]| names.iter().any(|name| components.contains(name));

        let artifacts = self.artifact.iter().filter(serves).filter(|artifact| {
            (artifact.stage != Stage::Prebuilt) == from_source
                && (artifact.component.is_empty() || any_wanted(&artifact.component))
                && (artifact.family.is_none() || artifact.family == family)
        });
        let unconditional = |artifact: &Artifact| {
            let (host, target, component) = Default::default();
            Artifact {
                host,
                target,
                component,
                family: None,
                evidence: None,
                ..artifact.clone()
            }
        };
        let mut layout = Layout::default();
        for part in &self.layout {
            let platform_fits =
                part.host.admits(&conditions.host) && part.target.admits(&conditions.target);
            let components_fit = (part.component.is_empty() || any_wanted(&part.component))
                && !any_wanted(&part.without);
            if platform_fits
                && components_fit
                && part.from_source.is_none_or(|only| only == from_source)
            {
                layout.merge(part);
            }
        }
        Ok(Recipe {
            name: self.name.clone(),
            version: self.version.clone(),
            aliases: self.aliases.clone(),
            license: self.license.clone(),
            offers: self
                .components
                .keys()
                .filter(|name| !components.contains(*name))
                .cloned()
                .collect(),
            artifact: artifacts.map(unconditional).collect(),
            components: components.into_iter().collect(),
            family,
            gpu: self.gpu.clone(),
            accept: self.accept.clone(),
            needs: self.needs.clone(),
            rule: self.rule.clone(),
            layout,
            build: if from_source {
                self.build.clone()
            } else {
                Vec::new()
            },
        })
    }

    /// Whether any of its recipes may have a role.
    pub fn can_have(&self, role: Role) -> bool {
        let mut layout = Layout::default();
        for part in &self.layout {
            layout.merge(part);
        }
        let widest = Recipe {
            gpu: self.gpu.clone(),
            ..Recipe::of_layout(self.name.clone(), self.version.clone(), layout)
        };
        widest.claims(role)
    }

    fn components_with_needs(&self, wanted: &[Name]) -> Result<BTreeSet<Name>, Misfit> {
        let (mut all, mut ahead) = (BTreeSet::new(), wanted.iter().collect::<Vec<_>>());
        while let Some(name) = ahead.pop() {
            match self.components.get(name) {
                Some(component) if all.insert(name.clone()) => ahead.extend(component.needs.iter()),
                None if !self.includes.contains(name) => {
                    return Err(Misfit::Component(name.clone()));
                }
                _ => {}
            }
        }
        Ok(all)
    }

    /// The family that the setting names, else the narrowest that covers all targets.
    fn family(&self, conditions: &Conditions) -> Result<Option<String>, Misfit> {
        if self.families_on(conditions.host).next().is_none() {
            return Ok(None);
        }
        let fitting = self
            .families_on(conditions.host)
            .filter(|(name, targets)| match conditions.family {
                Some(wanted) => name.eq_ignore_ascii_case(wanted),
                None => conditions
                    .gpus
                    .iter()
                    .all(|gpu| targets.admits(&gpu.processor().to_owned())),
            });
        let narrowest = fitting.min_by_key(|(_, targets)| (targets.is_empty(), targets.len()));
        narrowest
            .map(|(name, _)| Some(name.clone()))
            .ok_or(Misfit::Family)
    }
}

pub fn refused_target<'a>(support: &GpuSupport, gpus: &'a [GpuTarget]) -> Option<&'a GpuTarget> {
    gpus.iter().find(|gpu| {
        !support
            .targets
            .iter()
            .any(|known| known.eq_ignore_ascii_case(gpu.processor()))
    })
}
