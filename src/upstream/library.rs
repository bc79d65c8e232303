//! Pins a library's sources: one archive, and for a repository its commit.

use std::collections::BTreeMap;
use std::io::Read;

use super::github_archive::commit_in;
use crate::config::Location;
use crate::error::{Error, Result};
use crate::fetch::{Fetcher, IF_PRIVATE_ON_GITHUB};
use crate::model::origin::{Endpoint, is_commit};
use crate::model::{Address, Artifact, Origin, RelPath};

#[derive(Clone, Debug, PartialEq)]
pub struct Pin {
    pub artifact: Artifact,
    pub commit: Option<String>,
}

impl Pin {
    /// A tag or branch becomes the archive of its commit, which stays when the name moves. With `sha256` it cannot:
    /// that archive has another wrapper folder, and so other bytes.
    pub(super) fn of(origin: &Origin, fetcher: &Fetcher) -> Result<Self> {
        let Address::Github { repository, rev } = &origin.address else {
            return Ok(Self {
                artifact: origin.artifact(),
                commit: None,
            });
        };
        let endpoints = endpoints(origin, fetcher)?;
        let stated_commit = is_commit(rev).then(|| rev.to_ascii_lowercase());
        if origin.sha256.is_some() {
            // The project may have its digest from either endpoint, and the download will tell which.
            let mut artifact = origin.artifact();
            let addresses = endpoints
                .iter()
                .flat_map(|own| origin.artifact_from(*own).url.0);
            artifact.url = addresses.collect();
            let commit = match stated_commit {
                None => commit_in(fetcher.open(&artifact, true)?),
                commit => commit,
            };
            return Ok(Self { artifact, commit });
        }

        let (endpoint, commit) = match (endpoints, stated_commit) {
            ([only], Some(commit)) => (*only, Some(commit)),
            (_, stated) => {
                let (endpoint, archive) = open(origin, endpoints, fetcher)?;
                (endpoint, stated.or_else(|| commit_in(archive)))
            }
        };
        let lasting = Address::github(repository, Some(commit.as_deref().unwrap_or(rev)))?;
        Ok(Self {
            artifact: Origin::at(lasting).artifact_from(endpoint),
            commit,
        })
    }

    /// `commits` are those in the archive, by their folders. An archive that was found by a stated digest may be of
    /// another commit than the revision is at now.
    pub(super) fn take_submodules(&mut self, mut commits: BTreeMap<RelPath, String>) -> Result<()> {
        let own = commits.remove("").unwrap_or_default();
        let Some(source) = &mut self.artifact.git else {
            return Ok(());
        };
        if own != source.commit {
            return Err(Error::new(format!(
                "its archive is of the commit {own}, and its `rev` is {}",
                source.commit
            ))
            .hint("write the commit that you trust as `rev`, and check any `sha256`"));
        }
        source.submodules = commits;
        Ok(())
    }
}

pub fn is_tag(repository: &str, rev: &str, fetcher: &Fetcher) -> Result<bool> {
    let at = |rev| Address::github(repository, Some(rev)).map(Origin::at);
    let tag = format!("refs/tags/{}", rev.trim_start_matches("refs/tags/"));
    for endpoint in endpoints(&at(rev)?, fetcher)? {
        if fetcher.probe(&location(&at(&tag)?, *endpoint)?)?.is_ok() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Lists where to ask, best first. The lock must serve the whole team. So a public repository comes from the website
/// even if this user has a token, and a private one from the API even if this user's token would do for the website.
fn endpoints(origin: &Origin, fetcher: &Fetcher) -> Result<&'static [Endpoint]> {
    let may_be_private = fetcher.has_credentials_for(&location(origin, Endpoint::Api)?)?
        && fetcher.is_absent_without_credentials(&location(origin, Endpoint::Website)?);
    Ok(if may_be_private {
        &[Endpoint::Api, Endpoint::Website]
    } else {
        &[Endpoint::Website]
    })
}

fn location(origin: &Origin, endpoint: Endpoint) -> Result<Location> {
    Location::published(&origin.artifact_from(endpoint).url[0])
}

/// Opens the archive at the first endpoint that has it.
fn open(
    origin: &Origin,
    endpoints: &[Endpoint],
    fetcher: &Fetcher,
) -> Result<(Endpoint, Box<dyn Read>)> {
    let mut error = Error::new(format!("GitHub has no `{}`", origin.address));
    for endpoint in endpoints {
        match fetcher.stream(&location(origin, *endpoint)?)? {
            Ok(archive) => return Ok((*endpoint, archive)),
            Err(absence) => error = error.cause(absence.words),
        }
    }
    Err(error
        .hint("check the repository, and that `rev` is one of its tags, branches or commits")
        .hint(IF_PRIVATE_ON_GITHUB))
}
