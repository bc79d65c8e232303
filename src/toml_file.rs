//! Reads the TOML files that people write, with errors that point at the place.

use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::error::{Error, FileSpan, Kind, Result, if_found};
use crate::host::observed::{Question, note};
use crate::model::check_schema;

const LARGEST: u64 = 8 << 20;
const BACKSLASH: &str =
    r"a backslash in double quotes is an escape; write a Windows path in single quotes: 'C:\sdk'";

#[derive(Clone, Debug)]
pub struct TomlFile {
    pub path: PathBuf,
    /// The text has LF line ends, so that a checkout with CRLF means the same.
    pub text: String,
    pub crlf: bool,
}

/// Reads UTF-8, or UTF-16 with a byte order mark. It returns `None` if there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    let Some(file) = if_found(fs_err::File::open(note(Question::Content, path)))? else {
        return Ok(None);
    };
    let mut bytes = Vec::with_capacity(1 << 16);
    file.take(LARGEST + 1).read_to_end(&mut bytes)?;
    let unreadable = || Error::new(format!("cannot read `{}`", path.display()));
    if bytes.len() as u64 > LARGEST {
        return Err(unreadable()
            .cause("it is larger than the limit of 8 MiB")
            .hint("check that this is the right file"));
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed || text.contains('\0') {
        let line = text
            .lines()
            .position(|line| line.contains(['\u{fffd}', '\0']))
            .map_or(1, |index| index + 1);
        return Err(unreadable()
            .cause(format!(
                "line {line} is in an encoding other than UTF-8, or UTF-16 with a byte order mark"
            ))
            .hint("save the file as UTF-8"));
    }
    Ok(Some(text.into_owned()))
}

/// Tells whether `read_text` would take this text, even from a checkout that has given it CRLF line ends.
pub fn fits_limit(text: &str) -> bool {
    (text.len() + text.lines().count()) as u64 <= LARGEST
}

impl TomlFile {
    pub fn read(path: &Path) -> Result<Option<Self>> {
        Ok(read_text(path)?.map(|text| Self::new(path, &text)))
    }

    pub fn new(path: impl Into<PathBuf>, text: &str) -> Self {
        let crlf = text.contains("\r\n");
        Self {
            path: path.into(),
            text: if crlf {
                text.replace("\r\n", "\n")
            } else {
                text.to_owned()
            },
            crlf,
        }
    }

    /// Returns the text with the line ends that the file had.
    pub fn saved_form(&self) -> String {
        if self.crlf {
            self.text.replace('\n', "\r\n")
        } else {
            self.text.clone()
        }
    }

    pub fn editable(&self) -> Result<toml_edit::DocumentMut> {
        self.text.parse().map_err(|error| {
            Error::new(format!("cannot edit `{}`", self.path.display())).cause(error)
        })
    }

    /// Parses the file, after making sure that its `schema` is not newer than `newest`.
    pub fn parse<T: DeserializeOwned>(&self, newest: u32) -> Result<T> {
        let mut table = DeTable::parse(&self.text).map_err(|error| self.syntax_error(&error))?;
        // Every other version is written in quotes.
        if let Some(schema) = table.get_mut().get_mut("schema")
            && let Some(quoted) = self.text.get(schema.span())
            && let Ok(number) = DeValue::parse(quoted.trim_matches(['"', '\'']))
            && number.get_ref().is_integer()
        {
            *schema.get_mut() = number.into_inner();
        }
        if let Some(DeValue::Integer(number)) =
            table.get_ref().get("schema").map(|value| value.get_ref())
        {
            let found = u64::from_str_radix(number.as_str(), number.radix()).unwrap_or(0);
            check_schema(&self.path, found, newest)?;
        }
        // `"C:\tools\new"` is valid TOML, for a tab and a newline.
        let is_garbled_path = |text: &str, span: Range<usize>| {
            let typed = self.text.as_bytes().get(span).unwrap_or_default();
            matches!(
                typed,
                [
                    b'"',
                    b'A'..=b'Z' | b'a'..=b'z',
                    b':',
                    b'\\',
                    b'a'..=b'z',
                    ..,
                ]
            ) && text.contains(char::is_control)
        };
        if let Some(span) = find(table.get_ref(), &is_garbled_path) {
            return Err(
                Error::new("this path's backslashes turn into control characters")
                    .at(self.place(span))
                    .hint(BACKSLASH),
            );
        }
        T::deserialize(toml::Deserializer::from(table)).map_err(|error| self.value_error(&error))
    }

    /// Points an error at the first key or string that spells its subject.
    pub fn locate(&self, error: Error) -> Error {
        self.locate_below(error, &[&[]])
    }

    /// Does the same, but looks only at the values that these chains of keys lead to, in their order.
    pub fn locate_below(&self, error: Error, chains: &[&[&str]]) -> Error {
        let (Some(subject), None, Ok(top)) = (
            &error.details().subject,
            &error.details().place,
            DeTable::parse(&self.text),
        ) else {
            return error;
        };
        let spells = |text: &str, _| {
            let mut words = text.split([',', ';', ' ']).chain([text]);
            words.any(|word| word.eq_ignore_ascii_case(subject))
        };
        let top = Spanned::new(top.span(), DeValue::Table(top.into_inner()));
        let below = |chain: &&[&str]| {
            let value = chain
                .iter()
                .try_fold(&top, |value, key| value.get_ref().get(*key))?;
            // A package's own line says more than another line that mentions it.
            let table = value.get_ref().as_table();
            let own = table.and_then(|table| table.get_key_value(subject.as_str()));
            own.map(|(key, _)| key.span())
                .or_else(|| find_in_value(value, &spells))
        };
        match chains.iter().find_map(below) {
            Some(span) => error.at(self.place(span)),
            None => error,
        }
    }

    /// Points an error at the first line that starts with this key. The file need not be valid TOML.
    pub fn at_top_key(&self, error: Error, key: &str) -> Error {
        let starts_line = |start: &usize| {
            let before = self.text[..*start].trim_end_matches([' ', '\t', '"', '\'']);
            before.is_empty() || before.ends_with('\n')
        };
        let mut starts = self.text.match_indices(key).map(|(start, _)| start);
        match starts.find(starts_line) {
            Some(start) => error.at(self.place(start..start + key.len())),
            None => error,
        }
    }

    fn place(&self, span: Range<usize>) -> FileSpan {
        FileSpan {
            path: self.path.clone(),
            text: self.text.clone(),
            span,
        }
    }

    fn syntax_error(&self, error: &toml::de::Error) -> Error {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let mut starts =
            std::iter::once(0).chain(self.text.match_indices('\n').map(|(at, _)| at + 1));
        if let Some(start) = starts.find(|start| self.text[*start..].starts_with("<<<<<<<")) {
            let error = Error::new(format!("`{name}` holds merge-conflict markers"))
                .with_kind(Kind::MergeConflict)
                .at(self.place(start..start + 7));
            return error.hint(match &*name {
                "kitpin.lock" => "run `kitpin lock`, which keeps the pins of both sides",
                "kitpin.toml" => {
                    "keep the lines that you want of each side, and delete the markers; then run `kitpin lock`, which \
                     repairs the lock"
                }
                _ => "finish the merge: keep one side and delete the markers",
            });
        }
        let span = error.span().unwrap_or(0..0);
        let line_start = self
            .text
            .get(..span.start)
            .and_then(|before| before.rfind('\n'))
            .map_or(0, |at| at + 1);
        let line = self.text[line_start..].lines().next().unwrap_or_default();
        let hint = if line.contains('\\') && line.contains('"') {
            BACKSLASH
        } else if line.contains('\u{a0}') {
            "this line has a no-break space, as text copied from a web page does; replace it with a plain one"
        } else if line.contains('\r') {
            "this file's lines end in a lone carriage return; save it with LF or CRLF"
        } else if line.starts_with("```") {
            "delete the Markdown fence lines around the TOML"
        } else if line.contains(['“', '”', '‘', '’']) {
            "replace the typographic quotes with straight ones"
        } else if line.contains('=') && !line.contains(['"', '\'']) {
            "text and versions need quotes, as in `rocm = \"6.3.3\"`"
        } else {
            "correct the TOML there"
        };
        Error::new(format!("`{name}` is not valid TOML"))
            .cause(error.message())
            .at(self.place(span))
            .hint(hint)
    }

    fn value_error(&self, error: &toml::de::Error) -> Error {
        let mut lines = error.message().lines();
        let message = lines.next().unwrap_or_default();
        // serde: "unknown field `x`, expected one of `a`, `b`"
        let mut quoted = message.split('`').skip(1).step_by(2);
        let ours = match quoted.next() {
            Some(key) if message.starts_with("unknown field") => {
                Error::new(format!("unknown key `{key}`"))
                    .with_kind(Kind::UnknownKey)
                    .about(key)
                    .suggest(key, "keys here", quoted)
            }
            Some(key) if message.starts_with("missing field") => {
                Error::new(format!("the key `{key}` is missing"))
                    .hint(format!("add `{key} = ...` to this table"))
            }
            _ if message.starts_with("invalid type: string") && message.contains("expected u") => {
                Error::new("this number is in quotes").hint("write it without them")
            }
            _ => lines
                .fold(Error::new(message), Error::hint)
                .or_hint("correct the value there"),
        };
        ours.at(self.place(error.span().unwrap_or(0..0)))
    }
}

/// This test is asked about a key or a string, given what it means and where it stands.
type Wanted<'a> = &'a dyn Fn(&str, Range<usize>) -> bool;

/// Returns the place of the first key or string that is wanted.
fn find(table: &DeTable, wanted: Wanted) -> Option<Range<usize>> {
    table.iter().find_map(|(key, value)| {
        wanted(key.get_ref(), key.span())
            .then(|| key.span())
            .or_else(|| find_in_value(value, wanted))
    })
}

fn find_in_value(value: &Spanned<DeValue>, wanted: Wanted) -> Option<Range<usize>> {
    match value.get_ref() {
        DeValue::String(text) => wanted(text, value.span()).then(|| value.span()),
        DeValue::Array(items) => items.iter().find_map(|item| find_in_value(item, wanted)),
        DeValue::Table(table) => find(table, wanted),
        _ => None,
    }
}
