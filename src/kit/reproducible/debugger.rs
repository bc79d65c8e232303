//! Writes files that lead gdb and lldb from the names in debug information back to the folders.

use std::path::Path;

use crate::host::slashed;
use crate::kit::output::Output;
use crate::kit::presets::Preset;
use crate::model::origin::SOURCES;
use crate::toolchain::Facts;
use crate::toolchain::reproducible::{PathMaps, names};

/// Source builds name the store's folders in this way, whatever the project's setting.
pub fn outputs(facts: &Facts, kit_folder: &Path) -> Vec<Output> {
    let is_wanted =
        facts.settings.is_reproducible() || facts.prefixes.iter().any(|prefix| prefix.from_source);
    let mut folders = PathMaps::of(facts).packages;
    if let Some(project) = kit_folder.ancestors().nth(facts.project_up()) {
        folders.insert(names::SOURCE.into(), project.to_owned());
        let build = project.join(Preset::plain(&facts.kit).build_folder);
        folders.insert(names::BUILD.into(), build);
    }

    // Without that setting, a library from a folder names its real sources.
    for prefix in facts
        .prefixes
        .iter()
        .filter(|_| facts.settings.is_reproducible())
    {
        let name = format!(
            "packages/{}/{}/{SOURCES}",
            prefix.neutral_name(),
            names::SOURCE
        );
        folders.extend(prefix.folder.clone().map(|folder| (name, folder)));
    }
    if facts.prefixes.iter().any(|prefix| prefix.from_source) && !facts.host.is_windows() {
        folders.insert(format!("{}/usr", names::SYSROOT), "/usr".into());
    }

    let mut outputs = Vec::new();
    for (file, usage, command) in [
        ("gdbinit", "gdb -x", "set substitute-path"),
        ("lldbinit", "lldb -S", "settings append target.source-map"),
    ] {
        let mut text = format!("# Written by kitpin, for `{usage}`.\n");
        for (name, folder) in &folders {
            let mut folder = slashed(folder);
            // lldb would evaluate what stands between two of these.
            if file == "lldbinit" {
                folder = folder.replace('`', "\\`");
            }
            text += &format!("{command} {}/{name} \"{folder}\"\n", names::ROOT);
        }
        let text = is_wanted.then_some(text);
        outputs.push(Output::write_or_remove(kit_folder.join(file), text));
    }
    outputs
}
