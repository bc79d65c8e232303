//! Changes projects and fills the store: fetches, unpacks and builds what is missing, and publishes each prefix whole.

mod addition;
mod builds;
mod bundle;
mod cost;
mod current;
mod edit;
mod finish;
mod first_downloads;
mod heir;
mod installer;
mod kit_files;
mod licences;
mod locate;
mod lookup;
mod mend;
mod prefixes;
mod provenance;
mod roots;
mod schedule;
mod sharing;
mod sources;
mod transaction;
mod unlisted;

pub use addition::{Addition, LibraryEdit, LibraryKeys, Spec};
pub use bundle::{Bundled, Hosts};
pub use cost::Cost;
pub use current::Compare;
pub use edit::{Edit, KitEdit, TargetChoice};
pub use installer::Installer;
pub use licences::not_accepted;
pub use provenance::{Provenance, provenance};
pub use sharing::Pushed;
pub use transaction::{Installed, Transaction, save_alone};
