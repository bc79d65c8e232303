//! The machine's own C and C++ compilers, for source builds that the kit has no compiler for.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::host::{self, msvc, process};
use crate::model::{Platform, Role, is_default};

/// It is not pinned, so it counts by path and version.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(from = "Stored", into = "Stored")]
pub enum SystemCompiler {
    /// The toolset's version is part of the path.
    VisualStudio { cl: PathBuf },
    Pair {
        c: PathBuf,
        cxx: PathBuf,
        /// Of `cxx`.
        version: String,
        /// Empty in what the first builder stored.
        c_version: String,
        /// What follows each program in `CC` and `CXX`.
        arguments: [Vec<String>; 2],
    },
}

impl SystemCompiler {
    pub fn find(host: Platform) -> Result<Self> {
        if let Some(cl) = msvc::compiler() {
            return Ok(Self::VisualStudio { cl });
        }
        let (c, c_arguments) = find_command("CC", "cc", host)?;
        let (cxx, cxx_arguments) = find_command("CXX", "c++", host)?;
        Ok(Self::Pair {
            version: stated_version(&cxx, &cxx_arguments)?,
            c_version: stated_version(&c, &c_arguments)?,
            c,
            cxx,
            arguments: [c_arguments, cxx_arguments],
        })
    }
}

fn stated_version(compiler: &Path, arguments: &[String]) -> Result<String> {
    let stated = process::output(Command::new(compiler).args(arguments).arg("--version"))?;
    Ok(stated.lines().next().unwrap_or_default().to_owned())
}

/// As CMake reads the variable: a program, or else a program and its first arguments.
fn find_command(variable: &str, usual: &str, host: Platform) -> Result<(PathBuf, Vec<String>)> {
    let text = host::var(variable).unwrap_or_else(|| usual.into());
    let words =
        shlex::split(&text).filter(|words| words.len() > 1 && process::find(&text).is_none());
    let mut words = words.unwrap_or(vec![text]);
    let program = find_program(&words.remove(0), host)?;
    if program.to_str().is_none() {
        return Err(
            Error::new(format!("cannot build with `{}`", program.display()))
                .cause("its path is not valid Unicode")
                .hint(format!("name another in `{variable}`")),
        );
    }
    Ok((program, words))
}

fn find_program(name: &str, host: Platform) -> Result<PathBuf> {
    process::find(name).ok_or_else(|| {
        let hint = if host.is_windows() {
            format!(
                "add the `{}` package, or install Visual Studio's Build Tools",
                Role::WindowsCompiler.usual_package()
            )
        } else {
            "install them, or name them in `CC` and `CXX`".into()
        };
        Error::new("a source build needs this machine's C and C++ compilers")
            .cause(format!("`{name}` is not on `PATH`"))
            .hint(hint)
    })
}

/// The form in `local.toml`, where Visual Studio is one program without a version.
#[derive(Deserialize, Serialize)]
struct Stored {
    c: PathBuf,
    cxx: PathBuf,
    version: String,
    #[serde(
        default,
        rename = "c-version",
        skip_serializing_if = "String::is_empty"
    )]
    c_version: String,
    #[serde(default, skip_serializing_if = "is_default")]
    arguments: [Vec<String>; 2],
}

impl From<Stored> for SystemCompiler {
    fn from(
        Stored {
            c,
            cxx,
            version,
            c_version,
            arguments,
        }: Stored,
    ) -> Self {
        if c == cxx && version.is_empty() {
            Self::VisualStudio { cl: c }
        } else {
            Self::Pair {
                c,
                cxx,
                version,
                c_version,
                arguments,
            }
        }
    }
}

impl From<SystemCompiler> for Stored {
    fn from(compiler: SystemCompiler) -> Self {
        match compiler {
            SystemCompiler::VisualStudio { cl } => Self {
                c: cl.clone(),
                cxx: cl,
                version: String::new(),
                c_version: String::new(),
                arguments: Default::default(),
            },
            SystemCompiler::Pair {
                c,
                cxx,
                version,
                c_version,
                arguments,
            } => Self {
                c,
                cxx,
                version,
                c_version,
                arguments,
            },
        }
    }
}
