//! The folders of a kit, and the names by which they go in built files.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::host::{self, files};
use crate::model::origin::SOURCES;
use crate::toolchain::facts::Facts;

/// In built files, a folder goes by one of these names below `ROOT`.
pub mod names {
    pub const ROOT: &str = "/kitpin";
    pub const SOURCE: &str = "source";
    pub const BUILD: &str = "build";
    /// This is the name of CMake's source folder if that is not in the project.
    pub const OUTSIDE: &str = "outside";
    pub const STORE: &str = "store";
    /// This stands for the machine's root in what a sealed source build has taken from the C and C++ libraries.
    pub const SYSROOT: &str = "sysroot";
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct PathMaps {
    /// How many folders the project lies above the kit's.
    project_up: usize,
    /// This goes ahead of the names of the source and build folders, and sets a package's apart from the project's.
    pub scope: String,
    /// The folders of the kit's packages, by their names.
    pub packages: BTreeMap<String, PathBuf>,
    /// In the build of a library from a folder, the sources go by their real paths in that folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub real_sources: Option<PathBuf>,
}

impl PathMaps {
    pub fn of(facts: &Facts) -> Self {
        let mut packages = BTreeMap::new();
        for prefix in facts.prefixes.iter().filter(|prefix| prefix.pinned) {
            let name = format!("{}/{}", names::STORE, prefix.neutral_name());
            packages.insert(name, prefix.path.clone());
        }
        if let Some(sysroot) = &facts.machine_sysroot {
            packages.insert("vctools".into(), sysroot.vc_tools.clone());
            packages.insert("winsdk".into(), sysroot.sdk.clone());
        }
        let mut scope = String::new();
        if let Some(package) = &facts.package {
            scope = format!("packages/{}/", package.name);
            let name = format!("{}/{}/{}", names::STORE, package.name, &*package.part);
            packages.insert(name.trim_end_matches('/').into(), package.installed.clone());
        }
        if let Some(sysroot) = facts.seal().and_then(|seal| seal.sysroot.clone()) {
            packages.insert(names::SYSROOT.into(), sysroot);
        }
        Self {
            project_up: facts.project_up(),
            scope,
            packages,
            real_sources: facts
                .package
                .as_ref()
                .and_then(|own| own.real_sources.clone()),
        }
    }

    /// Returns the flags that give the sources in a build's workspace their real paths. Meson names them from its build folder.
    pub fn real_source_flags(&self, workspace: &Path) -> Vec<String> {
        let copies = [
            host::slashed(&workspace.join(SOURCES)),
            format!("../{SOURCES}"),
        ];
        let real = self.real_sources.iter().map(|real| host::slashed(real));
        // Compilers do not agree on which `=` parts the two paths.
        real.filter(|real| !real.contains('=') && !copies[0].contains('='))
            .flat_map(|real| {
                copies
                    .clone()
                    .map(|copy| format!("-ffile-prefix-map={copy}={real}"))
            })
            .collect()
    }

    /// The project's folder as the entry point's path or the shell spells it, which may be through a link.
    pub fn project(&self, entry_point: &Path, kit_folder: &Path) -> PathBuf {
        let real = kit_folder
            .ancestors()
            .nth(self.project_up)
            .unwrap_or(kit_folder);
        let shells = PathBuf::from(host::var("PWD").unwrap_or_default());
        let is_other_spelling = |path: &&Path| {
            let is_plain =
                path.is_absolute() && !path.components().any(|part| part == Component::ParentDir);
            is_plain && *path != real && files::real_path(path).is_ok_and(|found| found == real)
        };
        let mut spellings = entry_point.ancestors().chain(shells.ancestors());
        spellings.find(is_other_spelling).unwrap_or(real).to_owned()
    }
}

/// A prefix's own name has the package's version and key, and is the same in every store.
pub fn name_of_prefix(path: &Path) -> String {
    format!("{}/{}", names::STORE, files::name_of(path))
}
