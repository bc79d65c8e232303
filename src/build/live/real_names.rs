//! Makes messages and installed headers name the files that the user edits, and not the copies that the build reads.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::kept_pass::{HEADERS, has_ending};
use super::snapshot::Snapshot;
use crate::build::inputs::BuildInputs;
use crate::error::Result;
use crate::host::{files, pending, slashed};
use crate::model::RelPath;
use crate::model::origin::SOURCES;

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

pub struct RealNames {
    folder: PathBuf,
    /// Make runs in this part of the sources.
    dir: RelPath,
}

impl RealNames {
    /// Returns `None` unless the sources are a folder.
    pub fn of(inputs: &BuildInputs) -> Option<Self> {
        Some(Self {
            folder: inputs.live.as_ref()?.folder.clone()?,
            dir: inputs.recipe.steps.first()?.dir_in_sources(),
        })
    }

    /// Returns a line that a command in this workspace has printed, with the user's folder in place of its copy.
    pub fn in_line(&self, line: &str, workspace: &Path) -> String {
        let real = format!("{}/", slashed(&self.folder));
        let line = line.replace(&format!("{}/{SOURCES}/", slashed(workspace)), &real);
        // Meson names a source by its path from the build folder, and Make by its path from where it runs.
        let Some((file, rest)) = line.split_once(':') else {
            return line;
        };
        let (words, file) = file.split_at(file.find(" from ").map_or(0, |at| at + " from ".len()));
        let path = match file.strip_prefix(&format!("../{SOURCES}/")) {
            Some(below) => self.folder.join(below),
            None => self.dir.under(&self.folder).join(file),
        };
        if path.is_file() && !file.starts_with('/') {
            return format!("{words}{}:{rest}", slashed(&files::without_dots(&path)));
        }
        line
    }

    /// Tells whether a line of the log is a compiler's warning about one of the user's files.
    pub fn is_warning(&self, line: &str) -> bool {
        line.starts_with(&slashed(&self.folder)) && line.contains(": warning")
    }
}

/// Starts each installed header that is a copy of a source with a `#line` which names that source. Errors and debug
/// information then lead there, in whichever program includes it. `copy` is the build's copy of `folder`.
pub fn name_real_headers(
    installed: &Path,
    snapshot: &Snapshot,
    folder: &Path,
    copy: &Path,
) -> Result<()> {
    let mut by_name: BTreeMap<String, Vec<&String>> = BTreeMap::new();
    for name in snapshot.names().filter(|name| has_ending(name, HEADERS)) {
        let own = files::name_of(name.as_ref());
        by_name.entry(own).or_default().push(name);
    }
    for item in files::walk(&installed.join("include")).filter(|item| item.file_type().is_file()) {
        let Some(names) = by_name.get(&files::name_of(item.path())) else {
            continue;
        };
        let header = fs_err::read(item.path())?;
        let is_its_source = |name: &&&String| {
            fs_err::read(copy.join(name)).is_ok_and(|source| is_copy_of(&header, &source))
        };
        if let Some(name) = names.iter().find(is_its_source) {
            let path = slashed(&folder.join(name))
                .replace('\\', "\\\\")
                .replace('"', "\\\"");
            let text = header.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&header);
            let mark = &header[..header.len() - text.len()];
            let line = format!("#line 1 \"{path}\"\n");
            pending::replace(item.path(), &[mark, line.as_bytes(), text].concat())?;
        }
    }
    Ok(())
}

/// The builder may have settled the tests of `NDEBUG` in the installed header.
fn is_copy_of(header: &[u8], source: &[u8]) -> bool {
    let [header, source] =
        [header, source].map(|text| Vec::from_iter(text.split(|byte| *byte == b'\n')));
    let is_same = |(own, other): (&&[u8], &&[u8])| {
        own == other || memchr::memmem::find(other, b"NDEBUG").is_some()
    };
    header.len() == source.len() && header.iter().zip(&source).all(is_same)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_builders_way_to_name_a_source_leads_to_the_folder() {
        let folder = tempfile::tempdir().unwrap();
        pending::replace(&folder.path().join("lib/a.c"), b"").unwrap();
        let names = RealNames {
            folder: folder.path().to_owned(),
            dir: RelPath::known("lib"),
        };
        let real = slashed(&folder.path().join("lib/a.c"));
        for (line, wanted) in [
            ("/w/source/lib/a.c:1:2: error", "@:1:2: error"),
            ("../source/lib/a.c:1:2: error", "@:1:2: error"),
            ("a.c:1:2: error", "@:1:2: error"),
            ("In file included from a.c:1:", "In file included from @:1:"),
            ("made.c:1:2: error", "made.c:1:2: error"),
        ] {
            let found = names.in_line(line, "/w".as_ref());
            assert_eq!(found, wanted.replace('@', &real));
        }
    }
}
