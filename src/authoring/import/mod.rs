//! Turns cget's requirements, or those of an `rbuild.ini`, into lines of `[packages]`.
//!
//! `requirements` and `rbuild` read a list. `walk` goes through it as cget would, into recipes and into each library's
//! own list, and `merge` adds what that found to the project.

mod builders;
mod catalog;
mod checksum;
mod cmake_file;
mod ini;
mod merge;
mod outcome;
mod place;
mod rbuild;
mod recipes;
mod requirements;
mod source;
mod walk;

use std::collections::BTreeMap;
use std::path::Path;

use self::outcome::Outcome;
pub use self::outcome::{Imported, LeftOut, Unread};
use self::place::{Downloads, Place};
use self::requirements::List;
use self::walk::Walk;
use crate::error::{Error, Result};
use crate::host::files::has_extension;
use crate::install::Installer;
use crate::manifest::Catalog;
use crate::model::{Name, Platform, VersionReq};
use crate::project::Project;

pub struct Import<'a> {
    pub file: &'a Path,
    /// This chooses a section of an `rbuild.ini`.
    pub rbuild_session: Option<&'a str>,
    /// These folders and addresses have recipes that the list uses without installing them.
    pub recipes: &'a [String],
    pub catalog: &'a Catalog,
    pub host: Platform,
    /// This downloads the libraries' sources. Without it, only the machine's own files are read.
    pub installer: Option<&'a Installer>,
}

impl<'a> Import<'a> {
    /// Returns an import of the file that downloads nothing.
    pub fn of(file: &'a Path, catalog: &'a Catalog, host: Platform) -> Self {
        Self {
            file,
            rbuild_session: None,
            recipes: &[],
            catalog,
            host,
            installer: None,
        }
    }

    /// Edits the project in memory.
    pub fn add_to(&self, project: &mut Project, kit: &Name) -> Result<Imported> {
        let outcomes = self.walk(project)?;
        merge::merge(outcomes, project, kit, self.catalog, self.host)
    }

    fn walk(&self, project: &Project) -> Result<Vec<Outcome>> {
        let list = self.read_list()?;
        let downloads = Downloads::new(self.installer, project)?;
        let mut walk = Walk::new(&project.dir, self.catalog, downloads);
        walk.take_recipes_of_cget(&self.file.with_file_name(""));
        for source in self.recipes {
            walk.take_recipes(source)?;
        }
        walk.through(list)
    }

    fn read_list(&self) -> Result<List> {
        if has_extension(self.file, "ini") {
            return rbuild::read(self.file, self.rbuild_session);
        }
        if self.rbuild_session.is_some() {
            return Err(Error::new(format!(
                "`{}` has no sessions, since it is not an `rbuild.ini`",
                self.file.display()
            ))
            .hint("leave out `--session`"));
        }
        Ok(List {
            lines: requirements::read(self.file, &Place::Machine)?,
            ..List::default()
        })
    }
}

/// Returns the name of the list in this folder. An `rbuild.ini` comes first, since it says which lists count.
pub fn list_in(folder: &Path) -> &'static str {
    let mut names = ["rbuild.ini", "requirements.cget"].into_iter();
    names
        .find(|name| folder.join(name).is_file())
        .unwrap_or("requirements.txt")
}

/// Returns the versions that an import of the list in the project's folder would give to packages of the catalog, so that
/// a new project can start with those.
pub fn versions_in_list(
    project: &Project,
    catalog: &Catalog,
    host: Platform,
) -> BTreeMap<Name, VersionReq> {
    let file = project.dir.join(list_in(&project.dir));
    // An import will say what is wrong with the list.
    let outcomes = Import::of(&file, catalog, host).walk(project);
    let mut versions = BTreeMap::new();
    for outcome in outcomes.unwrap_or_default() {
        if let Outcome::Package(entry) = outcome
            && entry.request.library.is_none()
            && entry.request.version != VersionReq::Any
        {
            versions.insert(entry.name, entry.request.version);
        }
    }
    versions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzz_requirements() {
        let seeds = [
            "owner/codec@v2.1 -DA=1 -D 'B:BOOL=x y' -X header # note\n-f list.txt\n",
            "part,https://example.org/part-1.0.tar.gz -X subdir -DCMAKE_DIR=a/b -H sha256:00 --test\r\nninja,a/b@v1.13\n",
            "a/b -X autotools '-DAUTOTOOLS_CONFIGURE_OPTIONS=--with-x=1;Y=2' -H md5:00\nc/d -X meson -DMESON_A_B=1\ne/f -X boost\n",
        ];
        let folder = tempfile::tempdir().unwrap();
        let (file, catalog) = (folder.path().join("list.txt"), Catalog::default());
        let import = Import::of(&file, &catalog, crate::host::platform().unwrap());
        crate::mutate::texts(&seeds, |text| {
            std::fs::write(&file, text).unwrap();
            let mut project = Project::new(folder.path()).unwrap();
            if let Ok(imported) = import.add_to(&mut project, &Name::known("default")) {
                let kits = project.kit_requests();
                let packages = kits.values().flat_map(|kit| kit.packages.keys());
                assert_eq!(packages.count(), imported.added.len());
            }
        });
    }
}
