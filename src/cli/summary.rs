//! Prints what an install has done.

use std::time::Duration;

use super::session::Session;
use crate::error::join;
use crate::install::{BuildOutcome, InstallPlan, Installed, Pushed};
use crate::kit::Kit;
use crate::model::Role;
use crate::report::count;

pub fn dry_run(session: &Session, has_additions: bool, lock_changes: &[String]) {
    if !lock_changes.is_empty() {
        session.console.status(format_args!(
            "Dry run: nothing has changed. The lock would get: {}",
            lock_changes.join(", ")
        ));
    } else if !has_additions {
        session.console.status("Everything is installed.");
    } else {
        session.console.status("Dry run: nothing has changed.");
    }
}

pub fn lock_changes(session: &Session, changes: &[String]) {
    if changes.is_empty() {
        session.console.status("The lock is up to date.");
    } else {
        let lines = changes.join("\n  ");
        session
            .console
            .status(format_args!("The lock gets:\n  {lines}"));
    }
}

pub fn show(session: &Session, installed: &Installed, done: &InstallPlan, took: Duration) {
    let kit = &installed.kit;
    let mut lines = vec![headline(kit, done.additions().count(), took)];
    for (member, action) in done.additions() {
        let recipe = &member.recipe;
        let origin = match installed.builds.get(&recipe.name) {
            Some(BuildOutcome::Built) => " (built)",
            Some(BuildOutcome::FromCache) => " (from the build cache)",
            None if recipe.is_source_build() => " (installed already)",
            None if action.downloads().is_empty() => " (cached)",
            None => "",
        };
        lines.push(format!("  + {recipe}{origin}"));
    }
    for member in kit.members.iter().filter(|member| !member.pinned) {
        lines.push(format!(
            "  = {} in `{}` (external, not pinned)",
            member.recipe,
            member.path.display()
        ));
    }
    for (role, tool) in &kit.local.tools {
        lines.push(format!(
            "  = {} {} in `{}` (this machine's, not pinned)",
            role.tool(),
            tool.version,
            tool.path.display()
        ));
    }
    for (name, folder) in &kit.plan.folders {
        let kind = if folder.is_developed {
            "working copy"
        } else {
            "folder"
        };
        lines.push(format!("  = {name} from the {kind} `{}`", folder.shown()));
    }
    if let Some(sysroot) = &kit.local.sysroot {
        let origin = match &kit.local.winsysroot {
            Some(folder) => format!("`{}`", folder.display()),
            None => "Visual Studio".into(),
        };
        lines.push(format!(
            "  = MSVC {} and Windows SDK {} from {origin} (not pinned)",
            sysroot.toolset, sysroot.sdk_version
        ));
    }
    let plan = &kit.plan;
    if plan.has(Role::Hip) {
        lines.push(format!("GPU targets: {}", join(plan.settings.gpus())));
    }
    if plan.target().is_windows() {
        lines.push(format!(
            "MSVC runtime: {}",
            plan.settings.msvc_runtime.unwrap_or_default()
        ));
    }
    session.console.status(lines.join("\n"));
}

pub fn pushed(session: &Session, Pushed { uploaded, present }: &Pushed) {
    let mut line = format!("Pushed {}", count(uploaded.len(), "build"));
    if !uploaded.is_empty() {
        line += &format!(": {}", join(uploaded));
    }
    if !present.is_empty() {
        line += &format!("; the cache had {}", join(present));
    }
    session.console.status(line);
}

fn headline(kit: &Kit, added: usize, took: Duration) -> String {
    if added > 0 {
        let (packages, seconds) = (count(added, "package"), took.as_secs_f32());
        return format!("Installed {packages} in {seconds:.1}s");
    }
    let active = kit.active();
    if active.is_empty() {
        return "Everything is installed: no packages".into();
    }
    format!(
        "Everything is installed: {}",
        join(active.iter().map(|member| &member.recipe))
    )
}
