//! Starts git with the user's configuration, but apart from any repository that kitpin itself was started in.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use super::super::Context;
use crate::error::{Error, Result};
use crate::host::process_group::ProcessGroup;
use crate::host::{self, process};
use crate::report::{locked, size};

/// A hook that starts kitpin hands these down. They would lead git to the user's own repository.
const OF_ANOTHER_REPOSITORY: [&str; 14] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// With these, a fetch starts no hook and leaves nothing running. One pack is also written faster than many files.
const SETTINGS: [&str; 7] = [
    "core.fsmonitor=",
    "core.hooksPath=/dev/null",
    "fetch.recurseSubmodules=no",
    "fetch.unpackLimit=1",
    "fetch.writeCommitGraph=false",
    "gc.auto=0",
    "maintenance.auto=false",
];

/// A list of references or files may be this long. A few trees that name each other can describe an endless one.
const LONGEST_LIST: u64 = 256 << 20;

/// Only one git at a time may have the terminal, or their questions would mix.
static TERMINAL: Mutex<()> = Mutex::new(());

/// Says whether git, and the ssh or helper that it starts, may ask the user something.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Prompts {
    Allowed,
    Refused,
}

/// This is what git printed, or else what it said when it failed.
pub type Printed<T> = Result<T, String>;

/// Returns a command for the bare repository in `folder`, or for none.
pub fn git(folder: Option<&Path>) -> Result<Command> {
    let program = process::find("git").ok_or_else(|| {
        Error::new("kitpin needs `git`, which is not on `PATH`").hint(
            "install git; or on a machine that has it, run `kitpin lock` and `kitpin bundle DIR`, and here pass \
             `--mirror DIR`",
        )
    })?;
    let mut command = Command::new(program);
    for name in OF_ANOTHER_REPOSITORY {
        command.env_remove(name);
    }
    // A folder that is no repository keeps git from looking for one above the current folder.
    command.env("GIT_DIR", folder.unwrap_or("/dev/null".as_ref()));
    command.env("LC_ALL", "C").stdin(Stdio::null());
    command.arg("--no-replace-objects");
    for setting in SETTINGS {
        command.args(["-c", setting]);
    }
    Ok(command)
}

/// Returns a command for the user's own repository, at or above `folder`. It fetches nothing, even in a partial clone.
pub fn git_in(folder: &Path) -> Result<Command> {
    let mut command = git(None)?;
    command.env_remove("GIT_DIR").env("GIT_NO_LAZY_FETCH", "1");
    command.current_dir(folder);
    Ok(command)
}

/// Runs a command that prints a list or nothing.
pub fn list(context: &Context, command: Command, prompts: Prompts) -> Result<Printed<Vec<u8>>> {
    let mut output = tempfile::tempfile()?;
    if let Err(words) = run(context, command, prompts, &output, LONGEST_LIST)? {
        return Ok(Err(words));
    }
    Ok(Ok(read_from_start(&mut output, LONGEST_LIST)?))
}

/// Runs a command that prints up to `most` bytes into `output`.
///
/// Files take the place of pipes, since a connection that ssh keeps open for later would hold a pipe open too.
pub fn run(
    context: &Context,
    mut command: Command,
    prompts: Prompts,
    output: &File,
    most: u64,
) -> Result<Printed<()>> {
    let mut messages = tempfile::tempfile()?;
    command.stdout(output.try_clone()?);
    command.stderr(messages.try_clone()?);
    let check = || {
        context.check_running()?;
        if output.metadata()?.len() > most {
            return Err(
                Error::new(format!("git prints more than the limit of {}", size(most)))
                    .hint("check that this is the repository that you meant"),
            );
        }
        Ok(())
    };
    let mut status = Err(Error::interrupted());
    if prompts == Prompts::Allowed {
        let _turn = locked(&TERMINAL);
        context.report.without_progress(&mut || {
            status = wait(ProcessGroup::start_on_terminal(&mut command), &check);
        });
    } else {
        refuse_prompts(&mut command);
        status = wait(ProcessGroup::start(&mut command), &check);
    }
    let status = status?;
    if status.success() {
        return Ok(Ok(()));
    }
    if status.code().is_none() {
        // Ctrl-C reaches git and kitpin together, and git may have been the faster.
        std::thread::sleep(Duration::from_millis(100));
    }
    context.check_running()?;
    let words = read_from_start(&mut messages, 1 << 20)?;
    Ok(Err(match String::from_utf8_lossy(&words).trim() {
        "" => format!("git failed ({status})"),
        words => words.to_owned(),
    }))
}

fn refuse_prompts(command: &mut Command) {
    command.env("GIT_TERMINAL_PROMPT", "0");
    command.env("GCM_INTERACTIVE", "never");
    process::keep_from_terminal(command);
    // Nothing keeps a program from the console on Windows, so there ssh gets a helper that declines to answer.
    if cfg!(windows) {
        command.env("SSH_ASKPASS_REQUIRE", "force");
        command.env(
            "SSH_ASKPASS",
            host::var("SSH_ASKPASS").unwrap_or("false".into()),
        );
    }
}

/// Ends the program as soon as `check` fails.
fn wait(started: io::Result<ProcessGroup>, check: &dyn Fn() -> Result<()>) -> Result<ExitStatus> {
    let mut group = started.map_err(|error| Error::new("cannot start `git`").cause(error))?;
    loop {
        let has_ended = group.has_ended()?;
        if let Err(error) = check() {
            group.end()?;
            return Err(error);
        }
        if has_ended {
            return Ok(group.wait()?);
        }
        std::thread::sleep(Duration::from_millis(3));
    }
}

fn read_from_start(file: &mut File, most: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}
