//! Finds the two locks that a merge has made one of.
//!
//! git has them whole, so it is asked first. The merged text is only a second best: outside its conflicts it has the
//! changes of both sides, line by line, and so some of its recipes belong to neither.

mod history;
mod markers;
mod tables;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use self::markers::Views;
use super::{LOCK_FILE, parse_any_lock};
use crate::error::{Error, Kind, Result};
use crate::model::Name;
use crate::plan::{KitRequest, Lock, Merge, MergeSide};
use crate::toml_file::TomlFile;

/// Returns an old lock with the pins of both sides, in place of a file that could not be read because of `fault`.
pub fn pins_of_both_sides(
    dir: &Path,
    requests: &BTreeMap<Name, KitRequest>,
    fault: Error,
) -> Result<Lock> {
    let file = TomlFile::read(&dir.join(LOCK_FILE))?;
    let Some(file) = file.filter(|_| fault.kind() != Kind::NewerFormat) else {
        return Err(fault);
    };
    let merge = match from_history(dir, &file)? {
        Some(merge) => merge,
        None => from_text(&file)?.ok_or_else(|| unmendable(&file, fault))?,
    };
    let unmerged = history::unmerged_files(dir);
    for file in requests.values().flat_map(|kit| kit.files.keys()) {
        if unmerged.contains(file.replace('\\', "/").trim_start_matches("./")) {
            let error = Error::new(format!(
                "`{file}` has a merge conflict, and the lock holds its text"
            ));
            return Err(error.hint(format!(
                "resolve that conflict, run `git add {file}`, and then `kitpin lock`"
            )));
        }
    }
    Ok(merge.old_lock(requests))
}

/// Returns `None` if git knows of no merge, or if one of its locks cannot be read either.
fn from_history(dir: &Path, file: &TomlFile) -> Result<Option<Merge>> {
    let Some(mut views) = history::merged_versions(dir, &file.text) else {
        return Ok(None);
    };
    if let Some(marked) = markers::readings(&file.text).find(|own| own.sides.len() == 2) {
        for ((name, _), (label, _)) in views.sides.iter_mut().zip(marked.sides) {
            *name = label;
        }
    }
    let side = |name: &str, text: &str| match parse_any_lock(&TomlFile::new(&file.path, text)) {
        Ok(lock) => Ok(Some(MergeSide {
            name: name.to_owned(),
            lock,
            damaged: BTreeSet::new(),
        })),
        Err(error) if error.kind() == Kind::NewerFormat => Err(error),
        Err(_) => Ok(None),
    };
    let mut sides = Vec::new();
    for (name, text) in &views.sides {
        sides.extend(side(name, text)?);
    }
    let base = views
        .base
        .map(|text| side("", &text))
        .transpose()?
        .flatten();
    Ok((sides.len() == views.sides.len()).then_some(Merge { base, sides }))
}

/// Takes the reading of the markers that leaves the fewest recipes damaged.
fn from_text(file: &TomlFile) -> Result<Option<Merge>> {
    let damage = |merge: &Merge| -> usize { merge.sides.iter().map(|own| own.damaged.len()).sum() };
    let mut best: Option<Merge> = None;
    for Views { base, sides } in markers::readings(&file.text) {
        if let Some(merge) = tables::read(&file.path, base.as_deref(), &sides)?
            && best
                .as_ref()
                .is_none_or(|best| damage(&merge) < damage(best))
        {
            best = Some(merge);
        }
        if best.as_ref().is_some_and(|best| damage(best) == 0) {
            break;
        }
    }
    Ok(best)
}

/// The error of any other command would send the user to `kitpin lock` again.
fn unmendable(file: &TomlFile, fault: Error) -> Error {
    let details = fault.details();
    let mut error = Error::new(format!("cannot repair `{LOCK_FILE}`"))
        .cause(&details.message)
        .causes(&details.causes);
    if file.text.contains("\n<<<<<<<") {
        error = error.cause("the two sides cannot be told apart, and git does not have them");
    }
    if let Some(place) = details.place.clone() {
        error = error.at(place);
    }
    error.hint("restore it from version control, or delete it, and run `kitpin lock`")
}
