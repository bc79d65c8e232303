//! Keeps each kit's CMake presets, in `CMakeUserPresets.json`. kitpin touches only the presets that are as it wrote them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::output::{MODULES_FOLDER, Output};
use crate::error::{Error, Result, join};
use crate::host::{Observed, slashed_in};
use crate::model::{BuildType, Name};
use crate::plan::{DEFAULT_KIT, Plan};
use crate::toml_file::read_text;
use crate::toolchain::TOOLCHAIN_FILE;

pub const FILE: &str = "CMakeUserPresets.json";
/// This is the first version with `toolchainFile`.
const VERSION: u64 = 3;
/// This is the first version with `include`, by which Conan adds its presets.
const VERSION_FOR_CONAN: u64 = 4;
const LISTS: [&str; 3] = ["configurePresets", "buildPresets", "testPresets"];

const BUILD_TYPES: [&str; 2] = ["Debug", "Release"];

/// This stands for a configure, build and test preset of one name.
pub struct Preset {
    pub name: String,
    /// This folder lies in the project. clangd looks for `build/compile_commands.json` by itself.
    pub build_folder: String,
    build_type: Option<&'static str>,
}

impl Preset {
    /// Returns the preset without a build type.
    pub fn plain(kit: &Name) -> Self {
        let end = if *kit == *DEFAULT_KIT {
            String::new()
        } else {
            format!("-{kit}")
        };
        Self::ending_in(&end, None)
    }

    /// Lists the plain preset, and one for each build type. `kits` are all of the project's.
    pub fn all_of(kit: &Name, kits: &[&Name]) -> Vec<Self> {
        let mut presets = vec![Self::plain(kit)];
        for build_type in BUILD_TYPES {
            let [usual, with_dot] = Self::spellings(kit, build_type);
            // A kit may be named `debug`, but none has a dot in its name.
            let rival = usual.name.strip_prefix("kitpin-").unwrap_or_default();
            let is_taken = kits.iter().any(|kit| **kit == *rival);
            presets.push(if is_taken { with_dot } else { usual });
        }
        presets
    }

    /// Returns the preset for one build type.
    pub fn of_type(kit: &Name, kits: &[&Name], build_type: BuildType) -> Self {
        let name = build_type.to_string();
        let mut all = Self::all_of(kit, kits).into_iter();
        all.find(|preset| preset.build_type == Some(&name))
            .unwrap_or_else(|| Self::plain(kit))
    }

    fn spellings(kit: &Name, build_type: &'static str) -> [Self; 2] {
        let plain = Self::plain(kit).name;
        let own = plain.trim_start_matches("kitpin");
        ['-', '.'].map(|separator| {
            let end = format!("{own}{separator}{}", build_type.to_lowercase());
            Self::ending_in(&end, Some(build_type))
        })
    }

    /// Returns the kit and the preset for which kitpin wrote this entry, going by its marker and its name. A copy that the
    /// user has renamed still has the marker.
    fn of_entry(entry: &Value) -> Option<(Name, Self)> {
        let marker = &entry["vendor"]["kitpin"];
        let kit: Name = marker["kit"].as_str()?.parse().ok()?;
        let preset = match BUILD_TYPES
            .into_iter()
            .find(|known| marker["build-type"] == *known)
        {
            Some(build_type) => Self::spellings(&kit, build_type)
                .into_iter()
                .find(|preset| entry["name"] == preset.name)?,
            None => Self::plain(&kit),
        };
        (entry["name"] == preset.name).then_some((kit, preset))
    }

    fn ending_in(end: &str, build_type: Option<&'static str>) -> Self {
        Self {
            name: format!("kitpin{end}"),
            build_folder: format!("build{end}"),
            build_type,
        }
    }
}

/// Returns the file with this kit's presets and without those of kits that are gone, or `None` if it is right already.
/// The file is in `folder`, which is `project` or lies below it.
pub fn merged(
    plan: &Plan,
    project: &Path,
    folder: &Path,
    kits: &[&Name],
) -> Result<Option<Output>> {
    let path = folder.join(FILE);
    let new = changed(
        read(&path)?,
        &read_shared(folder),
        plan,
        project,
        folder,
        kits,
    );
    Ok(new.map(|new| Output::Write(path, format!("{new:#}\n"))))
}

/// This is a folder's file of presets, read once and sorted by kit. The presets that kitpin has written for one kit have no
/// bearing on another's, so each kit can be compared in a time that does not grow with the number of kits.
pub struct SortedByKit {
    pub folder: PathBuf,
    shared: Option<Value>,
    /// This is the file without the entries of `of_kits`.
    rest: Option<Value>,
    /// These have one item for each of the project's kits, in their order. Each entry stands with the name of its list.
    of_kits: Vec<Vec<(&'static str, Value)>>,
}

impl SortedByKit {
    /// `kits` are all of the project's, in ascending order.
    pub fn read(folder: &Path, kits: &[&Name]) -> Result<Self> {
        let (mut rest, mut of_kits) = (read(&folder.join(FILE))?, vec![Vec::new(); kits.len()]);
        for list in LISTS {
            let all = rest.as_mut().and_then(|file| file.get_mut(list));
            let Some(all) = all.and_then(Value::as_array_mut) else {
                continue;
            };
            for entry in std::mem::take(all) {
                let owner = Preset::of_entry(&entry).filter(|_| is_ours(&entry));
                match owner.and_then(|(kit, _)| kits.binary_search(&&kit).ok()) {
                    Some(index) => of_kits[index].push((list, entry)),
                    None => all.push(entry),
                }
            }
        }
        Ok(Self {
            folder: folder.to_owned(),
            shared: read_shared(folder),
            rest,
            of_kits,
        })
    }

    /// Tells whether [`merged`] would change the file.
    pub fn is_stale(&self, plan: &Plan, project: &Path, kits: &[&Name]) -> bool {
        let mut file = self.rest.clone();
        if let (Some(file), Ok(index)) = (&mut file, kits.binary_search(&&plan.kit)) {
            for (list, entry) in &self.of_kits[index] {
                if let Some(all) = file[list].as_array_mut() {
                    all.push(entry.clone());
                }
            }
        }
        changed(file, &self.shared, plan, project, &self.folder, kits).is_some()
    }
}

/// Reads the presets that the project's developers share, which kitpin never writes.
fn read_shared(folder: &Path) -> Option<Value> {
    read(&folder.join("CMakePresets.json")).unwrap_or_default()
}

fn changed(
    old: Option<Value>,
    shared: &Option<Value>,
    plan: &Plan,
    project: &Path,
    folder: &Path,
    kits: &[&Name],
) -> Option<Value> {
    let depth = folder.ancestors().take_while(|own| *own != project).count();
    // CMake refuses two presets of one name, and such a one is the user's to keep.
    let is_users = |preset: &Preset| {
        let mut files = old.iter().chain(shared);
        files.any(|file| has_users_preset(file, &preset.name))
    };
    let mut own = Preset::all_of(&plan.kit, kits);
    if is_users(&own[0]) {
        return None;
    }
    own.retain(|preset| !is_users(preset));

    let mut new = old.clone().unwrap_or_else(|| json!({}));
    new["version"] = new["version"].as_u64().unwrap_or(0).max(VERSION).into();
    drop_unless(&mut new, |other| {
        let is_own = own.iter().any(|preset| other["name"] == preset.name);
        is_own || other["vendor"]["kitpin"]["kit"] != *plan.kit && has_kit(other, kits)
    });
    for preset in &own {
        for (list, value) in
            LISTS
                .into_iter()
                .zip(values(&plan.kit, preset, plan.uses_ninja(), depth))
        {
            let mut all = match new[list].take() {
                Value::Array(all) => all,
                _ => Vec::new(),
            };
            put(&mut all, value);
            new[list] = all.into();
        }
    }
    if old.is_none() || uses_conan(folder) {
        admit_conan(&mut new);
    }
    Some(new).filter(|new| old.as_ref() != Some(new))
}

/// Returns the file without the presets of kits that are gone, or `None` if it has none.
pub fn pruned(project: &Path, kits: &[&Name]) -> Result<Option<Output>> {
    let path = project.join(FILE);
    let Some(old) = read(&path)? else {
        return Ok(None);
    };
    let mut new = old.clone();
    drop_unless(&mut new, |preset| has_kit(preset, kits));
    Ok((old != new).then(|| Output::Write(path, format!("{new:#}\n"))))
}

/// Tells whether the folder has the preset that kitpin has written under this name, even if the user has edited it since.
pub fn is_written(folder: &Path, preset: &Preset) -> bool {
    let file = read(&folder.join(FILE)).ok().flatten().unwrap_or_default();
    entries(&file).any(|entry| entry["name"] == preset.name && Preset::of_entry(entry).is_some())
}

/// Refuses to take a kit away while one of the user's presets builds on one of its presets.
pub fn check_unused(project: &Path, folder: &Path, kit: &Name) -> Result<()> {
    let path = folder.join(FILE);
    let Ok(Some(file)) = read(&path) else {
        return Ok(());
    };
    let of_kit =
        entries(&file).filter(|entry| Preset::of_entry(entry).is_some_and(|(own, _)| own == *kit));
    let names = BTreeSet::from_iter(of_kit.filter_map(|entry| entry["name"].as_str()));
    let mut users = BTreeSet::new();
    for entry in entries(&file).filter(|entry| !is_ours(entry)) {
        if references(entry).any(|name| names.contains(name)) {
            users.extend(entry["name"].as_str().map(|name| format!("`{name}`")));
        }
    }
    if users.is_empty() {
        return Ok(());
    }
    Err(Error::new(format!("cannot remove the kit `{kit}`"))
        .cause(format!(
            "these presets of yours in `{}` build on its presets: {}",
            slashed_in(project, &path),
            join(users)
        ))
        .hint("delete them, or base them on another kit's presets; then run the command again"))
}

/// Tells whether the folder is in a git repository whose own rules do not name its presets file.
pub fn is_unknown_to_git(folder: &Path) -> bool {
    let Some(top) = folder
        .ancestors()
        .find(|own| own.join(".git").observed().exists())
    else {
        return false;
    };
    let bases = folder.ancestors().take_while(|own| own.starts_with(top));
    let mut files = bases
        .map(|base| (base, base.join(".gitignore")))
        .chain([(top, top.join(".git/info/exclude"))]);
    !files.any(|(base, rules)| {
        let own_path = slashed_in(base, &folder.join(FILE));
        // A rule with a slash is about one place, unless it has a wildcard.
        let covers_it = |rule: &str| {
            let rule = rule.trim();
            rule == FILE
                || rule.trim_start_matches('/') == own_path
                || rule.contains('*') && rule.contains(FILE)
        };
        read_text(&rules).is_ok_and(|text| text.is_some_and(|text| text.lines().any(covers_it)))
    })
}

fn has_kit(preset: &Value, kits: &[&Name]) -> bool {
    let name = preset["vendor"]["kitpin"]["kit"].as_str();
    name.is_some_and(|name| kits.iter().any(|kit| **kit == *name))
}

/// Drops only kitpin's own presets. One to which a user's preset refers stays too, since CMake would refuse the whole file.
fn drop_unless(file: &mut Value, stays: impl Fn(&Value) -> bool) {
    let users = entries(file).filter(|entry| !is_ours(entry));
    let used = BTreeSet::from_iter(users.flat_map(references).map(str::to_owned));
    let is_used = |entry: &Value| {
        entry["name"]
            .as_str()
            .is_some_and(|name| used.contains(name))
    };
    for list in LISTS {
        if let Some(all) = file.get_mut(list).and_then(Value::as_array_mut) {
            all.retain(|entry| !is_ours(entry) || stays(entry) || is_used(entry));
        }
    }
}

/// Lists the presets of every sort, also those for packages and workflows.
fn entries(file: &Value) -> impl Iterator<Item = &Value> {
    let lists = LISTS
        .into_iter()
        .chain(["packagePresets", "workflowPresets"]);
    lists.filter_map(|list| file[list].as_array()).flatten()
}

/// Lists the names of the presets that an entry builds on.
fn references(entry: &Value) -> impl Iterator<Item = &str> {
    let items = |key: &str| entry[key].as_array().into_iter().flatten();
    let steps = items("steps").map(|step| &step["name"]);
    let single = [&entry["inherits"], &entry["configurePreset"]];
    single
        .into_iter()
        .chain(items("inherits"))
        .chain(steps)
        .filter_map(Value::as_str)
}

/// Presets with a build type stand after every kit's plain one.
fn put(all: &mut Vec<Value>, preset: Value) {
    let has_type = |preset: &Value| preset["vendor"]["kitpin"]["build-type"].is_string();
    if let Some(place) = all.iter_mut().find(|other| other["name"] == preset["name"]) {
        if is_ours(place) {
            *place = preset;
        }
        return;
    }
    let first_typed = all.iter().position(has_type).filter(|_| !has_type(&preset));
    all.insert(first_typed.unwrap_or(all.len()), preset);
}

fn uses_conan(project: &Path) -> bool {
    let names = ["conanfile.txt", "conanfile.py"];
    names
        .iter()
        .any(|name| project.join(name).observed().exists())
}

/// Conan adds its presets only to a file with its marker. One that holds the user's own stays closed to it.
fn admit_conan(file: &mut Value) {
    if entries(file).all(is_ours) && file["vendor"].is_null() {
        file["vendor"] = json!({ "conan": {} });
        file["version"] = file["version"].as_u64().max(Some(VERSION_FOR_CONAN)).into();
    }
}

/// An entry is kitpin's while it holds nothing but what kitpin writes. Once the user has edited it, it is theirs.
fn is_ours(entry: &Value) -> bool {
    Preset::of_entry(entry).is_some_and(|(kit, preset)| {
        // The folder may have moved, or got a kit of its own, since the entry was written.
        let toolchain = entry["toolchainFile"].as_str().unwrap_or_default();
        let written = values(&kit, &preset, true, toolchain.matches("../").count());
        written.iter().any(|written| is_part_of(entry, written))
    })
}

/// Earlier releases, and kits without Ninja, write fewer keys.
fn is_part_of(part: &Value, whole: &Value) -> bool {
    match part.as_object() {
        Some(keys) => {
            whole.is_object()
                && keys
                    .iter()
                    .all(|(key, value)| is_part_of(value, &whole[key]))
        }
        None => part == whole && !whole.is_null(),
    }
}

/// Tells whether the user has given this name to a preset that kitpin did not write under it.
fn has_users_preset(file: &Value, name: &str) -> bool {
    let lists = LISTS.iter().filter_map(|list| file[list].as_array());
    lists
        .flatten()
        .any(|entry| entry["name"] == name && Preset::of_entry(entry).is_none())
}

/// Reads the file as a plain value, since all that the user has in the file must survive.
fn read(path: &Path) -> Result<Option<Value>> {
    let Some(text) = read_text(path)? else {
        return Ok(None);
    };
    let error = |why: String| Error::new(format!("left `{}` as it is", path.display())).cause(why);
    let value: Value =
        serde_json::from_str(&text).map_err(|why| error(format!("it is not plain JSON: {why}")))?;
    let is_list = |list: &&str| value[list].is_null() || value[list].is_array();
    if !value.is_object() || !LISTS.iter().all(is_list) {
        return Err(error("it is not a file of CMake presets".into()));
    }
    Ok(Some(value))
}

/// The values hold no path of this machine. `depth` says how many folders below `kitpin.toml` the presets lie.
fn values(kit: &Name, preset: &Preset, uses_ninja: bool, depth: usize) -> [Value; 3] {
    let (own, up) = (&preset.name, "../".repeat(depth));
    let folder = if *kit == *DEFAULT_KIT {
        String::new()
    } else {
        format!("{kit}/")
    };
    let mut vendor = json!({ "kitpin": { "kit": kit } });
    if let Some(build_type) = preset.build_type {
        vendor["kitpin"]["build-type"] = build_type.into();
    }
    let mut configure = json!({
        "name": own,
        "displayName": own,
        "description": "Written by `kitpin install`. To change it, inherit from it.",
        "binaryDir": format!("${{sourceDir}}/{}", preset.build_folder),
        "toolchainFile": format!("${{sourceDir}}/{up}.kitpin/{folder}{TOOLCHAIN_FILE}"),
        "cacheVariables": {
            "CMAKE_EXPORT_COMPILE_COMMANDS": "ON",
            "CMAKE_PROJECT_INCLUDE_BEFORE": format!("${{sourceDir}}/{up}.kitpin/{folder}{MODULES_FOLDER}/preset-check.cmake"),
        },
        "vendor": vendor,
    });
    if uses_ninja {
        configure["generator"] = "Ninja".into();
    }
    let mut build = json!({ "name": own, "configurePreset": own, "vendor": vendor });
    let mut test = build.clone();
    if let Some(build_type) = preset.build_type {
        configure["cacheVariables"]["CMAKE_BUILD_TYPE"] = build_type.into();
        // This is for generators with several configurations.
        build["configuration"] = build_type.into();
        test["configuration"] = build_type.into();
        test["output"] = json!({ "outputOnFailure": true });
    }
    [configure, build, test]
}
