//! Mends a prefix whose store has moved, as when CI restores its cache to another path.

use super::installer::Installer;
use crate::error::{Result, if_found};
use crate::host::pending;
use crate::host::{self, files};
use crate::kit::Member;
use crate::store::{Entry, Receipt, Relocation, hash_file};
use crate::unpack::relocate::replace_in_file;

impl Installer {
    /// Relocates the files that name the old path, with no need for the archives. False if the prefix has to be
    /// installed again. The receipt changes last, so an interrupted mend is noticed too.
    pub(super) fn mend(&self, member: &Member, old: &str) -> Result<bool> {
        let prefix = self.store.prefix(&member.id);
        let new = host::slashed(&prefix);
        let Some(Receipt {
            header,
            mut entries,
        }) = Receipt::read(&prefix)?
        else {
            return Ok(false);
        };
        self.report.note(&format!(
            "{} has moved from `{old}`; relocating it",
            member.recipe
        ));
        // What a build wrote may name its needs too, which have moved with it.
        let is_built = member.recipe.is_source_build();
        let own_name = member.id.to_string();
        let (old_text, new_text) =
            match old.strip_suffix(&own_name).zip(new.strip_suffix(&own_name)) {
                Some(folders) if is_built => folders,
                _ => (old, &*new),
            };
        for entry in &mut entries {
            let Entry::File(path, record) = entry else {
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
            // A copy, so that a hard link from the old store keeps its content.
            let copy = pending::Pending::new(&path, b"")?;
            fs_err::copy(&path, copy.path())?;
            replace_in_file(copy.path(), mode, old, new)?;
            (record.size, record.blake3) = hash_file(copy.path())?;
            if self.store.flush {
                files::flush(copy.path())?;
            }
            copy.commit()?;
        }
        Receipt::new(&member.id, &new, entries, header.shared_key).write(&prefix)?;
        Ok(true)
    }
}
