use std::path::PathBuf;

use super::output::{print, print_json, show_error};
use super::session::Session;
use super::{json, prompt};
use crate::authoring::check::{Checked, Checker, Reach, read_all};
use crate::authoring::pin;
use crate::error::Result;
use crate::host::pending::Pending;
use crate::manifest::JSON_SCHEMA;
use crate::report::count;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check manifests for mistakes
    ///
    /// kitpin also unpacks each archive that is in its cache or in the mirror, and checks the manifest's paths against
    /// the files.
    #[command(after_help = "Example:\n  kitpin manifest check manifests --sources")]
    Check {
        /// The manifests to check, or folders of them. The default is the manifest folders that you have added, or else
        /// the built-in catalog
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// Check that each archive's address still answers, even if a mirror is set
        #[arg(long)]
        sources: bool,
        /// Download the archives that are not in the cache, so that they are checked too
        #[arg(long)]
        download: bool,
    },
    /// Fill in the digests and sizes that a manifest lacks
    ///
    /// kitpin downloads the archives to hash them. For a manifest with an `[apt]` table, it fills in the list of
    /// archives from that repository.
    #[command(after_help = "Example:\n  kitpin manifest pin manifests/demo/1.2.0.toml")]
    Pin {
        /// The manifests to complete, or folders of them
        #[arg(value_name = "PATH", required = true)]
        paths: Vec<PathBuf>,
        /// Also replace the digests that the manifests already have
        #[arg(long)]
        all: bool,
    },
    /// Print the JSON Schema of a manifest, for editors
    #[command(after_help = "Example:\n  kitpin manifest schema > manifest.schema.json")]
    Schema,
}

/// True if nothing is wrong.
pub fn run(session: &Session, command: &Command) -> Result<bool> {
    match *command {
        Command::Check {
            ref paths,
            sources,
            download,
        } => return check(session, paths, Reach { sources, download }),
        Command::Pin { ref paths, all } => pin(session, paths, all)?,
        Command::Schema => print(JSON_SCHEMA)?,
    }
    Ok(true)
}

fn pin(session: &Session, paths: &[PathBuf], all: bool) -> Result<()> {
    for file in read_all(paths)? {
        let (pinned, lines) = pin::pin(&file, &session.installer, all)?;
        if pinned.text != file.text {
            Pending::among_others(&file.path, pinned.saved_form().as_bytes())?.commit()?;
        }
        for line in lines {
            print(format_args!("{line}\n"))?;
        }
        session
            .console
            .status(format_args!("`{}` is pinned.", file.path.display()));
    }
    Ok(())
}

fn check(session: &Session, paths: &[PathBuf], reach: Reach) -> Result<bool> {
    let catalog = session.catalog()?;
    let (mut checker, files) = Checker::new(&session.installer, &catalog, paths, reach)?;
    prompt::catch_interrupt();
    let mut results = Vec::new();
    for file in &files {
        let checked = checker.check(file)?;
        show(session, &checked)?;
        results.push(checked);
    }
    let ok = results.iter().all(|checked| checked.problems.is_empty());
    if session.global.json {
        print_json(&json::manifest_check(ok, &results))?;
    }
    Ok(ok)
}

fn show(session: &Session, checked: &Checked) -> Result<()> {
    let path = checked.path.display();
    if let Some(error) = &checked.error {
        show_error(error);
    }
    if !session.global.json {
        for problem in &checked.problems {
            print(format_args!("{path}: {problem}\n"))?;
        }
    }
    let mut line = format!(
        "{path}: {}; {} unpacked",
        count(checked.problems.len(), "problem"),
        count(checked.unpacked, "recipe")
    );
    if checked.not_tried > 0 {
        line += &format!(
            "; {} not tried, for lack of archives",
            count(checked.not_tried, "recipe")
        );
    }
    session.console.status(line);
    Ok(())
}
