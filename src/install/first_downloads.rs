//! Archives for which no vendor states a digest.

use std::time::Duration;

use super::installer::Installer;
use super::schedule::progress_of;
use crate::error::Result;
use crate::model::Artifact;
use crate::report::{Progress, check_interrupt};

const LABEL: &str = "first download";

impl Installer {
    /// Gets them into the cache and their digests into the store, where the next plan finds them.
    pub(super) fn hash(&self, artifacts: &[&Artifact]) -> Result<()> {
        let _work = self.store.begin_work(&*self.report)?;
        let fetcher = self.fetcher()?;
        let spools = fetcher.start(artifacts);
        while spools.iter().any(|spool| spool.outcome().is_none()) {
            check_interrupt()?;
            for spool in &spools {
                spool.outcome().transpose()?;
            }
            let progress = progress_of(spools.iter().map(|spool| &**spool));
            self.report.progress(LABEL, progress);
            std::thread::sleep(Duration::from_millis(10));
        }
        self.report.progress(LABEL, Progress::Finished);
        for spool in &spools {
            spool.outcome().transpose()?;
        }
        for artifact in artifacts {
            if let Some(url) = artifact.first_download()
                && let Some(record) = self.store.first_download(url)?
            {
                self.report.note(&format!(
                    "no record has a digest for `{}`, so it is trusted on this first download, and every later \
                     install is held to its SHA-256, {}",
                    artifact.file_name(),
                    record.sha256
                ));
            }
        }
        Ok(())
    }
}
