//! kitpin 0.1 let some addresses with a secret into a lock. Such a lock opens without those packages, which are then
//! locked again under the addresses that the project gives them now. All its other pins stay.

use std::collections::BTreeSet;

use toml_edit::{DocumentMut, Item, Table};

use crate::secret::secret_part;
use crate::toml_file::TomlFile;

/// Returns `None` if the lock has no such address.
pub(super) fn without_secret_addresses(lock: &TomlFile) -> Option<TomlFile> {
    let mut document: DocumentMut = lock.editable().ok()?;
    let recipes = document.get_mut("recipes")?.as_table_mut()?;
    let mut dropped = BTreeSet::new();
    recipes.retain(|label, recipe| {
        let artifacts = recipe.get("artifact").and_then(Item::as_array_of_tables);
        let is_safe = !artifacts
            .into_iter()
            .flatten()
            .any(|artifact| has_secret(artifact.get("url")));
        dropped.extend((!is_safe).then(|| label.to_owned()));
        is_safe
    });
    if dropped.is_empty() {
        return None;
    }
    for kit in tables_in(document.get_mut("kits")) {
        if let Some(packages) = kit.get_mut("packages").and_then(Item::as_table_mut) {
            packages.retain(|_, request| !has_secret(request.get("url")));
        }
        for labels in tables_in(kit.get_mut("hosts")) {
            labels.retain(|_, label| !label.as_str().is_some_and(|label| dropped.contains(label)));
        }
    }
    Some(TomlFile::new(&lock.path, &document.to_string()))
}

fn tables_in(parent: Option<&mut Item>) -> impl Iterator<Item = &mut Table> {
    let children = parent
        .and_then(Item::as_table_mut)
        .into_iter()
        .flat_map(Table::iter_mut);
    children.filter_map(|(_, child)| child.as_table_mut())
}

/// The value is one address, or a list of them.
fn has_secret(value: Option<&Item>) -> bool {
    let list = value.and_then(Item::as_array).into_iter().flatten();
    let mut addresses = list
        .filter_map(|item| item.as_str())
        .chain(value.and_then(Item::as_str));
    addresses.any(|address| address.parse().is_ok_and(|url| secret_part(&url).is_some()))
}
