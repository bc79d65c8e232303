//! The scratch folder is gone after a build, so no installed file may go on naming it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::Path;

use memchr::memmem;

use crate::error::Result;
use crate::host::files::{find_all, make_writable, read_at, write_all_at};
use crate::host::slashed;
use crate::host::{pending, slashed_in};
use crate::model::RelPath;
use crate::store::Relocation;
use crate::unpack::relocate::replace;

const LARGEST_TEXT: u64 = 16 << 20;

/// This holds a build's paths as CMake spells them.
pub struct Paths {
    scratch: String,
    /// This lies in the scratch folder, whose name is longer than the prefix's.
    installed: String,
    prefix: String,
    /// This folder holds this prefix and those of its needs.
    prefixes: String,
    /// A program may open files in these prefixes when it runs.
    needs: Vec<String>,
}

/// This records what the files turned out to hold.
#[derive(Default)]
pub struct Findings {
    /// These files must change if the store moves.
    pub relocated: BTreeMap<RelPath, Relocation>,
    /// These text files named the source or build folder, whose content is not installed.
    pub named_scratch: Vec<RelPath>,
}

impl Paths {
    pub fn new(scratch: &Path, installed: &Path, prefix: &Path, needs: &[&Path]) -> Self {
        Self {
            scratch: slashed(scratch),
            installed: slashed(installed),
            prefix: slashed(prefix),
            prefixes: format!("{}/", slashed(prefix.parent().unwrap_or(prefix))),
            needs: needs.iter().map(|need| slashed(need)).collect(),
        }
    }

    /// Makes the files at and below `part` name the prefix.
    pub fn rewrite(&self, part: &RelPath, findings: &mut Findings) -> Result<()> {
        let top = Path::new(&self.installed);
        for item in walkdir::WalkDir::new(part.under(top)).sort_by_file_name() {
            let item = item.map_err(io::Error::from)?;
            // A tool may be installed as a link, and is then taken by its content.
            if item.file_type().is_file() || item.depth() == 0 && item.path().is_file() {
                let name = RelPath::posix(&slashed_in(top, item.path()))?;
                match read_text(item.path())? {
                    Some(text) => self.rewrite_text(item.path(), &text, name, findings)?,
                    None => self.rewrite_binary(item.path(), name, findings)?,
                }
            }
        }
        Ok(())
    }

    fn rewrite_text(
        &self,
        path: &Path,
        text: &[u8],
        name: RelPath,
        findings: &mut Findings,
    ) -> Result<()> {
        let holds = |text: &[u8], part: &str| memmem::find(text, part.as_bytes()).is_some();
        if !holds(text, &self.prefixes) {
            return Ok(());
        }
        let text = replace(text, &self.installed, &self.prefix);
        if holds(&text, &self.scratch) {
            findings.named_scratch.push(name.clone());
        }
        findings.relocated.insert(name, Relocation::Text);
        pending::replace(path, &replace(&text, &self.scratch, &self.prefix))
    }

    /// A compiler may have built a string's length into the code, so the prefix's path is padded with slashes. Source
    /// folders stay as they are, since only debug information and messages name them.
    fn rewrite_binary(&self, path: &Path, name: RelPath, findings: &mut Findings) -> Result<()> {
        let original = fs_err::File::open(path)?.into_file();
        for folder in self.needs.iter().chain([&self.installed]) {
            if may_open(&original, folder)? {
                findings
                    .relocated
                    .insert(name.clone(), Relocation::Compiled);
            }
        }
        let offsets = find_all(&original, self.installed.as_bytes())?;
        if offsets.is_empty() {
            return Ok(());
        }
        let room = self.installed.len();
        let padded = self.prefix.clone() + &"/".repeat(room - self.prefix.len());
        // This makes a new file, because the installed one may be read-only.
        let copy = pending::Pending::new(path, b"")?;
        make_writable(copy.path())?;
        let mut changed = fs_err::File::create(copy.path())?.into_file();
        io::copy(&mut fs_err::File::open(path)?, &mut changed)?;
        for offset in offsets {
            write_all_at(&changed, padded.as_bytes(), offset)?;
        }
        drop((original, changed));
        copy.commit()
    }
}

/// A header's path is in debug information. Anything else in `folder` the program may open when it runs.
pub fn may_open(binary: &File, folder: &str) -> io::Result<bool> {
    for offset in find_all(binary, folder.as_bytes())? {
        let mut rest = [0; b"/include".len()];
        read_at(binary, &mut rest, offset + folder.len() as u64)?;
        if &rest != b"/include" {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Returns `None` for a file with a NUL in it, or too large to be text.
fn read_text(path: &Path) -> Result<Option<Vec<u8>>> {
    if fs_err::metadata(path)?.len() > LARGEST_TEXT {
        return Ok(None);
    }
    let bytes = fs_err::read(path)?;
    Ok((!bytes.contains(&0)).then_some(bytes))
}
