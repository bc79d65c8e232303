//! Shows the preview of an install, asks for consent and prints the summary, for `install` and the guided installer.

use std::collections::BTreeSet;
use std::time::Instant;

use super::output::print_json;
use super::preview::{self, Tense};
use super::session::Session;
use super::status::{correction_in_words, program_for};
use super::{json, prompt, summary};
use crate::error::{Error, Result, join};
use crate::host;
use crate::inspect::status::{corrections, stale_build_folders};
use crate::install::{
    Edit, InstallPlan, Installed, Transaction, Workload, accept_licences, not_accepted,
    open_licences,
};
use crate::kit::integration::msvc;
use crate::kit::{Kit, reproducible};
use crate::model::{Licence, Name, Os, Role};
use crate::plan::{DEFAULT_KIT, kit_flag};
use crate::project::Project;
use crate::report::Report;

#[derive(Default)]
pub struct Options {
    pub accept_license: Vec<Name>,
    pub dry_run: bool,
    pub manner: Manner,
}

#[derive(Clone, Copy, Default, Eq, PartialEq)]
pub enum Manner {
    /// Without a terminal, the command needs `--yes`.
    #[default]
    Install,
    /// The command itself asks for a change. It says what moves in the lock, and asks only on a terminal.
    Change,
    /// The command asks for another working copy, which leaves the lock alone. It never asks.
    Develop,
}

/// Returns the installed kit, or in a dry run the planned one.
pub fn install(session: &Session, project: Project, edit: &Edit, options: &Options) -> Result<Kit> {
    let is_new_kit = session.kit != *DEFAULT_KIT && !project.has_named_kit(&session.kit);
    let mut transaction = session.begin(project, edit)?;
    transaction.lock.check_names(&edit.update)?;
    let mut plan = transaction.plan()?;
    let kit = &plan.kit;
    let is_change = options.manner == Manner::Change;
    let agrees = session.global.yes
        || is_change && !prompt::has_terminal()
        || options.manner == Manner::Develop
        || plan.only_follows_edits();
    if is_change && !options.dry_run {
        summary::lock_changes(session, &transaction.lock_changes());
    }
    preview::name_working_copies(session, kit, edit.locked && edit.develop.is_none());
    for warning in kit.plan.warnings() {
        session.console.warn(&warning);
    }
    for correction in corrections(&session.installer, &transaction.project, &kit.plan) {
        let program = program_for(session, &transaction.project);
        session
            .console
            .warn(&correction_in_words(&correction, &program));
    }
    match msvc::check_present(&kit.plan, kit.local.sysroot.as_ref()) {
        Err(error) if options.dry_run => session.console.warn(&error.on_one_line()),
        outcome => outcome?,
    }

    let recipes = plan.additions().map(|(member, _)| &member.recipe);
    let licences = open_licences(&session.installer.store, recipes)?;
    check_licence_names(kit, &licences, &options.accept_license)?;
    let lock = Some(&transaction.lock);
    let workload = Workload::new(
        &session.installer,
        &transaction.project,
        plan.additions(),
        lock,
    );
    let cost = if options.dry_run {
        workload.cost()
    } else {
        workload.cost_to_start()?
    };
    if plan.has_additions() {
        let tense = match (options.dry_run, agrees) {
            (true, _) => Tense::Would,
            (false, true) => Tense::Doing,
            (false, false) => Tense::Asking,
        };
        preview::disclose(session, kit)?;
        preview::name_outdated_builds(session, transaction.project.lock.as_ref(), &plan);
        if edit.profile.is_none() {
            let catalog = session.installer.catalog(Some(&transaction.project));
            preview::name_savings(session, &catalog, &plan)?;
        }
        preview::show(session, &plan, &cost, &licences, tense);
    }
    match cost.check_space(session.store()) {
        Err(error) if options.dry_run => session.console.warn(&error.on_one_line()),
        outcome => outcome?,
    }
    let kit = if options.dry_run {
        summary::dry_run(session, &plan, &transaction.lock_changes());
        kit.clone()
    } else {
        if plan.has_additions() {
            consent(agrees, &licences, &options.accept_license)?;
        }
        accept_licences(&session.installer.store, &licences, &options.accept_license)?;
        if is_new_kit {
            let name = &session.kit;
            session.console.note(&format!(
                "the kit `{name}` is new; `kitpin kit remove {name}` takes it out again"
            ));
        }
        let installed = carry_out(session, &mut transaction, &plan)?;
        plan = installed.revised_plan.unwrap_or(plan);
        installed.kit
    };
    if session.global.json {
        print_json(&json::install(
            &session.installer,
            &transaction,
            &plan,
            &kit,
            &cost,
        )?)?;
    }
    Ok(kit)
}

fn carry_out(
    session: &Session,
    transaction: &mut Transaction,
    plan: &InstallPlan,
) -> Result<Installed> {
    if !plan.kit.is_ready() || plan.has_additions() {
        prompt::catch_interrupt();
    }
    let started = Instant::now();
    let other_kits = Vec::from_iter(transaction.other_kits_to_develop().into_iter().cloned());
    let installed = transaction.install(plan)?;
    for name in other_kits {
        let flag = kit_flag(&name);
        session.console.warn(&format!(
            "the kit `{name}` has that library too; run `kitpin install{flag}` before you build with it"
        ));
    }
    let (kit, was_written) = (&installed.kit, installed.was_written);
    if !plan.has_additions() && was_written {
        preview::disclose(session, kit)?;
    }
    if was_written {
        for gap in reproducible::gaps(&kit.facts(), &transaction.project.dir) {
            session.console.note(&gap);
        }
        // The install is done, whatever a build folder holds.
        let stale = stale_build_folders(&transaction.project, &transaction.lock, kit);
        let folders = stale
            .unwrap_or_default()
            .into_iter()
            .filter_map(|check| check.path);
        let folders = join(folders.map(|path| format!("`{path}`")));
        if !folders.is_empty() {
            session.console.note(&format!(
                "{folders} must be configured afresh; `kitpin status` says why and how"
            ));
        }
    }
    let uses_host_libc = kit.plan.has_own_compiler()
        && kit.plan.target().os == Os::Linux
        && !kit.plan.has(Role::Sysroot);
    if uses_host_libc && !host::has_libc_headers() {
        session.console.warn(
            "the kit uses this machine's glibc, whose development files are missing; install `libc6-dev` (Debian, \
             Ubuntu) or `glibc-devel`, or set `glibc = \"2.28\"` in `kitpin.toml`",
        );
    }
    summary::show(
        session,
        &transaction.project,
        &installed,
        installed.revised_plan.as_ref().unwrap_or(plan),
        started.elapsed(),
    );
    Ok(installed)
}

/// Checks that every name after `--accept-license` belongs to a real licence.
fn check_licence_names(kit: &Kit, open: &[Licence], accepted: &[Name]) -> Result<()> {
    let licences = kit
        .plan
        .recipes
        .iter()
        .flat_map(|recipe| &recipe.accept)
        .chain(open);
    let known: BTreeSet<&Name> = licences.map(|licence| &licence.name).collect();
    for name in accepted {
        // One CI line may serve kits with and without Microsoft's files.
        if !known.contains(name) && *name != *msvc::LICENCE {
            let error = Error::new(format!(
                "no package of this kit has a licence named `{name}`"
            ));
            return Err(error.suggest(name, "licences to accept", known));
        }
    }
    Ok(())
}

/// Asks the user where that is needed. `agrees` covers the install, but never a licence.
fn consent(agrees: bool, open: &[Licence], accepted: &[Name]) -> Result<()> {
    match not_accepted(open, accepted) {
        None if agrees => Ok(()),
        None => prompt::confirm("Install?", "installing", true),
        Some(_) if !agrees && prompt::has_terminal() => {
            prompt::confirm("Accept these licences and install?", "installing", false)
        }
        Some(refusal) => Err(refusal),
    }
}
