//! A running job keeps its prefixes from `gc` by a shared lock on each receipt, which takes no right to write.

use std::fs::{File, TryLockError};
use std::path::Path;

use super::Receipt;
use crate::host::process;

/// The lock passes to the program that this process becomes, and to its children. `None` where there are no locks.
pub fn hold(prefix: &Path) -> Option<File> {
    let receipt = File::open(prefix.join(Receipt::FILE)).ok()?;
    receipt.lock_shared().ok()?;
    process::pass_on(receipt).ok()
}

pub(super) fn is_held(prefix: &Path) -> bool {
    let path = prefix.join(Receipt::FILE);
    // NFS grants a sole lock only to a writer.
    let receipt = File::options()
        .write(true)
        .open(&path)
        .or_else(|_| File::open(&path));
    receipt.is_ok_and(|receipt| matches!(receipt.try_lock(), Err(TryLockError::WouldBlock)))
}
