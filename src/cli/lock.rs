use std::collections::BTreeSet;

use super::flags::parse;
use super::json;
use super::output::{print, print_json};
use super::session::Session;
use crate::error::{Error, Result, join};
use crate::install::Edit;
use crate::model::Name;
use crate::plan::{Lock, Moving, Update};

#[derive(clap::Args)]
pub struct Args {
    /// Move these packages, or all, to the newest release that `kitpin.toml` allows. `--kit` limits it to one kit
    #[arg(long, value_name = "PKG", num_args = 0.., value_parser = parse::<Name>)]
    update: Option<Vec<Name>>,
    /// With `--update`: also ask the vendors for releases that this kitpin's catalog lacks
    #[arg(long, requires = "update")]
    upstream: bool,
    /// Say what would move, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(session: &Session, args: Args) -> Result<()> {
    let packages = match args.update {
        None => Moving::Nothing,
        Some(names) if names.is_empty() => Moving::Everything,
        Some(names) => Moving::Named(names),
    };
    let edit = Edit {
        update: Update {
            kit: session.global.kit.clone(),
            packages,
            looks_upstream: args.upstream,
            keeps_hosts: false,
        },
        ..Edit::default()
    };
    let mut transaction = session.begin(session.project()?, &edit)?;
    check_names(&edit.update, &transaction.lock)?;
    if !args.dry_run {
        transaction.save_lock()?;
    }

    let changes = transaction.lock_changes();
    let hosts: BTreeSet<_> = transaction
        .lock
        .kits
        .values()
        .flat_map(|kit| kit.hosts.keys().copied())
        .collect();
    if session.global.json {
        print_json(&json::Lock {
            hosts: &hosts,
            changes,
        })?;
    } else {
        for line in changes {
            print(format_args!("{line}\n"))?;
        }
    }
    if transaction.project.lock.as_ref() == Some(&transaction.lock) {
        session.console.status("The lock is up to date.");
    } else if args.dry_run {
        session.console.status("Dry run: nothing has changed.");
    } else {
        session.console.status(format_args!(
            "Locked for {}.\nNext: kitpin install",
            join(hosts)
        ));
    }
    Ok(())
}

/// The kit and the packages to update must exist.
fn check_names(update: &Update, lock: &Lock) -> Result<()> {
    if update.packages == Moving::Nothing {
        return Ok(());
    }
    let mut known = BTreeSet::new();
    for kit in lock.selected_kits(update.kit.as_ref())? {
        known.extend(kit.hosts.values().flat_map(|labels| labels.keys()));
    }
    if let Moving::Named(names) = &update.packages
        && let Some(name) = names.iter().find(|name| !known.contains(name))
    {
        let place = update
            .kit
            .as_ref()
            .map_or("the lock".into(), |kit| format!("the kit `{kit}`"));
        return Err(Error::new(format!("`{name}` is not in {place}")).suggest(
            name,
            "packages in it",
            known,
        ));
    }
    Ok(())
}
