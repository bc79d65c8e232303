//! What the machine has besides the kit: GPUs, other installations, variables.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Checks, Status};
use crate::error::join;
use crate::host::msvc::{self, Sysroot};
use crate::host::{self, files, gpu, process};
use crate::kit::Kit;
use crate::kit::integration::{MARKS, external_rocm};
use crate::model::Role;

pub fn check(checks: &mut Checks, kit: Option<&Kit>) {
    let in_kit = |path: &Path| {
        let real = files::real_path(path).unwrap_or_else(|_| path.to_owned());
        kit.is_some_and(|kit| {
            kit.members
                .iter()
                .any(|member| real.starts_with(&member.path))
        })
    };
    installations(checks, kit, &in_kit);
    if let Some(kit) = kit {
        variables(checks, kit, &in_kit);
    }
    gpus(checks, kit);
    if let Some(enabled) = msvc::long_paths_enabled() {
        match Sysroot::installed().first() {
            Some(found) => checks.ok(
                "windows",
                format!(
                    "Visual Studio has MSVC {} and Windows SDK {}",
                    found.toolset, found.sdk_version
                ),
            ),
            None => checks.add(
                Status::Note,
                "windows",
                "found no Visual Studio with C++ tools",
                "the `msvc` package or `--winsysroot` can take its place",
            ),
        }
        match enabled {
            true => checks.ok("windows", "long paths are enabled"),
            false => checks.add(
                Status::Note,
                "windows",
                "long paths are off, so compilers stop at 260 characters",
                "keep `KITPIN_HOME` and build folders short, or have `LongPathsEnabled` set",
            ),
        }
    }
}

fn installations(checks: &mut Checks, kit: Option<&Kit>, in_kit: &dyn Fn(&Path) -> bool) {
    let external = kit
        .and_then(|kit| kit.local.rocm.as_ref())
        .map(|rocm| (rocm.path.clone(), rocm.version.clone()));
    let others = external_rocm::installations()
        .into_iter()
        .filter(|(path, _)| !in_kit(path));
    for (path, version) in external.into_iter().chain(others) {
        if !in_kit(&path) {
            checks.add(
                Status::Note,
                "others",
                format!(
                    "another ROCm, {version}, is in `{}`; a kit does not use it",
                    path.display()
                ),
                "",
            );
        }
        let versions = hip_versions(&path, &version);
        if versions
            .iter()
            .map(|(_, series)| series)
            .collect::<BTreeSet<_>>()
            .len()
            > 1
        {
            let listed = join(
                versions
                    .iter()
                    .map(|(what, series)| format!("{what} {series}")),
            );
            checks.add(
                Status::Warning,
                "others",
                format!("`{}` mixes versions: {listed}", path.display()),
                "install one release there, whole",
            );
        }
    }
    for program in MARKS.map(|marks| marks.program) {
        if let Some(path) = process::find(program).filter(|path| !in_kit(path)) {
            let fix = if kit.is_some() {
                "the toolchain file and `kitpin run` put the kit's first"
            } else {
                ""
            };
            checks.add(
                Status::Note,
                "others",
                format!(
                    "another `{program}` is first on `PATH`: `{}`",
                    path.display()
                ),
                fix,
            );
        }
    }
}

/// The major.minor that an installation's release, headers and runtime libraries each state.
fn hip_versions(root: &Path, release: &crate::model::Version) -> BTreeSet<(&'static str, String)> {
    let header =
        std::fs::read_to_string(root.join("include/hip/hip_version.h")).unwrap_or_default();
    let defined = |name: &str| {
        header.lines().find_map(|line| {
            line.strip_prefix("#define ")?
                .strip_prefix(name)?
                .trim()
                .parse::<u32>()
                .ok()
        })
    };
    let headers = defined("HIP_VERSION_MAJOR")
        .zip(defined("HIP_VERSION_MINOR"))
        .map(|(major, minor)| ("headers", format!("{major}.{minor}")));
    let runtime = |path: PathBuf| {
        let name = files::name_of(&path);
        let [major, minor, _] = name
            .strip_prefix("libamdhip64.so.")?
            .splitn(3, '.')
            .collect::<Vec<_>>()[..]
        else {
            return None;
        };
        Some(("runtime", format!("{major}.{minor}")))
    };
    // HIP is known to carry ROCm's own number only up to 7.2.
    let release = (release.number(0), release.number(1))
        .le(&(7, 2))
        .then(|| ("release", release.series().to_string()));
    files::children(&root.join("lib"))
        .unwrap_or_default()
        .into_iter()
        .filter_map(runtime)
        .chain(headers)
        .chain(release)
        .collect()
}

fn variables(checks: &mut Checks, kit: &Kit, in_kit: &dyn Fn(&Path) -> bool) {
    let held: Vec<_> = MARKS
        .into_iter()
        .filter(|marks| kit.plan.has(marks.role))
        .collect();
    for name in held.iter().flat_map(|marks| marks.variables) {
        if let Some(value) = host::var(name).filter(|value| !in_kit(Path::new(value))) {
            let fix = "unset it; the toolchain file overrides it, but other builds read it";
            checks.add(
                Status::Warning,
                "variables",
                format!("`{name}` is `{value}`, outside the kit"),
                fix,
            );
        }
    }
    if let Some(value) =
        host::var("HIP_PLATFORM").filter(|value| value != "amd" && kit.plan.has(Role::Hip))
    {
        checks.add(
            Status::Warning,
            "variables",
            format!("`HIP_PLATFORM` is `{value}`"),
            "unset it; the kit is for `amd`",
        );
    }
    let library_path = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    for folder in std::env::split_paths(&library_path).filter(|folder| !in_kit(folder)) {
        let present = files::children(&folder).unwrap_or_default();
        for library in held.iter().map(|marks| marks.library) {
            if present
                .iter()
                .any(|path| files::name_of(path).starts_with(library))
            {
                let message = format!(
                    "`LD_LIBRARY_PATH` has `{}`, whose `{library}` would load ahead of the kit's",
                    folder.display()
                );
                checks.add(
                    Status::Problem,
                    "variables",
                    message,
                    "take that folder out of `LD_LIBRARY_PATH`",
                );
            }
        }
    }
}

fn gpus(checks: &mut Checks, kit: Option<&Kit>) {
    let found = gpu::detect();
    found
        .gaps
        .iter()
        .for_each(|gap| checks.add(Status::Note, "gpu", gap, ""));
    if found.gpus.is_empty() {
        return checks.add(
            Status::Note,
            "gpu",
            "there is no AMD GPU here; building needs none",
            "",
        );
    }
    if let Some(value) = host::var("HSA_OVERRIDE_GFX_VERSION") {
        checks.add(
            Status::Warning,
            "gpu",
            format!(
                "`HSA_OVERRIDE_GFX_VERSION={value}` makes the runtime ask for another GPU's code"
            ),
            "unset it, and build for the real GPU",
        );
    }
    let nodes = found
        .gpus
        .iter()
        .filter_map(|gpu| gpu.render_node)
        .map(|number| format!("dev/dri/renderD{number}"));
    for node in std::iter::once("dev/kfd".to_owned())
        .chain(nodes)
        .filter(|_| cfg!(target_os = "linux"))
    {
        match std::fs::OpenOptions::new()
            .read(true)
            .write(true)
            .open(host::system_path(&node))
        {
            Ok(_) => checks.ok("gpu", format!("`/{node}` can be used")),
            Err(error) => {
                let fix = match error.kind() {
                    std::io::ErrorKind::NotFound => {
                        "load the `amdgpu` driver; give a container `--device /dev/kfd --device /dev/dri`"
                    }
                    _ => "join the `render` and `video` groups, then log in again",
                };
                checks.add(
                    Status::Problem,
                    "gpu",
                    format!("cannot open `/{node}`: {error}"),
                    fix,
                );
            }
        }
    }
    for gpu in &found.gpus {
        let (name, kind) = (
            gpu.target.processor(),
            if gpu.integrated {
                "integrated GPU"
            } else {
                "GPU"
            },
        );
        let Some((kit, rocm)) = kit.and_then(|kit| Some((kit, kit.holder(Role::Hip)?))) else {
            checks.ok("gpu", format!("this machine's {kind} is {name}"));
            continue;
        };
        let targets = kit.plan.settings.gpus();
        if targets.iter().any(|target| target.runs_on(name)) {
            checks.ok(
                "gpu",
                format!("this machine's {kind}, {name}, is among the kit's targets"),
            );
        } else {
            let beside_discrete =
                gpu.integrated && found.gpus.iter().any(|other| !other.integrated);
            let fix = format!(
                "to run on it: `kitpin install{} --gpu {},{name}`",
                kit.plan.kit_flag(),
                join(targets).replace(' ', "")
            );
            let message = format!(
                "this machine's {kind}, {name}, is not among the kit's targets ({})",
                join(targets)
            );
            checks.add(
                if beside_discrete {
                    Status::Note
                } else {
                    Status::Problem
                },
                "gpu",
                message,
                fix,
            );
        }
        if rocm.recipe.gpu.as_ref().is_some_and(|support| {
            !support.targets.admits(&name.to_owned()) || !support.supported.admits(&name.to_owned())
        }) {
            checks.add(
                Status::Warning,
                "gpu",
                format!("AMD does not support {name} in {}", rocm.recipe),
                "`kitpin info rocm` shows what the newest release supports",
            );
        }
    }
}
