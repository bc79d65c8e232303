//! Parses what the command line says of a package to add: `PKG[@VERSION]`, or where a library's sources are.

use std::str::FromStr;

use crate::error::{Error, Result};
use crate::model::{
    Address, Builder, Definition, Digest, Library, Name, Origin, RelPath, VersionReq,
};

/// The user writes this as `PKG[@VERSION]`.
#[derive(Clone, Debug)]
pub struct Spec {
    pub name: Name,
    pub version: Option<VersionReq>,
}

#[derive(Clone, Debug)]
pub enum Addition {
    Package(Spec),
    /// The user writes this as `[NAME=]OWNER/REPOSITORY[@REV]` or `[NAME=]URL`.
    Library(Name, Address),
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
    pub sha256: Option<Digest>,
    pub builder: Option<Builder>,
    /// This path is relative to the project's folder.
    pub cmakelists: Option<String>,
    pub system: bool,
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
            library.origin = Origin::at(address.clone());
        }
        let keys = self.keys.clone();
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
        library.check()?;
        Ok(library)
    }
}

impl FromStr for Addition {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if !text.contains(['/', ':']) {
            return text.parse().map(Self::Package);
        }
        let (name, source) = match text.split_once('=') {
            Some((name, source)) if !name.contains('/') => (Some(name.parse()?), source),
            _ => (None, text),
        };
        let address = Address::typed(source)?;
        match name.or(address.name()) {
            Some(name) => Ok(Self::Library(name, address)),
            None => Err(Error::new("this address does not tell the library's name")
                .hint("put one in front of it: `NAME=ADDRESS`")),
        }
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
