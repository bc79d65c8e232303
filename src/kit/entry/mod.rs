//! Entry points: `clang++`, `hipcc` and their like, which start the kit's real programs with the kit's configuration.
//!
//! They are shell scripts, and on Windows copies of kitpin, since `find_program` there finds only programs.

mod configuration;
mod description;
pub mod launcher;
mod scripts;

use std::path::{Path, PathBuf};

use super::output::Output;
use crate::error::Result;
use crate::host::files;
use crate::host::msvc::Sysroot;
use crate::model::{Digest, Role};
use crate::toolchain::Facts;
use description::Description;
pub use description::HIP_COMPILER;

/// Beside the toolchain file. No kit can have this name.
const FOLDER: &str = "_tools";
/// Projects take the folder above `hipcc`'s for ROCm's root, and look for these in it.
const PARTS_OF_ROCM: [&str; 6] = [".info", "amdgcn", "include", "lib", "llvm", "share"];

/// To a project this looks like ROCm's root.
pub fn root(kit_folder: &Path) -> PathBuf {
    kit_folder.join(FOLDER)
}

pub fn programs_folder(kit_folder: &Path) -> PathBuf {
    root(kit_folder).join("bin")
}

/// Where the entry point of this name is.
pub fn program(kit_folder: &Path, name: &str) -> PathBuf {
    programs_folder(kit_folder).join(format!("{name}{}", std::env::consts::EXE_SUFFIX))
}

pub fn outputs(facts: &Facts, sysroot: Option<&Sysroot>, kit_folder: &Path) -> Result<Vec<Output>> {
    let folder = kit_folder.join(FOLDER);
    let configuration = configuration::files(facts, sysroot);
    let description = Description::of(facts, Digest::of(&configuration));
    if description.entries.is_empty() {
        return Ok(vec![Output::Remove(folder)]);
    }

    let mut outputs = Vec::new();
    for (name, text) in configuration {
        outputs.push(Output::Write(folder.join(name), text));
    }
    if facts.host.is_windows() {
        outputs.extend(launcher::outputs(&description, &folder)?);
    } else {
        outputs.extend(scripts::outputs(facts, &description, &folder));
        // Only along with the others, since a file system without links would lack them for ever.
        if outputs.iter().any(Output::is_stale) {
            outputs.extend(links_into_rocm(facts, &folder));
        }
    }
    for path in files::children(&programs_folder(kit_folder))? {
        let name = files::name_of(&path);
        let name = name.trim_end_matches(".exe");
        if !description.entries.contains_key(name) {
            outputs.push(Output::Remove(path));
        }
    }
    Ok(outputs)
}

fn links_into_rocm(facts: &Facts, folder: &Path) -> Vec<Output> {
    let rocm = facts.holder(Role::Hip).map(|rocm| &rocm.path);
    let mut outputs = Vec::new();
    for part in PARTS_OF_ROCM {
        let link = folder.join(part);
        outputs.push(match rocm.map(|rocm| rocm.join(part)) {
            Some(target) if target.exists() => Output::Link(link, target),
            _ => Output::Remove(link),
        });
    }
    outputs
}
