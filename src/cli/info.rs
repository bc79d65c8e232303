use serde_json::json;

use super::flags::parse;
use super::output::{print, print_json, table, wrap};
use super::session::Session;
use crate::error::{Error, Result, join};
use crate::install::Spec;
use crate::manifest::Manifest;
use crate::model::{Artifact, Evidence, Platform, Stage};
use crate::report::size;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "PKG[@VERSION]", value_parser = parse::<Spec>)]
    package: Spec,
}

pub fn run(session: &Session, args: &Args) -> Result<()> {
    let Spec { name, version } = &args.package;
    let releases = session.catalog()?.package(name)?;
    let request = version.clone().unwrap_or_default();
    let manifest = releases
        .iter()
        .find(|manifest| version.is_none() || manifest.answers(&request))
        .ok_or_else(|| {
            Error::new(format!("`{name}` has no version `{request}`")).hint(format!(
                "its versions are {}",
                join(releases.iter().map(|other| &other.version))
            ))
        })?;
    if session.global.json {
        print_json(&as_json(manifest, &releases))
    } else {
        print(as_text(manifest, &releases, session.host))
    }
}

fn hosts(manifest: &Manifest) -> Vec<Platform> {
    Platform::all()
        .filter(|host| manifest.serves(*host))
        .collect()
}

fn in_words(evidence: Option<Evidence>) -> &'static str {
    match evidence {
        Some(Evidence::Built) => "hashed, and built with",
        Some(Evidence::Hashed) => "hashed, but not yet run",
        Some(Evidence::Record) => "pinned from public records, not yet run",
        None => "the manifest does not say how it was tested",
    }
}

fn as_text(manifest: &Manifest, releases: &[Manifest], host: Platform) -> String {
    let mut lines = vec![
        wrap(
            &format!("{} {}  ", manifest.name, manifest.version),
            &manifest.description,
        )
        .trim_end()
        .to_owned(),
    ];
    let mut field = |label: &str, value: String| {
        lines.extend((!value.is_empty()).then(|| wrap(&format!("{label:12}"), &value)))
    };
    field("Also known", join(manifest.aliases.iter()));
    field(
        "Versions",
        join(releases.iter().map(|other| &other.version)),
    );
    field("Homepage", manifest.homepage.clone().unwrap_or_default());
    field("Licence", manifest.license.clone().unwrap_or_default());
    manifest.accept.iter().for_each(|licence| {
        field(
            "Accept",
            format!(
                "{} (`--accept-license {}`) {}",
                licence.title, licence.name, licence.url
            ),
        )
    });
    hosts(manifest).iter().for_each(|host| {
        field(
            "Host",
            format!("{host}: {}", in_words(manifest.evidence(*host))),
        )
    });
    if let Some(gpu) = &manifest.gpu {
        field("GPU targets", join(gpu.targets.iter()));
        field("Supported", join(gpu.supported.iter()));
    }
    field(
        "Families",
        join(manifest.families_on(host).map(|(name, _)| name)),
    );
    field("Includes", join(manifest.includes.iter()));
    for (name, component) in &manifest.components {
        let needs = if component.needs.is_empty() {
            String::new()
        } else {
            format!(" (with {})", join(component.needs.iter()))
        };
        field(
            "Component",
            format!("{name}: {}{needs}", component.description),
        );
    }
    manifest.rule.iter().for_each(|rule| {
        field(
            "Needs",
            format!("{} {}: {}", rule.package, rule.range(), rule.reason),
        )
    });
    manifest
        .notes
        .iter()
        .for_each(|note| field("Note", note.clone()));

    let row = |artifact: &Artifact| {
        let stage = (artifact.stage != Stage::Prebuilt).then(|| artifact.stage.to_string());
        let marks = stage
            .into_iter()
            .chain(artifact.component.iter().map(ToString::to_string))
            .chain(
                artifact
                    .evidence
                    .filter(|kind| *kind != Evidence::Built)
                    .map(|kind| kind.to_string()),
            );
        vec![
            artifact.file_name(),
            artifact.size.map_or("?".into(), size),
            join(marks),
        ]
    };
    let rows: Vec<_> = manifest
        .artifact
        .iter()
        .filter(|artifact| manifest.serves(host) && artifact.host.admits(&host))
        .map(row)
        .collect();
    let archives = if rows.is_empty() {
        String::new()
    } else {
        format!("\nArchives for {host}:\n{}", table(&rows, "  "))
    };
    format!("{}\n{archives}", lines.join("\n"))
}

fn as_json(manifest: &Manifest, releases: &[Manifest]) -> serde_json::Value {
    let artifact = |artifact: &Artifact| {
        json!({
            "file": artifact.file_name(),
            "sha256": artifact.sha256,
            "size": artifact.size,
            "sources": artifact.sources().iter().map(ToString::to_string).collect::<Vec<_>>(),
            "hosts": artifact.host,
            "stage": artifact.stage,
            "family": artifact.family,
            "components": artifact.component,
            "evidence": artifact.evidence,
        })
    };
    json!({
        "name": manifest.name,
        "version": manifest.version,
        "aliases": manifest.aliases,
        "versions": releases.iter().map(|other| &other.version).collect::<Vec<_>>(),
        "description": manifest.description,
        "homepage": manifest.homepage,
        "license": manifest.license,
        "accept": manifest.accept,
        "notes": manifest.notes,
        "hosts": hosts(manifest),
        "gpu": manifest.gpu,
        "families": manifest.families,
        "components": manifest.components.keys().collect::<Vec<_>>(),
        "includes": manifest.includes,
        "rules": manifest.rule,
        "artifacts": manifest.artifact.iter().map(artifact).collect::<Vec<_>>(),
    })
}
