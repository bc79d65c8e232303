//! Computes the key of each of a plan's prefixes, and looks it up in the store. Nothing is written.

use crate::build::BuildInputs;
use crate::error::Result;
use crate::kit::{Kit, Local, Member};
use crate::model::{Digest, Platform, Recipe};
use crate::plan::Plan;
use crate::store::{self, Presence, Store};

pub fn locate(plan: Plan, local: Local, store: &Store) -> Result<Kit> {
    let (builds, prebuilt): (Vec<Recipe>, Vec<Recipe>) = plan
        .recipes
        .iter()
        .cloned()
        .partition(Recipe::is_source_build);
    let mut kit = Kit {
        members: local.rocm.iter().map(|rocm| rocm.member()).collect(),
        plan,
        local,
        store: store.root().to_owned(),
    };
    for recipe in prebuilt {
        let key = prebuilt_key(kit.plan.host, &recipe);
        kit.members.push(Member::in_store(recipe, key, store)?);
    }
    // The plan lists each build after the packages that it sees, whose keys go into its own.
    for recipe in builds {
        let member = source_build(recipe, &kit, store)?;
        kit.members.push(member);
    }
    Ok(kit)
}

/// Installed prefixes are found by this key, so its form must not change.
pub fn prebuilt_key(host: Platform, recipe: &Recipe) -> Digest {
    Digest::of(&(store::SCHEMA, host, recipe.content(), ()))
}

/// A shared store may have the build beside its needs. If it has only the needs, the build is made here.
fn source_build(recipe: Recipe, kit: &Kit, store: &Store) -> Result<Member> {
    let inputs = BuildInputs::of(&recipe, kit);
    let member = Member::in_store(recipe, inputs.key(), store)?;
    match inputs.key_with_places(store.root()) {
        Some(key) if member.presence != Presence::Ready => {
            Member::in_store(member.recipe, key, store)
        }
        _ => Ok(member),
    }
}
