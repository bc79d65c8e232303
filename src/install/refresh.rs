//! Brings an installed kit up to date with the edits in its folders, on behalf of a build that is about to use it.

use std::collections::BTreeSet;
use std::path::Path;

use super::edits::{BOTH_TYPES, prefixes_of};
use super::execute::execute;
use super::installer::Installer;
use super::kit_files::StaleFiles;
use super::plan::InstallPlan;
use super::transaction::save_alone;
use crate::build::package_digest;
use crate::error::Result;
use crate::host::files;
use crate::kit::{Kit, Output, TOOLCHAIN_FILE};
use crate::model::{BuildType, Digest, Name};
use crate::plan::Lock;
use crate::project::Project;

/// Builds again what is behind for these build types, and returns those packages. The project's own files stay as they are.
pub fn refresh(
    installer: &Installer,
    project: &Project,
    kit: &Kit,
    types: &[BuildType],
) -> Result<BTreeSet<Name>> {
    let Installer { store, report, .. } = installer;
    // Every build type finds a library's programs at the top of its prefix, where Release is.
    let mut folders = kit
        .live()
        .flat_map(|own| own.recipe.layout.path_folders(&own.path));
    let has_programs = folders.any(|folder| files::walk(&folder).next().is_some());
    let types = if has_programs && types == [BuildType::Debug] {
        &BOTH_TYPES
    } else {
        types
    };
    let plan = InstallPlan::for_types(installer, kit.clone(), Vec::new(), types)?;
    if !plan.has_additions() {
        return Ok(BTreeSet::new());
    }
    store.sweep(&**report)?;
    let _work = store.begin_work(&**report)?;
    let built = execute(installer, project, &plan)?;

    // The kit's files name the folders and packages that a prefix has, and an edit can change those.
    let folder = project.kit_folder(&kit.plan.kit);
    let empty = Lock::EMPTY;
    let lock = project.lock.as_ref().unwrap_or(&empty);
    let mut stale = StaleFiles::of_folder(project, lock, kit)?.outputs;
    stale.retain(|file| file.path().starts_with(&folder));
    if !stale.is_empty() {
        save_alone(installer, project, &stale)?;
    }
    Ok(built.into_keys().collect())
}

/// Changes the file only if a project has to be configured again for what the live builds now install.
pub fn write_stamp(project: &Project, kit: &Kit, stamp: &Path) -> Result<()> {
    let toolchain = project.kit_folder(&kit.plan.kit).join(TOOLCHAIN_FILE);
    let packages = package_digest(&prefixes_of(kit.live()))?;
    let digest = Digest::of(&(packages, Digest::of_file(&toolchain)));
    Output::Write(stamp.to_owned(), format!("{digest}\n")).apply_if_stale()
}
