//! Defines the value types. Each checks its text once, where the value enters.

#[macro_use]
mod text;

mod artifact;
mod builder;
mod component_parts;
mod digest;
mod extras;
pub mod fields;
mod folder_path;
mod git_address;
pub mod gpu;
pub mod host_flags;
mod layout;
mod library;
mod license_expression;
mod list;
mod name;
pub mod origin;
mod platform;
mod public_url;
mod recipe;
mod request;
mod role;
mod settings;
mod uses;
mod version;

use std::path::Path;

pub use artifact::{Artifact, DigestFrom, Evidence, Format, Source, Stage, Strip};
pub use builder::Builder;
pub use component_parts::ComponentParts;
pub use digest::{ArchiveDigest, Digest};
pub use extras::is_extra;
pub use folder_path::FolderPath;
pub use git_address::{GitAddress, GitSource};
pub use gpu::{GpuList, GpuTarget};
pub use host_flags::Sanitizer;
pub use layout::{Edit, LICENCE_FOLDER, Layout};
pub use library::{Definition, Library, LockedLibrary, Patch, SuppliedLists};
pub use license_expression::LicenseExpression;
pub use list::{List, unique_map};
pub use name::{Name, RelPath};
pub use origin::{Address, Origin};
pub use platform::{Arch, Os, Platform, Target};
pub use public_url::PublicUrl;
pub use recipe::{BuildStep, GpuSupport, Licence, Recipe, Rule};
pub use request::{Profile, Request};
pub use role::Role;
pub use settings::{BuildType, Driver, HostCompiler, Rpath, Runtime, Settings};
pub use uses::{Use, Uses};
pub use version::{Version, VersionReq};

use crate::error::{Error, Result};

/// Refuses a stored format that this release does not know.
pub fn check_schema(path: &Path, found: u64, newest: u32) -> Result<()> {
    let error = || Error::new(format!("cannot read `{}`", path.display()));
    match found {
        0 => Err(error()
            .cause("its `schema` is not a format version")
            .hint(format!("write `schema = {newest}`"))),
        _ if found > u64::from(newest) => Err(error()
            .cause(format!(
                "it has schema {found}, which is newer than this kitpin reads (schema {newest})"
            ))
            .hint("upgrade kitpin")
            .with_kind(crate::error::Kind::NewerFormat)),
        _ => Ok(()),
    }
}

/// Serves `skip_serializing_if`. Stored forms leave defaults out, so a new field changes no lock and no key.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
