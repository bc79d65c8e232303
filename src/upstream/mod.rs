//! A template and what a vendor publishes -> a manifest. This is the only network before a plan.

pub mod apt;
mod finder;
mod github;
mod library;
mod records;

pub use finder::{Found, Upstream};
pub use library::Pin;
