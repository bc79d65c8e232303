//! Provides what a kit with reproducible builds gives its user besides those builds.

pub mod debugger;
mod gaps;

pub use gaps::gaps;
