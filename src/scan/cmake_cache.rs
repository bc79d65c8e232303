//! Reads `CMakeCache.txt`, in which a build folder keeps what its last configure has found.

use std::io;
use std::path::Path;

use crate::host::files;

const LARGEST: u64 = 16 << 20;

#[derive(Default)]
pub struct CmakeCache {
    pub variables: Vec<CacheVariable>,
}

/// The file has one line for each variable, of the form `NAME:TYPE=value`.
pub struct CacheVariable {
    pub name: String,
    pub kind: String,
    pub value: String,
}

impl CmakeCache {
    pub const FILE: &str = "CMakeCache.txt";

    pub fn read(build_folder: &Path) -> io::Result<Self> {
        let bytes = files::read_start(&build_folder.join(Self::FILE), LARGEST)?;
        let mut variables = Vec::new();
        for line in String::from_utf8_lossy(&bytes).lines() {
            if !line.starts_with(['#', '/'])
                && let Some((key, value)) = line.split_once('=')
                && let Some((name, kind)) = key.rsplit_once(':')
            {
                let [name, kind, value] = [name, kind, value].map(str::to_owned);
                variables.push(CacheVariable { name, kind, value });
            }
        }
        Ok(Self { variables })
    }

    /// Returns a variable's value. An empty value counts as unset.
    pub fn get(&self, name: &str) -> Option<&str> {
        let variable = self.variables.iter().find(|other| other.name == name)?;
        Some(variable.value.as_str()).filter(|value| !value.is_empty())
    }

    /// Tells whether CMake has settled on its compilers here, after which it ignores any new toolchain file.
    pub fn is_configured(&self) -> bool {
        self.get("CMAKE_PLATFORM_INFO_INITIALIZED").is_some()
    }

    /// Tells whether the toolchain file of some kit has been read here.
    pub fn has_kit(&self) -> bool {
        self.get("KITPIN_USED_COMPILER").is_some()
    }
}
