//! Runs source builds, several at once. Each starts as soon as all the packages that it sees are installed.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::mpsc;
use std::thread;

use super::build_cache::key_to_share;
use super::edits::{live_needs, prefixes_of};
use super::finish::{cannot_install, finish_tree, warn_of_omitted_links};
use super::installer::Installer;
use super::plan::InstallPlan;
use super::schedule::UnpackedFolder;
use crate::build::{self, BUILDER_VERSION, BuildInputs, BuildSite, Cores, Live, replaced_files};
use crate::error::{Context, Result};
use crate::kit::Member;
use crate::model::{Name, Recipe};
use crate::parallel;
use crate::store::{BuildRecord, ReceiptEntry, Store};

/// A source build whose archives are unpacked.
pub struct BuildJob<'a> {
    pub member: &'a Member,
    /// This folder becomes the prefix, and already holds the `tool` artifacts.
    pub output: UnpackedFolder,
    pub sources: UnpackedFolder,
}

/// Tells whether the store has this source build only as an earlier builder made it.
pub fn has_only_older_builds(store: &Store, recipe: &Recipe) -> bool {
    let installed = store.installed_of(&recipe.name).into_iter();
    let same = installed.filter(|(_, header)| header.version == recipe.version);
    let newest = same.map(|(_, header)| header.build.builder).max();
    recipe.is_source_build() && newest.is_some_and(|builder| builder < BUILDER_VERSION)
}

/// The first failure stops the other builds. Those that are finished stay installed.
pub(super) fn build_all(
    installer: &Installer,
    plan: &InstallPlan,
    mut waiting: Vec<BuildJob>,
    cores: &Cores,
) -> Result<()> {
    let kit = &plan.kit;
    // The builds for which most others wait go first, so that the last one does not run alone for long.
    let seen = Vec::from_iter(
        waiting
            .iter()
            .map(|job| kit.plan.seen_by(&job.member.recipe.name)),
    );
    waiting.sort_by_cached_key(|job| {
        let name = &job.member.recipe.name;
        let dependents = seen.iter().filter(|needs| needs.contains(name)).count();
        (Reverse(dependents), job.member.recipe.needs.is_empty())
    });
    let mut unfinished: BTreeSet<&Name> =
        waiting.iter().map(|job| &job.member.recipe.name).collect();
    let (sender, outcomes) = mpsc::channel();
    thread::scope(|scope| {
        while !unfinished.is_empty() {
            let running = unfinished.len() - waiting.len();
            let is_ready = |job: &mut BuildJob| {
                let dependencies = kit.plan.seen_by(&job.member.recipe.name);
                dependencies.is_disjoint(&unfinished)
            };
            let ready = waiting.extract_if(.., is_ready);
            let ready = Vec::from_iter(ready.take(cores.total() - running));
            cores.set_builds(running + ready.len());
            for job in ready {
                let sender = sender.clone();
                let has_started = parallel::start_in(scope, move || {
                    let name = &job.member.recipe.name;
                    let outcome = build(installer, plan, job, cores);
                    // Nobody listens after another build's failure.
                    let _ = sender.send((name, outcome));
                });
                if !has_started {
                    cores.stop();
                    return Err(parallel::no_thread());
                }
            }
            let Ok((name, outcome)) = outcomes.recv() else {
                break;
            };
            outcome.inspect_err(|_| cores.stop())?;
            unfinished.remove(name);
        }
        Ok(())
    })
}

fn build(installer: &Installer, plan: &InstallPlan, job: BuildJob, cores: &Cores) -> Result<()> {
    let recipe = &job.member.recipe;
    plan.kit.check_libraries()?;
    build_and_publish(installer, plan, job, cores).context(|| cannot_install(recipe))
}

fn build_and_publish(
    installer: &Installer,
    plan: &InstallPlan,
    job: BuildJob,
    cores: &Cores,
) -> Result<()> {
    let (Member { recipe, id, .. }, store) = (job.member, &installer.store);
    let (kit, prefix) = (&plan.kit, store.prefix(id));
    let sources = job.sources.tree.finish(&recipe.layout.for_sources())?;
    warn_of_omitted_links(recipe, &sources, &*installer.report);
    let (unpacked, is_damaged) = (job.sources.staging.path(), plan.damaged.contains(id));
    let is_live = kit.plan.is_live(&recipe.name);
    let live = is_live.then(|| {
        let scratch = store.open_workspace(id, is_damaged)?;
        prepare_live(plan, recipe, &scratch, unpacked)
    });
    let live = live.transpose()?;
    let site = BuildSite {
        scratch: live.as_ref().map_or(unpacked, |live| &live.scratch),
        live: live.as_ref(),
        prefix: &prefix,
        tree: &job.output.tree,
        log: store.log(id),
        proxy: store.proxy()?,
        cores,
        report: &*installer.report,
    };
    let inputs = BuildInputs::of(recipe, kit);
    let built = build::build(&site, &inputs, &recipe.layout)?;
    let finishing = Recipe {
        layout: built.layout,
        ..recipe.clone()
    };
    let mut entries = finish_tree(
        &finishing,
        &job.output.staging,
        job.output.tree,
        &*installer.report,
    )?
    .entries;
    for entry in &mut entries {
        if let ReceiptEntry::File(path, record) = entry {
            record.relocated = built.relocated.get(path).copied().or(record.relocated);
        }
    }
    let key = key_to_share(store, &inputs)?.filter(|_| !built.depends_on_machine);
    let record = BuildRecord {
        built_from: built.built_from,
        ..inputs.record(key)
    };
    if is_live && !is_damaged {
        store.update(id, job.output.staging, entries, record)
    } else {
        store.publish(id, job.output.staging, entries, record)
    }
}

/// Brings the sources in a live build's scratch folder up to date, from its folder or from its unpacked archives.
fn prepare_live(
    plan: &InstallPlan,
    recipe: &Recipe,
    scratch: &Path,
    unpacked: &Path,
) -> Result<Live> {
    let needs = prefixes_of(live_needs(&plan.kit, &recipe.name));
    let mut live = Live::new(scratch, needs, &plan.types);
    let folder = plan.kit.plan.folders.get(&recipe.name);
    match folder.zip(plan.edits.snapshots.get(&recipe.name)) {
        Some((folder, snapshot)) => {
            live.take_folder(&folder.path, snapshot.clone(), &replaced_files(recipe))?
        }
        None => live.take_unpacked(unpacked)?,
    }
    Ok(live)
}
