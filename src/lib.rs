//! kitpin pins ROCm, protobuf and clang-cl, and writes one CMake toolchain file in which they agree.
//!
//! Its public interface is the command line and the files that it reads and writes. See `docs/architecture.md`.

mod authoring;
mod build;
mod cli;
mod config;
mod error;
mod fetch;
mod host;
mod inspect;
mod install;
mod kit;
mod manifest;
mod model;
#[cfg(test)]
mod mutate;
mod parallel;
mod plan;
mod project;
mod report;
mod scan;
mod secret;
mod store;
mod toml_file;
mod toolchain;
mod unpack;
mod upstream;

pub use cli::main;
