//! Fetches what vendors publish. A command asks for each thing once, however often the planner comes back to it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::Read;
use std::rc::Rc;

use super::apt::{Index, Unlisted, read_index};
use super::github;
use super::library::{self, Pin};
use crate::config::Location;
use crate::error::{Error, Result};
use crate::fetch::{Absence, Answer, Expected, Fetcher, FileInfo};
use crate::manifest::AptRepository;
use crate::model::{Digest, Origin};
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
                "a repository is passed over, with its releases: {words}"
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
            .recall(format!("{origin:?}"), || Pin::of(origin, &self.fetcher))
    }

    pub fn is_tag(&self, repository: &str, rev: &str) -> Result<bool> {
        library::is_tag(repository, rev, &self.fetcher)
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
