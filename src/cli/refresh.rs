//! `toolchains/folders-script.cmake` runs this hidden command ahead of each configure and build, and the compiler proxy
//! ahead of each link outside CMake.

use std::path::PathBuf;

use super::flags::parse;
use super::session::Session;
use crate::error::{Error, Result, join};
use crate::install::{Compare, Edits, refresh, write_stamp};
use crate::kit::Kit;
use crate::model::BuildType;
use crate::project::AbsentFiles;

#[derive(clap::Args)]
pub struct Args {
    /// The build types whose files the build uses
    #[arg(value_name = "TYPE", required = true, value_delimiter = ',', value_parser = parse::<BuildType>)]
    types: Vec<BuildType>,
    /// This file changes when the project has to be configured again
    #[arg(long, value_name = "FILE", required_unless_present = "check")]
    stamp: Option<PathBuf>,
    /// Build nothing, and fail if there is an edit
    #[arg(long, conflicts_with = "stamp")]
    check: bool,
}

pub fn run(session: &Session, args: &Args) -> Result<()> {
    let (installer, project) = (&session.installer, session.project()?);
    // The saved lock may be behind for other kits and hosts, which is no reason to stop this build.
    let lock = installer.lock_without_network(&project, AbsentFiles::TakeFromLock)?;
    let kit = installer.kit_in(&project, &lock, &session.kit)?;
    installer.check_current(&project, &lock, &kit, Compare::Record)?;
    let Some(stamp) = &args.stamp else {
        return check_edits(session, &kit, &args.types);
    };
    build_edits(session, &kit, &args.types)?;
    write_stamp(&project, &kit, stamp)
}

/// Brings an installed kit up to date with its folders, for these build types.
pub fn build_edits(session: &Session, kit: &Kit, types: &[BuildType]) -> Result<()> {
    if kit.plan.folders.is_empty() {
        return Ok(());
    }
    let built = refresh(&session.installer, &session.project()?, kit, types)?;
    if !built.is_empty() {
        let (built, types) = (join(built), join(types));
        session
            .console
            .status(format_args!("Built {built} again, for {types}"));
    }
    Ok(())
}

/// Fails if a library is behind its folder for one of these build types.
fn check_edits(session: &Session, kit: &Kit, types: &[BuildType]) -> Result<()> {
    let edits = Edits::of(session.store(), kit)?;
    for member in kit.live() {
        if !edits.behind(member, types)?.is_empty() {
            let (name, flag) = (&member.recipe.name, kit.plan.kit_flag());
            return Err(
                Error::new(format!("`{name}` was built before the last edit")).hint(format!(
                    "run `kitpin install{flag}`, or start the build with `kitpin run{flag} --`"
                )),
            );
        }
    }
    Ok(())
}
