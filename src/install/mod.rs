//! Runs a plan: fetches, unpacks and builds what is missing, and publishes each prefix whole.

mod builds;
mod bundle;
mod finish;
mod locate;
mod mend;
mod schedule;
mod unsealed;
mod write;

use std::collections::BTreeSet;

use self::builds::Job;
use self::finish::{cannot_install, finish_tree};
pub use self::locate::locate;
use self::schedule::Load;
use crate::build::Cores;
use crate::config::Config;
use crate::error::{Context, Kind, Result};
use crate::fetch::Fetcher;
use crate::host;
use crate::kit::{Kit, Member};
use crate::manifest::Catalog;
use crate::model::{Artifact, Layout, Licence, Recipe, Stage};
use crate::report::{Reporter, size};
use crate::store::{Entry, PrefixId, Presence, Staging, Store};
use crate::unpack::Tree;

pub struct Installer {
    pub store: Store,
    pub config: Config,
    pub offline: bool,
    pub report: Reporter,
}

/// What it takes to install some members.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub download: u64,
    pub disk: u64,
    /// How many archives to download have no size on record.
    pub unknown_downloads: usize,
    pub disk_is_known: bool,
}

impl Installer {
    pub fn fetcher(&self) -> Result<Fetcher> {
        Fetcher::new(&self.store, &self.config, self.offline, &self.report)
    }

    pub fn cost<'a>(&self, members: impl IntoIterator<Item = &'a Member>) -> Cost {
        let (mut cost, mut seen) = (
            Cost {
                disk_is_known: true,
                ..Cost::default()
            },
            BTreeSet::new(),
        );
        for artifact in members
            .into_iter()
            .flat_map(|member| &member.recipe.artifact)
        {
            cost.disk += artifact.unpacked.or(artifact.size).unwrap_or(0);
            cost.disk_is_known &= artifact.unpacked.is_some() && artifact.stage != Stage::Source;
            if seen.insert(artifact.sha256) && !self.store.cached(&artifact.sha256).exists() {
                let partial = self
                    .store
                    .cached(&artifact.sha256)
                    .with_extension("part")
                    .metadata()
                    .map_or(0, |found| found.len());
                cost.download += artifact.size.unwrap_or(0).saturating_sub(partial);
                cost.unknown_downloads += usize::from(artifact.size.is_none());
            }
        }
        cost
    }

    /// The licences of these recipes that the user has not accepted. The built-in catalog is asked by digest too, so
    /// that a project's own manifest or lock cannot shed one.
    pub fn open_licences<'a>(
        &self,
        recipes: impl IntoIterator<Item = &'a Recipe>,
    ) -> Result<Vec<Licence>> {
        let recipes: Vec<&Recipe> = recipes.into_iter().collect();
        let digests: Vec<_> = recipes
            .iter()
            .flat_map(|recipe| &recipe.artifact)
            .map(|artifact| artifact.sha256)
            .collect();
        let built_in = if digests.is_empty() {
            Vec::new()
        } else {
            Catalog::licences_of(&digests)?
        };
        let all: BTreeSet<Licence> = recipes
            .iter()
            .flat_map(|recipe| recipe.accept.clone())
            .chain(built_in)
            .collect();
        Ok(all
            .into_iter()
            .filter(|licence| !self.store.has_accepted(&licence.name))
            .collect())
    }

    /// Makes every member ready, and installs those in `damaged` afresh. The caller holds `Store::begin_work`.
    pub fn install(&self, kit: &Kit, damaged: &[&Member]) -> Result<()> {
        self.store.sweep()?;
        let is_damaged = |member: &Member| damaged.iter().any(|other| other.id == member.id);
        let mut wanted: Vec<&Member> = kit
            .stored()
            .filter(|member| member.presence != Presence::Ready || is_damaged(member))
            .collect();
        // Locks are taken in one order everywhere, so no two installs wait for each other.
        wanted.sort_by_key(|member| (member.recipe.is_source_build(), &member.id));
        let (mut locks, mut missing) = (Vec::new(), Vec::new());
        for member in wanted {
            locks.push(self.store.lock_prefix(&member.id, &*self.report)?);
            let done = !is_damaged(member)
                && match self.store.locate(&member.id)?.1 {
                    Presence::Ready => true,
                    Presence::Moved(old) => self.mend(member, &old)?,
                    Presence::Absent => false,
                };
            if done {
                drop(locks.pop())
            } else {
                missing.push(member)
            }
        }

        let cost = self.cost(missing.iter().copied());
        self.store.check_space(cost.download + cost.disk)?;
        self.fill(kit, &missing)
            .map_err(|error| match error.kind() {
                Kind::DiskFull if cost.download + cost.disk > 0 => {
                    let at_least = if cost.disk_is_known { "" } else { "more than " };
                    error.cause(format!(
                        "this install needs {at_least}{} in `{}`",
                        size(cost.download + cost.disk),
                        self.store.root().display()
                    ))
                }
                _ => error,
            })
    }

    fn fill(&self, kit: &Kit, members: &[&Member]) -> Result<()> {
        let fetcher = self.fetcher()?;
        let mut loads = Vec::new();
        for member in members {
            let stages: &[Stage] = if member.recipe.is_source_build() {
                &[Stage::Tool, Stage::Source]
            } else {
                &[Stage::Prebuilt]
            };
            let artifacts = with_catalog_sources(&member.recipe)?;
            for stage in stages {
                let artifacts = artifacts
                    .iter()
                    .filter(|artifact| artifact.stage == *stage)
                    .cloned()
                    .collect();
                loads.push(Load {
                    id: member.id.clone(),
                    artifacts,
                    flush: self.store.flush && *stage != Stage::Source,
                });
            }
        }
        let mut unpacked = self.unpack(&fetcher, &loads)?.into_iter();

        // Nothing is published before every archive has proved right and every prebuilt prefix complete.
        let (mut finished, mut jobs) = (Vec::new(), Vec::new());
        for member in members {
            let Some((tree, staging)) = unpacked.next() else {
                break;
            };
            if !member.recipe.is_source_build() {
                finished.push((member, self.finish(member, &staging, tree)?, staging));
            } else if let Some((sources, scratch)) = unpacked.next() {
                jobs.push(Job {
                    member,
                    tree,
                    staging,
                    sources,
                    scratch,
                });
            }
        }
        for (member, entries, staging) in finished {
            self.store
                .publish(&member.id, staging, entries)
                .context(|| cannot_install(&member.recipe))?;
        }
        if jobs.is_empty() {
            return Ok(());
        }
        self.build_all(kit, jobs, &Cores::of_this_machine()?)
    }

    /// Unpacks a recipe and checks the result as an install would, but publishes nothing and builds nothing.
    pub fn trial(&self, recipe: &Recipe, offline: bool) -> Result<()> {
        let id = PrefixId {
            name: recipe.name.clone(),
            version: recipe.version.clone(),
            key: recipe.content(),
        };
        let _locks = (
            self.store.begin_work(&*self.report)?,
            self.store.lock_prefix(&id, &*self.report)?,
        );
        let fetcher = Fetcher::new(&self.store, &self.config, offline, &self.report)?;
        let load = Load {
            id,
            artifacts: recipe.artifact.clone(),
            flush: false,
        };
        let mut promises = recipe.clone();
        if recipe.is_source_build() {
            let lists = recipe
                .build
                .iter()
                .map(|step| Ok(step.dir.join(&"CMakeLists.txt".parse()?)));
            promises.layout = Layout {
                expect: lists.collect::<Result<_>>()?,
                ..Layout::default()
            };
        }
        self.unpack(&fetcher, &[load])?
            .into_iter()
            .try_for_each(|(tree, staging)| {
                finish_tree(&promises, &staging, tree, "/prefix").map(drop)
            })
    }

    fn finish(&self, member: &Member, staging: &Staging, tree: Tree) -> Result<Vec<Entry>> {
        let prefix = host::slashed(&self.store.prefix(&member.id));
        finish_tree(&member.recipe, staging, tree, &prefix)
            .context(|| cannot_install(&member.recipe))
    }
}

/// A locked recipe's artifacts, with any source that the built-in catalog has since learnt for the same bytes.
fn with_catalog_sources(recipe: &Recipe) -> Result<Vec<Artifact>> {
    let catalog = Catalog::built_in(&recipe.name, &recipe.version)?
        .map(|manifest| manifest.artifact)
        .unwrap_or_default();
    let mut artifacts = recipe.artifact.clone();
    for artifact in &mut artifacts {
        if let Some(known) = catalog.iter().find(|known| known.sha256 == artifact.sha256) {
            (artifact.format, artifact.file) =
                (Some(artifact.archive_format()?), Some(artifact.file_name()));
            let more: Vec<String> = known
                .url
                .iter()
                .filter(|url| !artifact.url.contains(url))
                .cloned()
                .collect();
            artifact.url.extend(more);
            artifact.conda = artifact.conda.take().or(known.conda.clone());
            artifact.debian = artifact.debian.take().or(known.debian.clone());
            artifact.nuget = artifact.nuget.take().or(known.nuget.clone());
        }
    }
    Ok(artifacts)
}
