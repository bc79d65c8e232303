//! These commands only look, and change nothing: status, outdated, audit, doctor, verify and the SBOM.

pub mod audit;
pub mod compare;
pub mod doctor;
pub mod outdated;
mod purl;
pub mod sbom;
pub mod status;
pub mod verify;
