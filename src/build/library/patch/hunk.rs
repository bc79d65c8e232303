//! Reads one `@@` section of a diff, and finds its place in a file.

use super::lines::Lines;
use crate::error::{Error, Result};

pub const START: &str = "@@ -";

pub struct Hunk<'a> {
    /// Its header stands on this line of the patch.
    line_in_patch: usize,
    old_start: usize,
    new_start: usize,
    /// These are the lines that it expects and those that it leaves, each with its line end if it has one.
    old: Vec<&'a str>,
    new: Vec<&'a str>,
    has_context: bool,
    ends_with_context: bool,
}

/// This is a line of the file that is being patched.
struct FileLine<'a> {
    text: &'a [u8],
    /// An earlier hunk has written it, so no later one may match it.
    is_patched: bool,
}

impl<'a> Hunk<'a> {
    /// The header's two counts say where the hunk ends.
    pub fn parse(lines: &mut Lines<'a>) -> Result<Self> {
        let line_in_patch = lines.number();
        let ranges = lines.rest().first().and_then(|header| ranges(header));
        let Some([(old_start, old_count), (new_start, new_count)]) = ranges else {
            return Err(lines.error("is not a hunk's header, such as `@@ -1,3 +1,4 @@`"));
        };
        lines.take()?;
        let mut hunk = Self {
            line_in_patch,
            old_start,
            new_start,
            old: Vec::new(),
            new: Vec::new(),
            has_context: false,
            ends_with_context: false,
        };
        let mut has_change = false;
        while hunk.old.len() < old_count || hunk.new.len() < new_count {
            let line = lines.take()?;
            let (sign, mut text) = match line.split_at_checked(1) {
                // Editors drop the space of an empty context line.
                Some(("\n", _)) => (" ", line),
                Some((sign @ (" " | "-" | "+"), text)) => (sign, text),
                _ => return Err(hunk.miscounted()),
            };
            // This line says `\ No newline at end of file`, in any language.
            if lines.next_starts_with("\\ ") {
                text = text.strip_suffix('\n').unwrap_or(text);
                lines.skip();
            }
            if sign != "+" {
                hunk.old.push(text);
            }
            if sign != "-" {
                hunk.new.push(text);
            }
            hunk.ends_with_context = sign == " ";
            hunk.has_context |= sign == " ";
            has_change |= sign != " ";
        }
        if (hunk.old.len(), hunk.new.len()) != (old_count, new_count) || has_stray_change(lines) {
            return Err(hunk.miscounted());
        }
        if !has_change {
            return Err(hunk.error("changes nothing"));
        }
        Ok(hunk)
    }

    /// Tells whether it could make a file from nothing.
    pub fn only_adds(&self) -> bool {
        self.old.is_empty() && self.old_start == 0
    }

    /// Returns the index of the line at which `old` stands. Of several, the one nearest to the header's number wins.
    fn find(&self, old: &[impl AsRef<[u8]>], file: &[FileLine]) -> Option<usize> {
        let last = file.len().checked_sub(old.len())?;
        let (is_at_start, is_at_end) = (self.is_at_start(), self.is_at_end());
        let fits = |&index: &usize| {
            let is_allowed =
                index <= last && (!is_at_start || index == 0) && (!is_at_end || index == last);
            is_allowed
                && (old.iter().zip(&file[index..]))
                    .all(|(wanted, line)| !line.is_patched && line.text == wanted.as_ref())
        };
        let stated = self.new_start.saturating_sub(1);
        if old.is_empty() {
            // There is nothing to look for, so only the stated place will do.
            return Some(stated).filter(fits);
        }
        let stated = stated.min(file.len());
        (0..=file.len())
            .flat_map(|distance| [Some(stated + distance), stated.checked_sub(distance)])
            .flatten()
            .find(fits)
    }

    /// As in git, a hunk that was made at the first line does not move, unless it has no context at all.
    fn is_at_start(&self) -> bool {
        self.old_start == 0 || self.old_start == 1 && self.has_context
    }

    /// A diff that has context leaves it out only where the file ends.
    fn is_at_end(&self) -> bool {
        self.has_context && !self.ends_with_context
            || self.new.last().is_some_and(|line| !line.ends_with('\n'))
    }

    fn mismatch(&self) -> Error {
        self.error(match (self.is_at_start(), self.is_at_end()) {
            (true, false) => "does not match the start of the file, for which it was made",
            (false, true) => "does not match the end of the file, where a hunk belongs that has no context after its change",
            _ => "does not match the file",
        })
    }

    fn miscounted(&self) -> Error {
        self.error("does not have the number of lines that its header gives")
    }

    fn error(&self, what_it_does: &str) -> Error {
        let line = self.line_in_patch;
        Error::new(format!(
            "the hunk at line {line} of the patch {what_it_does}"
        ))
    }
}

/// Returns the content of a file after these hunks.
pub fn apply_all(hunks: &[Hunk], content: &[u8]) -> Result<Vec<u8>> {
    // The lock holds a patch with LF line ends, also one that is meant for a file with CRLF.
    let with_crlf =
        |lines: &[&str]| Vec::from_iter(lines.iter().map(|line| line.replace('\n', "\r\n")));
    let crlf_forms = Vec::from_iter(
        hunks
            .iter()
            .map(|hunk| (with_crlf(&hunk.old), with_crlf(&hunk.new))),
    );
    let mut file =
        Vec::from_iter(
            content
                .split_inclusive(|&byte| byte == b'\n')
                .map(|text| FileLine {
                    text,
                    is_patched: false,
                }),
        );
    for (hunk, (crlf_old, crlf_new)) in hunks.iter().zip(&crlf_forms) {
        let (index, new) = if let Some(index) = hunk.find(&hunk.old, &file) {
            (index, hunk.new.clone())
        } else if let Some(index) = hunk.find(crlf_old, &file) {
            (index, crlf_new.iter().map(String::as_str).collect())
        } else {
            return Err(hunk.mismatch());
        };
        let new = new.into_iter().map(|text| FileLine {
            text: text.as_bytes(),
            is_patched: true,
        });
        file.splice(index..index + hunk.old.len(), new);
    }
    Ok(file.iter().flat_map(|line| line.text).copied().collect())
}

/// Reads the first line and the count of each side, from `@@ -1,3 +1,4 @@`.
fn ranges(header: &str) -> Option<[(usize, usize); 2]> {
    let (ranges, _) = header.strip_prefix(START)?.split_once(" @@")?;
    let (old, new) = ranges.split_once(" +")?;
    let range = |text: &str| {
        let (start, count) = text.split_once(',').unwrap_or((text, "1"));
        Some((start.parse().ok()?, count.parse().ok()?))
    };
    Some([range(old)?, range(new)?])
}

/// Tells whether added or removed lines follow a hunk whose counts are used up. `git apply` would drop them without a word.
fn has_stray_change(lines: &Lines) -> bool {
    let mut rest = lines.rest().iter();
    let next = rest.find(|line| !line.starts_with([' ', '\n']));
    // The next file's header and a mail's signature both start with two dashes.
    next.is_some_and(|line| line.starts_with(['+', '-']) && !line.starts_with("--"))
}
