//! Compiles and links small programs by calling the kit's compiler.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::checks::Checks;
use crate::error::{Error, Result, join};
use crate::host::msvc::Sysroot;
use crate::host::{self, process};
use crate::kit::integration::{msvc, protobuf};
use crate::kit::{self, Facts, Kit, Prefix};
use crate::model::{Os, Role, Runtime, Target};

/// `<cmath>` and `std::array` are where a compiler and a C++ library that do not match fall out.
const HIP: &str = "#include <hip/hip_runtime.h>
#include <array>
#include <cmath>
__global__ void kernel(float *out) { std::array<float, 2> a{}; out[0] = std::sqrt(a[threadIdx.x]); }
int main() { int count; return hipGetDeviceCount(&count) == hipSuccess; }
";
const PROTO: &str = "syntax = \"proto3\";\nmessage Probe { string text = 1; }\n";
const USES_PROTO: &str = "#include \"probe.pb.cc\"\nint main() { Probe probe; return !probe.SerializeAsString().empty(); }\n";
const PLAIN: &str =
    "#include <string>\nint main() { return static_cast<int>(std::string().size()); }\n";

/// A program to try, with what it takes.
enum Trial<'a> {
    Hip(&'a Prefix),
    Protobuf {
        compiler: PathBuf,
        prefix: &'a Prefix,
    },
    Plain {
        compiler: PathBuf,
    },
}

pub fn check(checks: &mut Checks, kit: &Kit, kit_folder: &Path) {
    let facts = kit.facts();
    let rocm = facts.holder(Role::Hip);
    let mut trials = Vec::from_iter(rocm.map(Trial::Hip));
    let has_library = |prefix: &&Prefix| {
        prefix.tool(Role::Protoc.tool()).is_some() && prefix.path.join("lib").is_dir()
    };
    match (facts.holder(Role::Protoc).filter(has_library), cxx(&facts)) {
        (Some(prefix), Some(compiler)) => trials.push(Trial::Protobuf { compiler, prefix }),
        (Some(_), None) => checks.note(
            "compile",
            "found no C++ compiler to try protobuf with",
            "install one, or name it in `CXX`",
        ),
        (None, Some(compiler)) if rocm.is_none() && facts.has_own_compiler() => {
            trials.push(Trial::Plain { compiler })
        }
        (None, _) => {}
    }
    for trial in trials {
        let what = match trial {
            Trial::Hip(_) => format!("a HIP program for {}", join(facts.settings.gpus())),
            Trial::Protobuf { .. } => "a protobuf program".into(),
            Trial::Plain { .. } => "a C++ program".into(),
        };
        match Probe::attempt(&facts, kit_folder, &trial) {
            Ok(()) => checks.ok("compile", format!("{what} compiles and links")),
            Err(error) => checks.failed(
                "compile",
                &explain(error, &facts).context(format!("{what} does not build")),
            ),
        }
    }
}

fn cxx(facts: &Facts) -> Option<PathBuf> {
    if facts.has_own_compiler() {
        return facts.tool("clang-cxx");
    }
    if facts.target().is_windows() {
        return None;
    }
    process::find(host::var("CXX").unwrap_or_else(|| "c++".into()))
}

fn explain(error: Error, facts: &Facts) -> Error {
    let said = error.to_string();
    let lacks = |names: &[&str]| {
        names.iter().any(|name| {
            said.contains(&format!("'{name}' file not found"))
                || said.contains(&format!("cannot open {name}"))
        })
    };
    let hint = if facts.target().is_windows() {
        "check the sysroot, and that its MSVC toolset suits this clang (`kitpin info`)"
    } else if lacks(&["features.h", "stdlib.h", "math.h", "crt1.o", "Scrt1.o"]) {
        "install glibc's development files (`libc6-dev` or `glibc-devel`)"
    } else if lacks(&["cmath", "array", "string"])
        || said.contains("Could not find standard C++ header")
    {
        "install the `libstdc++` headers of this machine's newest GCC (`libstdc++-N-dev` or `libstdc++-devel`)"
    } else if said.contains("__glibcxx_assert_fail") {
        "this ROCm and this machine's libstdc++ are a bad pair; use ROCm 7.1 or later, or an older GCC's headers"
    } else {
        "run `kitpin verify`; if that finds nothing, report this output"
    };
    error.or_hint(hint)
}

struct Probe<'a> {
    facts: &'a Facts,
    kit_folder: &'a Path,
    folder: &'a Path,
}

impl Probe<'_> {
    fn attempt(facts: &Facts, kit_folder: &Path, trial: &Trial) -> Result<()> {
        let folder = tempfile::tempdir()?;
        let probe = Probe {
            facts,
            kit_folder,
            folder: folder.path(),
        };
        match trial {
            Trial::Hip(rocm) => probe.hip(rocm),
            Trial::Protobuf { compiler, prefix } => probe.protobuf(compiler, prefix),
            Trial::Plain { compiler } => probe.run(
                probe
                    .command(compiler)?
                    .arg(probe.write("probe.cpp", PLAIN)?),
            ),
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
        self.run(command.arg("--hip-link").arg(self.write("probe.hip", HIP)?))
    }

    fn protobuf(&self, compiler: &Path, prefix: &Prefix) -> Result<()> {
        let mut protoc = Command::new(prefix.tool(Role::Protoc.tool()).unwrap_or_default());
        self.run(
            protoc
                .arg("--cpp_out=.")
                .arg(self.write("probe.proto", PROTO)?),
        )?;

        let mut command = self.command(compiler)?;
        command
            .arg("-DNDEBUG")
            .arg("-I")
            .arg(prefix.path.join("include"));
        command.arg(self.write("probe.cpp", USES_PROTO)?);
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

    fn write(&self, name: &'static str, text: &str) -> Result<&'static str> {
        fs_err::write(self.folder.join(name), text)?;
        Ok(name)
    }

    fn run(&self, command: &mut Command) -> Result<()> {
        process::output(command.current_dir(self.folder))?;
        Ok(())
    }
}
