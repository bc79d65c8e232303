//! Writes an environment for a shell. Applying the result twice is the same as applying it once.

use super::environment::Environment;
use crate::error::{Error, Result, join_with};
use crate::host;
use crate::toolchain::quote::{
    check_one_line, fish_word, posix_word, powershell_word, single_quoted,
};

#[derive(Clone, Copy, Debug, Eq, PartialEq, clap::ValueEnum)]
pub enum Shell {
    #[value(alias = "posix", alias = "dash", alias = "ksh")]
    Sh,
    Bash,
    Zsh,
    Fish,
    #[value(alias = "pwsh")]
    Powershell,
    /// Prints a batch file, which you run with `call`.
    Cmd,
    /// For GitHub Actions: appends to the files in `GITHUB_ENV` and `GITHUB_PATH`.
    Github,
}

impl Shell {
    pub fn usual() -> Self {
        match host::var("SHELL") {
            Some(shell) if shell.ends_with("/fish") => Self::Fish,
            None if cfg!(windows) => Self::Powershell,
            _ => Self::Sh,
        }
    }

    /// For GitHub this is the text for `GITHUB_ENV`; `PATH` goes through `github_path`.
    pub fn script(self, environment: &Environment) -> Result<String> {
        let mut lines = Vec::new();
        for (name, value) in &environment.set {
            lines.push(self.set(name, value)?);
        }
        for name in &environment.unset {
            lines.push(match self {
                Self::Sh | Self::Bash | Self::Zsh => format!("unset {name}"),
                Self::Fish => format!("set -e {name}"),
                Self::Powershell => format!("$env:{name} = $null"),
                Self::Cmd | Self::Github => self.set(name, "")?,
            });
        }
        for name in environment.remove.keys() {
            // A job's `PATH` can only grow.
            if self != Self::Github || *name != "PATH" {
                lines.push(self.set(name, &environment.search_path(name)?.to_string_lossy())?);
            }
        }
        for (name, folders) in &environment.prepend {
            let line = match self {
                Self::Sh | Self::Bash | Self::Zsh => posix_prepend(name, folders),
                Self::Fish => fish_prepend(name, folders),
                Self::Powershell => powershell_prepend(name, folders),
                Self::Github if *name == "PATH" => continue,
                // cmd reads `Path` entries without their quotes just as well, unless one has a semicolon.
                Self::Cmd | Self::Github => {
                    self.set(name, &environment.search_path(name)?.to_string_lossy())?
                }
            };
            lines.push(line);
        }
        if self == Self::Cmd && lines.iter().any(|line| !line.is_ascii()) {
            lines.insert(0, "@chcp 65001 >nul".into());
        }
        let end = if self == Self::Cmd { "\r\n" } else { "\n" };
        Ok(lines.into_iter().map(|line| line + end).collect())
    }

    fn set(self, name: &str, value: &str) -> Result<String> {
        Ok(match self {
            Self::Sh | Self::Bash | Self::Zsh => format!("export {name}={}", single_quoted(value)),
            Self::Fish => format!("set -gx {name} {}", fish_word(value)),
            Self::Powershell => format!("$env:{name} = {}", powershell_word(value)),
            Self::Cmd => {
                check_one_line(name, value, "cmd")?;
                if value.contains('"') {
                    return Err(Error::new(format!(
                        "cmd cannot carry the double quote in `{name}`"
                    ))
                    .hint("use `kitpin run` or PowerShell"));
                }
                format!("@set \"{name}={}\"", value.replace('%', "%%"))
            }
            // No text holds its own digest, so the value cannot end the block early.
            Self::Github if value.contains(['\n', '\r']) => {
                format!(
                    "{name}<<{0}\n{value}\n{0}",
                    crate::model::Digest::sha256(value)
                )
            }
            Self::Github => format!("{name}={value}"),
        })
    }

    /// The runner puts the last line first.
    pub fn github_path(environment: &Environment) -> Result<String> {
        let mut text = String::new();
        for folder in environment.prepend.get("PATH").into_iter().flatten().rev() {
            check_one_line("PATH", folder, "`GITHUB_PATH`")?;
            text += &format!("{folder}\n");
        }
        Ok(text)
    }

    /// Quotes a word of a command that the user is told to type.
    pub fn word(text: &str) -> String {
        match posix_word(text) {
            quoted if cfg!(windows) && quoted != text => format!("\"{text}\""),
            quoted => quoted,
        }
    }
}

fn posix_prepend(name: &str, folders: &[String]) -> String {
    let own = single_quoted(&folders.join(":"));
    let prepend = format!("{name}={own}\"${{{name}:+:${name}}}\"");
    format!("case \"${{{name}-}}:\" in {own}:*) ;; *) {prepend} ;; esac; export {name}")
}

fn fish_prepend(name: &str, folders: &[String]) -> String {
    let own = join_with(folders.iter().map(|folder| fish_word(folder)), " ");
    let others = format!("for folder in ${name}; contains -- $folder {own}; or echo $folder; end");
    format!("set -gx {name} {own} ({others})")
}

fn powershell_prepend(name: &str, folders: &[String]) -> String {
    const SEPARATOR: &str = "[IO.Path]::PathSeparator";
    let own = join_with(folders.iter().map(|folder| powershell_word(folder)), ", ");
    let is_other = format!("Where-Object {{ $_ -and @({own}) -cnotcontains $_ }}");
    let others = format!("\"$env:{name}\".Split({SEPARATOR}) | {is_other}");
    format!("$env:{name} = (@({own}) + @({others})) -join {SEPARATOR}")
}
