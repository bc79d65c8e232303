//! Applies a patch to the sources as `git apply` would, with no `patch` or `git` on the machine.
//!
//! It departs from git only where git would drop a part of the patch or put it in the wrong place, and where a patch
//! needs git's `-p0` or `--unidiff-zero`. `docs/libraries.md` lists those cases.

mod binary;
mod hunk;
mod lines;
mod names;
mod parse;
mod source_tree;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use self::names::{NamePair, Names};
use self::parse::{Body, FileDiff, Operation};
use self::source_tree::{Mode, SourceFile, SourceTree};
use crate::error::{Context, Error, Result};
use crate::model::{Patch, RelPath};

const USUAL_PREFIXES: [&str; 2] = ["a", "b"];

/// Hunks may have moved, but their context must match.
pub fn apply(patch: &Patch, sources: &Path) -> Result<()> {
    apply_text(&patch.text, sources).map_err(|error| {
        error
            .context(format!("the patch `{}` does not apply", patch.file))
            .or_hint("make the patch again for this release, with `git diff` or `diff -ruN` from the top of the sources")
    })
}

fn apply_text(text: &str, sources: &Path) -> Result<()> {
    let diffs = parse::parse(text)?;
    let mut patcher = Patcher::new(&diffs, SourceTree::open(sources)?);
    for diff in &diffs {
        patcher.apply(diff)?;
    }
    patcher.tree.save()
}

struct Patcher<'a> {
    tree: SourceTree<'a>,
    /// These first folders of the patch's names are prefixes, such as `a` and `b`.
    prefixes: BTreeSet<&'a str>,
    /// This is true if a plain diff names a file of the sources without a prefix.
    has_bare_names: bool,
    /// A later diff renames these files. Their names may be taken before that, as when two files swap names.
    to_be_renamed: BTreeSet<&'a str>,
    /// This maps each file to the last diff that has written it.
    written_by: BTreeMap<RelPath, &'a FileDiff<'a>>,
}

impl<'a> Patcher<'a> {
    fn new(diffs: &'a [FileDiff<'a>], tree: SourceTree<'a>) -> Self {
        let mut patcher = Self {
            tree,
            prefixes: BTreeSet::new(),
            has_bare_names: false,
            to_be_renamed: BTreeSet::new(),
            written_by: BTreeMap::new(),
        };
        for diff in diffs {
            match &diff.names {
                Names::Moved { from, .. } if diff.operation == Operation::Rename => {
                    patcher.to_be_renamed.insert(from);
                }
                Names::Moved { .. } => {}
                Names::Git(names) => patcher
                    .prefixes
                    .extend(names.differing_prefixes().into_iter().flatten()),
                Names::Plain(names) => match names.differing_prefixes() {
                    Some(prefixes) => patcher.prefixes.extend(prefixes),
                    None => patcher.has_bare_names |= patcher.tree.has(names.whole()),
                },
            }
        }
        patcher
    }

    fn apply(&mut self, diff: &'a FileDiff<'a>) -> Result<()> {
        let (from, to) = match &diff.names {
            Names::Moved { from, to } => (from.as_str(), to.as_str()),
            Names::Git(names) => [self.choose_git_name(names, diff); 2].into(),
            Names::Plain(names) => [self.choose_plain_name(names, diff)?; 2].into(),
        };
        if diff.operation == Operation::Rename {
            self.to_be_renamed.remove(from);
        }
        let (from, to) = (source_path(from)?, source_path(to)?);
        let old = self.file_before(diff, &from)?;
        let content = diff.body.apply(&old.content);
        let content = content.context(|| format!("in `{from}`"))?;
        let mode = diff.new_mode.unwrap_or(old.mode);
        let stated_modes = [mode, diff.old_mode.unwrap_or(mode)];
        if stated_modes
            .iter()
            .any(|own| own.is_link() != old.mode.is_link())
        {
            return Err(Error::new(format!(
                "the patch and the sources disagree on whether `{from}` is a symbolic link"
            )));
        }

        match diff.operation {
            Operation::Delete if content.is_empty() => {
                self.tree.remove(&from);
                self.written_by.insert(from, diff);
                return Ok(());
            }
            Operation::Delete => {
                return Err(Error::new(format!(
                    "it deletes `{from}`, which has more in it than the patch removes"
                )));
            }
            Operation::Modify => {}
            Operation::Create | Operation::Copy => self.check_is_free(&to)?,
            Operation::Rename => {
                // After a swap, the old name already belongs to the other file.
                if !self.written_by.contains_key(&from) {
                    self.tree.remove(&from);
                }
                self.check_is_free(&to)?;
            }
        }
        self.written_by.insert(to.clone(), diff);
        self.tree.put(to, SourceFile { content, mode });
        Ok(())
    }

    /// Returns the file that the diff's hunks are applied to.
    fn file_before(&self, diff: &FileDiff, path: &RelPath) -> Result<SourceFile> {
        let empty = SourceFile {
            content: Vec::new(),
            mode: diff.new_mode.unwrap_or(Mode::Regular),
        };
        let file = match diff.operation {
            Operation::Create => Some(empty),
            Operation::Modify if diff.may_create() => self.tree.current(path)?.or(Some(empty)),
            Operation::Modify | Operation::Delete => self.tree.current(path)?,
            Operation::Rename | Operation::Copy => {
                self.check_is_unchanged(diff, path)?;
                self.tree.original(path)?
            }
        };
        file.ok_or_else(|| Error::new(format!("the sources have no file `{path}`")))
    }

    /// Within one commit, a rename or a copy starts from the file as it was before that commit. `git apply` reads a
    /// series of commits in the same way, and so loses what the earlier ones did to the file.
    fn check_is_unchanged(&self, diff: &FileDiff, path: &RelPath) -> Result<()> {
        let Some(earlier) = self.written_by.get(path) else {
            return Ok(());
        };
        let is_same_commit = earlier.commit == diff.commit
            && (diff.operation == Operation::Copy || earlier.operation != Operation::Modify);
        if is_same_commit {
            return Ok(());
        }
        Err(Error::new(format!(
            "it renames or copies `{path}` after it has changed that file"
        ))
        .hint("give each commit a patch file of its own"))
    }

    fn check_is_free(&self, path: &RelPath) -> Result<()> {
        if self.tree.has(path) && !self.to_be_renamed.contains(&**path) {
            return Err(Error::new(format!(
                "it adds `{path}`, which is there already"
            )));
        }
        Ok(())
    }

    /// `git diff --no-index --no-prefix` also writes a new or deleted file's name twice, and that has a prefix.
    fn choose_git_name(&self, names: &'a NamePair, diff: &FileDiff) -> &'a str {
        let Some((first, rest)) = names.new.split_once('/') else {
            return &names.new;
        };
        let has_prefix = names.old != names.new
            || diff.operation != Operation::Modify && self.prefixes.contains(first)
            || diff.operation != Operation::Create
                && USUAL_PREFIXES.contains(&first)
                && !self.tree.has_folder(first);
        if has_prefix { rest } else { &names.new }
    }

    /// Unlike one of git's, a plain diff does not say whether its names start with a prefix such as `a/`.
    fn choose_plain_name(&self, names: &'a NamePair, diff: &FileDiff) -> Result<&'a str> {
        let whole = names.whole();
        let (Some(stripped), Some((first, _))) = (names.stripped(), whole.split_once('/')) else {
            return Ok(names.stripped().unwrap_or(whole));
        };
        let is_usual_prefix =
            diff.operation != Operation::Modify && USUAL_PREFIXES.contains(&first);
        if is_usual_prefix || ["", ".", ".."].contains(&first) || self.prefixes.contains(first) {
            return Ok(stripped);
        }
        let is_new = diff.operation == Operation::Create
            || diff.may_create() && !self.tree.has(whole) && !self.tree.has(stripped);
        if is_new {
            let is_bare = self.has_bare_names || self.tree.has_folder(first);
            return Ok(if is_bare { whole } else { stripped });
        }
        let fits = |name: &str| {
            let file = source_path(name).and_then(|path| self.tree.current(&path));
            matches!(file, Ok(Some(file)) if diff.body.apply(&file.content).is_ok())
        };
        match (fits(whole), fits(stripped)) {
            (true, true) => Err(Error::new(format!(
                "its change fits both `{whole}` and `{stripped}`, and does not say which is meant"
            ))
            .hint("start the name after `---` with `a/`, and the name after `+++` with `b/`")),
            (false, true) => Ok(stripped),
            _ if self.tree.has(whole) => Ok(whole),
            _ => Ok(stripped),
        }
    }
}

impl FileDiff<'_> {
    /// Some programs write a new file as a change to an empty one, and give no other sign.
    fn may_create(&self) -> bool {
        let starts_empty = matches!(&self.body, Body::Hunks(hunks) if matches!(&hunks[..], [only] if only.only_adds()));
        starts_empty && matches!(self.names, Names::Plain(_))
    }
}

fn source_path(name: &str) -> Result<RelPath> {
    let refusal = |why: &str| Error::new(format!("the path `{}` {why}", name.escape_debug()));
    let path = RelPath::posix(name).map_err(|_| refusal("leads outside the sources"))?;
    if path.is_empty() || path.parts().any(|part| part.eq_ignore_ascii_case(".git")) {
        return Err(refusal("names no file that a patch may change"));
    }
    Ok(path)
}

#[cfg(test)]
mod tests;
