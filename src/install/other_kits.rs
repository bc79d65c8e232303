//! Tells what a change to a project means for the kits that the command was not about.

use std::collections::BTreeMap;

use super::installer::Installer;
use crate::error::join;
use crate::host::Observed;
use crate::kit::TOOLCHAIN_FILE;
use crate::model::Name;
use crate::plan::{Lock, kit_flag};
use crate::project::Project;

/// Lists the kits other than `changed` that are installed, but not as the lock now asks.
pub(super) fn stale_kits<'a>(
    installer: &Installer,
    project: &Project,
    lock: &'a Lock,
    changed: &Name,
) -> Vec<&'a Name> {
    let is_stale = |name: &&Name| {
        let folder = project.kit_folder(name);
        *name != changed
            && folder.join(TOOLCHAIN_FILE).observed().exists()
            && (installer.kit_in(project, lock, name))
                .is_ok_and(|kit| kit.check_installed(&folder).is_err())
    };
    lock.kits.keys().filter(is_stale).collect()
}

/// Warns of the other installed kits that a change to shared packages or settings has left behind.
pub(super) fn name_stale_kits(
    installer: &Installer,
    project: &Project,
    lock: &Lock,
    changed: &Name,
) {
    for name in stale_kits(installer, project, lock, changed) {
        let flag = kit_flag(name);
        installer.report.warn(&format!(
            "the kit `{name}` has changed too; run `kitpin install{flag}` before you build with it"
        ));
    }
}

/// Names the kits that an edit of the project's packages does not reach, so that none drifts away unnoticed.
pub(super) fn name_missed_edits(installer: &Installer, project: &Project) {
    let mut missed: BTreeMap<&Name, Vec<String>> = BTreeMap::new();
    for (package, kit) in project.edits_that_kits_miss() {
        missed.entry(kit).or_default().push(format!("`{package}`"));
    }
    for (kit, packages) in missed {
        let key = if project.kit_request(kit).inherits_packages {
            "with"
        } else {
            "packages"
        };
        installer.report.note(&format!(
            "the change to {} does not reach the kit `{kit}`, whose own `{key}` overrides it; to change that kit too, \
             repeat the command with `--kit {kit}`",
            join(packages)
        ));
    }
}
