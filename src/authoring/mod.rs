//! Help for authors of manifests: `manifest check` and `manifest pin`.

pub mod check;
pub mod import;
pub mod init;
mod lint;
pub mod pin;
