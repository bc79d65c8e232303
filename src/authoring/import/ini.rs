//! Reads an INI file as Python's `configparser` does with rbuild's settings: `[default]` is the section from which
//! the others inherit, an empty line or a comment ends a value, and `${key}` and `${section:key}` are replaced.

use std::collections::BTreeMap;

use crate::error::{Error, Result};
use crate::secret::masked;

pub const DEFAULT_SECTION: &str = "default";
/// As in Python.
const DEEPEST_REFERENCE: usize = 10;
/// For all that one value expands to.
const MOST_EXPANDED_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Ini {
    pub sections: BTreeMap<String, Section>,
}

#[derive(Default)]
pub struct Section {
    /// Of its header.
    pub line: usize,
    /// By their keys, which are in lower case.
    pub values: BTreeMap<String, Value>,
}

/// The lines of a value, each with its number in the file. The first is what follows the key, and may be empty.
pub type Value = Vec<(usize, String)>;

impl Ini {
    pub fn parse(text: &str) -> Result<Self> {
        let mut ini = Self::default();
        let mut section_name = None;
        // The key whose value may go on, and the indentation of its line.
        let mut open: Option<(String, usize)> = None;
        for (index, line) in text.replace("\r\n", "\n").split(['\n', '\r']).enumerate() {
            let (number, content) = (index + 1, line.trim());
            let wrong = |what: &str| {
                Error::new(format!("line {number}, `{:.100}`, {what}", masked(content)))
            };
            if content.is_empty() || content.starts_with(['#', ';']) {
                open = None;
                continue;
            }
            let indentation = line.chars().take_while(|c| c.is_whitespace()).count();
            let continued = open.as_ref().filter(|(_, own)| indentation > *own);
            if let (None, Some(name)) = (continued, header(content)) {
                if name != DEFAULT_SECTION && ini.sections.contains_key(name) {
                    return Err(wrong("starts a section for the second time").hint("merge the two"));
                }
                ini.sections.entry(name.into()).or_default().line = number;
                (section_name, open) = (Some(name), None);
                continue;
            }
            let Some(section) = section_name.and_then(|name| ini.sections.get_mut(name)) else {
                return Err(
                    wrong("stands before the first section").hint("write `[main]` above it")
                );
            };
            if let Some((key, _)) = continued {
                section
                    .values
                    .entry(key.clone())
                    .or_default()
                    .push((number, content.into()));
                continue;
            }
            let Some((key, first)) = content
                .split_once(['=', ':'])
                .filter(|(key, _)| !key.is_empty())
            else {
                return Err(
                    wrong("is neither `KEY = VALUE` nor a part of the value above").hint(
                        "indent a value's further lines, with no empty line or comment among them",
                    ),
                );
            };
            let key = key.trim().to_lowercase();
            if section
                .values
                .insert(key.clone(), vec![(number, first.trim().into())])
                .is_some()
            {
                return Err(
                    wrong("sets a key for the second time in its section").hint("merge the two")
                );
            }
            open = Some((key, indentation));
        }
        Ok(ini)
    }

    /// Gives a key a value in every section that has none for it.
    pub fn set_default(&mut self, key: &str, text: &str) {
        let defaults = self.sections.entry(DEFAULT_SECTION.into()).or_default();
        defaults
            .values
            .entry(key.into())
            .or_insert_with(|| vec![(0, text.into())]);
    }

    /// A section's values with those that it inherits, as they are written.
    pub fn values(&self, section: &str) -> BTreeMap<&str, &Value> {
        let sections = [DEFAULT_SECTION, section]
            .into_iter()
            .filter_map(|name| self.sections.get(name));
        sections
            .flat_map(|own| &own.values)
            .map(|(key, value)| (key.as_str(), value))
            .collect()
    }

    /// The lines of a value that are not empty, with their references replaced.
    pub fn lines(&self, section: &str, key: &str) -> Result<Value> {
        let (mut lines, mut budget) = (Vec::new(), MOST_EXPANDED_BYTES);
        for (number, text) in self.get(section, key).into_iter().flatten() {
            let expanded = self
                .expand(section, text, 1, &mut budget)
                .map_err(|error| {
                    error.context(format!(
                        "cannot expand line {number}, `{:.100}`",
                        masked(text)
                    ))
                })?;
            let parts = expanded
                .lines()
                .map(str::trim)
                .filter(|part| !part.is_empty());
            lines.extend(parts.map(|part| (*number, part.to_owned())));
        }
        Ok(lines)
    }

    fn get(&self, section: &str, key: &str) -> Option<&Value> {
        let own = self.sections.get(section)?.values.get(key);
        own.or_else(|| self.sections.get(DEFAULT_SECTION)?.values.get(key))
    }

    fn expand(
        &self,
        section: &str,
        mut text: &str,
        depth: usize,
        budget: &mut usize,
    ) -> Result<String> {
        *budget = budget.checked_sub(text.len() + 1).ok_or_else(|| {
            Error::new("its value is larger than the limit of 1 MiB")
                .hint("check that this is the right file")
        })?;
        let mut expanded = String::new();
        while let Some((before, after)) = text.split_once('$') {
            if depth > DEEPEST_REFERENCE {
                return Err(Error::new(format!(
                    "its references go more than {DEEPEST_REFERENCE} deep"
                ))
                .hint("check that no value refers to itself"));
            }
            expanded += before;
            if let Some(rest) = after.strip_prefix('$') {
                expanded.push('$');
                text = rest;
                continue;
            }
            let Some((reference, rest)) = after
                .strip_prefix('{')
                .and_then(|inner| inner.split_once('}'))
            else {
                return Err(
                    Error::new("a `$` starts no `${KEY}`").hint("write `$$` for a dollar sign")
                );
            };
            let (owner, key) = reference.split_once(':').unwrap_or((section, reference));
            let Some(value) = self.get(owner, &key.to_lowercase()) else {
                return Err(Error::new(format!("`${{{reference}}}` names nothing"))
                    .hint(format!("set `{key}` under `[{owner}]`")));
            };
            for (index, (_, line)) in value.iter().enumerate() {
                expanded += if index > 0 { "\n" } else { "" };
                expanded += &self.expand(owner, line, depth + 1, budget)?;
            }
            text = rest;
        }
        Ok(expanded + text)
    }
}

/// The name in `[name]`. Python ignores what follows the last bracket.
fn header(line: &str) -> Option<&str> {
    let (name, _) = line.strip_prefix('[')?.rsplit_once(']')?;
    Some(name).filter(|name| !name.is_empty())
}
