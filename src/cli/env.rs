use std::io::Write;

use super::flags::Global;
use super::output::{print, print_json};
use super::session::Session;
use super::{direnv, stamps};
use crate::error::{Error, Result};
use crate::host;
use crate::kit::{Shell, TOOLCHAIN_FILE};

#[derive(clap::Args)]
pub struct Args {
    /// First install what `kitpin.lock` lists, as `kitpin install --locked --yes` would
    #[arg(long)]
    install: bool,
    /// The shell to print commands for. The default is fish if that is your shell, PowerShell on Windows, and otherwise
    /// sh
    #[arg(long, value_name = "NAME", ignore_case = true)]
    shell: Option<Shell>,
}

pub fn run(global: Global, args: &Args) -> Result<()> {
    let shell = match args.shell {
        Some(shell) => shell,
        None if direnv::is_loading() => Shell::Bash,
        None => Shell::usual(),
    };
    // The watches come before all that can fail, so that direnv tries again when the cause is gone.
    let tells_direnv =
        direnv::is_loading() && !global.json && matches!(shell, Shell::Sh | Shell::Bash);
    if tells_direnv {
        direnv::watch_project(global.directory.as_deref())?;
    }
    let session = &Session::new(global)?;
    if tells_direnv {
        direnv::watch([session
            .project()?
            .kit_folder(&session.kit)
            .join(TOOLCHAIN_FILE)])?;
    }
    if args.install {
        stamps::install_before_command(session)?;
    }
    let environment = match stamps::activation(session)? {
        Some(activation) => activation.environment,
        None => session.activation()?.2.environment,
    };
    if session.global.json {
        return print_json(&environment);
    }
    let script = shell.script(&environment)?;
    if shell != Shell::Github {
        return print(script);
    }
    let folders = Shell::github_path(&environment)?;
    for (file, text) in [
        (runner_file("GITHUB_ENV")?, script),
        (runner_file("GITHUB_PATH")?, folders),
    ] {
        let mut file = fs_err::OpenOptions::new()
            .append(true)
            .create(true)
            .open(file)?;
        file.write_all(text.as_bytes())?;
    }
    session
        .console
        .status("The kit is active for the job's next steps.");
    Ok(())
}

fn runner_file(variable: &str) -> Result<String> {
    host::var(variable).ok_or_else(|| {
        Error::new(format!("`{variable}` is not set"))
            .hint("`--shell github` is for a step of a GitHub Actions job")
    })
}
