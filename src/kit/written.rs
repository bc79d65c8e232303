//! Keeps the list of the files that kitpin has written into a kit's folder. It deletes no others there.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::folder::{PROGRAM_NOTE, program_note};
use super::output::Output;
use crate::error::{Error, Result};
use crate::host::{observed, pending, slashed_in};
use crate::model::{Name, check_schema};
use crate::toml_file::read_text;
use crate::toolchain::flags::OVERLAY_FILE;

const FILE: &str = "written.json";
const SCHEMA: u32 = 1;

/// kitpin may put these files into a kit's folder, besides those in `OWN_FOLDERS`.
const OWN_FILES: [&str; 10] = [
    OVERLAY_FILE,
    PROGRAM_NOTE,
    "bazelrc",
    "conan-profile",
    "gdbinit",
    "lldbinit",
    "local.toml",
    "meson.ini",
    "toolchain.cmake",
    "triplets/kitpin.cmake",
];
const OWN_FOLDERS: [&str; 5] = [
    "_cmake",
    "_pkgconfig",
    "_pkgconfig-debug",
    "_reproducible",
    "_tools",
];

#[derive(Deserialize, Serialize)]
struct Written {
    schema: u32,
    /// The paths count from the kit's folder. A file stays on the list after it has been deleted.
    files: BTreeSet<String>,
}

/// A named kit's folder lies among the default kit's files, so it cannot have the name of one of them.
pub fn check_kit_name(kit: &Name) -> Result<()> {
    let is_taken = |file: &&str| file.split('/').next() == Some(kit);
    match OWN_FILES.into_iter().find(is_taken) {
        None => Ok(()),
        Some(file) => Err(Error::new(format!("a kit cannot be named `{kit}`"))
            .cause(format!(
                "its folder would be in the way of `.kitpin/{file}`"
            ))
            .about(kit)
            .hint("choose another name")),
    }
}

/// Returns the outputs for a kit's folder that have something to do, without the removal of any file that kitpin has not
/// written. The new list comes first, so that it has every file even after a kill.
pub fn still_to_do(mut outputs: Vec<Output>, folder: &Path) -> Result<Vec<Output>> {
    // A killed run may have written some files and no list, so the files that are current go on it too.
    let kept = outputs
        .iter()
        .filter(|output| !matches!(output, Output::Remove(_)));
    let mut wanted = Vec::from_iter(kept.flat_map(Output::paths));
    outputs.retain(Output::is_stale);
    if outputs.is_empty() {
        return Ok(outputs);
    }
    observed::forbid_while_recording()?;
    let mut written = Written::read(folder)?;
    let mut to_do = Vec::new();
    for output in outputs {
        match output {
            Output::Remove(path) => to_do.extend(written.removals(&path, folder)),
            // The folder takes the files of the one that it replaces along, and those of an earlier kitpin then go.
            Output::Folder(ref path, _) => {
                let others = files_at(path).filter(|file| !wanted.contains(file));
                let removals =
                    Vec::from_iter(others.flat_map(|file| written.removals(&file, folder)));
                to_do.push(output);
                to_do.extend(removals);
            }
            other => to_do.push(other),
        }
    }
    if to_do.is_empty() {
        return Ok(to_do);
    }
    // Alone, the note is no reason to write to a project that may be read-only.
    to_do.splice(..0, Some(program_note(folder)).filter(Output::is_stale));
    check_no_link_in_the_way(&to_do, folder)?;
    wanted.push(folder.join(PROGRAM_NOTE));
    written
        .files
        .extend(wanted.iter().map(|path| slashed_in(folder, path)));
    let text = serde_json::to_string_pretty(&written).map_err(std::io::Error::from)?;
    let list = Output::Write(folder.join(FILE), text + "\n");
    if list.is_stale() {
        check_no_link_in_the_way(std::slice::from_ref(&list), folder)?;
        to_do.insert(0, list);
    }
    Ok(to_do)
}

/// Returns outputs that take a kit's whole folder away, or only kitpin's files if it holds others too.
pub fn removal(folder: &Path) -> Result<Vec<Output>> {
    let mut written = Written::read(folder)?;
    written.files.insert(FILE.into());
    let mut removals = written.removals(folder, folder);
    // With these two, the next run can finish what a killed one has begun.
    removals
        .sort_by_key(|output| [FILE, "local.toml"].map(|last| output.path() == folder.join(last)));
    Ok(removals)
}

impl Written {
    fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let value = read_text(&path).ok().flatten();
        let Some(value) =
            value.and_then(|text| serde_json::from_str::<serde_json::Value>(&text).ok())
        else {
            return Ok(Self::by_names(folder));
        };
        check_schema(
            &path,
            value["schema"].as_u64().unwrap_or(SCHEMA.into()),
            SCHEMA,
        )?;
        Ok(Self::deserialize(value).unwrap_or_else(|_| Self::by_names(folder)))
    }

    /// Goes by the files' names, for a kit whose list is lost and for one that kitpin 0.1 installed, which kept none.
    fn by_names(folder: &Path) -> Self {
        let mut paths = Vec::new();
        if folder.join("local.toml").is_file() {
            paths.extend(
                OWN_FILES
                    .map(|file| folder.join(file))
                    .into_iter()
                    .filter(|path| path.is_file()),
            );
            paths.extend(
                OWN_FOLDERS
                    .iter()
                    .flat_map(|own| files_at(&folder.join(own))),
            );
        }
        paths.retain(|path| !pending::is_pending(path));
        Self {
            schema: SCHEMA,
            files: paths.iter().map(|path| slashed_in(folder, path)).collect(),
        }
    }

    /// A folder that holds only kitpin's files goes in one step.
    fn removals(&self, path: &Path, folder: &Path) -> Vec<Output> {
        let is_ours = |file: &PathBuf| {
            self.files.contains(&slashed_in(folder, file)) || pending::is_pending(file)
        };
        let (ours, others): (Vec<PathBuf>, Vec<PathBuf>) = files_at(path).partition(is_ours);
        if others.is_empty() {
            vec![Output::Remove(path.to_owned())]
        } else {
            ours.into_iter().map(Output::Remove).collect()
        }
    }
}

/// Lists the files and links at and below a path. No link is followed.
fn files_at(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let items = walkdir::WalkDir::new(path)
        .follow_root_links(false)
        .into_iter()
        .flatten();
    items
        .filter(|item| !item.file_type().is_dir())
        .map(walkdir::DirEntry::into_path)
}

/// A write through a link would change a file elsewhere, and a new link would take the place of a folder's files.
fn check_no_link_in_the_way(outputs: &[Output], folder: &Path) -> Result<()> {
    let mut checked = HashSet::new();
    let writes = outputs
        .iter()
        .filter(|output| !matches!(output, Output::Remove(_)));
    for output in writes {
        for path in output.paths() {
            let is_in_the_way = |part: &&Path| match output {
                Output::Link(..) if *part == path => !part.is_symlink() && part.exists(),
                _ => checked.insert(part.to_path_buf()) && part.is_symlink(),
            };
            let mut parts = path.ancestors().take_while(|part| *part != folder);
            if let Some(obstacle) = parts.find(is_in_the_way) {
                return Err(Error::new(format!("cannot write `{}`", path.display()))
                    .cause(format!(
                        "`{}` is in the way, and kitpin did not put it there",
                        obstacle.display()
                    ))
                    .hint("move it out of `.kitpin/`, and run the command again"));
            }
        }
    }
    Ok(())
}
