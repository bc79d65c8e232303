//! Writes a mirror folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use super::{Installer, with_catalog_sources};
use crate::error::{Context, Result, if_found};
use crate::host::files::{self, Pending};
use crate::model::{Artifact, Digest, Recipe};
use crate::report::{Progress, check_interrupt};

impl Installer {
    /// Puts each artifact into `folder` under its digest: upstream names repeat across versions. Returns each
    /// with its size. The caller holds `Store::begin_work`.
    pub fn bundle(&self, recipes: &[&Recipe], folder: &Path) -> Result<Vec<(Artifact, u64)>> {
        let mut artifacts = BTreeMap::new();
        for recipe in recipes {
            artifacts.extend(
                with_catalog_sources(recipe)?
                    .into_iter()
                    .map(|artifact| (artifact.sha256, artifact)),
            );
        }
        let place = |artifact: &Artifact| folder.join(artifact.sha256.to_string());
        let mut missing = Vec::new();
        for artifact in artifacts.values() {
            let present = if_found(fs_err::File::open(place(artifact)))?
                .map(Digest::of_stream)
                .transpose()?;
            missing.extend(
                (present.map(|(digest, _)| digest) != Some(artifact.sha256)).then_some(artifact),
            );
        }

        let fetcher = self.fetcher()?;
        let spools = fetcher.start(&missing);
        let mut waiting: BTreeSet<usize> = (0..missing.len()).collect();
        while !waiting.is_empty() {
            check_interrupt()?;
            let (done, totals): (Vec<u64>, Vec<Option<u64>>) =
                spools.iter().map(|spool| spool.progress()).unzip();
            self.report.progress(
                "archives",
                Progress::Bytes {
                    done: done.iter().sum(),
                    total: totals.into_iter().sum(),
                },
            );
            let Some(index) = waiting
                .iter()
                .copied()
                .find(|index| spools[*index].outcome().is_some())
            else {
                std::thread::sleep(Duration::from_millis(10));
                continue;
            };
            spools[index].wait()?;
            let copy = Pending::new(&place(missing[index]), b"")?;
            let mut file = fs_err::File::create(copy.path())?.into_file();
            std::io::copy(
                &mut fs_err::File::open(self.store.cached(&missing[index].sha256))?.into_file(),
                &mut file,
            )
            .and_then(|_| {
                if self.store.flush {
                    files::flush(copy.path())
                } else {
                    Ok(())
                }
            })
            .context(|| format!("cannot write to `{}`", folder.display()))?;
            copy.commit()?;
            waiting.remove(&index);
        }
        self.report.progress("archives", Progress::Finished);
        artifacts
            .into_values()
            .map(|artifact| Ok((artifact.clone(), fs_err::metadata(place(&artifact))?.len())))
            .collect()
    }
}
