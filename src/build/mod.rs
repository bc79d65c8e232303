//! Source builds: `BuildInputs` in, files out. Nothing else reaches a build, so its key misses nothing.

mod builder;
mod configure;
mod environment;
mod inputs;
mod log;
mod pass;

pub use builder::Builder;
pub use inputs::BuildInputs;
