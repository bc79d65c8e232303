//! Lets an ELF library load where one of the symbols that it imports is missing.
//!
//! The loader refuses a library for two reasons: a symbol that nothing defines, and a symbol version, such as
//! `CXXABI_1.3.15`, that the other library lacks. So the symbol becomes weak and loses its version, and a version that no
//! other symbol has is no longer asked for. Where the symbol exists, it is still used. No byte of the file moves.

use std::path::Path;

use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, ReadCache, ReadRef};

use crate::error::{Error, Result};
use crate::host::files::{open_to_change, write_all_at};

// These are the sizes and the offsets of fields in `Elf64_Sym`, `Elf64_Verneed` and `Elf64_Vernaux`.
const SYMBOL_SIZE: usize = 24;
const ST_INFO: usize = 4;
const VN_CNT: usize = 2;
const VN_AUX: usize = 8;
const VN_NEXT: usize = 12;
const VNA_FLAGS: usize = 4;
const VNA_OTHER: usize = 6;
const VNA_NEXT: usize = 12;

const STB_WEAK: u8 = 2;
const VER_NDX_GLOBAL: u16 = 1;
const VER_FLG_WEAK: u16 = 2;

/// Changes the file in place.
pub fn weaken(path: &Path, symbol: &str) -> Result<()> {
    let sections = changed_sections(&ReadCache::new(std::fs::File::open(path)?), symbol)?;
    let file = open_to_change(path)?;
    for section in sections {
        write_all_at(&file, &section.bytes, section.offset)?;
    }
    Ok(())
}

fn changed_sections<'a>(data: impl ReadRef<'a>, symbol: &str) -> Result<Vec<Section>> {
    let file = ElfFile64::<LittleEndian, _>::parse(data)
        .map_err(|_| Error::new("it is not a 64-bit little-endian ELF file"))?;
    let imported = file
        .dynamic_symbols()
        .find(|own| own.is_undefined() && own.name() == Ok(symbol))
        .ok_or_else(|| Error::new(format!("it does not import `{symbol}`")))?;
    let section = |name| {
        let section = file.section_by_name(name)?;
        Some(Section {
            offset: section.file_range()?.0,
            bytes: section.data().ok()?.to_vec(),
        })
    };
    let index = imported.index().0;
    let change = || {
        let mut symbols = section(".dynsym")?;
        let info = symbols.bytes.get_mut(index * SYMBOL_SIZE + ST_INFO)?;
        *info = (STB_WEAK << 4) | (*info & 0xf);
        let mut changed = vec![symbols];
        if let Some((mut versions, mut needs)) =
            section(".gnu.version").zip(section(".gnu.version_r"))
        {
            remove_version_of(index, &mut versions, &mut needs)?;
            changed.extend([versions, needs]);
        }
        Some(changed)
    };
    change().ok_or_else(|| Error::new("its tables of dynamic symbols are damaged"))
}

/// `versions` has the number of each symbol's version. `needs` is a chain of libraries, each with a chain of versions.
fn remove_version_of(symbol: usize, versions: &mut Section, needs: &mut Section) -> Option<()> {
    let version = versions.u16_at(symbol * 2)?;
    versions.put(symbol * 2, VER_NDX_GLOBAL.to_le_bytes())?;
    let mut remaining = versions.bytes.chunks(2);
    if version <= VER_NDX_GLOBAL || remaining.any(|other| other == version.to_le_bytes()) {
        return Some(());
    }
    for library in needs.chain(0, VN_NEXT)? {
        let mut entries = needs.chain(library + needs.distance_at(library + VN_AUX)?, VNA_NEXT)?;
        let is_it = |entry: &usize| needs.u16_at(entry + VNA_OTHER) == Some(version);
        let Some(position) = entries.iter().position(is_it) else {
            continue;
        };
        let removed = entries.remove(position);
        // A library's chain cannot be empty, so its only version stays, as one that may be missing.
        let Some(first) = entries.first() else {
            return needs.put(removed + VNA_FLAGS, VER_FLG_WEAK.to_le_bytes());
        };
        let distance = |from: usize, to: usize| u32::try_from(to - from).ok().map(u32::to_le_bytes);
        let count = u16::try_from(entries.len()).ok()?;
        needs.put(library + VN_CNT, count.to_le_bytes())?;
        needs.put(library + VN_AUX, distance(library, *first)?)?;
        for (position, entry) in entries.iter().enumerate() {
            let next = entries.get(position + 1).unwrap_or(entry);
            needs.put(entry + VNA_NEXT, distance(*entry, *next)?)?;
        }
        return Some(());
    }
    None
}

/// A copy of a section's bytes, and their place in the file. Each method returns `None` for an offset beyond them.
struct Section {
    offset: u64,
    bytes: Vec<u8>,
}

impl Section {
    fn u16_at(&self, at: usize) -> Option<u16> {
        Some(u16::from_le_bytes(*self.bytes.get(at..)?.first_chunk()?))
    }

    fn distance_at(&self, at: usize) -> Option<usize> {
        usize::try_from(u32::from_le_bytes(*self.bytes.get(at..)?.first_chunk()?)).ok()
    }

    fn put<const N: usize>(&mut self, at: usize, value: [u8; N]) -> Option<()> {
        *self.bytes.get_mut(at..)?.first_chunk_mut()? = value;
        Some(())
    }

    /// Lists the offsets of linked records. Each has the distance to the next at `next_field`, and the last has zero.
    fn chain(&self, first: usize, next_field: usize) -> Option<Vec<usize>> {
        let (mut records, mut record) = (Vec::new(), first);
        loop {
            records.push(record);
            match self.distance_at(record + next_field)? {
                0 => return Some(records),
                distance => record += distance,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn section(bytes: &[u8]) -> Section {
        Section {
            offset: 0,
            bytes: bytes.to_vec(),
        }
    }

    /// One library, of which the versions 2, 3 and 4 are needed.
    fn three_needs() -> Vec<u8> {
        let version = |number: u32, next| [0, number << 16, 0, next];
        let library = [1 | (3 << 16), 0, 16, 0];
        let records = [library, version(2, 16), version(3, 16), version(4, 0)];
        Vec::from_iter(records.concat().into_iter().flat_map(u32::to_le_bytes))
    }

    #[test]
    fn a_version_leaves_its_chain_with_its_last_symbol() {
        for (symbols, left) in [
            ([2, 3, 4], vec![3, 4]),
            ([3, 2, 4], vec![2, 4]),
            ([4, 2, 3], vec![2, 3]),
            ([3, 3, 4], vec![2, 3, 4]),
        ] {
            let mut versions = section(&symbols.map(u16::to_le_bytes).concat());
            let mut needs = section(&three_needs());
            remove_version_of(0, &mut versions, &mut needs).unwrap();
            let chain = needs.chain(needs.distance_at(VN_AUX).unwrap(), VNA_NEXT);
            let number = |entry: usize| needs.u16_at(entry + VNA_OTHER).unwrap();
            assert_eq!(Vec::from_iter(chain.unwrap().into_iter().map(number)), left);
            assert_eq!(needs.u16_at(VN_CNT), Some(left.len() as u16));
            assert_eq!(versions.u16_at(0), Some(VER_NDX_GLOBAL));
        }
    }

    #[test]
    fn fuzz_chains_of_versions() {
        crate::mutate::inputs(&[&three_needs()], |bytes| {
            remove_version_of(0, &mut section(&[3, 0]), &mut section(bytes));
        });
    }
}
