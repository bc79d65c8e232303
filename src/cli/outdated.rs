use super::json;
use super::output::{print, print_json, show_error, table, wrap};
use super::session::Session;
use crate::error::{Error, Result, join};
use crate::inspect::outdated::{PackageVersions, outdated};
use crate::model::Version;
use crate::plan::DEFAULT_KIT;
use crate::report::Report;

#[derive(clap::Args)]
pub struct Args {
    /// Also ask the vendors for releases that are not in kitpin's built-in catalog, and check the libraries'
    /// repositories for newer tags and commits
    #[arg(long)]
    upstream: bool,
    /// Exit with 1 if a newer release exists, and with 2 if the check itself fails
    #[arg(long)]
    pub check: bool,
}

/// Returns false if a package could not be looked up.
pub fn run(session: &Session, args: &Args) -> Result<bool> {
    let packages = look(session, args)?;
    Ok(packages.iter().all(|package| package.error.is_none()))
}

/// Returns false if something is newer, and fails if a package could not be looked up.
pub fn check(session: &Session, args: &Args) -> Result<bool> {
    let packages = look(session, args)?;
    let has_failed =
        |own: &&PackageVersions| own.error.is_some() || !own.checked && !own.is_library;
    match join(packages.iter().filter(has_failed).map(title)) {
        names if names.is_empty() => Ok(!packages.iter().any(PackageVersions::is_behind)),
        names => Err(Error::new(format!(
            "the check is not complete, since these packages could not be looked up: {names}"
        ))
        .hint("run it again when their servers can be reached")),
    }
}

/// Shows what is newer, and what could not be looked at.
fn look(session: &Session, args: &Args) -> Result<Vec<PackageVersions>> {
    let (project, kit) = (session.project()?, session.global.kit.as_ref());
    let packages = outdated(&session.installer, &project, kit, args.upstream)?;
    if session.global.json {
        print_json(&json::outdated(&packages))?;
    } else {
        show(session, args, &packages)?;
    }
    let unchecked = packages
        .iter()
        .filter(|own| own.is_library && !own.checked && own.error.is_none());
    match join(unchecked.map(title)) {
        names if names.is_empty() => {}
        names if args.upstream => session.console.note(&format!(
            "these libraries are not at a tag or branch, so there is nothing to compare them with: {names}"
        )),
        names => session.console.note(&format!(
            "libraries were not looked at ({names}); `--upstream` asks their repositories for newer tags and commits"
        )),
    }
    for package in &packages {
        if let Some(error) = package.error.clone() {
            show_error(
                &error.context(format!("cannot tell what is newer than {}", title(package))),
            );
        }
    }
    Ok(packages)
}

fn show(session: &Session, args: &Args, packages: &[PackageVersions]) -> Result<()> {
    let behind = Vec::from_iter(packages.iter().filter(|package| package.is_behind()));
    if behind.is_empty() {
        let which = if packages.iter().all(|package| package.checked) {
            "Every package"
        } else {
            "Every package that was looked at"
        };
        session.console.status(if args.upstream {
            format!("{which} is at its newest release.")
        } else {
            format!("{which} is at its newest release in the catalog; `--upstream` also asks the vendors.")
        });
        return Ok(());
    }

    let mut rows = vec![Vec::from(
        ["package", "locked", "allowed", "newest"].map(String::from),
    )];
    rows.extend(behind.iter().map(|package| row(package)));
    let mut text = table(&rows, "");
    for package in &behind {
        if let (Some(why), Some(newest)) = (&package.held_back_by, newest(package)) {
            text += &format!("\n{} is held back from {newest}:\n", title(package));
            text += &format!("{}\n", wrap("  ", why));
        }
        if let Some(command) = &package.command {
            text += &format!("  To take it: {command}\n");
        }
    }
    print(text)?;
    if behind.iter().any(|package| package.moves) {
        let kit = session.global.kit.as_ref();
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
        allowed += if package.is_library {
            " (new commit)"
        } else {
            " (updated manifest)"
        };
    }
    vec![
        title(package),
        package.locked.to_string(),
        allowed,
        newest(package).unwrap_or("-".into()),
    ]
}

/// A library's newest release is shown by its tag.
fn newest(package: &PackageVersions) -> Option<String> {
    let version = package.newest.as_ref().map(Version::to_string);
    package.newest_tag.clone().or(version)
}
