//! A running job keeps its prefixes from `gc` by a shared lock on each receipt, which takes no right to write.

use std::fs::{File, TryLockError};
use std::path::Path;

use super::Receipt;
use crate::host::{files, process};

/// The lock passes to the program that this process becomes, and to its children. Returns `None` where there are no
/// locks.
pub fn hold(prefix: &Path) -> Option<File> {
    let receipt = File::open(prefix.join(Receipt::FILE)).ok()?;
    receipt.lock_shared().ok()?;
    process::pass_on(receipt).ok()
}

pub(super) fn is_held(prefix: &Path) -> bool {
    let path = prefix.join(Receipt::FILE);
    let Ok(receipt) = File::open(&path) else {
        return false;
    };
    match receipt.try_lock() {
        Ok(()) => false,
        Err(TryLockError::WouldBlock) => true,
        Err(TryLockError::Error(_)) => is_held_against_a_writer(&path),
    }
}

/// NFS grants a sole lock only on a file that is open for writing, so the receipt is writable for a moment.
fn is_held_against_a_writer(path: &Path) -> bool {
    let receipt = files::make_writable(path).and_then(|()| File::options().write(true).open(path));
    let _ = files::make_read_only(path);
    receipt.is_ok_and(|receipt| matches!(receipt.try_lock(), Err(TryLockError::WouldBlock)))
}
