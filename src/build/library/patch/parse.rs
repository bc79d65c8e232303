//! Splits a patch into one diff for each file. git's diffs and plain ones may be mixed, with any text between them.

use super::binary::{self, BinaryChange};
use super::hunk::{self, Hunk};
use super::lines::Lines;
use super::names::{self, NO_FILE, NamePair, Names};
use super::source_tree::Mode;
use crate::error::{Context, Error, Result};

const GIT_START: &str = "diff --git ";
/// The lines after `diff --git` start with these words.
const GIT_KEYS: [&str; 13] = [
    "--- ",
    "+++ ",
    "old mode ",
    "new mode ",
    "deleted file mode ",
    "new file mode ",
    "copy from ",
    "copy to ",
    "rename from ",
    "rename to ",
    "similarity index ",
    "dissimilarity index ",
    "index ",
];
/// Two paths of the longest kind fit, also in quotes.
const LONGEST_HEADER: usize = 40_000;

pub struct FileDiff<'a> {
    /// Counts the commits in the output of `git format-patch` or `git log`.
    pub commit: usize,
    pub names: Names,
    pub operation: Operation,
    pub old_mode: Option<Mode>,
    pub new_mode: Option<Mode>,
    pub body: Body<'a>,
}

#[derive(Clone, Copy, Default, Eq, PartialEq)]
pub enum Operation {
    #[default]
    Modify,
    Create,
    Delete,
    Rename,
    Copy,
}

pub enum Body<'a> {
    Hunks(Vec<Hunk<'a>>),
    Binary(BinaryChange<'a>),
}

impl Body<'_> {
    /// Returns the content of a file after this change.
    pub fn apply(&self, content: &[u8]) -> Result<Vec<u8>> {
        match self {
            Self::Hunks(hunks) => hunk::apply_all(hunks, content),
            Self::Binary(change) => change.apply(content),
        }
    }
}

pub fn parse(text: &str) -> Result<Vec<FileDiff<'_>>> {
    let (mut lines, mut diffs, mut commit) = (Lines::new(text), Vec::new(), 0);
    loop {
        match lines.rest() {
            [] => break,
            [first, ..] if first.starts_with(GIT_START) => {
                diffs.push(git_diff(&mut lines, commit)?)
            }
            [old, new, hunk, ..]
                if old.starts_with("--- ")
                    && new.starts_with("+++ ")
                    && hunk.starts_with(hunk::START) =>
            {
                diffs.push(plain_diff(&mut lines, commit)?);
            }
            [other, ..] => {
                check_is_only_text(other, &lines)?;
                commit += usize::from(other.starts_with("From ") || other.starts_with("commit "));
                lines.skip();
            }
        }
    }
    if diffs.is_empty() {
        return Err(Error::new("it is not a unified diff"));
    }
    Ok(diffs)
}

/// A line between diffs is skipped, so it must not stand for a change.
fn check_is_only_text(line: &str, lines: &Lines) -> Result<()> {
    let line = line.trim_end();
    if line.starts_with("@@@ -") || line == "***************" {
        Err(lines.error("belongs to a merge's diff or a context diff, which is not a unified diff"))
    } else if line.starts_with("@@") {
        Err(lines
            .error("starts a hunk that follows neither a file's header nor another hunk")
            .hint("remove any empty line before it, and check the counts in each `@@` line"))
    } else if line.starts_with("Binary files ") && line.ends_with(" differ") {
        Err(lines
            .error(&format!(
                "says `{line}`, and the patch lacks the new content"
            ))
            .hint("make the patch with `git diff --binary`"))
    } else {
        Ok(())
    }
}

fn plain_diff<'a>(lines: &mut Lines<'a>, commit: usize) -> Result<FileDiff<'a>> {
    let (mut old, old_date) =
        names::name_and_date(lines.take_trimmed()?["---".len()..].trim_start_matches(' '))?;
    let (mut new, new_date) =
        names::name_and_date(lines.take_trimmed()?["+++".len()..].trim_start_matches(' '))?;
    let operation = if old == NO_FILE {
        old.clone_from(&new);
        Operation::Create
    } else if new == NO_FILE {
        new.clone_from(&old);
        Operation::Delete
    } else if names::is_start_of_1970(old_date) {
        Operation::Create
    } else if names::is_start_of_1970(new_date) {
        Operation::Delete
    } else {
        Operation::Modify
    };
    Ok(FileDiff {
        commit,
        names: Names::Plain(NamePair { old, new }),
        operation,
        old_mode: None,
        new_mode: None,
        body: Body::Hunks(hunks(lines)?),
    })
}

fn git_diff<'a>(lines: &mut Lines<'a>, commit: usize) -> Result<FileDiff<'a>> {
    let number = lines.number();
    let in_header = || format!("in the header at line {number}");
    let header = GitHeader::parse(lines).context(in_header)?;
    let names = header.names().context(in_header)?;
    let body = if lines.next_starts_with(binary::START) {
        Body::Binary(BinaryChange::parse(lines, header.blob_ids)?)
    } else {
        if let Some(next) = lines
            .rest()
            .first()
            .filter(|next| !next.starts_with(hunk::START))
        {
            check_is_only_text(next, lines)?;
        }
        Body::Hunks(hunks(lines)?)
    };
    let is_empty = matches!(&body, Body::Hunks(hunks) if hunks.is_empty());
    if is_empty && header.operation == Operation::Modify && header.new_mode.is_none() {
        return Err(Error::new(format!(
            "no change follows the header at line {number}"
        )));
    }
    Ok(FileDiff {
        commit,
        names,
        operation: header.operation,
        old_mode: header.old_mode,
        new_mode: header.new_mode,
        body,
    })
}

fn hunks<'a>(lines: &mut Lines<'a>) -> Result<Vec<Hunk<'a>>> {
    let mut hunks = Vec::new();
    while lines.next_starts_with(hunk::START) {
        hunks.push(Hunk::parse(lines)?);
    }
    Ok(hunks)
}

/// This holds the lines from `diff --git` to the first hunk.
#[derive(Default)]
struct GitHeader<'a> {
    /// This text follows `diff --git`.
    both_names: &'a str,
    operation: Operation,
    /// The names `from` and `to` come from the lines of a rename or a copy. These never have a prefix.
    from: Option<String>,
    to: Option<String>,
    /// The names `old` and `new` come from `---` and `+++`.
    old: Option<String>,
    new: Option<String>,
    old_mode: Option<Mode>,
    new_mode: Option<Mode>,
    /// This is `OLD..NEW`, from the `index` line.
    blob_ids: &'a str,
}

impl<'a> GitHeader<'a> {
    fn parse(lines: &mut Lines<'a>) -> Result<Self> {
        let first = lines.take_trimmed()?;
        if first.len() > LONGEST_HEADER {
            return Err(Error::new(format!(
                "it is longer than the limit of {LONGEST_HEADER} bytes"
            )));
        }
        let mut header = Self {
            both_names: &first[GIT_START.len()..],
            ..Self::default()
        };
        while let Some(key) = GIT_KEYS.into_iter().find(|key| lines.next_starts_with(key)) {
            if key == "--- " && header.is_followed_by_plain_diff(lines) {
                break;
            }
            header.add(key, &lines.take_trimmed()?[key.len()..])?;
        }
        Ok(header)
    }

    /// A diff without hunks, such as a change of mode, has no `---` line. One that names another file starts a plain diff.
    fn is_followed_by_plain_diff(&self, lines: &Lines) -> bool {
        let names_this_file = |line: &&str| {
            let name = line.get("--- ".len()..).unwrap_or_default();
            let name = name
                .trim_end_matches(['\r', '\n'])
                .split('\t')
                .next()
                .unwrap_or_default();
            self.both_names.starts_with(&format!("{name} "))
                || self.both_names.ends_with(&format!(" {name}"))
        };
        let is_whole = self.operation != Operation::Modify || self.new_mode.is_some();
        is_whole && !lines.rest().iter().take(2).any(names_this_file)
    }

    fn add(&mut self, key: &str, value: &'a str) -> Result<()> {
        match key {
            "--- " => self.old = Some(names::name_and_date(value)?.0),
            "+++ " => self.new = Some(names::name_and_date(value)?.0),
            "old mode " | "deleted file mode " => self.old_mode = Some(value.parse()?),
            "new mode " | "new file mode " => self.new_mode = Some(value.parse()?),
            "copy from " | "rename from " => self.from = Some(names::plain_or_quoted(value)?),
            "copy to " | "rename to " => self.to = Some(names::plain_or_quoted(value)?),
            "index " => match value.trim_end().split_once(' ') {
                Some((ids, mode)) => (self.blob_ids, self.old_mode) = (ids, Some(mode.parse()?)),
                None => self.blob_ids = value,
            },
            _ => {}
        }
        let operation = match key {
            "new file mode " => Operation::Create,
            "deleted file mode " => Operation::Delete,
            "copy from " | "copy to " => Operation::Copy,
            "rename from " | "rename to " => Operation::Rename,
            "--- " if self.old.as_deref() == Some(NO_FILE) => Operation::Create,
            "+++ " if self.new.as_deref() == Some(NO_FILE) => Operation::Delete,
            _ => return Ok(()),
        };
        if ![Operation::Modify, operation].contains(&self.operation) {
            return Err(Error::new("its lines contradict each other"));
        }
        self.operation = operation;
        Ok(())
    }

    fn names(&self) -> Result<Names> {
        let unnamed = || Error::new("it does not name its file");
        if let Operation::Rename | Operation::Copy = self.operation {
            let (from, to) = self.from.clone().zip(self.to.clone()).ok_or_else(unnamed)?;
            self.check_stated_names(&from, &to)?;
            return Ok(Names::Moved { from, to });
        }
        let stated = || self.old.clone().zip(self.new.clone());
        let (old, new) = names::names_of_one_file(self.both_names)
            .or_else(stated)
            .ok_or_else(unnamed)?;
        let path = if old == new {
            Some(&*new)
        } else {
            names::without_prefix(&new)
        };
        let path = path.ok_or_else(unnamed)?;
        self.check_stated_names(path, path)?;
        Ok(Names::Git(NamePair { old, new }))
    }

    /// The `---` and `+++` lines must agree with the rest of the header.
    fn check_stated_names(&self, old_path: &str, new_path: &str) -> Result<()> {
        for (stated, path) in [(&self.old, old_path), (&self.new, new_path)] {
            if let Some(stated) = stated
                && ![NO_FILE, path].contains(&stated.as_str())
                && names::without_prefix(stated) != Some(path)
            {
                return Err(Error::new(format!("it names both `{path}` and `{stated}`")));
            }
        }
        Ok(())
    }
}
