//! Picks one candidate for each package, so that every need and rule is met. `pubgrub` does the searching.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::fmt;

use pubgrub::{
    Dependencies, DependencyProvider, DerivationTree, External, PackageResolutionStatistics,
    PubGrubError, Ranges,
};

use super::candidate::{Candidate, Limit};
use super::graph::Graph;
use crate::model::{Name, Settings};

/// The table lists every package that a kit could come to hold.
pub type Table = BTreeMap<Name, Row>;

pub struct Row {
    pub standing: Standing,
    /// The best candidate comes first.
    pub candidates: Vec<Candidate>,
}

/// Where not all packages can have their best candidate, an earlier standing goes first.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Standing {
    /// The package is requested, and locked at a version that nothing asks to move.
    Kept,
    Requested,
    /// It is in the kit only if a chosen candidate needs it.
    Needed,
}

/// These limits cannot all be met.
pub struct Conflict<'a>(pub Vec<Limit<'a>>);

/// The answer does not depend on any order of input. Within one standing, a package goes ahead of those that it limits,
/// and then the names decide.
pub fn search<'a>(
    table: &'a Table,
    settings: &'a Settings,
) -> Result<BTreeMap<&'a Name, &'a Candidate>, Conflict<'a>> {
    let problem = Problem::new(table, settings);
    let picks = match pubgrub::resolve(&problem, Node::Kit, Pick::Candidate(0)) {
        Ok(picks) => picks,
        Err(PubGrubError::NoSolution(proof)) => return Err(problem.conflict(&proof)),
    };
    let mut chosen = BTreeMap::new();
    for (node, pick) in picks {
        if let (Node::Package(name), Pick::Candidate(index)) = (node, pick) {
            chosen.insert(name, &table[name].candidates[index]);
        }
    }
    Ok(chosen)
}

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
enum Node<'a> {
    Kit,
    Package(&'a Name),
}

/// A pick is what `pubgrub` knows as a version. A rule is a dependency that `Absent` meets too.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
enum Pick {
    Candidate(usize),
    Absent,
}

type Picks = Ranges<Pick>;
type Proof<'a> = DerivationTree<Node<'a>, Picks, String>;

struct Problem<'a> {
    table: &'a Table,
    settings: &'a Settings,
    /// This counts how many other packages can limit each one, directly or not.
    depths: BTreeMap<&'a Name, usize>,
}

impl<'a> Problem<'a> {
    fn new(table: &'a Table, settings: &'a Settings) -> Self {
        let mut problem = Self {
            table,
            settings,
            depths: BTreeMap::new(),
        };
        let mut limited_by = Graph::default();
        for (name, row) in table {
            for index in 0..row.candidates.len() {
                for limit in problem.limits(name, index) {
                    limited_by.add_edge(limit.package, name);
                }
            }
        }
        for name in table.keys() {
            let mut above = limited_by.below(name);
            above.remove(name);
            problem.depths.insert(name, above.len());
        }
        problem
    }

    /// Lists a candidate's limits on the other packages of the table.
    fn limits(&self, name: &Name, index: usize) -> Vec<Limit<'a>> {
        let mut limits = self.table[name].candidates[index].limits(self.settings);
        limits.retain(|limit| limit.package != name && self.table.contains_key(limit.package));
        limits
    }

    fn picks(&self, name: &Name, allows: impl Fn(&Candidate) -> bool) -> Picks {
        let mut picks = Picks::empty();
        for (index, candidate) in self.table[name].candidates.iter().enumerate() {
            if allows(candidate) {
                picks = picks.union(&Picks::singleton(Pick::Candidate(index)));
            }
        }
        picks
    }

    /// Lists the indices of the candidates among `picks`, best first.
    fn candidates(&self, name: &Name, picks: &Picks) -> Vec<usize> {
        let all = 0..self.table[name].candidates.len();
        all.filter(|index| picks.contains(&Pick::Candidate(*index)))
            .collect()
    }

    /// Returns the limits on which the proof rests.
    fn conflict(&self, proof: &Proof<'a>) -> Conflict<'a> {
        let mut limits = Vec::new();
        let mut visited = BTreeSet::new();
        let mut ahead = vec![proof];
        while let Some(step) = ahead.pop() {
            match step {
                DerivationTree::Derived(derived)
                    if derived.shared_id.is_none_or(|id| visited.insert(id)) =>
                {
                    ahead.extend([&*derived.cause1, &*derived.cause2]);
                }
                DerivationTree::External(External::FromDependencyOf(
                    Node::Package(owner),
                    picks,
                    Node::Package(package),
                    _,
                )) => {
                    for index in self.candidates(owner, picks) {
                        let own = self.limits(owner, index).into_iter();
                        // A rule that allows every candidate, such as one that only asks for a prebuilt one, has no part.
                        let candidates = &self.table[*package].candidates;
                        let excludes = |limit: &Limit| {
                            limit.is_need() || !candidates.iter().all(|other| limit.allows(other))
                        };
                        limits.extend(
                            own.filter(|limit| limit.package == *package && excludes(limit)),
                        );
                    }
                }
                _ => {}
            }
        }
        Conflict(limits)
    }
}

impl<'a> DependencyProvider for Problem<'a> {
    type P = Node<'a>;
    type V = Pick;
    type VS = Picks;
    type M = String;
    type Err = Infallible;
    type Priority = Reverse<Option<(bool, Standing, usize, &'a Name)>>;

    /// A package that may yet stay out is decided last, so that its absence never holds another one back.
    fn prioritize(
        &self,
        node: &Node<'a>,
        picks: &Picks,
        _: &PackageResolutionStatistics,
    ) -> Self::Priority {
        Reverse(match *node {
            Node::Kit => None,
            Node::Package(name) => Some((
                picks.contains(&Pick::Absent),
                self.table[name].standing,
                self.depths[name],
                name,
            )),
        })
    }

    fn choose_version(&self, node: &Node<'a>, picks: &Picks) -> Result<Option<Pick>, Infallible> {
        Ok(match node {
            Node::Kit => Some(Pick::Candidate(0)),
            Node::Package(_) if picks.contains(&Pick::Absent) => Some(Pick::Absent),
            Node::Package(name) => self
                .candidates(name, picks)
                .first()
                .copied()
                .map(Pick::Candidate),
        })
    }

    fn get_dependencies(
        &self,
        node: &Node<'a>,
        pick: &Pick,
    ) -> Result<Dependencies<Node<'a>, Picks, String>, Infallible> {
        let mut allowed: BTreeMap<&Name, Picks> = BTreeMap::new();
        match (node, pick) {
            (Node::Kit, _) => {
                for (name, row) in self.table {
                    if row.standing != Standing::Needed {
                        allowed.insert(name, self.picks(name, |_| true));
                    }
                }
            }
            (Node::Package(name), Pick::Candidate(index)) => {
                for limit in self.limits(name, *index) {
                    let mut picks = self.picks(limit.package, |candidate| limit.allows(candidate));
                    if !limit.is_need() {
                        picks = picks.union(&Picks::singleton(Pick::Absent));
                    }
                    let so_far = allowed.entry(limit.package).or_insert_with(Picks::full);
                    *so_far = so_far.intersection(&picks);
                }
            }
            (Node::Package(_), Pick::Absent) => {}
        }
        let dependencies = allowed
            .into_iter()
            .map(|(name, picks)| (Node::Package(name), picks));
        Ok(Dependencies::Available(dependencies.collect()))
    }
}

/// This serves `pubgrub`'s own reports, which kitpin does not show.
impl fmt::Display for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl fmt::Display for Pick {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
