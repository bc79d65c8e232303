//! Gathers all that a source build is a function of.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::error::{Error, Result};
use crate::host::files::name_of;
use crate::host::msvc::Sysroot;
use crate::host::slashed;
use crate::kit::{Kit, MachineTools, SystemCompiler};
use crate::model::{
    BuildStep, BuildType, Digest, Driver, GpuList, HostCompiler, List, LockedLibrary, Name,
    Platform, Recipe, RelPath, Role, Rpath, Runtime, Sanitizer, Settings, Target, Use, Version,
};
use crate::plan::DEFAULT_KIT;
use crate::store::{self, BuildRecord};
use crate::toolchain::{Facts, Prefix};

/// It goes up with every change to the builder, or to `toolchains/`, that changes what is built.
pub const BUILDER_VERSION: u32 = 5;

/// This is the builder's only argument, and what the prefix's key is the hash of.
#[derive(Clone, Debug, Serialize)]
pub struct BuildInputs {
    pub(super) recipe: RecipeContent,
    builder: u32,
    pub(super) abi: Abi,
    /// This is false for a library whose headers are only copied.
    pub(super) runs_build_system: bool,
    /// This is true if the package, or one that it needs, says `system = true`.
    pub(super) sees_machine: bool,
    /// This is `None` where both Debug and Release are built.
    pub(super) only_build_type: Option<BuildType>,
    /// This is `None` for a package without device code, and in a kit without HIP.
    gpus: Option<GpuCode>,
    /// A library that looks for HIP but compiles nothing gets these, and the builder checks that they leave no trace.
    #[serde(skip)]
    pub(super) unused_gpus: Option<GpuCode>,
    /// These are its needs and the holders of the roles that it uses, in the order of searching.
    pub(super) needs: Vec<Prefix>,
    /// These are the tools that it runs, such as CMake and Ninja.
    tools: Vec<Prefix>,
    /// It runs these tools too, for which the kit has no package.
    pub(super) machine_tools: MachineTools,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) live: Option<LivePlaces>,
}

/// A live build counts by these places, so that its prefix keeps its path. What the folders hold is a key of its own.
#[derive(Clone, Debug, Serialize)]
pub(super) struct LivePlaces {
    store: String,
    /// An edit in one of these folders changes it.
    folders: Vec<String>,
    /// Its own sources are in this one.
    #[serde(skip)]
    pub folder: Option<PathBuf>,
    is_reproducible: bool,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct RecipeContent {
    /// This is the package's name and version.
    pub label: String,
    /// This digest covers the sources and the file operations.
    digest: Digest,
    pub steps: Vec<BuildStep>,
    /// These are the package's programs, if no archive has them for this host.
    pub own_tools: Option<Vec<RelPath>>,
    pub has_device_code: bool,
    /// In the key, `digest` and `label` stand for this.
    #[serde(skip)]
    pub library: Option<LibraryContent>,
}

#[derive(Clone, Debug)]
pub(super) struct LibraryContent {
    pub version: Version,
    pub locked: LockedLibrary,
    /// These are the packages that it names under `needs`, and theirs. Each comes ahead of those that it needs itself.
    pub linked_needs: Vec<Name>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Abi {
    pub host: Platform,
    pub target: Platform,
    pub compiler: Compiler,
    /// In a cross build, this compiles the package's own programs.
    pub build_machine_compiler: Option<Compiler>,
    pub windows: Option<WindowsAbi>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sanitizers: Option<List<Sanitizer>>,
    /// These are for all of its host code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flags: Option<List<String>>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) enum Compiler {
    /// The build uses the one of `needs` that has the role.
    Pinned,
    System(SystemCompiler),
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct WindowsAbi {
    driver: Driver,
    runtime: Runtime,
    /// This is set where none of `needs` has Microsoft's libraries.
    pub machine_sysroot: Option<Sysroot>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct GpuCode {
    targets: Option<GpuList>,
    flags: Option<List<String>>,
}

impl BuildInputs {
    /// `kit` must have the members that the build sees.
    pub fn of(recipe: &Recipe, kit: &Kit) -> Self {
        let plan = &kit.plan;
        let uses_hip = plan.uses(&recipe.name, Use::Hip);
        let live = LivePlaces::of(recipe, kit);
        // A live build does not check that its headers are the same for another GPU.
        let has_device_code =
            uses_hip && (plan.uses(&recipe.name, Use::Compiler) || live.is_some());
        let gpus = (uses_hip && plan.is_seen_by(Role::Hip, &recipe.name)).then(|| GpuCode {
            targets: plan.settings.gpu_targets.clone(),
            flags: plan.settings.device_flags.clone(),
        });
        let runs_build_system = plan.runs_build_system(&recipe.name);
        // Headers that are only copied are the same in every kit.
        let seen = runs_build_system.then(|| plan.seen_by(&recipe.name));
        let seen = seen.unwrap_or_default();
        let gpus = gpus.filter(|_| runs_build_system);
        let (mut needs, mut tools) = (Vec::new(), Vec::new());
        for member in kit.in_search_order(|name| seen.contains(name)) {
            let mut prefix = kit.prefix(kit.member_for_build(member, &recipe.name));
            if gpus.is_none() {
                prefix.roles.remove(&Role::Hip);
            }
            let mut roles = prefix.roles.iter();
            if roles.len() > 0 && roles.all(|role| Role::BUILD_TOOLS.contains(role)) {
                tools.push(prefix);
            } else {
                needs.push(prefix);
            }
        }
        let mut machine_tools = kit.local.tools.clone();
        machine_tools.retain(|role, _| {
            plan.unpinned_tools().contains(role) && plan.runs_tool(&recipe.name, *role)
        });
        Self {
            recipe: RecipeContent {
                label: recipe.to_string(),
                digest: recipe.content(),
                steps: recipe.build.clone(),
                own_tools: recipe
                    .builds_own_tools()
                    .then(|| recipe.layout.tools.values().cloned().collect()),
                has_device_code,
                library: recipe.library.as_ref().map(|library| LibraryContent {
                    version: recipe.version.clone(),
                    locked: library.clone(),
                    linked_needs: plan.named_needs(&recipe.name).cloned().collect(),
                }),
            },
            builder: BUILDER_VERSION,
            abi: if runs_build_system {
                Abi::of(recipe, kit)
            } else {
                Abi::unused(plan.host)
            },
            runs_build_system,
            sees_machine: plan.sees_machine(&recipe.name),
            only_build_type: plan
                .settings
                .only_build_type()
                .filter(|_| runs_build_system),
            gpus: gpus.clone().filter(|_| has_device_code),
            unused_gpus: gpus.filter(|_| !has_device_code),
            needs,
            tools,
            machine_tools,
            live,
        }
    }

    /// Returns the folder of its sources, if its files are to name that.
    pub(super) fn named_folder(&self) -> Option<&PathBuf> {
        let live = self.live.as_ref().filter(|live| !live.is_reproducible);
        live?.folder.as_ref()
    }

    pub fn key(&self) -> Digest {
        Digest::of(&(store::SCHEMA, self))
    }

    /// Returns the key of a build in `store` whose needs lie in another one, if any does. Its files name those places.
    pub fn key_with_places(&self, store: &Path) -> Option<Digest> {
        let mut places = self.nameable_needs();
        places.retain(|need| !need.starts_with(store));
        let places: Vec<String> = places.into_iter().map(slashed).collect();
        (!places.is_empty()).then(|| Digest::of(&(self.key(), places)))
    }

    /// Lists the needs whose paths a build is likely to put into its files, which leaves out its compiler and sysroot.
    fn nameable_needs(&self) -> Vec<&Path> {
        let is_toolchain = |role: &Role| *role != Role::Protoc;
        self.needs
            .iter()
            .filter(|need| !need.roles.iter().any(is_toolchain))
            .map(|need| need.path.as_path())
            .collect()
    }

    /// Returns what the build's receipt says about it.
    pub fn record(&self, shared_key: Option<Digest>) -> BuildRecord {
        let needs = self.needs.iter().filter(|need| need.pinned);
        BuildRecord {
            builder: BUILDER_VERSION,
            needs: needs.map(|need| name_of(&need.path)).collect(),
            shared_key,
            ..BuildRecord::default()
        }
    }

    /// Tells whether the sources are a folder of the user's.
    pub(super) fn is_from_folder(&self) -> bool {
        self.live.as_ref().is_some_and(|live| live.folder.is_some())
    }

    pub fn needs(&self) -> &[Prefix] {
        &self.needs
    }

    pub(super) fn seen(&self) -> impl Iterator<Item = &Prefix> {
        self.needs.iter().chain(&self.tools)
    }

    /// Returns the facts from which the build's toolchain file and environment are made.
    pub(super) fn facts(&self, store: PathBuf, proxy: PathBuf) -> Facts {
        let (abi, gpus) = (&self.abi, self.gpus.as_ref().or(self.unused_gpus.as_ref()));
        let windows = abi.windows.as_ref();
        let settings = Settings {
            target: Some(Target(abi.target)),
            host_compiler: Some(match abi.compiler {
                Compiler::Pinned => HostCompiler::Kit,
                Compiler::System(_) => HostCompiler::System,
            }),
            driver: windows.map(|windows| windows.driver),
            msvc_runtime: windows.map(|windows| windows.runtime),
            gpu_targets: gpus.and_then(|gpus| gpus.targets.clone()),
            device_flags: gpus.and_then(|gpus| gpus.flags.clone()),
            sanitizers: abi.sanitizers.clone(),
            flags: abi.flags.clone(),
            reproducible: Some(true),
            rpath: Some(Rpath::None),
            ..Settings::default()
        };
        // Where the seal starts pkg-config through a script of its own, no search may lead to the program itself.
        let is_wrapped = |prefix: &&Prefix| {
            !abi.host.is_windows()
                && prefix.layout.tool_only
                && prefix.roles == [Role::PkgConfig].into()
        };
        Facts {
            kit: Name::known(DEFAULT_KIT),
            id: self.key().short(10),
            store,
            proxy,
            host: abi.host,
            settings,
            prefixes: self
                .seen()
                .filter(|own| !is_wrapped(own))
                .cloned()
                .collect(),
            machine_sysroot: windows.and_then(|windows| windows.machine_sysroot.clone()),
            oldest_cmake: None,
            package: None,
        }
    }

    /// Returns the program of one of its tools, which is the kit's or else the machine's.
    pub(super) fn program(&self, role: Role) -> Result<PathBuf> {
        self.find_program(role).ok_or_else(|| {
            let name = role.tool();
            let error = Error::new(format!("the lock has no `{name}` for this source build"));
            let package = role.usual_package();
            error.hint(match self.live {
                Some(_) => format!("run `kitpin lock` and `kitpin install`; a working copy may need `kitpin add {package}`"),
                None => "run `kitpin lock --update NAME` for this package, so that kitpin finds out which build tools it needs".into(),
            })
        })
    }

    /// Returns `None` if the build does not use the tool, or can do without one that this machine lacks.
    pub(super) fn find_program(&self, role: Role) -> Option<PathBuf> {
        let Some(prefix) = self.holder(role) else {
            return Some(self.machine_tools.get(&role)?.path.clone());
        };
        let file = format!("{}{}", role.tool(), std::env::consts::EXE_SUFFIX);
        let usual = prefix.path.join("bin").join(file);
        Some(prefix.tool(role.tool()).unwrap_or(usual))
    }

    pub(super) fn holder(&self, role: Role) -> Option<&Prefix> {
        self.seen().find(|prefix| prefix.roles.contains(&role))
    }
}

impl LivePlaces {
    fn of(recipe: &Recipe, kit: &Kit) -> Option<Self> {
        let folders = kit.plan.folders_of(&recipe.name);
        (!folders.is_empty()).then(|| Self {
            store: slashed(&kit.store),
            folders: Vec::from_iter(
                folders
                    .iter()
                    .map(|(name, own)| format!("{name}={}", slashed(&own.path))),
            ),
            folder: kit
                .plan
                .folders
                .get(&recipe.name)
                .map(|own| own.path.clone()),
            is_reproducible: kit.plan.settings.is_reproducible(),
        })
    }
}

impl Abi {
    fn unused(host: Platform) -> Self {
        Self {
            host,
            target: host,
            compiler: Compiler::Pinned,
            build_machine_compiler: None,
            windows: None,
            sanitizers: None,
            flags: None,
        }
    }

    fn of(recipe: &Recipe, kit: &Kit) -> Self {
        let plan = &kit.plan;
        let system = kit.local.compiler.clone().map(Compiler::System);
        let for_libraries = system.clone().filter(|_| !plan.compiles(&recipe.name));
        Self {
            host: plan.host,
            target: plan.target(),
            compiler: for_libraries.unwrap_or(Compiler::Pinned),
            build_machine_compiler: system.filter(|_| plan.builds_tools_apart(recipe)),
            sanitizers: plan.settings.sanitizers.clone(),
            flags: plan.settings.flags.clone(),
            windows: plan.target().is_windows().then(|| WindowsAbi {
                driver: plan.driver(),
                runtime: plan.settings.msvc_runtime.unwrap_or_default(),
                machine_sysroot: kit.local.sysroot.clone(),
            }),
        }
    }
}
