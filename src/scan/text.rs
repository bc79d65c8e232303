//! The text files that an audit reads: `CMakeCache.txt` and what `protoc` generates.

use std::io::{self, Read};
use std::path::Path;

use super::unit::{Kind, Unit};
use crate::host::files;
use crate::model::Version;

pub fn read(path: &Path) -> io::Result<Option<Unit>> {
    let (name, unit) = (
        files::name_of(path),
        Unit {
            file: path.to_owned(),
            ..Unit::default()
        },
    );
    if name == "CMakeCache.txt" {
        return Ok(Some(Unit {
            kind: Kind::CmakeCache,
            cache: cache_entries(path)?,
            ..unit
        }));
    }
    if !name.ends_with(".pb.h") && !name.ends_with(".pb.cc") {
        return Ok(None);
    }
    Ok(start_of(path, 16 << 10)?
        .lines()
        .find_map(protobuf_version)
        .map(|version| Unit {
            kind: Kind::GeneratedSource,
            protobuf: Some(version),
            ..unit
        }))
}

fn start_of(path: &Path, most: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    fs_err::File::open(path)?
        .take(most)
        .read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Lines of the form `NAME:TYPE=value`.
pub fn cache_entries(path: &Path) -> io::Result<Vec<(String, String)>> {
    let entry = |line: &str| {
        let (key, value) = line
            .split_once('=')
            .filter(|_| !line.starts_with(['#', '/']))?;
        Some((key.rsplit_once(':')?.0.to_owned(), value.to_owned()))
    };
    Ok(start_of(path, 16 << 20)?
        .lines()
        .filter_map(entry)
        .collect())
}

/// Newer releases write their version in a comment. Older ones write only `#if 3021012 < PROTOBUF_MIN_PROTOC_VERSION`.
fn protobuf_version(line: &str) -> Option<Version> {
    if let Some(version) = line.strip_prefix("// Protobuf C++ Version: ") {
        return version.split('-').next()?.parse().ok();
    }
    let number: u32 = line
        .trim_end()
        .strip_prefix("#if ")?
        .strip_suffix(" < PROTOBUF_MIN_PROTOC_VERSION")?
        .parse()
        .ok()?;
    format!(
        "{}.{}.{}",
        number / 1_000_000,
        number / 1000 % 1000,
        number % 1000
    )
    .parse()
    .ok()
}
