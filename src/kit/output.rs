//! Describes a file as kitpin wants it to be.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::host::files;
use crate::host::observed::{Observed, Question, has_content, note};
use crate::host::pending::{self, Pending};
use crate::host::pending_folder::PendingFolder;

/// This folder lies beside the toolchain file. No kit can have this name.
pub const MODULES_FOLDER: &str = "_cmake";

#[derive(Clone, Debug)]
pub enum Output {
    Write(PathBuf, String),
    /// This is a folder whose files belong together, each with its name and text. They all appear in one step.
    Folder(PathBuf, Vec<(&'static str, &'static str)>),
    /// This is a text that can be run.
    Script(PathBuf, String),
    /// This is a symbolic link and its target, where the file system has links.
    Link(PathBuf, PathBuf),
    /// This is a program, and the paths of its copies. These are asked for only when they have to be made.
    Copies(PathBuf, Vec<PathBuf>),
    Remove(PathBuf),
}

impl Output {
    /// Writes or removes a file that only some kits have.
    pub fn write_or_remove(path: PathBuf, text: Option<String>) -> Self {
        match text {
            Some(text) => Self::Write(path, text),
            None => Self::Remove(path),
        }
    }

    pub fn path(&self) -> &Path {
        match self {
            Self::Write(path, _)
            | Self::Folder(path, _)
            | Self::Script(path, _)
            | Self::Link(path, _)
            | Self::Remove(path) => path,
            Self::Copies(program, paths) => paths.first().unwrap_or(program),
        }
    }

    /// Lists the paths of all its files.
    pub fn paths(&self) -> Vec<PathBuf> {
        match self {
            Self::Folder(path, texts) => texts.iter().map(|(name, _)| path.join(name)).collect(),
            Self::Copies(_, paths) => paths.clone(),
            _ => vec![self.path().to_owned()],
        }
    }

    /// Returns the size in bytes.
    pub fn size(&self) -> u64 {
        match self {
            Self::Write(_, text) | Self::Script(_, text) => text.len() as u64,
            Self::Folder(_, texts) => texts.iter().map(|(_, text)| text.len() as u64).sum(),
            Self::Copies(program, _) => files::size_of(program).unwrap_or_default(),
            Self::Link(..) | Self::Remove(_) => 0,
        }
    }

    /// Tells whether the disk has something else.
    pub fn is_stale(&self) -> bool {
        let differs = |path: &Path, text: &str| !has_content(path, text.as_bytes());
        match self {
            Self::Write(path, text) => differs(path, text),
            Self::Folder(path, texts) => texts
                .iter()
                .any(|(name, text)| differs(&path.join(name), text)),
            Self::Script(path, text) => differs(path, text) || !files::may_run(path),
            Self::Link(path, target) => !note(Question::LinkTarget, path)
                .read_link()
                .is_ok_and(|found| found == *target),
            Self::Copies(..) => true,
            Self::Remove(path) => path.observed().symlink_metadata().is_ok(),
        }
    }

    /// Writes its files beside their places, which is all that can fail for lack of space.
    pub fn pending_files(&self) -> Result<Vec<Pending>> {
        Ok(match self {
            Self::Write(path, text) => vec![Pending::new(path, text.as_bytes())?],
            Self::Script(path, text) => vec![Pending::new(path, text.as_bytes())?.runnable()?],
            Self::Copies(program, paths) => copies(program, paths)?,
            Self::Folder(..) | Self::Link(..) | Self::Remove(_) => Vec::new(),
        })
    }

    /// Leaves files that are right already alone, so that they keep their times.
    pub fn apply_if_stale(&self) -> Result<()> {
        if self.is_stale() {
            self.apply()
        } else {
            Ok(())
        }
    }

    pub fn apply(&self) -> Result<()> {
        match self {
            Self::Folder(path, texts) => PendingFolder::new(path, texts)?.swap(),
            Self::Link(path, target) => files::replace_link(path, target),
            Self::Remove(path) => pending::remove_at_once(path),
            _ => self
                .pending_files()?
                .into_iter()
                .try_for_each(Pending::commit),
        }
    }
}

/// Makes one copy, and hard links to it where the file system has those.
fn copies(program: &Path, paths: &[PathBuf]) -> Result<Vec<Pending>> {
    let content = fs_err::read(program)?;
    let mut copies: Vec<Pending> = Vec::new();
    for path in paths {
        let link = copies.first().and_then(|first| first.link_as(path).ok());
        copies.push(match link {
            Some(link) => link,
            None => Pending::new(path, &content)?.runnable()?,
        });
    }
    Ok(copies)
}
