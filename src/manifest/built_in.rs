//! The files of `manifests/`, which are part of the program.

use crate::model::{Name, Version};
use crate::toml_file::TomlFile;

/// `("package/version.toml", text)` and `("package/fragments/name.toml", text)`, from `build.rs`.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/manifests.rs"));

/// A manifest that has not been parsed yet.
pub struct BuiltInManifest {
    pub package: &'static str,
    pub text: &'static str,
    path: &'static str,
}

impl BuiltInManifest {
    pub fn file(&self) -> TomlFile {
        as_file(self.path, self.text)
    }
}

pub fn manifests() -> impl Iterator<Item = BuiltInManifest> {
    FILES.iter().filter_map(|(path, text)| {
        let (package, rest) = path.split_once('/')?;
        let is_fragment = rest.contains('/');
        (!is_fragment).then_some(BuiltInManifest {
            package,
            text,
            path,
        })
    })
}

pub fn is_built_in(package: &Name) -> bool {
    manifests().any(|entry| *package == *entry.package)
}

pub fn manifest(package: &Name, version: &Version) -> Option<TomlFile> {
    file(&format!("{package}/{version}.toml"))
}

/// Whether `text` occurs in a file that a release may be made of: its own manifest, or one of its package's fragments
/// and templates. Nothing is parsed.
pub fn release_may_mention(package: &Name, version: &Version, text: &str) -> bool {
    let starts = [
        format!("{package}/{version}.toml"),
        format!("{package}/fragments/"),
        format!("{package}/upstream"),
    ];
    FILES.iter().any(|(path, content)| {
        starts.iter().any(|start| path.starts_with(start)) && content.contains(text)
    })
}

/// `path` counts from `manifests/`.
pub fn file(path: &str) -> Option<TomlFile> {
    let (_, text) = FILES.iter().find(|(other, _)| *other == path)?;
    Some(as_file(path, text))
}

fn as_file(path: &str, text: &str) -> TomlFile {
    TomlFile::new(format!("manifests/{path}"), text)
}
