use std::io::Write;

use super::output::{print, print_json};
use super::session::Session;
use crate::error::{Error, Result};
use crate::host;
use crate::kit::{Environment, Shell};

#[derive(clap::Args)]
pub struct Args {
    /// The default is fish if that is your shell, PowerShell on Windows, and otherwise sh
    #[arg(long, value_name = "NAME", ignore_case = true)]
    shell: Option<Shell>,
}

pub fn run(session: &Session, args: &Args) -> Result<()> {
    let (kit, folder) = session.installed_kit()?;
    let environment = Environment::of(&kit.facts(), &folder);
    match args.shell.unwrap_or_else(Shell::usual) {
        _ if session.global.json => print_json(&serde_json::json!(environment)),
        Shell::Github => {
            let texts = [
                Shell::Github.script(&environment)?,
                Shell::github_path(&environment)?,
            ];
            for (file, text) in [runner_file("GITHUB_ENV")?, runner_file("GITHUB_PATH")?]
                .into_iter()
                .zip(texts)
            {
                fs_err::OpenOptions::new()
                    .append(true)
                    .create(true)
                    .open(file)?
                    .write_all(text.as_bytes())?;
            }
            session
                .console
                .status("The kit is active for the job's next steps.");
            Ok(())
        }
        shell => print(shell.script(&environment)?),
    }
}

fn runner_file(variable: &str) -> Result<String> {
    host::var(variable).ok_or_else(|| {
        Error::new(format!("`{variable}` is not set"))
            .hint("`--shell github` is for a step of a GitHub Actions job")
    })
}
