//! Compares two files or folders, and tells where and why they differ.

mod cause;
mod parts;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use self::parts::Difference;
use super::audit::{Finding, is_passed_over};
use crate::error::{Error, Result, join_first};
use crate::host::files::is_executable;
use crate::host::slashed;
use crate::parallel;
use crate::scan;
use crate::store::hash_file;

/// In bytes. A larger file is only hashed.
const LARGEST_EXPLAINED: u64 = 2 << 30;

pub struct Comparison {
    /// How many files were compared, or missed.
    pub count: usize,
    pub findings: Vec<Finding>,
}

pub fn compare(first: &Path, second: &Path) -> Result<Comparison> {
    let mut pairs = Vec::new();
    match (is_folder(first)?, is_folder(second)?) {
        (false, false) => pairs.push([first, second].map(|path| Some(path.to_owned()))),
        (true, true) => {
            let listings = [files_in(first)?, files_in(second)?];
            let names: BTreeSet<&PathBuf> = listings.iter().flat_map(BTreeMap::keys).collect();
            for name in names {
                pairs.push([0, 1].map(|side| listings[side].get(name).cloned()));
            }
        }
        _ => {
            let (first, second) = (first.display(), second.display());
            return Err(
                Error::new(format!("cannot compare `{first}` with `{second}`"))
                    .cause("one is a folder, and the other is a file")
                    .hint("name two files, or two folders"),
            );
        }
    }
    let compare_one = |pair: &[Option<PathBuf>; 2]| match pair {
        [Some(one), Some(other)] => compare_files(one, other, one != first),
        [Some(one), None] => Ok(vec![missing(&slashed(one), &slashed(second))]),
        [None, Some(other)] => Ok(vec![missing(&slashed(other), &slashed(first))]),
        [None, None] => Ok(Vec::new()),
    };
    let findings = parallel::map(&pairs, compare_one)?;
    Ok(Comparison {
        count: pairs.len(),
        findings: findings.into_iter().flatten().collect(),
    })
}

fn is_folder(path: &Path) -> Result<bool> {
    let found = path.metadata().map_err(|error| {
        Error::from(error)
            .context(format!("cannot compare `{}`", path.display()))
            .or_hint("name files or folders that exist")
    })?;
    Ok(found.is_dir())
}

/// By their paths in the folder. Of a build folder only what compilers and linkers made counts, since the build
/// system's own files name their folder.
fn files_in(folder: &Path) -> Result<BTreeMap<PathBuf, PathBuf>> {
    let is_build = scan::is_build_folder(folder);
    let is_meson_probe = |item: &walkdir::DirEntry| item.file_name() == "meson-private";
    let is_wanted = |item: &walkdir::DirEntry| {
        item.depth() == 0 || !is_build || !(is_passed_over(item) || is_meson_probe(item))
    };
    let mut files = BTreeMap::new();
    for item in walkdir::WalkDir::new(folder)
        .into_iter()
        .filter_entry(is_wanted)
    {
        let item = item.map_err(|error| {
            Error::new(error.to_string()).hint("check its permissions, or leave it out")
        })?;
        let (path, kind) = (item.path(), item.file_type());
        let counts = if is_build {
            kind.is_file() && scan::is_built(path)?
        } else {
            let is_objects_record =
                scan::dependencies::is_record(path) && path.with_extension("o").exists();
            kind.is_file() && !is_objects_record || kind.is_symlink()
        };
        if counts {
            let name = path.strip_prefix(folder).unwrap_or(path);
            files.insert(name.to_owned(), path.to_owned());
        }
    }
    Ok(files)
}

fn missing(file: &str, other: &str) -> Finding {
    Finding {
        check: "only-in-one",
        file: file.into(),
        has: format!("no counterpart in `{other}`"),
        wants: "the same files on both sides".into(),
        fix: "build the same targets, in empty folders".into(),
    }
}

/// `in_folders` is false for two files that were named, which are compared by their content alone.
fn compare_files(one: &Path, other: &Path, in_folders: bool) -> Result<Vec<Finding>> {
    let differs = |has: String, fix: &str| Finding {
        check: "differs",
        file: slashed(one),
        has,
        wants: format!("the same as `{}`", slashed(other)),
        fix: fix.into(),
    };
    let mut findings = Vec::new();
    if in_folders {
        let [own, others] = [kind_of(one)?, kind_of(other)?];
        if own != others {
            let has = format!("{own}, where the other has {others}");
            findings.push(differs(
                has,
                "install both in the same way, with relative links",
            ));
        }
        if one.is_symlink() || other.is_symlink() {
            return Ok(findings);
        }
    }
    let [own, others] = [hash_file(one)?, hash_file(other)?];
    if own == others {
        return Ok(findings);
    }
    if own.0.max(others.0) > LARGEST_EXPLAINED {
        let has = "other bytes; kitpin does not look for the cause in a file of over 2 GiB".into();
        findings.push(differs(has, "compare the objects that it was made of"));
        return Ok(findings);
    }

    let (own, others) = (fs_err::read(one)?, fs_err::read(other)?);
    for difference in parts::differences(&own, &others) {
        findings.extend(explain(&difference, [slashed(one), slashed(other)]));
    }
    Ok(findings)
}

fn explain(difference: &Difference, files: [String; 2]) -> Vec<Finding> {
    const MOST_PLACES: usize = 6;
    let (member, sides) = match difference {
        Difference::OnlyIn(side, name) => {
            let file = format!("{}({name})", files[*side]);
            return vec![missing(&file, &files[1 - side])];
        }
        Difference::Bytes(member, sides) => (member, sides),
    };
    let [file, other] = files.map(|file| match member {
        Some(name) => format!("{file}({name})"),
        None => file,
    });
    let mut place = String::from("other bytes");
    if !sides.places.is_empty() {
        place += &format!(" in {}", join_first(&sides.places, MOST_PLACES));
    }
    let as_finding = |cause: cause::Cause| Finding {
        check: cause.check,
        file: file.clone(),
        has: format!("{place}; {}", cause.evidence),
        wants: format!("the same as `{other}`"),
        fix: cause.fix.into(),
    };
    cause::likely(sides).into_iter().map(as_finding).collect()
}

fn kind_of(path: &Path) -> Result<String> {
    let found = fs_err::symlink_metadata(path)?;
    Ok(if found.is_symlink() {
        format!("a link to `{}`", slashed(&fs_err::read_link(path)?))
    } else if is_executable(&found) == Some(true) {
        "a file that can be run".into()
    } else {
        "a plain file".into()
    })
}
