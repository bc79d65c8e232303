//! Defines the address of a git repository, and a commit of one as the source of an archive.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use url::Url;

use super::public_url::GITHUB;
use super::{List, RelPath, is_default};
use crate::error::{Error, Kind, Result, join};
use crate::secret::{secret_part, ssh_host_and_path};

/// Holds an address that git takes. It has no secret, and git cannot read it as an option or as a command to run.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct GitAddress(String);

text_type!(GitAddress, "the address of a git repository");
as_text!(GitAddress, "");

/// kitpin makes an artifact with this source itself, from the files of a commit and of its submodules.
#[serde_with::apply(
    List => #[serde(default, skip_serializing_if = "is_default")],
    BTreeMap => #[serde(default, skip_serializing_if = "is_default")],
)]
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
pub struct GitSource {
    pub repository: GitAddress,
    pub commit: String,
    /// These files, folders and submodules are left out of the archive.
    pub exclude: List<RelPath>,
    /// This gives each submodule's commit by its path. It is for the lock's readers, since `commit` decides them all.
    pub submodules: BTreeMap<RelPath, String>,
}

impl GitAddress {
    /// Makes the address of a repository on GitHub, from a name that kitpin has already checked.
    pub(super) fn on_github(repository: &str) -> Self {
        Self(format!("{GITHUB}{repository}.git"))
    }

    /// Splits what a person has typed into an address and the `@REV` behind it. Returns `None` if the text does not
    /// look like a git address, and so may be an archive's.
    pub(super) fn split_typed(text: &str) -> Option<(&str, Option<&str>)> {
        let bare = text
            .strip_prefix("git+")
            .filter(|bare| bare.contains("://"));
        let text = bare.unwrap_or(text);
        let (address, rev) = split_rev(text);
        let ends_in_git = address.trim_end_matches('/').ends_with(".git");
        let is_git = match address.split_once("://") {
            Some((scheme, _)) => bare.is_some() || ends_in_git || matches!(scheme, "ssh" | "git"),
            // In `NAME:PASSWORD@HOST/PATH` the start looks like `HOST:PATH`, and the rest like a revision.
            None if is_path(address) => ends_in_git || rev.is_some(),
            None => {
                let has_user = address.contains('@');
                ssh_host_and_path(address).is_some() && (ends_in_git || has_user || rev.is_none())
            }
        };
        // Behind a password that has a `/` or an `@`, the address itself would pass for the revision.
        match rev {
            Some(rev) if rev.ends_with(".git") => Some((text, None)),
            _ => is_git.then_some((address, rev)),
        }
    }

    /// Tells whether the repository is a folder of this machine.
    pub fn is_local(&self) -> bool {
        is_path(self) || self.starts_with("file://")
    }

    /// Returns the address as a URL, also if it is written as `HOST:PATH`. A folder of this machine has none.
    pub fn as_url(&self) -> Option<Url> {
        if self.is_local() {
            return None;
        }
        let text = match self.split_once(':') {
            Some((server, path)) if !path.starts_with("//") => {
                format!("ssh://{server}/{}", path.trim_start_matches('/'))
            }
            _ => self.to_string(),
        };
        text.parse().ok()
    }

    pub fn is_on_github(&self) -> bool {
        self.starts_with(GITHUB)
    }

    /// Returns the repository's own name, as `git clone` would call its folder.
    pub fn name(&self) -> &str {
        let mut parts = self.rsplit(['/', '\\', ':']);
        let last = parts.find(|part| !matches!(*part, "" | ".git"));
        last.unwrap_or_default().trim_end_matches(".git")
    }

    /// Returns the address of a submodule, from the `url` in this repository's `.gitmodules`.
    ///
    /// Whoever writes that file must not make kitpin read a repository of this machine. So only a relative address can
    /// lead to one, and only from a repository that is local itself.
    pub fn of_submodule(&self, url: &str) -> Result<Self> {
        if url.starts_with("./") || url.starts_with("../") {
            return self.followed_by(url);
        }
        // Some servers put the user's name into the addresses that they offer. Each user has a login of their own.
        let address: Self = match Url::parse(url) {
            Ok(mut web) if matches!(web.scheme(), "http" | "https") && url.contains('@') => {
                let _ = (web.set_username(""), web.set_password(None));
                web.as_str().parse()?
            }
            _ => url.parse().map_err(|_| {
                Error::new("its address cannot be used")
                    .hint("in the library's `.gitmodules`, give it an ssh, https or git address, or a relative one")
            })?,
        };
        if address.is_local() {
            return Err(Error::new(format!(
                "its address `{address}` is a path on this machine, which a submodule may not name"
            ))
            .hint("in the library's `.gitmodules`, give it a server's address or a relative one"));
        }
        Ok(address)
    }

    /// Each `../` at the start of `relative` takes one part off this address, as in git.
    fn followed_by(&self, relative: &str) -> Result<Self> {
        if is_path(self) {
            return format!("{}/{relative}", self.trim_end_matches('/')).parse();
        }
        let (server, path) = self.split_at(start_of_path(self));
        let mut parts = Vec::from_iter(path.split('/').filter(|part| !part.is_empty()));
        for part in relative
            .split('/')
            .filter(|part| !matches!(*part, "" | "."))
        {
            if part != ".." {
                parts.push(part);
            } else if parts.pop().is_none() {
                return Err(Error::new(format!(
                    "its address `{}` leads above the top of `{self}`",
                    relative.escape_debug()
                ))
                .hint("correct it in the library's `.gitmodules`"));
            }
        }
        let slash = if path.starts_with('/') { "/" } else { "" };
        format!("{server}{slash}{}", parts.join("/")).parse()
    }
}

impl FromStr for GitAddress {
    type Err = Error;

    /// No error repeats the text, which may hold a secret.
    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let text = text
            .strip_prefix("git+")
            .filter(|bare| bare.contains("://"))
            .unwrap_or(text);
        let unusable = || {
            Error::new("this is not the address of a git repository").hint(
                "write `git@HOST:PATH`; an address that starts with `ssh://`, `https://`, `http://`, `git://` or \
                 `file://`; or a path that starts with `/`, `./` or `../`",
            )
        };
        if text.contains(char::is_control) {
            return Err(unusable());
        }
        if is_path(text) {
            return Ok(Self(text.to_owned()));
        }
        let Some((scheme, _)) = text.split_once("://") else {
            let (_, path) = ssh_host_and_path(text).ok_or_else(unusable)?;
            if path.contains('@') {
                return Err(holds_secret());
            }
            return Ok(Self(text.to_owned()));
        };
        let url = Url::parse(text).map_err(|_| unusable())?;
        if !matches!(scheme, "ssh" | "git" | "http" | "https" | "file") {
            return Err(unusable());
        }
        if secret_part(&url).is_some() {
            return Err(holds_secret());
        }
        // ssh would read a user or host that starts with `-` as an option.
        let decoded = percent_encoding::percent_decode_str(text).decode_utf8_lossy();
        let is_option = decoded.contains("://-") || decoded.contains("@-");
        let leads_up = decoded.split(['/', '\\']).any(|part| part == "..");
        let has_place = scheme == "file" || url.has_host() && !leads_up;
        if is_option || !has_place || text.contains(['?', '#']) {
            return Err(unusable().hint("a tag, branch or commit goes under `rev`, or after `@`"));
        }
        Ok(Self(text.to_owned()))
    }
}

/// Writes all that decides the archive's bytes, since a first download is recorded under this text.
impl fmt::Display for GitSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}", self.repository, self.commit)?;
        if !self.exclude.is_empty() {
            write!(f, " without {}", join(self.exclude.iter()))?;
        }
        Ok(())
    }
}

fn holds_secret() -> Error {
    Error::new("this address has a login or a token, which would end up in the lock")
        .hint(
            "write the address without it, and give it to a credential helper of git, to your netrc file, or to \
             `[tokens]` in `config.toml`",
        )
        .with_kind(Kind::HoldsSecret)
}

/// Tells whether the text is a path by the rules of any system, so that a lock means the same on all.
fn is_path(text: &str) -> bool {
    let has_drive =
        matches!(text.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic());
    let first = text.split(['/', '\\']).next();
    has_drive || !text.is_empty() && matches!(first, Some("" | "." | ".."))
}

/// Returns where the path starts in `SCHEME://HOST/PATH` or `HOST:PATH`.
fn start_of_path(address: &str) -> usize {
    match address.split_once("://") {
        Some((_, rest)) => address.len() - rest.len() + rest.find('/').unwrap_or(rest.len()),
        None => address.find(':').map_or(0, |colon| colon + 1),
    }
}

/// The first `@` inside a part of the path starts the revision.
pub(super) fn split_rev(text: &str) -> (&str, Option<&str>) {
    let start = start_of_path(text);
    let mut signs = text.match_indices('@').map(|(at, _)| at);
    match signs.find(|at| *at > start && !text[..*at].ends_with('/')) {
        Some(at) => (&text[..at], Some(&text[at + 1..])),
        None => (text, None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_address_can_be_an_option_a_command_or_a_secret() {
        for text in [
            "",
            "team/codec",
            "--upload-pack=touch",
            "-oProxyCommand=touch:x",
            "git@-oProxyCommand=touch:x",
            "git@host:-x",
            "ssh://-oProxyCommand=touch/x",
            "ssh://%2DoProxyCommand=touch/x",
            "ssh://git@-oProxyCommand=touch/x",
            "ext::touch x",
            "ext::ssh://host/x",
            "fd::3",
            "helper://host/x",
            "https://h.test/a/..%2f..%2fx",
            "https://h.test/x.git#v1",
            "https://h.test/x\n.git",
            "https://hunter2@h.test/x.git",
            "ssh://me:hunter2@h.test/x.git",
            "me:hunter2@h.test:x.git",
            "ghp_hunter2@h.test:x.git",
            "https://h.test/x.git?key=hunter2",
        ] {
            let error = text.parse::<GitAddress>().unwrap_err();
            assert!(!error.to_string().contains("hunter2"), "{text}");
        }
    }

    #[test]
    fn a_submodule_is_local_only_beside_a_local_repository() {
        for (parent, url, expected) in [
            (
                "https://h.test/a/b.git/",
                "../c.git",
                Some("https://h.test/a/c.git"),
            ),
            (
                "ssh://git@h.test:22/a/b",
                "../../d/c",
                Some("ssh://git@h.test:22/d/c"),
            ),
            ("git@h.test:a/b.git", "./c", Some("git@h.test:a/b.git/c")),
            ("git@h.test:b.git", "../c.git", Some("git@h.test:c.git")),
            ("h.test:/srv/b.git", "../c.git", Some("h.test:/srv/c.git")),
            ("file:///srv/b.git", "../c.git", Some("file:///srv/c.git")),
            ("../b.git", "../c.git", Some("../b.git/../c.git")),
            ("/srv/b.git", "git://h.test/c", Some("git://h.test/c")),
            (
                "/srv/b.git",
                "https://me:pw@h.test/c",
                Some("https://h.test/c"),
            ),
            ("https://h.test/b.git", "../../srv/c.git", None),
            ("git@h.test:b.git", "../../c.git", None),
            ("git@h.test:b.git", "../:c", None),
            ("/srv/b.git", "/srv/c.git", None),
            ("/srv/b.git", "file:///srv/c.git", None),
            ("git://h.test/b", " /srv/c.git", None),
            ("git://h.test/b", "git+file:///srv/c.git", None),
            ("git://h.test/b", "..\\c.git", None),
            ("git://h.test/b", "C:/c.git", None),
            ("git://h.test/b", "c.git", None),
        ] {
            let found = parent.parse::<GitAddress>().unwrap().of_submodule(url);
            assert_eq!(found.ok().as_deref(), expected, "{url}");
        }
    }
}
