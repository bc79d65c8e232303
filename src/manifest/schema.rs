//! What a manifest holds. The comments on its fields become the JSON Schema.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::model::{
    Arch, Artifact, BuildStep, Evidence, GpuSupport, Layout, Licence, List, Name, Os, Platform,
    Profile, Recipe, RelPath, Rule, Stage, Version, VersionReq,
};

pub const SCHEMA: u32 = 1;
/// A test keeps this file equal to what the types below come to, so the program need not be able to work it out.
pub const JSON_SCHEMA: &str = include_str!("../../docs/manifest.schema.json");

/// One version of one package, for every host. Data only.
#[serde_with::apply(_ => #[serde(default)])]
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Manifest {
    /// The version of this format: 1.
    #[serde(rename = "schema")]
    #[serde_with(skip_apply)]
    _schema: u32,
    #[serde_with(skip_apply)]
    pub name: Name,
    #[serde_with(skip_apply)]
    pub version: Version,
    /// Other numbers by which this release is known, as protobuf 31.1 is by 6.31.1.
    pub aliases: List<Version>,
    /// Files that hold what it shares with other releases. `protobuf/common` is `protobuf/fragments/common.toml`.
    pub fragments: List<String>,
    /// One line, for `kitpin list`.
    pub description: String,
    pub homepage: Option<String>,
    /// An SPDX expression.
    pub license: Option<String>,
    /// What a user should know, for `kitpin info`.
    pub notes: List<String>,
    /// The hosts that can have it. Left out: every host that has an artifact.
    pub hosts: List<Platform>,
    /// Its prebuilt files hold libraries for the host, so a cross build can use only those that name a `target`.
    pub native: bool,
    /// It is chosen only for a request that gives a version.
    pub on_request: bool,
    pub gpu: Option<GpuSupport>,
    /// GPU families, each with the targets that its archives serve. A family with an empty list serves all.
    pub families: BTreeMap<String, List<String>>,
    /// Optional parts.
    pub components: BTreeMap<Name, Component>,
    /// Components of other releases that this one always holds.
    pub includes: List<Name>,
    /// For a host, those of `includes` that its archives do not hold.
    pub lacks: BTreeMap<Platform, List<Name>>,
    /// Components that some of the releases which share a fragment or a template do not have.
    pub absent: Vec<Absent>,
    pub accept: Vec<Licence>,
    /// Other packages that come with it, each with the versions that will do: `{ base = "1" }`.
    #[serde(deserialize_with = "crate::model::unique_map")]
    pub needs: BTreeMap<Name, VersionReq>,
    pub rule: Vec<Rule>,
    pub artifact: Vec<Artifact>,
    /// What is known of archives that state no `size` or no `unpacked`, by the start of their file names. The longest match counts.
    pub estimates: BTreeMap<String, Estimate>,
    pub layout: Vec<Layout>,
    /// `false` if its source build compiles nothing for GPUs. It is then not rebuilt when the GPU targets change.
    pub device_code: Option<bool>,
    /// Lets its source build use the headers, libraries and programs of the machine. It then stays out of build caches.
    pub system: bool,
    /// How to build it from its `source` artifacts.
    pub build: Vec<BuildStep>,
    /// Where `kitpin manifest pin` takes the artifacts from, and where a template does.
    pub apt: Option<AptRepository>,
    /// Makes this file a template for the releases from `version` on.
    pub upstream: Option<Publication>,
}

/// What similar archives weigh. It serves the preview and the check of free space, and is no part of the lock.
#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Estimate {
    /// The size of such an archive, in bytes.
    pub size: u64,
    /// How many times its own size it takes when it is unpacked. The default is 5, or 3 if `include` keeps only a part of it.
    pub expansion: Option<u64>,
}

/// Where the releases of a template appear.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Publication {
    /// The first release that the template does not fit.
    pub below: Option<Version>,
    /// It serves only requests for this profile.
    pub profile: Option<Profile>,
    /// How much is downloaded without components, in words.
    pub download: Option<String>,
    /// Releases that exist, where nothing lists them.
    pub versions: List<Version>,
    /// The `OWNER/REPOSITORY` whose releases on GitHub list them, with their digests.
    pub github: Option<String>,
    /// What comes before the version in their tags.
    pub tag_prefix: String,
    /// The address of a release's file of digests, in the form of `sha256sum`.
    pub checksums: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Component {
    #[serde(default)]
    pub description: String,
    /// Other components that come with it.
    #[serde(default)]
    pub needs: List<Name>,
    /// Its packages in the `[apt]` repository. The default is `NAME-dev`, or else `NAME`.
    #[serde(default)]
    pub apt: List<String>,
    /// More of its packages, which are taken where the release has them.
    #[serde(default)]
    pub also: List<String>,
    /// Its libraries compile kernels at run time, so a GPU target without a package of kernels gets a warning, not an error.
    #[serde(default)]
    pub optional_kernels: bool,
}

/// Components that a range of releases does not have.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Absent {
    /// Names from `components` or `includes`.
    pub component: List<Name>,
    /// Only the archives of these hosts lack them, as with `lacks`. Left out: every host.
    #[serde(default)]
    pub host: List<Platform>,
    /// The first release that lacks them. Left out: the oldest.
    pub at_least: Option<Version>,
    /// The first later release that has them. Left out: none has.
    pub below: Option<Version>,
    /// What a user who asks for one of them is told.
    pub reason: String,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
    /// More of those, which are taken where the release has them.
    #[serde(default)]
    pub also: List<String>,
    /// One index holds several releases, as AMD's do from 7.13 on. Names then end in the series, which is left out here,
    /// a package's version is its release, and `NAME-gfx1100` holds the kernels of `NAME` for that target.
    #[serde(default)]
    pub shared: bool,
    /// How the names of the vendor's own packages start. A dependency of such a name is never left to the host.
    #[serde(default)]
    pub own: List<String>,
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

impl Manifest {
    pub fn answers(&self, request: &VersionReq) -> bool {
        request.accepts(&self.version, &self.aliases)
    }

    /// Lists the components that a request may name: the optional ones, and those that it always holds.
    pub fn component_names(&self) -> impl Iterator<Item = &Name> {
        self.components.keys().chain(self.includes.iter())
    }

    pub fn has_component(&self, name: &Name) -> bool {
        self.component_names().any(|own| own == name)
    }

    pub fn lacks_on(&self, host: Platform, name: &Name) -> bool {
        self.lacks
            .get(&host)
            .is_some_and(|names| names.contains(name))
    }

    /// In a manifest with artifacts of its own, `[apt]` only lists the releases.
    pub fn repository_of_artifacts(&self) -> Option<&AptRepository> {
        self.apt.as_ref().filter(|_| self.artifact.is_empty())
    }

    /// Whether `host` can have it, for any target.
    pub fn serves(&self, host: Platform) -> bool {
        self.hosts.admits(&host)
            && self
                .artifact
                .iter()
                .any(|artifact| artifact.stage != Stage::Tool && artifact.host.admits(&host))
    }

    pub fn served_hosts(&self) -> Vec<Platform> {
        Platform::all().filter(|host| self.serves(*host)).collect()
    }

    /// The weakest evidence among the artifacts that `host` gets by default, if the manifest states it.
    pub fn evidence(&self, host: Platform) -> Option<Evidence> {
        let for_host = || {
            self.artifact
                .iter()
                .filter(|artifact| self.serves(host) && artifact.host.admits(&host))
                .filter(|artifact| artifact.component.is_empty())
        };
        let prebuilt = for_host().any(|artifact| artifact.stage == Stage::Prebuilt);
        for_host()
            .filter(|artifact| (artifact.stage == Stage::Prebuilt) == prebuilt)
            .filter_map(|artifact| artifact.evidence)
            .max()
    }

    pub fn estimate_for(&self, artifact: &Artifact) -> Option<Estimate> {
        let file = artifact.file_name();
        // A longer start of the same name sorts after a shorter one.
        let mut estimates = self.estimates.iter();
        let longest = estimates.rfind(|(start, _)| file.starts_with(start.as_str()));
        longest.map(|(_, estimate)| *estimate)
    }

    /// Tells whether a recipe of this manifest takes the archive that has kernels for every GPU, which is the largest.
    pub fn is_for_every_gpu(&self, recipe: &Recipe) -> bool {
        let family = recipe.family.as_ref();
        family.is_some_and(|name| self.families.get(name).is_some_and(|all| all.is_empty()))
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
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_published_json_schema_is_current() {
        let schema = schemars::schema_for!(Manifest);
        let current = serde_json::to_string_pretty(schema.as_value()).unwrap() + "\n";
        if JSON_SCHEMA != current {
            let path = std::env::temp_dir().join("manifest.schema.json");
            std::fs::write(&path, current).unwrap();
            panic!("the types have changed; copy {path:?} into `docs/`");
        }
    }
}
