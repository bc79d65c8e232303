//! Records in the store what a project uses, so that `gc` keeps it.

use std::collections::BTreeMap;

use super::installer::Installer;
use crate::error::Result;
use crate::kit::Kit;
use crate::model::Name;
use crate::plan::Lock;
use crate::project::{Project, read_lock};
use crate::store::Uses;

impl Installer {
    /// Adds what the kit uses to the project's root, keeping the old entries while the install may still fail.
    /// The caller holds `Store::begin_work`.
    pub(super) fn reserve(&self, project: &Project, kit: &Kit) -> Result<()> {
        self.store
            .change_root(project.path(), &project.landmark(), &*self.report, |kits| {
                let (uses, new) = (kits.entry(kit.plan.kit.clone()).or_default(), kit.uses());
                uses.prefixes.extend(new.prefixes);
                uses.archives.extend(new.archives);
            })
    }

    /// Whether `gc` would keep all that the kit uses.
    pub(super) fn is_recorded(&self, project: &Project, kit: &Kit) -> bool {
        self.store.recorded(project.path()).get(&kit.plan.kit) == Some(&kit.uses())
    }

    /// Makes the root say exactly what the project uses. It writes nothing if it does, or if the store is read-only.
    pub fn record(&self, project: &Project, lock: &Lock, kit: Option<&Kit>) {
        let old = self.store.recorded(project.path());
        let mut new = old.clone();
        self.bring_up_to_date(&mut new, project, lock, kit);
        let is_right = new == old && !self.store.lacks_anchor(project.path(), &project.landmark());
        if is_right || !self.store.is_writable() {
            return;
        }
        if let Err(error) = self.rewrite_root(project, lock, kit) {
            self.report
                .detail(&format!("the project is not recorded for `gc`: {error}"));
        }
    }

    fn rewrite_root(&self, project: &Project, lock: &Lock, kit: Option<&Kit>) -> Result<()> {
        let _work = self.store.begin_work(&*self.report)?;
        self.store
            .change_root(project.path(), &project.landmark(), &*self.report, |kits| {
                // Another kitpin may have added a kit since this one read the lock.
                let on_disk = read_lock(&project.dir).unwrap_or_default();
                self.bring_up_to_date(kits, project, on_disk.as_ref().unwrap_or(lock), kit);
            })
    }

    fn bring_up_to_date(
        &self,
        kits: &mut BTreeMap<Name, Uses>,
        project: &Project,
        lock: &Lock,
        kit: Option<&Kit>,
    ) {
        kits.retain(|name, _| lock.kits.contains_key(name));
        if let Some(kit) = kit {
            kits.insert(kit.plan.kit.clone(), kit.uses());
        }
        // A moved project brings its other kits along.
        for name in lock.kits.keys() {
            if !kits.contains_key(name)
                && project.kit_folder(name).exists()
                && let Ok(other) = self.kit_in(project, lock, name)
                && !other.local.prefixes.is_empty()
            {
                kits.insert(name.clone(), other.uses());
            }
        }
    }
}
