//! Tracks CMake's variables, as far as reading a project tells their values.
//!
//! No condition is evaluated, so a variable holds every value that it may have.

use std::collections::HashMap;

use super::syntax::Argument;

/// Stands in a value for the part that only running CMake would tell.
pub const UNKNOWN: &str = "\0";
/// Past either of these limits, a value counts as unknown.
const MOST_ALTERNATIVES: usize = 128;
const LONGEST_VALUE: usize = 16 << 10;

pub fn is_known(value: &str) -> bool {
    !value.contains(UNKNOWN)
}

pub struct Variables {
    /// There is one scope for each open directory. The first is the top one's, and also stands for the cache.
    scopes: Vec<HashMap<String, Vec<String>>>,
}

#[derive(Clone, Copy)]
pub enum Scope {
    Current,
    Parent,
    Cache,
}

impl Variables {
    pub fn new() -> Self {
        Self {
            scopes: vec![HashMap::new()],
        }
    }

    pub fn enter_directory(&mut self) {
        self.scopes.push(HashMap::new());
    }

    pub fn leave_directory(&mut self) {
        self.scopes.pop();
    }

    /// Returns the values that a variable may have. There are none if it has not been seen to be set.
    pub fn get(&self, name: &str) -> &[String] {
        let found = self.scopes.iter().rev().find_map(|scope| scope.get(name));
        found.map_or(&[], Vec::as_slice)
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.replace(Scope::Current, name, vec![value.to_owned()]);
    }

    /// Records an assignment that may not take place, so the old values stay possible.
    pub fn add_alternatives(&mut self, scope: Scope, name: &str, values: Vec<String>) {
        self.replace(scope, name, [self.get(name), &values].concat());
    }

    pub fn replace(&mut self, scope: Scope, name: &str, mut values: Vec<String>) {
        values.sort();
        values.dedup();
        if values.len() > MOST_ALTERNATIVES
            || values.iter().map(String::len).sum::<usize>() > LONGEST_VALUE
        {
            values = vec![UNKNOWN.into()];
        }
        let index = match scope {
            Scope::Current => self.scopes.len().checked_sub(1),
            Scope::Parent => self.scopes.len().checked_sub(2),
            Scope::Cache => Some(0),
        };
        if let Some(index) = index {
            self.scopes[index].insert(name.to_owned(), values);
        }
    }

    /// Returns each list of words that a command may receive for these arguments.
    pub fn expand(&self, arguments: &[Argument]) -> Vec<Vec<String>> {
        let (mut lists, mut bytes) = (vec![Vec::new()], 0);
        for argument in arguments {
            let alternatives: Vec<Vec<String>> = match argument {
                Argument::Bracket(text) => vec![vec![text.clone()]],
                Argument::Quoted(text) => self
                    .evaluate(text)
                    .into_iter()
                    .map(|value| vec![value])
                    .collect(),
                Argument::Unquoted(text) => self
                    .evaluate(text)
                    .iter()
                    .map(|value| list_items(value))
                    .collect(),
            };
            bytes += alternatives
                .iter()
                .flatten()
                .map(|word| word.len() + 1)
                .sum::<usize>();
            let (unknown, is_too_long) = (vec![UNKNOWN.into()], bytes > LONGEST_VALUE);
            let endings = if is_too_long {
                std::slice::from_ref(&unknown)
            } else {
                &alternatives
            };
            lists = combine(
                lists,
                endings,
                |list, words| list.extend_from_slice(words),
                &unknown,
            );
            if is_too_long {
                break;
            }
        }
        lists
    }

    /// Replaces escapes and variable references, of which one may stand in the name of another.
    fn evaluate(&self, mut text: &str) -> Vec<String> {
        let append = |values, endings: &[String]| {
            let append_one = |value: &mut String, ending: &String| {
                value.push_str(ending);
                if value.len() > LONGEST_VALUE {
                    *value = UNKNOWN.into();
                }
            };
            combine(values, endings, append_one, &UNKNOWN.into())
        };
        // Each open reference has the text before it, and whether it reads the environment.
        let (mut open, mut values) = (Vec::new(), vec![String::new()]);
        while let Some(first) = text.chars().next() {
            let start = ["${", "$CACHE{", "$ENV{"]
                .into_iter()
                .find(|start| text.starts_with(start));
            let mut length = first.len_utf8();
            if let Some(start) = start {
                open.push((
                    std::mem::replace(&mut values, vec![String::new()]),
                    start == "$ENV{",
                ));
                length = start.len();
            } else if let Some((before, is_environment)) = open.pop_if(|_| first == '}') {
                let mut found = Vec::new();
                for name in &values {
                    match self.get(name) {
                        known @ [_, ..] if !is_environment => found.extend_from_slice(known),
                        _ => found.push(UNKNOWN.into()),
                    }
                }
                values = append(before, &found);
            } else if let ('\\', Some(escaped)) = (first, text[length..].chars().next()) {
                length += escaped.len_utf8();
                values = append(values, &[unescape(escaped)]);
            } else {
                length += text[length..]
                    .find(['$', '}', '\\'])
                    .unwrap_or(text.len() - length);
                values = append(values, &[text[..length].into()]);
            }
            text = &text[length..];
        }
        if open.is_empty() {
            values
        } else {
            vec![UNKNOWN.into()]
        }
    }
}

/// Joins each start with each ending.
fn combine<T: Clone>(
    mut starts: Vec<T>,
    endings: &[T],
    append: impl Fn(&mut T, &T),
    unknown: &T,
) -> Vec<T> {
    let only = match endings {
        [only] => only,
        _ if starts.len() * endings.len() > MOST_ALTERNATIVES => unknown,
        _ => {
            let mut combined = Vec::new();
            for (start, ending) in starts
                .iter()
                .flat_map(|start| endings.iter().map(move |ending| (start, ending)))
            {
                let mut both = start.clone();
                append(&mut both, ending);
                combined.push(both);
            }
            return combined;
        }
    };
    for start in &mut starts {
        append(start, only);
    }
    starts
}

fn unescape(escaped: char) -> String {
    match escaped {
        '\n' => String::new(),
        'n' => "\n".into(),
        'r' => "\r".into(),
        't' => "\t".into(),
        // It keeps its backslash until the value is split as a list.
        ';' => "\\;".into(),
        other => other.into(),
    }
}

/// Splits a value at its semicolons, and drops the empty items.
pub fn list_items(value: &str) -> Vec<String> {
    let mut items = vec![String::new()];
    for part in value.split(';') {
        match items.last_mut() {
            Some(last) if last.ends_with('\\') => {
                last.pop();
                *last += &format!(";{part}");
            }
            _ => items.push(part.to_owned()),
        }
    }
    items.retain(|item| !item.is_empty());
    items
}
