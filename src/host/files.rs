//! Holds the file operations that each operating system spells differently.

use std::fs::{File, Metadata, Permissions};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::observed::{self, Question, note};
use crate::error::{Error, Result, if_found};

/// Returns the absolute path with links resolved, as far as it exists.
pub fn real_path(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let found = path.ancestors().find_map(|start| {
        Some((
            dunce::canonicalize(note(Question::RealPath, start)).ok()?,
            path.strip_prefix(start).ok()?,
        ))
    });
    Ok(match found {
        Some((real, rest)) => real.components().chain(rest.components()).collect(),
        None => path,
    })
}

/// Lists the entries of a folder, sorted. A missing folder has none.
pub fn children(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = if_found(fs_err::read_dir(note(Question::Listing, folder)))?
        .into_iter()
        .flatten();
    let mut paths = entries
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// Walks a folder, and yields all in it that is not itself a folder. What cannot be read is left out.
pub fn walk(folder: &Path) -> impl Iterator<Item = walkdir::DirEntry> + use<> {
    let items = walkdir::WalkDir::new(note(Question::Listing, folder)).into_iter();
    items.flatten().filter(|item| {
        let is_folder = item.file_type().is_dir();
        if is_folder {
            note(Question::Listing, item.path());
        }
        !is_folder
    })
}

pub fn name_of(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// Tells whether the path ends in this extension, in any letter case.
pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension()
        .is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// Tells whether a linker would take a file of this name as a library.
pub fn is_library(path: &Path) -> bool {
    ["a", "dylib", "lib", "so"]
        .iter()
        .any(|ending| has_extension(path, ending))
}

/// Resolves `..` by dropping the folder before it, even if that is a link or does not exist.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == std::path::Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}

/// Opens a file that exists, to change parts of it in place.
pub fn open_to_change(path: &Path) -> io::Result<File> {
    let file = fs_err::OpenOptions::new().read(true).write(true).open(path);
    file.map(fs_err::File::into_file)
}

/// Reads up to `most` bytes from the start of a file.
pub fn read_start(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    fs_err::File::open(note(Question::Content, path))?
        .take(most)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Windows gives this error for a file that another program holds.
pub(super) const SHARING_VIOLATION: i32 = 32;

/// Renames, and on Windows waits for a virus scanner or indexer to let go of a file.
pub fn rename(from: &Path, to: &Path) -> Result<()> {
    let held = |error: &io::Error| {
        cfg!(windows)
            && (error.kind() == io::ErrorKind::PermissionDenied
                || error.raw_os_error() == Some(SHARING_VIOLATION))
    };
    let start = Instant::now();
    loop {
        match std::fs::rename(from, to) {
            Ok(()) => return Ok(()),
            Err(error) if held(&error) && start.elapsed() < Duration::from_secs(20) => {
                std::thread::sleep(Duration::from_millis(10) + start.elapsed() / 8);
            }
            Err(error) => {
                let held = held(&error);
                let error = Error::from(error).context(format!(
                    "cannot rename `{}` to `{}`",
                    from.display(),
                    to.display()
                ));
                let scanner = "a virus scanner or another program holds a file there; close it, or exclude that folder from scans";
                return Err(if held { error.hint(scanner) } else { error });
            }
        }
    }
}

pub fn remove(path: &Path) -> Result<()> {
    observed::forbid_while_recording()?;
    let remove = || match if_found(fs_err::symlink_metadata(path))? {
        Some(found) if found.is_dir() => if_found(fs_err::remove_dir_all(path)),
        _ => if_found(fs_err::remove_file(path)),
    };
    match remove() {
        // Some file systems of Windows do not delete a file that is read-only.
        Err(error) if cfg!(windows) && error.kind() == io::ErrorKind::PermissionDenied => {
            let items = walkdir::WalkDir::new(path).follow_root_links(false);
            for item in items.into_iter().flatten() {
                if item.file_type().is_file() {
                    make_writable(item.path())?;
                }
            }
            remove()?
        }
        outcome => outcome?,
    };
    Ok(())
}

/// Whether this user may make no file in the folder, or in the nearest one above it that exists.
pub fn refuses_new_files(folder: &Path) -> bool {
    if observed::forbid_while_recording().is_err() {
        return true;
    }
    let attempt = folder
        .ancestors()
        .find(|own| own.is_dir())
        .map(tempfile::tempfile_in);
    let refusals = [
        io::ErrorKind::PermissionDenied,
        io::ErrorKind::ReadOnlyFilesystem,
    ];
    matches!(attempt, Some(Err(error)) if refusals.contains(&error.kind()))
}

/// Finds out whether a symbolic link can be made in the folder, by making one for a moment.
pub fn can_link_in(folder: &Path) -> bool {
    if observed::forbid_while_recording().is_err() {
        return false;
    }
    let make = |path: &Path| replace_link(path, folder).map_err(io::Error::other);
    let trial = tempfile::Builder::new().make_in(folder, make);
    trial.is_ok_and(|link| link.path().is_symlink())
}

/// Returns what a path leads to, of which the caller may use the mode, and a file's size, inode and time of modification.
pub fn metadata(path: &Path) -> io::Result<Metadata> {
    note(Question::Metadata, path).metadata()
}

pub fn size_of(path: &Path) -> Option<u64> {
    Some(metadata(path).ok()?.len())
}

pub fn is_read_only(path: &Path) -> bool {
    metadata(path).is_ok_and(|found| found.permissions().readonly())
}

/// Takes everyone's right to write away. A file system that has no such rights is left as it is.
pub fn make_read_only(path: &Path) -> io::Result<()> {
    let mut permissions = fs_err::metadata(path)?.permissions();
    if permissions.readonly() {
        return Ok(());
    }
    permissions.set_readonly(true);
    match fs_err::set_permissions(path, permissions) {
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::PermissionDenied | io::ErrorKind::Unsupported
            ) =>
        {
            Ok(())
        }
        outcome => outcome,
    }
}

/// Lets the owner write to a file, such as a copy that has taken a read-only file's mode.
pub fn make_writable(path: &Path) -> io::Result<()> {
    let permissions = fs_err::metadata(path)?.permissions();
    if !permissions.readonly() {
        return Ok(());
    }
    fs_err::set_permissions(path, system::writable(permissions))
}

/// Tells whether a file has its run bit, where files have one.
pub fn may_run(path: &Path) -> bool {
    metadata(path).is_ok_and(|found| is_executable(&found) != Some(false))
}

/// Makes a symbolic link that can be done without, as it must be on Windows and on some file systems.
pub fn replace_link(path: &Path, target: &Path) -> Result<()> {
    if path.read_link().is_ok_and(|old| old.as_os_str() == target) {
        return Ok(());
    }
    remove(path)?;
    #[cfg(unix)]
    let _ = std::fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| std::os::unix::fs::symlink(target, path));
    #[cfg(not(unix))]
    let _ = target;
    Ok(())
}

/// Writes a file's or folder's data to the disk.
pub fn flush(path: &Path) -> io::Result<()> {
    // Windows flushes only what is open for writing. A read-only file was flushed before it became so.
    if cfg!(windows) && (path.is_dir() || is_read_only(path)) {
        return Ok(());
    }
    match fs_err::OpenOptions::new()
        .read(true)
        .write(cfg!(windows))
        .open(path)?
        .sync_all()
    {
        // Some network file systems cannot flush a folder.
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported
            ) =>
        {
            Ok(())
        }
        other => other,
    }
}

/// Flushes the whole file system that holds `folder`. Returns false where that cannot be done.
#[cfg(target_os = "linux")]
pub fn flush_file_system(folder: &Path) -> io::Result<bool> {
    rustix::fs::syncfs(File::open(folder)?)?;
    Ok(true)
}

#[cfg(not(target_os = "linux"))]
pub fn flush_file_system(_: &Path) -> io::Result<bool> {
    Ok(false)
}

/// Has the disk start on what has been written so far, so that the final flush finds little to do.
#[cfg(target_os = "linux")]
pub fn start_write_back(file: &File) {
    use std::os::fd::AsRawFd;
    // SAFETY: the call takes no pointer and the descriptor is open. std and rustix have no wrapper for it.
    unsafe { libc::sync_file_range(file.as_raw_fd(), 0, 0, libc::SYNC_FILE_RANGE_WRITE) };
}

#[cfg(not(target_os = "linux"))]
pub fn start_write_back(_: &File) {}

/// Reserves a large file's blocks at once. A failure shows again when the data is written.
#[cfg(target_os = "linux")]
pub fn reserve(file: &File, size: u64) {
    let _ = rustix::fs::fallocate(file, rustix::fs::FallocateFlags::KEEP_SIZE, 0, size);
}

#[cfg(not(target_os = "linux"))]
pub fn reserve(_: &File, _: u64) {}

/// Lists every offset at which `needle` starts in the file.
pub fn find_all(file: &File, needle: &[u8]) -> io::Result<Vec<u64>> {
    const WINDOW: usize = 1 << 20;
    let mut offsets = Vec::new();
    let mut window = vec![0; WINDOW + needle.len()];
    let mut start = 0;
    loop {
        let length = read_at(file, &mut window, start)?;
        if length < needle.len() {
            return Ok(offsets);
        }
        offsets.extend(
            memchr::memmem::find_iter(&window[..length], needle).map(|at| start + at as u64),
        );
        start += (length + 1 - needle.len()) as u64;
    }
}

pub fn write_all_at(file: &File, mut bytes: &[u8], mut offset: u64) -> io::Result<()> {
    while !bytes.is_empty() {
        let written = write_at(file, bytes, offset)?;
        if written == 0 {
            return Err(io::ErrorKind::WriteZero.into());
        }
        bytes = &bytes[written..];
        offset += written as u64;
    }
    Ok(())
}

/// Identifies a file by its file system and its number there.
pub type FileId = (u64, u64);

use system::write_at;
pub use system::{file_id, identity, is_executable, new_file_options, read_at, symlink};

#[cfg(unix)]
mod system {
    use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};

    use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};

    use super::*;

    pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        file.read_at(buffer, offset)
    }

    pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<usize> {
        file.write_at(bytes, offset)
    }

    /// Returns `None` where files have no executable bit.
    pub fn is_executable(metadata: &Metadata) -> Option<bool> {
        Some(metadata.mode() & 0o100 != 0)
    }

    pub fn writable(permissions: Permissions) -> Permissions {
        Permissions::from_mode(permissions.mode() | 0o200)
    }

    /// Returns a file's inode, and how many hard links it has.
    pub fn identity(metadata: &Metadata) -> Option<(u64, u64)> {
        Some((metadata.ino(), metadata.nlink()))
    }

    /// Returns a file's identity and link count on any system, even where that takes opening the file.
    pub fn file_id(_: &Path, metadata: &Metadata) -> Option<(FileId, u64)> {
        Some(((metadata.dev(), metadata.ino()), metadata.nlink()))
    }

    pub fn new_file_options(executable: bool) -> OpenOptions {
        OpenOptions::new()
            .write(true)
            .create_new(true)
            .mode(if executable { 0o777 } else { 0o666 })
            .clone()
    }

    /// Makes a symbolic link. Returns false where the caller has to emulate it.
    pub fn symlink(folder: &Dir, target: &str, path: &str) -> io::Result<bool> {
        folder.symlink(target, path).map(|()| true)
    }
}

#[cfg(windows)]
mod system {
    use std::os::windows::fs::FileExt;

    use cap_std::fs::{Dir, OpenOptions};

    use super::*;

    pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        file.seek_read(buffer, offset)
    }

    pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<usize> {
        file.seek_write(bytes, offset)
    }

    pub fn is_executable(_: &Metadata) -> Option<bool> {
        None
    }

    #[expect(
        clippy::permissions_set_readonly_false,
        reason = "on Windows this is one attribute, not everyone's right"
    )]
    pub fn writable(mut permissions: Permissions) -> Permissions {
        permissions.set_readonly(false);
        permissions
    }

    pub fn identity(_: &Metadata) -> Option<(u64, u64)> {
        None
    }

    pub fn file_id(path: &Path, _: &Metadata) -> Option<(FileId, u64)> {
        let found = winapi_util::file::information(File::open(path).ok()?).ok()?;
        let id = (found.volume_serial_number(), found.file_index());
        Some((id, found.number_of_links()))
    }

    pub fn new_file_options(_: bool) -> OpenOptions {
        OpenOptions::new().write(true).create_new(true).clone()
    }

    /// Makes no link, because that needs a right that most users lack, and a prefix should not depend on who installed
    /// it.
    pub fn symlink(_: &Dir, _: &str, _: &str) -> io::Result<bool> {
        Ok(false)
    }
}

/// Several threads can read this file at once, each from its own position.
#[derive(Clone)]
pub struct SharedFile {
    file: std::sync::Arc<File>,
    position: u64,
    pub length: u64,
}

impl SharedFile {
    pub fn new(file: std::sync::Arc<File>) -> io::Result<Self> {
        Ok(Self {
            length: file.metadata()?.len(),
            position: 0,
            file,
        })
    }
}

impl io::Read for SharedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = read_at(&self.file, buffer, self.position)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl io::Seek for SharedFile {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        let position = match to {
            io::SeekFrom::Start(offset) => Some(offset),
            io::SeekFrom::End(offset) => self.length.checked_add_signed(offset),
            io::SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
