//! Reads one page of a repository's releases, as GitHub's REST API lists them.

use std::io::BufReader;

use serde::Deserialize;

use crate::config::Location;
use crate::error::{Error, Result};
use crate::fetch::{Expected, Fetcher};
use crate::model::{Digest, Version};

/// GitHub puts at most this many releases on one page.
pub const PAGE: usize = 100;
const LARGEST_PAGE: u64 = 64 << 20;

#[derive(Deserialize)]
pub struct Release {
    tag_name: String,
    #[serde(default)]
    draft: bool,
    #[serde(default)]
    assets: Vec<Asset>,
}

#[derive(Deserialize)]
struct Asset {
    name: String,
    size: Option<u64>,
    /// This is `sha256:...` for files that were uploaded since June 2025.
    digest: Option<String>,
}

/// Pages count from 1, and the newest releases come first.
pub fn read_page(repository: &str, page: usize, fetcher: &Fetcher) -> Result<Vec<Release>> {
    let address =
        format!("https://api.github.com/repos/{repository}/releases?per_page={PAGE}&page={page}");
    let expected = Expected {
        most_bytes: LARGEST_PAGE,
        digest: None,
    };
    let error = Error::new(format!(
        "cannot list the releases of `{repository}` on GitHub"
    ));
    let file = match fetcher.document(&Location::published(&address)?, expected)? {
        Ok(file) => file,
        Err(absence) => {
            return Err(error.cause(absence.words).hint(
                "name a whole version; or, for GitHub's limit on requests, add `api.github.com` to `[tokens]` in `config.toml`",
            ));
        }
    };
    serde_json::from_reader(BufReader::new(file)).map_err(|why| {
        error
            .cause(why)
            .hint("name a whole version, or try again later")
    })
}

impl Release {
    pub fn version(&self, tag_prefix: &str) -> Option<Version> {
        let version = self.tag_name.strip_prefix(tag_prefix)?.parse().ok();
        version.filter(|_| !self.draft)
    }

    pub fn digest_and_size(&self, file: &str) -> Option<(Digest, Option<u64>)> {
        let asset = self.assets.iter().find(|asset| asset.name == file)?;
        let digits = asset.digest.as_ref()?.strip_prefix("sha256:")?;
        Some((digits.parse().ok()?, asset.size))
    }
}
