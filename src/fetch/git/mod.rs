//! Gets a library's sources through the user's own `git`, so that their keys, helpers and `insteadOf` rules work.
//!
//! git only fetches objects into a bare repository and prints them. Nothing is checked out, so no attribute, filter or
//! hook has a say, and kitpin writes the archive itself.

mod archive;
mod command;
mod gitmodules;
mod lfs;
mod remote;
mod repository;
mod snapshot;

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};

pub use self::archive::commits_in;
pub use self::command::git_in;
pub use self::gitmodules::submodules_in;
pub use self::lfs::LfsPointers;
use self::remote::Remote;
use self::repository::Scratch;
use self::snapshot::Snapshot;
pub use self::snapshot::is_excluded;
use super::{Context, Failure, Fetcher, Spool};
use crate::error::{Context as _, Error, Kind, Result};
use crate::model::origin::is_commit;
use crate::model::{Artifact, Digest, DigestFrom, GitAddress, GitSource};

/// This gives the commit of each reference by its whole name. An annotated tag has the commit that it points to.
pub type References = BTreeMap<String, String>;

/// Says which references a server is asked for. It may have a great many beside its branches and tags.
#[derive(Clone, Copy, Debug)]
pub enum Listing {
    BranchesAndTags,
    Everything,
}

impl Fetcher {
    pub fn references(&self, address: &GitAddress, listing: Listing) -> Result<References> {
        let options: &[&str] = match listing {
            Listing::BranchesAndTags => &["ls-remote", "--heads", "--tags"],
            Listing::Everything => &["ls-remote"],
        };
        let remote = Remote::new(&self.context, address)?;
        let printed = remote.run(None, options, &[])?;
        let printed = printed.map_err(|refusal| remote.explain(refusal))?;
        let mut references = References::new();
        // The line of an annotated tag is followed by one with its commit, whose name ends in `^{}`.
        for line in String::from_utf8_lossy(&printed).lines() {
            if let Some((commit, name)) = line.split_once('\t').filter(|(id, _)| is_commit(id)) {
                references.insert(name.trim_end_matches("^{}").to_owned(), commit.to_owned());
            }
        }
        Ok(references)
    }

    /// Finds the one commit that starts with these digits, which takes the repository's whole history. `model` is any
    /// commit of that repository.
    pub fn whole_commit(
        &self,
        address: &GitAddress,
        start: &str,
        model: &str,
    ) -> Result<Option<String>> {
        let context = &*self.context;
        let remote = Remote::new(context, address)?;
        let _work = context.store.begin_work(&*context.report)?;
        let mut scratch = Scratch::new(context, Digest::sha256(&**address))?;
        let repository = scratch.new_repository(model)?;
        repository.fetch_history(&remote)?;
        repository.find_commit(start)
    }
}

/// Fills the spool with the archive of a commit and its submodules, and checks its digest.
pub(super) fn make_archive(
    context: &Context,
    artifact: &Artifact,
    source: &GitSource,
    spool: &Spool,
) -> Result<()> {
    let mut scratch = Scratch::new(context, artifact.download_key())?;
    let snapshot = Snapshot::fetch(context, &mut scratch, source).map_err(|error| {
        if source.repository.is_on_github() && error.kind() == Kind::Failure {
            error.hint("kitpin uses git for a `github` library only if it has submodules that `exclude` does not name")
        } else {
            error
        }
    })?;
    // git's copy of the files and the archive are on the disk together.
    context
        .store
        .check_space(snapshot.size().saturating_mul(2))?;
    let spooled = Spooled {
        context,
        spool,
        position: 0,
    };
    let mut output = BufWriter::with_capacity(256 << 10, spooled);
    archive::write(&snapshot, &mut output)
        .context(|| format!("cannot make an archive of `{}`", source.repository))?;
    output.flush()?;
    let (found, size) = spool.digest()?;
    let Some(expected) = artifact.known_digest().filter(|known| *known != found) else {
        return spool.set_total(size);
    };
    let failure = Failure::WrongDigest {
        expected,
        found,
        size,
    };
    Err(Error::new(format!("the archive of {source}: {failure}")).hint(
        if artifact.digest_from == Some(DigestFrom::Project) {
            "check the library's `rev`, `exclude` and `sha256`; if all were right once, its tag has moved"
        } else {
            "a commit always gives the same archive, so the lock may have been edited; `kitpin lock --update NAME` \
             hashes it again"
        },
    ))
}

/// Appends to a spool.
struct Spooled<'a> {
    context: &'a Context,
    spool: &'a Spool,
    position: u64,
}

impl Write for Spooled<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.context.check_running()?;
        if !self
            .spool
            .write(self.spool.generation(), self.position, bytes)?
        {
            return Err(Error::interrupted().into());
        }
        self.position += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
