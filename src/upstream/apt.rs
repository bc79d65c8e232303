//! An apt repository's `Packages` index, and the dependencies in it.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::io::Read;

use crate::config::Location;
use crate::error::{Context, Error, Result};
use crate::fetch::Fetcher;
use crate::manifest::AptRepository;
use crate::model::{Arch, Digest};
use crate::unpack::Compression;

const LARGEST_INDEX: u64 = 256 << 20;

#[derive(Debug, PartialEq)]
pub struct Package {
    pub name: String,
    pub version: String,
    pub file: String,
    pub sha256: Digest,
    pub size: u64,
    depends: String,
    provides: String,
}

pub struct Index(Vec<Package>);

impl Index {
    pub fn fetch(repository: &AptRepository, fetcher: &Fetcher) -> Result<Self> {
        let arch = if repository.platform().arch == Arch::Aarch64 {
            "arm64"
        } else {
            "amd64"
        };
        let base: Location = repository.url.parse()?;
        if matches!(&base, Location::Web(address) if !address.0.username().is_empty() || address.0.password().is_some())
        {
            return Err(
                Error::new("the `[apt]` address holds a user name or password")
                    .hint("move it to your netrc file"),
            );
        }
        let folder = base.join(&format!(
            "dists/{}/{}/binary-{arch}",
            repository.suite,
            repository.section.as_deref().unwrap_or("main")
        ));
        for extension in [".xz", ".gz", ""] {
            let Some(file) = fetcher.open_index(&folder.join(&format!("Packages{extension}")))?
            else {
                continue;
            };
            let mut text = Vec::new();
            let read = Compression::of_extension(extension)?
                .decoder(file)
                .and_then(|decoder| decoder.take(LARGEST_INDEX).read_to_end(&mut text));
            read.context(|| format!("cannot read the index in `{folder}`"))?;
            return Ok(Self(
                String::from_utf8_lossy(&text)
                    .replace("\r\n", "\n")
                    .split("\n\n")
                    .filter_map(parse_stanza)
                    .collect(),
            ));
        }
        Err(
            Error::new(format!("there is no `Packages` index in `{folder}`"))
                .hint("check `url`, `suite` and `section` under `[apt]`"),
        )
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|package| package.name == name)
    }

    /// The packages with all that they depend on, and the dependencies that the repository does not have.
    pub fn closure(
        &self,
        roots: &[String],
        skip: &[String],
    ) -> Result<(Vec<&Package>, BTreeSet<String>)> {
        let mut found = Vec::new();
        for root in roots {
            let names = self.0.iter().map(|package| &package.name);
            found.push(self.best(root).ok_or_else(|| {
                Error::new(format!("the repository has no package `{root}`")).suggest(
                    root,
                    "first of its packages",
                    names.take(400),
                )
            })?);
        }
        let (mut foreign, mut next) = (BTreeSet::new(), 0);
        while let Some(package) = found.get(next).copied() {
            next += 1;
            for dependency in package
                .depends
                .split(',')
                .map(str::trim)
                .filter(|text| !text.is_empty())
            {
                let names: Vec<&str> = dependency.split('|').map(name_in).collect();
                if names.iter().any(|name| {
                    skip.iter().any(|skipped| skipped == name)
                        || found.iter().any(|taken| taken.name == *name)
                }) {
                    continue;
                }
                match dependency.split('|').find_map(|choice| self.best(choice)) {
                    Some(needed) if found.contains(&needed) => {}
                    Some(needed) => found.push(needed),
                    None if names.iter().any(|name| self.has(name)) => {
                        let error = Error::new(format!(
                            "`{}` needs `{dependency}`, and the repository has no such version",
                            package.name
                        ));
                        return Err(error
                            .hint("choose another suite, or list that dependency under `skip`"));
                    }
                    None => foreign.extend(names.first().map(|name| (*name).to_owned())),
                }
            }
        }
        found.sort_by_key(|package| &package.name);
        found.dedup();
        Ok((found, foreign))
    }

    /// The newest package for `name (>= version)`, or else one that provides the name.
    fn best(&self, relation: &str) -> Option<&Package> {
        let name = name_in(relation);
        let limit = relation
            .split_once('(')
            .map(|(_, rest)| rest.trim().trim_end_matches(')'));
        let allowed = |package: &&Package| {
            limit.is_none_or(|limit| {
                let version = limit.trim_start_matches(['<', '>', '=']);
                let order = compare(&package.version, version.trim());
                match &limit[..limit.len() - version.len()] {
                    "<<" => order.is_lt(),
                    "<=" | "<" => order.is_le(),
                    ">>" => order.is_gt(),
                    ">=" | ">" => order.is_ge(),
                    _ => order.is_eq(),
                }
            })
        };
        let named = self
            .0
            .iter()
            .filter(|package| package.name == name)
            .filter(allowed)
            .max_by(|a, b| compare(&a.version, &b.version));
        named.or_else(|| {
            self.0.iter().find(|package| {
                !self.has(name)
                    && package
                        .provides
                        .split(',')
                        .any(|other| name_in(other) == name)
            })
        })
    }
}

fn name_in(relation: &str) -> &str {
    relation
        .trim()
        .split([' ', '(', ':'])
        .next()
        .unwrap_or_default()
}

fn parse_stanza(stanza: &str) -> Option<Package> {
    let unfolded = stanza.replace("\n ", " ");
    let field = |name: &str| {
        unfolded
            .lines()
            .filter_map(|line| line.split_once(':'))
            .find(|(key, _)| key.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.trim())
    };
    Some(Package {
        name: field("Package")?.to_owned(),
        version: field("Version")?.to_owned(),
        file: field("Filename")?.to_owned(),
        sha256: field("SHA256")?.parse().ok()?,
        size: field("Size")?.parse().ok()?,
        depends: format!(
            "{},{}",
            field("Pre-Depends").unwrap_or_default(),
            field("Depends").unwrap_or_default()
        ),
        provides: field("Provides").unwrap_or_default().to_owned(),
    })
}

/// Debian's order of versions (Debian Policy, 5.6.12).
fn compare(a: &str, b: &str) -> Ordering {
    fn parts(version: &str) -> [&str; 3] {
        let (epoch, rest) = version.split_once(':').unwrap_or(("0", version));
        let (upstream, revision) = rest.rsplit_once('-').unwrap_or((rest, "0"));
        [epoch, upstream, revision]
    }
    parts(a)
        .into_iter()
        .zip(parts(b))
        .map(|(a, b)| compare_part(a, b))
        .find(|order| order.is_ne())
        .unwrap_or(Ordering::Equal)
}

fn compare_part(mut a: &str, mut b: &str) -> Ordering {
    /// Takes a run of other characters and then a number. `~` sorts before the run's end, and letters before signs.
    fn take(text: &mut &str) -> (Vec<i32>, u128) {
        let (run, rest) = text.split_at(
            text.find(|c: char| c.is_ascii_digit())
                .unwrap_or(text.len()),
        );
        let (digits, rest) = rest.split_at(
            rest.find(|c: char| !c.is_ascii_digit())
                .unwrap_or(rest.len()),
        );
        *text = rest;
        let weight = |byte: u8| {
            if byte == b'~' {
                -1
            } else {
                i32::from(byte) + if byte.is_ascii_alphabetic() { 0 } else { 256 }
            }
        };
        (
            run.bytes().map(weight).chain([0]).collect(),
            digits.parse().unwrap_or(0),
        )
    }
    while !a.is_empty() || !b.is_empty() {
        let order = take(&mut a).cmp(&take(&mut b));
        if order.is_ne() {
            return order;
        }
    }
    Ordering::Equal
}

#[cfg(test)]
mod tests {
    #[test]
    fn versions_sort_as_dpkg_sorts_them() {
        let sorted = [
            "1.0~rc1-1",
            "1.0-1~22.04",
            "1.0-1",
            "1.0-10",
            "1.0a-1",
            "1.0+b-1",
            "1.2",
            "1.10",
            "1:0.1",
        ];
        assert!(sorted.is_sorted_by(|a, b| super::compare(a, b).is_lt()));
    }
}
