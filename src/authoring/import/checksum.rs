//! Reads and checks the digest behind `-H`. A project holds only SHA-256, so a digest of another kind is checked once, and
//! the archive that has passed is then pinned by its SHA-256.

use std::fmt::Write;
use std::io::{BufRead, BufReader};
use std::path::Path;

use crate::error::{Error, Result};
use crate::model::Digest;

type Hash = fn(&Path) -> Result<String>;

const OTHER_ALGORITHMS: [(&str, Hash); 5] = [
    ("md5", hash_with::<md5::Md5>),
    ("sha1", hash_with::<sha1::Sha1>),
    ("sha224", hash_with::<sha2::Sha224>),
    ("sha384", hash_with::<sha2::Sha384>),
    ("sha512", hash_with::<sha2::Sha512>),
];

pub enum Checksum {
    Sha256(Digest),
    Other(OtherChecksum),
    /// kitpin lacks this algorithm.
    Unknown,
}

pub struct OtherChecksum {
    algorithm: &'static str,
    hash: Hash,
    digits: String,
}

impl Checksum {
    /// Reads `ALGORITHM:DIGITS`.
    pub fn parse(text: &str) -> Result<Self> {
        let lower = text.to_lowercase();
        let (name, digits) = lower.split_once(':').unwrap_or_default();
        if name == "sha256" {
            let wrong = |_| Error::new(format!("`{text}` is not a SHA-256"));
            return digits.parse().map(Self::Sha256).map_err(wrong);
        }
        let known = OTHER_ALGORITHMS.iter().find(|(own, _)| *own == name);
        Ok(known.map_or(Self::Unknown, |&(algorithm, hash)| {
            Self::Other(OtherChecksum {
                algorithm,
                hash,
                digits: digits.to_owned(),
            })
        }))
    }
}

impl OtherChecksum {
    pub fn check(&self, archive: &Path) -> Result<()> {
        let found = (self.hash)(archive)?;
        if found == self.digits {
            return Ok(());
        }
        Err(Error::new(format!(
            "its archive has another digest than the list states, `{}:{found}`",
            self.algorithm
        ))
        .hint("check the address; if you trust this archive, correct `-H` in the list"))
    }
}

fn hash_with<D: sha2::Digest>(file: &Path) -> Result<String> {
    let (mut reader, mut hasher) = (BufReader::new(fs_err::File::open(file)?), D::new());
    while let bytes @ [_, ..] = reader.fill_buf()? {
        hasher.update(bytes);
        let count = bytes.len();
        reader.consume(count);
    }
    let mut digits = String::new();
    for byte in hasher.finalize() {
        let _ = write!(digits, "{byte:02x}");
    }
    Ok(digits)
}
