//! The files of a prefix are read-only, because other prefixes may share them as hard links.
//!
//! Folders stay writable, so that `rm -r` can still delete a store.

use std::path::Path;

use super::{Receipt, ReceiptEntry};
use crate::error::{Result, if_found};
use crate::host::files;
use crate::parallel;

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
