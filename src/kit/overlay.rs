//! Lets clang and lld-link find Microsoft's files in any letter case, without writing into the sysroot.

use std::io;
use std::path::Path;

use serde::Serialize;

use crate::error::Result;
use crate::host::files::{children, name_of};
use crate::host::msvc::Sysroot;
use crate::model::Platform;

/// An LLVM virtual file system.
#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct Overlay {
    version: u32,
    case_sensitive: bool,
    /// One for each folder, with every file listed.
    roots: Vec<Folder>,
}

#[derive(Serialize)]
struct Folder {
    name: String,
    r#type: &'static str,
    contents: Vec<File>,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct File {
    name: String,
    r#type: &'static str,
    external_contents: String,
}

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
            if !path.is_dir() {
                contents.extend(entries(&path));
            } else if !path.is_symlink() {
                ahead.push(path);
            }
        }
        if !contents.is_empty() {
            roots.push(Folder {
                name: folder.to_string_lossy().into_owned(),
                r#type: "directory",
                contents,
            });
        }
    }
    let overlay = Overlay {
        version: 0,
        case_sensitive: false,
        roots,
    };
    Ok(serde_json::to_string(&overlay).map_err(io::Error::from)?)
}

fn entries(path: &Path) -> Vec<File> {
    let entry = |name| File {
        name,
        r#type: "file",
        external_contents: path.to_string_lossy().into_owned(),
    };
    let name = name_of(path);
    // CMake does not take `AdvApi32.Lib` for a library's name, and asks for `AdvApi32.Lib.lib`.
    if name.to_lowercase().ends_with(".lib") {
        return vec![entry(name.clone()), entry(format!("{name}.lib"))];
    }
    vec![entry(name)]
}
