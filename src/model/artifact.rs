//! An artifact is one archive. It says where the archive comes from, and which of its files go where.

use std::collections::BTreeMap;
use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use super::{
    ArchiveDigest, Digest, GitSource, List, Name, Platform, PublicUrl, RelPath, is_default,
};
use crate::error::{Error, Result, join};

/// One archive, identified by its SHA-256.
#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Artifact {
    /// Use it only on these hosts.
    pub host: List<Platform>,
    /// Use it only when building for these platforms.
    pub target: List<Platform>,
    /// Use it only when one of these components is wanted.
    pub component: List<Name>,
    /// Use it only for this entry of `[families]`.
    pub family: Option<String>,
    /// `prebuilt` (the default), `source` (input of the source build) or `tool` (installed beside what that builds).
    pub stage: Stage,

    /// A conda source: `channel/subdir/file`.
    pub conda: Option<RelPath>,
    /// A Debian source: `pool/.../file`.
    pub debian: Option<RelPath>,
    /// A NuGet source: `id/version`.
    pub nuget: Option<RelPath>,
    /// One or more full addresses of the same bytes.
    pub url: List<PublicUrl>,
    /// The commit from which kitpin makes the archive of a library. Only a lock has this.
    #[cfg_attr(test, schemars(skip))]
    pub git: Option<GitSource>,
    /// The file's name, if the first source does not end in it. Mirrors are asked for this name.
    pub file: Option<String>,
    /// The format, if the file's name does not tell.
    pub format: Option<Format>,
    #[cfg_attr(test, schemars(with = "Digest"))]
    #[serde_with(skip_apply)]
    pub sha256: ArchiveDigest,
    /// Where kitpin took the digest from, when it locked a release from upstream.
    pub digest_from: Option<DigestFrom>,
    /// The archive's size in bytes.
    pub size: Option<u64>,
    /// The bytes that its selected files take, for the check of free space.
    pub unpacked: Option<u64>,
    /// Its licence as an SPDX expression, if that is not the package's.
    pub license: Option<String>,
    /// `built` (hashed, and built with, by the manifest's authors), `hashed`, or `record` (a digest from a public record).
    pub evidence: Option<Evidence>,

    /// How many leading folders to drop; `"auto"` drops one wrapper folder, if there is one.
    pub strip: Strip,
    /// Keep only what these globs match, after `strip`. A folder stands for all that is in it.
    pub include: List<String>,
    /// Leave out what these globs match.
    pub exclude: List<String>,
    /// Give the run bit to what these globs match.
    pub executable: List<String>,
    /// Leave debug information and symbol tables out of the ELF programs and libraries that these globs match.
    pub strip_symbols: List<String>,
    /// The folder of the prefix that receives the files, after `move`.
    pub into: RelPath,
    /// Renames files or folders: `{ "from" = "to" }`. The longest match wins.
    #[serde(rename = "move")]
    pub moves: BTreeMap<RelPath, RelPath>,
    /// Text to put in place of conda's placeholder, by glob: `{ "lib/cmake" = "${_IMPORT_PREFIX}" }`.
    /// Elsewhere the prefix's path takes its place.
    pub placeholder: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Source {
    Conda(RelPath),
    Debian(RelPath),
    Nuget(RelPath),
    Url(PublicUrl),
    Git(GitSource),
}

impl Artifact {
    /// Describes the whole archive at an address. Without `sha256`, its digest is pending.
    pub fn at(url: PublicUrl, sha256: Option<Digest>) -> Self {
        Self {
            url: List(vec![url]),
            sha256: sha256.map_or(ArchiveDigest::Pending, ArchiveDigest::Known),
            ..Self::default()
        }
    }

    /// Returns the address, if the digest is to be that of the first download from it.
    pub fn first_download(&self) -> Option<String> {
        let is_first = self.digest_from == Some(DigestFrom::FirstDownload);
        let url = self.url.first().map(PublicUrl::to_string);
        let address = url.or_else(|| self.git.as_ref().map(GitSource::to_string));
        address.filter(|_| is_first)
    }

    /// Returns `None` until the first download has given the digest.
    pub fn known_digest(&self) -> Option<Digest> {
        match self.sha256 {
            ArchiveDigest::Known(digest) => Some(digest),
            ArchiveDigest::Pending => None,
        }
    }

    /// Returns the address whose first download has yet to give the digest.
    pub fn pending_address(&self) -> Option<String> {
        self.first_download()
            .filter(|_| self.sha256 == ArchiveDigest::Pending)
    }

    /// Names the archive's download in the store's cache. While the digest is pending, the partial file goes by a hash
    /// of its address, against which no bytes are ever checked.
    pub fn download_key(&self) -> Digest {
        self.known_digest()
            .unwrap_or_else(|| Digest::of(&("not hashed yet", self.first_download())))
    }

    /// Returns all that decides which files the artifact yields. Its form is part of stored keys.
    pub(super) fn content(&self) -> impl Serialize {
        /// An artifact without `strip-symbols` keeps the key under which it is stored.
        #[derive(Serialize)]
        #[serde(untagged)]
        enum Content<'a, T> {
            Plain(T),
            Stripped(T, &'a List<String>),
        }
        let plain = (
            &self.sha256,
            self.archive_format().ok(),
            &self.stage,
            &self.strip,
            &self.include,
            &self.exclude,
            &self.executable,
            &self.into,
            &self.moves,
            &self.placeholder,
        );
        if self.strip_symbols.is_empty() {
            Content::Plain(plain)
        } else {
            Content::Stripped(plain, &self.strip_symbols)
        }
    }

    /// Two artifacts with one key yield the same files.
    pub fn key(&self, host: Platform) -> Digest {
        Digest::of(&(host, self.content()))
    }

    /// Lists the sources in the order in which they are tried.
    pub fn sources(&self) -> Vec<Source> {
        let registries = [
            self.conda.clone().map(Source::Conda),
            self.debian.clone().map(Source::Debian),
            self.nuget.clone().map(Source::Nuget),
        ];
        registries
            .into_iter()
            .flatten()
            .chain(self.url.iter().cloned().map(Source::Url))
            .chain(self.git.clone().map(Source::Git))
            .collect()
    }

    /// Returns the name that upstream gives the file.
    pub fn file_name(&self) -> String {
        let last = |path: &str| path.rsplit('/').next().unwrap_or_default().to_owned();
        self.file
            .clone()
            .unwrap_or_else(|| match self.sources().first() {
                Some(Source::Conda(path) | Source::Debian(path)) => last(path),
                Some(Source::Nuget(package)) => {
                    format!("{}.nupkg", package.replace('/', ".").to_lowercase())
                }
                Some(Source::Url(url)) => {
                    let name = last(url.split(['?', '#']).next().unwrap_or_default());
                    percent_encoding::percent_decode_str(&name)
                        .decode_utf8_lossy()
                        .into_owned()
                }
                Some(Source::Git(source)) => {
                    let name = format!("{}-{}.tar", source.repository.name(), source.commit);
                    name.replace('/', "-")
                }
                None => String::new(),
            })
    }

    pub fn archive_format(&self) -> Result<Format> {
        let name = self.file_name();
        let lower = name.to_lowercase();
        let by_name = lower
            .match_indices('.')
            .find_map(|(dot, _)| Format::of_word(&lower[dot + 1..]));
        match self.format.or(by_name) {
            Some(Format::TarBz2) if self.conda.is_some() => Ok(Format::CondaTarBz2),
            Some(format) => Ok(format),
            None => Err(
                Error::new(format!("cannot tell the format of `{name}` from its name")).hint(
                    format!(
                        "set `file` to a name with an archive's extension, or `format` to one of {}",
                        join(Format::WORDS)
                    ),
                ),
            ),
        }
    }

    /// Checks what the types alone do not.
    pub fn validate(&self) -> Result<()> {
        for (path, parts, form) in [
            (&self.conda, 3, "channel/subdir/file"),
            (&self.nuget, 2, "id/version"),
        ] {
            if let Some(path) = path.as_ref().filter(|path| path.parts().count() != parts) {
                return Err(Error::new(format!("`{path}` is not of the form `{form}`"))
                    .about(path)
                    .hint("correct the source"));
            }
        }
        let name = self.file_name();
        if self.sha256 == ArchiveDigest::Pending && self.pending_address().is_none() {
            let error = Error::new(format!("`{name}` has no digest")).about(self.sha256);
            return Err(error.hint("`kitpin manifest pin FILE` fills it in"));
        }
        if self.sources().is_empty() {
            let error = Error::new("an artifact has no source").about(self.sha256);
            return Err(error.hint("give it a `url`, `conda`, `debian` or `nuget` key"));
        }
        if matches!(name.as_str(), "" | "." | "..")
            || name.contains(['/', '\\', ':'])
            || name.contains(char::is_control)
        {
            let error = Error::new(format!("`{}` is not a file name", name.escape_debug()))
                .about(self.sha256);
            return Err(error.hint("set `file` to the archive's name, without folders"));
        }
        self.archive_format()
            .map_err(|error| error.about(self.sha256))?;
        Ok(())
    }
}

word_enum!(Format, "an archive format" {
    Tar = "tar",
    TarGz = "tar.gz" | "tgz" | "crate",
    TarXz = "tar.xz" | "txz",
    TarZst = "tar.zst" | "tzst",
    TarBz2 = "tar.bz2" | "tbz2" | "tbz",
    Zip = "zip" | "whl",
    /// A zip whose entry names are percent-encoded.
    Nupkg = "nupkg" | "vsix",
    Conda = "conda",
    CondaTarBz2 = "conda-tar.bz2",
    Deb = "deb",
});

impl Format {
    /// Returns the bytes with which every such archive starts. Plain tar has none, and zstd may start with a frame to
    /// skip.
    pub fn signature(self) -> &'static [u8] {
        match self {
            Self::Tar | Self::TarZst => b"",
            Self::TarGz => b"\x1f\x8b",
            Self::TarXz => b"\xfd7zXZ",
            Self::TarBz2 | Self::CondaTarBz2 => b"BZh",
            Self::Zip | Self::Nupkg | Self::Conda => b"PK",
            Self::Deb => b"!<arch>",
        }
    }
}

word_enum!(#[derive(Default)] Stage, "a stage" {
    #[default]
    Prebuilt = "prebuilt",
    Source = "source",
    Tool = "tool",
});

word_enum!(Evidence, "a kind of evidence" {
    Built = "built",
    Hashed = "hashed",
    Record = "record",
});

word_enum!(DigestFrom, "a source of digests" {
    Index = "index",
    ChecksumFile = "checksum-file",
    FirstDownload = "first-download",
    Project = "project",
});

impl DigestFrom {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Index => "the vendor's index",
            Self::ChecksumFile => "the vendor's checksum file",
            Self::FirstDownload => "the first download",
            Self::Project => "the project",
        }
    }
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Strip {
    Count(u8),
    Auto,
}

impl Default for Strip {
    fn default() -> Self {
        Self::Count(0)
    }
}

impl FromStr for Strip {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.eq_ignore_ascii_case("auto") {
            return Ok(Self::Auto);
        }
        text.parse().map(Self::Count).map_err(|_| {
            Error::new(format!("`{text}` is not a value for `strip`"))
                .hint("write a number of folders, or \"auto\"")
        })
    }
}

impl Serialize for Strip {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Count(count) => serializer.serialize_u8(*count),
            Self::Auto => serializer.serialize_str("auto"),
        }
    }
}

impl<'de> Deserialize<'de> for Strip {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(super::text::Text::new("a number, or `auto`"))
    }
}

#[cfg(test)]
impl schemars::JsonSchema for Strip {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Strip".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "anyOf": [{ "type": "integer", "minimum": 0 }, { "const": "auto" }] })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Conda(path) => write!(f, "conda:{path}"),
            Self::Debian(path) => write!(f, "debian:{path}"),
            Self::Nuget(package) => write!(f, "nuget:{package}"),
            Self::Url(url) => f.write_str(url),
            Self::Git(source) => source.fmt(f),
        }
    }
}
