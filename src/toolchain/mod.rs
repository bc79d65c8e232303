//! How a kit compiles and links. A `Toolchain` is worked out once from the kit's facts. The toolchain file, Meson, Conan,
//! `doctor`, source builds and the compiler proxy all read that one value, and work out no flag of their own.

mod compiler_cache;
mod compiler_command;
mod dependency_file;
mod direct_calls;
pub mod entry_points;
mod facts;
pub mod flags;
mod hardening;
mod host_code;
mod invocation;
pub mod proxy;
pub mod quote;
pub mod reproducible;
mod response_file;
pub mod seal;
#[cfg(test)]
mod tests;
pub mod variables;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use compiler_cache::{CCACHE, NO_CCACHE};
pub use direct_calls::DirectCalls;
pub use facts::{DEBUG_FOLDER, DEBUG_TARGETS_FILE, Facts, Package, Prefix, neutral_name};
pub use host_code::QUIET_SANITIZERS;
use serde::{Deserialize, Serialize};

use self::compiler_cache::CompilerCache;
use self::entry_points::EntryPoint;
use self::flags::{Flags, HostFlags, in_kit_folder, quiet};
use self::invocation::{Argument, Invocation, Language, Meaning, Tool};
use self::reproducible::PathMaps;
use self::seal::Watch;
use crate::error::Result;
use crate::host::msvc::Sysroot;
use crate::host::{self, slashed};
use crate::model::{Driver, Name, Platform, Role};

pub const TOOLCHAIN_FILE: &str = "toolchain.cmake";
/// The proxy reads the toolchain from this file among the entry points. The same kitpin has written it.
pub const FILE: &str = "toolchain.json";
/// This file beside it changes with all of the kit that decides what a source compiles to. Meson's objects depend on it.
pub const CODE_ID_FILE: &str = "code-id";
/// Where this variable is 1, the entry points and CMake take the files for Debug from the kit's source builds.
pub const USES_DEBUG_FILES: &str = "KITPIN_DEBUG_FILES";
/// `kitpin run --opt-rocm` sets this variable to the folder at which only its command sees the kit's ROCm.
pub const USUAL_PLACE: &str = "KITPIN_OPT_ROCM";
const SCHEMA: u32 = 1;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Toolchain {
    schema: u32,
    /// The copy of kitpin in the store that the entry points start.
    pub proxy: PathBuf,
    pub target: Platform,
    /// The style in which build systems call the kit's compilers.
    pub driver: Driver,
    /// The kit's clang, if it has one.
    clang: Option<PathBuf>,
    /// Whether that clang compiles C and C++ too, and not only HIP.
    compiles_host_code: bool,
    /// Only a source build has this.
    watch: Option<Watch>,
    /// These prefixes have other files for Debug.
    debug_prefixes: Vec<PathBuf>,
    /// A project's kit with libraries in folders has its name and store here, so that a link can ask for edits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    live_kit: Option<(Name, PathBuf)>,
    /// Microsoft's headers and libraries, for a Windows target.
    pub sysroot: Option<Sysroot>,
    /// The GPU targets. A kit without ROCm has none.
    pub gpus: Vec<String>,
    gnu_flags: Flags,
    cl_flags: Option<Flags>,
    pub host_flags: HostFlags,
    /// A source build has none, since it never uses ccache.
    cache: Option<CompilerCache>,
    pub variables: BTreeMap<String, String>,
    /// What an editor starts gets these folders on `PATH`, as it would under activation.
    path_folders: Vec<PathBuf>,
    pub entry_points: BTreeMap<String, EntryPoint>,
    /// Only a kit whose builds are reproducible has these.
    path_maps: Option<PathMaps>,
}

impl Toolchain {
    pub fn of(facts: &Facts) -> Result<Self> {
        let sysroot = facts.microsofts_sysroot()?;
        let flags = |driver| Flags::of(facts, sysroot.as_ref(), driver);
        let gpus = facts.settings.gpus().iter().map(ToString::to_string);
        Ok(Self {
            schema: SCHEMA,
            proxy: facts.proxy.clone(),
            target: facts.target(),
            driver: facts.settings.driver_on(facts.host),
            clang: facts.tool(Role::Compiler.tool()),
            watch: facts.package.as_ref().map(|package| package.watch.clone()),
            debug_prefixes: facts.debug_prefixes(),
            live_kit: (facts.package.is_none() && facts.prefixes.iter().any(|own| own.is_live))
                .then(|| (facts.kit.clone(), facts.store.clone())),
            compiles_host_code: facts.has_own_compiler(),
            gpus: gpus.filter(|_| facts.holder(Role::Hip).is_some()).collect(),
            gnu_flags: flags(Driver::Gnu),
            cl_flags: facts.target().is_windows().then(|| flags(Driver::Cl)),
            host_flags: HostFlags::of(facts),
            cache: facts.package.is_none().then(|| CompilerCache::of(facts)),
            sysroot,
            variables: variables::of(facts),
            path_folders: facts.path_folders(),
            entry_points: entry_points::of(facts),
            path_maps: (facts.settings.is_reproducible()).then(|| PathMaps::of(facts)),
        })
    }

    /// The flags in the kit's own driver style.
    pub fn flags(&self) -> &Flags {
        self.flags_in(self.driver)
    }

    /// The entry points of the C and C++ compilers, unless those languages are left to the machine.
    pub fn host_compilers(&self, kit_folder: &Path) -> Option<[PathBuf; 2]> {
        let names = match self.driver {
            Driver::Cl => [Role::WindowsCompiler.tool(); 2],
            Driver::Gnu => ["clang", "clang++"],
        };
        let [c, cxx] = names.map(|name| self.entry_point(kit_folder, name));
        Some([c?, cxx?]).filter(|_| self.compiles_host_code)
    }

    /// Where the entry point of this name is, if the kit has it.
    pub fn entry_point(&self, kit_folder: &Path, name: &str) -> Option<PathBuf> {
        (self.entry_points.contains_key(name))
            .then(|| entry_points::path(kit_folder, name, self.watch.is_some()))
    }

    /// Each entry point with its path.
    pub fn entry_points_in(&self, kit_folder: &Path) -> Vec<(PathBuf, &EntryPoint)> {
        let path = |name: &str| entry_points::path(kit_folder, name, self.watch.is_some());
        let all = self.entry_points.iter();
        all.map(|(name, entry_point)| (path(name), entry_point))
            .collect()
    }

    fn direct_calls(&self) -> Option<&DirectCalls> {
        self.watch.as_ref()?.direct_calls.as_ref()
    }

    fn flags_in(&self, driver: Driver) -> &Flags {
        match &self.cl_flags {
            Some(flags) if driver == Driver::Cl => flags,
            _ => &self.gnu_flags,
        }
    }

    /// Gives a command the flags that it has a use for. `gpus` are the targets to build for, with commas.
    fn add_flags(&self, invocation: &mut Invocation, gpus: &str, kit_folder: &Path) {
        let here = std::env::current_dir().unwrap_or_default();
        let is_check = invocation.is_configure_check(&here);
        self.host_flags.add_to(invocation, is_check);
        if let Some(calls) = self.direct_calls() {
            calls.add_compile_flags(invocation);
        }
        let (tool, links) = (invocation.tool, invocation.links());
        let flags = self.flags_in(invocation.driver());
        let mut trailing = Vec::new();
        // A file with an unknown ending may be a source too. Only the assembler has no use for headers.
        let may_include = |own: &Argument| matches!(own.meaning, Meaning::Input(language) if language != Language::Assembly);
        if invocation.arguments.iter().any(may_include) {
            let is_machines = tool == Tool::Gcc;
            trailing.extend_from_slice(if is_machines {
                &flags.headers_for_machine
            } else {
                &flags.headers
            });
        }
        // clang-cl counts a flag that is passed with `-Xlinker` as one more source, and then refuses `/Fo`.
        if links && tool == Tool::ClangCl && !invocation.has_double_dash() {
            invocation.for_linker = in_kit_folder(&flags.lld_link, kit_folder);
        } else if links {
            trailing.extend_from_slice(&flags.libraries);
        }
        if links && !invocation.has(&["-static", "--static", "-static-pie", "--static-pie", "-r"]) {
            trailing.extend_from_slice(&flags.rpaths);
        }
        if let (Some(place), Some(rocm)) = (host::var(USUAL_PLACE), self.variables.get("ROCM_PATH"))
            && links
            && !flags.rpaths.is_empty()
        {
            invocation.move_for_linker(&place, rocm);
        }
        if host::switch(USES_DEBUG_FILES) {
            self.lead_to_debug_files(&mut trailing);
            self.lead_to_debug_files(&mut invocation.for_linker);
        }
        if tool == Tool::Gcc {
            invocation.trailing = trailing;
            return;
        }

        let mut leading = [
            &flags.platform[..],
            &flags.for_microsofts_headers(),
            &flags.packages,
        ]
        .concat();
        if links {
            leading.extend_from_slice(&flags.link);
        }
        if links && !invocation.has(&["-shared", "--shared", "-r"]) {
            leading.extend_from_slice(&flags.programs);
        }
        let has_hip = invocation.compiles_hip() || invocation.has(&["--hip-link"]);
        if has_hip {
            // Defining a macro again with another value is a warning, and `hipconfig` gives these none.
            let defined = invocation.values("-D");
            let is_given = |flag: &&String| {
                let name = flag
                    .strip_prefix("-D")
                    .and_then(|rest| rest.split('=').next());
                defined.iter().any(|own| own.split('=').next() == name)
            };
            leading.extend(flags.hip.iter().filter(|flag| !is_given(flag)).cloned());
        }
        // clang-cl would warn about ROCm's paths where it has no use for them. On Windows, hipcc would split one at a
        // space, so it goes by the variables there.
        let takes_paths = match tool {
            Tool::ClangCl => has_hip,
            _ => tool != Tool::Hipcc || !self.target.is_windows(),
        };
        if takes_paths {
            leading.extend_from_slice(&flags.rocm);
        }
        // hipcc takes the device flags and the GPU targets from variables.
        if has_hip && tool != Tool::Hipcc && !gpus.is_empty() {
            leading.extend_from_slice(&flags.device);
            if !invocation.has_any_starting_with(&["--offload-arch=", "--cuda-gpu-arch="]) {
                leading.push(format!("--offload-arch={gpus}"));
            }
        }
        invocation.leading = quiet(in_kit_folder(&leading, kit_folder));
        invocation.trailing = quiet(in_kit_folder(&trailing, kit_folder));
    }

    fn lead_to_debug_files(&self, flags: &mut [String]) {
        for prefix in self.debug_prefixes.iter().map(|prefix| slashed(prefix)) {
            for flag in &mut *flags {
                *flag = flag.replace(&format!("{prefix}/"), &format!("{prefix}/{DEBUG_FOLDER}/"));
            }
        }
    }

    /// Keeps the flags that the kit's clang would fail on from it, or from its device code.
    fn adapt_hardening_flags(&self, invocation: &mut Invocation, has_device_code: bool) {
        let is_clang = matches!(invocation.tool, Tool::Clang | Tool::Hipcc);
        if let Some(clang) = self.clang.as_ref().filter(|_| is_clang) {
            hardening::adapt(invocation, clang, has_device_code);
        }
    }
}
