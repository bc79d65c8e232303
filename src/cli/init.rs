use std::path::{Path, PathBuf};

use super::dialogue::not_followed_in_words;
use super::next_step::{NextStep, Route};
use super::output::{print_json, wrap};
use super::prompt;
use super::session::Session;
use crate::authoring::init::{Initialised, init, share_kits};
use crate::error::{Result, join, join_with};
use crate::host::files::real_path;
use crate::host::typed_path;
use crate::model::Profile;
use crate::project::Project;
use crate::report::Report;

#[derive(clap::Args)]
pub struct Args {
    /// The project's folder, which is created if it does not exist
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    /// The GPUs to build for, such as `gfx90a,gfx1100` or `mi300x`. The default is this machine's GPUs
    #[arg(long, value_name = "LIST")]
    gpu: Vec<String>,
    /// Write only `kitpin.toml`, and no sample program in an empty folder
    #[arg(long)]
    bare: bool,
    /// Give this folder its own `kitpin.toml`, instead of sharing the one in a parent folder. `--gpu` and `--bare`
    /// imply this
    #[arg(long)]
    own_kit: bool,
}

pub fn run(session: &Session, args: &Args) -> Result<()> {
    let folder = real_path(&typed_path(&args.folder)?)?;
    let console = &session.console;
    let made = match project_to_share(session, args, &folder)? {
        Some(project) => {
            let made = share_kits(&session.installer, &project, &session.kit, &folder)?;
            console.status(format_args!(
                "This folder shares the kit of `{}`; `kitpin init --own-kit` gives the folder its own kit.",
                project.path().display()
            ));
            made
        }
        None => init(&session.installer, &folder, &args.gpu, args.bare)?,
    };
    if made.project == folder
        && let Some(Ok(Some(outer))) = folder.parent().map(Project::find)
    {
        let outer = outer.dir.display();
        console.note(&format!(
            "the new project lies inside the project `{outer}`, whose kit no longer applies in this folder"
        ));
    }
    if !made.files.is_empty() {
        console.status(format_args!("Wrote {}", join(&made.files)));
    }
    for package in &made.packages {
        console.status(format_args!("  + {package}"));
    }
    if !made.components.is_empty() {
        console.status(wrap("  with ", &join(&made.components)));
    }
    if made.profile == Profile::Minimal {
        console.status("ROCm comes in parts; `kitpin add NAME` adds one of its libraries.");
    }
    if !made.not_found.is_empty() {
        console.note(&format!(
            "the kit lacks {}, which CMake will look for on this machine; `kitpin add OWNER/REPOSITORY@REV` pins a library",
            join(&made.not_found)
        ));
    }
    if let Some(words) = not_followed_in_words(&made.not_followed) {
        console.warn(&words);
    }

    next_step(session, &made, &folder)?.say(session);
    if session.global.json {
        print_json(&made)?;
    }
    Ok(())
}

/// Returns the project above the folder, if the folder is to use its kit. That is also the answer where nobody is asked,
/// since it leaves the project's files as they are.
fn project_to_share(session: &Session, args: &Args, folder: &Path) -> Result<Option<Project>> {
    let asks_for_own = args.own_kit || args.bare || !args.gpu.is_empty();
    let Some(top) = Project::folder_that_shares_with(folder).filter(|_| !asks_for_own) else {
        return Ok(None);
    };
    if prompt::has_terminal() && !session.global.yes {
        let choices = [
            format!("Share the kit of `{}`", top.display()),
            "Its own, with another `kitpin.toml`".into(),
        ];
        if prompt::select("Which kit should this folder use", &choices, 0)? == 1 {
            return Ok(None);
        }
    }
    Project::find(top)
}

fn next_step(session: &Session, made: &Initialised, folder: &Path) -> Result<NextStep> {
    let project = Project::find(folder)?.ok_or_else(|| Project::not_found(folder))?;
    let route = Route::entering(session, &project, folder);
    Ok(if !made.to_add.is_empty() {
        route.after(&format!("add {}", join_with(&made.to_add, " ")))
    } else if route.request().packages.is_empty() {
        route.after("add PACKAGE    # `kitpin list` shows them")
    } else if made.needs_gpu_targets {
        route.after("install --gpu gfx1100    # or the GPUs that you build for")
    } else {
        match session.installer.installed_kit(&project, route.kit()) {
            Ok((kit, _)) => route.with_installed(&kit, false),
            Err(_) => route.after("install"),
        }
    })
}
