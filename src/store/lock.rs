//! These locks keep kitpin processes apart. The system drops them when a process dies.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

use super::Store;
use crate::error::{Error, Result};
use crate::model::Digest;
use crate::report::{Report, check_interrupt};

/// A lock is held until it is dropped.
pub struct Lock(#[expect(dead_code, reason = "closing the file releases the lock")] File);

pub(super) fn project_lock_name(folder: &Path) -> String {
    let digest = Digest::sha256(folder.as_os_str().as_encoded_bytes());
    format!("project-{}", digest.short(16))
}

impl Store {
    /// Keeps `gc` out. Whoever changes the store holds this, and takes it before any other lock.
    pub fn begin_work(&self, report: &dyn Report) -> Result<Lock> {
        self.create()?;
        self.wait_for(
            "store",
            File::try_lock_shared,
            "`kitpin gc` to finish",
            report,
        )
    }

    pub(super) fn exclude_work(&self, report: &dyn Report) -> Result<Lock> {
        self.create()?;
        self.wait_for(
            "store",
            File::try_lock,
            "running installs to finish",
            report,
        )
    }

    /// `what` ends the sentence "waiting for another kitpin to ...".
    pub fn lock(&self, name: &str, what: &str, report: &dyn Report) -> Result<Lock> {
        self.wait_for(
            name,
            File::try_lock,
            &format!("another kitpin to {what}"),
            report,
        )
    }

    /// Keeps two commands in one project apart.
    pub fn lock_project(&self, folder: &Path, report: &dyn Report) -> Result<Lock> {
        self.create()?;
        self.lock(
            &project_lock_name(folder),
            "write this project's files",
            report,
        )
    }

    pub(super) fn try_lock(&self, name: &str) -> Result<Option<Lock>> {
        let file = self.lock_file(name)?;
        Ok(file.try_lock().is_ok().then_some(Lock(file)))
    }

    fn lock_file(&self, name: &str) -> Result<File> {
        let mut options = fs_err::OpenOptions::new();
        Ok(options
            .read(true)
            .write(true)
            .create(true)
            .open(self.root.join("locks").join(name))?
            .into_file())
    }

    fn wait_for(
        &self,
        name: &str,
        take: fn(&File) -> Result<(), TryLockError>,
        what: &str,
        report: &dyn Report,
    ) -> Result<Lock> {
        let file = self.lock_file(name)?;
        let mut said = false;
        // The lock is polled, because a blocked call would not notice Ctrl-C.
        loop {
            match take(&file) {
                Ok(()) => return Ok(Lock(file)),
                Err(TryLockError::WouldBlock) if said => {
                    std::thread::sleep(Duration::from_millis(20))
                }
                Err(TryLockError::WouldBlock) => {
                    report.note(&format!("waiting for {what}"));
                    said = true;
                }
                Err(TryLockError::Error(error)) => {
                    return Err(Error::new(format!("the file system of `{}` cannot lock files", self.root.display()))
                        .cause(error)
                        .hint(
                            "set `KITPIN_HOME` to a folder on a local disk; `shared-stores` can still use this one",
                        ));
                }
            }
            check_interrupt()?;
        }
    }
}
