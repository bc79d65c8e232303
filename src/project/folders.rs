//! Finds the folders from which a project's libraries are built on this machine.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{OWN_FOLDER, Project};
use crate::error::{Error, Result};
use crate::host::slashed_in;
use crate::host::{Observed, files::real_path};
use crate::kit::Output;
use crate::model::{Name, Platform, Recipe, Uses};
use crate::plan::{LibraryFolder, Lock, Plan};
use crate::toml_file::TomlFile;

const FILE: &str = "develop.toml";
const SCHEMA: u32 = 1;

/// This is what `kitpin develop` has recorded, for all of the project's kits.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub(super) struct WorkingCopies {
    /// A folder inside the project counts from there, so that the two can move together. An entry stays while the lock
    /// lacks its library, as it may on another branch.
    libraries: BTreeMap<Name, WorkingCopy>,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
struct WorkingCopy {
    path: String,
    /// These may be others than the locked sources need, as when only a release has `configure`.
    #[serde(default)]
    tools: Uses,
}

impl WorkingCopies {
    pub(super) fn read(project: &Path) -> Result<Self> {
        let Some(file) = TomlFile::read(&project.join(OWN_FOLDER).join(FILE))? else {
            return Ok(Self::default());
        };
        file.parse(SCHEMA).map_err(|error| {
            let path = file.path.display();
            error.hint(format!(
                "or delete `{path}`, which ends every `kitpin develop` of this project"
            ))
        })
    }
}

impl Project {
    /// Returns a kit's plan as this machine builds it, with the folders of its `path` libraries and its working copies.
    pub fn plan(&self, lock: &Lock, kit: &Name, host: Platform) -> Result<Plan> {
        let plan = lock.plan(kit, host)?;
        let mut folders = BTreeMap::new();
        for recipe in &plan.recipes {
            folders.extend(
                self.folder_of(recipe)?
                    .map(|own| (recipe.name.clone(), own)),
            );
        }
        plan.with_folders(folders)
    }

    fn folder_of(&self, recipe: &Recipe) -> Result<Option<LibraryFolder>> {
        let copy = self.working_copies.libraries.get(&recipe.name);
        let path = match (copy, recipe.folder()) {
            (Some(copy), _) if recipe.library.is_some() => self.dir.join(&copy.path),
            (_, Some(path)) => path.in_project(&self.dir),
            _ => return Ok(None),
        };
        Ok(Some(LibraryFolder {
            path: real_path(&path)?,
            project: self.dir.clone(),
            is_developed: copy.is_some(),
            tools: copy.map(|own| own.tools.clone()).unwrap_or_default(),
        }))
    }

    /// Lists the libraries that have a working copy.
    pub fn developed(&self) -> impl Iterator<Item = &Name> {
        self.working_copies.libraries.keys()
    }

    pub(super) fn working_copy_folders(&self) -> impl Iterator<Item = PathBuf> {
        let copies = self.working_copies.libraries.values();
        copies.map(|copy| self.dir.join(&copy.path))
    }

    /// Gives a library this working copy, or takes its own away.
    pub fn develop(&mut self, name: &Name, folder: Option<&PathBuf>) {
        let libraries = &mut self.working_copies.libraries;
        libraries.remove(name);
        if let Some(folder) = folder {
            let (path, tools) = (slashed_in(&self.dir, folder), Uses::new());
            libraries.insert(name.clone(), WorkingCopy { path, tools });
        }
    }

    /// Records the build tools that a library's working copy needs.
    pub fn set_tools_of_working_copy(&mut self, name: &Name, tools: Uses) {
        if let Some(copy) = self.working_copies.libraries.get_mut(name) {
            copy.tools = tools;
        }
    }

    pub(super) fn working_copies_output(&self) -> Result<Option<Output>> {
        if self.working_copies == self.saved_working_copies {
            return Ok(None);
        }
        let table = toml::to_string(&self.working_copies).map_err(std::io::Error::other)?;
        let text = format!(
            "# Written by `kitpin develop`, for this machine alone.\nschema = {SCHEMA}\n\n{table}"
        );
        let text = self.developed().next().map(|_| text);
        Ok(Some(Output::write_or_remove(
            self.dir.join(OWN_FOLDER).join(FILE),
            text,
        )))
    }
}

/// Refuses a path that cannot be the folder of a library's sources.
pub fn check_library_folder(folder: &Path, project: &Path) -> Result<()> {
    let shown = folder.display();
    if folder.observed().is_file() {
        return Err(Error::new(format!("`{shown}` is a file, not a folder"))
            .hint("name the folder of the library's sources; an archive must be unpacked, or named by its `url`"));
    }
    if !folder.observed().is_dir() {
        return Err(Error::new(format!("there is no folder `{shown}`"))
            .hint("put the library's sources there, or correct the path"));
    }
    if real_path(project)?.starts_with(real_path(folder)?) {
        return Err(
            Error::new(format!("the folder `{shown}` holds the project itself"))
                .cause("the project's own files would count as the library's sources")
                .hint("name a folder inside the project or beside it, which has the library alone"),
        );
    }
    Ok(())
}
