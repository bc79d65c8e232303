//! Decides which artifacts one installed prefix can supply in full.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use crate::error::Result;
use crate::model::{Digest, Layout, RelPath};
use crate::store::{Inventory, InventoryEntry, Receipt};
use crate::unpack::{ReusedArtifact, SourcePrefix};

/// Lists the artifacts of which the prefix at `path` has every file that the new prefix will keep, in the new recipe's
/// order. `layout` is the new recipe's, and `index_of` finds an artifact's key in that recipe.
pub fn usable_artifacts(
    path: &Path,
    may_link: bool,
    layout: &Layout,
    index_of: impl Fn(&Digest) -> Option<usize>,
) -> Result<Vec<ReusedArtifact>> {
    let Ok(Some(receipt)) = Receipt::read(path) else {
        return Ok(Vec::new());
    };
    let source = Arc::new(SourcePrefix {
        path: path.to_owned(),
        receipt,
        may_link,
    });
    let mut artifacts = Vec::new();
    for files in Inventory::read_files(path, source.receipt.header.key)? {
        if let Some(index) = index_of(&files.artifact) {
            let checked = |entry| replaced_if_unusable(entry, &source.receipt, layout);
            artifacts.push(ReusedArtifact {
                index,
                source: source.clone(),
                entries: files.entries.into_iter().map(checked).collect(),
            });
        }
    }
    artifacts.sort_by_key(|artifact| artifact.index);

    // A missing file does not matter if the layout or a later artifact replaces it in the new prefix too.
    let mut last_writers: HashMap<&RelPath, usize> = HashMap::new();
    for artifact in &artifacts {
        for entry in artifact.entries.iter() {
            if !matches!(
                entry,
                InventoryEntry::Folder(_) | InventoryEntry::Replaced(_)
            ) {
                last_writers.insert(entry.path(), artifact.index);
            }
        }
    }
    let is_complete = |artifact: &&ReusedArtifact| {
        artifact.entries.iter().all(|entry| match entry {
            InventoryEntry::Replaced(path) => {
                layout.makes(path) || last_writers.get(path) > Some(&artifact.index)
            }
            _ => true,
        })
    };
    Ok(artifacts.iter().filter(is_complete).cloned().collect())
}

/// A file counts as missing if the receipt lacks it, or if it was edited in another way than the new layout asks.
fn replaced_if_unusable(
    entry: InventoryEntry,
    receipt: &Receipt,
    layout: &Layout,
) -> InventoryEntry {
    match entry {
        InventoryEntry::File(path) | InventoryEntry::Edited(path, _)
            if receipt.file(&path).is_none() =>
        {
            InventoryEntry::Replaced(path)
        }
        InventoryEntry::Edited(path, edits) if layout.edits_of(&path) != Some(edits) => {
            InventoryEntry::Replaced(path)
        }
        usable => usable,
    }
}
