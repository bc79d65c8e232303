//! Describes a ROCm that is already on the machine. kitpin reads it and never writes to it.

use std::collections::{BTreeMap, BTreeSet};
use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::hip_targets;
use crate::error::{Error, Result, join};
use crate::host::observed::{Question, note};
use crate::host::{self, Observed, files, process};
use crate::kit::member::Member;
use crate::manifest;
use crate::model::{Digest, Layout, List, Name, Recipe, RelPath, Request, Role, Version};
use crate::plan::Plan;
use crate::store::{PrefixId, Presence};
use crate::toml_file::read_text;

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Rocm {
    pub path: PathBuf,
    pub version: Version,
    /// This is the first line of `clang --version`.
    compiler: String,
    tools: BTreeMap<Name, RelPath>,
}

/// Returns the release that a folder holds. The Windows HIP SDK states it only in its folder's name.
pub fn release_in(folder: &Path) -> Result<Version> {
    let mut text = read_text(&folder.join(".info").join("version"))?.unwrap_or_default();
    if text.is_empty() && folder.join("bin").join("hipcc.exe").observed().exists() {
        text = files::name_of(folder);
    }
    // A build number follows the release: 6.4.1-83.
    let release = text.trim().split(['-', '+']).next().unwrap_or_default();
    release.parse().map_err(|_| {
        Error::new(format!("`{}` is not a ROCm installation", folder.display()))
            .cause("it has no release number in `.info/version`")
            .hint("give `--rocm-path` the folder that holds ROCm's `bin`, `include` and `lib`")
    })
}

/// AMD's newer packages install into `core-X.Y`. The folder above has a link `core`, and links to only some of its parts.
fn root_of(folder: &Path) -> Result<PathBuf> {
    let core = folder.join("core");
    let is_above_core =
        !folder.join(".info").observed().exists() && core.join(".info").observed().exists();
    files::real_path(if is_above_core { &core } else { folder })
}

/// Lists the installations that the environment names or that lie in the usual places.
pub fn installations() -> BTreeMap<PathBuf, Version> {
    let mut folders = Vec::new();
    for variable in ["ROCM_PATH", "HIP_PATH", "ROCM_HOME"] {
        folders.extend(host::var(variable).map(PathBuf::from));
    }
    for parent in ["opt", "opt/rocm"] {
        folders.extend(files::children(&host::system_path(parent)).unwrap_or_default());
    }
    if let Some(programs) = host::var("ProgramFiles") {
        let parent = Path::new(&programs).join("AMD").join("ROCm");
        folders.extend(files::children(&parent).unwrap_or_default());
    }
    let mut found = BTreeMap::new();
    for folder in folders {
        if let Ok(folder) = root_of(&folder)
            && let Ok(version) = release_in(&folder)
        {
            found.insert(folder, version);
        }
    }
    found
}

impl Rocm {
    /// Opens the installation in `path`, which must be what the plan asks for.
    pub fn for_plan(plan: &Plan, request: &Request, path: Option<&PathBuf>) -> Result<Self> {
        let rocm = Self::read(path.ok_or_else(|| not_named(plan, request))?)?;
        let (version, folder) = (&rocm.version, rocm.path.display());
        if !request.version.matches(version) {
            let command = format!("kitpin install rocm@{} --rocm-path ...", version.series());
            return Err(Error::new(format!(
                "`{folder}` holds ROCm {version}, and the project asks for {}",
                request.version
            ))
            .hint(format!(
                "name another folder with `--rocm-path`, or ask for this one: `{command}`"
            )));
        }
        let (name, what) = (Role::Hip.usual_package(), format!("ROCm {version}"));
        plan.check_version(name, version, &what)?;
        plan.check_needs_on(name, version, &what)?;
        let known = rocm.processors()?;
        if let Some(gpu) = hip_targets::first_unknown(plan.settings.gpus(), &known) {
            return Err(Error::new(format!(
                "{what} in `{folder}` cannot build for the GPU target `{gpu}`"
            ))
            .about(gpu)
            .hint(format!("it has {}", join(known))));
        }
        Ok(rocm)
    }

    pub fn read(path: &Path) -> Result<Self> {
        let path = root_of(path)?;
        let version = release_in(&path)?;
        let Some(clang) = find_in(
            &path,
            &["lib/llvm/bin", "llvm/bin", "bin"],
            &format!("clang{EXE_SUFFIX}"),
        ) else {
            return Err(
                Error::new(format!("the ROCm in `{}` has no clang", path.display()))
                    .hint("install that release's development packages (`rocm-llvm`, `hip-dev`)"),
            );
        };
        let mut tools = BTreeMap::new();
        for (tool, program) in [
            ("clang", "clang"),
            ("clang-cxx", "clang++"),
            ("clang-cl", "clang-cl"),
            ("lld-link", "lld-link"),
        ] {
            if let Some(found) =
                find_in(&path, &[&clang.parent()], &format!("{program}{EXE_SUFFIX}"))
            {
                tools.insert(Name::known(tool), found);
            }
        }
        if let Some(bitcode) = find_in(
            &path,
            &["amdgcn", "lib/llvm/amdgcn", "lib/amdgcn"],
            "bitcode",
        ) {
            tools.insert(Name::known("device-libs"), bitcode);
        }
        let stated = process::output(Command::new(clang.under(&path)).arg("--version"))?;
        let compiler = stated.lines().next().unwrap_or_default().to_owned();
        Ok(Self {
            path,
            version,
            compiler,
            tools,
        })
    }

    /// Lists the GPUs that its compiler knows and its device libraries cover.
    pub fn processors(&self) -> Result<Vec<String>> {
        hip_targets::known_to(&self.member())
    }

    pub fn member(&self) -> Member {
        let (name, version) = (Role::Hip.usual_package(), &self.version);
        Member {
            recipe: Recipe::of_layout(name.clone(), version.clone(), self.layout()),
            id: PrefixId {
                name: name.clone(),
                version: version.clone(),
                key: Digest::of(self),
            },
            path: self.path.clone(),
            presence: Presence::Ready,
            pinned: false,
        }
    }

    /// Returns what a manifest would say of it.
    fn layout(&self) -> Layout {
        let mut path = paths(&["bin"]);
        if let Some(folder) = self.tools.get("clang").map(RelPath::parent)
            && !path.contains(&folder)
        {
            path.push(folder);
        }
        let mut layout = Layout {
            tools: self.tools.clone(),
            path: Some(path),
            licenses: paths(&["share/doc/*/LICENSE*", "share/licenses"]),
            ..Layout::default()
        };
        if self.path.join("lib/libstdc++.so").observed().exists() {
            layout.link_dirs = paths(&["lib"]);
        }
        // It may have come in any of AMD's forms, and a path that it lacks does no harm.
        for form in ["debs", "tarball", "tarball-windows"] {
            let parts = manifest::layouts_of_fragment(&format!("rocm/fragments/{form}.toml"));
            for (library, paths) in parts.into_iter().flat_map(|part| part.runtime_data) {
                let known = layout.runtime_data.entry(library).or_default();
                known.extend(paths.0);
                *known = std::mem::take(known).sorted();
            }
        }
        layout
    }
}

fn not_named(plan: &Plan, request: &Request) -> Error {
    let fitting = installations()
        .into_iter()
        .find(|(_, version)| request.version.matches(version));
    let folder = fitting.map_or("DIR".into(), |(path, _)| path.display().to_string());
    Error::new("`rocm` is external, and kitpin has not been told where it is").hint(format!(
        "run `kitpin install{} --rocm-path {folder}`",
        plan.kit_flag()
    ))
}

/// Finds `name` in the first of these folders of `root` that has it.
fn find_in(root: &Path, folders: &[&str], name: &str) -> Option<RelPath> {
    let mut candidates = folders
        .iter()
        .filter_map(|folder| format!("{folder}/{name}").parse::<RelPath>().ok());
    candidates.find(|candidate| candidate.under(root).observed().exists())
}

fn paths(texts: &[&str]) -> List<RelPath> {
    texts.iter().filter_map(|text| text.parse().ok()).collect()
}

/// Returns the major.minor that an installation's release, headers and runtime libraries each state.
pub fn hip_versions(root: &Path, release: &Version) -> BTreeSet<(&'static str, String)> {
    let mut versions = BTreeSet::new();
    // HIP is known to carry ROCm's own number only up to 7.2.
    if (release.number(0), release.number(1)) <= (7, 2) {
        versions.insert(("release", release.series().to_string()));
    }
    let header = std::fs::read_to_string(note(
        Question::Content,
        &root.join("include/hip/hip_version.h"),
    ))
    .unwrap_or_default();
    if let (Some(major), Some(minor)) = (
        defined(&header, "HIP_VERSION_MAJOR"),
        defined(&header, "HIP_VERSION_MINOR"),
    ) {
        versions.insert(("headers", format!("{major}.{minor}")));
    }
    for path in files::children(&root.join("lib")).unwrap_or_default() {
        if let Some(numbers) = files::name_of(&path).strip_prefix("libamdhip64.so.")
            && let [major, minor, _] = numbers.splitn(3, '.').collect::<Vec<_>>()[..]
        {
            versions.insert(("runtime", format!("{major}.{minor}")));
        }
    }
    versions
}

fn defined(header: &str, name: &str) -> Option<u32> {
    let mut definitions = header
        .lines()
        .filter_map(|line| line.strip_prefix("#define "));
    definitions.find_map(|definition| definition.strip_prefix(name)?.trim().parse().ok())
}
