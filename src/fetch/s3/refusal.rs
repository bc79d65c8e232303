//! Reads what an S3 server answers, and puts its errors into kitpin's words.

use std::fmt;
use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use reqwest::{Method, StatusCode};

use super::endpoint::is_region;
use super::settings::{EXPORT_KEYS, Settings};
use crate::error::join_with;

/// S3 refuses a signature whose time is further than this from its own.
const MOST_SKEW: Duration = Duration::from_secs(15 * 60);

/// This is any answer but an object's content. It may repeat the request's secrets, so it cannot be printed.
pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: String,
}

/// Says why a bucket did not do as it was asked.
#[derive(Debug)]
pub struct Refusal {
    reason: Reason,
    words: String,
    pub hint: Option<String>,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
enum Reason {
    NoBucket,
    NoObject,
    /// Someone who may not list a bucket is not told whether an object is missing or forbidden.
    MissingOrForbidden,
    NoUpload,
    Transient,
    Other,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Returns the name of the document's outer element, if the body is XML.
    pub fn root(&self) -> Option<String> {
        let document = roxmltree::Document::parse(self.body.trim()).ok()?;
        Some(document.root_element().tag_name().name().to_owned())
    }

    pub fn field(&self, name: &str) -> Option<String> {
        let document = roxmltree::Document::parse(self.body.trim()).ok()?;
        let mut fields = document.root_element().children();
        let field = fields.find(|node| node.tag_name().name() == name)?;
        Some(field.text()?.trim().to_owned())
    }

    /// Returns the bucket's region, if the request has failed for being made to another.
    pub fn other_region(&self, asked: &str) -> Option<String> {
        let in_header = self.header("x-amz-bucket-region").map(str::to_owned);
        let region = in_header.or_else(|| self.field("Region"))?;
        let is_about_region =
            self.status.is_redirection() || self.status == StatusCode::BAD_REQUEST;
        (is_about_region && region != asked && is_region(&region)).then_some(region)
    }

    fn clock_difference(&self) -> Option<Duration> {
        let theirs = httpdate::parse_http_date(self.header("date")?).ok()?;
        let ahead = SystemTime::now().duration_since(theirs);
        Some(ahead.unwrap_or_else(|behind| behind.duration()))
    }
}

impl Refusal {
    pub(super) fn of(reply: &Reply, method: &Method, bucket: &str, settings: &Settings) -> Self {
        const CHECK_ENDPOINT: &str = "check that `AWS_ENDPOINT_URL` names the store's S3 interface, and `AWS_REGION` the bucket's region";
        let (status, sender) = (reply.status, settings.sender());
        let code = reply.field("Code").unwrap_or_default();
        let server = match &settings.endpoint.server {
            Some(url) => url.origin().ascii_serialization(),
            None => "AWS".into(),
        };
        // Not every store has a code of its own for a wrong clock.
        let skew = reply.clock_difference().filter(|skew| *skew > MOST_SKEW);
        let may_be_of_clock =
            settings.keys.is_some() && matches!(&*code, "AccessDenied" | "SignatureDoesNotMatch");
        let find_keys = format!(
            "set `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`, or `AWS_PROFILE`; kitpin asks no metadata service, \
             so for a machine's role set the variables that {EXPORT_KEYS} prints"
        );
        let rights = |needed: &str| match settings.keys {
            Some(_) => format!("those keys need {needed}"),
            None => format!("if the bucket is not public, {find_keys}"),
        };
        let (reason, words, hint) = match &*code {
            "NoSuchKey" => (Reason::NoObject, "no such file".into(), None),
            "NoSuchBucket" => (
                Reason::NoBucket,
                format!("{server} has no bucket `{bucket}`"),
                Some("check the bucket's name and `AWS_ENDPOINT_URL`, or create the bucket; kitpin never does".into()),
            ),
            _ if code == "RequestTimeTooSkewed" || skew.is_some() && may_be_of_clock => (
                Reason::Other,
                match skew {
                    Some(skew) => format!("this machine's clock is {} minutes from the server's", skew.as_secs() / 60),
                    None => "this machine's clock is too far from the server's".into(),
                },
                Some("set the clock; a signature holds the time at which it was made".into()),
            ),
            "InvalidAccessKeyId" => (
                Reason::Other,
                format!("{server} does not know the access key ID of a request {sender}"),
                Some("check the key, and that `AWS_ENDPOINT_URL` names the store that it is for; temporary keys need `AWS_SESSION_TOKEN` too".into()),
            ),
            "SignatureDoesNotMatch" => (
                Reason::Other,
                format!("{server} refuses the signature of a request {sender}"),
                Some("check that the secret access key belongs to that key ID, and that no proxy changes the host or the path".into()),
            ),
            "ExpiredToken" | "TokenRefreshRequired" | "InvalidToken" | "InvalidTokenId" => (
                Reason::Other,
                format!("the session token has expired or is wrong, in a request {sender}"),
                Some(format!("get new keys, as with {EXPORT_KEYS}; with permanent keys, unset `AWS_SESSION_TOKEN`")),
            ),
            "AccessDenied" if status == StatusCode::FORBIDDEN && *method == Method::GET => (
                Reason::MissingOrForbidden,
                format!("it is missing, or access is denied {sender}"),
                Some(rights("`s3:GetObject`, and `s3:ListBucket` to be told that a file is missing")),
            ),
            "AccessDenied" => (
                Reason::Other,
                format!("access is denied {sender}"),
                Some(rights("`s3:GetObject`, and for an upload `s3:PutObject` and `s3:AbortMultipartUpload`")),
            ),
            _ if status.is_redirection() => (
                Reason::Other,
                format!("{server} redirects to another server, to which kitpin sends no credentials"),
                Some(CHECK_ENDPOINT.into()),
            ),
            "" => (
                Reason::Other,
                format!("HTTP {status} from {server}, which does not answer as S3 does"),
                Some(CHECK_ENDPOINT.into()),
            ),
            other => {
                let reason = match other {
                    "NoSuchUpload" => Reason::NoUpload,
                    "BadDigest" | "ConditionalRequestConflict" | "IncompleteBody" | "InternalError" | "OperationAborted"
                    | "RequestTimeout" | "ServiceUnavailable" | "SlowDown" | "XAmzContentSHA256Mismatch" => Reason::Transient,
                    _ => Reason::Other,
                };
                let said = format!("{other} {}", reply.field("Message").unwrap_or_default());
                let hint = match reason {
                    Reason::Transient | Reason::NoUpload => "try again later".into(),
                    _ if settings.keys.is_none() => rights(""),
                    _ => format!("{CHECK_ENDPOINT}, and see what the store's manual says of that code"),
                };
                let words = format!("{server} answers \"{}\" to a request {sender}", without_secrets(&said, settings));
                (reason, words, Some(hint))
            }
        };
        Self {
            reason,
            words,
            hint,
        }
    }

    pub fn means_absent(&self) -> bool {
        matches!(self.reason, Reason::NoObject | Reason::MissingOrForbidden)
    }

    pub fn may_be_forbidden(&self) -> bool {
        self.reason == Reason::MissingOrForbidden
    }

    pub fn is_transient(&self) -> bool {
        self.reason == Reason::Transient
    }

    pub(super) fn is_of_missing_bucket(&self) -> bool {
        self.reason == Reason::NoBucket
    }

    pub(super) fn is_of_unknown_upload(&self) -> bool {
        self.reason == Reason::NoUpload
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.words)
    }
}

/// A server's words may quote the request. A signature, and a token in any encoding, is longer than a word.
fn without_secrets(text: &str, settings: &Settings) -> String {
    const LONGEST_WORD: usize = 40;
    const MOST_WORDS: usize = 60;
    let keys = settings.keys.iter();
    let secrets = keys.flat_map(|keys| [&keys.id, &keys.secret].into_iter().chain(&keys.token));
    let is_safe = |word: &str| {
        word.len() <= LONGEST_WORD && !secrets.clone().any(|secret| word.contains(secret.as_str()))
    };
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    let words = words.filter(|word| !word.is_empty()).take(MOST_WORDS);
    join_with(
        words.map(|word| if is_safe(word) { word } else { "***" }),
        " ",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_answer_about_the_region_changes_it_and_only_to_a_name() {
        for (status, header, in_body, expected) in [
            (301, "eu-west-1", "", Some("eu-west-1")),
            (400, "", "eu-west-1", Some("eu-west-1")),
            (400, "us-east-1", "", None),
            (403, "eu-west-1", "", None),
            (301, "other.test/", "", None),
            (301, "", "", None),
        ] {
            let mut reply = Reply {
                status: StatusCode::from_u16(status).unwrap(),
                headers: HeaderMap::new(),
                body: format!("<Error><Region>{in_body}</Region></Error>"),
            };
            if !header.is_empty() {
                reply
                    .headers
                    .insert("x-amz-bucket-region", header.parse().unwrap());
            }
            assert_eq!(reply.other_region("us-east-1").as_deref(), expected);
        }
    }
}
