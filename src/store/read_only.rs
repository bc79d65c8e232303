//! The files of a prefix are read-only, because other prefixes may share them as hard links.
//!
//! Folders stay writable, so that `rm -r` can still delete a store.

use std::path::Path;

use super::{Receipt, ReceiptEntry, Store};
use crate::error::{Result, if_found};
use crate::host::files;
use crate::parallel;

/// The receipt comes last, so that its mode tells whether the whole prefix is read-only.
pub(super) fn make_read_only(prefix: &Path, entries: &[ReceiptEntry]) -> Result<()> {
    let change = |(): &mut (), entry: &ReceiptEntry| {
        if entry.file().is_some() {
            if_found(files::make_read_only(&entry.path().under(prefix)))?;
        }
        Ok(())
    };
    parallel::map(entries, parallel::cores(), || (), change)?;
    Ok(files::make_read_only(&prefix.join(Receipt::FILE))?)
}

impl Store {
    /// kitpin 0.1 left its prefixes writable. One that this user cannot change works as it is.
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
