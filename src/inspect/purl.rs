//! An artifact's own name and version, and its package URL.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::error::join_with;
use crate::model::{Artifact, GitSource, PublicUrl, Recipe, RelPath, Source, Stage};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~')
    .remove(b':');

pub struct Identity {
    pub name: String,
    pub version: String,
    pub purl: String,
}

impl Identity {
    /// It comes from the first source in a registry or a repository. Without one, it goes by the recipe's name.
    pub fn of(recipe: &Recipe, artifact: &Artifact) -> Self {
        for source in artifact.sources() {
            let found = match &source {
                Source::Conda(path) => Self::of_conda(path),
                Source::Debian(path) => Self::of_debian(path),
                Source::Nuget(package) => package
                    .split_once('/')
                    .map(|(id, version)| Self::new("nuget", id, version, &[])),
                Source::Git(git) => Self::of_git(recipe, git),
                Source::Url(url) if artifact.stage == Stage::Source => {
                    Self::of_github_archive(recipe, url)
                }
                Source::Url(_) => None,
            };
            if let Some(identity) = found {
                return identity;
            }
        }
        let checksum = format!("sha256:{}", artifact.sha256);
        let mut qualifiers = vec![("checksum", checksum.as_str())];
        if let Some(url) = artifact.url.first() {
            qualifiers.push(("download_url", &**url));
        }
        Self::new(
            "generic",
            &recipe.name,
            &recipe.version.to_string(),
            &qualifiers,
        )
    }

    /// Returns a name that tells the artifact from the package's others.
    pub fn part_name(self, recipe: &Recipe, artifact: &Artifact) -> String {
        if recipe.name == *self.name {
            artifact.file_name()
        } else {
            self.name
        }
    }

    /// The specification prefers a host's own type to `git`, which does not tell how the server is reached.
    fn of_git(recipe: &Recipe, git: &GitSource) -> Option<Self> {
        let url = git.repository.as_url()?;
        let host = url.host_str()?.to_lowercase();
        let path = percent_decode_str(url.path()).decode_utf8_lossy();
        let path = path
            .trim_matches('/')
            .trim_end_matches(".git")
            .trim_end_matches('/');
        let purl = match &*host {
            "github.com" => purl("github", &path.to_lowercase(), &git.commit, &[]),
            "bitbucket.org" => purl("bitbucket", &path.to_lowercase(), &git.commit, &[]),
            _ => {
                let scheme = if url.scheme() == "git" { "" } else { "git+" };
                let address = format!("{scheme}{url}@{}", git.commit);
                purl(
                    "git",
                    &format!("{host}/{path}"),
                    &git.commit,
                    &[("vcs_url", &address)],
                )
            }
        };
        Some(Self::of_library(recipe, purl))
    }

    fn of_github_archive(recipe: &Recipe, url: &PublicUrl) -> Option<Self> {
        let (repository, rev) = url.revision_on_github()?;
        let rev = percent_decode_str(rev).decode_utf8_lossy();
        let commit = recipe
            .library
            .as_ref()
            .and_then(|own| own.commit.as_deref());
        let purl = purl(
            "github",
            &repository.to_lowercase(),
            commit.unwrap_or(&rev),
            &[],
        );
        if recipe.library.is_some() {
            return Some(Self::of_library(recipe, purl));
        }
        // A manifest's sources may be those of another project, as abseil's are for protobuf.
        Some(Self {
            name: repository.rsplit('/').next()?.to_owned(),
            version: rev.trim_start_matches('v').to_owned(),
            purl,
        })
    }

    fn of_library(recipe: &Recipe, purl: String) -> Self {
        Self {
            name: recipe.name.to_string(),
            version: recipe.version.to_string(),
            purl,
        }
    }

    fn of_conda(path: &RelPath) -> Option<Self> {
        let [channel, subdir, file] = path.parts().collect::<Vec<_>>()[..] else {
            return None;
        };
        let (stem, kind) = match file.strip_suffix(".conda") {
            Some(stem) => (stem, "conda"),
            None => (file.strip_suffix(".tar.bz2")?, "tar.bz2"),
        };
        let [build, version, name] = stem.rsplitn(3, '-').collect::<Vec<_>>()[..] else {
            return None;
        };
        let qualifiers = [
            ("build", build),
            ("channel", channel),
            ("subdir", subdir),
            ("type", kind),
        ];
        Some(Self::new("conda", name, version, &qualifiers))
    }

    fn of_debian(path: &RelPath) -> Option<Self> {
        let (name, rest) = path.parts().last()?.split_once('_')?;
        let (version, arch) = match rest.strip_suffix(".deb") {
            Some(stem) => stem.rsplit_once('_')?,
            None => (rest.split_once(".orig")?.0, "source"),
        };
        Some(Self::new("deb/debian", name, version, &[("arch", arch)]))
    }

    fn new(kind: &str, name: &str, version: &str, qualifiers: &[(&str, &str)]) -> Self {
        Self {
            name: name.to_owned(),
            version: version.to_owned(),
            purl: purl(kind, name, version, qualifiers),
        }
    }
}

/// `path` is the name, after any namespace. The qualifiers are in the order of their keys.
fn purl(kind: &str, path: &str, version: &str, qualifiers: &[(&str, &str)]) -> String {
    let encoded = |text| utf8_percent_encode(text, RESERVED);
    let path = join_with(path.split('/').map(encoded), "/");
    let mut purl = format!("pkg:{kind}/{path}@{}", encoded(version));
    for (index, (key, value)) in qualifiers.iter().enumerate() {
        let separator = if index == 0 { '?' } else { '&' };
        purl += &format!("{separator}{key}={}", encoded(value));
    }
    purl
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Address, Layout, Name, Origin};

    #[test]
    fn a_repository_has_one_package_url_however_it_is_reached() {
        let recipe = Recipe::of_layout(
            Name::known("codec"),
            "1".parse().unwrap(),
            Layout::default(),
        );
        for (typed, expected) in [
            ("Some/Codec@c0de", "pkg:github/some/codec@c0de"),
            (
                "git@github.com:Some/Codec.git@c0de",
                "pkg:github/some/codec@c0de",
            ),
            (
                "https://github.com/a/b/archive/refs/tags/x/1.zip",
                "pkg:github/a/b@x%2F1",
            ),
            (
                "https://github.com/a/b/releases/download/v1/b.tgz",
                "pkg:github/a/b@v1",
            ),
            (
                "https://api.github.com/repos/a/b/tarball/c0de",
                "pkg:github/a/b@c0de",
            ),
            (
                "https://bitbucket.org/A/b.git@c0de",
                "pkg:bitbucket/a/b@c0de",
            ),
            (
                "git@h.test:Team/b.git@c0de",
                "pkg:git/h.test/Team/b@c0de?vcs_url=git%2Bssh:%2F%2Fgit%40h.test%2FTeam%2Fb.git%40c0de",
            ),
            (
                "git://h.test:99/a%20b@c0de",
                "pkg:git/h.test/a%20b@c0de?vcs_url=git:%2F%2Fh.test:99%2Fa%2520b%40c0de",
            ),
        ] {
            let artifact = Origin::at(typed.parse::<Address>().unwrap()).artifact();
            assert_eq!(Identity::of(&recipe, &artifact).purl, expected);
        }
    }
}
