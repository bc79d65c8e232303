//! Writes a mirror folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::build_cache::push_builds;

use super::installer::Installer;
use super::licences::{accept_licences, not_accepted, open_licences};
use super::sources::with_catalog_sources;
use crate::build::Cache;
use crate::config::Location;
use crate::error::{Context, Error, Result, if_found, join};
use crate::host::files;
use crate::host::pending::Pending;
use crate::model::{Artifact, Digest, Name, Platform, Recipe};
use crate::plan::{Lock, LockedKit, Plan};
use crate::project::Project;

/// The hosts to bundle for.
pub enum Hosts {
    AllLocked,
    These(Vec<Platform>),
}

pub struct Bundled {
    pub hosts: Vec<Platform>,
    /// Each with its size.
    pub artifacts: Vec<(Artifact, u64)>,
}

/// Puts each artifact into `folder` under its digest: upstream names repeat across versions.
pub fn bundle(
    installer: &Installer,
    lock: &Lock,
    kit: Option<&Name>,
    hosts: Hosts,
    accepted: &[Name],
    folder: &Path,
) -> Result<Bundled> {
    let kits = lock.selected_kits(kit)?;
    let hosts = hosts.among(&kits)?;
    let mut labels = BTreeSet::new();
    for kit in &kits {
        labels.extend(
            hosts
                .iter()
                .filter_map(|host| kit.hosts.get(host))
                .flat_map(BTreeMap::values),
        );
    }
    let recipes: Vec<&Recipe> = labels
        .into_iter()
        .filter_map(|label| lock.recipes.get(label))
        .collect();

    let open = open_licences(&installer.store, recipes.iter().copied())?;
    if let Some(refusal) = not_accepted(&open, accepted) {
        return Err(refusal);
    }
    accept_licences(&installer.store, &open, &[])?;

    let mut by_digest = BTreeMap::new();
    for recipe in recipes {
        for artifact in with_catalog_sources(recipe)? {
            by_digest.insert(artifact.download_key(), artifact);
        }
    }
    let _work = installer.store.begin_work(&*installer.report)?;
    write_missing(installer, by_digest.values(), folder)?;
    let mut artifacts = Vec::new();
    for (digest, artifact) in by_digest {
        artifacts.push((
            artifact,
            fs_err::metadata(folder.join(digest.to_string()))?.len(),
        ));
    }
    Ok(Bundled { hosts, artifacts })
}

/// Makes `folder` a build cache too, with the source builds that these kits have installed on this host.
pub fn bundle_builds(
    installer: &Installer,
    project: &Project,
    kit: Option<&Name>,
    folder: &Path,
) -> Result<BTreeSet<Name>> {
    let cache = Cache::at(Location::Path(folder.to_owned()));
    let mut bundled = BTreeSet::new();
    for (name, locked) in &installer.current_lock(project)?.kits {
        let has_builds = |plan: Plan| plan.recipes.iter().any(Recipe::is_source_build);
        if kit.is_none_or(|only| only == name)
            && locked.hosts.contains_key(&installer.host)
            && has_builds(installer.locked_kit(project, name)?.plan)
        {
            let pushed = push_builds(
                installer,
                &installer.installed_kit(project, name)?.0,
                &cache,
            )?;
            bundled.extend(pushed.uploaded.into_iter().chain(pushed.present));
        }
    }
    Ok(bundled)
}

fn write_missing<'a>(
    installer: &Installer,
    artifacts: impl Iterator<Item = &'a Artifact>,
    folder: &Path,
) -> Result<()> {
    let mut missing = Vec::new();
    for artifact in artifacts {
        if !holds(folder, &artifact.download_key())? {
            missing.push(artifact);
        }
    }
    let copy = |artifact: &Artifact| copy_from_cache(installer, &artifact.download_key(), folder);
    installer
        .fetcher()?
        .download_all(&missing, "archives", copy)
}

fn copy_from_cache(installer: &Installer, digest: &Digest, folder: &Path) -> Result<()> {
    let cannot_write = || format!("cannot write to `{}`", folder.display());
    let copy = Pending::among_others(&folder.join(digest.to_string()), b"")?;
    let mut source = fs_err::File::open(installer.store.cached(digest))?.into_file();
    let mut destination = fs_err::File::create(copy.path())?.into_file();
    std::io::copy(&mut source, &mut destination).context(cannot_write)?;
    if installer.store.flush {
        files::flush(copy.path()).context(cannot_write)?;
    }
    copy.commit()
}

impl Hosts {
    fn among(self, kits: &[&LockedKit]) -> Result<Vec<Platform>> {
        let locked: BTreeSet<Platform> = kits
            .iter()
            .flat_map(|kit| kit.hosts.keys().copied())
            .collect();
        let Self::These(hosts) = self else {
            return Ok(locked.into_iter().collect());
        };
        match hosts.iter().find(|host| !locked.contains(host)) {
            Some(host) => Err(
                Error::new(format!("the project is not locked for `{host}`")).hint(format!(
                    "pass `--all-hosts`, or `--host` with one of {}",
                    join(locked)
                )),
            ),
            None => Ok(hosts),
        }
    }
}

fn holds(folder: &Path, digest: &Digest) -> Result<bool> {
    let Some(file) = if_found(fs_err::File::open(folder.join(digest.to_string())))? else {
        return Ok(false);
    };
    let (found, _) = Digest::of_stream(file)?;
    Ok(found == *digest)
}
