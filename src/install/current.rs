//! A project's kits as they stand. Nothing here installs, or changes a project.

use std::path::PathBuf;

use super::installer::Installer;
use super::kit_files::StaleFiles;
use super::locate::locate;
use crate::error::{Error, Result};
use crate::kit::{Kit, Local, Overrides};
use crate::model::{Name, Platform};
use crate::plan::{Lock, Planner, Releases, Update};
use crate::project::Project;

impl Installer {
    /// The project's lock, which must be in step with `kitpin.toml`, though it need not have this host.
    pub fn current_lock<'a>(&self, project: &'a Project) -> Result<&'a Lock> {
        let update = Update {
            keeps_hosts: true,
            ..Update::default()
        };
        self.lock_in_step(project, &update)
    }

    /// The kit as the lock has it, installed or not.
    pub fn locked_kit(&self, project: &Project, kit: &Name) -> Result<Kit> {
        self.kit_in(
            project,
            self.lock_in_step(project, &Update::default())?,
            kit,
        )
    }

    /// The kit, which must be installed, and its folder.
    pub fn installed_kit(&self, project: &Project, name: &Name) -> Result<(Kit, PathBuf)> {
        let lock = self.lock_in_step(project, &Update::default())?;
        let kit = self.kit_in(project, lock, name)?;
        let folder = project.kit_folder(name);
        kit.check_installed(&folder)?;
        if let Err(error) = self.record(project, lock, Some(&kit)) {
            self.report
                .detail(&format!("the project is not recorded for `gc`: {error}"));
        }
        Ok((kit, folder))
    }

    /// Fails unless the kit's folder is what `kitpin install` would leave. The lock may be behind for other kits and hosts.
    pub fn check_current(&self, project: &Project, name: &Name) -> Result<()> {
        let lock = self.lock_without_network(project)?;
        self.kit_in(project, &lock, name)?
            .check_installed(&project.kit_folder(name))
    }

    /// The lock that `kitpin install` would write, if that takes no network.
    pub fn lock_without_network(&self, project: &Project) -> Result<Lock> {
        let (catalog, old) = (self.catalog(Some(project)), project.lock.as_ref());
        relock(project, &catalog, self.host, old, &Update::default())
    }

    /// The files that `kitpin install` would write or remove for a kit whose members are all there.
    pub fn stale_files(&self, project: &Project, lock: &Lock, kit: &Kit) -> Result<Vec<PathBuf>> {
        let local = kit.local.probe(&kit.plan, &Overrides::default())?;
        let kit = locate(kit.plan.clone(), local, &self.store)?;
        let outputs = StaleFiles::of(project, lock, &kit)?.outputs;
        Ok(outputs.iter().map(|own| own.path().to_owned()).collect())
    }

    /// With what it took from this machine when it was last written.
    pub fn kit_in(&self, project: &Project, lock: &Lock, kit: &Name) -> Result<Kit> {
        locate(
            lock.plan(kit, self.host)?,
            Local::read(&project.kit_folder(kit))?,
            &self.store,
        )
    }

    fn lock_in_step<'a>(&self, project: &'a Project, update: &Update) -> Result<&'a Lock> {
        let remedy = "run `kitpin install` or `kitpin lock`";
        let Some(lock) = &project.lock else {
            return Err(Error::new("the project has no `kitpin.lock`").hint(remedy));
        };
        let fresh = relock(
            project,
            &self.catalog(Some(project)),
            self.host,
            Some(lock),
            update,
        )?;
        if fresh != *lock {
            return Err(out_of_step(Some(lock), &fresh).hint(remedy));
        }
        Ok(lock)
    }
}

/// The lock that the project's requests come to, starting from `old`.
pub fn relock(
    project: &Project,
    releases: &dyn Releases,
    this_host: Platform,
    old: Option<&Lock>,
    update: &Update,
) -> Result<Lock> {
    let empty = Lock::EMPTY;
    let planner = Planner {
        releases,
        old: old.unwrap_or(&empty),
        update,
        this_host,
    };
    planner
        .lock(&project.kit_requests_with_patches()?)
        .map_err(|error| project.locate(error))
}

pub fn out_of_step(old: Option<&Lock>, new: &Lock) -> Error {
    let error = Error::new("`kitpin.lock` does not agree with `kitpin.toml`");
    match old {
        Some(old) => error.cause(format!(
            "locking again would change it:\n{}",
            old.changes(new).join("\n")
        )),
        None => error.cause("there is no lock yet"),
    }
}
