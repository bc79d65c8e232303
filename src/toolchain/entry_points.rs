//! The entry points of a kit: programs such as `clang++` and `hipcc` that start the real ones through the proxy.

use std::collections::BTreeMap;
use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::compiler_cache::{self, CCACHE};
use super::facts::Facts;
use super::invocation::Tool;
use super::seal::MachineCompiler;
use crate::host::Observed;
use crate::model::{Driver, Os, Role};

/// This folder lies beside the toolchain file. To a project it looks like ROCm's root.
pub const FOLDER: &str = "_tools";
/// The entry point for `HIPCXX`. Makefiles expect hipcc there, and CMake refuses any program with `hipcc` in its name.
pub const HIP_COMPILER: &str = "hip-clang++";
/// The entry point that CMake puts in front of its compile commands.
pub const LAUNCHER: &str = "kitpin-launch";
/// The entry point that `kitpin_install_runtime` runs on the libraries that it has copied.
const SHIPPER: &str = "kitpin-ship";
/// Make, autotools and Cargo look for a compiler by these names. Each stands with the kit's tool for that language.
const USUAL_COMPILERS: [(&str, &str); 4] = [
    ("cc", "clang"),
    ("gcc", "clang"),
    ("c++", "clang-cxx"),
    ("g++", "clang-cxx"),
];

/// What the proxy does when it is called by a name.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum EntryPoint {
    /// Starts one of the kit's compilers, with all of the kit's flags.
    Compiler(Tool, PathBuf),
    /// Starts the machine's compiler of the same name, with only the kit's search paths, `sanitizers` and `flags`.
    MachineCompiler,
    /// Starts the machine's compiler for a source build, whose kit has none for C and C++.
    BuildCompiler(MachineCompiler),
    /// Starts another of ROCm's programs, with the variables that it reads.
    RocmProgram(PathBuf),
    /// Lists the GPU targets to build for.
    TargetList,
    /// Lists them to a CMake build. For anyone else it starts ROCm's program that lists the machine's GPUs.
    GpuList(Option<PathBuf>),
    /// Starts the command that follows `--`, which has the kit's flags already.
    Launcher,
    /// Takes the store's path out of the copies of a prefix's libraries.
    Shipper,
    /// Starts ccache. If that is to start an entry point, the entry point comes first, so that ccache sees the real command.
    CompilerCache,
    /// Starts a program that an editor is given by its path, such as CMake.
    ForEditor(PathBuf),
}

impl EntryPoint {
    /// Tells whether it hides another program of the same name on `PATH`, which ccache and kitpin must still find.
    pub fn hides_a_program(&self) -> bool {
        matches!(self, Self::MachineCompiler | Self::CompilerCache)
    }
}

/// The folder of the entry points that CMake may find.
pub fn programs_folder(kit_folder: &Path) -> PathBuf {
    kit_folder.join(FOLDER).join("bin")
}

/// The folder of `cc` and its like. It is apart so that CMake, which must have the real compiler, can be kept from it.
pub fn usual_compilers_folder(kit_folder: &Path) -> PathBuf {
    kit_folder.join(crate::host::process::USUAL_COMPILERS_FOLDER)
}

/// Where the entry point of this name is. A source build has all its compilers where CMake does not find them.
pub(super) fn path(kit_folder: &Path, name: &str, is_source_build: bool) -> PathBuf {
    let folder = if name == LAUNCHER || name == SHIPPER {
        kit_folder.join(FOLDER)
    } else if is_source_build
        || name == CCACHE
        || USUAL_COMPILERS.iter().any(|(usual, _)| *usual == name)
    {
        usual_compilers_folder(kit_folder)
    } else {
        programs_folder(kit_folder)
    };
    folder.join(format!("{name}{EXE_SUFFIX}"))
}

pub(super) fn of(facts: &Facts) -> BTreeMap<String, EntryPoint> {
    let is_for_windows = facts.target().is_windows();
    let is_source_build = facts.package.is_some();
    let compiler = |tool, name| Some(EntryPoint::Compiler(tool, facts.tool(name)?));
    let mut found = Vec::new();

    // The launcher keeps hardening flags from device code, and completes the dependency file of a HIP source.
    let has_hip = facts.holder(Role::Hip).is_some();
    let changes_every_compile =
        facts.settings.has_host_flags() || compiler_cache::program_of(facts).is_some();
    if facts.settings.is_reproducible() || has_hip || changes_every_compile {
        found.push((LAUNCHER, Some(EntryPoint::Launcher)));
    }
    if facts.target().os == Os::Linux && !facts.library_folders().is_empty() {
        found.push((SHIPPER, Some(EntryPoint::Shipper)));
    }
    // The machine's ccache would pass over `cc`, and with it the kit's flags.
    if changes_every_compile && !is_source_build && !is_for_windows {
        found.push((CCACHE, Some(EntryPoint::CompilerCache)));
    }
    let machines = facts
        .package
        .as_ref()
        .and_then(|package| package.machine_compilers.as_ref());
    let has_folders = !facts.library_folders().is_empty() || !facts.header_folders().is_empty();
    for (name, tool) in USUAL_COMPILERS
        .into_iter()
        .filter(|_| !facts.host.is_windows())
    {
        if let Some([c, cxx]) = machines {
            let own = if name.ends_with("++") { cxx } else { c };
            found.push((name, Some(EntryPoint::BuildCompiler(own.clone()))));
        } else if is_source_build && facts.has_own_compiler() {
            found.push((name, compiler(Tool::Clang, tool)));
        } else if (has_folders || changes_every_compile) && !is_for_windows {
            found.push((name, Some(EntryPoint::MachineCompiler)));
        }
    }
    let has_named_compilers = is_source_build && !is_for_windows || facts.direct_calls().is_some();
    if has_named_compilers {
        found.push(("clang", compiler(Tool::Clang, "clang")));
        found.push(("clang++", compiler(Tool::Clang, "clang-cxx")));
    }
    if has_named_compilers && is_for_windows {
        let name = Role::WindowsCompiler.tool();
        found.push((name, compiler(Tool::ClangCl, name)));
    }
    let hipcc = rocm_program(facts, "hipcc").map(|path| EntryPoint::Compiler(Tool::Hipcc, path));
    if has_named_compilers {
        found.push(("hipcc", hipcc.clone()));
    }
    // A source build gets no others, because it would write the path of its scratch folder into what it installs.
    if facts.holder(Role::Compiler).is_some() && !is_source_build {
        let cl_name = Role::WindowsCompiler.tool();
        let clang_cl = compiler(Tool::ClangCl, cl_name).filter(|_| is_for_windows);
        let (clang, clang_cxx) = (
            compiler(Tool::Clang, "clang"),
            compiler(Tool::Clang, "clang-cxx"),
        );
        found.push((cl_name, clang_cl.clone()));
        // Beside a cross kit's clang-cl, plain clang goes on building for this machine.
        if facts.host.is_windows() || facts.settings.driver_on(facts.host) == Driver::Gnu {
            found.extend([("clang", clang.clone()), ("clang++", clang_cxx.clone())]);
        }
        if has_hip {
            let program = |name| rocm_program(facts, name);
            let gpu_list = |name| {
                Some(EntryPoint::GpuList(
                    program(name).or(program("amdgpu-arch")),
                ))
            };
            found.extend([
                (HIP_COMPILER, hipcc.clone().or(clang_cxx.clone())),
                ("amdclang", clang),
                ("amdclang++", clang_cxx),
                ("amdclang-cl", clang_cl),
                ("hipcc", hipcc),
                (
                    "hipconfig",
                    program("hipconfig").map(EntryPoint::RocmProgram),
                ),
                ("amdgpu-arch", gpu_list("amdgpu-arch")),
                ("offload-arch", gpu_list("offload-arch")),
                ("rocm_agent_enumerator", Some(EntryPoint::TargetList)),
            ]);
        }
    }
    if !is_source_build {
        found.extend(for_editors(facts));
    }
    let present = found.into_iter();
    present
        .filter_map(|(name, entry_point)| Some((name.to_owned(), entry_point?)))
        .collect()
}

/// A program's path in the store changes with its version, so an editor's settings name these in its place.
fn for_editors(facts: &Facts) -> [(&'static str, Option<EntryPoint>); 5] {
    let beside = |role: Role, name: &str| {
        let path = facts
            .tool(role.tool())?
            .with_file_name(format!("{name}{EXE_SUFFIX}"));
        path.observed()
            .is_file()
            .then_some(EntryPoint::ForEditor(path))
    };
    let own = |role: Role| {
        (
            role.tool(),
            facts.tool(role.tool()).map(EntryPoint::ForEditor),
        )
    };
    [
        own(Role::Cmake),
        ("ctest", beside(Role::Cmake, "ctest")),
        ("cpack", beside(Role::Cmake, "cpack")),
        own(Role::Ninja),
        ("clangd", beside(Role::Compiler, "clangd")),
    ]
}

/// ROCm's programs lie in its `bin` or beside its clang.
fn rocm_program(facts: &Facts, name: &str) -> Option<PathBuf> {
    let rocm = facts.holder(Role::Hip)?;
    let file = format!("{name}{EXE_SUFFIX}");
    let beside_clang = rocm.tool("clang").map(|clang| clang.with_file_name(&file));
    let places = [Some(rocm.path.join("bin").join(&file)), beside_clang];
    places
        .into_iter()
        .flatten()
        .find(|path| path.observed().is_file())
}
