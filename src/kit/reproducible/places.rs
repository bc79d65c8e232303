//! The folders that a command may name, and the name by which each goes in what it makes.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use super::description::{Description, names};
use crate::error::Result;
use crate::host::files::real_path;
use crate::host::slashed;
use crate::scan;

pub struct Places {
    /// The real path of the folder in which the command runs.
    pub here: PathBuf,
    /// The real path of the build folder, if a build system has marked one.
    pub build: Option<PathBuf>,
    /// Longer paths come later. ccache counts the maps, so a folder is there twice even if both spellings are one.
    pub folders: Vec<Folder>,
    /// The way from here to the project, unless this is one of its source folders.
    way_to_project: Option<Folder>,
}

#[derive(Clone)]
pub struct Folder {
    pub path: String,
    /// Below `names::ROOT`.
    pub name: String,
    /// Whether it is a package's.
    pub is_of_kit: bool,
}

impl Places {
    /// `project` is spelled as the launcher was called. A folder that is not marked counts as a build folder if
    /// it is outside the project, or one of the command's `sources` is outside it.
    pub fn find(description: &Description, project: &Path, sources: &[&Path]) -> Result<Self> {
        let here = real_path(&std::env::current_dir()?)?;
        let real_project = real_path(project)?;
        let scoped = |name: &str| format!("{}{name}", description.scope);
        let mut places = Self {
            build: marked_folder(&here, &real_project),
            here: here.clone(),
            folders: Vec::new(),
            way_to_project: None,
        };
        places.add(project, &scoped(names::SOURCE), false)?;

        let is_outside = |source: &&Path| {
            source.starts_with("..")
                || source.is_absolute()
                    && real_path(source).is_ok_and(|real| !real.starts_with(&here))
        };
        let reaches_up = sources.iter().any(is_outside);
        let is_plain_build = reaches_up && here != real_project || !here.starts_with(&real_project);
        let build = places.build.clone();
        if let Some(build) = build.or(is_plain_build.then(|| here.clone())) {
            let [source, spelled_build] = cmake_folders(&build);
            let spelled_build =
                spelled_build.filter(|path| real_path(path).is_ok_and(|real| real == build));
            places.add(
                spelled_build.as_ref().unwrap_or(&build),
                &scoped(names::BUILD),
                false,
            )?;
            if let Some(source) = source {
                let name = match real_path(&source)?.strip_prefix(&real_project) {
                    Ok(below) => format!("{}/{}", names::SOURCE, slashed(below)),
                    Err(_) => names::OUTSIDE.into(),
                };
                if real_path(&source)? != build {
                    places.add(&source, &scoped(name.trim_end_matches('/')), false)?;
                }
            }
            places.way_to_project = Some(Folder {
                path: format!("{}/", way(&here, &real_project)),
                name: scoped(&format!("{}/", names::SOURCE)),
                is_of_kit: false,
            });
        }
        for (name, path) in &description.folders {
            places.add(path, name, true)?;
        }
        places.folders.sort_by_key(|folder| folder.path.len());
        Ok(places)
    }

    fn add(&mut self, path: &Path, name: &str, is_of_kit: bool) -> Result<()> {
        // Every path starts with the root's.
        if path.parent().is_none() {
            return Ok(());
        }
        for spelling in [path, &real_path(path)?] {
            self.folders.push(Folder {
                path: slashed(spelling),
                name: name.to_owned(),
                is_of_kit,
            });
        }
        Ok(())
    }

    /// Of two maps that fit, compilers take the longer or the later one. clang ends a map's path at its first `=`.
    pub fn maps(&self) -> Vec<String> {
        let mut maps = Vec::new();
        for Folder { path, name, .. } in self.way_to_project.iter().chain(&self.folders) {
            if !path.contains('=') {
                maps.push(format!("-ffile-prefix-map={path}={}/{name}", names::ROOT));
            }
        }
        maps
    }

    /// The text with each folder's path replaced as `respell` says.
    pub fn replace(&self, text: &str, respell: impl Fn(&Folder) -> Option<String>) -> String {
        let mut found = BTreeMap::new();
        for folder in &self.folders {
            for (at, _) in text.match_indices(&folder.path) {
                if is_whole_path(&text[..at], &text[at + folder.path.len()..]) {
                    found.insert(at, folder);
                }
            }
        }
        let (mut result, mut done) = (String::new(), 0);
        for (at, folder) in found {
            if at >= done
                && let Some(new) = respell(folder)
            {
                result.extend([&text[done..at], &new]);
                done = at + folder.path.len();
            }
        }
        result + &text[done..]
    }

    /// The text as it would read in any other folder and store.
    pub fn neutral(&self, text: &str) -> String {
        self.replace(text, |folder| Some(folder.name.clone()))
    }

    /// Without `.` and `..`.
    pub fn absolute(&self, path: &str) -> String {
        let mut plain = PathBuf::new();
        for part in self.here.join(path).components() {
            if part == Component::ParentDir {
                plain.pop();
            } else {
                plain.push(part);
            }
        }
        slashed(&plain)
    }
}

/// Whether a path between these two texts is neither the end of a longer one nor the start of a longer name.
fn is_whole_path(before: &str, after: &str) -> bool {
    let joined = before.rsplit([' ', '"', '=', ',', ':', '\n']).next();
    let joined = joined.unwrap_or_default();
    let is_option = joined.starts_with(['-', '/']) && !joined[1..].contains(['/', '.']);
    (joined.is_empty() || is_option)
        && (after.is_empty() || after.starts_with(['/', '"', '=', ',', '\n']))
}

/// The outermost, since an external project's lies within its parent's. A build in the sources has none.
fn marked_folder(here: &Path, project: &Path) -> Option<PathBuf> {
    let candidates = here
        .ancestors()
        .take_while(|folder| !project.starts_with(folder));
    candidates
        .filter(|folder| scan::is_build_folder(folder))
        .last()
        .map(Path::to_owned)
}

/// The source and build folders as CMake spells them, which may be through links.
fn cmake_folders(build: &Path) -> [Option<PathBuf>; 2] {
    let cache = scan::CmakeCache::read(build).unwrap_or_default();
    ["CMAKE_HOME_DIRECTORY", "CMAKE_CACHEFILE_DIR"].map(|name| cache.get(name).map(PathBuf::from))
}

/// The relative path between two real ones.
pub fn way(from: &Path, to: &Path) -> String {
    let mut way = PathBuf::new();
    for folder in from.ancestors() {
        if let Ok(down) = to.strip_prefix(folder) {
            way.extend(down);
            return slashed(&way);
        }
        way.push("..");
    }
    slashed(to)
}
