//! Versions as vendors write them (`31.1`, `10.0.26100.6584`), and requests for them.

use std::{cmp::Ordering, fmt, str::FromStr};

use crate::error::{Error, join_with};

/// Numbers between dots, perhaps with a pre-release mark such as `-rc1`. Missing numbers count as zero.
#[derive(Clone, Debug)]
pub struct Version {
    text: String,
    numbers: Vec<u64>,
    pre: String,
}

text_type!(Version, "a version such as `6.3.3`");

impl Version {
    pub fn number(&self, index: usize) -> u64 {
        self.numbers.get(index).copied().unwrap_or(0)
    }

    /// The request that follows this version's patch releases.
    pub fn series(&self) -> VersionReq {
        if !self.pre.is_empty() {
            return VersionReq::Series(self.clone());
        }
        let numbers: Vec<u64> = self.numbers.iter().copied().take(2).collect();
        let text = join_with(self.text.split('.').take(2), ".");
        VersionReq::Series(Self {
            text,
            numbers,
            pre: String::new(),
        })
    }
}

impl FromStr for Version {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self, Error> {
        let lower = typed.trim().to_ascii_lowercase();
        let text = lower.strip_prefix('v').unwrap_or(&lower);
        let (numbers, pre) = text.split_at(
            text.find(|c: char| !c.is_ascii_digit() && c != '.')
                .unwrap_or(text.len()),
        );
        let plain = pre
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '-' | '+'));
        match numbers.split('.').map(str::parse).collect() {
            Ok(numbers) if plain && text.len() <= 40 => Ok(Self {
                text: text.to_owned(),
                numbers,
                pre: pre.to_owned(),
            }),
            _ => Err(
                Error::new(format!("`{}` is not a version", typed.escape_debug()))
                    .hint("write numbers between dots, such as `6.3.3`"),
            ),
        }
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        let indices = 0..self.numbers.len().max(other.numbers.len());
        let by_numbers = indices
            .clone()
            .map(|i| self.number(i))
            .cmp(indices.map(|i| other.number(i)));
        by_numbers
            .then_with(|| (self.pre.is_empty(), &self.pre).cmp(&(other.pre.is_empty(), &other.pre)))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Version {}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

#[derive(Clone, Debug, Default)]
pub enum VersionReq {
    #[default]
    Any,
    /// Every version that starts with these numbers: `6.3` is 6.3.x, never 6.4.
    Series(Version),
    Range(semver::VersionReq),
}

text_type!(
    VersionReq,
    "a version such as `6.3`, or a range such as `>=7.1, <8`"
);

impl VersionReq {
    pub fn matches(&self, version: &Version) -> bool {
        match self {
            Self::Any => version.pre.is_empty(),
            Self::Series(start) => {
                start.pre == version.pre
                    && start
                        .numbers
                        .iter()
                        .enumerate()
                        .all(|(i, n)| version.number(i) == *n)
            }
            Self::Range(range) => {
                let plain =
                    semver::Version::new(version.number(0), version.number(1), version.number(2));
                version.pre.is_empty() && range.matches(&plain)
            }
        }
    }
}

impl FromStr for VersionReq {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self, Error> {
        let text = typed.trim().to_ascii_lowercase();
        if matches!(text.as_str(), "*" | "latest") {
            return Ok(Self::Any);
        }
        let series = text
            .trim_start_matches('=')
            .trim_end_matches(".x")
            .trim_end_matches(".*");
        series
            .parse()
            .map(Self::Series)
            .or_else(|_| text.replace('v', "").parse().map(Self::Range))
            .map_err(|_| {
                Error::new(format!(
                    "`{}` is not a version or a range",
                    typed.escape_debug()
                ))
                .hint("write a version such as `6.3`, or a range such as `>=7.1, <8`")
            })
    }
}

/// By spelling, because `6.3` asks for more than `6.3.0` does.
impl PartialEq for VersionReq {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}

impl fmt::Display for VersionReq {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Any => f.write_str("*"),
            Self::Series(start) => start.fmt(f),
            Self::Range(range) => range.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_match_what_they_say() {
        for (request, version, matches) in [
            ("6.3", "6.3.3", true),
            ("6.3", "6.4.0", false),
            ("6.3.3", "6.4.0", false),
            ("6.3", "6.30.0", false),
            ("V31.1", "31.1", true),
            ("31.1.0", "31.1", true),
            ("7.x", "7.14.0", true),
            (">=7.1, <8", "7.14.0", true),
            (">=7.1, <8", "10.1.0", false),
            ("2", "2.0.0-rc1", false),
            ("2.0.0-rc1", "2.0.0-rc1", true),
        ] {
            let found = request
                .parse::<VersionReq>()
                .unwrap()
                .matches(&version.parse().unwrap());
            assert_eq!(found, matches, "{request} and {version}");
        }
    }

    #[test]
    fn versions_sort_by_number() {
        let sorted: Vec<Version> = ["3.19.4", "7.2.2", "7.14.0-rc3", "7.14.0", "10.1.0", "21.12"]
            .map(|v| v.parse().unwrap())
            .into();
        assert!(sorted.is_sorted_by(|earlier, later| earlier < later));
    }
}
