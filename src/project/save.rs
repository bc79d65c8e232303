//! Writes a project's files: all are prepared and flushed first, then each takes its place with one rename. If one
//! cannot, the others go back.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{LOCK_FILE, Project, parse_lock};
use crate::error::{Context, Error, Kind, Result};
use crate::host::files;
use crate::host::pending::{self, PENDING, Pending};
use crate::host::pending_folder::PendingFolder;
use crate::kit::Output;
use crate::model::Name;
use crate::plan::{DEFAULT_KIT, Lock};
use crate::report::size;
use crate::store;
use crate::toml_file::{TomlFile, fits_limit};

impl Project {
    /// Returns the path of `.kitpin/.gitignore`, which is written once and never again.
    pub fn gitignore_path(&self) -> PathBuf {
        self.kit_folder(&Name::known(DEFAULT_KIT))
            .join(".gitignore")
    }

    /// Returns `kitpin.toml` if its meaning has changed, after the new files that it names.
    pub fn requests_output(&self) -> Vec<Output> {
        let mut outputs = Vec::new();
        for (path, text) in &self.new_files {
            outputs.push(Output::Write(self.dir.join(path), text.clone()));
        }
        if self.is_edited() {
            outputs.push(Output::Write(
                self.path().to_owned(),
                self.file.saved_form(),
            ));
        }
        outputs
    }

    /// Returns `kitpin.toml`, the lock and the list of working copies, if their meaning has changed.
    pub fn outputs(&self, lock: &Lock) -> Result<Vec<Output>> {
        let mut outputs = self.requests_output();
        outputs.extend(self.working_copies_output()?);
        if let Some(text) = self.changed_lock_text(lock)? {
            let path = self.dir.join(LOCK_FILE);
            parse_lock(&TomlFile::new(&path, &text))
                .context(|| "the new lock could not be read again, so it is not saved")?;
            outputs.push(Output::Write(path, text));
        }
        Ok(outputs)
    }

    /// Tells whether `kitpin.lock` holds this lock already.
    pub fn has_saved(&self, lock: &Lock) -> bool {
        !self.has_merged_lock && self.lock.as_ref() == Some(lock)
    }

    /// Returns `None` if the project has this lock already. One that is too large to be read again is refused.
    pub fn changed_lock_text(&self, lock: &Lock) -> Result<Option<String>> {
        if self.has_saved(lock) {
            return Ok(None);
        }
        let text = toml::to_string(lock)
            .map_err(|error| Error::new("cannot write the lock").cause(error))?;
        let header =
            "# Written by kitpin: exactly what kitpin.toml meant. Commit it, and do not edit it.\n";
        let text = format!("{header}{text}");
        if fits_limit(&text) {
            return Ok(Some(text));
        }
        let libraries = lock
            .recipes
            .values()
            .filter_map(|recipe| recipe.library.as_ref());
        let patches = libraries.flat_map(|library| &library.patch);
        let patch_bytes: usize = patches.map(|patch| patch.text.len()).sum();
        Err(too_large(Path::new(LOCK_FILE))
            .cause(format!("it holds the text of every patch, and those come to {}", size(patch_bytes as u64)))
            .hint("put a large change into an archive or a fork of the library, and name that in place of the patch"))
    }

    pub fn save(&self, outputs: &[Output], flush: bool) -> Result<()> {
        let on_disk = TomlFile::read(self.path())?.map(|file| file.text);
        if on_disk != self.saved_text && on_disk.as_ref() != Some(&self.file.text) {
            return Err(Self::changed_meanwhile());
        }
        for output in outputs {
            if let Output::Write(path, text) = output
                && path.parent() == Some(&self.dir)
                && !fits_limit(text)
            {
                return Err(
                    too_large(path).hint("make that file smaller, and run the command again")
                );
            }
        }
        let new_folders = missing_folders(outputs);
        let outcome = self.write(outputs, flush);
        for folder in new_folders.into_iter().filter(|_| outcome.is_err()) {
            // The first failure is the one to report.
            let _ = files::remove(folder);
        }
        outcome.map_err(|error| self.explain_disk_error(error, outputs))
    }

    fn write(&self, outputs: &[Output], flush: bool) -> Result<()> {
        // This file stands where `has_pending_files` looks, for as long as any other may be left anywhere.
        let marker = Pending::new(&self.dir.join(PENDING), b"")?;
        let (mut new_files, mut links, mut removals) = (Vec::new(), Vec::new(), Vec::new());
        let mut new_folders = Vec::new();
        for output in outputs {
            match output {
                Output::Folder(path, texts) => new_folders.push(PendingFolder::new(path, texts)?),
                Output::Link(..) => links.push(output),
                Output::Remove(_) => removals.push(output),
                _ => new_files.extend(output.pending_files()?),
            }
        }
        let mut old_files = Vec::new();
        for file in &new_files {
            old_files.push((file.destination().to_owned(), file.backup()?));
        }
        let folders = old_files
            .iter()
            .flat_map(|(path, _)| path.ancestors().skip(1));
        let folders = BTreeSet::from_iter(folders.filter(|folder| folder.starts_with(&self.dir)));
        let flush_all = |paths: Vec<&Path>| {
            if flush {
                store::flush_all(&paths)
            } else {
                Ok(())
            }
        };

        let in_folders = new_folders.iter().flat_map(|folder| &folder.files);
        let mut written = Vec::from_iter(new_files.iter().map(Pending::path));
        written.extend(in_folders.map(PathBuf::as_path));
        // With all the data on its way before the first flush, the disk can take many files in one write.
        if flush && cfg!(target_os = "linux") {
            for path in &written {
                files::start_write_back(fs_err::File::open(path)?.file());
            }
        }
        flush_all(written)?;
        let mut swapped = Vec::new();
        // Links are made only while some file is still old, and a removal cannot be taken back.
        let outcome = (links.into_iter().try_for_each(Output::apply))
            .and_then(|()| {
                new_folders
                    .iter()
                    .try_for_each(|folder| folder.swap().map(|()| swapped.push(folder)))
            })
            .and_then(|()| new_files.into_iter().try_for_each(Pending::commit))
            .and_then(|()| flush_all(folders.into_iter().collect()))
            .and_then(|()| removals.into_iter().try_for_each(Output::apply));
        for (path, old) in old_files {
            // If even this fails, each file is still old or new, and the next run finishes.
            let _ = match old {
                _ if outcome.is_ok() => Ok(()),
                Some(old) => old.commit(),
                None if path.is_file() => files::remove(&path),
                None => Ok(()),
            };
        }
        for folder in swapped.into_iter().filter(|_| outcome.is_err()) {
            let _ = folder.swap();
        }
        drop(new_folders);
        if self.pending_files().any(|path| path != marker.path()) {
            marker.keep();
        }
        outcome
    }

    fn explain_disk_error(&self, error: Error, outputs: &[Output]) -> Error {
        if error.kind() != Kind::DiskFull {
            return error;
        }
        let needed = size(outputs.iter().map(Output::size).sum());
        Error::new(format!(
            "the disk of the project `{}` is full",
            self.dir.display()
        ))
        .cause(&error.details().message)
        .cause(format!("its files need about {needed}"))
        .hint("free some space on that disk; what is installed is kept")
        .with_kind(Kind::DiskFull)
    }

    /// Tells whether a `save` was killed, or is under way.
    pub fn has_pending_files(&self) -> bool {
        let paths = files::children(&self.dir).unwrap_or_default();
        paths.iter().any(|path| pending::is_pending(path))
    }

    /// Lists the files that a `save` has left. Those in the project's own folder come last.
    fn pending_files(&self) -> impl Iterator<Item = PathBuf> {
        let own = walkdir::WalkDir::new(self.kit_folder(&Name::known(DEFAULT_KIT)));
        let own = own.into_iter().flatten().map(walkdir::DirEntry::into_path);
        let folders = self.cmake_folders().into_iter().rev();
        let beside = folders.flat_map(|folder| files::children(&folder).unwrap_or_default());
        let paths = own.chain(beside);
        // An entry point that was moved aside stays until a `save` after its end.
        paths.filter(|path| pending::is_pending(path) && !pending::is_running(path))
    }

    /// Clears what a killed `save` left. The caller holds the project's lock.
    pub fn sweep(&self) -> Result<()> {
        pending::clear_pending(self.pending_files())
    }
}

fn too_large(path: &Path) -> Error {
    Error::new(format!("cannot write `{}`", files::name_of(path)))
        .cause("it would be larger than the limit of 8 MiB, and kitpin could not read it again")
}

/// Lists the folders that writing these files will make.
fn missing_folders(outputs: &[Output]) -> BTreeSet<&Path> {
    let paths = outputs.iter().map(Output::path);
    let mut folders = BTreeSet::from_iter(paths.flat_map(|path| path.ancestors().skip(1)));
    folders.retain(|folder| !folder.exists());
    folders
}
