use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::json;
use super::output::{print, print_json, table, wrap};
use super::session::Session;
use crate::error::{Kind, Result, join};
use crate::manifest::Manifest;
use crate::model::{Name, Version, VersionReq};
use crate::report::{Report, size};
use crate::store::shared_bytes;

#[derive(clap::Args)]
pub struct Args {
    /// List the packages that are installed in the store, with their sizes
    #[arg(long)]
    installed: bool,
    /// Also ask the vendors for releases that are not in kitpin's built-in catalog
    #[arg(long, conflicts_with = "installed")]
    upstream: bool,
}

pub fn run(session: &Session, args: &Args) -> Result<()> {
    if args.installed {
        installed(session)
    } else {
        catalog(session, args.upstream)
    }
}

/// One vendor that cannot be asked does not hide the others' answers.
fn catalog(session: &Session, looks_upstream: bool) -> Result<()> {
    let catalog = session.catalog()?;
    let upstream = looks_upstream
        .then(|| session.installer.upstream(None))
        .transpose()?;
    let (mut packages, mut failures) = (Vec::new(), Vec::new());
    for name in catalog.names()? {
        let releases = match catalog.releases(&name) {
            Ok(releases) => releases,
            Err(error) if error.kind() == Kind::NewerFormat => {
                let why = error.on_one_line();
                session
                    .console
                    .warn(&format!("`{name}` is left out: {why}"));
                continue;
            }
            Err(error) => return Err(error),
        };
        let mut package = ListedPackage {
            releases,
            upstream: None,
            name,
        };
        if let Some(upstream) = &upstream {
            let mut versions = BTreeSet::new();
            for template in catalog.templates(&package.name)?.iter() {
                match upstream.versions(template, &VersionReq::Any) {
                    Ok(listed) => versions.extend(listed),
                    Err(error) => failures.push((package.name.clone(), error)),
                }
            }
            versions.retain(|version| package.releases.iter().all(|own| own.version != *version));
            package.upstream = Some(versions.into_iter().rev().collect());
        }
        packages.push(package);
    }
    show(session, packages)?;
    let names: BTreeSet<String> = failures
        .iter()
        .map(|(name, _)| format!("`{name}`"))
        .collect();
    match failures.into_iter().next() {
        Some((_, error)) => {
            Err(error.context(format!("the list is incomplete for {}", join(names))))
        }
        None => Ok(()),
    }
}

struct ListedPackage {
    name: Name,
    releases: Arc<[Manifest]>,
    upstream: Option<Vec<Version>>,
}

fn show(session: &Session, packages: Vec<ListedPackage>) -> Result<()> {
    let host = session.host;
    if session.global.json {
        let package = |own: &ListedPackage| {
            json::catalog_package(&own.name, &own.releases, own.upstream.as_deref(), host)
        };
        return print_json(&json::catalog(packages.iter().map(package)));
    }
    let mut text = String::new();
    let mut has_asterisks = false;
    for ListedPackage {
        name,
        releases,
        upstream,
    } in packages
    {
        let mut versions = Vec::new();
        for manifest in releases.iter() {
            let mark = if manifest.serves(host) { "" } else { "*" };
            has_asterisks |= !manifest.serves(host);
            versions.push(format!("{}{mark}", manifest.version));
        }
        let description = releases.first().map_or("", |newest| &newest.description);
        text += &format!("{}\n", wrap(&format!("{name:9} "), &join(versions)));
        text += &format!("{}\n", wrap(&" ".repeat(10), description).trim_end());
        if let Some(versions) = upstream.filter(|versions| !versions.is_empty()) {
            text += &format!(
                "{}\n",
                wrap(&format!("{:10}upstream: ", ""), &join(versions))
            );
        }
    }
    if has_asterisks {
        text += &format!("\n* not for this host, {host}\n");
    }
    print(text)
}

fn installed(session: &Session) -> Result<()> {
    let prefixes = session.store().installed()?;
    let shared = shared_bytes(&prefixes);
    let shared_of = |path: &Path| shared.get(path).copied().unwrap_or(0);
    if session.global.json {
        return print_json(&json::prefixes(&prefixes, shared_of));
    }
    if prefixes.is_empty() {
        session.console.status(format_args!(
            "Nothing is installed in `{}`.",
            session.store().root().display()
        ));
    }
    let mut rows = Vec::new();
    for (path, header) in &prefixes {
        let bytes = match shared_of(path) {
            0 => size(header.bytes),
            shared => {
                let own = header.bytes.saturating_sub(shared);
                format!("{}, and {} shared", size(own), size(shared))
            }
        };
        rows.push(vec![
            header.name.to_string(),
            header.version.to_string(),
            bytes,
            path.display().to_string(),
        ]);
    }
    print(table(&rows, ""))
}
