//! Starts a person's shell with its own settings, then the kit's variables, and the kit's name in its prompt.
//!
//! A shell's start-up files may put other folders first on `PATH`, so the kit is activated again after them.

use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use super::environment::Environment;
use super::shell::Shell;
use crate::error::Result;
use crate::host;
use crate::toolchain::quote::single_quoted;

/// Holds the prompt's name for the kit.
pub const VARIABLE: &str = "KITPIN_SHELL";

pub struct Subshell {
    pub command: Command,
    /// This holds the shell's start-up file, which deletes itself when it is read.
    folder: Option<TempDir>,
}

impl Subshell {
    /// A shell that kitpin does not know gets only the variables, which the caller sets.
    pub fn of(program: &Path, environment: &Environment, name: &str) -> Result<Self> {
        // Every prompt has characters that run commands.
        let is_plain = |letter: char| letter.is_alphanumeric() || "-_.:".contains(letter);
        let name = name.replace(|letter| !is_plain(letter), "_");
        let mut shell = Self {
            command: Command::new(program),
            folder: None,
        };
        shell.command.env(VARIABLE, &name);
        let stem = program.file_stem().unwrap_or_default().to_string_lossy();
        let ending = || -> Result<String> {
            let activation = Shell::Sh.script(environment)?;
            Ok(format!("{activation}PS1=\"({name}) ${{PS1-}}\"\n"))
        };
        match stem.to_lowercase().as_str() {
            "bash" => shell.bash(&ending()?)?,
            "zsh" => shell.zsh(&ending()?)?,
            "sh" | "dash" | "ash" | "ksh" | "mksh" => shell.posix(&ending()?)?,
            "fish" => shell.fish(&Shell::Fish.script(environment)?, &name),
            "pwsh" | "powershell" => {
                shell.powershell(&Shell::Powershell.script(environment)?, &name)
            }
            "cmd" => {
                let prompt = host::var("PROMPT").unwrap_or("$P$G".into());
                shell.command.env("PROMPT", format!("({name}) {prompt}"));
            }
            _ => {}
        }
        Ok(shell)
    }

    fn bash(&mut self, ending: &str) -> Result<()> {
        let text = format!("[ ! -r ~/.bashrc ] || . ~/.bashrc\n{ending}");
        let file = self.start_up_file("bashrc", &text)?;
        self.command.args(["--rcfile", &file, "-i"]);
        Ok(())
    }

    fn posix(&mut self, ending: &str) -> Result<()> {
        let text = format!(
            "{}\n[ ! -r \"${{ENV-}}\" ] || . \"$ENV\"\n{ending}",
            restore("ENV")
        );
        let file = self.start_up_file("shrc", &text)?;
        self.command.env("ENV", file).arg("-i");
        Ok(())
    }

    /// The user's `.zshenv` may itself say where the other files are.
    fn zsh(&mut self, ending: &str) -> Result<()> {
        let mut text = restore("ZDOTDIR");
        for file in [".zshenv", ".zshrc"] {
            let path = format!("\"${{ZDOTDIR:-$HOME}}/{file}\"");
            text += &format!("\n[[ ! -r {path} ]] || . {path}");
        }
        let file = self.start_up_file(".zshrc", &format!("{text}\n{ending}"))?;
        self.command
            .env("ZDOTDIR", file.trim_end_matches("/.zshrc"))
            .arg("-i");
        Ok(())
    }

    /// The old prompt must see the last command's status.
    fn fish(&mut self, activation: &str, name: &str) {
        let prompt = format!(
            "functions -c fish_prompt _kitpin_prompt
            function fish_prompt; set -l old (_kitpin_prompt | string collect); printf '%s' '({name}) ' $old; end"
        );
        self.command.args([
            "--interactive",
            "--init-command",
            &format!("{activation}{prompt}"),
        ]);
    }

    fn powershell(&mut self, activation: &str, name: &str) {
        let prompt = format!(
            "$global:KitpinPrompt = $function:prompt
            function global:prompt {{ '({name}) ' + (& $global:KitpinPrompt) }}"
        );
        self.command.args([
            "-NoLogo",
            "-NoExit",
            "-Command",
            &format!("{activation}{prompt}"),
        ]);
    }

    /// Returns its path. kitpin becomes the shell, so it cannot tidy up afterwards.
    fn start_up_file(&mut self, name: &str, text: &str) -> Result<String> {
        let folder = tempfile::Builder::new().prefix("kitpin-shell-").tempdir()?;
        let (own, file) = (host::slashed(folder.path()), folder.path().join(name));
        fs_err::write(
            &file,
            format!("command rm -rf {}\n{text}", single_quoted(&own)),
        )?;
        self.folder = Some(folder);
        Ok(host::slashed(&file))
    }
}

/// Returns the line that gives a variable the value that it has now.
fn restore(variable: &str) -> String {
    match host::var(variable) {
        Some(value) => format!("export {variable}={}", single_quoted(&value)),
        None => format!("unset {variable}"),
    }
}
