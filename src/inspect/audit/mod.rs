//! Reads built files, without running them, and compares them with the kit.

mod binary;
mod bundle;
mod judge;
mod runtime;
mod text;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use self::runtime::Crt;
use crate::error::{Error, Result};
use crate::host::files;
use crate::kit::Kit;
use crate::model::Version;
use crate::parallel;

/// A file, or one member of an archive, and what it shows.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Unit {
    #[serde(serialize_with = "lossy")]
    pub file: PathBuf,
    pub member: Option<String>,
    pub kind: Kind,
    /// The targets of all bundles together.
    pub gpu_targets: BTreeSet<String>,
    /// Each different set of targets among its offload bundles.
    #[serde(skip)]
    bundles: BTreeSet<BTreeSet<String>>,
    pub runtimes: BTreeSet<Crt>,
    pub iterator_debug_level: Option<u8>,
    pub protobuf: Option<Version>,
    pub needs: Vec<String>,
    pub search_path: Vec<String>,
    /// The search path is a `DT_RPATH`, which beats `LD_LIBRARY_PATH`.
    #[serde(skip)]
    searches_first: bool,
    /// The entries of a `CMakeCache.txt`.
    #[serde(skip)]
    cache: Vec<(String, String)>,
    pub broken: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Eq, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    #[default]
    Object,
    Program,
    Library,
    Archive,
    /// GPU code on its own.
    CodeObject,
    Bundle,
    GeneratedSource,
    CmakeCache,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub check: &'static str,
    pub file: String,
    pub has: String,
    pub wants: String,
    pub fix: String,
}

pub struct Audit<'a> {
    /// `None` outside a project.
    pub kit: Option<&'a Kit>,
    /// With `--portable`: the folders that no shipped file may search.
    pub stores: Option<Vec<PathBuf>>,
}

fn lossy<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&path.to_string_lossy())
}

impl Unit {
    pub fn name(&self) -> String {
        format!(
            "{}{}",
            self.file.display(),
            self.member
                .as_ref()
                .map(|member| format!("({member})"))
                .unwrap_or_default()
        )
    }

    fn add_bundle(&mut self, targets: BTreeSet<String>) {
        if !targets.is_empty() {
            self.gpu_targets.extend(targets.iter().cloned());
            self.bundles.insert(targets);
        }
    }
}

impl Audit<'_> {
    pub fn run(&self, paths: &[PathBuf]) -> Result<(Vec<Unit>, Vec<Finding>)> {
        let mut found = Vec::new();
        for path in paths {
            fs_err::metadata(path).map_err(|error| {
                Error::from(error)
                    .context(format!("cannot audit `{}`", path.display()))
                    .or_hint("name files or folders that exist")
            })?;
            for item in walkdir::WalkDir::new(path)
                .sort_by_file_name()
                .into_iter()
                .filter_entry(|item| item.depth() == 0 || !is_passed_over(item))
            {
                let item = item.map_err(|error| {
                    Error::new(error.to_string()).hint("name only what you can read")
                })?;
                // Links inside a folder would show each library several times.
                found.extend(
                    (item.file_type().is_file() || item.depth() == 0 && path.is_file())
                        .then(|| item.into_path()),
                );
            }
        }
        let mut seen = BTreeSet::new();
        found.retain(|path: &PathBuf| seen.insert(path.clone()));
        let read = |(): &mut (), path: &PathBuf| {
            Ok(text::read(path)?.map_or_else(|| binary::read(path), |unit| Ok(vec![unit]))?)
        };
        let units: Vec<Unit> = parallel::map(&found, parallel::cores(), || (), read)?
            .into_iter()
            .flatten()
            .collect();
        let findings = judge::findings(self, &units, paths);
        Ok((units, findings))
    }
}

/// In `CMakeFiles`, only the `<target>.dir` folders hold the project's own objects. The rest are CMake's probes.
fn is_passed_over(item: &walkdir::DirEntry) -> bool {
    let name = files::name_of(item.path());
    let is_probe = item
        .path()
        .parent()
        .is_some_and(|parent| parent.ends_with("CMakeFiles"))
        && !name.ends_with(".dir");
    is_probe || matches!(name.as_str(), ".git" | ".kitpin")
}
