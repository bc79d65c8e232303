//! Shortens `Requires:` lines without changing their meaning. pkgconf 1.8 visits a file once for each way that leads to it,
//! and abseil's files offer a million ways from protobuf's.

use std::collections::{BTreeMap, BTreeSet};

const KEY: &str = "Requires:";
const COMPARISONS: [char; 4] = ['<', '>', '=', '!'];

struct Requirement<'a> {
    name: &'a str,
    /// The text includes the version, if there is one.
    text: String,
}

type Graph<'a> = BTreeMap<&'a str, Vec<Requirement<'a>>>;

/// Returns the files' texts, by name, without each requirement of one of them that another requirement leads to.
pub fn without_implied<'a>(files: &BTreeMap<&'a str, &'a str>) -> BTreeMap<&'a str, String> {
    let mut graph = Graph::new();
    for (name, text) in files {
        graph.insert(name, line_of(text).map(requirements).unwrap_or_default());
    }

    // The files are shortened one at a time, so that files in a circle cannot each rely on the other.
    let mut shortened = BTreeMap::new();
    for (name, text) in files {
        let mut kept = graph.remove(name).unwrap_or_default();
        let count = kept.len();
        for index in (0..count).rev() {
            let one = kept.remove(index);
            if !(files.contains_key(one.name) && leads_to(&graph, &kept, one.name)) {
                kept.insert(index, one);
            }
        }
        let text = match line_of(text) {
            Some(line) if kept.len() < count => {
                let list = Vec::from_iter(kept.iter().map(|one| one.text.as_str())).join(", ");
                text.replacen(line, &format!("{KEY} {list}"), 1)
            }
            _ => (*text).to_owned(),
        };
        shortened.insert(*name, text);
        graph.insert(name, kept);
    }
    shortened
}

/// pkgconf 2.5 overlooks a name of one letter at the end of a list, unless a comma follows it.
pub fn with_last_names_closed(text: &str) -> String {
    let closed = |line: &str| {
        let last = line
            .trim_end()
            .rsplit([' ', ',', ':'])
            .next()
            .unwrap_or_default();
        let is_letter = last.len() == 1 && last.starts_with(char::is_alphabetic);
        if line.starts_with("Requires") && is_letter {
            format!("{},\n", line.trim_end())
        } else {
            line.to_owned()
        }
    };
    text.split_inclusive('\n').map(closed).collect()
}

/// A line with a variable, a comment or a continuation is left to pkg-config.
fn line_of(text: &str) -> Option<&str> {
    let line = text.lines().find(|line| line.starts_with(KEY))?;
    (!line.contains(['$', '#', '\\'])).then_some(line)
}

fn requirements(line: &str) -> Vec<Requirement<'_>> {
    let mut list: Vec<Requirement> = Vec::new();
    for word in line[KEY.len()..].split(',').flat_map(str::split_whitespace) {
        match list.last_mut() {
            Some(last) if word.starts_with(COMPARISONS) || last.text.ends_with(COMPARISONS) => {
                last.text += &format!(" {word}");
            }
            _ => list.push(Requirement {
                name: word,
                text: word.to_owned(),
            }),
        }
    }
    list
}

fn leads_to(graph: &Graph, starts: &[Requirement], goal: &str) -> bool {
    let mut seen = BTreeSet::new();
    let mut waiting = Vec::from_iter(starts);
    while let Some(Requirement { name, .. }) = waiting.pop() {
        if *name == goal {
            return true;
        }
        if seen.insert(name) {
            waiting.extend(graph.get(name).into_iter().flatten());
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_another_requirement_leads_to_goes() {
        let rows = [
            (
                "top",
                "low = 1, middle >= 2 outside",
                "middle >= 2, outside",
            ),
            ("middle", "low outside", "low outside"),
            ("low", "", ""),
            ("variable", "low middle ${more}", "low middle ${more}"),
            ("circle-a", "circle-b low", "circle-b"),
            ("circle-b", "circle-a low", "circle-a low"),
        ];
        let file = |list: &str| format!("Name: x\r\nRequires: {list}\r\nRequires.private: low\r\n");
        let texts = rows.map(|(name, before, _)| (name, file(before)));
        let files = BTreeMap::from_iter(texts.iter().map(|(name, text)| (*name, text.as_str())));
        let expected = BTreeMap::from(rows.map(|(name, _, after)| (name, file(after))));
        assert_eq!(without_implied(&files), expected);
    }
}
