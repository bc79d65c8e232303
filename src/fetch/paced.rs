//! Detects a connection that has become far slower than the others.

use std::io::{self, Read};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// This reader fails when its chunk falls far behind the others, so that another connection takes the rest.
pub struct RateCheckedReader<'a, R> {
    body: R,
    best_rate: &'a AtomicU64,
    /// The current measuring period began at `since`, and has brought `bytes` so far.
    since: Instant,
    bytes: u64,
}

impl<'a, R> RateCheckedReader<'a, R> {
    pub fn new(body: R, best_rate: &'a AtomicU64) -> Self {
        Self {
            body,
            best_rate,
            since: Instant::now(),
            bytes: 0,
        }
    }
}

impl<R: Read> Read for RateCheckedReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        const STRETCH: Duration = Duration::from_secs(2);
        const MOST_TIMES_SLOWER: u64 = 30;
        if self.since.elapsed() > STRETCH {
            let best = self.best_rate.load(Ordering::Relaxed);
            if rate(self.bytes, self.since) * MOST_TIMES_SLOWER < best {
                // The whole network may have become slow.
                self.best_rate.store(best / 2, Ordering::Relaxed);
                return Err(io::Error::other("it was far slower than the others"));
            }
            (self.since, self.bytes) = (Instant::now(), 0);
        }
        self.body
            .read(buffer)
            .inspect(|count| self.bytes += *count as u64)
    }
}

pub fn rate(bytes: u64, since: Instant) -> u64 {
    (bytes as f64 / since.elapsed().as_secs_f64().max(0.001)) as u64
}
