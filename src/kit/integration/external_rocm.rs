//! A ROCm that is already on the machine. kitpin reads it and never writes to it.

use std::collections::{BTreeMap, BTreeSet};
use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::host::{self, files, process};
use crate::kit::member::Member;
use crate::model::{Digest, Layout, List, Name, Recipe, RelPath, Request, Role, Version};
use crate::plan::Plan;
use crate::store::{PrefixId, Presence};
use crate::toml_file::read_text;

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Rocm {
    pub path: PathBuf,
    pub version: Version,
    /// The first line of `clang --version`.
    compiler: String,
    tools: BTreeMap<Name, RelPath>,
}

/// The release that a folder holds. The Windows HIP SDK states it only in its folder's name.
pub fn release_in(folder: &Path) -> Result<Version> {
    let stated = read_text(&folder.join(".info").join("version"))?;
    let text = stated.or_else(|| {
        folder
            .join("bin")
            .join("hipcc.exe")
            .exists()
            .then(|| files::name_of(folder))
    });
    // A build number follows the release: 6.4.1-83.
    text.and_then(|text| text.trim().split(['-', '+']).next()?.parse().ok())
        .ok_or_else(|| {
            Error::new(format!("`{}` is not a ROCm installation", folder.display()))
                .cause("it has no release number in `.info/version`")
                .hint("give `--rocm-path` the folder that holds ROCm's `bin`, `include` and `lib`")
        })
}

/// The installations that the environment names or that lie in the usual places.
pub fn installations() -> Vec<(PathBuf, Version)> {
    let named = ["ROCM_PATH", "HIP_PATH", "ROCM_HOME"]
        .into_iter()
        .filter_map(host::var)
        .map(PathBuf::from);
    let parents = [
        Some(host::system_path("opt")),
        host::var("ProgramFiles").map(|programs| Path::new(&programs).join("AMD").join("ROCm")),
    ];
    let usual = parents
        .into_iter()
        .flatten()
        .flat_map(|parent| files::children(&parent).unwrap_or_default());
    let paths: List<PathBuf> = named
        .chain(usual)
        .filter_map(|path| files::real_path(&path).ok())
        .collect();
    paths
        .sorted()
        .0
        .into_iter()
        .filter_map(|path| Some((path.clone(), release_in(&path).ok()?)))
        .collect()
}

impl Rocm {
    pub fn for_plan(plan: &Plan, request: &Request, path: Option<&PathBuf>) -> Result<Self> {
        let Some(path) = path else {
            let error = Error::new("`rocm` is external, and kitpin has not been told where it is");
            let found = installations()
                .into_iter()
                .find(|(_, version)| request.version.matches(version));
            let folder = found.map_or("DIR".into(), |(path, _)| path.display().to_string());
            return Err(error.hint(format!(
                "run `kitpin install{} --rocm-path {folder}`",
                plan.kit_flag()
            )));
        };
        let rocm = Self::read(path)?;
        if !request.version.matches(&rocm.version) {
            return Err(Error::new(format!(
                "`{}` holds ROCm {}, and the project asks for {}",
                path.display(),
                rocm.version,
                request.version
            ))
            .hint(format!(
                "name another folder with `--rocm-path`, or ask for this one: `kitpin install rocm@{} --rocm-path ...`",
                rocm.version.series()
            )));
        }
        let (name, what) = (Role::Hip.usual_package(), format!("ROCm {}", rocm.version));
        plan.check_version(name, &rocm.version, &what)?;
        plan.check_needs_on(name, &rocm.version, &what)?;
        let known = rocm.processors()?;
        if let Some(gpu) = plan
            .settings
            .gpus()
            .iter()
            .find(|gpu| !known.iter().any(|name| name == gpu.processor()))
        {
            let error = Error::new(format!(
                "ROCm {} in `{}` cannot build for the GPU target `{gpu}`",
                rocm.version,
                path.display()
            ));
            return Err(error
                .about(gpu)
                .hint(format!("it has {}", crate::error::join(known))));
        }
        Ok(rocm)
    }

    pub fn read(path: &Path) -> Result<Self> {
        let path = files::real_path(path)?;
        let version = release_in(&path)?;
        let existing = |candidates: &[String]| {
            candidates
                .iter()
                .filter_map(|text| text.parse::<RelPath>().ok())
                .find(|found| found.under(&path).exists())
        };
        let clang = existing(
            &["lib/llvm/bin", "llvm/bin", "bin"]
                .map(|folder| format!("{folder}/clang{EXE_SUFFIX}")),
        )
        .ok_or_else(|| {
            Error::new(format!("the ROCm in `{}` has no clang", path.display()))
                .hint("install that release's development packages (`rocm-llvm`, `hip-dev`)")
        })?;
        let mut tools = BTreeMap::new();
        for (role, program) in [
            ("clang", "clang"),
            ("clang-cxx", "clang++"),
            ("clang-cl", "clang-cl"),
            ("lld-link", "lld-link"),
        ] {
            tools.extend(
                existing(&[format!("{}/{program}{EXE_SUFFIX}", clang.parent())])
                    .map(|found| (Name::known(role), found)),
            );
        }
        let bitcode = existing(
            &["amdgcn", "lib/llvm/amdgcn", "lib/amdgcn"].map(|folder| format!("{folder}/bitcode")),
        );
        tools.extend(bitcode.map(|found| (Name::known("device-libs"), found)));
        let compiler = process::output(Command::new(clang.under(&path)).arg("--version"))?
            .lines()
            .next()
            .unwrap_or_default()
            .to_owned();
        Ok(Self {
            path,
            version,
            compiler,
            tools,
        })
    }

    /// The GPUs that its compiler knows and its device libraries cover.
    pub fn processors(&self) -> Result<Vec<String>> {
        let member = self.member();
        let mut command = Command::new(member.tool("clang").unwrap_or_default());
        let listed = process::output(command.args([
            "--target=amdgcn-amd-amdhsa",
            "-nogpulib",
            "--print-supported-cpus",
        ]))?;
        let covered = |name: &&str| {
            member.tool("device-libs").is_none_or(|folder| {
                folder
                    .join(format!("oclc_isa_version_{}.bc", &name[3..]))
                    .exists()
            })
        };
        Ok(listed
            .lines()
            .map(str::trim)
            .filter(|name| name.starts_with("gfx"))
            .filter(covered)
            .map(str::to_owned)
            .collect())
    }

    pub fn member(&self) -> Member {
        let (name, version) = (Role::Hip.usual_package().clone(), self.version.clone());
        let paths = |texts: &[&str]| -> List<RelPath> {
            texts.iter().filter_map(|text| text.parse().ok()).collect()
        };
        let folders = paths(&["bin"]).0.into_iter().chain(
            self.tools
                .get("clang")
                .map(RelPath::parent)
                .filter(|folder| &**folder != "bin"),
        );
        let layout = Layout {
            tools: self.tools.clone(),
            path: Some(folders.collect()),
            link_dirs: paths(if self.path.join("lib/libstdc++.so").exists() {
                &["lib"]
            } else {
                &[]
            }),
            licenses: paths(&["share/doc/*/LICENSE*", "share/licenses"]),
            runtime_data: ["rocblas", "hipblaslt"]
                .map(|library| (Name::known(library), paths(&[&format!("lib/{library}")])))
                .into(),
            ..Layout::default()
        };
        let id = PrefixId {
            name: name.clone(),
            version: version.clone(),
            key: Digest::of(self),
        };
        Member {
            recipe: Recipe::of_layout(name, version, layout),
            id,
            path: self.path.clone(),
            presence: Presence::Ready,
            pinned: false,
            inputs: None,
        }
    }
}

/// The major.minor that an installation's release, headers and runtime libraries each state.
pub fn hip_versions(root: &Path, release: &Version) -> BTreeSet<(&'static str, String)> {
    let mut versions = BTreeSet::new();
    // HIP is known to carry ROCm's own number only up to 7.2.
    if (release.number(0), release.number(1)) <= (7, 2) {
        versions.insert(("release", release.series().to_string()));
    }
    let header =
        std::fs::read_to_string(root.join("include/hip/hip_version.h")).unwrap_or_default();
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
