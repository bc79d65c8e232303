use std::collections::BTreeSet;

use super::output::{print, print_json, table, wrap};
use super::session::Session;
use crate::error::{Result, join};
use crate::inspect::status::{Correction, KitStatus, PackageStatus, status};
use crate::kit::Shell;
use crate::model::{Name, Settings};
use crate::project::Project;
use crate::report::size;

#[derive(clap::Args)]
pub struct Args {
    /// Exit with 1 if anything is out of date
    #[arg(long)]
    check: bool,
}

/// Returns false if `--check` has found something.
pub fn run(session: &Session, args: &Args) -> Result<bool> {
    let project = session.project()?;
    let status = status(&session.installer, &project, session.global.kit.as_ref())?;
    if session.global.json {
        print_json(&status)?;
    } else {
        let program = program_for(session, &project);
        let kits = Vec::from_iter(status.kits.iter().map(|kit| describe(kit, &program)));
        print(kits.join("\n"))?;
    }
    Ok(status.ok || !args.check)
}

fn describe(kit: &KitStatus, program: &str) -> String {
    let mut text = format!("Kit {}\n", kit.name);
    for line in settings_in_words(&kit.settings) {
        text += &format!("  {line}\n");
    }
    text += &table(&Tree::rows_of(&kit.packages), "  ");
    for check in &kit.checks {
        let mark = if check.ok { "ok" } else { "!!" };
        let detail = match &check.path {
            Some(path) => format!("`{path}`: {}", check.detail),
            None => check.detail.clone(),
        };
        text += &format!(
            "{}\n",
            wrap(&format!("  {mark} {:6} ", check.topic), &detail)
        );
    }
    for correction in &kit.corrections {
        for line in correction_in_words(correction, program).lines() {
            text += &format!("  {line}\n");
        }
    }
    if let Some(next) = &kit.next {
        text += &format!("Next: {}\n", next.replacen("kitpin", program, 1));
    }
    text
}

/// Returns several lines, without a last line break. `program` is how kitpin is called for this project.
pub fn correction_in_words(correction: &Correction, program: &str) -> String {
    let mut text = format!(
        "the manifest of {} {} has been corrected since it was locked; the locked copy has these faults:\n",
        correction.package, correction.version
    );
    for fault in &correction.faults {
        text += &format!("{}\n", wrap("  - ", fault));
    }
    let fix = correction.fix.replacen("kitpin", program, 1);
    text + &format!("  run `{fix}` to get the corrections")
}

/// Returns how to call kitpin from the user's current folder so that it acts on this project.
pub fn program_for(session: &Session, project: &Project) -> String {
    if session.start == project.dir {
        return "kitpin".to_owned();
    }
    format!("kitpin -C {}", Shell::word(&project.dir.to_string_lossy()))
}

fn settings_in_words(settings: &Settings) -> Vec<String> {
    let table = toml::Table::try_from(settings).unwrap_or_default();
    let lines = table.iter().map(|(key, value)| format!("{key} = {value}"));
    lines.collect()
}

/// The tree shows each package with its needs below it. A package's needs are shown only once.
struct Tree<'a> {
    packages: &'a [PackageStatus],
    shown: BTreeSet<&'a Name>,
    rows: Vec<Vec<String>>,
}

impl<'a> Tree<'a> {
    fn rows_of(packages: &'a [PackageStatus]) -> Vec<Vec<String>> {
        let mut tree = Self {
            packages,
            shown: BTreeSet::new(),
            rows: Vec::new(),
        };
        for package in packages {
            let is_needed = packages
                .iter()
                .any(|other| other.needs.contains(&package.name));
            if package.requested || !is_needed {
                tree.add(package, "", "");
            }
        }
        tree.rows
    }

    /// `branch` starts its own line, and `trunk` those of its needs.
    fn add(&mut self, package: &'a PackageStatus, branch: &str, trunk: &str) {
        let title = format!("{branch}{} {}", package.name, package.version);
        if !self.shown.insert(&package.name) {
            self.rows.push(vec![title, "(above)".into()]);
            return;
        }
        self.rows
            .push(vec![title, size_in_words(package), remarks(package)]);
        let is_need = |other: &&PackageStatus| package.needs.contains(&other.name);
        let needs = Vec::from_iter(self.packages.iter().filter(is_need));
        for (index, need) in needs.iter().enumerate() {
            let (fork, below) = if index + 1 == needs.len() {
                ("`- ", "   ")
            } else {
                ("|- ", "|  ")
            };
            self.add(need, &format!("{trunk}{fork}"), &format!("{trunk}{below}"));
        }
    }
}

fn size_in_words(package: &PackageStatus) -> String {
    match package.bytes {
        Some(bytes) => size(bytes),
        None if package.pinned => "not installed".into(),
        None => "not pinned".into(),
    }
}

fn remarks(package: &PackageStatus) -> String {
    let mut remarks = Vec::new();
    if !package.components.is_empty() {
        remarks.push(format!("with {}", join(package.components.iter())));
    }
    match &package.folder {
        Some(folder) if package.developed => remarks.push(format!("being developed in {folder}")),
        Some(folder) => remarks.push(format!("from the folder {folder}")),
        None if package.from_source => remarks.push("from source".into()),
        None => {}
    }
    if !package.pinned {
        remarks.push(format!("in {}", package.prefix));
    }
    remarks.join("; ")
}
