//! Makes a distribution's hardening flags safe for clang and for device code. Host code keeps those that clang has.

use std::path::Path;
use std::process::Command;

use super::flags::quiet;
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
    if has_device_code {
        for argument in &mut invocation.arguments {
            keep_from_device(argument);
        }
    }
}

fn keep_from_device(argument: &mut Argument) {
    // `-Xarch_host` takes one word, and by itself it gives a warning at every link.
    let for_host = |flag: &str| quiet(vec!["-Xarch_host".into(), flag.into()]);
    let Meaning::Option { name, value } = &argument.meaning else {
        return;
    };
    let flag = format!("{name}{}", value.as_deref().unwrap_or_default());
    let words = match flag.strip_prefix("-Wp,") {
        // The other macros of such a list must still reach device code.
        Some(list) if list.split(',').any(sets_host_macro) => {
            let (host, both): (Vec<_>, Vec<_>) =
                list.split(',').partition(|own| sets_host_macro(own));
            let mut words = for_host(&format!("-Wp,{}", host.join(",")));
            words.extend((!both.is_empty()).then(|| format!("-Wp,{}", both.join(","))));
            words
        }
        _ if sets_host_macro(&flag) || starts_with_any(argument, &ONLY_FOR_HOST) => for_host(&flag),
        _ => return,
    };
    argument.words = words.into_iter().map(Into::into).collect();
}

fn sets_host_macro(flag: &str) -> bool {
    let definition = flag.strip_prefix("-D").or(flag.strip_prefix("-U"));
    definition.is_some_and(|text| {
        HOST_MACROS
            .iter()
            .any(|name| text.split('=').next() == Some(name))
    })
}

fn starts_with_any(argument: &Argument, starts: &[&str]) -> bool {
    let name = argument.name().unwrap_or_default();
    starts.iter().any(|start| name.starts_with(start))
}

fn has_parallel_jobs(clang: &Path) -> bool {
    process::output(Command::new(clang).args([&format!("{PARALLEL_JOBS}1"), "-E", "-"])).is_ok()
}
