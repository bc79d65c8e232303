//! Reads a manifest with its fragments, and checks what the types alone do not.

use std::path::PathBuf;

use super::built_in;
use super::fragment::Fragment;
use super::schema::{Manifest, SCHEMA};
use crate::error::{Error, Result};
use crate::model::{Artifact, Layout, Name};
use crate::toml_file::TomlFile;

/// The folder, beside a package's manifests, that holds its fragments.
pub const FRAGMENTS_FOLDER: &str = "fragments";

/// Where a manifest lies, which decides where its fragments are looked for.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Origin {
    BuiltIn,
    /// A fragment in its own manifest folder hides a built-in one.
    Folder,
}

impl Manifest {
    pub fn parse(file: &TomlFile, origin: Origin) -> Result<Self> {
        Ok(Self::parse_with_absent(file, origin)?.without_absent())
    }

    /// Keeps the components that only other releases have.
    pub(super) fn parse_with_absent(file: &TomlFile, origin: Origin) -> Result<Self> {
        let mut manifest: Self = file.parse(SCHEMA)?;
        check_tables(&manifest.artifact, &manifest.layout).map_err(|error| in_file(error, file))?;
        let mut fragments = Vec::new();
        for name in manifest.fragments.iter() {
            fragments.push(read_fragment(name, file, origin)?);
        }
        manifest.take_in(fragments);
        manifest
            .check_whole()
            .map_err(|error| in_file(error, file))?;
        Ok(manifest)
    }

    fn check_whole(&self) -> Result<()> {
        self.check_component_names()?;
        for family in self.artifact.iter().flat_map(|artifact| &artifact.family) {
            if !self.families.contains_key(family) {
                let error = Error::new(format!("`[families]` has no `{family}`")).about(family);
                return Err(error.suggest(family, "families", self.families.keys()));
            }
        }
        let lacks_targets = self.gpu.as_ref().is_some_and(|gpu| gpu.targets.is_empty());
        if lacks_targets && self.upstream.is_none() {
            let error = Error::new("`[gpu]` has no `targets`").about("gpu");
            return Err(error.hint("list the processors that its compiler accepts"));
        }
        if self.artifact.is_empty() && self.apt.is_none() {
            let error = Error::new("it has no artifact");
            return Err(error.hint("add an `[[artifact]]` table with `url` and `sha256`"));
        }
        Ok(())
    }

    fn check_component_names(&self) -> Result<()> {
        let mut named: Vec<&Name> = Vec::new();
        for artifact in &self.artifact {
            named.extend(artifact.component.iter());
        }
        for layout in &self.layout {
            named.extend(layout.component.iter().chain(layout.without.iter()));
        }
        for component in self.components.values() {
            named.extend(component.needs.iter());
        }
        for name in named {
            if !self.components.contains_key(name) {
                let error = Error::new(format!("`[components]` has no `{name}`")).about(name);
                return Err(error.suggest(name, "components", self.components.keys()));
            }
        }
        for name in self
            .absent
            .iter()
            .flat_map(|absent| absent.component.iter())
        {
            if !self.has_component(name) {
                let error = Error::new(format!(
                    "`[[absent]]` names `{name}`, which is not a component"
                ));
                return Err(error
                    .about(name)
                    .suggest(name, "components", self.component_names()));
            }
        }
        Ok(())
    }
}

/// Returns the layouts of a built-in fragment. `path` counts from `manifests/`.
pub fn layouts_of_fragment(path: &str) -> Vec<Layout> {
    let fragment = built_in::file(path).and_then(|file| file.parse::<Fragment>(SCHEMA).ok());
    fragment.map(|fragment| fragment.layout).unwrap_or_default()
}

/// `name` is `PACKAGE/NAME`, as `manifest` spells it.
fn read_fragment(name: &str, manifest: &TomlFile, origin: Origin) -> Result<Fragment> {
    let file = find_fragment(name, manifest, origin).map_err(|error| in_file(error, manifest))?;
    let fragment: Fragment = file.parse(SCHEMA)?;
    check_tables(&fragment.artifact, &fragment.layout).map_err(|error| in_file(error, &file))?;
    Ok(fragment)
}

fn find_fragment(name: &str, manifest: &TomlFile, origin: Origin) -> Result<TomlFile> {
    let halves = name.split_once(['/', '\\']);
    let Some((Ok(package), Ok(own))) =
        halves.map(|(package, own)| (package.parse::<Name>(), own.parse::<Name>()))
    else {
        let error = Error::new(format!(
            "`{}` does not name a fragment",
            name.escape_debug()
        ))
        .about(name);
        return Err(error.hint(format!(
            "write `PACKAGE/NAME` for the file `PACKAGE/{FRAGMENTS_FOLDER}/NAME.toml`"
        )));
    };
    let below = format!("{package}/{FRAGMENTS_FOLDER}/{own}.toml");
    let mut path = PathBuf::from(&below);
    if origin == Origin::Folder {
        let manifest = std::path::absolute(&manifest.path)?;
        path = manifest
            .ancestors()
            .nth(2)
            .unwrap_or(&manifest)
            .join(&below);
        if let Some(file) = TomlFile::read(&path)? {
            return Ok(file);
        }
    }
    built_in::file(&below).ok_or_else(|| {
        Error::new(format!("there is no fragment `{name}`"))
            .about(name)
            .hint(format!(
                "correct its name, or write it as `{}`",
                path.display()
            ))
    })
}

fn check_tables(artifacts: &[Artifact], layouts: &[Layout]) -> Result<()> {
    for artifact in artifacts {
        artifact.validate()?;
    }
    for layout in layouts {
        layout.validate()?;
    }
    Ok(())
}

/// Points at the place in the file, or else names the file.
fn in_file(error: Error, file: &TomlFile) -> Error {
    let error = file.locate(error);
    if error.details().place.is_some() {
        return error;
    }
    error.context(format!("cannot use the manifest `{}`", file.path.display()))
}
