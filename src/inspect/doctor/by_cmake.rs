//! Builds the trial programs as a project would: with CMake and the kit's toolchain file, in the user's environment.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::trial::{self, PROTO_FILE, Trial};
use crate::error::Result;
use crate::host::{process, slashed};
use crate::kit::TOOLCHAIN_FILE;
use crate::model::Role;
use crate::toolchain::Facts;

pub struct Tools<'a> {
    cmake: &'a Path,
    generator: &'static str,
    /// Ninja or Make.
    runner: PathBuf,
}

impl<'a> Tools<'a> {
    /// `None` if there is nothing to run a build with.
    pub fn find(cmake: &'a Path, facts: &Facts) -> Option<Self> {
        let ninja = Role::Ninja.tool();
        let (generator, runner) = match facts.tool(ninja).or_else(|| process::find(ninja)) {
            Some(ninja) => ("Ninja", ninja),
            None if facts.host.is_windows() => return None,
            None => ("Unix Makefiles", process::find("make")?),
        };
        Some(Self {
            cmake,
            generator,
            runner,
        })
    }

    /// With no build type, as the kit's presets have it. The sources are in `folder`.
    pub fn configure(&self, trials: &[Trial], folder: &Path, kit_folder: &Path) -> Result<()> {
        fs_err::write(folder.join("CMakeLists.txt"), lists(trials))?;
        let toolchain = std::path::absolute(kit_folder.join(TOOLCHAIN_FILE))?;
        trial::run(
            Command::new(self.cmake)
                .args(["-S", ".", "-B", "build", "-G", self.generator])
                .arg(format!("-DCMAKE_MAKE_PROGRAM={}", slashed(&self.runner)))
                .arg(format!("-DCMAKE_TOOLCHAIN_FILE={}", slashed(&toolchain)))
                .current_dir(folder),
        )
    }

    /// Returns the program.
    pub fn build(&self, trial: Trial, folder: &Path) -> Result<PathBuf> {
        trial::run(
            Command::new(self.cmake)
                .args(["--build", "build", "--target", target(trial)])
                .current_dir(folder),
        )?;
        Ok(folder.join("build").join(target(trial)))
    }
}

fn target(trial: Trial) -> &'static str {
    let source = trial.source();
    source.split_once('.').map_or(source, |(stem, _)| stem)
}

fn lists(trials: &[Trial]) -> String {
    let languages = if trials.contains(&Trial::Hip) {
        "CXX HIP"
    } else {
        "CXX"
    };
    let mut text = format!(
        "cmake_minimum_required(VERSION 3.25)
project(trial LANGUAGES {languages})
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_HIP_STANDARD 17)
"
    );
    for trial in trials {
        let name = target(*trial);
        text += &format!("add_executable({name} {})\n", trial.source());
        if *trial == Trial::Protobuf {
            // The source includes the generated code, which saves a compile.
            text += &format!(
                "find_package(Protobuf REQUIRED)
protobuf_generate_cpp(generated header {PROTO_FILE})
set_property(SOURCE ${{generated}} PROPERTY HEADER_FILE_ONLY ON)
target_sources({name} PRIVATE ${{generated}} ${{header}})
target_include_directories({name} PRIVATE ${{CMAKE_BINARY_DIR}})
target_link_libraries({name} protobuf::libprotobuf)
"
            );
        }
    }
    text
}
