//! Help for authors of manifests: `manifest check` and `manifest pin`.

mod apt;
pub mod lint;
pub mod pin;
