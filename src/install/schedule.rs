//! Unpacks many archives on all cores while they download.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::io::Read;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use super::installer::Installer;
use super::reuse::ReusePlan;
use crate::error::{Error, Kind, Result};
use crate::fetch::{Fetcher, Spool, progress_of};
use crate::host::files::SharedFile;
use crate::host::slashed;
use crate::model::{Artifact, Recipe};
use crate::parallel;
use crate::report::{Progress, check_interrupt, locked};
use crate::store::{PrefixId, Staging};
use crate::unpack::{self, Input, Selection, Tree, UnpackJob, Wrapper, precedence_at};

/// These archives go into one folder.
pub struct ArchiveSet {
    pub id: PrefixId,
    pub artifacts: Vec<Artifact>,
    /// This is false where the files are used in their staging folder, as a build's sources are.
    pub is_published: bool,
    /// This says which of the artifacts come from installed prefixes.
    pub reuse: ReusePlan,
}

impl ArchiveSet {
    /// Takes all of a recipe's archives, for a folder that is only looked at and never becomes a prefix.
    pub fn to_inspect(recipe: &Recipe) -> Self {
        Self {
            id: PrefixId {
                name: recipe.name.clone(),
                version: recipe.version.clone(),
                key: recipe.content(),
            },
            artifacts: recipe.artifact.clone(),
            is_published: false,
            reuse: ReusePlan::default(),
        }
    }
}

/// Holds an unpacked archive set. The tree comes first so that it is dropped first: Windows cannot delete a folder that
/// is open.
pub struct UnpackedFolder {
    pub tree: Tree,
    pub staging: Staging,
}

impl ArchiveSet {
    fn label(&self) -> String {
        format!("{} {}", self.id.name, self.id.version)
    }

    fn failed(&self, error: Error) -> Error {
        let PrefixId { name, version, .. } = &self.id;
        match error.kind() {
            Kind::Interrupted => error,
            _ => error.context(format!("cannot install `{name}` {version}")),
        }
    }
}

/// Says where an artifact stands among the sets.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
struct ArtifactIndex {
    set: usize,
    position: usize,
}

struct Task<'a> {
    id: ArtifactIndex,
    set: &'a ArchiveSet,
    artifact: &'a Artifact,
    spool: Arc<Spool>,
    tree: &'a Tree,
    selection: Selection,
}

/// Says why a folder has to be unpacked again.
enum Redo {
    /// The folder got bytes that later proved wrong.
    WrongBytes,
    NoWrapper,
}

/// Fills a staging folder for each set. On return every archive and every reused file has been verified.
pub(super) fn unpack_all(
    installer: &Installer,
    fetcher: &Fetcher,
    sets: &[ArchiveSet],
) -> Result<Vec<UnpackedFolder>> {
    let mut plans = Vec::from_iter(sets.iter().map(|set| set.reuse.clone()));
    let mut wrappers: HashMap<ArtifactIndex, Wrapper> = HashMap::new();
    let mut unpacked: BTreeMap<usize, UnpackedFolder> = BTreeMap::new();
    while unpacked.len() < sets.len() {
        let open = Vec::from_iter((0..sets.len()).filter(|index| !unpacked.contains_key(index)));
        let mut inputs = Vec::new();
        for &set in &open {
            for (position, artifact) in sets[set].artifacts.iter().enumerate() {
                let id = ArtifactIndex { set, position };
                let wrapper = wrappers.get(&id).copied().unwrap_or_default();
                if plans[set].get(position).is_none() {
                    inputs.push((id, artifact, Selection::new(artifact, wrapper)?));
                }
            }
        }
        let artifacts = Vec::from_iter(inputs.iter().map(|(_, artifact, _)| *artifact));
        let spools = fetcher.start(&artifacts);
        for index in open {
            let begun = stage_reused_files(installer, &sets[index], &mut plans[index]);
            if let Some(begun) = begun.map_err(|error| sets[index].failed(error))? {
                unpacked.insert(index, begun);
            }
        }
        let mut tasks = Vec::new();
        for ((id, artifact, selection), spool) in inputs.into_iter().zip(spools) {
            if let Some(UnpackedFolder { tree, .. }) = unpacked.get(&id.set) {
                tasks.push(Task {
                    id,
                    set: &sets[id.set],
                    artifact,
                    spool,
                    tree,
                    selection,
                });
            }
        }
        let outcome = run_tasks(installer, fetcher, &tasks);
        drop(tasks);
        for (id, why) in outcome? {
            unpacked.remove(&id.set);
            if matches!(why, Redo::NoWrapper) {
                wrappers.insert(id, Wrapper::Absent);
            }
        }
    }
    Ok(unpacked.into_values().collect())
}

/// Makes a staging folder with the reused files in it. If some prove damaged, it changes `reuse` and returns `None`.
fn stage_reused_files(
    installer: &Installer,
    set: &ArchiveSet,
    reuse: &mut ReusePlan,
) -> Result<Option<UnpackedFolder>> {
    let staging = installer.store.stage(&set.id)?;
    let prefix = if set.is_published {
        installer.store.prefix(&set.id)
    } else {
        staging.path().to_owned()
    };
    let flush = installer.store.flush && set.is_published;
    let tree = Tree::new(staging.path(), &slashed(&prefix), flush)?;
    let damaged = tree.reuse(&reuse.reused)?;
    if damaged.is_empty() {
        return Ok(Some(UnpackedFolder { tree, staging }));
    }
    for reused in &reuse.reused {
        // A repair has already said what is damaged, and `gc` may have removed the source since the plan was made.
        if let Some(error) = damaged.get(&reused.index)
            && reused.source.path != prefix
            && reused.source.path.exists()
        {
            installer.report.warn(&format!(
                "{}, so it is not reused; run `kitpin verify --repair` in the projects that use that package",
                error.on_one_line()
            ));
        }
    }
    reuse.reject(&Vec::from_iter(damaged.into_keys()))?;
    Ok(None)
}

fn run_tasks(
    installer: &Installer,
    fetcher: &Fetcher,
    tasks: &[Task],
) -> Result<Vec<(ArtifactIndex, Redo)>> {
    let mut waiting: Vec<&Task> = tasks.iter().collect();
    let bytes = |task: &Task| task.artifact.unpacked.max(task.artifact.size);
    waiting.sort_by_key(|task| Reverse(bytes(task).unwrap_or(u64::MAX)));
    let waiting = Mutex::new(waiting);
    let (sender, results) = mpsc::channel();
    let outcome = thread::scope(|scope| {
        let waiting = &waiting;
        let work = move || {
            while let Some(task) = next_task(waiting) {
                let result = task.run().map_err(|error| task.set.failed(error));
                // Nobody listens after another task's failure.
                let _ = sender.send((task.id, result));
            }
        };
        // There is one more thread than there are cores, since a stream may wait for the network.
        let wanted = 0..tasks.len().min(parallel::cores().min(16) + 1);
        let started = wanted.filter(|_| parallel::start_in(scope, work.clone()));
        if started.count() == 0 {
            work();
        }
        drop(work);
        let outcome = watch_tasks(installer, tasks, &results);
        if outcome.is_err() {
            locked(waiting).clear();
            for task in tasks {
                task.tree.stop();
            }
            fetcher.stop();
        }
        outcome
    });
    for label in by_label(tasks).keys() {
        installer.report.progress(label, Progress::Finished);
    }
    outcome
}

/// Shows progress until all tasks are done, or one fails.
fn watch_tasks(
    installer: &Installer,
    tasks: &[Task],
    results: &mpsc::Receiver<(ArtifactIndex, Result<Option<Redo>>)>,
) -> Result<Vec<(ArtifactIndex, Redo)>> {
    let groups = by_label(tasks);
    let mut redo = Vec::new();
    loop {
        match results.recv_timeout(Duration::from_millis(50)) {
            Ok((id, Ok(Some(why)))) => redo.push((id, why)),
            Ok((_, Err(error))) => return Err(error),
            Ok((_, Ok(None))) | Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Ok(redo),
        }
        check_interrupt()?;
        for task in tasks {
            if let Some(Err(error)) = task.spool.outcome() {
                return Err(task.set.failed(error));
            }
        }
        for (label, spools) in &groups {
            installer
                .report
                .progress(label, progress_of(spools.iter().copied()));
        }
    }
}

fn by_label<'a>(tasks: &'a [Task]) -> BTreeMap<String, Vec<&'a Spool>> {
    let mut groups: BTreeMap<String, Vec<&Spool>> = BTreeMap::new();
    for task in tasks {
        groups
            .entry(task.set.label())
            .or_default()
            .push(&task.spool);
    }
    groups
}

/// Takes the largest archive that is complete, or else the largest that can be unpacked as it arrives.
fn next_task<'a>(waiting: &Mutex<Vec<&'a Task<'a>>>) -> Option<&'a Task<'a>> {
    let is_whole = |task: &&Task| task.spool.outcome().is_some();
    let is_arriving = |task: &&Task| {
        task.artifact.archive_format().is_ok_and(unpack::streams) && task.spool.progress().0 > 0
    };
    loop {
        let mut tasks = locked(waiting);
        if tasks.is_empty() {
            return None;
        }
        let whole = tasks.iter().position(is_whole);
        if let Some(index) = whole.or_else(|| tasks.iter().position(is_arriving)) {
            return Some(tasks.remove(index));
        }
        drop(tasks);
        thread::sleep(Duration::from_millis(2));
    }
}

impl Task<'_> {
    fn run(&self) -> Result<Option<Redo>> {
        let input = Generation {
            spool: &self.spool,
            number: self.spool.generation(),
        };
        let job = UnpackJob {
            artifact: self.artifact,
            selection: &self.selection,
            tree: self.tree,
            precedence: precedence_at(self.id.position),
            input: &input,
        };
        let outcome = match job.run() {
            Err(error) if error.kind() != Kind::Failure => return Err(error),
            other => other,
        };
        // Nothing that was read counts until it has proved right. A wrong digest also explains any decoding error.
        self.spool.wait()?;
        if self.spool.generation() != input.number {
            return Ok(Some(Redo::WrongBytes));
        }
        if self.selection.guessed_wrong() {
            Ok(Some(Redo::NoWrapper))
        } else {
            outcome.map(|()| None)
        }
    }
}

struct Generation<'a> {
    spool: &'a Spool,
    number: u32,
}

impl Input for Generation<'_> {
    fn stream(&self) -> Box<dyn Read + Send + '_> {
        Box::new(self.spool.follow(self.number))
    }

    fn whole(&self) -> Result<SharedFile> {
        self.spool.wait()
    }

    fn size(&self) -> Option<u64> {
        self.spool.progress().1
    }
}
