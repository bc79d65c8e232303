//! Relocates a prefix whose store has moved, as when CI restores its cache to another path.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use super::installer::Installer;
use crate::error::{Result, if_found};
use crate::host::pending;
use crate::host::{self, files};
use crate::kit::Member;
use crate::store::{self, Receipt, ReceiptEntry, Relocation, hash_file};
use crate::unpack::relocate::replace_in_file;

/// Relocates the files that name the old path, with no need for the archives. Returns false if the prefix has to be
/// installed again.
///
/// The new files are made first, and the new receipt last. From then on any run can put them in their places.
pub(super) fn relocate(installer: &Installer, member: &Member) -> Result<bool> {
    let prefix = installer.store.prefix(&member.id);
    let new = host::slashed(&prefix);
    // Afterwards the new receipt says that all is read-only.
    installer.store.protect(&prefix);
    take_prepared(&prefix)?;
    let Some(Receipt {
        header,
        mut entries,
    }) = Receipt::read(&prefix)?
    else {
        return Ok(false);
    };
    let Some(old) = header.relocated_to.as_deref().filter(|old| *old != new) else {
        return Ok(true);
    };
    installer.report.note(&format!(
        "{} has moved from `{old}`; relocating it",
        member.recipe
    ));
    // What a build wrote may name its needs too, which have moved with it.
    let is_built = member.recipe.is_source_build();
    let own_name = member.id.to_string();
    let (old_text, new_text) = match old.strip_suffix(&own_name).zip(new.strip_suffix(&own_name)) {
        Some(folders) if is_built => folders,
        _ => (old, &*new),
    };
    for (index, entry) in entries.iter_mut().enumerate() {
        let ReceiptEntry::File(path, record) = entry else {
            continue;
        };
        let (mode, old, new) = match record.relocated {
            None => continue,
            Some(Relocation::Text) => (Relocation::Text, old_text, new_text),
            Some(Relocation::Compiled) => return Ok(false),
            Some(mode) => (mode, old, &*new),
        };
        let path = path.under(&prefix);
        if if_found(hash_file(&path))? != Some((record.size, record.blake3)) {
            return Ok(false);
        }
        // The change is made in a copy, so that a hard link from the old store keeps its content.
        let copy = prepared(&prefix, index);
        fs_err::copy(&path, &copy)?;
        files::make_writable(&copy)?;
        replace_in_file(&copy, mode, old, new)?;
        (record.size, record.blake3) = hash_file(&copy)?;
        if installer.store.flush {
            files::flush(&copy)?;
        }
    }
    let receipt = prepared(&prefix, "receipt");
    Receipt::new(&member.id, &new, entries, header.build).write_as(&receipt)?;
    if installer.store.flush {
        store::flush_all(&[&receipt, &prefix])?;
    }
    take_prepared(&prefix)?;
    Ok(true)
}

/// Returns the temporary path of the new file for an entry of the receipt.
fn prepared(prefix: &Path, index: impl Display) -> PathBuf {
    prefix.join(format!("{}moved-{index}", pending::PENDING))
}

/// Finishes a relocation that has its new receipt, and clears one that has none.
fn take_prepared(prefix: &Path) -> Result<()> {
    let receipt_file = prepared(prefix, "receipt");
    if let Some(receipt) = Receipt::read_from(&receipt_file)? {
        for (index, entry) in receipt.entries.iter().enumerate() {
            let copy = prepared(prefix, index);
            if entry
                .file()
                .is_some_and(|record| record.relocated.is_some())
                && copy.exists()
            {
                put_in_place(&copy, &entry.path().under(prefix))?;
            }
        }
        put_in_place(&receipt_file, &prefix.join(Receipt::FILE))?;
    }
    pending::clear_pending(files::children(prefix)?)
}

fn put_in_place(prepared: &Path, path: &Path) -> Result<()> {
    // Windows does not replace a file that is read-only.
    if cfg!(windows) {
        files::make_writable(path)?;
    }
    files::make_read_only(prepared)?;
    files::rename(prepared, path)
}
