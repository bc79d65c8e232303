//! Reads built files, without running them, and compares them with the kit.

mod advice;
mod build_folder;
mod built_with;
mod content;
mod finding;
mod gpu_code;
mod headers;
mod machine_paths;
mod mixes;
mod paths;
mod python;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use advice::Advice;
use build_folder::BuildFolders;
pub use built_with::kit_of;
pub use finding::Finding;

use crate::error::{Error, Result};
use crate::host::files;
use crate::kit::Kit;
use crate::model::Rpath;
use crate::scan::{self, Kind, Unit};
use crate::store::Store;

pub struct Audit<'a> {
    /// This is `None` outside a project.
    pub kit: Option<&'a Kit>,
    /// This is the folder of `kitpin.toml`.
    pub project: Option<&'a Path>,
    /// The kit's entry points are in this folder, and count as the kit's own tools.
    pub entry_points: Option<PathBuf>,
    pub store: &'a Store,
    /// The files will be shipped, so none may have a path into a store.
    pub portable: bool,
}

pub struct Outcome {
    pub units: Vec<Unit>,
    pub findings: Vec<Finding>,
    /// These say what is worth knowing about files that have no fault.
    pub notes: Vec<Finding>,
}

impl Audit<'_> {
    pub fn run(&self, paths: &[PathBuf]) -> Result<Outcome> {
        let mut found = Vec::new();
        for path in paths {
            found.extend(files_at(path)?);
        }
        let mut seen = BTreeSet::new();
        found.retain(|path| seen.insert(path.clone()));
        let units = scan::files(&found)?;
        let mut builds = BuildFolders::default();
        let mut findings = self.judge(&units, paths, &mut builds);
        if let (Some(kit), Some(project)) = (self.kit, self.project) {
            found.retain(|path| scan::dependencies::is_record(path));
            let search = headers::Search {
                kit,
                project,
                stores: &self.stores(),
                units: &units,
            };
            findings.extend(search.findings(&found, &mut builds)?);
        }
        findings.extend(self.machine_paths(&units, &mut builds)?);
        let mut notes = Vec::new();
        if let Some(kit) = self.kit {
            for unit in &units {
                notes.extend(python::note(kit, unit)?);
            }
        }
        Ok(Outcome {
            units,
            findings,
            notes,
        })
    }

    fn judge(&self, units: &[Unit], named: &[PathBuf], builds: &mut BuildFolders) -> Vec<Finding> {
        let stores = self.stores();
        let in_wheels = units.iter().filter_map(paths::place_in_wheel).collect();
        let mut findings = Vec::new();
        for unit in units {
            let advice = &Advice::for_unit(unit, self.kit, self.project);
            findings.extend(content::broken(unit));
            findings.extend(gpu_code::unreadable(unit));
            if self.portable {
                findings.extend(paths::store_paths(&stores, unit, advice));
            }
            let Some(kit) = self.kit else { continue };
            let build = builds.around(&unit.file);
            findings.extend(gpu_code::targets(kit, unit, build.as_deref(), advice));
            findings.extend(content::msvc_runtime(kit, unit, advice));
            findings.extend(content::iterator_debug_level(unit));
            findings.extend(content::protobuf_version(kit, unit, advice));
            findings.extend(paths::cmake_cache(
                kit,
                self.entry_points.as_deref(),
                unit,
                build.as_deref(),
                advice,
            ));
            if !self.portable {
                findings.extend(paths::outside_libraries(
                    kit,
                    unit,
                    build.as_deref(),
                    &in_wheels,
                    advice,
                ));
            }
        }
        let groups = mixes::groups(units, named, builds);
        if self.kit.is_some() {
            findings.extend(mixes::debug_and_release(&groups));
        }
        findings.extend(mixes::mismatches(&groups, &findings));
        findings
    }

    fn machine_paths(&self, units: &[Unit], builds: &mut BuildFolders) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        let settings = self.kit.map(|kit| &kit.plan.settings);
        let Some(settings) = settings.filter(|settings| settings.is_reproducible()) else {
            return Ok(findings);
        };
        let mut seen = BTreeSet::new();
        for unit in units {
            let is_text = matches!(unit.kind, Kind::CmakeCache | Kind::GeneratedSource);
            if is_text || !seen.insert(&unit.file) {
                continue;
            }
            let mut folders = Vec::from_iter(self.store.prefix_folders());
            folders.extend(self.project.map(Path::to_owned));
            folders.extend(builds.around(&unit.file).map(|build| build.path.clone()));
            let may_search_store = settings.rpath != Some(Rpath::None);
            findings.extend(machine_paths::finding(unit, &folders, may_search_store)?);
        }
        Ok(findings)
    }

    fn stores(&self) -> Vec<PathBuf> {
        let members = self.kit.iter().flat_map(|kit| kit.stored());
        self.store
            .prefix_folders()
            .chain(members.map(|member| member.path.clone()))
            .collect()
    }
}

fn files_at(path: &Path) -> Result<Vec<PathBuf>> {
    let found = path.metadata().map_err(|error| {
        Error::from(error)
            .context(format!("cannot audit `{}`", path.display()))
            .or_hint("name files or folders that exist")
    })?;
    if found.is_file() {
        return Ok(vec![path.to_owned()]);
    }
    let walk = walkdir::WalkDir::new(path).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for item in walk.filter_entry(|item| item.depth() == 0 || !is_passed_over(item)) {
        let item = item.map_err(|error| {
            Error::new(error.to_string()).hint("check its permissions, or leave it out")
        })?;
        // Links inside a folder would show each library several times.
        if item.file_type().is_file() {
            files.push(item.into_path());
        }
    }
    Ok(files)
}

/// In `CMakeFiles`, only the `<target>.dir` folders hold the project's own objects. The rest are CMake's probes.
pub(super) fn is_passed_over(item: &walkdir::DirEntry) -> bool {
    let name = files::name_of(item.path());
    let is_probe = item
        .path()
        .parent()
        .is_some_and(|parent| parent.ends_with("CMakeFiles"))
        && !name.ends_with(".dir");
    is_probe || matches!(name.as_str(), ".git" | ".kitpin")
}
