//! Writes the archive of a snapshot. Locks hold its digest, so not one byte of this layout may change.
//!
//! It is a GNU tar without compression, in which every time and owner is zero. The first entry is the file `commits`:
//! a heading, then the commit and folder of each repository. The files follow under `source/`, repository by repository
//! and in git's order. Only a submodule has an entry for its folder.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};

use tar::{EntryType, Header};

use super::lfs::LfsPointers;
use super::repository::{EntryKind, TreeEntry};
use super::snapshot::Snapshot;
use crate::error::{Error, Result};
use crate::model::RelPath;

const HEADING: &str = "kitpin's archive of a git commit, layout 1";
const BLOCK: usize = 512;
/// A header has room for a name or a link's target of this length.
const NAME_FIELD: usize = 100;
const LONGEST_TARGET: u64 = 4096;
const LARGEST_LIST: u64 = 8 << 20;

pub fn write(snapshot: &Snapshot, output: &mut dyn Write) -> Result<()> {
    let mut tar = Tar(output);
    let mut list = format!("{HEADING}\n");
    for part in &snapshot.0 {
        list += &format!("{} {}\n", part.commit, part.folder);
    }
    tar.add_bytes(EntryType::Regular, b"commits", list.as_bytes())?;

    let mut pointers = LfsPointers::default();
    for part in &snapshot.0 {
        let has_content = |entry: &&TreeEntry| entry.kind != EntryKind::Submodule;
        let mut contents = part
            .repository
            .contents(part.entries.iter().filter(has_content))?;
        for entry in &part.entries {
            let name = [b"source/", &entry.path[..]].concat();
            if entry.kind == EntryKind::Submodule {
                tar.add_header(EntryType::Directory, 0o755, &name, b"", 0)?;
                continue;
            }
            let (mut content, mut start) = (contents.next_of(entry)?, Vec::new());
            content
                .by_ref()
                .take(LONGEST_TARGET)
                .read_to_end(&mut start)?;
            if entry.kind == EntryKind::Link && entry.size <= LONGEST_TARGET {
                tar.add_header(EntryType::Symlink, 0o777, &name, &start, 0)?;
                continue;
            }
            if entry.size <= LfsPointers::LARGEST {
                pointers.look_at(&entry.path, &start);
            }
            let mode = if entry.kind == EntryKind::Program {
                0o755
            } else {
                0o644
            };
            tar.add_header(EntryType::Regular, mode, &name, b"", entry.size)?;
            tar.add_content(&mut start.as_slice().chain(content))?;
        }
    }
    pointers.refuse()?;
    Ok(tar.0.write_all(&[0; 2 * BLOCK])?)
}

/// Reads the commit of each repository in such an archive, by its folder. The library's own has the empty path.
pub fn commits_in(archive: impl Read) -> Result<BTreeMap<RelPath, String>> {
    let read = || {
        let mut archive = tar::Archive::new(archive.take(LARGEST_LIST));
        let list = io::read_to_string(archive.entries().ok()?.next()?.ok()?).ok()?;
        let lines = list.strip_prefix(HEADING)?.strip_prefix('\n')?.lines();
        let pair = |line: &str| {
            let (commit, folder) = line.split_once(' ')?;
            Some((RelPath::posix(folder).ok()?, commit.to_owned()))
        };
        lines.map(pair).collect::<Option<_>>()
    };
    read().ok_or_else(|| {
        Error::new("the digest is not of an archive that this kitpin makes of a commit")
            .hint("leave the library's `sha256` out; if a newer kitpin gave it, upgrade kitpin")
    })
}

/// The tar crate's own builder is not used, since it treats names by the rules of the system that it runs on.
struct Tar<'a>(&'a mut dyn Write);

impl Tar<'_> {
    fn add_header(
        &mut self,
        kind: EntryType,
        mode: u32,
        name: &[u8],
        target: &[u8],
        size: u64,
    ) -> io::Result<()> {
        let mut header = Header::new_gnu();
        let fields = header.as_old_mut();
        for (text, field, long_kind) in [
            (name, &mut fields.name, EntryType::GNULongName),
            (target, &mut fields.linkname, EntryType::GNULongLink),
        ] {
            if text.len() > NAME_FIELD {
                self.add_bytes(long_kind, b"././@LongLink", &[text, b"\0"].concat())?;
            }
            let length = text.len().min(NAME_FIELD);
            field[..length].copy_from_slice(&text[..length]);
        }
        header.set_entry_type(kind);
        header.set_mode(mode);
        header.set_size(size);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(0);
        header.set_cksum();
        self.0.write_all(header.as_bytes())
    }

    fn add_content(&mut self, content: &mut dyn Read) -> io::Result<()> {
        let size = io::copy(content, self.0)?;
        let padding = size.next_multiple_of(BLOCK as u64) - size;
        self.0.write_all(&[0; BLOCK][..padding as usize])
    }

    fn add_bytes(&mut self, kind: EntryType, name: &[u8], mut bytes: &[u8]) -> io::Result<()> {
        self.add_header(kind, 0o644, name, b"", bytes.len() as u64)?;
        self.add_content(&mut bytes)
    }
}
