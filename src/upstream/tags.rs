//! Tells which of a repository's tags are later releases in the same series as a given one.

use crate::model::{Version, VersionReq};

/// Behind the numbers, these words mark an ordinary release.
const FINAL_WORDS: [&str; 5] = ["final", "ga", "lts", "release", "stable"];

/// This is a tag that spells a version, such as `v1.2`, `rocm-6.4.3` or `curl-8_5_0`.
#[derive(Clone, Debug)]
pub struct ReleaseTag {
    pub name: String,
    pub version: Version,
    /// This is the text ahead of the version, less a `v`, which projects add and drop over time.
    series: String,
}

impl ReleaseTag {
    pub fn parse(name: &str) -> Option<Self> {
        let is_start = |at: &usize| !name[..*at].ends_with(|c: char| c.is_ascii_digit());
        let digits = name.match_indices(|c: char| c.is_ascii_digit());
        let mut runs = Vec::new();
        for start in digits.map(|(at, _)| at).filter(is_start) {
            for separator in ['.', '_', '-'] {
                let numbers = numbers_in(&name[start..], separator);
                // In `pcre2-10.42` the version is the part with dots, and in `asio-1-28-0` it is the longest.
                let is_dotted = separator == '.' && numbers.len() > 1;
                runs.push((
                    (is_dotted, numbers.len(), std::cmp::Reverse(start)),
                    numbers,
                ));
            }
        }
        let ((_, _, std::cmp::Reverse(start)), numbers) = runs.into_iter().max()?;
        let numbers = numbers.join(".");
        let mut suffix = name[start + numbers.len()..]
            .to_lowercase()
            .replace('_', "-");
        if let Some(rest) = suffix.strip_prefix('.') {
            suffix = format!("-{rest}");
        }
        if FINAL_WORDS.contains(&suffix.trim_start_matches('-')) {
            suffix.clear();
        }
        let ahead = &name[..start];
        let series = ahead
            .strip_suffix(['v', 'V'])
            .filter(|rest| !rest.ends_with(char::is_alphabetic));
        Some(Self {
            name: name.to_owned(),
            version: format!("{numbers}{suffix}").parse().ok()?,
            series: series.unwrap_or(ahead).to_owned(),
        })
    }

    /// Returns the newest tag of this one's series, which may be this one. A preview counts only if this is one.
    pub fn newest_among<'a>(self, tags: impl IntoIterator<Item = &'a str>) -> Self {
        let takes_previews = self.is_preview();
        let mut newest = self;
        for other in tags.into_iter().filter_map(Self::parse) {
            if other.series == newest.series
                && other.is_date() == newest.is_date()
                && (takes_previews || !other.is_preview())
                && other.version > newest.version
            {
                newest = other;
            }
        }
        newest
    }

    fn is_preview(&self) -> bool {
        !VersionReq::Any.matches(&self.version)
    }

    /// A stray `v20190101` is not newer than `v2.1`.
    fn is_date(&self) -> bool {
        self.version.number(0) >= 1900
    }
}

/// Returns the numbers at the start of the text, as far as `separator` joins them.
fn numbers_in(text: &str, separator: char) -> Vec<&str> {
    let mut numbers = Vec::new();
    for part in text.split(separator) {
        let end = part
            .find(|c: char| !c.is_ascii_digit())
            .unwrap_or(part.len());
        if end > 0 {
            numbers.push(&part[..end]);
        }
        if end == 0 || end < part.len() {
            break;
        }
    }
    numbers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_tag_is_of_the_same_series() {
        for (own, others, newest) in [
            (
                "v1.2",
                "v1.10 v1.9.1 v2.0-rc1 v2.0.0.beta tools-v3.0 v20190101 nightly",
                "v1.10",
            ),
            ("1.2", "v1.3 dev2.0", "v1.3"),
            ("v1.2", "v1.2.0 v1.1", "v1.2"),
            ("v2.0-rc1", "v1.9 v2.0-rc2", "v2.0-rc2"),
            ("v2.0-rc1", "v2.0 v2.0-rc2", "v2.0"),
            (
                "rocm-6.4.3",
                "rocm-7.0.0 rocm-6.10.0 v9.0 therock-7.9.0",
                "rocm-7.0.0",
            ),
            ("curl-8_5_0", "curl-8_10_1 tiny-curl-9_0_0", "curl-8_10_1"),
            ("asio-1-28-0", "asio-1-30-2", "asio-1-30-2"),
            ("pcre2-10.42", "pcre2-10.44 pcre2-10.45-RC1", "pcre2-10.44"),
            (
                "OpenSSL_1_1_1a",
                "OpenSSL_1_1_1w OpenSSL_1_1_2-pre1",
                "OpenSSL_1_1_1w",
            ),
            (
                "release-2.1.8-stable",
                "release-2.1.12-stable release-2.2.1-alpha",
                "release-2.1.12-stable",
            ),
            ("20240116.2", "20240722.0 20250127.rc1", "20240722.0"),
            ("r58", "r60 r9", "r60"),
        ] {
            let found = ReleaseTag::parse(own)
                .unwrap()
                .newest_among(others.split(' '));
            assert_eq!(found.name, newest);
        }
        assert!(ReleaseTag::parse("stable").is_none());
    }
}
