//! Takes the debug information out of the objects of a static library. Their symbols stay, since the linker needs them.
//!
//! The library starts with an index that has each member's offset, so the result is put together in memory.

use std::collections::HashMap;
use std::io::{Cursor, Read};

use object::elf::{ET_REL, SHF_COMPRESSED, SHT_NOBITS};
use object::{LittleEndian as LE, archive, pod};

use super::{ELF_START, FileHeader, SectionHeader, Stream, damaged, part};
use crate::error::{Error, Result};
use crate::report::size;

const LARGEST: u64 = 256 << 20;
const MEMBER_HEADER_SIZE: usize = size_of::<archive::Header>();

pub fn strip(mut old: Stream) -> Result<Stream> {
    if old.size > LARGEST {
        let limit = size(LARGEST);
        return Err(Error::new(format!(
            "it is a static library that is larger than the limit of {limit}"
        )));
    }
    let mut new = vec![0; archive::MAGIC.len()];
    old.content.read_exact(&mut new)?;
    let (mut old_offset, mut new_offsets) = (new.len() as u64, HashMap::new());
    let mut has_index = false;
    while old_offset < old.size {
        let mut bytes = [0; MEMBER_HEADER_SIZE];
        old.content.read_exact(&mut bytes)?;
        let (header, length) =
            parse_header(&mut bytes).ok_or_else(|| damaged("list of members"))?;
        if [b"/SYM64/".as_slice(), b"#1/", b"__.SYMDEF"]
            .iter()
            .any(|name| header.name.starts_with(name))
        {
            return Err(Error::new("it is not in the usual format of GNU's `ar`"));
        }
        has_index |= new_offsets.is_empty() && header.name.starts_with(b"/ ");
        // Each member is padded to an even size.
        let (mut member, padded) = (Vec::new(), length.next_multiple_of(2));
        (&mut old.content).take(padded).read_to_end(&mut member)?;
        let member = part(&member, 0, length).ok_or_else(|| damaged("last member"))?;
        let stripped = without_debug_sections(member);
        let member = stripped.as_deref().unwrap_or(member);

        new_offsets.insert(old_offset, new.len());
        old_offset += MEMBER_HEADER_SIZE as u64 + padded;
        header
            .size
            .copy_from_slice(format!("{:<10}", member.len()).as_bytes());
        new.extend(bytes);
        new.extend(member);
        new.resize(new.len().next_multiple_of(2), b'\n');
    }
    if has_index {
        let index = &mut new[archive::MAGIC.len() + MEMBER_HEADER_SIZE..];
        update_index(index, &new_offsets).ok_or_else(|| damaged("index of symbols"))?;
    }
    Ok(Stream {
        size: new.len() as u64,
        content: Box::new(Cursor::new(new)),
    })
}

/// Returns a member's header and its size.
fn parse_header(bytes: &mut [u8]) -> Option<(&mut archive::Header, u64)> {
    let (header, _) = pod::from_bytes_mut::<archive::Header>(bytes).ok()?;
    let length = str::from_utf8(&header.size).ok()?.trim().parse().ok()?;
    Some((header, length))
}

/// The index starts with a count, and has that many offsets of members. Each number has four bytes, highest first.
fn update_index(index: &mut [u8], new_offsets: &HashMap<u64, usize>) -> Option<()> {
    let (count, offsets) = index.as_chunks_mut::<4>().0.split_first_mut()?;
    for offset in offsets.get_mut(..usize::try_from(u32::from_be_bytes(*count)).ok()?)? {
        let new = new_offsets.get(&u32::from_be_bytes(*offset).into())?;
        *offset = u32::try_from(*new).ok()?.to_be_bytes();
    }
    Some(())
}

/// Makes an object's debug sections empty. Returns `None` for a member of another kind, or one that would not become smaller.
fn without_debug_sections(old: &[u8]) -> Option<Vec<u8>> {
    let mut header = *pod::from_bytes::<FileHeader>(old).ok()?.0;
    if !old.starts_with(ELF_START) || header.e_type.get(LE) != ET_REL {
        return None;
    }
    let table_size = u64::from(header.e_shnum.get(LE)) * size_of::<SectionHeader>() as u64;
    let mut table = part(old, header.e_shoff.get(LE), table_size)?.to_vec();
    let sections = pod::slice_from_all_bytes_mut::<SectionHeader>(&mut table).ok()?;
    let bytes_of = |own: &SectionHeader| part(old, own.sh_offset.get(LE), own.sh_size.get(LE));
    let names = bytes_of(sections.get(usize::from(header.e_shstrndx.get(LE).index()?))?)?;

    let mut new = vec![0; size_of::<FileHeader>()];
    for section in sections.iter_mut().skip(1) {
        let name = names.get(usize::try_from(section.sh_name.get(LE)).ok()?..)?;
        let name = name.strip_prefix(b".rela").unwrap_or(name);
        let mut bytes: &[u8] = &[];
        if name.starts_with(b".debug_") {
            let flags = section.sh_flags.get(LE).without(SHF_COMPRESSED);
            section.sh_flags.set(LE, flags);
            section.sh_size.set(LE, 0);
            // A compressed section is aligned, and the linker's padding for it would break the program's own debug information.
            section.sh_addralign.set(LE, 1);
        } else if section.sh_type.get(LE) != SHT_NOBITS {
            bytes = bytes_of(section)?;
        }
        // Linkers read the tables in place, and those have fields of up to eight bytes.
        new.resize(new.len().next_multiple_of(8), 0);
        section.sh_offset.set(LE, new.len() as u64);
        new.extend(bytes);
        if new.len() + table_size as usize + 8 > old.len() {
            return None;
        }
    }
    new.resize(new.len().next_multiple_of(8), 0);
    header.e_shoff.set(LE, new.len() as u64);
    new[..size_of::<FileHeader>()].copy_from_slice(pod::bytes_of(&header));
    new.extend(table);
    Some(new)
}
