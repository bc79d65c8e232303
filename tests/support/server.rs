//! An HTTP server on loopback that misbehaves as a test tells it to. It can also speak TLS, and act as a proxy.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub path: String,
    headers: BTreeMap<String, String>,
    /// This is kept only for POST.
    pub body: Vec<u8>,
    /// How many came before it.
    pub number: usize,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }
}

#[derive(Default)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
    /// Send only this much of the body, then wait, then close.
    pub stop_after: Option<(usize, Duration)>,
    /// Wait this long after each 16 KiB.
    pub pace: Duration,
    /// Relay the connection to this port on loopback.
    pub tunnel: Option<u16>,
}

impl Response {
    pub fn status(status: u16) -> Self {
        Self {
            status,
            ..Self::default()
        }
    }

    pub fn whole(bytes: &[u8]) -> Self {
        Self {
            body: bytes.into(),
            ..Self::status(200)
        }
    }

    /// The file, or the part that `Range` asks for.
    pub fn file(request: &Request, bytes: &[u8]) -> Self {
        let Some((start, end)) = request
            .header("range")
            .and_then(|range| range.strip_prefix("bytes=")?.split_once('-'))
        else {
            return Self::whole(bytes);
        };
        let (start, end): (usize, usize) = (
            start.parse().unwrap(),
            end.parse()
                .map_or(bytes.len(), |last: usize| bytes.len().min(last + 1)),
        );
        if start >= bytes.len() {
            return Self::status(416);
        }
        Self {
            body: bytes[start..end].into(),
            ..Self::status(206)
        }
        .header(
            "Content-Range",
            format!("bytes {start}-{}/{}", end - 1, bytes.len()),
        )
    }

    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub fn cut(self, after: usize) -> Self {
        Self {
            stop_after: Some((after, Duration::ZERO)),
            ..self
        }
    }

    pub fn stall(self, after: usize) -> Self {
        Self {
            stop_after: Some((after, Duration::from_secs(20))),
            ..self
        }
    }
}

#[derive(Default)]
struct Log {
    requests: Mutex<Vec<Request>>,
    sent: AtomicUsize,
}

pub struct Server {
    pub port: u16,
    pub url: String,
    log: Arc<Log>,
}

type Handler = dyn Fn(&Request) -> Response + Send + Sync;

impl Server {
    pub fn new(handler: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        Self::start(None, Arc::new(handler))
    }

    /// Returns the PEM of the CA that signed its certificate, too.
    pub fn with_tls(
        handler: impl Fn(&Request) -> Response + Send + Sync + 'static,
    ) -> (Self, String) {
        let mut authority = rcgen::CertificateParams::new([]).unwrap();
        authority.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
        authority
            .distinguished_name
            .push(rcgen::DnType::CommonName, "Test CA");
        let authority =
            rcgen::CertifiedIssuer::self_signed(authority, rcgen::KeyPair::generate().unwrap())
                .unwrap();
        let key = rcgen::KeyPair::generate().unwrap();
        let certificate = rcgen::CertificateParams::new(["127.0.0.1".to_owned()])
            .unwrap()
            .signed_by(&key, &authority)
            .unwrap();
        let server = Self::with_certificate(&certificate, &key, handler);
        (server, authority.pem())
    }

    pub fn with_certificate(
        certificate: &rcgen::Certificate,
        key: &rcgen::KeyPair,
        handler: impl Fn(&Request) -> Response + Send + Sync + 'static,
    ) -> Self {
        #[allow(deprecated)]
        let builder = rustls::ServerConfig::builder_with_provider(
            rustls::crypto::ring::default_provider().into(),
        );
        let key = rustls::pki_types::PrivatePkcs8KeyDer::from(key.serialize_der()).into();
        let config = builder
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![certificate.der().clone()], key)
            .unwrap();
        Self::start(Some(Arc::new(config)), Arc::new(handler))
    }

    /// A proxy that wants `user:hunter2` and relays only to loopback.
    pub fn proxy() -> Self {
        Self::new(|request| {
            let port = request
                .path
                .split_once("127.0.0.1:")
                .and_then(|(_, rest)| rest.split('/').next()?.parse().ok());
            match (request.header("proxy-authorization"), port) {
                (Some("Basic dXNlcjpodW50ZXIy"), Some(port)) => Response {
                    tunnel: Some(port),
                    ..Response::status(200)
                },
                _ => Response::status(407).header("Proxy-Authenticate", "Basic realm=\"test\""),
            }
        })
    }

    fn start(tls: Option<Arc<rustls::ServerConfig>>, handler: Arc<Handler>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, log) = (listener.local_addr().unwrap().port(), Arc::<Log>::default());
        let server = Self {
            port,
            url: format!(
                "http{}://127.0.0.1:{port}",
                if tls.is_some() { "s" } else { "" }
            ),
            log: log.clone(),
        };
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let (tls, handler, log) = (tls.clone(), handler.clone(), log.clone());
                thread::spawn(move || match tls {
                    Some(config) => serve(
                        &mut rustls::StreamOwned::new(
                            rustls::ServerConnection::new(config).unwrap(),
                            &socket,
                        ),
                        &socket,
                        &*handler,
                        &log,
                    ),
                    None => serve(&mut &socket, &socket, &*handler, &log),
                });
            }
        });
        server
    }

    pub fn requests(&self) -> Vec<Request> {
        self.log.requests.lock().unwrap().clone()
    }

    /// Bytes of all bodies so far.
    pub fn sent(&self) -> usize {
        self.log.sent.load(Ordering::SeqCst)
    }
}

fn serve(
    stream: &mut (impl Read + Write),
    socket: &TcpStream,
    handler: &Handler,
    log: &Log,
) -> io::Result<()> {
    let mut reader = BufReader::new(&mut *stream);
    let lines: Vec<String> = (&mut reader)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let [method, path, _] = lines
        .first()
        .map_or("", String::as_str)
        .split(' ')
        .collect::<Vec<_>>()[..]
    else {
        return Ok(());
    };
    let headers = lines
        .iter()
        .filter_map(|line| line.split_once(": "))
        .map(|(name, value)| (name.to_lowercase(), value.to_owned()))
        .collect();
    let mut requests = log.requests.lock().unwrap();
    let mut request = Request {
        method: method.into(),
        path: path.into(),
        headers,
        body: Vec::new(),
        number: requests.len(),
    };
    requests.push(request.clone());
    drop(requests);
    // Closing the connection with a body unread would reset it.
    let length = request
        .header("content-length")
        .map_or(0, |length| length.parse().unwrap());
    if method == "POST" {
        reader.take(length).read_to_end(&mut request.body)?;
    } else {
        io::copy(&mut reader.take(length), &mut io::sink())?;
    }

    let response = handler(&request);
    if let Some(port) = response.tunnel {
        let far = TcpStream::connect(("127.0.0.1", port))?;
        match method {
            "CONNECT" => stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?,
            _ => write!(&far, "{}\r\n\r\n", lines.join("\r\n"))?,
        }
        let (mut near, mut far_copy) = (socket.try_clone()?, far.try_clone()?);
        thread::spawn(move || io::copy(&mut near, &mut far_copy));
        io::copy(&mut &far, stream)?;
        return socket.shutdown(std::net::Shutdown::Both);
    }
    let headers: String = response
        .headers
        .iter()
        .map(|(name, value)| format!("{name}: {value}\r\n"))
        .collect();
    let head = format!(
        "HTTP/1.1 {} X\r\nConnection: close\r\nContent-Length: {}\r\n{headers}\r\n",
        response.status,
        response.body.len()
    );
    stream.write_all(head.as_bytes())?;
    let (length, wait) = response
        .stop_after
        .filter(|(after, _)| *after < response.body.len())
        .unwrap_or((response.body.len(), Duration::ZERO));
    for chunk in response.body[..length].chunks(16 << 10) {
        stream.write_all(chunk)?;
        log.sent.fetch_add(chunk.len(), Ordering::SeqCst);
        thread::sleep(response.pace);
    }
    stream.flush()?;
    thread::sleep(wait);
    Ok(())
}
