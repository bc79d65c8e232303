//! Builds the trial programs where there is no CMake, by calling the compiler as the toolchain file would have it called.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::trial::{self, PROTO_FILE, Trial};
use crate::error::{Error, Result};
use crate::host::msvc::Sysroot;
use crate::host::{self, process};
use crate::kit::integration::{msvc, protobuf};
use crate::kit::{self};
use crate::model::{Os, Role, Runtime, Target};
use crate::toolchain::{Facts, Prefix};

pub fn cxx(facts: &Facts) -> Option<PathBuf> {
    if facts.has_own_compiler() {
        return facts.tool("clang-cxx");
    }
    if facts.target().is_windows() {
        return None;
    }
    process::find(host::var("CXX").unwrap_or_else(|| "c++".into()))
}

pub struct Probe<'a> {
    pub facts: &'a Facts,
    pub kit_folder: &'a Path,
    /// It holds the sources.
    pub folder: &'a Path,
}

impl Probe<'_> {
    pub fn build(&self, trial: Trial) -> Result<()> {
        let holder = |role| self.facts.holder(role);
        match (
            trial,
            holder(Role::Hip),
            holder(Role::Protoc),
            cxx(self.facts),
        ) {
            (Trial::Hip, Some(rocm), _, _) => self.hip(rocm),
            (Trial::Protobuf, _, Some(prefix), Some(compiler)) => self.protobuf(&compiler, prefix),
            (Trial::Plain, _, _, Some(compiler)) => {
                self.run(self.command(&compiler)?.arg(trial.source()))
            }
            _ => Err(Error::new("the kit has no compiler for it")),
        }
    }

    fn hip(&self, rocm: &Prefix) -> Result<()> {
        let compiler = rocm
            .tool("clang-cxx")
            .or(rocm.tool("clang"))
            .unwrap_or_default();
        let mut command = self.command(&compiler)?;
        for flag in ["--rocm-path", "--hip-path"] {
            command.arg(format!("{flag}={}", rocm.path.display()));
        }
        if let Some(folder) = rocm.tool("device-libs") {
            command.arg(format!("--rocm-device-lib-path={}", folder.display()));
        }
        for gpu in self.facts.settings.gpus() {
            command.arg(format!("--offload-arch={gpu}"));
        }
        command.args(self.facts.settings.device_flags());
        self.run(command.arg("--hip-link").arg(Trial::Hip.source()))
    }

    fn protobuf(&self, compiler: &Path, prefix: &Prefix) -> Result<()> {
        let mut protoc = Command::new(prefix.tool(Role::Protoc.tool()).unwrap_or_default());
        self.run(protoc.arg("--cpp_out=.").arg(PROTO_FILE))?;

        let mut command = self.command(compiler)?;
        command
            .arg("-DNDEBUG")
            .arg("-I")
            .arg(prefix.path.join("include"));
        command.arg(Trial::Protobuf.source());
        let libraries = protobuf::release_libraries(&prefix.path)?;
        if self.facts.target().os == Os::Linux {
            command.args(["-pthread", "-Wl,--as-needed", "-Wl,--start-group"]);
            command.args(libraries).arg("-Wl,--end-group");
        } else {
            command.args(libraries);
        }
        self.run(&mut command)
    }

    /// The compiler, with what the toolchain file would give it.
    fn command(&self, compiler: &Path) -> Result<Command> {
        let facts = self.facts;
        let mut command = Command::new(compiler);
        command.args(["-std=c++17", "-o", "probe.out"]);
        if let Some(sysroot) = facts.tool(Role::Sysroot.tool()) {
            command.arg(format!("--sysroot={}", sysroot.display()));
        }
        for Prefix { layout, path, .. } in &facts.prefixes {
            for folder in layout.link_dirs.iter() {
                command.arg(format!("-L{}", folder.under(path).display()));
            }
            if facts.has_own_compiler() {
                command.args(layout.clang_flags.iter());
            }
        }
        if let Some(sysroot) = msvc::sysroot(facts)? {
            self.add_windows_flags(&mut command, &sysroot);
        }
        Ok(command)
    }

    fn add_windows_flags(&self, command: &mut Command, sysroot: &Sysroot) {
        let runtime = match self.facts.settings.msvc_runtime.unwrap_or_default() {
            Runtime::Static => "static",
            Runtime::Dynamic => "dll",
        };
        command.arg(format!("--target={}", Target(self.facts.target())));
        command.arg(format!("-fms-runtime-lib={runtime}"));
        command.args(["-fuse-ld=lld", "-nostartfiles"]);
        command.arg(format!(
            "-fms-compatibility-version=19.{}",
            sysroot.toolset.number(1)
        ));
        command
            .arg("-Xmicrosoft-visualc-tools-root")
            .arg(&sysroot.vc_tools);
        command
            .arg("-Xmicrosoft-windows-sdk-root")
            .arg(&sysroot.sdk);
        command
            .arg("-Xmicrosoft-windows-sdk-version")
            .arg(sysroot.sdk_version.to_string());
        let overlay = kit::folder::overlay_file(self.kit_folder);
        if overlay.exists() {
            command.arg("-ivfsoverlay").arg(&overlay);
            command
                .arg("-Xlinker")
                .arg(format!("/vfsoverlay:{}", overlay.display()));
        }
    }

    fn run(&self, command: &mut Command) -> Result<()> {
        trial::run(command.current_dir(self.folder))
    }
}
