//! Provides a cursor over the lines of a patch.

use crate::error::{Error, Result};

pub struct Lines<'a> {
    /// Each line keeps its line end.
    lines: Vec<&'a str>,
    taken: usize,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            lines: text.split_inclusive('\n').collect(),
            taken: 0,
        }
    }

    /// Returns the lines that have not been taken yet.
    pub fn rest(&self) -> &[&'a str] {
        &self.lines[self.taken..]
    }

    /// Returns the number of the next line.
    pub fn number(&self) -> usize {
        self.taken + 1
    }

    pub fn next_starts_with(&self, start: &str) -> bool {
        let next = self.rest().first();
        next.is_some_and(|line| line.starts_with(start))
    }

    pub fn skip(&mut self) {
        self.taken = self.lines.len().min(self.taken + 1);
    }

    /// Takes a line that must be there in full. It keeps its line end.
    pub fn take(&mut self) -> Result<&'a str> {
        let Some(&line) = self.rest().first() else {
            return Err(Error::new(format!(
                "it ends after line {}, in the middle of a change",
                self.taken
            )));
        };
        if !line.ends_with('\n') {
            return Err(self
                .error("is the last one and has no newline, so the patch may have been cut off")
                .hint("if the patch is whole, add a newline at its end"));
        }
        self.skip();
        Ok(line)
    }

    /// Takes a line that is no part of a file's content, and drops its line end.
    pub fn take_trimmed(&mut self) -> Result<&'a str> {
        Ok(self.take()?.trim_end_matches(['\r', '\n']))
    }

    /// Makes an error about the next line.
    pub fn error(&self, what_it_does: &str) -> Error {
        Error::new(format!("line {} {what_it_does}", self.number()))
    }
}
