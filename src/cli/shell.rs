use std::path::PathBuf;

use super::run::become_job;
use super::session::Session;
use crate::error::{Error, Result};
use crate::host::{self, files, process};
use crate::kit::subshell::{self, Subshell};

#[derive(clap::Args)]
pub struct Args {
    /// The shell's name or path. The default is the variable `SHELL`, or else PowerShell on Windows and sh elsewhere
    #[arg(long, value_name = "PROGRAM")]
    shell: Option<PathBuf>,
}

pub fn run(session: &Session, args: Args) -> Result<()> {
    if let Some(name) = host::var(subshell::VARIABLE) {
        return Err(
            Error::new(format!("this is the shell of the kit `{name}` already"))
                .cause("a second one would have the programs of both on `PATH`")
                .hint("leave this one with `exit` first"),
        );
    }
    let project = files::name_of(&session.project()?.dir);
    let (_, _, activation) = session.activation()?;
    let program = args.shell.unwrap_or_else(usual_shell);
    // The shell starts without an earlier kit's folders, and keeps what its own settings then add to a search path.
    let mut after_settings = activation.environment.clone();
    after_settings.remove.clear();
    let mut shell = Subshell::of(
        &program,
        &after_settings,
        &format!("{project}:{}", session.kit),
    )?;
    session.console.status(format_args!(
        "The kit `{}` is active; `exit` leaves it.",
        session.kit
    ));
    let failure = become_job(&activation, &mut shell.command)?;
    Err(
        Error::new(format!("cannot start the shell `{}`", program.display()))
            .cause(failure)
            .hint("name another with `--shell`"),
    )
}

/// Git for Windows sets `SHELL` to a path that only its own programs can open.
fn usual_shell() -> PathBuf {
    let named = host::var("SHELL").filter(|shell| cfg!(unix) || process::find(shell).is_some());
    let others: &[&str] = if cfg!(windows) {
        &["pwsh", "powershell", "cmd"]
    } else {
        &[]
    };
    let found = || others.iter().find_map(process::find);
    named
        .map(PathBuf::from)
        .or_else(found)
        .unwrap_or("/bin/sh".into())
}
