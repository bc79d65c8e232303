//! Finds out which of a template's releases exist, and fills in their artifacts.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use super::apt::{Selection, releases_in};
use super::github::PAGE;
use super::library::Pin;
use super::records::{IF_REFUSED, Memory, Records};
use super::revision::TAGS;
use super::tags::ReleaseTag;
use crate::error::{Error, Kind, Result, join};
use crate::fetch::{Answer, Fetcher, FileInfo};
use crate::manifest::{AptRepository, Conditions, Manifest, Template};
use crate::model::{
    Address, ArchiveDigest, Artifact, Digest, DigestFrom, Name, Origin, Recipe, Stage, Uses,
    Version, VersionReq,
};
use crate::report::Reporter;
use crate::store::{FirstDownload, Store};

/// This many pages of GitHub's list of releases reach back further than any template.
const MOST_PAGES: usize = 5;

pub struct Upstream {
    records: Records,
    store: Store,
    report: Reporter,
    /// These are the digests that first downloads have given, by address: the lock's, and those that this command has
    /// learnt.
    hashed: RefCell<BTreeMap<String, Hashed>>,
    /// This is what the libraries that this command has read were found to use, by the content of their recipes.
    uses: RefCell<BTreeMap<Digest, Uses>>,
    answers: Memory<Vec<Version>>,
    seen: RefCell<BTreeMap<Name, BTreeSet<Version>>>,
    /// The planner may come back to a release, and each of these warnings is given once.
    warned: RefCell<BTreeSet<String>>,
}

#[derive(Clone, Copy)]
struct Hashed {
    sha256: Digest,
    size: Option<u64>,
    is_from_lock: bool,
}

/// Holds a release, with the artifacts that some conditions select.
pub struct Found {
    pub manifest: Manifest,
    pub recipe: Recipe,
}

impl Upstream {
    /// An address that a `locked` recipe has keeps that recipe's digest.
    pub fn new<'a>(
        fetcher: Fetcher,
        store: &Store,
        report: &Reporter,
        locked: impl Iterator<Item = &'a Recipe>,
    ) -> Self {
        let mut first_downloads = BTreeMap::new();
        for artifact in locked.flat_map(|recipe| &recipe.artifact) {
            if let Some((url, sha256)) = artifact.first_download().zip(artifact.known_digest()) {
                let hashed = Hashed {
                    sha256,
                    size: artifact.size,
                    is_from_lock: true,
                };
                first_downloads.insert(url, hashed);
            }
        }
        Self {
            records: Records::new(fetcher, report),
            store: store.clone(),
            report: report.clone(),
            hashed: RefCell::new(first_downloads),
            uses: RefCell::default(),
            answers: Memory::default(),
            seen: RefCell::default(),
            warned: RefCell::default(),
        }
    }

    pub fn learn_uses(&self, content: Digest, uses: Uses) {
        self.uses.borrow_mut().insert(content, uses);
    }

    pub fn uses_of(&self, content: Digest) -> Option<Uses> {
        self.uses.borrow().get(&content).cloned()
    }

    /// Lists the template's releases that may answer a request, newest first. One that no list has is among them if the
    /// request spells it, since archives can appear before any list.
    pub fn versions(&self, template: &Template, request: &VersionReq) -> Result<Vec<Version>> {
        let (first, profile) = (&template.first, template.upstream.profile);
        let request = &template.without_alias(request);
        let question = format!("{} {} {profile:?} {request}", first.name, first.version);
        self.answers.recall(question, || {
            let mut versions = BTreeSet::new();
            match request {
                VersionReq::Series(start) if !start.is_shorter_than(&first.version) => {
                    versions.insert(template.spelling(start));
                }
                VersionReq::Series(start) => {
                    versions = self.listed_if_possible(template, request, start)?;
                    if !versions.iter().any(|version| request.matches(version)) {
                        versions.insert(template.spelling(start));
                    }
                }
                _ => versions = self.listed(template, request)?,
            }
            versions.retain(|version| template.covers(version) && request.matches(version));
            Ok(versions.into_iter().rev().collect())
        })
    }

    /// Lists the releases next to one that does not exist, as far as the template's list can be had.
    pub fn nearest(&self, template: &Template, wanted: &Version) -> Vec<Version> {
        let _ = self.listed(template, &VersionReq::Any);
        let seen = self.seen.borrow();
        let Some(versions) = seen.get(&template.first.name) else {
            return Vec::new();
        };
        let released = || {
            versions
                .iter()
                .filter(|other| VersionReq::Any.matches(other))
        };
        let below = released().rfind(|other| *other < wanted);
        let above = released().find(|other| *other > wanted);
        below.into_iter().chain(above).cloned().collect()
    }

    /// Adds the first addresses that had nothing, since a wrong `[rewrite]` looks just like a release that does not
    /// exist.
    pub fn with_absences(&self, mut error: Error) -> Error {
        for absence in self.records.absences.borrow().iter().take(2) {
            error = error.cause(&absence.words);
            if absence.may_be_refusal {
                error = error.hint(IF_REFUSED);
            }
        }
        error
    }

    /// Says once why an archive that the vendor may have is not taken.
    pub fn report_unanswered(&self, archive: &str, error: &Error) {
        let start = format!("{archive} is not in the catalog");
        if !self.warned.borrow_mut().insert(start.clone()) {
            return;
        }
        if error.kind() == Kind::NotAsked {
            self.report.note(&format!(
                "{start}, and its vendor is not asked with `--offline` or a mirror"
            ));
        } else {
            let why = error.on_one_line();
            self.report
                .warn(&format!("{start}, and its vendor did not answer: {why}"));
        }
    }

    /// Returns `None` if the vendor has no such release, or no archive of it for these conditions.
    pub fn find(
        &self,
        template: &Template,
        version: &Version,
        conditions: &Conditions,
    ) -> Result<Option<Found>> {
        let manifest = template.at(version)?;
        match manifest.repository_of_artifacts() {
            Some(repository) => self.in_repository(&manifest, repository, conditions),
            None => self.at_addresses(manifest, conditions),
        }
    }

    /// Returns a library's archive. It has a digest only if the lock or this command has one for its address.
    ///
    /// Only an archive with a digest is looked into. So one from GitHub gives way to one with submodules after its first
    /// download, and the commits of submodules are known after theirs.
    pub fn pin(&self, origin: &Origin) -> Result<Pin> {
        let mut pin = self.records.pin(origin)?;
        if self.give_digest(&mut pin.artifact)
            && pin.artifact.git.is_none()
            && let Some((repository, rev)) = origin.address.in_git()
            && self
                .records
                .lacks_submodules(&pin.artifact, &origin.exclude)?
        {
            let rev = pin.commit.as_deref().unwrap_or(rev);
            pin = self.records.pin_in_git(origin, &repository, rev)?;
            self.give_digest(&mut pin.artifact);
        }
        if pin.artifact.git.is_some() && pin.artifact.known_digest().is_some() {
            let commits = self.records.commits_in(&pin.artifact)?;
            pin.take_submodules(commits)?;
        }
        Ok(pin)
    }

    /// Returns the commit that the origin's revision is at now, and downloads no archive.
    pub fn commit_of(&self, origin: &Origin) -> Result<Option<String>> {
        Ok(self.records.pin(origin)?.commit)
    }

    pub fn is_tag(&self, address: &Address) -> Result<bool> {
        self.records.is_tag(address)
    }

    /// Returns the newest release in the series of the address's tag, or `None` if it is not at the tag of a release.
    pub fn newest_tag(&self, address: &Address) -> Result<Option<ReleaseTag>> {
        let Some((repository, rev)) = address.in_git() else {
            return Ok(None);
        };
        let Some(own) = ReleaseTag::parse(rev.trim_start_matches(TAGS)) else {
            return Ok(None);
        };
        let tags = self.records.tags(&repository, address)?;
        Ok(tags
            .contains(&own.name)
            .then(|| own.newest_among(tags.iter().map(String::as_str))))
    }

    /// Does the same as `pin`, but forgets the digest that the lock has for the archive's address.
    pub fn pin_again(&self, origin: &Origin) -> Result<Pin> {
        let pin = self.records.pin(origin)?;
        self.hashed.borrow_mut().retain(|url, hashed| {
            pin.artifact.first_download().as_ref() != Some(url) || !hashed.is_from_lock
        });
        self.pin(origin)
    }

    /// For the rest of this command, the address holds what the record says.
    pub fn learn(&self, url: &str, record: &FirstDownload) {
        let hashed = Hashed {
            sha256: record.sha256,
            size: Some(record.size),
            is_from_lock: false,
        };
        self.hashed.borrow_mut().insert(url.to_owned(), hashed);
    }

    /// A failure is final only where the list is the index that the archives come from too.
    fn listed_if_possible(
        &self,
        template: &Template,
        request: &VersionReq,
        start: &Version,
    ) -> Result<BTreeSet<Version>> {
        match self.listed(template, request) {
            Err(error) if template.first.repository_of_artifacts().is_none() => {
                if matches!(error.kind(), Kind::Interrupted | Kind::NotAsked) {
                    return Err(error);
                }
                let (name, guess) = (&template.first.name, template.spelling(start));
                self.report.warn(&format!(
                    "the releases of `{name}` {request} cannot be listed, so kitpin looks only for {guess}: {}",
                    error.on_one_line()
                ));
                Ok(BTreeSet::new())
            }
            outcome => outcome,
        }
    }

    /// A list that comes in pages is read until it has something for the request.
    fn listed(&self, template: &Template, request: &VersionReq) -> Result<BTreeSet<Version>> {
        let publication = &template.upstream;
        let mut versions: BTreeSet<Version> = publication.versions.iter().cloned().collect();
        if let Some(repository) = template.first.apt.as_ref().filter(|apt| apt.shared)
            && let Some(index) = self.records.index(repository)?
        {
            versions.extend(releases_in(repository, &index)?);
        }
        if let Some(repository) = &publication.github {
            for page in 1..=MOST_PAGES {
                let releases = self.records.github_page(repository, page)?;
                for release in releases.iter() {
                    versions.extend(release.version(&publication.tag_prefix));
                }
                if releases.len() < PAGE || versions.iter().any(|found| request.matches(found)) {
                    break;
                }
            }
        }
        versions.retain(|version| template.covers(version));
        let mut seen = self.seen.borrow_mut();
        let of_package = seen.entry(template.first.name.clone()).or_default();
        of_package.extend(versions.iter().cloned());
        Ok(versions)
    }

    fn in_repository(
        &self,
        manifest: &Manifest,
        repository: &AptRepository,
        conditions: &Conditions,
    ) -> Result<Option<Found>> {
        let Some(index) = self.records.index(repository)? else {
            return Ok(None);
        };
        if repository.shared && !releases_in(repository, &index)?.contains(&manifest.version) {
            return Ok(None);
        }
        let Ok(components) = manifest.components_with_needs(conditions.components) else {
            return Ok(None);
        };
        let gpus = Some(conditions.gpus);
        let selection = Selection::of(manifest, repository, &index, &components, gpus)?;
        let mut manifest = manifest.clone();
        for (_, artifact) in selection.archives {
            manifest.artifact.push(Artifact {
                digest_from: Some(DigestFrom::Index),
                ..artifact
            });
        }
        let Ok(mut recipe) = manifest.recipe(conditions) else {
            return Ok(None);
        };
        recipe.kernels = selection.kernels.into_iter().map(str::to_owned).collect();
        for (component, targets) in selection.without_kernels {
            let warning = format!(
                "`{component}` of {recipe} has no prebuilt kernels or tuning data for {}; it compiles kernels when they are first used, and may be slower",
                join(targets)
            );
            if self.warned.borrow_mut().insert(warning.clone()) {
                self.report.warn(&warning);
            }
        }
        Ok(Some(Found { manifest, recipe }))
    }

    /// Where a family's archive or a prebuilt tool is not there, the manifest may have another way.
    fn at_addresses(
        &self,
        mut manifest: Manifest,
        conditions: &Conditions,
    ) -> Result<Option<Found>> {
        let mut looked_up = BTreeSet::new();
        loop {
            let Ok(recipe) = manifest.recipe(conditions) else {
                return Ok(None);
            };
            let Some(open) = recipe
                .unhashed()
                .find(|open| !looked_up.contains(&open.url[0].to_string()))
            else {
                return Ok(Some(Found { manifest, recipe }));
            };
            looked_up.insert(open.url[0].to_string());
            let is_same = |other: &Artifact| other.pending_address() == open.pending_address();
            match self.pinned(open, &manifest)? {
                Some(pinned) => {
                    let alike = manifest.artifact.iter_mut();
                    for artifact in alike.filter(|other| is_same(other)) {
                        artifact.sha256 = pinned.sha256;
                        artifact.digest_from = pinned.digest_from;
                        artifact.size = pinned.size;
                    }
                }
                None if recipe.family.is_some() || open.stage == Stage::Tool => {
                    manifest.artifact.retain(|other| !is_same(other));
                    if manifest.artifact.iter().all(|other| other.family.is_none())
                        && recipe.family.is_some()
                    {
                        return Ok(None);
                    }
                }
                None => return Ok(None),
            }
        }
    }

    /// Returns the artifact with its size and the best digest that can be had without a download, or `None` if the file
    /// is not there.
    fn pinned(&self, open: &Artifact, manifest: &Manifest) -> Result<Option<Artifact>> {
        let url = &open.url[0];
        let mut artifact = open.clone();
        if self.give_digest(&mut artifact) {
            return Ok(Some(artifact));
        }
        let stated = self.records.probe(url);
        if let Some(record) = self.store.first_download(url)?
            && self.still_holds(url, &record, &stated)
        {
            self.learn(url, &record);
            self.give_digest(&mut artifact);
            return Ok(Some(artifact));
        }
        let Ok(stated) = stated? else {
            return Ok(None);
        };
        let name = open.file_name();
        artifact.size = stated.size;
        if let Some(digest) = self.in_checksum_file(manifest, &name)? {
            (artifact.sha256, artifact.digest_from) =
                (ArchiveDigest::Known(digest), Some(DigestFrom::ChecksumFile));
        }
        if artifact.known_digest().is_none()
            && let Some((digest, size)) = self.on_github(manifest, &name)
        {
            (artifact.sha256, artifact.digest_from) =
                (ArchiveDigest::Known(digest), Some(DigestFrom::Index));
            artifact.size = size.or(artifact.size);
        }
        Ok(Some(artifact))
    }

    /// Returns false if no digest is known for the artifact's address.
    fn give_digest(&self, artifact: &mut Artifact) -> bool {
        let hashed = artifact
            .first_download()
            .and_then(|url| self.hashed.borrow().get(&url).copied());
        if let Some(hashed) = hashed {
            (artifact.sha256, artifact.size) = (ArchiveDigest::Known(hashed.sha256), hashed.size);
        }
        hashed.is_some()
    }

    /// A release's archive may have gigabytes, so it is not downloaded again while its server says that it is the same.
    fn still_holds(
        &self,
        url: &str,
        record: &FirstDownload,
        stated: &Result<Answer<FileInfo>>,
    ) -> bool {
        match stated {
            Ok(Ok(now)) => {
                now.version.is_some()
                    && now.version == record.version
                    && now.size.is_none_or(|size| size == record.size)
            }
            Err(error) if error.kind() == Kind::NotAsked => {
                self.report.note(&format!(
                    "{url} is not asked because of `--offline` or a mirror; the store's digest of this release may be \
                     out of date"
                ));
                true
            }
            _ => false,
        }
    }

    fn in_checksum_file(&self, manifest: &Manifest, file: &str) -> Result<Option<Digest>> {
        let publication = manifest.upstream.as_ref();
        let Some(address) = publication.and_then(|all| all.checksums.as_ref()) else {
            return Ok(None);
        };
        Ok(self.records.checksums(address)?.get(file).copied())
    }

    /// Only recent files have a digest there. Many networks and proxies lack GitHub's API, which stops nothing.
    fn on_github(&self, manifest: &Manifest, file: &str) -> Option<(Digest, Option<u64>)> {
        let publication = manifest.upstream.as_ref()?;
        let newest = self.records.github_page(publication.github.as_ref()?, 1);
        let releases = newest
            .inspect_err(|error: &Error| self.report.detail(&error.on_one_line()))
            .ok()?;
        let is_meant = |version: Version| version == manifest.version;
        let release = releases.iter().find(|release| {
            release
                .version(&publication.tag_prefix)
                .is_some_and(is_meant)
        })?;
        release.digest_and_size(file)
    }
}
