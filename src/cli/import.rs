use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::next_step::NextStep;
use super::output::print_json;
use super::session::Session;
use crate::authoring::import::{Import, Imported, LeftOut, Unread};
use crate::error::{Error, Result, join};
use crate::install::{Edit, Installer, save_alone};
use crate::model::{Name, Request, VersionReq};
use crate::project::{Change, Project};
use crate::report::{Report, count};

#[derive(clap::Args)]
pub struct Args {
    /// A `requirements.txt` of cget, or an `rbuild.ini`
    #[arg(value_name = "FILE")]
    file: PathBuf,
    /// The section of `rbuild.ini` to import. The default is `main`, as in rbuild
    #[arg(long = "session", value_name = "NAME")]
    rbuild_session: Option<String>,
    /// Where to find cget recipes that the list uses but does not install itself: a folder, or `OWNER/REPOSITORY[@REV]`
    /// on GitHub
    #[arg(long, value_name = "SOURCE")]
    recipes: Vec<String>,
}

pub fn run(session: &Session, args: &Args) -> Result<()> {
    let mut project = session.project_or_new()?;
    let catalog = session.installer.catalog(Some(&project));
    let import = Import {
        rbuild_session: args.rbuild_session.as_deref(),
        recipes: &args.recipes,
        installer: Some(&session.installer),
        ..Import::of(&args.file, &catalog, session.host)
    };
    let imported = import.add_to(&mut project, &session.kit)?;
    report(session, &args.file, &imported)?;
    let Imported { added, present, .. } = &imported;
    save_alone(&session.installer, &project, &project.requests_output())?;

    let mut lines = vec![format!("Imported {}", count(added.len(), "package"))];
    lines.extend(added.iter().map(|name| format!("  + {name}")));
    if !present.is_empty() {
        lines.push(format!("The project already had {}.", join(present)));
    }
    if !imported.files.is_empty() {
        let files = join(imported.files.keys());
        lines.push(format!(
            "Wrote {files}, to be committed with `kitpin.toml`."
        ));
    }
    if added.len() > 1 {
        lines.push(
            "As in cget, each library's build can use the libraries before it in the list.\nTo build them in parallel, \
             shorten their `after` lists in `kitpin.toml`."
                .into(),
        );
    }
    session.console.status(lines.join("\n"));
    NextStep::after_edit(session, &project).say(session);
    if session.global.json {
        print_json(&imported)?;
    }
    Ok(())
}

/// Adds the list's packages to an edit, after the edit's own, and warns of what is left out. Nothing is saved.
pub fn add_to(edit: &mut Edit, session: &Session, project: &Project, file: &Path) -> Result<()> {
    let (imported, mut requests) =
        import_after(edit, session, project, file, Some(&session.installer))?;
    report(session, file, &imported)?;
    for name in &imported.added {
        let Some(request) = requests.remove(name) else {
            continue;
        };
        for spec in edit.add.iter_mut().filter(|spec| spec.name == *name) {
            spec.version = Some(request.version.clone());
        }
        edit.requests.push((name.clone(), request));
    }
    edit.files = imported.files;
    Ok(())
}

/// Imports the list into a copy of the project that has the edit, and also returns that copy's packages.
pub fn import_after(
    edit: &Edit,
    session: &Session,
    project: &Project,
    file: &Path,
    installer: Option<&Installer>,
) -> Result<(Imported, BTreeMap<Name, Request>)> {
    let (had, kit) = (project.kit_request(&session.kit).packages, &session.kit);
    let mut project = project.clone();
    let catalog = session.installer.catalog(Some(&project));
    // Only its changes to `kitpin.toml` count here, and the install will say what is wrong with it.
    let _ = edit.apply(&mut project, kit, &catalog, session.host);
    // A new package that was named without a version leaves the choice to the list.
    for (name, request) in project.kit_request(kit).packages {
        let is_open = edit
            .add
            .iter()
            .any(|spec| spec.name == name && spec.version.is_none());
        if is_open && !had.contains_key(&name) {
            let version = VersionReq::Any;
            project.change(kit, Change::Package(name, Request { version, ..request }))?;
        }
    }
    let import = Import {
        installer,
        ..Import::of(file, &catalog, session.host)
    };
    let imported = import.add_to(&mut project, kit)?;
    Ok((imported, project.kit_request(kit).packages))
}

/// Warns of each line that is left out, and fails if all are.
fn report(session: &Session, list: &Path, imported: &Imported) -> Result<()> {
    report_unread(session, &imported.unread);
    for LeftOut {
        file,
        line,
        text,
        partly,
        reason,
    } in &imported.left_out
    {
        let how = if *partly {
            "carried over in part"
        } else {
            "not carried over"
        };
        let file = file.display();
        session
            .console
            .warn(&format!("{file}:{line}: `{text}` is {how}: {reason}"));
    }
    if imported.added.is_empty() && imported.present.is_empty() {
        return Err(Error::new(format!("`{}` has nothing to import", list.display()))
            .hint("each line of cget's format is `OWNER/REPOSITORY@REV` or an archive's address, with flags; an `rbuild.ini` has such lines under `deps`"));
    }
    Ok(())
}

fn report_unread(session: &Session, unread: &[Unread]) {
    let installer = &session.installer;
    if !installer.offline && installer.config.mirror.is_none() {
        for Unread { name, reason } in unread {
            session.console.warn(&format!(
                "the sources of `{name}` could not be read, so its own requirements may be missing; import the list \
                 again to add them: {reason}"
            ));
        }
    } else if !unread.is_empty() {
        session.console.note(&format!(
            "the sources of {} are not at hand, so their own requirements may be missing; to add those, import the list \
             again without `--offline` or a mirror",
            join(unread.iter().map(|own| &own.name))
        ));
    }
}
