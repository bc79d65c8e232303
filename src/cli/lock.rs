use std::collections::BTreeSet;

use super::flags::parse;
use super::json;
use super::next_step::NextStep;
use super::output::{print, print_json};
use super::session::Session;
use crate::error::{Kind, Result, join};
use crate::install::Edit;
use crate::model::{Name, Platform};
use crate::plan::{Lock, Moving, Update};
use crate::project::{AbsentFiles, Project};

#[derive(clap::Args)]
pub struct Args {
    /// Update these packages, or all, to the newest releases that `kitpin.toml` allows. `--kit` limits this to one kit
    #[arg(long, value_name = "PKG", num_args = 0.., value_parser = parse::<Name>)]
    update: Option<Vec<Name>>,
    /// With `--update`, also ask the vendors for releases that are not in kitpin's built-in catalog
    #[arg(long, requires = "update")]
    upstream: bool,
    /// Show what would change in `kitpin.lock`, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Change nothing. Exit with 1 if `kitpin.lock` would change, and with 2 if the check itself fails
    #[arg(long, conflicts_with = "dry_run")]
    pub check: bool,
}

pub fn run(session: &Session, args: &Args) -> Result<()> {
    let edit = edit(session, args);
    let mut transaction = session.begin(project(session)?, &edit)?;
    transaction.lock.check_names(&edit.update)?;
    if !args.dry_run {
        transaction.save_lock()?;
    }

    let (project, lock) = (&transaction.project, &transaction.lock);
    show_changes(session, project, lock)?;
    let hosts = join(hosts_of(lock));
    if project.has_saved(lock) {
        session.console.status("The lock is up to date.");
    } else if args.dry_run {
        session.console.status("Dry run: nothing has changed.");
    } else {
        session.console.status(if project.has_merged_lock {
            format!("Repaired the lock for {hosts}. It has the pins of both sides, and is ready for `git add`.")
        } else {
            format!("Locked for {hosts}.")
        });
        NextStep::after_edit(session, project).say(session);
    }
    Ok(())
}

/// Returns false if the lock would change. Without `--update` it asks no server.
pub fn check(session: &Session, args: &Args) -> Result<bool> {
    let (project, edit) = (project(session)?, edit(session, args));
    let mut lock = None;
    if args.update.is_none() {
        match session
            .installer
            .lock_without_network(&project, AbsentFiles::Refuse)
        {
            Err(error) if error.kind() == Kind::NeedsUpstream => {
                let old = project.lock.as_ref().unwrap_or(&Lock::EMPTY).clone();
                let change = "~ `kitpin.toml` asks for something that the lock does not have yet";
                show(session, &old, &[change.into()], false)?;
                session
                    .console
                    .status("The lock would change.\nNext: kitpin lock");
                return Ok(false);
            }
            outcome => lock = Some(outcome?).filter(|lock| !project.has_saved(lock)),
        }
    }
    let lock = match lock {
        Some(lock) => lock,
        None => {
            let mut transaction = session.begin(project.clone(), &edit)?;
            transaction.lock.check_names(&edit.update)?;
            // A library's folder may have come to need other tools, and an update may find the same bytes again.
            transaction.complete_lock()?;
            transaction.lock
        }
    };
    show_changes(session, &project, &lock)?;
    session.console.status(if project.has_saved(&lock) {
        "The lock is up to date."
    } else if project.has_merged_lock {
        "The lock has to be repaired after a merge.\nNext: kitpin lock"
    } else if args.update.is_some() {
        "The lock would change.\nNext: the same command without `--check`"
    } else {
        "The lock would change.\nNext: kitpin lock"
    });
    Ok(project.has_saved(&lock))
}

fn project(session: &Session) -> Result<Project> {
    Project::find_to_mend(&session.cwd)?.ok_or_else(|| Project::not_found(&session.cwd))
}

fn edit(session: &Session, args: &Args) -> Edit {
    let packages = args.update.clone();
    Edit {
        update: Update {
            kit: session.global.kit.clone(),
            packages: packages.map_or(Moving::Nothing, Moving::these_or_all),
            looks_upstream: args.upstream,
            ..Update::default()
        },
        ..Edit::default()
    }
}

/// After a merge, these are the changes beyond what the two sides had.
fn show_changes(session: &Session, project: &Project, lock: &Lock) -> Result<()> {
    let changes = project.lock.as_ref().unwrap_or(&Lock::EMPTY).changes(lock);
    show(session, lock, &changes, project.has_saved(lock))
}

fn show(session: &Session, lock: &Lock, changes: &[String], was_up_to_date: bool) -> Result<()> {
    if session.global.json {
        return print_json(&json::lock(&hosts_of(lock), changes, was_up_to_date));
    }
    for line in changes {
        print(format_args!("{line}\n"))?;
    }
    Ok(())
}

fn hosts_of(lock: &Lock) -> BTreeSet<Platform> {
    let kits = lock.kits.values();
    kits.flat_map(|kit| kit.hosts.keys().copied()).collect()
}
