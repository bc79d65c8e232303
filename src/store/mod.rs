//! The store is `KITPIN_HOME`. It holds prefixes, cached archives, locks and the record of who uses them.

mod first_download;
mod gc;
mod installed_files;
mod inventory;
pub mod jobs;
mod licences;
mod live;
mod lock;
mod ownership;
mod proxy;
mod receipt;
mod roots;
mod staging;
pub mod stamps;
mod usage;
mod verify;

use std::fmt;
use std::path::{Path, PathBuf};

pub use first_download::FirstDownload;
pub use gc::{Collection, Garbage, Item, Kept};
pub use inventory::{ArtifactFiles, Inventory, InventoryEntry};
pub use lock::Lock;
pub use ownership::{LOG_HEADING, index_mark};
pub use receipt::{BuildRecord, FileRecord, Header, Receipt, ReceiptEntry, Relocation, hash_file};
pub use roots::Uses;
use serde::{Deserialize, Serialize};
pub use staging::{MANY_FILES, Staging, flush_all};
pub use usage::shared_bytes;
pub use verify::{Damage, verify};

use crate::error::{Context, Error, Kind, Result};
use crate::host::pending::Pending;
use crate::host::{self, files};
use crate::model::{Artifact, Digest, Name, Version};
use crate::report::size;
use crate::toml_file::TomlFile;

/// This is the version of the store's layout, receipts and roots. It is part of every key.
pub const SCHEMA: u32 = 1;

#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
    shared: Vec<PathBuf>,
    /// This says whether a prefix is flushed to disk before it is published.
    pub flush: bool,
}

#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct PrefixId {
    pub name: Name,
    pub version: Version,
    pub key: Digest,
}

/// Writes the prefix's folder name. The receipt holds the whole key.
impl fmt::Display for PrefixId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}-{}", self.name, self.version, self.key.short(12))
    }
}

#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Presence {
    Ready,
    /// There is no folder, or only one without a receipt.
    Absent,
    /// The prefix was installed under this other path, which some of its files still name.
    Moved(String),
}

impl Store {
    pub fn open(root: PathBuf, shared: &[PathBuf]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Marker {}

        if let Some(marker) = TomlFile::read(&root.join("store.toml"))? {
            marker.parse::<Marker>(SCHEMA)?;
        }
        let shared = shared
            .iter()
            .map(|store| files::real_path(store))
            .collect::<Result<_>>()?;
        Ok(Self {
            root,
            shared,
            flush: !host::switch("KITPIN_NO_SYNC"),
        })
    }

    /// Makes the store's folders. Nothing calls this when all is installed.
    pub fn create(&self) -> Result<()> {
        host::observed::forbid_while_recording()?;
        let create = || -> Result<()> {
            for folder in ["prefixes", "cache", "locks", "roots"] {
                fs_err::create_dir_all(self.root.join(folder))?;
            }
            let marker = self.root.join("store.toml");
            // The marker is written in place, because an empty one, as a kill may leave it, reads as this version too.
            if !marker.metadata().is_ok_and(|found| found.len() > 0) {
                fs_err::write(marker, format!("schema = {SCHEMA}\n"))?;
            }
            Ok(())
        };
        create().context(|| format!("cannot write to the store `{}`", self.root.display()))
    }

    /// Returns false for a store that has been made read-only, even if this user could override that.
    pub fn is_writable(&self) -> bool {
        !(cfg!(unix) && files::is_read_only(&self.root))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Returns where this store keeps, or would keep, a prefix.
    pub fn prefix(&self, id: &PrefixId) -> PathBuf {
        self.root.join("prefixes").join(id.to_string())
    }

    /// Lists the folders that hold prefixes: this store's, then the shared ones'.
    pub fn prefix_folders(&self) -> impl Iterator<Item = PathBuf> {
        std::iter::once(&self.root)
            .chain(&self.shared)
            .map(|store| store.join("prefixes"))
    }

    /// Finds a prefix for a kit: in this store, or else in a shared one that has it ready.
    pub fn locate(&self, id: &PrefixId) -> Result<(PathBuf, Presence)> {
        let own = self.prefix(id);
        let presence = Self::presence(&own, id)?;
        if presence != Presence::Ready {
            let mut shared = self
                .prefix_folders()
                .skip(1)
                .map(|folder| folder.join(id.to_string()));
            if let Some(path) = shared
                .find(|path| Self::presence(path, id).is_ok_and(|found| found == Presence::Ready))
            {
                return Ok((path, Presence::Ready));
            }
        }
        Ok((own, presence))
    }

    fn presence(path: &Path, id: &PrefixId) -> Result<Presence> {
        Ok(match Header::read(path)? {
            None => Presence::Absent,
            Some(header) if header.key != id.key => {
                return Err(Error::new(format!(
                    "`{}` holds a different package build than its name says",
                    path.display()
                ))
                .hint("delete that folder, then run `kitpin install`"));
            }
            Some(header) => match header.relocated_to {
                Some(old) if old != host::slashed(path) => Presence::Moved(old),
                _ => Presence::Ready,
            },
        })
    }

    /// Lists every prefix of this store and the shared ones.
    pub fn installed(&self) -> Result<Vec<(PathBuf, Header)>> {
        let mut found = Vec::new();
        for folder in self.prefix_folders() {
            for path in files::children(&folder)? {
                if !staging::is_leftover(&path) {
                    found.extend(Header::read(&path)?.map(|header| (path, header)));
                }
            }
        }
        Ok(found)
    }

    /// Lists the prefixes of one package. Those that cannot be read are left out.
    pub fn installed_of(&self, name: &Name) -> Vec<(PathBuf, Header)> {
        let mut found = Vec::new();
        for folder in self.prefix_folders() {
            for path in files::children(&folder).unwrap_or_default() {
                if files::name_of(&path).starts_with(&format!("{name}-"))
                    && let Ok(Some(header)) = Header::read(&path)
                    && header.name == *name
                {
                    found.push((path, header));
                }
            }
        }
        found
    }

    /// Returns false for a prefix of a shared store.
    pub fn owns(&self, prefix: &Path) -> bool {
        prefix.parent() == Some(&self.root.join("prefixes"))
    }

    /// Writes a small file that must not come back empty after a power cut.
    fn write_record(&self, path: &Path, content: &[u8]) -> Result<()> {
        let pending = Pending::among_others(path, content)?;
        if self.flush {
            files::flush(pending.path())?;
        }
        pending.commit()
    }

    fn write_toml_record(&self, path: &Path, record: &impl Serialize) -> Result<()> {
        let text = toml::to_string(record).map_err(std::io::Error::other)?;
        self.write_record(path, text.as_bytes())
    }

    pub fn cached(&self, digest: &Digest) -> PathBuf {
        self.root.join("cache").join(digest.to_string())
    }

    pub fn has_archive(&self, artifact: &Artifact) -> bool {
        artifact
            .known_digest()
            .is_some_and(|digest| self.cached(&digest).exists())
    }

    /// Returns the path of the last copy of an index, by the digest of its address.
    pub fn index(&self, address: &Digest) -> PathBuf {
        self.root.join("indexes").join(address.to_string())
    }

    pub fn log(&self, id: &PrefixId) -> PathBuf {
        self.root.join("logs").join(format!("{id}.log"))
    }

    pub fn free_space(&self) -> Option<u64> {
        let mut folders = self.root.ancestors();
        folders.find_map(|folder| fs4::available_space(folder).ok())
    }

    /// Refuses to start on `needed` more bytes if the disk cannot hold them.
    pub fn check_space(&self, needed: u64) -> Result<()> {
        match self.free_space() {
            Some(free) if free < needed => Err(Error::new(format!(
                "not enough free space in `{}`",
                self.root.display()
            ))
            .cause(format!(
                "{} is needed, and {} is free",
                size(needed),
                size(free)
            ))
            .hint("free some space (`kitpin gc`), or set `KITPIN_HOME` to a larger disk")
            .with_kind(Kind::DiskFull)),
            _ => Ok(()),
        }
    }
}
