//! Defines names and relative paths, which are text from files that ends up in a path on disk.

use std::{path::Path, path::PathBuf, str::FromStr};

use crate::error::Error;

/// Holds the name of a package, kit, component or licence, in lower case. It is safe as a file name.
#[derive(Clone, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct Name(String);

text_type!(Name, "a name of letters, digits, `-` and `_`");

impl Name {
    /// Wraps a name from kitpin's own source.
    pub fn known(name: &'static str) -> Self {
        Self(name.to_owned())
    }
}

impl FromStr for Name {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let name = text.trim().to_ascii_lowercase();
        let valid = name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.len() <= 64
            && name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
        if !valid {
            return Err(Error::new(format!("`{}` is not a valid name", text.escape_debug()))
                .hint("a name has up to 64 letters, digits, `-` and `_`, and starts with a letter or digit"));
        }
        Ok(Self(name))
    }
}

impl PartialEq<str> for Name {
    fn eq(&self, other: &str) -> bool {
        self.0 == other
    }
}

/// Holds a path inside a prefix or archive: relative, with `/` between its parts and no `..`. The top is empty.
#[derive(Clone, Debug, Default, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct RelPath(String);

text_type!(RelPath, "a relative path without `..`");

impl RelPath {
    pub const LONGEST: usize = 4096;

    /// Wraps a path from kitpin's own source.
    pub fn known(path: &'static str) -> Self {
        Self(path.to_owned())
    }

    /// Reads a path in which only `/` separates, as in a tar archive.
    pub fn posix(text: &str) -> Result<Self, Error> {
        if text.len() > Self::LONGEST {
            return Err(Error::new(format!(
                "a path is longer than the limit of {} bytes",
                Self::LONGEST
            )));
        }
        let drive =
            matches!(text.as_bytes(), [letter, b':', b'/', ..] if letter.is_ascii_alphabetic());
        let special = text.contains('\0') || cfg!(windows) && text.contains([':', '\\']);
        if text.starts_with('/') || drive || special || text.split('/').any(|part| part == "..") {
            return Err(Error::new(format!(
                "the path `{}` leads outside the prefix",
                text.escape_debug()
            )));
        }
        let parts: Vec<_> = text
            .split('/')
            .filter(|part| !matches!(*part, "" | "."))
            .collect();
        Ok(Self(parts.join("/")))
    }

    pub fn join(&self, other: &Self) -> Self {
        let separator = if self.is_empty() || other.is_empty() {
            ""
        } else {
            "/"
        };
        Self(format!("{}{separator}{}", self.0, other.0))
    }

    pub fn parent(&self) -> Self {
        Self(
            self.0
                .rsplit_once('/')
                .map_or("", |(parent, _)| parent)
                .to_owned(),
        )
    }

    /// Returns the rest of the path, if it is `folder` or lies in it.
    pub fn below(&self, folder: &Self) -> Option<Self> {
        let rest = self.0.strip_prefix(&folder.0)?;
        let rest = if folder.is_empty() || rest.is_empty() {
            rest
        } else {
            rest.strip_prefix('/')?
        };
        Some(Self(rest.to_owned()))
    }

    /// Returns the path less its first `count` parts, if any are left.
    pub fn skip(&self, count: usize) -> Option<Self> {
        self.0
            .splitn(count + 1, '/')
            .nth(count)
            .filter(|rest| !rest.is_empty())
            .map(|rest| Self(rest.to_owned()))
    }

    pub fn parts(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.split('/').filter(|part| !part.is_empty())
    }

    pub fn under(&self, root: &Path) -> PathBuf {
        let mut path = root.to_owned();
        path.extend(self.parts());
        path
    }
}

impl FromStr for RelPath {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::posix(&text.replace('\\', "/"))
    }
}

as_text!(Name, "");
as_text!(RelPath, ".");
