//! Reads the sources of new libraries, so that the lock can say what each of them uses.

use super::installer::Installer;
use super::schedule::{ArchiveSet, unpack_all};
use crate::build::{prepare, read_uses};
use crate::error::Result;
use crate::model::origin::SOURCES;
use crate::model::{Layout, Recipe};
use crate::upstream::Upstream;

/// Downloads and unpacks the library, and tells `upstream` what it uses for the next plan.
pub(super) fn read_sources(
    installer: &Installer,
    recipe: &Recipe,
    upstream: &Upstream,
) -> Result<()> {
    let Installer { store, report, .. } = installer;
    let set = ArchiveSet::to_inspect(recipe);
    let _work = store.begin_work(&**report)?;
    let _lock = store.lock_prefix(&set.id, &**report)?;
    for unpacked in unpack_all(installer, &installer.fetcher()?, &[set])? {
        unpacked.tree.finish(&Layout::default())?;
        if let (Some(library), [step]) = (&recipe.library, &recipe.build[..]) {
            // A patch that does not apply stops the build, whose error says more and names a log.
            let _ = prepare(
                library,
                &unpacked.staging.path().join(SOURCES),
                &step.dir_in_sources(),
            );
        }
        upstream.learn_uses(
            recipe.content(),
            read_uses(recipe, unpacked.staging.path())?,
        );
    }
    Ok(())
}
