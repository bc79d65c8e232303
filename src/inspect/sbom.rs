//! A CycloneDX 1.5 bill of materials. It has no time and no serial number, so one lock gives one document.

use std::collections::{BTreeMap, BTreeSet};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::model::{Artifact, Recipe, Source};
use crate::plan::{Lock, LockedKit};

pub fn cyclonedx(lock: &Lock, kits: &[&LockedKit]) -> Value {
    let (mut components, mut contents) =
        (BTreeMap::new(), BTreeMap::<String, BTreeSet<String>>::new());
    for kit in kits {
        for recipe in kit
            .hosts
            .values()
            .flat_map(BTreeMap::values)
            .filter_map(|label| lock.recipes.get(label))
        {
            for artifact in &recipe.artifact {
                let component = component(recipe, artifact);
                let reference = format!("sha256:{}", artifact.sha256);
                contents
                    .entry(reference.clone())
                    .or_default()
                    .insert(recipe.to_string());
                components.entry(reference).or_insert(component);
            }
        }
        for (name, request) in kit.packages.iter().filter(|(_, request)| request.external) {
            let reference = format!("external:{name}@{}", request.version);
            let description = "Taken from the machine, not pinned";
            let component = json!({ "type": "library", "bom-ref": reference, "name": name, "version": request.version, "description": description });
            components.insert(reference, component);
        }
    }
    for (reference, packages) in contents {
        let properties = packages
            .iter()
            .map(|package| json!({ "name": "kitpin:package", "value": package }));
        components
            .entry(reference)
            .and_modify(|component| component["properties"] = properties.collect());
    }
    let mut components: Vec<Value> = components.into_values().collect();
    components.sort_by_key(|component| {
        [&component["name"], &component["version"]].map(ToString::to_string)
    });
    json!({
        "bomFormat": "CycloneDX",
        "specVersion": "1.5",
        "version": 1,
        "metadata": { "tools": { "components": [{ "type": "application", "name": "kitpin" }] } },
        "components": components,
    })
}

fn component(recipe: &Recipe, artifact: &Artifact) -> Value {
    let (name, version, purl) = identity(recipe, artifact);
    let licence = match artifact.license.as_ref().or(recipe.license.as_ref()) {
        Some(text) if spdx::Expression::parse(text).is_ok() => json!({ "expression": text }),
        other => json!({ "license": { "name": other.map_or("NOASSERTION", String::as_str) } }),
    };
    json!({
        "type": "library",
        "bom-ref": format!("sha256:{}", artifact.sha256),
        "name": name,
        "version": version,
        "description": artifact.file_name(),
        "hashes": [{ "alg": "SHA-256", "content": artifact.sha256 }],
        "licenses": [licence],
        "purl": purl,
    })
}

/// The artifact's own name and version, and its package URL.
fn identity(recipe: &Recipe, artifact: &Artifact) -> (String, String, String) {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'-')
        .remove(b'.')
        .remove(b'_')
        .remove(b'~')
        .remove(b':');
    let purl = |kind: &str, name: &str, version: &str, qualifiers: &[(&str, &str)]| {
        let encoded = |text| utf8_percent_encode(text, RESERVED).to_string();
        let query: Vec<String> = qualifiers
            .iter()
            .map(|(key, value)| format!("{key}={}", encoded(value)))
            .collect();
        let query = if query.is_empty() {
            String::new()
        } else {
            format!("?{}", query.join("&"))
        };
        (
            name.to_owned(),
            version.to_owned(),
            format!("pkg:{kind}/{}@{}{query}", encoded(name), encoded(version)),
        )
    };
    let of_registry = |source: &Source| match source {
        Source::Conda(path) => {
            let [channel, subdir, file] = path.parts().collect::<Vec<_>>()[..] else {
                return None;
            };
            let (stem, kind) = ["conda", "tar.bz2"]
                .into_iter()
                .find_map(|kind| Some((file.strip_suffix(kind)?.strip_suffix('.')?, kind)))?;
            let [build, version, name] = stem.rsplitn(3, '-').collect::<Vec<_>>()[..] else {
                return None;
            };
            Some(purl(
                "conda",
                name,
                version,
                &[
                    ("build", build),
                    ("channel", channel),
                    ("subdir", subdir),
                    ("type", kind),
                ],
            ))
        }
        Source::Debian(path) => {
            let (name, rest) = path.parts().last()?.split_once('_')?;
            let (version, arch) = match rest.strip_suffix(".deb") {
                Some(stem) => stem.rsplit_once('_')?,
                None => (rest.split_once(".orig")?.0, "source"),
            };
            Some(purl("deb/debian", name, version, &[("arch", arch)]))
        }
        Source::Nuget(package) => package
            .split_once('/')
            .map(|(id, version)| purl("nuget", id, version, &[])),
        Source::Url(_) => None,
    };
    artifact
        .sources()
        .iter()
        .find_map(of_registry)
        .unwrap_or_else(|| {
            let checksum = format!("sha256:{}", artifact.sha256);
            let qualifiers: Vec<(&str, &str)> = std::iter::once(("checksum", &*checksum))
                .chain(artifact.url.first().map(|url| ("download_url", &**url)))
                .collect();
            purl(
                "generic",
                &recipe.name,
                &recipe.version.to_string(),
                &qualifiers,
            )
        })
}
