//! Reads a `requirements.txt` of cget or rbuild: on each line, a source and flags, split as a shell would.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clap::Parser;

use super::place::Place;
use crate::error::{Error, Result};
use crate::host::files;
use crate::toml_file::read_text;

/// Holds the lines that the user's file installs, and what an `rbuild.ini` says about all packages.
#[derive(Default)]
pub struct List {
    pub lines: Vec<Line>,
    pub rbuild_session: Option<String>,
    /// These are names as [`name_in_cget`] gives them.
    pub ignored: BTreeSet<String>,
    pub global_defines: Vec<String>,
}

/// One line that is more than a comment.
pub struct Line {
    pub place: Place,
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
            place: Place::Machine,
            file: file.to_owned(),
            number,
            text: text.trim().to_owned(),
            flags,
            remarks: Vec::new(),
        }
    }

    /// Tells whether the line has a range of versions, a marker or an option that only Python's `pip` reads.
    pub fn is_in_pips_syntax(&self) -> bool {
        let code = self.text.split('#').next().unwrap_or_default();
        let name =
            code.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "-_.".contains(c));
        let starts = [
            "-r ",
            "-e ",
            "-c ",
            "-i ",
            "--index-url",
            "--extra-index-url",
            "--find-links",
        ];
        if code.starts_with('-') {
            return starts.iter().any(|start| code.starts_with(start));
        }
        code.starts_with("git+")
            || name.starts_with(" @ ")
            || name
                .trim_start()
                .starts_with(['=', '<', '>', '~', '!', '[', ';'])
    }
}

/// As cget 0.2 takes them.
#[derive(Clone, Default, Parser)]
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
    /// The list in the package's sources is not read. A recipe's list still is.
    #[arg(long)]
    pub ignore_requirements: bool,
}

/// In cget's order, with the lines of each `-f` in its place.
pub fn read(file: &Path, place: &Place) -> Result<Vec<Line>> {
    let mut lines = Vec::new();
    read_into(file, place, &mut BTreeSet::new(), &mut lines)?;
    Ok(lines)
}

/// Returns the list of a library or a recipe. Releases of cget after 0.2 prefer the first of its two names.
pub fn file_in(folder: &Path) -> Option<PathBuf> {
    let paths = ["requirements.cget", "requirements.txt"].map(|name| folder.join(name));
    paths.into_iter().find(|path| path.is_file())
}

fn read_into(
    file: &Path,
    place: &Place,
    seen: &mut BTreeSet<PathBuf>,
    lines: &mut Vec<Line>,
) -> Result<()> {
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
            let folder = file.with_file_name("");
            let outcome = match place.find(&folder, &nested.to_string_lossy()) {
                Ok(Some(found)) => read_into(&found, place, seen, lines),
                Ok(None) => Err(no_such_file(&folder.join(nested))),
                Err(error) => Err(error),
            };
            flags = match outcome {
                Ok(()) if source.is_none() => continue,
                Ok(()) => Err(Error::new("cget ignores a source beside `-f`")),
                Err(error) => Err(error),
            };
        }
        lines.push(Line {
            place: place.clone(),
            ..Line::new(file, index + 1, text, flags)
        });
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

/// cget knows a package by the name under which it would install it: its alias, or else its address without the
/// scheme, or its repository without the revision.
pub fn name_in_cget(source: &str) -> String {
    let name = match split_alias(source) {
        (Some(alias), _) => alias,
        (None, address) => match address.split_once("://") {
            Some((_, rest)) => rest,
            None => {
                let repository = address.split('@').next().unwrap_or(address);
                let twice = repository
                    .split_once('/')
                    .filter(|(owner, name)| owner == name);
                twice.map_or(repository, |(owner, _)| owner)
            }
        },
    };
    name.to_owned()
}

pub fn parse_words<P: Parser>(words: Vec<String>) -> Result<P> {
    P::try_parse_from(words).map_err(|error| {
        let text = error.to_string();
        let first = text.lines().next().unwrap_or_default();
        Error::new(first.trim_start_matches("error: "))
    })
}
