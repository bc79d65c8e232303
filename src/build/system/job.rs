//! What every build system needs in order to run one step of one pass.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::build::log::ninja_progress;
use crate::build::run::Run;
use crate::build::seal;
use crate::build::workspace::Workspace;
use crate::error::{Error, Result};
use crate::host::{files, pending};
use crate::model::{BuildStep, Builder, Role};

/// This file in a build folder holds the arguments with which it was configured.
const CONFIGURED_WITH: &str = "kitpin-arguments.txt";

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
        let program = self.run.inputs.program(role)?;
        Ok(self.workspace.command(&program, &self.workspace.folder))
    }

    /// Does the same for a program that works in the folder of the sources.
    pub fn command_in_sources(&self, program: &Path) -> Command {
        self.workspace.command(program, &self.source_folder())
    }

    /// Runs `configure`, unless an earlier build in this folder has done so with the same arguments.
    pub fn configure_once(
        &mut self,
        arguments: &[String],
        configure: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (stamp, text) = (
            self.build_folder.join(CONFIGURED_WITH),
            format!("{arguments:?}"),
        );
        if fs_err::read_to_string(&stamp).is_ok_and(|earlier| earlier == text) {
            return Ok(());
        }
        files::remove(&self.build_folder)?;
        configure(self)?;
        pending::replace(&stamp, text.as_bytes())
    }

    /// Warns of something that the build's log shows, once for all passes.
    pub fn warn(&self, words: &str) {
        if self.run.passes.len() == 1 {
            self.run.warn(&self.step.name, words);
        }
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
        let workspace = self.workspace;
        let installed = PathBuf::from(workspace.spelled(&self.install_folder()));
        command.env("DESTDIR", self.staging_folder());
        seal::prepare_staging(&workspace.folder, &installed)?;
        self.execute(command)?;
        seal::take_staged(&workspace.folder, &installed, &self.build_folder)?;
        match &workspace.store_link {
            Some(link) => link.restore_in(&self.install_folder()),
            None => Ok(()),
        }
    }

    /// Returns the value of `DESTDIR`.
    pub fn staging_folder(&self) -> String {
        self.workspace
            .spelled(&seal::staging_in(&self.workspace.folder))
    }
}

pub fn installs_nothing(builder: Builder) -> Error {
    let error = Error::new("it installs nothing");
    let error = match builder {
        Builder::Cmake => error.cause("its CMake files have no `install()`, or none with these options"),
        Builder::Meson => error.cause("none of its targets says `install: true`, or none with these options"),
        _ => error
            .cause("its Makefile has no `install` target, or one that puts no file into the prefix")
            .hint("add that target with one of its `patches`, or write a short CMake file for it and name that under `cmakelists`"),
    };
    error.hint("if it has an option to install, set that in `options`; for a library of headers alone, write `header-only = true`")
}
