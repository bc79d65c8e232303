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

/// Tells whether a file's last change was before that of `later`, on the same file system and so by the same clock.
/// Every further change then gives the file another [`file_state`].
#[cfg(unix)]
pub(super) fn has_changed_before(file: &Metadata, later: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    let changed = |own: &Metadata| (own.ctime(), own.ctime_nsec());
    file.dev() == later.dev() && changed(file) < changed(later)
}

#[cfg(not(unix))]
pub(super) fn has_changed_before(_: &Metadata, _: &Metadata) -> bool {
    false
}

/// Returns a file's device, inode, size and times, even if it has changed just now.
#[cfg(unix)]
pub fn file_state(file: &Metadata) -> Vec<u8> {
    use std::os::unix::fs::MetadataExt;
    let times = [
        file.mtime(),
        file.mtime_nsec(),
        file.ctime(),
        file.ctime_nsec(),
    ];
    let numbers = [file.dev(), file.ino(), file.len()].map(u64::to_le_bytes);
    [
        numbers.as_flattened(),
        times.map(i64::to_le_bytes).as_flattened(),
    ]
    .concat()
}

#[cfg(not(unix))]
pub fn file_state(_: &Metadata) -> Vec<u8> {
    Vec::new()
}

/// Returns a folder's mode, or a file's mode, inode, size and time of modification.
#[cfg(unix)]
pub(super) fn properties(found: &Metadata) -> Vec<u8> {
    use std::os::unix::fs::MetadataExt;
    let mut properties = found.mode().to_le_bytes().to_vec();
    if !found.is_dir() {
        properties.extend(
            [found.ino(), found.len()]
                .map(u64::to_le_bytes)
                .as_flattened(),
        );
        properties.extend(
            [found.mtime(), found.mtime_nsec()]
                .map(i64::to_le_bytes)
                .as_flattened(),
        );
    }
    properties
}

#[cfg(not(unix))]
pub(super) fn properties(_: &Metadata) -> Vec<u8> {
    Vec::new()
}
