//! What built files show, read without running them: GPU code, the MSVC runtime, libraries and search paths.

mod binary;
mod bundle;
mod runtime;
mod text;
mod unit;
mod window;

use std::path::PathBuf;

pub use text::cache_entries;
pub use unit::{Crt, Kind, Unit};

use crate::error::Result;
use crate::parallel;

/// A file of no known kind gives no unit, and an archive gives one for each member.
pub fn files(paths: &[PathBuf]) -> Result<Vec<Unit>> {
    let read = |(): &mut (), path: &PathBuf| match text::read(path)? {
        Some(unit) => Ok(vec![unit]),
        None => Ok(binary::read(path)?),
    };
    let units = parallel::map(paths, parallel::cores(), || (), read)?;
    Ok(units.into_iter().flatten().collect())
}
