//! Whether the kit builds small programs, and why not.

use std::path::Path;
use std::process::Command;

use super::by_cmake::Tools;
use super::by_hand;
use super::checks::Checks;
use super::trial::{self, Trial};
use crate::error::{Error, Result, join};
use crate::kit::Kit;
use crate::model::{Os, Role};
use crate::toolchain::{Facts, Prefix};

pub fn check(checks: &mut Checks, kit: &Kit, kit_folder: &Path, cmake: Option<&Path>) {
    let facts = kit.facts();
    let trials = trials(checks, &facts);
    if trials.is_empty() {
        return;
    }
    let tools = cmake.and_then(|cmake| Tools::find(cmake, &facts));
    if let Err(error) = try_all(checks, &facts, kit_folder, tools.as_ref(), &trials) {
        let error =
            explain(error, &facts).context("a small project cannot be set up with this kit");
        checks.failed("compile", &error);
    }
}

fn trials(checks: &mut Checks, facts: &Facts) -> Vec<Trial> {
    let mut trials = Vec::new();
    if facts.holder(Role::Hip).is_some() {
        trials.push(Trial::Hip);
    }
    let has_library = |prefix: &&Prefix| {
        prefix.tool(Role::Protoc.tool()).is_some() && prefix.path.join("lib").is_dir()
    };
    match (
        facts.holder(Role::Protoc).filter(has_library),
        by_hand::cxx(facts),
    ) {
        (Some(_), Some(_)) => trials.push(Trial::Protobuf),
        (Some(_), None) => checks.note(
            "compile",
            "found no C++ compiler to try protobuf with",
            "install one, or name it in `CXX`",
        ),
        (None, Some(_)) if trials.is_empty() && facts.has_own_compiler() => {
            trials.push(Trial::Plain)
        }
        (None, _) => {}
    }
    trials
}

/// Fails only for what stops every trial.
fn try_all(
    checks: &mut Checks,
    facts: &Facts,
    kit_folder: &Path,
    tools: Option<&Tools>,
    trials: &[Trial],
) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    trial::write_sources(folder)?;
    if let Some(tools) = tools {
        tools.configure(trials, folder, kit_folder)?;
    }
    for trial in trials {
        let what = match trial {
            Trial::Hip => format!("a HIP program for {}", join(facts.settings.gpus())),
            Trial::Protobuf => "a protobuf program".into(),
            Trial::Plain => "a C++ program".into(),
        };
        let built = match tools {
            Some(tools) => tools.build(*trial, folder).map(Some),
            None => by_hand::build(*trial, facts, kit_folder, folder).map(|()| None),
        };
        match built {
            Ok(Some(program)) => check_start(checks, facts, &what, &program),
            Ok(None) => checks.ok(
                "compile",
                format!("{what} compiles and links; the toolchain file was not tried, since that needs CMake, and Ninja \
                    or Make"),
            ),
            Err(error) => checks.failed("compile", &explain(error, facts).context(format!("{what} does not build"))),
        }
    }
    Ok(())
}

fn check_start(checks: &mut Checks, facts: &Facts, what: &str, program: &Path) {
    let built = format!("{what} compiles and links through the toolchain file");
    // The folder for temporary files may be mounted `noexec`, which `which` sees.
    if facts.host.os != Os::Linux || facts.target() != facts.host || which::which(program).is_err()
    {
        return checks.ok("compile", built);
    }
    match trial::run(&mut Command::new(program)) {
        Ok(()) => checks.ok("compile", format!("{built}, and starts")),
        Err(error) => {
            let hint = "look for an older copy of that library in `LD_LIBRARY_PATH` or `LD_PRELOAD`, then run `kitpin verify`";
            checks.failed(
                "compile",
                &error.context(format!("{what} does not start")).hint(hint),
            );
        }
    }
}

fn explain(error: Error, facts: &Facts) -> Error {
    let said = error.to_string();
    let lacks = |names: &[&str]| {
        names.iter().any(|name| {
            said.contains(&format!("'{name}' file not found"))
                || said.contains(&format!("cannot open {name}"))
        })
    };
    let hint = if said.contains("CMake Error") {
        "follow that message; every project that uses this kit would get the same error"
    } else if facts.target().is_windows() {
        "check the sysroot, and that its MSVC toolset suits this clang (`kitpin info`)"
    } else if lacks(&["features.h", "stdlib.h", "math.h", "crt1.o", "Scrt1.o"]) {
        "install glibc's development files (`libc6-dev` or `glibc-devel`)"
    } else if lacks(&["cmath", "array", "string"])
        || said.contains("Could not find standard C++ header")
    {
        "install the `libstdc++` headers of this machine's newest GCC (`libstdc++-N-dev` or `libstdc++-devel`)"
    } else {
        "look at `CXXFLAGS`, `HIPFLAGS` and `LDFLAGS`, and run `kitpin verify`; if that finds nothing, report this output"
    };
    error.or_hint(hint)
}
