//! Runs a program so that it and all its children end when kitpin does, even by a signal that nothing can catch.

use std::io;
use std::process::{Child, Command, ExitStatus, Output};
use std::time::{Duration, Instant};

pub struct ProcessGroup {
    leader: Child,
    /// This shell runs in the group, and ends the group when its input closes, which happens when kitpin ends.
    watcher: Option<Child>,
}

impl ProcessGroup {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let watcher = watch(command)?;
        Ok(Self {
            leader: command.spawn()?,
            watcher,
        })
    }

    /// Leaves the program in kitpin's own group, since only that one may read the terminal. Ctrl-C reaches it there.
    pub fn start_on_terminal(command: &mut Command) -> io::Result<Self> {
        Ok(Self {
            leader: command.spawn()?,
            watcher: None,
        })
    }

    pub fn has_ended(&mut self) -> io::Result<bool> {
        Ok(self.leader.try_wait()?.is_some())
    }

    pub fn wait(mut self) -> io::Result<ExitStatus> {
        let status = self.leader.wait();
        self.release()?;
        status
    }

    /// Waits as `wait` does, and collects what the program writes to the streams that are pipes.
    pub fn wait_with_output(self) -> io::Result<Output> {
        let output = self.leader.wait_with_output();
        self.watcher.map(|mut watcher| watcher.wait()).transpose()?;
        output
    }

    /// The processes get SIGTERM first, so that Ninja can end its compilers, each of which has a group of its own.
    pub fn end(mut self) -> io::Result<ExitStatus> {
        const PATIENCE: Duration = Duration::from_secs(2);
        let (was_asked, start) = (self.release()?, Instant::now());
        while was_asked && self.leader.try_wait()?.is_none() && start.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(5));
        }
        self.leader.kill()?;
        self.leader.wait()
    }

    /// Waiting closes the watcher's input. Returns false if there is no watcher.
    fn release(&mut self) -> io::Result<bool> {
        let status = self.watcher.as_mut().map(Child::wait).transpose()?;
        Ok(status.is_some())
    }
}

#[cfg(unix)]
fn watch(command: &mut Command) -> io::Result<Option<Child>> {
    use std::os::unix::process::CommandExt;
    use std::process::Stdio;
    let watcher = Command::new("/bin/sh")
        .args(["-c", "read -r _; kill -s TERM 0"])
        .env_clear()
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()?;
    command.process_group(watcher.id().cast_signed());
    Ok(Some(watcher))
}

/// On Windows, a console's Ctrl-C reaches every process of the group.
#[cfg(not(unix))]
fn watch(_: &mut Command) -> io::Result<Option<Child>> {
    Ok(None)
}
