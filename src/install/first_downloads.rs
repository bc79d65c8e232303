//! Archives for which no vendor states a digest.

use std::collections::BTreeMap;
use std::time::Duration;

use super::installer::Installer;
use super::schedule::progress_of;
use crate::error::Result;
use crate::model::Artifact;
use crate::report::{Progress, check_interrupt};
use crate::upstream::Upstream;

const LABEL: &str = "first download";

/// Downloads them into the cache, and tells `upstream` their digests for the next plan.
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
        earlier.insert(url, installer.store.first_download(url)?);
    }
    let fetcher = installer.fetcher()?;
    let spools = fetcher.start(artifacts);
    while spools.iter().any(|spool| spool.outcome().is_none()) {
        check_interrupt()?;
        for spool in &spools {
            spool.outcome().transpose()?;
        }
        let progress = progress_of(spools.iter().map(|spool| &**spool));
        installer.report.progress(LABEL, progress);
        std::thread::sleep(Duration::from_millis(10));
    }
    installer.report.progress(LABEL, Progress::Finished);
    for spool in &spools {
        spool.outcome().transpose()?;
    }
    for (url, earlier) in earlier {
        let Some(record) = installer.store.first_download(url)? else {
            continue;
        };
        upstream.learn(url, &record);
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
