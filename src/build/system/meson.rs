//! Builds a Meson project, with Ninja.

use std::path::Path;

use super::job::Job;
use super::options::{self, as_switch};
use crate::build::workspace::KIT_FOLDER;
use crate::error::Result;
use crate::host::slashed;
use crate::kit;
use crate::model::{BuildType, Role};

/// A library's own options may change these. A change here needs a new `BUILDER_VERSION`.
const DEFAULTS: [(&str, &str); 3] = [
    ("default_library", "static"),
    ("b_staticpic", "true"),
    ("b_ndebug", "if-release"),
];
const OF_THE_KIT: [&str; 8] = [
    "b_vscrt",
    "backend",
    "buildtype",
    "cmake_prefix_path",
    "libdir",
    "pkg_config_path",
    "prefix",
    "wrap_mode",
];
const OPTION_FILES: [&str; 2] = ["meson.options", "meson_options.txt"];

pub fn run(job: &mut Job) -> Result<()> {
    let arguments = setup_arguments(job)?;
    job.configure_once(&arguments, |job| {
        let mut meson = job.command(Role::Meson)?;
        meson
            .arg("setup")
            .args(&arguments)
            .env("NINJA", job.run.inputs.program(Role::Ninja)?);
        job.execute(meson)
    })?;
    job.run_ninja()?;
    let mut meson = job.command(Role::Meson)?;
    meson
        .args(["install", "--no-rebuild", "-C"])
        .arg(&job.build_folder);
    job.install(meson)
}

fn setup_arguments(job: &Job) -> Result<Vec<String>> {
    let (inputs, workspace) = (job.run.inputs, job.workspace);
    let kind = if inputs.abi.target == inputs.abi.host {
        "native"
    } else {
        "cross"
    };
    let machine_file = workspace.folder.join(KIT_FOLDER).join(kit::meson::FILE);
    let build_type = match workspace.pass.build_type(inputs) {
        BuildType::Debug => "debug",
        BuildType::Release => "release",
    };
    let mut arguments = vec![
        slashed(&job.build_folder),
        slashed(&job.source_folder()),
        format!("--{kind}-file={}", slashed(&machine_file)),
        format!("--prefix={}", slashed(&job.install_folder())),
        format!("--buildtype={build_type}"),
        "--libdir=lib".into(),
        // A subproject that comes with the sources may still be built.
        "--wrap-mode=nodownload".into(),
    ];
    for (name, value) in DEFAULTS {
        if !job.step.options.contains_key(name) {
            arguments.push(format!("-D{name}={value}"));
        }
    }
    for (name, value) in options::of(job, &OF_THE_KIT)? {
        let value = match as_switch(&value) {
            Some(is_on) => spell_switch(&declarations(&job.source_folder(), &name), &name, is_on),
            None => &value,
        };
        arguments.push(format!("-D{name}={value}"));
    }
    Ok(arguments)
}

/// Returns the text of the file that declares an option, which is a subproject's if its name has a colon.
fn declarations(sources: &Path, name: &str) -> String {
    let folder = match name.split_once(':') {
        Some((subproject, _)) => sources.join("subprojects").join(subproject),
        None => sources.to_owned(),
    };
    let bytes = OPTION_FILES
        .iter()
        .find_map(|file| fs_err::read(folder.join(file)).ok());
    String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
}

/// Each type of option has its own words for on and off, and Meson refuses the others.
fn spell_switch(declarations: &str, name: &str, is_on: bool) -> &'static str {
    let quoted_name = format!("'{}'", name.rsplit(':').next().unwrap_or(name));
    let packed = String::from_iter(declarations.split_whitespace());
    let own = packed
        .split("option(")
        .find(|own| own.starts_with(&quoted_name));
    let own = own.unwrap_or_default();
    let is_feature = own.contains("type:'feature'") || name == "auto_features";
    let choices = [
        ["enabled", "disabled"],
        ["yes", "no"],
        ["on", "off"],
        ["ON", "OFF"],
    ];
    let offered = choices
        .into_iter()
        .find(|[on, _]| is_feature || own.contains(&format!("'{on}'")));
    let [on, off] = offered.unwrap_or(["true", "false"]);
    if is_on { on } else { off }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_switch_takes_the_words_of_its_option() {
        let declarations = "option('tests', type : 'boolean', value : true)
            option(
              'zlib',
              type: 'feature',
            )
            option('simd', type: 'combo', choices: ['auto', 'yes', 'no'])";
        for (name, is_on, wanted) in [
            ("tests", false, "false"),
            ("zlib", true, "enabled"),
            ("inner:zlib", false, "disabled"),
            ("simd", true, "yes"),
            ("werror", true, "true"),
        ] {
            assert_eq!(spell_switch(declarations, name, is_on), wanted, "{name}");
        }
    }
}
