//! `Tree` is the one writer. Nothing else puts an archive's content on disk.
//!
//! Files are written as they come, from any thread. Links wait for `finish`, so no write can pass through one, and
//! clashes between artifacts are settled there by precedence, so the result does not depend on timing.

mod conflicts;
mod finish;
mod placeholders;
mod reuse;

use std::collections::HashSet;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use cap_std::fs::Dir;
pub use finish::Finished;
pub(super) use placeholders::Placeholder;
pub use reuse::{ReusedArtifact, SourcePrefix};

use super::write_back::WriteBack;
use crate::error::{Context, Error, Result};
use crate::host::{files, slashed, slashed_in};
use crate::model::{Digest, RelPath};
use crate::report::{check_interrupt, locked};
use crate::store::{FileRecord, InventoryEntry, Receipt};

/// This is an artifact's precedence, then the entry's position in it. The entry with the highest order wins a path.
type Order = (u32, u32);

/// What a source build installs has this order, so every artifact goes ahead of it.
const BUILT: Order = (0, 0);

const WRITE_BACK_EVERY: u64 = 8 << 20;

pub struct Tree {
    dir: Dir,
    root: PathBuf,
    /// This is the final path of the prefix, for the files that name it.
    prefix: String,
    write_back: Option<WriteBack>,
    stopped: AtomicBool,
    temporary_names: AtomicU64,
    /// This counts the bytes of all paths and link targets, which are kept in memory.
    name_bytes: AtomicU64,
    folders: Mutex<HashSet<RelPath>>,
    nodes: Mutex<Vec<Node>>,
    /// These inventory entries have no node: they are folders and replaced files, until `finish` adds the rest.
    inventory: Mutex<Vec<(Order, InventoryEntry)>>,
}

struct Node {
    path: RelPath,
    order: Order,
    content: Content,
}

enum Content {
    /// `stored` is where the bytes are, if not yet at the node's path.
    File {
        record: FileRecord,
        stored: Option<RelPath>,
        /// This is true if the file was reused from a prefix in which it already had the layout's edits.
        is_edited: bool,
    },
    Link(String),
    HardLink(RelPath),
}

impl Tree {
    /// With `write_back`, the tree will be flushed, so the disk may as well start early.
    pub fn new(root: &Path, prefix: &str, write_back: bool) -> Result<Self> {
        fs_err::create_dir_all(root)?;
        Ok(Self {
            dir: Dir::open_ambient_dir(root, cap_std::ambient_authority())?,
            root: root.to_owned(),
            prefix: prefix.to_owned(),
            write_back: write_back.then(|| WriteBack::new(root)),
            stopped: AtomicBool::new(false),
            temporary_names: AtomicU64::new(0),
            name_bytes: AtomicU64::new(0),
            folders: Mutex::default(),
            nodes: Mutex::default(),
            inventory: Mutex::default(),
        })
    }

    /// Makes every job that writes here fail soon.
    pub fn stop(&self) {
        self.stopped.store(true, Ordering::Relaxed);
    }

    pub(super) fn check_running(&self) -> Result<()> {
        if self.stopped.load(Ordering::Relaxed) {
            Err(Error::interrupted())
        } else {
            check_interrupt()
        }
    }

    pub(super) fn expect_files(&self, count: usize) {
        if let Some(write_back) = &self.write_back {
            write_back.expect_files(count);
        }
    }

    fn failed(&self, path: &RelPath) -> impl FnOnce() -> String {
        move || format!("cannot write `{}`", path.under(&self.root).display())
    }

    /// Adds a folder that an archive lists, and that may stay empty.
    pub(super) fn add_listed_folder(&self, path: RelPath, order: Order) -> Result<()> {
        self.add_folder(&path)?;
        self.count_name_bytes(&path)?;
        locked(&self.inventory).push((order, InventoryEntry::Folder(path)));
        Ok(())
    }

    fn add_folder(&self, path: &RelPath) -> Result<()> {
        if !path.is_empty() && !locked(&self.folders).contains(path) {
            self.count_name_bytes(path)?;
            self.add_folder(&path.parent())?;
            match self.dir.create_dir(&**path) {
                Err(error)
                    if error.kind() == io::ErrorKind::AlreadyExists && self.dir.is_dir(&**path) => {
                }
                other => other.context(self.failed(path))?,
            }
            locked(&self.folders).insert(path.clone());
        }
        Ok(())
    }

    /// `content` must yield exactly `size` bytes.
    pub(super) fn add_file(
        &self,
        path: RelPath,
        order: Order,
        executable: bool,
        size: u64,
        content: &mut dyn Read,
        buffer: &mut [u8],
    ) -> Result<()> {
        self.check_length(&path)?;
        self.add_folder(&path.parent())?;
        let (mut file, stored) = self.create(&path, executable).context(self.failed(&path))?;
        if size >= WRITE_BACK_EVERY {
            files::reserve(&file, size);
        }
        let (mut hasher, mut waiting) = (blake3::Hasher::new(), 0);
        loop {
            let count = content.read(buffer)?;
            if count == 0 || hasher.update(&buffer[..count]).count() > size {
                break;
            }
            file.write_all(&buffer[..count])
                .context(self.failed(&path))?;
            waiting += count as u64;
            if waiting >= WRITE_BACK_EVERY {
                self.check_running()?;
                if let Some(write_back) = &self.write_back
                    && let Ok(file) = file.try_clone()
                {
                    write_back.offer(file, waiting);
                }
                waiting = 0;
            }
        }
        if hasher.count() != size {
            return Err(Error::new(format!(
                "`{path}` does not have the {size} bytes that its header states"
            )));
        }
        if let Some(write_back) = &self.write_back {
            write_back.offer(file, waiting);
        }
        let record = FileRecord {
            size,
            blake3: Digest(hasher.finalize().into()),
            executable,
            relocated: None,
        };
        let content = Content::File {
            record,
            stored,
            is_edited: false,
        };
        self.add(path, order, content)
    }

    /// A file whose path is taken gets a temporary name until `finish` knows the winner.
    fn create(
        &self,
        path: &RelPath,
        executable: bool,
    ) -> io::Result<(std::fs::File, Option<RelPath>)> {
        let options = files::new_file_options(executable);
        match self.dir.open_with(&**path, &options) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                let temporary = self.temporary_name()?;
                Ok((
                    self.dir.open_with(&*temporary, &options)?.into_std(),
                    Some(temporary),
                ))
            }
            other => Ok((other?.into_std(), None)),
        }
    }

    /// Refuses a path that is too long for other programs. Only this writer could open it, since it goes from folder to
    /// folder.
    fn check_length(&self, path: &RelPath) -> Result<()> {
        if self.root.as_os_str().len() + 1 + path.len() < RelPath::LONGEST {
            return Ok(());
        }
        Err(Error::new(format!(
            "together with the package's folder, a path is longer than the limit of {} bytes",
            RelPath::LONGEST
        )))
    }

    fn count_name_bytes(&self, name: &str) -> Result<()> {
        const MOST: u64 = 256 << 20;
        if self
            .name_bytes
            .fetch_add(name.len() as u64, Ordering::Relaxed)
            > MOST
        {
            return Err(Error::new(
                "its paths and links' targets together are longer than the limit of 256 MiB",
            ));
        }
        Ok(())
    }

    fn temporary_name(&self) -> Result<RelPath> {
        RelPath::posix(&format!(
            ".kitpin-spare-{}",
            self.temporary_names.fetch_add(1, Ordering::Relaxed)
        ))
    }

    pub(super) fn add_link(&self, path: RelPath, order: Order, target: String) -> Result<()> {
        if target.len() > RelPath::LONGEST {
            let limit = RelPath::LONGEST;
            return Err(Error::new(format!(
                "the target of the link `{path}` is longer than the limit of {limit} bytes"
            )));
        }
        self.count_name_bytes(&target)?;
        self.add(path, order, Content::Link(target))
    }

    pub(super) fn add_hard_link(
        &self,
        path: RelPath,
        order: Order,
        original: RelPath,
    ) -> Result<()> {
        // tar writes a file that it meets twice as a link to itself.
        if path == original {
            Ok(())
        } else {
            self.count_name_bytes(&original)?;
            self.add(path, order, Content::HardLink(original))
        }
    }

    fn add(&self, path: RelPath, order: Order, content: Content) -> Result<()> {
        self.check_length(&path)?;
        if path.is_empty()
            || path
                .parts()
                .next()
                .is_some_and(|top| top.eq_ignore_ascii_case(Receipt::FILE))
        {
            return Err(Error::new(format!(
                "no file can be named `{path}` in a prefix"
            )));
        }
        self.count_name_bytes(&path)?;
        locked(&self.nodes).push(Node {
            path,
            order,
            content,
        });
        Ok(())
    }

    /// Copies in what a source build installed.
    pub fn add_built(&self, source: &Path, at: &RelPath) -> Result<()> {
        let mut buffer = vec![0; 256 << 10];
        for item in walkdir::WalkDir::new(source) {
            let item = item.map_err(io::Error::from)?;
            let path = at.join(&RelPath::posix(&slashed_in(source, item.path()))?);
            if item.file_type().is_dir() {
                self.add_folder(&path)?;
            } else if item.path_is_symlink() && item.depth() > 0 {
                self.add_link(path, BUILT, slashed(&fs_err::read_link(item.path())?))?;
            } else {
                let mut file = fs_err::File::open(item.path())?;
                let found = file.metadata()?;
                self.add_file(
                    path,
                    BUILT,
                    files::is_executable(&found) == Some(true),
                    found.len(),
                    &mut file,
                    &mut buffer,
                )?;
            }
        }
        Ok(())
    }
}
