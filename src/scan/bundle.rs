//! The containers in which clang packs GPU code. The formats are those of LLVM's offload bundler and packager.

use std::collections::BTreeSet;
use std::io::{self, BufReader, Read};

use memchr::memmem;

use super::unit::Unit;
use super::window::Window;

pub const MAGIC: &str = "__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_MAGIC: &[u8] = b"CCOB";
const PACKAGED_MAGIC: &[u8] = b"\x10\xff\x10\xad";
const MOST_ENTRIES: u64 = 1024;

pub fn starts(bytes: &[u8]) -> bool {
    // After `CCOB` come a version and a method, both small.
    bytes.starts_with(MAGIC.as_bytes())
        || matches!(
            bytes.strip_prefix(COMPRESSED_MAGIC),
            Some([1..=3, 0, 0..=1, 0, ..])
        )
}

/// `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+` is for `gfx90a:xnack+`.
pub fn target_of(id: &str) -> Option<String> {
    id.contains("amdhsa")
        .then(|| id.find("gfx").or_else(|| id.rfind("amdgcnspirv")))?
        .map(|start| id[start..].to_owned())
}

/// A linked file has one bundle for each source file, with padding between them.
pub fn read_all(mut window: Window, unit: &mut Unit) -> Result<(), String> {
    while let Some(start) = next_start(window, starts) {
        window = window.from(start);
        let (targets, length) = read_one(window)
            .map_err(|error| format!("an offload bundle in it cannot be read: {error}"))?;
        window.part(0, length)?;
        unit.add_bundle(targets);
        window = window.from(length);
    }
    Ok(())
}

/// For containers that lie among other data, where what only looks like the start of one is no damage.
pub fn search(mut window: Window, unit: &mut Unit) {
    let is_start = |bytes: &[u8]| starts(bytes) || bytes.starts_with(PACKAGED_MAGIC);
    let mut packaged = BTreeSet::new();
    while let Some(start) = next_start(window, is_start) {
        window = window.from(start);
        match read_one(window) {
            Ok((targets, _)) => unit.add_bundle(targets),
            Err(_) => packaged.extend(packaged_targets(window)),
        }
        window = window.from(1);
    }
    unit.add_bundle(packaged);
}

fn next_start(window: Window, is_start: fn(&[u8]) -> bool) -> Option<u64> {
    const STEP: u64 = 8192;
    (0..window.length)
        .step_by(STEP as usize)
        .find_map(|offset| {
            let bytes = window.from(offset).head(STEP + MAGIC.len() as u64);
            memchr::memchr3_iter(b'_', b'C', PACKAGED_MAGIC[0], &bytes)
                .find(|at| is_start(&bytes[*at..]))
                .map(|at| offset + at as u64)
        })
}

/// A bundle's targets, and how far it reaches.
fn read_one(window: Window) -> io::Result<(BTreeSet<String>, u64)> {
    let mut reader = BufReader::with_capacity(1024, window);
    if !window.head(4).starts_with(COMPRESSED_MAGIC) {
        return read_table(&mut reader);
    }
    let (_, version, method) = (
        number::<4>(&mut reader)?,
        number::<2>(&mut reader)?,
        number::<2>(&mut reader)?,
    );
    // Version 1 does not state its length, so the search for the next bundle starts right after its header.
    let (length, header) = match version {
        1 => (0, 20),
        2 => (number::<4>(&mut reader)?, 24),
        _ => (number::<8>(&mut reader)?, 32),
    };
    // The table comes first, so only the start is decompressed.
    let (targets, _) = if method == 0 {
        read_table(&mut flate2::read::ZlibDecoder::new(window.from(header)))?
    } else {
        let mut decoder = zstd::Decoder::new(window.from(header))?;
        decoder.window_log_max(31)?;
        read_table(&mut decoder)?
    };
    Ok((targets, length.max(header)))
}

fn read_table(reader: &mut impl Read) -> io::Result<(BTreeSet<String>, u64)> {
    let mut magic = [0; MAGIC.len()];
    reader.read_exact(&mut magic)?;
    let count = number::<8>(reader)?;
    if magic != MAGIC.as_bytes() || count > MOST_ENTRIES {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let (mut targets, mut end) = (BTreeSet::new(), MAGIC.len() as u64);
    for _ in 0..count {
        let (offset, size, id_length) = (
            number::<8>(reader)?,
            number::<8>(reader)?,
            number::<8>(reader)?,
        );
        let mut id =
            vec![0; usize::from(u8::try_from(id_length).map_err(|_| io::ErrorKind::InvalidData)?)];
        reader.read_exact(&mut id)?;
        targets.extend(target_of(&String::from_utf8_lossy(&id)));
        end = end.max(offset.saturating_add(size));
    }
    Ok((targets, end))
}

/// A little-endian number of `N` bytes.
fn number<const N: usize>(reader: &mut impl Read) -> io::Result<u64> {
    let mut bytes = [0; 8];
    reader.read_exact(&mut bytes[..N])?;
    Ok(u64::from_le_bytes(bytes))
}

/// What `--offload-new-driver` leaves in an object: one image after another, each with a table of strings.
pub fn packaged_targets(mut window: Window) -> BTreeSet<String> {
    let mut targets = BTreeSet::new();
    while window.head(4) == PACKAGED_MAGIC {
        let at = |offset: u64| number::<8>(&mut window.from(offset)).unwrap_or(0);
        let text = |offset: u64| {
            window
                .from(offset)
                .head(64)
                .split(|byte| *byte == 0)
                .next()
                .map(|bytes| String::from_utf8_lossy(bytes).into_owned())
        };
        let (length, entry) = (at(8), at(16));
        let (table, count) = (
            at(entry.saturating_add(8)),
            at(entry.saturating_add(16)).min(MOST_ENTRIES),
        );
        let pairs = (0..count).map(|index| table.saturating_add(index * 16));
        let arch = pairs
            .filter(|pair| text(at(*pair)).as_deref() == Some("arch"))
            .find_map(|pair| text(at(pair.saturating_add(8))));
        targets.extend(arch.filter(|arch| arch.starts_with("gfx")));
        window = window.from(length.clamp(8, window.length.max(8)).next_multiple_of(8));
    }
    targets
}

/// The target in a code object's metadata.
pub fn noted_target(note: &[u8]) -> Option<String> {
    let rest = &note[memmem::find(note, b"amdgcn-amd-amdhsa-")?..];
    let length = rest
        .iter()
        .take_while(|byte| byte.is_ascii_alphanumeric() || b"-:+".contains(byte))
        .count();
    target_of(&String::from_utf8_lossy(&rest[..length]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzz_bundles() {
        let numbers = |numbers: &[u64]| {
            Vec::from_iter(numbers.iter().flat_map(|number| number.to_le_bytes()))
        };
        let id = b"hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+";
        let plain = [
            MAGIC.as_bytes(),
            &numbers(&[1, 94, 4, id.len() as u64]),
            id,
            b"code",
        ]
        .concat();
        let packed = zstd::encode_all(&plain[..], 0).unwrap();
        let sizes = numbers(&[32 + packed.len() as u64, plain.len() as u64, 0]);
        let compressed = [&b"CCOB\x03\0\x01\0"[..], &sizes, &packed].concat();
        let packaged = [
            PACKAGED_MAGIC,
            &[1, 0, 0, 0],
            &numbers(&[80, 24, 0, 48, 1, 64, 69]),
            b"arch\0gfx90a\0\0\0\0\0",
        ]
        .concat();

        let file = tempfile::tempfile().unwrap();
        let targets = |bytes: &[u8]| {
            file.set_len(bytes.len() as u64).unwrap();
            crate::host::files::write_all_at(&file, bytes, 0).unwrap();
            let (window, mut unit) = (Window::whole(&file).unwrap(), Unit::default());
            let _ = read_all(window, &mut unit);
            search(window, &mut unit);
            unit.gpu_targets
        };
        let seeds = [&plain[..], &compressed, &packaged];
        assert!(seeds.iter().all(|seed| targets(seed).len() == 1));
        crate::mutate::inputs(&seeds, |bytes| drop((targets(bytes), noted_target(bytes))));
    }
}
