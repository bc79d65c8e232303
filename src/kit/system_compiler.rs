//! The machine's own C and C++ compilers, for source builds that the kit has no compiler for.

use std::path::PathBuf;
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
        version: String,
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
        let stated = process::output(Command::new(&cxx).arg("--version"))?;
        let version = stated.lines().next().unwrap_or_default().to_owned();
        Ok(Self::Pair { c, cxx, version })
    }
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
}

impl From<Stored> for SystemCompiler {
    fn from(Stored { c, cxx, version }: Stored) -> Self {
        if c == cxx && version.is_empty() {
            Self::VisualStudio { cl: c }
        } else {
            Self::Pair { c, cxx, version }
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
            },
            SystemCompiler::Pair { c, cxx, version } => Self { c, cxx, version },
        }
    }
}
