//! Makes a manifest from a template and what a vendor publishes. Nothing else uses the network before there is a plan.

pub mod apt;
mod finder;
mod github;
mod github_archive;
mod library;
mod records;
mod revision;
mod tags;

pub use finder::{Found, Upstream};
pub use library::Pin;
