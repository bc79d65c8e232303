//! Tracks the licence terms that must be accepted before anything is downloaded.

use std::collections::BTreeSet;

use crate::error::{Error, Result, join_with};
use crate::manifest::Catalog;
use crate::model::{Licence, Name, Recipe};
use crate::store::Store;

/// Lists the licences of these recipes that the user has not accepted. The built-in catalog is asked by digest too, so
/// that a project's own manifest or lock cannot shed one.
pub fn open_licences<'a>(
    store: &Store,
    recipes: impl IntoIterator<Item = &'a Recipe>,
) -> Result<Vec<Licence>> {
    let mut licences = BTreeSet::new();
    let mut digests = Vec::new();
    for recipe in recipes {
        licences.extend(recipe.accept.iter().cloned());
        digests.extend(recipe.known_digests());
    }
    if !digests.is_empty() {
        licences.extend(Catalog::licences_of(&digests)?);
    }
    let mut open = Vec::new();
    for licence in licences {
        if !accepted_addresses(store, &licence.name)?.contains(&licence.url) {
            open.push(licence);
        }
    }
    Ok(open)
}

/// An acceptance counts by the address of the terms, because any project can give other terms the same name.
fn accepted_addresses(store: &Store, name: &Name) -> Result<BTreeSet<String>> {
    match store.accepted(name)? {
        None => Ok(BTreeSet::new()),
        Some(record) => record
            .addresses
            .map_or_else(|| built_in_addresses(name), Ok),
    }
}

/// Remembers the `open` licences for every later install. A name that none of them has means the built-in catalog's
/// licence.
pub fn accept_licences(store: &Store, open: &[Licence], named: &[Name]) -> Result<()> {
    for name in BTreeSet::from_iter(open.iter().map(|licence| &licence.name).chain(named)) {
        let own = open.iter().filter(|licence| licence.name == *name);
        let mut new = BTreeSet::from_iter(own.map(|licence| licence.url.clone()));
        let old = accepted_addresses(store, name)?;
        if new.is_empty() && old.is_empty() {
            new = built_in_addresses(name)?;
        }
        if !new.is_subset(&old) {
            store.accept(name, &old | &new)?;
        }
    }
    Ok(())
}

fn built_in_addresses(name: &Name) -> Result<BTreeSet<String>> {
    let manifests = Catalog::with_licences()?.into_iter();
    let licences = manifests.flat_map(|manifest| manifest.accept);
    let own = licences.filter(|licence| licence.name == *name);
    Ok(own.map(|licence| licence.url).collect())
}

/// Returns an error if any of the `open` licences is not among the `accepted` names.
pub fn not_accepted(open: &[Licence], accepted: &[Name]) -> Option<Error> {
    let mut error = Error::new("nothing is downloaded before you accept these licences");
    let mut names = BTreeSet::new();
    for licence in open.iter().filter(|own| !accepted.contains(&own.name)) {
        error = error.cause(format!("{}: {}", licence.title, licence.url));
        names.insert(&licence.name);
    }
    if names.is_empty() {
        return None;
    }
    let names = join_with(names, ",");
    Some(error.hint(format!(
        "read them, then add `--accept-license {names}`; `--yes` does not accept them"
    )))
}
