//! The flags of `install` that fill in a library's line.

use std::path::{Path, PathBuf};

use super::flags::parse;
use crate::error::{Error, Kind, Result};
use crate::host::{files, slashed};
use crate::install::{Addition, Edit, LibraryEdit, LibraryKeys, Spec, counted_from};
use crate::model::{Address, Builder, Definition, Digest, LicenseExpression, Name, RelPath};
use crate::plan::KitRequest;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Options of a library")]
pub struct LibraryFlags {
    /// Set one of the library's build options, such as a CMake variable
    #[arg(short = 'D', long, value_name = "NAME=VALUE", value_parser = parse::<Definition>)]
    option: Vec<Definition>,
    /// The other packages that the library's build needs to find
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = parse::<Name>)]
    needs: Vec<Name>,
    /// The subfolder of the library's sources that has its build file, such as `CMakeLists.txt`
    #[arg(long, value_name = "DIR", value_parser = parse::<RelPath>)]
    dir: Option<RelPath>,
    /// Apply this patch to the library's sources. The file must be inside the project
    #[arg(long, value_name = "FILE")]
    patch: Vec<PathBuf>,
    /// Leave out these files, folders or submodules of the library's repository
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = parse::<RelPath>)]
    exclude: Vec<RelPath>,
    /// The SHA-256 that the library's archive must have
    #[arg(long, value_name = "DIGEST", value_parser = parse::<Digest>)]
    sha256: Option<Digest>,
    /// Build the library with `cmake`, `meson`, `autotools` or `make`. By default, kitpin tells from its sources
    #[arg(long, value_name = "NAME", value_parser = parse::<Builder>)]
    builder: Option<Builder>,
    /// Build the library with this file as its `CMakeLists.txt`. The file must be inside the project
    #[arg(long, value_name = "FILE")]
    cmakelists: Option<PathBuf>,
    /// Install only the library's headers, and build nothing
    #[arg(long, conflicts_with_all = ["builder", "cmakelists"])]
    header_only: bool,
    /// Let the library's build use the headers, libraries and programs that are installed on this machine
    #[arg(long)]
    system: bool,
    /// The library's licence, as an SPDX expression such as `MIT`
    #[arg(long, value_name = "EXPRESSION", value_parser = parse::<LicenseExpression>)]
    license: Option<LicenseExpression>,
}

impl LibraryFlags {
    /// They are about the one library that has an address here, or else about the one package that is named.
    pub fn add(
        &self,
        additions: &[Addition],
        project: &Path,
        kit: &KitRequest,
        edit: &mut Edit,
    ) -> Result<()> {
        let keys = self.keys(project)?;
        for addition in additions.iter().cloned() {
            let typed = |(name, address)| counted_from(project, address).map(|own| (name, own));
            let (name, address) = match addition {
                Addition::Package(spec) => {
                    edit.add.push(spec);
                    continue;
                }
                Addition::Release(name, text) => match library_at(kit, &name, &text)? {
                    Some(address) => (name, address),
                    None => {
                        let version = text
                            .parse()
                            .map_err(|error: Error| error.with_kind(Kind::WrongUsage))?;
                        edit.add.push(Spec {
                            name,
                            version: Some(version),
                        });
                        continue;
                    }
                },
                Addition::Library(name, address) => typed((name, address))?,
                Addition::Folder(folder) => typed(folder.library_in(project)?)?,
            };
            edit.libraries.push(LibraryEdit {
                name,
                address: Some(address),
                keys: keys.clone(),
            });
        }
        if keys == LibraryKeys::default() || edit.libraries.len() == 1 {
            return Ok(());
        }
        let (
            [],
            [
                Spec {
                    name,
                    version: None,
                },
            ],
        ) = (&edit.libraries[..], &edit.add[..])
        else {
            return Err(Error::new("the options of a library are for exactly one library")
                .hint("name only that library, as in `kitpin install example/codec@v2.1 -D CODEC_TOOLS=OFF`"));
        };
        edit.libraries.push(LibraryEdit {
            name: name.clone(),
            address: None,
            keys,
        });
        edit.add.clear();
        Ok(())
    }

    fn keys(&self, project: &Path) -> Result<LibraryKeys> {
        let in_project = |file: &PathBuf| match files::real_path(file)?.strip_prefix(project) {
            Ok(inside) => Ok(slashed(inside)),
            Err(_) => Err(
                Error::new(format!("`{}` lies outside the project", file.display()))
                    .hint("copy it into the project, so that everyone has it"),
            ),
        };
        Ok(LibraryKeys {
            options: self.option.clone(),
            needs: self.needs.clone(),
            dir: self.dir.clone(),
            patches: self.patch.iter().map(in_project).collect::<Result<_>>()?,
            exclude: self.exclude.clone(),
            sha256: self.sha256,
            builder: self
                .builder
                .or(self.header_only.then_some(Builder::Headers)),
            cmakelists: self.cmakelists.as_ref().map(in_project).transpose()?,
            system: self.system,
            license: self.license.clone(),
        })
    }
}

/// Returns the address of the kit's library at another revision, or `None` if the kit has no library of that name.
fn library_at(kit: &KitRequest, name: &Name, rev: &str) -> Result<Option<Address>> {
    let request = kit.packages.get(name);
    let Some(library) = request.and_then(|request| request.library.as_ref()) else {
        return Ok(None);
    };
    let moved = library.origin.address.at_rev(rev).ok_or_else(|| {
        Error::new(format!(
            "`{name}` is a library, so its address decides its version"
        ))
        .cause("only a library from `github` or `git` has tags")
        .hint(format!("give the new address: `{name}=ADDRESS`"))
    })?;
    moved.map(Some)
}
