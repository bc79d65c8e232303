//! Asks the guided installer's questions. They build an edit, and offer only what would lock.

mod components;
mod gpus;
mod packages;
mod profile;
mod requirements;
mod state;
mod versions;
mod windows;

use self::state::Dialogue;
pub use self::state::not_followed_in_words;
use super::session::Session;
use crate::error::Result;
use crate::install::Edit;
use crate::kit::Local;
use crate::kit::integration::cmake_lists::CmakeLists;
use crate::model::Role;
use crate::project::Project;

pub fn ask_everything(session: &Session, project: &Project) -> Result<Edit> {
    let mut dialogue = Dialogue::new(session, project, Edit::default());
    let lists = CmakeLists::of(&project.dir);
    let local = Local::read(&project.kit_folder(&session.kit))?;
    dialogue.introduce(&lists);
    let target = dialogue.ask_target()?;
    dialogue.ask_packages(target, &lists)?;
    if target.is_windows() {
        dialogue.ask_sysroot(&local)?;
    }
    if dialogue.has(Role::Hip) {
        dialogue.ask_gpus()?;
    }
    for index in 0..dialogue.edit.add.len() {
        dialogue.ask_version(index, &local)?;
    }
    dialogue.ask_profile()?;
    dialogue.ask_components(&lists)?;
    if target.is_windows() {
        dialogue.ask_runtime()?;
    }
    // This question comes last, since nothing can be locked with a new library until it has been downloaded.
    dialogue.ask_requirements()?;
    Ok(dialogue.edit)
}

/// Asks for GPU targets when an `install` with HIP runs on a terminal and none are given.
pub fn ask_missing_gpus(session: &Session, project: &Project, edit: Edit) -> Result<Edit> {
    let mut dialogue = Dialogue::new(session, project, edit);
    let has_gpus = !dialogue.edit.gpus.is_empty() || !dialogue.before.settings.gpus().is_empty();
    if has_gpus {
        return Ok(dialogue.edit);
    }
    let had_hip = dialogue
        .before
        .packages
        .keys()
        .any(|name| dialogue.can_have(name, Role::Hip));
    if had_hip || dialogue.has(Role::Hip) || dialogue.edit.folders.rocm_path.is_some() {
        dialogue.ask_gpus()?;
    }
    Ok(dialogue.edit)
}
