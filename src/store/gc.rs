//! Finds and removes what no project, installed file or running job uses.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::installed_files::{InstalledFile, InstalledFiles, PathsIn};
use super::lock::project_lock_name;
use super::ownership::{self, index_mark};
use super::roots::{Root, anchor, inode_and_links};
use super::usage::{Freed, shared_bytes};
use super::{Header, Lock, Receipt, Store, inventory, jobs, live, proxy, staging};
use crate::error::{Error, Kind, Result};
use crate::host::pending;
use crate::host::{self, files};
use crate::report::{Report, check_interrupt};

/// This says what a run of `gc` is asked for.
#[derive(Clone, Copy)]
pub struct Collection<'a> {
    /// Without this, `gc` only looks, and writes nothing.
    pub blocks_installs: bool,
    /// The projects and installed files of these machines count as gone.
    pub gone: &'a [String],
    /// If the user has been shown a list, nothing beyond that list goes.
    pub shown: Option<&'a Garbage>,
    pub paths_in: PathsIn,
}

/// This is what `gc` would remove. While this lives, no install runs.
#[derive(Default)]
pub struct Garbage {
    pub items: Vec<Item>,
    /// These prefixes stay.
    pub kept: Vec<Kept>,
    /// These are the roots of projects that are gone, and the inventories and lock files of all that goes.
    records: Vec<PathBuf>,
    _lock: Option<Lock>,
}

#[derive(Debug, Serialize)]
pub struct Item {
    pub kind: ItemKind,
    pub path: PathBuf,
    pub bytes: u64,
}

#[derive(Debug, Serialize)]
pub struct Kept {
    pub path: PathBuf,
    /// This leaves out the bytes that an older prefix that stays has too.
    pub bytes: u64,
    pub projects: Vec<Holder>,
    /// `cmake --install` has installed these files, which need the prefix.
    pub files: Vec<InstalledFile>,
    /// This is true if a program that `kitpin run` has started still has it.
    pub running: bool,
}

#[derive(Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub struct Holder {
    pub machine: String,
    pub project: PathBuf,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ItemKind {
    Prefix,
    Workspace,
    Archive,
    Log,
    Index,
    Proxy,
}

impl ItemKind {
    /// Returns the name of the prefix or archive to which a file belongs.
    fn owner_of(self, path: &Path) -> String {
        let name = files::name_of(path);
        let endings: &[&str] = match self {
            Self::Archive => &[".part", ".ranges"],
            Self::Log => &[".log"],
            Self::Workspace => return live::workspace_owner(path).unwrap_or_default(),
            Self::Prefix | Self::Index | Self::Proxy => &[],
        };
        let stem = endings.iter().find_map(|ending| name.strip_suffix(ending));
        stem.unwrap_or(&name).to_owned()
    }
}

impl fmt::Display for ItemKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Prefix => "prefix",
            Self::Workspace => "workspace",
            Self::Archive => "archive",
            Self::Log => "log",
            Self::Index => "index",
            Self::Proxy => "proxy",
        })
    }
}

impl Store {
    pub fn garbage(&self, asked: Collection, report: &dyn Report) -> Result<Garbage> {
        if !self.root.join("store.toml").exists() {
            return Ok(Garbage::default());
        }
        let lock = asked
            .blocks_installs
            .then(|| self.exclude_work(report))
            .transpose()?;
        let unreadable = |error: Error| {
            error
                .context("removed nothing, since a project's record is unreadable")
                .or_hint("move that file out of `roots`; if it was kitpin's, run `kitpin install` in its project")
        };
        let (live, mut records) = self.live_roots(asked.gone).map_err(unreadable)?;
        let mut installed = self
            .installed_files(asked.gone, asked.paths_in)
            .map_err(unreadable)?;
        records.append(&mut installed.dead_records);
        let uses = || live.iter().flat_map(|root| root.kits.values());
        let kept = self.kept(&live, installed)?;
        let mut prefixes = BTreeSet::from_iter(kept.iter().map(|kept| files::name_of(&kept.path)));
        // A build that has failed has a log, and no prefix.
        prefixes.extend(uses().flat_map(|uses| uses.prefixes.iter().cloned()));
        let archives: BTreeSet<String> = uses()
            .flat_map(|uses| uses.archives.iter().map(ToString::to_string))
            .collect();
        let proxies = BTreeSet::from_iter(uses().filter_map(|uses| uses.proxy.clone()));

        let shown = asked
            .shown
            .map(|shown| BTreeSet::from_iter(shown.items.iter().map(|item| &item.path)));
        let (mut items, mut freed) = (Vec::new(), Freed::default());
        for (kind, folder, kept) in [
            (ItemKind::Prefix, "prefixes", &prefixes),
            (ItemKind::Workspace, "prefixes", &prefixes),
            (ItemKind::Archive, "cache", &archives),
            (ItemKind::Log, "logs", &prefixes),
            (ItemKind::Index, "indexes", &BTreeSet::new()),
            (ItemKind::Proxy, proxy::FOLDER, &proxies),
        ] {
            for path in files::children(&self.root.join(folder))? {
                check_interrupt()?;
                // Workspaces lie among the prefixes.
                if (kind == ItemKind::Workspace) != live::is_workspace(&path) {
                    continue;
                }
                let owner = kind.owner_of(&path);
                let may_go = || match &shown {
                    Some(shown) => shown.contains(&path),
                    None => self.has_made(kind, &path),
                };
                if !kept.contains(&owner) && may_go() {
                    records.extend(self.lock_file_of(&owner));
                    items.push(Item {
                        kind,
                        bytes: freed.by_removing(&path),
                        path,
                    });
                }
            }
        }
        for path in files::children(&self.root.join(inventory::FOLDER))? {
            let name = files::name_of(&path);
            if !prefixes.contains(&name)
                && ownership::has_inventory(&self.root.join("prefixes").join(name))
            {
                records.push(path);
            }
        }
        Ok(Garbage {
            items,
            kept,
            records,
            _lock: lock,
        })
    }

    fn has_made(&self, kind: ItemKind, path: &Path) -> bool {
        pending::is_pending(path)
            || match kind {
                ItemKind::Prefix => staging::is_leftover(path) || ownership::is_prefix(path),
                ItemKind::Workspace => live::is_workspace(path),
                ItemKind::Archive => ownership::is_download(path),
                // A log of kitpin 0.1 has no heading, and is known by its prefix.
                ItemKind::Log => {
                    let prefix = self.root.join("prefixes").join(kind.owner_of(path));
                    ownership::is_log(path) || ownership::is_prefix(&prefix)
                }
                ItemKind::Index => index_mark(path).is_file(),
                ItemKind::Proxy => proxy::has_its_hash_as_name(path),
            }
    }

    /// A lock file is empty, so only what it guards shows that it is kitpin's.
    fn lock_file_of(&self, name: &str) -> Option<PathBuf> {
        Some(self.root.join("locks").join(name)).filter(|path| ownership::is_empty_file(path))
    }

    fn kept(&self, live: &[Root], mut installed: InstalledFiles) -> Result<Vec<Kept>> {
        let mut holders: BTreeMap<&str, BTreeSet<Holder>> = BTreeMap::new();
        for root in live {
            for prefix in root.kits.values().flat_map(|uses| &uses.prefixes) {
                holders.entry(prefix).or_default().insert(Holder {
                    machine: root.machine.clone(),
                    project: root.folder().to_owned(),
                });
            }
        }
        let (mut kept, mut headers) = (Vec::new(), Vec::new());
        for path in files::children(&self.root.join("prefixes"))? {
            let name = files::name_of(&path);
            let projects = Vec::from_iter(holders.remove(&*name).unwrap_or_default());
            let running = jobs::is_held(&path);
            let files = Vec::from_iter(installed.dependents.remove(&name).unwrap_or_default());
            if running || !projects.is_empty() || !files.is_empty() {
                let header = Header::read(&path).ok().flatten();
                let bytes = header.as_ref().map_or(0, |header| header.bytes);
                headers.extend(header.map(|header| (path.clone(), header)));
                kept.push(Kept {
                    path,
                    bytes,
                    projects,
                    files,
                    running,
                });
            }
        }
        let shared = shared_bytes(&headers);
        for kept in &mut kept {
            kept.bytes = kept
                .bytes
                .saturating_sub(*shared.get(&*kept.path).unwrap_or(&0));
        }
        Ok(kept)
    }

    /// Returns the roots to honour, and the files of the others.
    fn live_roots(&self, gone: &[String]) -> Result<(Vec<Root>, Vec<PathBuf>)> {
        let (mut roots, mut dead) = (Vec::new(), Vec::new());
        for path in files::children(&self.root.join("roots"))? {
            if pending::is_pending(&path) {
                dead.push(path);
            } else if path
                .extension()
                .is_some_and(|extension| extension == "json")
            {
                let Some(root) = Root::read(&path)? else {
                    continue;
                };
                if root.machine != host::machine_name() && gone.contains(&root.machine) {
                    dead.extend([self.stamps_of(&path), anchor(&path), path]);
                    continue;
                }
                // If the project cannot be looked at, it may well be there.
                let present = root.machine != host::machine_name()
                    || root.project.try_exists().unwrap_or(true);
                let identity = inode_and_links(&anchor(&path));
                roots.push((path, root, present, identity));
            }
        }
        let anchors: Vec<(u64, bool)> = roots
            .iter()
            .filter_map(|(_, _, present, identity)| Some(((*identity)?.0, *present)))
            .collect();
        let mut live = Vec::new();
        for (path, root, present, identity) in roots {
            let moved = identity.is_some_and(|(inode, names)| {
                let same = || anchors.iter().filter(|(other, _)| *other == inode);
                names > same().count() as u64 && !same().any(|(_, has_new_root)| *has_new_root)
            });
            // A folder that is still there without its `kitpin.toml` has not moved.
            if present || moved && !root.project.with_file_name(".kitpin").exists() {
                live.push(root);
            } else {
                dead.extend(self.lock_file_of(&project_lock_name(root.folder())));
                dead.extend([self.stamps_of(&path), anchor(&path), path]);
            }
        }
        Ok((live, dead))
    }
}

impl Garbage {
    pub fn bytes(&self) -> u64 {
        self.items.iter().map(|item| item.bytes).sum()
    }

    /// What cannot be removed leaves `items`, and the rest goes all the same. The result says why.
    pub fn remove(&mut self) -> Result<Vec<Error>> {
        let mut failures = Vec::new();
        for path in &self.records {
            failures.extend(files::remove(path).err());
        }
        // Single files go first, which takes no free block.
        let mut removed = Vec::new();
        while let Some(item) = self.items.pop() {
            check_interrupt()?;
            match item.remove() {
                Ok(()) => removed.push(item),
                Err(error) => failures.push(error),
            }
        }
        self.items.extend(removed.into_iter().rev());
        Ok(failures)
    }
}

impl Item {
    /// What proves an item to be kitpin's goes last, so that the next `gc` finishes after a kill.
    fn remove(&self) -> Result<()> {
        let path = &self.path;
        match self.kind {
            ItemKind::Prefix if !staging::is_leftover(path) => remove_prefix(path),
            ItemKind::Workspace => live::remove_workspace(path),
            ItemKind::Archive
                if path
                    .extension()
                    .is_some_and(|extension| extension == "ranges") =>
            {
                files::remove(&path.with_extension("part"))?;
                files::remove(path)
            }
            ItemKind::Index => files::remove(path).and_then(|()| files::remove(&index_mark(path))),
            _ => files::remove(path),
        }
    }
}

/// A prefix goes out of sight first, so that a kill leaves no half of one. Where the disk is too full for that, its
/// receipt is emptied, which makes it absent too.
fn remove_prefix(prefix: &Path) -> Result<()> {
    match staging::retire(prefix) {
        Err(error) if error.kind() == Kind::DiskFull => {
            let receipt = prefix.join(Receipt::FILE);
            files::make_writable(&receipt)?;
            fs_err::File::create(&receipt)?;
            for path in files::children(prefix)? {
                if path != receipt {
                    files::remove(&path)?;
                }
            }
            files::remove(prefix)
        }
        hidden => files::remove(&hidden?),
    }
}
