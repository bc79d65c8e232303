//! Keeps the disk busy while files are still being written, so that the final flush finds little to do.

use std::fs::File;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, SyncSender};

use crate::host::files;

const SMALL: u64 = 256 << 10;
/// Beyond this many small files, one flush of the whole file system writes them better.
const MOST_SMALL_FILES: usize = 2000;

/// It has a thread of its own, because starting write-back blocks while the disk's queue is full.
pub struct WriteBack {
    files: SyncSender<File>,
    small_files: AtomicUsize,
}

impl WriteBack {
    pub fn start() -> Self {
        let (sender, receiver) = mpsc::sync_channel::<File>(96);
        std::thread::spawn(move || {
            for file in receiver {
                files::start_write_back(&file);
            }
        });
        Self {
            files: sender,
            small_files: AtomicUsize::new(0),
        }
    }

    /// `bytes` have been written to the file since it was last offered. It is dropped if the disk is far behind.
    pub fn offer(&self, file: File, bytes: u64) {
        let worthwhile =
            bytes >= SMALL || self.small_files.fetch_add(1, Ordering::Relaxed) < MOST_SMALL_FILES;
        if cfg!(target_os = "linux") && worthwhile {
            let _ = self.files.try_send(file);
        }
    }
}
