//! Hashes the archives for which no vendor states a digest.

use std::collections::BTreeMap;

use super::installer::Installer;
use crate::error::Result;
use crate::model::Artifact;
use crate::plan::Lock;
use crate::upstream::Upstream;

/// Downloads the artifacts into the cache, and tells `upstream` their digests for the next plan. Returns the addresses
/// that have changed since this machine last downloaded them.
pub(super) fn download_and_hash(
    installer: &Installer,
    artifacts: &[&Artifact],
    upstream: &Upstream,
) -> Result<Vec<String>> {
    let _work = installer.store.begin_work(&*installer.report)?;
    let mut earlier = BTreeMap::new();
    for url in artifacts
        .iter()
        .filter_map(|artifact| artifact.first_download())
    {
        earlier.insert(url.clone(), installer.store.first_download(&url)?);
    }
    installer
        .fetcher()?
        .download_all(artifacts, "first download", |_| Ok(()))?;
    let mut changed = Vec::new();
    for (url, earlier) in earlier {
        let Some(record) = installer.store.first_download(&url)? else {
            continue;
        };
        upstream.learn(&url, &record);
        if earlier.is_some_and(|earlier| earlier.sha256 != record.sha256) {
            changed.push(url);
        }
    }
    Ok(changed)
}

/// Says which of the lock's archives are trusted on the download that has just been made.
pub(super) fn name_trusted(
    installer: &Installer,
    lock: &Lock,
    hashed: &[String],
    changed: &[String],
) {
    let artifacts = lock.recipes.values().flat_map(|recipe| &recipe.artifact);
    let digests =
        BTreeMap::from_iter(artifacts.filter_map(|own| Some((own.first_download()?, own.sha256))));
    for (url, digest) in digests.iter().filter(|(url, _)| hashed.contains(url)) {
        installer.report.note(&format!(
            "no record has a digest for {url}, so it is trusted on this first download, and every later install must \
             match its SHA-256, {digest}"
        ));
        if changed.contains(url) {
            installer.report.note(&format!(
                "{url} has changed since this machine last downloaded it"
            ));
        }
    }
}
