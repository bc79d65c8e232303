//! Chooses the artifacts that a new prefix takes from installed ones, and not from their archives.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use crate::error::Result;
use crate::install::installer::Installer;
use crate::install::unlisted::{self, Unlisted};
use crate::kit::{Kit, Member};
use crate::model::{Digest, Layout, RelPath};
use crate::project::Project;
use crate::store::{ArtifactFiles, Inventory, InventoryEntry, Receipt};
use crate::unpack::{Gift, SourcePrefix};

/// A prefix that is about to be made, and the installed ones that have some of its artifacts.
#[derive(Clone, Default)]
pub struct ReusePlan {
    /// Of its artifacts, in their order.
    keys: Vec<Digest>,
    layout: Layout,
    /// Those with the most artifacts come first.
    relatives: Vec<Candidate>,
    /// Each by its donor and its first artifact's position.
    refused: BTreeSet<(PathBuf, usize)>,
}

#[derive(Clone)]
struct Candidate {
    path: PathBuf,
    is_own: bool,
    /// The artifacts of each of its lots.
    lots: Vec<Vec<Digest>>,
    /// If it has no inventory.
    unlisted: Option<Unlisted>,
}

/// A lot that the heir takes.
pub struct Share {
    pub donor: Arc<SourcePrefix>,
    pub lot: ArtifactFiles,
    /// Of its artifacts among the heir's, rising.
    pub positions: Vec<usize>,
}

impl Installer {
    /// A source build inherits nothing. A damaged prefix is among its own relatives.
    pub(super) fn heir(&self, project: &Project, kit: &Kit, member: &Member) -> Result<ReusePlan> {
        let (recipe, host) = (&member.recipe, kit.plan.host);
        if recipe.is_source_build() {
            return Ok(ReusePlan::default());
        }
        let keys = Vec::from_iter(recipe.artifact.iter().map(|artifact| artifact.key(host)));
        let mut relatives = Vec::new();
        for (path, header) in self.store.installed_of(&recipe.name) {
            let (lots, unlisted) = match Inventory::read(&path)? {
                Some(inventory) => (inventory.lots, None),
                None if header.version != recipe.version => continue,
                None => match self.recognise(project, kit, recipe, &path, header.key) {
                    Some(unlisted) => (vec![unlisted.artifacts.clone()], Some(unlisted)),
                    None => continue,
                },
            };
            relatives.push(Candidate {
                is_own: self.store.owns(&path),
                path,
                lots,
                unlisted,
            });
        }
        relatives.sort_by_cached_key(|relative| {
            let artifacts = relative.lots.iter().flatten();
            let common = artifacts.filter(|key| keys.contains(key)).count();
            (
                !relative.is_own,
                relative.unlisted.is_some(),
                Reverse(common),
            )
        });
        Ok(ReusePlan {
            keys,
            layout: recipe.layout.clone(),
            relatives,
            refused: BTreeSet::new(),
        })
    }
}

impl ReusePlan {
    /// No two have an artifact in common. Their files are not looked at yet.
    pub fn shares(&self) -> Result<Vec<Share>> {
        let (mut shares, mut taken) = (Vec::new(), BTreeSet::new());
        for relative in &self.relatives {
            let is_open = |positions: &[usize], taken: &BTreeSet<usize>| {
                positions.iter().all(|position| !taken.contains(position))
                    && !self
                        .refused
                        .contains(&(relative.path.clone(), positions[0]))
            };
            let mut offered = relative.lots.iter().filter_map(|lot| self.positions(lot));
            if !offered.any(|positions| is_open(&positions, &taken)) {
                continue;
            }
            for share in self.offer_of(relative)? {
                if is_open(&share.positions, &taken) {
                    taken.extend(share.positions.iter().copied());
                    shares.push(share);
                }
            }
        }
        Ok(shares)
    }

    /// Leaves the lot to another donor, or to its archives.
    pub fn refuse(&mut self, share: &Share) {
        let id = (share.donor.path.clone(), share.positions[0]);
        self.refused.insert(id);
    }

    /// The new prefix's inventory. `pieces` are by precedence.
    pub fn lots(
        &self,
        shares: &[Share],
        mut pieces: BTreeMap<u32, Vec<InventoryEntry>>,
    ) -> Vec<ArtifactFiles> {
        let mut lots = Vec::new();
        for (position, key) in self.keys.iter().enumerate() {
            let share = shares.iter().find(|share| share.has(position));
            if share.is_none_or(|share| share.precedence() == precedence_at(position)) {
                lots.push(ArtifactFiles {
                    artifacts: share.map_or(vec![*key], |share| share.lot.artifacts.clone()),
                    pieces: pieces.remove(&precedence_at(position)).unwrap_or_default(),
                });
            }
        }
        lots
    }

    /// `None` unless the heir has all these artifacts, in the same order.
    fn positions(&self, artifacts: &[Digest]) -> Option<Vec<usize>> {
        let mut ahead = self.keys.iter().enumerate();
        let find = |wanted: &Digest| Some(ahead.find(|(_, key)| *key == wanted)?.0);
        let positions: Vec<usize> = artifacts.iter().map(find).collect::<Option<_>>()?;
        (!positions.is_empty()).then_some(positions)
    }

    /// Each of its lots that the heir has the artifacts of, and that still holds all that the heir will keep.
    fn offer_of(&self, relative: &Candidate) -> Result<Vec<Share>> {
        let Ok(Some(receipt)) = Receipt::read(&relative.path) else {
            return Ok(Vec::new());
        };
        let (lots, replacements) = match &relative.unlisted {
            Some(unlisted) => unlisted::lot(unlisted, &relative.path, &receipt),
            None => {
                let lots = Inventory::read_lots(&relative.path, receipt.header.key)?;
                (lots.unwrap_or_default(), BTreeMap::new())
            }
        };
        let donor = Arc::new(SourcePrefix {
            path: relative.path.clone(),
            receipt,
            may_link: relative.is_own,
            replacements,
        });
        let mut shares = Vec::new();
        for lot in lots {
            if let Some(positions) = self.positions(&lot.artifacts) {
                let donor = donor.clone();
                shares.push(Share {
                    donor,
                    lot,
                    positions,
                });
            }
        }
        for share in &mut shares {
            self.give_up_unfit_files(share);
        }
        let is_whole = self.whole_ones(&shares);
        let offers = shares.into_iter().zip(is_whole);
        Ok(offers
            .filter(|(_, is_whole)| *is_whole)
            .map(|(share, _)| share)
            .collect())
    }

    /// A file that was edited in another way than the heir's is as good as gone.
    fn give_up_unfit_files(&self, share: &mut Share) {
        for piece in &mut share.lot.pieces {
            let is_fit = match &*piece {
                InventoryEntry::File(path) => share.donor.receipt.file(path).is_some(),
                InventoryEntry::Edited(path, edits) => {
                    share.donor.receipt.file(path).is_some()
                        && self.layout.edits_of(path) == Some(*edits)
                }
                _ => true,
            };
            if !is_fit {
                *piece = InventoryEntry::Replaced(piece.path().clone());
            }
        }
    }

    /// For each share, whether every file that it lacks is replaced in the heir too.
    fn whole_ones(&self, shares: &[Share]) -> Vec<bool> {
        let mut last_owners: HashMap<&RelPath, usize> = HashMap::new();
        for share in shares {
            for piece in &share.lot.pieces {
                if !matches!(
                    piece,
                    InventoryEntry::Folder(_) | InventoryEntry::Replaced(_)
                ) {
                    let owner = last_owners.entry(piece.path()).or_default();
                    *owner = share.positions[0].max(*owner);
                }
            }
        }
        let is_whole = |share: &Share| {
            share.lot.pieces.iter().all(|piece| match piece {
                InventoryEntry::Replaced(path) => {
                    self.layout.makes(path) || last_owners.get(path) > share.positions.last()
                }
                _ => true,
            })
        };
        shares.iter().map(is_whole).collect()
    }
}

impl Share {
    pub fn has(&self, position: usize) -> bool {
        self.positions.contains(&position)
    }

    /// That of its last artifact.
    pub fn precedence(&self) -> u32 {
        precedence_at(self.positions[self.positions.len() - 1])
    }

    /// Those of the artifacts that stand between its own. Nobody knows whether they beat it to a path.
    pub fn ranks_between(&self) -> Vec<u32> {
        let span = self.positions[0]..self.positions[self.positions.len() - 1];
        span.filter(|position| !self.has(*position))
            .map(precedence_at)
            .collect()
    }

    pub fn gift(&self) -> Gift<'_> {
        Gift {
            donor: &self.donor,
            precedence: self.precedence(),
            pieces: &self.lot.pieces,
        }
    }
}

pub fn precedence_at(position: usize) -> u32 {
    position as u32 + 1
}
