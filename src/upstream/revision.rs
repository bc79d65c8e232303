//! Finds the commit that a tag, a branch or the start of a commit means in a git repository.

use std::rc::Rc;

use crate::error::{Error, Result};
use crate::fetch::Fetcher;
use crate::fetch::git::{Listing, References};
use crate::model::GitAddress;
use crate::model::origin::{DEFAULT_REV, is_commit};

pub const TAGS: &str = "refs/tags/";
const BRANCHES: &str = "refs/heads/";

pub struct Revision {
    pub commit: String,
    pub is_tag: bool,
}

impl Revision {
    /// `list` asks for the repository's references.
    pub fn find(
        repository: &GitAddress,
        rev: &str,
        fetcher: &Fetcher,
        list: impl Fn(Listing) -> Result<Rc<References>>,
    ) -> Result<Self> {
        let untagged = |commit: String| Self {
            commit,
            is_tag: false,
        };
        if is_commit(rev) {
            return Ok(untagged(rev.to_ascii_lowercase()));
        }
        let is_whole_name = rev == DEFAULT_REV || rev.starts_with("refs/");
        let (references, names) = if is_whole_name {
            (list(Listing::Everything)?, vec![rev.to_owned()])
        } else {
            let names = [TAGS, BRANCHES].map(|kind| format!("{kind}{rev}"));
            (list(Listing::BranchesAndTags)?, names.into())
        };
        let found = names
            .iter()
            .filter_map(|name| references.get_key_value(name));
        match Vec::from_iter(found)[..] {
            [(tag, first), (branch, second)] if first != second => {
                return Err(Error::new(format!(
                    "`{repository}` has both a tag and a branch `{rev}`"
                ))
                .hint(format!(
                    "say which, with `{tag}` or `{branch}` as its `rev`"
                )));
            }
            [(name, commit), ..] => {
                return Ok(Self {
                    commit: commit.clone(),
                    is_tag: name.starts_with(TAGS),
                });
            }
            [] => {}
        }
        let may_start_commit = rev.len() >= 4 && rev.chars().all(|c| c.is_ascii_hexdigit());
        if let Some(model) = references.values().next().filter(|_| may_start_commit) {
            let commit = fetcher.whole_commit(repository, rev, model)?;
            return commit.map(untagged).ok_or_else(|| {
                Error::new(format!(
                    "in `{repository}`, no commit or more than one starts with `{rev}`"
                ))
                .hint("write the whole commit, and check that it has been pushed")
            });
        }
        Err(missing(repository, rev, &references))
    }
}

fn missing(repository: &GitAddress, rev: &str, references: &References) -> Error {
    let error = if rev == DEFAULT_REV {
        Error::new(format!("`{repository}` has no default branch"))
            .hint("name a tag or branch as its `rev`")
    } else {
        Error::new(format!("`{repository}` has no tag or branch `{rev}`"))
    };
    let names = references.keys();
    let names = names.filter_map(|name| name.strip_prefix(TAGS).or(name.strip_prefix(BRANCHES)));
    error.suggest(rev, "tags and branches", names)
}
