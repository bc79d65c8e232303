//! Applies a unified diff to the sources, with no `patch` or `git` on the machine.

use std::path::Path;

use cap_std::fs::Dir;
use diffy::patch_set::{FileOperation, FilePatch, ParseOptions, PatchSet};

use crate::error::{Error, Result, if_found};
use crate::model::{Patch, RelPath};
use crate::unpack::relocate::replace;

/// Hunks may have moved, but their context must match.
pub fn apply(patch: &Patch, sources: &Path) -> Result<()> {
    apply_to_each_file(&patch.text, sources).map_err(|error| {
        error
            .context(format!("the patch `{}` does not apply", patch.file))
            .or_hint("make it again for this release, with `git diff` or `diff -ru` from the top of the sources")
    })
}

fn apply_to_each_file(text: &str, sources: &Path) -> Result<()> {
    let sources = Dir::open_ambient_dir(sources, cap_std::ambient_authority())?;
    let options = if text.lines().any(|line| line.starts_with("diff --git ")) {
        ParseOptions::gitdiff()
    } else {
        ParseOptions::unidiff()
    };
    let no_diff = || Error::new("it is not a unified diff");
    let changes: Vec<FilePatch<[u8]>> = PatchSet::parse_bytes(text.as_bytes(), options)
        .collect::<Result<_, _>>()
        .map_err(|why| no_diff().cause(why))?;
    if changes.is_empty() {
        return Err(no_diff());
    }
    for change in &changes {
        apply_to_file(change, &sources)?;
    }
    Ok(())
}

fn apply_to_file(change: &FilePatch<[u8]>, sources: &Dir) -> Result<()> {
    let (from, to) = paths(change.operation(), sources)?;
    let name = to.as_ref().or(from.as_ref()).cloned().unwrap_or_default();
    let Some(hunks) = change.patch().as_text() else {
        return Err(Error::new(format!("it changes `{name}`, which is binary")));
    };
    // `diff -N` writes a new file as a change to an empty one.
    let starts_empty = matches!(hunks.hunks(), [only] if only.old_range().end() == 0);
    let old = match &from {
        Some(path) if starts_empty && !sources.exists(&**path) => Vec::new(),
        Some(path) => if_found(sources.read(&**path))?
            .ok_or_else(|| Error::new(format!("the sources have no file `{path}`")))?,
        None if sources.exists(&*name) => {
            return Err(Error::new(format!(
                "it adds `{name}`, which is there already"
            )));
        }
        None => Vec::new(),
    };
    let plain = replace(&old, "\r\n", "\n");
    let mut new = diffy::apply_bytes(&plain, hunks)
        .map_err(|why| Error::new(format!("in `{name}`: {why}")))?;
    if plain != old {
        new = replace(&new, "\n", "\r\n");
    }
    if let Some(path) = &to {
        if !path.parent().is_empty() {
            sources.create_dir_all(&*path.parent())?;
        }
        sources.write(&**path, new)?;
    }
    if let Some(path) = from.filter(|path| Some(path) != to.as_ref())
        && !change.operation().is_copy()
    {
        sources.remove_file(&*path)?;
    }
    Ok(())
}

/// The file that is read and the one that is written. A diff's first folder is dropped, as by `patch -p1`, unless
/// the path is right with it.
fn paths(
    operation: &FileOperation<[u8]>,
    sources: &Dir,
) -> Result<(Option<RelPath>, Option<RelPath>)> {
    let whole = |name: &[u8]| RelPath::posix(&String::from_utf8_lossy(name));
    let existing = |name: &[u8]| -> Result<RelPath> {
        let whole = whole(name)?;
        Ok(match whole.skip(1) {
            Some(rest) if sources.exists(&*rest) || !sources.exists(&*whole) => rest,
            _ => whole,
        })
    };
    Ok(match operation {
        FileOperation::Delete(name) => (Some(existing(name)?), None),
        FileOperation::Create(name) => {
            let whole = whole(name)?;
            let has_top = whole.parts().next().is_some_and(|top| sources.is_dir(top));
            let rest = whole
                .skip(1)
                .filter(|_| !has_top || whole.starts_with("b/"));
            (None, Some(rest.unwrap_or(whole)))
        }
        FileOperation::Modify { original, modified } => {
            let mut path = existing(modified)?;
            if !sources.exists(&*path) {
                path = existing(original)?;
            }
            (Some(path.clone()), Some(path))
        }
        FileOperation::Rename { from, to } | FileOperation::Copy { from, to } => {
            (Some(whole(from)?), Some(whole(to)?))
        }
    })
}
