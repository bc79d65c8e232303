//! One CMake preset for each kit, in `CMakeUserPresets.json`. kitpin touches only the presets that carry its mark.

use std::path::Path;

use serde_json::{Value, json};

use super::output::{MODULES_FOLDER, Output, TOOLCHAIN_FILE};
use crate::error::{Error, Result};
use crate::model::Name;
use crate::plan::{DEFAULT_KIT, Plan};
use crate::toml_file::read_text;

const FILE: &str = "CMakeUserPresets.json";
/// The first version with `toolchainFile`.
const VERSION: u64 = 3;
/// The first version with `include`, by which Conan adds its presets.
const VERSION_FOR_CONAN: u64 = 4;
const LISTS: [&str; 3] = ["configurePresets", "buildPresets", "testPresets"];

fn name(kit: &Name) -> String {
    if *kit == *DEFAULT_KIT {
        "kitpin".into()
    } else {
        format!("kitpin-{kit}")
    }
}

/// clangd looks for `build/compile_commands.json` by itself.
pub fn build_folder(kit: &Name) -> String {
    if *kit == *DEFAULT_KIT {
        "build".into()
    } else {
        format!("build-{kit}")
    }
}

/// The file with this kit's presets in it, less those of kits that are gone. `None` if it is right already.
pub fn merged(plan: &Plan, project: &Path, kits: &[&Name]) -> Result<Option<Output>> {
    let path = project.join(FILE);
    let old = read(&path)?;
    let own = name(&plan.kit);
    let shared = read(&project.join("CMakePresets.json")).unwrap_or_default();
    if old
        .iter()
        .chain(&shared)
        .any(|file| has_users_preset(file, &own))
    {
        // CMake refuses two presets of one name, and this one is the user's to keep.
        return Ok(None);
    }
    let mut new = old.clone().unwrap_or_else(|| json!({}));
    new["version"] = new["version"].as_u64().unwrap_or(0).max(VERSION).into();
    for (list, preset) in LISTS.into_iter().zip(presets(plan, &own)) {
        let mut all = new[list].as_array().cloned().unwrap_or_default();
        all.retain(|other| !is_ours(other) || kits.iter().any(|kit| other["name"] == name(kit)));
        match all.iter_mut().find(|other| other["name"] == own) {
            Some(place) => *place = preset,
            None => all.push(preset),
        }
        new[list] = all.into();
    }
    if old.is_none() || uses_conan(project) {
        admit_conan(&mut new);
    }
    if old.as_ref() == Some(&new) {
        return Ok(None);
    }
    Ok(Some(Output::Write(path, format!("{new:#}\n"))))
}

fn uses_conan(project: &Path) -> bool {
    let names = ["conanfile.txt", "conanfile.py"];
    names.iter().any(|name| project.join(name).exists())
}

/// Conan adds its presets only to a file with its mark. One that holds the user's own stays closed to it.
fn admit_conan(file: &mut Value) {
    let lists = LISTS.iter().filter_map(|list| file[list].as_array());
    let is_all_ours = lists.flatten().all(is_ours);
    if is_all_ours && file["vendor"].is_null() {
        file["vendor"] = json!({ "conan": {} });
        file["version"] = file["version"].as_u64().max(Some(VERSION_FOR_CONAN)).into();
    }
}

fn is_ours(preset: &Value) -> bool {
    preset["vendor"]["kitpin"].is_object()
}

fn has_users_preset(file: &Value, name: &str) -> bool {
    let mut presets = LISTS
        .iter()
        .filter_map(|list| file[list].as_array())
        .flatten();
    presets.any(|preset| preset["name"] == name && !is_ours(preset))
}

/// As a plain value, since all that the user has in the file must survive.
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

/// They hold no path of this machine.
fn presets(plan: &Plan, own: &str) -> [Value; 3] {
    let kit = &plan.kit;
    let folder = if *kit == *DEFAULT_KIT {
        String::new()
    } else {
        format!("{kit}/")
    };
    let vendor = json!({ "kitpin": { "kit": kit } });
    let mut configure = json!({
        "name": own,
        "displayName": own,
        "description": "Written by `kitpin install`. To change it, inherit from it.",
        "binaryDir": format!("${{sourceDir}}/{}", build_folder(kit)),
        "toolchainFile": format!("${{sourceDir}}/.kitpin/{folder}{TOOLCHAIN_FILE}"),
        "cacheVariables": {
            "CMAKE_EXPORT_COMPILE_COMMANDS": "ON",
            "CMAKE_PROJECT_INCLUDE_BEFORE": format!("${{sourceDir}}/.kitpin/{folder}{MODULES_FOLDER}/preset-check.cmake"),
        },
        "vendor": vendor,
    });
    if plan.uses_ninja() {
        configure["generator"] = "Ninja".into();
    }
    let follower = json!({ "name": own, "configurePreset": own, "vendor": vendor });
    [configure, follower.clone(), follower]
}
