//! Chooses each kit's recipes.

use std::collections::BTreeMap;

use super::kit_plan::Plan;
use super::lock::Lock;
use super::lookup::Lookup;
use super::refusal;
use super::request::{DEFAULT_KIT, KitRequest, Update};
use crate::error::Result;
use crate::manifest::{self, Catalog, Conditions, Manifest, Misfit};
use crate::model::{Name, Platform, Recipe, Request, Role, Version, VersionReq};

pub struct Planner<'a> {
    pub catalog: &'a Catalog,
    pub old: &'a Lock,
    pub update: &'a Update,
    pub this_host: Platform,
}

impl Planner<'_> {
    /// Touches the catalog only for what the old lock cannot answer.
    pub fn lock(&self, kit_requests: &BTreeMap<Name, KitRequest>) -> Result<Lock> {
        let mut lock = Lock::EMPTY;
        for (name, kit_request) in kit_requests {
            let plans = self.kit(name, kit_request).map_err(|error| match &**name {
                DEFAULT_KIT => error,
                _ => error.context(format!("cannot lock the kit `{name}`")),
            })?;
            lock.add_kit(name, kit_request, plans, self.old);
        }
        Ok(lock)
    }

    fn kit(&self, kit: &Name, kit_request: &KitRequest) -> Result<Vec<Plan>> {
        let old = self.old.kits.get(kit);
        let hosts = kit_request.settings.hosts.clone().unwrap_or_else(|| {
            let kept = old.into_iter().flat_map(|old| old.hosts.keys().copied());
            kept.chain([self.this_host])
                .collect::<crate::model::List<_>>()
                .sorted()
        });
        let mut recipes: BTreeMap<Platform, Vec<Recipe>> = BTreeMap::new();
        let mut wanted: BTreeMap<Name, (Request, Vec<Platform>)> = BTreeMap::new();
        for host in hosts.iter() {
            kit_request.check(*host)?;
            recipes.insert(*host, Vec::new());
            for (name, request) in kit_request.on(*host) {
                if !request.external {
                    wanted
                        .entry(name)
                        .or_insert((request, Vec::new()))
                        .1
                        .push(*host);
                }
            }
        }
        let add = |recipes: &mut BTreeMap<Platform, Vec<Recipe>>,
                   name: &Name,
                   request: &Request,
                   hosts: &[Platform]|
         -> Result<()> {
            let settings = &kit_request.settings;
            let found = self.package(&Lookup {
                kit,
                name,
                request,
                settings,
                hosts,
                old,
            })?;
            for (host, recipe) in hosts.iter().zip(found) {
                recipes.entry(*host).or_default().push(recipe);
            }
            Ok(())
        };
        for (name, (request, hosts)) in &wanted {
            add(&mut recipes, name, request, hosts)?;
        }
        for role in [Role::Cmake, Role::Ninja] {
            let lacks = |own: &[Recipe]| {
                own.iter().any(Recipe::is_source_build)
                    && !own.iter().any(|recipe| recipe.claims(role))
            };
            let hosts: Vec<Platform> = hosts
                .iter()
                .copied()
                .filter(|host| lacks(&recipes[host]))
                .collect();
            if !hosts.is_empty() {
                add(
                    &mut recipes,
                    role.usual_package(),
                    &Request::default(),
                    &hosts,
                )?;
            }
        }
        let mut plans = Vec::new();
        for (host, recipes) in recipes {
            let plan = Plan::new(kit, host, kit_request.clone(), recipes)?;
            plan.check()?;
            plans.push(plan);
        }
        Ok(plans)
    }

    /// One version for all hosts: the locked one while the request stands, else the newest that fits.
    fn package(&self, lookup: &Lookup) -> Result<Vec<Recipe>> {
        let request = &lookup.request.version;
        let locked = (lookup
            .hosts
            .iter()
            .chain(lookup.old.into_iter().flat_map(|old| old.hosts.keys())))
        .find_map(|host| self.locked(lookup, *host))
        .filter(|recipe| recipe.answers(request))
        .map(|recipe| &recipe.version);
        let same_request = lookup.old.is_some_and(|old| {
            old.packages
                .get(lookup.name)
                .is_none_or(|was| was.version == *request)
        });
        let keep = !self.update.covers(lookup.kit, lookup.name);
        let alone = |host| Lookup {
            hosts: std::slice::from_ref(host),
            ..*lookup
        };
        let versions: Option<Vec<_>> = lookup
            .hosts
            .iter()
            .map(|host| self.locked(lookup, *host).map(|recipe| &recipe.version))
            .collect();
        let was_split =
            versions.is_some_and(|versions| versions.iter().any(|version| *version != versions[0]));
        let host_by_host = || {
            lookup
                .hosts
                .iter()
                .map(|host| self.package(&alone(host)))
                .collect::<Result<Vec<_>>>()
                .map(|each| each.concat())
        };
        if was_split && same_request && keep {
            return host_by_host();
        }
        if let Some(version) = locked.filter(|_| same_request && keep)
            && let Some(recipes) = self.at_version(lookup, version, true)?
        {
            return Ok(recipes);
        }
        let releases = self.catalog.releases(lookup.name)?;
        let offered = |manifest: &&Manifest| {
            manifest.answers(request) && !(manifest.on_request && *request == VersionReq::Any)
        };
        // A new host does not move what the others have locked.
        let old_hosts: Vec<Platform> = lookup
            .hosts
            .iter()
            .copied()
            .filter(|host| self.locked(lookup, *host).is_some())
            .collect();
        let held = match locked.filter(|_| same_request && keep && !old_hosts.is_empty()) {
            Some(version) => self
                .at_version(
                    &Lookup {
                        hosts: &old_hosts,
                        ..*lookup
                    },
                    version,
                    true,
                )?
                .map(|_| version),
            None => None,
        };
        let candidates: Vec<&Manifest> = releases
            .iter()
            .filter(offered)
            .filter(|manifest| held.is_none_or(|version| manifest.version == *version))
            .collect();
        // The locked version comes last too: its manifest may be gone.
        for (version, keep) in candidates
            .iter()
            .map(|manifest| (&manifest.version, keep))
            .chain(locked.map(|version| (version, true)))
        {
            if let Some(recipes) = self.at_version(lookup, version, keep)? {
                return Ok(recipes);
            }
        }
        // A tool leaves no trace in what is built, so hosts may differ in it where no release serves them all.
        if lookup.hosts.len() > 1
            && let Some(recipes) = host_by_host()
                .ok()
                .filter(|recipes| recipes.iter().all(|recipe| recipe.layout.tool_only))
        {
            return Ok(recipes);
        }
        let error = refusal::explain(lookup, &self.catalog.package(lookup.name)?, &candidates);
        Err(match held {
            Some(version) => error.hint(format!(
                "the lock has {version} for its other hosts; `kitpin lock --update {}` may move them all",
                lookup.name
            )),
            None => error,
        })
    }

    fn locked(&self, lookup: &Lookup, host: Platform) -> Option<&Recipe> {
        self.old
            .recipes
            .get(lookup.old?.hosts.get(&host)?.get(lookup.name)?)
    }

    fn at_version(
        &self,
        lookup: &Lookup,
        version: &Version,
        keep: bool,
    ) -> Result<Option<Vec<Recipe>>> {
        let mut recipes = Vec::new();
        for host in lookup.hosts {
            let conditions = lookup.conditions(*host);
            let locked = self.locked(lookup, *host).filter(|recipe| {
                keep && recipe.version == *version && still_serves(lookup, recipe, &conditions)
            });
            let same_gpus = lookup.old.is_some_and(|old| {
                old.settings.gpus() == conditions.gpus
                    && old.settings.gpu_family.as_deref() == conditions.family
            });
            if let Some(recipe) = locked.filter(|recipe| recipe.family.is_none() || same_gpus) {
                recipes.push(recipe.clone());
                continue;
            }
            let releases = self.catalog.releases(lookup.name)?;
            let fresh = releases
                .iter()
                .find(|manifest| manifest.version == *version)
                .ok_or(Misfit::Host)
                .and_then(|manifest| manifest.recipe(&conditions));
            let Ok(fresh) = fresh else { return Ok(None) };
            recipes.push(
                locked
                    .filter(|recipe| recipe.family == fresh.family)
                    .cloned()
                    .unwrap_or(fresh),
            );
        }
        Ok(Some(recipes))
    }
}

/// Whether a locked recipe was made for these conditions, the GPU family aside.
fn still_serves(lookup: &Lookup, recipe: &Recipe, conditions: &Conditions) -> bool {
    lookup.old.is_some_and(|old| {
        let components = old
            .packages
            .get(lookup.name)
            .map_or(&[][..], |request| &request.components);
        components == conditions.components
            && old.settings.target_on(conditions.host) == conditions.target
            && old.settings.wants_source(lookup.name) == conditions.from_source
            && recipe
                .gpu
                .as_ref()
                .is_none_or(|support| manifest::refused_target(support, conditions.gpus).is_none())
    })
}
