//! The proxy's work for ccache. It starts the kit's ccache where a command has no launcher, and sets any ccache up so that
//! it cannot give a stale object.
//!
//! ccache takes HIP for one more language that is preprocessed and compiled. It knows nothing of the device libraries,
//! of the variables that `hipcc` reads, or of the flags that stand behind `-Xarch_host`.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::compiler_command::CompilerCommand;
use super::facts::Facts;
use super::invocation::Tool;
use crate::error::join_with;
use crate::host::{self, change_stamp, files, process, slashed};
use crate::model::host_flags::is_native_flag;
use crate::model::{Digest, Role};

/// This is the name of the program, and its key in a layout's `tools`.
pub const CCACHE: &str = "ccache";
/// With this variable set, ccache only starts the compiler.
pub const NO_CCACHE: &str = "CCACHE_DISABLE";
/// With these kinds of `sloppiness`, ccache overlooks an edit of a header. To a project, the kit's headers are system headers.
const UNSAFE_SLOPPINESS: [&str; 3] = [
    "file_stat_matches",
    "file_stat_matches_ctime",
    "system_headers",
];
/// Flags that start so write or read a further file, which ccache knows of only if it sees the flag.
const WITH_MORE_FILES: [&str; 6] = [
    "--coverage",
    "-fprofile-",
    "-fstack-usage",
    "-ftest-coverage",
    "-ftime-trace",
    "-gsplit-dwarf",
];
/// Variables whose names start so decide what `hipcc` compiles.
const HIPCC_VARIABLES: [&str; 5] = ["DEVICE_LIB_", "HCC_", "HIP", "KITPIN_BUILD_GPUS", "ROCM_"];
/// These have such names too, and say only which GPUs a program may use.
const VISIBLE_DEVICES: &str = "_VISIBLE_DEVICES";

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct CompilerCache {
    /// The kit's ccache, if compiles go through it.
    pub program: Option<PathBuf>,
    /// The key and the prefix of each pinned package that holds a compiler or its C library.
    pinned: Vec<(Digest, PathBuf)>,
    /// The folders of an installed ROCm's clang and device libraries, whose files may change in place.
    watched: Vec<PathBuf>,
    is_reproducible: bool,
}

/// Returns the kit's ccache, if its compiles go through that. For Windows, ccache would refuse most of the kit's commands.
pub(super) fn program_of(facts: &Facts) -> Option<PathBuf> {
    let is_used = facts.package.is_none() && !facts.target().is_windows();
    facts.tool(CCACHE).filter(|_| is_used)
}

impl CompilerCache {
    pub(super) fn of(facts: &Facts) -> Self {
        let (mut pinned, mut watched) = (Vec::new(), Vec::new());
        for prefix in [Role::Compiler, Role::Hip, Role::Sysroot]
            .into_iter()
            .filter_map(|role| facts.holder(role))
        {
            if prefix.pinned {
                pinned.push((prefix.key, prefix.path.clone()));
            } else {
                let clang = prefix.tool(Role::Compiler.tool());
                watched.extend(clang.and_then(|path| Some(path.parent()?.to_owned())));
                watched.extend(prefix.tool(Role::Hip.tool()));
            }
        }
        watched.sort();
        watched.dedup();
        Self {
            program: program_of(facts),
            pinned,
            watched,
            is_reproducible: facts.settings.is_reproducible(),
        }
    }

    /// Puts `ccache` in front of a compile that has no launcher, and sets up whichever ccache the command then has.
    pub(super) fn prepare(&self, command: &mut CompilerCommand, ccache: Option<&Path>) {
        if !command.invocation.makes_objects() {
            return;
        }
        // The machine's `cc` may be a link to its own ccache.
        let real = files::real_path(command.program.as_ref()).unwrap_or_default();
        if let Some(ccache) = ccache.filter(|_| !files::name_of(&real).starts_with(CCACHE)) {
            command.launch_unless_launched(ccache);
        }
        let Some(ccache) = command.launcher(CCACHE) else {
            return;
        };
        let settings = settings_of(ccache);
        let setting = |name: &str| settings.get(name).map_or("", String::as_str);
        let kinds = setting("sloppiness").split([',', ' ']);
        let kinds = kinds.filter(|kind| !kind.is_empty() && !UNSAFE_SLOPPINESS.contains(kind));
        command.set("CCACHE_SLOPPINESS", join_with(kinds, ","));
        for name in ["CCACHE_IGNOREHEADERS", "CCACHE_IGNOREOPTIONS"] {
            command.set(name, "");
        }

        let invocation = &command.invocation;
        let has_hip = invocation.compiles_hip() || invocation.tool == Tool::Hipcc;
        if has_hip || self.is_pinned(command.program.as_ref()) {
            match self.compiler_check(command, has_hip) {
                Some(check) => command.set("CCACHE_COMPILERCHECK", format!("string:{check}")),
                None => command.set(NO_CCACHE, "1"),
            }
        } else if setting("compiler_check") == "none" {
            command.set("CCACHE_COMPILERCHECK", "mtime");
        }
        if has_hip {
            // In depend mode, ccache would go by clang's dependency file, which lacks the headers of device code.
            command.variables.push(("CCACHE_DEPEND".into(), None));
            command.set("CCACHE_NODEPEND", "1");
        }
    }

    /// Hashes all that decides the object and that ccache does not see. It is `None` if no hash would do.
    fn compiler_check(&self, command: &CompilerCommand, has_hip: bool) -> Option<String> {
        let invocation = &command.invocation;
        let mut inputs = Vec::from_iter(self.pinned.iter().map(|(key, _)| key.to_string()));
        inputs.extend(host::var("CCC_OVERRIDE_OPTIONS"));
        let mut unpinned = vec![PathBuf::from(&command.program)];
        if has_hip {
            if invocation.values("--offload-arch=").contains(&"native") {
                return None;
            }
            // clang's CUID has the object's name. Two objects with the same CUID do not link into one program.
            inputs.extend(invocation.values("-o").into_iter().map(str::to_owned));
            inputs.extend(self.hidden_inputs(command)?);
            let named = ["--hip-device-lib-path=", "--rocm-device-lib-path="];
            let named = named.iter().flat_map(|option| invocation.values(option));
            let mut folders = Vec::from_iter(named.map(PathBuf::from));
            folders.extend_from_slice(&self.watched);
            for folder in folders.iter().filter(|folder| !self.is_pinned(folder)) {
                unpinned.extend(files::children(folder).ok()?);
            }
        }
        if invocation.tool == Tool::Hipcc {
            inputs.extend(self.hipcc_variables(command));
        }
        for file in unpinned.iter().filter(|file| !self.is_pinned(file)) {
            let state = fs_err::metadata(file).ok();
            let stamp = state.map(|own| (own.len(), own.modified().ok(), change_stamp(&own)));
            inputs.push(format!("{} {stamp:?}", files::name_of(file)));
        }
        Some(Digest::of(&inputs).to_string())
    }

    /// Lists what ccache would hash for the flags behind `-Xarch_host`, if it saw them.
    fn hidden_inputs(&self, command: &CompilerCommand) -> Option<Vec<String>> {
        let mut inputs = Vec::new();
        let words = command.invocation.words();
        for pair in words.windows(2).filter(|pair| pair[0] == "-Xarch_host") {
            let flag = pair[1].to_string_lossy();
            if WITH_MORE_FILES.iter().any(|start| flag.starts_with(start)) {
                return None;
            } else if is_native_flag(&flag) {
                inputs.push(host::processor());
            } else if flag.starts_with("-g") && !self.is_reproducible {
                inputs.push(slashed(&std::env::current_dir().ok()?));
            }
        }
        Some(inputs)
    }

    /// The values lack the paths of the pinned packages, which differ from one store to the next.
    fn hipcc_variables(&self, command: &CompilerCommand) -> Vec<String> {
        let text = |word: &OsStr| word.to_string_lossy().into_owned();
        let all = std::env::vars_os().map(|(name, value)| (text(&name), Some(value)));
        let all = BTreeMap::from_iter(all.chain(command.variables.iter().cloned()));
        let mut lines = Vec::new();
        for (name, value) in &all {
            let is_read = HIPCC_VARIABLES.iter().any(|start| name.starts_with(start));
            if let Some(value) = value.as_ref().filter(|_| is_read)
                && !name.ends_with(VISIBLE_DEVICES)
            {
                let mut line = format!("{name}={}", text(value));
                for (_, prefix) in &self.pinned {
                    line = line.replace(&slashed(prefix), "");
                }
                lines.push(line);
            }
        }
        lines
    }

    fn is_pinned(&self, path: &Path) -> bool {
        let mut prefixes = self.pinned.iter();
        prefixes.any(|(_, prefix)| path.starts_with(prefix))
    }
}

/// Asks ccache for its settings, from wherever it has them. If they are faulty, it says so itself when it is started.
fn settings_of(ccache: &OsStr) -> BTreeMap<String, String> {
    let text = process::output(Command::new(ccache).arg("--show-config")).unwrap_or_default();
    let mut settings = BTreeMap::new();
    // A line has the form `(ORIGIN) NAME = VALUE`.
    for (start, value) in text.lines().filter_map(|line| line.split_once(" = ")) {
        let name = start.rsplit(' ').next().unwrap_or(start);
        settings.insert(name.to_owned(), value.to_owned());
    }
    settings
}
