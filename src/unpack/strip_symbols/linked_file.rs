//! Strips a program or a shared library as it streams by.
//!
//! Linkers put all that the loader maps first. The debug information and the symbol table follow, then the names of the
//! sections, and last the table of sections. The first part is passed on, and only the last two are kept of the rest.

use std::io::{self, Cursor, Read};

use object::elf::{ProgramHeader64, SHF_ALLOC};
use object::{LittleEndian as LE, pod};

use super::{ELF_START, FileHeader, SectionHeader, Stream, damaged, part};
use crate::error::Result;

const HEADER_SIZE: usize = size_of::<FileHeader>();
const ENTRY_SIZE: u64 = size_of::<SectionHeader>() as u64;
/// The result's size must be known before the names have been read, so they get this many bytes for each section.
const ROOM_FOR_A_NAME: u64 = 64;
/// The names and the table must lie in this many bytes at the file's end, which are held in memory.
const END_SIZE: u64 = 1 << 20;

/// Says where the parts of a file lie, as far as its first bytes tell.
#[derive(Clone, Copy)]
pub struct Layout {
    header: FileHeader,
    old_size: u64,
    /// All bytes before this offset are kept.
    mapped_end: u64,
    section_count: u64,
}

impl Layout {
    /// Returns `None` for a file of another kind or order, and for one that would not become smaller.
    pub fn of(start: &[u8], old_size: u64) -> Option<Self> {
        let (header, _) = pod::from_bytes::<FileHeader>(start).ok()?;
        let segments = start.get(usize::try_from(header.e_phoff.get(LE)).ok()?..)?;
        let (segments, _) =
            pod::slice_from_bytes::<ProgramHeader64<LE>>(segments, header.e_phnum.get(LE).into())
                .ok()?;
        let ends = segments
            .iter()
            .map(|own| own.p_offset.get(LE).saturating_add(own.p_filesz.get(LE)));
        let layout = Self {
            header: *header,
            old_size,
            mapped_end: ends.max()?.checked_next_multiple_of(8)?,
            section_count: header.e_shnum.get(LE).into(),
        };
        let fits = start.starts_with(ELF_START)
            && layout.section_count > 0
            && (HEADER_SIZE as u64..=header.e_shoff.get(LE)).contains(&layout.mapped_end)
            && layout.mapped_end.checked_add(layout.new_end_size())? < old_size;
        fits.then_some(layout)
    }

    fn new_end_size(&self) -> u64 {
        self.section_count * (ENTRY_SIZE + ROOM_FOR_A_NAME)
    }

    /// Makes the new table of sections and their names, from the old file's bytes from `offset` on.
    fn new_end(&self, old_end: &[u8], offset: u64) -> Option<Vec<u8>> {
        let old_part = |at: u64, size| part(old_end, at.checked_sub(offset)?, size);
        let table_size = self.section_count * ENTRY_SIZE;
        let mut end = old_part(self.header.e_shoff.get(LE), table_size)?.to_vec();
        let sections = pod::slice_from_all_bytes_mut::<SectionHeader>(&mut end).ok()?;
        let names_index = usize::from(self.header.e_shstrndx.get(LE).index()?);
        let names_offset = self.mapped_end + table_size;
        let mut names: &[u8] = &[];
        for (index, section) in sections.iter_mut().enumerate().skip(1) {
            let (at, size) = (section.sh_offset.get(LE), section.sh_size.get(LE));
            if index == names_index {
                if at.checked_add(size)? > self.mapped_end {
                    names = old_part(at, size)?;
                    section.sh_offset.set(LE, names_offset);
                }
            } else if !section.sh_flags.get(LE).contains(SHF_ALLOC) {
                // An entry of zeros is inactive. Its offset keeps it among the last for tools that sort the table.
                pod::bytes_of_mut(section).fill(0);
                section.sh_offset.set(LE, names_offset);
            }
        }
        end.extend(names);
        let size = usize::try_from(self.new_end_size()).ok()?;
        end.extend(vec![0; size.checked_sub(end.len())?]);
        Some(end)
    }
}

pub fn strip(Stream { mut content, .. }: Stream, layout: Layout) -> Result<Stream> {
    content.read_exact(&mut [0; HEADER_SIZE])?;
    let mut header = layout.header;
    header.e_shoff.set(LE, layout.mapped_end);
    let rest = AfterHeader {
        layout,
        mapped: content.take(layout.mapped_end - HEADER_SIZE as u64),
        end: None,
    };
    Ok(Stream {
        size: layout.mapped_end + layout.new_end_size(),
        content: Box::new(Cursor::new(pod::bytes_of(&header).to_vec()).chain(rest)),
    })
}

/// Yields the mapped bytes, and then the new end.
struct AfterHeader<R> {
    layout: Layout,
    mapped: io::Take<R>,
    end: Option<Cursor<Vec<u8>>>,
}

impl<R: Read> AfterHeader<R> {
    fn read_end(&mut self) -> io::Result<Vec<u8>> {
        let (layout, old) = (&self.layout, self.mapped.get_mut());
        let offset = layout.old_size.saturating_sub(END_SIZE);
        let offset = offset.max(layout.mapped_end);
        io::copy(&mut old.take(offset - layout.mapped_end), &mut io::sink())?;
        let mut old_end = Vec::new();
        old.take(END_SIZE).read_to_end(&mut old_end)?;
        let end = layout.new_end(&old_end, offset);
        end.ok_or_else(|| damaged("table of sections, or their names,").into())
    }
}

impl<R: Read> Read for AfterHeader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.end.is_none() && self.mapped.limit() == 0 {
            self.end = Some(Cursor::new(self.read_end()?));
        }
        match &mut self.end {
            Some(end) => end.read(buffer),
            None => self.mapped.read(buffer),
        }
    }
}
