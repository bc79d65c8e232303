//! Takes a text with git's conflict markers apart.
//!
//! A lock holds patches, which may have lines that look like markers, and a real conflict may lie inside a patch. So a
//! text can have several readings. The caller tells the right one by the recipes' hashes.

/// The readings that are tried come to at most this many bytes, and to at most this many.
const MOST_BYTES: usize = 64 << 20;
const MOST_READINGS: usize = 1024;
const SHORTEST_MARKER: usize = 7;

/// Holds the whole text as each side of a merge has it.
pub struct Views {
    /// Only the styles `diff3` and `zdiff3` have this.
    pub base: Option<String>,
    /// Each has its name and its text. A text without markers gives only one.
    pub sides: Vec<(String, String)>,
}

/// Says whether the start of a line lies in one of TOML's multi-line strings.
#[derive(Clone, Copy, Default, Eq, PartialEq)]
pub enum Quoting {
    #[default]
    Outside,
    Basic,
    Literal,
}

impl Quoting {
    /// Returns the state at the end of the line.
    pub fn after(mut self, line: &str) -> Self {
        let mut rest = line.as_bytes();
        // This is the quote of an open string that has to end on this line.
        let mut short = None;
        while let [first, ..] = *rest {
            let quotes = rest
                .iter()
                .take_while(|byte| **byte == first)
                .take(5)
                .count();
            let mut length = 1;
            match (self, short, first) {
                (Self::Basic, _, b'\\') | (_, Some(b'"'), b'\\') => length = 2,
                (Self::Basic, _, b'"') | (Self::Literal, _, b'\'') if quotes >= 3 => {
                    (self, length) = (Self::Outside, quotes);
                }
                (Self::Outside, None, b'#') => break,
                (Self::Outside, None, b'"') if quotes >= 3 => (self, length) = (Self::Basic, 3),
                (Self::Outside, None, b'\'') if quotes >= 3 => (self, length) = (Self::Literal, 3),
                (Self::Outside, None, b'"' | b'\'') => short = Some(first),
                (_, Some(quote), _) if quote == first => short = None,
                _ => {}
            }
            rest = rest.get(length..).unwrap_or_default();
        }
        self
    }
}

/// Lists the ways to read the text in which all markers are in order.
pub fn readings(text: &str) -> impl Iterator<Item = Views> {
    let opening = opening_marker(text);
    let mut next = Some(Vec::new());
    let tries = std::iter::from_fn(move || {
        let mut choices = next.take()?;
        let views = read(text, opening, &mut choices);
        // The last doubtful line that was taken for text is taken for a marker next time.
        if let Some(last) = choices.iter().rposition(|is_marker| !is_marker) {
            choices.truncate(last);
            choices.push(true);
            next = Some(choices);
        }
        Some(views)
    });
    let most = (MOST_BYTES / text.len().max(1)).clamp(1, MOST_READINGS);
    tries.take(most).flatten()
}

/// Every conflict of one merge starts with the same line. One outside of any string is sure to be that.
fn opening_marker(text: &str) -> Option<&str> {
    let mut quoting = Quoting::Outside;
    let mut in_a_string = None;
    for line in text.lines() {
        if marker(line).is_some_and(|(sign, ..)| sign == '<') {
            if quoting == Quoting::Outside {
                return Some(line);
            }
            in_a_string.get_or_insert(line);
        }
        quoting = quoting.after(line);
    }
    in_a_string
}

/// Returns the sign, the length and the label of a line that looks like a marker.
fn marker(line: &str) -> Option<(char, usize, &str)> {
    let sign = line.chars().next().filter(|sign| "<|=>".contains(*sign))?;
    let label = line.trim_start_matches(sign);
    let length = line.len() - label.len();
    let is_marker = label.is_empty() || sign != '=' && label.starts_with(' ');
    (is_marker && length >= SHORTEST_MARKER).then_some((sign, length, label.trim()))
}

#[derive(Clone, Copy, Eq, PartialEq)]
enum Part {
    Common,
    Ours,
    Base,
    Theirs,
}

#[derive(Default)]
struct View {
    text: String,
    quoting: Quoting,
}

/// `choices` says for each doubtful line whether it is a marker. Those beyond its end are added to it as text.
fn read(text: &str, opening: Option<&str>, choices: &mut Vec<bool>) -> Option<Views> {
    let (_, size, our_label) = opening.and_then(marker).unwrap_or_default();
    let [mut ours, mut base, mut theirs] = <[View; 3]>::default();
    let (mut part, mut doubts) = (Part::Common, 0);
    let (mut has_base, mut their_label) = (false, None);
    for line in text.lines() {
        let found = marker(line).filter(|(_, length, _)| *length == size);
        let following = match (part, found) {
            (Part::Common, Some(_)) if Some(line) == opening => Some(Part::Ours),
            (Part::Ours, Some(('|', ..))) => Some(Part::Base),
            (Part::Ours | Part::Base, Some(('=', ..))) => Some(Part::Theirs),
            (Part::Theirs, Some(('>', ..))) => Some(Part::Common),
            _ => None,
        };
        let may_be_text = match part {
            Part::Common | Part::Ours => ours.quoting != Quoting::Outside,
            // `zdiff3` repeats lines of the base outside the conflict, so its strings cannot be followed.
            Part::Base => true,
            Part::Theirs => theirs.quoting != Quoting::Outside,
        };
        let mut is_marker = following.is_some();
        if is_marker && may_be_text {
            if doubts == choices.len() {
                choices.push(false);
            }
            // In the base such a line is a marker far more often than not, so that is tried first.
            is_marker = choices[doubts] != (part == Part::Base);
            doubts += 1;
        }
        if let Some(following) = following.filter(|_| is_marker) {
            has_base |= following == Part::Base;
            if following == Part::Common {
                their_label = their_label.or(found.map(|(.., label)| label));
            }
            part = following;
            continue;
        }
        if found.is_some() && !may_be_text {
            return None;
        }
        for (own, view) in [
            (Part::Ours, &mut ours),
            (Part::Base, &mut base),
            (Part::Theirs, &mut theirs),
        ] {
            if part == own || part == Part::Common {
                view.text.extend([line, "\n"]);
                view.quoting = view.quoting.after(line);
            }
        }
    }
    let name = |label: &str, otherwise: &str| match label {
        "" => otherwise.to_owned(),
        _ => format!("`{label}`"),
    };
    let mut sides = vec![(name(our_label, "our side"), ours.text)];
    sides.extend(their_label.map(|label| (name(label, "their side"), theirs.text)));
    (part == Part::Common).then(|| Views {
        base: has_base.then_some(base.text),
        sides,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(views: &Views) -> Vec<&str> {
        let sides = views.sides.iter().map(|(_, text)| text.as_str());
        sides.chain(views.base.as_deref()).collect()
    }

    #[test]
    fn a_string_ends_where_toml_says() {
        for (line, is_open) in [
            (r#"text = """"#, true),
            (r#"text = """a\""""#, true),
            (r#"text = """a"""""#, false),
            (r"text = '''a\'''", false),
            (r#"a = "'''" # """"#, false),
            (r#"a = ["\"", '"""', ""]"#, false),
        ] {
            assert_eq!(
                Quoting::Outside.after(line) != Quoting::Outside,
                is_open,
                "{line}"
            );
        }
    }

    #[test]
    fn markers_in_a_string_are_read_both_ways_and_those_of_another_length_are_text() {
        let inner = "t = '''\n<<<<<<< HEAD\nx\n=======\ny\n>>>>>>> b\n'''\n";
        let outer = "<<<<<<< HEAD\na = 1\n||||||| old\na = 0\n=======\na = 2\n>>>>>>> b\n";
        let text = format!("{outer}{inner}");
        let found = Vec::from_iter(readings(&text));
        assert_eq!(
            texts(&found[0]),
            [1, 2, 0].map(|a| format!("a = {a}\n{inner}"))
        );
        assert!(
            found
                .iter()
                .any(|own| texts(own)[1] == "a = 2\nt = '''\ny\n'''\n")
        );

        let text = format!("<<<<<<<<< HEAD\n{inner}=========\n>>>>>>>>> b\n");
        let found = Vec::from_iter(readings(&text));
        assert_eq!(Vec::from_iter(found.iter().map(texts)), [[inner, ""]]);
        assert_eq!(readings("<<<<<<< HEAD\na = 1\n=======\n").count(), 0);
    }
}
