//! Checks the machine and the kit. No check prints a secret, so the result can go into a bug report.

mod by_cmake;
mod by_hand;
mod checks;
mod compile;
mod driver_dlls;
mod gpus;
mod libraries;
mod machine;
mod members;
mod search_paths;
mod trial;
mod variables;

use std::path::{Path, PathBuf};

pub use checks::{Check, Checks};

use crate::error::{Error, Result, join};
use crate::install::Installer;
use crate::kit::{self, Kit, Overrides};
use crate::model::Name;
use crate::project::Project;
use crate::store::Presence;

/// The machine, and this kit of the project at or above `start`.
pub fn examine(installer: &Installer, start: &Path, kit: &Name) -> Checks {
    let mut checks = Checks::default();
    let (version, store) = (env!("CARGO_PKG_VERSION"), installer.store.root().display());
    checks.ok(
        "kitpin",
        format!("{version} on {}, store `{store}`", installer.host),
    );
    if let Some(mirror) = &installer.config.mirror {
        checks.ok("kitpin", format!("mirror `{mirror}`"));
    }
    let kit = match find_kit(installer, start, kit) {
        Ok(Some((kit, folder))) => {
            examine_kit(&mut checks, &kit, &folder);
            Some(kit)
        }
        Ok(None) => {
            checks.remark(
                "project",
                "there is no `kitpin.toml` here or above, so only the machine is checked",
            );
            None
        }
        Err(error) => {
            checks.failed("project", &error);
            None
        }
    };
    machine::check(&mut checks, kit.as_ref());
    checks
}

fn find_kit(installer: &Installer, start: &Path, name: &Name) -> Result<Option<(Kit, PathBuf)>> {
    let Some(project) = Project::find(start)? else {
        return Ok(None);
    };
    Ok(Some((
        installer.locked_kit(&project, name)?,
        project.kit_folder(name),
    )))
}

fn examine_kit(checks: &mut Checks, kit: &Kit, folder: &Path) {
    match check_in_step(kit, folder) {
        Ok(()) => {
            let packages = join(kit.active().iter().map(|member| &member.recipe));
            checks.ok(
                "project",
                format!("lock, prefixes and toolchain file are in step: {packages}"),
            );
        }
        Err(error) => checks.failed("project", &error),
    }
    for member in kit
        .members
        .iter()
        .filter(|member| member.presence == Presence::Ready)
    {
        members::check(checks, member);
    }
    if kit.is_ready() {
        libraries::check(checks, kit);
    }
    variables::check(checks, kit);
    driver_dlls::check(checks, kit);
    // Otherwise a failure here would only repeat what is known.
    if checks.problems() == 0 {
        compile::check(checks, kit, folder, machine::usable_cmake(kit).as_deref());
    }
}

fn check_in_step(kit: &Kit, folder: &Path) -> Result<()> {
    kit.check_installed(folder)?;
    let remedy = format!("run `kitpin install{}`", kit.plan.kit_flag());
    if kit.local.probe(&kit.plan, &Overrides::default())? != kit.local {
        return Err(Error::new(
            "what the kit takes from this machine has changed since it was installed",
        )
        .hint(remedy));
    }
    let outputs = kit::folder::outputs(&kit.facts(), folder)?;
    if let Some(stale) = kit::written::still_to_do(outputs, folder)?.last() {
        return Err(Error::new(format!(
            "`{}` is not what the lock comes to",
            stale.path().display()
        ))
        .hint(remedy));
    }
    Ok(())
}
