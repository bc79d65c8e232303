//! The small programs that `doctor` builds, and how it runs the tools for them.

use std::path::Path;
use std::process::Command;

use crate::error::Result;
use crate::host::process;

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Trial {
    Hip,
    Protobuf,
    Plain,
}

/// `<cmath>` and `std::array` are where a compiler and a C++ library that do not match fall out. Without an argument
/// it leaves the GPU alone.
const HIP: &str = "#include <hip/hip_runtime.h>
#include <array>
#include <cmath>
__global__ void kernel(float *out) { std::array<float, 2> a{}; out[0] = std::sqrt(a[threadIdx.x]); }
int main(int count, char **) { return count > 1 && hipGetDeviceCount(&count) != hipSuccess; }
";
const PROTO: &str = "syntax = \"proto3\";\nmessage Probe { string text = 1; }\n";
const USES_PROTO: &str = "#include \"probe.pb.cc\"\nint main() { Probe probe; return !probe.SerializeAsString().empty(); }\n";
const PLAIN: &str =
    "#include <string>\nint main() { return static_cast<int>(std::string().size()); }\n";

pub const PROTO_FILE: &str = "probe.proto";

impl Trial {
    pub fn source(self) -> &'static str {
        match self {
            Self::Hip => "kernel.hip",
            Self::Protobuf => "message.cpp",
            Self::Plain => "plain.cpp",
        }
    }
}

pub fn write_sources(folder: &Path) -> Result<()> {
    for (name, text) in [
        (Trial::Hip.source(), HIP),
        (Trial::Protobuf.source(), USES_PROTO),
        (Trial::Plain.source(), PLAIN),
        (PROTO_FILE, PROTO),
    ] {
        fs_err::write(folder.join(name), text)?;
    }
    Ok(())
}

/// A failure's cause is the errors that the tool printed.
pub fn run(command: &mut Command) -> Result<()> {
    process::output_with_cause(command, errors_in).map(drop)
}

/// A build's last lines say only that it stopped, and its command lines may hold the user's secrets.
fn errors_in(said: &str) -> String {
    let is_error = |line: &&str| {
        ["error:", "undefined reference", "cannot find"]
            .iter()
            .any(|sign| line.contains(sign))
    };
    let lines = said.lines().map(str::trim).filter(|line| !line.is_empty());
    let mut errors: Vec<&str> = lines.clone().filter(is_error).take(4).collect();
    if errors.is_empty() {
        errors.extend(
            lines
                .skip_while(|line| !line.starts_with("CMake Error"))
                .take(6),
        );
    }
    if errors.is_empty() {
        return process::last_lines(said, 4);
    }
    errors.join("\n")
}
