//! Where the planner gets manifests from. Apart from this it reads nothing.

use std::sync::Arc;

use crate::error::Result;
use crate::manifest::{Catalog, Manifest};
use crate::model::Name;

pub trait Releases {
    /// A package's manifests, newest first. None, if there is no such package.
    fn of(&self, name: &Name) -> Result<Arc<[Manifest]>>;

    /// The same, but a package that does not exist is an error.
    fn of_existing(&self, name: &Name) -> Result<Arc<[Manifest]>>;
}

impl Releases for Catalog {
    fn of(&self, name: &Name) -> Result<Arc<[Manifest]>> {
        self.releases(name)
    }

    fn of_existing(&self, name: &Name) -> Result<Arc<[Manifest]>> {
        self.package(name)
    }
}
