//! Finds out what an unpacked library holds, and installs its headers.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::host::{pending, slashed_in};
use crate::model::{RelPath, is_extra};

pub const LISTS: &str = "CMakeLists.txt";
const HEADERS: [&str; 11] = [
    "h", "hh", "hpp", "hxx", "h++", "cuh", "inc", "inl", "ipp", "tcc", "tpp",
];
const COMPILED: [&str; 7] = ["c", "cc", "cpp", "cxx", "c++", "cu", "hip"];
const OTHER_LANGUAGES: [&str; 8] = ["asm", "f", "f90", "l", "m", "mm", "s", "y"];
/// Links to folders may lead to this many entries beyond those that the archive has.
const MOST_LINKED_ENTRIES: usize = 50_000;

pub struct Sources<'a> {
    top: &'a Path,
    /// This is the library's own folder.
    dir: RelPath,
    /// Shallow files come first.
    files: Vec<RelPath>,
}

impl<'a> Sources<'a> {
    pub fn read(top: &'a Path, dir: RelPath) -> Result<Self> {
        let mut files = Vec::new();
        // `include` may be a link. One that leads nowhere, or in a circle, holds nothing.
        let items = walkdir::WalkDir::new(top)
            .follow_links(true)
            .sort_by_file_name();
        let most = 2 * walkdir::WalkDir::new(top).into_iter().count() + MOST_LINKED_ENTRIES;
        for (index, item) in items.into_iter().enumerate() {
            if index > most {
                return Err(Error::new("its links to folders lead to too many files")
                    .cause(format!("following them gives more than {most} entries"))
                    .hint("remove those links with one of the library's `patches`"));
            }
            let Ok(item) = item else {
                continue;
            };
            if item.path().is_file() {
                files.push(RelPath::posix(&slashed_in(top, item.path()))?);
            }
        }
        files.sort_by_key(|file| file.parts().count());
        if !dir.under(top).is_dir() {
            let folders = files.iter().map(|file| file.parent().to_string());
            let folders = BTreeSet::from_iter(folders.filter(|folder| !folder.is_empty()));
            let error = Error::new(format!("its sources have no folder `{dir}`"));
            return Err(error.suggest(&dir, "folders", folders));
        }
        Ok(Self { top, dir, files })
    }

    /// Returns the library's own folder.
    fn folder(&self) -> PathBuf {
        self.dir.under(self.top)
    }

    /// Tells whether the library's own folder has a file of exactly this name.
    pub fn has(&self, name: &str) -> bool {
        self.files
            .iter()
            .any(|file| name_of(file) == name && file.parent() == self.dir)
    }

    /// Lists the folder of each file that has one of these names.
    pub fn folders_with(&self, names: &[&str]) -> impl Iterator<Item = RelPath> {
        let files = self
            .files
            .iter()
            .filter(|file| names.contains(&name_of(file)));
        files.map(RelPath::parent)
    }

    /// Lists the names of its CMake files, without their folders.
    pub fn cmake_file_names(&self) -> BTreeSet<&str> {
        let names = self.files.iter().map(name_of);
        names
            .filter(|name| *name == LISTS || has_ending(name, &["cmake"]))
            .collect()
    }

    /// Installing headers alone is right only if the library has nothing to compile.
    pub fn are_only_headers(&self) -> bool {
        let is_built = |file: &RelPath| is_compiled(file) || name_of(file) == LISTS;
        self.have_headers() && !self.own_files().iter().any(is_built)
    }

    pub fn have_headers(&self) -> bool {
        !self.headers().is_empty()
    }

    /// Tells whether a build system has a header to fill in, or a source in another language, which a copy would leave out.
    pub fn need_building(&self) -> bool {
        let meson = fs_err::read(self.folder().join("meson.build")).unwrap_or_default();
        let is_template = |file: &RelPath| {
            file.strip_suffix(".in")
                .is_some_and(|made| has_ending(made, &HEADERS))
        };
        self.own_files()
            .iter()
            .any(|file| is_template(file) || has_ending(file, &OTHER_LANGUAGES))
            || String::from_utf8_lossy(&meson).contains("configure_file(")
    }

    pub fn install_headers(&self, prefix: &Path) -> Result<()> {
        let headers = self.headers();
        if headers.is_empty() {
            return Err(Error::new(format!("there are no headers {}", self.place()))
                .hint("name their folder under `dir`"));
        }
        for (file, name) in headers {
            let source = self.dir.join(&file).under(self.top);
            pending::replace(&name.under(&prefix.join("include")), &fs_err::read(source)?)?;
        }
        Ok(())
    }

    /// Lists all that is in `include`, or every header if there is no such folder, each with its name in an `#include`.
    fn headers(&self) -> Vec<(RelPath, RelPath)> {
        let include = RelPath::known("include");
        let mut headers = Vec::new();
        for file in self.files.iter().filter_map(|file| file.below(&self.dir)) {
            if let Some(name) = file.below(&include).filter(|name| !name.is_empty()) {
                headers.push((file, name));
            }
        }
        if !headers.is_empty() {
            return headers;
        }
        let own = self.own_files();
        let has_headers = own.iter().any(|file| has_ending(file, &HEADERS));
        for file in own {
            // Some headers have no extension, such as Eigen's `Eigen/Dense`.
            let is_bare = has_headers && file.contains('/') && !name_of(&file).contains('.');
            if has_ending(&file, &HEADERS) || is_bare {
                headers.push((file.clone(), file));
            }
        }
        headers
    }

    /// Lists the files by their paths from the library's folder, less its tests and the like.
    fn own_files(&self) -> Vec<RelPath> {
        // A program such as `test.c` at the top is an extra too, but a header of that name is not.
        let is_extra = |top: &str| match top.rsplit_once('.') {
            Some((stem, _)) if is_compiled(top) => stem.split(['_', '-']).any(is_extra),
            _ => is_extra(top),
        };
        let mut own = Vec::new();
        for file in self.files.iter().filter_map(|file| file.below(&self.dir)) {
            if !file.parts().next().is_some_and(is_extra) {
                own.push(file);
            }
        }
        own
    }

    /// Says in words where the library's own folder is.
    pub fn place(&self) -> String {
        if self.dir.is_empty() {
            "at the top of the sources".into()
        } else {
            format!("in `{}`", self.dir)
        }
    }
}

fn name_of(file: &RelPath) -> &str {
    file.parts().next_back().unwrap_or_default()
}

pub fn is_code(file: &str) -> bool {
    is_compiled(file) || has_ending(file, &HEADERS)
}

pub fn is_compiled(file: &str) -> bool {
    has_ending(file, &COMPILED)
}

pub fn has_ending(file: &str, endings: &[impl AsRef<str>]) -> bool {
    file.rsplit_once('.').is_some_and(|(_, ending)| {
        endings
            .iter()
            .any(|own| own.as_ref().eq_ignore_ascii_case(ending))
    })
}
