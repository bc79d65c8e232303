//! Writes a project's files: all are prepared first, then each takes its place with one rename.

use std::path::{Path, PathBuf};

use super::{LOCK_FILE, Project};
use crate::error::{Error, Result};
use crate::host::files;
use crate::host::pending;
use crate::kit::Output;
use crate::model::Name;
use crate::plan::{DEFAULT_KIT, Lock};
use crate::toml_file::TomlFile;

impl Project {
    /// `.kitpin/.gitignore`, which is written once and never again.
    pub fn landmark(&self) -> PathBuf {
        self.kit_folder(&Name::known(DEFAULT_KIT))
            .join(".gitignore")
    }

    /// `kitpin.toml`, if its meaning has changed.
    pub fn requests_output(&self) -> Option<Output> {
        let write = || Output::Write(self.path().to_owned(), self.file.saved_form());
        self.is_edited().then(write)
    }

    /// `kitpin.toml` and the lock, if their meaning has changed.
    pub fn outputs(&self, lock: &Lock) -> Result<Vec<Output>> {
        let mut outputs = Vec::from_iter(self.requests_output());
        if self.lock.as_ref() != Some(lock) {
            let text = toml::to_string(lock)
                .map_err(|error| Error::new("cannot write the lock").cause(error))?;
            let header = "# Written by kitpin: exactly what kitpin.toml meant. Commit it, and do not edit it.\n";
            outputs.push(Output::Write(
                self.dir.join(LOCK_FILE),
                format!("{header}{text}"),
            ));
        }
        Ok(outputs)
    }

    pub fn save(&self, outputs: &[Output]) -> Result<()> {
        let on_disk = TomlFile::read(self.path())?.map(|file| file.text);
        if on_disk != self.saved_text && on_disk.as_ref() != Some(&self.file.text) {
            return Err(Self::changed_meanwhile());
        }
        let new_folder = topmost_new_folder(outputs);
        let prepared: Result<Vec<_>> = outputs.iter().map(Output::prepare).collect();
        if let (Err(_), Some(folder)) = (&prepared, new_folder) {
            // The first failure is the one to report.
            let _ = files::remove(folder);
        }
        for step in prepared? {
            step.commit()?;
        }
        Ok(())
    }

    /// Clears what a killed `save` left. The caller holds the project's lock.
    pub fn sweep(&self) -> Result<()> {
        let own = walkdir::WalkDir::new(self.kit_folder(&Name::known(DEFAULT_KIT)))
            .into_iter()
            .flatten()
            .map(walkdir::DirEntry::into_path);
        pending::clear_pending(files::children(&self.dir)?.into_iter().chain(own))
    }
}

fn topmost_new_folder(outputs: &[Output]) -> Option<&Path> {
    let folders = outputs
        .iter()
        .flat_map(|output| output.path().ancestors().skip(1));
    folders
        .filter(|folder| !folder.exists())
        .min_by_key(|folder| folder.iter().count())
}
