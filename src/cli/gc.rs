use std::collections::BTreeSet;
use std::path::Path;

use super::output::{print, print_json, table};
use super::session::Session;
use super::{json, prompt};
use crate::error::{Error, Result, join, join_with};
use crate::host::files::name_of;
use crate::host::machine_name;
use crate::install::record_or_warn;
use crate::project::Project;
use crate::report::{Report, count, size};
use crate::scan;
use crate::store::{Collection, Garbage, Item, Kept};

#[derive(clap::Args)]
pub struct Args {
    /// Show what would be removed, and remove nothing
    #[arg(long)]
    dry_run: bool,
    /// Show what still uses each package that stays, and remove nothing
    #[arg(long)]
    holders: bool,
    /// Stop keeping packages for the projects and installed programs of these machines or containers
    #[arg(long, value_name = "MACHINE", value_delimiter = ',')]
    forget: Vec<String>,
}

pub fn run(session: &Session, args: &Args) -> Result<()> {
    let (store, console) = (session.store(), &*session.console);
    let removes = !args.dry_run && !args.holders;
    // The project that kitpin stands in is alive, wherever it has moved from.
    if removes
        && let Ok(Some(project)) = Project::find(&session.cwd)
        && let Some(lock) = &project.lock
    {
        record_or_warn(&session.installer, &project, lock, None);
    }
    // Installs are kept out only after the question, which may stay open for long.
    let asks = removes && !session.global.yes;
    let asked = Collection {
        blocks_installs: removes && !asks,
        gone: &args.forget,
        shown: None,
        paths_in: scan::paths_in,
    };
    let mut garbage = store.garbage(asked, console)?;
    if args.holders && !session.global.json {
        return print(table(&Vec::from_iter(garbage.kept.iter().map(holders)), ""));
    }
    if !session.global.json {
        let row = |item: &Item| vec![item.kind.to_string(), size(item.bytes), name_of(&item.path)];
        print(table(&Vec::from_iter(garbage.items.iter().map(row)), ""))?;
    }
    name_other_machines(&garbage, console);
    if asks {
        if !garbage.items.is_empty() {
            prompt::confirm(&format!("Remove {}?", amount(&garbage)), "removing", true)?;
        }
        let agreed = Collection {
            blocks_installs: true,
            shown: Some(&garbage),
            ..asked
        };
        garbage = store.garbage(agreed, console)?;
    }
    let mut failures = Vec::new();
    if removes {
        prompt::catch_interrupt();
        failures = garbage.remove()?;
        console.status(format_args!("Freed {}.", amount(&garbage)));
    } else {
        console.status(format_args!("Would free {}.", amount(&garbage)));
    }
    if session.global.json {
        print_json(&json::Gc {
            bytes: garbage.bytes(),
            removed: removes,
            items: &garbage.items,
            kept: &garbage.kept,
        })?;
    }
    if failures.is_empty() {
        return Ok(());
    }
    let error = Error::new(format!("cannot remove {}", count(failures.len(), "item")));
    let causes = failures.iter().map(|failure| &failure.details().message);
    Err(error
        .causes(causes)
        .hint("have their owner run `kitpin gc`"))
}

fn holders(kept: &Kept) -> Vec<String> {
    const MOST_FILES: usize = 5;
    let name = |path: &Path, machine: &String| {
        if *machine == machine_name() {
            path.display().to_string()
        } else {
            format!("{} on {machine}", path.display())
        }
    };
    let projects = kept
        .projects
        .iter()
        .map(|holder| name(&holder.project, &holder.machine));
    let files = kept
        .files
        .iter()
        .map(|holder| name(&holder.file, &holder.machine));
    let mut holders = Vec::from_iter(projects.chain(files.take(MOST_FILES)));
    if kept.files.len() > MOST_FILES {
        holders.push(count(kept.files.len() - MOST_FILES, "more installed file"));
    }
    holders.extend(kept.running.then(|| "a running job".into()));
    vec![name_of(&kept.path), size(kept.bytes), join(holders)]
}

/// kitpin cannot see whether a project is still there on another machine, and each container is one.
fn name_other_machines(garbage: &Garbage, report: &dyn Report) {
    let (mut machines, mut bytes) = (BTreeSet::new(), 0);
    for kept in garbage.kept.iter().filter(|kept| !kept.running) {
        let of_files = kept.files.iter().map(|holder| &holder.machine);
        let own = kept
            .projects
            .iter()
            .map(|holder| &holder.machine)
            .chain(of_files);
        if own.clone().all(|machine| *machine != machine_name()) {
            machines.extend(own);
            bytes += kept.bytes;
        }
    }
    if !machines.is_empty() {
        report.note(&format!(
            "{} stay for projects on other machines or containers; if those are gone, run `kitpin gc --forget {}`",
            size(bytes),
            join_with(machines, ",")
        ));
    }
}

fn amount(garbage: &Garbage) -> String {
    let bytes = garbage.bytes();
    format!(
        "{} ({bytes} bytes) in {}",
        size(bytes),
        count(garbage.items.len(), "item")
    )
}
