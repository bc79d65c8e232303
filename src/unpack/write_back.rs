//! Keeps the disk busy while files are still being written, so that the final flush finds little to do.

use std::fs::File;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, SyncSender};

use crate::host::{self, files};
use crate::parallel;

const SMALL: u64 = 256 << 10;
/// Beyond this many small files, one flush of the whole file system writes them better.
const MOST_SMALL_FILES: usize = 2000;

/// One thread serves all trees, because starting write-back blocks while the disk's queue is full.
static QUEUE: LazyLock<SyncSender<File>> = LazyLock::new(|| {
    let (sender, receiver) = mpsc::sync_channel::<File>(host::process::spare_files().min(96));
    parallel::start(move || {
        for file in receiver {
            files::start_write_back(&file);
        }
    });
    sender
});

#[derive(Default)]
pub struct WriteBack {
    small_files: AtomicUsize,
}

impl WriteBack {
    /// `bytes` have been written to the file since it was last offered. It is dropped if the disk is far behind.
    pub fn offer(&self, file: File, bytes: u64) {
        let worthwhile =
            bytes >= SMALL || self.small_files.fetch_add(1, Ordering::Relaxed) < MOST_SMALL_FILES;
        if cfg!(target_os = "linux") && worthwhile {
            let _ = QUEUE.try_send(file);
        }
    }
}
