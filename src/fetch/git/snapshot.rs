//! Fetches a commit and, level by level, the commits of its submodules.

use std::collections::BTreeMap;
use std::io::Read;

use super::super::Context;
use super::gitmodules::{Submodule, submodules_in};
use super::remote::Remote;
use super::repository::{EntryKind, Repository, Scratch, TreeEntry};
use crate::error::{Error, Kind, Result};
use crate::model::{GitAddress, GitSource, RelPath};

/// No commit can contain itself, but a few repositories that each name the next one twice multiply without end.
const MOST_SUBMODULES: usize = 1000;
const MOST_LEVELS: usize = 16;
const LARGEST_GITMODULES: u64 = 1 << 20;

/// A snapshot is what `git clone --recurse-submodules` would check out. The library's own repository comes first.
pub struct Snapshot<'a>(pub Vec<Part<'a>>);

/// This is what one repository adds to a snapshot.
pub struct Part<'a> {
    pub repository: Repository<'a>,
    address: GitAddress,
    pub commit: String,
    /// This is the submodule's folder, which is empty for the library's own repository.
    pub folder: RelPath,
    level: usize,
    /// Their paths count from the top of the snapshot.
    pub entries: Vec<TreeEntry>,
}

impl<'a> Snapshot<'a> {
    pub fn fetch(
        context: &'a Context,
        scratch: &mut Scratch<'a>,
        source: &GitSource,
    ) -> Result<Self> {
        let mut fetch =
            |address: GitAddress, commit: &str, folder: RelPath, level| -> Result<Part<'a>> {
                let remote = Remote::new(context, &address)?;
                let repository = scratch.new_repository(commit)?;
                repository.fetch_commit(&remote, commit)?;
                let mut entries = repository.entries(commit)?;
                if !folder.is_empty() {
                    for entry in &mut entries {
                        entry.path = [folder.as_bytes(), b"/", &entry.path].concat();
                    }
                }
                Ok(Part {
                    repository,
                    address,
                    commit: commit.to_owned(),
                    folder,
                    level,
                    entries,
                })
            };
        let top = fetch(
            source.repository.clone(),
            &source.commit,
            RelPath::default(),
            0,
        )?;
        let (mut parts, mut next) = (vec![top], 0);
        while let Some(part) = parts.get_mut(next) {
            let listed = part.listed_submodules()?;
            part.entries
                .retain(|entry| !is_excluded(&entry.path, &source.exclude));
            let (parent, level) = (part.address.clone(), part.level + 1);
            for (folder, commit, url) in part.wanted_submodules(context, &listed) {
                let fetched = check_limits(parts.len(), level)
                    .and_then(|()| parent.of_submodule(&url))
                    .and_then(|address| fetch(address, &commit, folder.clone(), level));
                parts.push(fetched.map_err(|error| in_submodule(error, source, &folder))?);
            }
            next += 1;
        }
        Ok(Self(parts))
    }

    /// Adds up the bytes of all files.
    pub fn size(&self) -> u64 {
        let entries = self.0.iter().flat_map(|part| &part.entries);
        entries.fold(0, |sum, entry| sum.saturating_add(entry.size))
    }
}

impl Part<'_> {
    /// Reads this repository's `.gitmodules`. The paths that it returns count from the top of the snapshot.
    fn listed_submodules(&self) -> Result<BTreeMap<RelPath, Submodule>> {
        let path = self.folder.join(&RelPath::known(".gitmodules"));
        let is_list = |entry: &&TreeEntry| {
            entry.path == path.as_bytes()
                && matches!(entry.kind, EntryKind::File | EntryKind::Program)
        };
        let Some(entry) = self.entries.iter().find(is_list) else {
            return Ok(BTreeMap::new());
        };
        let mut bytes = Vec::new();
        let mut contents = self.repository.contents([entry].into_iter())?;
        contents
            .next_of(entry)?
            .take(LARGEST_GITMODULES)
            .read_to_end(&mut bytes)?;
        let listed = submodules_in(&String::from_utf8_lossy(&bytes)).into_iter();
        Ok(listed
            .map(|(path, own)| (self.folder.join(&path), own))
            .collect())
    }

    /// Returns the folder, commit and address of each submodule to fetch. Any other stays an empty folder.
    fn wanted_submodules(
        &self,
        context: &Context,
        listed: &BTreeMap<RelPath, Submodule>,
    ) -> Vec<(RelPath, String, String)> {
        let mut wanted = Vec::new();
        for entry in self
            .entries
            .iter()
            .filter(|entry| entry.kind == EntryKind::Submodule)
        {
            let path = String::from_utf8_lossy(&entry.path);
            match listed.get_key_value(&*path) {
                Some((_, submodule)) if !submodule.is_updated => {}
                Some((folder, submodule)) => {
                    wanted.push((folder.clone(), entry.id.clone(), submodule.url.clone()));
                }
                None => context.report.warn(&format!(
                    "`{}` has a submodule `{}` that its `.gitmodules` gives no address, so that folder stays empty",
                    self.address,
                    path.escape_debug()
                )),
            }
        }
        wanted
    }
}

/// Tells whether the path is one of `excluded`, or lies in one.
pub fn is_excluded(path: &[u8], excluded: &[RelPath]) -> bool {
    excluded.iter().any(|own| {
        let rest = path.strip_prefix(own.as_bytes());
        matches!(rest, Some([] | [b'/', ..]))
    })
}

fn check_limits(count: usize, level: usize) -> Result<()> {
    if count > MOST_SUBMODULES || level > MOST_LEVELS {
        return Err(Error::new(format!(
            "a library may have {MOST_SUBMODULES} submodules, nested up to {MOST_LEVELS} deep"
        )));
    }
    Ok(())
}

fn in_submodule(error: Error, source: &GitSource, folder: &RelPath) -> Error {
    if error.kind() == Kind::Interrupted {
        return error;
    }
    error
        .context(format!("cannot get the submodule `{folder}` of `{}`", source.repository))
        .hint(format!(
            "if the build can do without it, pass `--exclude {folder}`, or write `exclude = [\"{folder}\"]` in the \
             library's line"
        ))
}
