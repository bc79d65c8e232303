//! Says what a kit's `sanitizers` and `flags` mean for its plan.

use super::kit_plan::Plan;
use crate::error::{Error, Result};
use crate::model::host_flags::{check_flag, is_linker_flag};
use crate::model::{Platform, Recipe, Role, Sanitizer, Settings, Target};

const NAMED_KIT: &str =
    "move the setting to a named kit whose `hosts` and `target` leave Windows out";

pub(super) fn check_request(settings: &Settings, target: Platform) -> Result<()> {
    Sanitizer::check_together(settings.sanitizers())?;
    for flag in settings.flags() {
        check_flag(flag)?;
    }
    if !target.is_windows() {
        return Ok(());
    }
    let target = Target(target);
    if let Some(sanitizer) = settings.sanitizers().first() {
        return Err(Error::new(format!(
            "kitpin cannot build for `{target}` with the sanitizer `{sanitizer}`"
        ))
        .cause("kitpin has no runtime of the sanitizers for Windows")
        .about(sanitizer)
        .hint(NAMED_KIT));
    }
    match settings.flags().iter().find(|flag| is_linker_flag(flag)) {
        Some(flag) => Err(
            Error::new(format!("`flags` cannot have `{flag}` for `{target}`"))
                .cause("for Windows, build systems start the linker without the compiler")
                .about("flags")
                .hint(NAMED_KIT),
        ),
        None => Ok(()),
    }
}

/// `command` adds a compiler for Windows to the kit.
pub(super) fn check_plan(plan: &Plan, command: &str) -> Result<()> {
    if plan.settings.flags().is_empty() || !plan.target().is_windows() || plan.has_own_compiler() {
        return Ok(());
    }
    Err(Error::new(format!(
        "`flags` for `{}` needs the kit's own compiler",
        Target(plan.target())
    ))
    .cause("Microsoft's compiler does not take the flags of GCC and clang")
    .about("flags")
    .hint(format!("run {command}, and leave `host-compiler` out"))
    .hint(NAMED_KIT))
}

/// Tells whether a recipe works only with the prebuilt libraries that come with `protoc`.
pub(super) fn holds_protoc_prebuilt(recipe: &Recipe) -> bool {
    let mut rules = recipe.rule.iter();
    rules.any(|rule| rule.prebuilt && rule.package == *Role::Protoc.usual_package())
}

pub(super) fn warning(plan: &Plan) -> Option<String> {
    let sanitizer = plan.settings.sanitizer_for_libraries()?;
    let owner = plan.recipes.iter().find(|own| holds_protoc_prebuilt(own))?;
    let effect = match sanitizer {
        Sanitizer::Thread => {
            "does not see their locks; run programs with `TSAN_OPTIONS=ignore_noninstrumented_modules=1`"
        }
        _ => "does not check the code inside them",
    };
    Some(format!(
        "{owner} comes only prebuilt, and needs `{}` prebuilt too; the sanitizer `{sanitizer}` {effect}",
        Role::Protoc.usual_package()
    ))
}
