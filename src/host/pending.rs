//! Replaces a file in one step.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::files::{SHARING_VIOLATION, children, name_of, real_path, remove, rename};
use super::{mounted, observed};
use crate::error::{Error, Result, if_found};

/// A file that is about to replace another has a name that starts with this.
pub const PENDING: &str = ".kitpin-new-";

pub fn is_pending(path: &Path) -> bool {
    name_of(path).starts_with(PENDING)
}

/// Removes those of the paths that a killed process left pending.
pub fn clear_pending(paths: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    for path in paths {
        if is_pending(&path) {
            remove(&path)?;
        }
    }
    Ok(())
}

/// This is new content that waits beside its destination. Dropping it leaves the destination as it was.
pub struct Pending {
    temporary: tempfile::TempPath,
    destination: PathBuf,
    /// Its lock tells other processes that the writer is alive.
    _held: Option<File>,
}

impl Pending {
    pub fn new(path: &Path, content: &[u8]) -> Result<Self> {
        observed::forbid_while_recording()?;
        // Through a link, as an editor would save.
        let destination = if path.is_symlink() {
            real_path(path)?
        } else {
            std::path::absolute(path)?
        };
        let folder = destination.parent().unwrap_or(&destination);
        let create = || {
            tempfile::Builder::new()
                .prefix(PENDING)
                .make_in(folder, |path| File::create_new(path))
        };
        let write = || -> io::Result<tempfile::TempPath> {
            let mut file = match if_found(create())? {
                Some(file) => file,
                None => fs_err::create_dir_all(folder).and_then(|()| create())?,
            };
            if let Ok(old) = destination.metadata() {
                file.as_file().set_permissions(old.permissions())?;
            }
            file.write_all(content)?;
            Ok(file.into_temp_path())
        };
        let temporary = write().map_err(|error| {
            Error::from(error).context(format!("cannot write `{}`", path.display()))
        })?;
        Ok(Self {
            temporary,
            destination,
            _held: None,
        })
    }

    /// Does the same in a folder that other processes write to without any lock. It clears what dead ones have left there.
    pub fn among_others(path: &Path, content: &[u8]) -> Result<Self> {
        clear_abandoned(path.parent().unwrap_or(path))?;
        loop {
            let pending = Self::new(path, content)?;
            // A lock on Windows would keep this process's own writes out.
            if cfg!(windows) {
                return Ok(pending);
            }
            // Linux refuses to start a program that is open for writing, so the lock is one that a reader may take.
            let held = if_found(File::open(pending.path()))?;
            // A file system may have no locks, and then nothing is cleared either.
            let _ = held.as_ref().map(File::lock_shared);
            if pending.path().exists() {
                return Ok(Self {
                    _held: held,
                    ..pending
                });
            }
        }
    }

    /// Lets everyone run the file who may read it.
    pub fn runnable(self) -> Result<Self> {
        #[cfg(unix)]
        {
            use std::os::unix::fs::PermissionsExt;
            let mode = fs_err::metadata(self.path())?.permissions().mode();
            let run_where_readable = PermissionsExt::from_mode(mode | (mode & 0o444) >> 2);
            fs_err::set_permissions(self.path(), run_where_readable)?;
        }
        Ok(self)
    }

    /// Offers the same content for another name in the same folder, as a hard link.
    pub fn link_as(&self, path: &Path) -> io::Result<Self> {
        link_beside(self.path(), path)
    }

    pub fn path(&self) -> &Path {
        &self.temporary
    }

    /// Returns what is at the destination now, ready to be put back, or `None` if nothing is there.
    pub fn backup(&self) -> Result<Option<Self>> {
        let path = &self.destination;
        if !path.is_file() {
            return Ok(None);
        }
        match link_beside(path, path) {
            Ok(link) => Ok(Some(link)),
            Err(_) => Self::new(path, &fs_err::read(path)?).map(Some),
        }
    }

    /// Leaves it where it is, for a later run to find.
    pub fn keep(self) {
        let _ = self.temporary.keep();
    }

    pub fn destination(&self) -> &Path {
        &self.destination
    }

    pub fn commit(self) -> Result<()> {
        if mounted::is_mounted(&self.destination) {
            let old = Self::new(&self.destination, &fs_err::read(&self.destination)?)?;
            return mounted::rewrite(&self.destination, old.path(), self.path());
        }
        move_aside_if_running(&self.destination)?;
        rename(&self.temporary, &self.destination)
    }
}

/// Tells whether Windows holds this file because it is a program that runs. Other systems hold none.
pub fn is_running(path: &Path) -> bool {
    let refusal = || File::options().write(true).open(path).err()?.raw_os_error();
    cfg!(windows) && refusal() == Some(SHARING_VIOLATION)
}

/// Windows lets a running program be renamed, but not replaced or removed, and an editor keeps `clangd` running all day.
/// Such a file takes a pending name, under which a later run removes it.
fn move_aside_if_running(path: &Path) -> Result<()> {
    if path.extension().is_none_or(|ending| ending != "exe") || !is_running(path) {
        return Ok(());
    }
    let aside = tempfile::Builder::new()
        .prefix(PENDING)
        .make_in(path.parent().unwrap_or(path), |aside| {
            std::fs::rename(path, aside)
        })?;
    drop(aside);
    Ok(())
}

fn clear_abandoned(folder: &Path) -> Result<()> {
    const DAY: Duration = Duration::from_secs(24 * 3600);
    for path in children(folder)?
        .into_iter()
        .filter(|path| is_pending(path))
    {
        let Ok(file) = File::options().write(true).open(&path) else {
            continue;
        };
        let is_abandoned = if cfg!(windows) {
            file.metadata()?
                .modified()?
                .elapsed()
                .is_ok_and(|age| age > DAY)
        } else {
            file.try_lock().is_ok()
        };
        if is_abandoned {
            // It may be another user's.
            let _ = remove(&path);
        }
    }
    Ok(())
}

fn link_beside(original: &Path, destination: &Path) -> io::Result<Pending> {
    let folder = destination.parent().unwrap_or(destination);
    let link = tempfile::Builder::new()
        .prefix(PENDING)
        .make_in(folder, |link| std::fs::hard_link(original, link))?;
    Ok(Pending {
        temporary: link.into_temp_path(),
        destination: destination.to_owned(),
        _held: None,
    })
}

/// A folder takes a pending name first, so that it is whole or gone. What is left of it there is for a later run.
pub fn remove_at_once(path: &Path) -> Result<()> {
    if !path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        move_aside_if_running(path)?;
        return remove(path);
    }
    let aside = path.with_file_name(format!("{PENDING}old-{}", name_of(path)));
    rename(path, &aside)?;
    let _ = remove(&aside);
    Ok(())
}

/// Replaces a file in one step.
pub fn replace(path: &Path, content: &[u8]) -> Result<()> {
    Pending::new(path, content)?.commit()
}

/// Makes `path` a link to `target`, unless it is that already. Several processes may do so at once.
pub fn keep_link(path: &Path, target: &Path) -> io::Result<()> {
    if path
        .canonicalize()
        .is_ok_and(|found| target.canonicalize().is_ok_and(|wanted| found == wanted))
    {
        return Ok(());
    }
    #[cfg(unix)]
    {
        let folder = path.parent().unwrap_or(path);
        fs_err::create_dir_all(folder)?;
        let link = tempfile::Builder::new()
            .prefix(PENDING)
            .make_in(folder, |link| std::os::unix::fs::symlink(target, link))?;
        Ok(link.into_temp_path().persist(path)?)
    }
    #[cfg(not(unix))]
    Err(io::ErrorKind::Unsupported.into())
}
