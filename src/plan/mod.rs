//! Turns the requests, the old lock and the catalog into a new lock, and that into one kit's plan. Every refusal that
//! needs no download is here.

mod build_tools;
mod bundled;
mod candidate;
mod changes;
mod checks;
mod conflict;
mod external;
mod families;
mod folders;
mod graph;
mod host_flags;
mod kit_plan;
mod library;
mod library_folder;
mod lock;
mod lookup;
mod merge;
mod planner;
mod refusal;
mod releases;
mod request;
mod roles;
mod search;
mod templates;
mod unpublished;

pub use bundled::{bundled_copy, is_projects_library};
pub use kit_plan::Plan;
pub use library_folder::LibraryFolder;
pub use lock::{Lock, LockedKit, SCHEMA};
pub use merge::{Merge, MergeSide};
pub use planner::Planner;
pub use releases::{Releases, WithUpstream};
pub use request::{DEFAULT_KIT, KitRequest, Moving, Update, kit_flag, unknown_kit};
pub use templates::Templates;

#[cfg(test)]
mod tests;
