//! The kit's compilers, for build systems that take them by name.

use std::path::{Path, PathBuf};

use super::entry;
use super::quote::posix_word;
use crate::host::{files, slashed};
use crate::model::{Driver, Role};
use crate::toolchain::Facts;

/// The compilers of C and C++, unless those are left to the machine.
pub fn host(facts: &Facts, kit_folder: &Path) -> Option<[PathBuf; 2]> {
    if !facts.has_own_compiler() {
        return None;
    }
    let cl_name = Role::WindowsCompiler.tool();
    let names = match facts.settings.driver_on(facts.host) {
        Driver::Cl => [cl_name, cl_name],
        Driver::Gnu => ["clang", "clang++"],
    };
    Some(names.map(|name| entry::program(kit_folder, name)))
}

/// `CC`, `CXX` and `HIPCXX`, as far as the kit has them.
pub fn variables(facts: &Facts, kit_folder: &Path) -> Vec<(String, String)> {
    let mut programs = Vec::new();
    if let Some([c, cxx]) = host(facts, kit_folder) {
        programs.extend([("CC", c), ("CXX", cxx)]);
    }
    if facts.holder(Role::Hip).is_some() {
        programs.push(("HIPCXX", entry::program(kit_folder, entry::HIP_COMPILER)));
    }
    let mut variables = Vec::new();
    for (name, program) in programs {
        // A folder that an older kitpin wrote gets its entry points at the next install.
        if program.exists() {
            variables.push((name.to_owned(), as_command(&program)));
        }
    }
    variables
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
