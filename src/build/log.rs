//! Runs a build's commands, with all that they print going to its log.

use std::io::{self, BufRead, BufReader, PipeReader, Write};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use crate::error::{Error, Kind, Result};
use crate::host::pending::Pending;
use crate::host::process;
use crate::host::process_group::ProcessGroup;
use crate::parallel;
use crate::report::check_interrupt;
use crate::store::LOG_HEADING;

const BETWEEN_CHECKS: Duration = Duration::from_millis(100);

pub struct Log(fs_err::File);

impl Log {
    pub fn create(path: &Path) -> Result<Self> {
        Pending::among_others(path, format!("{LOG_HEADING}\n").as_bytes())?.commit()?;
        Ok(Self(fs_err::OpenOptions::new().append(true).open(path)?))
    }

    /// `on_line` sees each line too. An error of `check_running` ends the command, even one that prints nothing.
    pub fn run(
        &mut self,
        mut command: Command,
        on_line: &dyn Fn(&str),
        check_running: &dyn Fn() -> Result<()>,
    ) -> Result<()> {
        let program = Path::new(command.get_program()).to_owned();
        writeln!(
            self.0,
            "$ {program:?} {:?}",
            command.get_args().collect::<Vec<_>>()
        )?;
        let (output, writer) = io::pipe()?;
        let lines = lines_of(output)?;
        command
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer);
        let started = ProcessGroup::start(&mut command);
        // The command holds the pipe's writing ends, and the output ends only when those are closed.
        drop(command);
        let group = started.map_err(|error| {
            Error::new(format!("cannot start `{}`", program.display()))
                .cause(error)
                .hint("run `kitpin doctor`")
        })?;
        let copied = self.copy(&lines, on_line, check_running);
        let status = if copied.is_ok() {
            group.wait()?
        } else {
            group.end()?
        };
        copied?;
        check_interrupt()?;
        if status.success() {
            Ok(())
        } else {
            Err(self.failure(status)?)
        }
    }

    fn copy(
        &mut self,
        lines: &Receiver<io::Result<Vec<u8>>>,
        on_line: &dyn Fn(&str),
        check_running: &dyn Fn() -> Result<()>,
    ) -> Result<()> {
        loop {
            match lines.recv_timeout(BETWEEN_CHECKS) {
                Ok(line) => {
                    let line = line?;
                    let line = String::from_utf8_lossy(&line);
                    writeln!(self.0, "{line}")?;
                    on_line(&line);
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
            check_running()?;
            check_interrupt()?;
        }
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&mut self, line: &str) -> Result<()> {
        Ok(writeln!(self.0, "{line}")?)
    }

    pub fn text(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&fs_err::read(self.path())?).into_owned())
    }

    /// Ends the log with the error, and the error with the log's path.
    pub fn failed(&mut self, error: Error) -> Error {
        if error.kind() != Kind::Failure {
            return error;
        }
        // The first failure is the one to report.
        let _ = self.write(&format!("kitpin: {}", error.details().message));
        error.hint(format!("the whole log is `{}`", self.path().display()))
    }

    fn failure(&self, status: ExitStatus) -> Result<Error> {
        let whole = self.text()?;
        let end = process::last_lines(&whole, 25);
        let end: Vec<String> = end
            .lines()
            .map(|line| line.chars().take(300).collect())
            .collect();
        let mut error = Error::new(format!("its source build failed ({status})"))
            .cause(format!("the log ends with:\n{}", end.join("\n")));
        let last_command = whole.rsplit("\n$ ").next().unwrap_or_default();
        if last_command.contains("(find_package)") || last_command.contains("Could NOT find") {
            error = error.hint("a source build finds another package of the kit only if it lists that under `needs`, in its line of `[packages]` or its manifest");
        }
        Ok(error)
    }
}

/// Nobody waits for the thread: a stopped command's own children may keep the pipe open.
fn lines_of(output: PipeReader) -> Result<Receiver<io::Result<Vec<u8>>>> {
    let (sender, lines) = mpsc::sync_channel(64);
    let has_started = parallel::start(move || {
        for line in BufReader::new(output).split(b'\n') {
            if sender.send(line).is_err() {
                break;
            }
        }
    });
    has_started.then_some(lines).ok_or_else(parallel::no_thread)
}
