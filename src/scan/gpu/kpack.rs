//! AMD's kpack split, which takes the GPU code out of a library and puts it into one `.kpack` archive for each target.
//!
//! The library keeps a reference: its own name, and the paths of its archives, such as `../.kpack/blas_lib_@GFXARCH@.kpack`.
//! An archive ends with a table that has, for each `NAME#INDEX`, the targets of that library's bundle. Both are MessagePack.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::message_pack::Reader;
use crate::host::files;
use crate::scan::unit::{Kind, Kpack, Unit};
use crate::scan::window::{Window, number};

/// The HIP runtime puts the GPU's target in place of this.
const PLACEHOLDER: &str = "@GFXARCH@";
const LARGEST_REFERENCE: u64 = 64 << 10;
const LARGEST_TABLE: u64 = 256 << 20;

/// This has the targets of each bundle, by the bundle's key.
type Table = BTreeMap<String, BTreeSet<String>>;

pub fn starts(bytes: &[u8]) -> bool {
    // The version that follows is small.
    matches!(bytes.strip_prefix(b"KPAK"), Some([_, 0, 0, 0, ..]))
}

pub fn read_archive(window: Window, unit: &mut Unit) {
    unit.kind = Kind::KpackArchive;
    match read_table(window) {
        Ok(table) => {
            unit.add_bundle(table.values().flatten().cloned().collect());
            unit.kpack = Some(Kpack::Archive(table));
        }
        Err(why) => unit.cannot_read(why),
    }
}

fn read_table(window: Window) -> Result<Table, String> {
    let damaged = || "the table of the kpack archive is truncated or damaged".to_owned();
    if !starts(&window.head(8)) {
        return Err("it is not a kpack archive".into());
    }
    let mut header = window.from(4);
    let version = number::<4>(&mut header).map_err(|_| damaged())?;
    if version != 1 {
        return Err(format!(
            "the kpack archive has version {version}, and kitpin knows 1"
        ));
    }
    let offset = number::<8>(&mut header).map_err(|_| damaged())?;
    parse_table(&window.from(offset).head(LARGEST_TABLE)).ok_or_else(damaged)
}

fn parse_table(bytes: &[u8]) -> Option<Table> {
    let mut table = Table::new();
    for (key, entries) in Reader::new(bytes).get("toc")?.map()? {
        let targets = entries.map()?.into_iter().map(|(target, _)| target.into());
        table.insert(key.to_owned(), targets.collect());
    }
    Some(table)
}

/// Reads the section of a library that says where its GPU code has gone. `follow_references` then finds that code.
pub fn read_reference(section: Window, unit: &mut Unit) {
    unit.kpack = parse_reference(&section.head(LARGEST_REFERENCE));
    if unit.kpack.is_none() {
        unit.cannot_read("its reference to kpack archives is damaged");
    }
}

fn parse_reference(bytes: &[u8]) -> Option<Kpack> {
    let reference = Reader::new(bytes);
    let mut paths = Vec::new();
    for path in reference.get("kpack_search_paths")?.array()? {
        let path = path.text()?;
        // Early releases name a list of the archives, which lies beside them.
        paths.push(match path.strip_suffix(".kpm") {
            Some(start) => format!("{start}_{PLACEHOLDER}.kpack"),
            None => path.to_owned(),
        });
    }
    let name = reference.get("kernel_name")?.text()?.to_owned();
    Some(Kpack::Reference { name, paths })
}

/// Gives each split library the targets that its archives have for it.
///
/// A file's archives are looked for on disk. Those of a wheel's member are looked for in all the wheels among the units,
/// since AMD puts them into wheels of their own, which install into the same folder.
pub fn follow_references(units: &mut [Unit]) {
    let mut archives = Archives::default();
    for unit in units.iter() {
        if unit.kind == Kind::KpackArchive
            && let Some(member) = unit.path_in_wheel()
        {
            let table = match &unit.kpack {
                Some(Kpack::Archive(table)) => Ok(table.clone()),
                _ => Err(unit.unreadable_gpu_code.clone().unwrap_or_default()),
            };
            archives.in_wheels.insert(member.into(), table);
        }
    }
    for unit in units {
        if let Some(Kpack::Reference { name, paths }) = unit.kpack.clone()
            && let Err(why) = add_targets(unit, &name, &paths, &mut archives)
        {
            unit.cannot_read(why);
        }
    }
}

/// This keeps the table of each archive by the archive's path, since many libraries share one.
#[derive(Default)]
struct Archives {
    in_wheels: BTreeMap<PathBuf, Result<Table, String>>,
    on_disk: BTreeMap<PathBuf, Result<Table, String>>,
}

fn add_targets(
    unit: &mut Unit,
    name: &str,
    paths: &[String],
    archives: &mut Archives,
) -> Result<(), String> {
    let member = unit.path_in_wheel().map(Path::to_owned);
    let own_path = match &member {
        Some(member) => member.clone(),
        None => files::real_path(&unit.file).map_err(|error| error.on_one_line())?,
    };
    let mut bundles = Table::new();
    for path in paths {
        let pattern = files::without_dots(&own_path.with_file_name(path));
        let known = if member.is_some() {
            &archives.in_wheels
        } else {
            read_from_disk(&pattern, &mut archives.on_disk);
            &archives.on_disk
        };
        for (archive, table) in known.iter().filter(|(own, _)| matches(&pattern, own)) {
            let in_archive = |why| format!("it lies in `{}`, and {why}", archive.display());
            for (key, targets) in table.as_ref().map_err(in_archive)? {
                if key == name || key.rsplit_once('#').is_some_and(|(own, _)| own == name) {
                    let bundle = bundles.entry(key.clone()).or_default();
                    bundle.extend(targets.iter().cloned());
                }
            }
        }
    }
    for targets in bundles.into_values() {
        unit.add_bundle(targets);
    }
    if unit.gpu_targets.is_empty() {
        return Err(format!(
            "it was moved to the kpack archives `{}`, and no such archive has it",
            paths.join("`, `").replace(PLACEHOLDER, "*")
        ));
    }
    Ok(())
}

fn read_from_disk(pattern: &Path, known: &mut BTreeMap<PathBuf, Result<Table, String>>) {
    let read = |path: &PathBuf| {
        let file = std::fs::File::open(path).map_err(|error| error.to_string())?;
        read_table(Window::whole(&file).map_err(|error| error.to_string())?)
    };
    let folder = pattern.parent().unwrap_or(pattern);
    for path in files::children(folder).unwrap_or_default() {
        if matches(pattern, &path) && path.is_file() {
            known.entry(path).or_insert_with_key(read);
        }
    }
}

fn matches(pattern: &Path, path: &Path) -> bool {
    let (wanted, name) = (files::name_of(pattern), files::name_of(path));
    let Some((before, after)) = wanted.split_once(PLACEHOLDER) else {
        return pattern == path;
    };
    let target = name
        .strip_prefix(before)
        .and_then(|rest| rest.strip_suffix(after));
    // No target has an underscore, so `torch_@GFXARCH@` does not match `torch_vision_gfx90a`.
    pattern.parent() == path.parent() && target.is_some_and(|target| !target.contains('_'))
}
