//! What every command starts from: the flags, the store, the configuration and the project.

use std::path::PathBuf;
use std::sync::Arc;

use super::flags::Global;
use super::output::Console;
use crate::config::{Config, Location};
use crate::error::{Context, Error, Result};
use crate::host::{self, files};
use crate::install::Installer;
use crate::kit::{Kit, Local, TOOLCHAIN_FILE};
use crate::manifest::Catalog;
use crate::model::{Name, Platform};
use crate::plan::{DEFAULT_KIT, Lock, LockedKit, Planner, Update, unknown_kit};
use crate::project::Project;
use crate::report::Report;
use crate::store::Store;

pub struct Session {
    pub global: Global,
    pub host: Platform,
    pub cwd: PathBuf,
    /// Where the user's shell is, which `-C` does not change.
    pub start: PathBuf,
    pub kit: Name,
    pub installer: Installer,
    pub console: Arc<Console>,
    manifest_folders: Vec<PathBuf>,
}

impl Session {
    pub fn new(global: Global) -> Result<Self> {
        // Paths in the environment were written before `-C` moved anything.
        let current =
            || files::real_path(".".as_ref()).context(|| "cannot tell the current folder");
        let start = current()?;
        let home = host::home()?;
        let mut config = Config::load(&home)?;
        let listed = std::env::var_os("KITPIN_MANIFESTS").unwrap_or_default();
        let listed = std::env::split_paths(&listed)
            .filter(|folder| !folder.as_os_str().is_empty())
            .map(|folder| start.join(folder));
        if let Some(folder) = &global.directory {
            std::env::set_current_dir(folder).map_err(|error| {
                Error::new(format!("cannot work in `{}`", folder.display()))
                    .cause(error)
                    .hint("`-C` takes a folder that exists")
            })?;
        }
        let cwd = current()?;
        let mirror = global
            .mirror
            .clone()
            .map(|text| (text, &cwd))
            .or_else(|| Some((host::var("KITPIN_MIRROR")?, &start)));
        if let Some((text, base)) = mirror {
            config.mirror = Some(match text.parse().context(|| "cannot use the mirror")? {
                Location::Path(folder) => Location::Path(base.join(folder)),
                web => web,
            });
        }
        let console = Arc::new(Console::new(global.quiet, global.verbose));
        let store = Store::open(home, &config.shared_stores)?;
        Ok(Self {
            host: host::platform()?,
            kit: global.kit.clone().unwrap_or(Name::known(DEFAULT_KIT)),
            manifest_folders: global
                .manifests
                .iter()
                .map(|folder| cwd.join(folder))
                .chain(listed)
                .collect(),
            installer: Installer {
                store,
                config,
                offline: global.offline,
                report: console.clone(),
            },
            console,
            global,
            start,
            cwd,
        })
    }

    pub fn store(&self) -> &Store {
        &self.installer.store
    }

    pub fn project(&self) -> Result<Project> {
        Project::find(&self.cwd)?.ok_or_else(|| Project::not_found(&self.cwd))
    }

    pub fn catalog(&self, project: Option<&Project>) -> Catalog {
        Catalog::new(
            self.manifest_folders
                .iter()
                .cloned()
                .chain(project.into_iter().flat_map(Project::manifest_folders))
                .collect(),
        )
    }

    /// The lock that the project's requests come to, starting from `old`.
    pub fn relock(
        &self,
        project: &Project,
        catalog: &Catalog,
        old: Option<&Lock>,
        update: &Update,
    ) -> Result<Lock> {
        let empty = Lock::EMPTY;
        let planner = Planner {
            releases: catalog,
            old: old.unwrap_or(&empty),
            update,
            this_host: self.host,
        };
        planner
            .lock(&project.kit_requests())
            .map_err(|error| project.locate(error))
    }

    /// The project's lock, which must be in step with `kitpin.toml`. `this_host` must be locked already, too.
    pub fn current_lock<'a>(&self, project: &'a Project, this_host: bool) -> Result<&'a Lock> {
        let lock = project.lock.as_ref().ok_or_else(|| {
            Error::new("the project has no `kitpin.lock`")
                .hint("run `kitpin install` or `kitpin lock`")
        })?;
        let any_host = lock
            .kits
            .values()
            .find_map(|kit| kit.hosts.keys().next().copied())
            .filter(|_| !this_host);
        let planner = Planner {
            releases: &self.catalog(Some(project)),
            old: lock,
            update: &Update::default(),
            this_host: any_host.unwrap_or(self.host),
        };
        match planner
            .lock(&project.kit_requests())
            .map_err(|error| project.locate(error))?
        {
            fresh if fresh == *lock => Ok(lock),
            fresh => {
                Err(out_of_step(Some(lock), &fresh).hint("run `kitpin install` or `kitpin lock`"))
            }
        }
    }

    /// The kit that `--kit` names, or else all.
    pub fn selected_kits<'a>(&self, lock: &'a Lock) -> Result<Vec<(&'a Name, &'a LockedKit)>> {
        match &self.global.kit {
            Some(name) => Ok(vec![
                lock.kits
                    .get_key_value(name)
                    .ok_or_else(|| unknown_kit(name, lock.kits.keys()))?,
            ]),
            None => Ok(lock.kits.iter().collect()),
        }
    }

    /// The kit as the lock has it, installed or not.
    pub fn locked_kit(&self, project: &Project) -> Result<Kit> {
        let plan = self
            .current_lock(project, true)?
            .plan(&self.kit, self.host)?;
        let local = Local::read(&project.kit_folder(&self.kit))?;
        crate::install::locate(plan, local, self.store())
    }

    /// Warns of the other installed kits that a change to shared packages or settings has left behind.
    pub fn name_stale_kits(&self, project: &Project, lock: &Lock) {
        for name in lock
            .kits
            .keys()
            .filter(|name| **name != self.kit && project.lock.as_ref() != Some(lock))
        {
            let folder = project.kit_folder(name);
            let kit = lock
                .plan(name, self.host)
                .and_then(|plan| crate::install::locate(plan, Local::read(&folder)?, self.store()));
            if let Some(kit) = kit.ok().filter(|kit| {
                folder.join(TOOLCHAIN_FILE).exists() && kit.check_installed(&folder).is_err()
            }) {
                self.console.warn(&format!(
                    "the kit `{name}` has changed too; run `kitpin install{}` before you build with it",
                    kit.plan.kit_flag()
                ));
            }
        }
    }

    /// The kit, which must be installed, and its folder. Nothing is installed here.
    pub fn installed_kit(&self) -> Result<(Kit, PathBuf)> {
        let project = self.project()?;
        let (kit, folder) = (self.locked_kit(&project)?, project.kit_folder(&self.kit));
        kit.check_installed(&folder)?;
        project
            .lock
            .iter()
            .for_each(|lock| self.installer.record(&project, lock, Some(&kit)));
        Ok((kit, folder))
    }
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
