//! Recognises the text files that an audit looks at: `CMakeCache.txt` and what `protoc` generates.

use std::io;
use std::path::Path;

use super::cmake_cache::CmakeCache;
use super::unit::{Kind, Unit};
use crate::host::files;
use crate::model::Version;

pub fn read(path: &Path) -> io::Result<Option<Unit>> {
    let name = files::name_of(path);
    let unit = |kind, protobuf| Unit {
        file: path.to_owned(),
        kind,
        protobuf,
        ..Unit::default()
    };
    if name == CmakeCache::FILE {
        return Ok(Some(unit(Kind::CmakeCache, None)));
    }
    if !name.ends_with(".pb.h") && !name.ends_with(".pb.cc") {
        return Ok(None);
    }
    let head = files::read_start(path, 16 << 10)?;
    let head = String::from_utf8_lossy(&head);
    let version = head.lines().find_map(protobuf_version);
    Ok(version.map(|version| unit(Kind::GeneratedSource, Some(version))))
}

/// Newer releases write their version in a comment. Older ones write only `#if 3021012 < PROTOBUF_MIN_PROTOC_VERSION`.
fn protobuf_version(line: &str) -> Option<Version> {
    if let Some(version) = line.strip_prefix("// Protobuf C++ Version: ") {
        return version.split('-').next()?.parse().ok();
    }
    let rest = line.trim_end().strip_prefix("#if ")?;
    let number = rest.strip_suffix(" < PROTOBUF_MIN_PROTOC_VERSION")?;
    let number: u32 = number.parse().ok()?;
    let (major, minor, patch) = (number / 1_000_000, number / 1000 % 1000, number % 1000);
    format!("{major}.{minor}.{patch}").parse().ok()
}
