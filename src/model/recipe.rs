//! A recipe is what a manifest comes to for one host and one choice of components.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::origin::SOURCES;
use super::{
    Artifact, ComponentParts, Digest, Driver, FolderPath, Layout, List, LockedLibrary, Name,
    Platform, RelPath, Role, Stage, Use, Uses, Version, VersionReq, is_default,
};
use crate::error::Result;

/// A recipe holds all that is needed to install one package and use it in a kit. The lock holds these whole.
#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Recipe {
    #[serde_with(skip_apply)]
    pub name: Name,
    #[serde_with(skip_apply)]
    pub version: Version,
    pub aliases: List<Version>,
    pub license: Option<String>,
    pub components: List<Name>,
    pub family: Option<String>,
    /// Where libraries come by GPU target, the package holds the kernels of these processors.
    pub kernels: List<String>,
    /// The package lacks these components and could have them.
    pub offers: List<Name>,
    pub gpu: Option<GpuSupport>,
    pub accept: Vec<Licence>,
    /// These are the edges of the kit's graph.
    pub needs: BTreeMap<Name, VersionReq>,
    pub rule: Vec<Rule>,
    pub layout: Layout,
    pub component_parts: ComponentParts,
    /// This is left out where it is what `has_device_code` assumes, because stored locks hash their recipes.
    pub device_code: Option<bool>,
    /// Its source build may use the headers, libraries and programs of the machine.
    pub system: bool,
    /// This is set for a package that a line of `[packages]` describes.
    pub library: Option<LockedLibrary>,
    pub build: Vec<BuildStep>,
    #[serde(default)]
    #[serde_with(skip_apply)]
    pub artifact: Vec<Artifact>,
}

impl Recipe {
    /// Makes a recipe with nothing to install, which describes a folder that is there already.
    pub fn of_layout(name: Name, version: Version, layout: Layout) -> Self {
        Self {
            name,
            version,
            aliases: List::default(),
            license: None,
            components: List::default(),
            family: None,
            kernels: List::default(),
            offers: List::default(),
            gpu: None,
            accept: Vec::new(),
            needs: BTreeMap::new(),
            rule: Vec::new(),
            layout,
            component_parts: ComponentParts::default(),
            device_code: None,
            system: false,
            library: None,
            build: Vec::new(),
            artifact: Vec::new(),
        }
    }

    pub fn answers(&self, request: &VersionReq) -> bool {
        // A library has only the one version, so it is meant even if that is a preview.
        self.library.is_some() && is_default(request)
            || request.accepts(&self.version, &self.aliases)
    }

    /// Tells whether the recipe was made from what the vendor publishes, and not from a manifest of its own.
    pub fn is_from_upstream(&self) -> bool {
        let mut artifacts = self.artifact.iter();
        artifacts.any(|artifact| artifact.digest_from.is_some())
    }

    /// Lists the digests of its artifacts, apart from those that are pending.
    pub fn known_digests(&self) -> impl Iterator<Item = Digest> {
        self.artifact.iter().filter_map(Artifact::known_digest)
    }

    /// Lists the artifacts whose digests only a download can give.
    pub fn unhashed(&self) -> impl Iterator<Item = &Artifact> {
        let artifacts = self.artifact.iter();
        artifacts.filter(|artifact| artifact.known_digest().is_none())
    }

    /// Returns the recipe with only some of its components, or `None` if that would have the same files.
    pub fn with_components(&self, is_kept: impl Fn(&Name) -> bool) -> Option<Self> {
        let (kept, dropped): (Vec<Name>, Vec<Name>) =
            self.components.iter().cloned().partition(is_kept);
        if dropped.is_empty() {
            return None;
        }
        let mut reduced = self.clone();
        let parts = std::mem::take(&mut reduced.component_parts);
        parts.reduce(
            &self.components,
            &kept,
            &mut reduced.artifact,
            &mut reduced.layout,
        );
        reduced.components = List(kept);
        reduced.offers.extend(dropped);
        Some(reduced).filter(|reduced| reduced.content() != self.content())
    }

    /// Returns the `path` of a library whose sources are a folder.
    pub fn folder(&self) -> Option<&FolderPath> {
        self.library.as_ref()?.path.as_ref()
    }

    pub fn is_source_build(&self) -> bool {
        !self.build.is_empty()
    }

    /// Tells whether the package can have this role.
    pub fn claims(&self, role: Role) -> bool {
        let has_tool = |role: Role| self.layout.tools.contains_key(role.tool());
        let is_usual = self.name == *role.usual_package();
        match role {
            Role::Compiler => has_tool(role),
            Role::Hip => {
                has_tool(Role::Compiler) && (has_tool(role) || self.gpu.is_some() || is_usual)
            }
            Role::WindowsCompiler => (has_tool(role) || is_usual) && !self.claims(Role::Hip),
            // A library may have one of these names without being the tool, as `libpkgconf` has.
            Role::Meson | Role::Make | Role::PkgConfig | Role::Autoreconf => {
                has_tool(role) || is_usual && !self.is_source_build()
            }
            _ => has_tool(role) || is_usual,
        }
    }

    /// Tells whether its source build compiles for GPUs. Unless it says otherwise, every package does but one that makes
    /// `protoc`: locks of schema 1 have no way to say that of protobuf.
    pub fn has_device_code(&self) -> bool {
        let assumed = !self.layout.tools.contains_key(Role::Protoc.tool());
        self.is_source_build() && self.device_code.unwrap_or(assumed)
    }

    /// Returns what its source build takes from the kit. A stated `device-code` outweighs what its sources look like.
    pub fn uses(&self) -> Uses {
        let mut uses = match &self.library {
            Some(library) => library
                .uses
                .clone()
                .unwrap_or_else(|| Use::assumed(library.builder)),
            None if !self.is_source_build() => return Uses::new(),
            None if self.claims(Role::Protoc) => [Use::Cmake, Use::Compiler].into(),
            None => [
                Use::Cmake,
                Use::Compiler,
                Use::Hip,
                Use::RocmLibraries,
                Use::Protoc,
            ]
            .into(),
        };
        match self.device_code {
            Some(true) => uses.extend([Use::Compiler, Use::Hip]),
            Some(false) => uses.retain(|used| *used != Use::Hip),
            None => {}
        }
        if self.library.as_ref().is_some_and(|own| own.header_only) {
            uses.retain(|used| used.is_inherited());
        }
        uses
    }

    /// Tells whether two recipes differ in nothing but the licence that they state.
    pub fn is_same_build(&self, other: &Self) -> bool {
        let license = other.license.clone();
        Self {
            license,
            ..self.clone()
        } == *other
    }

    /// Tells whether this is the library `locked`, whose archive an update has yet to hash again.
    pub fn awaits_new_digest_of(&self, locked: &Self) -> bool {
        let ([own], [old]) = (&self.artifact[..], &locked.artifact[..]) else {
            return false;
        };
        let with_old_digest = || Self {
            artifact: locked.artifact.clone(),
            ..self.clone()
        };
        self.library.is_some()
            && own.known_digest().is_none()
            && (&own.url, &own.git) == (&old.url, &old.git)
            && with_old_digest().content() == locked.content()
    }

    /// Tells whether this is a library whose sources have not been read for what they use.
    pub fn has_unread_sources(&self) -> bool {
        let library = self.library.as_ref();
        library.is_some_and(|library| library.uses.is_none())
    }

    /// Tells whether a source build has to make the package's programs, because no archive has them for this host.
    pub fn builds_own_tools(&self) -> bool {
        self.build.iter().any(|step| !step.tool_options.is_empty())
            && self
                .artifact
                .iter()
                .all(|artifact| artifact.stage != Stage::Tool)
    }

    /// Hashes all in the recipe that decides the prefix's files. Sources, sizes and tools are no part of it.
    pub fn content(&self) -> Digest {
        let artifacts = Vec::from_iter(self.artifact.iter().map(Artifact::content));
        // A cross build takes the paths under `tools` from a second build.
        let built_tools = self.is_source_build().then_some(&self.layout.tools);
        let mut digest = Digest::of(&(
            artifacts,
            &self.layout.links,
            &self.layout.file,
            &self.layout.edit,
            &self.build,
            built_tools,
        ));
        // A recipe without these keeps the key under which it is stored.
        if !self.layout.weak_symbols.is_empty() {
            digest = Digest::of(&(digest, &self.layout.weak_symbols));
        }
        let Some(library) = &self.library else {
            return digest;
        };
        let patches: Vec<&str> = library.patch.iter().map(|patch| &*patch.text).collect();
        digest = Digest::of(&(digest, library.header_only, patches));
        let lists = library.cmakelists.as_ref().map(|lists| &lists.text);
        if library.builder.is_some() || lists.is_some() {
            digest = Digest::of(&(digest, library.builder, lists));
        }
        if let Some(path) = &library.path {
            digest = Digest::of(&(digest, path));
        }
        digest
    }

    pub fn validate(&self) -> Result<()> {
        for artifact in &self.artifact {
            artifact.validate()?;
        }
        self.layout.validate()
    }
}

impl fmt::Display for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name, self.version)
    }
}

/// The GPU targets of a ROCm release.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct GpuSupport {
    /// The processors that its compiler and device libraries accept. A fragment may give them. A template may leave
    /// them out, and the compiler is then asked when it is installed.
    #[serde(default)]
    pub targets: List<String>,
    /// Those of them that AMD supports in this release. Others get a warning. Left out: all.
    #[serde(default, skip_serializing_if = "is_default")]
    pub supported: List<String>,
}

/// Terms that the user must accept before anything is downloaded.
#[derive(Clone, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Licence {
    /// The word for `--accept-license`. Several licences may share one.
    pub name: Name,
    pub title: String,
    pub url: String,
}

/// A limit on the version of another package in the same kit.
#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Rule {
    /// It holds only when building for these platforms.
    pub target: List<Platform>,
    /// It holds only with this driver style.
    pub driver: Option<Driver>,
    /// The other package. A rule on `msvc` also binds Visual Studio and `--winsysroot`; one on `cmake`, any CMake.
    #[serde_with(skip_apply)]
    pub package: Name,
    pub at_least: Option<Version>,
    pub below: Option<Version>,
    /// The other package must not be built from source.
    pub prebuilt: bool,
    /// What goes wrong otherwise.
    #[serde_with(skip_apply)]
    pub reason: String,
}

impl Rule {
    pub fn applies(&self, target: Platform, driver: Driver) -> bool {
        self.target.admits(&target) && self.driver.is_none_or(|only| only == driver)
    }

    pub fn allows(&self, version: &Version) -> bool {
        self.at_least.as_ref().is_none_or(|least| version >= least)
            && self.below.as_ref().is_none_or(|end| version < end)
    }

    /// Returns the hint for a version that the rule refuses.
    pub fn remedy(&self) -> String {
        let (package, range) = (&self.package, self.range());
        format!("use `{package}` {range}; `kitpin list` shows the versions")
    }

    /// Describes the allowed versions in words.
    pub fn range(&self) -> String {
        match (&self.at_least, &self.below) {
            (Some(least), Some(end)) => format!("{least} or later, and before {end}"),
            (Some(least), None) => format!("{least} or later"),
            (None, Some(end)) => format!("before {end}"),
            (None, None) if self.prebuilt => "as a prebuilt package".to_owned(),
            (None, None) => "of any version".to_owned(),
        }
    }
}

/// One CMake project of a source build. Steps run in order and install into the same prefix.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct BuildStep {
    pub name: Name,
    /// The folder of its `CMakeLists.txt`, among the unpacked `source` artifacts.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dir: RelPath,
    /// CMake cache variables.
    #[serde(default, skip_serializing_if = "is_default")]
    pub options: BTreeMap<String, String>,
    /// Further variables that make it build the package's `tools`, where no `tool` artifact serves the host.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tool_options: BTreeMap<String, String>,
}

impl BuildStep {
    /// Returns the folder of a library's build file, counted from the top of its sources.
    pub fn dir_in_sources(&self) -> RelPath {
        self.dir.below(&RelPath::known(SOURCES)).unwrap_or_default()
    }
}
