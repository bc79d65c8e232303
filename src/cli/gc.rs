use super::output::{print, print_json, table};
use super::prompt;
use super::session::Session;
use crate::error::Result;
use crate::host::files::name_of;
use crate::project::Project;
use crate::report::{count, size};

#[derive(clap::Args)]
pub struct Args {
    /// Say what would be removed, and remove nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(session: &Session, args: &Args) -> Result<()> {
    // The project that kitpin stands in is alive, wherever it has moved from.
    if let Ok(Some(project)) = Project::find(&session.cwd)
        && !args.dry_run
    {
        project
            .lock
            .iter()
            .for_each(|lock| session.installer.record(&project, lock, None));
    }
    // Installs are kept out only after the question, which may stay open for long.
    let asks = !args.dry_run && !session.global.yes;
    let mut garbage = session
        .store()
        .garbage(!args.dry_run && !asks, &*session.console)?;
    let amount = |items: usize, bytes: u64| {
        format!(
            "{} ({bytes} bytes) in {}",
            size(bytes),
            count(items, "item")
        )
    };
    if !session.global.json {
        let rows: Vec<_> = garbage
            .items
            .iter()
            .map(|item| vec![item.kind.to_owned(), size(item.bytes), name_of(&item.path)])
            .collect();
        print(table(&rows, ""))?;
    }
    if asks {
        if !garbage.items.is_empty() {
            prompt::confirm(
                &format!("Remove {}?", amount(garbage.items.len(), garbage.bytes())),
                "removing",
                true,
            )?;
        }
        garbage = session.store().garbage(true, &*session.console)?;
    }
    if !args.dry_run {
        prompt::catch_interrupt();
        garbage.remove()?;
    }
    session.console.status(format_args!(
        "{} {}.",
        if args.dry_run { "Would free" } else { "Freed" },
        amount(garbage.items.len(), garbage.bytes())
    ));
    match session.global.json {
        true => print_json(
            &serde_json::json!({ "bytes": garbage.bytes(), "removed": !args.dry_run, "items": garbage.items }),
        ),
        false => Ok(()),
    }
}
