//! Chooses the artifacts whose files a new prefix links from installed prefixes, so that it needs no archive for them.

mod source;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use crate::error::Result;
use crate::model::{Digest, Layout, Platform, Recipe};
use crate::store::{ArtifactFiles, Inventory, InventoryEntry, Store};
use crate::unpack::{ReusedArtifact, precedence_at};

/// Says which artifacts of a recipe come from which installed prefix. The default plan reuses nothing.
#[derive(Clone, Default)]
pub struct ReusePlan {
    /// No artifact is listed twice. The files themselves are checked only when they are linked.
    pub reused: Vec<ReusedArtifact>,
    /// These are the keys of the recipe's artifacts, in the recipe's order.
    artifact_keys: Vec<Digest>,
    layout: Layout,
    /// This store's prefixes come first, and among those the ones that have the most artifacts.
    candidates: Vec<Candidate>,
    /// Each pair is a prefix and the index of an artifact whose files proved damaged there.
    rejected: BTreeSet<(PathBuf, usize)>,
}

/// An installed prefix of the same package.
#[derive(Clone)]
struct Candidate {
    path: PathBuf,
    is_in_own_store: bool,
    /// These are the places in the new recipe's list of the artifacts that this prefix has too.
    artifact_indices: Vec<usize>,
}

impl ReusePlan {
    /// A prefix without an inventory is no candidate. A damaged prefix is a candidate for its own repair.
    pub fn new(store: &Store, host: Platform, recipe: &Recipe) -> Result<Self> {
        let mut plan = Self {
            artifact_keys: recipe.artifact.iter().map(|own| own.key(host)).collect(),
            layout: recipe.layout.clone(),
            ..Self::default()
        };
        for (path, _) in store.installed_of(&recipe.name) {
            let keys = Inventory::read_artifact_keys(&path)?;
            let indices = keys.iter().filter_map(|key| plan.index_of(key));
            plan.candidates.push(Candidate {
                artifact_indices: indices.collect(),
                is_in_own_store: store.owns(&path),
                path,
            });
        }
        plan.candidates
            .sort_by_key(|own| (!own.is_in_own_store, Reverse(own.artifact_indices.len())));
        plan.choose()?;
        Ok(plan)
    }

    /// Returns how the artifact at this index of the recipe is reused, or `None` if its archive is needed.
    pub fn get(&self, index: usize) -> Option<&ReusedArtifact> {
        self.reused.iter().find(|reused| reused.index == index)
    }

    /// Leaves these artifacts to another prefix or to their archives, because their files proved damaged.
    pub fn reject(&mut self, indices: &[usize]) -> Result<()> {
        for reused in &self.reused {
            if indices.contains(&reused.index) {
                self.rejected
                    .insert((reused.source.path.clone(), reused.index));
            }
        }
        self.choose()
    }

    /// Makes the new prefix's inventory from its entries, which are grouped by the precedence of their artifact.
    pub fn inventory(&self, mut entries: BTreeMap<u32, Vec<InventoryEntry>>) -> Vec<ArtifactFiles> {
        let files_of = |(index, key): (usize, &Digest)| ArtifactFiles {
            artifact: *key,
            entries: entries.remove(&precedence_at(index)).unwrap_or_default(),
        };
        self.artifact_keys
            .iter()
            .enumerate()
            .map(files_of)
            .collect()
    }

    fn choose(&mut self) -> Result<()> {
        self.reused.clear();
        for candidate in &self.candidates {
            let is_wanted = |index: usize| {
                self.get(index).is_none()
                    && !self.rejected.contains(&(candidate.path.clone(), index))
            };
            // A receipt is large, so it is read only if the prefix has something to add.
            if candidate.artifact_indices.iter().any(|own| is_wanted(*own)) {
                let (path, may_link) = (&candidate.path, candidate.is_in_own_store);
                let mut usable = source::usable_artifacts(path, may_link, &self.layout, |key| {
                    self.index_of(key)
                })?;
                usable.retain(|artifact| is_wanted(artifact.index));
                usable.dedup_by_key(|artifact| artifact.index);
                self.reused.append(&mut usable);
            }
        }
        Ok(())
    }

    fn index_of(&self, key: &Digest) -> Option<usize> {
        self.artifact_keys.iter().position(|own| own == key)
    }
}
