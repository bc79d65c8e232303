//! Why two files differ, as far as the strings that only one of them has can tell.

use std::collections::BTreeSet;

use super::parts::Sides;
use crate::error::join_with;

pub struct Cause {
    pub check: &'static str,
    pub evidence: String,
    pub fix: &'static str,
}

struct Suspect {
    check: &'static str,
    words: &'static str,
    /// The part of a string that shows it.
    find: fn(&str) -> Option<&str>,
    fix: &'static str,
}

const TIME_FIX: &str = "set `reproducible = true` in `kitpin.toml`, and give both builds one `SOURCE_DATE_EPOCH`, or none";

/// A string counts for the first that it fits.
const SUSPECTS: [Suspect; 5] = [
    Suspect {
        check: "differs-compiler",
        words: "another compiler or linker",
        find: |text| from_any(text, &["clang version ", "GCC: (", "Linker: "]),
        fix: "build both from one `kitpin.lock`, with the kit's own compiler",
    },
    Suspect {
        check: "differs-cuid",
        words: "a CUID, which clang makes of a HIP source's path and command",
        find: |text| from_any(text, &["__hip_cuid_"]),
        fix: "set `reproducible = true` in `kitpin.toml`; with that, the source or its `-D` and `-I` options differ",
    },
    Suspect {
        check: "differs-path",
        words: "a path",
        find: path_in,
        fix: "build both with `reproducible = true` and `rpath = \"none\"` in `kitpin.toml`, and keep absolute paths out of `-D` \
            options and generated files",
    },
    Suspect {
        check: "differs-path",
        words: "an anonymous namespace, which for Windows is named by its source's path",
        find: |text| from_any(text, &["?A0x"]),
        fix: "set `reproducible = true` in `kitpin.toml`, and build in a build folder, or name sources by relative paths",
    },
    Suspect {
        check: "differs-time",
        words: "a time",
        find: time_in,
        fix: TIME_FIX,
    },
];

/// Never empty.
pub fn likely(sides: &Sides) -> Vec<Cause> {
    let strings = sides.contents.map(strings_in);
    let mut lone = [(0, 1), (1, 0)]
        .map(|(own, other)| Vec::from_iter(strings[own].difference(&strings[other]).copied()));
    let mut causes: Vec<Cause> = Vec::new();
    for Suspect {
        check,
        words,
        find,
        fix,
    } in SUSPECTS
    {
        let found =
            [0, 1].map(|side| BTreeSet::from_iter(lone[side].iter().copied().filter_map(find)));
        for strings in &mut lone {
            strings.retain(|text| find(text).is_none());
        }
        let mut examples = Vec::new();
        for (own, other) in [(0, 1), (1, 0)] {
            let shortest = found[own]
                .difference(&found[other])
                .min_by_key(|text| text.len());
            examples.extend(shortest.map(|text| format!("`{text:.120}`")));
        }
        if !examples.is_empty() && causes.iter().all(|cause| cause.check != check) {
            let evidence = format!("{words}: {}", join_with(examples, " and "));
            causes.push(Cause {
                check,
                evidence,
                fix,
            });
        }
    }

    // With `/Brepro` a header holds a hash in place of the time, which follows any other difference.
    let [own, other] = &sides.stamps;
    if causes.is_empty() && own != other && sides.places.iter().all(|place| !place.starts_with('`'))
    {
        causes.push(Cause {
            check: "differs-time",
            evidence: format!("a time: `{own}` and `{other}`"),
            fix: TIME_FIX,
        });
    }
    if causes.is_empty() {
        causes.push(Cause {
            check: "differs",
            evidence: "the difference is not a path, time, CUID or compiler version".into(),
            fix: "check that the sources, options and `kitpin.lock` are the same; then compare the files that it was \
                built from, and unpack compressed files first",
        });
    }
    causes
}

fn strings_in(bytes: &[u8]) -> BTreeSet<&str> {
    const SHORTEST: usize = 6;
    let chunks = bytes.utf8_chunks().map(|chunk| chunk.valid());
    let strings = chunks.flat_map(|text| text.split(char::is_control));
    strings.filter(|text| text.len() >= SHORTEST).collect()
}

fn from_any<'a>(text: &'a str, starts: &[&str]) -> Option<&'a str> {
    let at = starts.iter().find_map(|start| text.find(start))?;
    Some(&text[at..])
}

/// From the start of an absolute path of two names or more. Machine code holds shorter ones by chance.
fn path_in(text: &str) -> Option<&str> {
    let is_name = |name: &str| {
        let is_usual = |c: char| c.is_alphanumeric() || " ._-+~".contains(c);
        name.len() > 1 && name.chars().all(is_usual)
    };
    let is_separator = |c: char| c == '/' || c == '\\';
    let mut starts = text.match_indices(is_separator).map(|(at, _)| at);
    let start = starts.find(|at| {
        let mut names = text[at + 1..].split(is_separator);
        let is_absolute =
            !text[..*at].ends_with(char::is_alphanumeric) || text[..*at].ends_with("-I");
        is_absolute
            && names.next().is_some_and(is_name)
            && names.next().is_some_and(|name| {
                name.trim_start_matches('.')
                    .starts_with(char::is_alphanumeric)
            })
    })?;
    Some(&text[start..])
}

/// As `__TIME__`, `__DATE__` and ISO 8601 write it.
fn time_in(text: &str) -> Option<&str> {
    let fits = |(shape, found): (u8, &u8)| match shape {
        b'0' => found.is_ascii_digit(),
        b'_' => found.is_ascii_digit() || *found == b' ',
        b'A' => found.is_ascii_uppercase(),
        b'a' => found.is_ascii_lowercase(),
        _ => shape == *found,
    };
    let start_of = |shape: &&str| {
        let mut windows = text.as_bytes().windows(shape.len());
        windows.position(|window| shape.bytes().zip(window).all(fits))
    };
    let shapes = ["00:00:00", "Aaa _0 0000", "0000-00-00"];
    let start = shapes.iter().filter_map(start_of).min()?;
    Some(
        text.get(start..start + "Jan  1 1980 00:00:00".len())
            .unwrap_or(&text[start..]),
    )
}
