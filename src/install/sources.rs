//! Adds newer addresses to a locked recipe, because a lock may be older than the catalog and its addresses may be dead.

use crate::error::Result;
use crate::manifest::Catalog;
use crate::model::{Artifact, Recipe};

/// Returns a locked recipe's artifacts, with any source that the built-in catalog has since learnt for the same bytes.
pub fn with_catalog_sources(recipe: &Recipe) -> Result<Vec<Artifact>> {
    let mut artifacts = recipe.artifact.clone();
    let Some(manifest) = Catalog::built_in(&recipe.name, &recipe.version)? else {
        return Ok(artifacts);
    };
    for artifact in &mut artifacts {
        let Some(known) = manifest
            .artifact
            .iter()
            .find(|known| known.sha256 == artifact.sha256)
        else {
            continue;
        };
        // The format and the name follow from the first source, which may change below.
        artifact.format = Some(artifact.archive_format()?);
        artifact.file = Some(artifact.file_name());
        for url in known.url.iter() {
            if !artifact.url.contains(url) {
                artifact.url.push(url.clone());
            }
        }
        artifact.conda = artifact.conda.take().or(known.conda.clone());
        artifact.debian = artifact.debian.take().or(known.debian.clone());
        artifact.nuget = artifact.nuget.take().or(known.nuget.clone());
    }
    Ok(artifacts)
}
