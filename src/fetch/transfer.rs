//! Fills a spool from one address. It resumes and retries, and uses several connections for a large file.

use std::io::Read;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use reqwest::blocking::Response;
use reqwest::{StatusCode, header};

use super::http::{FileInfo, header_text};
use super::paced::{RateCheckedReader, rate};
use super::retry::Retry;
use super::spool::{Claim, Spool};
use super::{Context, Failure};
use crate::config::Address;
use crate::parallel;

/// From this size on, a file is fetched in chunks, by several connections.
const LARGE: u64 = 64 << 20;
const CONNECTIONS: usize = 6;
const SMALLEST_CHUNK: u64 = 8 << 20;
const LARGEST_CHUNK: u64 = 64 << 20;
const LARGEST_FILE: u64 = 128 << 30;

#[derive(Clone)]
struct Transfer {
    context: Arc<Context>,
    spool: Arc<Spool>,
    address: Address,
    /// This flag tells the extra connections to stop.
    over: Arc<AtomicBool>,
    /// This is the best rate at which a chunk has come, in bytes a second.
    best_rate: Arc<AtomicU64>,
}

/// Says whether a large file may come over several connections.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Chunking {
    Allowed,
    /// The last try had the wrong digest.
    Avoided,
}

/// Returns true if the file was joined from several responses, which may be of different copies.
pub fn over_http(
    context: &Arc<Context>,
    spool: &Arc<Spool>,
    address: &Address,
    patience: Duration,
    chunking: Chunking,
) -> Result<bool, Failure> {
    let transfer = Transfer {
        context: context.clone(),
        spool: spool.clone(),
        address: address.clone(),
        over: Arc::default(),
        best_rate: Arc::default(),
    };
    let outcome = transfer.run_first_connection(patience, chunking);
    transfer.over.store(true, Ordering::Relaxed);
    outcome
}

/// Takes the file from its first byte to its last, in place of whatever the spool has.
pub fn whole(
    context: &Context,
    spool: &Spool,
    body: &mut dyn Read,
    stated: FileInfo,
) -> Result<(), Failure> {
    let length = stated.size;
    // The start is checked before the restart, so that a login page does not discard what has been fetched.
    let start = first_bytes(context, body)?;
    spool.restart()?;
    spool.admits(stated.version);
    length
        .map(|length| accept_size(context, spool, length))
        .transpose()?;
    let copied = copy(
        context,
        spool,
        &mut start.chain(body),
        spool.generation(),
        0..size_limit(spool) + 1,
    )?;
    match length {
        _ if copied > size_limit(spool) => Err(Failure::TooLarge(size_limit(spool))),
        // Without a stated length, a cut looks like the end.
        None if spool.expected_size().is_some_and(|size| copied < size) => {
            Err(Failure::Cut(format!("it ended after {copied} bytes")))
        }
        _ => Ok(spool.set_total(copied)?),
    }
}

impl Transfer {
    /// Only the first connection retries, restarts and gives up.
    fn run_first_connection(
        &self,
        patience: Duration,
        chunking: Chunking,
    ) -> Result<bool, Failure> {
        let mut most = self.spool.progress().0;
        let (mut is_joined, mut has_extra_connections, mut ranges_work) =
            (most > 0, false, chunking == Chunking::Allowed);
        let (mut retry, mut fresh_starts) = (Retry::new(patience), 0);
        while !self.spool.is_complete() {
            self.context.check_running()?;
            let Some(claim) = self.spool.claim(self.chunk_size()) else {
                std::thread::sleep(Duration::from_millis(2));
                continue;
            };
            let outcome = self.request(&claim, ranges_work).and_then(|response| {
                if response.status() != StatusCode::PARTIAL_CONTENT {
                    drop(claim);
                    let (stated, mut body) = (FileInfo::in_response(&response), response);
                    is_joined = false;
                    return whole(&self.context, &self.spool, &mut body, stated);
                }
                self.receive_chunk(&claim, response, true, || {
                    if !has_extra_connections
                        && self.spool.total().is_some_and(|total| total >= LARGE)
                    {
                        (has_extra_connections, is_joined) = (true, true);
                        for _ in 1..CONNECTIONS {
                            let extra = self.clone();
                            parallel::start(move || _ = extra.run_extra_connection());
                        }
                    }
                })
            });
            // Only new bytes count as progress, because a server without ranges may send the same start for ever.
            if self.spool.progress().0 > most {
                (most, retry) = (self.spool.progress().0, Retry::new(patience));
            }
            if most > 0 && self.spool.progress().0 == 0 && fresh_starts < 3 {
                (most, fresh_starts) = (0, fresh_starts + 1);
            }
            let failure = match outcome {
                Ok(()) => continue,
                // The file is shorter than what is here, or the server's ranges make no sense.
                Err(Failure::Status(StatusCode::RANGE_NOT_SATISFIABLE, _)) if ranges_work => {
                    ranges_work = false;
                    continue;
                }
                Err(failure) => failure,
            };
            (is_joined, ranges_work) = (self.spool.progress().0 > 0, true);
            retry.wait_after(&self.context, &self.address, failure, most > 0)?;
        }
        Ok(is_joined)
    }

    /// An extra connection ends at its first failure, which may be the server's limit on connections.
    fn run_extra_connection(&self) -> Option<()> {
        while !self.over.load(Ordering::Relaxed) {
            let claim = self.spool.claim(self.chunk_size())?;
            let response = self
                .request(&claim, true)
                .ok()
                .filter(|response| response.status() == StatusCode::PARTIAL_CONTENT)?;
            self.receive_chunk(&claim, response, false, || ()).ok()?;
        }
        None
    }

    /// Chunks are taken in order, so that unpacking can follow. The response to the first one tells an unknown size.
    fn chunk_size(&self) -> u64 {
        match self.spool.progress().1 {
            Some(size) if size < LARGE => u64::MAX,
            size => (size.unwrap_or(0) / 64).clamp(SMALLEST_CHUNK, LARGEST_CHUNK),
        }
    }

    fn request(&self, claim: &Claim, ranges_work: bool) -> Result<Response, Failure> {
        let to_the_end = claim.range.end >= self.spool.total().unwrap_or(u64::MAX);
        let range = match claim.range.start {
            _ if !ranges_work => None,
            0 if to_the_end => None,
            start if to_the_end => Some(format!("bytes={start}-")),
            start => Some(format!("bytes={start}-{}", claim.range.end - 1)),
        };
        self.context.request_file(&self.address, range.as_deref())
    }

    fn receive_chunk(
        &self,
        claim: &Claim,
        mut response: Response,
        is_first_connection: bool,
        size_known: impl FnOnce(),
    ) -> Result<(), Failure> {
        let stated = header_text(&response, header::CONTENT_RANGE).and_then(content_range);
        let Some((end, total)) = stated
            .filter(|(range, _)| range.start == claim.range.start)
            .map(|(range, total)| (range.end, total))
        else {
            return Err(Failure::Status(StatusCode::RANGE_NOT_SATISFIABLE, None));
        };
        let start = if claim.range.start == 0 {
            first_bytes(&self.context, &mut response)?
        } else {
            Default::default()
        };
        let is_same_file = self.spool.admits(FileInfo::in_response(&response).version);
        match self.spool.total() {
            None if is_first_connection && is_same_file => {
                accept_size(&self.context, &self.spool, total)?
            }
            Some(known) if known == total && is_same_file => {}
            _ => {
                if is_first_connection {
                    self.spool.restart()?;
                }
                return Err(Failure::Cut("the file changed on the server".into()));
            }
        }
        size_known();
        let range = claim.range.start..claim.range.end.min(end);
        let began = Instant::now();
        let mut body = RateCheckedReader::new(start.chain(response), &self.best_rate);
        let copied = copy(
            &self.context,
            &self.spool,
            &mut body,
            claim.generation,
            range.clone(),
        )?;
        if copied < range.end - range.start {
            return Err(Failure::Cut("it ended early".into()));
        }
        self.best_rate
            .fetch_max(rate(copied, began), Ordering::Relaxed);
        Ok(())
    }
}

/// Parses a header such as `bytes 0-99/1000`.
fn content_range(text: &str) -> Option<(std::ops::Range<u64>, u64)> {
    let (range, total) = text.trim().strip_prefix("bytes ")?.split_once('/')?;
    let (first, last) = range.split_once('-')?;
    let (first, last, total): (u64, u64, u64) =
        (first.parse().ok()?, last.parse().ok()?, total.parse().ok()?);
    (first <= last && last < total).then(|| (first..last + 1, total))
}

/// A file of somewhat another size is still fetched, so that the error can give its digest.
fn size_limit(spool: &Spool) -> u64 {
    spool.expected_size().map_or(LARGEST_FILE, |size| {
        size.saturating_mul(2)
            .saturating_add(16 << 20)
            .min(LARGEST_FILE)
    })
}

fn accept_size(context: &Context, spool: &Spool, total: u64) -> Result<(), Failure> {
    context.store.check_space(total)?;
    if total > size_limit(spool) {
        Err(Failure::TooLarge(size_limit(spool)))
    } else {
        Ok(spool.set_total(total)?)
    }
}

/// Reads enough to tell a web page, whatever its `Content-Type`, and hands those bytes back.
pub fn first_bytes(
    context: &Context,
    body: &mut dyn Read,
) -> Result<std::io::Cursor<Vec<u8>>, Failure> {
    let mut start = Vec::new();
    body.take(64)
        .read_to_end(&mut start)
        .map_err(|error| context.http.classify_read(error))?;
    let text = String::from_utf8_lossy(&start)
        .trim_start_matches('\u{feff}')
        .trim_start()
        .to_lowercase();
    if ["<!doctype", "<html", "<head", "<body", "<!--", "<?xml"]
        .iter()
        .any(|tag| text.starts_with(tag))
    {
        return Err(Failure::WebPage);
    }
    Ok(std::io::Cursor::new(start))
}

/// Returns how many bytes of the range were written.
fn copy(
    context: &Context,
    spool: &Spool,
    body: &mut dyn Read,
    generation: u32,
    range: std::ops::Range<u64>,
) -> Result<u64, Failure> {
    let (mut body, mut buffer, mut copied) =
        (body.take(range.end - range.start), vec![0; 256 << 10], 0);
    loop {
        context.check_running()?;
        let count = body
            .read(&mut buffer)
            .map_err(|error| context.http.classify_read(error))?;
        if count == 0 || !spool.write(generation, range.start + copied, &buffer[..count])? {
            return Ok(copied);
        }
        copied += count as u64;
    }
}
