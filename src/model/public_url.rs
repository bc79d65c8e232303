//! Defines the only kind of address that kitpin stores.

use std::str::FromStr;

use crate::error::{Error, Kind, Result};
use crate::secret::{SecretPart, secret_part};

pub(super) const GITHUB: &str = "https://github.com/";
const GITHUB_API: &str = "https://api.github.com/repos/";

/// Holds an archive's address that holds no secret, so that it can go into a lock, an SBOM and any message.
#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct PublicUrl(String);

text_type!(
    PublicUrl,
    "an http, https or file address without a login or token"
);

impl PublicUrl {
    /// Makes an address on GitHub from names that kitpin has already checked.
    pub(super) fn on_github(path: &str) -> Self {
        Self(format!("{GITHUB}{path}"))
    }

    /// Returns the repository and the revision, if this is an archive of one on GitHub, or a file of one of its releases.
    pub fn revision_on_github(&self) -> Option<(String, &str)> {
        let path = self
            .strip_prefix(GITHUB)
            .or(self.strip_prefix(GITHUB_API))?;
        let mut parts = path.split(['?', '#']).next()?.splitn(4, '/');
        let repository = format!("{}/{}", parts.next()?, parts.next()?);
        let rev = match (parts.next()?, parts.next()?) {
            ("tarball" | "zipball", rev) => rev,
            ("releases", rest) => rest.strip_prefix("download/")?.rsplit_once('/')?.0,
            ("archive", file) => file.strip_suffix(".tar.gz").or(file.strip_suffix(".zip"))?,
            _ => return None,
        };
        let short = rev
            .strip_prefix("refs/tags/")
            .or(rev.strip_prefix("refs/heads/"));
        Some((repository, short.unwrap_or(rev)))
    }

    /// Makes an address in GitHub's API from such names. The path starts with a repository.
    pub(super) fn in_github_api(path: &str) -> Self {
        Self(format!("{GITHUB_API}{path}"))
    }

    /// Tells whether GitHub makes this archive from a repository, which may be a private one.
    pub fn is_github_archive(&self) -> bool {
        let kind_after = |start| self.0.strip_prefix(start)?.split('/').nth(2);
        kind_after(GITHUB) == Some("archive") || kind_after(GITHUB_API) == Some("tarball")
    }
}

impl FromStr for PublicUrl {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let url = url::Url::parse(text).ok();
        let Some(url) = url.filter(|url| matches!(url.scheme(), "http" | "https" | "file")) else {
            return Err(Error::new("this is not an http, https or file address")
                .hint("write the archive's full address"));
        };
        let (what, remedy) = match secret_part(&url) {
            None => return Ok(Self(text.to_owned())),
            Some(SecretPart::Login) => (
                "a user name or password",
                "put it into your netrc file, or under `[tokens]` in `config.toml`",
            ),
            Some(SecretPart::Path) => (
                "a token in its path",
                "add it under `[rewrite]` in `config.toml`, as in \"https://HOST/\" = \"https://HOST/t/TOKEN\"",
            ),
            Some(SecretPart::Query) => (
                "a query that is not known to be harmless",
                "add it under `[rewrite]` in `config.toml`, with \"https://HOST/\" on both sides and the query behind the second",
            ),
        };
        Err(Error::new(format!(
            "this address has {what}, which would end up in the lock"
        ))
        .hint(format!("write the address without that part, and {remedy}"))
        .with_kind(Kind::HoldsSecret))
    }
}

as_text!(PublicUrl, "");
