//! Keeps the disk busy while files are still being written, so that the final flush finds little to do.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::mpsc::{self, SyncSender};
use std::sync::{Arc, LazyLock, Mutex};

use crate::host::{self, files};
use crate::parallel;
use crate::report::locked;
use crate::store::MANY_FILES;

const SMALL: u64 = 256 << 10;
/// Beyond this many small files, a flush of the whole file system writes them better.
const MOST_SMALL_FILES: usize = 2000;
/// A disk keeps what it is given in a cache of its own, and writes that out only when it is asked to.
/// With 256 MiB here, a large archive takes a fifth longer.
const EMPTY_CACHE_EVERY: u64 = 32 << 20;

/// One thread serves all trees, because starting write-back blocks while the disk's queue is full.
static QUEUE: LazyLock<SyncSender<Work>> = LazyLock::new(|| {
    let (sender, receiver) = mpsc::sync_channel(host::process::spare_files().min(96));
    parallel::start(move || {
        for work in receiver {
            match work {
                Work::Start(file) => files::start_write_back(&file),
                Work::Flush(early, reach) => early.flush(reach),
            }
        }
    });
    sender
});

enum Work {
    Start(File),
    Flush(Arc<EarlyFlush>, Reach),
}

#[derive(Clone, Copy)]
enum Reach {
    /// A flush of one folder empties the disk's cache.
    Folder,
    FileSystem,
}

pub struct WriteBack {
    small_files: AtomicUsize,
    /// This says whether the final flush will be one of the whole file system.
    has_many_files: AtomicBool,
    bytes: AtomicU64,
    early: Arc<EarlyFlush>,
}

struct EarlyFlush {
    folder: PathBuf,
    is_queued: AtomicBool,
    /// This is `None` once the tree is finished. The system reports a failed write only once, so it is kept here.
    outcome: Mutex<Option<io::Result<()>>>,
}

impl WriteBack {
    pub fn new(folder: &Path) -> Self {
        Self {
            small_files: AtomicUsize::new(0),
            has_many_files: AtomicBool::new(false),
            bytes: AtomicU64::new(0),
            early: Arc::new(EarlyFlush {
                folder: folder.to_owned(),
                is_queued: AtomicBool::new(false),
                outcome: Mutex::new(Some(Ok(()))),
            }),
        }
    }

    /// An archive that lists its files first announces their number here.
    pub fn expect_files(&self, count: usize) {
        self.has_many_files
            .fetch_or(count > MANY_FILES, Ordering::Relaxed);
    }

    /// `bytes` have been written to the file since it was last offered. It is dropped if the disk is far behind.
    pub fn offer(&self, file: File, bytes: u64) {
        if !cfg!(target_os = "linux") {
            return;
        }
        if bytes < SMALL {
            let number = self.small_files.fetch_add(1, Ordering::Relaxed);
            let has_many = number >= MANY_FILES || self.has_many_files.load(Ordering::Relaxed);
            if has_many && (number + 1).is_multiple_of(MOST_SMALL_FILES) {
                self.queue_flush(Reach::FileSystem);
            }
            if number >= MOST_SMALL_FILES {
                return;
            }
        }
        let _ = QUEUE.try_send(Work::Start(file));
        let before = self.bytes.fetch_add(bytes, Ordering::Relaxed);
        if (before + bytes) / EMPTY_CACHE_EVERY > before / EMPTY_CACHE_EVERY {
            self.queue_flush(Reach::Folder);
        }
    }

    /// Waits for a flush that is under way. Fails if any has.
    pub fn finish(&self) -> io::Result<()> {
        locked(&self.early.outcome).take().unwrap_or(Ok(()))
    }

    fn queue_flush(&self, reach: Reach) {
        if !self.early.is_queued.swap(true, Ordering::Relaxed) {
            let is_sent = QUEUE
                .try_send(Work::Flush(self.early.clone(), reach))
                .is_ok();
            self.early.is_queued.fetch_and(is_sent, Ordering::Relaxed);
        }
    }
}

impl EarlyFlush {
    fn flush(&self, reach: Reach) {
        let mut outcome = locked(&self.outcome);
        if let Some(Ok(())) = *outcome {
            *outcome = Some(match reach {
                Reach::Folder => files::flush(&self.folder),
                Reach::FileSystem => files::flush_file_system(&self.folder).map(drop),
            });
        }
        self.is_queued.store(false, Ordering::Relaxed);
    }
}
