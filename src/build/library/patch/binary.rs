//! Applies what `git diff --binary` writes: a whole file or a delta, compressed with zlib and encoded in base 85.

use std::io::Read;

use sha1::{Digest, Sha1};

use super::lines::Lines;
use crate::error::{Error, Result};

pub const START: &str = "GIT binary patch";
const DIGITS: &[u8; 85] =
    b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const LARGEST_FILE: usize = 64 << 20;

pub struct BinaryChange<'a> {
    /// These are git's hashes of the file before and after. A missing file's is all zeros.
    old_id: &'a str,
    new_id: &'a str,
    is_delta: bool,
    size: usize,
    encoded: Vec<&'a str>,
}

impl<'a> BinaryChange<'a> {
    /// The block that undoes the change comes next, and is left to be skipped as text.
    pub fn parse(lines: &mut Lines<'a>, blob_ids: &'a str) -> Result<Self> {
        let broken = lines.error("starts a binary change that is not well formed");
        lines.take()?;
        let (Some((old_id, new_id)), Some((kind @ ("literal" | "delta"), size))) = (
            blob_ids.split_once(".."),
            lines.take_trimmed()?.split_once(' '),
        ) else {
            return Err(broken);
        };
        let mut encoded = Vec::new();
        loop {
            match lines.take_trimmed()? {
                "" => break,
                line => encoded.push(line),
            }
        }
        Ok(Self {
            old_id,
            new_id,
            is_delta: kind == "delta",
            size: size.parse().map_err(|_| broken)?,
            encoded,
        })
    }

    pub fn apply(&self, old: &[u8]) -> Result<Vec<u8>> {
        if !has_id(old, self.old_id) {
            return Err(Error::new(
                "the binary change was made for other content than the file has",
            ));
        }
        let mut new = self.decode();
        if self.is_delta {
            new = new.and_then(|delta| apply_delta(&delta, old));
        }
        new.filter(|new| has_id(new, self.new_id)).ok_or_else(|| {
            Error::new(
                "the binary change is damaged, or makes a file larger than the limit of 64 MiB",
            )
        })
    }

    fn decode(&self) -> Option<Vec<u8>> {
        if self.size > LARGEST_FILE {
            return None;
        }
        let mut compressed = Vec::new();
        for line in &self.encoded {
            compressed.extend(decode_line(line.as_bytes())?);
        }
        let (decoder, mut bytes) = (flate2::read::ZlibDecoder::new(&compressed[..]), Vec::new());
        decoder
            .take(self.size as u64)
            .read_to_end(&mut bytes)
            .ok()?;
        Some(bytes)
    }
}

fn has_id(content: &[u8], id: &str) -> bool {
    let header = format!("blob {}\0", content.len());
    let hash = Sha1::new()
        .chain_update(header)
        .chain_update(content)
        .finalize();
    let digits = String::from_iter(hash.iter().map(|byte| format!("{byte:02x}")));
    digits == id || content.is_empty() && id.bytes().all(|digit| digit == b'0')
}

/// A letter gives the number of bytes, and then five digits stand for each four of them.
fn decode_line(line: &[u8]) -> Option<Vec<u8>> {
    let (length, digits) = match line {
        [letter @ b'A'..=b'Z', digits @ ..] => (letter - b'A' + 1, digits),
        [letter @ b'a'..=b'z', digits @ ..] => (letter - b'a' + 27, digits),
        _ => return None,
    };
    let mut bytes = Vec::new();
    for group in digits.chunks(5) {
        let mut value = 0_u32;
        for digit in group {
            let digit = DIGITS.iter().position(|known| known == digit)?;
            value = value.checked_mul(85)?.checked_add(digit as u32)?;
        }
        bytes.extend(value.to_be_bytes());
    }
    bytes.truncate(length.into());
    Some(bytes)
}

/// A delta has the two files' sizes, and then instructions that each copy from the old file or insert new bytes.
fn apply_delta(mut delta: &[u8], old: &[u8]) -> Option<Vec<u8>> {
    // The hashes make the sizes needless. Each ends at the first byte whose top bit is clear.
    for _ in 0..2 {
        delta = &delta[delta.iter().position(|byte| byte & 0x80 == 0)? + 1..];
    }
    let mut new = Vec::new();
    while let Some(&instruction) = delta.split_off_first() {
        if instruction & 0x80 == 0 {
            new.extend(delta.split_off(..usize::from(instruction))?);
        } else {
            // The low bits say which of the offset's four bytes and the length's three follow.
            let mut fields = [0_u8; 8];
            for (bit, field) in fields.iter_mut().take(7).enumerate() {
                if instruction & (1 << bit) != 0 {
                    *field = *delta.split_off_first()?;
                }
            }
            let fields = u64::from_le_bytes(fields);
            let (offset, length) = (fields as u32 as usize, (fields >> 32) as usize);
            let length = if length == 0 { 1 << 16 } else { length };
            new.extend(old.get(offset..)?.get(..length)?);
        }
        if new.len() > LARGEST_FILE {
            return None;
        }
    }
    Some(new)
}
