//! A receipt says what a prefix held when it was published: a line of JSON about the whole, then one for each file.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{PrefixId, SCHEMA};
use crate::error::{Error, Result, if_found};
use crate::host::observed::{self, Question, note};
use crate::host::pending;
use crate::model::{BuildType, Digest, Name, RelPath, Version, check_schema, is_default};

#[derive(Clone, Debug)]
pub struct Receipt {
    pub header: Header,
    /// The entries are sorted by path.
    pub entries: Vec<ReceiptEntry>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Header {
    schema: u32,
    pub name: Name,
    pub version: Version,
    pub key: Digest,
    pub entries: usize,
    pub bytes: u64,
    /// This is the path that relocated files name, if there are any.
    pub relocated_to: Option<String>,
    #[serde(flatten)]
    pub build: BuildRecord,
}

/// Holds what a receipt says about a source build. A prefix that was only unpacked has the default.
#[serde_with::apply(_ => #[serde(skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct BuildRecord {
    /// This is the version of the builder that made it. kitpin 0.1 did not record one, which reads as 0.
    pub builder: u32,
    /// These are the folder names of the prefixes that the build saw. Its programs and shared libraries may load from
    /// those.
    pub needs: Vec<String>,
    /// This is the build's key in a build cache, if other machines may use it.
    pub shared_key: Option<Digest>,
    /// For a live build, this is the key of the sources from which the files of each build type were made.
    pub built_from: BTreeMap<BuildType, Digest>,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ReceiptEntry {
    File(
        #[serde(deserialize_with = "posix_path")] RelPath,
        FileRecord,
    ),
    Link(#[serde(deserialize_with = "posix_path")] RelPath, String),
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub struct FileRecord {
    pub size: u64,
    pub blake3: Digest,
    #[serde(default, skip_serializing_if = "is_default")]
    pub executable: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub relocated: Option<Relocation>,
}

/// Says how a file names its prefix.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Relocation {
    Text,
    /// The path stands in C strings, with room for a path of this many bytes.
    Binary(usize),
    /// A source build has compiled it in, so only another build can change it.
    Compiled,
}

/// On Linux a backslash can be part of a name.
pub(super) fn posix_path<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<RelPath, D::Error> {
    RelPath::posix(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}

impl ReceiptEntry {
    pub fn path(&self) -> &RelPath {
        let (Self::File(path, _) | Self::Link(path, _)) = self;
        path
    }

    pub fn file(&self) -> Option<&FileRecord> {
        match self {
            Self::File(_, record) => Some(record),
            Self::Link(..) => None,
        }
    }
}

impl Header {
    pub fn id(&self) -> PrefixId {
        PrefixId {
            name: self.name.clone(),
            version: self.version.clone(),
            key: self.key,
        }
    }

    /// Returns `None` if there is no receipt, or only a broken one.
    pub fn read(prefix: &Path) -> Result<Option<Self>> {
        Ok(Self::open(&prefix.join(Receipt::FILE))?.map(|(header, _)| header))
    }

    fn open(path: &Path) -> Result<Option<(Self, impl BufRead + use<>)>> {
        match if_found(fs_err::File::open(note(Question::FirstLine, path)))? {
            Some(file) => read_first_line(file),
            None => Ok(None),
        }
    }
}

/// Parses the line of JSON with which a receipt or an inventory starts, and returns the rest unread. A broken line
/// gives `None`, and a newer schema gives an error.
pub(super) fn read_first_line<T: DeserializeOwned>(
    file: fs_err::File,
) -> Result<Option<(T, BufReader<fs_err::File>)>> {
    let (mut reader, mut line) = (BufReader::new(file), Vec::new());
    reader.read_until(b'\n', &mut line)?;
    let value: serde_json::Value = serde_json::from_slice(&line).unwrap_or_default();
    let schema = value["schema"].as_u64().unwrap_or(SCHEMA.into());
    check_schema(reader.get_ref().path(), schema, SCHEMA)?;
    Ok(T::deserialize(value).ok().map(|first| (first, reader)))
}

impl Receipt {
    pub const FILE: &str = ".kitpin-receipt";

    /// `path` is where the prefix will stand.
    pub fn new(
        id: &PrefixId,
        path: &str,
        mut entries: Vec<ReceiptEntry>,
        build: BuildRecord,
    ) -> Self {
        entries.sort_by(|a, b| a.path().cmp(b.path()));
        let files = || entries.iter().filter_map(ReceiptEntry::file);
        let header = Header {
            schema: SCHEMA,
            name: id.name.clone(),
            version: id.version.clone(),
            key: id.key,
            entries: entries.len(),
            bytes: files().map(|file| file.size).sum(),
            relocated_to: files()
                .any(|file| file.relocated.is_some())
                .then(|| path.to_owned()),
            build,
        };
        Self { header, entries }
    }

    /// Returns `None` if there is no receipt, or only a broken one.
    pub fn read(prefix: &Path) -> Result<Option<Self>> {
        Self::read_from(&prefix.join(Self::FILE))
    }

    pub fn read_from(file: &Path) -> Result<Option<Self>> {
        let Some((header, mut reader)) = Header::open(note(Question::Content, file))? else {
            return Ok(None);
        };
        let mut rest = Vec::new();
        reader.read_to_end(&mut rest)?;
        let entries: Option<Vec<ReceiptEntry>> = serde_json::Deserializer::from_slice(&rest)
            .into_iter()
            .map(Result::ok)
            .collect();
        Ok(entries
            .filter(|entries| entries.len() == header.entries)
            .map(|entries| Self { header, entries }))
    }

    pub fn file(&self, path: &RelPath) -> Option<&FileRecord> {
        let found = self.entries.binary_search_by_key(&path, ReceiptEntry::path);
        self.entries[found.ok()?].file()
    }

    pub fn write(&self, prefix: &Path) -> Result<()> {
        self.write_as(&prefix.join(Self::FILE))
    }

    pub fn write_as(&self, path: &Path) -> Result<()> {
        let pending = pending::Pending::new(path, b"")?;
        let mut file = BufWriter::with_capacity(1 << 16, fs_err::File::create(pending.path())?);
        write_line(&mut file, &self.header)?;
        for entry in &self.entries {
            write_line(&mut file, entry)?;
        }
        file.into_inner()
            .map_err(|error| Error::from(error.into_error()))?;
        pending.commit()
    }
}

fn write_line(file: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *file, value)?;
    file.write_all(b"\n")
}

/// Returns a file's size and hash, as a receipt has them.
pub fn hash_file(path: &Path) -> io::Result<(u64, Digest)> {
    let mut hasher = blake3::Hasher::new();
    observed::forbid_while_recording()?;
    hasher.update_reader(fs_err::File::open(path)?)?;
    Ok((hasher.count(), Digest(hasher.finalize().into())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzz_receipts() {
        let hash = Digest::sha256("");
        let seed = format!(
            r#"{{"schema":1,"name":"a","version":"1.0","key":"{hash}","entries":2,"bytes":3,"relocated-to":"/a"}}
{{"file":["bin/a",{{"size":3,"blake3":"{hash}","executable":true,"relocated":{{"binary":255}}}}]}}
{{"link":["bin/b","a"]}}
"#
        );
        let folder = tempfile::tempdir().unwrap();
        let read = |bytes: &[u8]| {
            std::fs::write(folder.path().join(Receipt::FILE), bytes).unwrap();
            Receipt::read(folder.path()).ok().flatten()
        };
        assert!(read(seed.as_bytes()).is_some());
        crate::mutate::inputs(&[seed.as_bytes()], |bytes| {
            let Some(Receipt { header, entries }) = read(bytes) else {
                return;
            };
            assert_eq!(entries.len(), header.entries);
            assert!(
                entries
                    .iter()
                    .all(|entry| entry.path().parts().all(|part| part != ".."))
            );
            Receipt::new(&header.id(), "/b", entries, header.build);
        });
    }
}
