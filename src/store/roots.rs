//! Records which project uses which prefixes and archives, so that `gc` keeps them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{SCHEMA, Store};
use crate::error::{Error, Result, if_found};
use crate::host::observed::{Question, note};
use crate::host::{self, Observed, files};
use crate::model::{Digest, Name, check_schema};
use crate::report::Report;

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Uses {
    pub prefixes: BTreeSet<String>,
    pub archives: BTreeSet<Digest>,
    /// This is the file name of the compiler proxy that the kit's entry points start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proxy: Option<String>,
}

#[derive(Debug, Deserialize, Serialize)]
pub(super) struct Root {
    schema: u32,
    pub machine: String,
    /// This is the project's `kitpin.toml`.
    pub project: PathBuf,
    pub kits: BTreeMap<Name, Uses>,
    /// This is true if the project had its `.kitpin/` yet.
    #[serde(default)]
    settled: bool,
}

impl Root {
    pub fn folder(&self) -> &Path {
        self.project.parent().unwrap_or(&self.project)
    }

    fn write(&self, store: &Store, path: &Path) -> Result<()> {
        store.write_record(
            path,
            &serde_json::to_vec(self).map_err(std::io::Error::from)?,
        )
    }

    pub fn read(path: &Path) -> Result<Option<Self>> {
        let Some(bytes) = if_found(fs_err::read(note(Question::Content, path)))? else {
            return Ok(None);
        };
        let broken = |error| Error::new(format!("cannot read `{}`", path.display())).cause(error);
        let value: serde_json::Value = serde_json::from_slice(&bytes).map_err(broken)?;
        check_schema(path, value["schema"].as_u64().unwrap_or(0), SCHEMA)?;
        Self::deserialize(value).map(Some).map_err(broken)
    }
}

/// Returns a file's inode, and how many hard links it has.
pub(super) fn inode_and_links(path: &Path) -> Option<(u64, u64)> {
    files::identity(&files::metadata(path).ok()?)
}

fn inode(path: &Path) -> Option<u64> {
    inode_and_links(path).map(|(inode, _)| inode)
}

/// Returns a second name for a file in the project. While the file has a name elsewhere, the project has only moved.
pub(super) fn anchor(root_file: &Path) -> PathBuf {
    root_file.with_extension("anchor")
}

impl Store {
    pub(super) fn root_file(&self, project: &Path) -> PathBuf {
        let id = Digest::of(&(host::machine_name(), project.to_string_lossy()));
        self.root
            .join("roots")
            .join(format!("{}.json", id.short(24)))
    }

    /// Returns what is on record for each kit of the project whose `kitpin.toml` is at `project`.
    pub fn recorded(&self, project: &Path) -> BTreeMap<Name, Uses> {
        match Root::read(&self.root_file(project)) {
            Ok(Some(root)) => root.kits,
            _ => BTreeMap::new(),
        }
    }

    /// Tells whether the root was written before the project had its present `.kitpin/.gitignore`.
    pub fn lacks_anchor(&self, project: &Path, gitignore: &Path) -> bool {
        let path = self.root_file(project);
        let is_other =
            inode(&anchor(&path)).is_some_and(|old| inode(gitignore).is_some_and(|new| new != old));
        is_other
            || gitignore.observed().exists()
                && matches!(Root::read(&path), Ok(Some(root)) if !root.settled)
    }

    /// Another project may have stood at this path, and have moved on. Its root then stays, under another name.
    fn set_aside_if_moved(&self, path: &Path, gitignore: &Path) -> Result<()> {
        let old = inode_and_links(&anchor(path));
        let Some((old, _)) =
            old.filter(|(old, names)| *names > 1 && inode(gitignore) != Some(*old))
        else {
            return Ok(());
        };
        let Ok(Some(mut root)) = Root::read(path) else {
            return Ok(());
        };
        root.project = root
            .project
            .with_file_name(".kitpin-moved")
            .join("kitpin.toml");
        let aside = path.with_file_name(format!("moved-{old}.json"));
        root.write(self, &aside)?;
        files::rename(&anchor(path), &anchor(&aside))
    }

    /// Changes what is on record, in one step with reading it. The caller holds `begin_work`. `gitignore` is a file in
    /// the project that is never rewritten.
    pub fn change_root(
        &self,
        project: &Path,
        gitignore: &Path,
        report: &dyn Report,
        change: impl FnOnce(&mut BTreeMap<Name, Uses>),
    ) -> Result<()> {
        let _lock = self.lock("roots", "record its project", report)?;
        let mut kits = self.recorded(project);
        change(&mut kits);
        let path = self.root_file(project);
        self.set_aside_if_moved(&path, gitignore)?;
        files::remove(&anchor(&path))?;
        // Across file systems there is no anchor; a moved project is then known again from its next command.
        if inode(gitignore).is_some() {
            let _ = std::fs::hard_link(gitignore, anchor(&path));
        }
        let root = Root {
            schema: SCHEMA,
            machine: host::machine_name(),
            project: project.to_owned(),
            kits,
            settled: gitignore.observed().exists(),
        };
        root.write(self, &path)
    }
}
