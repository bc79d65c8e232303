//! A candidate is one way to have a package, and the limits that it puts on others.

use std::collections::BTreeMap;
use std::fmt;

use crate::model::{Name, Platform, Recipe, Rule, Settings, Version, VersionReq};

/// Holds a recipe for each host that wants the package. They are of one version, unless the package is only a tool.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    pub recipes: BTreeMap<Platform, Recipe>,
}

/// A limit is what one recipe says about another package, on one host.
#[derive(Clone, Copy, Debug)]
pub struct Limit<'a> {
    pub owner: &'a Recipe,
    pub host: Platform,
    pub package: &'a Name,
    pub terms: Terms<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Terms<'a> {
    /// The package must be there, in such a version.
    Need(&'a VersionReq),
    /// If the package is there, its version must obey this.
    Rule(&'a Rule),
}

impl Candidate {
    pub fn limits(&self, settings: &Settings) -> Vec<Limit<'_>> {
        let mut limits = Vec::new();
        for (&host, owner) in &self.recipes {
            for (package, versions) in &owner.needs {
                limits.push(Limit {
                    owner,
                    host,
                    package,
                    terms: Terms::Need(versions),
                });
            }
            for rule in &owner.rule {
                if rule.applies(settings.target_on(host), settings.driver_on(host)) {
                    limits.push(Limit {
                        owner,
                        host,
                        package: &rule.package,
                        terms: Terms::Rule(rule),
                    });
                }
            }
        }
        limits
    }

    /// Returns the version on the first of its hosts.
    pub fn version(&self) -> Option<&Version> {
        self.recipes.values().next().map(|recipe| &recipe.version)
    }

    pub fn is_library(&self) -> bool {
        self.recipes.values().any(|recipe| recipe.library.is_some())
    }

    pub fn needs(&self) -> impl Iterator<Item = &Name> {
        self.recipes.values().flat_map(|recipe| recipe.needs.keys())
    }
}

impl Limit<'_> {
    pub fn is_need(&self) -> bool {
        matches!(self.terms, Terms::Need(_))
    }

    pub fn allows(&self, candidate: &Candidate) -> bool {
        match (self.terms, candidate.recipes.get(&self.host)) {
            (Terms::Need(versions), Some(recipe)) => recipe.answers(versions),
            (Terms::Rule(rule), Some(recipe)) => rule.allows(&recipe.version),
            (_, None) => !self.is_need(),
        }
    }
}

/// Writes what follows the owner's name in a sentence.
impl fmt::Display for Limit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let package = self.package;
        match self.terms {
            Terms::Need(versions) => write!(f, "needs `{package}` {versions}"),
            Terms::Rule(rule) => write!(
                f,
                "works only with `{package}` {} ({})",
                rule.range(),
                rule.reason
            ),
        }
    }
}
