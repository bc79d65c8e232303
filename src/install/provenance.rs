//! Tells how far a locked recipe can be trusted.

use crate::error::Result;
use crate::manifest::{Catalog, Conditions};
use crate::model::{ComponentParts, Evidence, Recipe, is_default};
use crate::plan::Plan;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Provenance {
    BuiltIn,
    /// The recipe is built in, but its digest comes from public records and it has never been run.
    Recorded,
    /// The lock says that it was made from what the vendor publishes.
    Upstream,
    /// A line of `[packages]` names its sources.
    Library,
    /// The project's lock or manifests decide what it holds.
    Own,
}

pub fn provenance(recipe: &Recipe, plan: &Plan) -> Result<Provenance> {
    if recipe.library.is_some() {
        return Ok(Provenance::Library);
    }
    if recipe.is_from_upstream() {
        return Ok(Provenance::Upstream);
    }
    let Some(manifest) = Catalog::built_in(&recipe.name, &recipe.version)? else {
        return Ok(Provenance::Own);
    };
    let conditions = Conditions {
        components: &recipe.components,
        family: recipe.family.as_deref(),
        from_source: recipe.is_source_build(),
        ..Conditions::plain(plan.host, plan.target())
    };
    // The first two serve only messages, and grow with the catalog. An older lock does not have the third.
    let built_in = manifest.recipe(&conditions).map(|built_in| Recipe {
        offers: recipe.offers.clone(),
        gpu: recipe.gpu.clone(),
        component_parts: if is_default(&recipe.component_parts) {
            ComponentParts::default()
        } else {
            built_in.component_parts.clone()
        },
        ..built_in
    });
    if !built_in.is_ok_and(|built_in| with_symbols_as_in(recipe, built_in) == *recipe) {
        return Ok(Provenance::Own);
    }
    let mut recorded = manifest
        .artifact
        .iter()
        .filter(|artifact| artifact.evidence == Some(Evidence::Record));
    let uses_one = recorded.any(|artifact| {
        recipe
            .artifact
            .iter()
            .any(|own| own.sha256 == artifact.sha256)
    });
    Ok(if uses_one {
        Provenance::Recorded
    } else {
        Provenance::BuiltIn
    })
}

/// A lock from before the catalog left out an artifact's symbols has the same programs, and deserves the same trust.
fn with_symbols_as_in(locked: &Recipe, mut built_in: Recipe) -> Recipe {
    for (own, locked) in built_in.artifact.iter_mut().zip(&locked.artifact) {
        if locked.strip_symbols.is_empty() && !own.strip_symbols.is_empty() {
            own.strip_symbols = locked.strip_symbols.clone();
            own.unpacked = locked.unpacked;
        }
    }
    built_in
}
