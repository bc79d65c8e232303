//! Lists the files of a folder that count as a library's sources. Nothing here writes to that folder.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use globset::{Glob, GlobSet};

use crate::error::{Result, if_found};
use crate::host::{self, files, slashed};
use crate::report::check_interrupt;
use crate::scan;

/// Version control, editors and earlier builds leave these behind.
const LEFTOVERS: &str = ".git .hg .jj .svn .kitpin .cache .idea .vs .vscode .DS_Store *~ .*.sw? .#* #*# __pycache__ \
    CMakeCache.txt CMakeFiles config.log config.status autom4te.cache .deps .libs";
/// Below a Makefile these count only if git tracks them. Make would take what the user has built for its own work.
const PRODUCTS: &str = "*.a *.dylib *.la *.lo *.o *.so *.so.[0-9]*";
const MAKEFILES: [&str; 3] = ["Makefile", "GNUmakefile", "makefile"];
/// A folder with one of these has sources, even if something was built in it.
const BUILD_FILES: [&str; 3] = ["CMakeLists.txt", "meson.build", "configure"];
/// Git sets these for its hooks, where they would lead to the project's repository.
const GIT_VARIABLES: [&str; 4] = [
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_WORK_TREE",
];

static IS_LEFTOVER: LazyLock<GlobSet> = LazyLock::new(|| glob_set(LEFTOVERS));
static IS_PRODUCT: LazyLock<GlobSet> = LazyLock::new(|| glob_set(PRODUCTS));

fn glob_set(globs: &str) -> GlobSet {
    GlobSet::new(globs.split(' ').filter_map(|text| Glob::new(text).ok())).unwrap_or_default()
}

/// This is a file by its path from the top of the sources, with its target if it is to stay a link.
pub type Listed = (String, Option<String>);

/// The result leaves out the store, which a user may keep anywhere.
pub fn of_folder(top: &Path, store: &Path) -> Result<Vec<Listed>> {
    let mut walk = Walk {
        ignored: BTreeSet::from([store.to_owned()]),
        entered: Vec::new(),
        found: Vec::new(),
    };
    walk.enter(top, "", true)?;
    Ok(walk.found)
}

/// Lists all the files at and below `paths`, which are kitpin's own copies in `top`.
pub fn of_copies(top: &Path, paths: &[PathBuf]) -> Result<Vec<Listed>> {
    let mut found = Vec::new();
    for path in paths {
        for item in walkdir::WalkDir::new(path).follow_root_links(false) {
            let item = item.map_err(std::io::Error::from)?;
            let name = host::slashed_in(top, item.path());
            if item.path_is_symlink() {
                found.push((name, Some(slashed(&fs_err::read_link(item.path())?))));
            } else if item.file_type().is_file() {
                found.push((name, None));
            }
        }
    }
    Ok(found)
}

struct Walk {
    ignored: BTreeSet<PathBuf>,
    /// These are the real paths of the folders that the walk is in. A link to one of them would lead in a circle.
    entered: Vec<PathBuf>,
    found: Vec<Listed>,
}

impl Walk {
    /// `folder` is a real path, and `start` goes ahead of the names of its files.
    fn enter(&mut self, folder: &Path, start: &str, is_new_place: bool) -> Result<()> {
        check_interrupt()?;
        let Some(entries) = if_found(fs_err::read_dir(folder))? else {
            return Ok(());
        };
        let entries: Vec<_> = entries.collect::<Result<_, _>>()?;
        if is_new_place || entries.iter().any(|entry| entry.file_name() == ".git") {
            self.ignored.extend(ignored_by_git(folder));
        }
        self.entered.push(folder.to_owned());
        let mut tracked = None;
        for entry in entries {
            let (path, kind) = (entry.path(), entry.file_type()?);
            let Ok(own_name) = entry.file_name().into_string() else {
                continue;
            };
            if IS_LEFTOVER.is_match(&own_name) || self.ignored.contains(&path) {
                continue;
            }
            if IS_PRODUCT.is_match(&own_name)
                && !kind.is_dir()
                && self.is_below_makefile()
                && !tracked
                    .get_or_insert_with(|| listed_by_git(folder, &["--cached"]))
                    .contains(&own_name)
            {
                continue;
            }
            let name = format!("{start}{own_name}");
            if kind.is_symlink() {
                self.add_link(&path, name)?;
            } else if kind.is_file() {
                self.found.push((name, None));
            } else if kind.is_dir() && !is_build_folder(&path) {
                self.enter(&path, &format!("{name}/"), false)?;
            }
        }
        self.entered.pop();
        Ok(())
    }

    fn is_below_makefile(&self) -> bool {
        let has_one = |folder: &PathBuf| MAKEFILES.iter().any(|name| folder.join(name).is_file());
        self.entered.iter().any(has_one)
    }

    /// A link that leaves the sources would lead nowhere from a copy of them, so what it leads to takes its place.
    fn add_link(&mut self, link: &Path, name: String) -> Result<()> {
        let target = fs_err::read_link(link)?;
        if cfg!(unix) && stays_inside(&name, &target) {
            self.found.push((name, Some(slashed(&target))));
            return Ok(());
        }
        let real = files::real_path(link)?;
        let is_circle = self.entered.iter().any(|own| own.starts_with(&real));
        if real.is_file() {
            self.found.push((name, None));
        } else if real.is_dir() && !is_circle && !is_build_folder(&real) {
            self.enter(&real, &format!("{name}/"), true)?;
        }
        Ok(())
    }
}

fn stays_inside(name: &str, target: &Path) -> bool {
    let step = |depth: usize, part| match part {
        Component::Normal(_) => Some(depth + 1),
        Component::CurDir => Some(depth),
        Component::ParentDir => depth.checked_sub(1),
        Component::Prefix(_) | Component::RootDir => None,
    };
    let depth = name.matches('/').count();
    target.components().try_fold(depth, step).is_some()
}

fn is_build_folder(folder: &Path) -> bool {
    (scan::is_build_folder(folder) || folder.join("CACHEDIR.TAG").exists())
        && !BUILD_FILES.iter().any(|file| folder.join(file).exists())
}

/// Only git knows which of the files that its rules match are tracked all the same. Without an answer, nothing is ignored.
fn ignored_by_git(folder: &Path) -> Vec<PathBuf> {
    let names = listed_by_git(
        folder,
        &["--others", "--ignored", "--exclude-standard", "--directory"],
    );
    // A repository that ignores the whole folder has no say in what lies inside it.
    if names.iter().any(|name| name == "./") {
        return Vec::new();
    }
    names.iter().map(|name| folder.join(name)).collect()
}

/// Returns what `git ls-files` lists with these options, which is nothing outside a repository.
fn listed_by_git(folder: &Path, options: &[&str]) -> Vec<String> {
    if !folder.ancestors().any(|own| own.join(".git").exists()) {
        return Vec::new();
    }
    let mut git = Command::new("git");
    git.args(["-c", "core.fsmonitor=false", "--no-optional-locks"])
        .args(["ls-files", "-z"])
        .args(options)
        .current_dir(folder)
        .stdin(Stdio::null());
    for name in GIT_VARIABLES {
        git.env_remove(name);
    }
    let output = git.output().ok().filter(|output| output.status.success());
    let listed = output.map(|output| output.stdout).unwrap_or_default();
    let listed = String::from_utf8_lossy(&listed);
    listed.split_terminator('\0').map(str::to_owned).collect()
}
