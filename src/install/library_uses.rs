//! Reads the sources of new libraries, so that the lock can say what each of them uses.

use std::path::Path;

use super::edit::Edit;
use super::installer::Installer;
use super::plan::InstallPlan;
use super::schedule::{ArchiveSet, unpack_all};
use crate::build::{copy_folder, prepare, read_uses, snapshot_of};
use crate::error::{Context, Result, join};
use crate::host::files::real_path;
use crate::model::origin::SOURCES;
use crate::model::{Builder, Layout, Recipe, Use, Uses};
use crate::project::{Project, check_library_folder};
use crate::upstream::Upstream;

/// Downloads and unpacks the library, or looks into its `path`, and tells `upstream` what it uses for the next plan.
pub(super) fn read_sources(
    installer: &Installer,
    project: &Project,
    recipe: &Recipe,
    upstream: &Upstream,
) -> Result<()> {
    if let Some(path) = recipe.folder() {
        let tools = tools_of_folder(installer, project, recipe, &path.in_project(&project.dir))?;
        upstream.learn_uses(recipe.content(), tools);
        return Ok(());
    }
    let Installer { store, report, .. } = installer;
    let set = ArchiveSet::to_inspect(recipe);
    let _work = store.begin_work(&**report)?;
    let _lock = store.lock_prefix(&set.id, &**report)?;
    for unpacked in unpack_all(installer, &installer.fetcher()?, &[set])? {
        unpacked.tree.finish(&Layout::default())?;
        upstream.learn_uses(recipe.content(), uses_in(recipe, unpacked.staging.path())?);
    }
    Ok(())
}

/// Notes in the project which tools its new and edited working copies need. Returns false if there are none of those.
pub(super) fn read_working_copies(
    installer: &Installer,
    project: &mut Project,
    plan: &InstallPlan,
    edit: &Edit,
) -> Result<bool> {
    let mut has_read = false;
    for member in plan.kit.live() {
        let name = &member.recipe.name;
        let is_new = edit.develop.as_ref().is_some_and(|(own, _)| own == name);
        if let Some(folder) = plan.kit.plan.folders.get(name)
            && folder.is_developed
            && (is_new || !plan.is_ready(member))
        {
            let tools = tools_of_folder(installer, project, &member.recipe, &folder.path)?;
            project.set_tools_of_working_copy(name, tools);
            has_read = true;
        }
    }
    Ok(has_read)
}

/// Returns only the build tools that a folder uses, since it sees all the rest of the kit anyway. Headers alone get CMake,
/// so that the lock can stay as it is when they gain a source.
fn tools_of_folder(
    installer: &Installer,
    project: &Project,
    recipe: &Recipe,
    folder: &Path,
) -> Result<Uses> {
    let Installer { store, report, .. } = installer;
    let read = || {
        check_library_folder(folder, &project.dir)?;
        let id = ArchiveSet::to_inspect(recipe).id;
        let _work = store.begin_work(&**report)?;
        let _lock = store.lock_prefix(&id, &**report)?;
        let (staging, folder) = (store.stage(&id)?, real_path(folder)?);
        let snapshot = snapshot_of(&folder, staging.path(), store.root())?;
        copy_folder(snapshot, &folder, &staging.path().join(SOURCES))?;
        uses_in(recipe, staging.path())
    };
    let uses = read().context(|| format!("cannot read the sources of `{}`", recipe.name))?;
    let tools = &uses - &Use::assumed(Some(Builder::Headers));
    let stated = recipe.library.as_ref().and_then(|own| own.stated_builder());
    Ok(if tools.is_empty() && stated.is_none() {
        [Use::Cmake].into()
    } else {
        tools
    })
}

fn uses_in(recipe: &Recipe, folder: &Path) -> Result<Uses> {
    if let (Some(library), [step]) = (&recipe.library, &recipe.build[..]) {
        // A patch that does not apply stops the build, whose error says more and names a log.
        let _ = prepare(library, &folder.join(SOURCES), &step.dir_in_sources());
    }
    read_uses(recipe, folder)
}

/// Names the packages that the preview could not, because only the libraries' sources have asked for them.
pub(super) fn name_further_tools(
    installer: &Installer,
    previewed: &InstallPlan,
    revised: &InstallPlan,
) {
    let added = revised.additions().map(|(member, _)| &member.recipe);
    let further = join(added.filter(|recipe| previewed.kit.plan.recipe(&recipe.name).is_none()));
    if !further.is_empty() {
        installer.report.note(&format!(
            "the libraries' sources show that their builds need {further} too"
        ));
    }
}
