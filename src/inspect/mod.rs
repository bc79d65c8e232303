//! These commands only look, and change nothing: status, outdated, audit, doctor, verify, licenses and the SBOM.

pub mod audit;
pub mod compare;
pub mod doctor;
pub mod licences;
pub mod outdated;
mod purl;
pub mod sbom;
pub mod status;
pub mod verify;
