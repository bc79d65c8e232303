//! Shows the preview of an install, asks for consent and prints the summary, for `install` and the guided installer.

use std::collections::BTreeSet;
use std::time::Instant;

use super::next_step::NextStep;
use super::output::print_json;
use super::preview::{self, Tense};
use super::session::Session;
use super::status::{correction_in_words, program_for};
use super::{json, prompt, summary};
use crate::error::{Error, Result, join};
use crate::host;
use crate::inspect::status::{corrections, stale_build_folders};
use crate::install::{
    Cost, Edit, InstallPlan, Installed, Transaction, Workload, accept_licences, not_accepted,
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
    /// The install comes before another command, which owns standard output. It never asks, and has no summary unless it
    /// changes something.
    BeforeCommand,
}

/// Installs what the lock has, as `install --locked --yes` would, for `run --install` and `env --install`.
pub fn install_before_command(session: &Session) -> Result<()> {
    let project = session.project()?;
    // The errors of `--locked` would name a flag that the user has not given.
    session.installer.locked_kit(&project, &session.kit)?;
    let edit = Edit {
        locked: true,
        ..Edit::default()
    };
    let options = Options {
        manner: Manner::BeforeCommand,
        ..Options::default()
    };
    let mut planned = Planned::new(session.begin(project, &edit)?)?;
    planned.warn(session, &edit, &options)?;
    preview_and_ask(session, std::slice::from_ref(&planned), &edit, &options)?;
    planned.carry_out(session, &options)?;
    Ok(())
}

/// Goes through a plain `kitpin install` for the sake of its stamp. Returns true if there was nothing to do.
pub fn rehearse(session: &Session, project: Project, name: &Name) -> Result<bool> {
    let (edit, options) = (Edit::default(), Options::default());
    let mut planned = Planned::new(Transaction::begin(
        &session.installer,
        project,
        name,
        &edit,
    )?)?;
    let Planned { transaction, plan } = &planned;
    if !transaction.project.has_saved(&transaction.lock)
        || !plan.kit.is_ready()
        || plan.has_additions()
    {
        return Ok(false);
    }
    planned.warn(session, &edit, &options)?;
    preview_and_ask(session, std::slice::from_ref(&planned), &edit, &options)?;
    let kit = planned.carry_out(session, &options)?;
    NextStep::after_install(session, &planned.transaction, &kit).say(session);
    Ok(true)
}

/// Returns the installed kit, or in a dry run the planned one. The caller says the next step when it has said all else.
pub fn install(
    session: &Session,
    project: Project,
    edit: &Edit,
    options: &Options,
) -> Result<(Kit, NextStep)> {
    let name = &session.kit;
    let is_new_kit = *name != *DEFAULT_KIT && !project.has_named_kit(name);
    let transaction = session.begin(project, edit)?;
    transaction.lock.check_names(&edit.update)?;
    let mut planned = Planned::new(transaction)?;
    // What is not settled yet is said after the install, by `carry_out`.
    let is_settled = !planned.transaction.lock.has_unsettled_library();
    if options.manner == Manner::Change && !options.dry_run && is_settled {
        summary::lock_changes(session, &planned.transaction.lock_changes());
    }
    planned.warn(session, edit, options)?;
    let cost = preview_and_ask(session, std::slice::from_ref(&planned), edit, options)?;
    let kit = if options.dry_run {
        let changes = planned.transaction.lock_changes();
        summary::dry_run(session, planned.plan.has_additions(), &changes);
        planned.plan.kit.clone()
    } else {
        if is_new_kit {
            let request = planned.transaction.project.kit_request(name);
            let packages = if request.inherits_packages {
                ""
            } else {
                ", and inherits none of the project's packages"
            };
            session.console.note(&format!(
                "the kit `{name}` is new{packages}; `kitpin kit remove {name}` takes it out again"
            ));
        }
        planned.carry_out(session, options)?
    };
    if session.global.json {
        print_json(&planned.json(session, &kit, &cost)?)?;
    }
    let next = planned.next_step(session, &kit, options);
    Ok((kit, next))
}

/// The install of one kit, worked out but not begun.
pub struct Planned<'a> {
    pub transaction: Transaction<'a>,
    pub plan: InstallPlan,
}

impl<'a> Planned<'a> {
    pub fn new(transaction: Transaction<'a>) -> Result<Self> {
        let plan = transaction.plan()?;
        Ok(Self { transaction, plan })
    }

    /// Says what is amiss with the kit, and fails if it cannot be installed on this machine.
    pub fn warn(&self, session: &Session, edit: &Edit, options: &Options) -> Result<()> {
        let (kit, project) = (&self.plan.kit, &self.transaction.project);
        preview::name_working_copies(session, kit, edit.locked && edit.develop.is_none());
        for warning in kit.plan.warnings() {
            session.console.warn(&warning);
        }
        for correction in corrections(&session.installer, project, &kit.plan) {
            let program = program_for(session, project);
            session
                .console
                .warn(&correction_in_words(&correction, &program));
        }
        match msvc::check_present(&kit.plan, kit.local.sysroot.as_ref()) {
            Err(error) if options.dry_run => session.console.warn(&error.on_one_line()),
            outcome => outcome?,
        }
        Ok(())
    }

    pub fn cost(&self, session: &Session) -> Cost {
        let Transaction { project, lock, .. } = &self.transaction;
        Workload::new(
            &session.installer,
            project,
            self.plan.additions(),
            Some(lock),
        )
        .cost()
    }

    /// Installs the kit and prints the summary. The plan then says what was done.
    pub fn carry_out(&mut self, session: &Session, options: &Options) -> Result<Kit> {
        let installed = carry_out(session, &mut self.transaction, &self.plan, options.manner)?;
        if let Some(revised) = installed.revised_plan {
            self.plan = revised;
        }
        Ok(installed.kit)
    }

    pub fn next_step(&self, session: &Session, kit: &Kit, options: &Options) -> NextStep {
        if options.dry_run || session.global.quiet {
            return NextStep::default();
        }
        NextStep::after_install(session, &self.transaction, kit)
    }

    pub fn json(&self, session: &Session, kit: &Kit, cost: &Cost) -> Result<serde_json::Value> {
        json::install(&session.installer, &self.transaction, &self.plan, kit, cost)
    }
}

/// Shows one preview for these kits of a project, in which a package that they share counts once. Unless this is a dry
/// run, it then gets the user's consent.
pub fn preview_and_ask(
    session: &Session,
    all: &[Planned],
    edit: &Edit,
    options: &Options,
) -> Result<Cost> {
    let Some(Transaction { project, lock, .. }) = all.first().map(|own| &own.transaction) else {
        return Ok(Cost::default());
    };
    let plans = Vec::from_iter(all.iter().map(|own| &own.plan));
    let kits = Vec::from_iter(plans.iter().map(|plan| &plan.kit));
    let additions = InstallPlan::joint_additions(&plans);
    let agrees = session.global.yes
        || options.manner == Manner::Change && !prompt::has_terminal()
        || matches!(options.manner, Manner::Develop | Manner::BeforeCommand)
        || plans.iter().all(|plan| plan.only_follows_edits());

    let recipes = additions.iter().map(|(_, member, _)| &member.recipe);
    let licences = open_licences(&session.installer.store, recipes)?;
    check_licence_names(&kits, &licences, &options.accept_license)?;
    let work = additions
        .iter()
        .map(|&(_, member, action)| (member, action));
    let workload = Workload::new(&session.installer, project, work, Some(lock));
    let cost = if options.dry_run {
        workload.cost()
    } else {
        workload.cost_to_start()?
    };
    // A dry run is how a user looks at a stranger's project, whose prefixes the store may have already.
    if options.dry_run || !additions.is_empty() {
        preview::disclose(session, &kits)?;
    }
    if !additions.is_empty() {
        let tense = match (options.dry_run, agrees) {
            (true, _) => Tense::Would,
            (false, true) => Tense::Doing,
            (false, false) => Tense::Asking,
        };
        for plan in &plans {
            preview::name_outdated_builds(session, project.lock.as_ref(), plan);
            if edit.profile.is_none() {
                let catalog = session.installer.catalog(Some(project));
                preview::name_savings(session, &catalog, plan)?;
            }
        }
        preview::show(session, &plans, &cost, &licences, tense);
    }
    match cost.check_space(session.store()) {
        Err(error) if options.dry_run => session.console.warn(&error.on_one_line()),
        outcome => outcome?,
    }
    if !options.dry_run {
        if !additions.is_empty() {
            let answer = consent(agrees, &licences, &options.accept_license);
            answer.map_err(|error| match options.manner {
                Manner::BeforeCommand => error.hint(format!(
                    "only `kitpin install{}` takes that flag; run it once, and kitpin remembers the answer",
                    kit_flag(&session.kit)
                )),
                _ => error,
            })?;
        }
        accept_licences(&session.installer.store, &licences, &options.accept_license)?;
    }
    Ok(cost)
}

fn carry_out(
    session: &Session,
    transaction: &mut Transaction,
    plan: &InstallPlan,
    manner: Manner,
) -> Result<Installed> {
    if !plan.kit.is_ready() || plan.has_additions() {
        prompt::catch_interrupt();
    }
    let started = Instant::now();
    let other_kits = Vec::from_iter(transaction.other_kits_to_develop().into_iter().cloned());
    let was_unsettled = transaction.lock.has_unsettled_library();
    let installed = transaction.install(plan)?;
    if manner == Manner::Change && was_unsettled {
        summary::lock_changes(session, &transaction.lock_changes());
    }
    for name in other_kits {
        let flag = kit_flag(&name);
        session.console.warn(&format!(
            "the kit `{name}` has that library too; run `kitpin install{flag}` before you build with it"
        ));
    }
    let (kit, was_written) = (&installed.kit, installed.was_written);
    if manner == Manner::BeforeCommand && !plan.has_additions() && !was_written {
        return Ok(installed);
    }
    if !plan.has_additions() && was_written {
        preview::disclose(session, &[kit])?;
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
                "{folders} must be configured again with `cmake --fresh`; `kitpin status` says why and how"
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
        &installed,
        installed.revised_plan.as_ref().unwrap_or(plan),
        started.elapsed(),
    );
    Ok(installed)
}

/// Checks that every name after `--accept-license` belongs to a real licence.
fn check_licence_names(kits: &[&Kit], open: &[Licence], accepted: &[Name]) -> Result<()> {
    let licences = kits
        .iter()
        .flat_map(|kit| &kit.plan.recipes)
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
