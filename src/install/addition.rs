//! Parses what the command line says of a package to add: `PKG[@VERSION]`, or where a library's sources are.

use std::path::Path;
use std::str::FromStr;

use crate::error::{Error, Result};
use crate::host::{files, slashed, typed_path};
use crate::model::{
    Address, Builder, Definition, Digest, FolderPath, Library, LicenseExpression, Name, Origin,
    RelPath, VersionReq,
};
use crate::project::check_library_folder;

/// The user writes this as `PKG[@VERSION]`.
#[derive(Clone, Debug)]
pub struct Spec {
    pub name: Name,
    pub version: Option<VersionReq>,
}

#[derive(Clone, Debug)]
pub enum Addition {
    Package(Spec),
    /// The user writes this as `NAME@TEXT`. The text is a revision if the kit has such a library, and else a version.
    Release(Name, String),
    /// The user writes this as `[NAME=]OWNER/REPOSITORY[@REV]`, `[NAME=]GIT-ADDRESS[@REV]` or `[NAME=]URL`.
    Library(Name, Address),
    /// The user writes this as `[NAME=]FOLDER`.
    Folder(TypedFolder),
}

/// Holds a text that names a folder if there is one. That can be told only when `-C` has had its effect.
#[derive(Clone, Debug)]
pub struct TypedFolder {
    name: Option<Name>,
    text: String,
}

/// Describes a new library, or a change to one that the project has.
#[derive(Clone, Debug)]
pub struct LibraryEdit {
    pub name: Name,
    pub address: Option<Address>,
    pub keys: LibraryKeys,
}

/// These add to what the library's line has.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LibraryKeys {
    pub options: Vec<Definition>,
    pub needs: Vec<Name>,
    pub dir: Option<RelPath>,
    /// These paths are relative to the project's folder.
    pub patches: Vec<String>,
    pub exclude: Vec<RelPath>,
    pub sha256: Option<Digest>,
    pub builder: Option<Builder>,
    /// This path is relative to the project's folder.
    pub cmakelists: Option<String>,
    pub system: bool,
    pub license: Option<LicenseExpression>,
}

impl LibraryEdit {
    pub fn applied_to(&self, old: Option<&Library>) -> Result<Library> {
        let mut library = match (old, &self.address) {
            (Some(old), _) => old.clone(),
            (None, Some(address)) => Library::new(Origin::at(address.clone())),
            (None, None) => {
                let name = &self.name;
                return Err(Error::new(format!("`{name}` is not a library of this kit"))
                    .cause("only a library has options, needs, patches and a folder of its own")
                    .hint(format!(
                        "say where its sources are: `{name}=OWNER/REPOSITORY@REV` or `{name}=URL`"
                    )));
            }
        };
        if let Some(address) = &self.address
            && *address != library.origin.address
        {
            let old = std::mem::replace(&mut library.origin, Origin::at(address.clone()));
            if address.in_git().is_some() {
                library.origin.exclude = old.exclude;
            }
        }
        let keys = self.keys.clone();
        library.origin.exclude.extend(keys.exclude);
        library.origin.exclude = library.origin.exclude.sorted();
        for Definition { name, value } in keys.options {
            library.options.0.insert(name, value);
        }
        for name in keys.needs {
            library.needs.0.entry(name).or_default();
        }
        for patch in keys.patches {
            if !library.patches.contains(&patch) {
                library.patches.push(patch);
            }
        }
        library.dir = keys.dir.unwrap_or(library.dir);
        library.origin.sha256 = keys.sha256.or(library.origin.sha256);
        // A new way of building takes the place of the old one.
        if keys.builder.is_some() || keys.cmakelists.is_some() {
            (library.builder, library.cmakelists) = (keys.builder, keys.cmakelists);
        }
        library.system |= keys.system;
        library.license = keys.license.or(library.license);
        library.check()?;
        Ok(library)
    }
}

impl FromStr for Addition {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Some((name, release)) = text.split_once('@')
            && let Ok(name) = name.parse()
            && !release.contains(':')
        {
            return Ok(Self::Release(name, release.to_owned()));
        }
        let has_name = text.split_once('=').is_some_and(|(name, folder)| {
            name.parse::<Name>().is_ok()
                && !folder.starts_with(|c: char| c.is_numeric() || c == '=')
        });
        if !text.contains(['/', '\\', ':']) && !has_name && !FolderPath::is_spelt_as_one(text) {
            return text.parse().map(Self::Package);
        }
        let (name, source) = match text.split_once('=') {
            Some((name, source)) if !name.contains(['/', '\\']) => (Some(name.parse()?), source),
            _ => (None, text),
        };
        let may_be_folder = FolderPath::is_spelt_as_one(source) || !source.contains([':', '@']);
        if may_be_folder && !source.trim_end_matches('/').ends_with(".git") {
            let text = source.to_owned();
            return Ok(Self::Folder(TypedFolder { name, text }));
        }
        let (name, address) = named(name, Address::typed(source)?)?;
        Ok(Self::Library(name, address))
    }
}

fn named(name: Option<Name>, address: Address) -> Result<(Name, Address)> {
    match name.or(address.name()) {
        Some(name) => Ok((name, address)),
        None => Err(Error::new("this address does not tell the library's name")
            .hint("put a name in front of the address: `NAME=ADDRESS`")),
    }
}

/// A repository's relative path is typed from the current folder, and saved as it counts from the project's.
pub fn counted_from(project: &Path, address: Address) -> Result<Address> {
    let Some((repository, rev)) = address.in_git().filter(|(own, _)| own.starts_with('.')) else {
        return Ok(address);
    };
    let folder = files::without_dots(&files::real_path(".".as_ref())?.join(&*repository));
    let path = match pathdiff::diff_paths(&folder, project) {
        Some(path) if path.starts_with("..") || path.is_absolute() => path,
        Some(inside) => Path::new(".").join(inside),
        None => folder,
    };
    Address::git(&slashed(&path), Some(rev))
}

impl TypedFolder {
    /// The text counts from the current folder, and the result from the project's. Without such a folder, `libs/part`
    /// is a repository on GitHub.
    pub fn library_in(&self, project: &Path) -> Result<(Name, Address)> {
        let typed = typed_path(self.text.replace('\\', "/").as_ref())?;
        let folder = files::without_dots(&files::real_path(".".as_ref())?.join(&typed));
        let is_path = FolderPath::is_spelt_as_one(&self.text) && !self.text.contains('@')
            || self.text.contains('\\');
        if !is_path && !folder.is_dir() {
            if !self.text.contains('/') {
                return Err(Error::new(format!("there is no folder `{}`", self.text))
                    .hint("name a library's folder or address after `=`; a version follows `@`, as in `rocm@6.3`"));
            }
            let address = Address::typed(&self.text)
                .map_err(|error| error.hint("if you meant a folder, there is none at that path"))?;
            return named(self.name.clone(), address);
        }
        check_library_folder(&folder, project)?;
        let stays_absolute = typed.is_absolute() && !folder.starts_with(project);
        let relative = pathdiff::diff_paths(&folder, project).filter(|_| !stays_absolute);
        let path = slashed(relative.as_ref().unwrap_or(&folder)).parse()?;
        named(self.name.clone(), Address::Folder(path))
    }
}

impl FromStr for Spec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, version) = match text.split_once('@') {
            Some((name, version)) => (name, Some(version)),
            None => (text, None),
        };
        Ok(Self {
            name: name
                .parse()
                .map_err(|error: Error| error.hint("a version follows `@`, as in `rocm@6.3`"))?,
            version: version.map(str::parse).transpose()?,
        })
    }
}
