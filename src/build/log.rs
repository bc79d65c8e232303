//! Runs a build's commands, with all that they print going to its log.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, PipeReader, Write};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use super::live::RealNames;
use crate::error::{Error, Kind, Result, join_with};
use crate::host::confine::confined;
use crate::host::pending::Pending;
use crate::host::process;
use crate::host::process_group::ProcessGroup;
use crate::parallel;
use crate::report::{Progress, check_interrupt};
use crate::store::LOG_HEADING;

const BETWEEN_CHECKS: Duration = Duration::from_millis(100);
const LINES_SHOWN: usize = 25;

pub struct Log {
    file: fs_err::File,
    real_names: Option<RealNames>,
}

impl Log {
    pub fn create(path: &Path, real_names: Option<RealNames>) -> Result<Self> {
        Pending::among_others(path, format!("{LOG_HEADING}\n").as_bytes())?.commit()?;
        let file = fs_err::OpenOptions::new().append(true).open(path)?;
        Ok(Self { file, real_names })
    }

    /// The command can write only in `writable`. `on_line` sees each line too. An error of `check_running` ends the command, even one that prints nothing.
    pub fn run(
        &mut self,
        mut command: Command,
        writable: &Path,
        on_line: &dyn Fn(&str),
        check_running: &dyn Fn() -> Result<()>,
    ) -> Result<()> {
        let program = Path::new(command.get_program()).to_owned();
        writeln!(
            self.file,
            "$ {program:?} {:?}",
            command.get_args().collect::<Vec<_>>()
        )?;
        let (output, writer) = io::pipe()?;
        let lines = lines_of(output)?;
        command
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer);
        let started = confined(writable, || ProcessGroup::start(&mut command));
        // The command holds the pipe's writing ends, and the output ends only when those are closed.
        drop(command);
        let group = started.map_err(|error| {
            Error::new(format!("cannot start `{}`", program.display()))
                .cause(error)
                .hint("run `kitpin doctor`")
        })?;
        let copied = self.copy(&lines, writable, on_line, check_running);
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
        workspace: &Path,
        on_line: &dyn Fn(&str),
        check_running: &dyn Fn() -> Result<()>,
    ) -> Result<()> {
        loop {
            match lines.recv_timeout(BETWEEN_CHECKS) {
                Ok(line) => {
                    let line = line?;
                    let mut line = String::from_utf8_lossy(&line);
                    if let Some(names) = &self.real_names {
                        line = names.in_line(&line, workspace).into();
                    }
                    writeln!(self.file, "{line}")?;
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
        self.file.path()
    }

    pub fn write(&mut self, line: &str) -> Result<()> {
        Ok(writeln!(self.file, "{line}")?)
    }

    pub fn text(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&fs_err::read(self.path())?).into_owned())
    }

    /// Lists the compilers' warnings about the files in the user's folder, each once.
    pub fn warnings_in_folder(&self) -> Result<BTreeSet<String>> {
        let text = self.text()?;
        let is_warning = |line: &&str| {
            self.real_names
                .as_ref()
                .is_some_and(|names| names.is_warning(line))
        };
        Ok(text.lines().filter(is_warning).map(str::to_owned).collect())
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

    /// Returns what the last command has printed.
    pub fn last_output(&self) -> Result<String> {
        Ok(self
            .text()?
            .rsplit("\n$ ")
            .next()
            .unwrap_or_default()
            .to_owned())
    }

    fn failure(&self, status: ExitStatus) -> Result<Error> {
        let output = self.last_output()?;
        // Ninja lets its other jobs finish after one has failed, and their warnings would push the failure out of sight.
        let (words, excerpt) = match output.find("\nFAILED: ") {
            Some(start) => ("the log shows", failed_job(&output[start + 1..])),
            // Make does the same.
            None if output.contains(": *** ") => (
                "the log shows",
                from_first_error(&Vec::from_iter(output.lines().skip(1))),
            ),
            None => (
                "the log ends with",
                process::last_lines(&output, LINES_SHOWN),
            ),
        };
        let lines = excerpt
            .lines()
            .map(|line| String::from_iter(line.chars().take(300)));
        let error = Error::new(format!("its source build failed ({status})"));
        Ok(error.cause(format!("{words}:\n{}", join_with(lines, "\n"))))
    }
}

/// `output` starts with Ninja's line about a failed job. The job's command comes next, which is too long to show.
fn failed_job(output: &str) -> String {
    let mut lines = output.lines();
    let heading = lines.next();
    let printed = Vec::from_iter(
        lines
            .skip(1)
            .take_while(|line| ninja_progress(line).is_none()),
    );
    format!(
        "{}\n{}",
        heading.unwrap_or_default(),
        from_first_error(&printed)
    )
}

/// Returns as many lines as are shown. They start at the first error, or are the last ones.
fn from_first_error(lines: &[&str]) -> String {
    let first_error = lines
        .iter()
        .position(|line| line.contains("error:") || line.contains("error "));
    let start = first_error
        .unwrap_or(lines.len())
        .min(lines.len().saturating_sub(LINES_SHOWN));
    join_with(lines[start..].iter().take(LINES_SHOWN), "\n")
}

/// Reads the progress from a line that starts with `[done/total]`.
pub fn ninja_progress(line: &str) -> Option<Progress> {
    let (counts, _) = line.strip_prefix('[')?.split_once(']')?;
    let (done, total) = counts.split_once('/')?;
    Some(Progress::Steps {
        done: done.parse().ok()?,
        total: total.parse().ok()?,
    })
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
