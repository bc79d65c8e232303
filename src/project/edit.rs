//! Edits `kitpin.toml` in memory, keeping its comments and layout.

use serde::Serialize;
use toml_edit::{DocumentMut, Item, Table, TableLike, Value};

use super::{Project, parse};
use crate::error::{Error, Result};
use crate::model::{Name, Request};
use crate::plan::DEFAULT_KIT;

pub enum Change {
    Package(Name, Request),
    RemovePackage(Name),
    Setting(&'static str, Value),
    RemoveSetting(&'static str),
}

impl Change {
    pub fn setting(key: &'static str, value: &impl Serialize) -> Result<Self> {
        Ok(Self::Setting(key, to_value(value)?))
    }
}

fn to_value(value: &impl Serialize) -> Result<Value> {
    let unwritable =
        |why: &dyn ToString| Error::new("cannot write a value as TOML").cause(why.to_string());
    let mut text = String::new();
    value
        .serialize(toml::ser::ValueSerializer::new(&mut text))
        .map_err(|why| unwritable(&why))?;
    text.parse().map_err(|why| unwritable(&why))
}

impl Project {
    /// A change that makes no difference leaves the text alone.
    pub fn change(&mut self, kit: &Name, change: Change) -> Result<()> {
        let mut document = self.file.editable()?;
        let named = *kit != *DEFAULT_KIT;
        let (settings, packages): (&[&str], &[&str]) = if named {
            (&["kits", kit], &["kits", kit, "packages"])
        } else {
            (&["settings"], &["packages"])
        };
        // A kit's list replaces the project's, so a kit that inherited it gets a copy to change.
        if matches!(change, Change::Package(..) | Change::RemovePackage(_))
            && self
                .content
                .kits
                .get(kit)
                .is_some_and(|own| own.packages.is_none())
        {
            for (name, request) in &self.content.packages {
                set(table(&mut document, packages)?, name, to_value(request)?);
            }
        }
        match change {
            Change::Package(name, request) => {
                set_request(table(&mut document, packages)?, &name, &request)?
            }
            Change::RemovePackage(name) => remove(&mut document, packages, &name)?,
            Change::Setting(key, value) => set(table(&mut document, settings)?, key, value),
            Change::RemoveSetting(key) => remove(&mut document, settings, key)?,
        }
        let mut file = self.file.clone();
        file.text = document.to_string();
        let content = parse(&file)?;
        if content != self.content {
            (self.file, self.content) = (file, content);
        }
        Ok(())
    }
}

/// The key as the user spelt it.
fn spelling(table: &dyn TableLike, key: &str) -> String {
    table
        .iter()
        .map(|(found, _)| found)
        .find(|found| found.trim().eq_ignore_ascii_case(key))
        .unwrap_or(key)
        .to_owned()
}

fn table<'a>(document: &'a mut DocumentMut, path: &[&str]) -> Result<&'a mut dyn TableLike> {
    let mut current: &mut dyn TableLike = document.as_table_mut();
    for (depth, key) in path.iter().enumerate() {
        let new = || match (depth, *key) {
            (2, _) => Item::Value(toml_edit::InlineTable::new().into()),
            (_, key) => {
                let mut table = Table::new();
                table.set_implicit(depth == 0 && key == "kits");
                Item::Table(table)
            }
        };
        let key = spelling(current, key);
        if !current.contains_key(&key) {
            current.insert(&key, new());
        }
        current = current
            .get_mut(&key)
            .and_then(Item::as_table_like_mut)
            .ok_or_else(|| Error::new(format!("`{key}` is not a table")))?;
    }
    Ok(current)
}

fn set(table: &mut dyn TableLike, key: &str, mut value: Value) {
    match table
        .get_mut(&spelling(table, key))
        .and_then(Item::as_value_mut)
    {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            // Comments between a list's items move behind the new list.
            let inner: Vec<String> = old
                .clone()
                .decorated("", "")
                .to_string()
                .lines()
                .filter_map(|line| Some(format!(" #{}", line.split_once('#')?.1)))
                .collect();
            if old.is_array() && !inner.is_empty() {
                let suffix = old
                    .decor()
                    .suffix()
                    .and_then(|suffix| suffix.as_str())
                    .unwrap_or_default();
                value
                    .decor_mut()
                    .set_suffix(format!("{suffix}{}", inner.join("\n")));
            }
            *old = value;
        }
        None => {
            // In an inline table, the space before `}` belongs to the last value.
            if let Some(last) = table
                .iter_mut()
                .last()
                .and_then(|(_, item)| item.as_value_mut())
                && last.decor().suffix().and_then(|suffix| suffix.as_str()) == Some(" ")
            {
                last.decor_mut().set_suffix("");
            }
            value.decor_mut().clear();
            table.insert(key, Item::Value(value));
        }
    }
}

fn set_request(packages: &mut dyn TableLike, name: &Name, request: &Request) -> Result<()> {
    let value = to_value(request)?;
    let Some(own) = packages
        .get_mut(&spelling(packages, name))
        .and_then(Item::as_table_mut)
    else {
        set(packages, name, value);
        return Ok(());
    };
    // It is a table with a header of its own, and stays one.
    let mut new = value.as_inline_table().cloned().unwrap_or_default();
    if new.is_empty() {
        new.insert("version", value);
    }
    own.retain(|key, _| new.contains_key(key));
    for (key, value) in new {
        set(own, &key, value);
    }
    Ok(())
}

/// Takes out the key's own lines. The comments above it stay, which `toml_edit` would drop with the key.
fn remove(document: &mut DocumentMut, path: &[&str], key: &str) -> Result<()> {
    let parent = table(document, path)?;
    let key = spelling(parent, key);
    let above = parent
        .key(&key)
        .and_then(|key| key.leaf_decor().prefix()?.as_str())
        .unwrap_or_default()
        .to_owned();
    match parent
        .get_mut(&key)
        .filter(|item| item.is_value() && above.contains('#'))
    {
        None => {
            let header = parent
                .remove(&key)
                .and_then(|item| Some(item.as_table()?.decor().prefix()?.as_str()?.to_owned()));
            if let Some(comments) = header.filter(|text| text.contains('#')) {
                document.set_trailing(format!(
                    "{}{comments}",
                    document.trailing().as_str().unwrap_or_default()
                ));
            }
        }
        Some(item) => {
            const MARK: &str = "removed-by-kitpin";
            *item = toml_edit::value(MARK);
            let text: String = document
                .to_string()
                .split_inclusive('\n')
                .filter(|line| !line.contains(MARK))
                .collect();
            *document = text.parse().map_err(|error| {
                Error::new(format!("cannot take `{key}` out"))
                    .cause(error)
                    .hint("edit `kitpin.toml` by hand")
            })?;
        }
    }
    Ok(())
}
