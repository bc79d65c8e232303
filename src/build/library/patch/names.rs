//! Reads file names as diffs write them: with or without a prefix such as `a/`, in C's quotes, or before a date.

use crate::error::{Error, Result};

/// A diff gives this name to the missing side of a new or deleted file.
pub const NO_FILE: &str = "/dev/null";

pub enum Names {
    /// These come from the `diff --git` line of one file. Only `git diff --no-prefix` writes the same name twice.
    Git(NamePair),
    /// These come from the `---` and `+++` lines of a plain diff.
    Plain(NamePair),
    /// These come from the lines of a rename or a copy, which never have a prefix.
    Moved { from: String, to: String },
}

/// These two names stand for one file. A new or deleted file has its one name twice.
pub struct NamePair {
    pub old: String,
    pub new: String,
}

impl NamePair {
    /// Returns the file's path, if the names have no prefix.
    pub fn whole(&self) -> &str {
        preferred(&self.old, &self.new)
    }

    /// Returns the file's path, if the names have a prefix.
    pub fn stripped(&self) -> Option<&str> {
        match (without_prefix(&self.old), without_prefix(&self.new)) {
            (Some(old), Some(new)) => Some(preferred(old, new)),
            (old, new) => new.or(old),
        }
    }

    /// First folders that differ, as `a` and `b` do, can only be prefixes.
    pub fn differing_prefixes(&self) -> Option<[&str; 2]> {
        let (old, new) = (self.old.split_once('/')?.0, self.new.split_once('/')?.0);
        (old != new).then_some([old, new])
    }
}

/// Returns the new name, unless that is the old one with an ending such as `.new`.
fn preferred<'a>(old: &'a str, new: &'a str) -> &'a str {
    if new.starts_with(old) { old } else { new }
}

pub fn without_prefix(name: &str) -> Option<&str> {
    Some(name.split_once('/')?.1)
}

/// Takes apart what follows `---` or `+++`: the name, and the date or other remark after it.
pub fn name_and_date(text: &str) -> Result<(String, &str)> {
    if text.starts_with('"') {
        let (name, rest) = unquote(text)?;
        return Ok((name, rest.trim()));
    }
    // A patch that has been pasted somewhere has spaces where the tab was.
    let is_date = |rest: &str| {
        let shape = rest
            .bytes()
            .map(|byte| if byte.is_ascii_digit() { b'0' } else { byte });
        shape.take(11).eq(*b" 0000-00-00")
    };
    let mut spaces = text.match_indices(' ').map(|(index, _)| index);
    let (name, date) = match text.split_once('\t') {
        Some(both) => both,
        None => match spaces.find(|&index| is_date(&text[index..])) {
            Some(index) => (text[..index].trim_end(), &text[index..]),
            None => (text, ""),
        },
    };
    let is_no_file = name.split(' ').next() == Some(NO_FILE);
    Ok((
        if is_no_file { NO_FILE } else { name }.to_owned(),
        date.trim(),
    ))
}

/// `diff -N` dates the missing side of a new or deleted file at the start of 1970, in the local time zone.
pub fn is_start_of_1970(date: &str) -> bool {
    let minutes = |text: &str| {
        let digits: i32 = text.replace(':', "").parse().ok()?;
        Some(digits / 100 * 60 + digits % 100)
    };
    let [day, time, zone] = date.split(' ').collect::<Vec<_>>()[..] else {
        return false;
    };
    let midnight = match day {
        "1970-01-01" => 0,
        "1969-12-31" => 24 * 60,
        _ => return false,
    };
    let Some((time, seconds)) = time.rsplit_once(':') else {
        return false;
    };
    let in_utc = minutes(time)
        .zip(minutes(zone))
        .and_then(|(time, zone)| time.checked_sub(zone));
    seconds.trim_matches(['0', '.']).is_empty() && in_utc == Some(midnight)
}

/// Returns the two names after `diff --git`, if they are those of one file. They may have spaces, and then no quotes.
pub fn names_of_one_file(text: &str) -> Option<(String, String)> {
    if text.starts_with('"') {
        let (old, rest) = unquote(text).ok()?;
        return Some((old, plain_or_quoted(rest.trim_start()).ok()?));
    }
    let splits = || {
        text.match_indices(' ')
            .map(|(index, _)| (&text[..index], &text[index + 1..]))
    };
    let (old, new) = splits().find(|(old, new)| old == new).or_else(|| {
        splits().find(|(old, new)| {
            without_prefix(old).is_some_and(|old| Some(old) == without_prefix(new))
        })
    })?;
    Some((old.to_owned(), new.to_owned()))
}

pub fn plain_or_quoted(text: &str) -> Result<String> {
    if text.starts_with('"') {
        Ok(unquote(text)?.0)
    } else {
        Ok(text.to_owned())
    }
}

/// Reads a string in C's syntax from the start of `text`, and returns the rest too.
fn unquote(text: &str) -> Result<(String, &str)> {
    let broken = || Error::new(format!("the quoted name in `{text}` is not well formed"));
    let (mut name, mut rest) = (Vec::new(), text.as_bytes().get(1..).unwrap_or_default());
    loop {
        let (byte, length) = match *rest {
            [b'"', ..] => break,
            [
                b'\\',
                high @ b'0'..=b'3',
                middle @ b'0'..=b'7',
                low @ b'0'..=b'7',
                ..,
            ] => ((high - b'0') * 64 + (middle - b'0') * 8 + (low - b'0'), 4),
            [b'\\', letter, ..] => {
                let index = b"abfnrtv\\\"".iter().position(|&known| known == letter);
                (b"\x07\x08\x0c\n\r\t\x0b\\\""[index.ok_or_else(broken)?], 2)
            }
            [byte, ..] => (byte, 1),
            [] => return Err(broken()),
        };
        name.push(byte);
        rest = &rest[length..];
    }
    let name = String::from_utf8(name)
        .map_err(|_| Error::new(format!("the name in `{text}` is not UTF-8")))?;
    Ok((name, &text[text.len() - rest.len() + 1..]))
}
