//! Makes a distribution's hardening flags safe for clang and for device code. Host code keeps those that clang has.

use std::path::Path;
use std::process::Command;

use super::flags::{END_OF_QUIET_FLAGS, START_OF_QUIET_FLAGS};
use super::invocation::{Argument, Invocation, Meaning};
use crate::host::process;

/// Options that start so are GCC's alone.
const ONLY_FOR_GCC: [&str; 4] = ["-specs", "--specs", "-ffat-lto-objects", "-fplugin=annobin"];
/// clang refuses options that start so for a GPU, or warns about them.
const ONLY_FOR_HOST: [&str; 6] = [
    "-fcf-protection",
    "-fstack-",
    "-fzero-call-used-regs",
    "-mbranch-protection",
    "-mshstk",
    "-mtls-dialect",
];
/// With these macros, the C and C++ libraries call functions that device code lacks.
const HOST_MACROS: [&str; 2] = ["_FORTIFY_SOURCE", "_GLIBCXX_ASSERTIONS"];
/// Only AMD's builds of clang have this option, which changes nothing but the time that a compile takes.
const PARALLEL_JOBS: &str = "-parallel-jobs=";

/// Leaves out the flags that `clang` does not have. If `has_device_code`, keeps the hardening flags to the host's code.
pub fn adapt(invocation: &mut Invocation, clang: &Path, has_device_code: bool) {
    let mut unknown = ONLY_FOR_GCC.to_vec();
    if invocation.has_any_starting_with(&[PARALLEL_JOBS]) && !has_parallel_jobs(clang) {
        unknown.push(PARALLEL_JOBS);
    }
    invocation
        .arguments
        .retain(|argument| !starts_with_any(argument, &unknown));
    for argument in &mut invocation.arguments {
        if has_device_code && is_only_for_host(argument) {
            // `-Xarch_host` takes one word, and by itself it gives a warning at every link.
            let flag = argument.words.iter().map(AsRef::as_ref).collect();
            argument.words = vec![START_OF_QUIET_FLAGS.into(), "-Xarch_host".into(), flag];
            argument.words.push(END_OF_QUIET_FLAGS.into());
        }
    }
}

fn is_only_for_host(argument: &Argument) -> bool {
    let Meaning::Option { name, value } = &argument.meaning else {
        return false;
    };
    let text = format!("{name}{}", value.as_deref().unwrap_or_default());
    let sets = |macro_name: &&str| {
        let definitions = text.strip_prefix("-Wp,").unwrap_or(&text).split(',');
        let mut names =
            definitions.filter_map(|own| own.strip_prefix("-D").or(own.strip_prefix("-U")));
        names.any(|own| own.split('=').next() == Some(macro_name))
    };
    starts_with_any(argument, &ONLY_FOR_HOST) || HOST_MACROS.iter().any(sets)
}

fn starts_with_any(argument: &Argument, starts: &[&str]) -> bool {
    let name = argument.name().unwrap_or_default();
    starts.iter().any(|start| name.starts_with(start))
}

fn has_parallel_jobs(clang: &Path) -> bool {
    process::output(Command::new(clang).args([&format!("{PARALLEL_JOBS}1"), "-E", "-"])).is_ok()
}
