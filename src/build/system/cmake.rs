//! Builds a CMake project, with Ninja.

use std::collections::BTreeMap;
use std::path::Path;

use memchr::memmem;

use super::job::{Job, installs_nothing};
use crate::build::inputs::{BuildInputs, Compiler};
use crate::build::live::KeptPass;
use crate::build::workspace::{KIT_FOLDER, Workspace};
use crate::build::{cmake_cache, rpath};
use crate::error::Result;
use crate::host::slashed;
use crate::kit::{SystemCompiler, TOOLCHAIN_FILE};
use crate::model::{BuildStep, Builder, Role};
use crate::scan::CmakeCache;
use crate::toolchain::flags::quiet;

/// A change here, or in `cache_variables`, needs a new `BUILDER_VERSION`.
const FOR_EVERY_BUILD: [(&str, &str); 9] = [
    ("CMAKE_INSTALL_LIBDIR", "lib"),
    ("BUILD_SHARED_LIBS", "OFF"),
    ("BUILD_TESTING", "OFF"),
    ("CMAKE_POSITION_INDEPENDENT_CODE", "ON"),
    ("CMAKE_POLICY_VERSION_MINIMUM", "3.5"),
    // No `.pdb` file is installed, so the objects hold their own debug information.
    ("CMAKE_POLICY_DEFAULT_CMP0141", "NEW"),
    (
        "CMAKE_MSVC_DEBUG_INFORMATION_FORMAT",
        "$<$<CONFIG:Debug>:Embedded>",
    ),
    ("CMAKE_FIND_USE_PACKAGE_REGISTRY", "OFF"),
    ("FETCHCONTENT_FULLY_DISCONNECTED", "ON"),
];

/// `arguments` go to the configure.
pub fn run(job: &mut Job, arguments: &[String]) -> Result<()> {
    configure(job, arguments)?;
    let rules = fs_err::read(job.build_folder.join("build.ninja"))?;
    if memmem::find(&rules, b"\nbuild install:").is_none() {
        return Err(installs_nothing(Builder::Cmake));
    }
    job.run_ninja()?;
    let mut cmake = job.command(Role::Cmake)?;
    cmake.arg("--install").arg(&job.build_folder);
    job.install(cmake)
}

fn configure(job: &mut Job, arguments: &[String]) -> Result<()> {
    let (inputs, scratch) = (job.run.inputs, job.run.site.scratch);
    let mut cmake = job.command(Role::Cmake)?;
    cmake.args(["-G", "Ninja"]).args(arguments);
    cmake.arg("-S").arg(job.source_folder());
    cmake.arg("-B").arg(&job.build_folder);
    // An earlier pass in this folder may have cached them.
    for name in job.step.tool_options.keys() {
        cmake.arg(format!("-U{name}"));
    }
    for (name, value) in cache_variables(inputs, job.workspace, job.step, scratch)? {
        cmake.arg(format!("-D{name}={value}"));
    }
    if !job
        .workspace
        .kept
        .as_ref()
        .is_some_and(KeptPass::is_configured)
    {
        job.execute(cmake)?;
    }

    let cache = CmakeCache::read(&job.build_folder)?;
    let catalog = inputs.seen().filter(|own| !own.is_projects_library);
    let catalog = Vec::from_iter(catalog.map(|prefix| prefix.path.as_path()));
    job.run
        .found_packages
        .extend(cmake_cache::packages_in(&cache, &catalog));
    Ok(())
}

/// The step's own options have the last word.
fn cache_variables(
    inputs: &BuildInputs,
    workspace: &Workspace,
    step: &BuildStep,
    scratch: &Path,
) -> Result<BTreeMap<String, String>> {
    let (pass, kit_folder) = (workspace.pass, workspace.folder.join(KIT_FOLDER));
    let install_folder = slashed(&pass.install_folder(scratch));
    let mut variables: Vec<(&str, String)> = FOR_EVERY_BUILD
        .map(|(name, value)| (name, value.to_owned()))
        .into();
    variables.extend([
        ("CMAKE_MAKE_PROGRAM", slashed(&inputs.program(Role::Ninja)?)),
        ("CMAKE_BUILD_TYPE", pass.build_type(inputs).to_string()),
        ("CMAKE_INSTALL_PREFIX", install_folder.clone()),
        // A step finds the earlier ones here.
        ("CMAKE_PREFIX_PATH", install_folder),
        (
            "CMAKE_TOOLCHAIN_FILE",
            slashed(&kit_folder.join(TOOLCHAIN_FILE)),
        ),
    ]);
    // With a name of its own, a shared library for Debug cannot be loaded in place of the other one.
    if inputs.only_build_type.is_none() {
        variables.push(("CMAKE_DEBUG_POSTFIX", "d".into()));
    }
    if !pass.target(&inputs.abi).is_windows() {
        variables.push((
            "CMAKE_INSTALL_RPATH",
            rpath::for_installed_files(inputs, pass, scratch).join(";"),
        ));
    }
    match pass.compiler(&inputs.abi) {
        Compiler::System(system) if system.is_visual_studio() => {
            variables.extend([
                ("CMAKE_C_COMPILER", "cl".into()),
                ("CMAKE_CXX_COMPILER", "cl".into()),
            ]);
        }
        Compiler::System(SystemCompiler {
            c, cxx, arguments, ..
        }) => {
            // Through its entry point, the machine's compiler is sealed however the build starts it.
            let command = |name, program, arguments: &[String]| match workspace
                .toolchain
                .entry_point(&kit_folder, name)
            {
                Some(entry_point) => slashed(&entry_point),
                None => [&[slashed(program)], arguments].concat().join(";"),
            };
            variables.extend([
                ("CMAKE_C_COMPILER", command("cc", c, &arguments[0])),
                ("CMAKE_CXX_COMPILER", command("c++", cxx, &arguments[1])),
            ]);
        }
        Compiler::Pinned if inputs.abi.target.is_windows() => {}
        Compiler::Pinned => variables.push((
            "CMAKE_EXE_LINKER_FLAGS",
            quiet(workspace.toolchain.flags().programs.clone()).join(" "),
        )),
    }

    let mut variables: BTreeMap<String, String> = variables
        .into_iter()
        .map(|(name, value)| (name.to_owned(), value))
        .collect();
    variables.extend(step.options.clone());
    if pass.makes_tools() {
        variables.extend(step.tool_options.clone());
    }
    Ok(variables)
}
