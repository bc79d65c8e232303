//! The one place that changes a project. An edit is worked out in memory, and saved only when all else has succeeded.

use std::rc::Rc;

use super::current::out_of_step;
use super::edit::Edit;
use super::installer::Installer;
use super::kit_files::StaleFiles;
use super::locate::locate;
use crate::error::{Error, Kind, Result};
use crate::host::files::{self, real_path};
use crate::kit::integration::{hip_targets, msvc};
use crate::kit::{Kit, Local, Output, PathUse, TOOLCHAIN_FILE, check_path, presets, written};
use crate::model::{Name, Role};
use crate::plan::{Lock, Plan, WithUpstream};
use crate::project::Project;
use crate::report::check_interrupt;
use crate::store;
use crate::upstream::Upstream;

pub struct Transaction<'a> {
    installer: &'a Installer,
    kit: &'a Name,
    edit: &'a Edit,
    upstream: Rc<Upstream>,
    /// With the edit applied.
    pub project: Project,
    /// The new one. The project holds the old.
    pub lock: Lock,
}

pub struct Installed {
    /// With every member ready.
    pub kit: Kit,
    /// False if the kit's folder and the presets were right already.
    pub was_written: bool,
}

/// What becomes of the kit's folder.
enum KitFiles<'k> {
    Leave,
    Write(&'k Kit),
    /// It would name packages that the project no longer has.
    RemoveToolchain,
    /// With its presets, since the kit itself has gone.
    Remove,
}

/// The files that differ from what is on disk.
#[derive(Default)]
struct Changes {
    of_project: Vec<Output>,
    of_kit: StaleFiles,
}

impl<'a> Transaction<'a> {
    /// Nothing of the project is written yet, and no archive is downloaded.
    pub fn begin(
        installer: &'a Installer,
        project: Project,
        kit: &'a Name,
        edit: &'a Edit,
    ) -> Result<Self> {
        let upstream = Rc::new(installer.upstream(Some(&project))?);
        Self::begin_with(installer, project, kit, edit, upstream)
    }

    fn begin_with(
        installer: &'a Installer,
        mut project: Project,
        kit: &'a Name,
        edit: &'a Edit,
        upstream: Rc<Upstream>,
    ) -> Result<Self> {
        let (catalog, host) = (installer.catalog(Some(&project)), installer.host);
        let lock = if edit.locked {
            edit.apply(&mut project, kit, &catalog, host)?
        } else {
            edit.apply(&mut project, kit, &WithUpstream(&catalog, &upstream), host)?
        };
        for name in lock.kits.keys() {
            if !project
                .lock
                .as_ref()
                .is_some_and(|old| old.kits.contains_key(name))
            {
                written::check_kit_name(name).map_err(|error| project.locate(error))?;
            }
        }
        if edit.locked && project.lock.as_ref() != Some(&lock) {
            return Err(out_of_step(project.lock.as_ref(), &lock)
                .hint("`--locked` forbids that; run `kitpin lock`, and commit the result"));
        }
        // A lock that cannot be saved is refused before anything is downloaded or built.
        project.changed_lock_text(&lock)?;
        Ok(Self {
            installer,
            kit,
            edit,
            upstream,
            project,
            lock,
        })
    }

    /// What differs in the new lock, one line each.
    pub fn lock_changes(&self) -> Vec<String> {
        self.project
            .lock
            .as_ref()
            .unwrap_or(&Lock::EMPTY)
            .changes(&self.lock)
    }

    /// The kit of the new lock, with a fresh look at the machine. What CMake could not carry is refused here.
    pub fn kit(&self) -> Result<Kit> {
        self.check_paths()?;
        let plan = self.lock.plan(self.kit, self.installer.host)?;
        self.check_store_for(&plan)?;
        let local = Local::read(&self.project.kit_folder(self.kit))?;
        let local = local
            .probe(&plan, &self.edit.folders)
            .map_err(|error| self.project.locate(error.in_kit(self.kit)))?;
        let kit = self.locate(plan, local)?;
        kit.check_values()?;
        Ok(kit)
    }

    /// Saves the lock alone.
    pub fn save_lock(&mut self) -> Result<()> {
        self.hash_first_downloads()?;
        if self.changes(KitFiles::Leave)?.is_empty() && !self.project.has_remains() {
            return Ok(());
        }
        let _turn = wait_for_turn(self.installer, &self.project)?;
        self.catch_up()?;
        self.save(self.changes(KitFiles::Leave)?)
    }

    /// Installs what `kit` lacks, then saves the project with the kit's files.
    pub fn install(&mut self, mut kit: Kit) -> Result<Installed> {
        self.installer.store.sweep(&*self.installer.report)?;
        let hashed = self.hash_first_downloads()?;
        if !hashed.is_empty() {
            kit = self.kit()?;
        }
        let work = self.keep_gc_out(&kit)?;
        if work.is_some() {
            // Until now, `gc` was free to take a prefix that no project had on record.
            kit = self.locate(kit.plan, kit.local)?;
        }
        if !kit.is_ready() {
            let outcome = self.installer.install(&self.project, &kit, &[]);
            outcome.inspect_err(|error| self.distrust(&hashed, error))?;
            kit = self.locate(kit.plan, kit.local)?;
        }
        for member in kit.stored() {
            self.installer.store.protect(&member.path);
        }

        let mut changes = self.changes(KitFiles::Write(&kit))?;
        let mut turn = None;
        if !changes.is_empty() || self.project.has_remains() {
            if let Some(rocm) = kit.holder(Role::Hip) {
                hip_targets::check(rocm, kit.plan.settings.gpus(), &*self.installer.report)?;
            }
            turn = wait_for_turn(self.installer, &self.project)?;
            if self.catch_up()? {
                kit = self.kit()?;
                if !kit.is_ready() {
                    return Err(Project::changed_meanwhile());
                }
            }
            changes = self.changes(KitFiles::Write(&kit))?;
        }
        let was_written = !changes.of_kit.outputs.is_empty();
        self.save(changes)?;
        self.finish(Some(&kit));
        drop((turn, work));
        Ok(Installed { kit, was_written })
    }

    /// Saves the project, and installs only what other prefixes have all the files for. True if the kit is whole then,
    /// so that its files could follow.
    pub fn save_without_downloading(&mut self) -> Result<bool> {
        self.hash_first_downloads()?;
        if let Ok(kit) = self.kit()
            && self.can_inherit_all(&kit)?
        {
            return self.install(kit).map(|_| true);
        }
        let _turn = wait_for_turn(self.installer, &self.project)?;
        self.catch_up()?;
        let is_whole = |kit: &Kit| {
            kit.is_ready() && msvc::check_present(&kit.plan, kit.local.sysroot.as_ref()).is_ok()
        };
        let kit = self.kit().ok().filter(is_whole);
        self.save(
            self.changes(
                kit.as_ref()
                    .map_or(KitFiles::RemoveToolchain, KitFiles::Write),
            )?,
        )?;
        self.finish(kit.as_ref());
        Ok(kit.is_some())
    }

    /// Saves the project without the kit, and takes its folder and presets away.
    pub fn save_without_kit(&mut self) -> Result<()> {
        self.hash_first_downloads()?;
        let _turn = wait_for_turn(self.installer, &self.project)?;
        self.catch_up()?;
        self.save(self.changes(KitFiles::Remove)?)?;
        self.finish(None);
        Ok(())
    }

    /// False if nothing is missing.
    fn can_inherit_all(&self, kit: &Kit) -> Result<bool> {
        let missing = Vec::from_iter(kit.unready());
        let artifacts: usize = missing.iter().map(|own| own.recipe.artifact.len()).sum();
        Ok(artifacts > 0
            && msvc::check_present(&kit.plan, kit.local.sysroot.as_ref()).is_ok()
            && self.installer.cost(&self.project, kit, &missing)?.inherited == artifacts)
    }

    /// Gives the lock the digests that only a download can, and returns those addresses.
    fn hash_first_downloads(&mut self) -> Result<Vec<String>> {
        let unhashed = self.lock.unhashed();
        let mut addresses = Vec::new();
        for artifact in &unhashed {
            addresses.extend(artifact.first_download().map(str::to_owned));
        }
        if !addresses.is_empty() {
            self.installer.hash(&unhashed, &self.upstream)?;
            self.begin_again(self.project.reloaded()?)?;
        }
        Ok(addresses)
    }

    /// Bytes that could not be installed may have come damaged, so the next try downloads them again.
    fn distrust(&self, addresses: &[String], error: &Error) {
        if error.kind() == Kind::Failure {
            for url in addresses {
                let _ = files::remove(&self.installer.store.first_download_record(url));
            }
        }
    }

    fn begin_again(&mut self, project: Project) -> Result<()> {
        let upstream = self.upstream.clone();
        *self = Self::begin_with(self.installer, project, self.kit, self.edit, upstream)?;
        if self.lock.unhashed().is_empty() {
            Ok(())
        } else {
            Err(Project::changed_meanwhile())
        }
    }

    fn locate(&self, plan: Plan, local: Local) -> Result<Kit> {
        locate(plan, local, &self.installer.store)
    }

    fn check_paths(&self) -> Result<()> {
        let store = self.installer.store.root();
        check_path(
            store,
            "the store",
            PathUse::InSearchPaths,
            "set `KITPIN_HOME` to another folder",
        )?;
        check_path(
            &self.project.dir,
            "a project",
            PathUse::InCmake,
            "rename the folder",
        )?;
        let folders = &self.edit.folders;
        for (flag, folder, used) in [
            ("`--winsysroot`", &folders.winsysroot, PathUse::InCmake),
            ("`--rocm-path`", &folders.rocm_path, PathUse::InSearchPaths),
        ] {
            if let Some(folder) = folder {
                check_path(&real_path(folder)?, flag, used, "move that folder")?;
            }
        }
        Ok(())
    }

    /// Other packages work in such a store.
    fn check_store_for(&self, plan: &Plan) -> Result<()> {
        let path = self.installer.store.root().display().to_string();
        let has = |role| plan.roles.holder(role).is_some();
        let has_libraries = has(Role::Hip) || has(Role::Protoc);
        let flaw = if path.contains('[') && has(Role::Cmake) {
            "its path has a bracket (`[`), with which the kit's CMake cannot identify a compiler"
        } else if path.contains(',') && has_libraries && !plan.target().is_windows() {
            "its path has a comma, at which CMake lets the linker split a search path"
        } else {
            return Ok(());
        };
        Err(Error::new(format!("cannot use `{path}` as the store"))
            .cause(flaw)
            .hint("set `KITPIN_HOME` to another folder"))
    }

    /// With all installed and on record, or with a store that is read-only, nothing is locked.
    fn keep_gc_out(&self, kit: &Kit) -> Result<Option<store::Lock>> {
        let Installer { store, report, .. } = self.installer;
        if !kit.is_ready() {
            return store.begin_work(&**report).map(Some);
        }
        if self.installer.is_recorded(&self.project, kit) || !store.is_writable() {
            return Ok(None);
        }
        Ok(store.begin_work(&**report).ok())
    }

    /// If someone has changed the project's files meanwhile, the edit is made again, on theirs. True if it was.
    fn catch_up(&mut self) -> Result<bool> {
        let Some(project) = self.project.reloaded_if_changed()? else {
            return Ok(false);
        };
        self.begin_again(project)?;
        Ok(true)
    }

    fn changes(&self, kit_files: KitFiles) -> Result<Changes> {
        let mut changes = Changes {
            of_project: self.project.outputs(&self.lock)?,
            ..Changes::default()
        };
        match kit_files {
            KitFiles::Leave => {}
            KitFiles::Write(kit) => {
                changes.of_kit = StaleFiles::of(&self.project, &self.lock, kit)?
            }
            KitFiles::Remove => {
                changes.of_kit = StaleFiles::of_removed(&self.project, &self.lock, self.kit)?;
            }
            KitFiles::RemoveToolchain => {
                let toolchain = self.project.kit_folder(self.kit).join(TOOLCHAIN_FILE);
                changes.of_kit.outputs.push(Output::Remove(toolchain));
            }
        }
        Ok(changes)
    }

    fn save(&self, changes: Changes) -> Result<()> {
        if let Some(error) = &changes.of_kit.presets_error {
            self.installer.report.warn(&format!(
                "{error}; `presets = false` in `kitpin.toml` ends this warning"
            ));
        }
        if changes.is_empty() {
            return Ok(());
        }
        check_interrupt()?;
        // The project's own files go first: from them a killed run can be finished.
        let outputs = [changes.of_project, changes.of_kit.outputs].concat();
        self.project.save(&outputs, self.installer.store.flush)?;
        let has_presets = outputs
            .iter()
            .any(|output| output.path().ends_with(presets::FILE));
        if has_presets && presets::is_unknown_to_git(&self.project.dir) {
            self.installer.report.note(&format!(
                "add `{}` to `.gitignore`: everyone's `kitpin install` writes their own",
                presets::FILE
            ));
        }
        Ok(())
    }

    fn finish(&self, kit: Option<&Kit>) {
        self.installer
            .record_or_warn(&self.project, &self.lock, kit);
        if self.project.lock.as_ref() != Some(&self.lock) {
            self.name_stale_kits();
        }
    }

    /// Warns of the other installed kits that a change to shared packages or settings has left behind.
    fn name_stale_kits(&self) {
        for name in self.lock.kits.keys().filter(|name| *name != self.kit) {
            let folder = self.project.kit_folder(name);
            if folder.join(TOOLCHAIN_FILE).exists()
                && let Ok(kit) = self.installer.kit_in(&self.project, &self.lock, name)
                && kit.check_installed(&folder).is_err()
            {
                let flag = kit.plan.kit_flag();
                let warning = format!(
                    "the kit `{name}` has changed too; run `kitpin install{flag}` before you build with it"
                );
                self.installer.report.warn(&warning);
            }
        }
    }
}

/// Saves files that the lock does not depend on, or an edit that is locked later.
pub fn save_alone(installer: &Installer, project: &Project, outputs: &[Output]) -> Result<()> {
    let _turn = wait_for_turn(installer, project)?;
    if outputs.is_empty() {
        return Ok(());
    }
    project.save(outputs, installer.store.flush)
}

/// Where the store is writable, its lock keeps two commands in one project apart.
fn wait_for_turn(installer: &Installer, project: &Project) -> Result<Option<store::Lock>> {
    let Installer { store, report, .. } = installer;
    let take = || store.lock_project(&project.dir, &**report);
    let Some(Ok(turn)) = store.is_writable().then(take) else {
        return Ok(None);
    };
    project.sweep()?;
    Ok(Some(turn))
}

impl Changes {
    fn is_empty(&self) -> bool {
        self.of_project.is_empty() && self.of_kit.outputs.is_empty()
    }
}
