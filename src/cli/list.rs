use serde_json::json;

use super::output::{print, print_json, table, wrap};
use super::session::Session;
use crate::error::{Result, join};
use crate::manifest::Manifest;
use crate::model::Platform;
use crate::report::size;

#[derive(clap::Args)]
pub struct Args {
    /// Show the prefixes in the store, with their sizes
    #[arg(long)]
    installed: bool,
}

pub fn run(session: &Session, args: &Args) -> Result<()> {
    if args.installed {
        installed(session)
    } else {
        catalog(session)
    }
}

fn catalog(session: &Session) -> Result<()> {
    let catalog = session.catalog()?;
    let (mut text, mut packages) = (String::new(), Vec::new());
    for name in catalog.names()? {
        let releases = catalog.releases(&name)?;
        let description = releases.first().map_or("", |newest| &newest.description);
        let marked = |manifest: &Manifest| {
            format!(
                "{}{}",
                manifest.version,
                if manifest.serves(session.host) {
                    ""
                } else {
                    "*"
                }
            )
        };
        text += &format!(
            "{}\n{}\n",
            wrap(&format!("{name:9} "), &join(releases.iter().map(marked))),
            wrap(&" ".repeat(10), description).trim_end()
        );
        let release = |manifest: &Manifest| {
            let hosts: Vec<Platform> = Platform::all()
                .filter(|host| manifest.serves(*host))
                .collect();
            json!({ "version": manifest.version, "hosts": hosts, "evidence": manifest.evidence(session.host) })
        };
        packages.push(json!({ "name": name, "description": description, "releases": releases.iter().map(release).collect::<Vec<_>>() }));
    }
    if text.contains('*') {
        text += &format!("\n* not for this host, {}\n", session.host);
    }
    if session.global.json {
        print_json(&json!({ "packages": packages }))
    } else {
        print(text)
    }
}

fn installed(session: &Session) -> Result<()> {
    let prefixes = session.store().installed()?;
    if session.global.json {
        let list: Vec<_> = (prefixes.iter())
            .map(|(path, header)| json!({ "name": header.name, "version": header.version, "bytes": header.bytes, "files": header.entries, "prefix": path.to_string_lossy() }))
            .collect();
        return print_json(&json!({ "installed": list }));
    }
    if prefixes.is_empty() {
        session.console.status(format_args!(
            "Nothing is installed in `{}`.",
            session.store().root().display()
        ));
    }
    let rows: Vec<Vec<String>> = prefixes
        .iter()
        .map(|(path, header)| {
            vec![
                header.name.to_string(),
                header.version.to_string(),
                size(header.bytes),
                path.display().to_string(),
            ]
        })
        .collect();
    print(table(&rows, ""))
}
