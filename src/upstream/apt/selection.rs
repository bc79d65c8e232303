//! Selects the archives of one release: those that it always has, and those of its components.

use std::collections::{BTreeMap, BTreeSet};

use url::Url;

use super::closure::Closure;
use super::index::{AptPackage, BROKEN, Index};
use super::repository::base;
use crate::config::Location;
use crate::error::{Error, Result, closest};
use crate::manifest::{AptRepository, Manifest};
use crate::model::{Artifact, GpuTarget, List, Name, PublicUrl, RelPath, Version};

pub struct Selection<'a> {
    pub archives: Vec<(&'a AptPackage, Artifact)>,
    /// These are the processors whose kernels are among the archives.
    pub kernels: BTreeSet<&'a str>,
    /// Each of these components does without its optional kernels on some targets, because the release has none.
    pub without_kernels: BTreeMap<Name, BTreeSet<&'a GpuTarget>>,
    /// These dependencies are left to the host.
    pub foreign: BTreeSet<&'a str>,
}

impl<'a> Selection<'a> {
    /// Without `gpus`, libraries come with all their kernels.
    pub fn of(
        manifest: &'a Manifest,
        repository: &'a AptRepository,
        index: &'a Index,
        components: &BTreeSet<Name>,
        gpus: Option<&'a [GpuTarget]>,
    ) -> Result<Self> {
        let mut core = Closure::new(index, repository, &manifest.version, gpus);
        add_all(&mut core, index, &repository.packages, &repository.also)?;
        let mut selection = Self {
            archives: Vec::new(),
            kernels: core.kernels.clone(),
            without_kernels: BTreeMap::new(),
            foreign: core.foreign.clone(),
        };
        for package in core.packages.values() {
            let artifact = artifact(repository, package)?;
            selection.archives.push((package, artifact));
        }

        let mut optional: BTreeMap<(&str, &str), (&AptPackage, List<Name>)> = BTreeMap::new();
        for name in components {
            let mut closure = core.clone();
            add_component(&mut closure, index, manifest, name)
                .map_err(|error| error.context(format!("cannot take the component `{name}`")))?;
            for package in closure.packages.into_values() {
                if !core.packages.contains_key(package.name.as_str()) {
                    let entry = optional.entry((&package.name, &package.version));
                    let (_, users) = entry.or_insert((package, List::default()));
                    users.push(name.clone());
                }
            }
            selection.kernels.extend(closure.kernels);
            selection.foreign.extend(closure.foreign);
            if !closure.without_kernels.is_empty() {
                let targets = closure.without_kernels;
                selection.without_kernels.insert(name.clone(), targets);
            }
        }
        for (package, component) in optional.into_values() {
            let artifact = Artifact {
                component,
                ..artifact(repository, package)?
            };
            selection.archives.push((package, artifact));
        }
        Ok(selection)
    }
}

/// Lists the releases for which a shared repository has the first of its `packages`.
pub fn releases_in(repository: &AptRepository, index: &Index) -> Result<BTreeSet<Version>> {
    let mut releases = BTreeSet::new();
    let Some(first) = repository.packages.first() else {
        return Ok(releases);
    };
    for package in index.starting_with(first) {
        let series = &package.name[first.len()..];
        match package.release() {
            Some(release) if release.series().to_string() == series => {
                releases.insert(release);
            }
            None if package.version.is_empty() => return Err(package.lacks("Version")),
            _ => {}
        }
    }
    Ok(releases)
}

fn add_component(
    closure: &mut Closure,
    index: &Index,
    manifest: &Manifest,
    name: &Name,
) -> Result<()> {
    let component = &manifest.components[name];
    if component.optional_kernels {
        let libraries = component.apt.iter().map(|name| closure.full_name(name));
        closure.optional_kernels = libraries.collect();
    }
    let is_found = if component.apt.is_empty() && component.also.is_empty() {
        closure.add(&format!("{name}-dev"))? || closure.add(name)?
    } else {
        add_all(closure, index, &component.apt, &component.also)?
    };
    // A component may have no package of its own, if it stands for others or only changes the layout.
    let mut layouts = manifest.layout.iter();
    let has_layout = layouts.any(|layout| layout.component.contains(name));
    if is_found || has_layout || !component.needs.is_empty() {
        return Ok(());
    }
    let usual = format!("{name}-dev");
    let missing = component.also.first().unwrap_or(&usual);
    Err(no_package(index, &closure.full_name(missing)))
}

/// Returns whether the release has any of the packages.
fn add_all(
    closure: &mut Closure,
    index: &Index,
    needed: &[String],
    also: &[String],
) -> Result<bool> {
    for name in needed {
        if !closure.add(name)? {
            return Err(no_package(index, &closure.full_name(name)));
        }
    }
    let mut is_found = !needed.is_empty();
    for name in also {
        is_found |= closure.add(name)?;
    }
    Ok(is_found)
}

fn no_package(index: &Index, name: &str) -> Error {
    let error = Error::new(format!(
        "the repository has no package `{name}` for this release"
    ));
    let others = index.names().filter(|other| *other != name);
    match closest(name, others) {
        Some(near) => error.cause(format!("the nearest name is `{near}`")),
        None => error,
    }
    .hint("take another release, or do without it; if the repository is being changed just now, try again later")
}

fn artifact(repository: &AptRepository, package: &AptPackage) -> Result<Artifact> {
    let sha256 = package.sha256.ok_or_else(|| package.lacks("SHA256"))?;
    let artifact = Artifact {
        host: List(vec![repository.platform()]),
        size: Some(package.size.ok_or_else(|| package.lacks("Size"))?),
        unpacked: package.installed_kib.map(|kib| kib.saturating_mul(1024)),
        include: List(vec![repository.root.to_string()]),
        moves: BTreeMap::from([(repository.root.clone(), RelPath::default())]),
        ..Artifact::at(address(repository, package)?, Some(sha256))
    };
    artifact.validate()?;
    Ok(artifact)
}

fn address(repository: &AptRepository, package: &AptPackage) -> Result<PublicUrl> {
    if package.file.is_empty() {
        return Err(package.lacks("Filename"));
    }
    let is_plain = !package.file.contains(['\\', '%']) && !package.file.contains("://");
    let Some(path) = RelPath::posix(&package.file).ok().filter(|_| is_plain) else {
        return Err(Error::new(format!(
            "the index names a file outside the repository for `{}`: `{}`",
            package.name,
            package.file.escape_debug()
        ))
        .hint(BROKEN));
    };
    match base(repository)?.join(&path) {
        Location::Web(address) => address.reveal().as_str().parse(),
        Location::Path(file) => match Url::from_file_path(&file) {
            Ok(url) => url.as_str().parse(),
            Err(()) => Err(
                Error::new(format!("`{}` is not a full path", repository.url))
                    .hint("give `[apt]` a whole address"),
            ),
        },
    }
}
