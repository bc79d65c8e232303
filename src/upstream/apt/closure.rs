//! Collects some packages of one release, with all that they depend on.

use std::collections::{BTreeMap, BTreeSet};

use super::index::{AptPackage, BROKEN, Index};
use super::relation::{Relation, compare};
use crate::error::{Error, Result, join};
use crate::manifest::AptRepository;
use crate::model::{GpuTarget, Version};

#[derive(Clone)]
pub struct Closure<'a> {
    index: &'a Index,
    repository: &'a AptRepository,
    release: &'a Version,
    /// `None` means every target for which there are kernels.
    gpus: Option<&'a [GpuTarget]>,
    /// This is the first package's revision. Where a release was packed more than once, the other packages follow it.
    revision: Option<&'a str>,
    pub packages: BTreeMap<&'a str, &'a AptPackage>,
    /// These are the processors whose kernels are among the packages.
    pub kernels: BTreeSet<&'a str>,
    /// These are the dependencies that the repository does not have, which are left to the host.
    pub foreign: BTreeSet<&'a str>,
    /// The dependencies of these packages are still to be met.
    ahead: Vec<&'a AptPackage>,
}

impl<'a> Closure<'a> {
    pub fn new(
        index: &'a Index,
        repository: &'a AptRepository,
        release: &'a Version,
        gpus: Option<&'a [GpuTarget]>,
    ) -> Self {
        Self {
            index,
            repository,
            release,
            gpus,
            revision: None,
            packages: BTreeMap::new(),
            kernels: BTreeSet::new(),
            foreign: BTreeSet::new(),
            ahead: Vec::new(),
        }
    }

    /// Returns false if the release has no such package.
    pub fn add(&mut self, package: &str) -> Result<bool> {
        if !self.take(Relation::parse(package))? {
            return Ok(false);
        }
        while let Some(dependent) = self.ahead.pop() {
            for dependency in dependent.dependencies() {
                self.meet(dependent, dependency)?;
            }
        }
        Ok(true)
    }

    /// In a shared repository, a name without the series would lead to the newest release.
    pub fn full_name(&self, name: &str) -> String {
        let in_series = format!("{name}{}", self.release.series());
        if self.repository.shared && !self.index.starting_with(&in_series).is_empty() {
            in_series
        } else {
            name.to_owned()
        }
    }

    fn meet(&mut self, dependent: &AptPackage, dependency: &'a str) -> Result<()> {
        let choices: Vec<Relation> = dependency.split('|').map(Relation::parse).collect();
        if choices.iter().any(Relation::is_cut) {
            return Err(dependent
                .lacks("Depends")
                .cause(format!("`{dependency}` lacks a version")));
        }
        let is_met = |choice: &Relation| {
            let taken = self.packages.get(choice.name);
            taken.is_some_and(|taken| choice.allows(&taken.version))
                || self.repository.skip.iter().any(|name| name == choice.name)
        };
        if choices.iter().any(is_met) {
            return Ok(());
        }
        for choice in &choices {
            if self.take(*choice)? {
                return Ok(());
            }
        }
        if !choices.iter().any(|choice| self.is_own(choice.name)) {
            self.foreign.insert(choices[0].name);
            return Ok(());
        }
        let found = self.index.named(choices[0].name);
        let versions = match found {
            [] => "it has no package of that name".to_owned(),
            _ => format!("it has {}", join(found.iter().map(|other| &other.version))),
        };
        Err(Error::new(format!(
            "`{}` needs `{dependency}`, and the repository has no such version for {}",
            dependent.name, self.release
        ))
        .cause(versions)
        .hint(BROKEN))
    }

    /// Tells whether the repository, and not the host, must have this package.
    fn is_own(&self, name: &str) -> bool {
        !self.index.named(name).is_empty()
            || self.repository.shared && name.contains(&self.release.series().to_string())
    }

    /// Returns false if nothing in the release meets the relation.
    fn take(&mut self, relation: Relation) -> Result<bool> {
        let name = self.full_name(relation.name);
        let kernels = self.kernels_of(&name);
        if !kernels.is_empty() {
            self.take_kernels(&name, &kernels)?;
            return Ok(true);
        }
        if let Some(taken) = self.packages.get(name.as_str()) {
            return Ok(relation.allows(&taken.version));
        }
        let Some(package) = self.best(&name, relation)? else {
            return Ok(false);
        };
        self.revision.get_or_insert(&package.version);
        if self.packages.insert(&package.name, package).is_none() {
            self.ahead.push(package);
        }
        Ok(true)
    }

    /// Returns the newest package that the relation allows, or else one that provides the name.
    fn best(&self, name: &str, relation: Relation) -> Result<Option<&'a AptPackage>> {
        let named = self.index.named(name);
        if let Some(broken) = named.iter().find(|package| package.version.is_empty()) {
            return Err(broken.lacks("Version"));
        }
        if named.is_empty() {
            let mut providers = self.index.providing(name);
            return Ok(providers.find(|package| self.is_of_release(package)));
        }
        let follows = |package: &AptPackage| {
            self.repository.shared && self.revision == Some(package.version.as_str())
        };
        let allowed = named
            .iter()
            .filter(|package| self.is_of_release(package) && relation.allows(&package.version));
        Ok(allowed.max_by(|a, b| {
            let by_revision = follows(a).cmp(&follows(b));
            by_revision.then_with(|| compare(&a.version, &b.version))
        }))
    }

    fn is_of_release(&self, package: &AptPackage) -> bool {
        !self.repository.shared || package.release().as_ref() == Some(self.release)
    }

    /// Lists the processors for which a library has a package `LIBRARY-PROCESSOR`.
    fn kernels_of(&self, library: &str) -> BTreeSet<&'a str> {
        let mut processors = BTreeSet::new();
        for package in self.index.starting_with(&format!("{library}-gfx")) {
            if self.repository.shared && self.is_of_release(package) {
                processors.insert(&package.name[library.len() + 1..]);
            }
        }
        processors
    }

    /// The library's own package is empty, and depends on every target's kernels. Each of those brings the host code.
    fn take_kernels(&mut self, library: &str, offered: &BTreeSet<&'a str>) -> Result<()> {
        let mut wanted = offered.clone();
        if let Some(gpus) = self.gpus {
            wanted.retain(|processor| gpus.iter().any(|gpu| gpu.runs_on(processor)));
            let is_lacking =
                |gpu: &&GpuTarget| !wanted.iter().any(|processor| gpu.runs_on(processor));
            let lacking: Vec<&GpuTarget> = gpus.iter().filter(is_lacking).collect();
            if let Some(first) = lacking.first() {
                return Err(Error::new(format!(
                    "`{library}` has no kernels for {}",
                    join(&lacking)
                ))
                .about(first)
                .cause(format!("it has them for {}", join(offered)))
                .hint("leave that target or that component out, or give the target a named kit of its own"));
            }
        }
        for processor in wanted {
            self.take(Relation::parse(&format!("{library}-{processor}")))?;
            self.kernels.insert(processor);
        }
        Ok(())
    }
}
