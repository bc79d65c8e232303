//! Looks into the archive that GitHub makes of a commit.

use std::collections::BTreeSet;
use std::io::{self, BufReader, Read};

use flate2::read::MultiGzDecoder;
use tar::EntryType;

use crate::error::Result;
use crate::fetch::git::{LfsPointers, is_excluded, submodules_in};
use crate::model::RelPath;
use crate::model::origin::is_commit;
use crate::report::check_interrupt;

/// For the commit, at most this much of an archive is read. Only its first entry is needed, and that takes two blocks.
const MOST_BYTES: u64 = 64 << 10;
const LARGEST_GITMODULES: u64 = 1 << 20;

/// `git archive` states it as the comment of a global header, ahead of all files. So the archive is all that is asked for.
pub fn commit_in(archive: impl Read) -> Option<String> {
    let mut archive = tar::Archive::new(MultiGzDecoder::new(archive).take(MOST_BYTES));
    let mut first = archive.entries().ok()?.next()?.ok()?;
    let mut fields = first.pax_extensions().ok()??.flatten();
    let comment = fields.find(|field| field.key() == Ok("comment"))?;
    let commit = comment.value().ok().filter(|text| is_commit(text))?;
    Some(commit.to_owned())
}

/// Tells whether the archive has an empty folder where a submodule belongs. It fails if the archive has LFS pointers.
pub fn lacks_submodules(archive: impl Read, excluded: &[RelPath]) -> Result<bool> {
    // What is wrong with an archive that cannot be read is said when it is unpacked.
    let Ok(outline) = Outline::read(archive, excluded) else {
        return check_interrupt().map(|()| false);
    };
    outline.pointers.refuse()?;
    let mut listed = submodules_in(&String::from_utf8_lossy(&outline.gitmodules)).into_iter();
    Ok(listed.any(|(path, own)| own.is_updated && outline.empty_folders.contains(&path)))
}

#[derive(Default)]
struct Outline {
    gitmodules: Vec<u8>,
    empty_folders: BTreeSet<RelPath>,
    pointers: LfsPointers,
}

impl Outline {
    fn read(archive: impl Read, excluded: &[RelPath]) -> io::Result<Self> {
        let mut outline = Self::default();
        for entry in tar::Archive::new(MultiGzDecoder::new(BufReader::new(archive))).entries()? {
            check_interrupt()?;
            let mut entry = entry?;
            let Some(path) = RelPath::posix(&String::from_utf8_lossy(&entry.path_bytes()))?.skip(1)
            else {
                continue;
            };
            // git writes a folder ahead of what is in it.
            outline.empty_folders.remove(&path.parent());
            if &*path == ".gitmodules" {
                entry
                    .take(LARGEST_GITMODULES)
                    .read_to_end(&mut outline.gitmodules)?;
            } else if is_excluded(path.as_bytes(), excluded) {
                continue;
            } else if entry.header().entry_type() == EntryType::Directory {
                outline.empty_folders.insert(path);
            } else if entry.size() <= LfsPointers::LARGEST {
                let mut content = Vec::new();
                entry.read_to_end(&mut content)?;
                outline.pointers.look_at(path.as_bytes(), &content);
            }
        }
        Ok(outline)
    }
}
