//! How a kit compiles and links.

mod facts;

pub use facts::{Facts, Package, Prefix};
