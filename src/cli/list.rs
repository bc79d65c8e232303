use super::json;
use super::output::{print, print_json, table, wrap};
use super::session::Session;
use crate::error::{Result, join};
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
    let (catalog, host) = (session.catalog()?, session.host);
    let mut packages = Vec::new();
    for name in catalog.names()? {
        packages.push((catalog.releases(&name)?, name));
    }
    if session.global.json {
        let packages = packages
            .iter()
            .map(|(releases, name)| json::CatalogPackage::of(name, releases, host));
        return print_json(&json::Catalog {
            packages: packages.collect(),
        });
    }
    let mut text = String::new();
    let mut has_marks = false;
    for (releases, name) in packages {
        let mut versions = Vec::new();
        for manifest in releases.iter() {
            let mark = if manifest.serves(host) { "" } else { "*" };
            has_marks |= !manifest.serves(host);
            versions.push(format!("{}{mark}", manifest.version));
        }
        let description = releases.first().map_or("", |newest| &newest.description);
        text += &format!("{}\n", wrap(&format!("{name:9} "), &join(versions)));
        text += &format!("{}\n", wrap(&" ".repeat(10), description).trim_end());
    }
    if has_marks {
        text += &format!("\n* not for this host, {host}\n");
    }
    print(text)
}

fn installed(session: &Session) -> Result<()> {
    let prefixes = session.store().installed()?;
    if session.global.json {
        let installed = prefixes
            .iter()
            .map(|(path, header)| json::Prefix::of(path, header));
        return print_json(&json::Prefixes {
            installed: installed.collect(),
        });
    }
    if prefixes.is_empty() {
        session.console.status(format_args!(
            "Nothing is installed in `{}`.",
            session.store().root().display()
        ));
    }
    let mut rows = Vec::new();
    for (path, header) in prefixes {
        rows.push(vec![
            header.name.to_string(),
            header.version.to_string(),
            size(header.bytes),
            path.display().to_string(),
        ]);
    }
    print(table(&rows, ""))
}
