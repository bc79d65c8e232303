//! An inventory says which of a prefix's entries came from which artifact, so that another prefix can take them without
//! the archive.
//!
//! The file has a line of JSON about the whole, and one with the entries. It lies beside the prefixes and is not flushed:
//! it holds its own hash, and a prefix whose inventory is gone or cut works all the same.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::receipt::{posix_path, read_first_line};
use super::{PrefixId, SCHEMA, Store};
use crate::error::Result;
use crate::host::files;
use crate::model::{Digest, RelPath};

pub(super) const FOLDER: &str = "inventories";

/// Lists all that an artifact has put into a prefix, in its archive's order.
#[derive(Clone, Debug)]
pub struct ArtifactFiles {
    /// This is the `Artifact::key` of the artifact.
    pub artifact: Digest,
    pub entries: Vec<InventoryEntry>,
}

/// Describes one entry of an archive, by its path in the prefix.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum InventoryEntry {
    Folder(#[serde(deserialize_with = "posix_path")] RelPath),
    /// The receipt says what the file holds.
    File(#[serde(deserialize_with = "posix_path")] RelPath),
    /// The layout has edited this file, and the digest is the hash of those edits.
    Edited(#[serde(deserialize_with = "posix_path")] RelPath, Digest),
    /// The prefix lacks this file, because something else has taken its path.
    Replaced(#[serde(deserialize_with = "posix_path")] RelPath),
    Link(#[serde(deserialize_with = "posix_path")] RelPath, String),
    HardLink(
        #[serde(deserialize_with = "posix_path")] RelPath,
        #[serde(deserialize_with = "posix_path")] RelPath,
    ),
}

impl InventoryEntry {
    pub fn path(&self) -> &RelPath {
        let (Self::Folder(path)
        | Self::File(path)
        | Self::Edited(path, _)
        | Self::Replaced(path)
        | Self::Link(path, _)
        | Self::HardLink(path, _)) = self;
        path
    }
}

/// This is the first line of an inventory.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Inventory {
    schema: u32,
    /// Each list holds the key of one artifact. A stored inventory may also have a list of several artifacts whose
    /// entries are mixed; those are never reused.
    #[serde(rename = "lots")]
    artifacts: Vec<Vec<Digest>>,
    /// This is the hash of the prefix's key, of `artifacts` and of the second line.
    blake3: Digest,
}

impl Inventory {
    /// Reads only the first line. The list is empty if the prefix has no inventory, or only a broken one.
    pub fn read_artifact_keys(prefix: &Path) -> Result<Vec<Digest>> {
        Ok(Self::open(prefix)?.map_or(Vec::new(), |(inventory, _)| inventory.artifacts.concat()))
    }

    /// Reads the entries of every artifact of the prefix that has this `key`. A missing or broken inventory has none.
    pub fn read_files(prefix: &Path, key: Digest) -> Result<Vec<ArtifactFiles>> {
        let (mut rest, mut files) = (Vec::new(), Vec::new());
        if let Some((inventory, mut reader)) = Self::open(prefix)?
            && reader.read_to_end(&mut rest).is_ok()
            && checksum(key, &inventory.artifacts, &rest) == inventory.blake3
            && let Ok(lists) = serde_json::from_slice::<Vec<Vec<InventoryEntry>>>(&rest)
        {
            for (keys, entries) in inventory.artifacts.into_iter().zip(lists) {
                if let [artifact] = keys[..] {
                    files.push(ArtifactFiles { artifact, entries });
                }
            }
        }
        Ok(files)
    }

    pub(super) fn open(prefix: &Path) -> Result<Option<(Self, impl Read + use<>)>> {
        match fs_err::File::open(file_of(prefix)) {
            Ok(file) if file.path().is_file() => read_first_line(file),
            _ => Ok(None),
        }
    }
}

impl Store {
    /// The caller holds the prefix's lock, and publishes it next.
    pub fn write_inventory(&self, id: &PrefixId, files: &[ArtifactFiles]) -> Result<()> {
        let entries = Vec::from_iter(files.iter().map(|own| &own.entries));
        let mut rest = serde_json::to_vec(&entries).map_err(std::io::Error::from)?;
        rest.push(b'\n');
        let artifacts = Vec::from_iter(files.iter().map(|own| vec![own.artifact]));
        let inventory = Inventory {
            schema: SCHEMA,
            blake3: checksum(id.key, &artifacts, &rest),
            artifacts,
        };
        let mut bytes = serde_json::to_vec(&inventory).map_err(std::io::Error::from)?;
        bytes.push(b'\n');
        bytes.append(&mut rest);
        fs_err::create_dir_all(self.root.join(FOLDER))?;
        Ok(fs_err::write(file_of(&self.prefix(id)), bytes)?)
    }
}

/// The inventory lies in the prefix's own store, which may be a shared one.
fn file_of(prefix: &Path) -> PathBuf {
    let store = prefix.ancestors().nth(2).unwrap_or(prefix);
    store.join(FOLDER).join(files::name_of(prefix))
}

fn checksum(key: Digest, artifacts: &[Vec<Digest>], entries: &[u8]) -> Digest {
    let mut hasher = blake3::Hasher::new();
    hasher
        .update(&Digest::of(&(key, artifacts)).0)
        .update(entries);
    Digest(hasher.finalize().into())
}
