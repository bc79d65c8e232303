//! Help for authors of manifests: `manifest check` and `manifest pin`.

pub mod check;
mod lint;
pub mod pin;
