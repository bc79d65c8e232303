//! Pins a library's sources: one archive, and for GitHub its commit.

use std::io::Read;

use flate2::read::MultiGzDecoder;

use crate::config::Location;
use crate::error::{Error, Result};
use crate::fetch::Fetcher;
use crate::model::origin::is_commit;
use crate::model::{Address, Artifact, Origin};

/// At most this much of an archive is read. Only its first entry is needed, and that takes two blocks.
const MOST_BYTES: u64 = 64 << 10;

#[derive(Clone, Debug, PartialEq)]
pub struct Pin {
    pub artifact: Artifact,
    pub commit: Option<String>,
}

impl Pin {
    /// A tag or branch becomes the archive of its commit, which stays when the name moves. With `sha256` it cannot:
    /// that archive has another wrapper folder, and so other bytes.
    pub(super) fn of(origin: &Origin, fetcher: &Fetcher) -> Result<Self> {
        let mut artifact = origin.artifact();
        let Address::Github { repository, rev } = &origin.address else {
            return Ok(Self {
                artifact,
                commit: None,
            });
        };
        let commit = if is_commit(rev) {
            Some(rev.to_ascii_lowercase())
        } else if origin.sha256.is_some() {
            commit_in(fetcher.open(&artifact, true)?)
        } else {
            commit_in(open(&artifact, &origin.address, fetcher)?)
        };
        if let (Some(commit), None) = (&commit, origin.sha256) {
            artifact = Origin::at(Address::github(repository, Some(commit))?).artifact();
        }
        Ok(Self { artifact, commit })
    }
}

pub fn is_tag(repository: &str, rev: &str, fetcher: &Fetcher) -> Result<bool> {
    let tag = format!("refs/tags/{}", rev.trim_start_matches("refs/tags/"));
    let artifact = Origin::at(Address::github(repository, Some(&tag))?).artifact();
    Ok(fetcher.probe(&location(&artifact)?)?.is_ok())
}

fn location(artifact: &Artifact) -> Result<Location> {
    Location::published(&artifact.url[0])
}

fn open(artifact: &Artifact, address: &Address, fetcher: &Fetcher) -> Result<Box<dyn Read>> {
    fetcher.stream(&location(artifact)?)?.map_err(|absence| {
        Error::new(format!("GitHub has no `{address}`"))
            .cause(absence.words)
            .hint("check the repository, and that `rev` is one of its tags, branches or commits")
            .hint("a private repository needs credentials in netrc, or under `[tokens]` in `config.toml`")
    })
}

/// `git archive` states it as the comment of a global header, ahead of all files. This needs no API, and so no token.
fn commit_in(archive: impl Read) -> Option<String> {
    let mut archive = tar::Archive::new(MultiGzDecoder::new(archive).take(MOST_BYTES));
    let mut first = archive.entries().ok()?.next()?.ok()?;
    let mut fields = first.pax_extensions().ok()??.flatten();
    let comment = fields.find(|field| field.key() == Ok("comment"))?;
    let commit = comment.value().ok().filter(|text| is_commit(text))?;
    Some(commit.to_owned())
}
