//! Help for authors of manifests: `manifest check` and `manifest pin`.

mod apt;
pub mod check;
mod lint;
pub mod pin;
