//! Copies of the packages' pkg-config files, where the originals fall short: a program must find its libraries when it
//! starts, a path with a space must stay one word, an answer must not take minutes, and a library of the project
//! must come ahead of a copy in another package.

mod requires;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::output::Output;
use super::shadowing;
use crate::error::Result;
use crate::host::observed::{Question, note};
use crate::host::{Observed, files, slashed};
use crate::model::Digest;
use crate::toolchain::{DEBUG_FOLDER, Facts, Prefix};

/// This folder lies beside the toolchain file. No kit can have this name.
pub(super) const FOLDER: &str = "_pkgconfig";
/// CMake searches this folder ahead of the other one in a Debug build.
const DEBUG_COPIES: &str = "_pkgconfig-debug";
/// Says what the copies were made for, so that an install need not read hundreds of files.
const STAMP: &str = "made-for.txt";

/// Lists the folder of the copies, and then those of the originals. In a source build for Debug, that type's come first.
pub fn search_path(facts: &Facts, kit_folder: &Path) -> Vec<PathBuf> {
    let mut folders: Vec<PathBuf> = with_files(facts).flat_map(originals).collect();
    if !folders.is_empty() {
        folders.insert(0, kit_folder.join(FOLDER));
    }
    let for_debug = with_files(facts).filter_map(|prefix| facts.debug_folder_in_use(prefix));
    let for_debug = Vec::from_iter(for_debug.flat_map(|folder| folders_in(&folder)));
    if !for_debug.is_empty() {
        folders = [vec![kit_folder.join(DEBUG_COPIES)], for_debug, folders].concat();
    }
    folders
}

pub fn outputs(facts: &Facts, kit_folder: &Path) -> Result<Vec<Output>> {
    let mut outputs = outputs_in(facts, kit_folder.join(FOLDER))?;
    let mut for_debug = facts.clone();
    for_debug.prefixes.retain(|prefix| prefix.from_source);
    for prefix in &mut for_debug.prefixes {
        prefix.path = prefix.debug_folder().unwrap_or(prefix.path.clone());
    }
    if facts.debug_prefixes().is_empty() {
        for_debug.prefixes.clear();
    }
    outputs.extend(outputs_in(&for_debug, kit_folder.join(DEBUG_COPIES))?);
    Ok(outputs)
}

fn outputs_in(facts: &Facts, folder: PathBuf) -> Result<Vec<Output>> {
    if with_files(facts).next().is_none() {
        return Ok(vec![Output::Remove(folder)]);
    }
    let rpaths = facts.rpath_folders();
    let sources = Vec::from_iter(facts.prefixes.iter().map(|prefix| slashed(&prefix.path)));
    let made_for = Digest::of(&(env!("CARGO_PKG_VERSION"), sources, rpaths.len()));
    let stamp = Output::Write(folder.join(STAMP), format!("{made_for}\n"));
    if !stamp.is_stale() {
        return Ok(Vec::new());
    }

    let copies = copies(facts, &rpaths)?;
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

/// This is one pkg-config file in a prefix.
struct Original<'a> {
    text: String,
    folder: PathBuf,
    prefix: &'a Prefix,
}

/// Returns the text of each file whose original will not do, by its name.
fn copies(facts: &Facts, rpaths: &[PathBuf]) -> Result<BTreeMap<String, String>> {
    // Of two files with one name, that of the first prefix counts.
    let mut found = BTreeMap::new();
    let mut first_flags = BTreeMap::new();
    for prefix in with_files(facts) {
        first_flags.insert(&prefix.name, flags_ahead_of(facts, prefix, rpaths));
        for folder in originals(prefix) {
            for path in files::children(&folder)? {
                if let Some(name) = files::name_of(&path).strip_suffix(".pc") {
                    found.entry(name.to_owned()).or_insert(Original {
                        text: String::from_utf8_lossy(&fs_err::read(note(
                            Question::Content,
                            &path,
                        ))?)
                        .into_owned(),
                        folder: folder.clone(),
                        prefix,
                    });
                }
            }
        }
    }

    let texts = found
        .iter()
        .map(|(name, original)| (name.as_str(), original.text.as_str()));
    let mut copies = BTreeMap::new();
    for (name, shortened) in requires::without_implied(&texts.collect()) {
        let original = &found[name];
        let mut text = with_paths_for_the_kit(
            &requires::with_last_names_closed(&shortened),
            original,
            rpaths,
        );
        for (key, flags) in &first_flags[&original.prefix.name] {
            text = text.replacen(key, &format!("{key}{flags}"), 1);
        }
        if text != original.text {
            let text = text.replace("${pcfiledir}", &escaped(&slashed(&original.folder)));
            copies.insert(format!("{name}.pc"), text);
        }
    }
    Ok(copies)
}

fn with_files(facts: &Facts) -> impl Iterator<Item = &Prefix> {
    let has_files = |prefix: &&Prefix| !originals(prefix).is_empty();
    facts.linked_prefixes().filter(has_files)
}

fn originals(prefix: &Prefix) -> Vec<PathBuf> {
    folders_in(&prefix.path)
}

/// Lists the folders of a prefix that hold pkg-config files.
pub fn folders_in(prefix: &Path) -> Vec<PathBuf> {
    let folders = ["lib", "share"].map(|above| prefix.join(above).join("pkgconfig"));
    folders
        .into_iter()
        .filter(|own| own.observed().is_dir())
        .collect()
}

/// Returns what a prefix's `Cflags` and `Libs` must start with, so that its folders do not hide a library of the project.
fn flags_ahead_of(
    facts: &Facts,
    prefix: &Prefix,
    rpaths: &[PathBuf],
) -> [(&'static str, String); 2] {
    [("\nCflags:", "-I", "include"), ("\nLibs:", "-L", "lib")].map(|(key, flag, name)| {
        let mut flags = String::new();
        for folder in shadowing::folders_ahead_of(facts, prefix, name) {
            let path = escaped(&slashed(&folder));
            // This goes first because pkgconf 1.8 joins two `-Wl` flags that meet, and then loses their escapes.
            if rpaths.contains(&folder) {
                flags += &format!(" -Wl,-rpath,{path}");
            }
            flags += &format!(" {flag}{path}");
        }
        (key, flags)
    })
}

fn with_paths_for_the_kit(text: &str, original: &Original, rpaths: &[PathBuf]) -> String {
    // A source build's file may name the prefixes of its needs too, which lie beside its own.
    let own = original.prefix.path.as_path();
    let own = if own.ends_with(DEBUG_FOLDER) {
        own.parent().unwrap_or(own)
    } else {
        own
    };
    let root = slashed(
        own.parent()
            .filter(|_| original.prefix.from_source)
            .unwrap_or(own),
    );
    let mut copy = text.replace(&root, &escaped(&root));
    let libraries = original.prefix.path.join("lib");
    // Every other file of the prefix leads to one that requires none of them, and so gets the flag too.
    if rpaths.contains(&libraries) && !requires_a_neighbour(text, &original.folder) {
        let flag = format!("-Wl,-rpath,{}", escaped(&slashed(&libraries)));
        copy = copy.replacen("\nLibs:", &format!("\nLibs: {flag}"), 1);
    }
    copy
}

fn requires_a_neighbour(text: &str, folder: &Path) -> bool {
    let lists = text
        .lines()
        .filter_map(|line| line.strip_prefix("Requires:"));
    lists
        .flat_map(|list| list.split([' ', ',']))
        .any(|name| !name.is_empty() && folder.join(format!("{name}.pc")).observed().exists())
}

/// Spells a path as one word of a pkg-config file.
pub fn escaped(path: &str) -> String {
    let mut text = String::new();
    for letter in path.chars() {
        if letter.is_whitespace() || "\\\"'#".contains(letter) {
            text.push('\\');
        }
        text.push(letter);
    }
    text
}
