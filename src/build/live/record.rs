//! Reads and writes the files in which a kept workspace says what it holds.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Result, if_found};
use crate::host::pending;
use crate::model::check_schema;

const SCHEMA: u32 = 1;

#[derive(Deserialize, Serialize)]
struct Versioned<T> {
    schema: u32,
    content: T,
}

/// A file that is missing or broken gives `None`, and the work that it described is then done again.
pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let bytes = if_found(fs_err::read(path))?.unwrap_or_default();
    if let Ok(Versioned {
        schema: SCHEMA,
        content,
    }) = serde_json::from_slice(&bytes)
    {
        return Ok(Some(content));
    }
    let value: serde_json::Value = serde_json::from_slice(&bytes).unwrap_or_default();
    check_schema(
        path,
        value["schema"].as_u64().unwrap_or(SCHEMA.into()),
        SCHEMA,
    )?;
    Ok(None)
}

pub fn write(path: &Path, content: &impl Serialize) -> Result<()> {
    let schema = SCHEMA;
    let bytes = serde_json::to_vec(&Versioned { schema, content });
    pending::replace(path, &bytes.map_err(std::io::Error::from)?)
}
