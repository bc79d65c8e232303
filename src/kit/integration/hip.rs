//! What HIP's tools, and the frameworks on top of them, must be told.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

use crate::error::join_with;
use crate::host::slashed;
use crate::kit::quote::posix_word;
use crate::kit::variables::Variables;
use crate::model::Role;
use crate::toolchain::Facts;

pub const PLATFORM_FLAG: &str = "-D__HIP_PLATFORM_AMD__=1";

/// One of ROCm's programs, in its `bin` or beside its clang.
pub fn program(facts: &Facts, name: &str) -> Option<PathBuf> {
    let rocm = facts.holder(Role::Hip)?;
    let file = format!("{name}{EXE_SUFFIX}");
    let beside_clang = rocm.tool("clang").map(|clang| clang.with_file_name(&file));
    let places = [Some(rocm.path.join("bin").join(&file)), beside_clang];
    places.into_iter().flatten().find(|path| path.is_file())
}

/// What clang needs for the packages' headers.
pub fn clang_flags(facts: &Facts) -> Vec<String> {
    let mut flags = Vec::new();
    for prefix in &facts.prefixes {
        flags.extend(prefix.layout.clang_flags.iter().cloned());
    }
    // AMD's 6.3 has clang 18, and its headers have `x.template f()`, which clang 19 refuses.
    if let Some(rocm) = facts.holder(Role::Hip)
        && rocm.version.to_string().starts_with("6.3.")
        && rocm.path.join("lib/clang/19").exists()
    {
        flags.push("-Wno-missing-template-arg-list-after-template-kw".into());
    }
    flags
}

/// For `toolchains/hip.cmake` and its neighbours.
pub fn describe(facts: &Facts, variables: &mut Variables) {
    let Some(rocm) = facts.holder(Role::Hip) else {
        // A source build without device code has ROCm only as its compiler, and may still look for its libraries.
        if let Some(compiler) = facts.holder(Role::Compiler) {
            variables.add("ROCM_OFFERS", compiler.offers.iter());
        }
        return;
    };
    variables.set("ROCM_PREFIX", slashed(&rocm.path));
    variables.set("ROCM_VERSION", &rocm.version);
    variables.set("ROCM_EXTERNAL", if rocm.pinned { "OFF" } else { "ON" });
    variables.add("ROCM_OFFERS", rocm.offers.iter());
    variables.add("ROCM_GPU_TARGETS", rocm.known_gpus.iter());
    for (name, flags) in hipcc_flags(facts) {
        variables.set(name, flags);
    }
}

pub fn environment(facts: &Facts) -> Vec<(&'static str, String)> {
    let Some(rocm) = facts.holder(Role::Hip) else {
        return Vec::new();
    };
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let gpus = facts.settings.gpus();
    let mut variables = vec![
        ("ROCM_PATH", text(&rocm.path)),
        ("ROCM_HOME", text(&rocm.path)),
        ("HIP_PATH", text(&rocm.path)),
        ("HIP_PLATFORM", "amd".into()),
        // hipcc, TensorFlow and XLA, PyTorch.
        ("HCC_AMDGPU_TARGET", join_with(gpus, ",")),
        ("TF_NEED_ROCM", "1".into()),
        ("TF_ROCM_AMDGPU_TARGETS", join_with(gpus, ",")),
        ("PYTORCH_ROCM_ARCH", join_with(gpus, ";")),
    ];
    if let Some(folder) = rocm.tool("clang").as_deref().and_then(Path::parent) {
        variables.push(("HIP_CLANG_PATH", text(folder)));
    }
    if let Some(bitcode) = rocm.tool("device-libs") {
        variables.push(("HIP_DEVICE_LIB_PATH", text(&bitcode)));
    }
    // onnxruntime
    if rocm.path.join("lib/cmake/migraphx").exists() {
        variables.push(("MIGRAPHX_HOME", text(&rocm.path)));
    }
    variables.extend(hipcc_flags(facts));
    variables
}

/// The variables from which hipcc takes more flags.
fn hipcc_flags(facts: &Facts) -> Vec<(&'static str, String)> {
    let mut link_flags = Vec::new();
    if let Some(sysroot) = facts.tool(Role::Sysroot.tool()) {
        link_flags.push(format!("--sysroot={}", sysroot.to_string_lossy()));
    }
    let compile_flags = [facts.settings.device_flags(), &link_flags].concat();
    let mut variables = Vec::new();
    for (name, flags) in [
        ("HIPCC_COMPILE_FLAGS_APPEND", compile_flags),
        ("HIPCC_LINK_FLAGS_APPEND", link_flags),
    ] {
        if !flags.is_empty() {
            variables.push((
                name,
                join_with(flags.iter().map(|flag| posix_word(flag)), " "),
            ));
        }
    }
    variables
}
