//! `Installer` is the context of every operation that changes or inspects a project.

use std::path::PathBuf;

use crate::build::Cache;
use crate::config::Config;
use crate::error::Result;
use crate::fetch::Fetcher;
use crate::manifest::Catalog;
use crate::model::Platform;
use crate::project::Project;
use crate::report::Reporter;
use crate::store::Store;
use crate::upstream::Upstream;

pub struct Installer {
    pub host: Platform,
    pub store: Store,
    pub config: Config,
    pub build_cache: Option<Cache>,
    pub offline: bool,
    /// These come from the command line and the environment. A project's own folders are searched after them.
    pub manifest_folders: Vec<PathBuf>,
    pub report: Reporter,
}

impl Installer {
    pub fn fetcher(&self) -> Result<Fetcher> {
        self.fetcher_with(&self.config, self.offline)
    }

    pub fn fetcher_with(&self, config: &Config, offline: bool) -> Result<Fetcher> {
        Fetcher::new(&self.store, config, offline, &self.report)
    }

    /// The result sends no request until a release is looked up in it.
    pub fn upstream(&self, project: Option<&Project>) -> Result<Upstream> {
        let lock = project.and_then(|project| project.lock.as_ref());
        let locked = lock.into_iter().flat_map(|lock| lock.recipes.values());
        Ok(Upstream::new(
            self.fetcher()?,
            &self.store,
            &self.report,
            locked,
        ))
    }

    pub fn catalog(&self, project: Option<&Project>) -> Catalog {
        let mut folders = self.manifest_folders.clone();
        if let Some(project) = project {
            folders.extend(project.manifest_folders());
        }
        Catalog::new(folders)
    }
}
