//! The CUID sets the symbols of one HIP source apart from another's. clang's own is a hash of absolute paths.

use std::path::Path;

use super::folders::Folders;
use crate::error::Result;
use crate::model::Digest;
use crate::toolchain::flags::for_clang;
use crate::toolchain::invocation::{Argument, Invocation, Language, Meaning, Tool};

/// The flag that fixes the CUID of a command with one HIP source. `target` is CMake's name for what it is part of.
pub fn flag(invocation: &Invocation, folders: &Folders, target: &str) -> Result<Option<String>> {
    let ([source], false) = (&hip_sources(invocation)[..], has_own_cuid(invocation)) else {
        return Ok(None);
    };
    if !source.is_file() {
        return Ok(None);
    }
    let mut inputs = vec![target.to_owned()];
    for path in [invocation.values("-I"), invocation.values("-include")].concat() {
        inputs.push(folders.neutral(&folders.absolute(path.as_ref())));
    }
    inputs.extend(
        invocation
            .values("-D")
            .iter()
            .map(|text| folders.neutral(text)),
    );
    inputs.push(folders.neutral(&folders.absolute(source)));
    // Two projects may have sources of one name.
    let content = Digest::sha256(&fs_err::read(source)?);
    Ok(Some(format!(
        "-cuid={}",
        Digest::of(&(inputs, content)).short(16)
    )))
}

pub fn has_several_sources(invocation: &Invocation) -> bool {
    let has_one_output = !invocation.links() && !invocation.values("-o").is_empty();
    hip_sources(invocation).len() > 1 && !has_own_cuid(invocation) && !has_one_output
}

/// A command has only one CUID. So one with several HIP sources becomes one for each source, and a link of their
/// objects, which go into the folder `objects`.
pub fn one_for_each_source(whole: &Invocation, objects: &Path) -> Vec<Invocation> {
    let sources = Vec::from_iter(whole.sources().map(|(index, _)| index));
    let (mut parts, mut link) = (Vec::new(), whole.clone());
    for &source in &sources {
        let mut part = whole.clone();
        for &other in sources.iter().rev().filter(|other| **other != source) {
            part.arguments.remove(other);
        }
        if whole.links() {
            let object = objects.join(format!("{source}.o"));
            // The linker's options and inputs are still there.
            part.for_linker.clear();
            part.arguments.insert(0, Argument::stop("-c"));
            part.trailing
                .extend(["-Qunused-arguments", "-o"].map(String::from));
            part.trailing.push(object.to_string_lossy().into_owned());
            link.arguments[source] = Argument {
                words: vec![object.into()],
                meaning: Meaning::Input(Language::Object),
            };
        }
        parts.push(part);
    }
    if whole.links() {
        link.arguments
            .retain(|argument| argument.value_of("-x").is_none());
        link.leading.push("-Qunused-arguments".into());
        link.leading
            .extend(for_clang(whole.driver(), &["--hip-link".into()]));
        parts.push(link);
    }
    parts
}

fn hip_sources(invocation: &Invocation) -> Vec<&Path> {
    let sources = invocation
        .sources()
        .filter(|(_, language)| *language == Language::Hip);
    sources
        .map(|(index, _)| invocation.arguments[index].path())
        .collect()
}

fn has_own_cuid(invocation: &Invocation) -> bool {
    invocation.tool == Tool::Gcc || invocation.has_any_starting_with(&["-cuid=", "-fuse-cuid="])
}
