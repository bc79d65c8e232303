//! A CycloneDX 1.5 bill of materials. It has no time and no serial number, so one lock gives one document.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::purl::Identity;
use crate::model::{ArchiveDigest, Artifact, Name, Recipe, Request};
use crate::plan::{Lock, LockedKit};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Bom {
    bom_format: &'static str,
    spec_version: &'static str,
    version: u32,
    metadata: Metadata,
    components: Vec<Component>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    dependencies: Vec<Dependency>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Dependency {
    r#ref: String,
    depends_on: BTreeSet<String>,
}

#[derive(Serialize)]
struct Metadata {
    tools: Tools,
}

#[derive(Serialize)]
struct Tools {
    components: [Tool; 1],
}

#[derive(Serialize)]
struct Tool {
    r#type: &'static str,
    name: &'static str,
}

/// One artifact, or a package that comes from the machine.
#[derive(Default, Serialize)]
#[serde(rename_all = "kebab-case")]
struct Component {
    r#type: &'static str,
    bom_ref: String,
    name: String,
    version: String,
    description: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    hashes: Vec<Hash>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    licenses: Vec<Licence>,
    #[serde(skip_serializing_if = "Option::is_none")]
    purl: Option<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    properties: BTreeSet<Property>,
}

#[derive(Serialize)]
struct Hash {
    alg: &'static str,
    content: ArchiveDigest,
}

#[derive(Serialize)]
enum Licence {
    #[serde(rename = "expression")]
    Spdx(String),
    #[serde(rename = "license")]
    Other { name: String },
}

#[derive(Eq, Ord, PartialEq, PartialOrd, Serialize)]
struct Property {
    name: &'static str,
    value: String,
}

pub fn cyclonedx(lock: &Lock, kits: &[&LockedKit]) -> Bom {
    let mut components = BTreeMap::new();
    for kit in kits {
        let labels = kit.hosts.values().flat_map(BTreeMap::values);
        for recipe in labels.filter_map(|label| lock.recipes.get(label)) {
            for artifact in &recipe.artifact {
                let component = components
                    .entry(reference(artifact))
                    .or_insert_with(|| Component::of(recipe, artifact));
                component.properties.insert(Property {
                    name: "kitpin:package",
                    value: recipe.to_string(),
                });
            }
        }
        for (name, request) in kit.packages.iter().filter(|(_, request)| request.external) {
            components.insert(
                external_reference(name, request),
                Component::external(name, request),
            );
        }
    }
    let mut components: Vec<Component> = components.into_values().collect();
    components.sort_by(|a, b| (&a.name, &a.version).cmp(&(&b.name, &b.version)));
    let tool = Tool {
        r#type: "application",
        name: "kitpin",
    };
    Bom {
        bom_format: "CycloneDX",
        spec_version: "1.5",
        version: 1,
        metadata: Metadata {
            tools: Tools { components: [tool] },
        },
        components,
        dependencies: dependencies(lock, kits),
    }
}

/// Where one package needs another, each of its artifacts depends on each of the other's.
fn dependencies(lock: &Lock, kits: &[&LockedKit]) -> Vec<Dependency> {
    let mut edges: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for kit in kits {
        for labels in kit.hosts.values() {
            let recipe_of = |name: &Name| lock.recipes.get(labels.get(name)?);
            let references_of = |name: &Name| match (recipe_of(name), kit.packages.get(name)) {
                (Some(recipe), _) => recipe.artifact.iter().map(reference).collect(),
                (None, Some(request)) => BTreeSet::from([external_reference(name, request)]),
                (None, None) => BTreeSet::new(),
            };
            for recipe in labels.keys().filter_map(recipe_of) {
                let needed: BTreeSet<String> =
                    recipe.needs.keys().flat_map(references_of).collect();
                // An artifact that both have, such as a runtime library, depends on neither.
                for own in references_of(&recipe.name).difference(&needed) {
                    edges
                        .entry(own.clone())
                        .or_default()
                        .extend(needed.iter().cloned());
                }
            }
        }
    }
    edges.retain(|_, needed| !needed.is_empty());
    edges
        .into_iter()
        .map(|(r#ref, depends_on)| Dependency { r#ref, depends_on })
        .collect()
}

fn reference(artifact: &Artifact) -> String {
    format!("sha256:{}", artifact.sha256)
}

fn external_reference(name: &Name, request: &Request) -> String {
    format!("external:{name}@{}", request.version)
}

impl Component {
    fn of(recipe: &Recipe, artifact: &Artifact) -> Self {
        let Identity {
            name,
            version,
            purl,
        } = Identity::of(recipe, artifact);
        let licence = match artifact.license.clone().or_else(|| recipe.license.clone()) {
            Some(text) if spdx::Expression::parse(&text).is_ok() => Licence::Spdx(text),
            Some(name) => Licence::Other { name },
            None => Licence::Other {
                name: "NOASSERTION".into(),
            },
        };
        Self {
            r#type: "library",
            bom_ref: reference(artifact),
            name,
            version,
            description: artifact.file_name(),
            hashes: vec![Hash {
                alg: "SHA-256",
                content: artifact.sha256,
            }],
            licenses: vec![licence],
            purl: Some(purl),
            properties: BTreeSet::new(),
        }
    }

    fn external(name: &Name, request: &Request) -> Self {
        Self {
            r#type: "library",
            bom_ref: external_reference(name, request),
            name: name.to_string(),
            version: request.version.to_string(),
            description: "Taken from the machine, not pinned".into(),
            ..Self::default()
        }
    }
}
