//! Defines the content of `kitpin.lock`.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::kit_plan::Plan;
use super::request::{KitRequest, Moving, Update, unknown_kit};
use crate::error::{Error, Result, join};
use crate::model::{Artifact, Digest, Name, Platform, Recipe, Request, Settings, is_default};

/// Every lock is written in this schema, and older ones are still read.
pub const SCHEMA: u32 = 3;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    schema: u32,
    #[serde(default)]
    pub kits: BTreeMap<Name, LockedKit>,
    /// Each label ends in its recipe's hash, and only the lock uses it. Keys in the store are computed from the recipes
    /// themselves.
    #[serde(default)]
    pub recipes: BTreeMap<String, Recipe>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct LockedKit {
    /// These packages come from the machine.
    #[serde(skip_serializing_if = "is_default")]
    pub not_pinned: Vec<Name>,
    #[serde(skip_serializing_if = "is_default")]
    pub settings: Settings,
    pub packages: BTreeMap<Name, Request>,
    /// For each host, this gives the label of each package's recipe.
    pub hosts: BTreeMap<Platform, BTreeMap<Name, String>>,
    /// For each recipe from a manifest, this gives the [`conditions_hash`] under which it was chosen. Without it, git could
    /// merge a package from one branch with settings from another, and the recipe would pass for one that fits them. A kit
    /// in which everything is at its default lacks this table, as do older locks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) chosen_for: Option<BTreeMap<Platform, BTreeMap<Name, String>>>,
    /// Only the old lock that is made of a merge's two sides has these.
    #[serde(skip)]
    pub(super) merged: BTreeMap<Name, MergedPin>,
}

/// Says what the two sides of a merge come to for one package.
#[derive(Clone, Debug)]
pub(super) enum MergedPin {
    /// This is the kit of the side whose pin stays, with that package alone.
    Kept(Box<LockedKit>),
    /// The user has to choose, unless the package leaves the kit or is updated.
    Open(Error),
}

/// `chosen_for` follows from the rest, so an older lock is not written again for the lack of it.
impl PartialEq for LockedKit {
    fn eq(&self, other: &Self) -> bool {
        self.not_pinned == other.not_pinned
            && self.settings == other.settings
            && self.packages == other.packages
            && self.hosts == other.hosts
    }
}

impl LockedKit {
    /// Returns the kit whose settings and requests a package was pinned under, which after a merge is one side's.
    pub(super) fn pinning(&self, package: &Name) -> &Self {
        match self.merged.get(package) {
            Some(MergedPin::Kept(own)) => own,
            _ => self,
        }
    }

    /// Tells whether a recipe was chosen for the settings and the request that stand in this kit.
    pub(super) fn fits(&self, host: Platform, recipe: &Recipe) -> bool {
        let Some(hosts) = self
            .chosen_for
            .as_ref()
            .filter(|_| recipe.library.is_none())
        else {
            return true;
        };
        let recorded = hosts.get(&host).and_then(|own| own.get(&recipe.name));
        recorded
            == Some(&conditions_hash(
                &self.settings,
                self.packages.get(&recipe.name),
            ))
    }
}

/// Hashes all that chooses among a release's archives, apart from the host.
pub(super) fn conditions_hash(settings: &Settings, request: Option<&Request>) -> String {
    let settings = Settings {
        hosts: None,
        ..settings.clone()
    };
    let request = request.cloned().unwrap_or_default();
    Digest::of(&(settings, request.components, request.profile)).short(8)
}

/// The schema does not count, so that a lock whose content has not changed is never written again.
impl PartialEq for Lock {
    fn eq(&self, other: &Self) -> bool {
        self.kits == other.kits && self.recipes == other.recipes
    }
}

impl Lock {
    pub const EMPTY: Self = Self {
        schema: SCHEMA,
        kits: BTreeMap::new(),
        recipes: BTreeMap::new(),
    };

    pub fn validate(&self) -> Result<()> {
        for (name, label) in self
            .kits
            .values()
            .flat_map(|kit| kit.hosts.values().flatten())
        {
            if self
                .recipes
                .get(label)
                .is_none_or(|recipe| recipe.name != *name)
            {
                return Err(
                    Error::new(format!("the lock has no entry `{label}` for `{name}`"))
                        .about(label),
                );
            }
        }
        for (label, recipe) in &self.recipes {
            Self::validate_recipe(label, recipe)?;
        }
        for kit in self.kits.values() {
            self.validate_choices(kit)?;
        }
        Ok(())
    }

    pub fn validate_recipe(label: &str, recipe: &Recipe) -> Result<()> {
        if label != label_of(recipe) {
            return Err(Error::new(format!("the lock's entry `{label}` is damaged"))
                .cause("the hash at the end of its name does not match its content, so the lock was cut, merged or edited")
                .about(label));
        }
        recipe.validate()?;
        if let Some(artifact) = recipe.unhashed().next() {
            let error = Error::new(format!("`{}` has no digest", artifact.file_name()));
            return Err(error.about(artifact.sha256));
        }
        Ok(())
    }

    /// Refuses whole recipes that do not belong together, as git can leave them without a conflict.
    fn validate_choices(&self, kit: &LockedKit) -> Result<()> {
        let mut libraries = BTreeMap::new();
        for (host, labels) in &kit.hosts {
            for (label, recipe) in labels
                .values()
                .filter_map(|own| self.recipes.get_key_value(own))
            {
                let message = if !kit.fits(*host, recipe) {
                    format!("{recipe} was locked for other settings than the lock has")
                } else if recipe.library.is_some()
                    && *libraries.entry(&recipe.name).or_insert(label) != label
                {
                    format!("the lock has two entries for the library `{}`", recipe.name)
                } else {
                    continue;
                };
                let error = Error::new(message).cause("the lock was merged or edited");
                return Err(error.about(label));
            }
        }
        Ok(())
    }

    pub(super) fn add_kit(&mut self, name: &Name, request: &KitRequest, plans: Vec<Plan>) {
        let mut kit = LockedKit {
            not_pinned: Vec::from_iter(request.external().map(|(name, _)| name.clone())),
            settings: request.settings.clone(),
            packages: request.packages.clone(),
            ..LockedKit::default()
        };
        let usual = conditions_hash(&Settings::default(), None);
        let mut has_conditions = conditions_hash(&request.settings, None) != usual;
        let mut chosen_for: BTreeMap<Platform, BTreeMap<Name, String>> = BTreeMap::new();
        for plan in plans {
            let labels = kit.hosts.entry(plan.host).or_default();
            for recipe in plan.recipes {
                if recipe.library.is_none() {
                    let hash =
                        conditions_hash(&request.settings, request.packages.get(&recipe.name));
                    has_conditions |= hash != usual;
                    let hashes = chosen_for.entry(plan.host).or_default();
                    hashes.insert(recipe.name.clone(), hash);
                }
                let label = label_of(&recipe);
                labels.insert(recipe.name.clone(), label.clone());
                self.recipes.insert(label, recipe);
            }
        }
        kit.chosen_for = has_conditions.then_some(chosen_for);
        self.kits.insert(name.clone(), kit);
    }

    /// Lists the artifacts whose digests only a download can give. A lock that has any is not saved.
    pub fn unhashed(&self) -> Vec<&Artifact> {
        self.recipes.values().flat_map(Recipe::unhashed).collect()
    }

    /// Tells whether a library has yet to be hashed or read, which may change its entry and the build tools.
    pub fn has_unsettled_library(&self) -> bool {
        self.recipes.values().any(|recipe| {
            recipe.has_unread_sources()
                || recipe.library.is_some() && recipe.unhashed().next().is_some()
        })
    }

    /// Returns the kit of this name, or every kit if there is no name.
    pub fn selected_kits(&self, name: Option<&Name>) -> Result<Vec<&LockedKit>> {
        match name {
            Some(name) => Ok(vec![self.kit(name)?]),
            None => Ok(self.kits.values().collect()),
        }
    }

    /// Checks that the kit and the packages to update exist.
    pub fn check_names(&self, update: &Update) -> Result<()> {
        if update.packages == Moving::Nothing {
            return Ok(());
        }
        let mut known = BTreeSet::new();
        for kit in self.selected_kits(update.kit.as_ref())? {
            known.extend(kit.hosts.values().flat_map(|labels| labels.keys()));
        }
        if let Moving::Named(names) = &update.packages
            && let Some(name) = names.iter().find(|name| !known.contains(name))
        {
            let place = update
                .kit
                .as_ref()
                .map_or("the lock".into(), |kit| format!("the kit `{kit}`"));
            let error = Error::new(format!("`{name}` is not in {place}"));
            return Err(error.suggest(name, "locked packages", known));
        }
        Ok(())
    }

    /// Tells whether the kit has the package on any host.
    pub fn has(&self, kit: &Name, package: &Name) -> bool {
        let has_it = |kit: &LockedKit| {
            kit.hosts
                .values()
                .any(|labels| labels.contains_key(package))
        };
        self.kits.get(kit).is_some_and(has_it)
    }

    /// Lists the packages of a kit that need this one, on any host.
    pub fn dependents(&self, kit: &Name, package: &Name) -> BTreeSet<&Name> {
        let hosts = self
            .kits
            .get(kit)
            .into_iter()
            .flat_map(|kit| kit.hosts.values());
        let recipes = hosts
            .flat_map(BTreeMap::values)
            .filter_map(|label| self.recipes.get(label));
        recipes
            .filter(|recipe| recipe.needs.contains_key(package))
            .map(|recipe| &recipe.name)
            .collect()
    }

    fn kit(&self, name: &Name) -> Result<&LockedKit> {
        self.kits
            .get(name)
            .ok_or_else(|| unknown_kit(name, self.kits.keys()))
    }

    pub fn plan(&self, kit: &Name, host: Platform) -> Result<Plan> {
        let locked = self.kit(kit)?;
        let labels = locked.hosts.get(&host).ok_or_else(|| {
            Error::new(format!("the kit is not locked for this host, `{host}`"))
                .cause(format!("its hosts are {}", join(locked.hosts.keys())))
                .hint(format!(
                    "add \"{host}\" to `hosts` in `kitpin.toml`, and run `kitpin lock`"
                ))
        })?;
        let request = KitRequest {
            settings: locked.settings.clone(),
            packages: locked.packages.clone(),
            ..KitRequest::default()
        };
        let recipes = labels.values().filter_map(|label| self.recipes.get(label));
        Plan::new(kit, host, request, recipes.cloned().collect())
    }
}

fn label_of(recipe: &Recipe) -> String {
    let hash = Digest::of(recipe).short(8);
    format!("{}-{}-{hash}", recipe.name, recipe.version)
}
