//! Fills a mirror, which is a folder or a bucket.

use std::collections::{BTreeMap, BTreeSet};

use super::build_cache::push_builds;
use super::installer::Installer;
use super::licences::{accept_licences, not_accepted, open_licences};
use super::sources::with_catalog_sources;
use crate::build::Cache;
use crate::config::Location;
use crate::error::{Context, Error, Result, join};
use crate::fetch::copy_atomically;
use crate::model::{Artifact, Name, Platform, Recipe};
use crate::plan::{Lock, LockedKit, Plan};
use crate::project::Project;

/// Says which hosts to bundle for.
pub enum Hosts {
    AllLocked,
    These(Vec<Platform>),
}

pub struct Bundled {
    pub hosts: Vec<Platform>,
    /// Each artifact comes with its size in bytes.
    pub artifacts: Vec<(Artifact, u64)>,
}

/// Puts each artifact into `mirror` under its digest: upstream names repeat across versions.
pub fn bundle(
    installer: &Installer,
    lock: &Lock,
    kit: Option<&Name>,
    hosts: Hosts,
    accepted: &[Name],
    mirror: &Location,
) -> Result<Bundled> {
    let kits = lock.selected_kits(kit)?;
    let hosts = hosts.among(&kits)?;
    let on_hosts = kits.iter().flat_map(|kit| &kit.hosts);
    let wanted = on_hosts.filter(|(host, _)| hosts.contains(host));
    let labels = BTreeSet::from_iter(wanted.flat_map(|(_, labels)| labels.values()));
    let recipes = Vec::from_iter(labels.iter().filter_map(|label| lock.recipes.get(*label)));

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
    let fetcher = installer.fetcher()?;
    let place_of = |artifact: &Artifact| mirror.join(&artifact.sha256.to_string());
    let (mut sizes, mut missing) = (BTreeMap::new(), Vec::new());
    for (digest, artifact) in &by_digest {
        match fetcher.digest_at(&place_of(artifact))? {
            Some((found, size)) if found == *digest => _ = sizes.insert(found, size),
            _ => missing.push(artifact),
        }
    }
    fetcher.download_all(&missing, "archives", |artifact| {
        let cached = installer.store.cached(&artifact.download_key());
        sizes.insert(artifact.download_key(), fs_err::metadata(&cached)?.len());
        let copied = match place_of(artifact) {
            Location::Path(file) => copy_atomically(&cached, &file, installer.store.flush),
            object => fetcher.put(&object, &cached),
        };
        copied.context(|| format!("cannot write to `{mirror}`"))
    })?;
    // Both maps have the same digests as their keys.
    let artifacts = by_digest.into_values().zip(sizes.into_values()).collect();
    Ok(Bundled { hosts, artifacts })
}

/// Makes `mirror` a build cache too, with the source builds that these kits have installed on this host.
pub fn bundle_builds(
    installer: &Installer,
    project: &Project,
    kit: Option<&Name>,
    mirror: &Location,
) -> Result<BTreeSet<Name>> {
    let cache = Cache::at(mirror.clone());
    let mut bundled = BTreeSet::new();
    for (name, locked) in &installer.current_lock(project)?.kits {
        let has_builds = |plan: Plan| plan.recipes.iter().any(Recipe::is_source_build);
        if kit.is_none_or(|only| only == name)
            && locked.hosts.contains_key(&installer.host)
            && has_builds(installer.locked_kit(project, name)?.plan)
        {
            let (installed, _) = installer.installed_kit(project, name)?;
            let pushed = push_builds(installer, &installed, &cache)?;
            bundled.extend(pushed.uploaded.into_iter().chain(pushed.present));
        }
    }
    Ok(bundled)
}

impl Hosts {
    fn among(self, kits: &[&LockedKit]) -> Result<Vec<Platform>> {
        let locked = BTreeSet::from_iter(kits.iter().flat_map(|kit| kit.hosts.keys().copied()));
        let Self::These(hosts) = self else {
            return Ok(locked.into_iter().collect());
        };
        let Some(host) = hosts.iter().find(|host| !locked.contains(host)) else {
            return Ok(hosts);
        };
        let hint = format!(
            "pass `--all-hosts`, or `--host` with one of {}",
            join(locked)
        );
        Err(Error::new(format!("the project is not locked for `{host}`")).hint(hint))
    }
}
