//! Which files a build has read: the compiler's `.d` files, and the log into which Ninja moves them.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

const NINJA_LOG: &str = ".ninja_deps";
/// A signature, and version 4 of the format, which Ninja has written since 1.9.
const NINJA_HEADER: &[u8] = b"# ninjadeps\n\x04\0\0\0";

/// Each file that was read, with one output for which it was. Both are as the build wrote them.
pub type Inputs = BTreeMap<String, String>;

pub fn is_record(path: &Path) -> bool {
    path.ends_with(NINJA_LOG) || path.extension().is_some_and(|extension| extension == "d")
}

/// Only the inputs that are `wanted`. A file in another format has none.
pub fn read(record: &Path, wanted: fn(&str) -> bool) -> io::Result<Inputs> {
    let bytes = fs_err::read(record)?;
    if record.ends_with(NINJA_LOG) {
        return Ok(NinjaLog::parse(&bytes).inputs(record, wanted));
    }
    Ok(of_rules(&String::from_utf8_lossy(&bytes), wanted))
}

/// A record does not say where the compiler ran. That is its own folder or one above.
pub fn locate(record: &Path, written: &str) -> Option<PathBuf> {
    let mut places = record
        .ancestors()
        .skip(1)
        .map(|folder| folder.join(written));
    places.find(|path| path.exists())
}

/// Make's rules: `output: input input`.
fn of_rules(text: &str, wanted: fn(&str) -> bool) -> Inputs {
    let mut inputs = Inputs::new();
    let text = text.replace("\r\n", "\n").replace("\\\n", " ");
    for rule in text.lines() {
        // A drive's colon has no space after it.
        let Some((outputs, rest)) = rule.split_once(": ") else {
            continue;
        };
        for input in words(rest) {
            if wanted(&input) {
                let output = words(outputs).into_iter().next();
                inputs.insert(input, output.unwrap_or_default());
            }
        }
    }
    inputs
}

/// A backslash is a part of a Windows path, unless it guards a character that means something to Make.
fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word = String::new();
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        match (letter, letters.peek()) {
            ('\\', Some(' ' | '#' | ':')) | ('$', Some('$')) => word.extend(letters.next()),
            (' ' | '\t', _) => words.push(std::mem::take(&mut word)),
            _ => word.push(letter),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}

#[derive(Default)]
struct NinjaLog<'a> {
    /// A path's number is its place here.
    paths: Vec<String>,
    /// The numbers of each output's inputs.
    outputs: BTreeMap<usize, &'a [[u8; 4]]>,
}

impl<'a> NinjaLog<'a> {
    /// As Ninja does, it keeps what comes before the first damaged record.
    fn parse(bytes: &'a [u8]) -> Self {
        let mut log = Self::default();
        let (mut words, _) = bytes
            .strip_prefix(NINJA_HEADER)
            .unwrap_or_default()
            .as_chunks();
        while let Some(rest) = log.add_record(words) {
            words = rest;
        }
        log
    }

    /// A record starts with its size in bytes, whose top bit tells its kind. Returns what follows it.
    fn add_record(&mut self, words: &'a [[u8; 4]]) -> Option<&'a [[u8; 4]]> {
        const LISTS_INPUTS: usize = 1 << 31;
        let (head, words) = words.split_first()?;
        let (body, rest) = words.split_at_checked((number(head) & !LISTS_INPUTS) / 4)?;
        if number(head) & LISTS_INPUTS != 0 {
            let ([output, _time_low, _time_high], inputs) = body.split_first_chunk()?;
            // A later build's record replaces an earlier one's.
            self.outputs.insert(number(output), inputs);
        } else {
            let (check, padded) = body.split_last()?;
            if !u32::from_le_bytes(*check) as usize != self.paths.len() {
                return None;
            }
            let path = String::from_utf8_lossy(padded.as_flattened());
            self.paths.push(path.trim_end_matches('\0').to_owned());
        }
        Some(rest)
    }

    fn inputs(&self, record: &Path, wanted: fn(&str) -> bool) -> Inputs {
        let mut still_wanted: Vec<bool> = self.paths.iter().map(|path| wanted(path)).collect();
        let mut inputs = Inputs::new();
        // By name, since the log's own order is that in which the compiles happened to end.
        let mut outputs = BTreeMap::new();
        for (output, listed) in &self.outputs {
            outputs.extend(self.paths.get(*output).map(|name| (name, listed)));
        }
        // The log remembers outputs long after they are deleted.
        outputs.retain(|output, _| locate(record, output).is_some());
        for (output, listed) in outputs {
            for input in listed.iter().map(number) {
                if still_wanted.get(input) == Some(&true) {
                    still_wanted[input] = false;
                    inputs.insert(self.paths[input].clone(), output.clone());
                }
            }
        }
        inputs
    }
}

fn number(word: &[u8; 4]) -> usize {
    u32::from_le_bytes(*word) as usize
}
