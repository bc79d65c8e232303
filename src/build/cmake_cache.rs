//! What a configure has left in `CMakeCache.txt`.

use std::path::Path;

use crate::error::Result;
use crate::host::files;

/// The parts of the C and C++ libraries, which belong to the compiler and the system.
const OF_THE_SYSTEM: [&str; 11] = [
    "libatomic",
    "libc",
    "libdl",
    "libgcc",
    "libgcc_s",
    "libm",
    "libpthread",
    "libresolv",
    "librt",
    "libstdc++",
    "libutil",
];

const EXTRAS: [&str; 9] = [
    "BENCHMARK",
    "BENCHMARKS",
    "DOC",
    "DOCS",
    "EXAMPLE",
    "EXAMPLES",
    "TEST",
    "TESTING",
    "TESTS",
];

pub struct CmakeCache(Vec<Variable>);

struct Variable {
    name: String,
    kind: String,
    value: String,
}

impl CmakeCache {
    pub fn read(build_folder: &Path) -> Result<Self> {
        let bytes = fs_err::read(build_folder.join("CMakeCache.txt"))?;
        let mut variables = Vec::new();
        for line in String::from_utf8_lossy(&bytes).lines() {
            if !line.starts_with(['#', '/'])
                && let Some((key, value)) = line.split_once('=')
                && let Some((name, kind)) = key.rsplit_once(':')
            {
                variables.push(Variable {
                    name: name.to_owned(),
                    kind: kind.to_owned(),
                    value: value.to_owned(),
                });
            }
        }
        Ok(Self(variables))
    }

    /// Those that the project offers to set.
    pub fn options(&self) -> impl Iterator<Item = &str> {
        let is_offered = |variable: &&Variable| matches!(&*variable.kind, "BOOL" | "STRING");
        let offered = self.0.iter().filter(is_offered);
        offered.map(|variable| &*variable.name)
    }

    /// The switches that are on, and whose names tell of something that is not the library itself.
    pub fn extras(&self) -> Vec<&str> {
        let mut extras = Vec::new();
        for Variable { name, kind, value } in &self.0 {
            let is_on = kind == "BOOL" && matches!(&*value.to_uppercase(), "ON" | "TRUE" | "1");
            let upper = name.to_uppercase();
            let has_any = |words: &[&str]| upper.split('_').any(|word| words.contains(&word));
            if is_on && has_any(&EXTRAS) && !has_any(&["CMAKE", "NO", "DISABLE", "SKIP"]) {
                extras.push(name.as_str());
            }
        }
        extras
    }

    /// The names of the CMake packages that `find_package` has found in one of `folders`.
    pub fn packages_in(&self, folders: &[&Path]) -> Vec<String> {
        let mut packages = Vec::new();
        for Variable { name, value, .. } in &self.0 {
            let path = Path::new(value);
            if let Some(package) = name.strip_suffix("_DIR")
                && folders.iter().any(|folder| path.starts_with(folder))
                && [
                    format!("{package}Config.cmake"),
                    format!("{}-config.cmake", package.to_lowercase()),
                ]
                .iter()
                .any(|file| path.join(file).exists())
            {
                packages.push(package.to_owned());
            }
        }
        packages
    }

    /// The libraries, packages and headers that searches have found outside all of `folders`.
    pub fn found_outside(&self, folders: &[&Path]) -> Vec<String> {
        let mut found = Vec::new();
        for variable in self.0.iter().filter(|variable| variable.is_finding()) {
            let path = Path::new(&variable.value);
            if path.is_absolute()
                && path.exists()
                && !folders.iter().any(|folder| path.starts_with(folder))
            {
                found.push(variable.value.clone());
            }
        }
        found
    }
}

impl Variable {
    fn is_finding(&self) -> bool {
        if self.name.starts_with("CMAKE_") {
            return false;
        }
        let file = files::name_of(Path::new(&self.value));
        let (stem, endings) = file.split_once('.').unwrap_or((&file, ""));
        let is_library = |ending| matches!(ending, "a" | "so" | "dylib" | "lib");
        match &*self.kind {
            "FILEPATH" => endings.split('.').any(is_library) && !OF_THE_SYSTEM.contains(&stem),
            "PATH" => self.name.contains("INCLUDE") || self.value.contains("/cmake"),
            _ => false,
        }
    }
}
