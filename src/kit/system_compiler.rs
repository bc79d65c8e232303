//! The machine's own C and C++ compilers, for source builds that the kit has no compiler for.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::host::{self, msvc, process};
use crate::model::{Platform, Role};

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
    },
}

impl SystemCompiler {
    pub fn find(host: Platform) -> Result<Self> {
        if let Some(cl) = msvc::compiler() {
            return Ok(Self::VisualStudio { cl });
        }
        let (c, cxx) = (
            find_program("CC", "cc", host)?,
            find_program("CXX", "c++", host)?,
        );
        Ok(Self::Pair {
            version: stated_version(&cxx)?,
            c_version: stated_version(&c)?,
            c,
            cxx,
        })
    }

    /// As the first builder knew it.
    pub fn without_c_version(mut self) -> Self {
        if let Self::Pair { c_version, .. } = &mut self {
            c_version.clear();
        }
        self
    }
}

fn stated_version(compiler: &Path) -> Result<String> {
    let stated = process::output(Command::new(compiler).arg("--version"))?;
    Ok(stated.lines().next().unwrap_or_default().to_owned())
}

fn find_program(variable: &str, usual: &str, host: Platform) -> Result<PathBuf> {
    let name = host::var(variable).unwrap_or_else(|| usual.into());
    process::find(&name).ok_or_else(|| {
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
}

impl From<Stored> for SystemCompiler {
    fn from(
        Stored {
            c,
            cxx,
            version,
            c_version,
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
            },
            SystemCompiler::Pair {
                c,
                cxx,
                version,
                c_version,
            } => Self {
                c,
                cxx,
                version,
                c_version,
            },
        }
    }
}
