//! Copies of a package's libraries that ship with a program.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use super::path_maps::{name_of_prefix, names};
use crate::error::{Error, Result};
use crate::host::files::real_path;
use crate::host::slashed;
use crate::store::{Receipt, ReceiptEntry, Relocation};
use crate::unpack::relocate::replace_in_file;

/// Where the install wrote the path of a prefix into a library, its copy gets the prefix's name in place of that path.
///
/// The first word is the prefix. Then comes the real path of each library, followed by the path of its copy.
pub fn take_store_out(words: &[OsString]) -> Result<()> {
    let [prefix, pairs @ ..] = words else {
        return Err(Error::new("no prefix is given")
            .hint("`kitpin_install_runtime` calls this program by itself"));
    };
    let prefix = Path::new(prefix);
    let Some(receipt) = Receipt::read(prefix)? else {
        return Ok(());
    };
    let (pairs, _) = pairs.as_chunks();
    let copies = BTreeMap::from_iter(pairs.iter().map(|[own, copy]| (Path::new(own), copy)));
    let name = format!("{}/{}", names::ROOT, name_of_prefix(prefix));
    let real_prefix = real_path(prefix)?;
    for entry in &receipt.entries {
        if let ReceiptEntry::File(path, record) = entry
            && let Some(mode @ Relocation::Binary(_)) = record.relocated
            && let Some(copy) = copies.get(path.under(&real_prefix).as_path())
        {
            replace_in_file(copy.as_ref(), mode, &slashed(prefix), &name)?;
        }
    }
    Ok(())
}
