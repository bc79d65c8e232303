//! Compiles and links small programs by calling the kit's compiler.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::checks::Checks;
use crate::error::{Error, Result, join};
use crate::host::{self, files, process};
use crate::kit::integration::msvc;
use crate::kit::{self, Kit, Member};
use crate::model::{Role, Runtime, Target};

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

pub fn check(checks: &mut Checks, kit: &Kit, kit_folder: &Path) {
    let mut attempt = |what: String, build: &dyn Fn(&Probe) -> Result<()>| {
        let outcome = tempfile::tempdir().map_err(Error::from).and_then(|folder| {
            build(&Probe {
                kit,
                kit_folder,
                folder: folder.path(),
            })
        });
        match outcome {
            Ok(()) => checks.ok("compile", format!("{what} compiles and links")),
            Err(error) => checks.failed(
                "compile",
                &explain(error, kit).context(format!("{what} does not build")),
            ),
        }
    };
    if let Some(rocm) = kit.holder(Role::Hip) {
        attempt(
            format!("a HIP program for {}", join(kit.plan.settings.gpus())),
            &|probe| probe.hip(rocm),
        );
    }
    let protobuf = kit
        .holder(Role::Protoc)
        .filter(|member| member.tool("protoc").is_some() && member.path.join("lib").is_dir());
    match (protobuf, cxx(kit)) {
        (Some(protobuf), Some(compiler)) => attempt("a protobuf program".into(), &|probe| {
            probe.protobuf(&compiler, protobuf)
        }),
        (Some(_), None) => checks.note(
            "compile",
            "found no C++ compiler to try protobuf with",
            "install one, or name it in `CXX`",
        ),
        (None, Some(compiler)) if kit.holder(Role::Hip).is_none() && kit.compiler().is_some() => {
            attempt("a C++ program".into(), &|probe| {
                probe.run(
                    probe
                        .command(&compiler)?
                        .arg(probe.write("probe.cpp", PLAIN)?),
                )
            });
        }
        _ => {}
    }
}

fn cxx(kit: &Kit) -> Option<PathBuf> {
    match kit.compiler() {
        Some(own) => own.tool("clang-cxx"),
        None => process::find(host::var("CXX").unwrap_or_else(|| "c++".into()))
            .filter(|_| !kit.plan.target().is_windows()),
    }
}

fn explain(error: Error, kit: &Kit) -> Error {
    let said = error.to_string();
    let lacks = |names: &[&str]| {
        names.iter().any(|name| {
            said.contains(&format!("'{name}' file not found"))
                || said.contains(&format!("cannot open {name}"))
        })
    };
    let hint = if kit.plan.target().is_windows() {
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
    kit: &'a Kit,
    kit_folder: &'a Path,
    folder: &'a Path,
}

impl Probe<'_> {
    fn write(&self, name: &'static str, text: &str) -> Result<&'static str> {
        fs_err::write(self.folder.join(name), text)?;
        Ok(name)
    }

    fn run(&self, command: &mut Command) -> Result<()> {
        process::output(command.current_dir(self.folder)).map(drop)
    }

    /// The compiler, with what the toolchain file would give it.
    fn command(&self, compiler: &Path) -> Result<Command> {
        let (kit, mut command) = (self.kit, Command::new(compiler));
        command.args(["-std=c++17", "-o", "probe.out"]);
        command.args(
            kit.facts()
                .tool(Role::Sysroot.tool())
                .map(|sysroot| format!("--sysroot={}", sysroot.display())),
        );
        for Member { recipe, path, .. } in kit.active() {
            command.args(
                recipe
                    .layout
                    .link_dirs
                    .iter()
                    .map(|folder| format!("-L{}", folder.under(path).display())),
            );
            command.args(
                recipe
                    .layout
                    .clang_flags
                    .iter()
                    .filter(|_| kit.compiler().is_some()),
            );
        }
        if let Some(sysroot) = msvc::sysroot(&kit.facts())? {
            let runtime = if kit.plan.settings.msvc_runtime == Some(Runtime::Static) {
                "static"
            } else {
                "dll"
            };
            command.args([
                format!("--target={}", Target(kit.plan.target())),
                format!("-fms-runtime-lib={runtime}"),
                "-fuse-ld=lld".into(),
                "-nostartfiles".into(),
            ]);
            command.arg(format!(
                "-fms-compatibility-version=19.{}",
                sysroot.toolset.number(1)
            ));
            command
                .arg("-Xmicrosoft-visualc-tools-root")
                .arg(&sysroot.vc_tools)
                .arg("-Xmicrosoft-windows-sdk-root")
                .arg(&sysroot.sdk);
            command.args([
                "-Xmicrosoft-windows-sdk-version",
                &sysroot.sdk_version.to_string(),
            ]);
            let overlay = kit::folder::overlay_file(self.kit_folder);
            if overlay.exists() {
                command
                    .arg("-ivfsoverlay")
                    .arg(&overlay)
                    .arg("-Xlinker")
                    .arg(format!("/vfsoverlay:{}", overlay.display()));
            }
        }
        Ok(command)
    }

    fn hip(&self, rocm: &Member) -> Result<()> {
        let mut command = self.command(
            &rocm
                .tool("clang-cxx")
                .or(rocm.tool("clang"))
                .unwrap_or_default(),
        )?;
        command.args(
            ["--rocm-path", "--hip-path"].map(|flag| format!("{flag}={}", rocm.path.display())),
        );
        command.args(
            rocm.tool("device-libs")
                .map(|folder| format!("--rocm-device-lib-path={}", folder.display())),
        );
        command.args(
            self.kit
                .plan
                .settings
                .gpus()
                .iter()
                .map(|gpu| format!("--offload-arch={gpu}")),
        );
        command.args(
            self.kit
                .plan
                .settings
                .device_flags
                .iter()
                .flat_map(|flags| flags.iter()),
        );
        self.run(command.arg("--hip-link").arg(self.write("probe.hip", HIP)?))
    }

    fn protobuf(&self, compiler: &Path, protobuf: &Member) -> Result<()> {
        self.run(
            Command::new(protobuf.tool("protoc").unwrap_or_default())
                .arg("--cpp_out=.")
                .arg(self.write("probe.proto", PROTO)?),
        )?;
        let all = files::children(&protobuf.path.join("lib"))?;
        let wanted = |path: &&PathBuf| {
            let name = files::name_of(path);
            let Some((stem, extension)) = name.rsplit_once('.') else {
                return false;
            };
            let is_debug = stem.strip_suffix('d').is_some_and(|release| {
                path.with_file_name(format!("{release}.{extension}"))
                    .exists()
            });
            let stem = stem.trim_start_matches("lib");
            matches!(extension, "so" | "dylib" | "a" | "lib")
                && !is_debug
                && (stem == "protobuf" || stem.starts_with("absl_") || stem == "utf8_validity")
        };
        let mut command = self.command(compiler)?;
        command
            .arg("-DNDEBUG")
            .arg("-I")
            .arg(protobuf.path.join("include"))
            .arg(self.write("probe.cpp", USES_PROTO)?);
        let is_linux = self.kit.plan.target().os == crate::model::Os::Linux;
        command.args(
            is_linux
                .then_some(["-pthread", "-Wl,--as-needed", "-Wl,--start-group"])
                .into_iter()
                .flatten(),
        );
        self.run(
            command
                .args(all.iter().filter(wanted))
                .args(is_linux.then_some("-Wl,--end-group")),
        )
    }
}
