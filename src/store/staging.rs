//! A prefix is put together in a hidden folder, and one rename publishes it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::ownership::is_prefix_name;
use super::{BuildRecord, Lock, PrefixId, Receipt, ReceiptEntry, Store};
use crate::error::{Result, if_found};
use crate::host::{self, files};
use crate::parallel;
use crate::report::{Report, check_interrupt};

/// From this many files on, one `syncfs` is faster than an `fsync` of each, though it also waits for other programs'
/// data.
pub const MANY_FILES: usize = 8000;

const RANDOM_LETTERS: usize = 6;
/// This word takes the place of the random letters in the name of a prefix that is being removed.
const RETIRED: &str = "old";

/// Hidden folders are named `.<prefix>~<random>`, so a leftover shows whose lock covers it.
fn owner(path: &Path) -> Option<String> {
    let name = files::name_of(path);
    let (prefix, end) = name.strip_prefix('.')?.rsplit_once('~')?;
    let is_random = end.len() == RANDOM_LETTERS && end.chars().all(|c| c.is_ascii_alphanumeric());
    ((is_random || end == RETIRED) && is_prefix_name(prefix) && path.is_dir())
        .then(|| prefix.to_owned())
}

pub(super) fn is_leftover(path: &Path) -> bool {
    owner(path).is_some()
}

/// A staging folder is deleted on drop, unless it is published.
pub struct Staging {
    folder: TempDir,
}

impl Staging {
    /// The folder lies beside the prefix, because a rename is atomic only within one file system.
    pub(super) fn beside(prefix: &Path) -> Result<Self> {
        let name = format!(".{}~", files::name_of(prefix));
        Ok(Self {
            folder: tempfile::Builder::new()
                .prefix(&name)
                .rand_bytes(RANDOM_LETTERS)
                .tempdir_in(prefix.parent().unwrap_or(prefix))?,
        })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Store {
    /// Takes the right to install a prefix, and clears what a killed holder left.
    pub fn lock_prefix(&self, id: &PrefixId, report: &dyn Report) -> Result<Lock> {
        let lock = self.lock(
            &id.to_string(),
            &format!("install {} {}", id.name, id.version),
            report,
        )?;
        for (name, path) in self.leftovers()? {
            if name == id.to_string() {
                files::remove(&path)?;
            }
        }
        Ok(lock)
    }

    /// Clears what killed commands left of any prefix. If that is nothing, it writes nothing.
    pub fn sweep(&self, report: &dyn Report) -> Result<()> {
        // Every install sweeps, even one that a stamp answers. So no stamp depends on other projects' prefixes.
        if host::observed::is_recording() {
            return Ok(());
        }
        let leftovers = self.leftovers()?;
        if leftovers.is_empty() || !self.is_writable() {
            return Ok(());
        }
        // They may be another user's, and `gc` names what cannot be removed.
        let Ok(_work) = self.begin_work(report) else {
            return Ok(());
        };
        for (name, path) in leftovers {
            if let Ok(Some(_lock)) = self.try_lock(&name) {
                let _ = files::remove(&path);
            }
        }
        Ok(())
    }

    fn leftovers(&self) -> Result<Vec<(String, PathBuf)>> {
        Ok(files::children(&self.root.join("prefixes"))?
            .into_iter()
            .filter_map(|path| Some((owner(&path)?, path)))
            .collect())
    }

    /// The caller holds the prefix's lock.
    pub fn stage(&self, id: &PrefixId) -> Result<Staging> {
        Staging::beside(&self.prefix(id))
    }

    /// Writes the receipt, flushes, makes the files read-only, and renames. A folder that is in the way is damaged, and
    /// goes.
    pub fn publish(
        &self,
        id: &PrefixId,
        staging: Staging,
        entries: Vec<ReceiptEntry>,
        build: BuildRecord,
    ) -> Result<()> {
        let prefix = self.prefix(id);
        let receipt = Receipt::new(id, &host::slashed(&prefix), entries, build);
        receipt.write(staging.path())?;
        if self.flush {
            flush(staging.path(), &receipt.entries)?;
        }
        make_read_only(staging.path(), &receipt.entries)?;
        check_interrupt()?;
        let old = prefix
            .symlink_metadata()
            .is_ok()
            .then(|| retire(&prefix))
            .transpose()?;
        files::rename(staging.path(), &prefix)?;
        if self.flush {
            files::flush(&self.root.join("prefixes"))?;
        }
        // On Windows a program of it may still run. The next install tries again.
        let _ = old.as_deref().map(files::remove);
        Ok(())
    }
}

/// Takes a prefix out of sight in one step, for which no folder has to be made. The caller removes it from there.
pub(super) fn retire(prefix: &Path) -> Result<PathBuf> {
    let hidden = prefix.with_file_name(format!(".{}~{RETIRED}", files::name_of(prefix)));
    files::remove(&hidden)?;
    files::rename(prefix, &hidden)?;
    Ok(hidden)
}

fn flush(root: &Path, entries: &[ReceiptEntry]) -> Result<()> {
    if entries.len() > MANY_FILES && files::flush_file_system(root)? {
        return Ok(());
    }
    let mut paths: Vec<PathBuf> = entries
        .iter()
        .filter(|entry| entry.file().is_some())
        .map(|entry| entry.path().under(root))
        .collect();
    let folders: BTreeSet<&str> = entries
        .iter()
        .flat_map(|entry| {
            entry
                .path()
                .match_indices('/')
                .map(|(end, _)| &entry.path()[..end])
        })
        .collect();
    paths.extend(folders.into_iter().map(|folder| root.join(folder)));
    paths.extend([root.join(Receipt::FILE), root.to_owned()]);
    flush_all(&paths)
}

/// The disk merges the flushes that wait at the same time.
pub fn flush_all(paths: &[impl AsRef<Path> + Sync]) -> Result<()> {
    // For the few files of a kit, more than eight threads cost more to start than they save.
    let threads = host::process::spare_files().min((paths.len() / 8).clamp(8, 32));
    parallel::map_with_state(
        paths,
        threads,
        || (),
        |(), path| Ok(files::flush(path.as_ref())?),
    )?;
    Ok(())
}

impl Store {
    /// kitpin 0.1 left its prefixes writable, although they share files. One that this user cannot change works as it is.
    pub fn protect(&self, prefix: &Path) {
        if self.owns(prefix)
            && !files::is_read_only(&prefix.join(Receipt::FILE))
            && self.is_writable()
            && let Ok(Some(receipt)) = Receipt::read(prefix)
        {
            let _ = make_read_only(prefix, &receipt.entries);
        }
    }
}

/// Other prefixes may share the files as hard links. Folders stay writable, so that `rm -r` can still delete a store.
/// The receipt comes last, so that its mode tells whether the whole prefix is read-only.
fn make_read_only(prefix: &Path, entries: &[ReceiptEntry]) -> Result<()> {
    let paths = Vec::from_iter(
        entries
            .iter()
            .filter(|entry| entry.file().is_some())
            .map(|entry| entry.path().under(prefix)),
    );
    let change = |path: &PathBuf| Ok(if_found(files::make_read_only(path))?);
    parallel::map(&paths, change)?;
    Ok(files::make_read_only(&prefix.join(Receipt::FILE))?)
}
