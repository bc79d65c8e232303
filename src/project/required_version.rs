//! Checks `requires-kitpin` ahead of the rest of `kitpin.toml`, which may be written for a later kitpin than this one.

use std::path::Path;

use semver::{Comparator, Op};

use super::{FILE, Project};
use crate::error::{Error, Kind, Result};
use crate::model::{Version, VersionReq};
use crate::toml_file::TomlFile;

pub(super) const KEY: &str = "requires-kitpin";
const OWN_VERSION: &str = env!("CARGO_PKG_VERSION");

/// Fails if the project at or above `start` is not for this kitpin. Any other fault is left to whoever reads the project.
pub fn check_required_version(start: &Path) -> Result<()> {
    match TomlFile::read(&Project::folder_around(start).join(FILE)) {
        Ok(Some(file)) => check(&file),
        _ => Ok(()),
    }
}

pub(super) fn check(file: &TomlFile) -> Result<()> {
    let Some(value) = stated_in(&file.text) else {
        return Ok(());
    };
    let at_key = |error: Error| file.at_top_key(error, KEY);
    let required = value.as_str().and_then(|text| text.parse().ok());
    let Some(required): Option<VersionReq> = required else {
        return Err(at_key(
            Error::new(format!("`{KEY}` is not a range of versions in quotes"))
                .hint(format!("write one such as `{KEY} = \">={OWN_VERSION}\"`")),
        ));
    };
    let own: Version = OWN_VERSION.parse()?;
    if required.matches(&own) {
        return Ok(());
    }
    let error = Error::new(format!(
        "this project requires kitpin {required}, and this is kitpin {own}"
    ));
    Err(at_key(if asks_for_later(&required, &own) {
        error
            .hint("upgrade kitpin, by running `install.sh` or `install.ps1` of a newer release or checkout")
            .with_kind(Kind::NewerFormat)
    } else {
        error.hint(format!(
            "use an earlier kitpin, or let `{KEY}` admit this one, as a range with `>=` does"
        ))
    }))
}

/// Finds the key's value, even in a file that is no valid TOML as a whole.
fn stated_in(text: &str) -> Option<toml::Value> {
    if !text.contains(KEY) {
        return None;
    }
    let value_in = |text: &str| text.parse::<toml::Table>().map(|mut top| top.remove(KEY));
    value_in(text).unwrap_or_else(|_| {
        let mut top = text.lines().take_while(|line| !line.starts_with('['));
        top.find_map(|line| value_in(line).ok()?)
    })
}

/// Tells whether a requirement that `own` does not meet is for later versions.
fn asks_for_later(required: &VersionReq, own: &Version) -> bool {
    let own_numbers = [0, 1, 2].map(|index| own.number(index));
    let is_above = |bound: &Comparator| {
        let numbers = [Some(bound.major), bound.minor, bound.patch].map(Option::unwrap_or_default);
        match bound.op {
            Op::Less | Op::LessEq => false,
            Op::Greater => !bound.matches(&semver::Version::new(
                own_numbers[0],
                own_numbers[1],
                own_numbers[2],
            )),
            _ => numbers > own_numbers,
        }
    };
    match required {
        VersionReq::Any => false,
        VersionReq::Series(series) => series > own,
        VersionReq::Range(range) => range.comparators.iter().any(is_above),
    }
}
