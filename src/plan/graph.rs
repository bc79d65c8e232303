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

    /// Lists what a package needs directly.
    pub fn needs_of(&self, package: &Name) -> impl Iterator<Item = &Name> + use<'_> {
        self.edges.get(package).into_iter().flatten()
    }

    /// Returns all that a package needs, directly or through others.
    pub fn below(&self, package: &Name) -> BTreeSet<&Name> {
        self.below_any(vec![package])
    }

    /// Returns all that any of these packages needs, directly or through others.
    pub fn below_any<'a: 'b, 'b>(&'a self, mut ahead: Vec<&'b Name>) -> BTreeSet<&'a Name> {
        let mut found = BTreeSet::new();
        while let Some(next) = ahead.pop() {
            for needed in self.needs_of(next) {
                if found.insert(needed) {
                    ahead.push(needed);
                }
            }
        }
        found
    }

    /// Lists every package after all that it needs. A circle is an error.
    pub fn in_order(&self) -> Result<Vec<&Name>> {
        let names = Vec::from_iter(self.edges.keys());
        let mut dependents = vec![Vec::new(); names.len()];
        for (index, needs) in self.edges.values().enumerate() {
            for needed in needs.iter().flat_map(|name| names.binary_search(&name)) {
                dependents[needed].push(index);
            }
        }
        // Each round takes the packages whose last need the round before has taken, in the order of their names.
        let mut waits_for = Vec::from_iter(self.edges.values().map(BTreeSet::len));
        let mut free = Vec::from_iter((0..names.len()).filter(|index| waits_for[*index] == 0));
        let mut order = Vec::new();
        while !free.is_empty() {
            free.sort_unstable();
            for index in std::mem::take(&mut free) {
                order.push(names[index]);
                for &dependent in &dependents[index] {
                    waits_for[dependent] -= 1;
                    if waits_for[dependent] == 0 {
                        free.push(dependent);
                    }
                }
            }
        }
        let open = (0..names.len()).filter(|index| waits_for[*index] > 0);
        let open = BTreeSet::from_iter(open.map(|index| names[index]));
        match open.first() {
            Some(first) => Err(self.circle(first, &open)),
            None => Ok(order),
        }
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
