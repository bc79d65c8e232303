//! The files and names by which a copy of ROCm or protobuf is told, wherever it lies.

use std::path::Path;

use crate::kit::integration::MARKS;
use crate::model::Role;

/// The headers of one library.
pub struct Headers {
    pub role: Role,
    /// As sources include them.
    pub folder: &'static str,
    /// One that every release has.
    pub sign: &'static str,
    /// How its library files start, without `lib`.
    library: &'static str,
}

pub static HIP: Headers = Headers {
    role: Role::Hip,
    folder: "hip",
    sign: "hip/hip_runtime_api.h",
    library: "amdhip64",
};

pub static HEADERS: [&Headers; 4] = [
    &HIP,
    &Headers {
        role: Role::Hip,
        folder: "hsa",
        sign: "hsa/hsa.h",
        library: "hsa-runtime64",
    },
    &Headers {
        role: Role::Protoc,
        folder: "google/protobuf",
        sign: "google/protobuf/message_lite.h",
        library: "proto",
    },
    &Headers {
        role: Role::Protoc,
        folder: "absl",
        sign: "absl/base/config.h",
        library: "absl_",
    },
];

impl Headers {
    /// Whether a library file of this name goes with them.
    pub fn has_file(&self, name: &str) -> bool {
        plain(name).starts_with(self.library)
    }
}

/// How the names of ROCm's libraries start that stand on top of HIP, so that users can build their own.
const ADD_ONS: [&str; 15] = [
    "hipblas",
    "hipcub",
    "hipfft",
    "hiprand",
    "hipsolver",
    "hipsparse",
    "miopen",
    "rccl",
    "rocblas",
    "rocfft",
    "rocprim",
    "rocrand",
    "rocsolver",
    "rocsparse",
    "rocthrust",
];

/// The role to which a library or a CMake variable of this name belongs.
pub fn role_of(name: &str) -> Option<Role> {
    let name = plain(name);
    let fits = |start: &&str| name.starts_with(start);
    let marks = MARKS
        .iter()
        .find(|marks| marks.name_starts.iter().any(fits))?;
    Some(marks.role)
}

/// The add-on to which a library, a folder of headers or a CMake variable of this name belongs.
pub fn add_on(name: &str) -> Option<&'static str> {
    let name = plain(name);
    ADD_ONS.into_iter().find(|start| name.starts_with(start))
}

/// Whether a file of this stem is one that all programs of the role load, or are compiled with.
pub fn is_runtime(role: Role, stem: &str) -> bool {
    let name = plain(stem);
    match role {
        Role::Hip => ["amdhip64", "hsa-runtime64", "amd_comgr", "hiprtc", "ockl"]
            .iter()
            .any(|start| name.starts_with(start)),
        // Others start alike, such as `protobuf-c`.
        Role::Protoc => matches!(
            name.strip_prefix("proto"),
            Some("buf" | "bufd" | "buf-lite" | "buf-lited")
        ),
        _ => false,
    }
}

/// Whether a prefix holds HIP itself, and not only an add-on.
pub fn is_rocm(prefix: &Path) -> bool {
    let signs = [
        ".info/version",
        "lib/cmake/hip",
        "lib/libamdhip64.so",
        "include/hip/hip_runtime_api.h",
    ];
    signs.iter().any(|sign| prefix.join(sign).exists())
}

fn plain(name: &str) -> String {
    let name = name.to_lowercase();
    name.strip_prefix("lib").unwrap_or(&name).to_owned()
}
