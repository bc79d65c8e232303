//! Runs a build's commands, with all that they print going to its log.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

use crate::error::{Error, Result};
use crate::host::{files, process};
use crate::report::check_interrupt;

pub struct Log(fs_err::File);

impl Log {
    pub fn create(path: &Path) -> Result<Self> {
        files::replace(path, b"")?;
        Ok(Self(fs_err::OpenOptions::new().append(true).open(path)?))
    }

    /// `on_line` sees each line too. Its error ends the command.
    pub fn run(
        &mut self,
        mut command: Command,
        on_line: &dyn Fn(&str) -> Result<()>,
    ) -> Result<()> {
        let program = Path::new(command.get_program()).to_owned();
        writeln!(
            self.0,
            "$ {program:?} {:?}",
            command.get_args().collect::<Vec<_>>()
        )?;
        let (output, writer) = std::io::pipe()?;
        let started = command
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn();
        // It holds the pipe's writing ends, and the output ends only when those are closed.
        drop(command);
        let mut child = started.map_err(|error| {
            Error::new(format!("cannot start `{}`", program.display()))
                .cause(error)
                .hint("run `kitpin doctor`")
        })?;
        let copied = self.copy(output, on_line);
        if copied.is_err() {
            // It may have ended by itself.
            let _ = child.kill();
        }
        let status = child.wait()?;
        copied?;
        check_interrupt()?;
        if status.success() {
            Ok(())
        } else {
            Err(self.failure(status)?)
        }
    }

    fn copy(&mut self, output: impl Read, on_line: &dyn Fn(&str) -> Result<()>) -> Result<()> {
        for line in BufReader::new(output).split(b'\n') {
            let line = line?;
            let line = String::from_utf8_lossy(&line);
            writeln!(self.0, "{line}")?;
            on_line(&line)?;
            check_interrupt()?;
        }
        Ok(())
    }

    fn failure(&self, status: ExitStatus) -> Result<Error> {
        let path = self.0.path();
        let whole = fs_err::read(path)?;
        let whole = String::from_utf8_lossy(&whole);
        let end = process::last_lines(&whole, 25);
        let end: Vec<String> = end
            .lines()
            .map(|line| line.chars().take(300).collect())
            .collect();
        let mut error = Error::new(format!("its source build failed ({status})"))
            .cause(format!("the log ends with:\n{}", end.join("\n")));
        let last_command = whole.rsplit("\n$ ").next().unwrap_or_default();
        if last_command.contains("(find_package)") || last_command.contains("Could NOT find") {
            error = error.hint("a source build finds another package of the kit only if its manifest lists that under `needs`");
        }
        Ok(error.hint(format!("the whole log is `{}`", path.display())))
    }
}
