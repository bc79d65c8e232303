//! Puts a file into a bucket. S3 shows an object only when all of it has arrived, so no reader sees a part of one.

use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use reqwest::{Method, header};

use super::Request;
use super::payload::{FilePart, Payload};
use super::refusal::Reply;
use crate::config::Address;
use crate::error::Error;
use crate::fetch::retry::{PATIENCE, Retry};
use crate::fetch::{Context, Failure};
use crate::parallel;
use crate::report::locked;

/// S3 takes parts of at least 5 MiB, and at most 10,000 of them.
const PART_SIZE: u64 = 8 << 20;
const MOST_PARTS: u64 = 10_000;
const CONNECTIONS: usize = 4;

struct Upload<'a> {
    context: &'a Arc<Context>,
    address: &'a Address,
    file: &'a Path,
    size: u64,
}

pub fn upload(context: &Arc<Context>, address: &Address, file: &Path) -> Result<(), Failure> {
    // Some stores make a bucket at the first upload to it, and then a misspelt name would go unnoticed.
    if let Err(Failure::Bucket(refusal)) = context.s3.get_object(address, Some("bytes=0-0"))
        && refusal.is_of_missing_bucket()
    {
        return Err(Failure::Bucket(refusal));
    }
    let upload = Upload {
        context,
        address,
        file,
        size: fs_err::metadata(file).map_err(Error::from)?.len(),
    };
    if upload.size <= PART_SIZE {
        match upload.send_range(0..upload.size, Vec::new()) {
            // A server that refuses may hang up while the body is still being sent, and then its reason is lost. An upload
            // in parts starts with a request that has no body, so that is the way to try again.
            Err(failure) if failure.is_transient() => {}
            outcome => return outcome.map(drop),
        }
    }
    upload.in_parts()
}

impl Upload<'_> {
    fn in_parts(&self) -> Result<(), Failure> {
        let id = self.retrying(false, || {
            let reply = self.post(("uploads", ""), String::new(), "InitiateMultipartUpload")?;
            let id = reply.field("UploadId");
            id.ok_or_else(|| Failure::Other("the server gave the upload no ID".into()))
        })?;
        let outcome = self
            .send_parts(&id)
            .and_then(|tags| self.complete(&id, &tags));
        if outcome.is_err() {
            self.abort(&id);
        }
        outcome
    }

    /// Returns the `ETag` of each part, in order.
    fn send_parts(&self, id: &str) -> Result<Vec<String>, Failure> {
        let part_size = PART_SIZE.max(self.size.div_ceil(MOST_PARTS));
        let indices = Vec::from_iter(0..self.size.div_ceil(part_size).max(1));
        let send_part = |index: u64| {
            let range = index * part_size..self.size.min((index + 1) * part_size);
            let query = vec![
                ("partNumber", (index + 1).to_string()),
                ("uploadId", id.to_owned()),
            ];
            let reply = self.send_range(range, query)?;
            let tag = reply.header(header::ETAG.as_str()).map(str::to_owned);
            tag.ok_or_else(|| Failure::Other("the server gave a part no `ETag`".into()))
        };
        // `parallel` stops at an `Error`, so the failure that it stands for is kept beside it.
        let first_failure = std::sync::Mutex::new(None);
        let tags = parallel::map_with_state(
            &indices,
            CONNECTIONS,
            || (),
            |(), &index| {
                self.retrying(true, || send_part(index)).map_err(|failure| {
                    locked(&first_failure).get_or_insert(failure);
                    Error::new("a part was not uploaded")
                })
            },
        );
        tags.map_err(|error| locked(&first_failure).take().unwrap_or(error.into()))
    }

    fn complete(&self, id: &str, tags: &[String]) -> Result<(), Failure> {
        let mut list = String::from("<CompleteMultipartUpload>");
        for (number, tag) in (1..).zip(tags) {
            let tag = tag.replace('&', "&amp;").replace('<', "&lt;");
            list += &format!("<Part><PartNumber>{number}</PartNumber><ETag>{tag}</ETag></Part>");
        }
        list += "</CompleteMultipartUpload>";
        let mut is_repeated = false;
        self.retrying(true, || {
            let outcome = self.post(("uploadId", id), list.clone(), "CompleteMultipartUpload");
            match outcome {
                // The earlier request may have completed the upload, and only its answer was lost.
                Err(Failure::Bucket(refusal))
                    if is_repeated && refusal.is_of_unknown_upload() && self.has_arrived() =>
                {
                    Ok(())
                }
                outcome => {
                    is_repeated = true;
                    outcome.map(drop)
                }
            }
        })
    }

    fn has_arrived(&self) -> bool {
        let found = self.context.s3.head_object(self.address);
        found.is_ok_and(|found| found.size == Some(self.size))
    }

    /// A store keeps the parts of an unfinished upload, and bills them, until it is told to drop them.
    fn abort(&self, id: &str) {
        let request = Request {
            query: vec![("uploadId", id.to_owned())],
            ..Request::new(Method::DELETE, self.address)
        };
        match self.context.s3.exchange(&request) {
            Ok(_) => {}
            Err(Failure::Bucket(refusal)) if refusal.is_of_unknown_upload() => {}
            Err(failure) => self.context.report.warn(&format!(
                "the parts of {} may stay in the bucket, where no reader sees them, until a lifecycle rule removes \
                 incomplete uploads: {failure}",
                self.address
            )),
        }
    }

    /// S3 may send the status 200 before it knows the outcome, so only the right document means success. The name of its
    /// outer element starts with `root`, and at most stores ends in `Result`.
    fn post(
        &self,
        query: (&'static str, &str),
        body: String,
        root: &str,
    ) -> Result<Reply, Failure> {
        let s3 = &self.context.s3;
        let request = Request {
            query: vec![(query.0, query.1.to_owned())],
            payload: Payload::Xml(body),
            ..Request::new(Method::POST, self.address)
        };
        let reply = s3.reply_of(s3.exchange(&request)?)?;
        match reply.root().as_deref() {
            Some(found) if found.starts_with(root) => Ok(reply),
            Some("Error") => Err(s3.refused(&reply, &request)),
            _ => Err(Failure::Cut("the answer is not a whole S3 document".into())),
        }
    }

    /// The request has a thread of its own, which is left behind after a stall or Ctrl-C, so that there is time to abort.
    fn send_range(
        &self,
        range: std::ops::Range<u64>,
        query: Vec<(&'static str, String)>,
    ) -> Result<Reply, Failure> {
        let part = FilePart::new(self.file, range)?;
        let request = Request {
            query,
            payload: Payload::File(part.clone()),
            ..Request::new(Method::PUT, self.address)
        };
        let (context, (sender, receiver)) = (self.context.clone(), mpsc::channel());
        let send = move || {
            let s3 = &context.s3;
            let reply = s3.reply_of(s3.exchange(&request)?)?;
            if reply.root().as_deref() == Some("Error") {
                return Err(s3.refused(&reply, &request));
            }
            Ok(reply)
        };
        if !parallel::start(move || _ = sender.send(send())) {
            return Err(parallel::no_thread().into());
        }
        let timeout = self.context.http.timeout;
        loop {
            match receiver.recv_timeout(Duration::from_millis(20)) {
                Ok(outcome) => return outcome,
                Err(RecvTimeoutError::Timeout) if part.idle_time() > timeout => {
                    return Err(Failure::Stalled(timeout));
                }
                Err(RecvTimeoutError::Timeout) => self.context.check_running()?,
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Failure::Other("the thread that sent it has failed".into()));
                }
            }
        }
    }

    fn retrying<T>(
        &self,
        has_begun: bool,
        mut attempt: impl FnMut() -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let mut retry = Retry::new(PATIENCE);
        loop {
            self.context.check_running()?;
            match attempt() {
                Err(failure) => retry.wait_after(self.context, self.address, failure, has_begun)?,
                outcome => return outcome,
            }
        }
    }
}
