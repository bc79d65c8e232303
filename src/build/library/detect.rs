//! Tells from a library's sources how it is built.

use std::collections::BTreeSet;

use super::sources::{LISTS, Sources};
use crate::error::{Error, Result, join_first, join_with};
use crate::model::Builder;

/// A folder with one of these files is a project of that build system.
const BUILD_FILES: [(Builder, &[&str]); 4] = [
    (Builder::Cmake, &[LISTS]),
    (Builder::Meson, &["meson.build"]),
    (
        Builder::Autotools,
        &["configure", "configure.ac", "configure.in"],
    ),
    (Builder::Make, &["Makefile", "GNUmakefile", "makefile"]),
];
const MOST_NAMED: usize = 8;

/// `stated` is the builder that the library's line asks for.
pub fn builder(sources: &Sources, stated: Option<Builder>) -> Result<Builder> {
    let mut present = Vec::new();
    for (builder, names) in BUILD_FILES {
        let file = names.iter().find(|name| sources.has(name));
        present.extend(file.map(|name| (builder, *name)));
    }
    let has = |wanted| present.iter().any(|(builder, _)| *builder == wanted);
    match stated {
        Some(builder) if builder == Builder::Headers || has(builder) => return Ok(builder),
        Some(builder) => return Err(lacks_file_of(builder, sources, &present)),
        // CMake gives the best package, and knows every target of a kit.
        None if has(Builder::Cmake) => return Ok(Builder::Cmake),
        // Beside headers alone, a build system serves only their tests.
        None if sources.are_only_headers() && (present.is_empty() || !sources.need_building()) => {
            return Ok(Builder::Headers);
        }
        // The Makefile beside a `configure` script is that script's own.
        None if has(Builder::Autotools) => present.retain(|(builder, _)| *builder != Builder::Make),
        None => {}
    }
    match present[..] {
        [(only, _)] => Ok(only),
        [] => Err(has_no_build_system(sources)),
        _ => {
            let files = join_with(present.iter().map(|(_, file)| format!("`{file}`")), " and ");
            let keys = present
                .iter()
                .map(|(builder, _)| format!("`builder = \"{builder}\"`"));
            Err(Error::new("its sources have two build systems")
                .cause(format!(
                    "there are {files} {}, which may not build the same",
                    sources.place()
                ))
                .hint(format!(
                    "choose with {} in the library's line of `kitpin.toml`, or with `--builder`",
                    join_with(keys, " or ")
                )))
        }
    }
}

fn lacks_file_of(builder: Builder, sources: &Sources, present: &[(Builder, &str)]) -> Error {
    let names = BUILD_FILES.iter().filter(|(own, _)| *own == builder);
    let names = Vec::from_iter(names.flat_map(|(_, names)| names.iter().copied()));
    let usual = names.first().copied().unwrap_or_default();
    let error = Error::new(format!(
        "its builder is `{builder}`, but there is no `{usual}` {}",
        sources.place()
    ));
    let mut error = with_other_folders(error, sources, &names);
    for (other, file) in present {
        error = error.hint(format!("for its `{file}`, write `builder = \"{other}\"`"));
    }
    error.or_hint(
        "leave `builder` out, or write a CMake file for it and name that under `cmakelists`",
    )
}

fn has_no_build_system(sources: &Sources) -> Error {
    let error = Error::new(format!(
        "there is no `{LISTS}`, `meson.build`, `configure` or `Makefile` {}",
        sources.place()
    ));
    let names = BUILD_FILES
        .iter()
        .flat_map(|(_, names)| names.iter().copied());
    let mut error = with_other_folders(error, sources, &Vec::from_iter(names)).hint(
        "to build it all the same, write a CMake file for it and name that under `cmakelists`",
    );
    if sources.have_headers() {
        error = error.hint("if the library has only headers, write `header-only = true`");
    }
    error
}

/// Adds to the error where else the sources have a file of one of these names.
fn with_other_folders(error: Error, sources: &Sources, names: &[&str]) -> Error {
    let mut seen = BTreeSet::new();
    let folders = sources
        .folders_with(names)
        .map(|folder| format!("`{folder}`"));
    let folders = Vec::from_iter(folders.filter(|folder| seen.insert(folder.clone())));
    if folders.is_empty() {
        return error.cause("no other folder has one");
    }
    error
        .cause(format!(
            "these folders have one: {}",
            join_first(&folders, MOST_NAMED)
        ))
        .hint("set `dir` to the folder that has the library's own build file")
}
