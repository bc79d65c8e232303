//! Sends one request, and handles proxies, TLS, redirects and credentials.

use std::collections::BTreeMap;
use std::error::Error as StdError;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use reqwest::blocking::{Client, RequestBuilder, Response};
use reqwest::{Certificate, Method, StatusCode, header};
use rustls::CertificateError;
use url::Url;

use super::Failure;
use crate::config::{Address, Config, Secret};
use crate::error::{Error, Result, join_with};
use crate::{host, parallel};

const MOST_REDIRECTS: usize = 10;
/// An upload may be as slow as this many bytes a second.
const SLOWEST_UPLOAD: u64 = 50 << 10;

/// Holds what a server says about a file without sending it.
#[derive(Clone, Debug)]
pub struct FileInfo {
    pub size: Option<u64>,
    /// This is the file's strong `ETag`, or else its date. Either changes when the file does.
    pub version: Option<String>,
}

impl FileInfo {
    pub(super) fn of_file(path: &Path) -> Self {
        Self {
            size: path.metadata().ok().map(|found| found.len()),
            version: None,
        }
    }

    pub(super) fn in_response(response: &Response) -> Self {
        let tag = header_text(response, header::ETAG).filter(|tag| !tag.starts_with("W/"));
        let version = tag.or(header_text(response, header::LAST_MODIFIED));
        Self {
            size: header_text(response, header::CONTENT_LENGTH).and_then(|text| text.parse().ok()),
            version: version.map(str::to_owned),
        }
    }
}

pub struct Http {
    /// This is how long to wait for the next byte.
    pub timeout: Duration,
    ca_files: Vec<PathBuf>,
    tokens: BTreeMap<String, Secret>,
    netrc: OnceLock<Result<netrc::Netrc>>,
    /// There is one client without and one with the system's CAs, which take time to load and which a small container
    /// may lack.
    clients: [OnceLock<Result<Client>>; 2],
}

impl Http {
    pub fn new(config: &Config) -> Result<Self> {
        let seconds = host::var("KITPIN_HTTP_TIMEOUT").unwrap_or_else(|| "30".into());
        let timeout = seconds
            .trim()
            .parse()
            .ok()
            .filter(|seconds| (0.01..1e6).contains(seconds))
            .map(Duration::from_secs_f64);
        let timeout = timeout.ok_or_else(|| {
            Error::new(format!(
                "`KITPIN_HTTP_TIMEOUT` is `{seconds}`, which is not a valid timeout"
            ))
            .hint("give a number of seconds, such as 30")
        })?;
        // On Linux the system's loader reads this variable itself.
        let from_environment = host::var("SSL_CERT_FILE")
            .filter(|_| !cfg!(target_os = "linux"))
            .map(PathBuf::from);
        Ok(Self {
            timeout,
            ca_files: config
                .ca_files
                .iter()
                .cloned()
                .chain(from_environment)
                .collect(),
            tokens: config.tokens.clone(),
            netrc: OnceLock::new(),
            clients: Default::default(),
        })
    }

    /// Returns a client like this one that sends nothing from netrc or `[tokens]`.
    pub fn without_credentials(&self) -> Self {
        Self {
            timeout: self.timeout,
            ca_files: self.ca_files.clone(),
            tokens: BTreeMap::new(),
            netrc: OnceLock::from(Ok(netrc::Netrc::default())),
            clients: self.clients.clone(),
        }
    }

    pub fn has_credentials_for(&self, address: &Address) -> Result<bool> {
        let url = address.reveal();
        let request = self.authorise(self.client(url)?.get(url.clone()), url, url)?;
        let request = request.build();
        Ok(request.is_ok_and(|request| request.headers().contains_key(header::AUTHORIZATION)))
    }

    /// Returns the token that `[tokens]` has for this very server.
    pub fn token_for(&self, url: &Url) -> Option<&Secret> {
        let host = url.host_str()?;
        let with_port = format!("{host}:{}", url.port_or_known_default()?);
        self.tokens.get(&with_port).or(self.tokens.get(host))
    }

    pub fn get(&self, address: &Address, range: Option<&str>) -> Result<Response, Failure> {
        self.ask(&Method::GET, address, &|request| {
            Ok(match range {
                Some(range) => request.header(header::RANGE, range),
                None => request,
            })
        })
    }

    pub fn put(&self, address: &Address, content: &Path) -> Result<(), Failure> {
        self.ask(&Method::PUT, address, &|request| {
            let file = fs_err::File::open(content)?.into_file();
            // For a request's body the limit is on the whole, not on each byte.
            let to_send = Duration::from_secs(file.metadata()?.len() / SLOWEST_UPLOAD);
            Ok(request.timeout(self.timeout + to_send).body(file))
        })?;
        Ok(())
    }

    /// An address that is signed for GET refuses HEAD, and is then asked with GET.
    pub fn describe(&self, address: &Address) -> Result<FileInfo, Failure> {
        let response = match self.ask(&Method::HEAD, address, &Ok) {
            Err(Failure::Status(status, _)) if status != StatusCode::NOT_FOUND => {
                self.get(address, None)?
            }
            outcome => outcome?,
        };
        Ok(FileInfo::in_response(&response))
    }

    /// Starts a request that has no credentials yet.
    pub fn plain_request(&self, method: &Method, url: &Url) -> Result<RequestBuilder> {
        let request = self.client(url)?.request(method.clone(), url.clone());
        Ok(request.header(header::ACCEPT_ENCODING, "identity"))
    }

    /// Returns the response whatever its status, and follows no redirect.
    pub fn send_once(&self, request: RequestBuilder) -> Result<Response, Failure> {
        request.send().map_err(|error| self.classify(error))
    }

    /// Follows redirects itself, so that each hop gets only its own credentials.
    fn ask(
        &self,
        method: &Method,
        address: &Address,
        complete: &dyn Fn(RequestBuilder) -> Result<RequestBuilder>,
    ) -> Result<Response, Failure> {
        let mut url = address.reveal().clone();
        let redirected = |url: Url| Failure::Redirected(Box::new(address.redirected_to(url)));
        for hop in 0..=MOST_REDIRECTS {
            let mut bare = url.clone();
            let _ = (bare.set_username(""), bare.set_password(None));
            let request = complete(self.plain_request(method, &bare)?)?;
            let response = self.send_once(self.authorise(request, address.reveal(), &url)?)?;
            let status = response.status();
            // Any other redirect of an upload leads to a page, such as a login, and not to its new place.
            let is_followed = *method != Method::PUT || matches!(status.as_u16(), 307 | 308);
            match header_text(&response, header::LOCATION) {
                Some(location) if status.is_redirection() => {
                    let next = url
                        .join(location)
                        .ok()
                        .filter(|next| matches!(next.scheme(), "http" | "https"));
                    url = next.ok_or_else(|| {
                        Failure::Other("it redirects to no usable address".into())
                    })?;
                    if !is_followed {
                        return Err(redirected(url));
                    }
                }
                _ if status.is_success() => return Ok(response),
                _ if *method == Method::PUT
                    && hop > 0
                    && status != StatusCode::PAYLOAD_TOO_LARGE =>
                {
                    return Err(redirected(url));
                }
                _ => return Err(Failure::Status(status, retry_after(&response))),
            }
        }
        Err(Failure::Other(format!(
            "more than {MOST_REDIRECTS} redirects, the last to {}",
            address.redirected_to(url)
        )))
    }

    fn authorise(&self, request: RequestBuilder, first: &Url, hop: &Url) -> Result<RequestBuilder> {
        let (host, same_host) = (
            hop.host_str().unwrap_or_default(),
            hop.host() == first.host(),
        );
        let upgraded = same_host
            && first.scheme() == "http"
            && hop.scheme() == "https"
            && hop.port().is_none();
        let same_server = hop.origin() == first.origin() || upgraded;
        if same_server && (!first.username().is_empty() || first.password().is_some()) {
            let decoded = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy();
            return Ok(request.basic_auth(decoded(first.username()), first.password().map(decoded)));
        }
        if first.scheme() == "https" && hop.scheme() != "https" {
            return Ok(request);
        }
        if let Some(token) = self.tokens.get(&format!(
            "{host}:{}",
            hop.port_or_known_default().unwrap_or(0)
        )) {
            return Ok(request.bearer_auth(token.reveal()));
        }
        // A redirect to another port of the same host reaches another server.
        if same_host && !same_server {
            return Ok(request);
        }
        for host in [host].into_iter().chain(website_of_api(hop)) {
            if let Some(token) = self.tokens.get(host) {
                return Ok(request.bearer_auth(token.reveal()));
            }
            // Only an entry for this very host counts, because `default` would go to any address that a cloned project names.
            let netrc = self.netrc.get_or_init(read_netrc);
            let mut entries = netrc.as_ref().map_err(Clone::clone)?.hosts.iter();
            if let Some((_, login)) =
                entries.find(|(name, _)| *name != "default" && name.eq_ignore_ascii_case(host))
            {
                return Ok(request.basic_auth(&login.login, Some(&login.password)));
            }
        }
        Ok(request)
    }

    fn client(&self, url: &Url) -> Result<&Client> {
        let tls_proxy =
            |name: &str| host::var(name).is_some_and(|proxy| proxy.starts_with("https:"));
        let tls = url.scheme() == "https"
            || ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"]
                .into_iter()
                .any(tls_proxy);
        self.clients[usize::from(tls)]
            .get_or_init(|| self.build_client(tls))
            .as_ref()
            .map_err(Clone::clone)
    }

    fn build_client(&self, tls: bool) -> Result<Client> {
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but builds with only a C compiler"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let builder = || {
            let builder = Client::builder()
                .user_agent(concat!("kitpin/", env!("CARGO_PKG_VERSION")))
                .timeout(self.timeout);
            // The digest is of the bytes as sent, whatever `Content-Encoding` claims.
            builder
                .redirect(reqwest::redirect::Policy::none())
                .no_gzip()
                .no_brotli()
                .no_zstd()
                .no_deflate()
        };
        let built = if tls {
            let extra = self.extra_certificates()?;
            let merged = builder().tls_certs_merge(extra.clone()).build();
            merged.or_else(|error| {
                if extra.is_empty() {
                    Err(error)
                } else {
                    builder().tls_certs_only(extra).build()
                }
            })
        } else {
            builder().tls_certs_only([]).build()
        };
        built.map_err(|error| {
            if cause_of_type::<io::Error>(&error).is_some_and(|own| own.kind() == io::ErrorKind::WouldBlock) {
                return parallel::no_thread();
            }
            Error::new("cannot set up HTTPS")
                .cause(root_cause(&error))
                .hint("install the system's CA certificates, or name a file of them in `SSL_CERT_FILE`")
        })
    }

    fn extra_certificates(&self) -> Result<Vec<Certificate>> {
        let mut all = Vec::new();
        for path in &self.ca_files {
            let hint = "`ca-files` in `config.toml` names files of certificates in PEM form";
            let found = Certificate::from_pem_bundle(
                &fs_err::read(path).map_err(|error| Error::from(error).hint(hint))?,
            );
            let found = found.ok().filter(|found| !found.is_empty());
            all.extend(found.ok_or_else(|| {
                Error::new(format!("`{}` holds no certificate", path.display())).hint(hint)
            })?);
        }
        Ok(all)
    }

    fn classify(&self, error: reqwest::Error) -> Failure {
        let error = error.without_url();
        let why = root_cause(&error);
        match cause_of_type(&error) {
            _ if error.is_timeout() => Failure::Stalled(self.timeout),
            Some(rustls::Error::InvalidCertificate(CertificateError::Other(other)))
                if other.0.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity) =>
            {
                Failure::CaAsServerCertificate(why)
            }
            Some(rustls::Error::InvalidCertificate(_)) => Failure::Certificate(why),
            // hyper-util keeps the type of this error private, so its text is the only sign that the proxy sent 407.
            _ if why.ends_with("proxy authorization required") => {
                Failure::Status(StatusCode::PROXY_AUTHENTICATION_REQUIRED, None)
            }
            _ if error.is_connect() => Failure::Unreachable(why),
            _ if error.is_builder() => Failure::Other(why),
            _ => Failure::Cut(why),
        }
    }

    /// Says what an error while reading a body means.
    pub fn classify_read(&self, error: io::Error) -> Failure {
        error.downcast::<reqwest::Error>().map_or_else(
            |other| Failure::Cut(other.to_string()),
            |inner| self.classify(inner),
        )
    }
}

/// People keep their token under `github.com`, so that one also serves for an archive from GitHub's API. The API's other
/// paths answer anyone, and would refuse a token that has expired.
fn website_of_api(url: &Url) -> Option<&'static str> {
    // A renamed repository redirects to `/repositories/NUMBER/tarball/REV`.
    let is_archive = url.path_segments()?.any(|part| part == "tarball");
    (url.as_str().starts_with("https://api.github.com/") && is_archive).then_some("github.com")
}

/// Lists an error and its causes. An `io::Error` does not report the error that it wraps as its `source`.
fn causes<'a>(
    error: &'a (dyn StdError + 'static),
) -> impl Iterator<Item = &'a (dyn StdError + 'static)> {
    std::iter::successors(Some(error), |&error| {
        match error.downcast_ref::<io::Error>() {
            Some(wrapper) => Some(wrapper.get_ref()? as &dyn StdError),
            None => error.source(),
        }
    })
}

fn cause_of_type<T: StdError + 'static>(error: &reqwest::Error) -> Option<&T> {
    causes(error).find_map(|cause| cause.downcast_ref())
}

fn root_cause(error: &reqwest::Error) -> String {
    causes(error).last().unwrap_or(error).to_string()
}

/// The parser's own message may quote a password, so it is left out.
fn read_netrc() -> Result<netrc::Netrc> {
    let Some(path) = netrc::Netrc::get_file() else {
        return Ok(netrc::Netrc::default());
    };
    let text = crate::toml_file::read_text(&path)?.unwrap_or_default();
    // The parser knows a comment only by a space after its `#`.
    let lines = text.lines().map(|line| {
        if line.trim_start().starts_with('#') {
            ""
        } else {
            line
        }
    });
    join_with(lines, "\n")
        .parse::<netrc::Netrc>()
        .map_err(|error| {
            let words = error.to_string();
            let line = words
                .rsplit_once("(line ")
                .map(|(_, number)| format!(" (line {number}"));
            Error::new(format!(
                "`{}` is not a valid netrc file{}",
                path.display(),
                line.unwrap_or_default()
            ))
            .hint("each entry reads `machine HOST login NAME password SECRET`")
        })
}

pub fn header_text(response: &Response, name: header::HeaderName) -> Option<&str> {
    response.headers().get(name)?.to_str().ok()
}

/// `Retry-After` holds seconds or a date.
pub fn retry_after(response: &Response) -> Option<Duration> {
    let text = header_text(response, header::RETRY_AFTER)?.trim();
    let until_date = || {
        httpdate::parse_http_date(text)
            .ok()?
            .duration_since(SystemTime::now())
            .ok()
    };
    text.parse::<u32>()
        .ok()
        .map(|seconds| Duration::from_secs(seconds.into()))
        .or_else(until_date)
}
