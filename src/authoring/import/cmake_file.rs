//! Makes a library's `cmakelists` from what `-X` names. That must be one file which stands on its own, so what cget's
//! version takes from elsewhere is put in its place.

use std::path::{Path, PathBuf};

use super::place::Place;
use super::recipes::Recipes;
use crate::error::{Error, Result};
use crate::toml_file::read_text;

/// These do the jobs of cget's files of the same names.
const BUILT_IN: [(&str, &str); 4] = [
    ("binary", include_str!("../../../data/import/binary.cmake")),
    ("boost", include_str!("../../../data/import/boost.cmake")),
    ("header", include_str!("../../../data/import/header.cmake")),
    ("subdir", include_str!("../../../data/import/subdir.cmake")),
];

pub struct CmakeFile {
    pub text: String,
    /// This file of the machine has the same text, so a project that holds it needs no copy.
    pub original: Option<PathBuf>,
}

pub enum Translation {
    File {
        file: CmakeFile,
        remarks: Vec<String>,
    },
    /// The file includes this one of cget's, which starts another build system.
    LeadsTo(String),
}

impl CmakeFile {
    pub fn built_in(name: &str) -> Option<Self> {
        let (_, text) = BUILT_IN.iter().find(|(own, _)| *own == name)?;
        Some(Self {
            text: text.replace("\r\n", "\n"),
            original: None,
        })
    }
}

pub fn translate(path: &Path, place: &Place, recipes: &Recipes) -> Result<Translation> {
    let shown = place.shown(&path.to_string_lossy());
    let Some(original) = read_text(path)?.map(|text| text.replace("\r\n", "\n")) else {
        return Err(Error::new(format!("there is no file `{shown}`")));
    };
    let mut text = String::new();
    for line in original.split_inclusive('\n') {
        let replacement = if let Some(name) = included_file_of_cget(line) {
            match CmakeFile::built_in(&name) {
                Some(file) => Some(file.text),
                None => return Ok(Translation::LeadsTo(name)),
            }
        } else if let Some(name) = first_argument(line, "find_package") {
            recipes.cmake_package(&name)?
        } else {
            None
        };
        match replacement {
            Some(other) => {
                let (command, other) = (line.trim(), other.replace("\r\n", "\n"));
                text += &format!(
                    "# This part stands for: {command}\n{}\n# That part ends here.\n",
                    other.trim()
                );
            }
            None => text += line,
        }
    }

    let mut remarks = Vec::new();
    if text.contains("CGET_PREFIX") {
        remarks.push(format!(
            "`{shown}` uses `CGET_PREFIX`, which becomes the library's own prefix; each package that it needs has another, where `find_package` and `find_path` look"
        ));
    }
    text = text
        .replace(
            "CGET_CMAKE_ORIGINAL_SOURCE_FILE",
            "KITPIN_ORIGINAL_CMAKELISTS",
        )
        .replace("CGET_PREFIX", "CMAKE_INSTALL_PREFIX");
    if code_lines(&text).any(|line| line.contains("CGET_CMAKE_DIR")) {
        remarks.push(format!(
            "`{shown}` uses `CGET_CMAKE_DIR`, which kitpin does not set; correct its copy in the project"
        ));
    }
    if !states_cmake_version(&text) {
        text.insert_str(0, "cmake_minimum_required(VERSION 3.5)\n");
    }

    let is_usable = text == original && matches!(place, Place::Machine);
    if !is_usable {
        let source = match place {
            Place::Machine => crate::host::files::name_of(path),
            Place::Download(_) => shown.replace('\\', "/"),
        };
        text.insert_str(
            0,
            &format!("# `kitpin import` made this file from {source}.\n"),
        );
    }
    let original = is_usable.then(|| path.to_owned());
    Ok(Translation::File {
        file: CmakeFile { text, original },
        remarks,
    })
}

/// CMake 4 refuses a project whose top file does not.
pub fn states_cmake_version(text: &str) -> bool {
    code_lines(text).any(|line| line.to_lowercase().starts_with("cmake_minimum_required"))
}

fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .map(str::trim)
        .filter(|line| !line.starts_with('#'))
}

/// Returns `NAME` for the line `include(${CGET_CMAKE_DIR}/NAME.cmake)`.
fn included_file_of_cget(line: &str) -> Option<String> {
    let file = first_argument(line, "include")?;
    let name = file
        .strip_prefix("${cget_cmake_dir}/")?
        .strip_suffix(".cmake")?;
    Some(name.to_owned())
}

/// Returns the first argument in lower case, if the line is one whole call of the command.
fn first_argument(line: &str, command: &str) -> Option<String> {
    let code = line.split('#').next()?.trim().to_lowercase();
    let arguments = code.strip_prefix(command)?.trim_start().strip_prefix('(')?;
    let first = arguments.strip_suffix(')')?.split_whitespace().next()?;
    Some(first.trim_matches('"').to_owned())
}
