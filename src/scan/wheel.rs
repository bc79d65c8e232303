//! Python's wheels, which are zip archives.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use zip::ZipArchive;

use super::binary;
use super::unit::{Kind, Unit};
use crate::error::Error;

/// One unit for each binary in it.
pub fn read(path: &Path) -> io::Result<Vec<Unit>> {
    let whole = Unit {
        file: path.to_owned(),
        ..Unit::default()
    };
    let damaged = |unit: Unit, why: String| Unit {
        kind: Kind::Archive,
        broken: Some(why),
        ..unit
    };
    let mut archive = match ZipArchive::new(BufReader::new(fs_err::File::open(path)?)) {
        Ok(archive) => archive,
        Err(error) => return Ok(vec![damaged(whole, error.to_string())]),
    };
    let mut units = Vec::new();
    for index in 0..archive.len() {
        let mut unit = whole.clone();
        match unpack_binary(&mut archive, index, &mut unit) {
            Ok(Some(file)) => units.extend(binary::read_open(&file, unit)?),
            Ok(None) => {}
            Err(Failure::Damage(why)) => units.push(damaged(unit, why)),
            Err(Failure::Disk(error)) => return Err(no_room(path, &error)),
        }
    }
    Ok(units)
}

enum Failure {
    Damage(String),
    Disk(io::Error),
}

/// Names the unit after the entry. A binary goes into a temporary file, since it is read out of order and may be huge.
fn unpack_binary(
    archive: &mut ZipArchive<BufReader<fs_err::File>>,
    index: usize,
    unit: &mut Unit,
) -> Result<Option<File>, Failure> {
    let entry = archive.by_index(index).map_err(damage)?;
    unit.member = Some(entry.name().map_err(damage)?.into_owned());
    let size = entry.size();
    unit.size_in_wheel = Some(size);
    // One byte more lets the reader reach the end, where it checks the checksum.
    let mut content = entry.take(size.saturating_add(1));

    let mut chunk = Vec::new();
    read_chunk(&mut content, 32, &mut chunk)?;
    if !binary::may_start(&chunk) {
        return Ok(None);
    }
    let mut file = tempfile::tempfile().map_err(Failure::Disk)?;
    while !chunk.is_empty() {
        file.write_all(&chunk).map_err(Failure::Disk)?;
        read_chunk(&mut content, 1 << 20, &mut chunk)?;
    }
    Ok(Some(file))
}

fn read_chunk(content: &mut impl Read, most: u64, chunk: &mut Vec<u8>) -> Result<(), Failure> {
    chunk.clear();
    content.take(most).read_to_end(chunk).map_err(damage)?;
    Ok(())
}

fn damage(error: impl ToString) -> Failure {
    Failure::Damage(error.to_string())
}

fn no_room(wheel: &Path, error: &io::Error) -> io::Error {
    Error::new(format!(
        "cannot unpack a part of `{}` to read it",
        wheel.display()
    ))
    .cause(error)
    .hint("set `TMPDIR` (on Windows, `TMP`) to a folder with room for its largest library")
    .into()
}
