//! Decides which entry gets a path that several want.

use std::collections::HashMap;

use super::{Content, Node, Order, Tree};
use crate::error::{Context, Error, Result};
use crate::model::RelPath;
use crate::report::locked;
use crate::store::InventoryEntry;
use crate::unpack::links::Links;

impl Tree {
    /// Picks each path's winner, and puts every file where it belongs.
    pub(super) fn resolve_conflicts(&self) -> Result<Vec<Node>> {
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
        let mut inventory = Vec::from_iter(
            nodes
                .iter()
                .map(|node| (node.order, node.inventory_entry())),
        );
        for node in &mut nodes {
            let real = links.resolve_parent(&node.path)?;
            if real != node.path {
                let old = std::mem::replace(&mut node.path, real);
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
        mark_replaced_files(&mut inventory, &winners);
        locked(&self.inventory).append(&mut inventory);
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
            let Some(Content::File { record, stored, .. }) = earlier
                .last()
                .filter(|_| !later.is_empty())
                .map(|meant| &nodes[*meant].content)
            else {
                continue;
            };
            let copy = self.temporary_name()?;
            self.dir
                .copy(&**stored.as_ref().unwrap_or(original), &self.dir, &*copy)
                .context(self.failed(&nodes[index].path))?;
            nodes[index].content = Content::File {
                record: *record,
                stored: Some(copy),
                is_edited: false,
            };
        }
        Ok(())
    }
}

impl Node {
    fn inventory_entry(&self) -> InventoryEntry {
        let path = self.path.clone();
        match &self.content {
            Content::File { .. } => InventoryEntry::File(path),
            Content::Link(target) => InventoryEntry::Link(path, target.clone()),
            Content::HardLink(original) => InventoryEntry::HardLink(path, original.clone()),
        }
    }
}

/// Marks the files that the prefix does not have at their path. `winners` are sorted by path.
fn mark_replaced_files(inventory: &mut Vec<(Order, InventoryEntry)>, winners: &[Node]) {
    inventory.retain_mut(|(order, entry)| {
        let InventoryEntry::File(path) = entry else {
            return true;
        };
        let found = winners.binary_search_by_key(&&*path, |winner| &winner.path);
        match found.map(|index| winners[index].order) {
            // A file that its own archive replaces is never needed again.
            Ok(winner) if winner.0 == order.0 => winner == *order,
            _ => {
                *entry = InventoryEntry::Replaced(path.clone());
                true
            }
        }
    });
}
