//! Entry points: `clang++`, `hipcc` and their like, which start the kit's real programs with the kit's configuration.

mod configuration;
mod description;
