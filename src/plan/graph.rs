//! Records which packages must be installed before which.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::{Error, Result, join_with};
use crate::model::Name;

#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// The edges lead from each package to those that it needs.
    edges: BTreeMap<Name, BTreeSet<Name>>,
}

impl Graph {
    pub fn add_package(&mut self, package: &Name) {
        self.edges.entry(package.clone()).or_default();
    }

    pub fn add_edge(&mut self, from: &Name, to: &Name) {
        self.add_package(to);
        self.edges
            .entry(from.clone())
            .or_default()
            .insert(to.clone());
    }

    /// Returns all that a package needs, directly or through others.
    pub fn below(&self, package: &Name) -> BTreeSet<&Name> {
        let mut found = BTreeSet::new();
        let mut ahead = vec![package];
        while let Some(next) = ahead.pop() {
            for needed in self.edges.get(next).into_iter().flatten() {
                if found.insert(needed) {
                    ahead.push(needed);
                }
            }
        }
        found
    }

    /// Lists every package after all that it needs. A circle is an error.
    pub fn in_order(&self) -> Result<Vec<&Name>> {
        let mut order = Vec::new();
        let mut open: BTreeSet<&Name> = self.edges.keys().collect();
        while let Some(first) = open.first() {
            let is_free = |package: &&Name| {
                self.edges[*package]
                    .iter()
                    .all(|needed| !open.contains(needed))
            };
            let free: Vec<&Name> = open.iter().copied().filter(is_free).collect();
            if free.is_empty() {
                return Err(self.circle(first, &open));
            }
            for package in free {
                open.remove(package);
                order.push(package);
            }
        }
        Ok(order)
    }

    /// Each of the `open` packages needs another of them, so a walk among them must come round.
    fn circle(&self, start: &Name, open: &BTreeSet<&Name>) -> Error {
        let mut walk = vec![start];
        let mut here = start;
        while let Some(next) = self.edges[here].iter().find(|needed| open.contains(needed)) {
            let visited = walk.iter().position(|package| *package == next);
            walk.push(next);
            if let Some(position) = visited {
                walk.drain(..position);
                break;
            }
            here = next;
        }
        Error::new(format!(
            "packages need each other in a circle: {}",
            join_with(&walk, " -> ")
        ))
        .cause("none of them can be installed first")
        .hint("take one of these `needs` out of its manifest")
    }
}
