//! Tells without reading a file that it has not changed.

use std::fs::Metadata;

/// This holds a file's size, its inode, and the times of its last write and its last change.
pub type ChangeStamp = [i128; 4];

/// Returns a value that every later change to the file alters, even one that restores its time of modification.
///
/// A file that has changed just now has none, since the clock may not tick before its next change.
#[cfg(unix)]
pub fn change_stamp(file: &Metadata) -> Option<ChangeStamp> {
    use std::os::unix::fs::MetadataExt;
    const SECOND: i128 = 1_000_000_000;
    let time = |seconds: i64, nanos: i64| i128::from(seconds) * SECOND + i128::from(nanos);
    let changed = time(file.ctime(), file.ctime_nsec());
    // Some file systems count in steps of two seconds.
    let tick = if file.ctime_nsec() == 0 {
        2 * SECOND
    } else {
        SECOND / 20
    };
    let now = i128::try_from(std::time::UNIX_EPOCH.elapsed().ok()?.as_nanos()).ok()?;
    let written = time(file.mtime(), file.mtime_nsec());
    (changed + tick < now).then_some([file.len().into(), file.ino().into(), written, changed])
}

/// On Windows, a program can set each time that Rust tells of, so every file is read.
#[cfg(not(unix))]
pub fn change_stamp(_: &Metadata) -> Option<ChangeStamp> {
    None
}
