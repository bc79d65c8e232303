//! Copies of the packages' pkg-config files, where the originals fall short: a program must find its libraries when it
//! starts, a path with a space must stay one word, and an answer must not take minutes.

mod requires;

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

    let copies = copies(&prefixes, &rpaths)?;
    let mut outputs = Vec::new();
    for path in files::children(&folder)? {
        let name = files::name_of(&path);
        if name != STAMP && !copies.contains_key(&name) {
            outputs.push(Output::Remove(path));
        }
    }
    for (name, text) in copies {
        outputs.push(Output::Write(folder.join(name), text));
    }
    outputs.push(stamp);
    Ok(outputs)
}

/// The text of each file whose original will not do, by its name.
fn copies(prefixes: &[&Prefix], rpaths: &[PathBuf]) -> Result<BTreeMap<String, String>> {
    // Of two files with one name, that of the first prefix counts.
    let mut found = BTreeMap::new();
    for prefix in prefixes {
        for path in files::children(&originals(prefix))? {
            if let Some(name) = files::name_of(&path).strip_suffix(".pc") {
                let original = String::from_utf8_lossy(&fs_err::read(&path)?).into_owned();
                found.entry(name.to_owned()).or_insert((original, prefix));
            }
        }
    }

    let texts = found
        .iter()
        .map(|(name, (original, _))| (name.as_str(), original.as_str()));
    let mut copies = BTreeMap::new();
    for (name, shortened) in requires::without_implied(&texts.collect()) {
        let (original, prefix) = &found[name];
        let text = with_paths_for_the_kit(&shortened, prefix, rpaths);
        if text != *original {
            let own_folder = escaped(&slashed(&originals(prefix)));
            let text = text.replace("${pcfiledir}", &own_folder);
            copies.insert(format!("{name}.pc"), text);
        }
    }
    Ok(copies)
}

fn with_files(facts: &Facts) -> impl Iterator<Item = &Prefix> {
    let has_files = |prefix: &&Prefix| !prefix.layout.tool_only && originals(prefix).is_dir();
    facts.prefixes.iter().filter(has_files)
}

fn originals(prefix: &Prefix) -> PathBuf {
    prefix.path.join("lib").join("pkgconfig")
}

fn with_paths_for_the_kit(original: &str, prefix: &Prefix, rpaths: &[PathBuf]) -> String {
    let root = slashed(&prefix.path);
    let mut text = original.replace(&root, &escaped(&root));
    let libraries = prefix.path.join("lib");
    // Every other file of the prefix leads to one that requires none of them, and so gets the flag too.
    if rpaths.contains(&libraries) && !requires_a_neighbour(original, prefix) {
        let flag = format!("-Wl,-rpath,{}", escaped(&slashed(&libraries)));
        text = text.replacen("\nLibs:", &format!("\nLibs: {flag}"), 1);
    }
    text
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
