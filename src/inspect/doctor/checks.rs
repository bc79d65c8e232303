//! Collects what `doctor` has found so far.

use std::fmt;

use serde::Serialize;

use crate::error::Error;
use crate::host::files;

type Topic = &'static str;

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
    pub topic: Topic,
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
        let is_problem = |check: &&Check| check.status == Status::Problem;
        self.0.iter().filter(is_problem).count()
    }

    pub(super) fn ok(&mut self, topic: Topic, message: impl ToString) {
        self.push(Status::Ok, topic, message, None);
    }

    /// Adds a note that asks nothing of the user.
    pub(super) fn remark(&mut self, topic: Topic, message: impl ToString) {
        self.push(Status::Note, topic, message, None);
    }

    pub(super) fn note(&mut self, topic: Topic, message: impl ToString, fix: impl ToString) {
        self.push(Status::Note, topic, message, Some(fix.to_string()));
    }

    pub(super) fn warning(&mut self, topic: Topic, message: impl ToString, fix: impl ToString) {
        self.push(Status::Warning, topic, message, Some(fix.to_string()));
    }

    pub(super) fn problem(&mut self, topic: Topic, message: impl ToString, fix: impl ToString) {
        self.push(Status::Problem, topic, message, Some(fix.to_string()));
    }

    pub(super) fn failed(&mut self, topic: Topic, error: &Error) {
        let details = error.details();
        let mut parts = Vec::new();
        if let Some(place) = &details.place {
            parts.push(format!("{}:{}", files::name_of(&place.path), place.line()));
        }
        parts.push(details.message.clone());
        parts.extend_from_slice(&details.causes);
        let fix = (!details.hints.is_empty()).then(|| details.hints.join("; "));
        self.push(Status::Problem, topic, parts.join(": "), fix);
    }

    fn push(&mut self, status: Status, topic: Topic, message: impl ToString, fix: Option<String>) {
        self.0.push(Check {
            status,
            topic,
            message: message.to_string(),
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
