//! Works out every flag that a kit gives its compilers and linkers.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::facts::Facts;
use crate::error::join_with;
use crate::host::msvc::Sysroot;
use crate::host::{Observed, files, slashed};
use crate::model::host_flags::is_linker_flag;
use crate::model::{Driver, Role, Rpath, Runtime, Sanitizer, Target};

/// In a flag, this stands for the folder of the toolchain file, so that a project can be moved.
pub const KIT_FOLDER: &str = "<the kit's folder>";
/// This file in the kit's folder lets Microsoft's files be found in any letter case.
pub const OVERLAY_FILE: &str = "_any-case.json";
/// This folder in the kit's folder has the headers that HIP sources find ahead of libstdc++'s own.
pub const HIP_HEADERS_FOLDER: &str = "_tools/hip-headers";

/// The kit's flags, as one driver style spells them.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Flags {
    /// The target, its C library and its runtime. CMake does not get these, because it has variables for them.
    pub platform: Vec<String>,
    /// Where Microsoft's headers and libraries are.
    pub microsoft: Vec<String>,
    /// The version of MSVC that clang imitates, which CMake must see when it identifies the compiler.
    pub msvc_version: Vec<String>,
    /// These let headers be found in any letter case. The resource compiler needs them too.
    pub any_case: Vec<String>,
    /// What the packages' headers need from any clang.
    pub packages: Vec<String>,
    /// Where ROCm is. Without these, clang would go by the environment.
    pub rocm: Vec<String>,
    /// What every HIP source gets.
    pub hip: Vec<String>,
    /// The project's `device-flags`.
    pub device: Vec<String>,
    /// For every link by clang.
    pub link: Vec<String>,
    /// For the link of a program, but not of a library.
    pub programs: Vec<String>,
    /// The folders of the kit's headers.
    pub headers: Vec<String>,
    /// The same for the machine's compiler, which also understands the next two lists.
    pub headers_for_machine: Vec<String>,
    /// The part of `headers` without which clang cannot compile even an empty HIP source.
    pub rocm_headers: Vec<String>,
    /// The folders of the kit's libraries.
    pub libraries: Vec<String>,
    /// Where a program finds those libraries when it starts. CMake has properties for this.
    pub rpaths: Vec<String>,
    /// The same as `libraries`, for a build system that starts `lld-link` itself.
    pub lld_link: Vec<String>,
}

/// What the settings `sanitizers` and `flags` come to, as GCC and clang's usual driver spell it.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct HostFlags {
    /// For every compile and link, apart from a build system's checks.
    pub sanitizers: Vec<String>,
    /// The same for the kit's clang.
    pub clangs_sanitizers: Vec<String>,
    /// For every compile and link.
    pub compile: Vec<String>,
    /// For every link.
    pub link: Vec<String>,
    /// For a link without `sanitizers`, if one of its libraries has been built with them.
    pub runtime: Vec<String>,
    pub finds_leaks: bool,
}

impl HostFlags {
    pub fn of(facts: &Facts) -> Self {
        let sanitizers = facts.settings.sanitizers();
        let mut flags = Self {
            finds_leaks: sanitizers.iter().any(|own| own.finds_leaks()),
            ..Self::default()
        };
        if !sanitizers.is_empty() {
            flags.runtime = vec![format!("-fsanitize={}", join_with(sanitizers, ","))];
        }
        // Programs that only serve builds, such as `protoc`, get none of the rest.
        if facts.package.as_ref().is_some_and(|own| own.makes_tools) {
            return flags;
        }
        if !sanitizers.is_empty() {
            // Without frame pointers, a report cannot say where memory was allocated and freed.
            flags.sanitizers = [&flags.runtime[..], &["-fno-omit-frame-pointer".into()]].concat();
        }
        flags.clangs_sanitizers.clone_from(&flags.sanitizers);
        // GCC's runtime lacks the first check, and a link of C the second, so neither could use a library that has them.
        if sanitizers.contains(&Sanitizer::Undefined) {
            let flag = "-fno-sanitize=function,vptr".into();
            flags.clangs_sanitizers.push(flag);
        }
        let own = facts.settings.flags().iter().cloned();
        (flags.link, flags.compile) = own.partition(|flag| is_linker_flag(flag));
        flags
    }

    /// Lists what a compile gets from a build system that neither the toolchain file nor an entry point reaches.
    pub fn for_compiles(&self) -> Vec<String> {
        [&self.sanitizers[..], &self.compile].concat()
    }

    /// Does the same for a link.
    pub fn for_links(&self) -> Vec<String> {
        [&self.for_compiles()[..], &self.link].concat()
    }
}

impl Flags {
    pub fn of(facts: &Facts, sysroot: Option<&Sysroot>, driver: Driver) -> Self {
        let mut flags = Self::default();
        for prefix in &facts.prefixes {
            flags.packages.extend_from_slice(&prefix.layout.clang_flags);
        }
        for folder in facts.header_folders() {
            let option = spelled(driver, "/imsvc", "-isystem");
            let words = [option, slashed(&folder)];
            if facts
                .holder(Role::Hip)
                .is_some_and(|rocm| folder.starts_with(&rocm.path))
            {
                flags.rocm_headers.extend_from_slice(&words);
            }
            flags.headers.extend(words);
            // LLVM's `omp.h` must not hide GCC's, because their locks differ in size.
            let option = if folder.join("omp.h").observed().exists() {
                "-idirafter"
            } else {
                "-isystem"
            };
            flags
                .headers_for_machine
                .extend([option.into(), slashed(&folder)]);
        }
        flags.add_hip(facts, driver);
        if facts.target().is_windows() {
            flags.add_windows(facts, sysroot, driver);
        } else {
            flags.add_unix(facts);
        }
        flags
    }

    /// What every compile for Windows needs to find and accept Microsoft's headers.
    pub fn for_microsofts_headers(&self) -> Vec<String> {
        [&self.microsoft[..], &self.msvc_version, &self.any_case].concat()
    }

    fn add_hip(&mut self, facts: &Facts, driver: Driver) {
        let Some(rocm) = facts.holder(Role::Hip) else {
            return;
        };
        let root = slashed(&rocm.path);
        let mut paths = vec![format!("--rocm-path={root}"), format!("--hip-path={root}")];
        if let Some(bitcode) = rocm.tool("device-libs") {
            paths.push(format!("--rocm-device-lib-path={}", slashed(&bitcode)));
        }
        // CMake gives its sysroot to every language but HIP.
        paths.extend(sysroot_flag(facts));
        self.rocm = for_clang(driver, &paths);
        self.device = for_clang(driver, facts.settings.device_flags());
        self.hip.push("-D__HIP_PLATFORM_AMD__=1".into());
        if !facts.target().is_windows() {
            let folder = format!("{KIT_FOLDER}/{HIP_HEADERS_FOLDER}");
            self.hip.extend(["-isystem".into(), folder]);
        }
    }

    fn add_unix(&mut self, facts: &Facts) {
        self.platform.extend(sysroot_flag(facts));
        for folder in facts.library_folders() {
            self.libraries.push(format!("-L{}", slashed(&folder)));
        }
        let mut rpaths = Vec::from_iter(facts.rpath_folders().iter().map(|own| slashed(own)));
        rpaths.extend(
            facts
                .direct_calls()
                .into_iter()
                .flat_map(|calls| calls.rpaths.clone()),
        );
        for folder in rpaths {
            let words = ["-Xlinker", "-rpath", "-Xlinker", &folder];
            self.rpaths.extend(words.map(String::from));
        }
        // Otherwise AMD's clang and hipcc add ROCm's folder to every program's search path.
        if facts.settings.rpath == Some(Rpath::None) || facts.settings.is_reproducible() {
            self.link.push("-fno-rtlib-add-rpath".into());
        }
        // The programs of a source build must start without the compiler's own C++ library beside them.
        if facts.package.is_some() && facts.has_own_compiler() {
            self.programs = vec!["-static-libstdc++".into(), "-static-libgcc".into()];
            // Libraries such as zlib 1.3 were written for GNU ld, which lets a version script name a missing symbol.
            if links_with_lld(facts) {
                self.link.push("-Wl,--undefined-version".into());
            }
        }
    }

    fn add_windows(&mut self, facts: &Facts, sysroot: Option<&Sysroot>, driver: Driver) {
        let spelled = |cl, gnu| spelled(driver, cl, gnu);
        self.platform = vec![
            format!("--target={}", Target(facts.target())),
            "-fuse-ld=lld".into(),
            match facts.settings.msvc_runtime.unwrap_or_default() {
                Runtime::Dynamic => spelled("/MD", "-fms-runtime-lib=dll"),
                Runtime::Static => spelled("/MT", "-fms-runtime-lib=static"),
            },
        ];
        if driver == Driver::Gnu {
            // Otherwise this driver links the static runtime too, whatever the objects ask for.
            self.platform.push("-nostartfiles".into());
        }
        let mut folders = facts.library_folders();
        let builtins = clangs_builtins(facts, &folders);
        if let Some(sysroot) = sysroot {
            self.microsoft = vec![
                spelled("/vctoolsdir", "-Xmicrosoft-visualc-tools-root"),
                slashed(&sysroot.vc_tools),
                spelled("/winsdkdir", "-Xmicrosoft-windows-sdk-root"),
                slashed(&sysroot.sdk),
                spelled("/winsdkversion", "-Xmicrosoft-windows-sdk-version"),
                sysroot.sdk_version.to_string(),
            ];
            // Without a cl.exe to ask, clang claims to be an older MSVC than these headers accept.
            let minor = sysroot.toolset.number(1);
            self.msvc_version = vec![format!("-fms-compatibility-version=19.{minor}")];
            folders.extend(sysroot.library_folders(facts.target().arch));
        }
        if sysroot.is_some() && !facts.host.is_windows() {
            let overlay = format!("{KIT_FOLDER}/{OVERLAY_FILE}");
            self.lld_link.push(format!("/vfsoverlay:{overlay}"));
            let option = spelled("-vfsoverlay", "-ivfsoverlay");
            self.any_case = vec![option, overlay, "-Wno-nonportable-include-path".into()];
        }
        for folder in folders {
            self.lld_link.push(format!("/libpath:{}", slashed(&folder)));
        }
        if let Some(library) = builtins {
            self.lld_link
                .push(format!("/defaultlib:{}", slashed(&library)));
        }
        for flag in &self.lld_link {
            self.libraries
                .extend(for_clang(driver, &["-Xlinker".into(), flag.clone()]));
        }
    }
}

fn links_with_lld(facts: &Facts) -> bool {
    let compiler = facts.holder(Role::Compiler);
    let linker = compiler.and_then(|package| package.tool("linker"));
    linker.is_some_and(|linker| files::name_of(&linker).contains("lld"))
}

/// The flags, with `KIT_FOLDER` replaced.
pub fn in_kit_folder(flags: &[String], kit_folder: &Path) -> Vec<String> {
    let folder = slashed(kit_folder);
    let replaced = flags.iter().map(|flag| flag.replace(KIT_FOLDER, &folder));
    replaced.collect()
}

/// The flags, in a form about which clang does not warn if a command has no use for them.
pub fn quiet(mut flags: Vec<String>) -> Vec<String> {
    if !flags.is_empty() {
        flags.insert(0, "--start-no-unused-arguments".into());
        flags.push("--end-no-unused-arguments".into());
    }
    flags
}

/// Options of clang's usual driver, as a driver of this style takes them.
pub fn for_clang(driver: Driver, flags: &[String]) -> Vec<String> {
    let prefix = spelled(driver, "/clang:", "");
    flags.iter().map(|flag| format!("{prefix}{flag}")).collect()
}

pub(super) fn sysroot_flag(facts: &Facts) -> Option<String> {
    let sysroot = facts.sysroot()?;
    Some(format!("--sysroot={}", slashed(&sysroot)))
}

fn spelled(driver: Driver, cl: &str, gnu: &str) -> String {
    if driver == Driver::Cl { cl } else { gnu }.to_owned()
}

/// For Windows, clang calls its own runtime for `__half` and `__int128`, and leaves it to the build to link that.
fn clangs_builtins(facts: &Facts, library_folders: &[PathBuf]) -> Option<PathBuf> {
    let triple = Target(facts.target()).to_string();
    let name = format!("clang_rt.builtins-{}.lib", triple.split('-').next()?);
    let mut places = Vec::new();
    for release in
        files::children(&facts.tool("clang")?.ancestors().nth(2)?.join("lib/clang")).ok()?
    {
        places.push(
            release
                .join("lib")
                .join(&triple)
                .join("clang_rt.builtins.lib"),
        );
        places.push(release.join("lib/windows").join(&name));
    }
    places.extend(library_folders.iter().map(|folder| folder.join(&name)));
    places.into_iter().find(|path| path.observed().is_file())
}
