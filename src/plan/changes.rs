//! Says in words what differs between two locks.

use std::collections::{BTreeMap, BTreeSet};

use super::lock::{Lock, LockedKit};
use super::request::DEFAULT_KIT;
use crate::error::join;
use crate::model::{Name, Platform, Recipe, Role, Settings};

/// A side is one kit of the old or the new lock.
#[derive(Clone, Copy)]
struct Side<'a> {
    lock: &'a Lock,
    kit: &'a LockedKit,
}

impl Lock {
    /// Lists what differs in `new`, one line each.
    pub fn changes(&self, new: &Self) -> Vec<String> {
        let mut lines = Vec::new();
        for name in BTreeSet::from_iter(self.kits.keys().chain(new.kits.keys())) {
            for line in self.changes_in(name, new) {
                lines.push(if *name == *DEFAULT_KIT {
                    line
                } else {
                    format!("{line} (kit {name})")
                });
            }
        }
        lines
    }

    /// Lists what differs in one kit of `new`.
    pub fn changes_in(&self, name: &Name, new: &Self) -> Vec<String> {
        let none = LockedKit::default();
        let (old_kit, new_kit) = (self.kits.get(name), new.kits.get(name));
        let was = Side {
            lock: self,
            kit: old_kit.unwrap_or(&none),
        };
        let is = Side {
            lock: new,
            kit: new_kit.unwrap_or(&none),
        };
        let packages = BTreeSet::from_iter(was.packages().chain(is.packages()));
        let mut own: Vec<String> = packages
            .into_iter()
            .filter_map(|package| of_package(package, was, is))
            .collect();
        if old_kit.is_some() && new_kit.is_some() {
            own.extend(of_settings(&was.kit.settings, &is.kit.settings));
            own.extend(is.hosts_beyond(was).map(|host| format!("+ host {host}")));
            own.extend(was.hosts_beyond(is).map(|host| format!("- host {host}")));
        }
        own
    }
}

impl<'a> Side<'a> {
    fn packages(self) -> impl Iterator<Item = &'a Name> {
        self.kit
            .packages
            .keys()
            .chain(self.kit.hosts.values().flat_map(BTreeMap::keys))
    }

    fn recipes(self, package: &Name) -> BTreeMap<Platform, &'a Recipe> {
        let mut recipes = BTreeMap::new();
        for (host, labels) in &self.kit.hosts {
            if let Some(recipe) = labels
                .get(package)
                .and_then(|label| self.lock.recipes.get(label))
            {
                recipes.insert(*host, recipe);
            }
        }
        recipes
    }

    /// Tells whether the package is a build tool, and a library has yet to be read for the tools that it needs.
    fn may_ask_for(self, package: &Name) -> bool {
        Role::BUILD_TOOLS
            .iter()
            .any(|role| role.usual_package() == package)
            && self.lock.recipes.values().any(Recipe::has_unread_sources)
    }

    fn hosts_beyond(self, other: Self) -> impl Iterator<Item = &'a Platform> {
        self.kit
            .hosts
            .keys()
            .filter(|host| !other.kit.hosts.contains_key(host))
    }
}

fn of_package(package: &Name, was: Side, is: Side) -> Option<String> {
    let (before, after) = (was.recipes(package), is.recipes(package));
    let changed = before
        .iter()
        .find_map(|(host, old)| Some((*old, *after.get(host).filter(|new| *new != old)?)));
    let has_other_request = was.kit.packages.get(package) != is.kit.packages.get(package);
    match (before.values().next(), after.values().next()) {
        (None, Some(added)) => Some(format!("+ {added}")),
        (Some(_), None) if is.may_ask_for(package) && !has_other_request => None,
        (Some(dropped), None) => Some(format!("- {dropped}")),
        (Some(old), Some(new)) if old.version != new.version => {
            Some(format!("~ {old} -> {}", new.version))
        }
        _ => match changed {
            Some((old, new)) => Some(format!(
                "~ {old}: {}",
                difference(old, new, has_other_request)
            )),
            None => has_other_request
                .then(|| format!("~ {package}: its line in `kitpin.toml` has changed")),
        },
    }
}

/// Names the most telling difference between two recipes of the same version.
fn difference(old: &Recipe, new: &Recipe, has_other_request: bool) -> String {
    let mut components = Vec::new();
    for (verb, has, lacks) in [("gains", new, old), ("loses", old, new)] {
        let names = join(
            has.components
                .iter()
                .filter(|name| !lacks.components.contains(name)),
        );
        if !names.is_empty() {
            components.push(format!("it {verb} {names}"));
        }
    }
    let [old_commit, new_commit] = [old, new].map(|own| own.library.as_ref()?.commit.as_ref());
    match new_commit.filter(|_| new_commit != old_commit) {
        Some(commit) if has_other_request => format!("it moves to the commit {commit:.7}"),
        Some(commit) => format!("the branch has a new commit ({commit:.7})"),
        None if !components.is_empty() => components.join(", and "),
        None if old.folder() != new.folder() => "its sources are in another place".into(),
        None if new.awaits_new_digest_of(old) => "a new digest, if its archive has changed".into(),
        None if old.artifact != new.artifact => "its archives have changed".into(),
        None if old.needs != new.needs => "its dependencies have changed".into(),
        None if old.has_unread_sources()
            && old.content() == new.content()
            && !has_other_request =>
        {
            "the lock now records which parts of the kit its build uses".into()
        }
        None if new.folder().is_some() && old.content() == new.content() && !has_other_request => {
            "its folder needs other build tools".into()
        }
        None if old.library != new.library || old.build != new.build => {
            "its patches or build options have changed".into()
        }
        None if new.library.is_some() && old.license != new.license => {
            "its licence has changed".into()
        }
        None => "its manifest has changed".into(),
    }
}

fn of_settings(was: &Settings, is: &Settings) -> Vec<String> {
    let [before, after] =
        [was, is].map(|settings| toml::Table::try_from(settings).unwrap_or_default());
    let shown = |value: Option<&toml::Value>| value.map_or("unset".into(), ToString::to_string);
    let mut lines = Vec::new();
    for key in BTreeSet::from_iter(before.keys().chain(after.keys())) {
        let (old, new) = (before.get(key), after.get(key));
        if old != new {
            lines.push(format!("~ {key}: {} -> {}", shown(old), shown(new)));
        }
    }
    lines
}
