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
    /// Why parts of it are missing from `flags`.
    pub remarks: Vec<String>,
}

impl Line {
    pub fn new(file: &Path, number: usize, text: &str, flags: Result<Flags>) -> Self {
        Self {
            file: file.to_owned(),
            number,
            text: text.trim().to_owned(),
            flags,
            remarks: Vec::new(),
        }
    }
}

/// As cget 0.2 takes them.
#[derive(Default, Parser)]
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
    pub file: Option<PathBuf>,
    /// Only for when tests are run.
    #[arg(short, long)]
    pub test: bool,
    /// Only for the build. In a kit, every package is.
    #[arg(short, long)]
    pub build: bool,
    /// kitpin never reads a library's own list.
    #[arg(long)]
    pub ignore_requirements: bool,
}

/// In cget's order, with the lines of each `-f` in its place.
pub fn read(file: &Path) -> Result<Vec<Line>> {
    let mut lines = Vec::new();
    read_into(file, &mut BTreeSet::new(), &mut lines)?;
    Ok(lines)
}

fn read_into(file: &Path, seen: &mut BTreeSet<PathBuf>, lines: &mut Vec<Line>) -> Result<()> {
    let Some(content) = read_text(file)? else {
        return Err(no_such_file(file));
    };
    if !seen.insert(files::real_path(file)?) {
        return Ok(());
    }
    for (index, text) in content
        .replace("\r\n", "\n")
        .split(['\n', '\r'])
        .enumerate()
    {
        let mut flags = match split_words(text) {
            Ok(words) if words.is_empty() => continue,
            words => words.and_then(parse_words),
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
        lines.push(Line::new(file, index + 1, text, flags));
    }
    Ok(())
}

/// As Python's `shlex` splits a line. Unlike in a shell, a `#` starts a comment in the middle of a word too.
pub fn split_words(line: &str) -> Result<Vec<String>> {
    let unfinished = || Error::new("it ends inside quotes, or in a backslash");
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut characters = line.chars();
    while let Some(c) = characters.next() {
        match (quote, c) {
            (None, '#') => break,
            (None, ' ' | '\t') => words.extend(word.take()),
            (None, '"' | '\'') => {
                quote = Some(c);
                word.get_or_insert_default();
            }
            (None | Some('"'), '\\') => {
                let (word, escaped) = (
                    word.get_or_insert_default(),
                    characters.next().ok_or_else(unfinished)?,
                );
                if quote.is_some() && !['"', '\\'].contains(&escaped) {
                    word.push('\\');
                }
                word.push(escaped);
            }
            _ if quote == Some(c) => quote = None,
            _ => word.get_or_insert_default().push(c),
        }
    }
    if quote.is_some() {
        return Err(unfinished());
    }
    words.extend(word);
    Ok(words)
}

/// Takes `NAME,` off a source, or the older `NAME:`, which cget still reads before an address.
pub fn split_alias(source: &str) -> (Option<&str>, &str) {
    let older = || {
        source
            .split_once(':')
            .filter(|(_, rest)| !rest.starts_with("//") && rest.contains("://"))
    };
    match source.split_once(',').or_else(older) {
        Some((alias, rest)) => (Some(alias), rest),
        None => (None, source),
    }
}

pub fn no_such_file(file: &Path) -> Error {
    Error::new(format!("there is no file `{}`", file.display()))
        .hint("name a `requirements.txt` of cget, or an `rbuild.ini`")
}

pub fn local_path() -> Error {
    Error::new("it is a path on this machine")
        .hint("use `add_subdirectory`, or give the `url` of its archive")
}

pub fn parse_words<P: Parser>(words: Vec<String>) -> Result<P> {
    P::try_parse_from(words).map_err(|error| {
        let text = error.to_string();
        let first = text.lines().next().unwrap_or_default();
        Error::new(first.trim_start_matches("error: "))
    })
}
