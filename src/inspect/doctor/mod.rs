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

use std::path::Path;

pub use checks::{Check, Checks};
pub use machine::too_old_cmake;

use crate::error::{Result, join};
use crate::fetch::describe_bucket;
use crate::install::{Compare, Installer};
use crate::kit::Kit;
use crate::model::Name;
use crate::project::Project;
use crate::store::Presence;

/// Examines the machine, and this kit of the project at or above `start`.
pub fn examine(installer: &Installer, start: &Path, kit: &Name) -> Checks {
    let mut checks = Checks::default();
    let (version, store) = (env!("CARGO_PKG_VERSION"), installer.store.root().display());
    checks.ok(
        "kitpin",
        format!("{version} on {}, store `{store}`", installer.host),
    );
    let config = &installer.config;
    for (what, place) in [
        ("mirror", &config.mirror),
        ("build cache", &config.build_cache),
    ] {
        let Some(place) = place else { continue };
        match describe_bucket(place) {
            Ok(None) => checks.ok("kitpin", format!("{what} `{place}`")),
            Ok(Some(bucket)) => checks.ok("kitpin", format!("{what} `{place}`, {bucket}")),
            Err(error) => checks.failed(
                "kitpin",
                &error.context(format!("cannot use the {what} `{place}`")),
            ),
        }
    }
    let kit = examine_project(&mut checks, installer, start, kit).unwrap_or_else(|error| {
        checks.failed("project", &error);
        None
    });
    machine::check(&mut checks, kit.as_ref());
    checks
}

/// Returns the kit that it has examined, or `None` outside a project.
fn examine_project(
    checks: &mut Checks,
    installer: &Installer,
    start: &Path,
    name: &Name,
) -> Result<Option<Kit>> {
    let Some(project) = Project::find(start)? else {
        let message = "there is no `kitpin.toml` here or above, so only the machine is checked";
        checks.remark("project", message);
        return Ok(None);
    };
    let kit = installer.locked_kit(&project, name)?;
    let lock = installer.current_lock(&project)?;
    if let Err(error) = installer.check_current(&project, lock, &kit, Compare::KitFolder) {
        let remedy = format!("run `kitpin install{}`", kit.plan.kit_flag());
        checks.failed("project", &error.or_hint(remedy));
    } else {
        let packages = join(kit.active().iter().map(|member| &member.recipe));
        let message = format!(
            "the lock, the installed packages and the toolchain file are up to date: {packages}"
        );
        checks.ok("project", message);
    }
    examine_kit(checks, &kit, &project.kit_folder(name));
    Ok(Some(kit))
}

fn examine_kit(checks: &mut Checks, kit: &Kit, folder: &Path) {
    for member in &kit.members {
        if member.presence == Presence::Ready {
            members::check(checks, member);
        }
    }
    if kit.is_ready() {
        libraries::check(checks, kit);
    }
    variables::check(checks, kit);
    driver_dlls::check(checks, kit);
    // After a problem, a failed build would only repeat what is known already.
    if checks.problems() == 0 {
        compile::check(checks, kit, folder, machine::usable_cmake(kit).as_deref());
    }
}
