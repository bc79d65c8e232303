//! Entry points as shell scripts. All logic is in `toolchains/entry-point.sh`.

use std::path::Path;

use super::description::{Description, Kind};
use crate::error::join_with;
use crate::host::slashed;
use crate::kit::output::Output;
use crate::kit::quote::{posix_word, single_quoted};
use crate::model::Digest;
use crate::toolchain::Facts;

const LOGIC: &str = include_str!("../../../toolchains/entry-point.sh");
const SHARED_FILE: &str = "kit.sh";

pub fn outputs(facts: &Facts, description: &Description, folder: &Path) -> Vec<Output> {
    let shared = shared_text(facts, description);
    let stamp = Digest::of(&(&shared, description.configuration)).short(16);
    let mut outputs = vec![Output::Write(folder.join(SHARED_FILE), shared)];
    for (name, entry) in &description.entries {
        let function = match entry.kind {
            Kind::Clang => "kitpin_clang",
            Kind::ClangCl => "kitpin_clang_cl",
            Kind::Hipcc => "kitpin_hipcc",
            Kind::Hipconfig => "kitpin_hipconfig",
            Kind::GpuList => "kitpin_gpu_list",
            Kind::AgentList => "kitpin_agent_list",
        };
        let program = single_quoted(&entry.program.as_deref().map(slashed).unwrap_or_default());
        let text = format!(
            "#!/bin/sh\n\
            # Written by kitpin, for configuration {stamp}.\n\
            kitpin_self=$0\n\
            [ ! -L \"$0\" ] || kitpin_self=$(readlink -f -- \"$0\")\n\
            kitpin_tools=${{kitpin_self%/*}}/..\n\
            . \"$kitpin_tools/{SHARED_FILE}\"\n\
            {function} {program} \"$@\"\n"
        );
        outputs.push(Output::Script(folder.join("bin").join(name), text));
    }
    outputs
}

fn shared_text(facts: &Facts, description: &Description) -> String {
    let (mut headers, mut libraries, mut rpaths) = (Vec::new(), Vec::new(), Vec::new());
    // A Windows target has its search paths in the configuration files.
    if !facts.target().is_windows() {
        for folder in facts.header_folders() {
            headers.push(format!("-isystem{}", slashed(&folder)));
        }
        for folder in facts.library_folders() {
            libraries.push(format!("-L{}", slashed(&folder)));
        }
        // hipcc looks for it on the command line, and not in a configuration file.
        if facts.settings.is_reproducible() {
            rpaths.push("-fno-rtlib-add-rpath".into());
        }
        for folder in facts.rpath_folders() {
            rpaths.extend(["-Xlinker".into(), format!("-rpath={}", slashed(&folder))]);
        }
    }
    let mut variables = Vec::new();
    for (name, value) in &description.hip_variables {
        variables.push(format!("{name}={value}"));
    }

    let words = |words: Vec<String>| join_with(words.iter().map(|word| posix_word(word)), " ");
    let clang = facts.tool("clang").as_deref().map(slashed);
    let mut text = String::from("# Written by kitpin. `kitpin install` replaces it.\n");
    for (name, value) in [
        ("real_clang", clang.unwrap_or_default()),
        (
            "launcher",
            description
                .launcher
                .as_deref()
                .map(slashed)
                .unwrap_or_default(),
        ),
        ("gpus", description.gpus.clone()),
        ("system", description.system.clone()),
        ("header_flags", words(headers)),
        ("library_flags", words(libraries)),
        ("rpath_flags", words(rpaths)),
        ("hip_variables", words(variables)),
    ] {
        text += &format!("kitpin_{name}={}\n", single_quoted(&value));
    }
    // A checkout may have CRLF.
    format!("{text}\n{}", LOGIC.replace("\r\n", "\n"))
}
