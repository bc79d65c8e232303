//! Reads the sides of a merged text table by table, so that one damaged recipe does not hide the others.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use toml::{Table, Value};

use super::markers::Quoting;
use crate::error::{Kind, Result};
use crate::model::{Name, Recipe};
use crate::plan::{self, Lock, LockedKit, Merge, MergeSide};
use crate::toml_file::TomlFile;

/// This is what one side's text holds.
struct Content {
    /// It has only the recipes that are whole.
    lock: Lock,
    /// The text has at least one table of each of these recipes.
    labels: BTreeSet<String>,
}

/// Returns `None` if the kits of a side cannot be read.
pub fn read(path: &Path, base: Option<&str>, sides: &[(String, String)]) -> Result<Option<Merge>> {
    let mut contents = Vec::new();
    for (_, text) in sides {
        match Content::read(path, text)? {
            Some(content) => contents.push(content),
            None => return Ok(None),
        }
    }
    let base = base
        .map(|text| Content::read(path, text))
        .transpose()?
        .flatten();
    // A label ends in its recipe's hash, so a recipe that is whole on one side serves all.
    let all = contents.iter().chain(&base);
    let recipes = BTreeMap::from_iter(all.flat_map(|own| own.lock.recipes.clone()));
    let side = |name: &str, mut content: Content| {
        content.lock.recipes.clone_from(&recipes);
        MergeSide {
            name: name.to_owned(),
            damaged: content.damaged(),
            lock: content.lock,
        }
    };
    Ok(Some(Merge {
        base: base.map(|content| side("", content)),
        sides: (sides.iter().zip(contents))
            .map(|((name, _), content)| side(name, content))
            .collect(),
    }))
}

impl Content {
    fn read(path: &Path, text: &str) -> Result<Option<Self>> {
        let mut rest = Table::new();
        // Two branches that add one recipe can leave two copies of it.
        let mut copies: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for table in split(text) {
            if let Some((label, is_first)) = recipe_of(&table) {
                let own = copies.entry(label).or_default();
                match own.last_mut().filter(|_| !is_first) {
                    Some(copy) => *copy += &table,
                    None => own.push(table),
                }
                continue;
            }
            match TomlFile::new(path, &table).parse(plan::SCHEMA) {
                Ok(table) => join(&mut rest, table),
                Err(error) if error.kind() == Kind::NewerFormat => return Err(error),
                Err(_) => return Ok(None),
            }
        }
        let Ok(mut lock) = toml::from_str::<Lock>(&rest.to_string()) else {
            return Ok(None);
        };
        for (label, own) in &copies {
            let whole = own.iter().find_map(|copy| whole_recipe(label, copy));
            lock.recipes
                .extend(whole.map(|recipe| (label.clone(), recipe)));
        }
        let labels = copies.into_keys().collect();
        Ok(Some(Self { lock, labels }))
    }

    /// Lists the recipes that this side names and has only parts of. One that the other side has replaced is not among
    /// them. That shows in tables of its successor, which git puts here only where this side has changed nothing.
    fn damaged(&self) -> BTreeSet<String> {
        let all = self.lock.kits.values().flat_map(pins_of);
        let named = BTreeSet::from_iter(all.map(|(_, label)| label));
        let mut damaged = BTreeSet::new();
        for (name, label) in self.lock.kits.values().flat_map(pins_of) {
            // Another host's recipe of the same release is no successor, and neither is one that only other kits have.
            let is_successor = |other: &String| {
                let has_both = |kit: &LockedKit| {
                    [label, other]
                        .iter()
                        .all(|wanted| pins_of(kit).any(|(_, own)| own == *wanted))
                };
                let [own_release, release] =
                    [label, other].map(|own| own.rsplit_once('-').map(|parts| parts.0));
                self.lock
                    .recipes
                    .get(other)
                    .is_some_and(|own| own.name == *name)
                    && (!named.contains(other)
                        || own_release != release && self.lock.kits.values().any(has_both))
            };
            if !self.lock.recipes.contains_key(label)
                && self.labels.contains(label)
                && !self.labels.iter().any(is_successor)
            {
                damaged.insert(label.clone());
            }
        }
        damaged
    }
}

/// Lists each package with its label, for every host.
fn pins_of(kit: &LockedKit) -> impl Iterator<Item = (&Name, &String)> {
    kit.hosts.values().flatten()
}

/// Cuts the text ahead of each table's header.
fn split(text: &str) -> Vec<String> {
    let mut tables: Vec<String> = Vec::new();
    let mut quoting = Quoting::Outside;
    for line in text.split_inclusive('\n') {
        let is_header = quoting == Quoting::Outside && line.starts_with('[');
        match tables.last_mut().filter(|_| !is_header) {
            Some(table) => *table += line,
            None => tables.push(line.to_owned()),
        }
        quoting = quoting.after(line);
    }
    tables
}

/// Returns the label of the recipe to which a table belongs, and whether it is that recipe's first table.
fn recipe_of(table: &str) -> Option<(String, bool)> {
    let header: Table = table.lines().next()?.parse().ok()?;
    let (label, below) = header.get("recipes")?.as_table()?.iter().next()?;
    Some((label.clone(), below.as_table().is_some_and(Table::is_empty)))
}

fn whole_recipe(label: &str, text: &str) -> Option<Recipe> {
    let mut top: BTreeMap<String, BTreeMap<String, Recipe>> = toml::from_str(text).ok()?;
    let recipe = top.get_mut("recipes")?.remove(label)?;
    Lock::validate_recipe(label, &recipe).ok().map(|()| recipe)
}

fn join(into: &mut Table, table: Table) {
    for (key, value) in table {
        match (into.get_mut(&key), value) {
            (Some(Value::Table(old)), Value::Table(new)) => join(old, new),
            (_, value) => drop(into.insert(key, value)),
        }
    }
}
