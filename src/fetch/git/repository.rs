//! Fetches commits into bare repositories that last only while an archive is made, and reads their files.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::path::PathBuf;
use std::process::Command;

use super::super::Context;
use super::command::{self, Prompts, git};
use super::remote::{Remote, Trouble};
use crate::error::{Error, Result};
use crate::host::process::last_lines;
use crate::model::origin::is_commit;
use crate::model::{Digest, Name};
use crate::store::{Lock, PrefixId, Staging};

/// This folder holds the repositories. It is a staging folder of the store, so what a killed kitpin leaves is cleared.
pub struct Scratch<'a> {
    context: &'a Context,
    folder: Staging,
    _lock: Lock,
    count: usize,
}

pub struct Repository<'a> {
    context: &'a Context,
    folder: PathBuf,
}

/// This is one line of a commit's list of files.
pub struct TreeEntry {
    pub kind: EntryKind,
    /// This names the content, or for a submodule the commit.
    pub id: String,
    pub size: u64,
    pub path: Vec<u8>,
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum EntryKind {
    File,
    Program,
    Link,
    Submodule,
}

/// This reads what `git cat-file --batch` has printed.
pub struct Contents(BufReader<File>);

impl<'a> Scratch<'a> {
    /// The caller keeps `gc` out.
    pub fn new(context: &'a Context, key: Digest) -> Result<Self> {
        let id = PrefixId {
            name: Name::known("repositories"),
            version: "0".parse()?,
            key,
        };
        Ok(Self {
            context,
            _lock: context.store.lock_prefix(&id, &*context.report)?,
            folder: context.store.stage(&id)?,
            count: 0,
        })
    }

    /// Makes an empty repository that hashes as the one of `commit` does.
    pub fn new_repository(&mut self, commit: &str) -> Result<Repository<'a>> {
        self.count += 1;
        let repository = Repository {
            context: self.context,
            folder: self.folder.path().join(self.count.to_string()),
        };
        let mut command = repository.git(&["init", "--quiet", "--bare", "--template="])?;
        let hash = if commit.len() == 40 { "sha1" } else { "sha256" };
        command.env("GIT_DEFAULT_HASH", hash);
        repository.list(command)?;
        Ok(repository)
    }
}

impl Repository<'_> {
    /// Fetches one commit without its history. Some servers hand out only what a branch or tag points to, and some
    /// cannot leave the history out, so the second try takes everything.
    pub fn fetch_commit(&self, remote: &Remote, commit: &str) -> Result<()> {
        if !is_commit(commit) {
            return Err(
                Error::new(format!("`{}` is not a commit", commit.escape_debug()))
                    .hint("restore `kitpin.lock`, or delete it and run `kitpin lock`"),
            );
        }
        let options = ["fetch", "--quiet", "--no-tags", "--depth=1"];
        match remote.run(Some(&self.folder), &options, &[commit])? {
            Ok(_) => {}
            Err(refusal) if refusal.trouble == Trouble::Other => self.fetch_history(remote)?,
            Err(refusal) => return Err(remote.explain(refusal)),
        }
        if self.find_commit(commit)?.is_some() {
            return Ok(());
        }
        Err(Error::new(format!("the repository `{}` has no commit {commit}", remote.address))
            .cause("it was never pushed there, or its branch has since been rewritten or deleted")
            .hint(
                "push that commit again, or take the archive from a mirror (`kitpin bundle DIR` on a machine that \
                 has installed it); or move on, with `kitpin update NAME` for a branch, or `kitpin add NAME@REV`",
            ))
    }

    pub fn fetch_history(&self, remote: &Remote) -> Result<()> {
        let options = ["fetch", "--quiet", "--no-tags"];
        let everything = [
            "+refs/heads/*:refs/branches/*",
            "+refs/tags/*:refs/labels/*",
        ];
        let outcome = remote.run(Some(&self.folder), &options, &everything)?;
        outcome.map(drop).map_err(|refusal| remote.explain(refusal))
    }

    /// Returns the one commit that starts with these hexadecimal digits.
    pub fn find_commit(&self, start: &str) -> Result<Option<String>> {
        let command = self.git(&["rev-parse", "--verify", &format!("{start}^{{commit}}")])?;
        let printed = command::list(self.context, command, Prompts::Refused)?.unwrap_or_default();
        let commit = String::from_utf8_lossy(&printed).trim().to_owned();
        Ok(Some(commit).filter(|commit| is_commit(commit)))
    }

    /// Lists a commit's files, links and submodules, in git's order.
    pub fn entries(&self, commit: &str) -> Result<Vec<TreeEntry>> {
        let listed =
            self.list(self.git(&["ls-tree", "-r", "-l", "-z", "--full-tree", commit])?)?;
        let lines = listed
            .split(|byte| *byte == 0)
            .filter(|line| !line.is_empty());
        let entries = lines.map(|line| TreeEntry::parse(line).ok_or_else(|| unexpected(line)));
        entries.collect()
    }

    /// Has git print the content of these entries, which are then read in the same order.
    pub fn contents<'e>(&self, entries: impl Iterator<Item = &'e TreeEntry>) -> Result<Contents> {
        let mut input = tempfile::tempfile_in(&self.folder)?;
        let ids = String::from_iter(entries.flat_map(|entry| [&*entry.id, "\n"]));
        input.write_all(ids.as_bytes())?;
        input.rewind()?;
        let mut command = self.git(&["cat-file", "--batch"])?;
        command.stdin(input);
        let mut output = tempfile::tempfile_in(&self.folder)?;
        command::run(self.context, command, Prompts::Refused, &output, u64::MAX)?
            .map_err(failed)?;
        output.rewind()?;
        Ok(Contents(BufReader::new(output)))
    }

    fn git(&self, arguments: &[&str]) -> Result<Command> {
        let mut command = git(Some(&self.folder))?;
        command.args(arguments);
        Ok(command)
    }

    fn list(&self, command: Command) -> Result<Vec<u8>> {
        command::list(self.context, command, Prompts::Refused)?.map_err(failed)
    }
}

impl TreeEntry {
    /// Parses `MODE TYPE ID SIZE`, a tab and the path.
    fn parse(line: &[u8]) -> Option<Self> {
        let tab = line.iter().position(|byte| *byte == b'\t')?;
        let words = Vec::from_iter(str::from_utf8(&line[..tab]).ok()?.split_whitespace());
        let [mode, _, id, size] = words[..] else {
            return None;
        };
        let (kind, size) = match mode {
            "160000" => (EntryKind::Submodule, "0"),
            "120000" => (EntryKind::Link, size),
            "100755" => (EntryKind::Program, size),
            _ => (EntryKind::File, size),
        };
        Some(Self {
            kind,
            id: id.to_owned(),
            size: size.parse().ok()?,
            path: line[tab + 1..].to_vec(),
        })
    }
}

impl Contents {
    /// Returns the next content, which is that of `entry`. The caller reads it to its end.
    pub fn next_of(&mut self, entry: &TreeEntry) -> Result<impl Read + use<'_>> {
        let mut heading = Vec::new();
        // An empty line follows each content.
        while heading.trim_ascii().is_empty() && self.0.read_until(b'\n', &mut heading)? > 0 {}
        if heading.trim_ascii() != format!("{} blob {}", entry.id, entry.size).as_bytes() {
            return Err(unexpected(&heading));
        }
        Ok((&mut self.0).take(entry.size))
    }
}

fn failed(words: String) -> Error {
    Error::new("git has failed")
        .cause(last_lines(&words, 8))
        .hint("check git's configuration, and that the store's disk has room")
}

fn unexpected(line: &[u8]) -> Error {
    Error::new(format!(
        "git has printed `{}`, which kitpin does not expect",
        line.escape_ascii()
    ))
    .hint("check the repository with `git fsck`")
}
