//! Compares a prefix with its receipt.

use std::collections::HashSet;
use std::fmt;
use std::path::Path;

use serde::Serialize;

use super::{Receipt, ReceiptEntry, hash_file};
use crate::error::{Result, if_found};
use crate::host::{self, files};
use crate::parallel;

#[derive(Clone, Debug, Serialize)]
pub struct Damage {
    pub path: String,
    pub problem: Problem,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Problem {
    Changed,
    Missing,
    Added,
    Relinked,
    Mode,
    Unreadable,
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.problem {
            Problem::Changed => "has changed",
            Problem::Missing => "is missing",
            Problem::Added => "was added",
            Problem::Relinked => "links to another target now",
            Problem::Mode => "is no longer executable",
            Problem::Unreadable => "cannot be read",
        };
        write!(f, "`{}` {what}", self.path)
    }
}

/// Lists everything in which the prefix differs from its receipt. Without `hash`, content is judged by its size.
pub fn verify(prefix: &Path, hash: bool) -> Result<Vec<Damage>> {
    let Some(mut receipt) = Receipt::read(prefix)? else {
        return Ok(vec![Damage {
            path: Receipt::FILE.into(),
            problem: Problem::Unreadable,
        }]);
    };
    // Large files go first and in a pass of their own, so that no thread is left alone with them at the end.
    let mut large: Vec<ReceiptEntry> = receipt
        .entries
        .extract_if(.., |entry| {
            entry.file().is_some_and(|file| file.size > 4 << 20)
        })
        .collect();
    large.sort_by_key(|entry| std::cmp::Reverse(entry.file().map(|file| file.size)));

    let mut damage = Vec::new();
    for entries in [&large, &receipt.entries] {
        let problems = parallel::map(entries, |entry| {
            Ok(check(prefix, entry, hash).unwrap_or(Some(Problem::Unreadable)))
        })?;
        let found = entries.iter().zip(problems);
        damage.extend(found.filter_map(|(entry, problem)| {
            Some(Damage {
                path: entry.path().to_string(),
                problem: problem?,
            })
        }));
    }

    let known: HashSet<&str> = large
        .iter()
        .chain(&receipt.entries)
        .map(|entry| &**entry.path())
        .chain([Receipt::FILE])
        .collect();
    for item in files::walk(prefix) {
        let path = host::slashed_in(prefix, item.path());
        if !known.contains(path.as_str()) {
            damage.push(Damage {
                path,
                problem: Problem::Added,
            });
        }
    }
    damage.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(damage)
}

fn check(prefix: &Path, entry: &ReceiptEntry, hash: bool) -> std::io::Result<Option<Problem>> {
    let path = entry.path().under(prefix);
    let Some(found) = if_found(path.symlink_metadata())? else {
        return Ok(Some(Problem::Missing));
    };
    Ok(match entry {
        ReceiptEntry::Link(_, target) => (!found.is_symlink()
            || path.read_link()?.as_os_str() != target.as_str())
        .then_some(Problem::Relinked),
        ReceiptEntry::File(..) if found.is_symlink() => Some(Problem::Relinked),
        ReceiptEntry::File(_, record) if !found.is_file() || found.len() != record.size => {
            Some(Problem::Changed)
        }
        ReceiptEntry::File(_, record) if hash && hash_file(&path)?.1 != record.blake3 => {
            Some(Problem::Changed)
        }
        ReceiptEntry::File(_, record) => (record.executable
            && files::is_executable(&found) == Some(false))
        .then_some(Problem::Mode),
    })
}
