//! Reads a `.gitmodules` file. This takes no git, since an archive from GitHub is looked through without it.

use std::collections::BTreeMap;
use std::iter::Peekable;
use std::str::Chars;

use crate::model::RelPath;

#[derive(Debug, PartialEq)]
pub struct Submodule {
    pub url: String,
    /// This is false for `update = none`, with which git leaves the folder empty.
    pub is_updated: bool,
}

/// Returns the submodules by their paths. One that lacks an address or a usable path is left out.
pub fn submodules_in(text: &str) -> BTreeMap<RelPath, Submodule> {
    let mut submodules = BTreeMap::new();
    for (heading, mut keys) in sections(text) {
        let path = keys.get("path").and_then(|path| RelPath::posix(path).ok());
        let path = path.filter(|path| !path.is_empty() && !path.contains(char::is_control));
        let kind = heading.split([' ', '\t', '.']).next().unwrap_or_default();
        if let (Some(path), Some(url)) = (path, keys.remove("url"))
            && kind.eq_ignore_ascii_case("submodule")
        {
            let is_updated = keys.get("update").is_none_or(|how| how != "none");
            submodules.insert(path, Submodule { url, is_updated });
        }
    }
    submodules
}

/// Returns the keys and values under each heading of a file in git's configuration syntax.
fn sections(text: &str) -> BTreeMap<String, BTreeMap<String, String>> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let mut rest = text.chars().peekable();
    let (mut sections, mut heading) = (BTreeMap::<_, BTreeMap<_, _>>::new(), String::new());
    while let Some(first) = rest.next() {
        if first == '[' {
            heading = read_until(&mut rest, ']');
        } else if first.is_ascii_alphabetic() {
            let line = format!("{first}{}", read_until(&mut rest, '\n'));
            if let Some((key, value)) = line.split_once('=') {
                let keys = sections.entry(heading.clone()).or_default();
                keys.insert(key.trim().to_lowercase(), value.trim().to_owned());
            }
        } else if !first.is_whitespace() {
            while rest.next_if(|next| *next != '\n').is_some() {}
        }
    }
    sections
}

/// Reads up to `end` or the end of the line, and drops quotes, escapes and any comment.
fn read_until(rest: &mut Peekable<Chars>, end: char) -> String {
    let (mut text, mut is_quoted) = (String::new(), false);
    while let Some(next) = rest.next() {
        match next {
            '\n' => break,
            '"' => is_quoted = !is_quoted,
            '\\' => text.extend(match rest.next() {
                Some('\n') => None,
                Some('n') => Some('\n'),
                Some('t') => Some('\t'),
                other => other,
            }),
            '#' | ';' if !is_quoted => while rest.next_if(|next| *next != '\n').is_some() {},
            _ if next == end && !is_quoted => break,
            _ => text.push(next),
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "\u{feff}# [submodule \"commented\"]\r\n[submodule \"a]\"]\r\n\tpath = third party/a ; why\r\n\
        \tURL=\"../a#1.git\"\r\n[Submodule \"b\"] path = b/\n url = https://h.test/\\\nb.git\n update = none\n\
        [submodule \"c\"]\npath = c\n[submodule \"up\"]\npath = ../up\nurl = x\n[other]\npath = d\nurl = d\n\
        [submodule \"c\"]\nurl = git@h.test:c\nupdate = !touch x\nshallow\n";

    #[test]
    fn it_follows_the_syntax_of_git() {
        let found = submodules_in(FILE);
        let found = found
            .iter()
            .map(|(path, own)| (&**path, &*own.url, own.is_updated));
        assert_eq!(
            Vec::from_iter(found),
            [
                ("b", "https://h.test/b.git", false),
                ("c", "git@h.test:c", true),
                ("third party/a", "../a#1.git", true),
            ]
        );
    }

    #[test]
    fn fuzz_gitmodules() {
        crate::mutate::inputs(&[FILE.as_bytes()], |bytes| {
            let found = submodules_in(&String::from_utf8_lossy(bytes));
            assert!(
                found
                    .keys()
                    .all(|path| path.parts().all(|part| part != ".."))
            );
        });
    }
}
