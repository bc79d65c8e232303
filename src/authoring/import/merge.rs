//! Adds what a list comes to to the project, in the list's order. What the project has already is kept.

use std::collections::{BTreeMap, BTreeSet};

use super::catalog;
use super::cmake_file::CmakeFile;
use super::outcome::{Entry, Imported, Outcome, name_is_taken};
use crate::error::{Error, Result};
use crate::host::files::real_path;
use crate::host::slashed;
use crate::manifest::Catalog;
use crate::model::{Library, Name, Platform, Request, VersionReq};
use crate::plan::bundled_copy;
use crate::project::{Change, Project};
use crate::toml_file::read_text;

/// New CMake files go into this folder of the project.
const CMAKE_FOLDER: &str = "cmake/kitpin";

struct Merge<'a> {
    project: &'a mut Project,
    kit: &'a Name,
    catalog: &'a Catalog,
    imported: Imported,
    /// In cget a build sees all that came before it. A library sees what those under its `after` see, so the last
    /// library that is built stands for all before it.
    earlier: Vec<Name>,
}

pub fn merge(
    outcomes: Vec<Outcome>,
    project: &mut Project,
    kit: &Name,
    catalog: &Catalog,
    host: Platform,
) -> Result<Imported> {
    // A package that brings a library along may stand later in the list than that library.
    let mut whole = project.kit_request(kit);
    for outcome in &outcomes {
        if let Outcome::Package(entry) = outcome {
            whole
                .packages
                .entry(entry.name.clone())
                .or_insert(entry.request.clone());
        }
    }
    let carriers = catalog::likely_recipes(&whole, catalog, host)?;

    let mut merge = Merge {
        project,
        kit,
        catalog,
        imported: Imported::default(),
        earlier: Vec::new(),
    };
    for outcome in outcomes {
        match outcome {
            Outcome::LeftOut(part) => merge.imported.left_out.push(part),
            Outcome::Unread(unread) => merge.imported.unread.push(unread),
            Outcome::Package(mut entry) => {
                let library = entry.request.library.as_ref();
                let refusal =
                    match library.and_then(|own| bundled_copy(&entry.name, own, &carriers)) {
                        Some(refusal) => Some(refusal),
                        None => merge.add(&mut entry)?,
                    };
                let left_out = &mut merge.imported.left_out;
                match refusal {
                    Some(error) => left_out.push(entry.line.left_out(&error.on_one_line())),
                    None => left_out.extend(
                        entry
                            .remarks
                            .iter()
                            .map(|own| entry.line.partly_left_out(own)),
                    ),
                }
            }
        }
    }
    Ok(merge.imported)
}

impl Merge<'_> {
    /// Returns the reason if the project keeps another package of this name.
    fn add(&mut self, entry: &mut Entry) -> Result<Option<Error>> {
        let (name, packages) = (&entry.name, self.project.kit_request(self.kit).packages);
        let old = packages.get(name);
        let mut new_file = None;
        if let Some(library) = &mut entry.request.library {
            let can_be_seen =
                |other: &Name| packages.contains_key(other) && !sees(&packages, other, name);
            library.needs.0.retain(|need, _| can_be_seen(need));
            if !library.is_header_only() {
                let is_new =
                    |other: &&Name| can_be_seen(other) && !library.needs.0.contains_key(*other);
                library.after = self.earlier.iter().filter(is_new).cloned().collect();
            }
            if let Some(file) = &entry.cmake_file {
                let old_path = old.and_then(|old| old.library.as_ref()?.cmakelists.clone());
                let path = old_path.map_or_else(|| self.path_for(name, file), Ok)?;
                if !self.project.dir.join(&path).exists() {
                    new_file = Some((path.clone(), file.text.clone()));
                }
                library.cmakelists = Some(path);
            }
        }

        let merged = match old {
            Some(old) => self.merged(name, old, &entry.request)?,
            None => Some(entry.request.clone()),
        };
        if let Some(request) = &merged {
            if old == Some(request) {
                self.imported.present.push(name.clone());
            } else {
                self.project
                    .change(self.kit, Change::Package(name.clone(), request.clone()))?;
                self.imported.added.push(name.clone());
            }
            if let Some((path, text)) = new_file {
                self.project.add_file(&path, &text);
                self.imported.files.insert(path, text);
            }
        }
        if !catalog::is_part_of_toolchain(name, &entry.request, self.catalog)? {
            let packages = self.project.kit_request(self.kit).packages;
            self.earlier.retain(|other| !sees(&packages, name, other));
            self.earlier.push(name.clone());
            self.earlier.sort();
        }
        Ok(old
            .filter(|_| merged.is_none())
            .map(|old| refusal(name, old, &entry.request)))
    }

    /// Returns the project's line with all that the list adds to it, or `None` if the two contradict each other. An
    /// earlier import may have lacked the sources, and so their digest and their own requirements.
    fn merged(&self, name: &Name, old: &Request, new: &Request) -> Result<Option<Request>> {
        let mut merged = old.clone();
        match (&mut merged.library, &new.library) {
            (Some(library), Some(listed)) => {
                library.origin.sha256 = library.origin.sha256.or(listed.origin.sha256);
                for need in listed.needs.0.keys() {
                    library.needs.0.entry(need.clone()).or_default();
                    library.after.retain(|other| other != need);
                }
                let mut listed = listed.clone();
                listed.origin.sha256 = listed.origin.sha256.or(library.origin.sha256);
                listed.origin.exclude.clone_from(&library.origin.exclude);
                (listed.needs, listed.after) = (library.needs.clone(), library.after.clone());
                Ok((*library == listed).then_some(merged))
            }
            (None, None) => {
                let is_narrower = |inner: &VersionReq, outer: &VersionReq| match inner {
                    VersionReq::Series(version) => outer.matches(version),
                    _ => *outer == VersionReq::Any,
                };
                if is_narrower(&old.version, &new.version) {
                    return Ok(Some(merged));
                }
                if is_narrower(&new.version, &old.version) {
                    merged.version = new.version.clone();
                    return Ok(Some(merged));
                }
                let agree =
                    catalog::have_common_release(name, [&old.version, &new.version], self.catalog)?;
                Ok(agree.then_some(merged))
            }
            _ => Ok(None),
        }
    }

    /// A file of the project stays where it is. Any other gets a name that is free, or that has this text already.
    fn path_for(&self, name: &Name, file: &CmakeFile) -> Result<String> {
        if let Some(original) = &file.original
            && let Ok(inside) = real_path(original)?.strip_prefix(&self.project.dir)
        {
            return Ok(slashed(inside));
        }
        let (mut path, mut count) = (format!("{CMAKE_FOLDER}/{name}.cmake"), 1);
        loop {
            let text = read_text(&self.project.dir.join(&path))?;
            let text = text.or_else(|| self.imported.files.get(&path).cloned());
            if text.is_none_or(|text| text.replace("\r\n", "\n") == file.text) {
                return Ok(path);
            }
            count += 1;
            path = format!("{CMAKE_FOLDER}/{name}.{count}.cmake");
        }
    }
}

fn refusal(name: &Name, old: &Request, new: &Request) -> Error {
    if old.library.is_some() || new.library.is_some() {
        return name_is_taken(name);
    }
    Error::new(format!(
        "the project has `{name}` {}, and keeps it",
        old.version
    ))
    .hint(format!(
        "to change its version, run `kitpin add {name}@{}`",
        new.version
    ))
}

/// Tells whether the build of `viewer` sees `other`, directly or through other libraries.
fn sees(packages: &BTreeMap<Name, Request>, viewer: &Name, other: &Name) -> bool {
    let (mut ahead, mut seen) = (vec![viewer.clone()], BTreeSet::new());
    while let Some(name) = ahead.pop() {
        let library = packages.get(&name).and_then(|own| own.library.as_ref());
        if seen.insert(name) {
            ahead.extend(library.map(Library::sees).unwrap_or_default().into_keys());
        }
    }
    seen.contains(other)
}
