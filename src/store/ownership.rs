//! Tells kitpin's own files from the others in `KITPIN_HOME`, which may be a folder that holds other things too.
//!
//! A name that merely looks like one of kitpin's proves nothing, so each test here also looks inside.

use std::path::{Path, PathBuf};

use super::{Header, Inventory, Receipt};
use crate::host::files::{name_of, read_start};
use crate::model::{Digest, Name, Version};

/// Every log of a source build starts with this line.
pub const LOG_HEADING: &str = "kitpin's log of a source build";

/// Tells whether the text has the form `NAME-VERSION-KEY` of a prefix's folder.
pub(super) fn is_prefix_name(text: &str) -> bool {
    let Some((package, key)) = text.rsplit_once('-') else {
        return false;
    };
    // Both the name and the version may have hyphens.
    let mut halves =
        (package.match_indices('-')).map(|(at, _)| (&package[..at], &package[at + 1..]));
    key.len() == 12
        && key.chars().all(|c| c.is_ascii_hexdigit())
        && halves.any(|(name, version)| {
            name.parse::<Name>().is_ok() && version.parse::<Version>().is_ok()
        })
}

/// A prefix has a receipt that names its folder. A user's copy of one under another name is therefore not kitpin's.
pub(super) fn is_prefix(path: &Path) -> bool {
    let name = name_of(path);
    match Header::read(path) {
        Ok(Some(header)) => header.id().to_string() == name,
        // Its receipt is damaged, or `gc` has emptied it.
        Ok(None) => is_prefix_name(&name) && path.join(Receipt::FILE).is_file(),
        Err(_) => false,
    }
}

/// A file of the cache is an archive that has the digest of its name, or one half of a download in progress.
pub(super) fn is_download(path: &Path) -> bool {
    let Ok(digest) = name_of(&path.with_extension("")).parse::<Digest>() else {
        return false;
    };
    let journal = path.with_extension("ranges");
    match path.extension() {
        _ if !path.is_file() => false,
        None => Digest::of_file(path) == Some(digest),
        Some(extension) if extension == "part" || extension == "ranges" => {
            is_empty_file(path) || starts_with(&journal, "{\"schema\":")
        }
        Some(_) => false,
    }
}

pub(super) fn is_log(path: &Path) -> bool {
    is_prefix_name(name_of(path).trim_end_matches(".log")) && starts_with(path, LOG_HEADING)
}

/// `prefix` is the folder that it describes, which need not exist.
pub(super) fn has_inventory(prefix: &Path) -> bool {
    is_prefix_name(&name_of(prefix)) && Inventory::open(prefix).is_ok_and(|found| found.is_some())
}

/// The copy of a vendor's index may hold anything, so an empty file beside it says that kitpin made it.
pub fn index_mark(copy: &Path) -> PathBuf {
    let mut name = copy.as_os_str().to_owned();
    name.push(".made-by-kitpin");
    name.into()
}

pub(super) fn is_empty_file(path: &Path) -> bool {
    path.symlink_metadata()
        .is_ok_and(|found| found.is_file() && found.len() == 0)
}

fn starts_with(path: &Path, text: &str) -> bool {
    path.is_file()
        && read_start(path, text.len() as u64).is_ok_and(|start| start == text.as_bytes())
}
