//! Implements a team's build cache: source builds by key, in a folder, in a bucket, or on a server with GET and PUT.

mod entry;
mod key;
mod relocate;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

pub use key::shared_key;

use super::inputs::BuildInputs;
use crate::config::Location;
use crate::error::{Context, Error, Kind, Result};
use crate::fetch::{Absence, Fetcher};
use crate::model::{Digest, Name};
use crate::report::Report;
use crate::store::{self, PrefixId, Receipt, ReceiptEntry, Staging, Store};
use crate::unpack::Tree;

pub struct Cache {
    pub place: Location,
    /// It is then not asked again.
    is_down: AtomicBool,
    /// The user has been told that the bucket may be refusing what seems to be missing.
    has_noted_refusal: AtomicBool,
}

/// This build has been unpacked, and is ready to be published.
pub struct CachedBuild {
    pub staging: Staging,
    pub entries: Vec<ReceiptEntry>,
    pub key: Digest,
}

pub struct Access<'a> {
    pub store: &'a Store,
    pub fetcher: &'a Fetcher,
    pub report: &'a dyn Report,
}

impl Cache {
    pub fn at(place: Location) -> Self {
        Self {
            place,
            is_down: AtomicBool::new(false),
            has_noted_refusal: AtomicBool::new(false),
        }
    }

    /// Takes a build from the cache, or returns `None` if it has to be built. Trouble with the cache is only a warning. The
    /// caller holds the prefix's lock.
    pub fn take(
        &self,
        id: &PrefixId,
        inputs: &BuildInputs,
        access: &Access,
    ) -> Result<Option<CachedBuild>> {
        let Access { store, report, .. } = access;
        let key = match shared_key(inputs) {
            Ok(key) => key,
            Err(why) => {
                report.detail(&format!(
                    "the build cache is not asked for `{}`: {why}",
                    id.name
                ));
                return Ok(None);
            }
        };
        let place = self.entry(&id.name, key);
        let scratch = store.stage(id)?;
        let file = scratch.path().join(file_name(&id.name, key));
        if !self.download(&place, &file, access)? {
            return Ok(None);
        }

        let staging = store.stage(id)?;
        let mut index = match entry::unpack(&file, key, Tree::new(staging.path(), "", store.flush)?)
        {
            Ok(index) => index,
            Err(error) => {
                let name = &id.name;
                let words = format!(
                    "`{name}` is built here, since {place} is damaged (`--push` replaces it)"
                );
                warn(error, &words, *report)?;
                return Ok(None);
            }
        };
        if let Err(error) =
            relocate::relocate(&mut index, staging.path(), &store.prefix(id), inputs)
        {
            let words = format!(
                "`{}` is built here, since the build cache's copy does not fit this store",
                id.name
            );
            return warn(error, &words, *report).map(|()| None);
        }
        Ok(Some(CachedBuild {
            staging,
            entries: index.entries,
            key,
        }))
    }

    fn download(&self, place: &Location, file: &Path, access: &Access) -> Result<bool> {
        if self.is_down.load(Ordering::Relaxed) {
            return Ok(false);
        }
        access.report.detail(&format!("fetching {place}"));
        let outcome = match &self.place {
            Location::Path(folder) if !folder.is_dir() => Err(Error::new(format!(
                "there is no folder `{}`",
                folder.display()
            ))),
            _ => access.fetcher.take(place, file).map(|answer| {
                let noted = answer.inspect_err(|absence| self.note_refusal(absence, access.report));
                noted.is_ok()
            }),
        };
        outcome.or_else(|error| {
            if self.is_down.swap(true, Ordering::Relaxed) && error.kind() == Kind::Failure {
                return Ok(false);
            }
            let words = "the build cache cannot be read, so kitpin builds without it";
            warn(error, words, access.report).map(|()| false)
        })
    }

    /// Without this note, someone who lacks keys for the bucket would build everything and never learn why.
    fn note_refusal(&self, absence: &Absence, report: &dyn Report) {
        if absence.may_be_refusal
            && self.place.in_bucket().is_some()
            && !self.has_noted_refusal.swap(true, Ordering::Relaxed)
        {
            report.note(&format!(
                "{}; if the build cache should have it, check `AWS_ACCESS_KEY_ID` or `AWS_PROFILE`, and the rights \
                 `s3:GetObject` and `s3:ListBucket`",
                absence.words
            ));
        }
    }

    /// Uploads the prefix at `path`, if the cache lacks it or has it damaged. The result tells whether it did.
    pub fn push(
        &self,
        id: &PrefixId,
        path: &Path,
        key: Digest,
        inputs: &BuildInputs,
        access: &Access,
    ) -> Result<bool> {
        let place = self.entry(&id.name, key);
        let _lock = access.store.lock_prefix(id, access.report)?;
        match check_entry(&place, id, key, access) {
            Ok(()) => return Ok(false),
            // If the trouble is the server's, the upload meets it too.
            Err(error) if matches!(error.kind(), Kind::Failure | Kind::NewerFormat) => {}
            Err(error) => return Err(error),
        }
        let damage = store::verify(path, true)?;
        let (Some(receipt), None) = (Receipt::read(path)?, damage.first()) else {
            let error = Error::new(format!(
                "`{}` has changed since it was built",
                path.display()
            ));
            return Err(error
                .causes(damage.iter().take(3))
                .hint("run `kitpin verify --repair`"));
        };
        let scratch = access.store.stage(id)?;
        let file = scratch.path().join(file_name(&id.name, key));
        let changed = scratch.path().join("changed");
        let mut index = entry::Index::new(path, key, receipt.entries);
        relocate::make_neutral(&mut index, path, &changed, inputs)?;
        entry::pack(&index, path, &changed, &file)?;
        access.report.detail(&format!("uploading {place}"));
        access.fetcher.put(&place, &file)?;
        check_entry(&place, id, key, access).map_err(|error| {
            error
                .context("the cache took the upload, but does not give it back")
                .or_hint("check the cache's address and credentials; the server must serve with GET what it takes with PUT")
        })?;
        Ok(true)
    }

    fn entry(&self, name: &Name, key: Digest) -> Location {
        self.place.join(&file_name(name, key))
    }
}

/// Fails unless the cache gives out this build, whole. A status of 200 proves nothing, since a login page has it too.
fn check_entry(place: &Location, id: &PrefixId, key: Digest, access: &Access) -> Result<()> {
    let scratch = access.store.stage(id)?;
    let file = scratch.path().join(file_name(&id.name, key));
    let answer = access.fetcher.take(place, &file)?;
    let source = answer.map_err(|absence| Error::new(absence.words))?;
    let tree = Tree::new(&scratch.path().join("files"), "", false)?;
    entry::unpack(&file, key, tree)
        .context(|| format!("what {source} serves is not this build"))?;
    Ok(())
}

/// All entries lie in one folder, since WebDAV makes no folder by itself.
fn file_name(name: &Name, key: Digest) -> String {
    format!("{name}-{key}.tar.zst")
}

/// Turns trouble with the cache into a warning, unless it would stop a build too.
fn warn(error: Error, words: &str, report: &dyn Report) -> Result<()> {
    if !matches!(error.kind(), Kind::Failure | Kind::NewerFormat) {
        return Err(error);
    }
    report.warn(&format!("{words}: {}", error.on_one_line()));
    Ok(())
}
