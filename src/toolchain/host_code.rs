//! The proxy's work for a kit's `sanitizers` and `flags`: it gives them to a command, and keeps them from device code and
//! from what only serves a build.

use std::ffi::OsString;
use std::path::Path;

use super::compiler_command::CompilerCommand;
use super::flags::{HostFlags, for_clang, quiet};
use super::invocation::{Invocation, Language, Meaning, Tool};
use crate::error::Result;
use crate::host::slashed;
use crate::model::Driver;

/// With these variables, a program that a build runs does not fail on a report. An error in its use of memory still ends it.
pub const QUIET_SANITIZERS: [(&str, &str); 3] = [
    (
        "ASAN_OPTIONS",
        "detect_leaks=0:detect_odr_violation=0:alloc_dealloc_mismatch=0:allocator_may_return_null=1",
    ),
    ("LSAN_OPTIONS", "detect_leaks=0"),
    ("TSAN_OPTIONS", "report_bugs=0"),
];
/// clang does not take options that start so after `-Xarch_host`, so a command with device code goes without them.
const NOT_FOR_HOST_ALONE: [&str; 4] = ["-O", "-Xclang=", "-m32", "-m64"];
/// These hold for host code alone as they are, and would have no effect after `-Xarch_host`.
const FOR_HOST_ALREADY: [&str; 2] = ["-flto", "-fno-lto"];
/// The functions of the sanitizers' runtimes have such names.
const RUNTIME_NAMES: [&str; 5] = ["__asan_", "__lsan_", "__sanitizer_", "__tsan_", "__ubsan_"];
const NO_LEAK_CHECK: &str = "int kitpin_no_leak_check(void) { return 1; }\n";

impl HostFlags {
    /// Puts the flags ahead of the command's own. A build system's check gets no sanitizer, since the functions of its
    /// runtime would pass for the C library's.
    pub(super) fn add_to(&self, invocation: &mut Invocation, is_check: bool) {
        let links = invocation.links();
        let compiles = invocation
            .sources()
            .any(|(_, language)| language != Language::Assembly);
        let sanitizers = match invocation.tool {
            Tool::Gcc => &self.sanitizers,
            _ => &self.clangs_sanitizers,
        };
        for (list, is_wanted) in [
            (&self.link, links),
            (&self.compile, compiles || links),
            (sanitizers, (compiles || links) && !is_check),
        ] {
            let words = spelled(list, invocation);
            if is_wanted && position_of(&words, invocation).is_none() {
                let flags = Invocation::parse(invocation.tool, words).arguments;
                invocation.arguments.splice(..0, flags);
            }
        }
    }

    /// Only the kit's own flags change. An equal one that the project passes, or that `device-flags` has, is meant for both sides.
    pub(super) fn keep_from_device(&self, invocation: &mut Invocation) {
        let links_hip = invocation.links()
            && (invocation.tool == Tool::Hipcc || invocation.has(&["--hip-link"]));
        if invocation.tool == Tool::Gcc || !invocation.compiles_hip() && !links_hip {
            return;
        }
        let driver = invocation.driver();
        for list in [&self.clangs_sanitizers, &self.compile] {
            let Some(start) = position_of(&spelled(list, invocation), invocation) else {
                continue;
            };
            for (argument, flag) in invocation.arguments[start + 1..].iter_mut().zip(list) {
                argument.words = os_words(for_host_alone(flag, driver));
            }
        }
        // The link of relocatable device code looks past `-Xarch_host`, and would warn.
        if links_hip && !self.runtime.is_empty() {
            let flag = vec!["-fno-gpu-sanitize".into()];
            invocation.leading.extend(quiet(flag));
        }
    }

    /// Makes a link work with the sanitizers. `kit_folder` is given in a source build.
    pub(super) fn complete_link(
        &self,
        command: &mut CompilerCommand,
        kit_folder: Option<&Path>,
    ) -> Result<()> {
        if self.runtime.is_empty() || !command.invocation.links() {
            return Ok(());
        }
        if !command.invocation.has_any_starting_with(&["-fsanitize="]) {
            if !lacks_runtime(command)? {
                return Ok(());
            }
            command.invocation.leading.extend_from_slice(&self.runtime);
        }
        let invocation = &mut command.invocation;
        if invocation.has(&["-shared", "--shared"]) {
            // clang leaves its runtime to the program, while Meson and many projects forbid undefined symbols in a library.
            if invocation.tool != Tool::Gcc && cfg!(target_os = "linux") {
                invocation.trailing.push("-Wl,-z,undefs".into());
                // The small part that it does link would need functions that GCC's runtime lacks.
                if !invocation.has(&["-shared-libasan", "-shared-libsan"]) {
                    invocation.leading.push("-fno-sanitize-link-runtime".into());
                }
            }
        } else if let Some(folder) = kit_folder.filter(|_| self.finds_leaks)
            && !invocation.has(&["-r"])
            && cfg!(target_os = "linux")
        {
            turn_leak_check_off(command, folder)?;
        }
        Ok(())
    }
}

/// Returns a list as the command's tool gets it. For clang, the two words around it mark it as the kit's.
fn spelled(list: &[String], invocation: &Invocation) -> Vec<OsString> {
    os_words(match invocation.tool {
        Tool::Gcc => list.to_vec(),
        _ => quiet(for_clang(invocation.driver(), list)),
    })
}

fn os_words(words: Vec<String>) -> Vec<OsString> {
    words.into_iter().map(OsString::from).collect()
}

/// Finds the place among the arguments at which these words follow each other.
fn position_of(words: &[OsString], invocation: &Invocation) -> Option<usize> {
    let mut windows = invocation.arguments.windows(words.len().max(1));
    windows.position(|own| own.iter().flat_map(|one| &one.words).eq(words))
}

fn for_host_alone(flag: &str, driver: Driver) -> Vec<String> {
    let starts_with_any = |starts: &[&str]| starts.iter().any(|start| flag.starts_with(start));
    if starts_with_any(&NOT_FOR_HOST_ALONE) {
        Vec::new()
    } else if starts_with_any(&FOR_HOST_ALREADY) {
        quiet(for_clang(driver, &[flag.into()]))
    } else {
        quiet(for_clang(driver, &["-Xarch_host".into(), flag.into()]))
    }
}

/// Tries a link that has no sanitizer, and tells whether it fails because one of its libraries has.
fn lacks_runtime(command: &CompilerCommand) -> Result<bool> {
    let invocation = &command.invocation;
    let mut inputs = invocation.arguments.iter();
    let has_libraries = invocation.has_any_starting_with(&["-l"])
        || inputs.any(|own| {
            own.meaning == Meaning::Input(Language::Object)
                && own.path().extension().is_none_or(|ending| ending != "o")
        });
    // The standard input can be read only once.
    if !has_libraries || invocation.arguments.iter().any(|own| own.words == ["-"]) {
        return Ok(false);
    }
    let output = command.output(true)?;
    let text = String::from_utf8_lossy(&output.stderr);
    Ok(!output.status.success() && RUNTIME_NAMES.iter().any(|name| text.contains(name)))
}

/// A library's programs, such as a generator of code, run in other builds too, which must not fail on their leaks.
fn turn_leak_check_off(command: &mut CompilerCommand, kit_folder: &Path) -> Result<()> {
    let object = kit_folder.join("no-leak-check.o");
    if !object.exists() {
        let folder = tempfile::tempdir_in(kit_folder)?;
        let [source, made] =
            ["c", "o"].map(|ending| folder.path().join(format!("kitpin.{ending}")));
        fs_err::write(&source, NO_LEAK_CHECK)?;
        let (source, output) = (slashed(&source), slashed(&made));
        let words = ["-c", "-fPIC", "-x", "c", &source, "-o", &output].map(OsString::from);
        let mut compile = command.clone();
        compile.invocation = Invocation::parse(command.invocation.tool, words.into());
        // A compiler that needs more words than these leaves the matter to the build's variables.
        if !compile.output(true)?.status.success() {
            return Ok(());
        }
        fs_err::rename(made, &object)?;
    }
    // Unlike a definition in the object, this one cannot clash with the program's own.
    let alias = "-Wl,--defsym=__lsan_is_turned_off=kitpin_no_leak_check";
    let leading = &mut command.invocation.leading;
    leading.extend([slashed(&object), alias.into()]);
    Ok(())
}
