use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::output::{print, print_json, show_error};
use super::prompt;
use super::session::Session;
use crate::authoring::{lint, pin};
use crate::error::{Error, Result};
use crate::fetch::Fetcher;
use crate::host::files;
use crate::manifest::{Catalog, FRAGMENTS_FOLDER, Manifest, Origin};
use crate::model::Artifact;
use crate::report::count;
use crate::toml_file::TomlFile;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check manifests, and unpack those of their archives that the cache or the mirror has
    #[command(after_help = "Example:\n  kitpin manifest check manifests --sources")]
    Check {
        /// Manifests, or folders of them. The default is the added manifest folders, else the built-in catalog
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// Ask each source whether it still has its file, even if a mirror is set
        #[arg(long)]
        sources: bool,
        /// Download the archives that are not at hand
        #[arg(long)]
        download: bool,
    },
    /// Fill in missing digests and sizes, and the artifacts of an `[apt]` repository
    #[command(after_help = "Example:\n  kitpin manifest pin manifests/demo/1.2.0.toml")]
    Pin {
        #[arg(value_name = "PATH", required = true)]
        paths: Vec<PathBuf>,
        /// Replace the digests that are there, too
        #[arg(long)]
        all: bool,
    },
    /// Print the JSON Schema of a manifest, for editors
    #[command(after_help = "Example:\n  kitpin manifest schema > manifest.schema.json")]
    Schema,
}

/// True if nothing is wrong.
pub fn run(session: &Session, command: &Command) -> Result<bool> {
    match command {
        Command::Schema => print_json(schemars::schema_for!(Manifest).as_value()).map(|()| true),
        Command::Check {
            paths,
            sources,
            download,
        } => check(session, paths, *sources, *download),
        Command::Pin { paths, all } => {
            let fetcher = session.installer.fetcher()?;
            for file in read_all(paths)? {
                let (pinned, lines) = pin::pin(&file, &fetcher, *all)?;
                if pinned.text != file.text {
                    files::replace(&file.path, pinned.saved_form().as_bytes())?;
                }
                lines
                    .iter()
                    .try_for_each(|line| print(format_args!("{line}\n")))?;
                session
                    .console
                    .status(format_args!("`{}` is pinned.", file.path.display()));
            }
            Ok(true)
        }
    }
}

fn read_all(paths: &[PathBuf]) -> Result<Vec<TomlFile>> {
    let mut found = Vec::new();
    for path in paths {
        let is_manifest = |item: &Path| {
            item.is_file()
                && (item == path
                    || item
                        .extension()
                        .is_some_and(|extension| extension.eq_ignore_ascii_case("toml")))
        };
        let items = walkdir::WalkDir::new(path)
            .max_depth(2)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|item| item.depth() == 0 || item.file_name() != FRAGMENTS_FOLDER)
            .flatten();
        let before = found.len();
        for item in items.filter(|item| is_manifest(item.path())) {
            found.extend(TomlFile::read(item.path())?);
        }
        if found.len() == before {
            return Err(
                Error::new(format!("there is no manifest at `{}`", path.display()))
                    .hint("name a manifest, or a folder with `PACKAGE/VERSION.toml` in it"),
            );
        }
    }
    Ok(found)
}

fn check(session: &Session, paths: &[PathBuf], sources: bool, download: bool) -> Result<bool> {
    let catalog = session.catalog()?;
    let paths = if paths.is_empty() {
        catalog.folders()
    } else {
        paths
    };
    let files = if paths.is_empty() {
        Catalog::built_in_files().collect()
    } else {
        read_all(paths)?
    };
    let origin = if paths.is_empty() {
        Origin::BuiltIn
    } else {
        Origin::Folder
    };
    let siblings: Vec<_> = files
        .iter()
        .filter_map(|file| Some(Manifest::parse(file, origin).ok()?.name))
        .collect();
    let installer = &session.installer;
    let offline = installer.offline || !download && installer.config.mirror.is_none();
    let fetcher = Fetcher::new(
        &installer.store,
        &installer.config,
        offline,
        &installer.report,
    )?;
    let asker = installer.fetcher()?;
    prompt::catch_interrupt();

    let (mut reports, mut at_hand, mut asked) = (Vec::new(), HashMap::new(), HashMap::new());
    for file in &files {
        let (mut problems, mut tried, mut untried) = (Vec::new(), 0, 0);
        match Manifest::parse(file, origin) {
            Err(error) => {
                show_error(&error);
                problems.push(error.to_string().replace('\n', "; "));
            }
            Ok(manifest) => {
                problems = lint::problems(&manifest, &|name| {
                    siblings.contains(name) || catalog.package(name).is_ok()
                });
                for artifact in manifest.artifact.iter().filter(|_| sources) {
                    let key: Vec<String> =
                        artifact.sources().iter().map(ToString::to_string).collect();
                    let dead = asked
                        .entry(key)
                        .or_insert_with(|| asker.dead_sources(artifact));
                    problems.extend(dead.iter().map(|why| {
                        format!(
                            "a source of `{}` does not answer: {why}",
                            artifact.file_name()
                        )
                    }));
                }
                let mut has = |artifact: &Artifact| {
                    *at_hand.entry(artifact.sha256).or_insert_with(|| {
                        download
                            || installer.store.cached(&artifact.sha256).exists()
                            || fetcher.open(artifact, true).is_ok()
                    })
                };
                for (host, recipe) in lint::recipes(&manifest) {
                    let needs_consent = download && !installer.open_licences([&recipe])?.is_empty();
                    if needs_consent || !recipe.artifact.iter().all(&mut has) {
                        untried += 1;
                        continue;
                    }
                    tried += 1;
                    let outcome = installer.trial(&recipe, offline);
                    crate::report::check_interrupt()?;
                    problems.extend(outcome.err().map(|error| {
                        format!("on {host}: {}", error.to_string().replace('\n', "\n  "))
                    }));
                }
            }
        }
        if !session.global.json {
            problems.iter().try_for_each(|problem| {
                print(format_args!("{}: {problem}\n", file.path.display()))
            })?;
        }
        let unchecked = if untried == 0 {
            String::new()
        } else {
            format!(
                "; {} not tried, for lack of archives",
                count(untried, "recipe")
            )
        };
        session.console.status(format_args!(
            "{}: {}; {} unpacked{unchecked}",
            file.path.display(),
            count(problems.len(), "problem"),
            count(tried, "recipe")
        ));
        reports.push(json!({ "file": file.path.to_string_lossy(), "ok": problems.is_empty(), "problems": problems, "unpacked": tried, "not-tried": untried }));
    }
    let ok = reports.iter().all(|report| report["ok"] == true);
    if session.global.json {
        print_json(&json!({ "ok": ok, "manifests": reports }))?;
    }
    Ok(ok)
}
