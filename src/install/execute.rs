//! Makes a kit's prefixes ready.

use super::builds::BuildJob;
use super::finish::{cannot_install, finish_tree};
use super::installer::Installer;
use super::licences::not_accepted;
use super::reuse::ReusePlan;
use super::schedule::{Filled, Load};
use super::sources::with_catalog_sources;
use crate::build::{BuildInputs, Cores};
use crate::error::{Context, Error, Kind, Result};
use crate::fetch::Fetcher;
use crate::host::process;
use crate::kit::{Kit, Member};
use crate::model::{Layout, Recipe, Stage};
use crate::project::Project;
use crate::report::size;
use crate::store::{BuildRecord, PrefixId, Presence};
use crate::unpack::Finished;

impl Installer {
    /// Installs what the kit lacks, and its `damaged` members afresh. The project's files stay as they are.
    pub fn repair(&self, project: &Project, kit: &Kit, damaged: &[&Member]) -> Result<()> {
        if let Some(shared) = damaged
            .iter()
            .find(|member| member.path != self.store.prefix(&member.id))
        {
            let path = shared.path.display();
            return Err(Error::new(format!("`{path}` is in a shared store, which kitpin does not write to"))
                .hint("ask its owner to run `kitpin verify --repair`, or take it out of `shared-stores` and run `kitpin install`"));
        }
        let wanted = kit.unready().chain(damaged.iter().copied());
        let open = self.open_licences(wanted.map(|member| &member.recipe))?;
        if let Some(refusal) = not_accepted(&open, &[]) {
            return Err(refusal.context("run `kitpin install` first"));
        }
        let _work = self.store.begin_work(&*self.report)?;
        self.install(project, kit, damaged)
    }

    /// The caller holds `Store::begin_work`.
    pub(super) fn install(&self, project: &Project, kit: &Kit, damaged: &[&Member]) -> Result<()> {
        self.reserving(project, kit, || self.install_in_batches(kit, damaged))
    }

    fn install_in_batches(&self, kit: &Kit, damaged: &[&Member]) -> Result<()> {
        let is_damaged = |member: &Member| damaged.iter().any(|other| other.id == member.id);
        let mut wanted: Vec<&Member> = kit.stored().collect();
        wanted.retain(|member| member.presence != Presence::Ready || is_damaged(member));
        // Locks are taken in one order everywhere, so no two installs wait for each other.
        wanted.sort_by_key(|member| (member.recipe.is_source_build(), &member.id));
        // Each holds a lock and a folder open. Source builds go together, since they wait for each other.
        let prebuilt = wanted.partition_point(|member| !member.recipe.is_source_build());
        let batch = process::spare_files();
        let (early, last) = wanted.split_at(prebuilt / batch * batch);
        for members in early.chunks(batch).chain([last]) {
            self.install_together(kit, members, &is_damaged)?;
        }
        Ok(())
    }

    fn install_together(
        &self,
        kit: &Kit,
        wanted: &[&Member],
        is_damaged: &dyn Fn(&Member) -> bool,
    ) -> Result<()> {
        let (mut locks, mut missing) = (Vec::new(), Vec::new());
        for &member in wanted {
            let lock = self.store.lock_prefix(&member.id, &*self.report)?;
            if is_damaged(member) || !self.is_ready_or_relocated(member)? {
                locks.push(lock);
                missing.push(member);
            }
        }

        let cost = self.cost(kit, &missing)?;
        let needed = cost.download + cost.disk;
        self.store.check_space(needed)?;
        let free = self.store.free_space().map(size);
        match self.fill(kit, &missing) {
            Err(error) if error.kind() == Kind::DiskFull => {
                let more = if cost.disk_is_known { "" } else { "more than " };
                let (needed, store) = (size(needed), self.store.root().display());
                let before = free.map(|free| format!(", where {free} were free before it"));
                let before = before.unwrap_or_default();
                Err(error.cause(format!(
                    "this install needs {more}{needed} in `{store}`{before}"
                )))
            }
            outcome => outcome,
        }
    }

    /// Another kitpin may have installed it while this one waited for its lock.
    fn is_ready_or_relocated(&self, member: &Member) -> Result<bool> {
        let (_, presence) = self.store.locate(&member.id)?;
        match presence {
            Presence::Ready => Ok(true),
            Presence::Moved(_) => self.relocate(member),
            Presence::Absent => Ok(false),
        }
    }

    fn fill(&self, kit: &Kit, missing: &[&Member]) -> Result<()> {
        let fetcher = self.fetcher()?;
        let (mut taken, mut members, mut loads) = (Vec::new(), Vec::new(), Vec::new());
        for &member in missing {
            match self.take_built(kit, member, &fetcher)? {
                Some(build) => taken.push((member, build)),
                None => {
                    let reuse = self.reuse_plan(kit, member)?;
                    loads.extend(self.loads(member, &reuse)?);
                    members.push((member, reuse));
                }
            }
        }
        let mut unpacked = self.unpack(&fetcher, &loads)?.into_iter();

        // Nothing is published before every archive has proved right and every prebuilt prefix complete.
        let (mut finished, mut jobs) = (Vec::new(), Vec::new());
        for (member, reuse) in members {
            let Some(Filled { tree, staging }) = unpacked.next() else {
                break;
            };
            if !member.recipe.is_source_build() {
                let Finished { entries, inventory } = finish_tree(&member.recipe, &staging, tree)
                    .context(|| cannot_install(&member.recipe))?;
                finished.push((member, staging, entries, reuse.inventory(inventory)));
            } else if let Some(sources) = unpacked.next() {
                jobs.push(BuildJob {
                    member,
                    tree,
                    staging,
                    sources: sources.tree,
                    scratch: sources.staging,
                });
            }
        }
        for (member, staging, entries, lots) in finished {
            self.store
                .write_inventory(&member.id, &lots)
                .and_then(|()| {
                    self.store
                        .publish(&member.id, staging, entries, BuildRecord::default())
                })
                .context(|| cannot_install(&member.recipe))?;
        }
        for (member, build) in taken {
            let record = BuildInputs::of(&member.recipe, kit).record(Some(build.key));
            self.store
                .publish(&member.id, build.staging, build.entries, record)
                .context(|| cannot_install(&member.recipe))?;
            self.report
                .note(&format!("{} comes from the build cache", member.recipe));
        }
        if jobs.is_empty() {
            return Ok(());
        }
        self.build_all(kit, jobs, &Cores::of_this_machine()?)
    }

    /// The one that becomes the prefix, and after it a source build's sources.
    fn loads(&self, member: &Member, reuse: &ReusePlan) -> Result<Vec<Load>> {
        let artifacts = with_catalog_sources(&member.recipe)?;
        let load = |stage: Stage| Load {
            id: member.id.clone(),
            artifacts: artifacts
                .iter()
                .filter(|artifact| artifact.stage == stage)
                .cloned()
                .collect(),
            is_published: stage != Stage::Source,
            reuse: reuse.clone(),
        };
        if member.recipe.is_source_build() {
            Ok(vec![load(Stage::Tool), load(Stage::Source)])
        } else {
            Ok(vec![load(Stage::Prebuilt)])
        }
    }

    /// Unpacks a recipe and checks the result as an install would, but publishes nothing and builds nothing.
    pub fn trial(&self, recipe: &Recipe, offline: bool) -> Result<()> {
        let id = PrefixId {
            name: recipe.name.clone(),
            version: recipe.version.clone(),
            key: recipe.content(),
        };
        let _work = self.store.begin_work(&*self.report)?;
        let _lock = self.store.lock_prefix(&id, &*self.report)?;
        let fetcher = Fetcher::new(&self.store, &self.config, offline, &self.report)?;
        let mut promises = recipe.clone();
        if recipe.is_source_build() {
            let lists = "CMakeLists.txt".parse()?;
            let expect = recipe
                .build
                .iter()
                .map(|step| step.dir.join(&lists))
                .collect();
            promises.layout = Layout {
                expect,
                ..recipe.layout.for_sources()
            };
        }
        let load = Load {
            id,
            artifacts: recipe.artifact.clone(),
            is_published: false,
            reuse: ReusePlan::default(),
        };
        for Filled { tree, staging, .. } in self.unpack(&fetcher, &[load])? {
            finish_tree(&promises, &staging, tree)?;
        }
        Ok(())
    }
}
