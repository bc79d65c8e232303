//! Works out the variables that activate a kit for builds without CMake.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Serialize;

use super::active_record::{self, ActiveRecord};
use super::{compilers, pkg_config};
use crate::error::{Error, Result};
use crate::host::{self, Observed, process};
use crate::model::fields::{self, Fields};
use crate::toolchain::entry_points::{HIP_COMPILER, programs_folder, usual_compilers_folder};
use crate::toolchain::variables::{GPU_VARIABLES, MISLEADING_VARIABLES};
use crate::toolchain::{Facts, TOOLCHAIN_FILE, Toolchain};

const SEARCH_PATHS: [&str; 2] = ["PATH", "PKG_CONFIG_PATH"];

#[derive(Clone, Debug, Default, Serialize)]
pub struct Environment {
    pub set: BTreeMap<String, String>,
    /// This process has these variables, which would lead the kit's programs astray or are an earlier kit's.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unset: Vec<String>,
    /// These folders go first in a search path.
    pub prepend: BTreeMap<&'static str, Vec<String>>,
    /// An earlier kit has put these folders into a search path of this process.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub remove: BTreeMap<&'static str, Vec<PathBuf>>,
}

impl Environment {
    /// `folder` holds the kit's toolchain file.
    pub fn of(facts: &Facts, toolchain: &Toolchain, folder: &Path) -> Self {
        let mut environment = Self::default();
        environment.set_text(
            "CMAKE_TOOLCHAIN_FILE",
            &folder.join(TOOLCHAIN_FILE).to_string_lossy(),
        );
        environment.set_text("KITPIN_KIT_ID", &facts.id);
        environment.set_text("KITPIN_CODE_ID", &facts.code_key());
        environment.set.extend(toolchain.variables.clone());
        if !toolchain.gpus.is_empty() {
            for (name, separator) in GPU_VARIABLES {
                environment.set_text(name, &toolchain.gpus.join(separator));
            }
            let is_set = |name: &&str| host::var_os(name).is_some();
            let misleading = MISLEADING_VARIABLES.into_iter().filter(is_set);
            environment.unset = misleading.map(String::from).collect();
        }
        if let Some(program) = toolchain.entry_point(folder, HIP_COMPILER) {
            environment.set_text("HIPCXX", &compilers::as_command(&program));
        }
        environment.add_folder("PATH", &programs_folder(folder));
        environment.add_folder("PATH", &usual_compilers_folder(folder));
        for prefix in &facts.prefixes {
            for (name, value) in &prefix.layout.env {
                environment.set_text(name, &prefix.expand(value));
            }
        }
        for programs in facts.path_folders() {
            environment.add_folder("PATH", &programs);
        }
        for files in pkg_config::search_path(facts, folder) {
            environment.add_folder("PKG_CONFIG_PATH", &files);
        }
        environment
    }

    /// Takes out what an earlier activation has added to this process and this kit lacks, and records what this one adds.
    /// What the user had before is never recorded, so it stays: `/usr/bin` is such a folder, with the distribution's ROCm.
    pub fn replace_active_kit(&mut self) -> Result<()> {
        let (earlier, mut record) = (ActiveRecord::of_this_process()?, ActiveRecord::default());
        for (name, value) in std::env::vars_os() {
            let name = name.to_string_lossy().into_owned();
            if earlier.has(&name, value)
                && !self.set.contains_key(&name)
                && !SEARCH_PATHS.contains(&&*name)
            {
                self.unset.push(name);
            }
        }
        for (name, value) in &self.set {
            if earlier.has(name, value) || std::env::var_os(name).is_none_or(|own| own != **value) {
                record.add(name, value);
            }
        }
        for name in SEARCH_PATHS {
            let (own, present) = (self.folders(name), process::folders_in(name));
            let (mut earlier_kits, users): (Vec<_>, Vec<_>) =
                (present.into_iter()).partition(|folder| earlier.has(name, folder));
            for folder in own.iter().filter(|folder| !users.contains(folder)) {
                record.add(name, folder);
            }
            earlier_kits.retain(|folder| !own.contains(folder));
            if own.is_empty() && users.is_empty() && !earlier_kits.is_empty() {
                self.unset.push(name.into());
            } else if !earlier_kits.is_empty() {
                self.remove.insert(name, earlier_kits);
            }
        }
        self.set_text(active_record::VARIABLE, &record.text());
        Ok(())
    }

    /// Returns the variables in the form that a stamp holds, which is from before `replace_active_kit`.
    pub fn encode(&self) -> Vec<u8> {
        let list = |texts: &mut dyn Iterator<Item = &String>| {
            fields::join(&Vec::from_iter(texts.map(String::as_bytes)))
        };
        let mut lists = vec![
            list(&mut self.set.iter().flat_map(|(name, value)| [name, value])),
            list(&mut self.unset.iter()),
        ];
        for name in SEARCH_PATHS {
            lists.push(list(&mut self.prepend.get(name).into_iter().flatten()));
        }
        fields::join(&Vec::from_iter(lists.iter().map(Vec::as_slice)))
    }

    pub fn decode(encoded: &[u8]) -> Option<Self> {
        let text = |field| String::from_utf8_lossy(field).into_owned();
        let mut lists = Fields(encoded).map(|list| Vec::from_iter(Fields(list).map(text)));
        let mut environment = Self::default();
        for [name, value] in lists.next()?.as_chunks().0 {
            environment.set_text(name, value);
        }
        environment.unset = lists.next()?;
        for name in SEARCH_PATHS {
            let folders = lists.next()?;
            if !folders.is_empty() {
                environment.prepend.insert(name, folders);
            }
        }
        Some(environment)
    }

    fn set_text(&mut self, name: &str, value: &str) {
        self.set.insert(name.to_owned(), value.to_owned());
    }

    fn add_folder(&mut self, search_path: &'static str, folder: &Path) {
        // A project's path may hold the separator of a search path.
        if folder.observed().is_dir() && std::env::join_paths([folder]).is_ok() {
            self.prepend
                .entry(search_path)
                .or_default()
                .push(folder.to_string_lossy().into_owned());
        }
    }

    /// Returns the kit's own part of a search path.
    pub fn folders(&self, name: &str) -> Vec<PathBuf> {
        self.prepend
            .get(name)
            .into_iter()
            .flatten()
            .map(PathBuf::from)
            .collect()
    }

    /// Returns a search path as it is in this process, with the kit's folders moved to its front and an earlier kit's left out.
    pub fn search_path(&self, name: &str) -> Result<OsString> {
        let own = self.folders(name);
        let mut others = process::folders_in(name);
        let earlier_kits = self.remove.get(name).map_or(&[][..], Vec::as_slice);
        others.retain(|folder| !own.contains(folder) && !earlier_kits.contains(folder));
        std::env::join_paths(own.iter().cloned().chain(others))
            .map_err(|error| Error::new(format!("cannot extend `{name}`")).cause(error))
    }

    pub fn apply(&self, command: &mut Command) -> Result<()> {
        for name in &self.unset {
            command.env_remove(name);
        }
        command.envs(&self.set);
        for name in self.prepend.keys().chain(self.remove.keys()) {
            command.env(name, self.search_path(name)?);
        }
        Ok(())
    }
}
