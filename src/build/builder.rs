//! Builds a recipe's steps with CMake and Ninja, Debug and Release side by side.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::configure::{KIT_FOLDER, cache_variables};
use super::cores::Cores;
use super::environment::sealed;
use super::inputs::BuildInputs;
use super::log::Log;
use super::pass::Pass;
use super::paths::{Findings, Paths};
use crate::error::{Error, Result, join};
use crate::host::slashed;
use crate::kit::{self, Environment};
use crate::model::{BuildStep, RelPath, Role};
use crate::report::{Progress, Report};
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
    pub cores: &'a Cores,
    pub report: &'a dyn Report,
}

/// A build under way.
struct Run<'a> {
    builder: &'a Builder<'a>,
    inputs: &'a BuildInputs,
    activation: Environment,
    home: PathBuf,
    log: Log,
}

impl Builder<'_> {
    /// Returns the files that name the store, and so must change if it moves.
    pub fn build(&self, inputs: &BuildInputs) -> Result<BTreeMap<RelPath, Relocation>> {
        let mut run = self.prepare(inputs)?;
        let mut findings = Findings::default();
        if let Some(tools) = &inputs.recipe.own_tools {
            let is_cross = inputs.abi.target != inputs.abi.host;
            let pass = if is_cross {
                Pass::BuildMachineTools
            } else {
                Pass::Tools
            };
            run.all_steps(pass)?;
            for tool in tools {
                self.collect(inputs, pass, tool, &mut findings)?;
            }
        }
        // Release goes last, so that a file of which there is only one is its.
        run.all_steps(Pass::Debug)?;
        run.all_steps(Pass::Release)?;
        if !inputs.recipe.has_device_code {
            refuse_device_code(&Pass::Release.install_folder(self.scratch))?;
        }
        self.collect(inputs, Pass::Release, &RelPath::default(), &mut findings)?;
        if !findings.named_scratch.is_empty() {
            self.report.warn(&format!(
                "{} wrote the folder in which it was built into {}; that folder is not kept, so the prefix's path stands there",
                inputs.recipe.label,
                join(findings.named_scratch.iter().map(|file| format!("`{file}`")))
            ));
        }
        Ok(findings.relocated)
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

    fn prepare<'a>(&'a self, inputs: &'a BuildInputs) -> Result<Run<'a>> {
        let (kit_folder, home) = (self.scratch.join(KIT_FOLDER), self.scratch.join(".home"));
        let facts = inputs.facts(home.clone());
        for output in kit::folder::cmake_outputs(&facts, &kit_folder)? {
            output.apply()?;
        }
        fs_err::create_dir_all(&home)?;
        Ok(Run {
            builder: self,
            inputs,
            activation: Environment::of(&facts, &kit_folder),
            home,
            log: Log::create(&self.log)?,
        })
    }
}

impl Run<'_> {
    fn all_steps(&mut self, pass: Pass) -> Result<()> {
        let (recipe, report) = (&self.inputs.recipe, self.builder.report);
        for (index, step) in recipe.steps.iter().enumerate() {
            let label = format!("{}: building {} ({})", recipe.label, step.name, pass.name());
            report.progress(&label, Progress::Started);
            let outcome = self.step(
                step,
                pass,
                &pass.build_folder(self.builder.scratch, index),
                &label,
            );
            report.progress(&label, Progress::Finished);
            outcome?;
        }
        Ok(())
    }

    fn step(&mut self, step: &BuildStep, pass: Pass, folder: &Path, label: &str) -> Result<()> {
        let builder = self.builder;
        let on_line = |line: &str| {
            if let Some(progress) = ninja_progress(line) {
                builder.report.progress(label, progress);
            }
        };
        let check_running = || builder.cores.check_running();

        let mut cmake = self.command(Role::Cmake, pass)?;
        cmake.args(["-G", "Ninja", "--no-warn-unused-cli"]);
        cmake
            .arg("-S")
            .arg(step.dir.under(builder.scratch))
            .arg("-B")
            .arg(folder);
        // An earlier pass in this folder may have cached them.
        for name in step.tool_options.keys() {
            cmake.arg(format!("-U{name}"));
        }
        for (name, value) in cache_variables(self.inputs, step, pass, builder.scratch)? {
            cmake.arg(format!("-D{name}={value}"));
        }
        self.log.run(cmake, &on_line, &check_running)?;

        let mut ninja = self.command(Role::Ninja, pass)?;
        let share = builder.cores.take();
        ninja
            .arg("-C")
            .arg(folder)
            .arg("install")
            .args(share.ninja_flag());
        self.log.run(ninja, &on_line, &check_running)
    }

    fn command(&self, role: Role, pass: Pass) -> Result<Command> {
        let mut command = Command::new(self.inputs.program(role)?);
        command.current_dir(self.builder.scratch).env_clear();
        command.envs(sealed(
            &self.activation,
            &self.inputs.abi,
            pass,
            &self.home,
        )?);
        Ok(command)
    }
}

/// From a line that starts with `[done/total]`.
fn ninja_progress(line: &str) -> Option<Progress> {
    let (counts, _) = line.strip_prefix('[')?.split_once(']')?;
    let (done, total) = counts.split_once('/')?;
    Some(Progress::Steps {
        done: done.parse().ok()?,
        total: total.parse().ok()?,
    })
}

/// Such a build was given no GPU targets, so any device code in it is for a guessed one.
fn refuse_device_code(installed: &Path) -> Result<()> {
    let units = scan::folder(installed)?;
    let Some(unit) = units.iter().find(|unit| !unit.gpu_targets.is_empty()) else {
        return Ok(());
    };
    let file = slashed(unit.file.strip_prefix(installed).unwrap_or(&unit.file));
    Err(Error::new(format!(
        "`{file}` holds GPU code for {}",
        join(&unit.gpu_targets)
    ))
    .cause("the package counts as having no device code, so it was not given the kit's targets")
    .hint("write `device-code = true` in its manifest, then run `kitpin lock --update` for it"))
}
