//! Reads and writes whole files by name, in a folder or on a server with GET and PUT. No mirror or `[rewrite]` applies,
//! and nothing is tried twice, because an install can do without the build cache.

use std::io::{self, Read};
use std::path::Path;

use reqwest::StatusCode;

use super::failure::Failure;
use super::{Context, Fetcher};
use crate::config::Location;
use crate::error::{Error, Result};
use crate::host::files;
use crate::host::pending::Pending;

const LARGEST: u64 = 64 << 30;

impl Fetcher {
    /// Copies the file to `path`, and returns where it came from after any redirects, or `None` if it is not there.
    pub fn take(&self, place: &Location, path: &Path) -> Result<Option<Location>> {
        let context = &self.context;
        let mut source = place.clone();
        let outcome = match place {
            Location::Web(address) if !context.offline => {
                context.http.get(address, None).and_then(|response| {
                    source = Location::Web(address.redirected_to(response.url().clone()));
                    context.save(response.take(LARGEST), path)
                })
            }
            _ => context.open(place).and_then(|mut body| {
                let copied =
                    fs_err::File::create(path).and_then(|mut file| io::copy(&mut body, &mut file));
                copied.map(drop).map_err(|error| Error::from(error).into())
            }),
        };
        match outcome {
            Ok(()) => Ok(Some(source)),
            Err(failure) if failure.means_absent() => Ok(None),
            Err(failure) => Err(context.explain(&source, failure)),
        }
    }

    /// Uploads a file. In a folder it appears in one step; a server has to ensure that itself.
    pub fn put(&self, place: &Location, content: &Path) -> Result<()> {
        let context = &self.context;
        let outcome = match place {
            Location::Path(path) => return copy_atomically(content, path, true),
            Location::Web(_) if context.offline => Err(Failure::Offline),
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
