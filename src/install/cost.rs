//! What it takes to install some members.

use std::collections::BTreeSet;

use super::installer::Installer;
use super::reuse::ReusePlan;
use crate::error::Result;
use crate::kit::{Kit, Member};
use crate::model::{Artifact, Stage};

#[derive(Clone, Copy, Debug)]
pub struct Cost {
    pub download: u64,
    pub disk: u64,
    /// How many archives to download have no size on record.
    pub unknown_downloads: usize,
    pub disk_is_known: bool,
    /// How many artifacts installed prefixes stand in for.
    pub inherited: usize,
}

impl Installer {
    pub(super) fn reuse_plan(&self, kit: &Kit, member: &Member) -> Result<ReusePlan> {
        if member.recipe.is_source_build() {
            return Ok(ReusePlan::default());
        }
        ReusePlan::new(&self.store, kit.plan.host, &member.recipe)
    }

    pub fn cost(&self, kit: &Kit, members: &[&Member]) -> Result<Cost> {
        let mut cost = Cost {
            download: 0,
            disk: 0,
            unknown_downloads: 0,
            disk_is_known: true,
            inherited: 0,
        };
        let mut seen = BTreeSet::new();
        for member in members {
            let reuse = self.reuse_plan(kit, member)?;
            for (position, artifact) in member.recipe.artifact.iter().enumerate() {
                let share = reuse.get(position);
                if share.is_none_or(|share| !share.source.may_link) {
                    cost.add_files(artifact);
                }
                if share.is_some() {
                    cost.inherited += 1;
                } else if seen.insert(artifact.download_key()) && !self.is_cached(artifact) {
                    self.add_download(&mut cost, artifact);
                }
            }
        }
        Ok(cost)
    }

    fn add_download(&self, cost: &mut Cost, artifact: &Artifact) {
        let partial = self
            .store
            .cached(&artifact.download_key())
            .with_extension("part");
        let there = partial.metadata().map_or(0, |found| found.len());
        match artifact.size {
            Some(size) => cost.download += size.saturating_sub(there),
            None => cost.unknown_downloads += 1,
        }
    }

    pub fn is_cached(&self, artifact: &Artifact) -> bool {
        self.store.cached(&artifact.download_key()).exists()
    }
}

impl Cost {
    fn add_files(&mut self, artifact: &Artifact) {
        self.disk += artifact.unpacked.or(artifact.size).unwrap_or(0);
        if artifact.unpacked.is_none() || artifact.stage == Stage::Source {
            self.disk_is_known = false;
        }
    }
}
