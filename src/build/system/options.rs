//! Prepares a library's `options` for Meson, autotools and Make.

use super::job::Job;
use crate::build::rpath::folder_for_pass;
use crate::error::{Error, Result};

const OWN_PREFIX: &str = "{prefix}";
const PREFIX_OF_NEED: &str = "{prefix:";

/// Returns each option with its value, in which `{prefix}` and `{prefix:NEED}` have become paths. `of_the_kit` has the
/// names that kitpin sets itself.
pub fn of(job: &Job, of_the_kit: &[&str]) -> Result<Vec<(String, String)>> {
    let (inputs, workspace) = (job.run.inputs, job.workspace);
    let mut options = Vec::new();
    for (name, value) in &job.step.options {
        if of_the_kit.contains(&name.trim_start_matches('-')) {
            return Err(Error::new(format!("kitpin sets `{name}` itself")).hint(
                "leave it out of `options`: a library is built for Debug and Release, with the kit's compiler, into a prefix of its own",
            ));
        }
        let mut value = value.replace(OWN_PREFIX, &workspace.spelled(&job.install_folder()));
        for need in inputs.needs() {
            let folder = workspace.spelled(&folder_for_pass(need, inputs, workspace.pass));
            value = value.replace(&format!("{PREFIX_OF_NEED}{}}}", need.name), &folder);
        }
        if let Some((_, rest)) = value.split_once(PREFIX_OF_NEED) {
            let need = rest.split('}').next().unwrap_or(rest);
            return Err(Error::new(format!(
                "its option `{name}` names the prefix of `{need}`, which its build does not see"
            ))
            .hint(format!("add `{need}` to its `needs`")));
        }
        options.push((name.clone(), value));
    }
    Ok(options)
}

/// Tells whether a value is `true` or `false`, which `kitpin.toml` gives as `ON` and `OFF`.
pub fn as_switch(value: &str) -> Option<bool> {
    match value {
        "ON" => Some(true),
        "OFF" => Some(false),
        _ => None,
    }
}
