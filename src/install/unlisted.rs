//! A prefix without an inventory, as earlier releases made them, as a donor.
//!
//! Nothing says which of its artifacts a file came from, so it hands them on all together or not at all.

use std::collections::BTreeMap;
use std::path::Path;

use super::installer::Installer;
use super::locate::prebuilt_key;
use crate::host::{self, files};
use crate::kit::Kit;
use crate::manifest::Conditions;
use crate::model::{Artifact, Digest, Layout, Name, Recipe, RelPath, Strip};
use crate::project::{Project, read_lock};
use crate::store::{ArtifactFiles, InventoryEntry, Receipt, ReceiptEntry};
use crate::unpack::{Selection, Wrapper};

/// Beyond this, trying each choice of components takes too long.
const MOST_COMPONENTS: usize = 10;

#[derive(Clone)]
pub struct Unlisted {
    /// The keys of the heir's artifacts that it was made of.
    pub artifacts: Vec<Digest>,
    layout: Layout,
    /// Those of them that have been given a `placeholder` since.
    amended: Vec<Artifact>,
}

impl Installer {
    /// `None` unless some recipe has the prefix's `key`, and `heir` has all that recipe's artifacts.
    pub(super) fn recognise(
        &self,
        project: &Project,
        kit: &Kit,
        heir: &Recipe,
        prefix: &Path,
        key: Digest,
    ) -> Option<Unlisted> {
        let host = kit.plan.host;
        let is_it = |recipe: &Recipe| prebuilt_key(host, recipe) == key;
        let mut locks = Vec::from_iter(project.lock.clone());
        for folder in self.store.projects_with(&files::name_of(prefix)) {
            locks.extend(read_lock(&folder).ok().flatten());
        }
        let mut locked = locks
            .into_iter()
            .flat_map(|lock| lock.recipes.into_values());
        let old = (locked.find(is_it))
            .or_else(|| self.with_fewer_components(project, kit, heir, is_it))?;

        let mut unlisted = Unlisted {
            artifacts: Vec::new(),
            layout: old.layout,
            amended: Vec::new(),
        };
        for old in &old.artifact {
            let is_same = |new: &&Artifact| new.key(host) == old.key(host);
            let is_amended = |new: &&Artifact| {
                let mut bare = (*new).clone();
                bare.placeholder.clear();
                bare.key(host) == old.key(host) && keeps_its_names(new)
            };
            let new = match heir.artifact.iter().find(is_same) {
                Some(new) => new,
                None => {
                    let new = heir.artifact.iter().find(is_amended)?;
                    unlisted.amended.push(new.clone());
                    new
                }
            };
            unlisted.artifacts.push(new.key(host));
        }
        Some(unlisted)
    }

    /// The lock may have moved on before the install, so that only the catalog still knows the recipe.
    fn with_fewer_components(
        &self,
        project: &Project,
        kit: &Kit,
        heir: &Recipe,
        is_it: impl Fn(&Recipe) -> bool,
    ) -> Option<Recipe> {
        let releases = self.catalog(Some(project)).releases(&heir.name).ok()?;
        let manifest = releases.iter().find(|own| own.version == heir.version)?;
        for choice in 0..1 << heir.components.len().min(MOST_COMPONENTS) {
            let numbered = heir.components.iter().zip(0..MOST_COMPONENTS);
            let chosen = numbered.filter(|(_, bit)| choice >> bit & 1 == 1);
            let components: Vec<Name> = chosen.map(|(name, _)| name.clone()).collect();
            let conditions = Conditions {
                components: &components,
                family: heir.family.as_deref(),
                ..Conditions::plain(kit.plan.host, kit.plan.target())
            };
            if let Some(recipe) = manifest.recipe(&conditions).ok().filter(&is_it) {
                return Some(recipe);
            }
        }
        None
    }
}

/// Its one lot, and the text that takes the place of its path in the files of amended artifacts.
pub fn lot(
    unlisted: &Unlisted,
    prefix: &Path,
    receipt: &Receipt,
) -> (Vec<ArtifactFiles>, BTreeMap<RelPath, String>) {
    let mut pieces = Vec::from_iter(empty_folders(prefix).map(InventoryEntry::Folder));
    for entry in &receipt.entries {
        let path = entry.path().clone();
        pieces.push(match (entry, unlisted.layout.edits_of(&path)) {
            // An archive may have had a file there.
            _ if unlisted.layout.makes(&path) => InventoryEntry::Replaced(path),
            (ReceiptEntry::Link(_, target), _) => InventoryEntry::Link(path, target.clone()),
            (ReceiptEntry::File(..), Some(edits)) => InventoryEntry::Edited(path, edits),
            (ReceiptEntry::File(..), None) => InventoryEntry::File(path),
        });
    }
    let mut replacements = BTreeMap::new();
    for artifact in &unlisted.amended {
        let Ok(selection) = Selection::new(artifact, Wrapper::Absent) else {
            return (Vec::new(), replacements);
        };
        for entry in &receipt.entries {
            let path = entry.path();
            if entry.file().is_some_and(|file| file.relocated.is_some())
                && let Some(text) = selection.placeholder_text(path)
            {
                replacements.insert(path.clone(), text.to_owned());
            }
        }
    }
    let artifacts = unlisted.artifacts.clone();
    (vec![ArtifactFiles { artifacts, pieces }], replacements)
}

/// A receipt lists no folders.
fn empty_folders(prefix: &Path) -> impl Iterator<Item = RelPath> {
    let items = walkdir::WalkDir::new(prefix).sort_by_file_name();
    let is_empty = |item: &walkdir::DirEntry| {
        item.file_type().is_dir() && files::children(item.path()).is_ok_and(|all| all.is_empty())
    };
    let empty = items.into_iter().flatten().filter(is_empty);
    empty.filter_map(move |item| {
        RelPath::posix(&host::slashed(item.path().strip_prefix(prefix).ok()?)).ok()
    })
}

/// Whether each file that could name the prefix has the same path there as in the archive, by which `placeholder` goes.
fn keeps_its_names(artifact: &Artifact) -> bool {
    let mut moved = artifact.moves.keys();
    artifact.strip == Strip::default()
        && artifact.into.is_empty()
        && moved.all(|from| from.parts().next() == Some("info"))
}
