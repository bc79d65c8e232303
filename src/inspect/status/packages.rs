//! Describes a kit's packages as `status` shows them.

use serde::Serialize;

use crate::error::Result;
use crate::kit::Kit;
use crate::model::{List, Name, Version};
use crate::store::{Header, Presence};

/// `status --json` prints this, so every field is a part of the public interface.
#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct PackageStatus {
    pub name: Name,
    pub version: Version,
    /// This is false for a package that is only needed by another, or that serves source builds.
    pub requested: bool,
    pub needs: Vec<Name>,
    pub components: List<Name>,
    pub from_source: bool,
    /// This is null unless it is built from a `path` or a working copy.
    pub folder: Option<String>,
    /// `kitpin develop` has put that folder in the place of the locked sources.
    pub developed: bool,
    /// This is false for a package from this machine.
    pub pinned: bool,
    pub installed: bool,
    /// This is the size of its prefix. It is null until the package is installed, and for one that is not pinned.
    pub bytes: Option<u64>,
    pub prefix: String,
}

/// Returns the packages, sorted by name.
pub fn of(kit: &Kit) -> Result<Vec<PackageStatus>> {
    let mut packages = Vec::new();
    for member in &kit.members {
        let (recipe, installed) = (&member.recipe, member.presence == Presence::Ready);
        let header = if member.pinned && installed {
            Header::read(&member.path)?
        } else {
            None
        };
        let folder = kit.plan.folders.get(&recipe.name);
        packages.push(PackageStatus {
            name: recipe.name.clone(),
            version: recipe.version.clone(),
            requested: kit.plan.packages.contains_key(&recipe.name),
            needs: recipe.needs.keys().cloned().collect(),
            components: recipe.components.clone(),
            from_source: recipe.is_source_build(),
            folder: folder.map(|own| own.path.to_string_lossy().into_owned()),
            developed: folder.is_some_and(|own| own.is_developed),
            pinned: member.pinned,
            installed,
            bytes: header.map(|header| header.bytes),
            prefix: member.path.to_string_lossy().into_owned(),
        });
    }
    for (role, tool) in &kit.local.tools {
        packages.push(PackageStatus {
            name: Name::known(role.tool()),
            version: tool.version.clone(),
            requested: false,
            needs: Vec::new(),
            components: List::default(),
            from_source: false,
            folder: None,
            developed: false,
            pinned: false,
            installed: true,
            bytes: None,
            prefix: tool.path.to_string_lossy().into_owned(),
        });
    }
    packages.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(packages)
}
