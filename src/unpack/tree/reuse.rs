//! Takes an artifact's files from a prefix that has them already, in place of its archive.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::PathBuf;

use cap_std::fs::Dir;

use super::{Content, Order, Tree};
use crate::error::{Context, Error, Kind, Result};
use crate::host::files;
use crate::model::RelPath;
use crate::parallel;
use crate::report::locked;
use crate::store::{FileRecord, InventoryEntry, Receipt, hash_file};
use crate::unpack::relocate::replace_in_file;

/// A prefix that hands files on.
pub struct SourcePrefix {
    pub path: PathBuf,
    pub receipt: Receipt,
    /// False for another's store, whose files are cloned or copied.
    pub may_link: bool,
    /// What takes the place of its path in these files, if not the new prefix's.
    pub replacements: BTreeMap<RelPath, String>,
}

/// One lot of a donor's, at its precedence in the new prefix.
pub struct Gift<'a> {
    pub donor: &'a SourcePrefix,
    pub precedence: u32,
    pub pieces: &'a [InventoryEntry],
}

/// A gift that could not be taken.
pub struct ReuseFailure {
    /// Its place among the gifts.
    pub gift: usize,
    pub why: Error,
}

struct Wanted<'a> {
    gift: usize,
    donor: &'a SourcePrefix,
    from: &'a Dir,
    path: &'a RelPath,
    order: Order,
    record: FileRecord,
    is_edited: bool,
}

impl Tree {
    /// Every file is hashed on its way. If any gift is spoilt, the tree is of no use.
    pub fn inherit(&self, gifts: &[Gift]) -> Result<Vec<ReuseFailure>> {
        let mut folders: BTreeMap<&PathBuf, Dir> = BTreeMap::new();
        for (gift, Gift { donor, .. }) in gifts.iter().enumerate() {
            match Dir::open_ambient_dir(&donor.path, cap_std::ambient_authority()) {
                Ok(folder) => folders.insert(&donor.path, folder),
                Err(error) => {
                    let why = error.into();
                    return Ok(vec![ReuseFailure { gift, why }]);
                }
            };
        }
        let mut wanted = Vec::new();
        for (index, gift) in gifts.iter().enumerate() {
            self.add_all_but_files(gift)?;
            wanted.extend(files_of(index, gift, &folders[&gift.donor.path]));
        }

        // Large files first and apart, so that no thread is left alone with them at the end.
        let mut large = Vec::from_iter(wanted.extract_if(.., |file| file.record.size > 1 << 20));
        large.sort_by_key(|file| Reverse(file.record.size));
        let take = |(): &mut (), file: &Wanted| match self.take(file) {
            Ok(()) => Ok(None),
            Err(why) if why.kind() == Kind::Failure => Ok(Some(ReuseFailure {
                gift: file.gift,
                why,
            })),
            Err(error) => Err(error),
        };
        let mut spoilt = Vec::new();
        for files in [large, wanted] {
            let outcomes = parallel::map(&files, parallel::cores(), || (), take)?;
            spoilt.extend(outcomes.into_iter().flatten());
        }
        Ok(spoilt)
    }

    /// Whether an entry with one of these ranks wants a path that an entry of `precedence` has.
    pub fn is_contested(&self, precedence: u32, others: &[u32]) -> bool {
        let nodes = locked(&self.nodes);
        let rivals = nodes.iter().filter(|node| others.contains(&node.order.0));
        let paths: HashSet<&RelPath> = rivals.map(|node| &node.path).collect();
        let mut own = nodes.iter().filter(|node| node.order.0 == precedence);
        own.any(|node| paths.contains(&node.path))
    }

    fn add_all_but_files(&self, gift: &Gift) -> Result<()> {
        for (piece, position) in gift.pieces.iter().zip(0..) {
            let order = (gift.precedence, position);
            match piece {
                InventoryEntry::Folder(path) => self.add_listed_folder(path.clone(), order)?,
                InventoryEntry::Link(path, target) => {
                    self.add_link(path.clone(), order, target.clone())?
                }
                InventoryEntry::HardLink(path, original) => {
                    self.add_hard_link(path.clone(), order, original.clone())?;
                }
                InventoryEntry::Replaced(_) => locked(&self.inventory).push((order, piece.clone())),
                InventoryEntry::File(_) | InventoryEntry::Edited(..) => {}
            }
        }
        Ok(())
    }

    fn take(&self, file: &Wanted) -> Result<()> {
        let Wanted { donor, path, .. } = *file;
        let mut record = file.record;
        let source = path.under(&donor.path);
        let damaged = || Error::new(format!("`{}` is damaged", source.display()));
        let found = source.symlink_metadata().map_err(|_| damaged())?;
        let has_other_mode = files::is_executable(&found) == Some(!record.executable);
        if !found.is_file() || found.len() != record.size || has_other_mode {
            return Err(damaged());
        }

        self.add_folder(&path.parent())?;
        let linked = (donor.may_link && record.relocated.is_none())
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

        let old = donor.receipt.header.relocated_to.as_deref();
        if let Some((mode, old)) = record.relocated.zip(old) {
            let replacement = donor.replacements.get(path);
            replace_in_file(&own, mode, old, replacement.unwrap_or(&self.prefix))?;
            (record.size, record.blake3) = hash_file(&own)?;
            record.relocated = replacement.is_none().then_some(mode);
        }
        let content = Content::File {
            record,
            stored,
            is_edited: file.is_edited,
        };
        self.add(path.clone(), file.order, content)
    }

    /// Returns the spare name, if the path is taken.
    fn link_from(&self, from: &Dir, path: &RelPath) -> io::Result<Option<RelPath>> {
        match from.hard_link(&**path, &self.dir, &**path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                let spare = self.temporary_name()?;
                from.hard_link(&**path, &self.dir, &*spare)?;
                Ok(Some(spare))
            }
            other => other.map(|()| None),
        }
    }

    /// The same. The copy is a clone where the file system has those.
    fn copy_from(&self, file: &Wanted) -> io::Result<Option<RelPath>> {
        let mut source = file.from.open(&**file.path)?.into_std();
        let (mut copy, stored) = self.create(file.path, file.record.executable)?;
        let bytes = io::copy(&mut source, &mut copy)?;
        if let Some(write_back) = &self.write_back {
            write_back.offer(copy, bytes);
        }
        Ok(stored)
    }
}

/// Whoever has chosen the gift has seen to it that the receipt lists them all.
fn files_of<'a>(index: usize, gift: &Gift<'a>, from: &'a Dir) -> Vec<Wanted<'a>> {
    let mut files = Vec::new();
    for (piece, position) in gift.pieces.iter().zip(0..) {
        if let InventoryEntry::File(path) | InventoryEntry::Edited(path, _) = piece
            && let Some(record) = gift.donor.receipt.file(path)
        {
            files.push(Wanted {
                gift: index,
                donor: gift.donor,
                from,
                path,
                order: (gift.precedence, position),
                record: *record,
                is_edited: matches!(piece, InventoryEntry::Edited(..)),
            });
        }
    }
    files
}
