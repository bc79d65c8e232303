//! Says which of a kit's libraries are built from folders on this machine. The lock knows only their `path`.

use std::collections::BTreeMap;

use super::kit_plan::Plan;
use super::library_folder::LibraryFolder;
use super::request::KitRequest;
use crate::error::Result;
use crate::model::{Builder, Name, Use};

impl Plan {
    /// Returns the plan in which these libraries are built from their folders.
    ///
    /// Any edit can make such a library use another part of the kit, and its prefix is to keep its path. So it sees all.
    pub fn with_folders(self, folders: BTreeMap<Name, LibraryFolder>) -> Result<Self> {
        if folders.is_empty() {
            return Ok(self);
        }
        let mut recipes = self.recipes.clone();
        for recipe in &mut recipes {
            if let Some((library, folder)) = recipe.library.as_mut().zip(folders.get(&recipe.name))
            {
                recipe.artifact.clear();
                library.patch.clear();
                library.commit = None;
                // Until the locked sources have been read, the kit lacks the tools that they will bring.
                let tools = library.uses.is_some().then_some(&folder.tools);
                let uses = library
                    .uses
                    .get_or_insert_with(|| Use::assumed(library.builder));
                uses.extend(Use::assumed(Some(Builder::Headers)));
                uses.extend(tools.into_iter().flatten());
            }
        }
        let request = KitRequest {
            settings: self.settings,
            packages: self.packages,
            ..KitRequest::default()
        };
        let mut plan = Self::new(&self.kit, self.host, request, recipes)?;
        plan.folders = folders;
        Ok(plan)
    }

    /// Lists the libraries whose edits change this build, which may be the build itself.
    pub fn folders_of(&self, build: &Name) -> Vec<(&Name, &LibraryFolder)> {
        let changes_it =
            |(name, _): &(&Name, _)| *name == build || self.seen_by(build).contains(name);
        self.folders.iter().filter(changes_it).collect()
    }

    /// Tells whether a package is built again, in place, when a folder is edited.
    pub fn is_live(&self, build: &Name) -> bool {
        !self.folders_of(build).is_empty()
    }
}
