//! Addresses and tokens, which mask their secrets when printed.

use std::{fmt, path::PathBuf, str::FromStr};

use serde::Deserialize;
use url::Url;

use crate::error::{Error, Result};
use crate::host::typed_path;
use crate::secret::secret_part;

#[derive(Clone, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Secret(String);

/// serde's own error would quote a value of another type.
impl TryFrom<toml::Value> for Secret {
    type Error = Error;

    fn try_from(value: toml::Value) -> Result<Self> {
        match value {
            toml::Value::String(text) => Ok(Self(text)),
            _ => Err(Error::new("a token is not text").hint("put it in quotes")),
        }
    }
}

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

/// A web address that prints only what is known to be public. Of one that the user has configured, that is the host and
/// what kitpin has added to the path, since a token can be any other part.
#[derive(Clone, Eq, PartialEq)]
pub struct Address {
    url: Url,
    /// How many bytes at the start of the path are not shown. `None` if the whole address is public.
    hidden: Option<usize>,
}

impl Address {
    fn configured(url: Url) -> Self {
        let hidden = Some(url.path().trim_end_matches('/').len());
        Self { url, hidden }
    }

    /// With its secrets, to be sent to the server.
    pub fn reveal(&self) -> &Url {
        &self.url
    }

    /// Tells whether this is an `s3://` address, which only a mirror or a build cache can have.
    pub fn is_in_bucket(&self) -> bool {
        self.url.scheme() == "s3"
    }

    /// Returns the bucket's name and the object's key, of an `s3://` address.
    pub fn bucket_and_key(&self) -> (String, String) {
        let path = self.url.path();
        let key = percent_encoding::percent_decode_str(path.strip_prefix('/').unwrap_or(path));
        let bucket = self.url.host_str().unwrap_or_default();
        (bucket.to_owned(), key.decode_utf8_lossy().into_owned())
    }

    /// The address that a `[rewrite]` rule has made of this one, by putting the last `kept` bytes of this one behind its own.
    pub(super) fn rewritten_to(&self, url: Url, kept: usize) -> Self {
        let public = self
            .hidden
            .map_or(kept, |hidden| kept.min(self.url.path().len() - hidden));
        let path = url.path();
        let hidden = path[..path.len().saturating_sub(public)]
            .trim_end_matches('/')
            .len();
        Self {
            hidden: Some(hidden),
            url,
        }
    }

    /// The page to which a request for this address was redirected. It may repeat this one's hidden folders.
    pub fn redirected_to(&self, url: Url) -> Self {
        let secrets = self.url.path()[..self.hidden.unwrap_or(0)].split('/');
        let ends = secrets
            .filter(|folder| !folder.is_empty())
            .filter_map(|folder| Some(url.path().rfind(&format!("/{folder}"))? + 1 + folder.len()));
        Self {
            hidden: Some(ends.max().unwrap_or(0)),
            url,
        }
    }

    /// Takes the user name and password of another address on the same server.
    pub fn take_login_of(&mut self, other: &Self) {
        if self.url.origin() == other.url.origin() {
            let _ = self.url.set_username(other.url.username());
            let _ = self.url.set_password(other.url.password());
        }
    }

    /// The whole address, if it has no login or query, and if its hidden folders have names that registries commonly have.
    pub fn if_plain(&self) -> Option<&str> {
        const COMMON: [&str; 8] = [
            "",
            "anaconda",
            "api",
            "artifactory",
            "conda",
            "debian",
            "pub",
            "repository",
        ];
        let mut hidden = self.url.path()[..self.hidden.unwrap_or(0)].split('/');
        let is_plain = hidden.all(|folder| COMMON.contains(&folder)) && self.url.query().is_none();
        (is_plain && secret_part(&self.url).is_none()).then_some(self.url.as_str())
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let url = &self.url;
        let Some(hidden) = self.hidden else {
            return url.fmt(f);
        };
        let (hidden, shown) = url.path().split_at(hidden);
        // The `@` may end a password that has a `/` in it, and then the host is a part of the login.
        let host = if hidden.contains('@') {
            "***"
        } else {
            &url[url::Position::BeforeHost..url::Position::AfterPort]
        };
        let mask = if hidden.is_empty() { "" } else { "/***" };
        write!(f, "{}://{host}{mask}{shown}", url.scheme())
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
    /// For an address that a manifest or a vendor has published, which may be printed whole. `parse` is for the user's.
    pub fn published(text: &str) -> Result<Self> {
        let mut location = text.parse()?;
        if let Self::Web(address) = &mut location
            && secret_part(&address.url).is_none()
        {
            address.hidden = None;
        }
        Ok(location)
    }

    /// For a mirror or a build cache, which may be a bucket too. No other address can, so that no project's file can make
    /// kitpin sign a request with the user's keys.
    pub fn of_storage(text: &str) -> Result<Self> {
        match text.trim().trim_matches(['"', '\'']).split_once(':') {
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("s3") => {
                bucket_address(rest).map(Self::Web)
            }
            _ => text.parse(),
        }
    }

    /// Returns the address, if this place is in a bucket.
    pub fn in_bucket(&self) -> Option<&Address> {
        match self {
            Self::Web(address) if address.is_in_bucket() => Some(address),
            _ => None,
        }
    }

    /// A place below this one. A query, such as a bucket's signature, stays on.
    pub fn join(&self, path: &str) -> Self {
        match self {
            Self::Path(folder) => Self::Path(folder.join(path)),
            Self::Web(Address { url: base, hidden }) => {
                let mut url = base.clone();
                if let Ok(mut parts) = url.path_segments_mut() {
                    parts.pop_if_empty().extend(path.split('/'));
                }
                // Buckets read a plus as a space.
                let (own, added) = url.path().split_at(base.path().trim_end_matches('/').len());
                url.set_path(&format!("{own}{}", added.replace('+', "%2B")));
                Self::Web(Address {
                    url,
                    hidden: *hidden,
                })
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
            // As a folder's path, it would be printed whole.
            if looks_like_a_server(text) {
                return Err(Error::new("an address has no scheme")
                    .hint("start it with `https://`; or if it is a folder, with `./`"));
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
            "http" | "https" => Ok(Self::Web(Address::configured(url))),
            "file" => url
                .to_file_path()
                .map(Self::Path)
                .map_err(|()| unusable("it names no path on this machine".into())),
            "s3" => Err(unusable(
                "only the mirror and the build cache can be an `s3://` bucket".into(),
            )),
            other => Err(unusable(format!(
                "kitpin does not support the protocol `{other}`"
            ))),
        }
    }
}

/// Parses what follows `s3:`. As with AWS's tools, the prefix is taken letter by letter. The keys are elsewhere, so the
/// whole address is public.
fn bucket_address(text: &str) -> Result<Address> {
    let unusable = |why: &str| {
        Error::new("an `s3://` address cannot be used").cause(why).hint(
            "write `s3://BUCKET/PREFIX`; the server goes into `AWS_ENDPOINT_URL`, the region into `AWS_REGION`, and \
             the keys into `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`",
        )
    };
    let text = text
        .strip_prefix("//")
        .unwrap_or_default()
        .trim_end_matches('/');
    let (bucket, prefix) = text.split_once('/').unwrap_or((text, ""));
    if bucket.contains([':', '@']) || text.contains('?') {
        return Err(unusable("it has a login, a port or a query"));
    }
    let is_name = bucket.starts_with(|c: char| c.is_ascii_alphanumeric())
        && bucket
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
    let url = Url::parse(&format!("s3://{bucket}"))
        .ok()
        .filter(|_| is_name);
    let mut url = url.ok_or_else(|| unusable("it does not start with the name of a bucket"))?;
    if prefix.split('/').any(|folder| matches!(folder, "." | "..")) || prefix.starts_with('/') {
        return Err(unusable(
            "its prefix starts with `/`, or has `.` or `..` as a folder",
        ));
    }
    if let Ok(mut folders) = url.path_segments_mut() {
        folders.extend(prefix.split_terminator('/'));
    }
    Ok(Address { url, hidden: None })
}

fn looks_like_a_server(text: &str) -> bool {
    const ENDINGS: [&str; 7] = [".com", ".dev", ".internal", ".io", ".net", ".org", ".corp"];
    let (start, rest) = text.split_once(['/', '\\']).unwrap_or((text, ""));
    let may_be_host =
        start.contains(['.', ':']) && !start.starts_with('.') && start.len() > "C:".len();
    let is_host = start.contains(':')
        || start.parse::<std::net::IpAddr>().is_ok()
        || ENDINGS.iter().any(|ending| start.ends_with(ending));
    let has_query = text
        .split_once('?')
        .is_some_and(|(_, query)| query.contains('='));
    may_be_host && (start.contains('@') || rest.starts_with("t/") || is_host && !rest.is_empty())
        || has_query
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
