//! Finds a project's CMake build folders, and tells whether each can go on with its kit. `freshness.cmake` stops those that cannot.

use std::path::{Path, PathBuf};

use super::Check;
use crate::error::{Result, join};
use crate::host::files::{self, real_path};
use crate::host::observed::{Question, note};
use crate::host::{Observed, slashed, slashed_in};
use crate::kit::presets::Preset;
use crate::kit::{Kit, Shell, TOOLCHAIN_FILE, compiler_id};
use crate::model::{Digest, Name};
use crate::project::Project;
use crate::scan::CmakeCache;

/// The search goes as deep as `out/build/debug`.
const DEPTH: usize = 3;

pub struct BuildFolder {
    /// This path is relative to the project's folder.
    path: String,
    /// This is the CMake project that it was found in, whose presets may build in it.
    owner: PathBuf,
    cache: CmakeCache,
    /// Its toolchain file is one of these. CMake looks for a relative one in the build folder first, and then in the sources.
    toolchain_files: Vec<PathBuf>,
}

/// Finds the build folders, apart from those inside another, such as `ExternalProject`'s.
pub fn find(project: &Project) -> Vec<BuildFolder> {
    let (owners, mut found) = (project.cmake_folders(), Vec::new());
    for owner in &owners {
        let mut caches = Vec::new();
        look_in(owner, DEPTH, &owners, &mut caches);
        for (path, cache) in caches {
            let file = cache.get("CMAKE_TOOLCHAIN_FILE").unwrap_or_default();
            let files = [&path, owner].map(|base| real_path(&base.join(file)));
            found.push(BuildFolder {
                path: slashed_in(&project.dir, &path),
                owner: owner.clone(),
                toolchain_files: Vec::from_iter(files.into_iter().flatten()),
                cache,
            });
        }
    }
    found
}

/// `owners` have their own search.
fn look_in(
    folder: &Path,
    depth: usize,
    owners: &[PathBuf],
    found: &mut Vec<(PathBuf, CmakeCache)>,
) {
    for path in files::children(folder).unwrap_or_default() {
        if files::name_of(&path).starts_with('.')
            || !path.observed().is_dir()
            || owners.contains(&path)
        {
            continue;
        }
        match CmakeCache::read(&path) {
            Ok(cache) => found.push((path, cache)),
            Err(_) if depth > 1 => look_in(&path, depth - 1, owners, found),
            Err(_) => {}
        }
    }
}

impl BuildFolder {
    /// Returns `None` if the folder does not belong to this kit.
    pub fn check(&self, project: &Project, kit: &Kit, kits: &[&Name]) -> Result<Option<Check>> {
        let toolchain = project.kit_folder(&kit.plan.kit).join(TOOLCHAIN_FILE);
        let has_this_kit = self.toolchain_files.contains(&toolchain);
        // The folders of all of a kit's presets start with the name of its plain one.
        if !has_this_kit
            && !self
                .path
                .contains(&Preset::plain(&kit.plan.kit).build_folder)
        {
            return Ok(None);
        }
        let presets = Preset::all_of(&kit.plan.kit, kits);
        let folder = project.dir.join(&self.path);
        let preset = (presets.iter()).find(|own| self.owner.join(&own.build_folder) == folder);
        let has_moved =
            real_path(self.value("CMAKE_CACHEFILE_DIR").as_ref()).ok() != real_path(&folder).ok();
        let problem = if has_this_kit {
            self.why_stale(kit)?
        } else if preset.is_none() || !self.cache.is_configured() {
            return Ok(None);
        } else if has_moved {
            Some("it has been moved or copied since it was configured".into())
        } else if self.cache.has_kit() {
            return Ok(None);
        } else {
            Some("it was configured without the kit".into())
        };

        let digest = Digest::sha256(fs_err::read(note(Question::Content, &toolchain))?).to_string();
        let check = match problem {
            Some(problem) => Check::bad(
                "build",
                problem + "; `--fresh` forgets any `-D` options of yours, so give those again",
                self.fresh_command(project, kit, preset),
            ),
            None if self.value("KITPIN_USED_FILES").ends_with(&digest) => {
                Check::good("build", "up to date")
            }
            None => Check::good("build", "its next build configures it again"),
        };
        Ok(Some(Check {
            path: Some(self.path.clone()),
            ..check
        }))
    }

    fn value(&self, name: &str) -> &str {
        self.cache.get(name).unwrap_or_default()
    }

    fn why_stale(&self, kit: &Kit) -> Result<Option<String>> {
        let facts = kit.facts();
        let has = |used: &str| facts.prefixes.iter().any(|own| slashed(&own.path) == used);
        let mut gone = Vec::new();
        for used in self.value("KITPIN_USED_PREFIXES").split(';') {
            if !used.is_empty() && !has(used) {
                gone.push(format!("`{}`", files::name_of(Path::new(used))));
            }
        }
        if !gone.is_empty() {
            let gone = join(gone);
            return Ok(Some(format!(
                "it was configured with {gone}, which the kit no longer has"
            )));
        }
        let compiler = self.value("KITPIN_USED_COMPILER");
        let is_other = !compiler.is_empty() && compiler != compiler_id(&facts)?;
        Ok(is_other.then(|| "it was configured for another compiler, target or sysroot, or with other `sanitizers` or `flags`".into()))
    }

    /// The command repeats the generator and the build type, because `--fresh` forgets those too.
    fn fresh_command(&self, project: &Project, kit: &Kit, preset: Option<&Preset>) -> String {
        let mut command = format!("kitpin run{} -- cmake --fresh", kit.plan.kit_flag());
        let is_by_preset = self
            .value("CMAKE_PROJECT_INCLUDE_BEFORE")
            .ends_with("preset-check.cmake");
        if let Some(preset) = preset.filter(|_| is_by_preset) {
            if self.owner != project.dir {
                command += &format!(
                    " -S {}",
                    Shell::word(&slashed_in(&project.dir, &self.owner))
                );
            }
            return format!("{command} --preset {}", preset.name);
        }
        let sources = Path::new(self.value("CMAKE_HOME_DIRECTORY"));
        let below = sources
            .strip_prefix(&project.dir)
            .map(slashed)
            .unwrap_or_default();
        for (flag, value) in [
            ("-S ", &*below),
            ("-B ", &self.path),
            ("-G ", self.value("CMAKE_GENERATOR")),
            ("-DCMAKE_BUILD_TYPE=", self.value("CMAKE_BUILD_TYPE")),
        ] {
            if !value.is_empty() {
                command += &format!(" {flag}{}", Shell::word(value));
            }
        }
        command
    }
}
