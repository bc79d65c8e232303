//! An artifact's own name and version, and its package URL.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::model::{Artifact, Recipe, RelPath, Source};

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
    /// From its first source in a registry. Without one, it goes by the recipe's name.
    pub fn of(recipe: &Recipe, artifact: &Artifact) -> Self {
        for source in artifact.sources() {
            let found = match &source {
                Source::Conda(path) => Self::of_conda(path),
                Source::Debian(path) => Self::of_debian(path),
                Source::Nuget(package) => package
                    .split_once('/')
                    .map(|(id, version)| Self::new("nuget", id, version, &[])),
                Source::Url(_) | Source::Git(_) => None,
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
        let commit = artifact
            .git
            .as_ref()
            .map(|git| format!("git+{}@{}", git.repository, git.commit));
        qualifiers.extend(commit.as_deref().map(|commit| ("vcs_url", commit)));
        Self::new(
            "generic",
            &recipe.name,
            &recipe.version.to_string(),
            &qualifiers,
        )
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
        let encoded = |text| utf8_percent_encode(text, RESERVED);
        let mut purl = format!("pkg:{kind}/{}@{}", encoded(name), encoded(version));
        for (index, (key, value)) in qualifiers.iter().enumerate() {
            let separator = if index == 0 { '?' } else { '&' };
            purl += &format!("{separator}{key}={}", encoded(value));
        }
        Self {
            name: name.to_owned(),
            version: version.to_owned(),
            purl,
        }
    }
}
