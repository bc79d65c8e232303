use std::{fmt, str::FromStr};

use sha2::{Digest as _, Sha256};

use crate::error::Error;

/// A digest is a hash of 256 bits.
#[derive(Clone, Copy, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct Digest(pub [u8; 32]);

text_type!(Digest, "a digest of 64 hexadecimal digits");

impl Digest {
    pub fn sha256(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// Returns the SHA-256 of a value's JSON form.
    pub fn of(value: &impl serde::Serialize) -> Self {
        Self::sha256(serde_json::to_vec(value).expect("kitpin's own values have a JSON form"))
    }

    /// Returns the SHA-256 and the size of all that a reader yields.
    pub fn of_stream(mut reader: impl std::io::Read) -> std::io::Result<(Self, u64)> {
        let (mut hasher, mut size, mut buffer) = (Sha256::new(), 0, vec![0; 256 << 10]);
        loop {
            let count = reader.read(&mut buffer)?;
            if count == 0 {
                return Ok((Self(hasher.finalize().into()), size));
            }
            hasher.update(&buffer[..count]);
            size += count as u64;
        }
    }

    /// Returns the SHA-256 of a file, if it can be read.
    pub fn of_file(path: impl AsRef<std::path::Path>) -> Option<Self> {
        let (digest, _) = std::fs::File::open(path).and_then(Self::of_stream).ok()?;
        Some(digest)
    }

    pub fn short(&self, digits: usize) -> String {
        self.to_string()[..digits].to_owned()
    }
}

impl FromStr for Digest {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let digits = text.trim();
        let digits = digits.strip_prefix("sha256:").unwrap_or(digits);
        // The parser serves any 32 bytes in hexadecimal, of either case.
        blake3::Hash::from_hex(digits)
            .map(|hash| Self(hash.into()))
            .map_err(|_| {
                Error::new(format!(
                    "`{text}` is not a SHA-256, which has 64 hexadecimal digits"
                ))
                .hint("`kitpin manifest pin FILE` fills in the digests that are left out")
            })
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&blake3::Hash::from(self.0).to_hex())
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Holds the SHA-256 of an archive, which a vendor or the project may not have stated.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub enum ArchiveDigest {
    Known(Digest),
    /// The first download will give the digest. A lock that has this variant is never saved.
    #[default]
    Pending,
}

text_type!(ArchiveDigest, "a digest of 64 hexadecimal digits");

impl FromStr for ArchiveDigest {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "pending" => Ok(Self::Pending),
            digits => digits.parse().map(Self::Known),
        }
    }
}

impl fmt::Display for ArchiveDigest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Known(digest) => digest.fmt(f),
            Self::Pending => f.write_str("pending"),
        }
    }
}
