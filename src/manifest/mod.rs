//! The manifest schema, and the catalog of manifests.

mod catalog;

use std::collections::{BTreeMap, BTreeSet};

pub use catalog::Catalog;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::{Error, Result};
use crate::model::{
    Arch, Artifact, BuildStep, Evidence, GpuSupport, GpuTarget, Layout, Licence, List, Name, Os,
    Platform, Recipe, RelPath, Rule, Stage, Version, VersionReq,
};
use crate::toml_file::TomlFile;

pub const SCHEMA: u32 = 1;

/// One version of one package, for every host. Data only.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Manifest {
    /// The version of this format: 1.
    #[serde(rename = "schema")]
    _schema: u32,
    pub name: Name,
    pub version: Version,
    /// Other numbers by which this release is known, as protobuf 31.1 is by 6.31.1.
    #[serde(default)]
    pub aliases: List<Version>,
    /// One line, for `kitpin list`.
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub homepage: Option<String>,
    /// An SPDX expression.
    #[serde(default)]
    pub license: Option<String>,
    /// What a user should know, for `kitpin info`.
    #[serde(default)]
    pub notes: List<String>,
    /// The hosts that can have it. Left out: every host that has an artifact.
    #[serde(default)]
    pub hosts: List<Platform>,
    /// Its prebuilt files hold libraries for the host, so a cross build can use only those that name a `target`.
    #[serde(default)]
    pub native: bool,
    /// It is chosen only for a request that gives a version.
    #[serde(default)]
    pub on_request: bool,
    #[serde(default)]
    pub gpu: Option<GpuSupport>,
    /// GPU families, each with the targets that its archives serve. A family with an empty list serves all.
    #[serde(default)]
    pub families: BTreeMap<String, List<String>>,
    /// Optional parts.
    #[serde(default)]
    pub components: BTreeMap<Name, Component>,
    /// Components of other releases that this one always holds.
    #[serde(default)]
    pub includes: List<Name>,
    #[serde(default)]
    pub accept: Vec<Licence>,
    #[serde(default)]
    pub rule: Vec<Rule>,
    #[serde(default)]
    pub artifact: Vec<Artifact>,
    #[serde(default)]
    pub layout: Vec<Layout>,
    /// How to build it from its `source` artifacts.
    #[serde(default)]
    pub build: Vec<BuildStep>,
    /// Where `kitpin manifest pin` takes the artifacts from. Nothing else reads it.
    #[serde(default)]
    pub apt: Option<AptRepository>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Component {
    #[serde(default)]
    pub description: String,
    /// Other components that come with it.
    #[serde(default)]
    pub needs: List<Name>,
    /// Its packages in the `[apt]` repository. The default is `NAME-dev`, or else `NAME`.
    #[serde(default)]
    pub apt: List<String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AptRepository {
    /// The address above `dists/` and `pool/`.
    pub url: String,
    pub suite: String,
    /// The repository's section. The default is `main`.
    pub section: Option<String>,
    /// The platform of its packages. The default is `linux-x86_64`.
    pub host: Option<Platform>,
    /// The packages that are always installed, each with what it depends on.
    pub packages: List<String>,
    /// Dependencies to leave out.
    #[serde(default)]
    pub skip: List<String>,
    /// The folder in each package that becomes the prefix, such as `opt/rocm-7.2.0`.
    pub root: RelPath,
    /// A built-in release of this package from which `pin` copies `gpu`, `layout` and `rule`, if they are missing.
    pub like: Option<Version>,
}

impl AptRepository {
    pub fn platform(&self) -> Platform {
        self.host.unwrap_or(Platform {
            os: Os::Linux,
            arch: Arch::X86_64,
        })
    }
}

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
    pub fn parse(file: &TomlFile) -> Result<Self> {
        let manifest: Self = file.parse(SCHEMA)?;
        manifest
            .validate()
            .map_err(|error| match file.locate(error) {
                placed if placed.details().place.is_some() => placed,
                error => {
                    error.context(format!("cannot use the manifest `{}`", file.path.display()))
                }
            })?;
        Ok(manifest)
    }

    fn validate(&self) -> Result<()> {
        self.artifact.iter().try_for_each(Artifact::validate)?;
        self.layout.iter().try_for_each(Layout::validate)?;
        let mut named = (self
            .artifact
            .iter()
            .flat_map(|artifact| artifact.component.iter()))
        .chain(
            self.layout
                .iter()
                .flat_map(|layout| layout.component.iter().chain(layout.without.iter())),
        )
        .chain(
            self.components
                .values()
                .flat_map(|component| component.needs.iter()),
        );
        if let Some(name) = named.find(|name| !self.components.contains_key(*name)) {
            let error = Error::new(format!("`[components]` has no `{name}`")).about(name);
            return Err(error.suggest(name, "components", self.components.keys()));
        }
        if let Some(name) = self
            .artifact
            .iter()
            .flat_map(|artifact| &artifact.family)
            .find(|name| !self.families.contains_key(*name))
        {
            return Err(Error::new(format!("`[families]` has no `{name}`"))
                .about(name)
                .suggest(name, "families", self.families.keys()));
        }
        if self.artifact.is_empty() && self.apt.is_none() {
            return Err(Error::new("it has no artifact")
                .hint("add an `[[artifact]]` table with `url` and `sha256`"));
        }
        Ok(())
    }

    pub fn answers(&self, request: &VersionReq) -> bool {
        answers(request, &self.version, &self.aliases)
    }

    pub fn has_component(&self, name: &Name) -> bool {
        self.components.contains_key(name) || self.includes.contains(name)
    }

    /// Whether `host` can have it, for any target.
    pub fn serves(&self, host: Platform) -> bool {
        self.hosts.admits(&host)
            && self
                .artifact
                .iter()
                .any(|artifact| artifact.stage != Stage::Tool && artifact.host.admits(&host))
    }

    /// The weakest evidence among the artifacts that `host` gets by default, if the manifest states it.
    pub fn evidence(&self, host: Platform) -> Option<Evidence> {
        let for_host = || {
            self.artifact
                .iter()
                .filter(|artifact| self.serves(host) && artifact.host.admits(&host))
        };
        let prebuilt = for_host().any(|artifact| artifact.stage == Stage::Prebuilt);
        for_host()
            .filter(|artifact| (artifact.stage == Stage::Prebuilt) == prebuilt)
            .filter_map(|artifact| artifact.evidence)
            .max()
    }

    /// The families that have an archive for `host`.
    pub fn families_on(&self, host: Platform) -> impl Iterator<Item = (&String, &List<String>)> {
        let has = move |name: &String| {
            self.artifact.iter().any(|artifact| {
                artifact.family.as_ref() == Some(name) && artifact.host.admits(&host)
            })
        };
        self.families.iter().filter(move |(name, _)| has(name))
    }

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
        let components = self.with_needs(conditions.components)?;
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
            rule: self.rule.clone(),
            layout,
            build: if from_source {
                self.build.clone()
            } else {
                Vec::new()
            },
        })
    }

    pub fn with_needs(&self, wanted: &[Name]) -> Result<BTreeSet<Name>, Misfit> {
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

/// A range is about the version proper; a plain version may also be an alias.
pub fn answers(request: &VersionReq, version: &Version, aliases: &[Version]) -> bool {
    request.matches(version)
        || matches!(request, VersionReq::Series(_))
            && aliases.iter().any(|alias| request.matches(alias))
}

pub fn refused_target<'a>(support: &GpuSupport, gpus: &'a [GpuTarget]) -> Option<&'a GpuTarget> {
    gpus.iter().find(|gpu| {
        !support
            .targets
            .iter()
            .any(|known| known.eq_ignore_ascii_case(gpu.processor()))
    })
}
