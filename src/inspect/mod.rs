//! Looks, and changes nothing: audit, doctor, verify and the SBOM.

pub mod audit;
mod cmake_lists;
pub mod doctor;
mod purl;
pub mod sbom;
pub mod verify;

pub use cmake_lists::CmakeLists;
