//! Lets clang and lld-link find Microsoft's files in any letter case, without writing into the sysroot.

use serde_json::{Value, json};

use crate::error::Result;
use crate::host::files::{children, name_of};
use crate::host::msvc::Sysroot;
use crate::model::Platform;

/// An LLVM virtual file system: one root for each folder, with every file listed.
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
            let name = name_of(&path);
            if path.is_dir() {
                ahead.extend((!path.is_symlink()).then_some(path));
                continue;
            }
            // CMake does not take `AdvApi32.Lib` for a library's name, and asks for `AdvApi32.Lib.lib`.
            let doubled = name
                .to_lowercase()
                .ends_with(".lib")
                .then(|| format!("{name}.lib"));
            let entry = |name| json!({ "name": name, "type": "file", "external-contents": path.to_string_lossy() });
            contents.extend(std::iter::once(name).chain(doubled).map(entry));
        }
        if !contents.is_empty() {
            roots.push(
                json!({ "name": folder.to_string_lossy(), "type": "directory", "contents": Value::Array(contents) }),
            );
        }
    }
    Ok(json!({ "version": 0, "case-sensitive": false, "roots": Value::Array(roots) }).to_string())
}
