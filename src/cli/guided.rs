//! The guided installer asks for the same edit that `install`'s arguments make, and prints those arguments.

use std::collections::BTreeSet;

use super::install_steps::{self, Options};
use super::output::say;
use super::session::Session;
use super::{dialogue, stamps};
use crate::authoring::import::list_in;
use crate::error::{Result, join_with};
use crate::install::{Edit, TargetChoice};
use crate::kit::{Kit, Shell};

pub fn run(session: &Session) -> Result<()> {
    let project = session.project_or_new()?;
    let edit = Edit {
        has_proposed_versions: true,
        ..dialogue::ask_everything(session, &project)?
    };
    let list = list_in(&project.dir);
    say("");
    let (kit, next) = install_steps::install(session, project, &edit, &Options::default())?;
    stamps::renew(session, &session.kit);

    let mut flags = kit.plan.kit_flag();
    for folder in &session.global.manifests {
        flags += &format!(" --manifests {}", Shell::word(&folder.to_string_lossy()));
    }
    say("The same without questions, for CI:");
    if !edit.remove.is_empty() {
        say(format_args!(
            "  kitpin remove{flags} {}",
            join_with(&edit.remove, " ")
        ));
    }
    if !edit.remove_components.is_empty() {
        let components = join_with(&edit.remove_components, ",");
        say(format_args!(
            "  kitpin remove{flags} --component {components}"
        ));
    }
    let words = arguments(&edit, &kit, list);
    say(format_args!(
        "  kitpin install{flags} {} --yes",
        join_with(words.iter().map(|word| Shell::word(word)), " ")
    ));
    next.say(session);
    Ok(())
}

/// Returns the arguments of `install` for all that the dialogue can set. `list` is the file that it offers to import.
fn arguments(edit: &Edit, kit: &Kit, list: &str) -> Vec<String> {
    let mut words = Vec::new();
    for spec in &edit.add {
        words.push(match &spec.version {
            Some(version) => format!("{}@{version}", spec.name),
            None => spec.name.to_string(),
        });
    }
    if !edit.requests.is_empty() {
        words.extend(["--requirements".into(), list.into()]);
    }
    if let Some(profile) = edit.profile {
        words.extend(["--profile".into(), profile.to_string()]);
    }
    if !edit.add_components.is_empty() {
        words.extend(["--component".into(), join_with(&edit.add_components, ",")]);
    }
    if !edit.gpus.is_empty() {
        words.extend(["--gpu".into(), edit.gpus.join(",")]);
    }
    match edit.target {
        Some(TargetChoice::Named(target)) => words.extend(["--target".into(), target.to_string()]),
        Some(TargetChoice::Host) => words.extend(["--target".into(), "host".into()]),
        None => {}
    }
    if let Some(runtime) = edit.msvc_runtime {
        words.extend(["--msvc-runtime".into(), runtime.to_string()]);
    }
    if let Some(folder) = &edit.folders.winsysroot {
        words.extend(["--winsysroot".into(), folder.display().to_string()]);
    }
    if let Some(folder) = &edit.folders.rocm_path {
        words.extend(["--rocm-path".into(), folder.display().to_string()]);
    }
    if edit.pinned_rocm {
        words.push("--pinned-rocm".into());
    }
    let licences = kit.plan.recipes.iter().flat_map(|recipe| &recipe.accept);
    let names: BTreeSet<_> = licences.map(|licence| &licence.name).collect();
    if !names.is_empty() {
        words.extend(["--accept-license".into(), join_with(names, ",")]);
    }
    words
}
