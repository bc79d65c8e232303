//! Source builds: `BuildInputs` in, files out. Nothing else reaches a build, so its key misses nothing.

mod builder;
mod configure;
mod cores;
mod environment;
mod inputs;
mod log;
mod pass;
mod paths;
mod run;

pub use builder::Builder;
pub use cores::Cores;
pub use inputs::BuildInputs;
