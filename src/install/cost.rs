//! What it takes to install some members.

use std::collections::BTreeSet;

use super::installer::Installer;
use crate::kit::Member;
use crate::model::{Artifact, Stage};

#[derive(Clone, Copy, Debug)]
pub struct Cost {
    pub download: u64,
    pub disk: u64,
    /// How many archives to download have no size on record.
    pub unknown_downloads: usize,
    pub disk_is_known: bool,
}

impl Installer {
    pub fn cost(&self, members: &[&Member]) -> Cost {
        let mut cost = Cost {
            download: 0,
            disk: 0,
            unknown_downloads: 0,
            disk_is_known: true,
        };
        let mut seen = BTreeSet::new();
        for artifact in members.iter().flat_map(|member| &member.recipe.artifact) {
            cost.disk += artifact.unpacked.or(artifact.size).unwrap_or(0);
            if artifact.unpacked.is_none() || artifact.stage == Stage::Source {
                cost.disk_is_known = false;
            }
            if !seen.insert(artifact.sha256) || self.is_cached(artifact) {
                continue;
            }
            let partial = self.store.cached(&artifact.sha256).with_extension("part");
            match artifact.size {
                Some(size) => {
                    cost.download +=
                        size.saturating_sub(partial.metadata().map_or(0, |found| found.len()))
                }
                None => cost.unknown_downloads += 1,
            }
        }
        cost
    }

    pub fn is_cached(&self, artifact: &Artifact) -> bool {
        self.store.cached(&artifact.sha256).exists()
    }
}
