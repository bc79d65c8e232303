use std::collections::BTreeSet;

use super::flags::parse;
use super::json;
use super::output::{print, print_json, table, wrap};
use super::session::Session;
use crate::error::{Error, Result, join, join_with};
use crate::install::{Spec, find_release};
use crate::manifest::{Conditions, Manifest, Template};
use crate::model::{Artifact, DigestFrom, Evidence, Licence, Name, Platform, Profile, Stage};
use crate::project::Project;
use crate::report::size;

#[derive(clap::Args)]
pub struct Args {
    /// The package to show, such as `rocm` or `rocm@6.3`
    #[arg(value_name = "PKG[@VERSION]", value_parser = parse::<Spec>)]
    package: Spec,
    /// Show ROCm as AMD's separate packages (`minimal`) or as one archive (`full`). This may need the network
    #[arg(long, value_name = "minimal|full", value_parser = parse::<Profile>)]
    profile: Option<Profile>,
}

pub fn run(session: &Session, args: &Args) -> Result<()> {
    let Spec { name, version } = &args.package;
    let project = Project::find(&session.cwd)?;
    let (installer, project) = (&session.installer, project.as_ref());
    if let Some(project) = project
        && let Some(asked) = project.kit_request(&session.kit).packages.get(name)
        && asked.library.is_some()
    {
        return Err(Error::new(format!(
            "`{name}` is a library of this project, so it has no manifest"
        ))
        .hint(format!(
            "`kitpin sbom` shows its source and digest, and `kitpin path {name}` its files"
        )));
    }
    let manifest = &find_release(
        installer,
        project,
        &session.kit,
        name,
        version.as_ref(),
        args.profile,
    )?;
    let catalog = installer.catalog(project);
    let releases = catalog.releases(name)?;
    if session.global.json {
        return print_json(&json::info(manifest, &releases));
    }
    let title = wrap(
        &format!("{} {}  ", manifest.name, manifest.version),
        &manifest.description,
    );
    let mut text = format!("{}\n", title.trim_end());
    let mut fields = fields(manifest, &releases, session.host);
    fields.extend(more_upstream(
        manifest,
        &catalog.templates(name)?,
        session.host,
    ));
    for (label, value) in fields {
        if !value.is_empty() {
            text += &format!("{}\n", wrap(&format!("{label:12}"), &value));
        }
    }
    if manifest.serves(session.host) {
        let artifacts = manifest
            .artifact
            .iter()
            .filter(|artifact| artifact.host.admits(&session.host));
        let rows: Vec<_> = artifacts.map(|artifact| row(manifest, artifact)).collect();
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
    if manifest.upstream.is_some() {
        let artifacts = manifest.artifact.iter();
        let sources: BTreeSet<_> = artifacts
            .filter_map(|artifact| artifact.digest_from)
            .collect();
        let sources = join_with(sources.into_iter().map(DigestFrom::in_words), " and ");
        fields.push((
            "Upstream",
            format!("not in the catalog, and not run by kitpin's authors; digests from {sources}"),
        ));
    } else {
        for host in manifest.served_hosts() {
            fields.push((
                "Host",
                format!("{host}: {}", in_words(manifest.evidence(host))),
            ));
        }
    }
    if let Some(gpu) = &manifest.gpu {
        fields.push((
            "GPU targets",
            match gpu.targets.as_slice() {
                [] => "not known until its compiler is installed".to_owned(),
                targets => join(targets),
            },
        ));
        fields.push(("Supported", join(gpu.supported.iter())));
    }
    fields.push((
        "Families",
        join(manifest.families_on(host).map(|(name, _)| name)),
    ));
    fields.push(("Includes", join(manifest.includes.iter())));
    for (host, names) in &manifest.lacks {
        fields.push(("Lacks", format!("on {host}: {}", join(names.iter()))));
    }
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

/// What the templates offer of a release that the catalog has.
fn more_upstream(
    manifest: &Manifest,
    templates: &[Template],
    host: Platform,
) -> Vec<(&'static str, String)> {
    let mut fields = Vec::new();
    for template in templates {
        let is_on_offer =
            template.covers(&manifest.version) && template.serves(&Conditions::plain(host, host));
        if manifest.upstream.is_some() || !is_on_offer {
            continue;
        }
        let (name, version) = (&manifest.name, &manifest.version);
        match template.upstream.profile {
            Some(Profile::Minimal) => {
                let size = join(&template.upstream.download);
                let command = format!("kitpin info {name}@{version} --profile minimal");
                fields.push((
                    "Minimal",
                    format!("{size} without components; see `{command}`"),
                ));
            }
            _ => {
                let mut more: Vec<&Name> = template.first.components.keys().collect();
                more.retain(|component| !manifest.has_component(component));
                if !more.is_empty() {
                    fields.push((
                        "Upstream",
                        format!(
                            "its vendor's own build, with these components: {}",
                            join(more)
                        ),
                    ));
                }
            }
        }
    }
    fields
}

fn in_words(evidence: Option<Evidence>) -> &'static str {
    match evidence {
        Some(Evidence::Built) => "hashed, and tested in real builds",
        Some(Evidence::Hashed) => "hashed, but not yet run",
        Some(Evidence::Record) => "pinned from public records, not yet run",
        None => "the manifest does not say how it was tested",
    }
}

fn row(manifest: &Manifest, artifact: &Artifact) -> Vec<String> {
    let mut remarks = Vec::new();
    if artifact.stage != Stage::Prebuilt {
        remarks.push(artifact.stage.to_string());
    }
    remarks.extend(artifact.component.iter().map(ToString::to_string));
    if let Some(evidence) = artifact
        .evidence
        .filter(|evidence| *evidence != Evidence::Built)
    {
        remarks.push(evidence.to_string());
    }
    if let Some(source) = artifact.digest_from {
        remarks.push(format!("digest from {}", source.in_words()));
    }
    let weight = match (artifact.size, manifest.estimate_for(artifact)) {
        (Some(bytes), _) => size(bytes),
        (None, Some(estimate)) => format!("about {}", size(estimate.size)),
        (None, None) => "?".into(),
    };
    vec![artifact.file_name(), weight, join(remarks)]
}
