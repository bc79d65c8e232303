//! The body of a request to a bucket.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use reqwest::blocking::{Body, RequestBuilder};
use reqwest::header;

use crate::error::Result;
use crate::model::Digest;
use crate::report::locked;

/// The client's limit is on a whole upload, which may be slow. So it is set far away, and `FilePart::idle_time` tells a stall.
const LONGEST_UPLOAD: Duration = Duration::from_secs(3600);

pub enum Payload {
    None,
    /// Even an empty one states its length, which S3 requires of a POST.
    Xml(String),
    File(FilePart),
}

/// A range of a file, for one attempt to send it.
#[derive(Clone)]
pub struct FilePart {
    path: PathBuf,
    range: Range<u64>,
    digest: Digest,
    last_read: Arc<Mutex<Instant>>,
}

impl Payload {
    pub fn digest(&self) -> Digest {
        match self {
            Self::None => Digest::sha256(""),
            Self::Xml(text) => Digest::sha256(text),
            Self::File(part) => part.digest,
        }
    }

    pub fn attach_to(&self, request: RequestBuilder) -> Result<RequestBuilder> {
        Ok(match self {
            Self::None => request,
            Self::Xml(text) if text.is_empty() => request.header(header::CONTENT_LENGTH, 0),
            Self::Xml(text) => request
                .header(header::CONTENT_TYPE, "application/xml")
                .body(text.clone()),
            Self::File(part) => {
                let reader = WatchedReader {
                    bytes: open_range(&part.path, &part.range)?,
                    last_read: part.last_read.clone(),
                };
                let body = Body::sized(reader, part.range.end - part.range.start);
                request.timeout(LONGEST_UPLOAD).body(body)
            }
        })
    }
}

impl FilePart {
    pub fn new(path: &Path, range: Range<u64>) -> Result<Self> {
        Ok(Self {
            digest: Digest::of_stream(open_range(path, &range)?)?.0,
            path: path.to_owned(),
            range,
            last_read: Arc::new(Mutex::new(Instant::now())),
        })
    }

    /// Returns how long ago the connection last took bytes of this part.
    pub fn idle_time(&self) -> Duration {
        locked(&self.last_read).elapsed()
    }
}

fn open_range(path: &Path, range: &Range<u64>) -> io::Result<io::Take<fs_err::File>> {
    let mut file = fs_err::File::open(path)?;
    file.seek(SeekFrom::Start(range.start))?;
    Ok(file.take(range.end - range.start))
}

struct WatchedReader {
    bytes: io::Take<fs_err::File>,
    last_read: Arc<Mutex<Instant>>,
}

impl Read for WatchedReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        *locked(&self.last_read) = Instant::now();
        self.bytes.read(buffer)
    }
}
