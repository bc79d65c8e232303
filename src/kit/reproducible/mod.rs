//! The same bytes from every folder, store and day. Each compile goes through a launcher, which is a copy of kitpin.

mod command_line;
mod cuid;
pub mod debugger;
mod description;
mod gaps;
pub mod launcher;
mod links;
mod places;
mod shipped;

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

use super::output::Output;
use crate::error::{Error, Result};
use crate::toolchain::Facts;
pub use command_line::takes_value;
use description::Description;
pub use description::{EPOCH, LINKER_FLAGS};
pub use gaps::gaps;

/// Beside the toolchain file. No kit can have this name.
pub const FOLDER: &str = "_reproducible";

pub fn program(kit_folder: &Path) -> PathBuf {
    let name = format!("{}{EXE_SUFFIX}", launcher::NAME);
    kit_folder.join(FOLDER).join(name)
}

pub fn outputs(facts: &Facts, kit_folder: &Path) -> Result<Vec<Output>> {
    let folder = kit_folder.join(FOLDER);
    if !facts.settings.is_reproducible() {
        return Ok(vec![Output::Remove(folder)]);
    }
    let text = serde_json::to_string_pretty(&Description::of(facts))
        .map_err(|error| Error::new("cannot describe the kit to its launcher").cause(error))?;
    let written = Output::Write(folder.join(description::FILE), text);
    let program = program(kit_folder);
    if !written.is_stale() && program.exists() {
        return Ok(vec![written]);
    }
    Ok(vec![Output::Copies(vec![program]), written])
}
