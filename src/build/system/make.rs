//! Builds a project that has only a Makefile, with `make` and `make install`.

use std::collections::BTreeSet;
use std::process::Command;

use super::job::Job;
use super::options::{self, as_switch};
use crate::error::{Error, Kind, Result, closest};
use crate::host::files;
use crate::model::Role;

/// These names lead to the build's compilers. A Makefile that sets others, such as `gcc`, reaches the same ones.
pub const COMPILERS: [(&str, &str); 2] = [("CC", "cc"), ("CXX", "c++")];
/// Makefiles know the prefix by one of these names.
const PREFIX_VARIABLES: [&str; 2] = ["PREFIX", "prefix"];
const OF_THE_KIT: [&str; 4] = ["CC", "CXX", "PREFIX", "prefix"];
/// This option names the targets to build in place of the first one. Make's variable for that has the same name.
const DEFAULT_GOAL: &str = ".DEFAULT_GOAL";
const USUAL_FOLDERS: [&str; 6] = [
    "bin",
    "include",
    "lib",
    "lib/pkgconfig",
    "share",
    "share/man",
];
/// Make's built-in rules read these variables, so a Makefile need not name them.
const BUILT_IN_VARIABLES: [&str; 9] = [
    "AR",
    "ARFLAGS",
    "ASFLAGS",
    "CFLAGS",
    "CPPFLAGS",
    "CXXFLAGS",
    "LDFLAGS",
    "LDLIBS",
    "MAKEFLAGS",
];
/// GNU Make says this, in one kind of quotes or another, if the Makefile lacks the target.
const NO_INSTALL_TARGET: [&str; 2] = [
    "No rule to make target 'install'.",
    "No rule to make target `install'.",
];

pub fn run(job: &mut Job) -> Result<()> {
    let prefix = job.workspace.spelled(&job.install_folder());
    let mut variables = Vec::from(PREFIX_VARIABLES.map(|name| format!("{name}={prefix}")));
    let words = words_in_makefiles(job)?;
    let mut goals = Vec::new();
    for (name, value) in options::of(job, &OF_THE_KIT)? {
        // As a variable, it would reach the Makefiles of subfolders too.
        if name == DEFAULT_GOAL {
            goals.extend(value.split_whitespace().map(str::to_owned));
            continue;
        }
        // To `ifdef`, `OFF` would mean on, and to a test for `1` or `yes`, `ON` would mean off.
        if as_switch(&value).is_some() && !words.contains("ON") && !words.contains("OFF") {
            return Err(Error::new(format!("its option `{name}` is true or false, which Make does not have"))
                .hint("write the text that its Makefile tests for, such as `1` or `yes`; an empty text turns an `ifdef` off"));
        }
        if !words.contains(&name) && !BUILT_IN_VARIABLES.contains(&&*name) {
            let meant = closest(&name, words.iter().map(String::as_str));
            let guess = meant.map(|meant| format!("; did you mean `{meant}`?"));
            job.warn(&format!(
                "has no Makefile that names its option `{name}`{}",
                guess.unwrap_or_default()
            ));
        }
        variables.push(format!("{name}={value}"));
    }
    // Many Makefiles count on these folders, which `/usr/local` has.
    let usual_folders = USUAL_FOLDERS.map(|name| job.install_folder().join(name));
    for folder in &usual_folders {
        fs_err::create_dir_all(folder)?;
    }
    build_and_install(job, &goals, &variables).map_err(|error| {
        if error.kind() != Kind::Failure || !job.run.log.last_output().is_ok_and(|output| output.contains("cannot stat")) {
            return error;
        }
        error.hint(format!("if a plain `make` does not build the library, name the target that does, as with `-D {DEFAULT_GOAL}=all`"))
    })?;
    for folder in usual_folders.iter().rev() {
        // Only an empty one goes.
        let _ = std::fs::remove_dir(folder);
    }
    Ok(())
}

/// `variables` go on Make's command line, where they outweigh the Makefile's own.
pub fn build_and_install(job: &mut Job, goals: &[String], variables: &[String]) -> Result<()> {
    let mut make = command(job)?;
    let cores = job.run.site.cores.reserve();
    make.arg(cores.make_flag()).args(goals).args(variables);
    job.execute(make)?;
    drop(cores);

    let mut make = command(job)?;
    make.args([
        "install".into(),
        format!("DESTDIR={}", job.staging_folder()),
    ])
    .args(variables);
    job.install(make).map_err(|error| {
        let output = job.run.log.last_output().unwrap_or_default();
        if error.kind() != Kind::Failure || !NO_INSTALL_TARGET.iter().any(|words| output.contains(words)) {
            return error;
        }
        Error::new("its Makefile has no `install` target")
            .cause("kitpin cannot tell which of the files that it builds are the library and its headers")
            .hint("add that target with one of its `patches`, or write a short CMake file for it and name that under `cmakelists`")
    })
}

fn command(job: &Job) -> Result<Command> {
    let mut make = job.command_in_sources(&job.run.inputs.program(Role::Make)?);
    make.envs(COMPILERS);
    Ok(make)
}

/// Returns the names and other words in the Makefiles, and in the files that they usually include.
fn words_in_makefiles(job: &Job) -> Result<BTreeSet<String>> {
    let mut words = BTreeSet::new();
    for item in files::walk(&job.workspace.folder.join(crate::model::origin::SOURCES)) {
        let name = files::name_of(item.path()).to_lowercase();
        let is_makefile = name.contains("make") && !name.contains("cmake")
            || [".mk", ".mak", ".inc", ".config"]
                .iter()
                .any(|ending| name.ends_with(ending));
        if is_makefile && item.path().is_file() {
            let bytes = fs_err::read(item.path())?;
            let text = String::from_utf8_lossy(&bytes);
            let is_separator = |c: char| !c.is_ascii_alphanumeric() && c != '_';
            words.extend(text.split(is_separator).map(str::to_owned));
        }
    }
    Ok(words)
}
