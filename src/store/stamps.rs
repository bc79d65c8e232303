//! A stamp holds a command's answer with all that the answer depends on, so that the command need not work it out again.
//!
//! Stamps lie in the store, because a project's files may come from anyone, and an answer sets a command's variables.
//! They are derived data: one that is missing, damaged or another kitpin's only means that the work is done in full.

use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::Store;
use crate::host::observed::{self, Verdict};
use crate::host::{self, file_state};
use crate::model::fields::{self, Fields};

/// The hash of the rest follows this line.
const HEADING: &[u8] = b"kitpin stamp 1\n";

/// Windows has no time of a file that a program cannot set, so no stamp could spare it the reading.
pub const ARE_KEPT: bool = cfg!(unix);

pub struct Stamp {
    path: PathBuf,
    /// These are the inputs that are no file and no variable, such as the current folder.
    conditions: Vec<u8>,
}

pub enum Found {
    Answer(Vec<u8>),
    /// The stamp is current, but it was made under other conditions, or for work that cannot be recorded.
    NoAnswer,
    OutOfDate,
}

/// This is the empty file of a stamp whose observations are still to be made.
pub struct NewStamp<'a> {
    stamp: &'a Stamp,
    file: File,
}

impl Store {
    /// `project` is the path of a `kitpin.toml`, and `name` tells the project's stamps apart.
    pub fn stamp(&self, project: &Path, name: &str, mut conditions: Vec<u8>) -> Stamp {
        fields::push(&mut conditions, &host::user().to_le_bytes());
        for folder in self.prefix_folders() {
            fields::push(&mut conditions, folder.as_os_str().as_encoded_bytes());
        }
        let path = self.stamps_of(&self.root_file(project)).join(name);
        Stamp { path, conditions }
    }

    /// Returns the folder of a project's stamps, which goes when its root does.
    pub(super) fn stamps_of(&self, root_file: &Path) -> PathBuf {
        let name = root_file.file_stem().unwrap_or_default();
        self.root.join("stamps").join(name)
    }
}

impl Stamp {
    pub fn read(&self) -> Found {
        let bytes = ARE_KEPT.then(|| std::fs::read(&self.path).ok()).flatten();
        let found = bytes.and_then(|bytes| self.compare(&bytes));
        found.unwrap_or(Found::OutOfDate)
    }

    fn compare(&self, bytes: &[u8]) -> Option<Found> {
        let (hash, content) = bytes.strip_prefix(HEADING)?.split_first_chunk::<32>()?;
        let mut fields = Fields(content);
        if fields.next()? != this_program().ok()? || blake3::hash(content).as_bytes() != hash {
            return None;
        }
        let (conditions, observations) = (fields.next()?, fields.next()?);
        Some(match (observed::check(observations), fields.next()) {
            (Verdict::Changed, _) => Found::OutOfDate,
            (Verdict::Same, Some(answer)) if conditions == self.conditions => {
                Found::Answer(answer.to_vec())
            }
            _ => Found::NoAnswer,
        })
    }

    /// A stamp needs no rename and no flush, since its hash shows whether it is whole.
    pub fn begin(&self) -> io::Result<NewStamp<'_>> {
        std::fs::create_dir_all(self.path.parent().unwrap_or(&self.path))?;
        let _ = std::fs::remove_file(&self.path);
        let file = File::create_new(&self.path)?;
        Ok(NewStamp { stamp: self, file })
    }
}

impl NewStamp<'_> {
    pub fn metadata(&self) -> io::Result<Metadata> {
        self.file.metadata()
    }

    /// Saves the answer with what the running recording has observed so far.
    pub fn finish(&self, answer: Option<Vec<u8>>) -> io::Result<()> {
        let (observations, is_complete) = observed::so_far();
        let mut content = fields::join(&[&this_program()?, &self.stamp.conditions, &observations]);
        // A file that has changed during the work may change back, and the answer may be for either state.
        if let Some(answer) = answer
            && is_complete
            && observed::check(&observations) == Verdict::Same
        {
            fields::push(&mut content, &answer);
        }
        let hash = blake3::hash(&content);
        (&self.file).write_all(&[HEADING, hash.as_bytes(), &content].concat())
    }
}

fn this_program() -> io::Result<Vec<u8>> {
    let state = file_state(&host::own_content().metadata()?);
    let path = host::own_path().as_os_str();
    Ok(fields::join(&[path.as_encoded_bytes(), &state]))
}
