//! What `doctor` has found so far.

use std::fmt;

use serde::Serialize;

use crate::error::Error;
use crate::host::files;

#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Note,
    /// The kit works in spite of it, but other builds may not.
    Warning,
    Problem,
}

#[derive(Debug, Serialize)]
pub struct Check {
    pub status: Status,
    pub topic: &'static str,
    pub message: String,
    pub fix: Option<String>,
}

#[derive(Default)]
pub struct Checks(Vec<Check>);

impl Checks {
    pub fn all(&self) -> &[Check] {
        &self.0
    }

    pub fn problems(&self) -> usize {
        self.0
            .iter()
            .filter(|check| check.status == Status::Problem)
            .count()
    }

    pub(super) fn ok(&mut self, topic: &'static str, message: impl Into<String>) {
        self.push(Status::Ok, topic, message.into(), None);
    }

    /// A note that calls for nothing.
    pub(super) fn remark(&mut self, topic: &'static str, message: impl Into<String>) {
        self.push(Status::Note, topic, message.into(), None);
    }

    pub(super) fn note(
        &mut self,
        topic: &'static str,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) {
        self.push(Status::Note, topic, message.into(), Some(fix.into()));
    }

    pub(super) fn warning(
        &mut self,
        topic: &'static str,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) {
        self.push(Status::Warning, topic, message.into(), Some(fix.into()));
    }

    pub(super) fn problem(
        &mut self,
        topic: &'static str,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) {
        self.push(Status::Problem, topic, message.into(), Some(fix.into()));
    }

    pub(super) fn failed(&mut self, topic: &'static str, error: &Error) {
        let details = error.details();
        let mut parts = Vec::new();
        if let Some(place) = &details.place {
            let before = place.text.bytes().take(place.span.start);
            let line = before.filter(|byte| *byte == b'\n').count() + 1;
            parts.push(format!("{}:{line}", files::name_of(&place.path)));
        }
        parts.push(details.message.clone());
        parts.extend_from_slice(&details.causes);
        let fix = (!details.hints.is_empty()).then(|| details.hints.join("; "));
        self.push(Status::Problem, topic, parts.join(": "), fix);
    }

    fn push(&mut self, status: Status, topic: &'static str, message: String, fix: Option<String>) {
        self.0.push(Check {
            status,
            topic,
            message,
            fix,
        });
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Ok => "ok",
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Problem => "problem",
        })
    }
}
