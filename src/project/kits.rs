//! Works out what each kit asks for, from the project's packages and settings and from the kit's changes to them.

use std::collections::BTreeMap;

use super::{Content, Project};
use crate::error::{Error, Result};
use crate::model::{Name, Request, Settings};
use crate::plan::{DEFAULT_KIT, KitRequest};
use crate::toml_file::TomlFile;

impl Project {
    /// Lists every kit, with what it inherits. Without packages, the top level only serves the named kits.
    pub fn kit_requests(&self) -> BTreeMap<Name, KitRequest> {
        let content = &self.content;
        let mut requests = BTreeMap::new();
        if !content.packages.is_empty() || content.kits.is_empty() {
            let request = content.request_of(&Settings::default());
            requests.insert(Name::known(DEFAULT_KIT), request);
        }
        for (name, own) in &content.kits {
            requests.insert(name.clone(), content.request_of(own));
        }
        requests
    }

    /// Returns the request of one kit, which is empty if the project has no such kit.
    pub fn kit_request(&self, kit: &Name) -> KitRequest {
        match self.content.kits.get(kit) {
            Some(own) => self.content.request_of(own),
            None => self.kit_requests().remove(kit).unwrap_or_default(),
        }
    }

    /// Refuses a `without` that takes away what one of the kit's libraries is built with.
    pub(super) fn check_left_out(&self, kit: &Name, request: &KitRequest) -> Result<()> {
        let Some(own) = self.content.kits.get(kit) else {
            return Ok(());
        };
        for (name, request) in &request.packages {
            let Some(library) = &request.library else {
                continue;
            };
            let seen = library.sees();
            if let Some(absent) = own.without.iter().find(|own| seen.contains_key(*own)) {
                let key = if library.after.contains(absent) {
                    "after"
                } else {
                    "needs"
                };
                let error = Error::new(format!("the kit `{kit}` cannot do without `{absent}`"))
                    .cause(format!("the library `{name}` has it under `{key}`"))
                    .hint(format!(
                        "leave `{name}` out too, or give it a line in the kit's `with` that does not name `{absent}`"
                    ))
                    .about(absent);
                let saved = self.saved_text.as_deref().unwrap_or_default();
                let file = TomlFile::new(&self.file.path, saved);
                return Err(file.locate_below(error, &[&["kits", kit, "without"]]));
            }
        }
        Ok(())
    }

    /// Lists the packages whose line in `[packages]` has been edited, each with a named kit that does not follow that line.
    pub fn edits_that_kits_miss(&self) -> Vec<(&Name, &Name)> {
        let (old, new) = (&self.saved_packages, &self.content.packages);
        let departed = old.keys().filter(|name| !new.contains_key(*name));
        let mut missed = Vec::new();
        for package in new.keys().chain(departed) {
            if old.get(package) == new.get(package) {
                continue;
            }
            for (kit, own) in &self.content.kits {
                let own_line = own.packages.as_ref().unwrap_or(&own.with).get(package);
                let has_own_say = own.packages.is_some() || own_line.is_some();
                if has_own_say && own_line != new.get(package) {
                    missed.push((package, kit));
                }
            }
        }
        missed
    }
}

impl Content {
    fn request_of(&self, own: &Settings) -> KitRequest {
        let mut base = self.settings.clone();
        if base.hosts.is_none() {
            base.hosts.clone_from(&self.hosts);
        }
        if let Some(from_source) = &mut base.from_source {
            from_source.retain(|name| !own.without.contains(name));
        }
        KitRequest {
            packages: self.packages_of(own),
            settings: own.clone().inheriting(&base).normalised(),
            inherits_packages: own.packages.is_none(),
            ..KitRequest::default()
        }
    }

    fn packages_of(&self, own: &Settings) -> BTreeMap<Name, Request> {
        let mut packages = own.packages.as_ref().unwrap_or(&self.packages).clone();
        packages.retain(|name, _| !own.without.contains(name));
        packages.extend(own.with.clone());
        packages
    }

    /// Refuses keys of kits that stand in the wrong table or contradict each other.
    pub(super) fn check_kits(&self, file: &TomlFile) -> Result<()> {
        if self.settings.packages.is_some() {
            return Err(file.locate(
                Error::new("`packages` is not a setting")
                    .about("settings")
                    .hint("make it a table of its own: `[packages]`"),
            ));
        }
        if let Some(key) = key_of_changes(&self.settings) {
            let error = Error::new(format!("`{key}` is not a setting"))
                .about(key)
                .hint("it changes the packages of a named kit, so it belongs under `[kits.NAME]`");
            return Err(file.locate_below(error, &[&["settings"]]));
        }
        for (name, own) in &self.kits {
            if *name == *DEFAULT_KIT {
                return Err(file.locate(
                    Error::new(format!("a kit cannot be named `{name}`"))
                        .about(name)
                        .hint("choose another name"),
                ));
            }
            self.check_changes(name, own, file)?;
        }
        Ok(())
    }

    fn check_changes(&self, kit: &Name, own: &Settings, file: &TomlFile) -> Result<()> {
        if let Some(key) = key_of_changes(own).filter(|_| own.packages.is_some()) {
            let error = Error::new(format!("the kit `{kit}` has both `packages` and `{key}`"))
                .cause(format!(
                    "`packages` replaces the project's packages, and `{key}` changes them"
                ))
                .about(key)
                .hint("keep one of the two");
            return Err(file.locate_below(error, &[&["kits", kit]]));
        }
        for name in own.without.iter() {
            let error = if own.with.contains_key(name) {
                Error::new(format!(
                    "the kit `{kit}` has `{name}` in both `with` and `without`"
                ))
                .hint("keep one of the two; a line in `with` replaces the project's by itself")
            } else if !self.packages.contains_key(name) {
                Error::new(format!("the kit `{kit}` cannot leave out `{name}`"))
                    .cause("`[packages]` has no such line")
                    .suggest(name, "project's packages", self.packages.keys())
                    .hint("correct the name, or take it out of `without`")
            } else {
                continue;
            };
            return Err(file.locate_below(error.about(name), &[&["kits", kit, "without"]]));
        }
        Ok(())
    }
}

/// Returns `with` or `without`, if the table has one of them.
fn key_of_changes(table: &Settings) -> Option<&'static str> {
    if !table.with.is_empty() {
        return Some("with");
    }
    (!table.without.is_empty()).then_some("without")
}
