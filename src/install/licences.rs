//! Terms that must be accepted before anything is downloaded.

use std::collections::BTreeSet;

use super::installer::Installer;
use crate::error::{Error, Result, join_with};
use crate::manifest::Catalog;
use crate::model::{Licence, Name, Recipe};

impl Installer {
    /// The licences of these recipes that the user has not accepted. The built-in catalog is asked by digest too, so
    /// that a project's own manifest or lock cannot shed one.
    pub fn open_licences<'a>(
        &self,
        recipes: impl IntoIterator<Item = &'a Recipe>,
    ) -> Result<Vec<Licence>> {
        let mut licences = BTreeSet::new();
        let mut digests = Vec::new();
        for recipe in recipes {
            licences.extend(recipe.accept.iter().cloned());
            digests.extend(recipe.artifact.iter().map(|artifact| artifact.sha256));
        }
        if !digests.is_empty() {
            licences.extend(Catalog::licences_of(&digests)?);
        }
        licences.retain(|licence| !self.store.has_accepted(&licence.name));
        Ok(licences.into_iter().collect())
    }

    /// Remembers them for every later install.
    pub fn accept_licences<'a>(&self, names: impl IntoIterator<Item = &'a Name>) -> Result<()> {
        for name in names {
            if !self.store.has_accepted(name) {
                self.store.accept(name)?;
            }
        }
        Ok(())
    }
}

/// The refusal, if any of the `open` licences is not among the `accepted` names.
pub fn not_accepted(open: &[Licence], accepted: &[Name]) -> Option<Error> {
    let mut error = Error::new("nothing is downloaded before you accept these licences");
    let mut names = BTreeSet::new();
    for licence in open
        .iter()
        .filter(|licence| !accepted.contains(&licence.name))
    {
        error = error.cause(format!("{}: {}", licence.title, licence.url));
        names.insert(&licence.name);
    }
    if names.is_empty() {
        return None;
    }
    let names = join_with(names, ",");
    Some(error.hint(format!(
        "read them, then add `--accept-license {names}`; `--yes` does not accept them"
    )))
}
