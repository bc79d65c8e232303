//! Asks an installed HIP compiler which GPU targets it has, where no manifest says.

use std::process::Command;

use crate::error::{Error, Result, join};
use crate::host::{files, process};
use crate::kit::member::Member;
use crate::model::GpuTarget;
use crate::report::Report;

/// Lists the processors that a ROCm's compiler knows and its device libraries cover.
pub fn known_to(rocm: &Member) -> Result<Vec<String>> {
    let mut clang = Command::new(rocm.tool("clang").unwrap_or_default());
    clang.args([
        "--target=amdgcn-amd-amdhsa",
        "-nogpulib",
        "--print-supported-cpus",
    ]);
    let mut covered = Vec::new();
    if let Some(bitcode) = rocm.tool("device-libs") {
        for path in files::children(&bitcode)? {
            let name = files::name_of(&path);
            let number = name
                .strip_prefix("oclc_isa_version_")
                .and_then(|rest| rest.strip_suffix(".bc"));
            covered.extend(number.map(|number| format!("gfx{number}")));
        }
    }
    let mut processors = Vec::new();
    for name in process::output(&mut clang)?.lines().map(str::trim) {
        // Device libraries without a file for each processor serve all.
        if name.starts_with("gfx") && (covered.is_empty() || covered.iter().any(|own| own == name))
        {
            processors.push(name.to_owned());
        }
    }
    Ok(processors)
}

/// Returns the first target that is not among the known processors. A list of processors says nothing of SPIR-V.
pub fn first_unknown<'a>(gpus: &'a [GpuTarget], known: &[String]) -> Option<&'a GpuTarget> {
    let mut chips = gpus.iter().filter(|gpu| gpu.processor().starts_with("gfx"));
    chips.find(|gpu| !known.iter().any(|name| name == gpu.processor()))
}

/// Checks the targets against a release from upstream. A compiler that does not start here is `doctor`'s to explain.
pub fn check(rocm: &Member, gpus: &[GpuTarget], report: &dyn Report) -> Result<()> {
    let recipe = &rocm.recipe;
    if recipe
        .gpu
        .as_ref()
        .is_none_or(|support| !support.targets.is_empty())
    {
        return Ok(());
    }
    let known = known_to(rocm).unwrap_or_default();
    if known.is_empty() {
        report.warn(&format!(
            "the compiler of {recipe} does not say which GPU targets it has; `kitpin doctor` tries it"
        ));
    } else if let Some(gpu) = first_unknown(gpus, &known) {
        return Err(
            Error::new(format!("{recipe} cannot build for the GPU target `{gpu}`"))
                .about(gpu)
                .cause(format!("its compiler has {}", join(known)))
                .hint("name other targets with `--gpu`, or take another release; what was downloaded is kept"),
        );
    }
    Ok(())
}
