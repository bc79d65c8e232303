//! Reads a path from a variable, a flag or a file, which no shell may have seen: YAML and Dockerfiles expand nothing.

use std::path::{Path, PathBuf};

use super::observed::{Observed, Question, note};
use crate::error::{Error, Result};

/// Takes the path's quotes off, and expands `~` and variables. A path that exists as it is typed stays so.
pub fn typed_path(path: &Path) -> Result<PathBuf> {
    let text = path
        .to_str()
        .filter(|text| text.contains(['~', '$', '%', '"', '\'']));
    let Some(mut text) = text.filter(|_| !path.observed().exists()) else {
        return Ok(path.to_owned());
    };
    for quote in ['"', '\''] {
        let inner = text
            .strip_prefix(quote)
            .and_then(|rest| rest.strip_suffix(quote));
        text = inner.unwrap_or(text);
    }
    let for_cmd = text.strip_prefix('%').and_then(|rest| rest.split_once('%'));
    let for_sh = for_cmd.map_or(text.to_owned(), |(name, rest)| format!("${{{name}}}{rest}"));
    let home = || {
        note(Question::Variable, "HOME".as_ref());
        Some(std::env::home_dir()?.to_str()?.to_owned())
    };
    let expanded = shellexpand::full_with_context_no_errors(&for_sh, home, |name| {
        super::var_os(name)?
            .into_string()
            .ok()
            .filter(|value| !value.is_empty())
    });
    if expanded.starts_with(['~', '$']) || expanded.contains("${") {
        return Err(Error::new(format!("cannot tell which path `{text}` means"))
            .cause("it names a variable that is not set, or another user's home")
            .hint("write the path in full, without `~` or variables"));
    }
    Ok(PathBuf::from(&*expanded))
}
