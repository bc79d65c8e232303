//! A session holds what every command starts from: the flags, the store, the configuration and the project.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::flags::Global;
use super::output::Console;
use crate::build::Cache;
use crate::config::{Config, Location};
use crate::error::{Context, Error, Result};
use crate::host::{self, files, typed_path};
use crate::install::{Edit, Installer, Transaction, record};
use crate::kit::{Environment, Kit, compilers};
use crate::manifest::Catalog;
use crate::model::{Name, Platform, Role};
use crate::plan::{DEFAULT_KIT, unknown_kit};
use crate::project::{Project, check_required_version};
use crate::store::Store;
use crate::toolchain::Toolchain;

pub struct Session {
    pub global: Global,
    pub host: Platform,
    pub cwd: PathBuf,
    /// The user's shell is in this folder, which `-C` does not change.
    pub start: PathBuf,
    pub kit: Name,
    /// `KITPIN_KIT` has chosen the kit, and no argument has.
    pub kit_is_from_variable: bool,
    pub installer: Installer,
    pub console: Arc<Console>,
}

/// This is what a command needs in order to run with a kit.
pub struct Activation {
    pub environment: Environment,
    /// The command holds these against `gc`.
    pub prefixes: Vec<PathBuf>,
    /// On Windows this folder goes ahead of System32, in which AMD's driver keeps a HIP runtime of its own.
    pub dll_folder: Option<PathBuf>,
}

impl Session {
    /// Paths in the environment count from `start`, since they were written before `-C` moved anything.
    pub fn new(mut global: Global) -> Result<Self> {
        let start = current_folder()?;
        // The configuration and the store may be a later kitpin's too, so this comes before they are read.
        check_version_for(global.directory.as_deref())?;
        let home = host::home()?;
        let mut config = Config::load(&home)?;
        if let Some(folder) = &global.directory {
            std::env::set_current_dir(typed_path(folder)?).map_err(|error| {
                Error::new(format!("cannot work in `{}`", folder.display()))
                    .cause(error)
                    .hint("`-C` takes a folder that exists")
            })?;
        }
        let cwd = current_folder()?;
        config.project_folder = Project::folder_around(&cwd).to_owned();
        if let Some(text) = &global.mirror {
            config.mirror = Some(location(text, &cwd, "mirror")?);
        } else if let Some(text) = host::var("KITPIN_MIRROR") {
            config.mirror = Some(location(&text, &start, "mirror")?);
        }
        if let Some(text) = &global.build_cache {
            config.build_cache = Some(location(text, &cwd, "build cache")?);
        } else if let Some(text) = host::var("KITPIN_BUILD_CACHE") {
            config.build_cache = Some(location(&text, &start, "build cache")?);
        }
        let mut manifest_folders = Vec::new();
        for folder in &global.manifests {
            manifest_folders.push(cwd.join(typed_path(folder)?));
        }
        for folder in
            std::env::split_paths(&std::env::var_os("KITPIN_MANIFESTS").unwrap_or_default())
        {
            if !folder.as_os_str().is_empty() {
                manifest_folders.push(start.join(typed_path(&folder)?));
            }
        }

        let variable = kit_in_variable().filter(|_| global.kit.is_none());
        if let Some(text) = &variable {
            global.kit = Some(text.parse().context(|| "cannot use `KITPIN_KIT`")?);
        }

        let console = Arc::new(Console::new(global.quiet, global.verbose));
        let store = Store::open(home, &config.shared_stores)?;
        let host = host::platform()?;
        Ok(Self {
            host,
            kit: global.kit.clone().unwrap_or(Name::known(DEFAULT_KIT)),
            kit_is_from_variable: variable.is_some(),
            installer: Installer {
                host,
                build_cache: config.build_cache.clone().map(Cache::at),
                store,
                config,
                offline: global.offline,
                manifest_folders,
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

    /// Makes this the command's kit, whatever `--kit` and `KITPIN_KIT` say.
    pub fn choose_kit(&mut self, kit: Name) {
        (self.kit, self.kit_is_from_variable) = (kit, false);
    }

    pub fn project(&self) -> Result<Project> {
        let project = Project::find(&self.cwd)?.ok_or_else(|| Project::not_found(&self.cwd))?;
        self.check_kit_variable(project)
    }

    /// Returns the project here, or a new one that is not saved yet.
    pub fn project_or_new(&self) -> Result<Project> {
        self.check_kit_variable(Project::find_or_new(&self.cwd)?)
    }

    /// `--kit` may name a kit that the command then makes. A variable is out of sight, so it may not.
    fn check_kit_variable(&self, project: Project) -> Result<Project> {
        let kit = &self.kit;
        if self.kit_is_from_variable && *kit != *DEFAULT_KIT && !project.has_named_kit(kit) {
            return Err(unknown_kit(kit, project.kit_requests().keys())
                .cause("`KITPIN_KIT` names it")
                .hint(format!(
                    "correct or unset the variable, or make the kit with `kitpin kit add {kit}`"
                )));
        }
        Ok(project)
    }

    /// Returns the catalog, with the manifests of the project here, if there is one.
    pub fn catalog(&self) -> Result<Catalog> {
        Ok(self.installer.catalog(Project::find(&self.cwd)?.as_ref()))
    }

    pub fn begin<'a>(&'a self, project: Project, edit: &'a Edit) -> Result<Transaction<'a>> {
        Transaction::begin(&self.installer, project, &self.kit, edit)
    }

    /// Returns the kit and its folder, or fails if the kit is not installed.
    pub fn installed_kit(&self) -> Result<(Kit, PathBuf)> {
        self.kit_in_use(&self.project()?, &self.kit)
    }

    /// Returns the same, and records the use so that `gc` keeps the kit of a project that has moved.
    fn kit_in_use(&self, project: &Project, name: &Name) -> Result<(Kit, PathBuf)> {
        let (kit, folder) = self.installer.installed_kit(project, name)?;
        if let Some(lock) = &project.lock
            && let Err(error) = record(&self.installer, project, lock, Some(&kit))
        {
            let detail = format!("the project is not recorded for `gc`: {error}");
            self.installer.report.detail(&detail);
        }
        Ok((kit, folder))
    }

    /// Returns the installed kit, its folder, and what activates it in this process.
    pub fn activation(&self) -> Result<(Kit, PathBuf, Activation)> {
        let (kit, folder, mut activation) = self.activation_in(&self.project()?, &self.kit)?;
        activation.environment.replace_active_kit()?;
        Ok((kit, folder, activation))
    }

    /// Returns the same for any kit, without regard to one that is active already.
    pub fn activation_in(
        &self,
        project: &Project,
        name: &Name,
    ) -> Result<(Kit, PathBuf, Activation)> {
        let (kit, folder) = self.kit_in_use(project, name)?;
        let facts = kit.facts();
        let toolchain = Toolchain::of(&facts)?;
        let mut environment = Environment::of(&facts, &toolchain, &folder);
        if project.exports_compilers(name) {
            environment
                .set
                .extend(compilers::variables(&toolchain, &folder));
        }
        let activation = Activation {
            environment,
            prefixes: kit.stored().map(|member| member.path.clone()).collect(),
            dll_folder: kit.holder(Role::Hip).map(|rocm| rocm.path.join("bin")),
        };
        Ok((kit, folder, activation))
    }
}

/// Returns the text of `KITPIN_KIT`, which counts as unset if it is blank.
pub fn kit_in_variable() -> Option<String> {
    host::var("KITPIN_KIT").filter(|text| !text.trim().is_empty())
}

/// Fails if the project in which a command would work requires another kitpin. `folder` is the value of `-C`.
pub fn check_version_for(folder: Option<&Path>) -> Result<()> {
    let typed = folder.map_or(Ok(".".into()), typed_path);
    match typed.and_then(|folder| files::real_path(&folder)) {
        Ok(folder) => check_required_version(&folder),
        Err(_) => Ok(()),
    }
}

fn current_folder() -> Result<PathBuf> {
    files::real_path(".".as_ref()).context(|| "cannot tell the current folder")
}

fn location(text: &str, base: &Path, what: &str) -> Result<Location> {
    match Location::of_storage(text).context(|| format!("cannot use the {what}"))? {
        Location::Path(folder) => Ok(Location::Path(base.join(folder))),
        web => Ok(web),
    }
}
