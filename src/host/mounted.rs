//! Rewrites a file that is mounted on its own, as by `docker -v`. Such a file can be written but not replaced.
//!
//! Its old and its new text are saved beside it first, and the next run repairs a file that is half one and half the
//! other. Those copies may vanish with a container, so each step also leaves a file that means the old or the new.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use super::files::{flush, name_of, real_path, remove, rename, write_all_at};
use super::observed::Observed;
use crate::error::{Context, Result, if_found};

/// TOML and JSON both ignore it at the end of a file.
const PADDING: u8 = b'\n';

pub fn is_mounted(path: &Path) -> bool {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, CWD, StatxAttributes, StatxFlags, statx};
        statx(CWD, path, AtFlags::empty(), StatxFlags::empty())
            .is_ok_and(|found| found.stx_attributes.contains(StatxAttributes::MOUNT_ROOT))
    }
    #[cfg(not(target_os = "linux"))]
    {
        let _ = path;
        false
    }
}

/// `old` and `new` are whole files in the same folder, which hold the present and the wanted text.
pub(super) fn rewrite(path: &Path, old: &Path, new: &Path) -> Result<()> {
    let file = open_locked(path)?;
    let text = fs_err::read(new)?;
    let [old_copy, new_copy] = copies_of(path);
    let outcome = (|| {
        flush(old)?;
        rename(old, &old_copy)?;
        rename(new, &new_copy)?;
        flush(path.parent().unwrap_or(path))?;
        overwrite(&file, &text).context(|| format!("cannot write `{}`", path.display()))?;
        remove(&new_copy)
    })();
    // After a failure this puts the old text back, or else leaves the copies for the next run.
    let _ = settle(&file, path);
    outcome
}

/// Repairs a file whose rewriting was cut short. One that a person has edited since stays as it is.
pub fn restore(path: &Path) -> Result<()> {
    let path = if path.observed().is_symlink() {
        real_path(path)?
    } else {
        path.to_owned()
    };
    let [old_copy, _] = copies_of(&path);
    if !old_copy.observed().exists() || !path.observed().exists() {
        return Ok(());
    }
    let restore = || settle(&open_locked(&path)?, &path);
    restore().context(|| {
        format!(
            "cannot restore `{}` from `{}`",
            path.display(),
            old_copy.display()
        )
    })
}

/// Returns the paths of the copies of the old text and of the new.
fn copies_of(path: &Path) -> [PathBuf; 2] {
    ["old", "next"].map(|which| path.with_file_name(format!(".kitpin-{which}-{}", name_of(path))))
}

/// The lock keeps a reader from repairing what a living writer is in the middle of.
fn open_locked(path: &Path) -> Result<File> {
    let file = fs_err::OpenOptions::new()
        .write(true)
        .open(path)?
        .into_file();
    // A file system may have no locks.
    let _ = file.lock();
    Ok(file)
}

fn settle(file: &File, path: &Path) -> Result<()> {
    let [old_copy, new_copy] = copies_of(path);
    // The new text's copy exists for exactly as long as the file may be half written.
    if let Some(new) = if_found(fs_err::read(&new_copy))? {
        let (old, now) = (fs_err::read(&old_copy)?, fs_err::read(path)?);
        if now != old && is_mixture(&now, &old, &new) {
            overwrite(file, &old)?;
        }
        remove(&new_copy)?;
    }
    remove(&old_copy)
}

/// A power cut may also leave a file shorter, or with zeros in it.
fn is_mixture(now: &[u8], old: &[u8], new: &[u8]) -> bool {
    let byte_of = |text: &[u8], at: usize| text.get(at).copied().unwrap_or(PADDING);
    let mut bytes = now.iter().enumerate();
    bytes.all(|(at, byte)| [byte_of(old, at), byte_of(new, at), 0].contains(byte))
}

/// The file grows before any of its text changes, so a full disk finds it with its old meaning.
fn overwrite(file: &File, text: &[u8]) -> io::Result<()> {
    let length = file.metadata()?.len();
    let mut padded = text.to_vec();
    padded.resize(text.len().max(length as usize), PADDING);
    write_all_at(file, &vec![PADDING; padded.len() - length as usize], length)?;
    write_all_at(file, &padded, 0)?;
    file.set_len(text.len() as u64)?;
    file.sync_all()
}
