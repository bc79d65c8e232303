//! Describes one run through all of a recipe's steps.

use std::path::{Path, PathBuf};

use super::inputs::{Abi, BuildInputs, Compiler};
use crate::model::{BuildType, Platform, RelPath};
use crate::toolchain::DEBUG_FOLDER;

/// This is a number of bytes. Windows has no room to spare in its paths.
const ROOM_FOR_A_PREFIX: usize = 200;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Pass {
    /// This pass builds the package's programs, where the target is the host.
    Tools,
    /// This pass does the same in a kit with `sanitizers` or `flags`, which those programs do not get.
    PlainTools,
    /// This pass does the same in a cross build, with the machine's compiler.
    BuildMachineTools,
    /// This pass makes the top of the prefix, which is Release unless only Debug is built.
    Main,
    /// This pass makes the prefix's folder for Debug, where both types are built.
    Debug,
    /// This pass builds a library of headers for another GPU, only to see whether its files change.
    OtherGpu,
}

impl Pass {
    pub fn makes_tools(self) -> bool {
        matches!(
            self,
            Self::Tools | Self::PlainTools | Self::BuildMachineTools
        )
    }

    pub fn build_type(self, inputs: &BuildInputs) -> BuildType {
        match self {
            Self::Tools | Self::PlainTools | Self::BuildMachineTools => BuildType::Release,
            Self::Main => inputs.only_build_type.unwrap_or(BuildType::Release),
            Self::Debug | Self::OtherGpu => inputs.only_build_type.unwrap_or(BuildType::Debug),
        }
    }

    /// Returns the name for the progress display.
    pub fn name(self, inputs: &BuildInputs) -> String {
        if self.makes_tools() {
            "tools".into()
        } else {
            self.build_type(inputs).to_string()
        }
    }

    pub fn target(self, abi: &Abi) -> Platform {
        if self == Self::BuildMachineTools {
            abi.host
        } else {
            abi.target
        }
    }

    pub fn compiler(self, abi: &Abi) -> &Compiler {
        match &abi.build_machine_compiler {
            Some(compiler) if self == Self::BuildMachineTools => compiler,
            _ => &abi.compiler,
        }
    }

    /// Returns the folder of the prefix that gets its files.
    pub fn part(self) -> RelPath {
        RelPath::known(if self == Self::Debug {
            DEBUG_FOLDER
        } else {
            ""
        })
    }

    /// Each pass works on its own copy of the sources, since many builds write there. The names are short for the sake of
    /// Windows. Native tools share the main folder, so that nothing is compiled twice.
    pub fn workspace(self, scratch: &Path) -> PathBuf {
        scratch.join(match self {
            Self::PlainTools | Self::BuildMachineTools => ".H",
            Self::Debug => ".D",
            Self::OtherGpu => ".G",
            Self::Tools | Self::Main => ".R",
        })
    }

    pub fn build_folder(self, scratch: &Path, step: usize) -> PathBuf {
        self.workspace(scratch).join(format!(".{step}"))
    }

    /// A program that has this path compiled in can later be given any other that is not longer.
    pub fn install_folder(self, scratch: &Path) -> PathBuf {
        let name = if self.makes_tools() { ".tools" } else { ".out" };
        let workspace = self.workspace(scratch);
        let length = if cfg!(windows) { 0 } else { ROOM_FOR_A_PREFIX };
        let padding = length.saturating_sub(workspace.join(name).as_os_str().len());
        workspace.join(format!("{name}{}", "_".repeat(padding)))
    }
}
