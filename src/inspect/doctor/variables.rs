//! Finds the environment variables that lead to another ROCm or another protobuf than the kit's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::checks::Checks;
use super::search_paths::{self, Contents, SearchOrder, SearchPath};
use crate::host::{self, files};
use crate::kit::Kit;
use crate::kit::integration::foreign_install::{self, KnownPackage};
use crate::model::Role;
use crate::toolchain::entry_points::HIP_COMPILER;

pub fn check(checks: &mut Checks, kit: &Kit) {
    let mut held = Vec::from(foreign_install::packages());
    held.retain(|package| kit.plan.has(package.role));
    let mut named = BTreeSet::new();
    for name in held.iter().flat_map(|package| &package.variables) {
        // Activation sets `HIPCXX` to an entry point, which lies in the project.
        let is_outside =
            |value: &String| !is_in(kit, Path::new(value)) && !value.contains(HIP_COMPILER);
        if let Some(value) = host::var(name).filter(is_outside) {
            let fix = "unset it; the toolchain file overrides it, but other builds read it";
            checks.warning(
                "variables",
                format!("`{name}` is `{value}`, outside the kit"),
                fix,
            );
            named.insert(name.as_str());
        }
    }
    if let Some(value) = host::var("HIP_PLATFORM")
        && value != "amd"
        && kit.plan.has(Role::Hip)
    {
        checks.warning(
            "variables",
            format!("`HIP_PLATFORM` is `{value}`"),
            "unset it; the kit is for `amd`",
        );
    }

    let mut reported = BTreeSet::new();
    for entry in search_paths::from_environment() {
        if named.contains(entry.variable.as_str()) {
            continue;
        }
        for package in &held {
            let mut found = marker_files_in(&entry.path, entry.contents, package).into_iter();
            if let Some(file) = found.find(|file| !is_in(kit, file))
                && reported.insert((entry.variable.clone(), entry.path.clone(), package.role))
            {
                report(checks, &entry, &file);
            }
        }
    }
}

pub fn is_in(kit: &Kit, path: &Path) -> bool {
    let real = files::real_path(path).unwrap_or_else(|_| path.to_owned());
    kit.members
        .iter()
        .any(|member| real.starts_with(&member.path))
}

fn report(checks: &mut Checks, entry: &SearchPath, file: &Path) {
    let (variable, path) = (&entry.variable, entry.path.display());
    let has = format!("`{variable}` has `{path}`");
    if entry.contents == Contents::ThisLibrary {
        let message = format!("{has}, which would load ahead of the kit's");
        return checks.problem("variables", message, format!("take it out of `{variable}`"));
    }
    let name = host::slashed_in(&entry.path, file);
    let fix = format!("take that folder out of `{variable}`");
    // A compiler keeps its own folders of headers last, however they are named.
    let is_standard = ["usr/include", "usr/local/include"]
        .iter()
        .any(|folder| entry.path == host::system_path(folder));
    match entry.order {
        SearchOrder::Loader => checks.problem(
            "variables",
            format!("{has}, whose `{name}` would load ahead of the kit's"),
            fix,
        ),
        SearchOrder::Ahead if !is_standard => checks.problem(
            "variables",
            format!("{has}, whose `{name}` would be used ahead of the kit's"),
            fix,
        ),
        SearchOrder::Ahead | SearchOrder::Behind => checks.note(
            "variables",
            format!("{has}, with another `{name}`"),
            format!("the toolchain file puts the kit's first; for other builds, {fix}"),
        ),
    }
}

/// Returns the files at this path that show a copy of the package.
fn marker_files_in(path: &Path, contents: Contents, package: &KnownPackage) -> Vec<PathBuf> {
    let markers = package.headers.iter().map(|set| path.join(&set.marker));
    let mut found = match contents {
        Contents::Prefix => return marker_files_in_prefix(path, package),
        Contents::Headers => markers.collect(),
        Contents::ThisLibrary => vec![path.to_owned()],
        _ => files::children(path).unwrap_or_default(),
    };
    found.retain(|file| file.is_file() && is_marker_file(file, contents, package));
    found
}

fn is_marker_file(file: &Path, contents: Contents, package: &KnownPackage) -> bool {
    let name = files::name_of(file).to_lowercase();
    let stem = name.split('.').next().unwrap_or_default();
    match contents {
        Contents::Headers | Contents::Prefix => true,
        Contents::Libraries | Contents::ThisLibrary => package.is_runtime(stem),
        Contents::Programs => package.programs.iter().any(|program| program == stem),
        Contents::Packages => match name
            .strip_suffix("-config.cmake")
            .or(name.strip_suffix(".pc"))
        {
            Some("hip") => package.role == Role::Hip,
            Some(name) => package.is_runtime(name),
            None => false,
        },
    }
}

fn marker_files_in_prefix(prefix: &Path, package: &KnownPackage) -> Vec<PathBuf> {
    let multiarch = format!("lib/{}-linux-gnu", std::env::consts::ARCH);
    let parts = [
        ("include", Contents::Headers),
        ("lib", Contents::Libraries),
        ("lib64", Contents::Libraries),
        (&multiarch, Contents::Libraries),
        ("bin", Contents::Programs),
    ];
    // A `<Package>_DIR` holds the package file itself, and a sysroot has its prefix in `usr`.
    let mut found = marker_files_in(prefix, Contents::Packages, package);
    for root in [prefix.to_owned(), prefix.join("usr")] {
        for (folder, contents) in parts {
            found.extend(marker_files_in(&root.join(folder), contents, package));
        }
    }
    found
}
