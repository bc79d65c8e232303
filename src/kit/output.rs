//! A file as kitpin wants it to be.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::host::files;

pub const TOOLCHAIN_FILE: &str = "toolchain.cmake";
/// Beside the toolchain file. No kit can have this name.
pub const MODULES_FOLDER: &str = "_cmake";

#[derive(Clone, Debug)]
pub enum Output {
    Write(PathBuf, String),
    Remove(PathBuf),
}

impl Output {
    /// For a file that only some kits have.
    pub fn write_or_remove(path: PathBuf, text: Option<String>) -> Self {
        match text {
            Some(text) => Self::Write(path, text),
            None => Self::Remove(path),
        }
    }

    pub fn path(&self) -> &Path {
        let (Self::Write(path, _) | Self::Remove(path)) = self;
        path
    }

    /// Whether the disk has something else.
    pub fn is_stale(&self) -> bool {
        let on_disk = std::fs::read(self.path());
        match self {
            Self::Write(_, text) => !on_disk.is_ok_and(|bytes| bytes == text.as_bytes()),
            Self::Remove(_) => on_disk.is_ok(),
        }
    }

    pub fn apply(&self) -> Result<()> {
        match self {
            Self::Write(path, text) => files::replace(path, text.as_bytes()),
            Self::Remove(path) => files::remove(path),
        }
    }
}
