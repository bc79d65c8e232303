//! Defines what comes of a list's lines, and the report of a whole import.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use super::cmake_file::CmakeFile;
use super::requirements::Line;
use crate::error::Error;
use crate::model::{Name, Request};
use crate::secret::masked;

#[derive(Default, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Imported {
    pub added: Vec<Name>,
    /// The project had these as they are.
    pub present: Vec<Name>,
    pub left_out: Vec<LeftOut>,
    pub unread: Vec<Unread>,
    /// These are the project's new CMake files, with their text.
    #[serde(serialize_with = "only_names")]
    pub files: BTreeMap<String, String>,
}

/// A line, or a part of one, that is not carried over.
#[derive(Clone, Serialize)]
pub struct LeftOut {
    /// For a file in a download, this starts with the download's address.
    pub file: PathBuf,
    pub line: usize,
    pub text: String,
    /// Whether the rest of the line has been carried over.
    pub partly: bool,
    pub reason: String,
}

/// A package whose sources could not be read, so that its own requirements or recipes are not known.
#[derive(Serialize)]
pub struct Unread {
    pub name: Name,
    pub reason: String,
}

pub(super) enum Outcome {
    Package(Box<Entry>),
    LeftOut(LeftOut),
    Unread(Unread),
}

/// This is a line that is ready for `[packages]`, except for its place in the order.
pub(super) struct Entry {
    pub line: Quote,
    pub name: Name,
    pub request: Request,
    pub cmake_file: Option<CmakeFile>,
    /// These say why parts of the line are left out.
    pub remarks: Vec<String>,
}

/// Holds a line as a message shows it.
pub(super) struct Quote {
    file: PathBuf,
    number: usize,
    text: String,
}

impl Quote {
    pub fn of(line: &Line) -> Self {
        Self {
            file: line.place.shown(&line.file.to_string_lossy()).into(),
            number: line.number,
            text: masked(&line.text),
        }
    }

    pub fn left_out(&self, reason: &str) -> LeftOut {
        LeftOut {
            file: self.file.clone(),
            line: self.number,
            text: self.text.clone(),
            partly: false,
            reason: masked(reason),
        }
    }

    pub fn partly_left_out(&self, reason: &str) -> LeftOut {
        LeftOut {
            partly: true,
            ..self.left_out(reason)
        }
    }
}

fn only_names<S: serde::Serializer>(
    files: &BTreeMap<String, String>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(files.keys())
}

pub(super) fn name_is_taken(name: &Name) -> Error {
    Error::new(format!("the project has another `{name}`"))
        .hint("to give this library another name, write `NAME,` in front of its line in the list")
}
