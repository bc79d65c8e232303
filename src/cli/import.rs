use std::path::PathBuf;

use super::output::print_json;
use super::session::Session;
use crate::authoring::import::{Imported, LeftOut, import};
use crate::error::{Error, Result, join};
use crate::install::save_alone;
use crate::plan::kit_flag;
use crate::project::Project;
use crate::report::{Report, count};

#[derive(clap::Args)]
pub struct Args {
    /// A `requirements.txt` of cget or rbuild
    #[arg(value_name = "FILE")]
    file: PathBuf,
}

pub fn run(session: &Session, args: &Args) -> Result<()> {
    let mut project = Project::find_or_new(&session.cwd)?;
    let catalog = session.installer.catalog(Some(&project));
    let imported = import(&args.file, &mut project, &session.kit, &catalog)?;
    let Imported {
        added,
        present,
        left_out,
    } = &imported;
    for LeftOut {
        file,
        line,
        text,
        partly,
        reason,
    } in left_out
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
    if added.is_empty() && present.is_empty() {
        return Err(Error::new(format!("`{}` has nothing to import", args.file.display()))
            .hint("each line of cget's format is `OWNER/REPOSITORY@REV` or an archive's address, with flags"));
    }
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
            "As in cget, each build sees those before it. With fewer `needs`, they run at once."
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
