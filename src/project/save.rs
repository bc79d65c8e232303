//! Writes a project's files: all are prepared first, then each takes its place with one rename.

use std::path::PathBuf;

use super::{LOCK_FILE, Project};
use crate::error::{Error, Result};
use crate::host::files::{self, Pending};
use crate::kit::Output;
use crate::model::Name;
use crate::plan::{DEFAULT_KIT, Lock};
use crate::toml_file::TomlFile;

/// Those outputs that differ from what is on disk.
pub fn stale(outputs: impl IntoIterator<Item = Output>) -> Vec<Output> {
    outputs
        .into_iter()
        .filter(|(path, content)| {
            std::fs::read(path).ok().as_deref() != content.as_deref().map(str::as_bytes)
        })
        .collect()
}

impl Project {
    /// `.kitpin/.gitignore`, which is written once and never again.
    pub fn landmark(&self) -> PathBuf {
        self.kit_folder(&Name::known(DEFAULT_KIT))
            .join(".gitignore")
    }

    /// `kitpin.toml` and the lock, if their meaning has changed.
    pub fn outputs(&self, lock: &Lock) -> Result<Vec<Output>> {
        let mut outputs = Vec::new();
        if self.is_edited() {
            outputs.push((self.path().to_owned(), Some(self.file.saved_form())));
        }
        if self.lock.as_ref() != Some(lock) {
            let text = toml::to_string(lock)
                .map_err(|error| Error::new("cannot write the lock").cause(error))?;
            let header = "# Written by kitpin: exactly what kitpin.toml meant. Commit it, and do not edit it.\n";
            outputs.push((self.dir.join(LOCK_FILE), Some(format!("{header}{text}"))));
        }
        Ok(outputs)
    }

    pub fn save(&self, outputs: &[Output]) -> Result<()> {
        let on_disk = TomlFile::read(self.path())?.map(|file| file.text);
        if on_disk != self.saved_text && on_disk.as_ref() != Some(&self.file.text) {
            return Err(Error::new("`kitpin.toml` changed while kitpin was working")
                .hint("run the command again; what is installed is kept"));
        }
        let folders = || outputs.iter().filter_map(|(path, _)| path.parent());
        let new_folder = folders()
            .flat_map(|folder| folder.ancestors())
            .filter(|folder| !folder.exists())
            .min_by_key(|folder| folder.iter().count());
        let prepare = |(path, content): &Output| {
            content
                .as_ref()
                .map(|text| Pending::new(path, text.as_bytes()))
                .transpose()
        };
        let pending = outputs
            .iter()
            .map(prepare)
            .collect::<Result<Vec<_>>>()
            .inspect_err(|_| drop(new_folder.map(files::remove)))?;
        for (pending, (path, _)) in pending.into_iter().zip(outputs) {
            pending.map_or_else(|| files::remove(path), Pending::commit)?;
        }
        Ok(())
    }

    /// Clears what a killed `save` left. The caller holds the project's lock.
    pub fn sweep(&self) -> Result<()> {
        let own = walkdir::WalkDir::new(self.kit_folder(&Name::known(DEFAULT_KIT)))
            .into_iter()
            .flatten()
            .map(walkdir::DirEntry::into_path);
        files::clear_pending(files::children(&self.dir)?.into_iter().chain(own))
    }
}
