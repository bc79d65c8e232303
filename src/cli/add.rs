use super::install;
use super::install_steps::Manner;
use super::next_step::NextStep;
use super::output::print_json;
use super::session::Session;
use super::{json, summary};
use crate::error::Result;
use crate::install::{Edit, KitEdit};
use crate::project::Project;

#[derive(clap::Args)]
#[command(mut_arg("packages", |arg| arg.required_unless_present_any(["component", "gpu", "requirements"])))]
pub struct Args {
    /// Write `kitpin.toml` and `kitpin.lock`, but install nothing
    #[arg(long, visible_alias = "no-sync", conflicts_with_all = ["dry_run", "push"])]
    no_install: bool,
    #[command(flatten)]
    install: install::Args,
}

pub fn run(session: &Session, args: Args) -> Result<()> {
    let (project, edit) = args.install.edit(session, KitEdit::Keep)?;
    if args.no_install {
        return only_lock(session, project, &edit);
    }
    args.install
        .carry_out(session, project, &edit, Manner::Change)
}

/// Saves the edit and the lock, for `--no-install`.
pub fn only_lock(session: &Session, project: Project, edit: &Edit) -> Result<()> {
    let mut transaction = session.begin(project, edit)?;
    transaction.save_lock()?;
    let changes = transaction.lock_changes();
    summary::lock_changes(session, &changes);
    NextStep::after_edit(session, &transaction.project).say(session);
    if session.global.json {
        print_json(&json::changes(&changes))?;
    }
    Ok(())
}
