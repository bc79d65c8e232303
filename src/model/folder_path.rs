//! Defines the `path` of a library whose sources are a folder.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::error::{Error, Result};

/// Holds a path that counts from the folder of `kitpin.toml`, unless it is absolute. It has one spelling on every system.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct FolderPath(String);

text_type!(FolderPath, "the path of a folder");
as_text!(FolderPath, "");

impl FolderPath {
    /// Tells whether the text can only be a path, by the rules of any system. `libs/part` may also be a repository.
    pub fn is_spelt_as_one(text: &str) -> bool {
        let has_drive = matches!(text.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic());
        let first = text.split(['/', '\\']).next();
        has_drive || !text.is_empty() && matches!(first, Some("" | "." | ".." | "~"))
    }

    pub fn in_project(&self, project: &Path) -> PathBuf {
        project.join(&self.0)
    }

    /// Returns the last part of the path.
    pub fn name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }
}

impl FromStr for FolderPath {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim().replace('\\', "/");
        if text.is_empty() || text.contains("://") || text.contains(char::is_control) {
            return Err(Error::new("`path` is not the path of a folder").hint(
                "write one such as `libs/part`; an address goes under `url` or `git` instead",
            ));
        }
        // Two slashes start the name of a server on Windows.
        let slashes = text.len() - text.trim_start_matches('/').len();
        let parts = text.split('/').filter(|part| !matches!(*part, "" | "."));
        let path = "/".repeat(slashes.min(2)) + &Vec::from_iter(parts).join("/");
        Ok(Self(if path.is_empty() { ".".into() } else { path }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_has_one_spelling() {
        for (typed, stored, is_only_a_path) in [
            ("libs/part", "libs/part", false),
            ("libs\\part\\", "libs/part", false),
            ("./libs//part/", "libs/part", true),
            ("..\\part", "../part", true),
            ("./", ".", true),
            ("/srv/part", "/srv/part", true),
            ("C:\\src\\part", "C:/src/part", true),
            ("\\\\server\\src\\part", "//server/src/part", true),
        ] {
            assert_eq!(&*typed.parse::<FolderPath>().unwrap(), stored);
            assert_eq!(FolderPath::is_spelt_as_one(typed), is_only_a_path);
        }
    }
}
