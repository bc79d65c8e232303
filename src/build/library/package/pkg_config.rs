//! Writes a pkg-config file for a library that installs no description of itself.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::pc_file;
use crate::build::inputs::{BuildInputs, LibraryContent};
use crate::build::pass::Pass;
use crate::build::rpath::folder_for_pass;
use crate::error::{Result, join_with};
use crate::host::{files, pending, slashed};
use crate::model::{Name, Os, Role};

/// Nothing tells which parts of the C library a static library calls, and older releases keep these apart.
const PARTS_OF_THE_C_LIBRARY: [&str; 3] = ["-lm", "-ldl", "-lpthread"];
/// Every object with HIP kernels calls this function of the runtime.
const REGISTERS_KERNELS: &[u8] = b"__hipRegisterFatBinary";

/// The names in the C++ library start in these ways. A program in C does not link that by itself.
const OF_THE_CXX_LIBRARY: [&[u8]; 5] =
    [b"_ZSt", b"_ZNSt", b"_Znwm", b"__cxa_", b"__gxx_personality"];

/// Returns the path of the file.
pub fn write(
    inputs: &BuildInputs,
    library: &LibraryContent,
    name: &Name,
    pass: Pass,
    installed: &Path,
) -> Result<PathBuf> {
    let (mut cflags, mut libs) = flags_for(installed, "${prefix}")?;
    let mut requires = Vec::new();
    for needed in &library.linked_needs {
        let Some(need) = inputs.needs().iter().find(|need| need.name == *needed) else {
            continue;
        };
        let folder = folder_for_pass(need, inputs, pass);
        let modules = Vec::from_iter(pc_file::files_in(&folder)?.into_keys());
        let main = modules
            .iter()
            .find(|module| module.strip_prefix("lib").unwrap_or(module) == &**needed);
        // A package of the catalog may have hundreds of libraries, of which the library's users must choose.
        if let Some(main) = main {
            requires.push(main.clone());
        } else if need.is_projects_library && !modules.is_empty() {
            requires.extend(modules);
        } else if need.is_projects_library {
            let (more_cflags, more_libs) = flags_for(&folder, &slashed(&folder))?;
            cflags.extend(more_cflags);
            libs.extend(more_libs);
        }
    }

    let mut archives = files::children(&installed.join("lib"))?;
    archives.retain(|path| files::has_extension(path, "a") && path.is_file());
    let hip = inputs
        .needs()
        .iter()
        .find(|need| need.roles.contains(&Role::Hip));
    if let Some(rocm) = hip
        && any_holds(&archives, &[REGISTERS_KERNELS])?
    {
        libs.extend([
            format!("-L{}/lib", slashed(&rocm.path)),
            "-lamdhip64".into(),
        ]);
    }
    if inputs.abi.target.os == Os::Linux && any_holds(&archives, &OF_THE_CXX_LIBRARY)? {
        libs.push("-lstdc++".into());
    }
    if !archives.is_empty() && inputs.abi.target.os == Os::Linux {
        libs.extend(PARTS_OF_THE_C_LIBRARY.map(String::from));
    }

    let text = format!(
        "# Written by kitpin, since the library installs no such file.\nprefix=${{pcfiledir}}/../..\n\n\
        Name: {name}\nDescription: The library {name}\nVersion: {}\nRequires: {}\nCflags: {}\nLibs: {}\n",
        library.version,
        join_with(requires, ", "),
        cflags.join(" "),
        libs.join(" "),
    );
    let path = installed.join(format!("lib/pkgconfig/{name}.pc"));
    pending::replace(&path, text.as_bytes())?;
    Ok(path)
}

fn any_holds(archives: &[PathBuf], names: &[&[u8]]) -> Result<bool> {
    for archive in archives {
        let file = fs_err::File::open(archive)?.into_file();
        for name in names {
            if !files::find_all(&file, name)?.is_empty() {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// Returns the flags that compile with all headers of a prefix, and those that link all its libraries.
fn flags_for(prefix: &Path, spelled: &str) -> Result<(Vec<String>, Vec<String>)> {
    let cflags = prefix
        .join("include")
        .is_dir()
        .then(|| format!("-I{spelled}/include"));
    let names = BTreeSet::from_iter(
        files::children(&prefix.join("lib"))?
            .iter()
            .filter_map(|path| link_name(path)),
    );
    let mut libs = Vec::from_iter(names.iter().map(|name| format!("-l{name}")));
    // Nothing tells which of several libraries calls which, and GNU ld reads each one only where it stands.
    if libs.len() > 1 {
        libs.extend_from_within(..);
    }
    if !libs.is_empty() {
        libs.insert(0, format!("-L{spelled}/lib"));
    }
    Ok((Vec::from_iter(cflags), libs))
}

/// Returns the name by which `-l` finds this file, if it does.
fn link_name(path: &Path) -> Option<String> {
    let stem = path
        .file_stem()
        .filter(|_| files::is_library(path))?
        .to_str()?;
    let name = if files::has_extension(path, "lib") {
        stem
    } else {
        stem.strip_prefix("lib")?
    };
    Some(name.to_owned())
}
