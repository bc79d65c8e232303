//! Shows what an install is about to do.

use std::collections::BTreeSet;

use super::output::{say, wrap};
use super::profiles::{self, Sizes};
use super::prompt;
use super::session::Session;
use crate::error::{Result, join};
use crate::host::Observed;
use crate::install::{Action, Cost, InstallPlan, Provenance, has_only_older_builds, provenance};
use crate::kit::{Kit, Member};
use crate::manifest::Catalog;
use crate::model::{Licence, Recipe};
use crate::plan::{Lock, Plan};
use crate::report::{Report, count};

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Tense {
    Would,
    Asking,
    /// The user has passed `--yes`, so only unusual packages are listed.
    Doing,
}

/// Names each recipe that is not the built-in catalog's, or that has never been run.
pub fn disclose(session: &Session, kits: &[&Kit]) -> Result<()> {
    let mut said = BTreeSet::new();
    let recipes = kits
        .iter()
        .flat_map(|kit| kit.plan.recipes.iter().map(move |recipe| (kit, recipe)));
    for (kit, recipe) in recipes {
        let remark = match provenance(recipe, &kit.plan)? {
            Provenance::BuiltIn => continue,
            // The summary names the folder.
            Provenance::Library if kit.plan.folders.contains_key(&recipe.name) => continue,
            Provenance::Library => {
                let addresses = recipe
                    .artifact
                    .iter()
                    .flat_map(|artifact| artifact.sources());
                &format!("is built from {}", join(addresses))
            }
            Provenance::Recorded => "is pinned from public records, and has not yet been run",
            Provenance::Upstream => {
                "is locked from upstream, not from the built-in catalog; this project's lock decides which files are installed"
            }
            Provenance::Own => {
                "is not from the built-in catalog of this kitpin; this project's lock or manifests decide which files \
                 are installed"
            }
        };
        let note = format!("{recipe} {remark}");
        if said.insert(note.clone()) {
            session.console.note(&note);
        }
    }
    Ok(())
}

/// Says which libraries are not built from the locked sources. With `--locked`, the user may not expect any.
pub fn name_working_copies(session: &Session, kit: &Kit, is_locked: bool) {
    for (name, folder) in kit.plan.folders.iter().filter(|(_, own)| own.is_developed) {
        let (path, way_out) = (folder.shown(), folder.way_out(name, &kit.plan.kit));
        let words = format!(
            "`{name}` is being developed: it is built from the working copy `{path}`; {way_out}"
        );
        if is_locked {
            session.console.warn(&words);
        } else {
            session.console.note(&words);
        }
    }
}

/// Says why source builds run again although their recipes in the project's lock have not changed.
pub fn name_outdated_builds(session: &Session, old_lock: Option<&Lock>, plan: &InstallPlan) {
    let was_locked = |recipe: &Recipe| {
        old_lock.is_some_and(|lock| lock.recipes.values().any(|old| old == recipe))
    };
    let recipes = plan.additions().map(|(member, _)| &member.recipe);
    let outdated = join(recipes.filter(|recipe| {
        was_locked(recipe) && has_only_older_builds(&session.installer.store, recipe)
    }));
    if !outdated.is_empty() {
        session.console.note(&format!(
            "an earlier kitpin built {outdated}, and it could take files from this machine, mix Debug with Release or \
             apply a patch wrongly; each is built again, once"
        ));
    }
}

/// Prints a note for each whole archive that `--profile minimal` would replace with smaller parts.
pub fn name_savings(session: &Session, catalog: &Catalog, plan: &InstallPlan) -> Result<()> {
    for (Member { recipe, .. }, _) in plan.additions() {
        if let Some(Sizes { minimal, full }) = profiles::sizes(catalog, &plan.kit.plan, recipe)? {
            session.console.note(&format!(
                "`--profile minimal` would download {minimal} of {recipe} in place of {full}; you then add the \
                 libraries that you need as components"
            ));
        }
    }
    Ok(())
}

pub fn show(
    session: &Session,
    plans: &[&InstallPlan],
    cost: &Cost,
    licences: &[Licence],
    tense: Tense,
) {
    let verb = match tense {
        Tense::Would => "Would install ",
        Tense::Asking => "To install ",
        Tense::Doing => "Installing ",
    };
    let additions = InstallPlan::joint_additions(plans);
    let mut packages = count(additions.len(), "package");
    if plans.len() > 1 {
        packages += &format!(" for {}", count(plans.len(), "kit"));
    }
    let cost = in_words(cost);
    let mut lines = vec![wrap(verb, &format!("{packages}: {cost}"))];
    for (kit, member, action) in additions {
        note_if_gone(session, kit, member);
        let recipe = &member.recipe;
        let mut remarks = remarks(recipe, action, &kit.plan);
        if tense != Tense::Doing {
            remarks.extend(recipe.license.clone());
        }
        if tense != Tense::Doing || !remarks.is_empty() {
            if plans.len() > 1 {
                let has_it = |kit: &&Kit| kit.members.iter().any(|own| own.id == member.id);
                let kits = plans.iter().map(|plan| &plan.kit).filter(has_it);
                remarks.push(format!("in {}", join(kits.map(|kit| &kit.plan.kit))));
            }
            lines.push(
                wrap(&format!("  {recipe}  "), &remarks.join("; "))
                    .trim_end()
                    .to_owned(),
            );
        }
    }
    if tense != Tense::Doing {
        for Licence { name, title, url } in licences {
            lines.push(format!("  Licence `{name}`: {title}\n    {url}"));
        }
    }
    // Even `--quiet` must show what the question is about.
    if tense == Tense::Asking && prompt::has_terminal() {
        say(lines.join("\n"));
    } else {
        session.console.status(lines.join("\n"));
    }
}

fn in_words(cost: &Cost) -> String {
    let unknown = count(cost.unknown_downloads, "archive");
    let download = match (cost.unknown_downloads, cost.download.bytes()) {
        (0, _) => cost.download.to_string(),
        (_, 0) => format!("{unknown} of unknown size"),
        _ => format!("{} and {unknown} of unknown size", cost.download),
    };
    let disk = match (cost.has_unknown_files, cost.disk.bytes()) {
        (false, _) if cost.has_builds => format!(", {} on disk plus what is built", cost.disk),
        (false, _) => format!(", {} on disk", cost.disk),
        (true, 0) => String::new(),
        (true, _) => format!(", {} plus an unknown amount on disk", cost.disk),
    };
    let hashed = match cost.only_hashed {
        0 => String::new(),
        number => format!(
            "; the download includes {} of other hosts or kits, for the lock's digests",
            count(number, "archive")
        ),
    };
    let reused = match cost.reused {
        0 => String::new(),
        number => format!("; the store has the files of {}", count(number, "archive")),
    };
    format!("{download} to download{disk}{reused}{hashed}")
}

fn note_if_gone(session: &Session, kit: &Kit, member: &Member) {
    if let Some(path) = kit.local.prefixes.get(&member.recipe.name)
        && path.ends_with(member.id.to_string())
        && !path.observed().exists()
    {
        let (recipe, path) = (&member.recipe, path.display());
        session.console.note(&format!(
            "the folder of {recipe}, `{path}`, has gone, so it is installed again"
        ));
    }
}

fn remarks(recipe: &Recipe, action: &Action, plan: &Plan) -> Vec<String> {
    let mut remarks = Vec::new();
    if let Some(family) = &recipe.family {
        remarks.push(format!("family {family}"));
    }
    if !recipe.components.is_empty() {
        remarks.push(format!("with {}", join(recipe.components.iter())));
    }
    if !recipe.kernels.is_empty() {
        remarks.push(format!("kernels for {}", join(recipe.kernels.iter())));
    }
    if recipe.unhashed().next().is_some() {
        remarks.push("no digest is on record, so kitpin hashes the download".into());
    }
    remarks.extend(match action {
        Action::FromCache { .. } => Some("built from source, unless the build cache has it".into()),
        Action::Build { .. } if recipe.library.is_some() => Some("built from source".into()),
        Action::Build { .. } => Some("built from source, which takes minutes".into()),
        Action::Ready | Action::Relocate | Action::Unpack { .. } => None,
    });
    if !plan.is_active(&recipe.name) {
        let is_guess = plan.recipes.iter().any(Recipe::has_unread_sources);
        let condition = if is_guess {
            ", unless its sources ask for other tools"
        } else {
            ""
        };
        remarks.push(format!("for the source build{condition}"));
    }
    let dependents = plan.dependents(&recipe.name);
    if !dependents.is_empty() && !plan.packages.contains_key(&recipe.name) {
        remarks.push(format!(
            "needed by {}",
            join(dependents.iter().map(|dependent| &dependent.name))
        ));
    }
    remarks
}
