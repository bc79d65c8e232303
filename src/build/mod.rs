//! Builds packages from source, and turns `BuildInputs` into files. Nothing else reaches a build, so its key misses nothing.

mod build_types;
mod builder;
mod cache;
mod cmake_cache;
mod cores;
mod direct_calls;
mod environment;
mod inputs;
mod library;
mod licence_files;
mod live;
mod log;
mod ndebug;
mod pass;
mod paths;
mod rpath;
mod run;
mod seal;
mod site;
mod store_link;
mod system;
mod workspace;

pub use builder::build;
pub use cache::{Access, Cache, CachedBuild, shared_key};
pub use cores::Cores;
pub use inputs::{BUILDER_VERSION, BuildInputs};
pub use library::{prepare, read_uses, replaced_files};
pub use live::{Live, Snapshot, copy_folder, package_digest, snapshot_of, sources_key};
pub use site::BuildSite;
