//! One CMake preset for each kit, in `CMakeUserPresets.json`. kitpin touches only the presets that carry its mark.

use std::path::Path;

use serde_json::{Value, json};

use super::{Kit, Output, TOOLCHAIN_FILE};
use crate::error::{Error, Result};
use crate::model::{Name, package};
use crate::plan::DEFAULT_KIT;
use crate::toml_file::read_text;

const FILE: &str = "CMakeUserPresets.json";
/// The first version with `toolchainFile`.
const VERSION: u64 = 3;
const LISTS: [&str; 3] = ["configurePresets", "buildPresets", "testPresets"];

pub fn name(kit: &Name) -> String {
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
pub fn merged(kit: &Kit, project: &Path, kits: &[&Name]) -> Result<Option<Output>> {
    let path = project.join(FILE);
    let old = read(&path)?;
    let mut new = old.clone().unwrap_or_else(|| json!({ "version": VERSION }));
    let own = name(&kit.plan.kit);
    let is_ours = |preset: &Value| preset["vendor"]["kitpin"].is_object();
    let theirs = [
        Some(&new),
        read(&project.join("CMakePresets.json"))
            .ok()
            .flatten()
            .as_ref(),
    ]
    .into_iter()
    .flatten()
    .any(|file| {
        LISTS
            .iter()
            .flat_map(|list| file[list].as_array().into_iter().flatten())
            .any(|preset| preset["name"] == own && !is_ours(preset))
    });
    if theirs {
        // CMake refuses two presets of one name, and this one is the user's to keep.
        return Ok(None);
    }
    new["version"] = new["version"].as_u64().unwrap_or(0).max(VERSION).into();
    for (list, preset) in LISTS.into_iter().zip(presets(kit, &own)) {
        let mut all = new[list].as_array().cloned().unwrap_or_default();
        all.retain(|other| !is_ours(other) || kits.iter().any(|kit| other["name"] == name(kit)));
        match all.iter_mut().find(|other| other["name"] == own) {
            Some(place) => *place = preset,
            None => all.push(preset),
        }
        new[list] = all.into();
    }
    Ok((old.as_ref() != Some(&new)).then(|| (path, Some(format!("{new:#}\n")))))
}

fn read(path: &Path) -> Result<Option<Value>> {
    let parse = |text: String| {
        let error =
            |why: String| Error::new(format!("left `{}` as it is", path.display())).cause(why);
        let value: Value = serde_json::from_str(&text)
            .map_err(|why| error(format!("it is not plain JSON: {why}")))?;
        let lists_fit = value.is_object()
            && LISTS
                .iter()
                .all(|list| value[list].is_null() || value[list].is_array());
        if lists_fit {
            Ok(value)
        } else {
            Err(error("it is not a file of CMake presets".into()))
        }
    };
    read_text(path)?.map(parse).transpose()
}

/// They hold no path of this machine.
fn presets(kit: &Kit, own: &str) -> [Value; 3] {
    let name = &kit.plan.kit;
    let (folder, build) = (
        if *name == *DEFAULT_KIT {
            String::new()
        } else {
            format!("{name}/")
        },
        build_folder(name),
    );
    let vendor = json!({ "kitpin": { "kit": name } });
    let mut configure = json!({
        "name": own,
        "displayName": own,
        "description": "Written by `kitpin install`. To change it, inherit from it.",
        "binaryDir": format!("${{sourceDir}}/{build}"),
        "toolchainFile": format!("${{sourceDir}}/.kitpin/{folder}{TOOLCHAIN_FILE}"),
        "cacheVariables": { "CMAKE_EXPORT_COMPILE_COMMANDS": "ON" },
        "vendor": vendor,
    });
    // Visual Studio's generators ignore the kit's compilers.
    if kit.plan.has(package::NINJA) || kit.plan.host.is_windows() && kit.compiler().is_some() {
        configure["generator"] = "Ninja".into();
    }
    let follower = json!({ "name": own, "configurePreset": own, "vendor": vendor });
    [configure, follower.clone(), follower]
}
