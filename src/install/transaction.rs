//! Only a transaction changes a project. Its edit is worked out in memory, and saved when all else has succeeded.

use std::path::Path;
use std::rc::Rc;

use super::current::out_of_step;
use super::edit::Edit;
use super::execute::{BuildOutcomes, execute};
use super::first_downloads::{download_and_hash, name_trusted};
use super::installer::Installer;
use super::kit_files::StaleFiles;
use super::library_uses::{name_further_tools, read_sources, read_working_copies};
use super::locate::locate;
use super::other_kits::{name_missed_edits, name_stale_kits, stale_kits};
use super::plan::InstallPlan;
use super::roots::{is_recorded, record_or_warn};
use super::usable_paths::{check_paths, check_store_for};
use crate::error::{Error, Kind, Result};
use crate::host::{Observed, files};
use crate::kit::integration::{hip_targets, msvc};
use crate::kit::{Kit, Local, Output, TOOLCHAIN_FILE, presets, written};
use crate::model::{Name, Recipe, Role};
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
    /// The edit has been applied to this project.
    pub project: Project,
    /// This is the new lock. The project holds the old one.
    pub lock: Lock,
}

pub struct Installed {
    /// Every member of this kit is ready.
    pub kit: Kit,
    /// This is false if the kit's folder and the presets were right already.
    pub was_written: bool,
    pub builds: BuildOutcomes,
    /// This is what was done in place of the plan, if archives had to be hashed or libraries read first.
    pub revised_plan: Option<InstallPlan>,
}

/// Says what becomes of the kit's folder.
enum KitFiles<'k> {
    Leave,
    Write(&'k Kit),
    /// The toolchain file goes, because it would name packages that the project no longer has.
    RemoveToolchain,
    /// The folder goes with its presets, since the kit itself has gone.
    Remove,
}

/// Holds the files that differ from what is on disk.
#[derive(Default)]
struct Changes {
    of_project: Vec<Output>,
    of_kit: StaleFiles,
}

impl<'a> Transaction<'a> {
    /// Applies the edit and locks it in memory. Nothing of the project is written yet, and no archive is downloaded.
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
        let old_kits = project.lock.as_ref().map(|old| &old.kits);
        for name in lock.kits.keys() {
            if !old_kits.is_some_and(|old| old.contains_key(name)) {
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

    /// Lists what differs in the new lock, one line each.
    pub fn lock_changes(&self) -> Vec<String> {
        let old = self.project.lock.as_ref();
        old.unwrap_or(&Lock::EMPTY).changes(&self.lock)
    }

    /// Returns the kit of the new lock, with a fresh look at the machine. What CMake could not carry is refused here.
    pub fn kit(&self) -> Result<Kit> {
        let store = self.installer.store.root();
        check_paths(store, &self.project.dir, &self.edit.folders)?;
        let plan = self
            .project
            .plan(&self.lock, self.kit, self.installer.host)?;
        check_store_for(store, &plan)?;
        let local = Local::read(&self.project.kit_folder(self.kit))?;
        let local = local
            .probe(&plan, &self.edit.folders)
            .map_err(|error| self.project.locate(error.in_kit(self.kit)))?;
        let kit = self.locate(plan, local)?;
        kit.check_values()?;
        Ok(kit)
    }

    /// Works out what installing the kit of the new lock takes.
    pub fn plan(&self) -> Result<InstallPlan> {
        InstallPlan::new(self.installer, self.kit()?, Vec::new())
    }

    /// Saves the lock alone.
    pub fn save_lock(&mut self) -> Result<()> {
        self.complete_lock()?;
        if self.changes(KitFiles::Leave)?.is_empty() && !self.project.has_pending_files() {
            return Ok(());
        }
        let _project_lock = lock_project(self.installer, &self.project)?;
        self.reapply_if_changed()?;
        self.save(self.changes(KitFiles::Leave)?)?;
        name_missed_edits(self.installer, &self.project);
        Ok(())
    }

    /// Carries out the plan, then saves the project with the kit's files.
    pub fn install(&mut self, plan: &InstallPlan) -> Result<Installed> {
        self.installer.store.sweep(&*self.installer.report)?;
        let hashed = self.hash_first_downloads()?;
        let mut kit = if hashed.is_empty() {
            plan.kit.clone()
        } else {
            self.kit()?
        };
        let mut unread =
            self.unread_libraries(Vec::from_iter(kit.unready().map(|own| &own.recipe)));
        // An edit may have given a library in a folder another build system.
        let edited = plan.additions().map(|(member, _)| &member.recipe.name);
        unread.extend(self.folders_to_read_again(&Vec::from_iter(edited)));
        for library in &unread {
            read_sources(self.installer, &self.project, library, &self.upstream)
                .inspect_err(|error| self.forget_first_downloads(&hashed, error))?;
        }
        if !unread.is_empty() {
            self.begin_again(self.project.reloaded()?)?;
        }
        let has_read_copies =
            read_working_copies(self.installer, &mut self.project, plan, self.edit)?;
        let mut revised_plan = None;
        if !hashed.is_empty() || !unread.is_empty() || has_read_copies {
            kit = self.kit()?;
            let revised = plan.with_tools_of(self.installer, kit.clone())?;
            name_further_tools(self.installer, plan, &revised);
            revised_plan = Some(revised);
        }
        let is_edited = plan.has_additions() && kit.live().next().is_some();
        let work = self.keep_gc_out(&kit, is_edited)?;
        if work.is_some() {
            // Until now, `gc` was free to take a prefix that no project had on record.
            kit = self.locate(kit.plan, kit.local)?;
        }
        let mut builds = BuildOutcomes::new();
        if !kit.is_ready() || is_edited {
            let plan = plan.updated(self.installer, kit)?;
            builds = execute(self.installer, &self.project, &plan)
                .inspect_err(|error| self.forget_first_downloads(&hashed, error))?;
            kit = self.locate(plan.kit.plan, plan.kit.local)?;
        }
        for member in kit.stored() {
            self.installer.store.protect(&member.path);
        }

        kit.take_proxy(&self.installer.store)?;
        // A kit without its toolchain file is written in any case, so it is compared only once, under the lock.
        let is_new = !self
            .project
            .kit_folder(self.kit)
            .join(TOOLCHAIN_FILE)
            .observed()
            .exists();
        let (mut changes, mut project_lock) = (Changes::default(), None);
        if !is_new {
            changes = self.changes(KitFiles::Write(&kit))?;
        }
        if is_new || !changes.is_empty() || self.project.has_pending_files() {
            if let Some(rocm) = kit.holder(Role::Hip) {
                hip_targets::check(rocm, kit.plan.settings.gpus(), &*self.installer.report)?;
            }
            project_lock = lock_project(self.installer, &self.project)?;
            if self.reapply_if_changed()? {
                kit = self.kit()?;
                if !kit.is_ready() {
                    return Err(Project::changed_meanwhile());
                }
                kit.take_proxy(&self.installer.store)?;
            }
            changes = self.changes(KitFiles::Write(&kit))?;
        }
        let was_written = !changes.of_kit.outputs.is_empty();
        self.save(changes)?;
        self.finish(Some(&kit));
        drop((project_lock, work));
        Ok(Installed {
            kit,
            was_written,
            builds,
            revised_plan,
        })
    }

    /// Saves the project, and installs only what other prefixes have all the files for. Returns true if the kit is then
    /// complete, so that its toolchain files could be written.
    pub fn save_without_downloading(&mut self) -> Result<bool> {
        self.complete_lock()?;
        let has_sysroot =
            |kit: &Kit| msvc::check_present(&kit.plan, kit.local.sysroot.as_ref()).is_ok();
        if let Ok(kit) = self.kit()
            && !kit.is_ready()
            && has_sysroot(&kit)
            && kit.plan.folders.values().all(|folder| folder.path.is_dir())
        {
            let plan = InstallPlan::new(self.installer, kit, Vec::new())?;
            if plan.needs_only_installed_files() {
                return self.install(&plan).map(|_| true);
            }
        }
        let _project_lock = lock_project(self.installer, &self.project)?;
        self.reapply_if_changed()?;
        let mut kit = self
            .kit()
            .ok()
            .filter(|kit| kit.is_ready() && has_sysroot(kit));
        if let Some(kit) = &mut kit {
            kit.take_proxy(&self.installer.store)?;
        }
        let files = kit
            .as_ref()
            .map_or(KitFiles::RemoveToolchain, KitFiles::Write);
        self.save(self.changes(files)?)?;
        self.finish(kit.as_ref());
        Ok(kit.is_some())
    }

    /// Saves the project without the kit, and takes its folder and presets away.
    pub fn save_without_kit(&mut self) -> Result<()> {
        self.complete_lock()?;
        let _project_lock = lock_project(self.installer, &self.project)?;
        self.reapply_if_changed()?;
        self.save(self.changes(KitFiles::Remove)?)?;
        self.finish(None);
        Ok(())
    }

    /// Gives a lock that is saved without an install all that only a download can. A library whose digest is stated can be
    /// locked without its archive, and then counts as using everything.
    pub fn complete_lock(&mut self) -> Result<()> {
        self.hash_first_downloads()?;
        let mut unread = self.unread_libraries(Vec::new());
        let names = self.lock.recipes.values().map(|recipe| &recipe.name);
        unread.extend(self.folders_to_read_again(&Vec::from_iter(names)));
        for library in &unread {
            match read_sources(self.installer, &self.project, library, &self.upstream) {
                Err(error) if error.kind() == Kind::Failure && library.folder().is_none() => self.installer.report.note(&format!(
                    "the sources of {library} could not be read, so kitpin assumes that it uses all of the kit until \
                     `kitpin update {}` reads them: {}",
                    library.name,
                    error.on_one_line()
                )),
                outcome => outcome?,
            }
        }
        if unread.is_empty() {
            return Ok(());
        }
        self.begin_again(self.project.reloaded()?)
    }

    /// Lists the libraries whose sources are to be read now. One that an older lock has is left alone, since reading it
    /// changes its key, unless it is being updated, or is among `to_build` while the lock changes anyway.
    fn unread_libraries(&self, mut to_build: Vec<&Recipe>) -> Vec<Recipe> {
        let empty = Lock::EMPTY;
        let old = self.project.lock.as_ref().unwrap_or(&empty);
        if *old == self.lock {
            to_build.clear();
        }
        let is_due = |recipe: &&Recipe| {
            self.edit.update.packages.includes(&recipe.name)
                || to_build.contains(recipe)
                || !old.recipes.values().any(|own| own.is_same_build(recipe))
        };
        let recipes = self.lock.recipes.values();
        let unread = recipes.filter(|recipe| recipe.has_unread_sources() && !self.edit.locked);
        unread.filter(is_due).cloned().collect()
    }

    /// Lists those of these libraries that have a `path` at which there is a folder.
    fn folders_to_read_again(&self, names: &[&Name]) -> Vec<Recipe> {
        let is_due = |recipe: &&Recipe| {
            let folder = recipe
                .folder()
                .map(|path| path.in_project(&self.project.dir));
            folder.is_some_and(|folder| folder.is_dir())
                && names.contains(&&recipe.name)
                && !recipe.has_unread_sources()
                && !self.edit.locked
        };
        self.lock.recipes.values().filter(is_due).cloned().collect()
    }

    /// Gives the lock the digests that only a download can, and returns those addresses. It takes a second round if an
    /// archive from GitHub turns out to lack submodules.
    fn hash_first_downloads(&mut self) -> Result<Vec<String>> {
        let (mut hashed, mut changed) = (Vec::new(), Vec::new());
        while let unhashed @ [_, ..] = &self.lock.unhashed()[..] {
            let pending = Vec::from_iter(unhashed.iter().filter_map(|own| own.pending_address()));
            if pending.iter().all(|address| hashed.contains(address)) {
                return Err(Project::changed_meanwhile());
            }
            hashed.extend(pending);
            changed.extend(download_and_hash(self.installer, unhashed, &self.upstream)?);
            let (project, upstream) = (self.project.reloaded()?, self.upstream.clone());
            *self = Self::begin_with(self.installer, project, self.kit, self.edit, upstream)?;
        }
        name_trusted(self.installer, &self.lock, &hashed, &changed);
        Ok(hashed)
    }

    /// Bytes that could not be installed may have come damaged, so the next try downloads them again.
    fn forget_first_downloads(&self, addresses: &[String], error: &Error) {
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

    /// Takes the lock that keeps `gc` away, unless everything is installed and on record, or the store is read-only.
    fn keep_gc_out(&self, kit: &Kit, is_edited: bool) -> Result<Option<store::Lock>> {
        let Installer { store, report, .. } = self.installer;
        if !kit.is_ready() || is_edited {
            return store.begin_work(&**report).map(Some);
        }
        if is_recorded(self.installer, &self.project, kit) || !store.is_writable() {
            return Ok(None);
        }
        Ok(store.begin_work(&**report).ok())
    }

    /// If someone has changed the project's files meanwhile, makes the edit again on their version and returns true.
    fn reapply_if_changed(&mut self) -> Result<bool> {
        let Some(project) = self.project.reloaded_if_changed()? else {
            return Ok(false);
        };
        self.begin_again(project)?;
        Ok(true)
    }

    fn changes(&self, kit_files: KitFiles) -> Result<Changes> {
        let (project, lock) = (&self.project, &self.lock);
        let mut of_project = project.outputs(lock)?;
        // The build folders of other kits watch no file that `develop` changes, and would go on with the old sources.
        for name in self.other_kits_to_develop() {
            of_project.push(Output::Remove(
                project.kit_folder(name).join(TOOLCHAIN_FILE),
            ));
        }
        let of_kit = match kit_files {
            KitFiles::Leave => StaleFiles::default(),
            KitFiles::Write(kit) => StaleFiles::of(project, lock, kit)?,
            KitFiles::Remove => StaleFiles::of_removed(project, lock, self.kit)?,
            KitFiles::RemoveToolchain => {
                let toolchain = project.kit_folder(self.kit).join(TOOLCHAIN_FILE);
                StaleFiles {
                    outputs: vec![Output::Remove(toolchain)],
                    ..StaleFiles::default()
                }
            }
        };
        Ok(Changes { of_project, of_kit })
    }

    fn save(&self, changes: Changes) -> Result<()> {
        for error in &changes.of_kit.presets_errors {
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
        let paths = outputs.iter().map(Output::path);
        let files = paths.filter(|path| path.ends_with(presets::FILE));
        if (files.filter_map(Path::parent)).any(presets::is_unknown_to_git) {
            self.installer.report.note(&format!(
                "add `{}` to `.gitignore`: everyone's `kitpin install` writes their own",
                presets::FILE
            ));
        }
        Ok(())
    }

    fn finish(&self, kit: Option<&Kit>) {
        record_or_warn(self.installer, &self.project, &self.lock, kit);
        name_missed_edits(self.installer, &self.project);
        if self.project.lock.as_ref() != Some(&self.lock) && !self.edit.installs_all_kits {
            name_stale_kits(self.installer, &self.project, &self.lock, self.kit);
        }
    }

    /// Lists the other installed kits in which the edit gives a library other sources.
    pub fn other_kits_to_develop(&self) -> Vec<&Name> {
        let Some((library, _)) = &self.edit.develop else {
            return Vec::new();
        };
        let mut kits = stale_kits(self.installer, &self.project, &self.lock, self.kit);
        kits.retain(|name| self.lock.has(name, library));
        kits
    }
}

/// Saves files that the lock does not depend on, or an edit that is locked later.
pub fn save_alone(installer: &Installer, project: &Project, outputs: &[Output]) -> Result<()> {
    let _project_lock = lock_project(installer, project)?;
    if outputs.is_empty() {
        return Ok(());
    }
    project.save(outputs, installer.store.flush)
}

/// Where the store is writable, its lock keeps two commands in one project apart.
fn lock_project(installer: &Installer, project: &Project) -> Result<Option<store::Lock>> {
    let Installer { store, report, .. } = installer;
    let take = || store.lock_project(&project.dir, &**report);
    let Some(Ok(project_lock)) = store.is_writable().then(take) else {
        return Ok(None);
    };
    project.sweep()?;
    Ok(Some(project_lock))
}

impl Changes {
    fn is_empty(&self) -> bool {
        self.of_project.is_empty() && self.of_kit.outputs.is_empty()
    }
}
