//! Finds the machine's own C and C++ compilers, for source builds that the kit has no compiler for.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::active_record::ActiveRecord;
use crate::error::{Error, Result};
use crate::host::{self, msvc, process};
use crate::model::{Platform, Role, is_default};
use crate::toolchain::CCACHE;

/// It is not pinned, so it counts by path and version.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct SystemCompiler {
    pub c: PathBuf,
    pub cxx: PathBuf,
    /// This is the version of `cxx`. Visual Studio has none here, because its toolset's version is part of the path.
    version: String,
    /// This is empty in what the first builder stored.
    #[serde(default, rename = "c-version", skip_serializing_if = "is_default")]
    c_version: String,
    /// These words follow each program in `CC` and `CXX`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub arguments: [Vec<String>; 2],
}

impl SystemCompiler {
    pub fn find(host: Platform) -> Result<Self> {
        if let Some(cl) = msvc::compiler() {
            return Ok(Self {
                c: cl.clone(),
                cxx: cl,
                ..Self::default()
            });
        }
        let (c, c_arguments) = find_command("CC", "cc", host)?;
        let (cxx, cxx_arguments) = find_command("CXX", "c++", host)?;
        Ok(Self {
            version: stated_version(&cxx, &cxx_arguments)?,
            c_version: stated_version(&c, &c_arguments)?,
            c,
            cxx,
            arguments: [c_arguments, cxx_arguments],
        })
    }

    pub fn is_visual_studio(&self) -> bool {
        self.c == self.cxx && self.version.is_empty()
    }
}

fn stated_version(compiler: &Path, arguments: &[String]) -> Result<String> {
    let stated = process::output(Command::new(compiler).args(arguments).arg("--version"))?;
    Ok(stated.lines().next().unwrap_or_default().to_owned())
}

/// Reads the variable as CMake does: as a program, or else as a program and its first arguments.
fn find_command(variable: &str, usual: &str, host: Platform) -> Result<(PathBuf, Vec<String>)> {
    // A compiler that an active kit has exported is that kit's, and may be about to go.
    let active = ActiveRecord::of_this_process()?;
    let text = host::var(variable).filter(|text| !active.has(variable, text));
    let text = text.unwrap_or_else(|| usual.into());
    let words =
        shlex::split(&text).filter(|words| words.len() > 1 && process::find(&text).is_none());
    let mut words = words.unwrap_or(vec![text]);
    // A source build uses no compiler cache.
    if words.len() > 1 && host::files::name_of(words[0].as_ref()).contains(CCACHE) {
        words.remove(0);
    }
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
