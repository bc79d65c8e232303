//! Prints what an install has done, and the commands that come next.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::session::Session;
use crate::error::join;
use crate::host;
use crate::install::{BuildOutcome, InstallPlan, Installed, Pushed};
use crate::kit::presets::Preset;
use crate::kit::{Kit, Shell, TOOLCHAIN_FILE};
use crate::model::Role;
use crate::project::Project;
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

pub fn show(
    session: &Session,
    project: &Project,
    installed: &Installed,
    done: &InstallPlan,
    took: Duration,
) {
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
    let [configure, build] = next_commands(session, project, kit);
    lines.push(format!("Next: {configure}\n      {build}"));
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

/// Returns the commands that configure and build, as they work from where the user's shell is.
fn next_commands(session: &Session, project: &Project, kit: &Kit) -> [String; 2] {
    let plan = &kit.plan;
    let word = |path: &Path| {
        Shell::word(
            &path
                .strip_prefix(&session.start)
                .unwrap_or(path)
                .to_string_lossy(),
        )
    };
    let elsewhere = |flag: &str| {
        if project.dir == session.start {
            String::new()
        } else {
            format!(" {flag} {}", word(&project.dir))
        }
    };
    let generator = if plan.uses_ninja() { " -G Ninja" } else { "" };
    let build = Preset::plain(&plan.kit).build_folder;
    if plan.has(Role::Cmake) {
        let cmake = format!(
            "{}{} run{} -- cmake",
            own_name(),
            elsewhere("-C"),
            plan.kit_flag()
        );
        return [
            format!("{cmake} -S . -B {build}{generator}"),
            format!("{cmake} --build {build}"),
        ];
    }
    // CMake looks for a relative toolchain file in the source folder.
    let toolchain = project.kit_folder(&plan.kit).join(TOOLCHAIN_FILE);
    let toolchain = host::slashed_in(&project.dir, &toolchain);
    let build = word(&project.dir.join(build));
    [
        format!(
            "cmake{} -B {build}{generator} --toolchain {toolchain}",
            elsewhere("-S")
        ),
        format!("cmake --build {build}"),
    ]
}

/// Returns the command by which the user started kitpin: its name, or its path if it is not on `PATH`.
fn own_name() -> String {
    let started_as = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    if started_as.components().count() > 1
        && host::process::find("kitpin").as_ref() != Some(&started_as)
    {
        return Shell::word(&started_as.to_string_lossy());
    }
    "kitpin".into()
}
