//! Makes a manifest from a template and what a vendor publishes. Nothing else uses the network before there is a plan.

pub mod apt;
mod finder;
mod github;
mod library;
mod records;

pub use finder::{Found, Upstream};
pub use library::Pin;
