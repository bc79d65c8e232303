//! Says where a library's sources are, and what its address tells of it.

use std::fmt;
use std::str::FromStr;

use super::git_address::split_rev;
use super::public_url::{GITHUB, PublicUrl};
use super::{
    ArchiveDigest, Artifact, Digest, DigestFrom, FolderPath, Format, GitAddress, GitSource, List,
    Name, RelPath, Stage, Strip, Version,
};
use crate::error::{Error, Result};

/// This is the folder of a build's scratch space that gets the sources.
pub const SOURCES: &str = "source";
/// This is git's name for the default branch.
pub const DEFAULT_REV: &str = "HEAD";

#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    pub address: Address,
    /// For GitHub, this is the digest of the archive that is named after `rev`.
    pub sha256: Option<Digest>,
    /// The format is stated only if the address does not tell it.
    pub format: Option<Format>,
    /// These files, folders and submodules of a repository are left out.
    pub exclude: List<RelPath>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Address {
    Url(PublicUrl),
    Github { repository: String, rev: String },
    Git { repository: GitAddress, rev: String },
    Folder(FolderPath),
}

/// GitHub serves a repository's archive in two ways. Their wrapper folders differ, and so do their digests.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Endpoint {
    /// Anyone may ask this one as often as they like, but it has no private repository for a fine-grained token.
    Website,
    /// This one takes every kind of token, but allows only a few requests without one.
    Api,
}

impl Address {
    pub fn github(repository: &str, rev: Option<&str>) -> Result<Self> {
        let typed = repository.trim();
        let repository = typed.strip_prefix(GITHUB).unwrap_or(typed);
        let repository = repository.trim_end_matches('/').trim_end_matches(".git");
        // An `@` would be the end of a login, so the error does not repeat the text.
        if repository.split('/').count() != 2
            || !is_plain_path(repository)
            || repository.contains('@')
        {
            return Err(Error::new("this is not a repository on GitHub")
                .hint("write `OWNER/REPOSITORY`; a tag, branch or commit goes under `rev`"));
        }
        let rev = rev.map_or(DEFAULT_REV, str::trim);
        if !is_plain_path(rev) {
            return Err(Error::new(format!(
                "`{}` is not a tag, branch or commit",
                rev.escape_debug()
            ))
            .hint("write one as GitHub shows it, such as `v2.1`"));
        }
        Ok(Self::Github {
            repository: repository.to_owned(),
            rev: rev.to_owned(),
        })
    }

    pub fn git(repository: &str, rev: Option<&str>) -> Result<Self> {
        let repository = repository.parse()?;
        let rev = rev.map_or(DEFAULT_REV, str::trim);
        let is_special = |c: char| c.is_whitespace() || c.is_control() || "~^:?*[\\".contains(c);
        if rev.is_empty() || rev.starts_with('-') || rev.contains(is_special) || rev.contains("..")
        {
            return Err(Error::new("`rev` is not a tag, branch or commit")
                .hint("write one as git shows it, such as `v2.1`"));
        }
        Ok(Self::Git {
            repository,
            rev: rev.to_owned(),
        })
    }

    /// Parses an address from the command line. There a web address that names no file is taken for a repository's, since
    /// only a line of `kitpin.toml` could state the format of such an archive.
    pub fn typed(text: &str) -> Result<Self> {
        let address = text.parse()?;
        let (repository, rev) = split_rev(text);
        let last = repository.trim_end_matches('/').rsplit('/').next();
        let names_no_file = last.is_some_and(|last| !last.contains('.'));
        match address {
            Self::Url(_) if names_no_file => Ok(Self::git(repository, rev).unwrap_or(address)),
            _ => Ok(address),
        }
    }

    /// Returns the address that git takes and the revision, if the sources are in a repository.
    pub fn in_git(&self) -> Option<(GitAddress, &str)> {
        match self {
            Self::Github { repository, rev } => Some((GitAddress::on_github(repository), rev)),
            Self::Git { repository, rev } => Some((repository.clone(), rev)),
            _ => None,
        }
    }

    /// Returns the same repository at another revision, or `None` if this is no repository.
    pub fn at_rev(&self, rev: &str) -> Option<Result<Self>> {
        match self {
            Self::Github { repository, .. } => Some(Self::github(repository, Some(rev))),
            Self::Git { repository, .. } => Some(Self::git(repository, Some(rev))),
            _ => None,
        }
    }

    /// Tells whether the revision is this commit, or its start, so that it cannot move.
    pub fn spells_commit(&self, commit: &str) -> bool {
        self.in_git().is_some_and(|(_, rev)| spells(rev, commit))
    }

    /// Returns the name by which people know the library, if the address has one.
    pub fn name(&self) -> Option<Name> {
        let name = match self {
            Self::Github { repository, .. } => repository.split_once('/')?.1.to_owned(),
            Self::Git { repository, .. } => repository.name().to_owned(),
            Self::Folder(path) => return name_in_file(path.name()),
            Self::Url(url) => match url.strip_prefix(GITHUB) {
                Some(path) => path.split('/').nth(1)?.to_owned(),
                None => return name_in_file(&file_name(url)),
            },
        };
        as_name(&name)
    }

    /// Returns the version that the tag or the file's name spells. Otherwise the version is 0, with the commit behind it.
    pub fn version(&self, commit: Option<&str>) -> Result<Version> {
        let text = match self {
            Self::Url(url) => file_name(url),
            Self::Folder(path) => path.name().to_owned(),
            Self::Github { rev, .. } | Self::Git { rev, .. }
                if commit.is_some_and(|commit| spells(rev, commit)) =>
            {
                String::new()
            }
            Self::Github { rev, .. } | Self::Git { rev, .. } => rev.clone(),
        };
        match (version_in(&text), commit) {
            (Some((_, version)), _) => Ok(version),
            (None, Some(commit)) => format!("0+{commit:.12}").parse(),
            (None, None) => "0".parse(),
        }
    }
}

impl Origin {
    pub fn at(address: Address) -> Self {
        Self {
            address,
            sha256: None,
            format: None,
            exclude: List::default(),
        }
    }

    /// Refuses keys that do not fit the address.
    pub fn check(&self) -> Result<()> {
        if self.address.in_git().is_none() && !self.exclude.is_empty() {
            return Err(Error::new("`exclude` belongs to `github` or `git`")
                .hint("leave it out; one of the library's `patches` can delete files"));
        }
        if self.exclude.iter().any(|path| path.is_empty()) {
            return Err(Error::new("`exclude` names the whole repository")
                .hint("name files, folders or submodules, by their paths from its top"));
        }
        if matches!(self.address, Address::Git { .. }) && self.format.is_some() {
            return Err(Error::new("a library from `git` has no `format`")
                .hint("leave it out; kitpin makes the archive itself"));
        }
        if !matches!(self.address, Address::Folder(_)) {
            return self.artifact().validate();
        }
        if self.sha256.is_some() || self.format.is_some() {
            return Err(
                Error::new("a library from `path` has no `sha256` or `format`").hint(
                    "leave them out; the lock has only a folder's path, and its files may change",
                ),
            );
        }
        Ok(())
    }

    /// Returns the archive as the project names it. Without `sha256`, its digest is pending.
    pub fn artifact(&self) -> Artifact {
        self.artifact_from(Endpoint::Website)
    }

    /// Does the same for either of GitHub's endpoints. A `url` has only one archive, and that of a folder has no source.
    pub fn artifact_from(&self, endpoint: Endpoint) -> Artifact {
        let (url, file) = match &self.address {
            Address::Url(url) => (url.clone(), None),
            Address::Folder(_) => return self.artifact_without_source(),
            Address::Git { repository, rev } => return self.artifact_of_commit(repository, rev),
            Address::Github { repository, rev } => {
                // A mirror goes by this name, and `v1.0.tar.gz` would fit any repository.
                let file = format!("{repository}-{rev}.tar.gz").replace('/', "-");
                let url = match endpoint {
                    Endpoint::Website => {
                        PublicUrl::on_github(&format!("{repository}/archive/{rev}.tar.gz"))
                    }
                    Endpoint::Api => {
                        PublicUrl::in_github_api(&format!("{repository}/tarball/{rev}"))
                    }
                };
                (url, Some(file))
            }
        };
        Artifact {
            url: List(vec![url]),
            file,
            format: self.format,
            exclude: self
                .exclude
                .iter()
                .map(|path| globset::escape(path))
                .collect(),
            ..self.artifact_without_source()
        }
    }

    /// Returns the archive that kitpin makes of a commit. Its submodules are not known yet.
    pub fn artifact_of_commit(&self, repository: &GitAddress, commit: &str) -> Artifact {
        let source = GitSource {
            repository: repository.clone(),
            commit: commit.to_owned(),
            exclude: self.exclude.clone(),
            submodules: Default::default(),
        };
        Artifact {
            git: Some(source),
            strip: Strip::Count(1),
            ..self.artifact_without_source()
        }
    }

    fn artifact_without_source(&self) -> Artifact {
        let digest_from = self
            .sha256
            .map_or(DigestFrom::FirstDownload, |_| DigestFrom::Project);
        Artifact {
            stage: Stage::Source,
            sha256: self
                .sha256
                .map_or(ArchiveDigest::Pending, ArchiveDigest::Known),
            digest_from: Some(digest_from),
            strip: Strip::Auto,
            into: RelPath::known(SOURCES),
            ..Artifact::default()
        }
    }
}

/// Parses an archive's address, a git address with an optional `@REV`, or `OWNER/REPOSITORY[@REV]`, which may have
/// GitHub's address in front.
impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // npm's users put a `#` ahead of the revision.
        let text = &text.replacen(".git#", ".git@", 1);
        let path = text.strip_prefix(GITHUB).unwrap_or(text);
        let (repository, rev) = match path.split_once('@') {
            Some((repository, rev)) => (repository, Some(rev)),
            None => (path, None),
        };
        match (Self::github(repository, rev), GitAddress::split_typed(text)) {
            (Err(_), Some((repository, rev))) => Self::git(repository, rev),
            (Err(_), None) if text.contains("://") => text.parse().map(Self::Url),
            (outcome, _) => outcome,
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Url(url) => f.write_str(url),
            Self::Folder(path) => f.write_str(path),
            Self::Github { repository, rev } => write!(f, "{repository}@{rev}"),
            Self::Git { repository, rev } => write!(f, "{repository} at {rev}"),
        }
    }
}

/// Tells whether the text is a whole commit, of a repository that hashes with SHA-1 or with SHA-256.
pub fn is_commit(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.chars().all(|c| c.is_ascii_hexdigit())
}

/// Tells whether `rev` is the commit, or its start as git shortens it.
fn spells(rev: &str, commit: &str) -> bool {
    rev.len() >= 4 && commit.starts_with(&rev.to_ascii_lowercase())
}

/// Tells whether the text can stand in an address without escaping.
fn is_plain_path(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.+@".contains(c);
    text.split('/')
        .all(|part| !matches!(part, "" | "." | "..") && part.chars().all(is_plain))
}

/// Returns what an archive's file name has ahead of the version.
pub fn name_in_file(file: &str) -> Option<Name> {
    let end = version_in(file).map_or(file.len(), |(start, _)| start);
    as_name(file[..end].split('.').next()?)
}

fn as_name(text: &str) -> Option<Name> {
    let name = text.replace('+', "p").replace('.', "-");
    name.trim_end_matches(['-', '_']).parse().ok()
}

fn file_name(url: &PublicUrl) -> String {
    Artifact::at(url.clone(), None).file_name()
}

/// Finds a word that starts with a version, and returns its offset and that version. One with a dot is preferred.
fn version_in(text: &str) -> Option<(usize, Version)> {
    let (mut start, mut found) = (0, Vec::new());
    for word in text.split(['-', '_', '/']) {
        let digits = word.strip_prefix(['v', 'V']).unwrap_or(word);
        let end = digits.find(|c: char| !c.is_ascii_digit() && c != '.');
        let numbers = digits[..end.unwrap_or(digits.len())].trim_end_matches('.');
        let is_hash = word.split('.').next().is_some_and(is_commit);
        if let Ok(version) = numbers.parse::<Version>()
            && !is_hash
        {
            found.push((!numbers.contains('.'), start, version));
        }
        start += word.len() + 1;
    }
    let (_, start, version) = found.into_iter().min()?;
    Some((start, version))
}

#[cfg(test)]
mod tests {
    use super::*;

    const COMMIT: &str = "9683d557eb672ee2304f80f6682c51242d748a50";

    #[test]
    fn an_address_tells_name_and_version() {
        let file =
            |name: &str| Address::Url(format!("https://example.org/files/{name}").parse().unwrap());
        let rev = |rev| Address::github("example/Codec.js", Some(rev)).unwrap();
        for (address, name, version) in [
            (file("part-1.tar.gz"), "part", "1"),
            (file("part.zip"), "part", "0+9683d557eb67"),
            (file("json3_3.11.2.orig.tar.gz"), "json3", "3.11.2"),
            (file("fmtlib_10.1.1%2Bds1.orig.tar.gz"), "fmtlib", "10.1.1"),
            (file("libxml++-v2.6.tar.xz?raw=1"), "libxmlpp", "2.6"),
            (rev("v2.1"), "codec-js", "2.1"),
            (rev("rocm-6.4.3"), "codec-js", "6.4.3"),
            (rev("release/4-1.2"), "codec-js", "1.2"),
            (rev("main"), "codec-js", "0+9683d557eb67"),
            (rev("9683d55"), "codec-js", "0+9683d557eb67"),
        ] {
            assert_eq!(address.name().unwrap().to_string(), name);
            assert_eq!(address.version(Some(COMMIT)).unwrap().to_string(), version);
        }
        assert_eq!(file("v1.2.tar.gz").name(), None);
    }

    #[test]
    fn a_git_address_is_understood_as_people_type_it() {
        for (typed, repository, rev) in [
            (
                "git@h.test:team/codec.git",
                "git@h.test:team/codec.git",
                "HEAD",
            ),
            (
                "git@h.test:codec@release/2",
                "git@h.test:codec",
                "release/2",
            ),
            ("work:team/codec", "work:team/codec", "HEAD"),
            ("work:codec.git@v1", "work:codec.git", "v1"),
            ("work:codec.git#v1", "work:codec.git", "v1"),
            (
                "ssh://git@h.test:22/codec@v1",
                "ssh://git@h.test:22/codec",
                "v1",
            ),
            (
                "git+ssh://git@h.test/codec.git",
                "ssh://git@h.test/codec.git",
                "HEAD",
            ),
            ("git://h.test/codec@a@1", "git://h.test/codec", "a@1"),
            (
                "https://server/codec.git@v1",
                "https://server/codec.git",
                "v1",
            ),
            (
                "https://h.test/team/codec/",
                "https://h.test/team/codec/",
                "HEAD",
            ),
            (
                "https://h.test/a/_git/codec@v1.2",
                "https://h.test/a/_git/codec",
                "v1.2",
            ),
            (
                "git+https://github.com/a/codec@v1",
                "https://github.com/a/codec",
                "v1",
            ),
            ("file:///srv/codec/.git", "file:///srv/codec/.git", "HEAD"),
        ] {
            let address = Address::typed(typed).unwrap();
            assert_eq!(address, Address::git(repository, Some(rev)).unwrap());
            assert_eq!(address.name().unwrap().to_string(), "codec");
        }
        for archive in [
            "https://h.test/@a/b.tgz",
            "https://h.test/get?id=1",
            "file:///a.git/b.zip",
        ] {
            assert!(matches!(Address::typed(archive), Ok(Address::Url(_))));
        }
        let on_github = Address::typed("https://github.com/a/codec.git@v1");
        assert!(matches!(on_github, Ok(Address::Github { .. })));
        for login in [
            "me:pw@h.test/a/b",
            "https://me:12/pw@h.test/b.git",
            "me@a.test:pw@h.test/b.git",
        ] {
            assert!(Address::typed(login).is_err(), "{login}");
        }
    }
}
