//! The content of `kitpin.lock`.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::kit_plan::Plan;
use super::request::{DEFAULT_KIT, KitRequest, unknown_kit};
use crate::error::{Error, Result, join};
use crate::model::{Digest, Name, Platform, Recipe, Request, Settings, is_default};

/// The newest that this kitpin reads. A lock states the oldest schema that can hold it, so that a colleague's older
/// kitpin can go on working.
pub const SCHEMA: u32 = 2;

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    schema: u32,
    #[serde(default)]
    pub kits: BTreeMap<Name, LockedKit>,
    /// By a label that only this file uses. Keys in the store are computed from the recipes themselves.
    #[serde(default)]
    pub recipes: BTreeMap<String, Recipe>,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct LockedKit {
    /// Packages that come from the machine.
    #[serde(skip_serializing_if = "is_default")]
    pub not_pinned: Vec<Name>,
    #[serde(skip_serializing_if = "is_default")]
    pub settings: Settings,
    pub packages: BTreeMap<Name, Request>,
    /// For each host, each package's recipe.
    pub hosts: BTreeMap<Platform, BTreeMap<Name, String>>,
}

impl Lock {
    pub const EMPTY: Self = Self {
        schema: 1,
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
                    Error::new(format!("the lock has no recipe `{label}` for `{name}`"))
                        .about(label),
                );
            }
        }
        self.recipes.values().try_for_each(Recipe::validate)
    }

    pub(super) fn add_kit(
        &mut self,
        name: &Name,
        kit_request: &KitRequest,
        plans: Vec<Plan>,
        old: &Self,
    ) {
        let mut kit = LockedKit {
            not_pinned: kit_request
                .packages
                .iter()
                .filter(|(_, request)| request.external)
                .map(|(name, _)| name.clone())
                .collect(),
            settings: kit_request.settings.clone(),
            packages: kit_request.packages.clone(),
            hosts: BTreeMap::new(),
        };
        for plan in plans {
            let labels = kit.hosts.entry(plan.host).or_default();
            for recipe in plan.recipes {
                let known = old
                    .recipes
                    .iter()
                    .find(|(_, other)| **other == recipe)
                    .map(|(label, _)| label.clone());
                let label = known.unwrap_or_else(|| {
                    format!(
                        "{}-{}-{}",
                        recipe.name,
                        recipe.version,
                        Digest::of(&recipe).short(8)
                    )
                });
                self.schema = self.schema.max(schema_for(&recipe));
                labels.insert(recipe.name.clone(), label.clone());
                self.recipes.insert(label, recipe);
            }
        }
        self.kits.insert(name.clone(), kit);
    }

    /// The kit of this name, or else all.
    pub fn selected_kits(&self, name: Option<&Name>) -> Result<Vec<&LockedKit>> {
        match name {
            Some(name) => Ok(vec![self.kit(name)?]),
            None => Ok(self.kits.values().collect()),
        }
    }

    /// The packages of a kit that need this one, on any host.
    pub fn needers(&self, kit: &Name, package: &Name) -> BTreeSet<&Name> {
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
        };
        let recipes = labels.values().filter_map(|label| self.recipes.get(label));
        Plan::new(kit, host, request, recipes.cloned().collect())
    }

    /// What differs in `new`, one line each.
    pub fn changes(&self, new: &Self) -> Vec<String> {
        let none = LockedKit::default();
        let mut lines = Vec::new();
        for name in self
            .kits
            .keys()
            .chain(new.kits.keys())
            .collect::<BTreeSet<_>>()
        {
            let (was, is) = (
                self.kits.get(name).unwrap_or(&none),
                new.kits.get(name).unwrap_or(&none),
            );
            let mut say = |line: String| {
                lines.push(if *name == *DEFAULT_KIT {
                    line
                } else {
                    format!("{line} (kit {name})")
                })
            };
            let packages = [was, is].into_iter().flat_map(|kit| {
                kit.packages
                    .keys()
                    .chain(kit.hosts.values().flat_map(BTreeMap::keys))
            });
            for package in packages.collect::<BTreeSet<_>>() {
                let [before, after] = [(self, was), (new, is)].map(|(lock, kit)| {
                    kit.hosts
                        .iter()
                        .filter_map(|(host, labels)| {
                            Some((host, lock.recipes.get(labels.get(package)?)?))
                        })
                        .collect::<BTreeMap<_, _>>()
                });
                match (before.values().next(), after.values().next()) {
                    (None, Some(added)) => say(format!("+ {added}")),
                    (Some(dropped), None) => say(format!("- {dropped}")),
                    (Some(old), Some(new)) if old.version != new.version => {
                        say(format!("~ {old} -> {}", new.version))
                    }
                    (Some(old), _)
                        if before
                            .iter()
                            .any(|(host, old)| after.get(host).is_some_and(|new| new != old)) =>
                    {
                        say(format!("~ {old}: another recipe"))
                    }
                    _ if was.packages.get(package) != is.packages.get(package) => {
                        say(format!("~ {package}: another request"))
                    }
                    _ => {}
                }
            }
            if *was != none && *is != none {
                let [before, after] =
                    [was, is].map(|kit| toml::Table::try_from(&kit.settings).unwrap_or_default());
                for key in before
                    .keys()
                    .chain(after.keys())
                    .collect::<BTreeSet<_>>()
                    .into_iter()
                    .filter(|key| before.get(*key) != after.get(*key))
                {
                    let [old, new] = [&before, &after]
                        .map(|table| table.get(key).map_or("unset".into(), ToString::to_string));
                    say(format!("~ {key}: {old} -> {new}"));
                }
                is.hosts
                    .keys()
                    .filter(|host| !was.hosts.contains_key(host))
                    .for_each(|host| say(format!("+ host {host}")));
                was.hosts
                    .keys()
                    .filter(|host| !is.hosts.contains_key(host))
                    .for_each(|host| say(format!("- host {host}")));
            }
        }
        lines
    }
}

fn schema_for(recipe: &Recipe) -> u32 {
    if recipe.needs.is_empty() && recipe.device_code.is_none() {
        1
    } else {
        2
    }
}
