//! The environment variables through which HIP's tools, `protoc`'s users and frameworks find the kit. Activation, the
//! toolchain file and the entry points all set this one list.

use std::collections::BTreeMap;
use std::path::Path;

use super::facts::Facts;
use super::flags::sysroot_flag;
use super::quote::posix_word;
use crate::error::join_with;
use crate::host::Observed;
use crate::model::Role;

/// hipcc reads its GPU targets from this variable.
pub const HIPCC_GPUS: &str = "HCC_AMDGPU_TARGET";
/// The variables that hold the GPU targets, each with its separator: for hipcc, TensorFlow, AMReX, PyTorch and Gloo.
pub const GPU_VARIABLES: [(&str, &str); 5] = [
    (HIPCC_GPUS, ","),
    ("TF_ROCM_AMDGPU_TARGETS", ","),
    ("AMREX_AMD_ARCH", ","),
    ("PYTORCH_ROCM_ARCH", ";"),
    ("GLOO_ROCM_ARCH", ";"),
];
/// hipcc would follow these variables into another ROCm, so a kit with ROCm unsets them.
pub const MISLEADING_VARIABLES: [&str; 3] = ["DEVICE_LIB_PATH", "HIP_LIB_PATH", "HIP_ROCCLR_HOME"];

/// All variables but those that hold the GPU targets, which a build folder may replace.
pub fn of(facts: &Facts) -> BTreeMap<String, String> {
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let mut variables = Vec::new();
    if let Some(protoc) = facts.tool(Role::Protoc.tool()) {
        variables.push(("PROTOC", text(&protoc)));
    }
    if let Some(rocm) = facts.holder(Role::Hip) {
        for name in [
            "ROCM_PATH",
            "ROCM_HOME",
            "ROCM_ROOT",
            "HIP_PATH",
            "HIP_ROOT_DIR",
        ] {
            variables.push((name, text(&rocm.path)));
        }
        variables.extend([("HIP_PLATFORM", "amd".into()), ("TF_NEED_ROCM", "1".into())]);
        if let Some(folder) = rocm.tool("clang").as_deref().and_then(Path::parent) {
            variables.push(("HIP_CLANG_PATH", text(folder)));
        }
        if let Some(bitcode) = rocm.tool("device-libs") {
            variables.push(("HIP_DEVICE_LIB_PATH", text(&bitcode)));
        }
        // onnxruntime reads this one.
        if rocm.path.join("lib/cmake/migraphx").observed().exists() {
            variables.push(("MIGRAPHX_HOME", text(&rocm.path)));
        }
        variables.extend(flags_for_hipcc(facts));
    }
    let owned = variables
        .into_iter()
        .map(|(name, value)| (name.to_owned(), value));
    owned.collect()
}

/// hipcc gives the text of these variables to a shell, after its own flags.
fn flags_for_hipcc(facts: &Facts) -> impl Iterator<Item = (&'static str, String)> {
    let link_flags = Vec::from_iter(sysroot_flag(facts));
    let compile_flags = [facts.settings.device_flags(), &link_flags].concat();
    let lists = [
        ("HIPCC_COMPILE_FLAGS_APPEND", compile_flags),
        ("HIPCC_LINK_FLAGS_APPEND", link_flags),
    ];
    let lists = lists.into_iter().filter(|(_, flags)| !flags.is_empty());
    lists.map(|(name, flags)| {
        (
            name,
            join_with(flags.iter().map(|flag| posix_word(flag)), " "),
        )
    })
}
