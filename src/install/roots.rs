//! Records in the store what a project uses, so that `gc` keeps it.

use std::collections::BTreeMap;

use super::installer::Installer;
use crate::error::{Kind, Result};
use crate::host::Observed;
use crate::kit::Kit;
use crate::model::Name;
use crate::plan::Lock;
use crate::project::{Project, read_lock};
use crate::store::Uses;

/// Adds what the kit uses to the project's root while `install` runs, so that `gc` keeps what a killed run has
/// fetched. The caller holds `Store::begin_work`.
pub(super) fn reserving(
    installer: &Installer,
    project: &Project,
    kit: &Kit,
    install: impl FnOnce() -> Result<()>,
) -> Result<()> {
    if is_recorded(installer, project, kit) {
        return install();
    }
    let (file, gitignore, name) = (project.path(), project.gitignore_path(), &kit.plan.kit);
    let mut before = None;
    installer
        .store
        .change_root(file, &gitignore, &*installer.report, |kits| {
            before = kits.get(name).cloned();
            let (uses, new) = (kits.entry(name.clone()).or_default(), kit.uses());
            uses.prefixes.extend(new.prefixes);
            uses.archives.extend(new.archives);
        })?;
    install().inspect_err(|_| {
        // The first failure is the one to report.
        let _ = installer
            .store
            .change_root(file, &gitignore, &*installer.report, |kits| {
                kits.remove(name);
                kits.extend(before.map(|uses| (name.clone(), uses)));
            });
    })
}

/// Tells whether `gc` would keep all that the kit uses.
pub(super) fn is_recorded(installer: &Installer, project: &Project, kit: &Kit) -> bool {
    installer.store.recorded(project.path()).get(&kit.plan.kit) == Some(&kit.uses())
}

/// Makes the root say exactly what the project uses. It writes nothing if it does, or if the store is read-only.
pub fn record(
    installer: &Installer,
    project: &Project,
    lock: &Lock,
    kit: Option<&Kit>,
) -> Result<()> {
    let old = installer.store.recorded(project.path());
    let mut new = old.clone();
    bring_up_to_date(installer, &mut new, project, lock, kit);
    let is_right = new == old
        && !installer
            .store
            .lacks_anchor(project.path(), &project.gitignore_path());
    if is_right || !installer.store.is_writable() {
        return Ok(());
    }
    rewrite_root(installer, project, lock, kit)
}

/// A failure is only a warning, since the project works without its record.
pub fn record_or_warn(installer: &Installer, project: &Project, lock: &Lock, kit: Option<&Kit>) {
    let Err(error) = record(installer, project, lock, kit) else {
        return;
    };
    let words = if error.kind() == Kind::DiskFull {
        "the store's disk is too full to record what this project uses, so `gc` goes by the old record; free a \
             little space, and run `kitpin gc` here"
    } else {
        "the store cannot record what this project uses, so its owner's `gc` may remove these packages; ask for the \
         right to write to the store's folders `roots` and `locks`, or have the owner keep a project with the same lock"
    };
    installer
        .report
        .warn(&format!("{words}: {}", error.details().message));
}

fn rewrite_root(
    installer: &Installer,
    project: &Project,
    lock: &Lock,
    kit: Option<&Kit>,
) -> Result<()> {
    let _work = installer.store.begin_work(&*installer.report)?;
    installer.store.change_root(
        project.path(),
        &project.gitignore_path(),
        &*installer.report,
        |kits| {
            // Another kitpin may have added a kit since this one read the lock.
            let on_disk = read_lock(&project.dir).unwrap_or_default();
            bring_up_to_date(
                installer,
                kits,
                project,
                on_disk.as_ref().unwrap_or(lock),
                kit,
            );
        },
    )
}

fn bring_up_to_date(
    installer: &Installer,
    kits: &mut BTreeMap<Name, Uses>,
    project: &Project,
    lock: &Lock,
    kit: Option<&Kit>,
) {
    kits.retain(|name, _| lock.kits.contains_key(name));
    if let Some(kit) = kit {
        kits.insert(kit.plan.kit.clone(), kit.uses());
    }
    // A moved project brings its other kits along. With no kit in hand, a record that is behind is updated too.
    for name in lock.kits.keys() {
        let (folder, is_new) = (project.kit_folder(name), !kits.contains_key(name));
        if (is_new || kit.is_none())
            && folder.observed().exists()
            && let Ok(other) = installer.kit_in(project, lock, name)
            && (is_new && !other.local.prefixes.is_empty()
                || other.check_installed(&folder).is_ok())
        {
            kits.insert(name.clone(), other.uses());
        }
    }
}
