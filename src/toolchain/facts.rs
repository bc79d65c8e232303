//! Defines all that a kit's outputs are made from. A project's kit has these facts, and so has each source build.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::direct_calls::DirectCalls;
use super::seal::{MachineCompiler, Seal, Watch};
use crate::error::Result;
use crate::host::msvc::Sysroot;
use crate::host::{self, Observed, files, slashed};
use crate::model::{
    BuildType, Digest, HostCompiler, Layout, List, Name, Platform, RelPath, Role, Rpath, Settings,
    Version,
};
use crate::plan::DEFAULT_KIT;

#[derive(Clone, Debug)]
pub struct Facts {
    pub kit: Name,
    /// This is `KITPIN_KIT_ID`.
    pub id: String,
    /// This is `KITPIN_HOME`.
    pub store: PathBuf,
    /// The entry points start this copy of kitpin.
    pub proxy: PathBuf,
    pub host: Platform,
    pub settings: Settings,
    /// These are in the order of searching.
    pub prefixes: Vec<Prefix>,
    /// These are Microsoft's headers and libraries, where no prefix has them.
    pub machine_sysroot: Option<Sysroot>,
    pub oldest_cmake: Option<Version>,
    /// This is `None` in a project's own kit.
    pub package: Option<Package>,
}

/// A source build keeps its files for Debug in this folder of its prefix, which has the shape of a prefix itself.
pub const DEBUG_FOLDER: &str = "debug";
/// This file in that folder says how the CMake targets of the two build types differ.
pub const DEBUG_TARGETS_FILE: &str = "kitpin-targets.cmake";

/// This is what a source build is making, and how it is confined.
#[derive(Clone, Debug)]
pub struct Package {
    /// Built files know its prefix by this name.
    pub name: String,
    /// Built files name this folder of the user's in place of the copy of it that is compiled.
    pub real_sources: Option<PathBuf>,
    /// The files that are being built will end up in this folder of the prefix.
    pub part: RelPath,
    /// They are here until then.
    pub installed: PathBuf,
    pub build_type: BuildType,
    /// What is being built are programs that only serve builds.
    pub makes_tools: bool,
    pub watch: Watch,
    /// These compile C and C++, where the kit does not.
    pub machine_compilers: Option<[MachineCompiler; 2]>,
}

/// This is a package as a build sees it. Its serialised form goes into the key of a source build.
#[derive(Clone, Debug, Serialize)]
pub struct Prefix {
    pub name: Name,
    pub version: Version,
    pub aliases: List<Version>,
    pub key: Digest,
    pub roles: BTreeSet<Role>,
    /// The layout has only those `tools` that the kit takes from this package.
    pub layout: Layout,
    pub pinned: bool,
    pub from_source: bool,
    /// The project describes it, so it goes ahead of the catalog's packages. In a key, that order stands for it.
    #[serde(skip)]
    pub is_projects_library: bool,
    /// The key stands for it, so that every store gives the same keys.
    #[serde(skip)]
    pub path: PathBuf,
    /// Its files change when a folder is edited, and its key holds the paths of this machine.
    #[serde(skip)]
    pub is_live: bool,
    /// It is built from this folder of the user's.
    #[serde(skip)]
    pub folder: Option<PathBuf>,
    /// Messages name these components, which it could have.
    #[serde(skip)]
    pub offers: List<Name>,
    /// Messages name these GPU targets, which its compiler accepts.
    #[serde(skip)]
    pub known_gpus: List<String>,
}

impl Facts {
    pub fn target(&self) -> Platform {
        self.settings.target_on(self.host)
    }

    /// Returns how many folders the project lies above the kit's.
    pub fn project_up(&self) -> usize {
        if self.kit == *DEFAULT_KIT { 1 } else { 2 }
    }

    pub fn holder(&self, role: Role) -> Option<&Prefix> {
        self.prefixes
            .iter()
            .find(|prefix| prefix.roles.contains(&role))
    }

    /// Tells whether C and C++ are compiled by the kit, and not left to CMake.
    pub fn has_own_compiler(&self) -> bool {
        self.holder(Role::Compiler).is_some()
            && self.settings.host_compiler != Some(HostCompiler::System)
    }

    /// Returns a key for other tools' binary caches, which covers all of the kit that decides what a library compiles to.
    pub fn code_key(&self) -> String {
        let holders =
            [Role::Hip, Role::Protoc].map(|role| self.holder(role).map(|prefix| prefix.key));
        let gpus = (self.settings.gpus(), self.settings.device_flags());
        let key = Digest::of(&(&self.id, holders, gpus, self.settings.is_reproducible()));
        // The sanitizers are in the kit's id.
        match self.settings.flags() {
            [] => key.short(16),
            flags => {
                let processor = self.settings.native_flag().map(|_| host::processor());
                Digest::of(&(key, flags, processor)).short(16)
            }
        }
    }

    pub fn tool(&self, name: &str) -> Option<PathBuf> {
        self.prefixes.iter().find_map(|prefix| prefix.tool(name))
    }

    /// This is `None` in a project's own kit, and in a source build that may see the machine.
    pub fn seal(&self) -> Option<&Seal> {
        self.package.as_ref()?.watch.seal.as_ref()
    }

    /// This is set in a source build whose build system calls the compilers by their names.
    pub fn direct_calls(&self) -> Option<&DirectCalls> {
        self.package.as_ref()?.watch.direct_calls.as_ref()
    }

    /// Returns the prefix's folder for Debug, if it has one and this is a source build of that type.
    pub fn debug_folder_in_use(&self, prefix: &Prefix) -> Option<PathBuf> {
        let is_debug = self.package.as_ref()?.build_type == BuildType::Debug;
        prefix.debug_folder().filter(|_| is_debug)
    }

    /// Returns the folder that has the C library for Linux, unless the compiler is to search the machine.
    pub fn sysroot(&self) -> Option<PathBuf> {
        let pinned = self.tool(Role::Sysroot.tool());
        pinned.or_else(|| self.seal()?.sysroot.clone())
    }

    /// Lists the prefixes that have other files for Debug.
    pub fn debug_prefixes(&self) -> Vec<PathBuf> {
        let prefixes = self
            .linked_prefixes()
            .filter(|own| own.debug_folder().is_some());
        prefixes.map(|own| own.path.clone()).collect()
    }

    /// Returns Microsoft's headers and libraries. Those of a package can be told only once it is installed.
    pub fn microsofts_sysroot(&self) -> Result<Option<Sysroot>> {
        let Some(prefix) = self.holder(Role::MsvcLibraries) else {
            return Ok(self.machine_sysroot.clone());
        };
        let folder = prefix.tool(Role::MsvcLibraries.tool());
        let folder = folder.as_ref().unwrap_or(&prefix.path);
        Ok(if folder.observed().exists() {
            Sysroot::in_folder(folder)?.into_iter().next()
        } else {
            None
        })
    }

    /// Returns the prefixes that programs may link with, which leaves out those that hold only tools.
    pub fn linked_prefixes(&self) -> impl Iterator<Item = &Prefix> {
        self.prefixes.iter().filter(|own| !own.layout.tool_only)
    }

    /// Lists the folders that activation puts on `PATH`, after those of the entry points.
    pub fn path_folders(&self) -> Vec<PathBuf> {
        let mut folders = Vec::from_iter(self.prefixes.iter().flat_map(Prefix::path_folders));
        // A DLL for Debug has a name of its own.
        if self.target().is_windows() {
            let prefixes = self.debug_prefixes().into_iter();
            folders.extend(prefixes.map(|prefix| prefix.join(DEBUG_FOLDER).join("bin")));
        }
        folders
    }

    pub fn header_folders(&self) -> Vec<PathBuf> {
        self.folders_named("include")
    }

    /// Lists the folders that the linker searches.
    pub fn library_folders(&self) -> Vec<PathBuf> {
        let mut folders = self.folders_named("lib");
        for prefix in &self.prefixes {
            for folder in prefix.layout.link_dirs.iter() {
                let folder = folder.under(&prefix.path);
                if !folders.contains(&folder) {
                    folders.push(folder);
                }
            }
        }
        folders
    }

    /// Lists the folders in which a program that was linked by hand finds the kit's libraries when it starts.
    pub fn rpath_folders(&self) -> Vec<PathBuf> {
        if self.target().is_windows() || self.settings.rpath == Some(Rpath::None) {
            return Vec::new();
        }
        self.folders_named("lib")
    }

    /// The system's own folders are searched already, and in an order that must not change.
    pub fn folders_named(&self, name: &str) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for prefix in self.linked_prefixes() {
            let folder = prefix.path.join(name);
            if prefix.path != Path::new("/usr") && folder.observed().is_dir() {
                folders.push(folder);
            }
        }
        folders
    }
}

impl Prefix {
    pub fn tool(&self, name: &str) -> Option<PathBuf> {
        self.layout.tool(name, &self.path)
    }

    /// Returns the name by which built files know it, which is the same in every store.
    pub fn neutral_name(&self) -> String {
        neutral_name(&self.path, self.is_live)
    }

    /// Returns `None` if the files at the top serve Debug too.
    pub fn debug_folder(&self) -> Option<PathBuf> {
        let folder = self.from_source.then(|| self.path.join(DEBUG_FOLDER))?;
        folder
            .join(DEBUG_TARGETS_FILE)
            .observed()
            .exists()
            .then_some(folder)
    }

    pub fn path_folders(&self) -> Vec<PathBuf> {
        self.layout.path_folders(&self.path)
    }

    /// Replaces `{prefix}` in a manifest's value.
    pub fn expand(&self, value: &str) -> String {
        value.replace("{prefix}", &slashed(&self.path))
    }
}

/// The key of a live build differs from one checkout to the next, so it is left out of its prefix's name.
pub fn neutral_name(prefix: &Path, is_live: bool) -> String {
    let name = files::name_of(prefix);
    match name.rsplit_once('-') {
        Some((package, _)) if is_live => format!("{package}-live"),
        _ => name,
    }
}
