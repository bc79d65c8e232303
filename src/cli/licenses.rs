use std::collections::BTreeMap;

use super::json;
use super::output::{print, print_json, table, wrap};
use super::session::Session;
use crate::error::{Result, join};
use crate::inspect::licences::{PackageLicence, licences};
use crate::report::Report;

const NOT_STATED: &str = "not stated";

#[derive(clap::Args)]
pub struct Args {
    /// Print a NOTICE file, with the licence texts of the packages that may ship with your program. The kit must be
    /// installed
    #[arg(long)]
    texts: bool,
}

pub fn run(session: &Session, args: &Args) -> Result<()> {
    let kit = if args.texts {
        session.installed_kit()?.0
    } else {
        session
            .installer
            .locked_kit(&session.project()?, &session.kit)?
    };
    let packages = licences(&kit, args.texts)?;
    if session.global.json {
        print_json(&json::licenses(&kit.plan, &packages))?;
    } else if args.texts {
        print(notice(&packages))?;
    } else {
        print(overview(&packages))?;
    }

    let names = |wanted: fn(&&PackageLicence) -> bool| {
        Vec::from_iter(packages.iter().filter(wanted).map(|own| &own.name))
    };
    let without_text = names(|own| own.ships && own.files.as_ref().is_some_and(Vec::is_empty));
    if args.texts && !without_text.is_empty() {
        session.console.warn(&format!(
            "these packages have no licence file, so add their terms yourself: {}",
            join(without_text)
        ));
    }
    let unstated = names(|own| own.is_library && own.license.is_none());
    if let Some(first) = unstated.first() {
        let flag = kit.plan.kit_flag();
        session.console.note(&format!(
            "no `license` is stated for {}; `kitpin licenses{flag} --texts` shows the files, and \
             `kitpin add{flag} {first} --license EXPRESSION` records what they say",
            join(&unstated)
        ));
    }
    Ok(())
}

fn overview(packages: &[PackageLicence]) -> String {
    let mut rows = vec![Vec::from(
        ["package", "version", "use", "licence"].map(String::from),
    )];
    for package in packages {
        let used = if package.ships { "ships" } else { "build tool" };
        let version = package.version.to_string();
        let licence = package.license.as_deref().unwrap_or(NOT_STATED);
        rows.push(
            [&*package.name, &version, used, licence]
                .map(String::from)
                .into(),
        );
    }
    let mut text = table(&rows, "");
    for package in packages
        .iter()
        .filter(|own| own.ships && !own.parts.is_empty())
    {
        text += &format!(
            "\n{} has parts under other licences:\n{}",
            package.name,
            parts(package)
        );
    }
    text
}

/// Gives each licence a line, with the parts that have it.
fn parts(package: &PackageLicence) -> String {
    let mut by_licence: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for part in &package.parts {
        by_licence
            .entry(&part.license)
            .or_default()
            .push(&part.name);
    }
    let line = |(licence, names)| wrap("  ", &format!("{licence}: {}", join::<&str>(names))) + "\n";
    by_licence.into_iter().map(line).collect()
}

/// It names no path of this machine, so one lock gives one text.
fn notice(packages: &[PackageLicence]) -> String {
    let mut text = String::from(
        "This software may contain the following packages, each under its own licence.\n",
    );
    let rule = "=".repeat(79);
    for package in packages.iter().filter(|own| own.ships) {
        text += &format!("\n{rule}\n{} {}\n", package.name, package.version);
        if let Some(licence) = &package.license {
            text += &format!("Licence: {licence}\n");
        }
        if !package.parts.is_empty() {
            text += &format!("Parts under other licences:\n{}", parts(package));
        }
        text += &format!("{rule}\n");
        let mut seen = BTreeMap::new();
        for file in package.files.iter().flatten() {
            let name = file
                .path
                .strip_prefix("share/licenses/")
                .unwrap_or(&file.path);
            let content = file.text.as_deref().unwrap_or_default().trim_end();
            text += &match *seen.entry(content).or_insert(name) {
                first if first == name => format!("\n--- {name} ---\n\n{content}\n"),
                first => format!("\n--- {name} ---\n\nThis has the same text as {first}.\n"),
            };
        }
    }
    text
}
