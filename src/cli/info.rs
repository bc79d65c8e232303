use super::flags::parse;
use super::json;
use super::output::{print, print_json, table, wrap};
use super::session::Session;
use crate::error::{Error, Result, join};
use crate::install::Spec;
use crate::manifest::Manifest;
use crate::model::{Artifact, Evidence, Licence, Platform, Stage};
use crate::report::size;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "PKG[@VERSION]", value_parser = parse::<Spec>)]
    package: Spec,
}

pub fn run(session: &Session, args: &Args) -> Result<()> {
    let Spec { name, version } = &args.package;
    let releases = session.catalog()?.package(name)?;
    let is_meant = |manifest: &&Manifest| {
        version
            .as_ref()
            .is_none_or(|request| manifest.answers(request))
    };
    let Some(manifest) = releases.iter().find(is_meant) else {
        return Err(Error::new(format!(
            "`{name}` has no version `{}`",
            version.clone().unwrap_or_default()
        ))
        .hint(format!(
            "its versions are {}",
            join(releases.iter().map(|other| &other.version))
        )));
    };
    if session.global.json {
        return print_json(&json::Info::of(manifest, &releases));
    }
    let title = wrap(
        &format!("{} {}  ", manifest.name, manifest.version),
        &manifest.description,
    );
    let mut text = format!("{}\n", title.trim_end());
    for (label, value) in fields(manifest, &releases, session.host) {
        if !value.is_empty() {
            text += &format!("{}\n", wrap(&format!("{label:12}"), &value));
        }
    }
    if manifest.serves(session.host) {
        let artifacts = manifest
            .artifact
            .iter()
            .filter(|artifact| artifact.host.admits(&session.host));
        let rows: Vec<_> = artifacts.map(row).collect();
        text += &format!("\nArchives for {}:\n{}", session.host, table(&rows, "  "));
    }
    print(text)
}

/// Labels and values. Some values are empty.
fn fields(
    manifest: &Manifest,
    releases: &[Manifest],
    host: Platform,
) -> Vec<(&'static str, String)> {
    let mut fields = vec![
        ("Also known", join(manifest.aliases.iter())),
        (
            "Versions",
            join(releases.iter().map(|other| &other.version)),
        ),
        ("Homepage", join(&manifest.homepage)),
        ("Licence", join(&manifest.license)),
    ];
    for Licence { name, title, url } in &manifest.accept {
        fields.push((
            "Accept",
            format!("{title} (`--accept-license {name}`) {url}"),
        ));
    }
    for host in manifest.served_hosts() {
        fields.push((
            "Host",
            format!("{host}: {}", in_words(manifest.evidence(host))),
        ));
    }
    if let Some(gpu) = &manifest.gpu {
        fields.push(("GPU targets", join(gpu.targets.iter())));
        fields.push(("Supported", join(gpu.supported.iter())));
    }
    fields.push((
        "Families",
        join(manifest.families_on(host).map(|(name, _)| name)),
    ));
    fields.push(("Includes", join(manifest.includes.iter())));
    for (name, component) in &manifest.components {
        let mut text = format!("{name}: {}", component.description);
        if !component.needs.is_empty() {
            text += &format!(" (with {})", join(component.needs.iter()));
        }
        fields.push(("Component", text));
    }
    for (name, versions) in &manifest.needs {
        fields.push(("Needs", format!("{name} {versions}, which comes with it")));
    }
    for rule in &manifest.rule {
        fields.push((
            "Needs",
            format!("{} {}: {}", rule.package, rule.range(), rule.reason),
        ));
    }
    for note in manifest.notes.iter() {
        fields.push(("Note", note.clone()));
    }
    fields
}

fn in_words(evidence: Option<Evidence>) -> &'static str {
    match evidence {
        Some(Evidence::Built) => "hashed, and built with",
        Some(Evidence::Hashed) => "hashed, but not yet run",
        Some(Evidence::Record) => "pinned from public records, not yet run",
        None => "the manifest does not say how it was tested",
    }
}

fn row(artifact: &Artifact) -> Vec<String> {
    let mut marks = Vec::new();
    if artifact.stage != Stage::Prebuilt {
        marks.push(artifact.stage.to_string());
    }
    marks.extend(artifact.component.iter().map(ToString::to_string));
    if let Some(evidence) = artifact
        .evidence
        .filter(|evidence| *evidence != Evidence::Built)
    {
        marks.push(evidence.to_string());
    }
    vec![
        artifact.file_name(),
        artifact.size.map_or("?".into(), size),
        join(marks),
    ]
}
