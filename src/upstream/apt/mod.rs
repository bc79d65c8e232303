//! Reads an apt repository: its index, and the packages that make one release. `manifest pin` and the planner share this.

mod closure;
mod index;
mod relation;
mod repository;
mod selection;

pub use index::Index;
pub use repository::{Unlisted, read_index};
pub use selection::{Selection, releases_in};
