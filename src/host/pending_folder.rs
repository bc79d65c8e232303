//! Replacing a whole folder in one step.

use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::files::{rename, walk};
use super::pending::PENDING;
use crate::error::{Context, Result};

/// A new folder that waits beside its destination. Dropping it deletes whichever folder then has the temporary name.
pub struct PendingFolder {
    temporary: TempDir,
    destination: PathBuf,
    /// The files that were written into it, for the caller to flush.
    pub files: Vec<PathBuf>,
}

impl PendingFolder {
    /// Each text goes into the file of its name. The other files that the destination has are carried over.
    pub fn new(destination: &Path, texts: &[(&str, &str)]) -> Result<Self> {
        Self::fill(destination, texts)
            .context(|| format!("cannot write `{}`", destination.display()))
    }

    fn fill(destination: &Path, texts: &[(&str, &str)]) -> Result<Self> {
        let parent = destination.parent().unwrap_or(destination);
        fs_err::create_dir_all(parent)?;
        let mut builder = tempfile::Builder::new();
        // By default, only its owner could read a temporary folder.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o777));
        let temporary = builder.prefix(PENDING).tempdir_in(parent)?;
        let place_for = |name: &Path| -> io::Result<PathBuf> {
            let path = temporary.path().join(name);
            if let Some(folder) = path.parent().filter(|own| *own != temporary.path()) {
                fs_err::create_dir_all(folder)?;
            }
            Ok(path)
        };
        let mut files = Vec::new();
        for (name, text) in texts {
            let path = place_for(name.as_ref())?;
            fs_err::write(&path, text)?;
            files.push(path);
        }
        for old in walk(destination) {
            let name = old.path().strip_prefix(destination).unwrap_or(old.path());
            if !texts.iter().any(|(own, _)| Path::new(own) == name) {
                let path = place_for(name)?;
                fs_err::hard_link(old.path(), &path)
                    .or_else(|_| fs_err::copy(old.path(), &path).map(drop))?;
            }
        }
        Ok(Self {
            temporary,
            destination: destination.to_owned(),
            files,
        })
    }

    /// The new folder and the old one, if there is any, change places. A second call thus takes the first one back.
    pub fn swap(&self) -> Result<()> {
        let (waiting, destination) = (self.temporary.path(), &*self.destination);
        match (waiting.exists(), destination.exists()) {
            (_, false) => rename(waiting, destination),
            (false, true) => rename(destination, waiting),
            _ if exchange(waiting, destination) => Ok(()),
            _ => {
                let aside = waiting.with_extension("old");
                rename(destination, &aside)?;
                rename(waiting, destination).inspect_err(|_| _ = rename(&aside, destination))?;
                // From here on the new folder is in place. What stays behind is for a later run to clear.
                let _ = rename(&aside, waiting);
                Ok(())
            }
        }
    }
}

/// Swaps two paths in one step. This gives false on a system or file system that cannot.
fn exchange(one: &Path, other: &Path) -> bool {
    #[cfg(unix)]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE).is_ok()
    }
    #[cfg(not(unix))]
    {
        let _ = (one, other);
        false
    }
}
