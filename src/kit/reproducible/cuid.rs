//! The CUID, which sets the symbols of one HIP source apart from another's. clang's own is a hash of absolute paths.

use super::command_line::{CommandLine, Source, Tool};
use super::places::Places;
use crate::error::Result;
use crate::model::Digest;

/// The flags that fix it, for a command with one HIP source. `target` is CMake's name for what it is part of.
pub fn flags(line: &CommandLine, places: &Places, target: &str) -> Result<Vec<String>> {
    // The language may stand in a response file.
    let may_be_hip = |source: &Source| source.is_hip || !line.values("@").is_empty();
    let sources = Vec::from_iter(line.sources().into_iter().filter(may_be_hip));
    let ([source], false) = (&sources[..], has_own(line)) else {
        return Ok(Vec::new());
    };
    let path = &line.arguments[source.index];
    let mut inputs = vec![target.to_owned()];
    for option in ["-I", "-include"] {
        for path in line.values(option) {
            inputs.push(places.neutral(&places.absolute(path)));
        }
    }
    inputs.extend(line.values("-D").iter().map(|text| places.neutral(text)));
    inputs.push(places.neutral(&places.absolute(path)));
    // Two projects may have sources of one name.
    let content = Digest::sha256(&fs_err::read(path)?);
    Ok(vec![
        "--start-no-unused-arguments".into(),
        format!("-cuid={}", Digest::of(&(inputs, content)).short(16)),
        "--end-no-unused-arguments".into(),
    ])
}

fn has_own(line: &CommandLine) -> bool {
    let options = ["-cuid=", "-fuse-cuid="];
    line.tool == Tool::Gcc || options.iter().any(|option| !line.values(option).is_empty())
}

/// A command has only one CUID. So one with several HIP sources becomes one for each, and a link of their objects,
/// which go into the folder `objects`.
pub fn one_source_each(line: &CommandLine, objects: &str) -> Vec<CommandLine> {
    let sources = line.sources();
    if !has_several(line) {
        return vec![line.clone()];
    }
    let with_only = |kept: Option<usize>| {
        let mut part = line.clone();
        for source in sources.iter().rev() {
            if Some(source.index) != kept {
                part.arguments.remove(source.index);
            }
        }
        part
    };
    let (mut parts, mut link) = (Vec::new(), with_only(None));
    link.arguments = without_languages(&link.arguments);
    for (number, source) in sources.iter().enumerate() {
        let mut part = with_only(Some(source.index));
        if line.links() {
            let object = format!("{objects}/{number}.o");
            // The linker's options and inputs are still there.
            let more = ["-Qunused-arguments", "-c", "-o", &object];
            part.arguments.extend(more.map(str::to_owned));
            link.arguments.insert(number, object);
        }
        parts.push(part);
    }
    if line.links() {
        link.add_flags(["--hip-link".into()]);
        link.arguments.insert(0, "-Qunused-arguments".into());
        parts.push(link);
    }
    parts
}

pub fn has_several(line: &CommandLine) -> bool {
    let hip_sources = line.sources().iter().filter(|source| source.is_hip).count();
    let has_one_output = !line.links() && !line.values("-o").is_empty();
    hip_sources > 1 && !has_own(line) && !has_one_output
}

fn without_languages(arguments: &[String]) -> Vec<String> {
    let mut kept = Vec::new();
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        if word == "-x" {
            words.next();
        } else if !word.starts_with("-x") {
            kept.push(word.clone());
        }
    }
    kept
}
