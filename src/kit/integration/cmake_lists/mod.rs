//! Finds out what a folder's `CMakeLists.txt` asks for, as far as reading it tells.

mod reader;
mod syntax;
mod variables;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

pub use self::reader::FILE;
use crate::error::{join, join_with};
use crate::host::{files, process};
use crate::model::{Name, Platform, Role, VersionReq};

const ROCM_STARTS: [&str; 6] = ["hip", "roc", "miopen", "rccl", "composable-kernel", "amd-"];
/// These start as ROCm's do.
const NOT_ROCM: [&str; 2] = ["rocksdb", "rocketmq"];
/// Every ROCm has these, or the system does.
const ALWAYS_THERE: [&str; 10] = [
    "hip",
    "hiprtc",
    "hsa-runtime64",
    "amd-comgr",
    "rocm",
    "rocmcmakebuildtools",
    "threads",
    "openmp",
    "pkgconfig",
    "git",
];

/// Tells whether the folder's `CMakeLists.txt` can be configured by itself, and is not only a part of another.
pub fn is_whole_project(folder: &Path) -> bool {
    let Ok(bytes) = files::read_start(&folder.join(FILE), 1 << 20) else {
        return false;
    };
    let text = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n");
    let calls = |name: &str| {
        let mut commands = syntax::Commands::new(&text).flatten();
        commands.any(|command| command.name == name)
    };
    calls("cmake_minimum_required") && calls("project")
}

#[derive(Debug, Default)]
pub struct CmakeLists {
    has_file: bool,
    has_hip_language: bool,
    /// `find_package` is called for these names, spelt as kitpin's names are.
    finds: BTreeSet<Name>,
    /// The project wants these versions `EXACT`.
    exact: BTreeMap<Name, VersionReq>,
    not_followed: Vec<String>,
}

impl CmakeLists {
    /// Reads the folder's project, with the subdirectories, files and modules that it has CMake read.
    pub fn of(folder: &Path) -> Self {
        if !folder.join(FILE).is_file() {
            return Self::default();
        }
        let top = files::real_path(folder).unwrap_or_else(|_| folder.to_owned());
        let findings = reader::read_project(&top);
        let mut languages = findings.languages.iter();
        let mut lists = Self {
            has_file: true,
            has_hip_language: languages.any(|name| name.eq_ignore_ascii_case("hip")),
            not_followed: findings.not_followed,
            ..Self::default()
        };
        for (name, arguments) in findings
            .find_calls
            .iter()
            .filter_map(|words| words.split_first())
        {
            lists.add_find(name, arguments);
        }
        lists
    }

    fn add_find(&mut self, name: &str, arguments: &[String]) {
        let Ok(name) = name.replace('_', "-").parse::<Name>() else {
            return;
        };
        if let [version, options @ ..] = arguments
            && options.iter().any(|option| option == "EXACT")
            && let Ok(version) = version.parse()
        {
            self.exact.insert(name.clone(), version);
        }
        self.finds.insert(name);
    }

    /// Lists the commands and files that may ask for more, each with its place and why it could not be followed.
    pub fn not_followed(&self) -> &[String] {
        &self.not_followed
    }

    pub fn exact_version(&self, name: &Name) -> Option<&VersionReq> {
        self.exact.get(name)
    }

    pub fn has_file(&self) -> bool {
        self.has_file
    }

    /// Tells whether the project looks for a package or component of this name.
    pub fn finds(&self, name: &Name) -> bool {
        self.finds.contains(name)
    }

    /// Lists what the project looks for that a kit has only if it is asked for.
    pub fn optional_finds(&self) -> impl Iterator<Item = &Name> {
        let finds = self.finds.iter();
        finds.filter(|name| !ALWAYS_THERE.contains(&&***name))
    }

    fn wants_hip(&self) -> bool {
        let is_rocms = |name: &Name| {
            ROCM_STARTS.iter().any(|start| name.starts_with(start)) && !NOT_ROCM.contains(&&**name)
        };
        self.has_hip_language || self.finds.iter().any(is_rocms)
    }

    /// Tells whether a new project should start with this package.
    pub fn suggests(&self, name: &Name, host: Platform) -> bool {
        match Role::all().find(|role| role.usual_package() == name) {
            Some(Role::Hip) => self.wants_hip() || !self.has_file,
            Some(Role::WindowsCompiler) => host.is_windows() && self.has_file && !self.wants_hip(),
            Some(role @ (Role::Cmake | Role::Ninja)) => {
                host.is_windows() || process::find(role.tool()).is_none()
            }
            _ => self.finds(name),
        }
    }
}

impl fmt::Display for CmakeLists {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut wanted = Vec::from_iter(self.wants_hip().then_some("HIP"));
        wanted.extend(self.optional_finds().map(|name| &**name));
        match wanted.as_slice() {
            _ if !self.has_file => f.write_str("none in this folder"),
            [] => f.write_str("asks for neither HIP nor protobuf"),
            [_] | [_, _] => write!(f, "asks for {}", join_with(wanted, " and ")),
            [first @ .., last] => write!(f, "asks for {} and {last}", join(first)),
        }
    }
}

#[cfg(test)]
mod tests;
