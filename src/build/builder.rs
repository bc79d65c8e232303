//! Builds a recipe, Debug and Release side by side, and takes what that installs into a prefix.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::cores::Cores;
use super::inputs::BuildInputs;
use super::library;
use super::pass::Pass;
use super::paths::{Findings, Paths};
use super::run::Run;
use crate::error::{Error, Result, join, join_with};
use crate::host::{pending, slashed_in};
use crate::kit::FOUND_PACKAGES_FILE;
use crate::model::RelPath;
use crate::report::Report;
use crate::scan;
use crate::store::Relocation;
use crate::unpack::Tree;

/// Where a build runs. None of this decides what it makes.
pub struct Builder<'a> {
    /// The unpacked sources, in a folder beside the prefix. Names that start with a dot are the builder's.
    pub scratch: &'a Path,
    /// Where the files will end up.
    pub prefix: &'a Path,
    /// Receives the files.
    pub tree: &'a Tree,
    pub log: PathBuf,
    /// The compiler proxy in the store.
    pub proxy: PathBuf,
    pub cores: &'a Cores,
    pub report: &'a dyn Report,
}

pub struct Built {
    /// The files that name the store, and so must change if it moves.
    pub relocated: BTreeMap<RelPath, Relocation>,
    /// Whether it took something from this machine that its inputs do not name.
    pub has_borrowed: bool,
}

impl Builder<'_> {
    pub fn build(&self, inputs: &BuildInputs) -> Result<Built> {
        let mut run = Run::new(
            inputs,
            self.scratch,
            self.prefix,
            &self.log,
            &self.proxy,
            self.cores,
            self.report,
        )?;
        self.build_in(&mut run, inputs)
            .map_err(|error| run.log.failed(error))
    }

    fn build_in(&self, run: &mut Run, inputs: &BuildInputs) -> Result<Built> {
        let mut findings = Findings::default();
        match (&inputs.recipe.library, &inputs.recipe.steps[..]) {
            (Some(content), [step]) => library::build(run, content, step)?,
            _ => self.run_passes(run, inputs, &mut findings)?,
        }
        if !inputs.recipe.has_device_code {
            refuse_device_code(&Pass::Release.install_folder(self.scratch))?;
        }
        if !run.found_packages.is_empty() {
            let file = Pass::Release
                .install_folder(self.scratch)
                .join(FOUND_PACKAGES_FILE);
            let lines = join_with(&run.found_packages, "\n") + "\n";
            pending::replace(&file, lines.as_bytes())?;
        }
        self.collect(inputs, Pass::Release, &RelPath::default(), &mut findings)?;
        if !findings.named_scratch.is_empty() {
            self.report.warn(&format!(
                "{} wrote the folder in which it was built into {}; that folder is not kept, so the prefix's path stands there",
                inputs.recipe.label,
                join(findings.named_scratch.iter().map(|file| format!("`{file}`")))
            ));
        }
        Ok(Built {
            relocated: findings.relocated,
            has_borrowed: !run.borrowed.is_empty(),
        })
    }

    fn run_passes(
        &self,
        run: &mut Run,
        inputs: &BuildInputs,
        findings: &mut Findings,
    ) -> Result<()> {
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
                self.collect(inputs, pass, tool, findings)?;
            }
        }
        // Release goes last, so that a file of which there is only one is its.
        run.all_steps(Pass::Debug, &arguments)?;
        run.all_steps(Pass::Release, &arguments)
    }

    /// Takes what a pass has installed at `part` into the tree.
    fn collect(
        &self,
        inputs: &BuildInputs,
        pass: Pass,
        part: &RelPath,
        findings: &mut Findings,
    ) -> Result<()> {
        let installed = pass.install_folder(self.scratch);
        Paths::new(
            self.scratch,
            &installed,
            self.prefix,
            &inputs.nameable_needs(),
        )
        .rewrite(part, findings)?;
        self.tree.add_built(&part.under(&installed), part)
    }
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
