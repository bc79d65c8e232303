//! Keeps the licence files of a source build in its prefix, since few build systems install them.

use std::path::Path;

use walkdir::WalkDir;

use super::library::{has_ending, is_code};
use crate::error::Result;
use crate::host::{pending, slashed_in};
use crate::model::{LICENCE_FOLDER, Name, RelPath, is_extra};

/// A file counts if its name has one of these in it, as `UNLICENSE`, `COPYING.LESSER` and `ThirdPartyNotices.txt` do.
const WORDS: [&str; 6] = [
    "license",
    "licence",
    "copying",
    "copyright",
    "notice",
    "patents",
];
/// All that is in a folder of one of these names counts.
const FOLDERS: [&str; 4] = ["license", "licence", "licenses", "licences"];
/// A file with one of these endings only deals with licences, as `check_copyright.py` does.
const OF_PROGRAMS: [&str; 26] = [
    "a", "am", "bat", "bzl", "cmake", "cs", "css", "go", "in", "java", "js", "m4", "mk", "o", "pl",
    "png", "proto", "ps1", "py", "rb", "rs", "sh", "svg", "toml", "yaml", "yml",
];

/// Copies the licence files from anywhere in `sources`, each under its own path. A build may compile any part of them, such as
/// a submodule beside its own folder, so only tests, examples and hidden folders are left out.
pub fn keep(sources: &Path, prefix: &Path, name: &Name) -> Result<()> {
    let folder = RelPath::known(LICENCE_FOLDER).under(prefix).join(&**name);
    let is_searched = |item: &walkdir::DirEntry| {
        let name = item.file_name().to_string_lossy().to_lowercase();
        item.depth() == 0 || !item.path().is_dir() || name.starts_with("doc") || !is_extra(&name)
    };
    let items = WalkDir::new(sources).into_iter().filter_entry(is_searched);
    for item in items.flatten() {
        // Other links to folders are not followed, since what they lead to is found where it lies.
        let is_linked =
            item.path_is_symlink() && is_licence_folder(&item.file_name().to_string_lossy());
        let depth = if is_linked { usize::MAX } else { 0 };
        for file in WalkDir::new(item.path())
            .max_depth(depth)
            .into_iter()
            .flatten()
        {
            let path = slashed_in(sources, file.path());
            if is_licence(&path) && file.path().is_file() {
                let text = fs_err::read(file.path())?;
                if !text.starts_with(b"#!") {
                    pending::replace(&RelPath::posix(&path)?.under(&folder), &text)?;
                }
            }
        }
    }
    Ok(())
}

fn is_licence(path: &str) -> bool {
    let mut parts = path.rsplit('/');
    let name = parts.next().unwrap_or_default().to_lowercase();
    let is_named = WORDS.iter().any(|word| name.contains(word)) || parts.any(is_licence_folder);
    is_named && !name.starts_with('.') && !is_code(&name) && !has_ending(&name, &OF_PROGRAMS)
}

fn is_licence_folder(name: &str) -> bool {
    FOLDERS.iter().any(|own| own.eq_ignore_ascii_case(name))
}
