//! Records what a piece of work learns from files and variables, and tells later whether all of that is still so.
//!
//! Code that looks at a file says so first, with [`note`] or [`Observed::observed`]. Outside [`record`] that does nothing.
//! An observation is a question with the hash of its answer, so it can always be checked by asking again. Most also have a
//! witness, which saves the asking: a file or folder whose inode and times must change if the answer does.

use std::collections::HashSet;
use std::fs::{self, File, Metadata};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use super::change_stamp::{change_stamp, file_state, has_changed_before, properties};
use super::os_string;
use crate::model::fields::{self, Fields};
use crate::report::locked;

/// A file that is larger than this is not worth a record.
const LARGEST: u64 = 16 << 20;

static IS_RECORDING: AtomicBool = AtomicBool::new(false);
/// It is shared by all threads, so that none can read a file unnoticed.
static RECORDING: Mutex<Option<Recording>> = Mutex::new(None);

/// Says what the code wants to know about a path.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Question {
    /// Is it a file, a folder, a link to one of those, or absent?
    Kind,
    /// Which mode has it, and if it is a file, which size, inode and time?
    Metadata,
    Content,
    FirstLine,
    /// Which names and kinds does the folder hold?
    Listing,
    LinkTarget,
    RealPath,
    /// The path is the name of an environment variable.
    Variable,
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Verdict {
    Same,
    /// The files are as they were, but this process has another value in a variable.
    OtherVariables,
    Changed,
}

struct Recording {
    /// This file was made when the recording began, so it shows the time by its file system's own clock.
    clock: Metadata,
    asked: HashSet<Vec<u8>>,
    /// Each encoded observation stands after its encoded witness, which is empty if it has none.
    observations: Vec<(Vec<u8>, Vec<u8>)>,
    is_complete: bool,
}

pub trait Observed {
    /// Notes [`Question::Kind`]. It goes in front of `exists`, `is_dir`, `is_file` and `is_symlink`.
    fn observed(&self) -> &Path;
}

impl Observed for Path {
    fn observed(&self) -> &Path {
        note(Question::Kind, self)
    }
}

/// Returns the path, which the caller is about to look at.
pub fn note(question: Question, path: &Path) -> &Path {
    if is_recording()
        && let Some(recording) = &mut *locked(&RECORDING)
    {
        recording.add(question, path);
    }
    path
}

/// Tells whether a file has exactly this content. During a recording, one read serves both the record and this answer.
pub fn has_content(path: &Path, content: &[u8]) -> bool {
    if is_recording()
        && let Some(recording) = &mut *locked(&RECORDING)
        && let Some(answer) = recording.add(Question::Content, path)
    {
        return answer == *blake3::hash(content).as_bytes();
    }
    fs::read(path).is_ok_and(|found| found == content)
}

pub fn is_recording() -> bool {
    IS_RECORDING.load(Ordering::Relaxed)
}

/// Goes in front of what no observation can stand for, such as a write or the start of a program. During a recording it
/// fails, and leaves that recording incomplete.
pub fn forbid_while_recording() -> io::Result<()> {
    if !is_recording() {
        return Ok(());
    }
    if let Some(recording) = &mut *locked(&RECORDING) {
        recording.is_complete = false;
    }
    Err(io::ErrorKind::Unsupported.into())
}

/// Records what `work` observes. `clock` describes a file that the caller has just made.
pub fn record(clock: Metadata, work: &mut dyn FnMut()) {
    *locked(&RECORDING) = Some(Recording {
        clock,
        asked: HashSet::new(),
        observations: Vec::new(),
        is_complete: true,
    });
    IS_RECORDING.store(true, Ordering::Relaxed);
    work();
    IS_RECORDING.store(false, Ordering::Relaxed);
    *locked(&RECORDING) = None;
}

/// Returns the observations of the running recording, and whether they are all that its work has depended on so far.
pub fn so_far() -> (Vec<u8>, bool) {
    let Some(recording) = &mut *locked(&RECORDING) else {
        return (Vec::new(), false);
    };
    recording.observations.sort_unstable();
    let mut encoded = Vec::new();
    for group in recording.observations.chunk_by(|a, b| a.0 == b.0) {
        fields::push(&mut encoded, &group[0].0);
        let observations = Vec::from_iter(group.iter().map(|(_, own)| &own[..]));
        fields::push(&mut encoded, &observations.concat());
    }
    (encoded, recording.is_complete)
}

/// Compares what [`so_far`] has returned with the present.
pub fn check(encoded: &[u8]) -> Verdict {
    let (mut groups, mut verdict) = (Fields(encoded), Verdict::Same);
    while let (Some(witness), Some(group)) = (groups.next(), groups.next()) {
        let mut witness = Fields(witness);
        if let (Some(path), Some(state)) = (witness.next(), witness.next())
            && fs::metadata(path_of(path)).is_ok_and(|now| file_state(&now) == state)
        {
            continue;
        }
        let mut group = Fields(group);
        while let (Some([number, path @ ..]), Some(answer)) = (group.next(), group.next()) {
            match Question::ALL.get(usize::from(*number)) {
                Some(question) if hash_of(question.answer(&path_of(path))) == answer => {}
                Some(Question::Variable) => verdict = Verdict::OtherVariables,
                _ => return Verdict::Changed,
            }
        }
    }
    verdict
}

impl Recording {
    /// Returns the hash of the answer, unless the question has been asked before.
    fn add(&mut self, question: Question, path: &Path) -> Option<[u8; 32]> {
        let key = [&[question as u8], path.as_os_str().as_encoded_bytes()].concat();
        if self.asked.contains(&key) {
            return None;
        }
        // The witness is looked at first, so a change from here on makes it differ.
        let mut witness = Vec::new();
        if let Some((path, found)) = question.witness(path)
            && (has_changed_before(&found, &self.clock) || change_stamp(&found).is_some())
        {
            witness = fields::join(&[path.as_os_str().as_encoded_bytes(), &file_state(&found)]);
        }
        let answer = question.answer(path);
        if answer.as_ref().is_ok_and(|own| own.len() as u64 > LARGEST) {
            self.is_complete = false;
        }
        let hash = hash_of(answer);
        self.observations
            .push((witness, fields::join(&[&key, &hash])));
        self.asked.insert(key);
        Some(hash)
    }
}

impl Question {
    /// Each stands at the place of its number.
    const ALL: [Self; 8] = [
        Self::Kind,
        Self::Metadata,
        Self::Content,
        Self::FirstLine,
        Self::Listing,
        Self::LinkTarget,
        Self::RealPath,
        Self::Variable,
    ];

    fn answer(self, path: &Path) -> io::Result<Vec<u8>> {
        let bytes_of = |path: PathBuf| path.into_os_string().into_encoded_bytes();
        let kind = |of: fs::FileType| [of.is_dir(), of.is_file(), of.is_symlink()].map(u8::from);
        let mut answer = Vec::new();
        match self {
            Self::Kind => {
                let own = path.symlink_metadata()?.file_type();
                answer.extend(kind(own));
                if own.is_symlink()
                    && let Ok(target) = path.metadata()
                {
                    answer.extend(kind(target.file_type()));
                }
            }
            Self::Metadata => answer = properties(&path.metadata()?),
            Self::Content => {
                // Most files then take one read, where an empty vector would start with 32 bytes.
                answer.reserve(1 << 16);
                _ = File::open(path)?
                    .take(LARGEST + 1)
                    .read_to_end(&mut answer)?
            }
            Self::FirstLine => {
                _ = BufReader::new(File::open(path)?).read_until(b'\n', &mut answer)?
            }
            Self::Listing => {
                let mut entries = Vec::new();
                for entry in fs::read_dir(path)? {
                    let entry = entry?;
                    let name = entry.file_name();
                    entries.push(fields::join(&[
                        name.as_encoded_bytes(),
                        &kind(entry.file_type()?),
                    ]));
                }
                entries.sort_unstable();
                answer = entries.concat();
            }
            Self::LinkTarget => answer = bytes_of(path.read_link()?),
            Self::RealPath => answer = bytes_of(path.canonicalize()?),
            Self::Variable => {
                let value = std::env::var_os(path).ok_or(io::ErrorKind::NotFound)?;
                answer = value.into_encoded_bytes();
            }
        }
        Ok(answer)
    }

    /// A file or folder is the witness of what it holds. A folder is also the witness of the kinds of its entries, and of
    /// the absence of all that it lacks. It knows nothing of what its links lead to.
    fn witness(self, path: &Path) -> Option<(&Path, Metadata)> {
        if matches!(self, Self::RealPath | Self::Variable) {
            return None;
        }
        for (height, place) in path.ancestors().enumerate() {
            let found = match place.symlink_metadata() {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                found => found.ok()?,
            };
            let witness = match self {
                Self::Kind if height == 0 && found.is_symlink() => return None,
                Self::Kind | Self::LinkTarget if height == 0 => {
                    place.file_name().and(place.parent())?
                }
                _ if !found.is_symlink() => return Some((place, found)),
                _ => place,
            };
            return Some((witness, witness.metadata().ok()?));
        }
        None
    }
}

/// Only a hash is kept, so a record holds no file's text and no variable's value.
fn hash_of(answer: io::Result<Vec<u8>>) -> [u8; 32] {
    match answer {
        Ok(answer) => *blake3::hash(&answer).as_bytes(),
        Err(error) => [error.kind() as u8; 32],
    }
}

fn path_of(bytes: &[u8]) -> PathBuf {
    os_string(bytes.to_vec()).into()
}
