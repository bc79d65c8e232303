//! Fetches what is read before a plan: indexes, checksum files and lists of releases, and whether a file is there.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::Path;

use reqwest::StatusCode;

use super::failure::Failure;
use super::http::FileInfo;
use super::retry::{PATIENCE, Retry};
use super::sources;
use super::transfer::first_bytes;
use super::{Context, Fetcher};
use crate::config::{Address, Location};
use crate::error::{Error, Kind, Result, if_found};
use crate::host::pending::Pending;
use crate::model::{Artifact, Digest};
use crate::report::size;
use crate::store::index_mark;

/// Says what a document must be like.
#[derive(Clone, Copy)]
pub struct Expected {
    pub most_bytes: u64,
    /// If a digest is given, a copy in the store that has it is as good as the server's.
    pub digest: Option<Digest>,
}

/// An answer is what was asked for, or the server's word that it has no such file.
pub type Answer<T> = Result<T, Absence>;

#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Absence {
    /// This names the address and what came back.
    pub words: String,
    /// A bucket answers 403 for a file that it lacks, and so does a proxy that refuses.
    pub may_be_refusal: bool,
}

impl Absence {
    pub(super) fn of(place: &Location, failure: &Failure) -> Self {
        Self {
            words: format!("{place}: {failure}"),
            may_be_refusal: failure.may_be_refusal(),
        }
    }
}

impl Fetcher {
    /// The store keeps a copy, for when the server cannot be asked.
    pub fn document(&self, place: &Location, expected: Expected) -> Result<Answer<File>> {
        let context = &self.context;
        let place = context.config.rewrite.apply(place.clone());
        let outcome = match &place {
            Location::Path(path) => checked(path, expected),
            Location::Web(address) => context.through_store(address, expected),
        };
        context.answer(&place, outcome)
    }

    /// Opens a file at its first byte, for a reader who may stop early.
    pub fn stream(&self, place: &Location) -> Result<Answer<Box<dyn Read>>> {
        let context = &self.context;
        let place = context.config.rewrite.apply(place.clone());
        let outcome = match &place {
            Location::Path(_) => context.open(&place),
            Location::Web(address) => context.with_retries(address, || context.open(&place)),
        };
        context.answer(&place, outcome)
    }

    /// Asks whether a file is there, and what the server tells of it.
    pub fn probe(&self, place: &Location) -> Result<Answer<FileInfo>> {
        let context = &self.context;
        let place = context.config.rewrite.apply(place.clone());
        let outcome = match &place {
            Location::Path(path) => context.open(&place).map(|_| FileInfo::of_file(path)),
            Location::Web(address) => {
                context.with_retries(address, || context.http.describe(address))
            }
        };
        context.answer(&place, outcome)
    }

    /// Tells whether a request for this place would be made, with a password or a token.
    pub fn has_credentials_for(&self, place: &Location) -> Result<bool> {
        match self.context.config.rewrite.apply(place.clone()) {
            Location::Web(address) if self.context.check_may_ask().is_ok() => {
                self.context.http.has_credentials_for(&address)
            }
            _ => Ok(false),
        }
    }

    /// Tells whether the server says that it has no such file, to someone who lacks this user's netrc and `[tokens]`.
    pub fn is_absent_without_credentials(&self, place: &Location) -> bool {
        let context = &self.context;
        let Location::Web(address) = context.config.rewrite.apply(place.clone()) else {
            return false;
        };
        let stranger = context.http.without_credentials();
        let outcome = context.with_retries(&address, || stranger.describe(&address));
        matches!(outcome, Err(Failure::Status(StatusCode::NOT_FOUND, _)))
    }

    /// Returns the size that the first of an archive's sources to have it states. Each is asked once, since the download
    /// will report any failure.
    pub fn size_of(&self, artifact: &Artifact) -> Option<u64> {
        let context = &self.context;
        let places = sources::places(context, artifact, artifact.known_digest().is_some());
        places.flatten().find_map(|place| match &place {
            Location::Path(path) => FileInfo::of_file(path).size,
            Location::Web(_) if context.offline => None,
            Location::Web(address) if address.is_in_bucket() => {
                context.s3.head_object(address).ok()?.size
            }
            Location::Web(address) => context.http.describe(address).ok()?.size,
        })
    }
}

impl Context {
    fn answer<T>(&self, place: &Location, outcome: Result<T, Failure>) -> Result<Answer<T>> {
        match outcome {
            Ok(value) => Ok(Ok(value)),
            Err(failure) if failure.means_absent() => Ok(Err(Absence::of(place, &failure))),
            Err(failure) => Err(self.cannot_ask(place, failure)),
        }
    }

    fn through_store(&self, address: &Address, expected: Expected) -> Result<File, Failure> {
        let copy = self.store.index(&Digest::sha256(address.reveal().as_str()));
        let may_be_stale = expected.digest.is_none();
        if (!may_be_stale || self.check_may_ask().is_err())
            && let Ok(file) = checked(&copy, expected)
        {
            if may_be_stale {
                self.report.note(&format!(
                    "{address} is not asked because of `--offline` or a mirror; the store's copy of it may be out of date"
                ));
            }
            return Ok(file);
        }
        self.with_retries(address, || {
            self.report.detail(&format!("fetching {address}"));
            let response = self.http.get(address, None)?;
            if response.content_length() > Some(expected.most_bytes) {
                return Err(Failure::TooLarge(expected.most_bytes));
            }
            let _work = self.store.begin_work(&*self.report)?;
            let pending = Pending::among_others(&copy, b"")?;
            self.save(response.take(expected.most_bytes + 1), pending.path())?;
            checked(pending.path(), expected)?;
            fs_err::write(index_mark(&copy), "").map_err(Error::from)?;
            pending.commit()?;
            Ok(fs_err::File::open(&copy).map_err(Error::from)?.into_file())
        })
    }

    pub(super) fn save(&self, mut body: impl Read, path: &Path) -> Result<(), Failure> {
        let mut body = first_bytes(self, &mut body)?.chain(body);
        let mut file = fs_err::File::create(path).map_err(Error::from)?;
        let mut buffer = vec![0; 256 << 10];
        loop {
            self.check_running()?;
            let count = body
                .read(&mut buffer)
                .map_err(|error| self.http.classify_read(error))?;
            if count == 0 {
                return Ok(());
            }
            file.write_all(&buffer[..count]).map_err(Error::from)?;
        }
    }

    /// A mirror holds archives by their digests, so it cannot vouch for a digest.
    pub(super) fn check_may_ask(&self) -> Result<(), Failure> {
        if self.offline {
            Err(Failure::Offline)
        } else if self.config.mirror.is_some() {
            Err(Failure::Mirrored)
        } else {
            Ok(())
        }
    }

    fn with_retries<T>(
        &self,
        address: &Address,
        ask: impl Fn() -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        self.check_may_ask()?;
        let mut retry = Retry::new(PATIENCE);
        loop {
            match ask() {
                Err(failure) => retry.wait_after(self, address, failure, false)?,
                answer => return answer,
            }
        }
    }

    fn cannot_ask(&self, place: &Location, failure: Failure) -> Error {
        let error = Error::new(format!("cannot get {place}"));
        match failure {
            Failure::Local(error) => error,
            Failure::Offline | Failure::Mirrored => error.with_kind(Kind::NotAsked).cause(failure).hint(
                "run `kitpin lock` without `--offline` and without a mirror, here or on another machine; \
                 `kitpin.lock` then needs no index, and `kitpin bundle DIR` brings its archives",
            ),
            Failure::WebPage => error
                .cause("a web page (HTML) came back, not the file")
                .hint(failure.hint(self).unwrap_or_default()),
            Failure::TooLarge(limit) => error
                .cause(format!("it is larger than the limit of {}", size(limit)))
                .hint("check that this address, and any `[rewrite]` of it, leads to the right file"),
            Failure::WrongDigest { .. } => error.cause(failure).hint(
                "the repository's `Release` file states that digest; it may be changing just now, or a proxy holds \
                 an older copy, so try again in some minutes",
            ),
            Failure::Status(StatusCode::TOO_MANY_REQUESTS, _) => error
                .cause(failure)
                .hint("wait, or add a token for that host to `[tokens]` in `config.toml`"),
            _ => {
                let hint = failure.hint(self).unwrap_or("check the address".into());
                error.cause(failure).hint(hint)
            }
        }
    }
}

/// Opens a file that is as expected.
fn checked(path: &Path, expected: Expected) -> Result<File, Failure> {
    let opened = if_found(fs_err::File::open(path)).map_err(Error::from)?;
    let mut file = opened.filter(|_| path.is_file()).ok_or(Failure::NoFile)?;
    if file.metadata().map_err(Error::from)?.len() > expected.most_bytes {
        return Err(Failure::TooLarge(expected.most_bytes));
    }
    if let Some(expected) = expected.digest {
        let (found, size) = Digest::of_stream(&mut file).map_err(Error::from)?;
        if found != expected {
            return Err(Failure::WrongDigest {
                expected,
                found,
                size,
            });
        }
        file.rewind().map_err(Error::from)?;
    }
    Ok(file.into_file())
}
