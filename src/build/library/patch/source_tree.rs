//! Holds the sources as a patch sees them. Changes stay in memory until all of the patch has been found to fit.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::str::FromStr;

use cap_std::fs::Dir;

use crate::error::{Context, Error, Result, if_found};
use crate::host::{files, slashed};
use crate::model::RelPath;

#[derive(Clone)]
pub struct SourceFile {
    /// For a link, this is its target.
    pub content: Vec<u8>,
    pub mode: Mode,
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Mode {
    Regular,
    Executable,
    Link,
}

impl Mode {
    pub fn is_link(self) -> bool {
        self == Self::Link
    }
}

/// Reads git's octal form.
impl FromStr for Mode {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match u32::from_str_radix(text.trim(), 8) {
            Ok(0o120000) => Ok(Self::Link),
            Ok(0o160000) => Err(Error::new(
                "it changes the commit of a submodule, which a patch cannot do",
            )
            .hint("leave the submodule out of the patch")),
            Ok(mode @ (0..=0o777 | 0o100000..=0o107777)) if mode & 0o100 == 0 => Ok(Self::Regular),
            Ok(0..=0o777 | 0o100000..=0o107777) => Ok(Self::Executable),
            _ => Err(Error::new(format!("`{text}` is not the mode of a file"))),
        }
    }
}

pub struct SourceTree<'a> {
    top: &'a Path,
    dir: Dir,
    /// A file that has been removed has `None`.
    changes: BTreeMap<RelPath, Option<SourceFile>>,
}

impl<'a> SourceTree<'a> {
    pub fn open(top: &'a Path) -> Result<Self> {
        Ok(Self {
            top,
            dir: Dir::open_ambient_dir(top, cap_std::ambient_authority())?,
            changes: BTreeMap::new(),
        })
    }

    /// Tells whether there is a file or a link at this path now.
    pub fn has(&self, path: &str) -> bool {
        match self.changes.get(path) {
            Some(change) => change.is_some(),
            None => {
                self.original_link_above(path).is_none()
                    && self
                        .dir
                        .symlink_metadata(path)
                        .is_ok_and(|found| !found.is_dir())
            }
        }
    }

    pub fn has_folder(&self, path: &str) -> bool {
        self.dir.is_dir(path)
    }

    /// Returns the file with the changes so far.
    pub fn current(&self, path: &RelPath) -> Result<Option<SourceFile>> {
        match self.changes.get(path) {
            Some(change) => Ok(change.clone()),
            None => self.original(path),
        }
    }

    /// Returns the file as it was before this patch.
    pub fn original(&self, path: &RelPath) -> Result<Option<SourceFile>> {
        if let Some(link) = self.original_link_above(path) {
            return Err(behind_link(path, link));
        }
        let on_disk = path.under(self.top);
        let (content, mode) = match if_found(fs_err::symlink_metadata(&on_disk))? {
            Some(found) if found.is_symlink() => (
                slashed(&fs_err::read_link(on_disk)?).into_bytes(),
                Mode::Link,
            ),
            Some(found) if found.is_file() => {
                let is_executable = files::is_executable(&found) == Some(true);
                let mode = if is_executable {
                    Mode::Executable
                } else {
                    Mode::Regular
                };
                (self.dir.read(&**path)?, mode)
            }
            _ => return Ok(None),
        };
        Ok(Some(SourceFile { content, mode }))
    }

    pub fn put(&mut self, path: RelPath, file: SourceFile) {
        self.changes.insert(path, Some(file));
    }

    pub fn remove(&mut self, path: &RelPath) {
        self.changes.insert(path.clone(), None);
    }

    /// Removals come first, since a file may take the place of a folder, or a folder that of a file.
    pub fn save(self) -> Result<()> {
        let written = || {
            self.changes
                .iter()
                .filter_map(|(path, change)| Some((path, change.as_ref()?)))
        };
        for (path, _) in written() {
            if let Some(link) = self.link_above(path) {
                return Err(behind_link(path, link));
            }
        }
        for (path, change) in &self.changes {
            // A link sorts before the paths below it, so nothing is removed through one.
            if self
                .dir
                .symlink_metadata(&**path)
                .is_ok_and(|found| !found.is_dir())
            {
                self.dir
                    .remove_file(&**path)
                    .context(|| format!("cannot remove `{path}`"))?;
            }
            // A folder goes with its last file.
            let mut folder = path.parent();
            while change.is_none() && !folder.is_empty() && self.dir.remove_dir(&*folder).is_ok() {
                folder = folder.parent();
            }
        }
        for (path, file) in written() {
            self.write(path, file)
                .context(|| format!("cannot write `{path}`"))?;
        }
        // One link may lead through another, so this can be told only when all are there.
        for (path, _) in written().filter(|(_, file)| file.mode.is_link()) {
            if self
                .dir
                .metadata(&**path)
                .is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
            {
                return Err(Error::new(format!(
                    "the link `{path}` leads outside the sources"
                )));
            }
        }
        Ok(())
    }

    fn write(&self, path: &RelPath, file: &SourceFile) -> Result<()> {
        if !path.parent().is_empty() {
            self.dir.create_dir_all(&*path.parent())?;
        }
        if self.dir.is_dir(&**path) {
            self.dir
                .remove_dir(&**path)
                .context(|| "a folder has that name")?;
        }
        if !file.mode.is_link() {
            let options = files::new_file_options(file.mode == Mode::Executable);
            return Ok(self
                .dir
                .open_with(&**path, &options)?
                .write_all(&file.content)?);
        }
        let target = String::from_utf8_lossy(&file.content);
        if target.starts_with('/') {
            return Err(Error::new("it is a link that leads outside the sources"));
        }
        if !files::symlink(&self.dir, &target, path)? {
            return Err(
                Error::new("it is a symbolic link, and kitpin makes none on Windows")
                    .hint("have the patch add a copy of the file instead"),
            );
        }
        Ok(())
    }

    /// Returns the first of the path's folders that was a symbolic link before this patch.
    fn original_link_above<'p>(&self, path: &'p str) -> Option<&'p str> {
        folders_above(path).find(|folder| self.was_link(folder))
    }

    /// Does the same, but with the changes so far.
    fn link_above<'p>(&self, path: &'p str) -> Option<&'p str> {
        folders_above(path).find(|&folder| match self.changes.get(folder) {
            Some(change) => change.as_ref().is_some_and(|file| file.mode.is_link()),
            None => self.was_link(folder),
        })
    }

    fn was_link(&self, path: &str) -> bool {
        self.dir
            .symlink_metadata(path)
            .is_ok_and(|found| found.is_symlink())
    }
}

fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

fn behind_link(path: &str, link: &str) -> Error {
    Error::new(format!("`{path}` lies behind the symbolic link `{link}`"))
        .hint("name the file by its real path in the sources")
}
