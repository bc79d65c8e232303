//! Describes one package of a kit, and where its files are.

use std::path::PathBuf;

use crate::error::Result;
use crate::model::{Digest, Recipe};
use crate::store::{PrefixId, Presence, Store};

#[derive(Clone, Debug)]
pub struct Member {
    pub recipe: Recipe,
    pub id: PrefixId,
    pub path: PathBuf,
    pub presence: Presence,
    /// This is false for an installation that was on the machine already.
    pub pinned: bool,
}

impl Member {
    /// Looks the prefix with this key up.
    pub fn in_store(recipe: Recipe, key: Digest, store: &Store) -> Result<Self> {
        let id = PrefixId {
            name: recipe.name.clone(),
            version: recipe.version.clone(),
            key,
        };
        let (path, presence) = store.locate(&id)?;
        Ok(Self {
            recipe,
            id,
            path,
            presence,
            pinned: true,
        })
    }

    pub fn tool(&self, name: &str) -> Option<PathBuf> {
        self.recipe.layout.tool(name, &self.path)
    }
}
