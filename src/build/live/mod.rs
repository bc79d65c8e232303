//! Keeps a build's scratch folder from one edit to the next.
//!
//! A build is *live* if its sources are a folder of the user's, or if it sees a build that is. It works on copies of the
//! sources like any other, so it is sealed in the same way, and only the files that have changed are copied again.

mod content;
mod kept_pass;
mod real_names;
mod record;
mod snapshot;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use self::kept_pass::KeptPass;
pub use self::real_names::{RealNames, name_real_headers};
pub use self::snapshot::Snapshot;
use self::snapshot::Times;
use super::pass::Pass;
use crate::error::Result;
use crate::host::files;
use crate::model::origin::SOURCES;
use crate::model::{BuildType, Digest, RelPath};
use crate::store::{Header, Receipt};

/// This file in the scratch folder has the snapshot of the user's folder that its copy matches.
const COPIED_FILE: &str = ".copied.json";
/// This file in the scratch folder says what the installed files of each finished pass were built from.
const BUILT_FILE: &str = ".built.json";

/// This gives the [`sources_key`] for each build type.
pub type BuiltFrom = BTreeMap<BuildType, Digest>;

pub struct Live {
    pub scratch: PathBuf,
    /// These files and folders in the scratch folder are the sources.
    pub(super) sources: Vec<PathBuf>,
    /// This is the content of the user's folder, if the sources are one.
    pub(super) snapshot: Option<Snapshot>,
    /// These are the prefixes of the live builds that it sees.
    needs: Vec<PathBuf>,
    /// The files of the other build type stay as they are, if there are any.
    wanted: Vec<BuildType>,
}

/// Reads what a library's folder holds now. `scratch` may tell which of its files have not changed.
pub fn snapshot_of(folder: &Path, scratch: &Path, store: &Path) -> Result<Snapshot> {
    let earlier = record::read(&scratch.join(COPIED_FILE))?.unwrap_or_default();
    Snapshot::take(folder, content::of_folder(folder, store)?, &earlier)
}

/// Copies all that the snapshot has of `folder` to `to`.
pub fn copy_folder(mut snapshot: Snapshot, folder: &Path, to: &Path) -> Result<()> {
    let names = snapshot.differences(&Snapshot::default());
    snapshot.copy(&names, [folder, to], Times::OfSources)
}

/// Returns the part of a live build's key that edits change: the content of its folder, and the same key of each live need.
pub fn sources_key(snapshot: Option<&Snapshot>, needs: &[Option<Digest>]) -> Digest {
    Digest::of(&(snapshot.map(Snapshot::digest), needs))
}

/// Hashes all that a configure learns from these prefixes, which leaves out their headers and the content of their libraries.
pub fn package_digest(prefixes: &[PathBuf]) -> Result<Digest> {
    let mut parts = Vec::new();
    for prefix in prefixes {
        for entry in Receipt::read(prefix)?
            .into_iter()
            .flat_map(|own| own.entries)
        {
            let path = entry.path();
            let is_read = path.ends_with(".cmake") || path.ends_with(".pc");
            let digest = entry.file().filter(|_| is_read).map(|file| file.blake3);
            if !path.parts().take(2).any(|part| part == "include") {
                parts.push((path.clone(), digest));
            }
        }
    }
    Ok(Digest::of(&parts))
}

impl Live {
    pub fn new(scratch: &Path, needs: Vec<PathBuf>, wanted: &[BuildType]) -> Self {
        Self {
            scratch: scratch.to_owned(),
            sources: Vec::new(),
            snapshot: None,
            needs,
            wanted: wanted.to_vec(),
        }
    }

    /// Takes the sources from a folder that archives have been unpacked into.
    pub fn take_unpacked(&mut self, unpacked: &Path) -> Result<()> {
        for path in files::children(unpacked)? {
            let kept = self.scratch.join(files::name_of(&path));
            files::remove(&kept)?;
            files::rename(&path, &kept)?;
            self.sources.push(kept);
        }
        Ok(())
    }

    /// Takes the sources from the user's folder. The last build has put other files in the place of `replaced`.
    pub fn take_folder(
        &mut self,
        folder: &Path,
        mut snapshot: Snapshot,
        replaced: &[RelPath],
    ) -> Result<()> {
        let (record, top) = (self.scratch.join(COPIED_FILE), self.scratch.join(SOURCES));
        let copied: Option<Snapshot> = record::read(&record)?;
        // Without its record, a copy that a kill has left half done is made anew.
        files::remove(if copied.is_some() { &record } else { &top })?;
        let mut copied = copied.unwrap_or_default();
        for file in replaced {
            files::remove(&file.under(&top))?;
            copied.forget(file);
        }
        fs_err::create_dir_all(&top)?;
        let changed = snapshot.differences(&copied);
        snapshot.copy(&changed, [folder, &top], Times::OfSources)?;
        record::write(&record, &snapshot)?;
        (self.sources, self.snapshot) = (vec![top], Some(snapshot));
        Ok(())
    }

    /// A pass runs if it has no files yet, or if its build type is wanted and its files are behind.
    pub(super) fn is_due(&self, pass: Pass, is_wanted_anyway: bool) -> Result<bool> {
        let kind = type_served_by(pass);
        let is_wanted = is_wanted_anyway || self.wanted.contains(&kind);
        Ok(match self.built()?.get(&kind) {
            Some(built) => is_wanted && *built != self.key(kind)?,
            None => true,
        })
    }

    /// Throws away what the pass has installed before, since the library may no longer have all of those files.
    pub(super) fn begin(&self, pass: Pass) -> Result<()> {
        let mut built = self.built()?;
        if built.remove(&type_served_by(pass)).is_some() {
            record::write(&self.scratch.join(BUILT_FILE), &built)?;
        }
        files::remove(&pass.install_folder(&self.scratch))
    }

    /// `all` are the passes whose files go into the prefix, and `run` those that have just run a build system.
    pub(super) fn finish(&self, all: &[Pass], run: &[Pass]) -> Result<BuiltFrom> {
        let mut built = self.built()?;
        for &pass in all {
            let kind = type_served_by(pass);
            if run.contains(&pass) || !built.contains_key(&kind) {
                built.insert(kind, self.key(kind)?);
            }
        }
        let has_debug = all.contains(&Pass::Debug);
        built.retain(|kind, _| has_debug || *kind != BuildType::Debug);
        record::write(&self.scratch.join(BUILT_FILE), &built)?;
        if !has_debug {
            built.insert(BuildType::Debug, self.key(BuildType::Debug)?);
        }
        Ok(built)
    }

    fn built(&self) -> Result<BuiltFrom> {
        Ok(record::read(&self.scratch.join(BUILT_FILE))?.unwrap_or_default())
    }

    /// The needs count as they are installed, which may be behind their folders.
    fn key(&self, kind: BuildType) -> Result<Digest> {
        Ok(sources_key(self.snapshot.as_ref(), &self.needs_keys(kind)?))
    }

    fn needs_keys(&self, kind: BuildType) -> Result<Vec<Option<Digest>>> {
        let mut keys = Vec::new();
        for prefix in &self.needs {
            let header = Header::read(prefix)?;
            keys.push(header.and_then(|header| header.build.built_from.get(&kind).copied()));
        }
        Ok(keys)
    }
}

/// The top of a prefix counts as Release here, even in a kit that builds only Debug.
fn type_served_by(pass: Pass) -> BuildType {
    if pass == Pass::Debug {
        BuildType::Debug
    } else {
        BuildType::Release
    }
}
