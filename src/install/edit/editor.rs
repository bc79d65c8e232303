//! The steps that every part of an edit is made of.

use super::Edit;
use crate::error::Result;
use crate::install::current::relock;
use crate::model::{Name, Platform};
use crate::plan::{KitRequest, Lock, Releases, Update};
use crate::project::{AbsentFiles, Change, Project};

/// Applies an edit to one kit.
pub(super) struct Editor<'a> {
    pub edit: &'a Edit,
    pub project: &'a mut Project,
    pub kit: &'a Name,
    pub releases: &'a dyn Releases,
    pub host: Platform,
}

impl Editor<'_> {
    /// Returns the kit's request with the changes so far. A kit that does not exist yet asks for nothing.
    pub fn request(&self) -> KitRequest {
        self.project.kit_request(self.kit)
    }

    pub fn change(&mut self, change: Change) -> Result<()> {
        self.project.change(self.kit, change)
    }

    pub fn relock(&self, old: Option<&Lock>, update: &Update) -> Result<Lock> {
        let absent = if self.edit.locked {
            AbsentFiles::TakeFromLock
        } else {
            AbsentFiles::Refuse
        };
        relock(self.project, self.releases, self.host, old, update, absent)
    }
}
