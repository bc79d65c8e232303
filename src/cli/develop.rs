use std::path::PathBuf;

use super::flags::parse;
use super::install_steps::{self, Manner, Options};
use super::session::Session;
use super::stamps;
use crate::error::{Error, Result, join};
use crate::host::{files, typed_path};
use crate::install::Edit;
use crate::model::Name;
use crate::project::check_library_folder;
use crate::report::Report;

#[derive(clap::Args)]
pub struct Args {
    /// The library's name in `kitpin.toml`
    #[arg(value_name = "NAME", value_parser = parse::<Name>)]
    library: Name,
    /// The top folder of your working copy
    #[arg(value_name = "DIR", required_unless_present = "end")]
    folder: Option<PathBuf>,
    /// Stop using the working copy, and return to the sources in `kitpin.lock`
    #[arg(long, conflicts_with = "folder")]
    end: bool,
}

pub fn run(session: &Session, args: &Args) -> Result<()> {
    let (project, name) = (session.project()?, &args.library);
    let lock = session.installer.current_lock(&project)?;
    let plan = lock.plan(&session.kit, session.host)?;
    let library = plan.recipe(name).and_then(|own| own.library.as_ref());
    let mut folder = None;
    if let Some(typed) = &args.folder {
        let Some(library) = library else {
            let libraries = plan.recipes.iter().filter(|own| own.library.is_some());
            return Err(Error::new(format!("`{name}` is not a library of this kit"))
                .cause("only a package with `url`, `github`, `git` or `path` in its line can have a working copy")
                .suggest(name, "libraries", libraries.map(|own| &own.name)));
        };
        let path = folder.insert(files::real_path(&typed_path(typed)?)?);
        check_library_folder(path, &project.dir)?;
        if !library.patch.is_empty() {
            let patches = join(library.patch.iter().map(|own| format!("`{}`", own.file)));
            session.console.warn(&format!(
                "a working copy is built as it stands, without the patches of `{name}`; if it lacks them, apply \
                 {patches} there with `git apply`"
            ));
        }
    } else if !project.developed().any(|own| own == name) {
        let error = Error::new(format!("`{name}` is not being developed"));
        return Err(error.suggest(name, "libraries with a working copy", project.developed()));
    }
    let edit = Edit {
        develop: Some((name.clone(), folder)),
        locked: true,
        ..Edit::default()
    };
    let options = Options {
        manner: Manner::Develop,
        ..Options::default()
    };
    let (_, next) = install_steps::install(session, project, &edit, &options)?;
    stamps::renew(session, &session.kit);
    next.say(session);
    Ok(())
}
