//! Says why an address did not deliver, and sums up the failures of all addresses in one error.

use std::time::Duration;

use reqwest::StatusCode;

use super::s3::Refusal;
use super::{Context, debian};
use crate::config::{Address, Config};
use crate::error::{Error, Result};
use crate::model::{Artifact, Digest, DigestFrom, Format, PublicUrl};
use crate::report::size;

pub const IF_PRIVATE_ON_GITHUB: &str = "a private repository needs a token that may read its contents: put it under \
    `[tokens]` in `config.toml` as \"github.com\" = \"TOKEN\", or into netrc";

const REFRESH_MIRROR: &str =
    "check the mirror's address, or refresh it with `kitpin bundle DIR` on a connected machine";

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("no such file")]
    NoFile,
    #[error("not asked, because of `--offline`")]
    Offline,
    /// This arises only for a file without a digest, which no mirror can be trusted for.
    #[error("not asked, because a mirror is set")]
    Mirrored,
    #[error("no NuGet v3 feed or folder is configured for it")]
    NoNugetFeed,
    #[error("HTTP {}{}", .0, .1.map_or(String::new(), |wait| format!("; the server asks to wait {} s", wait.as_secs())))]
    Status(StatusCode, Option<Duration>),
    #[error("{0}")]
    Bucket(Box<Refusal>),
    #[error("cannot connect: {0}")]
    Unreachable(String),
    #[error("the TLS certificate is not trusted: {0}")]
    Certificate(String),
    #[error("the TLS certificate is not trusted: {0}")]
    CaAsServerCertificate(String),
    #[error("stalled: timed out after {} s without a byte", .0.as_secs_f32())]
    Stalled(Duration),
    #[error("the connection broke: {0}")]
    Cut(String),
    #[error("a web page (HTML) came back, not the archive")]
    WebPage,
    #[error("the server redirects to {0}, which does not have or take the file")]
    Redirected(Box<Address>),
    /// This arises only for a first download, since a wrong digest explains every other case.
    #[error("what came back is not a `{0}` archive")]
    NoArchive(Format),
    #[error("it is larger than the limit of {} for this artifact", size(*.0))]
    TooLarge(u64),
    #[error("it has the wrong SHA-256\n  expected {expected}\n  found    {found} ({size} bytes)")]
    WrongDigest {
        expected: Digest,
        found: Digest,
        size: u64,
    },
    #[error("{0}")]
    Other(String),
    /// The trouble is on this machine, so no other source would help.
    #[error(transparent)]
    Local(#[from] Error),
}

impl Failure {
    /// A bucket answers 403 for a file that it lacks.
    pub fn means_absent(&self) -> bool {
        if let Self::Bucket(refusal) = self {
            return refusal.means_absent();
        }
        matches!(
            self,
            Self::NoFile
                | Self::Status(
                    StatusCode::NOT_FOUND | StatusCode::FORBIDDEN | StatusCode::GONE,
                    _
                )
        )
    }

    /// Tells whether a file that counts as absent may be there, and forbidden.
    pub fn may_be_refusal(&self) -> bool {
        match self {
            Self::Bucket(refusal) => refusal.may_be_forbidden(),
            _ => matches!(self, Self::Status(StatusCode::FORBIDDEN, _)),
        }
    }

    /// Repository managers answer 400, 401 or 405 for a path that is not of their layout.
    pub fn may_be_of_the_name(&self) -> bool {
        self.means_absent()
            || matches!(self, Self::Status(status, _) if matches!(status.as_u16(), 400 | 401 | 405))
    }

    /// Tells whether the same request may succeed a moment later.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Status(status, _) => {
                status.is_server_error() || matches!(status.as_u16(), 408 | 429)
            }
            Self::Bucket(refusal) => refusal.is_transient(),
            _ => matches!(self, Self::Cut(_) | Self::Stalled(_) | Self::Unreachable(_)),
        }
    }

    /// Returns the next step for the user, where that does not depend on what was asked for.
    pub(super) fn hint(&self, context: &Context) -> Option<String> {
        let config = Config::path(context.store.root()).display().to_string();
        Some(match self {
            Self::Offline => "drop `--offline`, or name a folder that has the file with `--mirror`".into(),
            Self::Bucket(refusal) => return refusal.hint.clone(),
            Self::NoNugetFeed => format!("add your NuGet feed to `{config}`:\n  [registries]\n  nuget = \"https://FEED/v3/index.json\""),
            Self::CaAsServerCertificate(_) => {
                "the server's certificate is self-signed and marked as a CA, as from a plain `openssl req -x509`; make \
                 it again with `-addext basicConstraints=critical,CA:FALSE -addext subjectAltName=DNS:HOST`, and name \
                 it in `SSL_CERT_FILE`"
                    .into()
            }
            Self::Certificate(_) => format!(
                "if a proxy or mirror has its own CA, add that CA to the system's store, or name its file in `SSL_CERT_FILE` or under `ca-files` in `{config}`"
            ),
            Self::Status(StatusCode::UNAUTHORIZED, _) => format!("add credentials for that host to your netrc file, or to `[tokens]` in `{config}`"),
            Self::Status(StatusCode::PROXY_AUTHENTICATION_REQUIRED, _) => "check the user name and password in `HTTPS_PROXY` and `HTTP_PROXY`".into(),
            Self::Redirected(_) => format!("if that is a login page, add credentials for the server to your netrc file, or to `[tokens]` in `{config}`"),
            Self::WebPage | Self::NoArchive(_) => "use the address that serves the files themselves, and log in to the network or proxy if it asks".into(),
            Self::Stalled(_) | Self::Cut(_) | Self::Unreachable(_) => {
                "check the network and `HTTPS_PROXY`, then run the command again; the download resumes \
                 (`KITPIN_HTTP_TIMEOUT` sets the timeout in seconds)".into()
            }
            Self::Status(..) if self.is_transient() => "the server is in trouble; try again later".into(),
            _ => return None,
        })
    }
}

#[derive(Default)]
pub struct FailedAttempts(Vec<(String, Failure)>);

impl FailedAttempts {
    /// Fails if going on makes no sense.
    pub fn add(&mut self, place: String, failure: Failure) -> Result<()> {
        match failure {
            Failure::Local(error) => return Err(error),
            other => self.0.push((place, other)),
        }
        Ok(())
    }

    pub(super) fn into_error(self, artifact: &Artifact, context: &Context) -> Error {
        let mut error = Error::new(format!("cannot get `{}`", artifact.file_name()));
        let mirror = context.config.mirror.is_some();
        let all_absent = self.0.iter().all(|(_, failure)| failure.means_absent());
        for (place, failure) in &self.0 {
            error = error.cause(format!("{place}: {failure}"));
            let hint = match failure.hint(context) {
                _ if matches!(failure, Failure::Mirrored | Failure::Offline) && artifact.known_digest().is_none() => {
                    "without a digest, kitpin cannot tell whether a mirror's file of that name is the right one; give \
                     the library its `sha256`, or run `kitpin lock` without `--offline` and without a mirror"
                        .into()
                }
                Some(hint) => hint,
                None if failure.means_absent() && !all_absent => continue,
                None if artifact.digest_from.is_some() && matches!(failure, Failure::WrongDigest { .. }) => {
                    changed_upstream(artifact)
                }
                None if mirror => REFRESH_MIRROR.into(),
                None if artifact.digest_from.is_some() => changed_upstream(artifact),
                None => "check the manifest's source and digest, or name a mirror that has the file with `--mirror`".into(),
            };
            error = error.hint(hint);
        }
        if all_absent && mirror {
            error = error.hint(REFRESH_MIRROR);
        }
        if all_absent
            && !mirror
            && artifact.digest_from.is_some()
            && artifact.url.iter().any(PublicUrl::is_github_archive)
        {
            error = error.hint(IF_PRIVATE_ON_GITHUB);
        }
        let is_dropped = self.0.iter().any(|(_, failure)| failure.means_absent());
        if is_dropped && !mirror && artifact.debian.is_some() {
            for hint in dropped_by_debian(context) {
                error = error.hint(hint);
            }
        }
        error
    }
}

fn dropped_by_debian(context: &Context) -> [String; 3] {
    let config = Config::path(context.store.root());
    [
        "Debian drops a file when a newer upload replaces it. On a machine that has installed this kit, run \
         `kitpin bundle ../mirror`; then here, `kitpin install --mirror ../mirror`"
            .into(),
        format!(
            "kitpin looks in Debian's snapshot of {} by itself, if the archive says where that is. For another \
             snapshot, set `debian` under `[registries]` in `{}` to its address",
            debian::DAY_OF_CATALOG,
            config.display()
        ),
        "or take another release of the package (`kitpin list`)".into(),
    ]
}

fn changed_upstream(artifact: &Artifact) -> String {
    match artifact.first_download() {
        Some(_) if artifact.known_digest().is_none() => "check the address".into(),
        Some(_) => "the vendor has replaced or removed the file since its first download, as when a tag has moved or \
             GitHub has packed a commit anew; take the old one from a mirror (`kitpin bundle DIR`). If you trust the new one: for a library, run \
             `kitpin lock --update NAME`; otherwise remove the package and add it again"
            .into(),
        None if artifact.digest_from == Some(DigestFrom::Project) => {
            "check the library's address and `sha256`; if both were right once, the file has been replaced or its \
             tag has moved"
                .into()
        }
        None => "the repository has changed since its digests were read; run the command again, or for a release \
                 that is locked already, `kitpin lock --update`"
            .into(),
    }
}
