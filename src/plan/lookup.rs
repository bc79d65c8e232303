//! Finds the candidates for one package of one kit, in the old lock, in the catalog and upstream.

use std::collections::BTreeMap;

use super::candidate::Candidate;
use super::families;
use super::lock::{Lock, LockedKit};
use super::releases::Releases;
use super::request::DEFAULT_KIT;
use super::templates::Templates;
use crate::error::Result;
use crate::manifest::{Conditions, Manifest, Misfit, refused_target};
use crate::model::{
    Name, Platform, Profile, Recipe, Request, Role, Sanitizer, Settings, Version, VersionReq,
};

#[derive(Clone, Copy)]
pub struct Lookup<'a> {
    pub releases: &'a dyn Releases,
    pub old_lock: &'a Lock,
    pub old_kit: Option<&'a LockedKit>,
    pub settings: &'a Settings,
    pub name: &'a Name,
    /// This is `None` for a package that is only needed. Its dependents' limits then choose among all its releases.
    pub request: Option<&'a Request>,
    pub hosts: &'a [Platform],
    pub is_updated: bool,
    pub reach: Reach,
    /// A sanitizer has the package built from source, though `from-source` may not name it.
    pub is_instrumented: bool,
}

/// Says which releases upstream is asked about, where the catalog has no recipe.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Reach {
    /// Upstream is asked only about a release that the lock has from there.
    Locked,
    /// It is also asked for the GPU families of a release that the catalog has.
    Families,
    Any,
}

/// Says whether a locked recipe goes ahead of what its manifest says today.
#[derive(Clone, Copy, Eq, PartialEq)]
enum Prefer {
    Lock,
    Catalog,
}

impl<'a> Lookup<'a> {
    /// A locked kit that lacks a package gets the version that another kit has for the same request. That is how a merge
    /// leaves it when one branch has added the kit, and the other has added or moved the package.
    pub fn or_in_another_kit(self) -> Self {
        let has_pin = |lookup: &Self| lookup.should_stay() && lookup.locked_version().is_some();
        if self.old_kit.is_none() || self.is_updated || has_pin(&self) {
            return self;
        }
        let kits = &self.old_lock.kits;
        let others = kits.get(DEFAULT_KIT).into_iter().chain(kits.values());
        let mut lookups = others.map(|kit| Self {
            old_kit: Some(kit.pinning(self.name)),
            ..self
        });
        let serves = |other: &Self| {
            let [old, new] =
                [other.old_request(), self.request].map(|own| own.cloned().unwrap_or_default());
            old.version == new.version
                && other.locked_version() >= self.locked_version()
                && has_pin(other)
                && other.kept().is_ok_and(|kept| kept.is_some())
        };
        lookups.find(serves).unwrap_or(self)
    }

    /// Returns what the lock has, if nothing asks the package to move and that still serves every host. A new host gets
    /// the version of the others.
    pub fn kept(&self) -> Result<Option<Candidate>> {
        let Some(usual) = self.locked_version().filter(|_| self.should_stay()) else {
            return Ok(None);
        };
        let mut recipes = BTreeMap::new();
        for &host in self.hosts {
            let own = self.locked(host);
            let own = own.filter(|recipe| recipe.layout.tool_only && self.is_wanted(recipe));
            let version = own.map_or(usual, |recipe| &recipe.version);
            let Some(recipe) = self.recipe(host, version, Prefer::Lock)? else {
                return Ok(None);
            };
            recipes.insert(host, recipe);
        }
        Ok(Some(Candidate { recipes }))
    }

    /// Lists every candidate, best first: the kept one, then the newest. Without a version in the request, a release
    /// with an archive for the kit's GPU family goes ahead of newer ones that lack it.
    pub fn all(&self) -> Result<Vec<Candidate>> {
        let mut found = Vec::from_iter(self.kept()?);
        if !found.is_empty() || self.held_by_other_hosts()?.is_none() {
            let releases = self.releases.of(self.name)?;
            let prefer = self.preference();
            let mut versions = Vec::new();
            for manifest in self.offered(&releases) {
                versions.push((&manifest.version, prefer));
            }
            // The locked version comes last too: its manifest may be gone. One from upstream never had any.
            if let Some(locked) = self.locked_version() {
                let older = versions.iter().position(|(version, _)| *version < locked);
                let place = older.filter(|_| self.is_locked_from_upstream());
                versions.insert(place.unwrap_or(versions.len()), (locked, Prefer::Lock));
            }
            let kept = found.len();
            for (version, prefer) in versions {
                if let Some(candidate) = self.at_version(version, prefer)?
                    && !found.contains(&candidate)
                {
                    found.push(candidate);
                }
            }
            if self
                .request
                .is_some_and(|request| request.version == VersionReq::Any)
            {
                families::put_narrow_first(&mut found[kept..], &releases, self.locked_version());
            }
        }
        if self.hosts.len() > 1 {
            for candidate in self.host_by_host()? {
                if !found.contains(&candidate) {
                    found.push(candidate);
                }
            }
        }
        Ok(found)
    }

    /// Returns the release that the request names, with the narrowest archives that its vendor confirms. `best` is what
    /// the catalog alone has for the request.
    pub fn with_vendors_families(&self, best: Option<&Candidate>) -> Result<Option<Candidate>> {
        if self
            .request
            .is_none_or(|request| request.version == VersionReq::Any)
        {
            return Ok(None);
        }
        let releases = self.releases.of(self.name)?;
        let newest = self.offered(&releases).first().map(|own| &own.version);
        let held = self.held_by_other_hosts()?;
        let Some(version) = best.and_then(Candidate::version).or(held).or(newest) else {
            return Ok(None);
        };
        let asking = Lookup {
            reach: Reach::Families,
            ..*self
        };
        let narrowed = asking.at_version(version, self.preference())?;
        Ok(narrowed.filter(|narrowed| Some(narrowed) != best))
    }

    /// Tells whether the catalog has nothing that the request can mean. A release that it has, but not for this host or
    /// GPU, is no reason to ask anybody.
    pub fn is_beyond_catalog(&self) -> Result<bool> {
        let Some(request) = self.request else {
            return Ok(false);
        };
        let has_components = |manifest: &&Manifest| {
            let mut wanted = request.components.iter();
            wanted.all(|name| manifest.has_component(name))
        };
        let releases = self.releases.of(self.name)?;
        Ok(request.profile != Profile::default()
            || !self.offered(&releases).iter().any(has_components))
    }

    /// Returns the best candidate that upstream has: at the locked version if that should stay, else the newest.
    pub fn upstream(&self) -> Result<Option<Candidate>> {
        let (Some(templates), Some(&host)) = (self.templates()?, self.hosts.first()) else {
            return Ok(None);
        };
        let asking = Lookup {
            reach: Reach::Any,
            ..*self
        };
        if let Some(kept) = asking.kept()? {
            return Ok(Some(kept));
        }
        if self.held_by_other_hosts()?.is_some() {
            return Ok(None);
        }
        for template in templates.fitting(&self.conditions(host)) {
            let mut versions = templates.versions(template)?;
            // The locked version may be missing from upstream's lists.
            versions.extend(
                self.locked_version()
                    .filter(|locked| template.covers(locked))
                    .cloned(),
            );
            versions.sort_by(|a, b| b.cmp(a));
            for version in versions {
                if let Some(candidate) = asking.at_version(&version, self.preference())? {
                    return Ok(Some(candidate));
                }
            }
        }
        Ok(None)
    }

    /// Returns `None` for a package that is only needed, which never comes from upstream.
    pub fn templates(&self) -> Result<Option<Templates<'a>>> {
        match self.request {
            Some(request) => Templates::new(self.releases, self.name, request).map(Some),
            None => Ok(None),
        }
    }

    pub fn is_locked_from_upstream(&self) -> bool {
        let mut recipes = self.hosts.iter().filter_map(|host| self.locked(*host));
        recipes.any(Recipe::is_from_upstream)
    }

    /// Tells whether the request has a profile that the lock was not made for.
    pub fn has_new_profile(&self) -> bool {
        let profile =
            |request: Option<&Request>| request.map_or(Profile::default(), |own| own.profile);
        profile(self.request) != profile(self.old_request())
    }

    /// Lists the releases that the request allows, best first.
    pub fn offered<'m>(&self, releases: &'m [Manifest]) -> Vec<&'m Manifest> {
        let mut offered: Vec<&Manifest> = releases.iter().collect();
        match self.request.map(|request| &request.version) {
            Some(VersionReq::Any) => offered
                .retain(|manifest| manifest.answers(&VersionReq::Any) && !manifest.on_request),
            Some(versions) => offered.retain(|manifest| manifest.answers(versions)),
            None => offered.sort_by_key(|manifest| manifest.on_request),
        }
        offered
    }

    /// Returns the version that still serves the hosts that have it locked. A new host does not move them.
    pub fn held_by_other_hosts(&self) -> Result<Option<&'a Version>> {
        let mut hosts = self.hosts.to_vec();
        hosts.retain(|host| self.locked(*host).is_some());
        if hosts.is_empty()
            || (Lookup {
                hosts: &hosts,
                ..*self
            })
            .kept()?
            .is_none()
        {
            return Ok(None);
        }
        Ok(self.locked_version())
    }

    pub fn conditions(&self, host: Platform) -> Conditions<'a> {
        Conditions {
            host,
            target: self.settings.target_on(host),
            components: self.request.map_or(&[], |request| &request.components),
            gpus: self.settings.gpus(),
            family: self.settings.gpu_family.as_deref(),
            from_source: self.settings.wants_source(self.name) || self.is_instrumented,
            with_runtimes: self.settings.needs_runtimes(),
        }
    }

    /// A tool leaves no trace in what is built, so hosts may differ in it where no release serves them all. First
    /// comes the best of each host, then, for needs and rules to choose from, the best of each in one series.
    fn host_by_host(&self) -> Result<Vec<Candidate>> {
        let mut choices: BTreeMap<Platform, Vec<Recipe>> = BTreeMap::new();
        for host in self.hosts {
            let alone = Lookup {
                hosts: std::slice::from_ref(host),
                ..*self
            };
            let candidates = alone.all()?.into_iter();
            let recipes = candidates.flat_map(|candidate| candidate.recipes.into_values());
            choices.insert(*host, recipes.collect());
        }
        let all_series = choices
            .values()
            .flatten()
            .map(|recipe| Some(recipe.version.series()));
        let mut found = Vec::new();
        for series in std::iter::once(None).chain(all_series) {
            found.extend(best_tools(&choices, series.as_ref()));
        }
        Ok(found)
    }

    fn preference(&self) -> Prefer {
        if self.is_updated {
            Prefer::Catalog
        } else {
            Prefer::Lock
        }
    }

    fn at_version(&self, version: &Version, prefer: Prefer) -> Result<Option<Candidate>> {
        let mut recipes = BTreeMap::new();
        for &host in self.hosts {
            let Some(recipe) = self.recipe(host, version, prefer)? else {
                return Ok(None);
            };
            recipes.insert(host, recipe);
        }
        Ok(Some(Candidate { recipes }))
    }

    /// Reads no manifest if the lock answers.
    fn recipe(&self, host: Platform, version: &Version, prefer: Prefer) -> Result<Option<Recipe>> {
        let conditions = self.conditions(host);
        let locked = self.locked(host).filter(|recipe| {
            prefer == Prefer::Lock
                && recipe.version == *version
                && self.still_serves(recipe, &conditions)
        });
        if let Some(recipe) = locked
            && (recipe.family.is_none() && recipe.kernels.is_empty() || self.has_same_gpus())
        {
            return Ok(Some(recipe.clone()));
        }
        let Some(fresh) = self.fresh_recipe(version, &conditions)? else {
            return Ok(None);
        };
        match locked {
            Some(recipe) if recipe.family == fresh.family && recipe.kernels == fresh.kernels => {
                Ok(Some(recipe.clone()))
            }
            _ => Ok(Some(fresh)),
        }
    }

    /// The catalog answers if it can.
    fn fresh_recipe(&self, version: &Version, conditions: &Conditions) -> Result<Option<Recipe>> {
        let templates = self.templates()?;
        let profile = templates.as_ref().map(|all| all.profile(conditions));
        let is_locked = self.is_locked_from_upstream() && self.locked_version() == Some(version);
        let templates = templates.filter(|_| self.reach != Reach::Locked || is_locked);
        if profile.unwrap_or_default() == Profile::default() {
            let releases = self.releases.of(self.name)?;
            if let Some(manifest) = releases.iter().find(|other| other.version == *version) {
                let narrow = || match &templates {
                    Some(templates) => templates.narrow_archive(version, conditions),
                    None => Ok(None),
                };
                match manifest.recipe(conditions) {
                    Ok(recipe) if self.may_narrow(manifest, &recipe, conditions.host) => {
                        return Ok(narrow()?.or(Some(recipe)));
                    }
                    Ok(recipe) => return Ok(Some(recipe)),
                    Err(Misfit::Family) => return narrow(),
                    Err(Misfit::Component(_)) => {}
                    Err(_) => return Ok(None),
                }
            }
        }
        match templates.filter(|_| self.reach == Reach::Any || is_locked) {
            Some(templates) => Ok(templates
                .find(version, conditions)?
                .map(|found| found.recipe)),
            None => Ok(None),
        }
    }

    /// Tells whether the vendor is worth asking for a smaller archive than the catalog's. One that the lock has stays,
    /// unless it is being updated from upstream.
    fn may_narrow(&self, manifest: &Manifest, recipe: &Recipe, host: Platform) -> bool {
        let is_locked = self.locked(host).is_some_and(|locked| {
            locked.version == recipe.version && locked.family == recipe.family
        });
        manifest.is_for_every_gpu(recipe)
            && (!is_locked || self.is_updated && self.reach == Reach::Any)
    }

    fn locked(&self, host: Platform) -> Option<&'a Recipe> {
        let label = self.old_kit?.hosts.get(&host)?.get(self.name)?;
        let recipe = self.old_lock.recipes.get(label)?;
        // A library of this name is no release of the catalog's package.
        recipe.library.is_none().then_some(recipe)
    }

    /// Returns the version that any host has locked, if the request allows it. Only a merge leaves hosts with different
    /// versions of a package that is no tool: one branch has added a host, and the other has updated the package.
    fn locked_version(&self) -> Option<&'a Version> {
        let hosts = self.hosts.iter().chain(self.old_kit?.hosts.keys());
        let mut recipes = hosts
            .filter_map(|host| self.locked(*host))
            .filter(|recipe| self.is_wanted(recipe));
        let first = recipes.next()?;
        let others = recipes.filter(|_| !first.layout.tool_only);
        others.chain([first]).map(|recipe| &recipe.version).max()
    }

    fn is_wanted(&self, recipe: &Recipe) -> bool {
        self.request
            .is_none_or(|request| recipe.answers(&request.version))
    }

    fn old_request(&self) -> Option<&'a Request> {
        self.old_kit?.packages.get(self.name)
    }

    fn should_stay(&self) -> bool {
        let requests = self.old_request().zip(self.request);
        !self.is_updated && requests.is_none_or(|(old, new)| old.version == new.version)
    }

    fn has_same_gpus(&self) -> bool {
        self.old_kit.is_some_and(|old| {
            old.settings.gpus() == self.settings.gpus()
                && old.settings.gpu_family == self.settings.gpu_family
        })
    }

    /// Tells whether a locked recipe was made for these conditions, the GPU family aside.
    fn still_serves(&self, recipe: &Recipe, conditions: &Conditions) -> bool {
        let Some(old) = self.old_kit else {
            return false;
        };
        let old_components = self
            .old_request()
            .map_or(&[][..], |request| &request.components);
        let refused = recipe
            .gpu
            .as_ref()
            .and_then(|support| refused_target(support, conditions.gpus));
        let was_instrumented = old.settings.sanitizer_for_libraries().is_some()
            && self.name == Role::Protoc.usual_package()
            && recipe.is_source_build();
        let mut all_components = recipe.components.iter().chain(recipe.offers.iter());
        let has_same_runtimes = old.settings.needs_runtimes() == conditions.with_runtimes
            || all_components.all(|name| *name != *Sanitizer::COMPONENT);
        old_components == conditions.components
            && has_same_runtimes
            && old.fits(conditions.host, recipe)
            && !self.has_new_profile()
            && old.settings.target_on(conditions.host) == conditions.target
            && (old.settings.wants_source(self.name) || was_instrumented) == conditions.from_source
            && refused.is_none()
    }
}

/// Returns each host's first choice within the series, if each has one and it is only a tool.
fn best_tools(
    choices: &BTreeMap<Platform, Vec<Recipe>>,
    series: Option<&VersionReq>,
) -> Option<Candidate> {
    let mut recipes = BTreeMap::new();
    for (host, own) in choices {
        let best = own
            .iter()
            .find(|recipe| series.is_none_or(|series| series.matches(&recipe.version)))?;
        if !best.layout.tool_only {
            return None;
        }
        recipes.insert(*host, best.clone());
    }
    Some(Candidate { recipes })
}
