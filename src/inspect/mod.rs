//! Looks, and changes nothing: audit, doctor, the SBOM, and help for authors of manifests.

pub mod apt;
pub mod audit;
pub mod doctor;
pub mod lint;
mod needs;
pub mod pin;
pub mod sbom;

pub use needs::Needs;
