//! What a whole archive and its parts weigh, as far as that can be told without asking anybody.

use crate::error::Result;
use crate::manifest::{Catalog, Conditions, Template};
use crate::model::{Profile, Recipe};
use crate::plan::Plan;
use crate::report::size;

/// Downloads, in words.
pub struct Sizes {
    pub minimal: String,
    pub full: String,
}

/// `None` unless the recipe is the whole of a release that also comes in parts.
pub fn sizes(catalog: &Catalog, plan: &Plan, recipe: &Recipe) -> Result<Option<Sizes>> {
    if recipe.family.is_none() {
        return Ok(None);
    }
    let templates = catalog.templates(&recipe.name)?;
    let conditions = Conditions::plain(plan.host, plan.target());
    let of_profile = |profile| {
        let is_for_it = move |template: &&Template| template.upstream.profile == Some(profile);
        templates.iter().filter(is_for_it)
    };
    let stated = |template: &Template| template.upstream.download.clone();
    let minimal = of_profile(Profile::Minimal)
        .find(|template| template.covers(&recipe.version) && template.serves(&conditions));
    let exact: Option<u64> = recipe.artifact.iter().map(|artifact| artifact.size).sum();
    let full = exact
        .map(size)
        .or_else(|| of_profile(Profile::Full).find_map(stated));
    let both = minimal.and_then(stated).zip(full);
    Ok(both.map(|(minimal, full)| Sizes { minimal, full }))
}
