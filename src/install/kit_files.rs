//! Works out which of a kit's files differ from what they should hold.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::host::{Observed, files};
use crate::kit::{self, Kit, Output, presets, written};
use crate::model::Name;
use crate::plan::{DEFAULT_KIT, Lock, Plan};
use crate::project::Project;

#[derive(Default)]
pub struct StaleFiles {
    pub outputs: Vec<Output>,
    /// These say why some files of presets are left as they are.
    pub presets_errors: Vec<Error>,
}

impl StaleFiles {
    /// Compares the files in the kit's folder, and the presets.
    pub fn of(project: &Project, lock: &Lock, kit: &Kit) -> Result<Self> {
        let mut stale = Self::of_folder(project, lock, kit)?;
        if stale.may_change_presets(project) {
            let kits = Vec::from_iter(lock.kits.keys());
            stale.add_presets(project, |folder| {
                presets::merged(&kit.plan, &project.dir, folder, &kits)
            });
        }
        Ok(stale)
    }

    /// Compares the files in the kit's folder, and `.kitpin/.gitignore`.
    pub fn of_folder(project: &Project, lock: &Lock, kit: &Kit) -> Result<Self> {
        kit.check_libraries()?;
        let folder = project.kit_folder(&kit.plan.kit);
        let mut outputs = kit::folder::outputs(&kit.facts(), &folder)?;
        outputs.push(kit.local_file(&folder)?);
        // kitpin 0.1 let a kit have the name of one of the default kit's files. Such a kit keeps its folder.
        if kit.plan.kit == *DEFAULT_KIT {
            outputs.retain(|output| {
                let path = output.path();
                !lock.kits.contains_key(&*files::name_of(path)) || path.parent() != Some(&folder)
            });
        }
        let mut outputs = written::still_to_do(outputs, &folder)?;
        if !project.gitignore_path().observed().exists() {
            outputs.insert(0, Output::Write(project.gitignore_path(), "*\n".into()));
        }
        Ok(Self {
            outputs,
            presets_errors: Vec::new(),
        })
    }

    /// The presets follow the kit, but alone they are no reason to write to a project that may be read-only.
    pub fn may_change_presets(&self, project: &Project) -> bool {
        !self.outputs.is_empty() || !files::is_read_only(&project.dir)
    }

    /// Finds all that is left of a named kit that the lock no longer has.
    pub fn of_removed(project: &Project, lock: &Lock, kit: &Name) -> Result<Self> {
        let mut stale = Self::default();
        let kits = Vec::from_iter(lock.kits.keys());
        stale.add_presets(project, |folder| presets::pruned(folder, &kits));
        stale
            .outputs
            .extend(written::removal(&project.kit_folder(kit))?);
        Ok(stale)
    }

    /// `changed` returns the new presets of one CMake project.
    fn add_presets(
        &mut self,
        project: &Project,
        changed: impl Fn(&Path) -> Result<Option<Output>>,
    ) {
        if !project.wants_presets() {
            return;
        }
        for folder in project.cmake_folders() {
            match changed(&folder) {
                Ok(Some(_)) if is_closed(project, &folder) => {}
                Ok(changed) => self.outputs.extend(changed),
                Err(error) => self.presets_errors.push(error),
            }
        }
    }
}

/// These are the presets of all of a project's CMake folders, read once for comparing any number of kits with them.
#[derive(Default)]
pub struct SavedPresets(Vec<presets::SortedByKit>);

impl SavedPresets {
    /// A file that cannot be read is left out, since an install would leave it as it is.
    pub fn of(project: &Project) -> Self {
        let Some(lock) = project.lock.as_ref().filter(|_| project.wants_presets()) else {
            return Self::default();
        };
        let kits = Vec::from_iter(lock.kits.keys());
        let read = |folder: PathBuf| presets::SortedByKit::read(&folder, &kits);
        Self(Vec::from_iter(
            project.cmake_folders().into_iter().flat_map(read),
        ))
    }

    /// Lists the files that an install of this kit of the project's saved lock would change.
    pub(super) fn stale(&self, project: &Project, lock: &Lock, plan: &Plan) -> Vec<PathBuf> {
        let (kits, mut stale) = (Vec::from_iter(lock.kits.keys()), Vec::new());
        for file in &self.0 {
            if file.is_stale(plan, &project.dir, &kits) && !is_closed(project, &file.folder) {
                stale.push(file.folder.join(presets::FILE));
            }
        }
        stale
    }
}

/// Tells whether a CMake project below the project's own folder goes without presets. A link may lead to the file of
/// another folder, whose paths start from there.
fn is_closed(project: &Project, folder: &Path) -> bool {
    folder != project.dir
        && (folder.join(presets::FILE).observed().is_symlink() || files::refuses_new_files(folder))
}
