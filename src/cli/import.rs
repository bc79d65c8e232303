use std::path::{Path, PathBuf};

use super::output::print_json;
use super::session::Session;
use crate::authoring::import::{Imported, LeftOut, import};
use crate::error::{Error, Result, join};
use crate::install::{Edit, save_alone};
use crate::plan::kit_flag;
use crate::project::Project;
use crate::report::{Report, count};

#[derive(clap::Args)]
pub struct Args {
    /// A `requirements.txt` of cget, or an `rbuild.ini`
    #[arg(value_name = "FILE")]
    file: PathBuf,
    /// The section of `rbuild.ini` to take. The default is `main`, as in rbuild
    #[arg(long = "session", value_name = "NAME")]
    rbuild_session: Option<String>,
}

pub fn run(session: &Session, args: &Args) -> Result<()> {
    let mut project = Project::find_or_new(&session.cwd)?;
    let catalog = session.installer.catalog(Some(&project));
    let imported = import(
        &args.file,
        args.rbuild_session.as_deref(),
        &mut project,
        &session.kit,
        &catalog,
    )?;
    report(session, &args.file, &imported)?;
    let Imported { added, present, .. } = &imported;
    save_alone(
        &session.installer,
        &project,
        &Vec::from_iter(project.requests_output()),
    )?;

    let mut lines = vec![format!("Imported {}", count(added.len(), "package"))];
    lines.extend(added.iter().map(|name| format!("  + {name}")));
    if !present.is_empty() {
        lines.push(format!("The project had {}.", join(present)));
    }
    if added.len() > 1 {
        lines.push(
            "As in cget, each build sees those before it. With fewer names under `after`, they run at once."
                .into(),
        );
    }
    lines.push(format!("Next: kitpin install{}", kit_flag(&session.kit)));
    session.console.status(lines.join("\n"));
    if session.global.json {
        print_json(&imported)?;
    }
    Ok(())
}

/// Adds the list's packages to an edit, after the edit's own. Nothing is printed or saved.
pub fn add_to(
    edit: &mut Edit,
    session: &Session,
    project: &Project,
    file: &Path,
) -> Result<Imported> {
    let (mut project, kit) = (project.clone(), &session.kit);
    let catalog = session.installer.catalog(Some(&project));
    // Only its changes to `kitpin.toml` count here, and the install will say what is wrong with it.
    let _ = edit.apply(&mut project, kit, &catalog, session.host);
    let imported = import(file, None, &mut project, kit, &catalog)?;
    let mut requests = project.kit_request(kit).packages;
    for name in &imported.added {
        edit.requests.extend(requests.remove_entry(name));
    }
    Ok(imported)
}

/// Warns of each line that is left out, and fails if all are.
pub fn report(session: &Session, list: &Path, imported: &Imported) -> Result<()> {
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
