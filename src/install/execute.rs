//! Carries out an install plan, so that every prefix of its kit is ready.

use std::collections::BTreeMap;

use super::build_cache::take_from_cache;
use super::builds::{BuildJob, build_all};
use super::cost::Workload;
use super::finish::{cannot_install, finish_tree};
use super::installer::Installer;
use super::licences::{not_accepted, open_licences};
use super::plan::{Action, InstallPlan};
use super::relocate::relocate;
use super::reuse::ReusePlan;
use super::roots::reserving;
use super::schedule::{ArchiveSet, UnpackedFolder, unpack_all};
use super::sources::with_catalog_sources;
use crate::build::{BuildInputs, Cores};
use crate::error::{Context, Error, Kind, Result};
use crate::fetch::Fetcher;
use crate::host::process;
use crate::kit::{Kit, Member};
use crate::model::{Layout, Name, Recipe, Stage};
use crate::project::Project;
use crate::report::size;
use crate::store::{BuildRecord, Presence};
use crate::unpack::Finished;

/// Installs what the kit lacks, and installs its `damaged` members again. The project's files stay as they are.
pub fn repair(
    installer: &Installer,
    project: &Project,
    kit: &Kit,
    damaged: &[&Member],
) -> Result<()> {
    let Installer { store, report, .. } = installer;
    if let Some(shared) = damaged.iter().find(|own| own.path != store.prefix(&own.id)) {
        let path = shared.path.display();
        return Err(Error::new(format!("`{path}` is in a shared store, which kitpin does not write to"))
            .hint("ask its owner to run `kitpin verify --repair`, or take it out of `shared-stores` and run `kitpin install`"));
    }
    let wanted = kit.unready().chain(damaged.iter().copied());
    let open = open_licences(&installer.store, wanted.map(|member| &member.recipe))?;
    if let Some(refusal) = not_accepted(&open, &[]) {
        return Err(refusal.context("run `kitpin install` first"));
    }
    let _work = store.begin_work(&**report)?;
    let damaged = damaged.iter().map(|member| member.id.clone()).collect();
    let plan = InstallPlan::new(installer, kit.clone(), damaged)?;
    execute(installer, project, &plan).map(drop)
}

/// Says where the files of a source build came from, which the plan cannot know.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum BuildOutcome {
    Built,
    FromCache,
}

/// A source build that is not listed here was installed already.
pub type BuildOutcomes = BTreeMap<Name, BuildOutcome>;

/// The caller must hold `Store::begin_work`, which keeps `gc` away.
pub(super) fn execute(
    installer: &Installer,
    project: &Project,
    plan: &InstallPlan,
) -> Result<BuildOutcomes> {
    let mut work = Vec::from_iter(plan.packages());
    work.retain(|(_, action)| !matches!(action, Action::Ready));
    // Every process takes the locks in this order, so no two installs wait for each other.
    work.sort_by_key(|(member, _)| (member.recipe.is_source_build(), &member.id));
    let (reduced, work): (Vec<_>, Vec<_>) = work
        .into_iter()
        .partition(|(member, _)| plan.kit.is_reduced(member));
    // Each package holds a lock and a folder open, which limits a batch. Source builds wait for each other, so they
    // all go into the last batch. Reduced members link the files of the whole ones, so they come between.
    let prebuilt = work.partition_point(|(member, _)| !member.recipe.is_source_build());
    let batch_size = process::spare_files();
    let in_full_batches = prebuilt / batch_size * batch_size;
    let (early, last) = work.split_at(if reduced.is_empty() {
        in_full_batches
    } else {
        prebuilt
    });
    let mut outcomes = BuildOutcomes::new();
    reserving(installer, project, &plan.kit, || {
        for batch in early
            .chunks(batch_size)
            .chain(reduced.chunks(1))
            .chain([last])
        {
            outcomes.extend(execute_batch(installer, project, plan, batch)?);
        }
        Ok(())
    })?;
    Ok(outcomes)
}

fn execute_batch(
    installer: &Installer,
    project: &Project,
    plan: &InstallPlan,
    batch: &[(&Member, &Action)],
) -> Result<BuildOutcomes> {
    let Installer { store, report, .. } = installer;
    let (mut locks, mut additions) = (Vec::new(), Vec::new());
    for &(member, action) in batch {
        let lock = store.lock_prefix(&member.id, &**report)?;
        // Another kitpin may have installed the prefix while this one waited for its lock.
        let is_done = !plan.damaged.contains(&member.id)
            && match store.locate(&member.id)?.1 {
                Presence::Ready => plan.edits.behind(member, &plan.types)?.is_empty(),
                Presence::Moved(_) => relocate(installer, member)?,
                Presence::Absent => false,
            };
        if !is_done {
            locks.push(lock);
            if matches!(action, Action::Relocate) || plan.kit.is_reduced(member) {
                additions.push((member, Action::install(installer, &plan.kit, member)?));
            } else {
                additions.push((member, action.clone()));
            }
        }
    }

    let pairs = additions.iter().map(|(member, action)| (*member, action));
    let cost = Workload::new(installer, project, pairs, None).cost_to_start()?;
    cost.check_space(store)?;
    let free = store.free_space().map(size);
    match add_prefixes(installer, plan, additions) {
        Err(error) if error.kind() == Kind::DiskFull => {
            let more = cost.disk_is_lower_bound().then_some("more than ");
            let (more, needed) = (more.unwrap_or_default(), cost.total());
            let mut cause = format!(
                "this install needs {more}{needed} in `{}`",
                store.root().display()
            );
            cause.extend(free.map(|free| format!(", where {free} were free before it")));
            Err(error.cause(cause))
        }
        outcome => outcome,
    }
}

fn add_prefixes(
    installer: &Installer,
    plan: &InstallPlan,
    additions: Vec<(&Member, Action)>,
) -> Result<BuildOutcomes> {
    let kit = &plan.kit;
    let (store, fetcher) = (&installer.store, installer.fetcher()?);
    let asked = additions
        .iter()
        .filter(|(_, action)| matches!(action, Action::FromCache { .. }));
    let asked = Vec::from_iter(asked.map(|(member, _)| *member));
    let cached = take_from_cache(installer, kit, &asked, &fetcher)?;
    let (mut members, mut sets) = (Vec::new(), Vec::new());
    for (member, action) in additions {
        if cached.iter().any(|(own, _)| own.id == member.id) {
            continue;
        }
        members.push(member);
        if let Action::Unpack { reuse, .. } = action {
            sets.push(archive_set(member, Stage::Prebuilt, *reuse)?);
        } else {
            sets.push(archive_set(member, Stage::Tool, ReusePlan::default())?);
            sets.push(archive_set(member, Stage::Source, ReusePlan::default())?);
        }
    }
    let mut unpacked = unpack_all(installer, &fetcher, &sets)?
        .into_iter()
        .zip(&sets);

    // Nothing is published before every archive has proved right and every prebuilt prefix complete.
    let (mut finished, mut jobs) = (Vec::new(), Vec::new());
    for member in members {
        let Some((output, set)) = unpacked.next() else {
            break;
        };
        if !member.recipe.is_source_build() {
            let finish = finish_tree(
                &member.recipe,
                &output.staging,
                output.tree,
                &*installer.report,
            );
            let Finished {
                entries, inventory, ..
            } = finish.context(|| cannot_install(&member.recipe))?;
            let inventory = set.reuse.inventory(inventory);
            finished.push((member, output.staging, entries, inventory));
        } else if let Some((sources, _)) = unpacked.next() {
            jobs.push(BuildJob {
                member,
                output,
                sources,
            });
        }
    }
    for (Member { id, recipe, .. }, staging, entries, inventory) in finished {
        store
            .write_inventory(id, &inventory)
            .and_then(|()| store.publish(id, staging, entries, BuildRecord::default()))
            .context(|| cannot_install(recipe))?;
    }
    let mut outcomes = BuildOutcomes::new();
    for (Member { id, recipe, .. }, build) in cached {
        let record = BuildInputs::of(recipe, kit).record(Some(build.key));
        store
            .publish(id, build.staging, build.entries, record)
            .context(|| cannot_install(recipe))?;
        outcomes.insert(recipe.name.clone(), BuildOutcome::FromCache);
    }
    for job in &jobs {
        outcomes.insert(job.member.recipe.name.clone(), BuildOutcome::Built);
    }
    if !jobs.is_empty() {
        build_all(installer, plan, jobs, &Cores::of_this_machine()?)?;
    }
    Ok(outcomes)
}

/// Collects the member's artifacts of one stage, which go into one folder.
fn archive_set(member: &Member, stage: Stage, reuse: ReusePlan) -> Result<ArchiveSet> {
    let mut artifacts = with_catalog_sources(&member.recipe)?;
    artifacts.retain(|artifact| artifact.stage == stage);
    Ok(ArchiveSet {
        id: member.id.clone(),
        artifacts,
        is_published: stage != Stage::Source,
        reuse,
    })
}

/// Unpacks a recipe and checks the result as an install would, but publishes nothing and builds nothing.
pub fn try_unpacking(installer: &Installer, recipe: &Recipe, offline: bool) -> Result<()> {
    let Installer { store, report, .. } = installer;
    let set = ArchiveSet::to_inspect(recipe);
    let _work = store.begin_work(&**report)?;
    let _lock = store.lock_prefix(&set.id, &**report)?;
    let fetcher = Fetcher::new(store, &installer.config, offline, report)?;
    let mut expected = recipe.clone();
    if recipe.is_source_build() {
        let lists = "CMakeLists.txt".parse()?;
        let expect = recipe.build.iter().map(|step| step.dir.join(&lists));
        expected.layout = Layout {
            expect: expect.collect(),
            ..recipe.layout.for_sources()
        };
    }
    for UnpackedFolder { tree, staging } in unpack_all(installer, &fetcher, &[set])? {
        finish_tree(&expected, &staging, tree, &**report)?;
    }
    Ok(())
}
