//! The one writer. Nothing else puts an archive's content on disk.
//!
//! Files are written as they come, from any thread. Links wait for `finish`, so no write can pass through one, and
//! clashes between artifacts are settled there by rank, so the result does not depend on timing.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use cap_std::fs::Dir;

use super::links::Links;
use super::relocate::replace_in_file;
use super::write_back::WriteBack;
use crate::error::{Context, Error, Result};
use crate::host::files;
use crate::model::{Digest, Layout, RelPath};
use crate::report::{check_interrupt, locked};
use crate::store::{Entry, FileRecord, Receipt, Relocation, hash_file};

/// An artifact's rank, then the entry's position in it. The highest wins a path.
type Order = (u32, u32);

const WRITE_BACK_EVERY: u64 = 8 << 20;

pub struct Tree {
    dir: Dir,
    root: PathBuf,
    write_back: Option<WriteBack>,
    stopped: AtomicBool,
    spare_names: AtomicU64,
    /// Of all paths and links' targets, which are kept in memory.
    name_bytes: AtomicU64,
    folders: Mutex<HashSet<RelPath>>,
    nodes: Mutex<Vec<Node>>,
    placeholders: Mutex<HashMap<(RelPath, u32), Placeholder>>,
}

pub(super) struct Placeholder {
    pub text: String,
    pub mode: Relocation,
    /// What the manifest puts there, if not the prefix's path.
    pub replacement: Option<String>,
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
    },
    Link(String),
    HardLink(RelPath),
}

impl Tree {
    /// With `write_back`, the tree will be flushed, so the disk may as well start early.
    pub fn new(root: &Path, write_back: bool) -> Result<Self> {
        fs_err::create_dir_all(root)?;
        Ok(Self {
            dir: Dir::open_ambient_dir(root, cap_std::ambient_authority())?,
            root: root.to_owned(),
            write_back: write_back.then(WriteBack::default),
            stopped: AtomicBool::new(false),
            spare_names: AtomicU64::new(0),
            name_bytes: AtomicU64::new(0),
            folders: Mutex::default(),
            nodes: Mutex::default(),
            placeholders: Mutex::default(),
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

    fn failed(&self, path: &RelPath) -> impl FnOnce() -> String {
        move || format!("cannot write `{}`", path.under(&self.root).display())
    }

    pub(super) fn add_folder(&self, path: &RelPath) -> Result<()> {
        if !path.is_empty() && !locked(&self.folders).contains(path) {
            self.charge_for(path)?;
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
        self.add(path, order, Content::File { record, stored })
    }

    /// A file whose path is taken gets a spare name until `finish` knows the winner.
    fn create(
        &self,
        path: &RelPath,
        executable: bool,
    ) -> io::Result<(std::fs::File, Option<RelPath>)> {
        let options = files::new_file_options(executable);
        match self.dir.open_with(&**path, &options) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                let spare = self.spare_name()?;
                Ok((
                    self.dir.open_with(&*spare, &options)?.into_std(),
                    Some(spare),
                ))
            }
            other => Ok((other?.into_std(), None)),
        }
    }

    fn charge_for(&self, name: &str) -> Result<()> {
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

    fn spare_name(&self) -> Result<RelPath> {
        RelPath::posix(&format!(
            ".kitpin-spare-{}",
            self.spare_names.fetch_add(1, Ordering::Relaxed)
        ))
    }

    pub(super) fn add_link(&self, path: RelPath, order: Order, target: String) -> Result<()> {
        if target.len() > RelPath::LONGEST {
            let limit = RelPath::LONGEST;
            return Err(Error::new(format!(
                "the target of the link `{path}` is longer than the limit of {limit} bytes"
            )));
        }
        self.charge_for(&target)?;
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
            self.charge_for(&original)?;
            self.add(path, order, Content::HardLink(original))
        }
    }

    fn add(&self, path: RelPath, order: Order, content: Content) -> Result<()> {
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
        self.charge_for(&path)?;
        locked(&self.nodes).push(Node {
            path,
            order,
            content,
        });
        Ok(())
    }

    pub(super) fn mark_placeholder(&self, path: RelPath, rank: u32, placeholder: Placeholder) {
        locked(&self.placeholders).insert((path, rank), placeholder);
    }

    /// Copies in what a source build installed.
    pub fn add_built(&self, source: &Path, at: &RelPath) -> Result<()> {
        let mut buffer = vec![0; 256 << 10];
        for item in walkdir::WalkDir::new(source) {
            let item = item.map_err(io::Error::from)?;
            let path = at.join(&RelPath::posix(&crate::host::slashed(
                item.path().strip_prefix(source).unwrap_or(item.path()),
            ))?);
            if item.file_type().is_dir() {
                self.add_folder(&path)?;
            } else if item.path_is_symlink() && item.depth() > 0 {
                self.add_link(
                    path,
                    (0, 0),
                    crate::host::slashed(&fs_err::read_link(item.path())?),
                )?;
            } else {
                let mut file = fs_err::File::open(item.path())?;
                let found = file.metadata()?;
                self.add_file(
                    path,
                    (0, 0),
                    files::is_executable(&found) == Some(true),
                    found.len(),
                    &mut file,
                    &mut buffer,
                )?;
            }
        }
        Ok(())
    }

    /// Applies the layout's file operations, relocates to `prefix`, makes the links, and lists the result.
    pub fn finish(self, layout: &Layout, prefix: &str) -> Result<Vec<Entry>> {
        const LAST: Order = (u32::MAX, 0);
        for (index, file) in layout.file.iter().enumerate() {
            for path in file.path.iter() {
                let (order, text) = ((LAST.0, index as u32 + 1), file.text.as_bytes());
                self.add_file(
                    path.clone(),
                    order,
                    file.executable,
                    text.len() as u64,
                    &mut &*text,
                    &mut [0; 4096],
                )?;
            }
        }
        for (path, target) in &layout.links {
            self.add_link(path.clone(), LAST, target.clone())?;
        }

        let (mut files, mut links, mut hard_links) =
            (BTreeMap::new(), Links::default(), Vec::new());
        for Node {
            path,
            order,
            content,
        } in self.settle()?
        {
            match content {
                Content::File { mut record, .. } => {
                    self.relocate(&path, order.0, &mut record, prefix)?;
                    files.insert(path, record);
                }
                Content::Link(target) => links.insert(path, target),
                Content::HardLink(original) => hard_links.push((order, path, original)),
            }
        }
        self.edit(layout, &mut files)?;
        hard_links.sort();
        for (_, path, original) in hard_links {
            match links.target(&original) {
                Some(target) => links.insert(path, target.to_owned()),
                None => self.duplicate(&links.resolve(&original)?, path, &mut files)?,
            }
        }

        let mut entries = Vec::new();
        for (path, target, resolved) in links.resolved()? {
            self.add_folder(&path.parent())?;
            if files::symlink(&self.dir, target, path).context(self.failed(path))? {
                entries.push(Entry::Link(path.clone(), target.to_owned()));
            } else {
                self.stand_in_for_link(path, &resolved, &links, &mut files)?;
            }
        }
        entries.extend(
            files
                .into_iter()
                .map(|(path, record)| Entry::File(path, record)),
        );
        Ok(entries)
    }

    /// Picks each path's winner, and puts every file where it belongs.
    fn settle(&self) -> Result<Vec<Node>> {
        let mut nodes = std::mem::take(&mut *locked(&self.nodes));
        nodes.sort_by_key(|node| node.order);
        self.keep_replaced_originals(&mut nodes)?;
        // An archive may put entries below a name that is a link, as in `lib64 -> lib` and then `lib64/a.so`.
        let mut links = Links::default();
        for node in &nodes {
            if let Content::Link(target) = &node.content {
                links.insert(node.path.clone(), target.clone());
            }
        }
        let linked_folders: Vec<RelPath> = locked(&self.folders)
            .iter()
            .filter(|path| links.target(path).is_some())
            .cloned()
            .collect();
        for node in &mut nodes {
            let real = links.resolve_parent(&node.path)?;
            if real != node.path {
                let old = std::mem::replace(&mut node.path, real);
                let mut placeholders = locked(&self.placeholders);
                let moved = placeholders.remove(&(old.clone(), node.order.0));
                placeholders.extend(
                    moved.map(|placeholder| ((node.path.clone(), node.order.0), placeholder)),
                );
                if let Content::File { stored, .. } = &mut node.content {
                    stored.get_or_insert(old);
                }
            }
        }

        nodes.sort_by(|a, b| a.path.cmp(&b.path).then(b.order.cmp(&a.order)));
        let mut winners: Vec<Node> = Vec::with_capacity(nodes.len());
        for node in nodes {
            if winners.last().is_none_or(|winner| winner.path != node.path) {
                winners.push(node);
            } else if let Content::File { stored, .. } = &node.content {
                self.dir
                    .remove_file(&**stored.as_ref().unwrap_or(&node.path))
                    .context(self.failed(&node.path))?;
            }
        }
        for Node { path, content, .. } in &winners {
            if let Content::File {
                stored: Some(stored),
                ..
            } = content
            {
                self.add_folder(&path.parent())?;
                if self.dir.exists(&**path) {
                    return Err(Error::new(format!(
                        "`{path}` clashes with a folder, or with a name in other letter case"
                    )));
                }
                self.dir
                    .rename(&**stored, &self.dir, &**path)
                    .context(self.failed(path))?;
            }
        }
        for folder in linked_folders {
            crate::error::if_found(self.dir.remove_dir_all(&*folder))
                .context(self.failed(&folder))?;
        }
        Ok(winners)
    }

    /// A hard link means the file as it was at that point of its archive. If something replaces that file later, the
    /// link becomes a copy. `nodes` are in order.
    fn keep_replaced_originals(&self, nodes: &mut [Node]) -> Result<()> {
        let mut versions: HashMap<RelPath, Vec<usize>> = HashMap::new();
        for node in nodes.iter() {
            if let Content::HardLink(original) = &node.content {
                versions.entry(original.clone()).or_default();
            }
        }
        for (index, node) in nodes.iter().enumerate() {
            if let Some(found) = versions.get_mut(&node.path) {
                found.push(index);
            }
        }
        for index in 0..nodes.len() {
            let Content::HardLink(original) = &nodes[index].content else {
                continue;
            };
            let (earlier, later) = versions[original]
                .split_at(versions[original].partition_point(|other| *other < index));
            let Some(Content::File { record, stored }) = earlier
                .last()
                .filter(|_| !later.is_empty())
                .map(|meant| &nodes[*meant].content)
            else {
                continue;
            };
            let copy = self.spare_name()?;
            self.dir
                .copy(&**stored.as_ref().unwrap_or(original), &self.dir, &*copy)
                .context(self.failed(&nodes[index].path))?;
            nodes[index].content = Content::File {
                record: *record,
                stored: Some(copy),
            };
        }
        Ok(())
    }

    fn relocate(
        &self,
        path: &RelPath,
        rank: u32,
        record: &mut FileRecord,
        prefix: &str,
    ) -> Result<()> {
        let Some(placeholder) = locked(&self.placeholders).remove(&(path.clone(), rank)) else {
            return Ok(());
        };
        // Windows programs do not find their files by a built-in path, and conda leaves them alone.
        if cfg!(windows) && placeholder.mode != Relocation::Text {
            return Ok(());
        }
        let new = placeholder.replacement.as_deref().unwrap_or(prefix);
        if replace_in_file(
            &path.under(&self.root),
            placeholder.mode,
            &placeholder.text,
            new,
        )? {
            (record.size, record.blake3) = hash_file(&path.under(&self.root))?;
            record.relocated = placeholder
                .replacement
                .is_none()
                .then_some(placeholder.mode);
        }
        Ok(())
    }

    fn edit(&self, layout: &Layout, files: &mut BTreeMap<RelPath, FileRecord>) -> Result<()> {
        for (edit, path) in layout
            .edit
            .iter()
            .flat_map(|edit| edit.path.iter().map(move |path| (edit, path)))
        {
            let refuse = |why: String| {
                Error::new(format!("cannot edit `{path}`"))
                    .cause(why)
                    .hint("correct the manifest's `edit`")
            };
            let record = files
                .get_mut(path)
                .ok_or_else(|| refuse("the archives have no such file".into()))?;
            if !replace_in_file(
                &path.under(&self.root),
                Relocation::Text,
                &edit.find,
                &edit.replace,
            )? {
                return Err(refuse(format!("it does not hold `{}`", edit.find)));
            }
            (record.size, record.blake3) = hash_file(&path.under(&self.root))?;
        }
        Ok(())
    }

    /// Gives a file a second name, or a copy where the file system has no hard links.
    fn duplicate(
        &self,
        original: &RelPath,
        path: RelPath,
        files: &mut BTreeMap<RelPath, FileRecord>,
    ) -> Result<()> {
        let record = *files.get(original).ok_or_else(|| {
            Error::new(format!(
                "`{path}` is a hard link to `{original}`, which is no file"
            ))
        })?;
        self.add_folder(&path.parent())?;
        match self.dir.hard_link(&**original, &self.dir, &*path) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
                self.dir.copy(&**original, &self.dir, &*path).map(drop)
            }
            other => other,
        }
        .context(self.failed(&path))?;
        files.insert(path, record);
        Ok(())
    }

    /// Without symbolic links, the file or all files of the folder get a second name. A dangling link is dropped.
    fn stand_in_for_link(
        &self,
        path: &RelPath,
        resolved: &RelPath,
        links: &Links,
        files: &mut BTreeMap<RelPath, FileRecord>,
    ) -> Result<()> {
        if path.below(resolved).is_some() {
            return Ok(());
        }
        let own = files
            .keys()
            .filter_map(|file| Some((file.clone(), file.below(resolved)?)));
        let linked = links
            .resolved()?
            .into_iter()
            .filter(|(.., end)| files.contains_key(end));
        let linked = linked.filter_map(|(link, _, end)| Some((end, link.below(resolved)?)));
        let names: BTreeMap<RelPath, RelPath> = own
            .chain(linked)
            .map(|(original, rest)| (path.join(&rest), original))
            .collect();
        for (name, original) in names {
            self.duplicate(&original, name, files)?;
        }
        Ok(())
    }
}
