//! What a folder's `CMakeLists.txt` asks for, as far as reading it tells.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use crate::error::{join, join_with};
use crate::host::{files, process};
use crate::model::{Name, Platform, Role, VersionReq};
use crate::toml_file::read_text;

pub const FILE: &str = "CMakeLists.txt";
const MOST_FILES: usize = 2000;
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

#[derive(Debug, Default)]
pub struct CmakeLists {
    has_file: bool,
    has_hip_language: bool,
    /// What `find_package` is called for, spelt as kitpin's names are.
    finds: BTreeSet<Name>,
    /// Those that it wants `EXACT`.
    exact: BTreeMap<Name, VersionReq>,
}

impl CmakeLists {
    /// With the subdirectories and included files that it names in plain text.
    pub fn of(folder: &Path) -> Self {
        let mut lists = Self::default();
        let (mut ahead, mut seen) = (vec![folder.join(FILE)], BTreeSet::new());
        while let Some(path) = ahead.pop() {
            if seen.len() < MOST_FILES
                && let Ok(path) = files::real_path(&path)
                && path.is_file()
                && seen.insert(path.clone())
                && let Ok(Some(text)) = read_text(&path)
            {
                lists.has_file = true;
                let named = lists.read(&text);
                ahead.extend(named.iter().map(|name| path.with_file_name(name)));
            }
        }
        lists
    }

    /// Returns the other files that it has CMake read.
    fn read(&mut self, text: &str) -> Vec<PathBuf> {
        let mut named = Vec::new();
        let code = without_comments(text);
        for (before, arguments) in code.split(')').filter_map(|call| call.split_once('(')) {
            let command = before.split_whitespace().last().unwrap_or_default();
            let words = Vec::from_iter(
                arguments
                    .split_whitespace()
                    .map(|word| word.trim_matches('"')),
            );
            match (command.to_lowercase().as_str(), words.as_slice()) {
                ("project", [_, languages @ ..]) | ("enable_language", languages) => {
                    let is_hip = |word: &&str| word.eq_ignore_ascii_case("hip");
                    self.has_hip_language |= languages.iter().any(is_hip);
                }
                ("find_package", [name, rest @ ..]) => self.add_find(name, rest),
                ("add_subdirectory", [folder, ..]) => named.push(from_here(folder).join(FILE)),
                ("include", [file, ..]) => named.push(from_here(file)),
                _ => {}
            }
        }
        named
    }

    fn add_find(&mut self, name: &str, arguments: &[&str]) {
        let Ok(name) = name.replace('_', "-").parse::<Name>() else {
            return;
        };
        if let [version, "EXACT", ..] = arguments
            && let Ok(version) = version.parse()
        {
            self.exact.insert(name.clone(), version);
        }
        self.finds.insert(name);
    }

    pub fn exact_version(&self, name: &Name) -> Option<&VersionReq> {
        self.exact.get(name)
    }

    pub fn has_file(&self) -> bool {
        self.has_file
    }

    /// Whether it looks for a package or component of this name.
    pub fn finds(&self, name: &Name) -> bool {
        self.finds.contains(name)
    }

    /// What it looks for that a kit has only if it is asked for.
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

    /// Whether a new project should start with this package.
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

/// `[[ ]]` comments too.
fn without_comments(text: &str) -> String {
    let (mut code, mut rest) = (String::new(), text);
    while let Some((before, comment)) = rest.split_once('#') {
        code += before;
        code.push('\n');
        let end = if comment.starts_with("[[") {
            "]]"
        } else {
            "\n"
        };
        rest = comment.split_once(end).map_or("", |(_, after)| after);
    }
    code + rest
}

/// Less a variable for the present folder.
fn from_here(path: &str) -> PathBuf {
    let starts = ["${CMAKE_CURRENT_SOURCE_DIR}/", "${CMAKE_CURRENT_LIST_DIR}/"];
    let below = starts.iter().find_map(|start| path.strip_prefix(start));
    below.unwrap_or(path).into()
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
