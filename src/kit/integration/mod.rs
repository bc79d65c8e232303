//! All that is particular to ROCm, protobuf and Microsoft's libraries. Each serves whichever package has the role.

pub mod cmake_lists;
pub mod external_rocm;
pub mod foreign_install;
pub mod hip;
pub mod hip_targets;
pub mod msvc;
pub mod protobuf;

use crate::model::Role;

/// How a role's files and variables are named, so that those of another installation can be told.
pub struct Marks {
    pub role: Role,
    /// How its libraries and CMake variables start, in lower case and without `lib`.
    pub name_starts: &'static [&'static str],
    /// Environment variables that name one of its files or folders.
    pub variables: &'static [&'static str],
    pub program: &'static str,
}

pub const MARKS: [Marks; 2] = [
    Marks {
        role: Role::Hip,
        name_starts: &[
            "amdhip64",
            "amd_comgr",
            "amddevicelibs",
            "hsa-runtime64",
            "hip_dir",
            "hip-lang",
            "hip_root",
            "hip_path",
            "hiprtc",
            "hipblas",
            "hipcub",
            "hipfft",
            "hiprand",
            "hipsolver",
            "hipsparse",
            "rocm_path",
            "rocblas",
            "rocfft",
            "rocprim",
            "rocrand",
            "rocsolver",
            "rocsparse",
            "rocthrust",
            "rccl",
            "miopen",
            "cmake_hip_compiler",
        ],
        variables: &[
            "ROCM_PATH",
            "ROCM_HOME",
            "HIP_PATH",
            "HIP_CLANG_PATH",
            "HIP_DEVICE_LIB_PATH",
            "HIPCXX",
        ],
        program: "hipcc",
    },
    Marks {
        role: Role::Protoc,
        name_starts: &["protobuf", "protoc.", "absl_"],
        variables: &["PROTOC", "Protobuf_ROOT"],
        program: "protoc",
    },
];
