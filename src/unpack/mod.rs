//! Archives become entries, and entries go through one confined writer.
//!
//! A stream may not be verified yet, so every size and count in it is capped.

mod conda;
mod decode;
mod links;
pub mod relocate;
mod select;
mod strip_symbols;
mod tar;
mod tree;
mod weak_symbols;
mod write_back;
mod zip;

use std::io::{self, Read};
use std::sync::atomic::{AtomicU64, Ordering};

pub use select::{Selection, Wrapper};
pub use tree::{Finished, ReusedArtifact, SourcePrefix, Tree};

pub use self::decode::Compression;
use self::strip_symbols::Stream;
use crate::error::{Error, Kind, Result};
use crate::host::files::SharedFile;
use crate::model::{Artifact, Format, RelPath};
use crate::report::size;

const MOST_BYTES: u64 = 256 << 30;
const MOST_ENTRIES: u64 = 2_000_000;
/// An archive may grow to `ALWAYS_ALLOWED` bytes plus this many times its own size.
const MOST_EXPANSION: u64 = 200;
const ALWAYS_ALLOWED: u64 = 2 << 30;

/// Gives an archive's bytes, which may still be arriving.
pub trait Input: Sync {
    fn stream(&self) -> Box<dyn Read + Send + '_>;
    /// Waits until the whole archive has arrived.
    fn whole(&self) -> Result<SharedFile>;
    fn size(&self) -> Option<u64>;
}

/// Tells whether unpacking can start before the last byte is there.
pub fn streams(format: Format) -> bool {
    !matches!(format, Format::Zip | Format::Nupkg | Format::Conda)
}

/// Returns the precedence of the artifact at this index of a recipe. Zero is left for what a source build installs.
pub fn precedence_at(index: usize) -> u32 {
    index as u32 + 1
}

/// Unpacks one artifact into a tree.
pub struct UnpackJob<'a> {
    pub artifact: &'a Artifact,
    pub selection: &'a Selection,
    pub tree: &'a Tree,
    /// Where two artifacts have the same path, the one with the higher precedence wins.
    pub precedence: u32,
    pub input: &'a dyn Input,
}

impl UnpackJob<'_> {
    pub fn run(&self) -> Result<()> {
        let name = self.artifact.file_name();
        let format = self.artifact.archive_format()?;
        self.unpack(format).map_err(|error| match error.kind() {
            Kind::Failure => error.context(format!("cannot unpack `{name}`")).or_hint(format!(
                "check that it is a `{format}` archive; a manifest's `exclude` can leave an entry out"
            )),
            _ => error,
        })
    }

    fn unpack(&self, format: Format) -> Result<()> {
        let compression = match format {
            Format::Zip | Format::Nupkg => return zip::unpack(self, format == Format::Nupkg),
            Format::Conda => return conda::unpack(self),
            Format::CondaTarBz2 => return conda::unpack_tar_bz2(self),
            Format::Deb => return self.unpack_deb(),
            Format::Tar => Compression::None,
            Format::TarGz => Compression::Gzip,
            Format::TarXz => Compression::Xz,
            Format::TarZst => Compression::Zstd,
            Format::TarBz2 => Compression::Bzip2,
        };
        compression.pipe(self.input.stream(), |stream| {
            tar::unpack(self, stream, tar::Flavour::Plain)
        })
    }

    /// Writes the file that the archive calls `name` to `path` in the tree, as the artifact asks.
    fn add_file(
        &self,
        (name, path): (&RelPath, RelPath),
        index: u32,
        has_run_bit: bool,
        stream: Stream,
        buffer: &mut [u8],
    ) -> Result<()> {
        let executable = has_run_bit || self.selection.is_executable(name);
        let write = |Stream { size, mut content }: Stream| {
            let order = (self.precedence, index);
            (self.tree).add_file(path, order, executable, size, &mut content, buffer)
        };
        if !self.selection.strips_symbols(name) {
            return write(stream);
        }
        let written = strip_symbols::strip(stream).and_then(write);
        written.map_err(|error| match error.kind() {
            Kind::Failure => error
                .context(format!("cannot write `{name}` without its symbols"))
                .or_hint("leave it out of the manifest's `strip-symbols`"),
            _ => error,
        })
    }

    fn unpack_deb(&self) -> Result<()> {
        let mut archive = ar::Archive::new(self.input.stream());
        while let Some(member) = archive.next_entry() {
            let member = member?;
            let name = String::from_utf8_lossy(member.header().identifier()).into_owned();
            if let Some(extension) = name.strip_prefix("data.tar") {
                let compression = Compression::of_extension(extension)?;
                return compression.pipe(member, |stream| {
                    tar::unpack(self, stream, tar::Flavour::Debian)
                });
            }
        }
        Err(Error::new("it has no `data.tar` member"))
    }
}

/// Counts what an archive says it holds, selected or not, before any of it is decoded.
#[derive(Default)]
struct Budget {
    entries: AtomicU64,
    bytes: AtomicU64,
}

impl Budget {
    fn charge(&self, bytes: u64, archive_size: Option<u64>) -> Result<()> {
        let refuse = |why: String| {
            Err(Error::new(why).hint("check that this is the archive that you meant"))
        };
        let total = self
            .bytes
            .fetch_add(bytes.min(MOST_BYTES + 1), Ordering::Relaxed)
            .saturating_add(bytes);
        if self.entries.fetch_add(1, Ordering::Relaxed) >= MOST_ENTRIES {
            return refuse(format!(
                "it has more than the limit of {MOST_ENTRIES} entries"
            ));
        }
        if total > MOST_BYTES {
            return refuse(format!(
                "it unpacks to more than the limit of {}",
                size(MOST_BYTES)
            ));
        }
        match archive_size {
            Some(packed)
                if total
                    > packed
                        .saturating_mul(MOST_EXPANSION)
                        .saturating_add(ALWAYS_ALLOWED) =>
            {
                refuse(format!(
                    "it expands past the limit of {} plus {MOST_EXPANSION} times its own size",
                    size(ALWAYS_ALLOWED)
                ))
            }
            _ => Ok(()),
        }
    }
}

/// Reads a small member whole.
fn read_up_to(reader: impl Read, limit: u64, what: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if io::copy(&mut reader.take(limit + 1), &mut bytes)? > limit {
        return Err(Error::new(format!(
            "{what} is larger than the limit of {}",
            size(limit)
        )));
    }
    Ok(bytes)
}

fn text(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes)
        .map_err(|_| Error::new(format!("the name `{}` is not UTF-8", bytes.escape_ascii())))
}
