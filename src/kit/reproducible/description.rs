//! What the launcher must know of its kit.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::host::files;
use crate::model::Role;
use crate::toolchain::Facts;

pub const FILE: &str = "kit.json";
/// The default of `SOURCE_DATE_EPOCH`: the start of 1980, before which a zip file has no dates.
pub const EPOCH: &str = "315532800";
/// For lld-link: a hash in place of the time, and no folder in the name of the PDB or in its paths.
pub const LINKER_FLAGS: [&str; 3] = [
    "/Brepro",
    "/pdbaltpath:%_PDB%",
    "/pdbsourcepath:/kitpin/build",
];

/// In built files, a folder goes by one of these names below `ROOT`.
pub mod names {
    pub const ROOT: &str = "/kitpin";
    pub const SOURCE: &str = "source";
    pub const BUILD: &str = "build";
    /// CMake's source folder, if that is not in the project.
    pub const OUTSIDE: &str = "outside";
    pub const STORE: &str = "store";
}

/// It is read only by a copy of the kitpin that wrote it.
#[derive(Deserialize, Serialize)]
pub struct Description {
    kitpin: String,
    /// How many folders the project lies above the kit's.
    pub project_up: usize,
    /// What goes ahead of the names of the source and build folders. It sets a package's apart from the project's.
    pub scope: String,
    /// The folders of the kit's packages, by their names.
    pub folders: BTreeMap<String, PathBuf>,
    pub has_hip: bool,
    pub is_for_windows: bool,
}

impl Description {
    pub fn of(facts: &Facts) -> Self {
        let mut folders = BTreeMap::new();
        for prefix in facts.prefixes.iter().filter(|prefix| prefix.pinned) {
            folders.insert(name_of_prefix(&prefix.path), prefix.path.clone());
        }
        if let Some(sysroot) = &facts.machine_sysroot {
            folders.insert("vctools".into(), sysroot.vc_tools.clone());
            folders.insert("winsdk".into(), sysroot.sdk.clone());
        }
        let mut scope = String::new();
        if let Some(package) = &facts.package {
            scope = format!("packages/{}/", files::name_of(&package.prefix));
            folders.insert(name_of_prefix(&package.prefix), package.installed.clone());
        }
        Self {
            kitpin: env!("CARGO_PKG_VERSION").into(),
            project_up: facts.project_up(),
            scope,
            folders,
            has_hip: facts.holder(Role::Hip).is_some(),
            is_for_windows: facts.target().is_windows(),
        }
    }

    pub fn read(folder: &Path) -> Result<Self> {
        serde_json::from_slice(&fs_err::read(folder.join(FILE))?)
            .map_err(|error| Error::new(format!("`{FILE}` is damaged")).cause(error))
    }
}

/// The folder's own name has the package's version and key, and is the same in every store.
pub fn name_of_prefix(path: &Path) -> String {
    format!("{}/{}", names::STORE, files::name_of(path))
}
