//! Works out where the programs and shared libraries of a build find those of its needs.

use std::path::{Path, PathBuf};

use super::inputs::BuildInputs;
use super::pass::Pass;
use crate::host::slashed;
use crate::model::{BuildType, Os};
use crate::toolchain::Prefix;

/// Lets what lands in `bin` and `lib` load its needs' libraries, also after the store has moved.
pub fn for_installed_files(inputs: &BuildInputs, pass: Pass, scratch: &Path) -> Vec<String> {
    let origin = if inputs.abi.host.os == Os::Macos {
        "@loader_path"
    } else {
        "$ORIGIN"
    };
    let mut folders = vec![format!("{origin}/../lib")];
    let to_store = if pass == Pass::Debug {
        "../../.."
    } else {
        "../.."
    };
    for need in &inputs.needs {
        let Some(libraries) = library_folder(need, inputs, pass) else {
            continue;
        };
        // The scratch folder lies among the store's prefixes.
        folders.push(
            match scratch
                .parent()
                .map(|prefixes| libraries.strip_prefix(prefixes))
            {
                Some(Ok(beside)) => format!("{origin}/{to_store}/{}", slashed(beside)),
                _ => slashed(&libraries),
            },
        );
    }
    folders
}

/// Returns the folder of a need from which this pass takes libraries.
pub fn library_folder(need: &Prefix, inputs: &BuildInputs, pass: Pass) -> Option<PathBuf> {
    let libraries = folder_for_pass(need, inputs, pass).join("lib");
    (pass != Pass::BuildMachineTools && !need.layout.tool_only && libraries.is_dir())
        .then_some(libraries)
}

/// Returns the need's prefix, or its folder for Debug in a pass of that type.
pub fn folder_for_pass(need: &Prefix, inputs: &BuildInputs, pass: Pass) -> PathBuf {
    let is_debug = pass.build_type(inputs) == BuildType::Debug;
    need.debug_folder()
        .filter(|_| is_debug)
        .unwrap_or(need.path.clone())
}
