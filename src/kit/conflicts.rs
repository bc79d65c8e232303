//! Refuses a kit in which a library of the project would not be the copy that is used. Only the installed files show
//! this, since a project may call a library anything.

use std::collections::BTreeMap;

use super::member::Member;
use super::shadowing::cmake_packages;
use crate::error::{Error, Result};
use crate::host::Observed;
use crate::plan::{Plan, is_projects_library};
use crate::toml_file::read_text;

/// This file in a source build's prefix names the CMake packages that it found in the catalog's prefixes, one on each line.
pub const FOUND_PACKAGES_FILE: &str = "share/kitpin/found-packages.txt";

/// Members that are not installed yet have no files, and pass.
pub fn check(plan: &Plan, members: &[Member]) -> Result<()> {
    plan.check_bundled(|recipe, library| {
        let member = members.iter().find(|own| own.recipe.name == recipe.name);
        let mut files = library.files.iter();
        member.is_some_and(|member| files.any(|file| file.under(&member.path).observed().exists()))
    })?;
    check_needs(plan, members)
}

/// A source build sees only its needs. If it lacks one, it may have taken a catalog package's copy of that library.
fn check_needs(plan: &Plan, members: &[Member]) -> Result<()> {
    let mut packages = BTreeMap::new();
    for build in members.iter().filter(|own| own.recipe.is_source_build()) {
        let Some(found) = read_text(&build.path.join(FOUND_PACKAGES_FILE))? else {
            continue;
        };
        let name = &build.recipe.name;
        for library in members
            .iter()
            .filter(|own| is_projects_library(&own.recipe))
        {
            let pinned = &library.recipe.name;
            // A library cannot need one that is built after it.
            if pinned == name
                || plan.seen_by(name).contains(pinned)
                || plan.seen_by(pinned).contains(name)
            {
                continue;
            }
            let own = packages
                .entry(pinned)
                .or_insert_with(|| cmake_packages(&library.path));
            if let Some(package) = found
                .lines()
                .find(|line| own.contains_key(&line.to_lowercase()))
            {
                return Err(missing_need(plan, build, library, package));
            }
        }
    }
    Ok(())
}

fn missing_need(plan: &Plan, build: &Member, library: &Member, package: &str) -> Error {
    let (name, pinned) = (&build.recipe.name, &library.recipe.name);
    let place = match build.recipe.library {
        Some(_) => format!(
            "as with `kitpin install {name} --needs {pinned}{}`",
            plan.kit_flag()
        ),
        None => format!("in its manifest, and run `kitpin lock --update {name}`"),
    };
    Error::new(format!(
        "`{name}` was built with another `{package}` than the one that the project pins"
    ))
    .cause(format!(
        "its build does not see `{pinned}`, so `find_package({package})` found the copy in a package of the catalog"
    ))
    .about(name)
    .hint(format!("add `{pinned}` to the `needs` of `{name}`, {place}"))
}
