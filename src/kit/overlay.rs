//! Lets clang and lld-link find Microsoft's files in any letter case, without writing into the sysroot.

use std::path::Path;

use serde_json::{Value, json};

use crate::error::Result;
use crate::host::files::{children, name_of};
use crate::host::{Observed, msvc::Sysroot};
use crate::model::Platform;

/// Returns an LLVM virtual file system, which has one root for each folder and lists every file.
pub fn render(sysroot: &Sysroot, target: Platform) -> Result<String> {
    let mut ahead = [
        sysroot.include_folders(),
        sysroot.library_folders(target.arch),
    ]
    .concat();
    let mut roots = Vec::new();
    while let Some(folder) = ahead.pop() {
        let mut contents = Vec::new();
        for path in children(&folder)? {
            if !path.observed().is_dir() {
                contents.extend(entries(&path));
            } else if !path.observed().is_symlink() {
                ahead.push(path);
            }
        }
        if !contents.is_empty() {
            let name = folder.to_string_lossy();
            roots.push(json!({ "name": name, "type": "directory", "contents": contents }));
        }
    }
    Ok(json!({ "version": 0, "case-sensitive": false, "roots": roots }).to_string())
}

fn entries(path: &Path) -> Vec<Value> {
    let real = path.to_string_lossy();
    let entry = |name: String| json!({ "name": name, "type": "file", "external-contents": real });
    let name = name_of(path);
    // CMake does not take `AdvApi32.Lib` for a library's name, and asks for `AdvApi32.Lib.lib`.
    if name.to_lowercase().ends_with(".lib") {
        return vec![entry(name.clone()), entry(format!("{name}.lib"))];
    }
    vec![entry(name)]
}
