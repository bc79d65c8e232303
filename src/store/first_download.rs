//! Records the digests of archives for which no vendor states one. A record says what an address served when it was last
//! downloaded, which need not be what it serves now.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{SCHEMA, Store};
use crate::error::Result;
use crate::model::Digest;
use crate::toml_file::TomlFile;

#[derive(Deserialize, Serialize)]
pub struct FirstDownload {
    schema: u32,
    url: String,
    pub sha256: Digest,
    pub size: u64,
    /// This is what the server called that version of the file, if anything.
    pub version: Option<String>,
}

impl Store {
    pub fn first_download_record(&self, url: &str) -> PathBuf {
        let name = format!("{}.toml", Digest::sha256(url));
        self.root.join("first-downloads").join(name)
    }

    pub fn first_download(&self, url: &str) -> Result<Option<FirstDownload>> {
        let Some(file) = TomlFile::read(&self.first_download_record(url))? else {
            return Ok(None);
        };
        file.parse(SCHEMA)
            .map(Some)
            .map_err(|error| error.hint("delete that file, and the archive is hashed again"))
    }

    pub fn record_first_download(
        &self,
        url: &str,
        sha256: Digest,
        size: u64,
        version: Option<String>,
    ) -> Result<()> {
        let record = FirstDownload {
            schema: SCHEMA,
            url: url.to_owned(),
            sha256,
            size,
            version,
        };
        self.write_toml_record(&self.first_download_record(url), &record)
    }
}
