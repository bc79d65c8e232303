use super::flags::parse;
use super::output::{print, print_json};
use super::session::Session;
use crate::error::{Error, Result, join};
use crate::model::{List, Name};
use crate::plan::{Lock, Moving, Update};

#[derive(clap::Args)]
pub struct Args {
    /// Move these packages, or all, to the newest release that `kitpin.toml` allows
    #[arg(long, value_name = "PKG", num_args = 0.., value_parser = parse::<Name>)]
    update: Option<Vec<Name>>,
    /// Say what would move, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(session: &Session, args: &Args) -> Result<()> {
    let project = session.project()?;
    let packages = match &args.update {
        None => Moving::Nothing,
        Some(names) if names.is_empty() => Moving::Everything,
        Some(names) => Moving::Named(names.clone()),
    };
    let update = Update {
        kit: None,
        packages,
    };
    let lock = session.relock(
        &project,
        &session.catalog(Some(&project)),
        project.lock.as_ref(),
        &update,
    )?;
    let names = lock
        .recipes
        .values()
        .map(|recipe| &recipe.name)
        .collect::<List<_>>()
        .sorted();
    if let Some(name) = args
        .update
        .iter()
        .flatten()
        .find(|name| !names.contains(name))
    {
        return Err(Error::new(format!("`{name}` is not in the lock")).suggest(
            name,
            "packages in it",
            names.iter(),
        ));
    }
    if !args.dry_run {
        session.installer.save(&project, &project.outputs(&lock)?)?;
    }

    let changes = project.lock.as_ref().unwrap_or(&Lock::EMPTY).changes(&lock);
    let hosts = lock
        .kits
        .values()
        .flat_map(|kit| kit.hosts.keys())
        .collect::<List<_>>()
        .sorted();
    if session.global.json {
        print_json(&serde_json::json!({ "hosts": hosts, "changes": changes }))?;
    } else {
        changes
            .iter()
            .try_for_each(|line| print(format_args!("{line}\n")))?;
    }
    session
        .console
        .status(match (project.lock.as_ref() == Some(&lock), args.dry_run) {
            (true, _) => "The lock is up to date.".into(),
            (false, true) => "Dry run: nothing has changed.".into(),
            (false, false) => format!("Locked for {}.\nNext: kitpin install", join(hosts.iter())),
        });
    Ok(())
}
