//! Writes a CycloneDX 1.5 bill of materials. It has no time and no serial number, so one lock gives one document.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::purl::Identity;
use crate::error::join_with;
use crate::model::{Artifact, Name, Recipe, Request};
use crate::plan::{Lock, LockedKit};

/// Each artifact is one component, and so is each package that comes from a folder or from the machine.
pub fn cyclonedx(lock: &Lock, kits: &[&LockedKit]) -> Value {
    let mut components = BTreeMap::new();
    let mut owners: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    let mut licences: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for kit in kits {
        let labels = kit.hosts.values().flat_map(BTreeMap::values);
        for recipe in labels.filter_map(|label| lock.recipes.get(label)) {
            if let Some(path) = recipe.folder() {
                components.insert(folder_reference(recipe), folder_component(recipe, path));
                let stated = licences.entry(folder_reference(recipe)).or_default();
                stated.extend(recipe.license.as_deref());
            }
            for artifact in &recipe.artifact {
                let component = components.entry(reference(artifact));
                component.or_insert_with(|| archive_component(recipe, artifact));
                let packages = owners.entry(reference(artifact)).or_default();
                packages.insert(recipe.to_string());
                let stated = licences.entry(reference(artifact)).or_default();
                stated.extend(artifact.license.as_deref().or(recipe.license.as_deref()));
            }
        }
        for (name, request) in kit.packages.iter().filter(|(_, request)| request.external) {
            let component = json!({
                "type": "library",
                "bom-ref": external_reference(name, request),
                "name": name,
                "version": request.version.to_string(),
                "description": "Taken from the machine, not pinned",
            });
            components.insert(external_reference(name, request), component);
        }
    }
    for (reference, component) in &mut components {
        if let Some(stated) = licences.get(reference) {
            component["licenses"] = json!([licence(stated)]);
        }
        if let Some(packages) = owners.get(reference) {
            let property = |package| json!({ "name": "kitpin:package", "value": package });
            component["properties"] = packages.iter().map(property).collect();
        }
    }
    let mut components = Vec::from_iter(components.values());
    components.sort_by_key(|own| (own["name"].as_str(), own["version"].as_str()));
    let mut bom = json!({
        "bomFormat": "CycloneDX",
        "specVersion": "1.5",
        "version": 1,
        "metadata": { "tools": { "components": [{ "type": "application", "name": "kitpin" }] } },
        "components": components,
    });
    let dependencies = dependencies(lock, kits);
    if !dependencies.is_empty() {
        bom["dependencies"] = dependencies.into();
    }
    bom
}

/// Where one package needs another, each of its artifacts depends on each of the other's.
fn dependencies(lock: &Lock, kits: &[&LockedKit]) -> Vec<Value> {
    let mut edges: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for kit in kits {
        for labels in kit.hosts.values() {
            let recipe_of = |name: &Name| lock.recipes.get(labels.get(name)?);
            let references_of = |name: &Name| match (recipe_of(name), kit.packages.get(name)) {
                (Some(recipe), _) if recipe.folder().is_some() => [folder_reference(recipe)].into(),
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
    let dependency = |(own, needed)| json!({ "ref": own, "dependsOn": needed });
    edges.into_iter().map(dependency).collect()
}

fn reference(artifact: &Artifact) -> String {
    format!("sha256:{}", artifact.sha256)
}

fn external_reference(name: &Name, request: &Request) -> String {
    format!("external:{name}@{}", request.version)
}

fn folder_reference(recipe: &Recipe) -> String {
    format!("folder:{}@{}", recipe.name, recipe.version)
}

fn folder_component(recipe: &Recipe, path: &str) -> Value {
    json!({
        "type": "library",
        "bom-ref": folder_reference(recipe),
        "name": recipe.name,
        "version": recipe.version,
        "description": format!("Built from the folder {path}, whose content is not pinned"),
    })
}

/// Several libraries may come from one archive, which then stands under all their licences.
fn licence(stated: &BTreeSet<&str>) -> Value {
    let text = match Vec::from_iter(stated)[..] {
        [] => return json!({ "license": { "name": "NOASSERTION" } }),
        [only] => (*only).to_owned(),
        _ => join_with(stated.iter().map(|own| format!("({own})")), " AND "),
    };
    match spdx::Expression::parse(&text) {
        Ok(_) => json!({ "expression": text }),
        Err(_) => json!({ "license": { "name": text } }),
    }
}

fn archive_component(recipe: &Recipe, artifact: &Artifact) -> Value {
    let identity = Identity::of(recipe, artifact);
    let mut component = json!({
        "type": "library",
        "bom-ref": reference(artifact),
        "name": identity.name,
        "version": identity.version,
        "description": artifact.file_name(),
        "hashes": [{ "alg": "SHA-256", "content": artifact.sha256 }],
        "purl": identity.purl,
    });
    if let Some(git) = artifact
        .git
        .as_ref()
        .filter(|git| !git.submodules.is_empty())
    {
        let part = |(path, commit)| json!({ "type": "library", "name": path, "version": commit });
        component["components"] = git.submodules.iter().map(part).collect();
    }
    component
}
