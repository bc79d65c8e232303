//! Works out which of a kit's files differ from what they should hold.

use std::path::Path;

use crate::error::{Error, Result};
use crate::host::files;
use crate::kit::{self, Kit, Output, presets, written};
use crate::model::Name;
use crate::plan::Lock;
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
        kit.check_libraries()?;
        let folder = project.kit_folder(&kit.plan.kit);
        let mut outputs = kit::folder::outputs(&kit.facts(), &folder)?;
        outputs.push(kit.local_file(&folder)?);
        // kitpin 0.1 let a kit have the name of one of the default kit's files. Such a kit keeps its folder.
        for name in lock.kits.keys() {
            outputs.retain(|output| output.path() != project.kit_folder(name));
        }
        let mut outputs = written::still_to_do(outputs, &folder)?;
        if !project.gitignore_path().exists() {
            outputs.insert(0, Output::Write(project.gitignore_path(), "*\n".into()));
        }

        // The presets follow the kit, but alone they are no reason to write to a project that may be read-only.
        let is_writable = !outputs.is_empty() || !files::is_read_only(&project.dir);
        let mut stale = Self {
            outputs,
            presets_errors: Vec::new(),
        };
        if is_writable {
            let kits = Vec::from_iter(lock.kits.keys());
            stale.add_presets(project, |folder| {
                presets::merged(&kit.plan, &project.dir, folder, &kits)
            });
        }
        Ok(stale)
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
            // A link may lead to the file of another folder, whose paths start from there.
            let is_closed =
                || folder.join(presets::FILE).is_symlink() || files::refuses_new_files(&folder);
            match changed(&folder) {
                Ok(Some(_)) if folder != project.dir && is_closed() => {}
                Ok(changed) => self.outputs.extend(changed),
                Err(error) => self.presets_errors.push(error),
            }
        }
    }
}
