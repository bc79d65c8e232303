//! Reads a manifest, and checks what its types alone do not.

use super::schema::{Manifest, SCHEMA};
use crate::error::{Error, Result};
use crate::model::{Artifact, Layout};
use crate::toml_file::TomlFile;

impl Manifest {
    pub fn parse(file: &TomlFile) -> Result<Self> {
        let manifest: Self = file.parse(SCHEMA)?;
        manifest
            .validate()
            .map_err(|error| match file.locate(error) {
                placed if placed.details().place.is_some() => placed,
                error => {
                    error.context(format!("cannot use the manifest `{}`", file.path.display()))
                }
            })?;
        Ok(manifest)
    }

    fn validate(&self) -> Result<()> {
        self.artifact.iter().try_for_each(Artifact::validate)?;
        self.layout.iter().try_for_each(Layout::validate)?;
        let mut named = (self
            .artifact
            .iter()
            .flat_map(|artifact| artifact.component.iter()))
        .chain(
            self.layout
                .iter()
                .flat_map(|layout| layout.component.iter().chain(layout.without.iter())),
        )
        .chain(
            self.components
                .values()
                .flat_map(|component| component.needs.iter()),
        );
        if let Some(name) = named.find(|name| !self.components.contains_key(*name)) {
            let error = Error::new(format!("`[components]` has no `{name}`")).about(name);
            return Err(error.suggest(name, "components", self.components.keys()));
        }
        if let Some(name) = self
            .artifact
            .iter()
            .flat_map(|artifact| &artifact.family)
            .find(|name| !self.families.contains_key(*name))
        {
            return Err(Error::new(format!("`[families]` has no `{name}`"))
                .about(name)
                .suggest(name, "families", self.families.keys()));
        }
        if self.artifact.is_empty() && self.apt.is_none() {
            return Err(Error::new("it has no artifact")
                .hint("add an `[[artifact]]` table with `url` and `sha256`"));
        }
        Ok(())
    }
}
