//! Copies of a package's libraries that ship with a program.

use std::path::Path;

use super::path_maps::{name_of_prefix, names};
use crate::error::Result;
use crate::host::slashed;
use crate::store::{Receipt, ReceiptEntry, Relocation};
use crate::unpack::relocate::replace_in_file;

/// `copies` has files from the `lib` of `prefix`. Those into which the install wrote the prefix's path get its name.
pub fn take_store_out(prefix: &Path, copies: &Path) -> Result<()> {
    let Some(receipt) = Receipt::read(prefix)? else {
        return Ok(());
    };
    let name = format!("{}/{}", names::ROOT, name_of_prefix(prefix));
    for entry in &receipt.entries {
        if let ReceiptEntry::File(path, record) = entry
            && let Some(mode @ Relocation::Binary(_)) = record.relocated
            && let Ok(below) = path.under(Path::new("")).strip_prefix("lib")
            && copies.join(below).is_file()
        {
            replace_in_file(&copies.join(below), mode, &slashed(prefix), &name)?;
        }
    }
    Ok(())
}
