//! Shows the kit's ROCm at AMD's usual place, for builds that have that path written into them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::host::files;
use crate::host::private_opt::{OPT, add_to_opt};
use crate::model::Role;
use crate::toolchain::{Facts, Toolchain, USUAL_PLACE};

const NAME: &str = "rocm";
/// Builds look for ROCm's compilers in these folders, so there the entry points stand in for them.
const PROGRAM_FOLDERS: [&str; 3] = ["bin", "llvm/bin", "lib/llvm/bin"];

/// Changes what this process sees, and returns the variables for the command that it is about to become.
pub fn show_as_opt_rocm(facts: &Facts, kit_folder: &Path) -> Result<Vec<(String, String)>> {
    let Some(rocm) = facts.holder(Role::Hip) else {
        return Err(Error::new("the kit has no ROCm")
            .hint("add it with `kitpin add rocm`, or leave `--opt-rocm` out"));
    };
    let place = Path::new(OPT).join(NAME);
    if rocm.path == place {
        return Ok(Vec::new());
    }
    if let Some(inside) = [&facts.store, kit_folder]
        .into_iter()
        .find(|own| own.starts_with(&place))
    {
        return Err(Error::new(format!(
            "`{}` lies in the folder that `--opt-rocm` would hide",
            inside.display()
        ))
        .hint("move it elsewhere"));
    }

    let toolchain = Toolchain::of(facts)?;
    let mut links = BTreeMap::new();
    link_folder(&rocm.path, "".as_ref(), &mut links)?;
    for (link, target) in &mut links {
        let is_program = PROGRAM_FOLDERS
            .iter()
            .any(|folder| link.parent() == Some(&Path::new(NAME).join(folder)));
        if is_program
            && let Some(entry_point) = toolchain.entry_point(kit_folder, &files::name_of(link))
        {
            *target = entry_point;
        }
    }
    // Before release 6, HIP had a folder of its own there. AMD's packages also put the release into the name.
    links
        .entry(Path::new(NAME).join("hip"))
        .or_insert(".".into());
    let with_release = PathBuf::from(format!("{NAME}-{}", rocm.version));

    let current = std::env::current_dir()?;
    let is_in_use = |entry: &Path| {
        [&rocm.path, &facts.store, kit_folder, &current]
            .iter()
            .any(|own| own.starts_with(entry))
    };
    if !is_in_use(&Path::new(OPT).join(&with_release)) {
        links.insert(with_release, NAME.into());
    }
    let is_other_rocm = |entry: &Path| {
        let name = files::name_of(entry);
        let is_release = name
            .strip_prefix(NAME)
            .and_then(|rest| rest.strip_prefix('-'));
        name == NAME
            || is_release.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
                && !is_in_use(entry)
    };
    add_to_opt(&links, is_other_rocm)?;

    // A Makefile with `ROCM_PATH ?= /opt/rocm` takes the variable, and must get the entry points too.
    let names = [USUAL_PLACE, "ROCM_PATH", "ROCM_HOME", "HIP_PATH"];
    let mut variables =
        Vec::from(names.map(|name| (name.to_owned(), place.to_string_lossy().into_owned())));
    // GNU's linker takes this where a command has no `-rpath`, which serves a compiler that is called by its own path.
    if let Ok(folders) = std::env::join_paths(facts.rpath_folders())
        && !folders.is_empty()
        && std::env::var_os("LD_RUN_PATH").is_none()
    {
        variables.push(("LD_RUN_PATH".into(), folders.to_string_lossy().into_owned()));
    }
    Ok(variables)
}

/// Links each entry of a folder of the prefix. Those on the way to a folder of programs become real folders of links.
fn link_folder(prefix: &Path, folder: &Path, links: &mut BTreeMap<PathBuf, PathBuf>) -> Result<()> {
    for entry in files::children(&prefix.join(folder))? {
        let path = folder.join(entry.file_name().unwrap_or_default());
        if entry.is_dir()
            && PROGRAM_FOLDERS
                .iter()
                .any(|own| Path::new(own).starts_with(&path))
        {
            link_folder(prefix, &path, links)?;
        } else {
            links.insert(Path::new(NAME).join(path), entry);
        }
    }
    Ok(())
}
