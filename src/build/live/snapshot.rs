//! Says what the files of a folder held at one moment, and brings a copy of them up to date.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::content::Listed;
use crate::error::{Context, Result, if_found};
use crate::host::{ChangeStamp, change_stamp, files};
use crate::model::Digest;
use crate::report::check_interrupt;
use crate::store::hash_file;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Snapshot(BTreeMap<String, FileState>);

#[derive(Clone, Debug, Deserialize, Serialize)]
struct FileState {
    content: Content,
    /// While the file has this stamp, it need not be read again.
    stamp: Option<ChangeStamp>,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Content {
    File(Digest),
    Program(Digest),
    Link(String),
}

/// Says which times the copies of files get.
#[derive(Clone, Copy)]
pub(super) enum Times {
    /// Make then finds the same generated files out of date as it would in the user's folder.
    OfSources,
    /// The copies are then newer than all that was built from the ones that they replace.
    Now,
}

impl Snapshot {
    /// Reads those of the listed files in `top` that may have changed since `earlier`.
    pub(super) fn take(top: &Path, listed: Vec<Listed>, earlier: &Self) -> Result<Self> {
        let mut states = BTreeMap::new();
        for (name, target) in listed {
            check_interrupt()?;
            let state = match target {
                Some(target) => Some(FileState {
                    content: Content::Link(target),
                    stamp: None,
                }),
                // An editor may have taken the file away since it was listed.
                None => if_found(FileState::of(&top.join(&name), earlier.0.get(&name)))?,
            };
            states.extend(state.map(|state| (name, state)));
        }
        Ok(Self(states))
    }

    pub fn digest(&self) -> Digest {
        let contents = self.0.iter().map(|(name, state)| (name, &state.content));
        Digest::of(&Vec::from_iter(contents))
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub(super) fn forget(&mut self, name: &str) {
        self.0.remove(name);
    }

    /// Lists the files that differ between the two, or that only one of them has.
    pub(super) fn differences(&self, other: &Self) -> BTreeSet<String> {
        let differs = |name: &&String| {
            let [own, others] = [self, other].map(|side| Some(&side.0.get(*name)?.content));
            own != others
        };
        let names = self.names().chain(other.names());
        names.filter(differs).cloned().collect()
    }

    /// Makes the named files in `to` what they are in `from`, with the times that `times` says. If one has changed again since the
    /// snapshot was taken, the snapshot then describes the copy.
    pub(super) fn copy(
        &mut self,
        names: &BTreeSet<String>,
        [from, to]: [&Path; 2],
        times: Times,
    ) -> Result<()> {
        let mut replaced = BTreeMap::new();
        // A new file may take the place of a folder, or the other way round, so all removals come first.
        for name in names {
            let copy = to.join(name);
            if let Ok(old) = copy.symlink_metadata() {
                replaced.insert(name, old.modified()?);
                files::remove(&copy)?;
            }
            for folder in copy.ancestors().skip(1).take_while(|own| *own != to) {
                if self.has(name) || std::fs::remove_dir(folder).is_err() {
                    break;
                }
            }
        }
        for name in names {
            check_interrupt()?;
            let Some(state) = self.0.get_mut(name) else {
                continue;
            };
            let now = SystemTime::now();
            let own = from
                .join(name)
                .metadata()
                .and_then(|found| found.modified());
            let time = match (times, own) {
                // An edit that has put an older time back is an edit all the same.
                (Times::OfSources, Ok(own)) if replaced.get(name).is_none_or(|old| own > *old) => {
                    own.min(now)
                }
                _ => now,
            };
            let copied = state.copy(&from.join(name), &to.join(name), time);
            copied.context(|| format!("cannot copy `{name}` for a build"))?;
        }
        Ok(())
    }
}

impl FileState {
    fn of(path: &Path, earlier: Option<&Self>) -> std::io::Result<Self> {
        let found = fs_err::metadata(path)?;
        let stamp = change_stamp(&found);
        if let Some(earlier) = earlier.filter(|own| stamp.is_some() && own.stamp == stamp) {
            return Ok(earlier.clone());
        }
        let (_, digest) = hash_file(path)?;
        let content = match files::is_executable(&found) {
            Some(true) => Content::Program(digest),
            _ => Content::File(digest),
        };
        Ok(Self { content, stamp })
    }

    fn copy(&mut self, source: &Path, copy: &Path, time: SystemTime) -> Result<()> {
        fs_err::create_dir_all(copy.parent().unwrap_or(copy))?;
        if let Content::Link(target) = &self.content {
            return files::replace_link(copy, target.as_ref());
        }
        fs_err::copy(source, copy)?;
        files::make_writable(copy)?;
        files::open_to_change(copy)?.set_modified(time)?;
        let content = Self::of(copy, None)?.content;
        if content != self.content {
            (self.content, self.stamp) = (content, None);
        }
        Ok(())
    }
}
