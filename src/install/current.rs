//! Looks at a project's kits as they stand. Nothing here installs anything or changes a project.

use std::path::PathBuf;

use super::installer::Installer;
use super::kit_files::{SavedPresets, StaleFiles};
use super::locate::locate;
use crate::error::{Error, Result};
use crate::host::{Observed, slashed_in};
use crate::kit::{Kit, Local, Overrides, TOOLCHAIN_FILE};
use crate::model::{Name, Platform};
use crate::plan::{Lock, Planner, Releases, Update};
use crate::project::{AbsentFiles, Project};
use crate::report::count;

/// How much of a kit [`Installer::check_current`] compares with what `kitpin install` would write.
#[derive(Clone, Copy)]
pub enum Compare<'a> {
    /// It compares only the settings and prefixes that `local.toml` records, which is quick enough for every command.
    Record,
    /// It looks at the machine again, and compares every file in the kit's folder.
    KitFolder,
    /// It also compares the files outside that folder, such as the presets.
    AllFiles(&'a SavedPresets),
}

impl Installer {
    /// Returns the project's lock, which must agree with `kitpin.toml`, though it need not have this host.
    pub fn current_lock<'a>(&self, project: &'a Project) -> Result<&'a Lock> {
        let update = Update {
            keeps_hosts: true,
            ..Update::default()
        };
        self.lock_in_step(project, &update)
    }

    /// Returns the kit as the lock has it, whether or not it is installed.
    pub fn locked_kit(&self, project: &Project, kit: &Name) -> Result<Kit> {
        let lock = self.lock_in_step(project, &Update::default())?;
        self.kit_in(project, lock, kit)
    }

    /// Returns the kit and its folder, or fails if the kit is not installed.
    pub fn installed_kit(&self, project: &Project, name: &Name) -> Result<(Kit, PathBuf)> {
        let lock = self.lock_in_step(project, &Update::default())?;
        let kit = self.kit_in(project, lock, name)?;
        self.check_current(project, lock, &kit, Compare::Record)?;
        Ok((kit, project.kit_folder(name)))
    }

    /// Fails unless the kit is installed as this lock asks. Activation, the toolchain file, `status` and `doctor` all ask here.
    pub fn check_current(
        &self,
        project: &Project,
        lock: &Lock,
        kit: &Kit,
        compare: Compare,
    ) -> Result<()> {
        let folder = project.kit_folder(&kit.plan.kit);
        if matches!(compare, Compare::Record)
            || !kit.is_ready()
            || !folder.join(TOOLCHAIN_FILE).observed().exists()
        {
            return kit.check_installed(&folder);
        }
        let local = kit.local.probe(&kit.plan, &Overrides::default())?;
        let kit = locate(kit.plan.clone(), local, &self.store)?;
        let files = StaleFiles::of_folder(project, lock, &kit)?;
        let mut stale = Vec::from_iter(files.outputs.iter().map(|file| file.path().to_owned()));
        match compare {
            Compare::AllFiles(presets) if files.may_change_presets(project) => {
                stale.extend(presets.stale(project, lock, &kit.plan));
            }
            _ => stale.retain(|path| path.starts_with(&folder)),
        }
        let Some(last) = stale.pop() else {
            return kit.check_installed(&folder);
        };
        let last = slashed_in(&project.dir, &last);
        Err(Error::new(match stale.len() {
            0 => format!("`{last}` is out of date"),
            more => format!("`{last}` and {} are out of date", count(more, "other file")),
        }))
    }

    /// Returns the lock that `kitpin install` would write, or fails if that would take the network.
    pub fn lock_without_network(&self, project: &Project, absent: AbsentFiles) -> Result<Lock> {
        let (catalog, old) = (self.catalog(Some(project)), project.lock.as_ref());
        relock(
            project,
            &catalog,
            self.host,
            old,
            &Update::default(),
            absent,
        )
    }

    /// Returns a kit of this lock, with what it took from this machine when its folder was last written.
    pub fn kit_in(&self, project: &Project, lock: &Lock, kit: &Name) -> Result<Kit> {
        let plan = project.plan(lock, kit, self.host)?;
        locate(plan, Local::read(&project.kit_folder(kit))?, &self.store)
    }

    fn lock_in_step<'a>(&self, project: &'a Project, update: &Update) -> Result<&'a Lock> {
        let remedy = "run `kitpin install` or `kitpin lock`";
        let Some(lock) = &project.lock else {
            return Err(Error::new("the project has no `kitpin.lock`").hint(remedy));
        };
        let catalog = self.catalog(Some(project));
        let absent = AbsentFiles::TakeFromLock;
        let fresh = relock(project, &catalog, self.host, Some(lock), update, absent)?;
        if fresh != *lock {
            return Err(out_of_step(Some(lock), &fresh).hint(remedy));
        }
        Ok(lock)
    }
}

/// Locks the project's requests, keeping what `old` has wherever that still fits.
pub fn relock(
    project: &Project,
    releases: &dyn Releases,
    this_host: Platform,
    old: Option<&Lock>,
    update: &Update,
    absent: AbsentFiles,
) -> Result<Lock> {
    let empty = Lock::EMPTY;
    let planner = Planner {
        releases,
        old: old.unwrap_or(&empty),
        update,
        this_host,
    };
    planner
        .lock(&project.kit_requests_with_files(absent)?)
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
