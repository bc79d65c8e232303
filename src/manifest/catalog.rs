//! The built-in manifests and those in added folders. A package's manifests are parsed when it is first asked for.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::schema::Manifest;
use crate::error::{Error, Result};
use crate::host::files::{children, name_of};
use crate::model::{Digest, Licence, Name, Version};
use crate::report::locked;
use crate::toml_file::TomlFile;

/// `("package/version.toml", text)`, from `build.rs`.
const BUILT_IN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/manifests.rs"));

#[derive(Default)]
pub struct Catalog {
    /// An earlier folder's manifest hides a later one's of the same version, and all hide the built-in one.
    folders: Vec<PathBuf>,
    parsed: Mutex<BTreeMap<Name, Arc<[Manifest]>>>,
}

impl Catalog {
    pub fn new(folders: Vec<PathBuf>) -> Self {
        Self {
            folders,
            parsed: Mutex::default(),
        }
    }

    pub fn folders(&self) -> &[PathBuf] {
        &self.folders
    }

    pub fn names(&self) -> Result<BTreeSet<Name>> {
        let mut names: BTreeSet<Name> = BUILT_IN
            .iter()
            .filter_map(|(path, _)| path.split('/').next()?.parse().ok())
            .collect();
        for folder in self.package_folders()? {
            if !manifest_files(&folder)?.is_empty() {
                names.extend(name_of(&folder).parse::<Name>());
            }
        }
        Ok(names)
    }

    /// A package's manifests, newest first. None, if there is no such package.
    pub fn releases(&self, name: &Name) -> Result<Arc<[Manifest]>> {
        if let Some(parsed) = locked(&self.parsed).get(name) {
            return Ok(parsed.clone());
        }
        let mut files = Vec::new();
        for folder in self
            .package_folders()?
            .iter()
            .filter(|folder| name_of(folder).eq_ignore_ascii_case(name))
        {
            for path in manifest_files(folder)? {
                files.extend(TomlFile::read(&path)?);
            }
        }
        files.extend(
            BUILT_IN
                .iter()
                .filter(|(path, _)| path.split('/').next() == Some(name))
                .map(embedded),
        );
        let mut manifests = files
            .iter()
            .map(|file| parse_as(name, file))
            .collect::<Result<Vec<_>>>()?;
        manifests.sort_by(|a, b| b.version.cmp(&a.version));
        manifests.dedup_by(|later, earlier| later.version == earlier.version);
        Ok(locked(&self.parsed)
            .entry(name.clone())
            .or_insert(manifests.into())
            .clone())
    }

    /// Like `releases`, but a package that does not exist is an error.
    pub fn package(&self, name: &Name) -> Result<Arc<[Manifest]>> {
        let releases = self.releases(name)?;
        if !releases.is_empty() {
            return Ok(releases);
        }
        let error = Error::new(format!("no package is named `{name}`"))
            .about(name)
            .suggest(name, "packages", self.names()?);
        Err(match self.folders.first() {
            Some(folder) => error.hint(format!(
                "a manifest of your own belongs at `{}`",
                folder.join(&**name).join("VERSION.toml").display()
            )),
            None => error,
        })
    }

    /// The manifest that ships with kitpin, whatever the folders hold.
    pub fn built_in(name: &Name, version: &Version) -> Result<Option<Manifest>> {
        Self::built_in_file(name, version)
            .as_ref()
            .map(Manifest::parse)
            .transpose()
    }

    pub fn built_in_file(name: &Name, version: &Version) -> Option<TomlFile> {
        let wanted = format!("{name}/{version}.toml");
        BUILT_IN
            .iter()
            .find(|(path, _)| *path == wanted)
            .map(embedded)
    }

    pub fn built_in_files() -> impl Iterator<Item = TomlFile> {
        BUILT_IN.iter().map(embedded)
    }

    /// The licences that the built-in catalog attaches to these bytes, under whatever name a project asks for them.
    pub fn licences_of(digests: &[Digest]) -> Result<Vec<Licence>> {
        let mut licences = Vec::new();
        for entry in BUILT_IN
            .iter()
            .filter(|(_, text)| text.contains("[[accept]]"))
        {
            let manifest = Manifest::parse(&embedded(entry))?;
            if manifest
                .artifact
                .iter()
                .any(|artifact| digests.contains(&artifact.sha256))
            {
                licences.extend(manifest.accept);
            }
        }
        Ok(licences)
    }

    fn package_folders(&self) -> Result<Vec<PathBuf>> {
        let mut found = Vec::new();
        for folder in &self.folders {
            if !folder.is_dir() {
                return Err(Error::new(format!(
                    "there is no manifest folder `{}`",
                    folder.display()
                ))
                .hint(
                    "check `--manifests`, `KITPIN_MANIFESTS`, and `manifests` in `kitpin.toml`",
                ));
            }
            found.extend(children(folder)?.into_iter().filter(|path| path.is_dir()));
        }
        Ok(found)
    }
}

fn manifest_files(folder: &std::path::Path) -> Result<Vec<PathBuf>> {
    let is_manifest =
        |name: String| name.to_lowercase().ends_with(".toml") && !name.starts_with('.');
    Ok(children(folder)?
        .into_iter()
        .filter(|path| is_manifest(name_of(path)))
        .collect())
}

fn embedded((path, text): &(&str, &str)) -> TomlFile {
    TomlFile::new(format!("manifests/{path}"), text)
}

fn parse_as(name: &Name, file: &TomlFile) -> Result<Manifest> {
    let manifest = Manifest::parse(file)?;
    if manifest.name != *name {
        let error = Error::new(format!(
            "the manifest of `{}` lies in the folder `{name}`",
            manifest.name
        ))
        .about("name");
        return Err(file.locate(error.hint("name the folder after the package")));
    }
    Ok(manifest)
}
