//! Leaves debug information and symbol tables out of ELF files while they are unpacked, so that they never reach the disk.
//!
//! Every section keeps its number, so no symbol or relocation has to change. The result is part of installed prefixes,
//! which are found by their key, so it must stay the same from one kitpin to the next.

mod linked_file;
mod static_library;

use std::io::{Cursor, Read};

use object::elf::{FileHeader64, SectionHeader64};
use object::{LittleEndian, archive};

use crate::error::{Error, Result};

type FileHeader = FileHeader64<LittleEndian>;
type SectionHeader = SectionHeader64<LittleEndian>;

/// A 64-bit little-endian ELF file starts with these bytes.
const ELF_START: &[u8] = b"\x7fELF\x02\x01";
/// This much of a file is read to tell its kind. The program headers of an ELF file lie within it.
const START_SIZE: u64 = 4096;

/// A file's bytes, and how many they are.
pub struct Stream<'a> {
    pub size: u64,
    pub content: Box<dyn Read + 'a>,
}

/// Strips a program, a shared library or a static library. Any other file stays as it is.
pub fn strip(Stream { size, mut content }: Stream) -> Result<Stream> {
    let mut start = Vec::new();
    (&mut content).take(START_SIZE).read_to_end(&mut start)?;
    let whole = Stream {
        size,
        content: Box::new(Cursor::new(start.clone()).chain(content)),
    };
    if start.starts_with(&archive::MAGIC) {
        static_library::strip(whole)
    } else if let Some(layout) = linked_file::Layout::of(&start, size) {
        linked_file::strip(whole, layout)
    } else {
        Ok(whole)
    }
}

fn damaged(part: &str) -> Error {
    Error::new(format!("its {part} cannot be read"))
}

/// Returns the `size` bytes at `offset`, or `None` if some of them lie beyond the end.
fn part(bytes: &[u8], offset: u64, size: u64) -> Option<&[u8]> {
    let rest = bytes.get(usize::try_from(offset).ok()?..)?;
    rest.get(..usize::try_from(size).ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An ELF file of this type with one segment of 120 bytes, one byte of names, and two sections.
    fn small_elf(kind: u8) -> Vec<u8> {
        let mut bytes = vec![0; 8192 + 128];
        bytes[..6].copy_from_slice(ELF_START);
        let header = [(16, kind), (32, 64), (41, 32), (54, 56), (56, 1), (58, 64)];
        let tables = [(60, 2), (62, 1), (96, 120), (8280, 200), (8288, 1)];
        for (at, value) in header.into_iter().chain(tables) {
            bytes[at] = value;
        }
        bytes
    }

    fn stripped(bytes: &[u8]) -> Result<Vec<u8>> {
        let mut stream = strip(Stream {
            size: bytes.len() as u64,
            content: Box::new(bytes),
        })?;
        let mut result = Vec::new();
        stream.content.read_to_end(&mut result)?;
        assert_eq!(result.len() as u64, stream.size);
        Ok(result)
    }

    #[test]
    fn fuzz_elf_files_and_static_libraries() {
        let (program, object) = (small_elf(3), small_elf(1));
        let member = |name: &str, size: usize| format!("{name:48}{size:<10}`\n").into_bytes();
        let library = [
            &archive::MAGIC[..],
            &member("/", 8),
            &[0, 0, 0, 1, 0, 0, 0, 76],
            &member("a.o/", object.len()),
            &object,
        ]
        .concat();
        for seed in [&program, &library] {
            assert!(stripped(seed).unwrap().len() < 1000);
        }
        crate::mutate::inputs(&[&program, &library], |bytes| drop(stripped(bytes)));
    }
}
