//! Finds the paths of this machine that a reproducible build has left in a file.

use std::path::{Path, PathBuf};

use super::finding::Finding;
use crate::error::Result;
use crate::host::files::{find_all, read_at, real_path};
use crate::host::slashed;
use crate::scan::Unit;

/// `folders` are the project's, the build's and the stores'. `unit` is the file, or an archive's first member.
pub fn finding(
    unit: &Unit,
    folders: &[PathBuf],
    may_search_store: bool,
) -> Result<Option<Finding>> {
    let Some(path) = first_path(unit, folders, may_search_store)? else {
        return Ok(None);
    };
    Ok(Some(Finding {
        check: "machine-path",
        file: unit.file.display().to_string(),
        has: format!("a path of this machine: `{path}`"),
        wants: "none, since the kit is `reproducible`".into(),
        fix: "build it again with the kit; if the path stays, take it out of the `-D` option, search path or \
              generated file that has it"
            .into(),
    }))
}

fn first_path(unit: &Unit, folders: &[PathBuf], may_search_store: bool) -> Result<Option<String>> {
    let file = fs_err::File::open(&unit.file)?.into_file();
    let search_path = unit.search_path.join(":");
    for folder in spellings(folders)? {
        for offset in find_all(&file, folder.as_bytes())? {
            let mut bytes = [0; 300];
            read_at(&file, &mut bytes, offset)?;
            let text = String::from_utf8_lossy(&bytes);
            let text = text.split(char::is_control).next().unwrap_or_default();
            let rest = text.get(folder.len()..).unwrap_or_default();
            let is_whole_name = rest.is_empty() || rest.starts_with(['/', '\\', ':', ' ', '"']);
            let start = text.trim_end_matches(['\u{fffd}', ':']);
            let is_searched = may_search_store && search_path.contains(start);
            // A short folder, such as `/src`, is also a part of other paths.
            let mut before = [0];
            read_at(&file, &mut before, offset.saturating_sub(1))?;
            let is_at_start = !before[0].is_ascii_lowercase() || folder.matches('/').count() > 1;
            if is_whole_name && is_at_start && !is_searched {
                return Ok(Some(text.to_owned()));
            }
        }
    }
    Ok(None)
}

fn spellings(folders: &[PathBuf]) -> Result<Vec<String>> {
    let mut spellings = Vec::new();
    for folder in folders
        .iter()
        .filter(|folder| Path::parent(folder).is_some())
    {
        for path in [folder.clone(), real_path(folder)?] {
            spellings.extend([slashed(&path), path.display().to_string()]);
        }
    }
    spellings.sort();
    spellings.dedup();
    Ok(spellings)
}
