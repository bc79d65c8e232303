//! The folders that a command may name, and the name by which each goes in what it makes.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use super::path_maps::{PathMaps, names};
use crate::error::Result;
use crate::host::files::real_path;
use crate::host::slashed;
use crate::scan;

pub struct Folders {
    /// The real path of the folder in which the command runs.
    pub here: PathBuf,
    /// The real path of the build folder, if a build system has marked one.
    pub build: Option<PathBuf>,
    /// Longer paths come later. ccache counts the maps, so a folder is there twice even if both spellings are one.
    pub all: Vec<Folder>,
    /// The relative path from here to the project, unless this is one of its source folders.
    path_to_project: Option<Folder>,
}

#[derive(Clone)]
pub struct Folder {
    pub path: String,
    /// Its name below `names::ROOT`.
    pub name: String,
    /// Whether it belongs to one of the kit's packages.
    pub is_of_kit: bool,
}

impl Folders {
    /// `project` is spelled as the proxy was called. A folder that is not marked counts as a build folder if
    /// it is outside the project, or one of the command's `sources` is outside it.
    pub fn find(maps: &PathMaps, project: &Path, sources: &[&Path]) -> Result<Self> {
        let here = real_path(&std::env::current_dir()?)?;
        let real_project = real_path(project)?;
        let scoped = |name: &str| format!("{}{name}", maps.scope);
        let mut folders = Self {
            build: marked_folder(&here, &real_project),
            here: here.clone(),
            all: Vec::new(),
            path_to_project: None,
        };
        folders.add(project, &scoped(names::SOURCE), false)?;

        let is_outside = |source: &&Path| {
            source.starts_with("..")
                || source.is_absolute()
                    && real_path(source).is_ok_and(|real| !real.starts_with(&here))
        };
        let reaches_up = sources.iter().any(is_outside);
        let is_plain_build = reaches_up && here != real_project || !here.starts_with(&real_project);
        let build = folders.build.clone();
        if let Some(build) = build.or(is_plain_build.then(|| here.clone())) {
            let [source, spelled_build] = cmake_folders(&build);
            let spelled_build =
                spelled_build.filter(|path| real_path(path).is_ok_and(|real| real == build));
            folders.add(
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
                    folders.add(&source, &scoped(name.trim_end_matches('/')), false)?;
                }
            }
            folders.path_to_project = Some(Folder {
                path: format!("{}/", relative_path(&here, &real_project)),
                name: scoped(&format!("{}/", names::SOURCE)),
                is_of_kit: false,
            });
        }
        for (name, path) in &maps.packages {
            folders.add(path, name, true)?;
        }
        folders.all.sort_by_key(|folder| folder.path.len());
        Ok(folders)
    }

    fn add(&mut self, path: &Path, name: &str, is_of_kit: bool) -> Result<()> {
        // Every path starts with the root's.
        if path.parent().is_none() {
            return Ok(());
        }
        for spelling in [path, &real_path(path)?] {
            self.all.push(Folder {
                path: slashed(spelling),
                name: name.to_owned(),
                is_of_kit,
            });
        }
        Ok(())
    }

    /// Of two maps that fit, compilers take the longer or the later one. clang ends a map's path at its first `=`.
    pub fn map_flags(&self) -> Vec<String> {
        let mut maps = Vec::new();
        for Folder { path, name, .. } in self.path_to_project.iter().chain(&self.all) {
            if !path.contains('=') {
                maps.push(format!("-ffile-prefix-map={path}={}/{name}", names::ROOT));
            }
        }
        maps
    }

    /// The text with each folder's path replaced as `respell` says.
    pub fn replace(&self, text: &str, respell: impl Fn(&Folder) -> Option<String>) -> String {
        let mut found = BTreeMap::new();
        for folder in &self.all {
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

    /// The absolute form of a path, without `.` and `..`.
    pub fn absolute(&self, path: &Path) -> String {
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

/// Finds the outermost build folder, since an external project's lies within its parent's. A build in the sources has none.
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

/// The path that leads from one real path to another. Between two drives of Windows there is only the absolute one.
pub fn relative_path(from: &Path, to: &Path) -> String {
    slashed(&pathdiff::diff_paths(to, from).unwrap_or_else(|| to.to_owned()))
}
