//! Runs CMake and Ninja on a recipe's steps.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::configure::{KIT_FOLDER, cache_variables};
use super::cores::Cores;
use super::environment::sealed;
use super::inputs::BuildInputs;
use super::log::Log;
use super::pass::Pass;
use crate::error::Result;
use crate::kit::{self, Environment};
use crate::model::{BuildStep, Role};
use crate::report::{Progress, Report};

/// A build under way.
pub struct Run<'a> {
    inputs: &'a BuildInputs,
    scratch: &'a Path,
    cores: &'a Cores,
    report: &'a dyn Report,
    activation: Environment,
    home: PathBuf,
    log: Log,
}

impl<'a> Run<'a> {
    pub fn new(
        inputs: &'a BuildInputs,
        scratch: &'a Path,
        log: &Path,
        cores: &'a Cores,
        report: &'a dyn Report,
    ) -> Result<Self> {
        let (kit_folder, home) = (scratch.join(KIT_FOLDER), scratch.join(".home"));
        let facts = inputs.facts(home.clone());
        for output in kit::folder::cmake_outputs(&facts, &kit_folder)? {
            output.apply()?;
        }
        fs_err::create_dir_all(&home)?;
        Ok(Self {
            inputs,
            scratch,
            cores,
            report,
            activation: Environment::of(&facts, &kit_folder),
            home,
            log: Log::create(log)?,
        })
    }

    pub fn all_steps(&mut self, pass: Pass) -> Result<()> {
        let (recipe, report) = (&self.inputs.recipe, self.report);
        for (index, step) in recipe.steps.iter().enumerate() {
            let label = format!("{}: building {} ({})", recipe.label, step.name, pass.name());
            report.progress(&label, Progress::Started);
            let outcome = self.step(step, pass, &pass.build_folder(self.scratch, index), &label);
            report.progress(&label, Progress::Finished);
            outcome?;
        }
        Ok(())
    }

    fn step(&mut self, step: &BuildStep, pass: Pass, folder: &Path, label: &str) -> Result<()> {
        let on_line = |line: &str| {
            if let Some(progress) = ninja_progress(line) {
                self.report.progress(label, progress);
            }
        };
        let check_running = || self.cores.check_running();

        let mut cmake = self.command(Role::Cmake, pass)?;
        cmake.args(["-G", "Ninja", "--no-warn-unused-cli"]);
        cmake
            .arg("-S")
            .arg(step.dir.under(self.scratch))
            .arg("-B")
            .arg(folder);
        // An earlier pass in this folder may have cached them.
        for name in step.tool_options.keys() {
            cmake.arg(format!("-U{name}"));
        }
        for (name, value) in cache_variables(self.inputs, step, pass, self.scratch)? {
            cmake.arg(format!("-D{name}={value}"));
        }
        self.log.run(cmake, &on_line, &check_running)?;

        let mut ninja = self.command(Role::Ninja, pass)?;
        let share = self.cores.take();
        ninja
            .arg("-C")
            .arg(folder)
            .arg("install")
            .args(share.ninja_flag());
        self.log.run(ninja, &on_line, &check_running)
    }

    fn command(&self, role: Role, pass: Pass) -> Result<Command> {
        let mut command = Command::new(self.inputs.program(role)?);
        command.current_dir(self.scratch).env_clear();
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
