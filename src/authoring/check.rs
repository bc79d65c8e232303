//! `manifest check`: what is wrong with each manifest, as far as the archives at hand tell.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::lint;
use crate::error::{Error, Result};
use crate::fetch::Fetcher;
use crate::host::files::has_extension;
use crate::install::{Installer, open_licences, try_unpacking};
use crate::manifest::{Catalog, FRAGMENTS_FOLDER, Manifest, Origin, Template};
use crate::model::{Artifact, Digest, Name, Recipe};
use crate::report::check_interrupt;
use crate::toml_file::TomlFile;

#[derive(Clone, Copy)]
pub struct Reach {
    /// Ask each source whether it still has its file.
    pub sources: bool,
    /// Download the archives that are not at hand.
    pub download: bool,
}

#[derive(Default)]
pub struct Checked {
    pub path: PathBuf,
    /// Why it does not parse. That is among the problems too.
    pub error: Option<Error>,
    pub problems: Vec<String>,
    /// How many of its recipes were unpacked, and how many lack their archives.
    pub unpacked: usize,
    pub not_tried: usize,
}

pub struct Checker<'a> {
    installer: &'a Installer,
    catalog: &'a Catalog,
    reach: Reach,
    origin: Origin,
    /// The packages of the files being checked, which may name each other.
    siblings: Vec<Name>,
    offline: bool,
    archives: Fetcher,
    sources: Fetcher,
    at_hand: HashMap<Digest, bool>,
    dead_sources: HashMap<Vec<String>, Vec<String>>,
}

impl<'a> Checker<'a> {
    /// Also returns the files to check: those at `paths`, else in the catalog's folders, else the built-in ones.
    pub fn new(
        installer: &'a Installer,
        catalog: &'a Catalog,
        paths: &[PathBuf],
        reach: Reach,
    ) -> Result<(Self, Vec<TomlFile>)> {
        let paths = if paths.is_empty() {
            catalog.folders()
        } else {
            paths
        };
        let (origin, files) = if paths.is_empty() {
            (Origin::BuiltIn, Catalog::built_in_files().collect())
        } else {
            (Origin::Folder, read_all(paths)?)
        };
        let parsed = files.iter().filter_map(|file| parse(file, origin).ok());
        let offline = installer.offline || !reach.download && installer.config.mirror.is_none();
        let checker = Self {
            installer,
            catalog,
            reach,
            origin,
            siblings: parsed.map(|manifest| manifest.name).collect(),
            offline,
            archives: installer.fetcher_with(&installer.config, offline)?,
            sources: installer.fetcher()?,
            at_hand: HashMap::new(),
            dead_sources: HashMap::new(),
        };
        Ok((checker, files))
    }

    pub fn check(&mut self, file: &TomlFile) -> Result<Checked> {
        let mut checked = Checked {
            path: file.path.clone(),
            ..Checked::default()
        };
        let manifest = match parse(file, self.origin) {
            Ok(manifest) => manifest,
            Err(error) => {
                checked.problems.push(error.on_one_line());
                checked.error = Some(error);
                return Ok(checked);
            }
        };
        let is_package =
            |name: &Name| self.siblings.contains(name) || self.catalog.package(name).is_ok();
        checked.problems = lint::problems(&manifest, &is_package);
        // A template's archives are not known before a release is asked for.
        if manifest.upstream.is_some() {
            return Ok(checked);
        }
        if self.reach.sources {
            for artifact in &manifest.artifact {
                for why in self.dead_sources_of(artifact) {
                    checked.problems.push(format!(
                        "a source of `{}` does not answer: {why}",
                        artifact.file_name()
                    ));
                }
            }
        }
        for (host, recipe) in lint::recipes(&manifest) {
            if !self.can_try(&recipe)? {
                checked.not_tried += 1;
                continue;
            }
            checked.unpacked += 1;
            let outcome = try_unpacking(self.installer, &recipe, self.offline);
            check_interrupt()?;
            if let Err(error) = outcome {
                checked.problems.push(format!(
                    "on {host}: {}",
                    error.to_string().replace('\n', "\n  ")
                ));
            }
        }
        Ok(checked)
    }

    fn dead_sources_of(&mut self, artifact: &Artifact) -> &[String] {
        let key = artifact.sources().iter().map(ToString::to_string).collect();
        self.dead_sources
            .entry(key)
            .or_insert_with(|| self.sources.dead_sources(artifact))
    }

    fn can_try(&mut self, recipe: &Recipe) -> Result<bool> {
        if self.reach.download {
            return Ok(open_licences(&self.installer.store, [recipe])?.is_empty());
        }
        for artifact in &recipe.artifact {
            let look = || {
                self.installer.store.has_archive(artifact)
                    || self.archives.open(artifact, true).is_ok()
            };
            if !*self
                .at_hand
                .entry(artifact.download_key())
                .or_insert_with(look)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// A template is judged by what it gives for its first release.
fn parse(file: &TomlFile, origin: Origin) -> Result<Manifest> {
    match Template::parse(file, origin)? {
        Some(template) => Ok(template.first),
        None => Manifest::parse(file, origin),
    }
}

/// The manifests at these paths, each a file or a folder. Fragments are read with the manifests that name them.
pub fn read_all(paths: &[PathBuf]) -> Result<Vec<TomlFile>> {
    let mut files = Vec::new();
    for path in paths {
        let found = manifests_at(path);
        if found.is_empty() {
            return Err(
                Error::new(format!("there is no manifest at `{}`", path.display()))
                    .hint("name a manifest, or a folder with `PACKAGE/VERSION.toml` in it"),
            );
        }
        for path in found {
            files.extend(TomlFile::read(&path)?);
        }
    }
    Ok(files)
}

fn manifests_at(path: &Path) -> Vec<PathBuf> {
    let walk = walkdir::WalkDir::new(path).max_depth(2).sort_by_file_name();
    let items = walk
        .into_iter()
        .filter_entry(|item| item.depth() == 0 || item.file_name() != FRAGMENTS_FOLDER);
    let mut found = Vec::new();
    for item in items.flatten() {
        let is_toml = has_extension(item.path(), "toml");
        if item.path().is_file() && (is_toml || item.depth() == 0) {
            found.push(item.into_path());
        }
    }
    found
}
