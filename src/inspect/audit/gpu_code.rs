//! Compares a file's GPU code with the targets that it should have.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::advice::Advice;
use super::build_folder::BuildFolder;
use super::finding::Finding;
use crate::error::join;
use crate::host::files::size_of;
use crate::kit::Kit;
use crate::model::{GpuTarget, Role};
use crate::scan::{Kind, Unit};

pub fn unreadable(unit: &Unit) -> Option<Finding> {
    let why = unit.unreadable_gpu_code.as_ref()?;
    let fix = if unit.kpack.is_some() {
        "put its `.kpack` archives where it looks for them; for a wheel, also name the wheels that hold them"
    } else {
        "if the file is damaged, build or copy it again; if a newer compiler wrote it, audit it with a newer kitpin"
    };
    Some(Finding {
        check: "unreadable-gpu-code",
        file: unit.name(),
        has: format!("GPU code that cannot be read: {why}"),
        wants: "GPU code whose targets can be checked".into(),
        fix: fix.into(),
    })
}

/// A build folder that was configured with `-DGPU_TARGETS` is held to that list, and all else to the kit's.
pub fn targets(
    kit: &Kit,
    unit: &Unit,
    build: Option<&BuildFolder>,
    advice: &Advice,
) -> Option<Finding> {
    if unit.gpu_targets.is_empty() || unit.unreadable_gpu_code.is_some() {
        return None;
    }
    let own = build.and_then(BuildFolder::own_gpus);
    let wanted = own.as_deref().unwrap_or(kit.plan.settings.gpus());
    let differences = differences(unit, wanted, is_copy_from_rocm(kit, unit));
    if wanted.is_empty() || differences.is_empty() {
        return None;
    }
    let (wants, other_way) = match own {
        Some(_) => (
            format!("{}, which its build folder was given", join(wanted)),
            "configure the folder with another `-DGPU_TARGETS`".into(),
        ),
        None => (
            join(wanted),
            format!(
                "change the kit: `kitpin install{} --gpu ...`",
                kit.plan.kit_flag()
            ),
        ),
    };
    let first_way = match unit.kpack {
        Some(_) => "keep the `.kpack` archives of exactly these targets".into(),
        None => advice.follow_gpu_targets(),
    };
    Some(Finding {
        check: "gpu-targets",
        file: unit.name(),
        has: format!(
            "GPU code for {} ({})",
            join(&unit.gpu_targets),
            differences.join("; ")
        ),
        wants,
        fix: format!("{first_way}; or else {other_way}"),
    })
}

/// Tells whether the kit's ROCm has a file of this size at the same place, as it does for what `kitpin_install_runtime` ships.
fn is_copy_from_rocm(kit: &Kit, unit: &Unit) -> bool {
    let size = unit.size_in_wheel.or_else(|| size_of(&unit.file));
    let (Some(rocm), Some(size)) = (kit.holder(Role::Hip), size) else {
        return false;
    };
    let parts = Vec::from_iter(unit.path_in_wheel().unwrap_or(&unit.file).components());
    (0..parts.len()).any(|start| {
        let ending = PathBuf::from_iter(&parts[start..]);
        let has_it = |folder: &&str| size_of(&rocm.path.join(folder).join(&ending)) == Some(size);
        !ending.has_root() && !ending.starts_with("..") && ["", "lib", "bin"].iter().any(has_it)
    })
}

/// AMD chose the targets of a file that `is_from_rocm`, so it only has to serve the wanted ones.
fn differences(unit: &Unit, wanted: &[GpuTarget], is_from_rocm: bool) -> Vec<String> {
    // AMD builds several forms of a target, such as `gfx942` and `gfx942:xnack+`, and the runtime picks one.
    let takes_any_form = is_from_rocm || unit.kpack.is_some();
    let is_for = |found: &String, gpu: &GpuTarget| {
        *found == gpu.to_string() || takes_any_form && gpu.runs_on(processor_of(found))
    };
    let serves = |found: &String, gpu: &GpuTarget| {
        is_for(found, gpu) && !has_opposite_feature(found, &gpu.to_string())
    };

    let mut missing = BTreeSet::new();
    let is_for_one_gpu = match unit.kind {
        Kind::CodeObject | Kind::KpackArchive => true,
        Kind::Bundle => is_from_rocm,
        _ => false,
    };
    if !is_for_one_gpu {
        for bundle in &unit.bundles {
            let is_lacking = |gpu: &&GpuTarget| !bundle.iter().any(|found| serves(found, gpu));
            missing.extend(wanted.iter().filter(is_lacking));
        }
    }
    let is_extra = |found: &&String| !wanted.iter().any(|gpu| is_for(found, gpu));
    let extra = Vec::from_iter(unit.gpu_targets.iter().filter(is_extra));

    let mut differences = Vec::new();
    let is_in_file = |gpu: &&GpuTarget| unit.gpu_targets.iter().any(|found| serves(found, gpu));
    if missing.iter().any(is_in_file) {
        differences.push(format!("missing {} in some of its bundles", join(missing)));
    } else if !missing.is_empty() {
        differences.push(format!("missing {}", join(missing)));
    }
    if !extra.is_empty() && !is_from_rocm {
        differences.push(format!("extra {}", join(extra)));
    }
    differences
}

fn processor_of(target: &str) -> &str {
    target.split(':').next().unwrap_or_default()
}

/// Tells whether one target switches a feature on, and the other switches it off.
fn has_opposite_feature(one: &str, other: &str) -> bool {
    let name = |feature: &str| feature.trim_end_matches(['+', '-']).to_owned();
    one.split(':').skip(1).any(|feature| {
        let mut others = other.split(':').skip(1);
        others.any(|own| own != feature && name(own) == name(feature))
    })
}
