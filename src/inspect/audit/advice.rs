//! Words a finding's fix for the tool that has built the file.

use std::path::Path;

use crate::host::files::real_path;
use crate::kit::Kit;
use crate::model::Rpath;
use crate::scan::Unit;

#[derive(Clone, Copy, Eq, PartialEq)]
enum BuildTool {
    Cargo,
    Cmake,
    Make,
    Meson,
    /// Some build backend has made a wheel, which may be installed since.
    Wheel,
    Unknown,
}

/// Each tool leaves an entry of this name in its build folder.
const MARKERS: [(&str, BuildTool); 6] = [
    (".rustc_info.json", BuildTool::Cargo),
    (".cargo-lock", BuildTool::Cargo),
    ("meson-private", BuildTool::Meson),
    ("CMakeCache.txt", BuildTool::Cmake),
    ("Makefile", BuildTool::Make),
    ("GNUmakefile", BuildTool::Make),
];

pub struct Advice {
    tool: BuildTool,
    /// This is `kitpin run --`, with the flag of a named kit.
    run: String,
    /// The kit has `rpath = "none"` already.
    has_no_rpath: bool,
}

impl Advice {
    pub fn for_unit(unit: &Unit, kit: Option<&Kit>, project: Option<&Path>) -> Self {
        let mut advice = Self::for_file(&unit.file, kit, project);
        let is_rust = unit.compilers.iter().any(|name| name.starts_with("rustc "));
        if unit.path_in_wheel().is_some() {
            advice.tool = BuildTool::Wheel;
        } else if is_rust && advice.tool == BuildTool::Unknown {
            advice.tool = BuildTool::Cargo;
        }
        advice
    }

    pub fn for_file(file: &Path, kit: Option<&Kit>, project: Option<&Path>) -> Self {
        let flag = kit.map(|kit| kit.plan.kit_flag()).unwrap_or_default();
        let file = real_path(file).unwrap_or_else(|_| file.to_owned());
        Self {
            tool: tool_around(&file, project),
            run: format!("kitpin run{flag} --"),
            has_no_rpath: kit.is_some_and(|kit| kit.plan.settings.rpath == Some(Rpath::None)),
        }
    }

    /// Says how to build the file anew with the kit, from nothing that is left of the last build.
    pub fn rebuild(&self) -> String {
        let run = &self.run;
        match self.tool {
            BuildTool::Cargo => format!("run `cargo clean`, and rebuild it with `{run} cargo build`"),
            BuildTool::Cmake => "configure again with `cmake --fresh` and the kit's toolchain file, then clean and rebuild".into(),
            BuildTool::Make => format!("rebuild it with `{run} make -B`"),
            BuildTool::Meson => format!("rebuild it in a new folder, set up by `{run} meson setup` with the kit's `meson.ini`"),
            BuildTool::Wheel => format!("build the wheel again, as with `{run} pip wheel .`"),
            BuildTool::Unknown => format!("rebuild it with the kit's toolchain file, or under `{run}`"),
        }
    }

    /// Says how to have the file's GPU code follow the kit's targets.
    pub fn follow_gpu_targets(&self) -> String {
        let place = match self.tool {
            BuildTool::Cargo => {
                "; `build.rs` must name no GPU, and must print `cargo::rerun-if-changed` for the file in `CMAKE_TOOLCHAIN_FILE`"
            }
            BuildTool::Make => "; the Makefile must pass no `--offload-arch`",
            BuildTool::Meson => "; `meson.build` must pass no `--offload-arch`",
            BuildTool::Cmake | BuildTool::Wheel | BuildTool::Unknown => {
                "; the project must have no GPU list of its own"
            }
        };
        if self.tool == BuildTool::Cmake {
            // CMake compiles the GPU code again by itself when the kit's targets have changed.
            return format!(
                "run `cmake --build` again; if the finding stays, {}{place}",
                self.rebuild()
            );
        }
        self.rebuild() + place
    }

    /// Says how a file that ships can find the kit's libraries without the store.
    pub fn ship_libraries(&self) -> String {
        let copy = "copy the kit's libraries that it loads to `lib` beside it, with any files that they open by name, such as comgr and kernels";
        let then = match self.tool {
            BuildTool::Cargo => format!(
                "have `build.rs` print `cargo::rustc-link-arg=-Wl,-rpath,$ORIGIN/lib`, and {copy}"
            ),
            BuildTool::Make => format!("link it with `-Wl,-rpath,'$$ORIGIN/lib'`, and {copy}"),
            BuildTool::Meson => format!("give it `install_rpath: '$ORIGIN/lib'`, and {copy}"),
            BuildTool::Wheel => {
                "build the wheel again, and pass it through `auditwheel repair`".into()
            }
            BuildTool::Cmake | BuildTool::Unknown => {
                "and install the kit's libraries beside it with `kitpin_install_runtime()`".into()
            }
        };
        if self.has_no_rpath {
            return format!(
                "build it again, since it may be older than the kit's `rpath = \"none\"`, {then}"
            );
        }
        format!("set `rpath = \"none\"` in `kitpin.toml`, {then}")
    }
}

/// The outermost build folder decides, since Cargo and Meson may run CMake in theirs. A Makefile counts only where there
/// is no such folder, because it may be a wrapper or generated, and only within the project.
fn tool_around(file: &Path, project: Option<&Path>) -> BuildTool {
    let mut found = BuildTool::Unknown;
    for folder in file.ancestors().skip(1) {
        if folder.ends_with("site-packages") || folder.ends_with("dist-packages") {
            return BuildTool::Wheel;
        }
        let is_in_project = project.is_some_and(|project| folder.starts_with(project));
        match MARKERS.iter().find(|(name, _)| folder.join(name).exists()) {
            Some((_, BuildTool::Make)) if found != BuildTool::Unknown || !is_in_project => {}
            Some(&(_, tool)) => found = tool,
            None => {}
        }
        if project == Some(folder) {
            break;
        }
    }
    found
}
