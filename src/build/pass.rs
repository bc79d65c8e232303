//! Describes one run through all of a recipe's steps.

use std::path::{Path, PathBuf};

use super::inputs::{Abi, Compiler};
use crate::model::Platform;

/// This is a number of bytes. Windows has no room to spare in its paths.
const ROOM_FOR_A_PREFIX: usize = 200;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Pass {
    /// This pass builds the package's programs, where the target is the host.
    Tools,
    /// This pass does the same in a cross build, and so goes without the kit's toolchain file.
    BuildMachineTools,
    Debug,
    Release,
}

impl Pass {
    pub fn makes_tools(self) -> bool {
        matches!(self, Self::Tools | Self::BuildMachineTools)
    }

    pub fn configuration(self) -> &'static str {
        if self == Self::Debug {
            "Debug"
        } else {
            "Release"
        }
    }

    /// Returns the name for the progress display.
    pub fn name(self) -> &'static str {
        if self.makes_tools() {
            "tools"
        } else {
            self.configuration()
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

    /// The names are short for the sake of Windows. Native tools share the Release folder, so nothing is compiled twice.
    pub fn build_folder(self, scratch: &Path, step: usize) -> PathBuf {
        let letter = match self {
            Self::BuildMachineTools => 'H',
            Self::Debug => 'D',
            Self::Tools | Self::Release => 'R',
        };
        scratch.join(format!(".{letter}{step}"))
    }

    /// A program that has this path compiled in can later be given any other that is not longer.
    pub fn install_folder(self, scratch: &Path) -> PathBuf {
        let name = if self.makes_tools() { ".tools" } else { ".out" };
        let length = if cfg!(windows) { 0 } else { ROOM_FOR_A_PREFIX };
        let padding = length.saturating_sub(scratch.join(name).as_os_str().len());
        scratch.join(format!("{name}{}", "_".repeat(padding)))
    }
}
