//! The folder `_tools`, with the kit's entry points and the toolchain that the proxy reads.
//!
//! An entry point is a file of its own, and not a link to the proxy, because ccache tells compilers apart by the time
//! and size of their files. With links, it would give one kit the objects that were compiled for another's GPUs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::meson;
use super::output::Output;
use crate::error::Result;
use crate::host::process::USUAL_COMPILERS_SCRIPT;
use crate::host::{Observed, files, pending, slashed};
use crate::model::{Digest, Role};
use crate::toolchain::entry_points;
use crate::toolchain::flags::HIP_HEADERS_FOLDER;
use crate::toolchain::proxy::ENTRY_POINT_OPTION;
use crate::toolchain::quote::single_quoted;
use crate::toolchain::{self, Facts, Toolchain};

const LIBSTDCXX_CONFIG: &str = include_str!("../../toolchains/libstdcxx-config.h");
/// Projects take the folder above `hipcc`'s for ROCm's root, and look for these in it.
const PARTS_OF_ROCM: [&str; 6] = [".info", "amdgcn", "include", "lib", "llvm", "share"];

pub fn outputs(facts: &Facts, toolchain: &Toolchain, kit_folder: &Path) -> Result<Vec<Output>> {
    let folder = kit_folder.join(entry_points::FOLDER);
    if toolchain.entry_points.is_empty() {
        return Ok(vec![Output::Remove(folder)]);
    }
    let text = serde_json::to_string_pretty(toolchain).map_err(std::io::Error::from)?;
    let script = script(&toolchain.proxy, &Digest::sha256(&text));
    let description = Output::Write(folder.join(toolchain::FILE), text);

    let (mut programs, mut links) = (BTreeSet::new(), Vec::new());
    for (path, entry_point) in toolchain.entry_points_in(kit_folder) {
        if entry_point.hides_a_program() {
            links.push(Output::Link(
                path,
                Path::new("..").join(USUAL_COMPILERS_SCRIPT),
            ));
            programs.insert(folder.join(USUAL_COMPILERS_SCRIPT));
        } else {
            programs.insert(path);
        }
    }
    let rocm = facts.holder(Role::Hip).filter(|_| facts.package.is_none());
    for part in PARTS_OF_ROCM.iter().filter(|_| !facts.host.is_windows()) {
        let target = rocm
            .map(|rocm| rocm.path.join(part))
            .filter(|path| path.observed().exists());
        links.extend(target.map(|target| Output::Link(folder.join(part), target)));
    }

    let resource_compiler = meson::resource_compiler_link(facts, toolchain, kit_folder);
    links.extend(resource_compiler.map(|(link, target)| Output::Link(link, target)));

    let mut texts = vec![description.clone()];
    if facts.package.is_none() {
        let path = folder.join(toolchain::CODE_ID_FILE);
        texts.push(Output::Write(path, facts.code_key() + "\n"));
    }
    if !toolchain.gpus.is_empty() && !toolchain.target.is_windows() {
        let path = kit_folder.join(HIP_HEADERS_FOLDER).join("bits/c++config.h");
        texts.push(Output::Write(path, LIBSTDCXX_CONFIG.into()));
    }

    let mut wanted = programs.clone();
    wanted.extend(links.iter().chain(&texts).map(|own| own.path().to_owned()));
    let mut outputs = leftovers(&folder, &wanted)?;
    if facts.host.is_windows() {
        // There `find_program` finds no script, so the entry points are copies of the proxy.
        let is_whole = |copy: &PathBuf| files::size_of(copy) == files::size_of(&toolchain.proxy);
        if description.is_stale() || !programs.iter().all(is_whole) {
            outputs.push(Output::Copies(
                toolchain.proxy.clone(),
                Vec::from_iter(programs),
            ));
        }
    } else {
        outputs.extend(
            programs
                .into_iter()
                .map(|path| Output::Script(path, script.clone())),
        );
    }
    outputs.extend(texts);
    // On a file system without links, they would be out of date for ever.
    if outputs.iter().any(Output::is_stale)
        || links.iter().any(Output::is_stale) && files::can_link_in(&folder)
    {
        outputs.extend(links);
    }
    Ok(outputs)
}

/// The script's text has the toolchain's hash, so that its file changes whenever the flags do.
fn script(proxy: &Path, toolchain: &Digest) -> String {
    let proxy = single_quoted(&slashed(proxy));
    format!(
        "#!/bin/sh\n\
        # Written by kitpin, for the toolchain {}.\n\
        [ -s {proxy} ] && [ -x {proxy} ] && exec {proxy} {ENTRY_POINT_OPTION} \"$0\" \"$@\"\n\
        echo 'error: the compiler proxy in the store is missing or damaged; run `kitpin install`' >&2\n\
        exit 1\n",
        toolchain.short(16)
    )
}

/// Removes all that is in the folder and is no longer wanted.
fn leftovers(folder: &Path, wanted: &BTreeSet<PathBuf>) -> Result<Vec<Output>> {
    let mut removals = Vec::new();
    for path in files::children(folder)? {
        // The project's sweep removes these, which on Windows may be entry points that still run.
        if pending::is_pending(&path) {
            continue;
        }
        if !wanted.iter().any(|own| own.starts_with(&path)) {
            removals.push(Output::Remove(path));
        } else if !wanted.contains(&path) {
            removals.extend(leftovers(&path, wanted)?);
        }
    }
    Ok(removals)
}
