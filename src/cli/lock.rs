use std::collections::BTreeSet;

use super::flags::parse;
use super::json;
use super::next_step::NextStep;
use super::output::{print, print_json};
use super::session::Session;
use crate::error::{Result, join};
use crate::install::Edit;
use crate::model::Name;
use crate::plan::{Moving, Update};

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
    let packages = args.update.map_or(Moving::Nothing, Moving::these_or_all);
    let edit = Edit {
        update: Update {
            kit: session.global.kit.clone(),
            packages,
            looks_upstream: args.upstream,
            ..Update::default()
        },
        ..Edit::default()
    };
    let mut transaction = session.begin(session.project()?, &edit)?;
    transaction.lock.check_names(&edit.update)?;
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
        print_json(&json::lock(&hosts, &changes))?;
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
        let hosts = join(hosts);
        session.console.status(format_args!("Locked for {hosts}."));
        NextStep::after_edit(session, &transaction.project).say(session);
    }
    Ok(())
}
