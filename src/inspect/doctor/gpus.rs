//! Whether this machine's GPUs can be used, and whether the kit builds for them.

use std::io;

use super::checks::Checks;
use crate::error::{join, join_with};
use crate::host;
use crate::host::gpu::{self, Gpu};
use crate::kit::{Kit, Member};
use crate::model::gpu::SPIRV;
use crate::model::{GpuTarget, Role};

pub fn check(checks: &mut Checks, kit: Option<&Kit>) {
    let found = gpu::detect();
    for gap in &found.gaps {
        checks.remark("gpu", gap);
    }
    if found.gpus.is_empty() {
        return checks.remark("gpu", "there is no AMD GPU here; building needs none");
    }
    if let Some(value) = host::var("HSA_OVERRIDE_GFX_VERSION") {
        let message = format!(
            "`HSA_OVERRIDE_GFX_VERSION={value}` makes the runtime ask for another GPU's code"
        );
        checks.warning("gpu", message, "unset it, and build for the real GPU");
    }
    if cfg!(target_os = "linux") {
        check_device(checks, "dev/kfd");
        for number in found.gpus.iter().filter_map(|gpu| gpu.render_node) {
            check_device(checks, &format!("dev/dri/renderD{number}"));
        }
    }
    let has_discrete = found.gpus.iter().any(|gpu| !gpu.integrated);
    for gpu in &found.gpus {
        match kit.and_then(|kit| Some((kit, kit.holder(Role::Hip)?))) {
            Some((kit, rocm)) => {
                check_targeted(checks, gpu, kit, has_discrete);
                check_supported(checks, gpu, rocm);
            }
            None => checks.ok(
                "gpu",
                format!("this machine's {} is {}", kind(gpu), gpu.target.processor()),
            ),
        }
    }
}

fn kind(gpu: &Gpu) -> &'static str {
    if gpu.integrated {
        "integrated GPU"
    } else {
        "GPU"
    }
}

fn check_device(checks: &mut Checks, node: &str) {
    let Err(error) = std::fs::OpenOptions::new()
        .read(true)
        .write(true)
        .open(host::system_path(node))
    else {
        return checks.ok("gpu", format!("`/{node}` can be used"));
    };
    let fix = match error.kind() {
        io::ErrorKind::NotFound => {
            "load the `amdgpu` driver; give a container `--device /dev/kfd --device /dev/dri`"
        }
        _ => "join the `render` and `video` groups, then log in again",
    };
    checks.problem("gpu", format!("cannot open `/{node}`: {error}"), fix);
}

fn check_targeted(checks: &mut Checks, gpu: &Gpu, kit: &Kit, has_discrete: bool) {
    let (name, kind, targets) = (gpu.target.processor(), kind(gpu), kit.plan.settings.gpus());
    let serves = |target: &GpuTarget| target.runs_on(name) || target.processor() == SPIRV;
    if targets.iter().any(serves) {
        return checks.ok(
            "gpu",
            format!("this machine's {kind}, {name}, is among the kit's targets"),
        );
    }
    let message = format!(
        "this machine's {kind}, {name}, is not among the kit's targets ({})",
        join(targets)
    );
    let fix = format!(
        "to run on it: `kitpin install{} --gpu {},{name}`",
        kit.plan.kit_flag(),
        join_with(targets, ",")
    );
    if gpu.integrated && has_discrete {
        checks.note("gpu", message, fix);
    } else {
        checks.problem("gpu", message, fix);
    }
}

fn check_supported(checks: &mut Checks, gpu: &Gpu, rocm: &Member) {
    let (name, recipe) = (gpu.target.processor().to_owned(), &rocm.recipe);
    if let Some(support) = &recipe.gpu
        && !(support.targets.admits(&name) && support.supported.admits(&name))
    {
        let fix = format!(
            "`kitpin info {}` shows what the newest release supports",
            recipe.name
        );
        checks.warning(
            "gpu",
            format!("AMD does not support {name} in {recipe}"),
            fix,
        );
    }
}
