use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Holds a set of byte ranges, which are sorted, disjoint and not empty.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(from = "Vec<(u64, u64)>")]
pub struct Ranges(Vec<(u64, u64)>);

impl Ranges {
    pub fn insert(&mut self, range: Range<u64>) {
        if !range.is_empty() {
            let touching = self.0.extract_if(.., |(start, end)| {
                *start <= range.end && *end >= range.start
            });
            let merged = touching.fold((range.start, range.end), |all, one| {
                (all.0.min(one.0), all.1.max(one.1))
            });
            self.0
                .insert(self.0.partition_point(|other| *other < merged), merged);
        }
    }

    /// Returns the first range that is not in the set. It may run to `u64::MAX`.
    pub fn first_gap(&self) -> Range<u64> {
        let start = self
            .0
            .first()
            .filter(|(start, _)| *start == 0)
            .map_or(0, |(_, end)| *end);
        start
            ..self
                .0
                .iter()
                .map(|(next, _)| *next)
                .find(|next| *next > start)
                .unwrap_or(u64::MAX)
    }

    pub fn bytes(&self) -> u64 {
        self.0.iter().map(|(start, end)| end - start).sum()
    }

    pub fn end(&self) -> u64 {
        self.0.last().map_or(0, |(_, end)| *end)
    }
}

impl From<Vec<(u64, u64)>> for Ranges {
    fn from(pairs: Vec<(u64, u64)>) -> Self {
        let mut set = Self::default();
        for (start, end) in pairs {
            set.insert(start..end);
        }
        set
    }
}
