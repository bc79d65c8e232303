//! What a folder's `CMakeLists.txt` asks for, as far as reading it tells.

use std::{fmt, path::Path};

use crate::host::process;
use crate::model::{Name, Platform, Role};
use crate::toml_file::read_text;

#[derive(Debug, Default)]
pub struct CmakeLists {
    has_file: bool,
    hip: bool,
    protobuf: bool,
}

impl CmakeLists {
    pub fn of(folder: &Path) -> Self {
        let Ok(Some(text)) = read_text(&folder.join("CMakeLists.txt")) else {
            return Self::default();
        };
        let mut code = String::new();
        for line in text.to_lowercase().lines() {
            code += line.split_once('#').map_or(line, |(code, _comment)| code);
            code.push('\n');
        }
        let mut lists = Self {
            has_file: true,
            ..Self::default()
        };
        for (before, arguments) in code.split(')').filter_map(|call| call.split_once('(')) {
            let words: Vec<&str> = arguments
                .split_whitespace()
                .map(|word| word.trim_matches('"'))
                .collect();
            match (before.split_whitespace().last(), words.as_slice()) {
                (Some("project"), [_, languages @ ..]) | (Some("enable_language"), languages) => {
                    lists.hip |= languages.contains(&"hip")
                }
                (Some("find_package"), ["protobuf", ..]) => lists.protobuf = true,
                (Some("find_package"), [name, ..]) => {
                    lists.hip |= ["hip", "roc", "miopen", "rccl"]
                        .iter()
                        .any(|start| name.starts_with(start))
                }
                _ => {}
            }
        }
        lists
    }

    /// Whether a new project should start with this package.
    pub fn suggests(&self, name: &Name, host: Platform) -> bool {
        match Role::all().find(|role| role.usual_package() == name) {
            Some(Role::Hip) => self.hip || !self.has_file,
            Some(Role::Protoc) => self.protobuf,
            Some(Role::WindowsCompiler) => host.is_windows() && self.has_file && !self.hip,
            Some(role @ (Role::Cmake | Role::Ninja)) => {
                host.is_windows() || process::find(role.tool()).is_none()
            }
            _ => false,
        }
    }
}

impl fmt::Display for CmakeLists {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (self.has_file, self.hip, self.protobuf) {
            (false, ..) => "none in this folder",
            (_, true, true) => "asks for HIP and protobuf",
            (_, true, false) => "asks for HIP",
            (_, false, true) => "asks for protobuf",
            (_, false, false) => "asks for neither HIP nor protobuf",
        })
    }
}
