//! Stands between kitpin and a real server on loopback, and does to each request what a test says.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

pub enum Fate {
    Pass,
    /// The server gets half of the body, and then both connections end.
    Cut,
    /// The server does what was asked, and its answer is lost.
    LoseAnswer,
    /// The server is not asked, and this status and body come back.
    Answer(u16, &'static str),
}

/// The server gets one request at a time. That gives rclone, which writes an object in place, the guarantee of S3 that
/// no reader sees an object while it is being written.
pub struct Relay {
    pub url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

/// It gets a request's first line, and how many with that line came before it.
type Decide = dyn Fn(&str, usize) -> Fate + Send + Sync;

impl Relay {
    pub fn to(port: u16, decide: impl Fn(&str, usize) -> Fate + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::<Mutex<Vec<String>>>::default();
        let (decide, log) = (Arc::new(decide), requests.clone());
        thread::spawn(move || {
            let turn = Arc::new(Mutex::new(()));
            for near in listener.incoming().flatten() {
                let (decide, log, turn) = (decide.clone(), log.clone(), turn.clone());
                thread::spawn(move || relay(&near, port, &*decide, &log, &turn));
            }
        });
        Self { url, requests }
    }

    /// Counts the requests whose first line has this text.
    pub fn count(&self, text: &str) -> usize {
        let requests = self.requests.lock().unwrap();
        requests.iter().filter(|line| line.contains(text)).count()
    }
}

fn relay(
    mut near: &TcpStream,
    port: u16,
    decide: &Decide,
    log: &Mutex<Vec<String>>,
    turn: &Mutex<()>,
) -> io::Result<()> {
    let mut reader = BufReader::new(near);
    let lines = (&mut reader).lines().map_while(Result::ok);
    let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
    let Some(first) = head.first() else {
        return Ok(());
    };
    let length = head
        .iter()
        .find_map(|line| line.strip_prefix("content-length: "));
    let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body)?;
    let mut requests = log.lock().unwrap();
    let earlier = requests.iter().filter(|line| *line == first).count();
    requests.push(first.clone());
    drop(requests);

    let fate = decide(first, earlier);
    if let Fate::Answer(status, text) = fate {
        let length = text.len();
        return write!(
            near,
            "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{text}"
        );
    }
    let _turn = turn.lock().unwrap();
    let mut far = TcpStream::connect(("127.0.0.1", port))?;
    write!(far, "{}\r\nconnection: close\r\n\r\n", head.join("\r\n"))?;
    if matches!(fate, Fate::Cut) {
        far.write_all(&body[..body.len() / 2])?;
        far.shutdown(Shutdown::Write)?;
    } else {
        far.write_all(&body)?;
    }
    let mut answer = Vec::new();
    far.read_to_end(&mut answer)?;
    if matches!(fate, Fate::Pass) {
        near.write_all(&answer)?;
    }
    Ok(())
}
