//! Checks that a kit's shared libraries load on this machine.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::checks::Checks;
use super::members::{LoadFailure, MOST_NAMED, REPAIR, between};
use crate::error::{Result, join_first};
use crate::host::{files, process};
use crate::kit::integration::foreign_install;
use crate::kit::{Kit, Member};
use crate::model::Os;
use crate::parallel;
use crate::report::count;

pub fn check(checks: &mut Checks, kit: &Kit) {
    if kit.plan.host.os != Os::Linux || kit.plan.target() != kit.plan.host {
        return;
    }
    let mut members = kit.active();
    members.retain(|member| !member.recipe.layout.tool_only);
    for member in &members {
        // A program has all of the kit's folders on its search path.
        let folders = [member]
            .into_iter()
            .chain(&members)
            .map(|member| member.path.join("lib"));
        let search_path = std::env::join_paths(folders).unwrap_or_default();
        if let Err(error) = check_member(checks, member, &search_path) {
            checks.failed("libraries", &error);
        }
    }
}

fn check_member(checks: &mut Checks, member: &Member, search_path: &OsString) -> Result<()> {
    let mut libraries = files::children(&member.path.join("lib"))?;
    libraries.retain(|path| is_shared_library(path));
    let load = |library: &PathBuf| load_failure(library, search_path);
    let failures = parallel::map(&libraries, load)?;

    // One missing library stops all those that depend on it, so they are reported together.
    let mut stopped: BTreeMap<LoadFailure, Vec<String>> = BTreeMap::new();
    for (library, failure) in libraries.iter().zip(failures) {
        if let Some(failure) = failure {
            stopped
                .entry(failure)
                .or_default()
                .push(files::name_of(library));
        }
    }
    if stopped.is_empty() && !libraries.is_empty() {
        let number = count(libraries.len(), "shared object");
        checks.ok("libraries", format!("{}: {number} can load", member.recipe));
    }
    for (LoadFailure { why, fix }, names) in stopped {
        let quoted = Vec::from_iter(names.iter().map(|name| format!("`{name}`")));
        let listed = join_first(&quoted, MOST_NAMED);
        let message = format!("{listed} of {} cannot load: {why}", member.recipe);
        // Packages also hold plug-ins and optional parts, which few programs load.
        if names
            .iter()
            .any(|name| foreign_install::role_of(name).is_some())
        {
            checks.problem("libraries", message, fix);
        } else {
            checks.warning("libraries", message, fix);
        }
    }
    Ok(())
}

/// Links would show each library several times, and some files of this name are linker scripts.
fn is_shared_library(path: &Path) -> bool {
    let name = files::name_of(path);
    if path.is_symlink() || !name.ends_with(".so") && !name.contains(".so.") {
        return false;
    }
    files::read_start(path, 4).is_ok_and(|magic| magic == b"\x7fELF")
}

/// glibc's loader maps and relocates the library and all that it needs, as for `ldd -d`. None of its code is started:
/// some of ROCm's profilers would begin to write files.
fn load_failure(library: &Path, search_path: &OsString) -> Result<Option<LoadFailure>> {
    let output = Command::new("/bin/sh")
        .env_clear()
        .envs([("LD_TRACE_LOADED_OBJECTS", "1"), ("LD_WARN", "1")])
        .env("LD_LIBRARY_PATH", search_path)
        // The library is given by its name alone, because this variable cannot hold a path with a space.
        .env("LD_PRELOAD", files::name_of(library))
        .stdin(Stdio::null())
        .output()?;
    let listed = String::from_utf8_lossy(&output.stdout);
    let said = String::from_utf8_lossy(&output.stderr);

    if let Some(failure) = LoadFailure::of_loader(&format!("{listed}{said}")) {
        return Ok(Some(failure));
    }
    let why = if let Some(symbol) = between(&said, "undefined symbol: ", "\t") {
        format!("nothing defines `{symbol}`")
    } else if !output.status.success() || said.contains("cannot be preloaded") {
        process::last_lines(&format!("{}\n{said}", output.status), 1)
    } else {
        return Ok(None);
    };
    Ok(Some(LoadFailure {
        why,
        fix: format!("{REPAIR}; if that finds nothing, use another release of the package"),
    }))
}
