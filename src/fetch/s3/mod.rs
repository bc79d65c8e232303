//! Speaks S3 for an `s3://` address, through the same HTTP client as every other request.
//!
//! A signature travels in headers, so no address holds a secret. It goes only to the endpoint that the user's settings
//! name: a server can correct the region, but cannot name another host for it.

mod endpoint;
mod payload;
mod profile;
mod refusal;
mod settings;
mod upload;

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::{Mutex, OnceLock};
use std::time::SystemTime;

use aws_sigv4::http_request::{
    PayloadChecksumKind, PercentEncodingMode, SignableBody, SignableRequest, SigningSettings,
    UriPathNormalizationMode, sign,
};
use reqwest::blocking::Response;
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, StatusCode};
use url::Url;

pub use refusal::Refusal;
pub use upload::upload;

use self::payload::Payload;
use self::refusal::Reply;
use self::settings::{Keys, Settings};
use super::Failure;
use super::http::{FileInfo, Http, header_text, retry_after};
use crate::config::{Address, Location};
use crate::error::{Error, Result};
use crate::host;
use crate::report::locked;

/// Apart from an object, no answer that kitpin asks for comes near this size.
const LARGEST_ANSWER: u64 = 1 << 20;

pub struct S3 {
    /// This client sends nothing from netrc or `[tokens]`.
    http: Http,
    /// They are read at the first request, so a command that asks no bucket does not depend on AWS's files.
    settings: OnceLock<Result<Settings>>,
    /// These are the regions that the server has named for buckets, in place of the configured one.
    regions: Mutex<BTreeMap<String, String>>,
}

struct Request {
    method: Method,
    address: Address,
    query: Vec<(&'static str, String)>,
    range: Option<String>,
    payload: Payload,
}

/// Says where the requests for a bucket go and whose they are, without making one. It returns `None` for any other place.
pub fn describe_bucket(place: &Location) -> Result<Option<String>> {
    let Some(address) = place.in_bucket() else {
        return Ok(None);
    };
    let settings = Settings::read(&host::var)?;
    let url = settings.endpoint.url(address, &settings.region)?;
    Ok(Some(format!(
        "at {} in the region {}, {}",
        server_of(&url),
        settings.region,
        settings.sender()
    )))
}

impl Request {
    fn new(method: Method, address: &Address) -> Self {
        Self {
            method,
            address: address.clone(),
            query: Vec::new(),
            range: None,
            payload: Payload::None,
        }
    }
}

impl S3 {
    pub fn new(http: &Http) -> Self {
        Self {
            http: http.without_credentials(),
            settings: OnceLock::new(),
            regions: Mutex::default(),
        }
    }

    pub fn get_object(&self, address: &Address, range: Option<&str>) -> Result<Response, Failure> {
        self.exchange(&Request {
            range: range.map(str::to_owned),
            ..Request::new(Method::GET, address)
        })
    }

    pub fn head_object(&self, address: &Address) -> Result<FileInfo, Failure> {
        let response = self.exchange(&Request::new(Method::HEAD, address))?;
        Ok(FileInfo::in_response(&response))
    }

    fn settings(&self) -> Result<&Settings> {
        let settings = self.settings.get_or_init(|| Settings::read(&host::var));
        settings.as_ref().map_err(Clone::clone)
    }

    /// Sends a request, and sends it once more if the answer names another region as the bucket's.
    fn exchange(&self, request: &Request) -> Result<Response, Failure> {
        let (settings, (bucket, _)) = (self.settings()?, request.address.bucket_and_key());
        let known = locked(&self.regions).get(&bucket).cloned();
        let mut region = known.unwrap_or_else(|| settings.region.clone());
        let mut may_change_region = true;
        loop {
            let response = self.send_to_region(request, &region)?;
            if response.status().is_success() {
                return Ok(response);
            }
            let (wait, target) = (retry_after(&response), redirect_target(&response));
            let reply = self.reply_of(response)?;
            if let Some(named) = reply.other_region(&region).filter(|_| may_change_region) {
                locked(&self.regions).insert(bucket.clone(), named.clone());
                (region, may_change_region) = (named, false);
                continue;
            }
            return match (target, reply.status.as_u16()) {
                // Some stores hand a download to another server. That one gets no credentials of any kind.
                (Some(url), _) if request.method == Method::GET => {
                    let address = request.address.redirected_to(url);
                    self.http.get(&address, request.range.as_deref())
                }
                // These mean the same from any server, and the code that retries and resumes knows them.
                (_, 407 | 408 | 413 | 416 | 429 | 500 | 502..) => {
                    Err(Failure::Status(reply.status, wait))
                }
                _ => Err(self.refused(&reply, request)),
            };
        }
    }

    fn send_to_region(&self, request: &Request, region: &str) -> Result<Response, Failure> {
        let settings = self.settings()?;
        let mut url = settings.endpoint.url(&request.address, region)?;
        endpoint::set_query(&mut url, &request.query);
        let mut builder = self.http.plain_request(&request.method, &url)?;
        if let Some(keys) = &settings.keys {
            builder = builder.headers(signature(keys, region, request, &url, SystemTime::now())?);
        }
        if let Some(range) = &request.range {
            builder = builder.header(header::RANGE, range);
        }
        let builder = request.payload.attach_to(builder)?;
        self.http
            .send_once(builder)
            .map_err(|failure| match failure {
                // The `s3://` address does not show which server was meant.
                Failure::Unreachable(why) => {
                    Failure::Unreachable(format!("{why}, at {}", server_of(&url)))
                }
                other => other,
            })
    }

    fn reply_of(&self, response: Response) -> Result<Reply, Failure> {
        let (status, headers) = (response.status(), response.headers().clone());
        let mut body = Vec::new();
        let read = response.take(LARGEST_ANSWER).read_to_end(&mut body);
        read.map_err(|error| self.http.classify_read(error))?;
        Ok(Reply {
            status,
            headers,
            body: String::from_utf8_lossy(&body).into_owned(),
        })
    }

    fn refused(&self, reply: &Reply, request: &Request) -> Failure {
        match self.settings() {
            Ok(settings) => {
                let (bucket, _) = request.address.bucket_and_key();
                let refusal = Refusal::of(reply, &request.method, &bucket, settings);
                Failure::Bucket(Box::new(refusal))
            }
            Err(error) => error.into(),
        }
    }
}

fn server_of(url: &Url) -> String {
    url.origin().ascii_serialization()
}

fn redirect_target(response: &Response) -> Option<Url> {
    let location = header_text(response, header::LOCATION)?;
    let url = response.url().join(location).ok()?;
    let status = response.status();
    let is_redirect = status.is_redirection() && status != StatusCode::NOT_MODIFIED;
    (is_redirect && matches!(url.scheme(), "http" | "https")).then_some(url)
}

/// Returns the headers of AWS's Signature Version 4. They cover the payload's digest, so the server refuses a damaged one.
fn signature(
    keys: &Keys,
    region: &str,
    request: &Request,
    url: &Url,
    time: SystemTime,
) -> Result<HeaderMap> {
    // The libraries' own errors may quote a header's value.
    let failed = || Error::new("cannot sign a request for the bucket").hint("report this as a bug");
    let mut rules = SigningSettings::default();
    rules.percent_encoding_mode = PercentEncodingMode::Single;
    rules.uri_path_normalization_mode = UriPathNormalizationMode::Disabled;
    rules.payload_checksum_kind = PayloadChecksumKind::XAmzSha256;
    let (id, secret, token) = (&keys.id, &keys.secret, keys.token.clone());
    let identity = aws_credential_types::Credentials::new(id, secret, token, None, "kitpin").into();
    let parameters = aws_sigv4::sign::v4::SigningParams::builder()
        .identity(&identity)
        .region(region)
        .name("s3")
        .time(time)
        .settings(rules)
        .build()
        .map_err(|_| failed())?;
    let body = SignableBody::Precomputed(request.payload.digest().to_string());
    let signed = SignableRequest::new(request.method.as_str(), url.as_str(), [].into_iter(), body)
        .and_then(|signable| sign(signable, &parameters.into()))
        .map_err(|_| failed())?;
    let mut headers = HeaderMap::new();
    for (name, value) in signed.output().headers() {
        let name = HeaderName::try_from(name).map_err(|_| failed())?;
        let mut value = HeaderValue::try_from(value).map_err(|_| failed())?;
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    Ok(headers)
}
