use std::collections::BTreeSet;
use std::path::PathBuf;

use super::json;
use super::output::{print, print_json};
use super::session::Session;
use crate::error::{Error, Result, join};
use crate::host::files;
use crate::inspect::audit::{Audit, Finding, Outcome, kit_of};
use crate::inspect::compare::{Comparison, compare};
use crate::project::Project;
use crate::report::count;
use crate::scan::{CmakeCache, Kind, Unit};
use crate::toolchain::entry_points;

#[derive(clap::Args)]
pub struct Args {
    /// The object files, libraries, programs, wheels or build folders to check
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Check files that you will ship: report paths into kitpin's store, and allow libraries from outside the kit
    #[arg(long)]
    portable: bool,
    /// Compare two files or folders instead, and show where and why they differ
    #[arg(long, conflicts_with = "portable")]
    compare: bool,
}

/// True if there is no finding.
pub fn run(session: &Session, args: &Args) -> Result<bool> {
    if args.compare {
        return compare_two(session, &args.paths);
    }
    let project = Project::find(&session.cwd)?;
    let kit = match &project {
        Some(project) => {
            let chosen = match &session.global.kit {
                Some(name) => Some(name.clone()),
                None => kit_of(&args.paths, project)?,
            };
            let name = chosen.as_ref().unwrap_or(&session.kit);
            Some(session.installer.locked_kit(project, name)?)
        }
        None => None,
    };
    let audit = Audit {
        kit: kit.as_ref(),
        project: project.as_ref().and_then(|project| project.path().parent()),
        entry_points: project
            .as_ref()
            .zip(kit.as_ref())
            .map(|(project, kit)| project.kit_folder(&kit.plan.kit).join(entry_points::FOLDER)),
        store: session.store(),
        portable: args.portable,
    };
    let Outcome {
        units,
        findings,
        notes,
    } = audit.run(&args.paths)?;
    if units.is_empty() && findings.is_empty() {
        return Err(nothing_to_audit(project.as_ref()));
    }

    if session.global.json {
        print_json(&json::audit(&findings, &notes, &units))?;
    } else {
        let mut text = String::new();
        for unit in &units {
            // In a project, the files of a whole folder would bury the findings.
            let is_shown =
                kit.is_none() || session.global.verbose || args.paths.contains(&unit.file);
            if is_shown && let Some(description) = describe(unit, session.global.verbose) {
                text += &format!("{}: {description}\n", unit.name());
            }
        }
        for note in &notes {
            text += &format!("note: {}", as_text(note));
        }
        for finding in &findings {
            text += &as_text(finding);
        }
        print(text)?;
    }
    let files: BTreeSet<&PathBuf> = units.iter().map(|unit| &unit.file).collect();
    let files = count(files.len(), "file");
    session.console.status(match (&kit, findings.len()) {
        (None, 0) => format!("Read {files}. There is no project here to compare with."),
        (_, 0) => format!("Audited {files}: no findings."),
        (_, number) => format!("Audited {files}: {}.", count(number, "finding")),
    });
    Ok(findings.is_empty())
}

/// A job that names the wrong folder must not pass. That is easy to do, since the presets do not build in `build`.
fn nothing_to_audit(project: Option<&Project>) -> Error {
    let error = Error::new("there is nothing to audit")
        .cause("these paths hold no object, library or program")
        .hint("build first, or unpack what is in an archive");
    let folders = project.and_then(|project| files::children(&project.dir).ok());
    let mut folders = folders.unwrap_or_default();
    folders.retain(|folder| CmakeCache::read(folder).is_ok_and(|cache| cache.is_configured()));
    if folders.is_empty() {
        return error;
    }
    let names = folders
        .iter()
        .map(|folder| format!("`{}`", files::name_of(folder)));
    error.hint(format!(
        "or name one of the project's build folders: {}",
        join(names)
    ))
}

fn compare_two(session: &Session, paths: &[PathBuf]) -> Result<bool> {
    let [first, second] = paths else {
        let given = paths.len();
        return Err(
            Error::new(format!("`--compare` takes two paths, not {given}"))
                .hint("run `kitpin audit --compare A B`"),
        );
    };
    let Comparison {
        count: files,
        findings,
    } = compare(first, second)?;
    if files == 0 {
        return Err(Error::new("there is nothing to compare")
            .cause(
                "neither folder holds a file, or as a build folder an object, library or program",
            )
            .hint("build first"));
    }
    if session.global.json {
        print_json(&json::audit(&findings, &[], &[]))?;
    } else {
        print(String::from_iter(findings.iter().map(as_text)))?;
    }
    let files = count(files, "file");
    session.console.status(match findings.len() {
        0 => format!("Compared {files}: identical."),
        number => format!("Compared {files}: {}.", count(number, "finding")),
    });
    Ok(findings.is_empty())
}

fn as_text(finding: &Finding) -> String {
    let Finding {
        file,
        has,
        wants,
        fix,
        ..
    } = finding;
    format!("{file}\n  has:   {has}\n  wants: {wants}\n  fix:   {fix}\n")
}

/// `None` if there is nothing to say.
fn describe(unit: &Unit, is_verbose: bool) -> Option<String> {
    let mut facts = Vec::new();
    if !unit.gpu_targets.is_empty() {
        facts.push(format!("GPU code for {}", join(&unit.gpu_targets)));
    }
    if unit.unreadable_gpu_code.is_some() {
        facts.push("GPU code that cannot be read".into());
    }
    if !unit.runtimes.is_empty() {
        facts.push(format!("MSVC runtime {}", join(&unit.runtimes)));
    }
    if let Some(level) = unit.iterator_debug_level {
        facts.push(format!("_ITERATOR_DEBUG_LEVEL={level}"));
    }
    if let Some(version) = &unit.protobuf {
        facts.push(format!("generated by protobuf {version}"));
    }
    let is_plain_binary =
        unit.member.is_none() && unit.broken.is_none() && unit.kind != Kind::CmakeCache;
    if facts.is_empty() && is_plain_binary {
        facts.push("no GPU code".into());
    }
    if is_verbose && !unit.compilers.is_empty() {
        facts.push(format!("compiled by {}", join(&unit.compilers)));
    }
    (!facts.is_empty()).then(|| facts.join("; "))
}
