//! A command that starts a compiler or linker, and the ways to run it.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use tempfile::TempPath;

use super::invocation::{Invocation, Tool};
use crate::error::{Error, Result};
use crate::host::process_group::ProcessGroup;
use crate::host::{files, process};

/// Longer arguments go into a response file. hipcc gives them to the system's shell, which has the tightest limit.
const LONGEST_ARGUMENTS: usize = if cfg!(windows) { 7_000 } else { 100_000 };

/// The name of an environment variable and its new value. Without a value, the variable is unset.
pub type Variable = (String, Option<OsString>);

#[derive(Clone, Debug)]
pub struct CompilerCommand {
    /// The words ahead of the program, such as ccache or CMake's wrapper of a Windows link.
    launchers: Vec<OsString>,
    pub program: OsString,
    pub invocation: Invocation,
    pub variables: Vec<Variable>,
    /// The proxy has work to do after the command, so it must not become the compiler.
    pub must_return: bool,
    /// The headers that clang lists for `-H` go into this file. They stay among its messages only if the caller has asked for them.
    pub header_list: Option<PathBuf>,
}

impl CompilerCommand {
    pub fn new(program: &Path, tool: Tool, words: Vec<OsString>) -> Self {
        Self {
            launchers: Vec::new(),
            program: program.into(),
            invocation: Invocation::parse(tool, words),
            variables: Vec::new(),
            must_return: false,
            header_list: None,
        }
    }

    /// Finds the compiler in a build system's command. There is none in a command that only looks for a source's modules.
    pub fn after_launchers(words: &[OsString]) -> Option<Self> {
        let tools = words
            .iter()
            .map(|word| Tool::named(&word.to_string_lossy()));
        let (at, tool) = tools.enumerate().find_map(|(at, tool)| Some((at, tool?)))?;
        let mut command = Self::new(words[at].as_ref(), tool, words[at + 1..].to_vec());
        // The build system has written the command for a shell, which takes `NAME=value` at its start for a variable.
        let assignments = words[..at]
            .iter()
            .map_while(|word| word.to_str()?.split_once('='));
        for (name, value) in assignments.take_while(|(name, _)| !name.contains(['/', '\\'])) {
            command.set(name, value);
        }
        command.launchers = words[command.variables.len()..at].to_vec();
        Some(command).filter(|command| command.launcher("clang-scan-deps").is_none())
    }

    /// Returns the word ahead of the program whose file's name starts so.
    pub fn launcher(&self, name: &str) -> Option<&OsStr> {
        let mut words = self.launchers.iter().map(OsString::as_os_str);
        words.find(|word| files::name_of(Path::new(word)).starts_with(name))
    }

    /// Has `launcher` start the program, unless the command has a launcher of its own.
    pub fn launch_unless_launched(&mut self, launcher: &Path) {
        if self.launchers.is_empty() {
            self.launchers.push(launcher.into());
        }
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.push((name.into(), Some(value.into())));
    }

    /// Becomes the command, unless the proxy must return or a response file has to be deleted after it.
    pub fn hand_over(&self) -> Result<i32> {
        match self.prepare()? {
            (mut command, None) if !self.must_return => hand_over(&mut command),
            (command, _file) => self.exit_code_of(command),
        }
    }

    /// Runs the command, and collects its standard error, and its standard output if asked.
    pub fn output(&self, collects_standard_output: bool) -> Result<Output> {
        let (mut command, _file) = self.prepare()?;
        if collects_standard_output {
            command.stdout(Stdio::piped());
        }
        self.collect_messages(command)
    }

    /// Runs the command to its end, and gives its exit code.
    pub fn wait(&self) -> Result<i32> {
        let (command, _file) = self.prepare()?;
        self.exit_code_of(command)
    }

    fn exit_code_of(&self, command: Command) -> Result<i32> {
        if self.header_list.is_none() {
            return exit_code(&wait_for(command)?);
        }
        let output = self.collect_messages(command)?;
        io::stderr().write_all(&output.stderr)?;
        exit_code(&output)
    }

    fn collect_messages(&self, mut command: Command) -> Result<Output> {
        command.stderr(Stdio::piped());
        let mut output = wait_for(command)?;
        let Some(list) = &self.header_list else {
            return Ok(output);
        };
        let is_asked_for = self.invocation.has(&["-H", "--trace-includes"]);
        let (mut headers, mut messages) = (String::new(), Vec::new());
        for line in output.stderr.split_inclusive(|byte| *byte == b'\n') {
            let header = listed_header(&String::from_utf8_lossy(line));
            if header.is_none() || is_asked_for {
                messages.extend_from_slice(line);
            }
            headers.extend(header.map(|path| path + "\n"));
        }
        fs_err::write(list, headers)?;
        output.stderr = messages;
        Ok(output)
    }

    fn prepare(&self) -> Result<(Command, Option<TempPath>)> {
        let first = self.launchers.first().unwrap_or(&self.program);
        let mut command = with_variables(first, &self.variables);
        command.args(self.launchers.iter().chain([&self.program]).skip(1));
        let words = self.invocation.words();
        let length: usize = words.iter().map(|word| word.len() + 1).sum();
        if length <= LONGEST_ARGUMENTS || !self.invocation.had_response_files {
            command.args(words);
            return Ok((command, None));
        }
        let mut file = tempfile::NamedTempFile::new()?;
        file.write_all(&self.invocation.tool.quoting(&[]).join(&words))?;
        command.arg(OsString::from_iter(["@".as_ref(), file.path().as_os_str()]));
        Ok((command, Some(file.into_temp_path())))
    }
}

/// clang lists a header after one dot for each level of inclusion, with quotes and backslashes escaped.
fn listed_header(line: &str) -> Option<String> {
    let path = line.strip_prefix('.')?.trim_start_matches('.');
    let path = path.strip_prefix(' ')?.trim_end_matches(['\r', '\n']);
    Some(path.replace("\\\"", "\"").replace("\\\\", "\\"))
}

/// Becomes a program that is no compiler, so that its words need no parsing.
pub fn start(program: &OsStr, words: &[OsString], variables: Vec<Variable>) -> Result<i32> {
    hand_over(with_variables(program, &variables).args(words))
}

fn with_variables(program: &OsStr, variables: &[Variable]) -> Command {
    let mut command = Command::new(program);
    for (name, value) in variables {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    command
}

fn hand_over(command: &mut Command) -> Result<i32> {
    process::hand_over(command).map_err(|error| cannot_start(command, error))
}

pub fn exit_code(output: &Output) -> Result<i32> {
    output.status.code().ok_or_else(|| {
        Error::new(format!("the compiler ended with {}", output.status))
            .hint("if the machine ran out of memory, build with fewer jobs")
    })
}

fn wait_for(mut command: Command) -> Result<Output> {
    // A signal that ends the proxy thus ends the compiler and its own children too.
    let outcome = ProcessGroup::start(&mut command).and_then(ProcessGroup::wait_with_output);
    outcome.map_err(|error| cannot_start(&command, error))
}

fn cannot_start(command: &Command, error: io::Error) -> Error {
    Error::new(format!(
        "cannot start `{}`",
        command.get_program().display()
    ))
    .cause(error)
    .hint("check that it is installed; `kitpin install` repairs the kit's own programs")
}
