//! The manifest schema, and the catalog of manifests.

mod absent;
mod built_in;
mod catalog;
mod corrections;
mod fragment;
mod read;
mod recipe;
mod schema;
mod template;

pub use built_in::is_built_in;
pub use catalog::Catalog;
pub use read::{FRAGMENTS_FOLDER, Origin, layouts_of_fragment};
pub use recipe::{Conditions, Misfit, refused_target};
pub use schema::{AptRepository, Estimate, JSON_SCHEMA, Manifest, SCHEMA};
pub use template::Template;
