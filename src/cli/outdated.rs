use super::json;
use super::output::{print, print_json, table, wrap};
use super::session::Session;
use crate::error::Result;
use crate::inspect::outdated::{PackageVersions, outdated};
use crate::model::Version;
use crate::plan::DEFAULT_KIT;

#[derive(clap::Args)]
pub struct Args {
    /// Also ask the vendors for releases that this kitpin's catalog lacks, and follow libraries' branches
    #[arg(long)]
    upstream: bool,
}

pub fn run(session: &Session, args: &Args) -> Result<()> {
    let (project, kit) = (session.project()?, session.global.kit.as_ref());
    let packages = outdated(&session.installer, &project, kit, args.upstream)?;
    if session.global.json {
        return print_json(&json::outdated(&packages));
    }
    let is_behind = |package: &&PackageVersions| package.moves || package.held_back_by.is_some();
    let behind = Vec::from_iter(packages.iter().filter(is_behind));
    if behind.is_empty() {
        session.console.status(if args.upstream {
            "Every package is at its newest release."
        } else {
            "Every package is at its newest release in the catalog; `--upstream` also asks the vendors."
        });
        return Ok(());
    }

    let mut rows = vec![Vec::from(
        ["package", "locked", "allowed", "newest"].map(String::from),
    )];
    rows.extend(behind.iter().map(|package| row(package)));
    let mut text = table(&rows, "");
    for package in &behind {
        if let (Some(why), Some(newest)) = (&package.held_back_by, &package.newest) {
            text += &format!("\n{} is held back from {newest}:\n", title(package));
            text += &format!("{}\n", wrap("  ", why));
        }
        if let Some(command) = &package.command {
            text += &format!("  To take it: {command}\n");
        }
    }
    print(text)?;
    if behind.iter().any(|package| package.moves) {
        let kit = kit.map(|kit| format!(" --kit {kit}")).unwrap_or_default();
        let upstream = if args.upstream { " --upstream" } else { "" };
        session
            .console
            .status(format_args!("\nNext: kitpin update{kit}{upstream}"));
    }
    Ok(())
}

fn title(package: &PackageVersions) -> String {
    if package.kit == *DEFAULT_KIT {
        package.name.to_string()
    } else {
        format!("{} (kit {})", package.name, package.kit)
    }
}

fn row(package: &PackageVersions) -> Vec<String> {
    let shown = |version: &Option<Version>| version.as_ref().map_or("-".into(), Version::to_string);
    let mut allowed = shown(&package.allowed);
    if package.moves && package.allowed.as_ref() == Some(&package.locked) {
        // Only a library has no newest release.
        allowed += package
            .newest
            .as_ref()
            .map_or(" (new commit)", |_| " (updated manifest)");
    }
    vec![
        title(package),
        package.locked.to_string(),
        allowed,
        shown(&package.newest),
    ]
}
