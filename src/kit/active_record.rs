//! Notes in a variable what an activation has added to the environment, so that the next one can take it out again.

use std::collections::BTreeSet;
use std::ffi::OsStr;

use crate::error::{Error, Result, join_with};
use crate::host;
use crate::model::Digest;

pub const VARIABLE: &str = "KITPIN_ACTIVE";
const SCHEMA: u32 = 1;

/// Holds a short hash for each variable with its value, and for each folder with its search path. Hashes need no
/// quoting in any shell, and a value that the user has changed since no longer matches.
#[derive(Default)]
pub struct ActiveRecord(BTreeSet<String>);

impl ActiveRecord {
    /// It is empty where no kit is active.
    pub fn of_this_process() -> Result<Self> {
        let text = host::var(VARIABLE).unwrap_or_default();
        let mut words = text.split('-');
        match words.next().and_then(|word| word.parse().ok()) {
            Some(SCHEMA) => Ok(Self(words.map(str::to_owned).collect())),
            Some(newer) if newer > SCHEMA => {
                Err(Error::new(format!("a newer kitpin has set `{VARIABLE}`"))
                    .hint("upgrade this kitpin, or open a shell in which no kit is active"))
            }
            _ => Ok(Self::default()),
        }
    }

    pub fn has(&self, name: &str, value: impl AsRef<OsStr>) -> bool {
        self.0.contains(&hash(name, value.as_ref()))
    }

    pub fn add(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.0.insert(hash(name, value.as_ref()));
    }

    pub fn text(&self) -> String {
        format!("{SCHEMA}-{}", join_with(&self.0, "-"))
    }
}

fn hash(name: &str, value: &OsStr) -> String {
    Digest::of(&(name, value.to_string_lossy())).short(10)
}
