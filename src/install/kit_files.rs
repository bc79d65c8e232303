//! Works out which of a kit's files differ from what they should hold.

use crate::error::{Error, Result};
use crate::host::files;
use crate::kit::{self, Kit, Output, presets, written};
use crate::model::Name;
use crate::plan::Lock;
use crate::project::Project;

#[derive(Default)]
pub struct StaleFiles {
    pub outputs: Vec<Output>,
    /// This says why the presets are left as they are.
    pub presets_error: Option<Error>,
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
            presets_error: None,
        };
        if is_writable && project.wants_presets() {
            let kits = Vec::from_iter(lock.kits.keys());
            stale.add_presets(presets::merged(&kit.plan, &project.dir, &kits));
        }
        Ok(stale)
    }

    /// Finds all that is left of a named kit that the lock no longer has.
    pub fn of_removed(project: &Project, lock: &Lock, kit: &Name) -> Result<Self> {
        let mut stale = Self::default();
        if project.wants_presets() {
            let kits = Vec::from_iter(lock.kits.keys());
            stale.add_presets(presets::pruned(&project.dir, &kits));
        }
        stale
            .outputs
            .extend(written::removal(&project.kit_folder(kit))?);
        Ok(stale)
    }

    fn add_presets(&mut self, changed: Result<Option<Output>>) {
        match changed {
            Ok(changed) => self.outputs.extend(changed),
            Err(error) => self.presets_error = Some(error),
        }
    }
}
