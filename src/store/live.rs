//! Keeps the prefix and the workspace of a live build, which are the only ones that change.
//!
//! Such a prefix stays at its path, and a file in it gets a new time only with new content. So a project that uses it
//! compiles and links no more than an edit calls for.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::ownership::is_prefix_name;
use super::{BuildRecord, PrefixId, Receipt, ReceiptEntry, Staging, Store};
use crate::error::Result;
use crate::host::{self, files};

const WORKSPACE_ENDING: &str = "~work";
/// This empty file shows that a workspace is kitpin's.
const MARK: &str = ".made-by-kitpin";

/// Returns the name of the prefix whose workspace this is.
pub(super) fn workspace_owner(path: &Path) -> Option<String> {
    let name = files::name_of(path);
    let owner = name.strip_prefix('.')?.strip_suffix(WORKSPACE_ENDING)?;
    is_prefix_name(owner).then(|| owner.to_owned())
}

pub(super) fn is_workspace(path: &Path) -> bool {
    let is_empty = || path.read_dir().is_ok_and(|mut all| all.next().is_none());
    workspace_owner(path).is_some() && (path.join(MARK).is_file() || is_empty())
}

/// The mark goes last, so that the next `gc` finishes after a kill.
pub(super) fn remove_workspace(path: &Path) -> Result<()> {
    let mut children = files::children(path)?;
    children.sort_by_key(|child| (child.ends_with(MARK), child.is_dir()));
    for child in children {
        files::remove(&child)?;
    }
    files::remove(path)
}

impl Store {
    /// Returns the folder in which a live build works. The lock of its prefix covers it.
    pub fn workspace(&self, id: &PrefixId) -> PathBuf {
        let name = format!(".{id}{WORKSPACE_ENDING}");
        self.prefix(id).with_file_name(name)
    }

    /// Makes the workspace if it is missing. It is made anew if the prefix is damaged, since it may be so too.
    pub fn open_workspace(&self, id: &PrefixId, is_damaged: bool) -> Result<PathBuf> {
        let path = self.workspace(id);
        if is_damaged {
            remove_workspace(&path)?;
        }
        fs_err::create_dir_all(&path)?;
        fs_err::File::create(path.join(MARK))?;
        Ok(path)
    }

    /// Makes a live prefix hold what the staging folder does. The caller holds the prefix's lock.
    pub fn update(
        &self,
        id: &PrefixId,
        staging: Staging,
        entries: Vec<ReceiptEntry>,
        build: BuildRecord,
    ) -> Result<()> {
        let prefix = self.prefix(id);
        let Some(old) = Receipt::read(&prefix)? else {
            return self.publish(id, staging, entries, build);
        };
        let new = Receipt::new(id, &host::slashed(&prefix), entries, build);
        let is_there = |entry: &&ReceiptEntry| {
            let found = old
                .entries
                .binary_search_by_key(&entry.path(), ReceiptEntry::path);
            found.is_ok_and(|index| old.entries[index] == **entry)
                && entry.path().under(&prefix).symlink_metadata().is_ok()
        };
        let (same, changed): (Vec<_>, Vec<_>) = new.entries.iter().partition(is_there);

        // After a kill, this receipt says that the prefix is behind, and which of its files are right.
        let unfinished = BuildRecord {
            built_from: Default::default(),
            ..new.header.build.clone()
        };
        let same = same.into_iter().cloned().collect();
        write_receipt(
            &Receipt::new(id, &host::slashed(&prefix), same, unfinished),
            &prefix,
        )?;
        let wanted = new.entries.iter().map(|entry| &**entry.path());
        remove_all_but(&prefix, &wanted.chain([Receipt::FILE]).collect())?;
        for entry in changed {
            let (staged, path) = (
                entry.path().under(staging.path()),
                entry.path().under(&prefix),
            );
            if entry.file().is_some() {
                files::open_to_change(&staged)?.set_modified(SystemTime::now())?;
                files::make_read_only(&staged)?;
            }
            fs_err::create_dir_all(path.parent().unwrap_or(&path))?;
            replace(&staged, &path)?;
        }
        write_receipt(&new, &prefix)
    }
}

/// Windows replaces no file that is read-only.
fn replace(new: &Path, path: &Path) -> Result<()> {
    if cfg!(windows) && path.is_file() {
        files::make_writable(path)?;
    }
    files::rename(new, path)
}

fn write_receipt(receipt: &Receipt, prefix: &Path) -> Result<()> {
    let path = prefix.join(Receipt::FILE);
    files::make_writable(&path)?;
    receipt.write(prefix)?;
    Ok(files::make_read_only(&path)?)
}

/// The folders that become empty go too.
fn remove_all_but(prefix: &Path, wanted: &BTreeSet<&str>) -> Result<()> {
    let items = walkdir::WalkDir::new(prefix)
        .min_depth(1)
        .contents_first(true);
    for item in items.into_iter().flatten() {
        if item.file_type().is_dir() {
            let _ = std::fs::remove_dir(item.path());
        } else if !wanted.contains(&*host::slashed_in(prefix, item.path())) {
            files::remove(item.path())?;
        }
    }
    Ok(())
}
