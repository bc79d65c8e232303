//! Works out what a project has, and whether its lock, the store, its kits' files and its build folders are up to date.

mod build_folders;
mod corrections;
mod folders;
mod packages;

use std::path::PathBuf;

pub use corrections::{Correction, corrections};
pub use packages::PackageStatus;
use serde::Serialize;

use crate::error::{Error, Kind, Result, join};
use crate::host::slashed_in;
use crate::install::{Compare, Installer, SavedPresets};
use crate::kit::Kit;
use crate::model::{Name, Settings};
use crate::plan::{KitRequest, Lock, kit_flag, unknown_kit};
use crate::project::{AbsentFiles, Project};
use crate::report::count;

/// `status --json` prints this, so every field is a part of the public interface.
#[derive(Serialize)]
pub struct Status {
    pub ok: bool,
    pub project: PathBuf,
    pub kits: Vec<KitStatus>,
}

#[derive(Serialize)]
pub struct KitStatus {
    pub name: Name,
    pub ok: bool,
    /// These are the settings in `kitpin.toml`, including those that the kit inherits.
    pub settings: Settings,
    /// These are the packages that the lock has for this host.
    pub packages: Vec<PackageStatus>,
    pub checks: Vec<Check>,
    /// These locked recipes have been corrected since. They go on working, so they leave `ok` as it is.
    pub corrections: Vec<Correction>,
    /// This command, run in the project's folder, fixes the first check that has failed.
    pub next: Option<String>,
}

#[derive(Serialize)]
pub struct Check {
    /// This is `lock`, `store`, `folder`, `files` or `build`.
    pub topic: &'static str,
    /// For a build folder or a library's folder, this is its path, which counts from the project if it lies there.
    pub path: Option<String>,
    pub ok: bool,
    pub detail: String,
    pub fix: Option<String>,
}

impl Check {
    fn good(topic: &'static str, detail: impl Into<String>) -> Self {
        Self {
            topic,
            path: None,
            ok: true,
            detail: detail.into(),
            fix: None,
        }
    }

    fn bad(topic: &'static str, detail: impl Into<String>, fix: String) -> Self {
        Self {
            ok: false,
            fix: Some(fix),
            ..Self::good(topic, detail)
        }
    }
}

/// Returns the status of one kit, or of all. It asks no server and writes nothing.
pub fn status(installer: &Installer, project: &Project, only: Option<&Name>) -> Result<Status> {
    let mut requests = project.kit_requests();
    if let Some(name) = only {
        if !requests.contains_key(name) {
            return Err(unknown_kit(name, requests.keys()));
        }
        requests.retain(|other, _| other == name);
    }
    let state = ProjectState {
        installer,
        project,
        fresh: installer.lock_without_network(project, AbsentFiles::Refuse),
        build_folders: build_folders::find(project),
        presets: SavedPresets::of(project),
    };
    let mut kits = Vec::new();
    for (name, request) in requests {
        kits.push(state.kit(name, request)?);
    }
    Ok(Status {
        ok: kits.iter().all(|kit| kit.ok),
        project: project.dir.clone(),
        kits,
    })
}

/// Returns a failed check for each of an installed kit's build folders that cannot go on as it is.
pub fn stale_build_folders(project: &Project, lock: &Lock, kit: &Kit) -> Result<Vec<Check>> {
    let (kits, mut stale) = (Vec::from_iter(lock.kits.keys()), Vec::new());
    for folder in build_folders::find(project) {
        stale.extend(folder.check(project, kit, &kits)?.filter(|check| !check.ok));
    }
    Ok(stale)
}

struct ProjectState<'a> {
    installer: &'a Installer,
    project: &'a Project,
    /// This is the result of locking `kitpin.toml` again.
    fresh: Result<Lock>,
    build_folders: Vec<build_folders::BuildFolder>,
    presets: SavedPresets,
}

impl ProjectState<'_> {
    fn kit(&self, name: Name, request: KitRequest) -> Result<KitStatus> {
        let (host, install) = (self.installer.host, install_command(&name));
        let is_for_this_host = request.is_for(host);
        let mut checks = vec![self.lock(&name, is_for_this_host)];
        let mut packages = Vec::new();
        let mut corrections = Vec::new();

        let lock = self.project.lock.as_ref();
        if let Some(lock) = lock.filter(|lock| lock.plan(&name, host).is_ok()) {
            let kit = self.installer.kit_in(self.project, lock, &name)?;
            packages = packages::of(&kit)?;
            corrections = self::corrections(self.installer, self.project, &kit.plan);
            checks.push(store(&kit, &install));
            checks.extend(folders::checks(&self.installer.store, &kit, &install)?);
            checks.push(self.files(lock, &kit, &install));
            if checks.iter().all(|check| check.ok) {
                let kits = Vec::from_iter(lock.kits.keys());
                for folder in &self.build_folders {
                    checks.extend(folder.check(self.project, &kit, &kits)?);
                }
            }
        } else if !is_for_this_host {
            checks.push(Check::good("store", format!("the kit is not for {host}")));
        }
        Ok(KitStatus {
            ok: checks.iter().all(|check| check.ok),
            next: checks
                .iter()
                .find(|check| !check.ok)
                .and_then(|first| first.fix.clone()),
            settings: request.settings,
            name,
            packages,
            checks,
            corrections,
        })
    }

    fn lock(&self, name: &Name, is_for_this_host: bool) -> Check {
        let fix = if is_for_this_host {
            install_command(name)
        } else {
            "kitpin lock".into()
        };
        let problem = match (&self.project.lock, &self.fresh) {
            (_, Err(error)) if error.kind() != Kind::NeedsUpstream => return refusal(error),
            (Some(_), Err(_)) => {
                "`kitpin.toml` asks for something that neither the lock nor the catalog has"
                    .to_owned()
            }
            (None, _) => "there is no `kitpin.lock` yet".to_owned(),
            (Some(old), Ok(fresh)) => match old.changes_in(name, fresh).as_slice() {
                [] if !old.kits.contains_key(name) => "it lacks this kit".to_owned(),
                [] if old.kits.keys().any(|kit| !fresh.kits.contains_key(kit)) => {
                    "it has a kit that `kitpin.toml` lacks".to_owned()
                }
                [] => return Check::good("lock", "up to date with `kitpin.toml`"),
                changes => format!("`kitpin.toml` has changed: {}", join(changes)),
            },
        };
        Check::bad("lock", problem, fix)
    }

    fn files(&self, lock: &Lock, kit: &Kit, install: &str) -> Check {
        let (project, fix) = (self.project, install.to_owned());
        if !kit.is_ready() {
            return Check::bad("files", "not checked until the kit is installed", fix);
        }
        if let Err(error) =
            self.installer
                .check_current(project, lock, kit, Compare::AllFiles(&self.presets))
        {
            return Check::bad("files", error.on_one_line(), fix);
        }
        let folder = slashed_in(&project.dir, &project.kit_folder(&kit.plan.kit));
        Check::good("files", format!("`{folder}` is up to date"))
    }
}

/// No command can fix a mistake in `kitpin.toml`, but the error's hints say what would.
fn refusal(error: &Error) -> Check {
    let place = error.details().place.as_ref();
    let start = place.map(|place| format!("`kitpin.toml`, line {}: ", place.line()));
    Check {
        ok: false,
        ..Check::good("lock", start.unwrap_or_default() + &error.on_one_line())
    }
}

fn store(kit: &Kit, install: &str) -> Check {
    let unready = Vec::from_iter(kit.unready().map(|member| &member.recipe));
    if unready.is_empty() {
        let packages = count(kit.stored().count() - kit.reduced.len(), "package");
        return Check::good("store", format!("it has the kit's {packages}"));
    }
    Check::bad(
        "store",
        format!("it lacks {}", join(unready)),
        install.to_owned(),
    )
}

fn install_command(kit: &Name) -> String {
    format!("kitpin install{}", kit_flag(kit))
}
