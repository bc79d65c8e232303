//! Changes projects and fills the store: fetches, unpacks and builds what is missing, and publishes each prefix whole.

mod addition;
mod build_cache;
mod builds;
mod bundle;
mod cost;
mod current;
mod edit;
mod execute;
mod finish;
mod first_downloads;
mod installer;
mod kit_files;
mod licences;
mod locate;
mod lookup;
mod plan;
mod provenance;
mod relocate;
mod reuse;
mod roots;
mod schedule;
mod sources;
mod transaction;

pub use addition::{Addition, LibraryEdit, LibraryKeys, Spec};
pub use build_cache::{Pushed, cache_to_fill, push_builds};
pub use builds::has_only_older_builds;
pub use bundle::{Bundled, Hosts, bundle, bundle_builds};
pub use cost::Cost;
pub use edit::{Edit, KitEdit, TargetChoice};
pub use execute::{repair, try_unpacking};
pub use installer::Installer;
pub use licences::{accept_licences, not_accepted, open_licences};
pub use lookup::find_release;
pub use plan::{Action, InstallPlan};
pub use provenance::{Provenance, provenance};
pub use transaction::{Installed, Transaction, save_alone};
