//! The store's copies of kitpin itself, which the entry points of every project start as their compiler proxy.

use std::env::consts::EXE_SUFFIX;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use super::verify::{Damage, Problem};
use super::{Store, hash_file};
use crate::error::{Context, Result};
use crate::host::pending::Pending;
use crate::host::{self, files};

pub(super) const FOLDER: &str = "proxies";

impl Store {
    /// Gives the copy of the kitpin that is running, after making or repairing it if need be. With a store that cannot
    /// be written, the running program itself has to serve.
    pub fn proxy(&self) -> Result<PathBuf> {
        let (folder, own) = (self.root.join(FOLDER), host::own_content());
        // A copy keeps its original's time, so an install with nothing to do need not hash megabytes to find it.
        let stamp = |found: Metadata| Some((found.len(), found.modified().ok()?));
        let own_stamp = stamp(fs_err::metadata(own)?);
        let is_copy = |path: &PathBuf| {
            files::metadata(path).ok().and_then(stamp) == own_stamp && is_named_as_proxy(path)
        };
        let path = match files::children(&folder)?.into_iter().find(is_copy) {
            Some(copy) if files::may_run(&copy) => return Ok(copy),
            _ => folder.join(name_for(own)?),
        };
        if Damage::of_proxy(&path).is_none() {
            return Ok(path);
        }
        // The store may also be another user's, or lie on a read-only disk.
        if !self.is_writable() || files::refuses_new_files(&folder) {
            return Ok(host::own_path().to_owned());
        }
        let copy = || -> Result<()> {
            self.create()?;
            let pending = Pending::among_others(&path, &fs_err::read(own)?)?.runnable()?;
            if let Some((_, time)) = own_stamp {
                fs_err::File::options()
                    .write(true)
                    .open(pending.path())?
                    .set_modified(time)?;
            }
            if self.flush {
                files::flush(pending.path())?;
            }
            pending.commit()
        };
        copy().context(|| "cannot put the compiler proxy into the store")?;
        Ok(path)
    }

    /// Deletes a damaged file if it is one of this store's proxies.
    pub fn discard_proxy(&self, damaged: &Path) -> Result<()> {
        if damaged.parent() == Some(&self.root.join(FOLDER)) {
            files::remove(damaged)?;
        }
        Ok(())
    }
}

impl Damage {
    /// What is wrong with a proxy or an entry point, if anything is.
    pub fn of_proxy(path: &Path) -> Option<Self> {
        let problem = match files::size_of(path) {
            None => Problem::Missing,
            Some(size) if size == 0 || is_named_as_proxy(path) && !has_its_hash_as_name(path) => {
                Problem::Changed
            }
            Some(_) if !files::may_run(path) => Problem::Mode,
            Some(_) => return None,
        };
        Some(Self {
            path: host::slashed(path),
            problem,
        })
    }
}

pub(super) fn has_its_hash_as_name(path: &Path) -> bool {
    name_for(path).is_ok_and(|name| name == files::name_of(path))
}

fn is_named_as_proxy(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder.ends_with(FOLDER))
        && files::name_of(path).starts_with("kitpin-")
}

fn name_for(program: &Path) -> Result<String> {
    Ok(format!(
        "kitpin-{}{EXE_SUFFIX}",
        hash_file(program)?.1.short(24)
    ))
}
