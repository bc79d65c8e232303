//! Writes a kit into its project, and records the project in the store.

use std::collections::BTreeMap;

use super::Installer;
use crate::error::Result;
use crate::kit::{self, Kit, Local, Output, presets};
use crate::model::{Digest, Name};
use crate::plan::Lock;
use crate::project::Project;
use crate::store::Uses;

impl Installer {
    /// The files in `.kitpin/` and the presets that are not yet as an installed kit wants them.
    pub fn stale_kit_files(
        &self,
        project: &Project,
        lock: &Lock,
        kit: &Kit,
    ) -> Result<Vec<Output>> {
        let folder = project.kit_folder(&kit.plan.kit);
        let mut outputs = kit::folder::outputs(&kit.facts(), &folder)?;
        outputs.push(kit.local_file(&folder)?);
        outputs.retain(Output::is_stale);
        if !project.landmark().exists() {
            outputs.insert(0, Output::Write(project.landmark(), "*\n".into()));
        }
        // These follow the kit, but alone they are no reason to write to a project that may be read-only.
        let writable = !outputs.is_empty()
            || project
                .dir
                .metadata()
                .is_ok_and(|found| !found.permissions().readonly());
        if !outputs.is_empty() {
            outputs.extend(Some(kit::folder::program_note(&folder)).filter(Output::is_stale));
        }
        if writable && project.wants_presets() {
            match presets::merged(
                &kit.plan,
                &project.dir,
                &lock.kits.keys().collect::<Vec<_>>(),
            ) {
                Ok(changed) => outputs.extend(changed),
                Err(error) => self.report.warn(&format!(
                    "{error}; `presets = false` in `kitpin.toml` ends this warning"
                )),
            }
        }
        Ok(outputs)
    }

    /// Saves the files. Where the store is writable, its lock keeps two commands in one project apart.
    pub fn save(&self, project: &Project, outputs: &[Output]) -> Result<()> {
        if outputs.is_empty() {
            return Ok(());
        }
        let name = format!(
            "project-{}",
            Digest::sha256(project.dir.as_os_str().as_encoded_bytes()).short(16)
        );
        let lock = self
            .store
            .root()
            .exists()
            .then(|| {
                self.store
                    .lock(&name, "write this project's files", &*self.report)
                    .ok()
            })
            .flatten();
        if lock.is_some() {
            project.sweep()?;
        }
        crate::report::check_interrupt()?;
        project.save(outputs)
    }

    /// Adds the kit's needs to the project's root, keeping the old ones while the install may still fail.
    /// The caller holds `Store::begin_work`.
    pub fn reserve(&self, project: &Project, kit: &Kit) -> Result<()> {
        let (mut kits, new) = (self.store.recorded(project.path()), kit.uses());
        let uses = kits.entry(kit.plan.kit.clone()).or_default();
        uses.prefixes.extend(new.prefixes);
        uses.archives.extend(new.archives);
        self.store
            .record(project.path(), &project.landmark(), kits, &*self.report)
    }

    /// Whether `gc` would keep all that the kit uses.
    pub fn is_recorded(&self, project: &Project, kit: &Kit) -> bool {
        self.store.recorded(project.path()).get(&kit.plan.kit) == Some(&kit.uses())
    }

    /// Makes the root say exactly what the project uses. It writes nothing if it does, or if the store is read-only.
    pub fn record(&self, project: &Project, lock: &Lock, kit: Option<&Kit>) {
        let old = self.store.recorded(project.path());
        let mut new: BTreeMap<Name, Uses> = old
            .clone()
            .into_iter()
            .filter(|(name, _)| lock.kits.contains_key(name))
            .collect();
        new.extend(kit.map(|kit| (kit.plan.kit.clone(), kit.uses())));
        // A moved project brings its other kits along.
        let installed = |name: &Name| {
            let local = Local::read(&project.kit_folder(name))
                .ok()
                .filter(|local| !local.prefixes.is_empty())?;
            crate::install::locate(
                lock.plan(name, crate::host::platform().ok()?).ok()?,
                local,
                &self.store,
            )
            .ok()
        };
        let others: Vec<Kit> = lock
            .kits
            .keys()
            .filter(|name| !new.contains_key(*name))
            .filter_map(installed)
            .collect();
        new.extend(
            others
                .iter()
                .map(|other| (other.plan.kit.clone(), other.uses())),
        );
        if (new != old || self.store.lacks_anchor(project.path(), &project.landmark()))
            && self.store.is_writable()
        {
            let recorded = self.store.begin_work(&*self.report).and_then(|_lock| {
                self.store
                    .record(project.path(), &project.landmark(), new, &*self.report)
            });
            if let Err(error) = recorded {
                self.report
                    .detail(&format!("the project is not recorded for `gc`: {error}"));
            }
        }
    }
}
