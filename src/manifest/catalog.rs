//! The built-in manifests and those in added folders. A package's manifests are parsed when it is first asked for.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use super::built_in;
use super::read::Origin;
use super::recipe::Conditions;
use super::schema::{Estimate, Manifest};
use super::template::Template;
use crate::error::{Error, Result};
use crate::host::Observed;
use crate::host::files::{children, name_of};
use crate::model::{Artifact, Digest, Licence, Name, Profile, Recipe, Version};
use crate::report::locked;
use crate::toml_file::TomlFile;

#[derive(Default)]
pub struct Catalog {
    /// An earlier folder's manifest hides a later one's of the same version, and all hide the built-in one.
    folders: Vec<PathBuf>,
    /// The folders in those, by their names in lower case.
    package_folders: OnceLock<Result<BTreeMap<String, Vec<PathBuf>>>>,
    parsed: Mutex<BTreeMap<Name, Arc<ParsedPackage>>>,
}

struct ParsedPackage {
    /// The newest comes first.
    releases: Arc<[Manifest]>,
    /// These are the templates in the added folders.
    own_templates: Vec<Template>,
    /// This has the built-in templates too. They take as long to parse as all the releases, and few commands need them.
    all_templates: OnceLock<Result<Arc<[Template]>>>,
}

impl Catalog {
    pub fn new(folders: Vec<PathBuf>) -> Self {
        Self {
            folders,
            ..Self::default()
        }
    }

    pub fn folders(&self) -> &[PathBuf] {
        &self.folders
    }

    pub fn names(&self) -> Result<BTreeSet<Name>> {
        let mut names = BTreeSet::new();
        for entry in built_in::manifests() {
            names.insert(entry.package.parse()?);
        }
        for folder in self.package_folders()?.values().flatten() {
            if let Ok(name) = name_of(folder).parse()
                && !manifest_files(folder)?.is_empty()
            {
                names.insert(name);
            }
        }
        Ok(names)
    }

    /// A package's manifests, newest first. None, if there is no such package.
    pub fn releases(&self, name: &Name) -> Result<Arc<[Manifest]>> {
        Ok(self.read(name)?.releases.clone())
    }

    /// A package's templates, those for the newest releases first.
    pub fn templates(&self, name: &Name) -> Result<Arc<[Template]>> {
        let package = self.read(name)?;
        let all = || with_built_in_templates(name, &package.own_templates);
        package.all_templates.get_or_init(all).clone()
    }

    /// Returns the template from which a release comes in parts, for the host and target of these conditions.
    pub fn parts_of(
        &self,
        name: &Name,
        version: &Version,
        conditions: &Conditions,
    ) -> Result<Option<Template>> {
        let has_them = |template: &&Template| {
            template.upstream.profile == Some(Profile::Minimal)
                && template.covers(version)
                && template.serves(conditions)
        };
        Ok(self.templates(name)?.iter().find(has_them).cloned())
    }

    /// Returns what the release's manifest, or else a template for it, estimates of an archive. A lock needs no manifest, so
    /// one that cannot be read only means that there is no estimate.
    pub fn estimate(&self, recipe: &Recipe, artifact: &Artifact) -> Option<Estimate> {
        if recipe.library.is_some() {
            return None;
        }
        let releases = self.releases(&recipe.name).ok()?;
        if let Some(own) = releases.iter().find(|own| own.version == recipe.version) {
            return own.estimate_for(artifact);
        }
        let templates = self.templates(&recipe.name).ok()?;
        let mut covering = templates.iter().filter(|own| own.covers(&recipe.version));
        covering.find_map(|template| template.first.estimate_for(artifact))
    }

    fn read(&self, name: &Name) -> Result<Arc<ParsedPackage>> {
        if let Some(parsed) = locked(&self.parsed).get(name) {
            return Ok(parsed.clone());
        }
        let (mut manifests, mut own_templates) = (Vec::new(), Vec::new());
        for (file, origin) in self.files_of(name)? {
            if let Some(template) = Template::parse(&file, origin)? {
                check_name(name, &template.first, &file)?;
                own_templates.push(template);
            } else {
                let manifest = Manifest::parse(&file, origin)?;
                check_name(name, &manifest, &file)?;
                manifests.push(manifest);
            }
        }
        manifests.sort_by(|a, b| b.version.cmp(&a.version));
        manifests.dedup_by(|later, earlier| later.version == earlier.version);
        let package = Arc::new(ParsedPackage {
            releases: manifests.into(),
            own_templates,
            all_templates: OnceLock::new(),
        });
        locked(&self.parsed).insert(name.clone(), package.clone());
        Ok(package)
    }

    /// Lists a package's files apart from its built-in templates. Those that hide others come first.
    fn files_of(&self, name: &Name) -> Result<Vec<(TomlFile, Origin)>> {
        let mut files = Vec::new();
        for folder in self.package_folders()?.get(&**name).into_iter().flatten() {
            for path in manifest_files(folder)? {
                files.extend(TomlFile::read(&path)?.map(|file| (file, Origin::Folder)));
            }
        }
        for entry in built_in::manifests()
            .filter(|entry| *name == *entry.package && !is_template(entry.text))
        {
            files.push((entry.file(), Origin::BuiltIn));
        }
        Ok(files)
    }

    /// Like `releases`, but a package that does not exist is an error.
    pub fn package(&self, name: &Name) -> Result<Arc<[Manifest]>> {
        let releases = self.releases(name)?;
        if !releases.is_empty() || !self.templates(name)?.is_empty() {
            return Ok(releases);
        }
        let mut error = Error::new(format!("no package is named `{name}`"))
            .about(name)
            .suggest(name, "packages", self.names()?);
        if let Some(folder) = self.folders.first() {
            let place = folder.join(&**name).join("VERSION.toml");
            error = error.hint(format!(
                "a manifest of your own belongs at `{}`",
                place.display()
            ));
        }
        Err(error)
    }

    /// The manifest that ships with kitpin, whatever the folders hold.
    pub fn built_in(name: &Name, version: &Version) -> Result<Option<Manifest>> {
        // Each kit of a project asks for the same few.
        static PARSED: std::sync::Mutex<Vec<Manifest>> = std::sync::Mutex::new(Vec::new());
        let Some(file) = built_in::manifest(name, version) else {
            return Ok(None);
        };
        let mut parsed = crate::report::locked(&PARSED);
        if let Some(known) = parsed
            .iter()
            .find(|own| own.name == *name && own.version == *version)
        {
            return Ok(Some(known.clone()));
        }
        parsed.push(Manifest::parse(&file, Origin::BuiltIn)?);
        Ok(parsed.last().cloned())
    }

    pub fn built_in_files() -> impl Iterator<Item = TomlFile> {
        built_in::manifests().map(|entry| entry.file())
    }

    /// The built-in manifests that have terms to accept.
    pub fn with_licences() -> Result<Vec<Manifest>> {
        let entries = built_in::manifests().filter(|entry| entry.text.contains("[[accept]]"));
        entries
            .map(|entry| Manifest::parse(&entry.file(), Origin::BuiltIn))
            .collect()
    }

    /// The licences that the built-in catalog attaches to these bytes, under whatever name a project asks for them.
    pub fn licences_of(digests: &[Digest]) -> Result<Vec<Licence>> {
        let mut licences = Vec::new();
        for manifest in Self::with_licences()? {
            let mut known = manifest.artifact.iter().filter_map(Artifact::known_digest);
            if known.any(|own| digests.contains(&own)) {
                licences.extend(manifest.accept);
            }
        }
        Ok(licences)
    }

    /// Whether one of the added folders has a folder for this package.
    pub(super) fn has_own_manifests(&self, name: &Name) -> Result<bool> {
        Ok(self.package_folders()?.contains_key(&**name))
    }

    fn package_folders(&self) -> Result<&BTreeMap<String, Vec<PathBuf>>> {
        let found = self.package_folders.get_or_init(|| self.list_folders());
        found.as_ref().map_err(Clone::clone)
    }

    fn list_folders(&self) -> Result<BTreeMap<String, Vec<PathBuf>>> {
        let mut found: BTreeMap<String, Vec<PathBuf>> = BTreeMap::new();
        for folder in &self.folders {
            if !folder.observed().is_dir() {
                return Err(Error::new(format!(
                    "there is no manifest folder `{}`",
                    folder.display()
                ))
                .hint(
                    "check `--manifests`, `KITPIN_MANIFESTS`, and `manifests` in `kitpin.toml`",
                ));
            }
            for path in children(folder)?
                .into_iter()
                .filter(|path| path.observed().is_dir())
            {
                found
                    .entry(name_of(&path).to_lowercase())
                    .or_default()
                    .push(path);
            }
        }
        Ok(found)
    }
}

/// A built-in template is written with this header, so it need not be parsed to be known.
fn is_template(built_in_text: &str) -> bool {
    built_in_text.contains("\n[upstream]\n")
}

/// An earlier template hides a later one for the same releases and profile.
fn with_built_in_templates(name: &Name, own: &[Template]) -> Result<Arc<[Template]>> {
    let mut found = own.to_vec();
    for entry in
        built_in::manifests().filter(|entry| *name == *entry.package && is_template(entry.text))
    {
        found.extend(Template::parse(&entry.file(), Origin::BuiltIn)?);
    }
    let mut templates = Vec::<Template>::new();
    for template in found {
        let hides_it = |other: &Template| {
            other.first.version == template.first.version
                && other.upstream.profile == template.upstream.profile
        };
        if !templates.iter().any(hides_it) {
            templates.push(template);
        }
    }
    templates.sort_by(|a, b| b.first.version.cmp(&a.first.version));
    Ok(templates.into())
}

fn manifest_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = children(folder)?;
    paths.retain(|path| {
        let name = name_of(path).to_lowercase();
        name.ends_with(".toml") && !name.starts_with('.')
    });
    Ok(paths)
}

fn check_name(name: &Name, manifest: &Manifest, file: &TomlFile) -> Result<()> {
    if manifest.name != *name {
        let error = Error::new(format!(
            "the manifest of `{}` lies in the folder `{name}`",
            manifest.name
        ));
        return Err(file.locate(
            error
                .about("name")
                .hint("name the folder after the package"),
        ));
    }
    Ok(())
}
