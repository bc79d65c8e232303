//! Which project uses which prefixes and archives, so that `gc` keeps them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{SCHEMA, Store};
use crate::error::{Error, Result, if_found};
use crate::host::{self, files};
use crate::model::{Digest, Name, check_schema};
use crate::report::Report;

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Uses {
    pub prefixes: BTreeSet<String>,
    pub archives: BTreeSet<Digest>,
}

#[derive(Debug, Deserialize, Serialize)]
pub(super) struct Root {
    schema: u32,
    pub machine: String,
    /// The project's `kitpin.toml`.
    pub project: PathBuf,
    pub kits: BTreeMap<Name, Uses>,
    /// Whether the project had its `.kitpin/` yet.
    #[serde(default)]
    settled: bool,
}

impl Root {
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let Some(bytes) = if_found(fs_err::read(path))? else { return Ok(None) };
        let broken = |error| Error::new(format!("cannot read `{}`", path.display())).cause(error);
        let value: serde_json::Value = serde_json::from_slice(&bytes).map_err(broken)?;
        check_schema(path, value["schema"].as_u64().unwrap_or(0), SCHEMA)?;
        Self::deserialize(value).map(Some).map_err(broken)
    }
}

/// A second name for a file in the project. While the file has a name elsewhere, the project has only moved.
pub(super) fn anchor(root_file: &Path) -> PathBuf {
    root_file.with_extension("anchor")
}

impl Store {
    fn root_file(&self, project: &Path) -> PathBuf {
        let id = Digest::of(&(host::machine_name(), project.to_string_lossy()));
        self.root.join("roots").join(format!("{}.json", id.short(24)))
    }

    /// What is on record for each kit of the project whose `kitpin.toml` is at `project`.
    pub fn recorded(&self, project: &Path) -> BTreeMap<Name, Uses> {
        Root::read(&self.root_file(project)).ok().flatten().map(|root| root.kits).unwrap_or_default()
    }

    /// Whether the root was written before the project's landmark was there.
    pub fn lacks_anchor(&self, project: &Path) -> bool {
        Root::read(&self.root_file(project)).ok().flatten().is_some_and(|root| !root.settled)
    }

    /// The caller holds `begin_work`. `landmark` is a file in the project that is never rewritten.
    pub fn record(
        &self,
        project: &Path,
        landmark: &Path,
        kits: BTreeMap<Name, Uses>,
        report: &dyn Report,
    ) -> Result<()> {
        let _lock = self.lock("roots", "record its project", report)?;
        files::clear_pending(files::children(&self.root.join("roots"))?)?;
        let path = self.root_file(project);
        files::remove(&anchor(&path))?;
        // Across file systems there is no anchor; a moved project is then known again from its next command.
        if landmark.metadata().is_ok_and(|found| files::identity(&found).is_some()) {
            let _ = std::fs::hard_link(landmark, anchor(&path));
        }
        let root = Root {
            schema: SCHEMA,
            machine: host::machine_name(),
            project: project.to_owned(),
            kits,
            settled: landmark.exists(),
        };
        files::replace(&path, &serde_json::to_vec(&root).map_err(std::io::Error::from)?)
    }
}
