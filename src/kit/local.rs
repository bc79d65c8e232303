//! What a kit takes from this machine. It is kept in the kit's folder, never in the lock.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::{Kit, Output, external};
use crate::error::{Error, Result};
use crate::host::msvc::{self, Sysroot};
use crate::host::{self, files, process};
use crate::model::{HostCompiler, Name, Recipe, Settings, Stage, package};
use crate::plan::Plan;
use crate::toml_file::TomlFile;

const FILE: &str = "local.toml";
const SCHEMA: u32 = 1;

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub struct Local {
    schema: u32,
    /// `--winsysroot`
    pub winsysroot: Option<PathBuf>,
    /// From that folder or from Visual Studio.
    pub sysroot: Option<Sysroot>,
    pub rocm: Option<external::Rocm>,
    /// Known only if a source build needs it.
    pub compiler: Option<SystemCompiler>,
    /// What the toolchain file beside this was written for.
    settings: Settings,
    pub prefixes: BTreeMap<Name, PathBuf>,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct SystemCompiler {
    pub c: PathBuf,
    pub cxx: PathBuf,
    pub version: String,
}

/// Folders given on the command line.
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
        let winsysroot = given
            .winsysroot
            .as_deref()
            .map(files::real_path)
            .transpose()?
            .or(self.winsysroot.clone());
        let unused = |flag: &str, why: &str, hint: &str| {
            Err(Error::new(format!("`{flag}` does not fit this kit"))
                .cause(why)
                .hint(hint))
        };
        let sysroot = match (
            plan.target().is_windows(),
            plan.has(package::MSVC),
            &given.winsysroot,
        ) {
            (false, _, Some(_)) => {
                return unused(
                    "--winsysroot",
                    "it does not build for Windows",
                    "add `--target x86_64-pc-windows-msvc`",
                );
            }
            (_, true, Some(_)) => {
                return unused(
                    "--winsysroot",
                    "its `msvc` package is a sysroot already",
                    "run `kitpin remove msvc` first",
                );
            }
            (true, false, _) => choose_sysroot(plan, winsysroot.as_deref())?,
            _ => None,
        };
        let rocm_path = given
            .rocm_path
            .as_ref()
            .or(self.rocm.as_ref().map(|rocm| &rocm.path));
        let rocm = plan
            .external_rocm()
            .map(|request| external::Rocm::for_plan(plan, request, rocm_path))
            .transpose()?;
        let compiler = plan
            .recipes
            .iter()
            .any(|recipe| needs_system_compiler(plan, recipe))
            .then(|| SystemCompiler::find(plan))
            .transpose()?;
        Ok(Self {
            winsysroot,
            sysroot,
            rocm,
            compiler,
            ..self.clone()
        })
    }

    /// This, as it is recorded once `kit` is written.
    pub fn written_for(&self, kit: &Kit) -> Self {
        let prefixes = kit
            .members
            .iter()
            .filter(|member| kit.plan.has(&member.recipe.name));
        let prefixes = prefixes
            .map(|member| (member.recipe.name.clone(), member.path.clone()))
            .collect();
        Self {
            schema: SCHEMA,
            settings: Settings {
                hosts: None,
                ..kit.plan.settings.clone()
            },
            prefixes,
            ..self.clone()
        }
    }

    pub fn output(&self, folder: &Path) -> Result<Output> {
        let text = toml::to_string(self).map_err(|error| {
            Error::new("cannot record a path")
                .cause(error)
                .hint("use paths that are valid Unicode")
        })?;
        Ok((
            folder.join(FILE),
            Some(format!(
                "# Written by kitpin: what this kit takes from this machine.\n{text}"
            )),
        ))
    }

    /// Fails if the kit cannot compile for Windows for lack of Microsoft's headers.
    pub fn check_sysroot(&self, plan: &Plan) -> Result<()> {
        let compiles = plan.has(package::CLANG_CL) || plan.has(package::ROCM);
        if !plan.target().is_windows()
            || !compiles
            || plan.has(package::MSVC)
            || self.sysroot.is_some()
        {
            return Ok(());
        }
        let error = Error::new("building for Windows needs Microsoft's headers and libraries")
            .hint("add the `msvc` package, with `--accept-license msvc`")
            .hint("or name a folder that has them, with `--winsysroot DIR`");
        Err(if plan.host.is_windows() {
            error
                .cause("found no Visual Studio with C++ tools")
                .hint("or install Visual Studio's Build Tools")
        } else {
            error
        })
    }
}

/// The newest toolset that the kit's compilers work with.
fn choose_sysroot(plan: &Plan, folder: Option<&Path>) -> Result<Option<Sysroot>> {
    let found = folder.map_or_else(|| Ok(Sysroot::installed()), Sysroot::in_folder)?;
    let check = |one: &Sysroot| {
        plan.check_rules(
            package::MSVC,
            &one.toolset,
            &format!("MSVC {} in `{}`", one.toolset, one.vc_tools.display()),
        )
    };
    match (found.iter().find(|one| check(one).is_ok()), found.first()) {
        (None, Some(newest)) => check(newest).map(|()| None),
        (fitting, _) => Ok(fitting.cloned()),
    }
}

fn needs_system_compiler(plan: &Plan, recipe: &Recipe) -> bool {
    let from_kit =
        plan.has(package::ROCM) || plan.has(package::CLANG_CL) && plan.target().is_windows();
    let for_library = !from_kit || plan.settings.host_compiler == Some(HostCompiler::System);
    recipe.is_source_build()
        && (for_library || builds_own_tools(recipe) && plan.target() != plan.host)
}

/// Whether a source build has to make the package's programs, because no archive has them for this host.
pub fn builds_own_tools(recipe: &Recipe) -> bool {
    recipe
        .build
        .iter()
        .any(|step| !step.tool_options.is_empty())
        && recipe
            .artifact
            .iter()
            .all(|artifact| artifact.stage != Stage::Tool)
}

impl SystemCompiler {
    fn find(plan: &Plan) -> Result<Self> {
        if let Some((compiler, _)) = msvc::compiler(&plan.host.arch.to_string()) {
            // The toolset's version is part of its path.
            return Ok(Self {
                c: compiler.clone(),
                cxx: compiler,
                version: String::new(),
            });
        }
        let find = |variable, usual: &str| {
            let name = host::var(variable).unwrap_or_else(|| usual.into());
            process::find(&name).ok_or_else(|| {
                Error::new("a source build needs this machine's C and C++ compilers")
                    .cause(format!("`{name}` is not on `PATH`"))
                    .hint(if plan.host.is_windows() {
                        "add the `clang-cl` package, or install Visual Studio's Build Tools"
                    } else {
                        "install them, or name them in `CC` and `CXX`"
                    })
            })
        };
        let (c, cxx) = (find("CC", "cc")?, find("CXX", "c++")?);
        let version = process::output(Command::new(&cxx).arg("--version"))?
            .lines()
            .next()
            .unwrap_or_default()
            .to_owned();
        Ok(Self { c, cxx, version })
    }
}
