//! Hashes the archives for which no vendor states a digest.

use std::collections::BTreeMap;

use super::installer::Installer;
use crate::error::Result;
use crate::model::Artifact;
use crate::upstream::Upstream;

/// Downloads the artifacts into the cache, and tells `upstream` their digests for the next plan.
pub(super) fn download_and_hash(
    installer: &Installer,
    artifacts: &[&Artifact],
    upstream: &Upstream,
) -> Result<()> {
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
    for (url, earlier) in earlier {
        let Some(record) = installer.store.first_download(&url)? else {
            continue;
        };
        upstream.learn(&url, &record);
        installer.report.note(&format!(
            "no record has a digest for {url}, so it is trusted on this first download, and every later install \
             is held to its SHA-256, {}",
record.sha256
        ));
        if earlier.is_some_and(|earlier| earlier.sha256 != record.sha256) {
            installer.report.note(&format!(
                "{url} has changed since this machine last downloaded it"
            ));
        }
    }
    Ok(())
}
