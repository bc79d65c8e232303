//! Gives the folder for Debug all the names that the top of the prefix has.

use std::path::Path;

use crate::error::Result;
use crate::host::{files, slashed_in};
use crate::model::{Layout, RelPath};
use crate::toolchain::DEBUG_FOLDER;

/// Returns a package's layout with the same file operations for Debug, and with a link for each library that has another
/// name there. Through that link, `-lNAME`, `find_library` and pkg-config find the library that fits the headers beside it.
pub fn layout_with_debug(layout: &Layout, release: &Path, debug: &Path) -> Result<Layout> {
    let in_debug = |path: &RelPath| RelPath::known(DEBUG_FOLDER).join(path);
    let mut extended = layout.clone();
    for file in &mut extended.file {
        let copies = Vec::from_iter(file.path.iter().map(in_debug));
        file.path.extend(copies);
    }
    for edit in &mut extended.edit {
        let has_text = |path: &&RelPath| {
            fs_err::read_to_string(path.under(debug)).is_ok_and(|text| text.contains(&edit.find))
        };
        let copies = Vec::from_iter(edit.path.iter().filter(has_text).map(in_debug));
        edit.path.extend(copies);
    }
    for (path, symbols) in &layout.weak_symbols {
        if path.under(debug).is_file() {
            extended
                .weak_symbols
                .insert(in_debug(path), symbols.clone());
        }
    }
    for (link, target) in &layout.links {
        if link.parent().under(debug).join(target).exists() {
            extended.links.insert(in_debug(link), target.clone());
        }
    }

    for item in files::walk(release).filter(|item| files::is_library(item.path())) {
        let path = RelPath::posix(&slashed_in(release, item.path()))?;
        if !path.under(debug).exists()
            && let Some(name) = debug_name(item.path(), &path.parent().under(debug))?
        {
            extended.links.entry(in_debug(&path)).or_insert(name);
        }
    }
    Ok(extended)
}

/// Where only Debug is built, a project may still put a `d` after a library's name, and leave it out of its pkg-config file.
/// This adds a link for each such name.
pub fn link_names_without_postfix(layout: &mut Layout, installed: &Path) -> Result<()> {
    for file in files::children(&installed.join("lib/pkgconfig"))?
        .iter()
        .filter(|own| own.is_file())
    {
        let text = String::from_utf8_lossy(&fs_err::read(file)?).into_owned();
        for name in text
            .split_whitespace()
            .filter_map(|word| word.strip_prefix("-l"))
        {
            for ending in ["a", "so"] {
                let (usual, own) = (
                    format!("lib/lib{name}.{ending}"),
                    format!("lib{name}d.{ending}"),
                );
                if installed.join("lib").join(&own).is_file() && !installed.join(&usual).exists() {
                    layout.links.entry(RelPath::posix(&usual)?).or_insert(own);
                }
            }
        }
    }
    Ok(())
}

/// Finds the library in `folder` whose name is that of `release` with the least added, such as `d` or `-debug`, anywhere.
fn debug_name(release: &Path, folder: &Path) -> Result<Option<String>> {
    let usual = files::name_of(release);
    let has_its_letters = |name: &str| {
        let mut letters = name.chars();
        usual
            .chars()
            .all(|wanted| letters.any(|letter| letter == wanted))
    };
    let mut candidates = files::children(folder)?;
    candidates.retain(|path| {
        let name = files::name_of(path);
        has_its_letters(&name)
            && path.extension() == release.extension()
            && !release.with_file_name(name).exists()
    });
    Ok(candidates
        .iter()
        .map(|path| files::name_of(path))
        .min_by_key(String::len))
}
