//! Recognises a foreign install, which is a copy of ROCm or protobuf that is not the kit's.
//!
//! The names and files are in `data/foreign-install.toml`, which also explains each field.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::error::join_with;
use crate::host::Observed;
use crate::kit::variables::Variables;
use crate::model::Role;

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../data/foreign-install.toml"))
        .expect("the built-in table of foreign installs is valid")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Table {
    rocm: KnownPackage,
    protobuf: KnownPackage,
    rocm_parts: RocmParts,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct KnownPackage {
    pub role: Role,
    pub programs: Vec<String>,
    pub variables: Vec<String>,
    runtime: Vec<String>,
    owned_names: Vec<String>,
    folder_markers: Vec<String>,
    pub headers: Vec<Headers>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Headers {
    pub folder: String,
    pub marker: String,
    library: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct RocmParts {
    prefix_markers: Vec<String>,
    ignored_prefix_markers: Vec<String>,
    runtime_packages: Vec<String>,
    driver_dlls: Vec<String>,
    libraries: Vec<String>,
    other_components: Vec<String>,
    tools: Vec<String>,
    other_names: BTreeMap<String, Vec<String>>,
}

pub fn packages() -> [&'static KnownPackage; 2] {
    [&TABLE.rocm, &TABLE.protobuf]
}

/// Returns every set of headers, with the role of its package. HIP's come first.
pub fn headers() -> impl Iterator<Item = (Role, &'static Headers)> {
    let of = |package: &'static KnownPackage| package.headers.iter().map(|set| (package.role, set));
    packages().into_iter().flat_map(of)
}

/// Returns the role to which a library or a CMake variable of this name belongs.
pub fn role_of(name: &str) -> Option<Role> {
    let owner = packages().into_iter().find(|package| {
        package.is_runtime(name) || matching_start(name, &package.owned_names).is_some()
    });
    owner
        .map(|package| package.role)
        .or(rocm_library(name).map(|_| Role::Hip))
}

/// Returns the library on top of HIP to which a file, a folder of headers or a CMake variable of this name belongs.
pub fn rocm_library(name: &str) -> Option<&'static str> {
    matching_start(name, &TABLE.rocm_parts.libraries)
}

/// Tells whether a component, a header or a word of a script has the name of one of ROCm's libraries that not every ROCm has.
pub fn is_library_component(name: &str) -> bool {
    let parts = &TABLE.rocm_parts;
    let is_named = |starts| matching_start(name, starts).is_some();
    is_named(&parts.libraries) || is_named(&parts.other_components) && !is_named(&parts.tools)
}

pub fn is_tool_component(name: &str) -> bool {
    TABLE.rocm_parts.tools.iter().any(|tool| tool == name)
}

/// Tells whether a prefix holds HIP itself, and not only a library on top of it.
pub fn is_rocm(prefix: &Path) -> bool {
    let markers = &TABLE.rocm_parts.prefix_markers;
    markers
        .iter()
        .any(|marker| prefix.join(marker).observed().exists())
}

/// Tells whether `find_package` takes the place of ROCm or protobuf from an environment variable of this name.
pub fn is_package_variable(name: &str) -> bool {
    let name = name.to_lowercase();
    (name.ends_with("_root") || name.ends_with("_dir"))
        && (name.starts_with("rocm_") || role_of(&name).is_some())
}

/// Tells whether AMD's Windows driver may have a file of this name.
pub fn is_driver_dll(name: &str) -> bool {
    let starts = &TABLE.rocm_parts.driver_dlls;
    name.ends_with(".dll") && starts.iter().any(|start| name.starts_with(start))
}

/// Hands the table to the CMake modules.
pub fn describe(variables: &mut Variables) {
    let parts = &TABLE.rocm_parts;
    variables.add("PROTOBUF_FOLDER_MARKERS", &TABLE.protobuf.folder_markers);
    variables.add("ROCM_FOLDER_MARKERS", &TABLE.rocm.folder_markers);
    variables.add("ROCM_PREFIX_MARKERS", &parts.prefix_markers);
    variables.add("ROCM_IGNORED_PREFIX_MARKERS", &parts.ignored_prefix_markers);
    variables.add("ROCM_RUNTIME_PACKAGES", &parts.runtime_packages);
    variables.add("ROCM_DRIVER_DLLS", &parts.driver_dlls);
    variables.add("ROCM_LIBRARIES", &parts.libraries);

    let components = parts.libraries.iter().chain(&parts.other_components);
    let mut owners = Vec::from_iter(components.map(|name| (name, name)));
    for (component, starts) in &parts.other_names {
        owners.extend(starts.iter().map(|start| (start, component)));
    }
    // CMake takes the first alternative that matches, and `rocm` must not hide `rocm-smi`.
    owners.sort_by_key(|(start, _)| Reverse(start.len()));
    let (starts, owners): (Vec<_>, Vec<_>) = owners.into_iter().unzip();
    variables.set("ROCM_NAME_PATTERN", join_with(&starts, "|"));
    variables.add("ROCM_NAME_STARTS", starts);
    variables.add("ROCM_NAME_OWNERS", owners);
}

impl KnownPackage {
    /// Tells whether every program of this package loads a file with this stem, or is compiled with it.
    pub fn is_runtime(&self, stem: &str) -> bool {
        matching_start(stem, &self.runtime).is_some()
    }
}

impl Headers {
    /// Tells whether a library file of this name goes with these headers.
    pub fn has_file(&self, name: &str) -> bool {
        matching_start(name, std::slice::from_ref(&self.library)).is_some()
    }
}

fn matching_start<'a>(name: &str, starts: &'a [String]) -> Option<&'a str> {
    let name = name.to_lowercase().replace('_', "-") + "/";
    let name = name.strip_prefix("lib").unwrap_or(&name);
    let mut starts = starts.iter().map(String::as_str);
    starts.find(|start| name.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_told_in_every_spelling() {
        for (name, role) in [
            ("libamd_comgr.so.2", Some(Role::Hip)),
            ("AMDDeviceLibs_DIR", Some(Role::Hip)),
            ("libMIOpen.so", Some(Role::Hip)),
            ("libabsl_base.so", Some(Role::Protoc)),
            ("librocksdb.so", None),
        ] {
            assert_eq!(role_of(name), role, "{name}");
        }
        assert!(TABLE.protobuf.is_runtime("libprotobuf-lite"));
        assert!(!TABLE.protobuf.is_runtime("libprotobuf-c"));
    }
}
