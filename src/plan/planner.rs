//! Chooses each kit's recipes: what it asks for, what that needs, and the tools of its source builds.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::candidate::{Candidate, Limit, Terms};
use super::host_flags::holds_protoc_prebuilt;
use super::kit_plan::Plan;
use super::lock::{Lock, LockedKit, MergedPin};
use super::lookup::{Lookup, Reach};
use super::releases::Releases;
use super::request::{DEFAULT_KIT, KitRequest, Moving, Update};
use super::search::{Conflict, Row, Standing, Table, search};
use super::{build_tools, conflict, library, refusal, unpublished};
use crate::error::{Error, Result};
use crate::model::{Name, Platform, Recipe, Request, Role};

pub struct Planner<'a> {
    pub releases: &'a dyn Releases,
    pub old: &'a Lock,
    pub update: &'a Update,
    pub this_host: Platform,
}

impl Planner<'_> {
    /// Reads manifests only for what the old lock cannot answer.
    pub fn lock(&self, kits: &BTreeMap<Name, KitRequest>) -> Result<Lock> {
        let mut lock = Lock::EMPTY;
        // The default kit goes first, so that a mistake in what the others inherit is not blamed on one of them.
        let mut kits = Vec::from_iter(kits);
        kits.sort_by_key(|(name, _)| **name != *DEFAULT_KIT);
        for (name, request) in kits {
            let plans = self
                .plans(name, request)
                .map_err(|error| error.in_kit(name));
            let plans = plans.map_err(|error| match &**name {
                DEFAULT_KIT => error,
                _ => error.context(format!("cannot lock the kit `{name}`")),
            })?;
            lock.add_kit(name, request, plans);
        }

        Ok(lock)
    }

    fn plans(&self, kit: &Name, request: &KitRequest) -> Result<Vec<Plan>> {
        let old_kit = self.old.kits.get(kit);
        let hosts: BTreeSet<Platform> = match &request.settings.hosts {
            Some(hosts) => hosts.iter().copied().collect(),
            None => old_kit
                .iter()
                .flat_map(|old| old.hosts.keys().copied())
                .chain((old_kit.is_none() || !self.update.keeps_hosts).then_some(self.this_host))
                .collect(),
        };
        let inherited = self.old.kits.get(&Name::known(DEFAULT_KIT));
        let old_kit = old_kit.or(inherited.filter(|_| request.inherits_packages));
        let labels = old_kit.into_iter().flat_map(|old| old.hosts.values());
        let mut locked = labels
            .flat_map(BTreeMap::values)
            .filter_map(|label| self.old.recipes.get(label));
        let mut kit_planner = KitPlanner {
            planner: self,
            request,
            old_kit,
            moving: self.update.in_kit(kit),
            requests: BTreeMap::new(),
            hosts: BTreeMap::new(),
            is_protoc_prebuilt: locked.any(holds_protoc_prebuilt),
        };
        for &host in &hosts {
            request.check(host)?;
            for (name, package) in request.on(host) {
                kit_planner.ask_for(name, package, host);
            }
        }
        let mut plans = Vec::new();
        for (host, recipes) in kit_planner.recipes(&hosts)? {
            let plan = Plan::new(kit, host, request.clone(), recipes)?;
            plan.check()?;
            plans.push(plan);
        }
        Ok(plans)
    }
}

/// Plans one kit, for all its hosts at once.
struct KitPlanner<'a> {
    planner: &'a Planner<'a>,
    request: &'a KitRequest,
    old_kit: Option<&'a LockedKit>,
    moving: &'a Moving,
    /// These packages must be in the kit. Those that come from the machine are left out.
    requests: BTreeMap<Name, Request>,
    /// These hosts want each of the requested packages.
    hosts: BTreeMap<Name, BTreeSet<Platform>>,
    /// Another package keeps the libraries of `protoc` prebuilt, whatever the sanitizers are. The old lock gives the first guess.
    is_protoc_prebuilt: bool,
}

/// Says which candidates a search considers for a package that the lock keeps.
#[derive(Clone, Copy, Eq, PartialEq)]
enum Breadth {
    OnlyKept,
    All,
}

type Chosen = BTreeMap<Name, Candidate>;

impl KitPlanner<'_> {
    /// Returns false if the package was asked for on this host already.
    fn ask_for(&mut self, name: Name, request: Request, host: Platform) -> bool {
        if request.external {
            return false;
        }
        self.requests.entry(name.clone()).or_insert(request);
        self.hosts.entry(name).or_default().insert(host)
    }

    /// Only a choice of versions shows where there are source builds. Their tools are then added, and the choice is
    /// made again.
    fn recipes(&mut self, hosts: &BTreeSet<Platform>) -> Result<BTreeMap<Platform, Vec<Recipe>>> {
        loop {
            let chosen = self.choose_for_sanitizers()?;
            let mut recipes = BTreeMap::new();
            let mut is_complete = true;
            for &host in hosts {
                let mut tops: Vec<Name> = self.request.on(host).into_keys().collect();
                for role in missing_tools(&with_needs(&tops, &chosen, host)) {
                    if self.takes_from_machine(role, host)? {
                        continue;
                    }
                    let tool = role.usual_package();
                    is_complete &= !self.ask_for(tool.clone(), Request::default(), host);
                    tops.push(tool.clone());
                }
                recipes.insert(
                    host,
                    with_needs(&tops, &chosen, host)
                        .into_iter()
                        .cloned()
                        .collect(),
                );
            }
            if is_complete {
                return Ok(recipes);
            }
        }
    }

    /// Tells whether a host's source builds get the machine's program for a role, and no package. A lock that has settled
    /// on that keeps to it until it is updated, even if the catalog has gained a package.
    fn takes_from_machine(&self, role: Role, host: Platform) -> Result<bool> {
        if !build_tools::may_come_from_machine(role) {
            return Ok(false);
        }
        let name = role.usual_package();
        let labels = self.old_kit.and_then(|old| old.hosts.get(&host));
        let labels = labels.into_iter().flat_map(BTreeMap::values);
        let locked = Vec::from_iter(labels.filter_map(|own| self.planner.old.recipes.get(own)));
        if !self.moving.includes(name)
            && self
                .old_kit
                .is_none_or(|old| !old.merged.contains_key(name))
            && locked.iter().all(|recipe| recipe.name != *name)
            && missing_tools(&locked).contains(&role)
        {
            return Ok(true);
        }
        let (request, hosts) = (Request::default(), [host]);
        let lookup = self.lookup(name, Some(&request), &hosts);
        Ok(lookup.kept()?.is_none() && lookup.all()?.is_empty())
    }

    /// Only a choice shows whether a package stands in the way of the source build that a sanitizer asks for.
    fn choose_for_sanitizers(&mut self) -> Result<Chosen> {
        let chosen = self.choose()?;
        let mut recipes = chosen.values().flat_map(|own| own.recipes.values());
        let is_prebuilt = recipes.any(holds_protoc_prebuilt);
        let guess = std::mem::replace(&mut self.is_protoc_prebuilt, is_prebuilt);
        if guess == is_prebuilt || self.request.settings.sanitizer_for_libraries().is_none() {
            return Ok(chosen);
        }
        self.choose()
    }

    /// A package that the lock keeps moves to another version only if nothing fits otherwise.
    fn choose(&self) -> Result<Chosen> {
        let settings = &self.request.settings;
        let owned = |chosen: BTreeMap<&Name, &Candidate>| {
            chosen
                .into_iter()
                .map(|(name, candidate)| (name.clone(), candidate.clone()))
                .collect()
        };
        if let Ok(chosen) = search(&self.table(Breadth::OnlyKept)?, settings) {
            return Ok(owned(chosen));
        }
        let table = self.table(Breadth::All)?;
        match search(&table, settings) {
            Ok(chosen) => Ok(owned(chosen)),
            Err(Conflict(limits)) => Err(self.explain(&limits, &table)?),
        }
    }

    /// Lists the requested packages, then all that any of their candidates needs.
    fn table(&self, breadth: Breadth) -> Result<Table> {
        let mut table = Table::new();
        let mut hosts = self.hosts.clone();
        let mut ahead: VecDeque<Name> = self.requests.keys().cloned().collect();
        // A dependency follows the packages that need it, so it keeps its locked version only while none of those can
        // move.
        let mut holds_needs = breadth == Breadth::OnlyKept && *self.moving == Moving::Nothing;
        while let Some(name) = ahead.pop_front() {
            if let Some(MergedPin::Open(error)) = self.old_kit.and_then(|old| old.merged.get(&name))
                && !self.moving.includes(&name)
            {
                return Err(error.clone());
            }
            let own_hosts = Vec::from_iter(hosts[&name].iter().copied());
            let lookup = self.lookup(&name, self.requests.get(&name), &own_hosts);
            unpublished::check_profile(&lookup)?;
            let kept = match self.library(&lookup)? {
                Some(only) => Some(only),
                None => lookup.kept()?,
            };
            let (standing, is_held) = match (lookup.request, &kept) {
                (Some(_), Some(_)) => (Standing::Kept, breadth == Breadth::OnlyKept),
                (Some(_), None) => (Standing::Requested, false),
                (None, _) => (Standing::Needed, holds_needs),
            };
            holds_needs &= standing != Standing::Requested;
            let candidates = match kept {
                Some(kept) if is_held || kept.is_library() => vec![kept],
                _ if standing == Standing::Needed => lookup.all()?,
                _ => self.requested(&lookup)?,
            };
            for needed in candidates.iter().flat_map(Candidate::needs) {
                if self
                    .request
                    .external()
                    .is_some_and(|(external, _)| external == needed)
                {
                    continue;
                }
                let wanted_on = hosts.entry(needed.clone()).or_default();
                if own_hosts.iter().any(|host| !wanted_on.contains(host)) {
                    wanted_on.extend(&own_hosts);
                    ahead.push_back(needed.clone());
                }
            }
            table.insert(
                name,
                Row {
                    standing,
                    candidates,
                },
            );
        }
        Ok(table)
    }

    fn library(&self, lookup: &Lookup) -> Result<Option<Candidate>> {
        let Some(library) = lookup.request.and_then(|request| request.library.as_ref()) else {
            return Ok(None);
        };
        let hashes_again =
            matches!(self.moving, Moving::Named(_)) && !self.planner.update.only_compares_versions;
        library::candidate(lookup, library, &self.request.files, hashes_again).map(Some)
    }

    /// Lists the candidates of a requested package, and fails if it has none. Upstream is asked only if the catalog has
    /// none, for an update, or for a GPU family that the catalog lacks.
    fn requested(&self, lookup: &Lookup) -> Result<Vec<Candidate>> {
        let mut candidates = lookup.all()?;
        if !self.planner.update.only_compares_versions
            && let Some(narrowed) = lookup.with_vendors_families(candidates.first())?
        {
            candidates.insert(0, narrowed);
        }
        if candidates.is_empty() {
            if !lookup.is_beyond_catalog()? {
                return Err(refusal::explain(lookup)?);
            }
            return match lookup.upstream() {
                Ok(Some(candidate)) => Ok(vec![candidate]),
                Ok(None) => Err(unpublished::not_upstream(lookup)?),
                Err(failure) => Err(unpublished::after_failure(lookup, failure)?),
            };
        }
        let may_move_upstream =
            self.planner.update.looks_upstream || lookup.is_locked_from_upstream();
        if lookup.is_updated
            && may_move_upstream
            && let Some(newest) = lookup.upstream()?
            && !candidates.contains(&newest)
        {
            let place = candidates.partition_point(|other| other.version() > newest.version());
            candidates.insert(place, newest);
        }
        Ok(candidates)
    }

    fn lookup<'a>(
        &'a self,
        name: &'a Name,
        request: Option<&'a Request>,
        hosts: &'a [Platform],
    ) -> Lookup<'a> {
        let own = Lookup {
            releases: self.planner.releases,
            old_lock: self.planner.old,
            old_kit: self.old_kit.map(|old| old.pinning(name)),
            settings: &self.request.settings,
            name,
            request,
            hosts,
            is_updated: self.moving.includes(name),
            reach: Reach::Locked,
            is_instrumented: self.request.settings.sanitizer_for_libraries().is_some()
                && name == Role::Protoc.usual_package()
                && !self.is_protoc_prebuilt,
        };
        own.or_in_another_kit()
    }

    /// A need that no release can meet, whatever else is in the kit, is told as a refusal of that package.
    fn explain(&self, limits: &[Limit], table: &Table) -> Result<Error> {
        for limit in limits {
            let Terms::Need(versions) = limit.terms else {
                continue;
            };
            if table[limit.package]
                .candidates
                .iter()
                .any(Candidate::is_library)
            {
                continue;
            }
            let candidates = &table[&limit.owner.name].candidates;
            let hosts: Vec<Platform> = candidates
                .iter()
                .take(1)
                .flat_map(|best| best.recipes.keys().copied())
                .collect();
            let request = Request::from(versions.clone());
            let lookup = self.lookup(limit.package, Some(&request), &hosts);
            if lookup.all()?.is_empty() {
                return Ok(conflict::unmet_need(
                    limit,
                    refusal::explain(&lookup)?,
                    limits,
                ));
            }
        }
        Ok(conflict::explain(limits, table, &self.requests))
    }
}

/// Lists the roles of the tools that source builds use, where none of these recipes has that role.
fn missing_tools(recipes: &[&Recipe]) -> BTreeSet<Role> {
    let used = recipes.iter().flat_map(|own| build_tools::used_by(own));
    used.filter(|role| !recipes.iter().any(|own| own.claims(*role)))
        .collect()
}

/// Lists the recipes of `tops` on one host, and of all that those need.
fn with_needs<'a>(tops: &[Name], chosen: &'a Chosen, host: Platform) -> Vec<&'a Recipe> {
    let mut found = BTreeMap::new();
    let mut ahead: Vec<&Name> = tops.iter().collect();
    while let Some(name) = ahead.pop() {
        if let Some(recipe) = chosen
            .get(name)
            .and_then(|candidate| candidate.recipes.get(&host))
            && found.insert(&recipe.name, recipe).is_none()
        {
            ahead.extend(recipe.needs.keys());
        }
    }
    found.into_values().collect()
}
