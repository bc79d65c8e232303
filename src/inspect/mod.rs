//! Looks, and changes nothing: audit, doctor, verify and the SBOM.

pub mod audit;
pub mod compare;
pub mod doctor;
mod purl;
pub mod sbom;
mod telltales;
pub mod verify;
