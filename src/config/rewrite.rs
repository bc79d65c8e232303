//! `[rewrite]`: where a company's proxy repository serves what others publish.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use url::Url;

use super::address::Location;
use crate::error::{Error, Result};
use crate::secret::secret_part;

/// The starts of addresses, each with what takes its place.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(transparent)]
pub struct Rewrites(BTreeMap<Start, Location>);

#[derive(Clone, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd)]
#[serde(try_from = "String")]
struct Start(String);

impl Rewrites {
    /// Of two rules for one start, this side's holds.
    pub(super) fn over(self, mut others: Self) -> Self {
        others.0.extend(self.0);
        others
    }

    /// Relative folders count from `base`.
    pub(super) fn anchor(&mut self, base: &Path) {
        for replacement in self.0.values_mut() {
            if let Location::Path(folder) = replacement {
                *folder = base.join(&*folder);
            }
        }
    }

    /// Where to ask for `place`. The longest start that matches wins.
    pub fn apply(&self, place: Location) -> Location {
        let Location::Web(original) = &place else {
            return place;
        };
        let url = original.reveal();
        let address = bare(url);
        let rules = self.0.iter();
        let matching = rules.filter(|(start, _)| address.starts_with(&start.0));
        let Some((Start(start), replacement)) = matching.max_by_key(|(start, _)| start.0.len())
        else {
            return place;
        };
        let rest = &address[start.len()..];
        match replacement {
            Location::Path(folder) => {
                let rest = percent_encoding::percent_decode_str(rest).decode_utf8_lossy();
                Location::Path(folder.join(rest.trim_start_matches('/')))
            }
            Location::Web(proxy) => {
                // A rule for all of `https://` also matches the addresses that name the proxy already. Those gain
                // only its login and its query, unless they have their own.
                let (proxy, proxy_start) = (proxy.reveal(), bare(proxy.reveal()));
                let (start, rest) = match address.strip_prefix(&proxy_start) {
                    Some(_) if proxy_start.starts_with(start) && secret_part(url).is_some() => {
                        return place;
                    }
                    Some(rest) if proxy_start.starts_with(start) => (&proxy_start, rest),
                    _ => (start, rest),
                };
                let is_at_slash = start.ends_with('/') || rest.starts_with('/');
                let rewritten = below(proxy, rest, is_at_slash, url.query());
                Location::Web(original.rewritten_to(rewritten, rest.len()))
            }
        }
    }
}

/// Without credentials and query, which must not end up in another server's path.
fn bare(url: &Url) -> String {
    let rest = &url[url::Position::BeforeHost..url::Position::AfterPath];
    format!("{}://{rest}", url.scheme())
}

/// Only the path and the query grow, so no address can lead the proxy's credentials to another host.
fn below(proxy: &Url, rest: &str, is_at_slash: bool, query: Option<&str>) -> Url {
    let mut url = proxy.clone();
    if is_at_slash {
        let folder = proxy.path().trim_end_matches('/');
        url.set_path(&format!("{folder}/{}", rest.trim_start_matches('/')));
    } else {
        url.set_path(&format!("{}{rest}", proxy.path()));
    }
    let queries: Vec<&str> = query.into_iter().chain(proxy.query()).collect();
    if !queries.is_empty() {
        url.set_query(Some(&queries.join("&")));
    }
    url
}

impl TryFrom<String> for Start {
    type Error = Error;

    /// Scheme and host are taken in any letter case.
    fn try_from(text: String) -> Result<Self> {
        let (scheme, rest) = text.trim().split_once("://").unwrap_or_default();
        let scheme = scheme.to_lowercase();
        if scheme != "http" && scheme != "https" {
            return Err(
                Error::new("a key of `[rewrite]` is not the start of an address")
                    .hint("start it with `https://` or `http://`, and put it in quotes"),
            );
        }
        let (host, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        Ok(Self(format!("{scheme}://{}{path}", host.to_lowercase())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_start_is_replaced() {
        let rewrites: Rewrites = toml::from_str(
            r#"
            "https://" = "https://proxy.test/all"
            "HTTPS://Vendor.test" = "https://me:secret@proxy.test/vendor/?key=1"
            "https://vendor.test/old/" = "http://archive.test"
            "https://own.test/" = "https://own.test/?key=2"
            "https://vendor.test/rocm-" = "https://archive.test/r-"
            "#,
        )
        .unwrap();
        for (address, rewritten) in [
            (
                "https://a.test/b%2Bc~d",
                "https://proxy.test/all/a.test/b%2Bc~d",
            ),
            ("https://u:p@a.test/b", "https://proxy.test/all/a.test/b"),
            ("https://proxy.test/all/b", "https://proxy.test/all/b"),
            ("https://own.test/b", "https://own.test/b?key=2"),
            ("http://a.test/b", "http://a.test/b"),
            ("https://vendor.test/old/b", "http://archive.test/b"),
            ("https://vendor.test/rocm-1/b", "https://archive.test/r-1/b"),
            (
                "https://vendor.test/b?page=2",
                "https://me:secret@proxy.test/vendor/b?page=2&key=1",
            ),
            (
                "https://vendor.test.other.test/b",
                "https://me:secret@proxy.test/vendor/.other.test/b?key=1",
            ),
        ] {
            let Location::Web(found) = rewrites.apply(address.parse().unwrap()) else {
                panic!("{address} became a path");
            };
            assert_eq!(found.reveal().as_str(), rewritten);
        }
    }
}
