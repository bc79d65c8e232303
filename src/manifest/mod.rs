//! The manifest schema, and the catalog of manifests.

mod catalog;
mod read;
mod recipe;
mod schema;

pub use catalog::Catalog;
pub use recipe::{Conditions, Misfit, refused_target};
pub use schema::{AptRepository, Manifest, SCHEMA, answers};
