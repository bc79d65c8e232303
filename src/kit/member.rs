//! One package of a kit, and where its files are.

use std::path::PathBuf;

use crate::model::Recipe;
use crate::store::{PrefixId, Presence};

#[derive(Clone, Debug)]
pub struct Member {
    pub recipe: Recipe,
    pub id: PrefixId,
    pub path: PathBuf,
    pub presence: Presence,
    /// False for an installation that was on the machine already.
    pub pinned: bool,
}

impl Member {
    pub fn tool(&self, name: &str) -> Option<PathBuf> {
        self.recipe.layout.tool(name, &self.path)
    }
}
