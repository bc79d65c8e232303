//! Picks one recipe out of a manifest.

use std::collections::BTreeSet;

use super::schema::Manifest;
use crate::model::{
    Artifact, ComponentParts, GpuSupport, GpuTarget, Layout, List, Name, Platform, Recipe, Role,
    Sanitizer, Stage,
};

/// What picks a recipe out of a manifest.
#[derive(Clone, Copy, Debug)]
pub struct Conditions<'a> {
    pub host: Platform,
    pub target: Platform,
    pub components: &'a [Name],
    pub gpus: &'a [GpuTarget],
    pub family: Option<&'a str>,
    pub from_source: bool,
    /// The component with the sanitizers' runtimes is wanted too, if there is one.
    pub with_runtimes: bool,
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
            with_runtimes: false,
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
    ComponentHost(Name),
    ComponentTarget(Name),
    Gpu(GpuTarget),
    Family,
}

/// What the conditions come to in one manifest.
struct Selection {
    from_source: bool,
    components: BTreeSet<Name>,
    family: Option<String>,
}

impl Selection {
    fn has_any(&self, components: &[Name]) -> bool {
        components.iter().any(|name| self.components.contains(name))
    }

    /// Whether all of a layout's conditions hold.
    fn takes(&self, layout: &Layout, conditions: &Conditions) -> bool {
        let components = Vec::from_iter(self.components.iter().cloned());
        self.may_take(layout, conditions) && layout.holds_with(&components)
    }

    /// Whether a layout's conditions hold, apart from those about components.
    fn may_take(&self, layout: &Layout, conditions: &Conditions) -> bool {
        layout.host.admits(&conditions.host)
            && layout.target.admits(&conditions.target)
            && layout
                .from_source
                .is_none_or(|only| only == self.from_source)
    }
}

impl Manifest {
    pub fn recipe(&self, conditions: &Conditions) -> Result<Recipe, Misfit> {
        if !self.serves(conditions.host) {
            return Err(Misfit::Host);
        }
        let from_source = self.is_built_from_source(conditions)?;
        if let Some(support) = &self.gpu
            && let Some(target) = refused_target(support, conditions.gpus)
        {
            return Err(Misfit::Gpu(target.clone()));
        }
        for name in conditions.components {
            if self.lacks_on(conditions.host, name) {
                return Err(Misfit::ComponentHost(name.clone()));
            }
        }
        let mut components = conditions.components.to_vec();
        let runtimes = self.components.get_key_value(Sanitizer::COMPONENT);
        if let Some((name, _)) = runtimes.filter(|_| conditions.with_runtimes) {
            components.push(name.clone());
        }
        let selection = Selection {
            from_source,
            components: self.components_with_needs(&components)?,
            family: self.family(conditions)?,
        };
        for name in &selection.components {
            if self.is_for_other_targets(name, conditions) {
                return Err(Misfit::ComponentTarget(name.clone()));
            }
        }
        let offers = self
            .components
            .keys()
            .filter(|name| !selection.components.contains(*name));
        let layout = self.layout_for(conditions, &selection);
        let mut recipe = Recipe {
            aliases: self.aliases.clone(),
            license: self.license.clone(),
            components: selection.components.iter().cloned().collect(),
            family: selection.family.clone(),
            offers: offers.cloned().collect(),
            gpu: self.gpu.clone(),
            accept: self.accept.clone(),
            needs: self.needs.clone(),
            rule: self.rule.clone(),
            artifact: self.artifacts_for(conditions, &selection),
            ..Recipe::of_layout(self.name.clone(), self.version.clone(), layout)
        };
        if recipe.claims(Role::Compiler) && !from_source {
            recipe.component_parts = self.component_parts(conditions, &selection);
        }
        if from_source {
            recipe.build.clone_from(&self.build);
            recipe.system = self.system;
            recipe.device_code = self
                .device_code
                .filter(|stated| *stated != recipe.has_device_code());
        }
        Ok(recipe)
    }

    fn is_built_from_source(&self, conditions: &Conditions) -> Result<bool, Misfit> {
        let has = |stage| {
            self.artifact
                .iter()
                .any(|artifact| artifact.stage == stage && self.fits(artifact, conditions))
        };
        if has(Stage::Prebuilt) && !conditions.from_source {
            Ok(false)
        } else if has(Stage::Source) && !self.build.is_empty() {
            Ok(true)
        } else if has(Stage::Prebuilt) {
            Err(Misfit::NoSource)
        } else {
            Err(Misfit::Target)
        }
    }

    /// Whether an artifact is for this host and target.
    fn fits(&self, artifact: &Artifact, conditions: &Conditions) -> bool {
        let is_for_host_only =
            self.native && artifact.stage == Stage::Prebuilt && artifact.target.is_empty();
        artifact.host.admits(&conditions.host)
            && artifact.target.admits(&conditions.target)
            && (conditions.target == conditions.host || !is_for_host_only)
    }

    /// Whether this host has archives of a component, but none for the target.
    fn is_for_other_targets(&self, component: &Name, conditions: &Conditions) -> bool {
        let mut own: Vec<&Artifact> = self.artifact.iter().collect();
        own.retain(|artifact| {
            artifact.component.contains(component) && artifact.host.admits(&conditions.host)
        });
        let serves = |artifact: &&Artifact| artifact.target.admits(&conditions.target);
        !own.is_empty() && !own.iter().any(serves)
    }

    fn selected_artifacts(&self, conditions: &Conditions, selection: &Selection) -> Vec<&Artifact> {
        let is_selected = |artifact: &&Artifact| {
            self.fits(artifact, conditions)
                && (artifact.stage != Stage::Prebuilt) == selection.from_source
                && (artifact.component.is_empty() || selection.has_any(&artifact.component))
                && (artifact.family.is_none() || artifact.family == selection.family)
        };
        self.artifact.iter().filter(is_selected).collect()
    }

    /// Without their conditions, which have been decided.
    fn artifacts_for(&self, conditions: &Conditions, selection: &Selection) -> Vec<Artifact> {
        let decided = |artifact: &Artifact| Artifact {
            host: List::default(),
            target: List::default(),
            component: List::default(),
            family: None,
            evidence: None,
            ..artifact.clone()
        };
        let selected = self.selected_artifacts(conditions, selection);
        selected.into_iter().map(decided).collect()
    }

    fn component_parts(&self, conditions: &Conditions, selection: &Selection) -> ComponentParts {
        let mut parts = ComponentParts::default();
        for (position, artifact) in self
            .selected_artifacts(conditions, selection)
            .iter()
            .enumerate()
        {
            for name in artifact.component.iter() {
                if selection.components.contains(name) {
                    parts
                        .artifacts
                        .entry(name.clone())
                        .or_default()
                        .push(position);
                }
            }
        }
        for layout in &self.layout {
            let is_concerned =
                selection.has_any(&layout.component) || selection.has_any(&layout.without);
            if is_concerned && selection.may_take(layout, conditions) {
                let mut part = Layout {
                    component: layout.component.clone(),
                    without: layout.without.clone(),
                    ..Layout::default()
                };
                part.merge(&layout.for_origin(selection.from_source));
                parts.layout.push(part);
            }
        }
        parts
    }

    fn layout_for(&self, conditions: &Conditions, selection: &Selection) -> Layout {
        let mut layout = Layout::default();
        for part in &self.layout {
            if selection.takes(part, conditions) {
                layout.merge(part);
            }
        }
        layout.for_origin(selection.from_source)
    }

    /// The faults that this manifest has corrected since `locked` was made from it, for that host and target.
    pub fn faults_of(&self, locked: &Recipe, host: Platform, target: Platform) -> Vec<String> {
        let conditions = Conditions::plain(host, target);
        let selection = Selection {
            from_source: locked.is_source_build(),
            components: locked.components.iter().cloned().collect(),
            family: locked.family.clone(),
        };
        let mut faults = Vec::new();
        for part in &self.layout {
            if let Some(fault) = &part.corrects
                && selection.takes(part, &conditions)
                && !locked
                    .layout
                    .includes(&part.for_origin(selection.from_source))
                && !faults.contains(fault)
            {
                faults.push(fault.clone());
            }
        }
        faults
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

    pub fn components_with_needs(&self, wanted: &[Name]) -> Result<BTreeSet<Name>, Misfit> {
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
                    .all(|gpu| targets.admits(&gpu.chip().to_owned())),
            });
        let narrowest = fitting.min_by_key(|(_, targets)| (targets.is_empty(), targets.len()));
        narrowest
            .map(|(name, _)| Some(name.clone()))
            .ok_or(Misfit::Family)
    }
}

pub fn refused_target<'a>(support: &GpuSupport, gpus: &'a [GpuTarget]) -> Option<&'a GpuTarget> {
    if support.targets.is_empty() {
        return None;
    }
    gpus.iter().find(|gpu| {
        !support
            .targets
            .iter()
            .any(|known| known.eq_ignore_ascii_case(gpu.processor()))
    })
}
