//! Copies of the packages' pkg-config files, where the originals fall short: a program must find its libraries when it
//! starts, and a path with a space must stay one word.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::facts::{Facts, Prefix};
use super::output::Output;
use crate::error::Result;
use crate::host::{files, slashed};
use crate::model::Digest;

/// Beside the toolchain file. No kit can have this name.
const FOLDER: &str = "_pkgconfig";
/// Says what the copies were made for, so that an install need not read hundreds of files.
const STAMP: &str = "made-for.txt";

/// The copies, then the originals.
pub fn search_path(facts: &Facts, kit_folder: &Path) -> Vec<PathBuf> {
    let mut folders: Vec<PathBuf> = with_files(facts).map(originals).collect();
    if !folders.is_empty() {
        folders.insert(0, kit_folder.join(FOLDER));
    }
    folders
}

pub fn outputs(facts: &Facts, kit_folder: &Path) -> Result<Vec<Output>> {
    let folder = kit_folder.join(FOLDER);
    let prefixes: Vec<&Prefix> = with_files(facts).collect();
    if prefixes.is_empty() {
        return Ok(vec![Output::Remove(folder)]);
    }
    let rpaths = facts.rpath_folders();
    let sources: Vec<String> = prefixes
        .iter()
        .map(|prefix| slashed(&prefix.path))
        .collect();
    let made_for = Digest::of(&(env!("CARGO_PKG_VERSION"), sources, rpaths.len()));
    let stamp = Output::Write(folder.join(STAMP), format!("{made_for}\n"));
    if !stamp.is_stale() {
        return Ok(Vec::new());
    }

    // Of two files with one name, that of the first prefix counts.
    let mut copies = BTreeMap::new();
    for prefix in prefixes {
        let libraries = prefix.path.join("lib");
        let rpath = rpaths.contains(&libraries).then_some(libraries.as_path());
        for path in files::children(&originals(prefix))? {
            if path.extension() == Some("pc".as_ref()) {
                let original = String::from_utf8_lossy(&fs_err::read(&path)?).into_owned();
                let copy = corrected(&original, prefix, rpath);
                copies.entry(files::name_of(&path)).or_insert(copy);
            }
        }
    }
    let mut outputs = Vec::new();
    for path in files::children(&folder)? {
        let name = files::name_of(&path);
        if name != STAMP && !matches!(copies.get(&name), Some(Some(_))) {
            outputs.push(Output::Remove(path));
        }
    }
    for (name, copy) in copies {
        outputs.extend(copy.map(|text| Output::Write(folder.join(name), text)));
    }
    outputs.push(stamp);
    Ok(outputs)
}

fn with_files(facts: &Facts) -> impl Iterator<Item = &Prefix> {
    let has_files = |prefix: &&Prefix| !prefix.layout.tool_only && originals(prefix).is_dir();
    facts.prefixes.iter().filter(has_files)
}

fn originals(prefix: &Prefix) -> PathBuf {
    prefix.path.join("lib").join("pkgconfig")
}

/// `None` if the original will do.
fn corrected(original: &str, prefix: &Prefix, rpath: Option<&Path>) -> Option<String> {
    let root = slashed(&prefix.path);
    let mut text = original.replace(&root, &escaped(&root));
    // Every other file of the prefix leads to one that requires none of them, and so gets the flag too.
    if let Some(rpath) = rpath.filter(|_| !requires_a_neighbour(original, prefix)) {
        let flag = format!("-Wl,-rpath,{}", escaped(&slashed(rpath)));
        text = text.replacen("\nLibs:", &format!("\nLibs: {flag}"), 1);
    }
    let own_folder = escaped(&slashed(&originals(prefix)));
    (text != original).then(|| text.replace("${pcfiledir}", &own_folder))
}

fn requires_a_neighbour(text: &str, prefix: &Prefix) -> bool {
    let folder = originals(prefix);
    let lists = text
        .lines()
        .filter_map(|line| line.strip_prefix("Requires:"));
    lists
        .flat_map(|list| list.split([' ', ',']))
        .any(|name| !name.is_empty() && folder.join(format!("{name}.pc")).exists())
}

fn escaped(path: &str) -> String {
    let mut text = String::new();
    for letter in path.chars() {
        if letter.is_whitespace() || "\\\"'#".contains(letter) {
            text.push('\\');
        }
        text.push(letter);
    }
    text
}
