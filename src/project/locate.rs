//! Finds the line of `kitpin.toml` that an error is about.

use super::Project;
use crate::error::Error;
use crate::toml_file::TomlFile;

impl Project {
    /// Points an error at the line of `kitpin.toml` that caused it, if the user wrote that line.
    pub fn locate(&self, error: Error) -> Error {
        let Some(text) = &self.saved_text else {
            return error;
        };
        let file = TomlFile::new(&self.file.path, text);
        let Some(kit) = error.details().kit.clone() else {
            return file.locate(error);
        };
        // Only the kit's own lines and those that it inherits count. Its own `packages` replace the project's.
        let own = self.content.kits.iter().find(|(name, _)| ***name == *kit);
        let packages: &[&str] = match own {
            Some((_, own)) if own.packages.is_some() => &["kits", &kit, "packages"],
            _ => &["packages"],
        };
        let with = &["kits", &kit, "with"];
        file.locate_below(
            error,
            &[with, packages, &["kits", &kit], &["settings"], &["hosts"]],
        )
    }
}
