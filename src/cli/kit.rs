//! Makes and removes named kits.

use super::flags::parse;
use super::install_steps::Manner;
use super::output::{print, print_json, table};
use super::session::Session;
use super::{add, install, json};
use crate::error::{Error, Result, join};
use crate::host::slashed_in;
use crate::install::{Edit, KitEdit};
use crate::kit::presets::{self, Preset};
use crate::model::Name;
use crate::plan::{DEFAULT_KIT, unknown_kit};
use crate::project::Project;
use crate::report::Report;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add a named kit, and install it
    ///
    /// The kit starts with the project's packages and settings. Change them with the same arguments that `kitpin
    /// install` takes.
    #[command(
        visible_aliases = ["new", "create"],
        after_help = "Example:\n  kitpin kit add mi300 --gpu gfx942"
    )]
    Add {
        /// The name of the new kit
        #[arg(value_name = "NAME", value_parser = parse::<Name>)]
        name: Name,
        /// Start without any of the project's packages
        #[arg(long, requires = "packages")]
        empty: bool,
        /// Leave these packages of the project out of the kit
        #[arg(long, value_name = "LIST", value_delimiter = ',', conflicts_with = "empty", value_parser = parse::<Name>)]
        without: Vec<Name>,
        /// Write `kitpin.toml` and `kitpin.lock`, but install nothing
        #[arg(long, visible_alias = "no-sync", conflicts_with_all = ["dry_run", "push"])]
        no_install: bool,
        #[command(flatten)]
        install: Box<install::Args>,
    },
    /// Remove a named kit, with its presets and its folder in `.kitpin/`. Its build folders stay
    #[command(after_help = "Example:\n  kitpin kit remove mi300")]
    Remove {
        /// The kit to remove
        #[arg(value_name = "NAME", value_parser = parse::<Name>)]
        name: Name,
    },
    /// List the project's kits, with their packages
    #[command(after_help = "Example:\n  kitpin kit list")]
    List,
}

pub fn run(mut session: Session, command: Command) -> Result<()> {
    match command {
        Command::Add {
            name,
            empty,
            without,
            no_install,
            install,
        } => {
            session.choose_kit(name);
            check_new_name(&session)?;
            // A kit that is given packages first has a list of its own, and inherits none.
            let kit = if empty { KitEdit::Keep } else { KitEdit::Make };
            let (project, mut edit) = install.edit(&session, kit)?;
            edit.remove = without;
            if no_install {
                add::only_lock(&session, project, &edit)
            } else {
                install.carry_out(&session, project, &edit, Manner::Change)
            }
        }
        Command::Remove { name } => {
            session.choose_kit(name);
            remove(&session)
        }
        Command::List => {
            session.choose_kit(Name::known(DEFAULT_KIT));
            list(&session)
        }
    }
}

fn check_new_name(session: &Session) -> Result<()> {
    let name = &session.kit;
    if *name == *DEFAULT_KIT {
        return Err(
            Error::new(format!("`{name}` is the kit that every project has"))
                .hint("choose another name"),
        );
    }
    let project = Project::find_or_new(&session.cwd)?;
    if project.has_named_kit(name) {
        return Err(
            Error::new(format!("the project has a kit `{name}` already")).hint(format!(
                "`kitpin install --kit {name}` installs or changes it"
            )),
        );
    }
    let (kits, own) = (project.kit_requests(), Preset::plain(name).name);
    for kit in kits.keys() {
        if Preset::all_of(kit, &[])
            .iter()
            .any(|preset| preset.name == own)
        {
            return Err(
                Error::new(format!("the preset `{own}` belongs to the kit `{kit}`"))
                    .cause("every kit has presets for Debug and Release already")
                    .hint("use that preset, or choose another name"),
            );
        }
    }
    Ok(())
}

fn remove(session: &Session) -> Result<()> {
    let (project, name) = (session.project()?, &session.kit);
    if *name == *DEFAULT_KIT {
        return Err(Error::new("only a named kit can be removed")
            .hint("`kitpin remove PKG` takes a package out of the default kit"));
    }
    // Its table may have been deleted by hand.
    let has_leftovers = project.kit_folder(name).join("local.toml").exists()
        || project
            .lock
            .as_ref()
            .is_some_and(|lock| lock.kits.contains_key(name));
    let kits = project.kit_requests();
    if !project.has_named_kit(name) && !has_leftovers {
        return Err(unknown_kit(name, kits.keys()));
    }
    let mut build_folders = Vec::new();
    for folder in project.cmake_folders() {
        presets::check_unused(&project.dir, &folder, name)?;
        for preset in Preset::all_of(name, &Vec::from_iter(kits.keys())) {
            let path = folder.join(&preset.build_folder);
            if path.exists() {
                build_folders.push(format!("`{}`", slashed_in(&project.dir, &path)));
            }
        }
    }

    let edit = Edit {
        kit: KitEdit::Remove,
        ..Edit::default()
    };
    let mut transaction = session.begin(project, &edit)?;
    transaction.save_without_kit()?;
    session.console.status(format_args!(
        "Removed the kit `{name}`. `kitpin gc` frees the space."
    ));
    if !build_folders.is_empty() {
        let folders = join(build_folders);
        session
            .console
            .note(&format!("what was built with it stays, in {folders}"));
    }
    if session.global.json {
        print_json(&json::changes(&transaction.lock_changes()))?;
    }
    Ok(())
}

fn list(session: &Session) -> Result<()> {
    let kits = session.project()?.kit_requests();
    if session.global.json {
        return print_json(&json::kits(&kits));
    }
    let mut rows = Vec::new();
    for (name, request) in &kits {
        let mut row = vec![name.to_string(), join(request.packages.keys())];
        if !request.is_for(session.host) {
            row.push("(not for this host)".into());
        }
        rows.push(row);
    }
    print(table(&rows, ""))
}
