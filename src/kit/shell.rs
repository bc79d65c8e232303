//! An environment, written for a shell. Applying the result twice is the same as applying it once.

use super::environment::Environment;
use super::quote::{check_one_line, fish_word, posix_word, powershell_word, single_quoted};
use crate::error::{Error, Result, join_with};
use crate::host;

#[derive(Clone, Copy, Debug, Eq, PartialEq, clap::ValueEnum)]
pub enum Shell {
    #[value(alias = "posix", alias = "dash", alias = "ksh")]
    Sh,
    Bash,
    Zsh,
    Fish,
    #[value(alias = "pwsh")]
    Powershell,
    /// A batch file, for `call`.
    Cmd,
    /// Appends to the files in `GITHUB_ENV` and `GITHUB_PATH`.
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
        for (name, folders) in &environment.prepend {
            lines.push(match self {
                Self::Sh | Self::Bash | Self::Zsh => {
                    let own = single_quoted(&folders.join(":"));
                    format!("case \"${{{name}-}}:\" in {own}:*) ;; *) {name}={own}\"${{{name}:+:${name}}}\" ;; esac; export {name}")
                }
                Self::Fish => {
                    let own = join_with(folders.iter().map(|folder| fish_word(folder)), " ");
                    format!("set -gx {name} {own} (for folder in ${name}; contains -- $folder {own}; or echo $folder; end)")
                }
                Self::Powershell => {
                    let own = format!("@({})", join_with(folders.iter().map(|folder| powershell_word(folder)), ", "));
                    let others = format!("@(\"$env:{name}\".Split([IO.Path]::PathSeparator) | Where-Object {{ $_ -and {own} -cnotcontains $_ }})");
                    format!("$env:{name} = ({own} + {others}) -join [IO.Path]::PathSeparator")
                }
                Self::Github if *name == "PATH" => continue,
                // cmd reads `Path` entries without their quotes just as well, unless one has a semicolon.
                Self::Cmd | Self::Github => self.set(name, &environment.search_path(name)?.to_string_lossy())?,
            });
        }
        if self == Self::Cmd && lines.iter().any(|line| !line.is_ascii()) {
            lines.insert(0, "@chcp 65001 >nul".into());
        }
        Ok(lines
            .into_iter()
            .map(|line| line + if self == Self::Cmd { "\r\n" } else { "\n" })
            .collect())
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
        let folders = environment.prepend.get("PATH").into_iter().flatten().rev();
        folders
            .map(|folder| {
                check_one_line("PATH", folder, "`GITHUB_PATH`").map(|()| format!("{folder}\n"))
            })
            .collect()
    }

    /// A word of a command that the user is told to type.
    pub fn word(text: &str) -> String {
        match posix_word(text) {
            quoted if cfg!(windows) && quoted != text => format!("\"{text}\""),
            quoted => quoted,
        }
    }
}
