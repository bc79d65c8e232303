//! Defines versions as vendors write them (`31.1`, `10.0.26100.6584`), and requests for them.

use std::{cmp::Ordering, fmt, str::FromStr};

use crate::error::{Error, join_with};

/// A version is numbers between dots, perhaps with a suffix such as `-rc1` or `w`. Missing numbers count as zero.
#[derive(Clone, Debug)]
pub struct Version {
    text: String,
    numbers: Vec<u64>,
    suffix: String,
}

text_type!(Version, "a version such as `6.3.3`");

/// Says where a suffix puts a version, beside the one with the same numbers and no suffix.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
enum Phase {
    /// An example is `2.0-dev3`.
    Development,
    /// Examples are `2.0-rc1` and `2.0b2`.
    Preview,
    Release,
    /// Examples are `1.1.1w`, `9.6p1` and `1.2+ds`.
    Patch,
}

/// This is a run of digits or of letters in a suffix.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
enum SuffixPart<'a> {
    Number(u128),
    Word(&'a str),
}

impl Version {
    pub fn number(&self, index: usize) -> u64 {
        self.numbers.get(index).copied().unwrap_or(0)
    }

    /// Returns the request that follows this version's patch releases.
    pub fn series(&self) -> VersionReq {
        let series = Self {
            text: join_with(self.text.split('.').take(2), "."),
            numbers: self.numbers.iter().copied().take(2).collect(),
            suffix: String::new(),
        };
        if self.is_in(&series) {
            VersionReq::Series(series)
        } else {
            VersionReq::Series(self.clone())
        }
    }

    /// Spells the version with as many numbers as `model` has, where only zeros differ: `10.9` becomes `10.9.0`.
    pub fn spelled_like(&self, model: &Self) -> Self {
        let significant = self.numbers.iter().rposition(|number| *number != 0);
        let count = model.numbers.len().max(significant.map_or(0, |at| at + 1));
        let numbers: Vec<u64> = (0..count).map(|index| self.number(index)).collect();
        Self {
            text: join_with(&numbers, ".") + &self.suffix,
            numbers,
            suffix: self.suffix.clone(),
        }
    }

    /// Tells whether this version leaves out numbers that `model` has.
    pub fn is_shorter_than(&self, model: &Self) -> bool {
        self.numbers.len() < model.numbers.len()
    }

    /// `1.1.1w` is in `1.1`, but `1.1.1` is a release of its own.
    fn is_in(&self, series: &Self) -> bool {
        let mut numbers = series.numbers.iter().enumerate();
        let starts_alike = numbers.all(|(index, number)| self.number(index) == *number);
        let is_wider = series.suffix.is_empty() && series.numbers.len() < self.numbers.len();
        starts_alike && (series.suffix == self.suffix || is_wider && self.is_released())
    }

    fn is_released(&self) -> bool {
        self.phase() >= Phase::Release
    }

    fn phase(&self) -> Phase {
        use SuffixPart::{Number, Word};
        if self.suffix.is_empty() {
            return Phase::Release;
        }
        if self.suffix.starts_with('+') {
            return Phase::Patch;
        }
        match self.suffix_parts()[..] {
            [Word("dev" | "snapshot" | "nightly"), ..] => Phase::Development,
            [Word("alpha" | "beta" | "pre" | "preview" | "rc"), ..] => Phase::Preview,
            [Word("p" | "pl" | "patch" | "post"), ..] => Phase::Patch,
            _ if self.suffix.starts_with('-') => Phase::Preview,
            [Word(_), Number(_), ..] => Phase::Preview,
            _ => Phase::Patch,
        }
    }

    fn suffix_parts(&self) -> Vec<SuffixPart<'_>> {
        let mut suffix_parts = Vec::new();
        for mut rest in self.suffix.split(['.', '-', '+']) {
            while !rest.is_empty() {
                let digits = rest.starts_with(|c: char| c.is_ascii_digit());
                let end = rest.find(|c: char| c.is_ascii_digit() != digits);
                let (run, later) = rest.split_at(end.unwrap_or(rest.len()));
                suffix_parts.push(
                    run.parse()
                        .map_or(SuffixPart::Word(run), SuffixPart::Number),
                );
                rest = later;
            }
        }
        suffix_parts
    }
}

impl FromStr for Version {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self, Error> {
        let lower = typed.trim().to_ascii_lowercase();
        let text = lower.strip_prefix('v').unwrap_or(&lower);
        let end_of_numbers = text.find(|c: char| !c.is_ascii_digit() && c != '.');
        let (numbers, suffix) = text.split_at(end_of_numbers.unwrap_or(text.len()));
        let plain = suffix
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '-' | '+'));
        match numbers.split('.').map(str::parse).collect() {
            Ok(numbers) if plain && text.len() <= 40 => Ok(Self {
                text: text.to_owned(),
                numbers,
                suffix: suffix.to_owned(),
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
        let own = indices.clone().map(|index| self.number(index));
        own.cmp(indices.map(|index| other.number(index)))
            .then_with(|| self.phase().cmp(&other.phase()))
            .then_with(|| self.suffix_parts().cmp(&other.suffix_parts()))
            .then_with(|| self.suffix.cmp(&other.suffix))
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
    /// This matches every version that starts with these numbers: `6.3` is 6.3.x, never 6.4.
    Series(Version),
    Range(semver::VersionReq),
}

text_type!(
    VersionReq,
    "a version such as `6.3`, or a range such as `>=7.1, <8`"
);

impl VersionReq {
    /// A range is about the version proper; a plain version may also be an alias.
    pub fn accepts(&self, version: &Version, aliases: &[Version]) -> bool {
        self.matches(version)
            || matches!(self, Self::Series(_)) && aliases.iter().any(|alias| self.matches(alias))
    }

    pub fn matches(&self, version: &Version) -> bool {
        match self {
            Self::Any => version.is_released(),
            Self::Series(series) => version.is_in(series),
            Self::Range(range) => {
                let plain =
                    semver::Version::new(version.number(0), version.number(1), version.number(2));
                version.is_released() && range.matches(&plain)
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

/// Requests are compared by spelling, because `6.3` admits more than `6.3.0` does.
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
            ("*", "2.0rc1", false),
            ("*", "1.1.1w", true),
            ("1.1", "1.1.1w", true),
            (">=1.1", "1.1.1w", true),
            ("1.1.1", "1.1.1w", false),
            ("1.1.1w", "1.1.1w", true),
            ("1.1.1w", "1.1.1v", false),
        ] {
            let found = request
                .parse::<VersionReq>()
                .unwrap()
                .matches(&version.parse().unwrap());
            assert_eq!(found, matches, "{request} and {version}");
        }
    }

    const IN_ORDER: &str = "1.1.1 1.1.1a 1.1.1w 1.1.1za 1.1.2 2.0-dev1 2.0a1 2.0-beta.2 2.0-beta.11 \
        2.0-rc9 2.0-rc10 2.0 2.0p1 2.0p10 3.19.4 7.2.2 7.14.0-rc3 7.14.0 10.1.0 21.12 2024a 2024b";

    fn in_order() -> Vec<Version> {
        IN_ORDER
            .split(' ')
            .map(|text| text.parse().unwrap())
            .collect()
    }

    #[test]
    fn versions_sort_as_people_read_them() {
        let versions = in_order();
        for (index, earlier) in versions.iter().enumerate() {
            for later in &versions[index + 1..] {
                assert!(earlier < later, "{earlier} comes before {later}");
                assert!(later > earlier, "{later} comes after {earlier}");
            }
        }
    }

    #[test]
    fn every_version_is_in_its_own_series() {
        for version in in_order() {
            assert!(version.series().matches(&version), "{version}");
        }
    }

    #[test]
    fn fuzz_versions() {
        let seeds = [
            "6.3.3",
            "v1.1.1w",
            "7.14.0rc3",
            "0+8ce1cfd66ece",
            "10.1.0-3",
            ">=29, <34",
            "~1.2",
            "=6.4",
            "*",
        ];
        let usual: Version = "6.3.3".parse().unwrap();
        crate::mutate::texts(&seeds, |text| {
            if let Ok(version) = text.parse::<Version>() {
                assert_eq!(version.to_string().parse::<Version>().unwrap(), version);
                assert_eq!(version.cmp(&usual), usual.cmp(&version).reverse());
                version.series().matches(&version.spelled_like(&usual));
            }
            if let Ok(request) = text.parse::<VersionReq>() {
                let again: VersionReq = request.to_string().parse().unwrap();
                assert_eq!(again.matches(&usual), request.matches(&usual));
            }
        });
    }
}
