//! Asks the machine's compiler where it keeps its own headers and libraries.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::error::Result;
use crate::host::{files, process};
use crate::kit::SystemCompiler;
use crate::model::host_flags::is_native_flag;

/// A folder of headers with one of these names in its path belongs to a compiler or its C++ library.
const OWN_NAMES: [&str; 3] = ["c++", "clang", "gcc"];

#[derive(Clone, Eq, Ord, PartialEq, PartialOrd)]
pub struct CompilerFolders {
    pub is_gcc: bool,
    /// This is `/`, unless the compiler has a sysroot of its own, as conda's has.
    pub root: PathBuf,
    /// These are real paths, as are those of `libraries`.
    pub headers: Vec<PathBuf>,
    /// The linker searches these, in this order. Most hold other libraries too.
    pub libraries: Vec<PathBuf>,
    /// `CC`, `CXX` or a wrapper gives the compiler this flag, which asks for code for this very processor.
    pub native_flag: Option<String>,
}

impl CompilerFolders {
    pub fn of(compiler: &SystemCompiler) -> Result<Self> {
        let [c, cxx] = [(&compiler.c, 0), (&compiler.cxx, 1)].map(|(program, index)| {
            move |words: &[&str]| {
                let mut command = Command::new(program);
                command
                    .args(&compiler.arguments[index])
                    .args(words)
                    .env("LC_ALL", "C");
                for name in [
                    "CPATH",
                    "C_INCLUDE_PATH",
                    "CPLUS_INCLUDE_PATH",
                    "LIBRARY_PATH",
                    "GCC_EXEC_PREFIX",
                ] {
                    command.env_remove(name);
                }
                process::output(
                    command
                        .envs(process::path_without_usual_compilers().map(|path| ("PATH", path))),
                )
            }
        });
        let searches = c(&["-E", "-v", "-x", "c", "/dev/null"])?
            + &cxx(&["-E", "-v", "-x", "c++", "/dev/null"])?;
        let is_own = |folder: &PathBuf| {
            folder
                .iter()
                .any(|part| OWN_NAMES.iter().any(|own| part == *own))
        };
        let listed = searches.lines().filter_map(|line| line.strip_prefix(' '));
        let mut headers = real_folders(listed.map(Path::new));
        headers.retain(is_own);
        let mut words = searches.split([' ', '\'', '\n']);

        let folders = cxx(&["-print-search-dirs"])?;
        let is_gcc = folders.starts_with("install: ");
        let libraries = folders
            .lines()
            .find_map(|line| line.strip_prefix("libraries: ="));
        let root = if is_gcc {
            cxx(&["-print-sysroot"])?
        } else {
            String::new()
        };
        Ok(Self {
            is_gcc,
            root: files::real_path(&Path::new("/").join(root.trim()))?,
            headers,
            libraries: real_folders(libraries.unwrap_or_default().split(':').map(Path::new)),
            native_flag: words.find(|word| is_native_flag(word)).map(str::to_owned),
        })
    }
}

fn real_folders<'a>(paths: impl Iterator<Item = &'a Path>) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for real in paths.filter_map(|path| dunce::canonicalize(path).ok()) {
        if real.is_dir() && !folders.contains(&real) {
            folders.push(real);
        }
    }
    folders
}
