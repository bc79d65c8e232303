//! Fetches what vendors publish. A command asks for each thing once, however often the planner comes back to it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::Read;
use std::rc::Rc;

use super::apt::{Index, Unlisted, read_index};
use super::github;
use super::github_archive::lacks_submodules;
use super::library::{self, Pin};
use super::revision::{Revision, TAGS};
use crate::config::Location;
use crate::error::{Error, Kind, Result};
use crate::fetch::git::{Listing, References, commits_in};
use crate::fetch::{Absence, Answer, Expected, Fetcher, FileInfo};
use crate::manifest::AptRepository;
use crate::model::{Address, Artifact, Digest, GitAddress, Origin, RelPath};
use crate::report::Reporter;

const LARGEST_CHECKSUM_FILE: u64 = 1 << 20;
pub const IF_REFUSED: &str = "a 403 may be a proxy's refusal: check that it allows this address, and its credentials in netrc or `[tokens]`";

pub struct Records {
    fetcher: Fetcher,
    report: Reporter,
    indexes: Memory<Option<Rc<Index>>>,
    pages: Memory<Rc<[github::Release]>>,
    checksums: Memory<Rc<BTreeMap<String, Digest>>>,
    probes: Memory<Answer<FileInfo>>,
    pins: Memory<Pin>,
    references: Memory<Rc<References>>,
    gaps: Memory<bool>,
    commits: Memory<BTreeMap<RelPath, String>>,
    /// These are the repositories and archives that were not there, in the order of asking.
    pub absences: RefCell<Vec<Absence>>,
}

/// Remembers the answer to each question, even if that is a failure.
pub struct Memory<T>(RefCell<BTreeMap<String, Result<T>>>);

impl Records {
    pub fn new(fetcher: Fetcher, report: &Reporter) -> Self {
        Self {
            fetcher,
            report: report.clone(),
            absences: RefCell::default(),
            indexes: Memory::default(),
            pages: Memory::default(),
            checksums: Memory::default(),
            probes: Memory::default(),
            pins: Memory::default(),
            references: Memory::default(),
            gaps: Memory::default(),
            commits: Memory::default(),
        }
    }

    /// Returns `None` if there is no such repository.
    pub fn index(&self, repository: &AptRepository) -> Result<Option<Rc<Index>>> {
        let AptRepository {
            url,
            suite,
            section,
            host,
            ..
        } = repository;
        self.indexes.recall(
            format!("{url} {suite} {section:?} {host:?}"),
            || match read_index(repository, &self.fetcher, Unlisted::IsAbsent)? {
                Ok(index) => Ok(Some(Rc::new(index))),
                Err(absence) => self.do_without(repository, absence).map(|()| None),
            },
        )
    }

    /// A release's own repository may not exist yet. A shared one does, so an older release must not silently stand in
    /// for it.
    fn do_without(&self, repository: &AptRepository, absence: Absence) -> Result<()> {
        if repository.shared && absence.may_be_refusal {
            return Err(Error::new("cannot read the vendor's repository")
                .cause(absence.words)
                .hint(IF_REFUSED));
        }
        if repository.shared || absence.may_be_refusal {
            let words = &absence.words;
            self.report.warn(&format!(
                "a repository is skipped, so its releases are not listed: {words}"
            ));
        }
        self.absences.borrow_mut().push(absence);
        Ok(())
    }

    pub fn github_page(&self, repository: &str, page: usize) -> Result<Rc<[github::Release]>> {
        self.pages.recall(format!("{repository} {page}"), || {
            Ok(github::read_page(repository, page, &self.fetcher)?.into())
        })
    }

    /// Returns the digests by file name. There are none if the release has no checksum file.
    pub fn checksums(&self, address: &str) -> Result<Rc<BTreeMap<String, Digest>>> {
        self.checksums.recall(address.to_owned(), || {
            let expected = Expected {
                most_bytes: LARGEST_CHECKSUM_FILE,
                digest: None,
            };
            let place = Location::published(address)?;
            let mut file = match self.fetcher.document(&place, expected)? {
                Ok(file) => file,
                Err(Absence { words, .. }) => {
                    self.report
                        .warn(&format!("the vendor's checksum file is missing: {words}"));
                    return Ok(Rc::default());
                }
            };
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            let digests = digests_in(&String::from_utf8_lossy(&bytes)).ok_or_else(|| {
                Error::new(format!("cannot read the checksum file {place}"))
                    .cause("it is not lines of a SHA-256 and a file's name")
                    .hint("try again later; if a proxy serves it, check the proxy's copy")
            })?;
            Ok(Rc::new(digests))
        })
    }

    pub fn pin(&self, origin: &Origin) -> Result<Pin> {
        self.pins
            .recall(format!("{origin:?}"), || match &origin.address {
                Address::Git { repository, rev } => self.pin_in_git(origin, repository, rev),
                _ => Pin::of(origin, &self.fetcher),
            })
    }

    /// Pins the archive that kitpin makes of a commit.
    pub fn pin_in_git(&self, origin: &Origin, repository: &GitAddress, rev: &str) -> Result<Pin> {
        let commit = self.revision(repository, rev)?.commit;
        Ok(Pin {
            artifact: origin.artifact_of_commit(repository, &commit),
            commit: Some(commit),
        })
    }

    pub fn is_tag(&self, address: &Address) -> Result<bool> {
        match address {
            Address::Github { repository, rev } => library::is_tag(repository, rev, &self.fetcher),
            Address::Git { repository, rev } => Ok(self.revision(repository, rev)?.is_tag),
            _ => Ok(false),
        }
    }

    /// GitHub's API allows only a few requests without a token, so it is asked only where git cannot answer.
    pub fn tags(&self, repository: &GitAddress, address: &Address) -> Result<Vec<String>> {
        match (
            self.references(repository, Listing::BranchesAndTags),
            address,
        ) {
            (Err(of_git), Address::Github { repository, .. }) if of_git.kind() == Kind::Failure => {
                github::read_tags(repository, &self.fetcher)
                    .map_err(|error| error.cause(of_git.on_one_line()))
            }
            (references, _) => {
                let references = references?;
                let tags = references.keys().filter_map(|name| name.strip_prefix(TAGS));
                Ok(tags.map(str::to_owned).collect())
            }
        }
    }

    /// Tells whether this archive from GitHub, whose digest is known, lacks submodules that are not `excluded`.
    pub fn lacks_submodules(&self, archive: &Artifact, excluded: &[RelPath]) -> Result<bool> {
        self.gaps
            .recall(format!("{} {excluded:?}", archive.sha256), || {
                lacks_submodules(self.fetcher.cached(archive)?, excluded)
            })
    }

    /// Returns the commits in an archive that kitpin has made, by their folders.
    pub fn commits_in(&self, archive: &Artifact) -> Result<BTreeMap<RelPath, String>> {
        self.commits.recall(archive.sha256.to_string(), || {
            commits_in(self.fetcher.cached(archive)?)
        })
    }

    fn revision(&self, repository: &GitAddress, rev: &str) -> Result<Revision> {
        Revision::find(repository, rev, &self.fetcher, |listing| {
            self.references(repository, listing)
        })
    }

    fn references(&self, repository: &GitAddress, listing: Listing) -> Result<Rc<References>> {
        self.references
            .recall(format!("{repository} {listing:?}"), || {
                self.fetcher.references(repository, listing).map(Rc::new)
            })
    }

    pub fn probe(&self, address: &str) -> Result<Answer<FileInfo>> {
        self.probes.recall(address.to_owned(), || {
            let answer = self.fetcher.probe(&Location::published(address)?)?;
            self.absences.borrow_mut().extend(answer.clone().err());
            Ok(answer)
        })
    }
}

/// `sha256sum` puts a `*` before a name in its binary mode.
fn digests_in(text: &str) -> Option<BTreeMap<String, Digest>> {
    let mut digests = BTreeMap::new();
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let (digest, name) = line.trim().split_once(char::is_whitespace)?;
        let name = name.trim().trim_start_matches('*');
        digests.insert(name.to_owned(), digest.parse().ok()?);
    }
    (!digests.is_empty()).then_some(digests)
}

impl<T> Default for Memory<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T: Clone> Memory<T> {
    pub fn recall(&self, question: String, ask: impl FnOnce() -> Result<T>) -> Result<T> {
        if let Some(answer) = self.0.borrow().get(&question) {
            return answer.clone();
        }
        let answer = ask();
        self.0.borrow_mut().insert(question, answer.clone());
        answer
    }
}
