//! Looks, and changes nothing: audit, doctor and the SBOM.

pub mod audit;
pub mod doctor;
mod needs;
pub mod sbom;

pub use needs::Needs;
