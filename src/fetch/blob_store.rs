//! Reads and writes whole files by name, in a folder, in a bucket, or on a server with GET and PUT. No mirror or
//! `[rewrite]` applies. A server that is down is not asked twice, because an install can do without the build cache.

use std::io::{self, Read};
use std::path::Path;

use reqwest::StatusCode;

use super::document::{Absence, Answer};
use super::failure::Failure;
use super::retry::{PATIENCE, Retry};
use super::{Context, Fetcher, s3};
use crate::config::Location;
use crate::error::{Error, Result, if_found};
use crate::host::files;
use crate::host::pending::Pending;
use crate::model::Digest;

const LARGEST: u64 = 64 << 30;

impl Fetcher {
    /// Copies the file to `path`, and returns where it came from after any redirects.
    pub fn take(&self, place: &Location, path: &Path) -> Result<Answer<Location>> {
        let context = &self.context;
        let mut source = place.clone();
        let outcome = context.read_stored(place, || match place {
            Location::Web(address) if !context.offline => {
                let response = context.request_file(address, None)?;
                if !address.is_in_bucket() {
                    source = Location::Web(address.redirected_to(response.url().clone()));
                }
                context.save(response.take(LARGEST), path)
            }
            _ => {
                let mut body = context.open(place)?;
                let copied =
                    fs_err::File::create(path).and_then(|mut file| io::copy(&mut body, &mut file));
                copied.map(drop).map_err(|error| Error::from(error).into())
            }
        });
        match outcome {
            Ok(()) => Ok(Ok(source)),
            Err(failure) if failure.means_absent() => Ok(Err(Absence::of(&source, &failure))),
            Err(failure) => Err(context.explain(&source, failure)),
        }
    }

    /// Reads the file, and returns its digest and size, or `None` if it is not there.
    pub fn digest_at(&self, place: &Location) -> Result<Option<(Digest, u64)>> {
        let context = &self.context;
        if let Location::Path(path) = place {
            return Ok(if_found(
                fs_err::File::open(path).and_then(Digest::of_stream),
            )?);
        }
        let outcome = context.read_stored(place, || {
            Digest::of_stream(context.open(place)?)
                .map_err(|error| context.http.classify_read(error))
        });
        match outcome {
            Ok(found) => Ok(Some(found)),
            Err(failure) if failure.means_absent() => Ok(None),
            Err(failure) => Err(context.explain(place, failure)),
        }
    }

    /// Uploads a file. In a folder or a bucket it appears in one step; another server has to ensure that itself.
    pub fn put(&self, place: &Location, content: &Path) -> Result<()> {
        let context = &self.context;
        let outcome = match place {
            Location::Path(path) => return copy_atomically(content, path, true),
            Location::Web(_) if context.offline => Err(Failure::Offline),
            Location::Web(address) if address.is_in_bucket() => {
                let outcome = s3::upload(context, address, content);
                return outcome.map_err(|failure| context.explain(place, failure));
            }
            Location::Web(address) => context.http.put(address, content),
        };
        outcome.map_err(|failure| {
            let hint = match &failure {
                Failure::Status(StatusCode::PAYLOAD_TOO_LARGE, _) => {
                    "raise the server's limit on uploads; nginx calls it `client_max_body_size`"
                }
                _ => "the server must take PUT in that folder, from this user",
            };
            context.explain(place, failure).or_hint(hint)
        })
    }
}

impl Context {
    /// A healthy bucket fails some requests and expects them to be repeated, so it is asked again unless it is down.
    fn read_stored<T>(
        &self,
        place: &Location,
        mut read: impl FnMut() -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let mut retry = Retry::new(PATIENCE);
        loop {
            match (read(), place.in_bucket()) {
                (Err(down @ (Failure::Unreachable(_) | Failure::Stalled(_))), _) => {
                    return Err(down);
                }
                (Err(failure), Some(address)) => retry.wait_after(self, address, failure, false)?,
                (outcome, _) => return outcome,
            }
        }
    }

    fn explain(&self, place: &Location, failure: Failure) -> Error {
        let error = Error::new(format!("{place}: {failure}"));
        match failure {
            Failure::Local(error) => error,
            Failure::Offline => error.hint("drop `--offline`"),
            Failure::Stalled(_) | Failure::Cut(_) | Failure::Unreachable(_) => {
                error.hint("check the address, the network and `HTTPS_PROXY`")
            }
            _ => failure.hint(self).into_iter().fold(error, Error::hint),
        }
    }
}

/// Copies a file so that the copy appears whole or not at all.
pub fn copy_atomically(content: &Path, path: &Path, flush: bool) -> Result<()> {
    let pending = Pending::among_others(path, b"")?;
    // With the standard library's own files, the kernel can copy or clone the bytes itself.
    let mut source = fs_err::File::open(content)?.into_file();
    io::copy(
        &mut source,
        fs_err::File::create(pending.path())?.file_mut(),
    )?;
    if flush {
        files::flush(pending.path())?;
    }
    pending.commit()
}
