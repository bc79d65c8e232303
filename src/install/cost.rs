//! Adds up the downloads and the disk space of an install plan.

use std::collections::BTreeSet;

use super::plan::Action;
use crate::kit::Member;
use crate::model::Stage;

#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub download: u64,
    pub disk: u64,
    /// This many archives to download have no size on record.
    pub unknown_downloads: usize,
    /// This is true if some package takes more space than is on record.
    pub disk_is_lower_bound: bool,
    /// This many artifacts come from installed prefixes.
    pub reused: usize,
}

impl Cost {
    pub fn of<'a>(additions: impl IntoIterator<Item = (&'a Member, &'a Action)>) -> Self {
        let (mut cost, mut seen) = (Self::default(), BTreeSet::new());
        for (member, action) in additions {
            for download in action.downloads().iter().filter(|own| seen.insert(own.key)) {
                match download.remaining_bytes {
                    Some(bytes) => cost.download += bytes,
                    None => cost.unknown_downloads += 1,
                }
            }
            for (index, artifact) in member.recipe.artifact.iter().enumerate() {
                let reused = match action {
                    Action::Unpack { reuse, .. } => reuse.get(index),
                    _ => None,
                };
                cost.reused += usize::from(reused.is_some());
                if reused.is_none_or(|reused| !reused.source.may_link) {
                    cost.disk += artifact.unpacked.or(artifact.size).unwrap_or(0);
                    cost.disk_is_lower_bound |=
                        artifact.unpacked.is_none() || artifact.stage == Stage::Source;
                }
            }
        }
        cost
    }
}
