//! Computes the key of each of a plan's prefixes, and looks it up in the store. Nothing is written.

use std::collections::{BTreeMap, BTreeSet};

use crate::build::BuildInputs;
use crate::error::Result;
use crate::kit::integration::foreign_install::{is_library_component, is_tool_component};
use crate::kit::{Kit, Local, Member};
use crate::model::{Digest, Name, Platform, Recipe, Sanitizer, Use, is_default};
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
        reduced: Vec::new(),
        plan,
        local,
        store: store.root().to_owned(),
    };
    for recipe in prebuilt {
        let key = prebuilt_key(kit.plan.host, &recipe);
        kit.members.push(Member::in_store(recipe, key, store)?);
    }
    kit.reduced = reduced_members(&kit.plan, &builds, store)?;
    // The plan lists each build after the packages that it sees, whose keys go into its own.
    for recipe in builds {
        let member = source_build(recipe, &kit, store)?;
        kit.members.push(member);
    }
    Ok(kit)
}

/// A source build sees its compiler without the components that it does not use. That is a prefix of its own, so the build
/// may name it, and still stays as it is when such a component comes or goes.
fn reduced_members(
    plan: &Plan,
    builds: &[Recipe],
    store: &Store,
) -> Result<Vec<(Member, BTreeSet<Name>)>> {
    let mut groups: BTreeMap<(&Name, bool), BTreeSet<Name>> = BTreeMap::new();
    for whole in plan
        .recipes
        .iter()
        .filter(|own| !is_default(&own.component_parts))
    {
        for Recipe { name, .. } in builds {
            let needs_no_tools = plan.runs_build_system(name) && !plan.uses(name, Use::RocmTools);
            if needs_no_tools && plan.seen_by(name).contains(&whole.name) {
                let group = (&whole.name, plan.uses(name, Use::RocmLibraries));
                groups.entry(group).or_default().insert(name.clone());
            }
        }
    }
    let mut members: Vec<(Member, BTreeSet<Name>)> = Vec::new();
    for ((package, has_libraries), names) in groups {
        let is_kept = |component: &Name| {
            plan.settings.needs_runtimes() && *component == *Sanitizer::COMPONENT
                || !is_tool_component(component)
                    && (has_libraries || !is_library_component(component))
        };
        let Some(recipe) = plan
            .recipe(package)
            .and_then(|whole| whole.with_components(is_kept))
        else {
            continue;
        };
        let key = prebuilt_key(plan.host, &recipe);
        match members.iter_mut().find(|(member, _)| member.id.key == key) {
            Some((_, others)) => others.extend(names),
            None => members.push((Member::in_store(recipe, key, store)?, names)),
        }
    }
    Ok(members)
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
