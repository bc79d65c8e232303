//! Unpacks a library's sources to be looked at, before any plan has that library.

use std::path::PathBuf;

use super::installer::Installer;
use super::reuse::ReusePlan;
use super::schedule::{ArchiveSet, unpack_all};
use crate::error::{Error, Result};
use crate::host::files::real_path;
use crate::model::origin::SOURCES;
use crate::model::{ArchiveDigest, Artifact, Digest, Layout, Name};
use crate::store::{Lock, PrefixId, Staging};

/// The sources are deleted when this is dropped.
pub struct UnpackedLibrary {
    pub top: PathBuf,
    pub sha256: Digest,
    /// This is the archive itself, in the store's cache.
    pub archive: PathBuf,
    _staging: Staging,
    /// These keep `gc` and other commands from clearing the folder away.
    _locks: [Lock; 2],
}

impl UnpackedLibrary {
    /// Gets the archive into the cache, and returns it with the digest that it has.
    pub fn download(installer: &Installer, mut artifact: Artifact) -> Result<Artifact> {
        let _work = installer.store.begin_work(&*installer.report)?;
        installer
            .fetcher()?
            .download_all(&[&artifact], &artifact.file_name(), |_| Ok(()))?;
        if let Some(address) = artifact.pending_address()
            && let Some(record) = installer.store.first_download(&address)?
        {
            artifact.sha256 = ArchiveDigest::Known(record.sha256);
        }
        Ok(artifact)
    }

    /// `artifact` is what [`Self::download`] has returned. One archive can be open only once at a time.
    pub fn of(installer: &Installer, artifact: Artifact) -> Result<Self> {
        let Installer { store, report, .. } = installer;
        let sha256 = artifact.download_key();
        let set = ArchiveSet {
            id: PrefixId {
                name: Name::known("sources"),
                version: "0".parse()?,
                key: sha256,
            },
            artifacts: vec![artifact],
            is_published: false,
            reuse: ReusePlan::default(),
        };
        let work = store.begin_work(&**report)?;
        let lock = store.lock_prefix(&set.id, &**report)?;
        let unpacked = unpack_all(installer, &installer.fetcher()?, &[set])?.pop();
        let unpacked = unpacked.ok_or_else(|| Error::new("its archive gave no folder"))?;
        unpacked.tree.finish(&Layout::default())?;
        Ok(Self {
            top: real_path(&unpacked.staging.path().join(SOURCES))?,
            sha256,
            archive: store.cached(&sha256),
            _staging: unpacked.staging,
            _locks: [lock, work],
        })
    }
}
