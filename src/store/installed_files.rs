//! Finds the files that `cmake --install` has put on a machine, which keep the prefixes that they need from `gc`.
//!
//! `toolchains/record-install-script.cmake` writes one record for each directory that it installs, without kitpin.
//! A record has lines of a key and a value: `schema`, `machine`, then each `prefix` of the kit and each `file`.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::ownership::is_prefix_name;
use super::{Header, Store};
use crate::error::{Result, if_found};
use crate::host::{self, files};
use crate::model::check_schema;
use crate::report::check_interrupt;

const SCHEMA: u32 = 1;
const EXTENSION: &str = "installed";

/// Gives those parts of a file in which it names the paths that it uses.
pub type PathsIn = fn(&Path) -> io::Result<String>;

#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub struct InstalledFile {
    pub machine: String,
    pub file: PathBuf,
}

#[derive(Default)]
pub(super) struct InstalledFiles {
    /// This lists the files that need each prefix, by the prefix's folder name.
    pub dependents: BTreeMap<String, BTreeSet<InstalledFile>>,
    /// No file of these records needs any prefix.
    pub dead_records: Vec<PathBuf>,
}

impl Store {
    /// The files of the `gone` machines count as gone.
    pub(super) fn installed_files(
        &self,
        gone: &[String],
        paths_in: PathsIn,
    ) -> Result<InstalledFiles> {
        let mut found = InstalledFiles::default();
        for path in files::children(&self.root.join("roots"))? {
            if path
                .extension()
                .is_none_or(|extension| extension != EXTENSION)
            {
                continue;
            }
            let record = Record::read(&path)?;
            let is_here = record.machine == host::machine_name();
            let is_gone = !is_here && gone.contains(&record.machine);
            let mut is_alive = false;
            for file in record.files.iter().filter(|_| !is_gone) {
                check_interrupt()?;
                let named = match is_here.then(|| if_found(paths_in(file))) {
                    Some(Ok(text)) => prefixes_named_in(&text.unwrap_or_default()),
                    // A file that cannot be looked at may need any of its kit's.
                    _ => record.prefixes.clone(),
                };
                for prefix in self.with_their_needs(named) {
                    is_alive = true;
                    let (machine, file) = (record.machine.clone(), file.clone());
                    found
                        .dependents
                        .entry(prefix)
                        .or_default()
                        .insert(InstalledFile { machine, file });
                }
            }
            if !is_alive {
                found.dead_records.push(path);
            }
        }
        Ok(found)
    }

    /// A library that was built from source finds its own needs by relative paths.
    fn with_their_needs(&self, mut prefixes: BTreeSet<String>) -> BTreeSet<String> {
        for name in prefixes.clone() {
            if let Ok(Some(header)) = Header::read(&self.root.join("prefixes").join(name)) {
                prefixes.extend(header.build.needs);
            }
        }
        prefixes
    }
}

fn prefixes_named_in(text: &str) -> BTreeSet<String> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "-_.+".contains(c);
    let names = text
        .split("/prefixes/")
        .skip(1)
        .filter_map(|rest| rest.split(|c| !is_in_name(c)).next());
    names
        .filter(|name| is_prefix_name(name))
        .map(str::to_owned)
        .collect()
}

#[derive(Default)]
struct Record {
    machine: String,
    prefixes: BTreeSet<String>,
    files: Vec<PathBuf>,
}

impl Record {
    fn read(path: &Path) -> Result<Self> {
        let (mut record, mut schema) = (Self::default(), 0);
        for line in String::from_utf8_lossy(&fs_err::read(path)?).lines() {
            match line.split_once(' ') {
                Some(("schema", number)) => schema = number.parse().unwrap_or(0),
                Some(("machine", name)) => record.machine = name.to_owned(),
                Some(("prefix", name)) => record.prefixes.extend([name.to_owned()]),
                Some(("file", file)) => record.files.push(file.into()),
                _ => {}
            }
        }
        check_schema(path, schema, SCHEMA)?;
        Ok(record)
    }
}
