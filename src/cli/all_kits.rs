//! Installs every kit of this host, after one preview and one question.

use super::install_steps::{self, Options, Planned};
use super::next_step::NextStep;
use super::output::print_json;
use super::session::Session;
use super::{json, stamps, summary};
use crate::error::{Context, Error, Result, join};
use crate::install::{Edit, Transaction};
use crate::kit::Kit;
use crate::model::Name;
use crate::plan::DEFAULT_KIT;
use crate::project::Project;
use crate::report::count;

/// `after_each` gets each kit as soon as it is installed.
pub fn install(
    session: &Session,
    project: Project,
    edit: &Edit,
    options: &Options,
    after_each: &dyn Fn(&Kit) -> Result<()>,
) -> Result<()> {
    let names = kits_of_host(session, &project)?;
    let mut all = Vec::new();
    for name in &names {
        // All kits are locked together, and an error of that names its own kit.
        let transaction = Transaction::begin(&session.installer, project.clone(), name, edit)?;
        all.push(Planned::new(transaction).context(|| cannot_install(name))?);
    }
    for planned in &all {
        let name = &planned.plan.kit.plan.kit;
        (planned.warn(session, edit, options)).context(|| cannot_install(name))?;
    }
    install_steps::preview_and_ask(session, &all, edit, options)?;

    let (mut reports, mut next) = (Vec::new(), NextStep::default());
    if options.dry_run {
        let has_additions = all.iter().any(|own| own.plan.has_additions());
        summary::dry_run(session, has_additions, &all[0].transaction.lock_changes());
    }
    let mut saved_lock = None;
    for (index, (name, mut planned)) in names.iter().zip(all).enumerate() {
        if !options.dry_run {
            session.console.status(format_args!("\nKit {name}"));
        }
        let mut install_one = || {
            // The earlier kits may have saved the lock, and installed packages that this one has too.
            if let Some(saved) = &saved_lock {
                let now = Transaction::begin(&session.installer, project.reloaded()?, name, edit)?;
                // The user has agreed to this lock alone.
                if now.lock != *saved {
                    return Err(Project::changed_meanwhile());
                }
                planned = Planned::new(now)?;
            }
            let (cost, mut kit) = (planned.cost(session), planned.plan.kit.clone());
            if !options.dry_run {
                kit = planned.carry_out(session, options)?;
                saved_lock = Some(planned.transaction.lock.clone());
                after_each(&kit)?;
            }
            if index == 0 {
                next = planned.next_step(session, &kit, options);
            }
            if session.global.json {
                reports.push(planned.json(session, &kit, &cost)?);
            }
            Ok(())
        };
        let outcome: Result<()> = install_one();
        outcome.context(|| cannot_install(name))?;
    }
    if !options.dry_run {
        // Each install changes files that all kits share, so their stamps come last.
        for name in &names {
            stamps::renew(session, name);
        }
        let kits = count(names.len(), "kit");
        let status = format!("\nInstalled {kits}: {}", join(&names));
        session.console.status(status);
    }
    next.say(session);
    if session.global.json {
        print_json(&json::all_kits(reports))?;
    }
    Ok(())
}

/// The default kit comes first. The list is never empty.
fn kits_of_host(session: &Session, project: &Project) -> Result<Vec<Name>> {
    let (mut names, mut others) = (Vec::new(), Vec::new());
    for (name, request) in project.kit_requests() {
        if request.is_for(session.host) {
            names.push(name);
        } else {
            others.push(format!("`{name}`"));
        }
    }
    let (host, others) = (session.host, join(others));
    if names.is_empty() {
        return Err(Error::new(format!("the project has no kit for {host}"))
            .cause(format!("the `hosts` of {others} leave it out"))
            .hint("add this host to `hosts` in `kitpin.toml`"));
    }
    if !others.is_empty() {
        let note = format!("leaving out {others}, whose `hosts` lack {host}");
        session.installer.report.note(&note);
    }
    names.sort_by_key(|name| *name != *DEFAULT_KIT);
    Ok(names)
}

fn cannot_install(kit: &Name) -> String {
    format!("cannot install the kit `{kit}`")
}
