//! Takes an artifact's files from a prefix that has them already, in place of its archive.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use cap_std::fs::Dir;

use super::{Content, Order, Tree};
use crate::error::{Context, Error, Kind, Result};
use crate::host::files;
use crate::model::RelPath;
use crate::parallel;
use crate::report::locked;
use crate::store::{FileRecord, InventoryEntry, Receipt, hash_file};
use crate::unpack::precedence_at;
use crate::unpack::relocate::replace_in_file;

/// Describes an installed prefix from which a new one takes files.
pub struct SourcePrefix {
    pub path: PathBuf,
    pub receipt: Receipt,
    /// This is false for a prefix of a shared store, whose files are cloned or copied instead.
    pub may_link: bool,
}

/// Describes an artifact whose files come from an installed prefix.
#[derive(Clone)]
pub struct ReusedArtifact {
    /// This is the artifact's place in the new recipe's list.
    pub index: usize,
    pub source: Arc<SourcePrefix>,
    /// The source's receipt lists every file among these.
    pub entries: Arc<[InventoryEntry]>,
}

struct ReusedFile<'a> {
    artifact: &'a ReusedArtifact,
    from: &'a Dir,
    path: &'a RelPath,
    order: Order,
    record: FileRecord,
    is_edited: bool,
}

impl Tree {
    /// Links and hashes the files of these artifacts, and returns an error for the index of each one that is damaged.
    /// The tree must be discarded if there are any.
    pub fn reuse(&self, artifacts: &[ReusedArtifact]) -> Result<BTreeMap<usize, Error>> {
        let mut folders = BTreeMap::new();
        for ReusedArtifact { index, source, .. } in artifacts {
            match Dir::open_ambient_dir(&source.path, cap_std::ambient_authority()) {
                Ok(folder) => folders.insert(&source.path, folder),
                Err(error) => return Ok(BTreeMap::from([(*index, error.into())])),
            };
        }
        let mut files = Vec::new();
        for artifact in artifacts {
            self.add_entries(artifact, &folders[&artifact.source.path], &mut files)?;
        }

        // Large files go first and in a pass of their own, so that no thread is left alone with them at the end.
        let mut large = Vec::from_iter(files.extract_if(.., |file| file.record.size > 1 << 20));
        large.sort_by_key(|file| Reverse(file.record.size));
        let add = |file: &ReusedFile| match self.add_reused_file(file) {
            Err(error) if error.kind() == Kind::Failure => Ok(Some((file.artifact.index, error))),
            outcome => outcome.map(|()| None),
        };
        let mut damaged = BTreeMap::new();
        for files in [large, files] {
            let outcomes = parallel::map(&files, add)?;
            damaged.extend(outcomes.into_iter().flatten());
        }
        Ok(damaged)
    }

    /// Adds the artifact's folders and links at once, and appends its files to `files`, to be linked in parallel.
    fn add_entries<'a>(
        &self,
        artifact: &'a ReusedArtifact,
        from: &'a Dir,
        files: &mut Vec<ReusedFile<'a>>,
    ) -> Result<()> {
        use InventoryEntry::{Edited, File, Folder, HardLink, Link, Replaced};
        for (entry, position) in artifact.entries.iter().zip(0..) {
            let order = (precedence_at(artifact.index), position);
            match entry {
                Folder(path) => self.add_listed_folder(path.clone(), order)?,
                Link(path, target) => self.add_link(path.clone(), order, target.clone())?,
                HardLink(path, to) => self.add_hard_link(path.clone(), order, to.clone())?,
                Replaced(_) => locked(&self.inventory).push((order, entry.clone())),
                File(path) | Edited(path, _) => {
                    files.extend(artifact.source.receipt.file(path).map(|record| ReusedFile {
                        artifact,
                        from,
                        path,
                        order,
                        record: *record,
                        is_edited: matches!(entry, Edited(..)),
                    }));
                }
            }
        }
        Ok(())
    }

    fn add_reused_file(&self, file: &ReusedFile) -> Result<()> {
        let (prefix, path) = (&file.artifact.source, file.path);
        let mut record = file.record;
        let source = path.under(&prefix.path);
        let damaged = || Error::new(format!("`{}` is damaged", source.display()));
        let found = source.symlink_metadata().map_err(|_| damaged())?;
        let has_other_mode = files::is_executable(&found) == Some(!record.executable);
        if !found.is_file() || found.len() != record.size || has_other_mode {
            return Err(damaged());
        }

        self.add_folder(&path.parent())?;
        let linked = (prefix.may_link && record.relocated.is_none())
            .then(|| self.link_from(file.from, path))
            .and_then(Result::ok);
        let stored = match linked {
            Some(stored) => stored,
            None => self.copy_from(file).context(self.failed(path))?,
        };
        // The new name is hashed, so what is checked is what is kept.
        let own = stored.as_ref().unwrap_or(path).under(&self.root);
        if hash_file(&own)? != (record.size, record.blake3) {
            return Err(damaged());
        }

        let old = prefix.receipt.header.relocated_to.as_deref();
        if let Some((mode, old)) = record.relocated.zip(old) {
            replace_in_file(&own, mode, old, &self.prefix)?;
            (record.size, record.blake3) = hash_file(&own)?;
        }
        let content = Content::File {
            record,
            stored,
            is_edited: file.is_edited,
        };
        self.add(path.clone(), file.order, content)
    }

    /// Returns the temporary name, if the path is taken.
    fn link_from(&self, from: &Dir, path: &RelPath) -> io::Result<Option<RelPath>> {
        match from.hard_link(&**path, &self.dir, &**path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                let temporary = self.temporary_name()?;
                from.hard_link(&**path, &self.dir, &*temporary)?;
                Ok(Some(temporary))
            }
            other => other.map(|()| None),
        }
    }

    /// Copies the file, as a clone where the file system has those. Returns the temporary name, if the path is taken.
    fn copy_from(&self, file: &ReusedFile) -> io::Result<Option<RelPath>> {
        let mut source = file.from.open(&**file.path)?.into_std();
        let (mut copy, stored) = self.create(file.path, file.record.executable)?;
        let bytes = io::copy(&mut source, &mut copy)?;
        if let Some(write_back) = &self.write_back {
            write_back.offer(copy, bytes);
        }
        Ok(stored)
    }
}
