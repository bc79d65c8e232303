//! How work below `cli/` says what it is doing, and learns that it should stop.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::error::{Error, Result};

pub type Reporter = Arc<dyn Report>;

pub trait Report: Send + Sync {
    fn warn(&self, message: &str);
    fn note(&self, message: &str);
    /// Shown with `--verbose`.
    fn detail(&self, message: &str);
    /// Starts or moves the progress display named `label`.
    fn progress(&self, label: &str, progress: Progress);
    /// Draws no progress while `work` runs a program that may ask something on the terminal. `work` must not report.
    fn without_progress(&self, work: &mut dyn FnMut());
}

#[derive(Clone, Copy, Debug)]
pub enum Progress {
    /// A job whose steps are not counted yet.
    Started,
    Bytes {
        done: u64,
        total: Option<u64>,
    },
    Steps {
        done: u64,
        total: u64,
    },
    Finished,
}

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Asks all work to stop and tidy up.
pub fn interrupt() {
    INTERRUPTED.store(true, Ordering::Relaxed);
}

pub fn check_interrupt() -> Result<()> {
    if INTERRUPTED.load(Ordering::Relaxed) {
        Err(Error::interrupted())
    } else {
        Ok(())
    }
}

/// Locks a mutex. A thread that panicked has already ended the command, so poison carries no news.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A size as people read it, such as `212 MiB`.
pub fn size(bytes: u64) -> String {
    let units = [
        (1u64 << 40, "TiB"),
        (1 << 30, "GiB"),
        (1 << 20, "MiB"),
        (1 << 10, "KiB"),
    ];
    match units.into_iter().find(|(unit, _)| bytes >= *unit) {
        Some((unit, name)) => format!(
            "{:.*} {name}",
            usize::from(bytes / unit < 10),
            bytes as f64 / unit as f64
        ),
        None => format!("{bytes} B"),
    }
}

/// `1 file`, `2 files`
pub fn count(number: usize, noun: &str) -> String {
    let plural = match number {
        1 => "",
        _ if noun.ends_with('x') => "es",
        _ => "s",
    };
    format!("{number} {noun}{plural}")
}
