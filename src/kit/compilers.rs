//! Names the kit's compilers, for build systems that take them by name.

use std::path::Path;

use crate::host::{files, slashed};
use crate::toolchain::Toolchain;
use crate::toolchain::quote::posix_word;

/// Returns `CC` and `CXX`, unless C and C++ are left to the machine's compilers.
pub fn variables(toolchain: &Toolchain, kit_folder: &Path) -> Vec<(String, String)> {
    let programs = toolchain.host_compilers(kit_folder).into_iter().flatten();
    let names = ["CC", "CXX"].map(String::from).into_iter();
    names.zip(programs.map(|path| as_command(&path))).collect()
}

/// Make and its like split these values into words. The bare name does as well, since its folder is first on `PATH`.
pub fn as_command(program: &Path) -> String {
    let path = slashed(program);
    if posix_word(&path) == path {
        path
    } else {
        files::name_of(program)
    }
}
