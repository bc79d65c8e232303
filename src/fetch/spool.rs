//! A spool is an archive that is being downloaded into the cache, and that can be read while it arrives.
//!
//! Connections write ranges into a `.part` file and note them in a `.ranges` file, from which a later run resumes.
//! The hash and any number of readers follow the part that is whole from the start. If the bytes turn out to be
//! wrong, the spool starts a new generation, and what was read from the old one is void.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use super::ranges::Ranges;
use crate::error::{Context, Result, if_found};
use crate::host::files::{self, SharedFile};
use crate::model::Digest;
use crate::report::{check_interrupt, locked};

const JOURNAL_SCHEMA: u32 = 1;

pub struct Spool {
    /// This is where the archive belongs once it is verified.
    path: PathBuf,
    expected_size: Option<u64>,
    /// Without a digest, only the server can tell whether two chunks are of the same file.
    has_digest: bool,
    state: Mutex<State>,
    changed: Condvar,
    hash: Mutex<Hash>,
}

#[derive(Default)]
struct State {
    file: Option<Arc<File>>,
    journal_file: Option<File>,
    journal: Journal,
    /// A connection is working on each of these ranges.
    claims: Vec<Range<u64>>,
    generation: u32,
    outcome: Option<Result<()>>,
}

#[derive(Default, Deserialize, Serialize)]
struct Journal {
    schema: u32,
    total: Option<u64>,
    done: Ranges,
    /// This is the file's `ETag` or date, as in `FileInfo`.
    version: Option<String>,
}

impl Journal {
    /// Tells whether the server will be asked again, and can then say that it still has the file of which these bytes
    /// are.
    fn can_be_confirmed(&self) -> bool {
        self.version.is_some() && self.total > Some(self.done.first_gap().start)
    }
}

#[derive(Default)]
struct Hash {
    generation: u32,
    position: u64,
    hasher: Sha256,
}

/// A claim is one connection's sole right to a range.
pub(super) struct Claim<'a> {
    spool: &'a Spool,
    pub range: Range<u64>,
    pub generation: u32,
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        let mut state = self.spool.state();
        if state.generation == self.generation {
            state.claims.retain(|claim| *claim != self.range);
        }
    }
}

/// These methods serve the readers of the archive.
impl Spool {
    pub fn generation(&self) -> u32 {
        self.state().generation
    }

    /// Returns how many bytes have arrived, and the total if it is known.
    pub fn progress(&self) -> (u64, Option<u64>) {
        let state = self.state();
        (
            state.journal.done.bytes(),
            state.journal.total.or(self.expected_size),
        )
    }

    /// Returns `None` while the download runs, and `Ok` once the bytes have the right digest and are in the cache.
    pub fn outcome(&self) -> Option<Result<()>> {
        self.state().outcome.clone()
    }

    pub fn wait(&self) -> Result<SharedFile> {
        let state = self.wait_until(|state| state.outcome.is_some());
        state.outcome.clone().transpose()?;
        Ok(SharedFile::new(self.open_cached()?)?)
    }

    fn open_cached(&self) -> io::Result<Arc<File>> {
        Ok(Arc::new(fs_err::File::open(&self.path)?.into_file()))
    }

    /// Reads the bytes as they arrive, before they are verified.
    pub fn follow(&self, generation: u32) -> impl Read + Send + '_ {
        Follower {
            spool: self,
            generation,
            position: 0,
            cached: None,
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }

    fn wait_until(&self, ready: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        self.changed
            .wait_while(self.state(), |state| !ready(state))
            .unwrap_or_else(PoisonError::into_inner)
    }
}

/// These methods serve the download.
impl Spool {
    pub(super) fn new(path: PathBuf, expected_size: Option<u64>, has_digest: bool) -> Self {
        Self {
            path,
            expected_size,
            has_digest,
            state: Mutex::default(),
            changed: Condvar::new(),
            hash: Mutex::default(),
        }
    }

    pub(super) fn expected_size(&self) -> Option<u64> {
        self.expected_size
    }

    /// Returns the size that a server has stated.
    pub(super) fn total(&self) -> Option<u64> {
        self.state().journal.total
    }

    pub(super) fn version(&self) -> Option<String> {
        self.state().journal.version.clone()
    }

    /// Tells whether bytes of this version of the file may join those that are here. The first answer decides the
    /// version.
    pub(super) fn admits(&self, version: Option<String>) -> bool {
        let journal = &mut self.state().journal;
        if journal.version.is_none() && journal.done.bytes() == 0 {
            journal.version.clone_from(&version);
        }
        self.has_digest || journal.version == version
    }

    /// Offers the cached file to readers and hashes it again, since the cache is not flushed.
    pub(super) fn use_cached(&self, expected: &Digest) -> Result<bool> {
        let Some(file) = if_found(fs_err::File::open(&self.path))? else {
            return Ok(false);
        };
        let length = file.metadata()?.len();
        self.attach(
            Some(file.into_file()),
            Journal {
                total: Some(length),
                done: vec![(0, length)].into(),
                ..Journal::default()
            },
        );
        let whole = self.digest()?.0 == *expected;
        if whole {
            let _ = std::fs::remove_file(self.path.with_extension("ranges"));
        } else {
            self.attach(None, Journal::default());
        }
        Ok(whole)
    }

    /// Takes up what an earlier run left. The caller holds the artifact's lock.
    pub(super) fn open_partial(&self) -> Result<()> {
        let open = |extension| {
            fs_err::OpenOptions::new()
                .read(true)
                .write(true)
                .create(true)
                .open(self.path.with_extension(extension))
        };
        let (file, journal_file) = (open("part")?, open("ranges")?);
        let length = file.metadata()?.len();
        let journal =
            serde_json::Deserializer::from_reader(io::BufReader::new(journal_file.file()))
                .into_iter::<Journal>()
                .next();
        let journal = journal
            .and_then(Result::ok)
            .filter(|journal| journal.schema == JOURNAL_SCHEMA && journal.done.end() <= length)
            .filter(|journal| self.has_digest || journal.can_be_confirmed());
        self.attach(Some(file.into_file()), journal.unwrap_or_default());
        self.state().journal_file = Some(journal_file.into_file());
        Ok(())
    }

    fn attach(&self, file: Option<File>, journal: Journal) {
        let mut state = self.state();
        state.void();
        (state.file, state.journal) = (file.map(Arc::new), journal);
        self.changed.notify_all();
    }

    /// Forgets all bytes.
    pub(super) fn restart(&self) -> Result<()> {
        let mut state = self.state();
        state.void();
        state.journal = Journal::default();
        self.changed.notify_all();
        state
            .save_journal()
            .and_then(|()| state.set_length(0))
            .context(self.write_failed())
    }

    pub(super) fn set_total(&self, total: u64) -> Result<()> {
        let mut state = self.state();
        state.journal.total = Some(total);
        state.save_journal().context(self.write_failed())
    }

    pub(super) fn is_complete(&self) -> bool {
        let state = self.state();
        state
            .journal
            .total
            .is_some_and(|total| state.journal.done.first_gap().start >= total)
    }

    /// Claims up to `most` bytes at the start of what is neither there nor claimed.
    pub(super) fn claim(&self, most: u64) -> Option<Claim<'_>> {
        let mut state = self.state();
        let mut taken = state.journal.done.clone();
        for claim in &state.claims {
            taken.insert(claim.clone());
        }
        let gap = taken.first_gap();
        let range = gap.start
            ..gap
                .end
                .min(gap.start.saturating_add(most))
                .min(state.journal.total.unwrap_or(u64::MAX));
        (!range.is_empty()).then(|| {
            state.claims.push(range.clone());
            Claim {
                spool: self,
                range,
                generation: state.generation,
            }
        })
    }

    /// Returns false if `generation` has passed, or the spool has ended.
    pub(super) fn write(&self, generation: u32, offset: u64, bytes: &[u8]) -> Result<bool> {
        let mut state = self.state();
        let Some(file) = state
            .file
            .clone()
            .filter(|_| state.generation == generation && state.journal_file.is_some())
        else {
            return Ok(false);
        };
        files::write_all_at(&file, bytes, offset).context(self.write_failed())?;
        state
            .journal
            .done
            .insert(offset..offset + bytes.len() as u64);
        state.save_journal().context(self.write_failed())?;
        drop(state);
        self.changed.notify_all();
        // Whoever finds the hash free brings it up to date.
        if let Ok(mut hash) = self.hash.try_lock() {
            if (hash.generation, hash.position) == (generation, offset) {
                hash.hasher.update(bytes);
                hash.position += bytes.len() as u64;
            }
            self.catch_up(&mut hash)?;
        }
        Ok(true)
    }

    /// Returns the SHA-256 and the size of what is there.
    pub(super) fn digest(&self) -> Result<(Digest, u64)> {
        let mut hash = locked(&self.hash);
        self.catch_up(&mut hash)?;
        Ok((Digest(hash.hasher.clone().finalize().into()), hash.position))
    }

    pub(super) fn starts_with(&self, bytes: &[u8]) -> Result<bool> {
        let Some(file) = self.state().file.clone() else {
            return Ok(bytes.is_empty());
        };
        let mut start = vec![0; bytes.len()];
        files::read_at(&file, &mut start, 0)
            .context(|| format!("cannot read `{}`", self.path.display()))?;
        Ok(start == bytes)
    }

    fn catch_up(&self, hash: &mut Hash) -> Result<()> {
        let (file, generation, end) = {
            let state = self.state();
            (
                state.file.clone(),
                state.generation,
                state.journal.done.first_gap().start,
            )
        };
        if hash.generation != generation {
            *hash = Hash {
                generation,
                ..Hash::default()
            };
        }
        let Some(file) = file.filter(|_| hash.position < end) else {
            return Ok(());
        };
        let mut buffer = vec![0; 128 << 10];
        while hash.position < end {
            check_interrupt()?;
            let wanted = (end - hash.position).min(buffer.len() as u64) as usize;
            let count = files::read_at(&file, &mut buffer[..wanted], hash.position)
                .context(|| format!("cannot read `{}`", self.path.display()))?;
            if count == 0 {
                break;
            }
            hash.hasher.update(&buffer[..count]);
            hash.position += count as u64;
        }
        Ok(())
    }

    /// Moves the verified file into the cache.
    pub(super) fn keep_as(&self, path: &Path) -> Result<()> {
        let mut state = self.state();
        state.journal_file = None;
        state
            .set_length(state.journal.done.end())
            .context(self.write_failed())?;
        files::rename(&self.path.with_extension("part"), path)?;
        files::remove(&self.path.with_extension("ranges"))
    }

    /// Stops all writing, and leaves the partial file only if it is worth resuming.
    pub(super) fn abandon(&self) {
        let mut state = self.state();
        state.journal_file = None;
        if state.journal.done.bytes() == 0 {
            let _ = ["part", "ranges"]
                .map(|extension| std::fs::remove_file(self.path.with_extension(extension)));
        }
    }

    /// Records the outcome and closes a finished file, since a kit may have more archives than a process may have open.
    pub(super) fn end(&self, outcome: Result<()>) {
        let mut state = self.state();
        if state.outcome.get_or_insert(outcome).is_ok() {
            state.file = None;
        }
        self.changed.notify_all();
    }

    fn write_failed(&self) -> impl FnOnce() -> String {
        || {
            format!(
                "cannot write `{}`",
                self.path.with_extension("part").display()
            )
        }
    }
}

impl State {
    fn void(&mut self) {
        if self.journal.done.bytes() > 0 || !self.claims.is_empty() {
            self.generation += 1;
            self.claims.clear();
        }
    }

    /// Overwrites in place with one small write. The reader stops after the first value, so an old tail does no harm.
    fn save_journal(&mut self) -> io::Result<()> {
        self.journal.schema = JOURNAL_SCHEMA;
        if let Some(file) = &self.journal_file {
            files::write_all_at(file, &serde_json::to_vec(&self.journal)?, 0)?;
        }
        Ok(())
    }

    fn set_length(&self, length: u64) -> io::Result<()> {
        if let Some(file) = &self.file {
            file.set_len(length)?;
        }
        Ok(())
    }
}

struct Follower<'a> {
    spool: &'a Spool,
    generation: u32,
    position: u64,
    /// The reader opens the cached file once the spool has closed its own.
    cached: Option<Arc<File>>,
}

impl Read for Follower<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let available = |state: &State| {
            state
                .journal
                .done
                .first_gap()
                .start
                .saturating_sub(self.position)
        };
        let state = self.spool.wait_until(|state| {
            available(state) > 0 || state.outcome.is_some() || state.generation != self.generation
        });
        state.outcome.clone().transpose()?;
        if state.generation != self.generation {
            return Err(io::Error::other("the download started again"));
        }
        let wanted = available(&state).min(buffer.len() as u64) as usize;
        let open = state.file.clone().or(self.cached.clone());
        drop(state);
        let file = match open {
            Some(file) => file,
            None => self.cached.insert(self.spool.open_cached()?).clone(),
        };
        files::read_at(&file, &mut buffer[..wanted], self.position)
            .inspect(|count| self.position += *count as u64)
    }
}
