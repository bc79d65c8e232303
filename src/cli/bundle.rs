use std::path::PathBuf;

use serde_json::json;

use super::flags::parse;
use super::output::print_json;
use super::prompt;
use super::session::Session;
use crate::error::{Error, Result, join};
use crate::kit::Shell;
use crate::model::{Licence, List, Name, Platform, Recipe};
use crate::report::{count, size};

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Bundle for these hosts. The default is this one
    #[arg(long, value_name = "HOST", value_delimiter = ',', value_parser = parse::<Platform>)]
    host: Vec<Platform>,
    /// Bundle for every host in the lock
    #[arg(long, visible_alias = "all", conflicts_with = "host")]
    all_hosts: bool,
    /// Accept the licences of this name. It is remembered
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = parse::<Name>)]
    accept_license: Vec<Name>,
}

/// Bundles every kit, unless `--kit` names one.
pub fn run(session: &Session, args: &Args) -> Result<()> {
    let project = session.project()?;
    let lock = session.current_lock(&project, false)?;
    let kits = session.selected_kits(lock)?;
    let locked: List<Platform> = kits
        .iter()
        .flat_map(|(_, kit)| kit.hosts.keys().copied())
        .collect::<List<_>>()
        .sorted();
    let hosts = match (args.all_hosts, args.host.is_empty()) {
        (true, _) => locked.to_vec(),
        (false, true) => vec![session.host],
        (false, false) => args.host.clone(),
    };
    if let Some(host) = hosts.iter().find(|host| !locked.contains(host)) {
        return Err(
            Error::new(format!("the project is not locked for `{host}`")).hint(format!(
                "pass `--all-hosts`, or `--host` with one of {}",
                join(locked.iter())
            )),
        );
    }
    let labels = kits
        .iter()
        .flat_map(|(_, kit)| hosts.iter().filter_map(|host| kit.hosts.get(host)))
        .flat_map(|labels| labels.values());
    let recipes: Vec<&Recipe> = labels
        .collect::<List<_>>()
        .sorted()
        .iter()
        .filter_map(|label| lock.recipes.get(*label))
        .collect();

    let licences = session.installer.open_licences(recipes.iter().copied())?;
    let open: Vec<&Licence> = licences
        .iter()
        .filter(|licence| !args.accept_license.contains(&licence.name))
        .collect();
    if !open.is_empty() {
        return Err(super::install::licence_error(&open));
    }
    licences
        .iter()
        .try_for_each(|licence| session.store().accept(&licence.name))?;
    prompt::catch_interrupt();
    let _work = session.store().begin_work(&*session.console)?;
    let written = session.installer.bundle(&recipes, &args.folder)?;

    session.console.status(format_args!(
        "Bundled {} ({}) for {}\nNext, on the other machine: kitpin install --locked --offline --mirror {}",
        count(written.len(), "archive"),
        size(written.iter().map(|(_, bytes)| bytes).sum()),
        join(&hosts),
        Shell::word(&args.folder.to_string_lossy())
    ));
    let artifacts: Vec<_> = written
        .iter()
        .map(|(artifact, bytes)| json!({ "file": artifact.file_name(), "sha256": artifact.sha256, "size": bytes }))
        .collect();
    if session.global.json {
        print_json(&json!({ "hosts": hosts, "artifacts": artifacts }))
    } else {
        Ok(())
    }
}
