//! Builds a recipe, Debug and Release side by side, and takes what that installs into a prefix.

use std::collections::BTreeMap;
use std::path::Path;

use super::inputs::BuildInputs;
use super::library;
use super::pass::Pass;
use super::paths::{Findings, Paths};
use super::run::{BuildSite, Run};
use crate::error::{Error, Result, join, join_with};
use crate::host::{pending, slashed_in};
use crate::kit::FOUND_PACKAGES_FILE;
use crate::model::RelPath;
use crate::scan;
use crate::store::Relocation;

pub struct Built {
    /// These files name the store, and so must change if it moves.
    pub relocated: BTreeMap<RelPath, Relocation>,
    /// This is true if the build took something from this machine that its inputs do not name.
    pub depends_on_machine: bool,
}

pub fn build(site: &BuildSite, inputs: &BuildInputs) -> Result<Built> {
    let mut run = Run::new(site, inputs)?;
    build_in(&mut run).map_err(|error| run.log.failed(error))
}

fn build_in(run: &mut Run) -> Result<Built> {
    let inputs = run.inputs;
    let installed = Pass::Release.install_folder(run.site.scratch);
    let mut findings = Findings::default();
    match (&inputs.recipe.library, &inputs.recipe.steps[..]) {
        (Some(content), [step]) => library::build(run, content, step)?,
        _ => run_passes(run, &mut findings)?,
    }
    if !inputs.recipe.has_device_code {
        refuse_device_code(&installed)?;
    }
    if !run.found_packages.is_empty() {
        let lines = join_with(&run.found_packages, "\n") + "\n";
        pending::replace(&installed.join(FOUND_PACKAGES_FILE), lines.as_bytes())?;
    }
    collect(run, Pass::Release, &RelPath::default(), &mut findings)?;
    if !findings.named_scratch.is_empty() {
        run.site.report.warn(&format!(
                "{} wrote the folder in which it was built into {}; that folder is not kept, so the prefix's path stands there",
                inputs.recipe.label,
                join(findings.named_scratch.iter().map(|file| format!("`{file}`")))
            ));
    }
    Ok(Built {
        relocated: findings.relocated,
        depends_on_machine: !run.used_from_machine.is_empty(),
    })
}

fn run_passes(run: &mut Run, findings: &mut Findings) -> Result<()> {
    let inputs = run.inputs;
    let arguments = ["--no-warn-unused-cli".to_owned()];
    if let Some(tools) = &inputs.recipe.own_tools {
        let is_cross = inputs.abi.target != inputs.abi.host;
        let pass = if is_cross {
            Pass::BuildMachineTools
        } else {
            Pass::Tools
        };
        run.all_steps(pass, &arguments)?;
        for tool in tools {
            collect(run, pass, tool, findings)?;
        }
    }
    // Release goes last, so that its copy wins where both passes install the same file.
    run.all_steps(Pass::Debug, &arguments)?;
    run.all_steps(Pass::Release, &arguments)
}

/// Takes what a pass has installed at `part` into the tree.
fn collect(run: &Run, pass: Pass, part: &RelPath, findings: &mut Findings) -> Result<()> {
    let (site, needs) = (run.site, run.inputs.nameable_needs());
    let installed = pass.install_folder(site.scratch);
    Paths::new(site.scratch, &installed, site.prefix, &needs).rewrite(part, findings)?;
    site.tree.add_built(&part.under(&installed), part)
}

/// Such a build was given no GPU targets, so any device code in it is for a guessed one.
fn refuse_device_code(installed: &Path) -> Result<()> {
    let units = scan::folder(installed)?;
    let Some(unit) = units.iter().find(|unit| !unit.gpu_targets.is_empty()) else {
        return Ok(());
    };
    let file = slashed_in(installed, &unit.file);
    Err(Error::new(format!(
        "`{file}` holds GPU code for {}",
        join(&unit.gpu_targets)
    ))
    .cause("the package counts as having no device code, so it was not given the kit's targets")
    .hint("write `device-code = true` in its line of `[packages]`; or in its manifest, and run `kitpin lock --update` for it"))
}
