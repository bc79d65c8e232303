//! Looks, and changes nothing: audit, doctor and the SBOM.

pub mod audit;
mod cmake_lists;
pub mod doctor;
pub mod sbom;

pub use cmake_lists::CmakeLists;
