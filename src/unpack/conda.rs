//! Unpacks conda packages, which are a tar archive and a list of the files that name the folder they were built in.

use std::collections::HashMap;
use std::io;

use rattler_conda_types::package::{FileMode, PackageFile, PathsJson};

use super::UnpackJob;
use super::decode::Compression;
use super::tar::{self, Flavour};
use super::tree::Placeholder;
use crate::error::{Error, Result};
use crate::host;
use crate::model::RelPath;
use crate::store::Relocation;

pub fn unpack(job: &UnpackJob) -> Result<()> {
    let mut archive = super::zip::open(job)?;
    let member = |start: &str| {
        let wanted =
            |name: &[u8]| name.starts_with(start.as_bytes()) && name.ends_with(b".tar.zst");
        archive
            .file_names_raw()
            .position(wanted)
            .ok_or_else(|| Error::new(format!("it has no `{start}*.tar.zst` member")))
    };
    let mut paths = None;
    for index in member("info-")
        .ok()
        .into_iter()
        .chain([member("pkg-")?])
        .collect::<Vec<_>>()
    {
        // A prefix has many of these, which keep the cores busy without a second thread for each.
        let mut stream =
            Compression::Zstd.decoder(archive.by_index(index).map_err(io::Error::from)?)?;
        tar::unpack(job, &mut stream, Flavour::Conda(&mut paths))?;
    }
    relocate(job, paths)
}

pub fn unpack_tar_bz2(job: &UnpackJob) -> Result<()> {
    let mut paths = None;
    Compression::Bzip2.pipe(job.input.stream(), |stream| {
        tar::unpack(job, stream, Flavour::Conda(&mut paths))
    })?;
    relocate(job, paths)
}

fn relocate(job: &UnpackJob, paths: Option<Vec<u8>>) -> Result<()> {
    let Some(paths) = paths else { return Ok(()) };
    let paths = PathsJson::from_reader(&paths[..])
        .map_err(|error| Error::new("its `info/paths.json` is broken").cause(error))?;
    let mut placeholders = HashMap::new();
    for entry in paths.paths {
        let Some(found) = entry
            .prefix_placeholder
            .filter(|found| !found.placeholder.is_empty())
        else {
            continue;
        };
        let name = RelPath::posix(&host::slashed(&entry.relative_path))?;
        let Some(path) = job.selection.place(&name, false)? else {
            continue;
        };
        let mode = match found.file_mode {
            FileMode::Text => Relocation::Text,
            FileMode::Binary => Relocation::Binary(found.placeholder.len()),
        };
        let replacement = job.selection.placeholder_text(&name).map(str::to_owned);
        placeholders.insert(
            path,
            Placeholder {
                text: found.placeholder,
                mode,
                replacement,
            },
        );
    }
    job.tree.relocate(job.precedence, &placeholders)
}
