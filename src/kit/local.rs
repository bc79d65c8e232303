//! Records what a kit takes from this machine. It is kept in the kit's folder, never in the lock.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::integration::external_rocm::Rocm;
use super::integration::msvc;
use super::machine_tool::{self, MachineTools};
use super::output::Output;
use super::system_compiler::SystemCompiler;
use crate::error::{Error, Result};
use crate::host::files;
use crate::host::msvc::Sysroot;
use crate::model::{Name, Settings};
use crate::plan::Plan;
use crate::toml_file::TomlFile;

const FILE: &str = "local.toml";
const SCHEMA: u32 = 1;

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub struct Local {
    schema: u32,
    /// This is the value of `--winsysroot`.
    pub winsysroot: Option<PathBuf>,
    /// This comes from that folder or from Visual Studio.
    pub sysroot: Option<Sysroot>,
    pub rocm: Option<Rocm>,
    /// This is known only if a source build needs it.
    pub compiler: Option<SystemCompiler>,
    /// Source builds use these, on a host for which the lock has no such packages.
    #[serde(skip_serializing_if = "MachineTools::is_empty")]
    pub tools: MachineTools,
    /// The kit's entry points, if it has any, start this copy of kitpin.
    pub proxy: Option<PathBuf>,
    /// The toolchain file beside this file was written for these settings.
    pub settings: Settings,
    pub prefixes: BTreeMap<Name, PathBuf>,
}

/// These folders were given on the command line.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub winsysroot: Option<PathBuf>,
    pub rocm_path: Option<PathBuf>,
}

impl Local {
    pub fn read(folder: &Path) -> Result<Self> {
        let Some(file) = TomlFile::read(&folder.join(FILE))? else {
            return Ok(Self::default());
        };
        file.parse(SCHEMA).map_err(|error| {
            error.hint(format!(
                "or delete `{}`; `kitpin install` writes it again",
                file.path.display()
            ))
        })
    }

    /// Looks at the machine again for all that the plan does not pin.
    pub fn probe(&self, plan: &Plan, given: &Overrides) -> Result<Self> {
        let mut found = Self {
            rocm: None,
            compiler: None,
            ..self.clone()
        };
        if let Some(folder) = &given.winsysroot {
            found.winsysroot = Some(files::real_path(folder)?);
            msvc::check_takes_folder(plan)?;
        }
        if let Some(request) = plan.external() {
            let remembered = self.rocm.as_ref().map(|rocm| &rocm.path);
            found.rocm = Some(Rocm::for_plan(
                plan,
                request,
                given.rocm_path.as_ref().or(remembered),
            )?);
        }
        let release = found.rocm.as_ref().map(|rocm| &rocm.version);
        found.sysroot = msvc::machine_sysroot(plan, release, found.winsysroot.as_deref())?;
        if plan.needs_system_compiler() {
            found.compiler = Some(SystemCompiler::find(plan.host)?);
        }
        found.tools = machine_tool::find_all(plan)?;
        Ok(found)
    }

    pub(super) fn output(mut self, folder: &Path) -> Result<Output> {
        self.schema = SCHEMA;
        let text = toml::to_string(&self).map_err(|error| {
            Error::new("cannot record a path")
                .cause(error)
                .hint("use paths that are valid Unicode")
        })?;
        let header = "# Written by kitpin: what this kit takes from this machine.\n";
        Ok(Output::Write(folder.join(FILE), format!("{header}{text}")))
    }
}
