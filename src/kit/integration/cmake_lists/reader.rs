//! Goes through a project's CMake files in CMake's order, and collects the languages and packages that they ask for.
//!
//! It runs nothing. It takes every branch of an `if`, and reads a function where that is defined.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::syntax::{Argument, Command, Commands};
use super::variables::{Scope, UNKNOWN, Variables, is_known, list_items};
use crate::error::join_with;
use crate::host::{files, slashed};
use crate::secret::masked;

pub const FILE: &str = "CMakeLists.txt";
/// These modules come with CMake, as do many whose names start with `Find`.
const CMAKE_MODULES: &str = include_str!("../../../../data/cmake-modules.txt");
const MODULE_PATH: &str = "CMAKE_MODULE_PATH";
/// These keywords of `project()` are followed by a value, and not by languages.
const PROJECT_KEYWORDS: [&str; 5] = [
    "VERSION",
    "COMPAT_VERSION",
    "DESCRIPTION",
    "HOMEPAGE_URL",
    "SPDX_LICENSE",
];
const LARGEST_FILE: u64 = 8 << 20;
const DEEPEST_NESTING: usize = 64;
/// This limit is for all files together, with what their variables expand to.
const MOST_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct Findings {
    pub languages: BTreeSet<String>,
    /// These are the arguments of each `find_package`, of which there is at least one.
    pub find_calls: BTreeSet<Vec<String>>,
    /// This lists what has not been read, each with its place and the reason.
    pub not_followed: Vec<String>,
}

/// `top` is the real path of a folder that has a `CMakeLists.txt`.
pub fn read_project(top: &Path) -> Findings {
    let mut reader = Reader {
        top,
        findings: Findings::default(),
        variables: Variables::new(),
        seen: BTreeSet::new(),
        named: BTreeSet::new(),
        nesting: 0,
        bytes: 0,
    };
    reader.variables.set("CMAKE_SOURCE_DIR", &slashed(top));
    reader
        .variables
        .set("CMAKE_CURRENT_SOURCE_DIR", &slashed(top));
    reader.variables.set(MODULE_PATH, "");
    reader.read_file(&top.join(FILE), top, false);
    reader.findings
}

struct Reader<'a> {
    top: &'a Path,
    findings: Findings,
    variables: Variables,
    /// Each file is read once for each source folder that includes it.
    seen: BTreeSet<(PathBuf, PathBuf)>,
    /// These places are in `findings.not_followed`.
    named: BTreeSet<String>,
    nesting: usize,
    bytes: usize,
}

/// This says where a command stands.
struct Position<'a> {
    file: &'a Path,
    /// This is `CMAKE_CURRENT_SOURCE_DIR`, from which relative paths count, also in an included file.
    source_folder: &'a Path,
    /// This is true if CMake may not get here at all.
    is_conditional: bool,
}

/// This says what came of a command that names a file, package or language. The greatest of several outcomes counts.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
enum Outcome {
    Missing,
    Followed,
    Unknown,
}

impl Reader<'_> {
    fn read_file(&mut self, file: &Path, source_folder: &Path, is_conditional: bool) {
        let real = |path: &Path| files::real_path(path).unwrap_or_else(|_| path.to_owned());
        if !self.seen.insert((real(file), real(source_folder))) || self.bytes > MOST_BYTES {
            return;
        }
        if self.nesting == DEEPEST_NESTING {
            return self.name(
                file,
                None,
                &format!("it is nested deeper than the limit of {DEEPEST_NESTING} files"),
            );
        }
        let Some(text) = self.text_of(file) else {
            return;
        };
        let own_variables = [
            ("CMAKE_CURRENT_LIST_FILE", file),
            ("CMAKE_CURRENT_LIST_DIR", file.parent().unwrap_or(file)),
        ];
        let outer_values = own_variables.map(|(name, path)| {
            let outer = self.variables.get(name).to_vec();
            self.variables.set(name, &slashed(path));
            (name, outer)
        });
        self.nesting += 1;
        self.run_commands(
            &text,
            &Position {
                file,
                source_folder,
                is_conditional,
            },
        );
        self.nesting -= 1;
        for (name, values) in outer_values {
            self.variables.replace(Scope::Current, name, values);
        }
    }

    fn text_of(&mut self, file: &Path) -> Option<String> {
        let mut bytes = Vec::new();
        let read = std::fs::File::open(file)
            .and_then(|open| open.take(LARGEST_FILE + 1).read_to_end(&mut bytes));
        self.bytes += bytes.len();
        if let Err(error) = read {
            self.name(file, None, &format!("it cannot be read: {error}"));
            return None;
        }
        if bytes.len() as u64 > LARGEST_FILE {
            self.name(file, None, "it is larger than the limit of 8 MiB");
            return None;
        }
        // CMake takes any bytes in comments and strings, so those that are not UTF-8 are no error.
        let text = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n");
        if text.matches('\r').count() <= text.matches('\n').count() {
            return Some(text);
        }
        self.name(file, None, "its lines end in CR alone, which kitpin has read but CMake will not; save it with LF or CRLF");
        Some(text.replace('\r', "\n"))
    }

    fn run_commands(&mut self, text: &str, start: &Position) {
        // These say how many blocks are open, and at which of them an `if(FALSE)` has started.
        let (mut depth, mut disabled_at) = (0_usize, None);
        for command in Commands::new(text) {
            let command = match command {
                Ok(command) => command,
                Err(error) => {
                    let reason = format!("{}, so the rest of the file is not read", error.problem);
                    return self.name(start.file, Some(error.line), &reason);
                }
            };
            if self.bytes > MOST_BYTES {
                let reason =
                    "the project's CMake code exceeds the limit of 64 MiB, so the rest is not read";
                return self.name(start.file, Some(command.line), reason);
            }
            let name = command.name.as_str();
            if ["else", "elseif", "endif"].contains(&name) && disabled_at == Some(depth) {
                disabled_at = None;
            }
            match name {
                "if" | "foreach" | "while" | "function" | "macro" | "block" => depth += 1,
                "endif" | "endforeach" | "endwhile" | "endfunction" | "endmacro" | "endblock" => {
                    depth = depth.saturating_sub(1)
                }
                _ => {}
            }
            if disabled_at.is_none()
                && ["if", "elseif"].contains(&name)
                && is_false(&command.arguments)
            {
                disabled_at = Some(depth);
            }
            if disabled_at.is_none() {
                let is_conditional = start.is_conditional || depth > 0;
                self.run(
                    &command,
                    &Position {
                        is_conditional,
                        ..*start
                    },
                );
            }
        }
    }

    fn run(&mut self, command: &Command, at: &Position) {
        let follow = match command.name.as_str() {
            "add_subdirectory" => Self::add_subdirectory,
            "include" => Self::include,
            "find_package" | "find_dependency" => Self::find_package,
            "project" => Self::project,
            "enable_language" => Self::enable_language,
            "set" => return self.set(command, at),
            "list" => return self.list(command),
            "foreach" | "function" | "macro" => return self.bind_names(command),
            _ => return,
        };
        let alternatives = self.expand(command);
        let outcomes = alternatives.iter().map(|words| follow(self, words, at));
        let reason = match outcomes.max() {
            Some(Outcome::Followed) => return,
            Some(Outcome::Unknown) => "depends on a value that only running CMake would tell",
            _ => "names a file that was not found",
        };
        let first = match command.arguments.first() {
            Some(Argument::Unquoted(text) | Argument::Quoted(text) | Argument::Bracket(text)) => {
                text
            }
            None => "",
        };
        let more = if command.arguments.len() > 1 {
            " ..."
        } else {
            ""
        };
        let first = masked(&join_with(first.split(char::is_control), " "));
        self.name(
            at.file,
            Some(command.line),
            &format!("`{}({first:.200}{more})` {reason}", command.name),
        );
    }

    fn expand(&mut self, command: &Command) -> Vec<Vec<String>> {
        let alternatives = self.variables.expand(&command.arguments);
        self.bytes += alternatives
            .iter()
            .flatten()
            .map(|word| word.len() + 1)
            .sum::<usize>();
        alternatives
    }

    fn add_subdirectory(&mut self, words: &[String], at: &Position) -> Outcome {
        let Some(folder) = words.first().filter(|word| is_known(word)) else {
            return Outcome::Unknown;
        };
        let folder = resolve(at.source_folder, folder);
        if !folder.join(FILE).is_file() {
            return Outcome::Missing;
        }
        self.variables.enter_directory();
        self.variables
            .set("CMAKE_CURRENT_SOURCE_DIR", &slashed(&folder));
        self.read_file(&folder.join(FILE), &folder, false);
        self.variables.leave_directory();
        Outcome::Followed
    }

    fn include(&mut self, words: &[String], at: &Position) -> Outcome {
        let Some(name) = words.first().filter(|word| is_known(word)) else {
            return Outcome::Unknown;
        };
        let is_cmakes_own = name.starts_with("Find") && !name.contains(['.', '/'])
            || CMAKE_MODULES.lines().any(|module| module == name);
        let file =
            Some(resolve(at.source_folder, name)).filter(|file| !is_cmakes_own && file.is_file());
        match self.module(name, at).or(file) {
            Some(file) => self.read_file(&file, at.source_folder, at.is_conditional),
            None if is_cmakes_own || words.iter().any(|word| word == "OPTIONAL") => {}
            None => return Outcome::Missing,
        }
        Outcome::Followed
    }

    /// Returns the file of this module on `CMAKE_MODULE_PATH`.
    fn module(&self, name: &str, at: &Position) -> Option<PathBuf> {
        let folders = self
            .variables
            .get(MODULE_PATH)
            .iter()
            .flat_map(|value| list_items(value));
        let mut files =
            folders.map(|folder| resolve(at.source_folder, &format!("{folder}/{name}.cmake")));
        files.find(|file| file.is_file())
    }

    fn find_package(&mut self, words: &[String], at: &Position) -> Outcome {
        let Some(name) = words.first().filter(|word| is_known(word)) else {
            return Outcome::Unknown;
        };
        self.findings.find_calls.insert(words.to_vec());
        let skips_module = words
            .iter()
            .any(|word| word == "CONFIG" || word == "NO_MODULE");
        if let Some(file) = self
            .module(&format!("Find{name}"), at)
            .filter(|_| !skips_module)
        {
            self.read_file(&file, at.source_folder, at.is_conditional);
        }
        Outcome::Followed
    }

    fn project(&mut self, words: &[String], at: &Position) -> Outcome {
        let Some((name, rest)) = words.split_first() else {
            return Outcome::Unknown;
        };
        let folder = slashed(at.source_folder);
        self.variables.set("PROJECT_NAME", name);
        self.variables.set("PROJECT_SOURCE_DIR", &folder);
        self.variables
            .replace(Scope::Cache, &format!("{name}_SOURCE_DIR"), vec![folder]);
        if at.source_folder == self.top {
            self.variables.set("CMAKE_PROJECT_NAME", name);
        }
        let (mut languages, mut is_value) = (Vec::new(), false);
        for word in rest {
            let is_keyword = PROJECT_KEYWORDS.contains(&word.as_str());
            if !is_value && !is_keyword {
                languages.push(word.clone());
            }
            is_value = is_keyword;
        }
        self.enable_language(&languages, at)
    }

    fn enable_language(&mut self, words: &[String], _: &Position) -> Outcome {
        self.findings.languages.extend(words.iter().cloned());
        if words.iter().all(|word| is_known(word)) {
            Outcome::Followed
        } else {
            Outcome::Unknown
        }
    }

    fn set(&mut self, command: &Command, at: &Position) {
        let (mut target, mut values) = (None, Vec::new());
        for words in self.expand(command) {
            let Some((name, rest)) = words.split_first() else {
                return;
            };
            let (scope, items) = match rest {
                [items @ .., last] if last == "PARENT_SCOPE" => (Scope::Parent, items),
                [items @ .., cache, _, _] | [items @ .., cache, _, _, _] if cache == "CACHE" => {
                    (Scope::Cache, items)
                }
                items => (Scope::Current, items),
            };
            values.push(items.join(";"));
            target = Some((name.clone(), scope));
        }
        let Some((name, scope)) = target else { return };
        // A list that has been extended holds its old value, which need not be kept beside it.
        let own_value = format!("${{{name}}}");
        let is_extended = command.arguments.iter().any(|argument| {
            matches!(argument, Argument::Unquoted(text) | Argument::Quoted(text) if text.split(';').any(|item| item == own_value))
        });
        match scope {
            Scope::Current if is_extended || !at.is_conditional => {
                self.variables.replace(scope, &name, values)
            }
            // In a function, the parent scope is the caller's, which is this directory's.
            Scope::Parent if at.is_conditional => {
                self.variables
                    .add_alternatives(Scope::Parent, &name, values.clone());
                self.variables
                    .add_alternatives(Scope::Current, &name, values);
            }
            _ => self.variables.add_alternatives(scope, &name, values),
        }
    }

    /// Items are added even under a condition, and never removed, so a list has all that it may have.
    fn list(&mut self, command: &Command) {
        for words in self.expand(command) {
            let (name, items, goes_last) = match &words[..] {
                [verb, name, items @ ..] if verb == "APPEND" => (name, items, true),
                [verb, name, items @ ..] if verb == "PREPEND" => (name, items, false),
                [verb, name, _, items @ ..] if verb == "INSERT" => (name, items, false),
                _ => continue,
            };
            let items = items.join(";");
            let extend = |old: &String| {
                if goes_last {
                    format!("{old};{items}")
                } else {
                    format!("{items};{old}")
                }
            };
            let values = match self.variables.get(name) {
                [] => vec![items.clone()],
                old => old.iter().map(extend).collect(),
            };
            self.bytes += values.iter().map(String::len).sum::<usize>();
            self.variables.replace(Scope::Current, name, values);
        }
    }

    /// A loop's variable may be any of its items. A function's parameters may be anything.
    fn bind_names(&mut self, command: &Command) {
        let (mut variable, mut items) = (None, Vec::new());
        for words in self.expand(command) {
            let Some((first, rest)) = words.split_first() else {
                return;
            };
            if command.name == "foreach" {
                items.extend(self.loop_items(rest));
                variable = Some(first.clone());
                continue;
            }
            for parameter in rest {
                self.variables
                    .add_alternatives(Scope::Current, parameter, vec![UNKNOWN.into()]);
            }
        }
        self.bytes += items.iter().map(|item| item.len() + 1).sum::<usize>();
        if let Some(variable) = variable {
            self.variables.replace(Scope::Current, &variable, items);
        }
    }

    fn loop_items(&self, words: &[String]) -> BTreeSet<String> {
        let (mut items, mut are_lists) = (BTreeSet::new(), false);
        for word in words {
            match word.as_str() {
                "RANGE" | "ZIP_LISTS" => return BTreeSet::from([UNKNOWN.into()]),
                "IN" | "LISTS" | "ITEMS" => are_lists = word == "LISTS",
                _ if !are_lists => _ = items.insert(word.clone()),
                list => match self.variables.get(list) {
                    [] => _ = items.insert(UNKNOWN.into()),
                    values => items.extend(values.iter().flat_map(|value| list_items(value))),
                },
            }
        }
        items
    }

    fn name(&mut self, file: &Path, line: Option<usize>, reason: &str) {
        let mut place = slashed(file.strip_prefix(self.top).unwrap_or(file));
        place.extend(line.map(|line| format!(":{line}")));
        if self.named.insert(place.clone()) {
            self.findings
                .not_followed
                .push(format!("{place}: {reason}"));
        }
    }
}

/// `if(FALSE)` is a common way to comment out a block.
fn is_false(arguments: &[Argument]) -> bool {
    matches!(arguments, [Argument::Unquoted(word)] if ["0", "FALSE", "OFF", "NO"].contains(&&*word.to_uppercase()))
}

/// As in CMake, `..` drops the folder before it, even if that is a link or does not exist.
fn resolve(folder: &Path, path: &str) -> PathBuf {
    files::without_dots(&folder.join(path))
}
