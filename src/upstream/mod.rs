//! What vendors publish: their indexes, and their addresses.

pub mod apt;
