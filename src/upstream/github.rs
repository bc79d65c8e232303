//! Reads a repository's releases and tags, as GitHub's REST API lists them.

use std::io::BufReader;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::config::Location;
use crate::error::{Error, Result};
use crate::fetch::{Expected, Fetcher};
use crate::model::{Digest, Version};

/// GitHub puts at most this many releases on one page.
pub const PAGE: usize = 100;
const MOST_PAGES_OF_TAGS: usize = 20;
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
    page_of(
        repository,
        "releases",
        page,
        fetcher,
        "name a whole version; or",
    )
}

pub fn read_tags(repository: &str, fetcher: &Fetcher) -> Result<Vec<String>> {
    #[derive(Deserialize)]
    struct Tag {
        name: String,
    }

    let mut names = Vec::new();
    for page in 1..=MOST_PAGES_OF_TAGS {
        let tags: Vec<Tag> = page_of(
            repository,
            "tags",
            page,
            fetcher,
            "check the repository; or",
        )?;
        names.extend(tags.into_iter().map(|tag| tag.name));
        if names.len() < page * PAGE {
            break;
        }
    }
    Ok(names)
}

/// `remedy` starts each hint.
fn page_of<T: DeserializeOwned>(
    repository: &str,
    list: &str,
    page: usize,
    fetcher: &Fetcher,
    remedy: &str,
) -> Result<Vec<T>> {
    let address =
        format!("https://api.github.com/repos/{repository}/{list}?per_page={PAGE}&page={page}");
    let expected = Expected {
        most_bytes: LARGEST_PAGE,
        digest: None,
    };
    let error = Error::new(format!(
        "cannot list the {list} of `{repository}` on GitHub"
    ));
    let file = match fetcher.document(&Location::published(&address)?, expected)? {
        Ok(file) => file,
        Err(absence) => {
            return Err(error.cause(absence.words).hint(format!(
                "{remedy}, for GitHub's limit on requests, add `api.github.com` to `[tokens]` in `config.toml`"
            )));
        }
    };
    serde_json::from_reader(BufReader::new(file))
        .map_err(|why| error.cause(why).hint(format!("{remedy} try again later")))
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
