//! The one error type: what failed, why, and what to do next.
//!
//! Every text that goes in has the secrets of its addresses masked, so no way of showing an error can leak one.

use std::{fmt, io, ops::Range, path::PathBuf};

use crate::secret::{blanked, masked};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, Default)]
pub struct Details {
    pub message: String,
    pub causes: Vec<String>,
    pub hints: Vec<String>,
    pub place: Option<FileSpan>,
    /// The key or value at fault, so that a caller who has the file can point at it.
    pub subject: Option<String>,
    /// The kit to which the subject belongs, since several kits of one project may spell it.
    pub kit: Option<String>,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub enum Kind {
    #[default]
    Failure,
    Interrupted,
    DiskFull,
    /// A server was not asked, because of `--offline` or a mirror.
    NotAsked,
    /// Only the vendors could answer a request, and the command does not look upstream.
    NeedsUpstream,
    /// A file has a key that its format lacks. The error's subject is that key.
    UnknownKey,
    /// A file holds git's conflict markers.
    MergeConflict,
    /// A later kitpin has written the file.
    NewerFormat,
    /// An address was refused because it may hold a secret.
    HoldsSecret,
    /// An argument is wrong, which could be told only once the project had been read.
    WrongUsage,
}

/// This marks a range in a file that the user wrote.
#[derive(Clone, Debug)]
pub struct FileSpan {
    pub path: PathBuf,
    pub text: String,
    pub span: Range<usize>,
}

impl FileSpan {
    /// Returns the number of the line on which it starts, counting from 1.
    pub fn line(&self) -> usize {
        let before = self.text.bytes().take(self.span.start);
        before.filter(|byte| *byte == b'\n').count() + 1
    }
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            message: masked(&message.into()),
            ..Details::default()
        }))
    }

    pub fn interrupted() -> Self {
        Self::new("interrupted").with_kind(Kind::Interrupted)
    }

    pub fn cause(mut self, cause: impl ToString) -> Self {
        self.0.causes.push(masked(&cause.to_string()));
        self
    }

    pub fn causes(self, causes: impl IntoIterator<Item = impl ToString>) -> Self {
        causes.into_iter().fold(self, Self::cause)
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        let hint = masked(&hint.into());
        if !self.0.hints.contains(&hint) {
            self.0.hints.push(hint);
        }
        self
    }

    /// Adds a hint unless a more exact one is there already.
    pub fn or_hint(self, hint: impl Into<String>) -> Self {
        if self.0.hints.is_empty() {
            self.hint(hint)
        } else {
            self
        }
    }

    /// Hints at the candidates that were probably meant, or else lists them all as `what`.
    pub fn suggest<S: AsRef<str>>(
        self,
        typed: &str,
        what: &str,
        known: impl IntoIterator<Item = S>,
    ) -> Self {
        const MOST_GUESSES: usize = 10;
        const MOST_LISTED: usize = 60;
        const NEAREST: usize = 5;
        let known: Vec<S> = known.into_iter().collect();
        match equally_close(typed, known.iter().map(AsRef::as_ref))[..] {
            [meant] => self.hint(format!("did you mean `{meant}`?")),
            [ref others @ .., last] if others.len() < MOST_GUESSES => {
                let others = join_with(others, "`, `");
                self.hint(format!("did you mean `{others}` or `{last}`?"))
            }
            _ if known.is_empty() => self.hint(format!("there are no {what}")),
            _ if known.len() > MOST_LISTED => {
                let mut names = Vec::from_iter(known.iter().map(AsRef::as_ref));
                names.sort_by_cached_key(|name| strsim::damerau_levenshtein(typed, name));
                let (count, nearest) = (names.len(), join(&names[..NEAREST]));
                self.hint(format!("of the {count} {what}, the nearest are {nearest}"))
            }
            _ => self.hint(format!(
                "the {what} are {}",
                join(known.iter().map(AsRef::as_ref))
            )),
        }
    }

    /// Names the larger job that failed; the present message becomes its cause.
    pub fn context(mut self, message: impl Into<String>) -> Self {
        let inner = std::mem::replace(&mut self.0.message, masked(&message.into()));
        self.0.causes.insert(0, inner);
        self
    }

    pub fn about(mut self, subject: impl ToString) -> Self {
        self.0.subject = Some(subject.to_string());
        self
    }

    pub fn in_kit(mut self, kit: impl ToString) -> Self {
        self.0.kit = Some(kit.to_string());
        self
    }

    pub fn at(mut self, place: FileSpan) -> Self {
        let text = blanked(&place.text);
        self.0.place = Some(FileSpan { text, ..place });
        self
    }

    pub fn with_kind(mut self, kind: Kind) -> Self {
        self.0.kind = kind;
        self
    }

    pub fn kind(&self) -> Kind {
        self.0.kind
    }

    /// With its causes and hints, for a warning or a list.
    pub fn on_one_line(&self) -> String {
        self.to_string().replace('\n', "; ")
    }

    pub fn details(&self) -> &Details {
        &self.0
    }
}

/// The message with its causes, then one hint a line. `toml_file` takes this form apart again after serde.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)?;
        for cause in &self.0.causes {
            write!(f, ": {cause}")?;
        }
        for hint in &self.0.hints {
            write!(f, "\n{hint}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

/// `fs_err` has put the path and the operation into the text.
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::*;
        let kind = error.kind();
        let is_out_of_files = error.to_string().contains("Too many open files");
        let error = match error.downcast::<Error>() {
            Ok(ours) => return ours,
            Err(error) => Self::new(error.to_string()),
        };
        match kind {
            StorageFull | QuotaExceeded | FileTooLarge => error
                .with_kind(Kind::DiskFull)
                .hint("free some space (`kitpin gc`), or set `KITPIN_HOME` to a larger disk"),
            _ if is_out_of_files => {
                error.hint("raise the limit on open files, as with `ulimit -n 1024`")
            }
            PermissionDenied | ReadOnlyFilesystem => error.hint(
                "check that path's permissions; `KITPIN_HOME` chooses where kitpin keeps packages",
            ),
            _ => error,
        }
    }
}

/// Lets an error pass through a `Read` or `Write` adapter whole.
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}

pub trait Context<T> {
    fn context<S: Into<String>>(self, message: impl FnOnce() -> S) -> Result<T>;
}

impl<T, E: Into<Error>> Context<T> for Result<T, E> {
    fn context<S: Into<String>>(self, message: impl FnOnce() -> S) -> Result<T> {
        self.map_err(|error| error.into().context(message()))
    }
}

/// Turns "no such file" into `None`.
pub fn if_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
            ) =>
        {
            Ok(None)
        }
        other => other.map(Some),
    }
}

/// Returns the candidate that `typed` is a likely misspelling of.
pub fn closest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    equally_close(typed, known).first().copied()
}

/// Returns the likeliest candidates for a misspelt word. There are several if they are equally close to it.
fn equally_close<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let typed = typed.to_lowercase();
    let (mut best, mut names) = ((usize::MAX, true), Vec::new());
    for name in known {
        let lower = name.to_lowercase();
        let starts = typed.len() >= 3 && lower.starts_with(&typed);
        let distance = strsim::damerau_levenshtein(&typed, &lower);
        if !starts && distance > typed.len().div_ceil(4).min(3) {
            continue;
        }
        let rank = (distance, !starts);
        if rank < best {
            (best, names) = (rank, vec![name]);
        } else if rank == best && !names.contains(&name) {
            names.push(name);
        }
    }
    names
}

/// `a, b, c`
pub fn join<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    join_with(items, ", ")
}

/// Joins the first items, and says how many more there are.
pub fn join_first<T: fmt::Display>(items: &[T], most: usize) -> String {
    match items.split_at_checked(most) {
        Some((first, rest @ [_, ..])) => format!("{}, and {} more", join(first), rest.len()),
        _ => join(items),
    }
}

pub fn join_with<T: fmt::Display>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(separator)
}
