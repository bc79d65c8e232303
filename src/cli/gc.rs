use super::output::{print, print_json, table};
use super::session::Session;
use super::{json, prompt};
use crate::error::Result;
use crate::host::files::name_of;
use crate::project::Project;
use crate::report::{count, size};
use crate::store::{Garbage, Item};

#[derive(clap::Args)]
pub struct Args {
    /// Say what would be removed, and remove nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(session: &Session, args: &Args) -> Result<()> {
    let (store, console) = (session.store(), &*session.console);
    // The project that kitpin stands in is alive, wherever it has moved from.
    if !args.dry_run
        && let Ok(Some(project)) = Project::find(&session.cwd)
        && let Some(lock) = &project.lock
    {
        session.installer.record(&project, lock, None);
    }
    // Installs are kept out only after the question, which may stay open for long.
    let asks = !args.dry_run && !session.global.yes;
    let mut garbage = store.garbage(!args.dry_run && !asks, console)?;
    if !session.global.json {
        let row = |item: &Item| vec![item.kind.to_string(), size(item.bytes), name_of(&item.path)];
        print(table(&Vec::from_iter(garbage.items.iter().map(row)), ""))?;
    }
    if asks {
        if !garbage.items.is_empty() {
            prompt::confirm(&format!("Remove {}?", amount(&garbage)), "removing", true)?;
        }
        garbage = store.garbage(true, console)?;
    }
    if args.dry_run {
        console.status(format_args!("Would free {}.", amount(&garbage)));
    } else {
        prompt::catch_interrupt();
        garbage.remove()?;
        console.status(format_args!("Freed {}.", amount(&garbage)));
    }
    if session.global.json {
        print_json(&json::Gc {
            bytes: garbage.bytes(),
            removed: !args.dry_run,
            items: &garbage.items,
        })?;
    }
    Ok(())
}

fn amount(garbage: &Garbage) -> String {
    let bytes = garbage.bytes();
    format!(
        "{} ({bytes} bytes) in {}",
        size(bytes),
        count(garbage.items.len(), "item")
    )
}
