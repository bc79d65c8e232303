//! Reads a `requirements.txt` of cget or rbuild: on each line, a source and flags, split as a shell would.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clap::Parser;

use crate::error::{Error, Result};
use crate::host::files;
use crate::toml_file::read_text;

/// One line that is more than a comment.
pub struct Line {
    pub file: PathBuf,
    pub number: usize,
    pub text: String,
    pub flags: Result<Flags>,
}

/// As cget 0.2 takes them.
#[derive(Parser)]
#[command(
    no_binary_name = true,
    infer_long_args = true,
    args_override_self = true,
    disable_help_flag = true
)]
pub struct Flags {
    /// `[NAME,]URL`, `[NAME,]OWNER/REPOSITORY[@REV]`, a recipe's name, or a path.
    pub source: Option<String>,
    #[arg(short = 'D', long)]
    pub define: Vec<String>,
    /// `ALGORITHM:DIGITS`
    #[arg(short = 'H', long)]
    pub hash: Option<String>,
    /// What takes the place of its `CMakeLists.txt`.
    #[arg(short = 'X', long)]
    pub cmake: Option<String>,
    #[arg(short, long)]
    file: Option<PathBuf>,
    /// Only for when tests are run.
    #[arg(short, long)]
    pub test: bool,
    /// Only for the build. In a kit, every package is.
    #[arg(short, long)]
    build: bool,
    /// kitpin never reads a library's own list.
    #[arg(long)]
    ignore_requirements: bool,
}

/// In cget's order, with the lines of each `-f` in its place.
pub fn read(file: &Path) -> Result<Vec<Line>> {
    let mut lines = Vec::new();
    read_into(file, &mut BTreeSet::new(), &mut lines)?;
    Ok(lines)
}

fn read_into(file: &Path, seen: &mut BTreeSet<PathBuf>, lines: &mut Vec<Line>) -> Result<()> {
    let Some(content) = read_text(file)? else {
        return Err(Error::new(format!("there is no file `{}`", file.display()))
            .hint("name a `requirements.txt` of cget or rbuild"));
    };
    if !seen.insert(files::real_path(file)?) {
        return Ok(());
    }
    for (index, text) in content
        .replace("\r\n", "\n")
        .split(['\n', '\r'])
        .enumerate()
    {
        let mut flags = match shlex::split(text) {
            Some(words) if words.is_empty() => continue,
            Some(words) => parse(words),
            None => Err(Error::new("it ends inside quotes, or in a backslash")),
        };
        if let Ok(Flags {
            file: Some(nested),
            source,
            ..
        }) = &flags
        {
            let outcome = read_into(&file.with_file_name("").join(nested), seen, lines);
            flags = match outcome {
                Ok(()) if source.is_none() => continue,
                Ok(()) => Err(Error::new("cget ignores a source beside `-f`")),
                Err(error) => Err(error),
            };
        }
        lines.push(Line {
            file: file.to_owned(),
            number: index + 1,
            text: text.trim().to_owned(),
            flags,
        });
    }
    Ok(())
}

fn parse(words: Vec<String>) -> Result<Flags> {
    Flags::try_parse_from(words).map_err(|error| {
        let text = error.to_string();
        let first = text.lines().next().unwrap_or_default();
        Error::new(first.trim_start_matches("error: "))
    })
}
