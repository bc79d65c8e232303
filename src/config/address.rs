//! Addresses and tokens, which mask their secrets when printed.

use std::{fmt, path::PathBuf, str::FromStr};

use serde::Deserialize;
use url::Url;

use crate::error::{Error, Result};
use crate::host::typed_path;

#[derive(Clone, Deserialize)]
#[serde(transparent)]
pub struct Secret(String);

impl Secret {
    pub fn reveal(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("***")
    }
}

/// A web address. Its user name, password, token and query are never printed.
#[derive(Clone, Eq, PartialEq)]
pub struct Address(pub Url);

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let url = &self.0;
        let user = if url.username().is_empty() && url.password().is_none() {
            ""
        } else {
            "***@"
        };
        let query = if url.query().is_some() { "?***" } else { "" };
        // The `@` may end a password that has a `/` in it.
        if let Some((_, rest)) = url.path().rsplit_once('@') {
            return write!(f, "{}://***@{rest}{query}", url.scheme());
        }
        // conda channels carry their token in the path, after `/t/`.
        let mut parts: Vec<&str> = url.path().split('/').collect();
        for index in 1..parts.len() {
            // In an apt repository's pool, `t` holds the packages of that letter.
            if parts[index] == "pool" && parts[index - 1] != "t" {
                break;
            }
            if parts[index - 1] == "t" && !parts[index].is_empty() {
                parts[index] = "***";
            }
        }
        write!(
            f,
            "{}://{user}{}{}{query}",
            url.scheme(),
            &url[url::Position::BeforeHost..url::Position::AfterPort],
            parts.join("/")
        )
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A place on the web or on this machine.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq)]
#[serde(try_from = "String")]
pub enum Location {
    Web(Address),
    Path(PathBuf),
}

impl Location {
    /// A place below this one. A query, such as a bucket's signature, stays on.
    pub fn join(&self, path: &str) -> Self {
        match self {
            Self::Path(folder) => Self::Path(folder.join(path)),
            Self::Web(Address(base)) => {
                let mut url = base.clone();
                if let Ok(mut parts) = url.path_segments_mut() {
                    parts.pop_if_empty().extend(path.split('/'));
                }
                // Buckets read a plus as a space.
                let (own, added) = url.path().split_at(base.path().trim_end_matches('/').len());
                url.set_path(&format!("{own}{}", added.replace('+', "%2B")));
                Self::Web(Address(url))
            }
        }
    }
}

impl FromStr for Location {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut text = text.trim();
        if text.contains("://") {
            text = text.trim_matches(['"', '\'']);
        }
        if text.is_empty() {
            return Err(Error::new("an address is empty")
                .hint("give an address or a folder, or leave it out"));
        }
        if !text.contains("://") {
            let (start, rest) = text.split_once(['/', '\\']).unwrap_or((text, ""));
            let is_host =
                start.contains(['.', ':']) && !start.starts_with('.') && start.len() > "C:".len();
            let has_query = text
                .split_once('?')
                .is_some_and(|(_, query)| query.contains('='));
            if is_host && (start.contains('@') || rest.starts_with("t/")) || has_query {
                return Err(
                    Error::new("an address has a password or token but no scheme")
                        .hint("start it with `https://`"),
                );
            }
            return Ok(Self::Path(typed_path(text.as_ref())?));
        }
        let unusable = |why: String| {
            Error::new("an address cannot be used")
                .cause(why)
                .hint("write an http or https address, or a folder's path")
        };
        let url = Url::parse(text).map_err(|error| unusable(error.to_string()))?;
        let is_bare_word = url
            .domain()
            .is_some_and(|host| !host.contains('.') && host != "localhost");
        match url.scheme() {
            // Asking for that "host" would send a part of the secret to a name server.
            "http" | "https" if is_bare_word && url.path().contains('@') => {
                Err(Error::new("an address has a `/` before its `@`")
                    .hint("in a password or token, write `/` as `%2F`"))
            }
            "http" | "https" => Ok(Self::Web(Address(url))),
            "file" => url
                .to_file_path()
                .map(Self::Path)
                .map_err(|()| unusable("it names no path on this machine".into())),
            other => Err(unusable(format!("kitpin does not speak `{other}`"))),
        }
    }
}

impl TryFrom<String> for Location {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Web(address) => address.fmt(f),
            Self::Path(path) => path.display().fmt(f),
        }
    }
}
