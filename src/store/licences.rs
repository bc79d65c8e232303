//! Records the licences that the user has accepted, in one file for each name.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{SCHEMA, Store};
use crate::error::Result;
use crate::model::Name;
use crate::toml_file::TomlFile;

#[derive(Deserialize, Serialize)]
pub struct Accepted {
    schema: u32,
    accepted: Name,
    /// These are the addresses of the terms. A record of the first release has none.
    pub addresses: Option<BTreeSet<String>>,
}

impl Store {
    fn licence_record(&self, name: &Name) -> PathBuf {
        self.root.join("licenses").join(&**name)
    }

    pub fn accepted(&self, name: &Name) -> Result<Option<Accepted>> {
        let Some(file) = TomlFile::read(&self.licence_record(name))? else {
            return Ok(None);
        };
        let record = file.parse(SCHEMA);
        record
            .map(Some)
            .map_err(|error| error.hint("or delete that file, and accept the licence again"))
    }

    pub fn accept(&self, name: &Name, addresses: BTreeSet<String>) -> Result<()> {
        let record = Accepted {
            schema: SCHEMA,
            accepted: name.clone(),
            addresses: Some(addresses),
        };
        self.write_toml_record(&self.licence_record(name), &record)
    }
}
