//! Defines where the planner gets manifests from. Apart from this it reads nothing.

use std::sync::Arc;

use crate::error::{Error, Kind, Result};
use crate::host::observed;
use crate::manifest::{Catalog, Manifest, Template};
use crate::model::Name;
use crate::upstream::Upstream;

pub trait Releases {
    /// Lists a package's manifests, newest first. The list is empty if there is no such package.
    fn of(&self, name: &Name) -> Result<Arc<[Manifest]>>;

    /// Lists a package's manifests, and fails if the package does not exist.
    fn of_existing(&self, name: &Name) -> Result<Arc<[Manifest]>>;

    /// Lists a package's templates, with those for the newest releases first.
    fn templates(&self, _name: &Name) -> Result<Arc<[Template]>> {
        Ok(Arc::default())
    }

    /// Fails in a command that stays off the network.
    fn upstream(&self) -> Result<&Upstream> {
        Err(Error::new("`kitpin.lock` does not agree with `kitpin.toml`, and this command does not look upstream")
            .with_kind(Kind::NeedsUpstream)
            .hint("run `kitpin lock`, or `kitpin install` without `--locked`"))
    }
}

impl Releases for Catalog {
    fn of(&self, name: &Name) -> Result<Arc<[Manifest]>> {
        self.releases(name)
    }

    fn of_existing(&self, name: &Name) -> Result<Arc<[Manifest]>> {
        self.package(name)
    }

    fn templates(&self, name: &Name) -> Result<Arc<[Template]>> {
        self.templates(name)
    }
}

/// Answers from a catalog, and asks the vendors for what that cannot answer.
pub struct WithUpstream<'a>(pub &'a Catalog, pub &'a Upstream);

impl Releases for WithUpstream<'_> {
    fn of(&self, name: &Name) -> Result<Arc<[Manifest]>> {
        self.0.releases(name)
    }

    fn of_existing(&self, name: &Name) -> Result<Arc<[Manifest]>> {
        self.0.package(name)
    }

    fn templates(&self, name: &Name) -> Result<Arc<[Template]>> {
        self.0.templates(name)
    }

    fn upstream(&self) -> Result<&Upstream> {
        observed::forbid_while_recording()?;
        Ok(self.1)
    }
}
