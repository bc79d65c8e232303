//! Describes the folder from which a library is built on this machine.

use std::path::PathBuf;

use super::request::kit_flag;
use crate::host::slashed_in;
use crate::model::{Name, Uses};

#[derive(Clone, Debug)]
pub struct LibraryFolder {
    /// This is a real path.
    pub path: PathBuf,
    /// This is the project's folder.
    pub project: PathBuf,
    /// `kitpin develop` has put this working copy in the place of the locked sources.
    pub is_developed: bool,
    /// A working copy needs these build tools, whatever the lock says. Those that the kit lacks come from the machine.
    pub tools: Uses,
}

impl LibraryFolder {
    /// Returns its path for messages, which counts from the project if it lies there.
    pub fn shown(&self) -> String {
        slashed_in(&self.project, &self.path)
    }

    /// Says how the user can do without the folder.
    pub fn way_out(&self, name: &Name, kit: &Name) -> String {
        let flag = kit_flag(kit);
        if self.is_developed {
            format!("`kitpin develop{flag} --end {name}` returns to the locked sources")
        } else {
            "its `path` is relative to the folder of `kitpin.toml`; a submodule needs `git submodule update --init`".into()
        }
    }
}
