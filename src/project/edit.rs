//! Edits `kitpin.toml` in memory, keeping its comments and layout.

use serde::Serialize;
use toml_edit::{DocumentMut, Item, Table, TableLike, Value};

use super::{FILE, Project, parse};
use crate::error::{Error, Result};
use crate::model::{Name, Request, Settings};
use crate::plan::DEFAULT_KIT;
use crate::toml_file::TomlFile;

pub enum Change {
    /// A kit that inherits this very request goes on inheriting it.
    Package(Name, Request),
    /// The kit gets a line of its own, so that it keeps this request when the project's changes.
    OwnPackage(Name, Request),
    /// This takes a package out of the kit's `without`.
    InheritPackage(Name),
    RemovePackage(Name),
    Setting(&'static str, Value),
    RemoveSetting(&'static str),
    /// This adds a named kit's table, with which it inherits everything.
    Kit,
    RemoveKit,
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
        let named = *kit != *DEFAULT_KIT;
        let own = self.content.kits.get(kit);
        let inheriting = own.filter(|own| own.packages.is_none());
        let (settings, packages): (&[&str], &[&str]) = match inheriting {
            Some(_) => (&["kits", kit], &["kits", kit, "with"]),
            None if named => (&["kits", kit], &["kits", kit, "packages"]),
            None => (&["settings"], &["packages"]),
        };
        let mut draft = Draft::of(&self.file)?;
        match change {
            Change::Package(name, request)
                if inheriting.is_some_and(|own| !own.with.contains_key(&name))
                    && self.content.packages.get(&name) == Some(&request) =>
            {
                draft.stop_leaving_out(kit, own, &name)?;
            }
            Change::Package(name, request) | Change::OwnPackage(name, request) => {
                draft.stop_leaving_out(kit, own, &name)?;
                draft.set(packages, &name, to_value(&request)?)?;
            }
            Change::InheritPackage(name) => draft.stop_leaving_out(kit, own, &name)?,
            Change::RemovePackage(name) => match inheriting {
                Some(own) => {
                    let is_inherited = self.content.packages.contains_key(&name);
                    draft.leave_out(kit, own, &name, is_inherited)?;
                }
                None => {
                    draft.remove(packages, &name)?;
                    // A `without` may name only what the project has.
                    for (other, own) in self.content.kits.iter().filter(|_| !named) {
                        draft.stop_leaving_out(other, Some(own), &name)?;
                    }
                }
            },
            Change::Setting(key, value) => draft.set(settings, key, value)?,
            Change::RemoveSetting(key) => draft.remove(settings, key)?,
            Change::Kit => _ = table(&mut draft.document, settings)?,
            Change::RemoveKit => draft.remove(&["kits"], kit)?,
        }
        let mut file = self.file.clone();
        file.text = draft.document.to_string();
        draft.check(&file.text)?;
        let content = parse(&file)?;
        if content != self.content {
            (self.file, self.content) = (file, content);
        }
        Ok(())
    }
}

/// Each change is made twice: to the text, and to its bare values, against which the text is then read back.
struct Draft {
    document: DocumentMut,
    meant: toml::Table,
}

impl Draft {
    fn of(file: &TomlFile) -> Result<Self> {
        Ok(Self {
            document: file.editable()?,
            meant: values(&file.text).ok_or_else(cannot_edit)?,
        })
    }

    fn set(&mut self, path: &[&str], key: &str, value: Value) -> Result<()> {
        let bare = values(&format!("value = {value}")).and_then(|mut table| table.remove("value"));
        let meant = bare_table(&mut self.meant, path)?;
        let key = spelling(meant.keys().map(String::as_str), key);
        let mut bare = bare.ok_or_else(cannot_edit)?;
        // A table with a header of its own stays one.
        let is_table = table(&mut self.document, path)?
            .get(&key)
            .is_some_and(Item::is_table);
        if is_table && !bare.is_table() {
            bare = toml::Table::from_iter([("version".into(), bare)]).into();
        }
        meant.insert(key.clone(), bare);
        set_request(table(&mut self.document, path)?, &key, value);
        Ok(())
    }

    /// The comments above the key stay, which `toml_edit` would drop with it.
    fn remove(&mut self, path: &[&str], key: &str) -> Result<()> {
        let meant = bare_table(&mut self.meant, path)?;
        let key = spelling(meant.keys().map(String::as_str), key);
        meant.remove(&key);
        let mut copy = self.document.clone();
        match without_own_line(&mut copy, path, &key)? {
            Some(document) if self.check(&document.to_string()).is_ok() => self.document = document,
            _ => remove(&mut self.document, path, &key)?,
        }
        Ok(())
    }

    /// Takes a package out of a kit that inherits the project's. `own` is the kit's table.
    fn leave_out(
        &mut self,
        kit: &Name,
        own: &Settings,
        name: &Name,
        is_inherited: bool,
    ) -> Result<()> {
        match (own.with.contains_key(name), own.with.len()) {
            (true, 1) => self.remove(&["kits", kit], "with")?,
            (true, _) => self.remove(&["kits", kit, "with"], name)?,
            (false, _) => {}
        }
        if !is_inherited || own.without.contains(name) {
            return Ok(());
        }
        let without = Vec::from_iter(own.without.iter().chain([name]));
        self.set(&["kits", kit], "without", to_value(&without)?)
    }

    /// Takes a package out of the kit's `without`, if it is there.
    fn stop_leaving_out(&mut self, kit: &Name, own: Option<&Settings>, name: &Name) -> Result<()> {
        let Some(own) = own.filter(|own| own.without.contains(name)) else {
            return Ok(());
        };
        let rest = Vec::from_iter(own.without.iter().filter(|other| *other != name));
        if rest.is_empty() {
            self.remove(&["kits", kit], "without")
        } else {
            self.set(&["kits", kit], "without", to_value(&rest)?)
        }
    }

    fn check(&self, text: &str) -> Result<()> {
        let found = values(text).map(without_empty_tables);
        if found == Some(without_empty_tables(self.meant.clone())) {
            return Ok(());
        }
        Err(cannot_edit())
    }
}

fn cannot_edit() -> Error {
    Error::new(format!(
        "cannot make this change to `{FILE}` as it is laid out"
    ))
    .cause("the new text would mean something else")
    .hint("edit the file by hand, then run `kitpin install`")
}

fn values(text: &str) -> Option<toml::Table> {
    text.parse().ok()
}

/// A table that only dotted keys have made goes with the last of them.
fn without_empty_tables(table: toml::Table) -> toml::Table {
    let mut kept = toml::Table::new();
    for (key, value) in table {
        match value {
            toml::Value::Table(inner) => {
                let inner = without_empty_tables(inner);
                if !inner.is_empty() {
                    kept.insert(key, inner.into());
                }
            }
            other => _ = kept.insert(key, other),
        }
    }
    kept
}

/// Returns the table at `path` among the bare values.
fn bare_table<'a>(top: &'a mut toml::Table, path: &[&str]) -> Result<&'a mut toml::Table> {
    let mut current = top;
    for key in path {
        let key = spelling(current.keys().map(String::as_str), key);
        let value = current.entry(&key).or_insert(toml::Table::new().into());
        current = value.as_table_mut().ok_or_else(cannot_edit)?;
    }
    Ok(current)
}

/// Returns the key as the user spelt it.
fn spelling<'a>(mut keys: impl Iterator<Item = &'a str>, key: &str) -> String {
    let found = keys.find(|found| found.trim().eq_ignore_ascii_case(key));
    found.unwrap_or(key).to_owned()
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
        let key = spelling(current.iter().map(|(key, _)| key), key);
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
    match table.get_mut(key).and_then(Item::as_value_mut) {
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

fn set_request(packages: &mut dyn TableLike, name: &str, value: Value) {
    let Some(own) = packages.get_mut(name).and_then(Item::as_table_mut) else {
        return set(packages, name, value);
    };
    let mut new = value.as_inline_table().cloned().unwrap_or_default();
    if new.is_empty() {
        new.insert("version", value);
    }
    own.retain(|key, _| new.contains_key(key));
    for (key, value) in new {
        set(own, &key, value);
    }
}

/// Returns `None` if the key is a table, or no comment stands above it. Its line may hold other keys too.
fn without_own_line(
    document: &mut DocumentMut,
    path: &[&str],
    key: &str,
) -> Result<Option<DocumentMut>> {
    const MARK: &str = "removed-by-kitpin";
    let parent = table(document, path)?;
    let has_comment = comments_above(parent, key).is_some();
    let Some(item) = parent
        .get_mut(key)
        .filter(|item| item.is_value() && has_comment)
    else {
        return Ok(None);
    };
    *item = toml_edit::value(MARK);
    let text = document.to_string();
    let lines = text
        .split_inclusive('\n')
        .filter(|line| !line.contains(MARK));
    Ok(String::from_iter(lines).parse().ok())
}

/// The comments above the key move to the end of the file.
fn remove(document: &mut DocumentMut, path: &[&str], key: &str) -> Result<()> {
    let parent = table(document, path)?;
    let comments = comments_above(parent, key);
    parent.remove(key);
    if let Some(comments) = comments {
        let old = document.trailing().as_str().unwrap_or_default();
        document.set_trailing(format!("{old}{}\n", comments.trim_end()));
    }
    Ok(())
}

fn comments_above(parent: &dyn TableLike, key: &str) -> Option<String> {
    let decor = match parent.get(key)?.as_table() {
        Some(own) => own.decor(),
        None => parent.key(key)?.leaf_decor(),
    };
    let text = decor.prefix()?.as_str()?;
    text.contains('#').then(|| text.to_owned())
}
