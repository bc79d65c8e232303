//! Finishes a tree when all archives are in it, with the layout's file operations, relocation and links.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use super::{BUILT, Content, Node, Order, Tree};
use crate::error::{Context, Error, Kind, Result};
use crate::host::files;
use crate::model::{Layout, RelPath};
use crate::report::locked;
use crate::store::{FileRecord, InventoryEntry, ReceiptEntry, hash_file};
use crate::unpack::links::Links;
use crate::unpack::relocate::apply_edit;
use crate::unpack::weak_symbols::weaken;

pub struct Finished {
    pub entries: Vec<ReceiptEntry>,
    /// These are the entries of each artifact, by the artifact's precedence.
    pub inventory: BTreeMap<u32, Vec<InventoryEntry>>,
    /// The archives have these links, with these targets. They were not made, because they lead outside the tree.
    pub omitted_links: Vec<(RelPath, String)>,
}

impl Tree {
    /// Applies the layout's file operations, makes the links, and lists the result.
    pub fn finish(self, layout: &Layout) -> Result<Finished> {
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
        let mut edited = BTreeSet::new();
        // A link of the manifest or of a source build can be corrected by its author, so it is refused and not left out.
        let mut own_links = BTreeSet::new();
        for Node {
            path,
            order,
            content,
        } in self.resolve_conflicts()?
        {
            match content {
                Content::File {
                    record, is_edited, ..
                } => {
                    edited.extend(is_edited.then(|| path.clone()));
                    files.insert(path, record);
                }
                Content::Link(target) => {
                    if order == LAST || order == BUILT {
                        own_links.insert(path.clone());
                    }
                    links.insert(path, target);
                }
                Content::HardLink(original) => hard_links.push((order, path, original)),
            }
        }
        self.edit(layout, &edited, &mut files)?;
        hard_links.sort();
        for (_, path, original) in hard_links {
            match links.target(&original) {
                Some(target) => links.insert(path, target.to_owned()),
                None => self.duplicate(&links.resolve(&original)?, path, &mut files)?,
            }
        }

        let omitted_links = links.remove_leading_outside(&own_links);
        let mut entries = Vec::new();
        for (path, target, resolved) in links.resolved()? {
            self.add_folder(&path.parent())?;
            if files::symlink(&self.dir, target, path).context(self.failed(path))? {
                entries.push(ReceiptEntry::Link(path.clone(), target.to_owned()));
            } else {
                self.emulate_link(path, &resolved, &links, &mut files)?;
            }
        }
        entries.extend(
            files
                .into_iter()
                .map(|(path, record)| ReceiptEntry::File(path, record)),
        );
        if let Some(write_back) = &self.write_back {
            write_back.finish()?;
        }
        Ok(Finished {
            entries,
            inventory: self.inventory_by_precedence(layout),
            omitted_links,
        })
    }

    fn inventory_by_precedence(&self, layout: &Layout) -> BTreeMap<u32, Vec<InventoryEntry>> {
        let mut inventory = std::mem::take(&mut *locked(&self.inventory));
        inventory.sort_unstable_by(|a, b| (a.0, a.1.path()).cmp(&(b.0, b.1.path())));
        let mut by_precedence: BTreeMap<u32, Vec<InventoryEntry>> = BTreeMap::new();
        for ((precedence, _), mut entry) in inventory {
            if let InventoryEntry::File(path) = &entry
                && let Some(edits) = layout.edits_of(path)
            {
                entry = InventoryEntry::Edited(path.clone(), edits);
            }
            by_precedence.entry(precedence).or_default().push(entry);
        }
        by_precedence
    }

    /// Applies the layout's edits and weak symbols, except to the files in `done`, which were reused with those.
    fn edit(
        &self,
        layout: &Layout,
        done: &BTreeSet<RelPath>,
        files: &mut BTreeMap<RelPath, FileRecord>,
    ) -> Result<()> {
        let edited = layout.edit.iter().flat_map(|edit| edit.path.iter());
        let paths = BTreeSet::from_iter(edited.chain(layout.weak_symbols.keys()));
        for path in paths.into_iter().filter(|path| !done.contains(*path)) {
            let symbols = layout.weak_symbols.get(path);
            let key = symbols.map_or("edit", |_| "weak-symbols");
            let refuse = |error: Error| match error.kind() {
                Kind::Failure => error
                    .context(format!("cannot edit `{path}`"))
                    .hint(format!("correct the manifest's `{key}`")),
                _ => error,
            };
            let record = files
                .get_mut(path)
                .ok_or_else(|| refuse(Error::new("the archives have no such file")))?;
            self.unshare(path).context(self.failed(path))?;
            let file = path.under(&self.root);
            for edit in layout.edit.iter().filter(|edit| edit.path.contains(path)) {
                apply_edit(&file, edit).map_err(refuse)?;
            }
            for symbol in symbols.iter().flat_map(|symbols| symbols.iter()) {
                weaken(&file, symbol).map_err(refuse)?;
            }
            (record.size, record.blake3) = hash_file(&file)?;
        }
        Ok(())
    }

    /// Puts a copy in the place of a file that may be another prefix's too.
    fn unshare(&self, path: &RelPath) -> io::Result<()> {
        let copy = self.temporary_name()?;
        self.dir.copy(&**path, &self.dir, &*copy)?;
        files::make_writable(&copy.under(&self.root))?;
        self.dir.rename(&*copy, &self.dir, &**path)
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
                "`{path}` is a hard link to `{original}`, which is not a file"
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
    fn emulate_link(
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
