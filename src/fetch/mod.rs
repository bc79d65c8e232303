//! Gets archives into the cache, from a mirror or from their sources, while others read what has arrived.

mod blob_store;
mod debian;
mod document;
mod failure;
pub mod git;
mod http;
mod nuget;
mod paced;
mod ranges;
mod retry;
mod s3;
mod sources;
mod spool;
mod transfer;

use std::collections::{HashMap, VecDeque};
use std::io::Read;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use reqwest::blocking::Response;

pub use blob_store::copy_atomically;
pub use document::{Absence, Answer, Expected};
pub use failure::IF_PRIVATE_ON_GITHUB;
pub use http::FileInfo;
pub use s3::describe_bucket;
pub use sources::upstream_address;
pub use spool::Spool;

use self::failure::{FailedAttempts, Failure};
use self::http::Http;
use self::s3::S3;
use self::transfer::Chunking;
use crate::config::{Address, Config, Location};
use crate::error::{Error, Kind, Result, if_found};
use crate::host::files::SharedFile;
use crate::model::{Artifact, Digest, DigestFrom, GitSource, Source};
use crate::parallel;
use crate::report::{Progress, Reporter, check_interrupt, locked, size};
use crate::store::Store;

const DOWNLOADS_AT_ONCE: usize = 6;

/// Dropping a fetcher stops its downloads.
pub struct Fetcher {
    context: Arc<Context>,
    spools: Mutex<HashMap<Digest, Arc<Spool>>>,
}

struct Context {
    store: Store,
    config: Config,
    offline: bool,
    http: Http,
    s3: S3,
    report: Reporter,
    stopped: AtomicBool,
    started: SystemTime,
}

impl Fetcher {
    pub fn new(store: &Store, config: &Config, offline: bool, report: &Reporter) -> Result<Self> {
        let http = Http::new(config)?;
        let context = Context {
            store: store.clone(),
            config: config.clone(),
            offline,
            s3: S3::new(&http),
            http,
            report: report.clone(),
            stopped: AtomicBool::new(false),
            started: SystemTime::now(),
        };
        Ok(Self {
            context: Arc::new(context),
            spools: Mutex::default(),
        })
    }

    /// Starts on the artifacts, largest first, and returns a spool for each. One digest is fetched once.
    ///
    /// The threads are not joined: one that waits on a dead connection must not hold up an error.
    pub fn start(&self, artifacts: &[&Artifact]) -> Vec<Arc<Spool>> {
        let mut known = locked(&self.spools);
        let (mut spools, mut new) = (Vec::new(), Vec::new());
        for &artifact in artifacts {
            let spool = known.entry(artifact.download_key()).or_insert_with(|| {
                let path = self.context.store.cached(&artifact.download_key());
                let spool = Arc::new(Spool::new(
                    path,
                    artifact.size,
                    artifact.known_digest().is_some(),
                ));
                new.push((artifact.clone(), spool.clone()));
                spool
            });
            spools.push(spool.clone());
        }
        new.sort_by_key(|(artifact, _)| std::cmp::Reverse(artifact.size.unwrap_or(u64::MAX)));
        drop(known);
        let threads = new.len().min(DOWNLOADS_AT_ONCE);
        let queue = Arc::new(Mutex::new(VecDeque::from(new)));
        let context = self.context.clone();
        let work = move || {
            while let Some((artifact, spool)) = { locked(&queue).pop_front() } {
                spool.end(context.obtain(&artifact, &spool));
            }
        };
        if (0..threads)
            .filter(|_| parallel::start(work.clone()))
            .count()
            == 0
        {
            work();
        }
        spools
    }

    /// Downloads the artifacts into the cache under one progress bar, and calls `done` for each as soon as it is there.
    pub fn download_all(
        &self,
        artifacts: &[&Artifact],
        label: &str,
        mut done: impl FnMut(&Artifact) -> Result<()>,
    ) -> Result<()> {
        let (spools, report) = (self.start(artifacts), &self.context.report);
        let mut waiting = Vec::from_iter(artifacts.iter().zip(&spools));
        while !waiting.is_empty() {
            check_interrupt()?;
            report.progress(label, progress_of(spools.iter().map(|spool| &**spool)));
            std::thread::sleep(Duration::from_millis(10));
            for (artifact, spool) in waiting.extract_if(.., |(_, spool)| spool.outcome().is_some())
            {
                spool.outcome().transpose()?;
                done(artifact)?;
            }
        }
        report.progress(label, Progress::Finished);
        Ok(())
    }

    /// Opens the archive in the cache, into which it is downloaded first if need be. Its digest is known.
    pub fn cached(&self, artifact: &Artifact) -> Result<SharedFile> {
        let _work = self.context.store.begin_work(&*self.context.report)?;
        self.download_all(&[artifact], "sources", |_| Ok(()))?;
        self.start(&[artifact])[0].wait()
    }

    /// Ends all downloads, and wakes all who wait for them.
    pub fn stop(&self) {
        self.context.stopped.store(true, Ordering::Relaxed);
        for spool in locked(&self.spools).values() {
            spool.end(Err(Error::interrupted()));
        }
    }

    /// Opens the first of an artifact's places that answers, for reading from the start. The digest is not checked
    /// here, and a mirror is asked only if the artifact `has_digest`.
    pub fn open(&self, artifact: &Artifact, has_digest: bool) -> Result<Box<dyn Read>> {
        let mut tried = FailedAttempts::default();
        for place in sources::places(&self.context, artifact, has_digest) {
            match place.and_then(|place| {
                self.context
                    .open(&place)
                    .map_err(|failure| (place.to_string(), failure))
            }) {
                Ok(reader) => return Ok(reader),
                Err((place, failure)) => tried.add(place, failure)?,
            }
        }
        Err(tried.into_error(artifact, &self.context))
    }

    /// Says what is wrong with each of an artifact's sources that does not answer. No mirror is asked.
    pub fn dead_sources(&self, artifact: &Artifact) -> Vec<String> {
        let verdict = |source: &Source| {
            let lasting = std::iter::once(source).filter_map(|source| match source {
                Source::Debian(path) => sources::lasting_copy(&self.context, path).map(Ok),
                _ => None,
            });
            let mut failures = Vec::new();
            for place in sources::resolve(&self.context, source).chain(lasting) {
                let (place, failure) = match place {
                    Ok(place) => (place.to_string(), self.context.open(&place).err()?),
                    Err(failed) => failed,
                };
                failures.push(format!("{place}: {failure}"));
            }
            Some(failures.join("; "))
        };
        let mut sources = artifact.sources();
        sources.retain(|source| !matches!(source, Source::Git(_)));
        sources.iter().filter_map(verdict).collect()
    }
}

impl Drop for Fetcher {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Context {
    fn check_running(&self) -> Result<()> {
        if self.stopped.load(Ordering::Relaxed) {
            Err(Error::interrupted())
        } else {
            check_interrupt()
        }
    }

    /// Asks a web server or a bucket for a file, or for a range of it.
    fn request_file(&self, address: &Address, range: Option<&str>) -> Result<Response, Failure> {
        if address.is_in_bucket() {
            self.s3.get_object(address, range)
        } else {
            self.http.get(address, range)
        }
    }

    fn open(&self, place: &Location) -> Result<Box<dyn Read>, Failure> {
        match place {
            Location::Path(path) => match if_found(std::fs::File::open(path)) {
                Ok(Some(file)) if !path.is_dir() => Ok(Box::new(file)),
                Ok(_) => Err(Failure::NoFile),
                Err(error) => Err(Failure::Other(error.to_string())),
            },
            Location::Web(_) if self.offline => Err(Failure::Offline),
            Location::Web(address) => Ok(Box::new(self.request_file(address, None)?)),
        }
    }

    fn obtain(self: &Arc<Self>, artifact: &Artifact, spool: &Arc<Spool>) -> Result<()> {
        self.check_running()?;
        let is_cached = || match artifact.known_digest() {
            Some(digest) => spool.use_cached(&digest),
            None => self.was_hashed_meanwhile(artifact),
        };
        if is_cached()? {
            return Ok(());
        }
        let name = artifact.file_name();
        let _lock = self.store.lock(
            &artifact.download_key().to_string(),
            &format!("download `{name}`"),
            &*self.report,
        )?;
        if is_cached()? {
            return Ok(());
        }
        spool.open_partial()?;
        let is_in_mirror = self.config.mirror.is_some() && artifact.known_digest().is_some();
        if let Some(source) = artifact.git.as_ref().filter(|_| !is_in_mirror) {
            return self.pack_commit(artifact, source, spool);
        }
        let patience = match self.config.mirror {
            Some(_) => retry::PATIENCE,
            None => retry::PATIENCE / sources::count(artifact),
        };
        let mut tried = FailedAttempts::default();
        for place in sources::places(self, artifact, artifact.known_digest().is_some()) {
            let outcome = place.and_then(|place| {
                self.report.detail(&format!("fetching {place}"));
                self.download(artifact, spool, &place, patience)
                    .map_err(|failure| (place.to_string(), failure))
            });
            let Err((place, failure)) = outcome else {
                return self.keep(artifact, spool);
            };
            // A mirror is asked for the file's name only if the failure may mean that it has no file named by the digest.
            let last = self.config.mirror.is_some() && !failure.may_be_of_the_name();
            tried.add(place, failure).map_err(|error| {
                spool.abandon();
                match spool
                    .progress()
                    .1
                    .filter(|_| error.kind() == Kind::DiskFull)
                {
                    Some(bytes) => error.cause(format!("`{name}` alone needs {}", size(bytes))),
                    None => error,
                }
            })?;
            if last {
                break;
            }
        }
        // A repository on this machine was read to lock the library, with or without a mirror.
        match &artifact.git {
            Some(source) if source.repository.is_local() => {
                let packed = self.pack_commit(artifact, source, spool);
                packed.map_err(|error| tried.into_error(artifact, self).cause(error.on_one_line()))
            }
            _ => {
                spool.abandon();
                Err(tried.into_error(artifact, self))
            }
        }
    }

    fn pack_commit(
        self: &Arc<Self>,
        artifact: &Artifact,
        source: &GitSource,
        spool: &Arc<Spool>,
    ) -> Result<()> {
        spool.restart()?;
        if let Err(error) = git::make_archive(self, artifact, source, spool) {
            // A part of this archive is not worth keeping, since it cannot be resumed.
            let _ = spool.restart();
            spool.abandon();
            return Err(error);
        }
        self.keep(artifact, spool)
    }

    /// Tells whether another kitpin has made this first download while this one waited for it.
    fn was_hashed_meanwhile(&self, artifact: &Artifact) -> Result<bool> {
        let Some(url) = artifact.pending_address() else {
            return Ok(false);
        };
        let record = self.store.first_download_record(&url).metadata();
        Ok(if_found(record.and_then(|found| found.modified()))? > Some(self.started))
    }

    /// A first download goes into the cache under the digest that it turns out to have.
    fn keep(&self, artifact: &Artifact, spool: &Spool) -> Result<()> {
        let Some(url) = artifact.pending_address() else {
            return spool.keep_as(&self.store.cached(&artifact.download_key()));
        };
        let (digest, size) = spool.digest()?;
        spool.keep_as(&self.store.cached(&digest))?;
        self.store
            .record_first_download(&url, digest, size, spool.version())
    }

    fn download(
        self: &Arc<Self>,
        artifact: &Artifact,
        spool: &Arc<Spool>,
        place: &Location,
        patience: Duration,
    ) -> Result<(), Failure> {
        for chunking in [Chunking::Allowed, Chunking::Avoided] {
            let is_joined = match place {
                Location::Web(_) if self.offline => return Err(Failure::Offline),
                Location::Web(address) => {
                    transfer::over_http(self, spool, address, patience, chunking)?
                }
                Location::Path(path) => {
                    transfer::whole(self, spool, &mut self.open(place)?, FileInfo::of_file(path))?;
                    false
                }
            };
            let (found, size) = spool.digest()?;
            let Some(expected) = artifact.known_digest() else {
                return check_format(artifact, spool);
            };
            if found == expected {
                return check_size(artifact, spool, size);
            }
            spool.restart()?;
            // The chunks may be of two versions of the file, so one more try is fair.
            if chunking == Chunking::Avoided || !is_joined {
                return Err(Failure::WrongDigest {
                    expected,
                    found,
                    size,
                });
            }
        }
        Ok(())
    }
}

/// A size from a vendor's index goes into the lock, where previews and later downloads rely on it.
fn check_size(artifact: &Artifact, spool: &Spool, size: u64) -> Result<(), Failure> {
    match artifact.size {
        Some(stated) if stated != size && artifact.digest_from == Some(DigestFrom::Index) => {
            spool.restart()?;
            Err(Failure::Other(format!(
                "it has {size} bytes, and the vendor's index states {stated}"
            )))
        }
        _ => Ok(()),
    }
}

/// The digest of a first download is locked for good, so a server's error page must not pass for the archive.
fn check_format(artifact: &Artifact, spool: &Spool) -> Result<(), Failure> {
    let format = artifact.archive_format()?;
    if spool.starts_with(format.signature())? {
        return Ok(());
    }
    spool.restart()?;
    Err(Failure::NoArchive(format))
}

/// Adds up the progress of several downloads.
pub fn progress_of<'a>(spools: impl Iterator<Item = &'a Spool>) -> Progress {
    let (done, totals): (Vec<u64>, Vec<Option<u64>>) = spools.map(Spool::progress).unzip();
    Progress::Bytes {
        done: done.iter().sum(),
        total: totals.into_iter().sum(),
    }
}
