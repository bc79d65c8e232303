//! What every build system needs in order to run one step of one pass.

use std::path::PathBuf;
use std::process::Command;

use crate::build::log::ninja_progress;
use crate::build::run::Run;
use crate::build::seal;
use crate::build::workspace::Workspace;
use crate::error::Result;
use crate::model::{BuildStep, Role};

pub struct Job<'a, 'r> {
    pub run: &'a mut Run<'r>,
    pub workspace: &'a Workspace,
    pub step: &'a BuildStep,
    pub build_folder: PathBuf,
    /// The progress display shows the job under this name.
    pub label: &'a str,
}

impl Job<'_, '_> {
    /// Returns the folder of the step's build file, in this pass's copy of the sources.
    pub fn source_folder(&self) -> PathBuf {
        self.step.dir.under(&self.workspace.folder)
    }

    pub fn install_folder(&self) -> PathBuf {
        self.workspace.pass.install_folder(self.run.site.scratch)
    }

    /// Makes the command that starts the program of this role in the build's environment.
    pub fn command(&self, role: Role) -> Result<Command> {
        self.workspace.command(self.run.inputs, role)
    }

    /// Runs a command. If it fails for want of something, the error names that thing.
    pub fn execute(&mut self, command: Command) -> Result<()> {
        let (site, label, workspace) = (self.run.site, self.label, self.workspace);
        let on_line = |line: &str| {
            if let Some(progress) = ninja_progress(line) {
                site.report.progress(label, progress);
            }
        };
        let check_running = || site.cores.check_running();
        let log = &mut self.run.log;
        log.run(command, &workspace.folder, &on_line, &check_running)
            .map_err(|error| {
                let output = log.last_output().unwrap_or_default();
                seal::explain_failure(error, &output, workspace.watch.seal.is_some())
            })
    }

    /// Builds all that the build folder's `build.ninja` has, on this build's share of the cores.
    pub fn run_ninja(&mut self) -> Result<()> {
        let mut ninja = self.command(Role::Ninja)?;
        let cores = self.run.site.cores.reserve();
        ninja
            .arg("-C")
            .arg(&self.build_folder)
            .args(cores.ninja_flag());
        self.execute(ninja)
    }

    /// Only this command gets `DESTDIR`, since a build may install a project of its own into its build folder and use it there.
    pub fn install(&mut self, mut command: Command) -> Result<()> {
        let (workspace, installed) = (&self.workspace.folder, self.install_folder());
        command.env("DESTDIR", seal::staging_in(workspace));
        seal::prepare_staging(workspace, &installed)?;
        self.execute(command)?;
        seal::take_staged(workspace, &installed, &self.build_folder)
    }
}
