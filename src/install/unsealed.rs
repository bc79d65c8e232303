//! Source builds of the first builder, which had no `BuildInputs`. They took minutes, so they stay in use.
//!
//! Their keys lack the GPU targets and the needs. So such a prefix stands in for a sealed build only until a project
//! changes that build's inputs, and only if its device code is for the kit's targets.

use std::collections::BTreeSet;

use crate::error::Result;
use crate::kit::{Kit, Member, SystemCompiler};
use crate::model::{Digest, Name, Recipe, Role};
use crate::plan::Plan;
use crate::scan;
use crate::store::{self, Presence, Store};

/// The old prefix to use in place of `sealed`, if there is one.
pub fn stand_in(sealed: &Member, kit: &Kit, store: &Store) -> Result<Option<Member>> {
    let (recipe, local) = (&sealed.recipe, &kit.local);
    let recorded_inputs = local.builds.get(&recipe.name);
    if !recipe.needs.is_empty() || recorded_inputs.is_some_and(|key| *key != sealed.id.key) {
        return Ok(None);
    }
    let old = Member::in_store(recipe.clone(), key(recipe, kit), store)?;
    let is_in_use = local
        .prefixes
        .get(&recipe.name)
        .is_some_and(|path| path.ends_with(old.id.to_string()));
    if old.presence == Presence::Absent || sealed.presence != Presence::Absent && !is_in_use {
        return Ok(None);
    }
    let was_checked = is_in_use && recorded_inputs.is_some();
    Ok((was_checked || has_right_device_code(&old, kit, is_in_use)?).then_some(old))
}

/// The source builds of `new` that `old` lacks, or in which they see other recipes. No old prefix stands in for them.
pub fn changed_builds(old: Option<&Plan>, new: &Plan) -> BTreeSet<Name> {
    let mut changed = BTreeSet::new();
    for build in new.recipes.iter().filter(|recipe| recipe.is_source_build()) {
        let is_same = old.is_some_and(|old| {
            old.recipes.contains(build) && seen_recipes(old, build) == seen_recipes(new, build)
        });
        if !is_same {
            changed.insert(build.name.clone());
        }
    }
    changed
}

fn seen_recipes<'a>(plan: &'a Plan, build: &Recipe) -> Vec<&'a Recipe> {
    let seen = plan.seen_by(&build.name);
    let recipes = plan.recipes.iter();
    recipes
        .filter(|recipe| seen.contains(&recipe.name))
        .collect()
}

/// As the first builder computed it, for which only the usual packages had roles.
fn key(recipe: &Recipe, kit: &Kit) -> Digest {
    let key_of = |role: Role| kit.member(role.usual_package()).map(|member| member.id.key);
    let inputs = (
        kit.abi(key_of),
        [Role::Cmake, Role::Ninja].map(key_of),
        kit.local
            .compiler
            .clone()
            .map(SystemCompiler::without_c_version),
    );
    Digest::of(&(store::SCHEMA, kit.plan.host, recipe.content(), inputs))
}

fn has_right_device_code(old: &Member, kit: &Kit, is_in_use: bool) -> Result<bool> {
    let settings = &kit.plan.settings;
    if !kit.plan.has(Role::Hip) || !old.recipe.has_device_code() {
        return Ok(true);
    }
    let units = scan::folder(&old.path)?;
    let held: BTreeSet<String> = units
        .into_iter()
        .flat_map(|unit| unit.gpu_targets)
        .collect();
    let wanted: BTreeSet<String> = settings.gpus().iter().map(ToString::to_string).collect();
    let has_new_flags = is_in_use && kit.local.settings.device_flags != settings.device_flags;
    Ok(held.is_empty() || held == wanted && !has_new_flags)
}
