//! Makes sure that both `find_package` and pkg-config find a library, whichever of the two its own build provides for.

mod cmake;
mod pc_file;
mod pkg_config;
mod tidy;

use std::path::Path;

pub use self::tidy::tidy;
use crate::build::inputs::LibraryContent;
use crate::build::pass::Pass;
use crate::build::run::Run;
use crate::error::Result;
use crate::host::{files, pending, slashed};
use crate::model::Name;

/// A library with a CMake package of its own is left alone, since only CMake can tell what that package asks of its users.
pub fn add_what_is_missing(
    run: &Run,
    library: &LibraryContent,
    name: &Name,
    pass: Pass,
) -> Result<()> {
    let installed = pass.install_folder(run.site.scratch);
    if has_cmake_package(&installed) {
        return Ok(());
    }
    let mut own_pc_file = None;
    if pc_file::files_in(&installed)?.is_empty() {
        own_pc_file = Some(pkg_config::write(
            run.inputs, library, name, pass, &installed,
        )?);
    }
    // The files name the needs by a relative path, and so are the same in every store.
    let prefixes = slashed(run.site.prefix.parent().unwrap_or(run.site.prefix));
    let up = if pass == Pass::Debug { "../.." } else { ".." };
    cmake::write(run.inputs, library, name, pass, &installed, (&prefixes, up))?;
    // That path holds only once the files are in the prefix, and the CMake package had to be made from them here.
    if let Some(path) = own_pc_file {
        let text = fs_err::read_to_string(&path)?
            .replace(&format!("{prefixes}/"), &format!("${{prefix}}/{up}/"));
        pending::replace(&path, text.as_bytes())?;
    }
    Ok(())
}

fn has_cmake_package(prefix: &Path) -> bool {
    files::walk(prefix).any(|item| {
        let name = files::name_of(item.path());
        name.ends_with("Config.cmake") || name.ends_with("-config.cmake")
    })
}
