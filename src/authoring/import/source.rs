//! Works out which package a line means. As in cget, its first word is an address, or else the first of these that
//! exists: a path, a recipe, a repository on GitHub.

use std::path::{Path, PathBuf};

use super::place::{Place, outside_download};
use super::recipes::{PACKAGE_FILE, Recipes};
use super::requirements::{self, Flags, Line};
use crate::error::{Error, Result};
use crate::host::files::{self, real_path};
use crate::model::origin::name_in_file;
use crate::model::{Address, Name, Version};

/// Holds a line, together with the recipe that it names.
pub struct Package {
    pub name: Name,
    pub source: Source,
    pub hash: Option<String>,
    pub define: Vec<String>,
    pub cmake: Option<CmakeChoice>,
    /// This is the recipe's list, which takes the place of the one in the sources.
    pub requirements: Option<(PathBuf, Place)>,
    pub ignore_requirements: bool,
    pub recipe_version: Option<Version>,
}

#[derive(Clone)]
pub enum Source {
    Address(Address),
    /// A word without an owner may be a package of the catalog. cget takes it for the repository `WORD/WORD`.
    Word {
        word: String,
        rev: Option<String>,
    },
    Folder(PathBuf, Place),
}

/// This is what `-X` names.
pub enum CmakeChoice {
    File(PathBuf, Place),
    /// This is one of the files that come with cget, without `.cmake`.
    BuiltIn(String),
}

impl Package {
    pub fn of(line: &Line, flags: &Flags, recipes: &Recipes) -> Result<Self> {
        let Some(written) = &flags.source else {
            return Err(Error::new("it names no source"));
        };
        let (alias, written) = requirements::split_alias(written);
        let folder = line.file.with_file_name("");
        let (word, rev) = match written.split_once('@') {
            Some((word, rev)) => (word, Some(rev)),
            None => (written, None),
        };
        let cmake = flags
            .cmake
            .as_deref()
            .map(|name| CmakeChoice::of(name, &folder, &line.place));
        let cmake = cmake.transpose()?;

        let source = match on_disk(written, &folder, &line.place)? {
            Some(source) => source,
            None => match recipes.find(word, rev).filter(|_| !written.contains("://")) {
                Some((recipe, place)) => {
                    let mut package = Self::of_recipe(&recipe, &place, alias.unwrap_or(word))?;
                    package.define.extend_from_slice(&flags.define);
                    return Ok(Self {
                        hash: flags.hash.clone().or(package.hash),
                        cmake: cmake.or(package.cmake),
                        ignore_requirements: flags.ignore_requirements
                            || package.ignore_requirements,
                        recipe_version: rev.and_then(|rev| rev.parse().ok()),
                        ..package
                    });
                }
                None if written.contains('/') => Source::Address(remote(written, &line.place)?),
                None => Source::Word {
                    word: word.to_owned(),
                    rev: rev.map(str::to_owned),
                },
            },
        };
        Ok(Self {
            name: alias.map_or_else(|| source.name(), last_part_as_name)?,
            source,
            hash: flags.hash.clone(),
            define: flags.define.clone(),
            cmake,
            requirements: None,
            ignore_requirements: flags.ignore_requirements,
            recipe_version: None,
        })
    }

    fn of_recipe(recipe: &Path, place: &Place, name: &str) -> Result<Self> {
        let file = recipe.join(PACKAGE_FILE);
        let within = |error: Error| {
            let text = format!("in `{}`, {}", file.display(), error.on_one_line());
            Error::new(place.shown(&text))
        };
        let lines = requirements::read(&file, place).map_err(within)?;
        let Some(line) = lines.first() else {
            return Err(within(Error::new("there is no line")));
        };
        let mut flags = line.flags.clone().map_err(within)?;
        // The recipe's name holds, whatever its line says.
        if let Some(source) = &mut flags.source {
            *source = format!("{name},{}", requirements::split_alias(source).1);
        }
        let mut package = Self::of(line, &flags, &Recipes::default()).map_err(within)?;
        if let Source::Word { word, rev } = &package.source {
            package.source = Source::Address(repository_of_word(word, rev.as_deref())?);
        }
        package.requirements = requirements::file_in(recipe).map(|file| (file, place.clone()));
        Ok(package)
    }
}

impl Source {
    fn name(&self) -> Result<Name> {
        let name = match self {
            Self::Address(address) => address.name(),
            Self::Word { word, .. } => return last_part_as_name(word),
            Self::Folder(folder, _) => {
                let name = files::name_of(folder);
                name_in_file(&name)
                    .filter(|_| name.contains('.'))
                    .or(name.parse().ok())
            }
        };
        name.ok_or_else(|| {
            Error::new("its address does not tell its name")
                .hint("write `NAME,` in front of the address")
        })
    }

    /// Returns a text that is the same for two lines exactly if they name the same sources.
    pub fn shown(&self) -> String {
        match self {
            Self::Address(address) => address.to_string(),
            Self::Word { word, rev: None } => word.clone(),
            Self::Word {
                word,
                rev: Some(rev),
            } => format!("{word}@{rev}"),
            Self::Folder(folder, place) => place.shown(&folder.to_string_lossy()),
        }
    }
}

impl CmakeChoice {
    fn of(written: &str, folder: &Path, place: &Place) -> Result<Self> {
        Ok(
            match place.find(folder, written)?.filter(|path| path.is_file()) {
                Some(file) => Self::File(file, place.clone()),
                None => Self::BuiltIn(written.trim_end_matches(".cmake").to_owned()),
            },
        )
    }
}

pub fn repository_of_word(word: &str, rev: Option<&str>) -> Result<Address> {
    Address::github(&format!("{word}/{word}"), rev)
}

fn last_part_as_name(text: &str) -> Result<Name> {
    let last = text.rsplit('/').next().unwrap_or(text);
    last.replace('.', "-").parse()
}

/// Returns the folder or archive that is written as a path or as a `file` address.
fn on_disk(written: &str, folder: &Path, place: &Place) -> Result<Option<Source>> {
    let in_address = url::Url::parse(written)
        .ok()
        .filter(|url| url.scheme() == "file");
    let in_address = in_address.and_then(|url| url.to_file_path().ok());
    let text = match &in_address {
        Some(path) => path.to_string_lossy(),
        None if written.contains("://") => return Ok(None),
        None => written.into(),
    };
    let Some(path) = place.find(folder, &text)? else {
        if written.starts_with(['.', '/', '~']) {
            return Err(
                Error::new(format!("there is no file or folder `{written}`"))
                    .hint("a path is relative to the folder of its list"),
            );
        }
        return Ok(None);
    };
    let path = real_path(&path)?;
    if path.is_dir() {
        return Ok(Some(Source::Folder(path, place.clone())));
    }
    match (place, url::Url::from_file_path(&path)) {
        (Place::Machine, Ok(url)) => Ok(Some(Source::Address(Address::Url(url.as_str().parse()?)))),
        _ => Err(Error::new("it is an archive inside another download")
            .hint("publish that archive, and add it with `kitpin add NAME=URL`")),
    }
}

fn remote(written: &str, place: &Place) -> Result<Address> {
    let address: Address = written.parse()?;
    if matches!(place, Place::Download(_)) && !is_on_a_server(&address) {
        return Err(outside_download(written));
    }
    Ok(address)
}

fn is_on_a_server(address: &Address) -> bool {
    match address {
        Address::Url(url) => url::Url::parse(url).is_ok_and(|url| url.scheme() != "file"),
        Address::Github { .. } => true,
        Address::Git { repository, .. } => !repository.is_local(),
        Address::Folder(_) => false,
    }
}
