//! Writes the `set(KITPIN_...)` lines of a toolchain file.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::error::{Error, Result};
use crate::host::slashed;
use crate::toolchain::quote::cmake_word;

/// This holds lists, by their names after `KITPIN_`.
#[derive(Default)]
pub struct Variables(BTreeMap<String, Vec<String>>);

impl Variables {
    pub fn set(&mut self, name: &str, value: impl ToString) {
        self.0.insert(name.to_owned(), vec![value.to_string()]);
    }

    pub fn set_switch(&mut self, name: &str, is_on: bool) {
        self.set(name, if is_on { "ON" } else { "OFF" });
    }

    pub fn set_unless_set(&mut self, name: &str, value: impl ToString) {
        if !self.0.contains_key(name) {
            self.set(name, value);
        }
    }

    pub fn add<T: ToString>(&mut self, name: &str, values: impl IntoIterator<Item = T>) {
        let list = self.0.entry(name.to_owned()).or_default();
        list.extend(values.into_iter().map(|value| value.to_string()));
    }

    pub fn add_paths(&mut self, name: &str, paths: impl IntoIterator<Item = PathBuf>) {
        self.add(name, paths.into_iter().map(|path| slashed(&path)));
    }

    pub fn get(&self, name: &str) -> &[String] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn render(&self) -> Result<String> {
        let mut text = String::new();
        for (name, values) in &self.0 {
            // A manifest's own value may be a list on purpose. Elsewhere a semicolon would split one item in two.
            if let Some(value) = values.iter().find(|value| value.contains(';'))
                && !name.starts_with("DEFAULT_")
            {
                return Err(Error::new(format!(
                    "CMake cannot carry the semicolon (`;`) in `{value}`"
                ))
                .about(value)
                .hint("write the value without it"));
            }
            text += &format!("set(KITPIN_{name} {})\n", cmake_word(&values.join(";")));
        }
        Ok(text)
    }
}
