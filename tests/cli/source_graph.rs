//! Reads Rust sources as tokens, and works out which file depends on which.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// A module's path below the crate's root, such as `install/edit`. The root itself is the empty text.
pub type Module = String;

/// For each module, the modules on which it depends, each with one name that shows it.
pub type Graph = BTreeMap<Module, BTreeMap<Module, String>>;

/// What one file holds, apart from its comments, its attributes and the items under `#[cfg(test)]`.
#[derive(Default)]
pub struct Source {
    pub strings: Vec<String>,
    /// The path of each name that a `use` brings in.
    imports: BTreeMap<String, Vec<String>>,
    /// The paths that the code spells, and those of its private imports. A `pub use` alone only passes a name on.
    paths: BTreeSet<Vec<String>>,
    /// The type and name of each function in an `impl`, apart from those of traits.
    methods: Vec<(String, String)>,
    /// The receiver and name of each call of a method. `self` and `Self` stand here as their type's name.
    calls: BTreeSet<(String, String)>,
}

impl Source {
    pub fn parse(text: &str) -> Self {
        let mut source = Self::default();
        source.read(text.parse().unwrap(), "", false);
        source
    }

    /// `owner` is the type of the `impl` around these tokens, or empty. `is_inherent` says that they are the very body
    /// of an `impl` without a trait.
    fn read(&mut self, stream: TokenStream, owner: &str, is_inherent: bool) {
        let tokens = Vec::from_iter(stream);
        let words = Vec::from_iter(tokens.iter().map(spelling));
        let word = |at: usize| words.get(at).map_or("", String::as_str);
        let end_of_item = |start: usize, ends: &[&str]| {
            let end = (start..words.len()).find(|at| ends.contains(&word(*at)));
            end.unwrap_or(words.len() - 1)
        };
        let (mut at, mut next_owner) = (0, None);
        while at < tokens.len() {
            let before = |steps: usize| at.checked_sub(steps).map_or("", word);
            match &tokens[at] {
                TokenTree::Group(group)
                    if before(1) == "#" || (before(2), before(1)) == ("#", "!") =>
                {
                    let attribute = group.stream().to_string().replace(' ', "");
                    if attribute == "cfg(test)" {
                        at = end_of_item(at, &[";", "{}"]);
                    }
                }
                TokenTree::Group(_) if before(1) == "pub" && word(at) == "()" => {}
                TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                    let (owner, is_inherent) = next_owner.take().unwrap_or((owner, false));
                    self.read(group.stream(), owner, is_inherent);
                }
                TokenTree::Group(group) => self.read(group.stream(), owner, false),
                TokenTree::Literal(_) if word(at).contains('"') => {
                    self.strings.push(word(at).into())
                }
                TokenTree::Ident(_) if word(at) == "use" && word(at + 1) != "<" => {
                    let end = end_of_item(at, &[";"]);
                    let is_public = before(1) == "pub" || before(2) == "pub";
                    self.import(&tokens[at + 1..end], Vec::new(), is_public);
                    at = end;
                }
                TokenTree::Ident(_)
                    if word(at) == "impl" && ["", ";", "{}", "[]"].contains(&before(1)) =>
                {
                    let head = &words[at + 1..end_of_item(at, &["{}", "where"])];
                    let is_inherent = !head.iter().any(|word| word == "for");
                    next_owner = implemented_type(head).map(|name| (name, is_inherent));
                }
                TokenTree::Ident(_) if before(1) == "fn" && is_inherent => {
                    self.methods.push((owner.into(), word(at).into()))
                }
                TokenTree::Ident(_) if before(1) == "." && before(2) != "." => {
                    let (receiver, member) = (before(2), word(at));
                    if word(at + 1) == "()" {
                        self.call(receiver, member, owner);
                    }
                }
                TokenTree::Ident(_) if !["fn", "mod"].contains(&before(1)) => {
                    let mut path = vec![word(at).to_owned()];
                    while (word(at + 1), word(at + 2)) == (":", ":") && word(at + 3) != "<" {
                        self.call(word(at), word(at + 3), owner);
                        at += 3;
                        path.push(word(at).to_owned());
                    }
                    self.paths.insert(path);
                }
                _ => {}
            }
            at += 1;
        }
    }

    fn call(&mut self, receiver: &str, method: &str, owner: &str) {
        let is_self = receiver.eq_ignore_ascii_case("self");
        let receiver = if is_self { owner } else { receiver };
        self.calls.insert((receiver.into(), method.into()));
    }

    /// Reads one branch of a `use`, below the segments in `path`.
    fn import(&mut self, tokens: &[TokenTree], mut path: Vec<String>, is_public: bool) {
        let mut alias = None;
        for (at, token) in tokens.iter().enumerate() {
            match token {
                TokenTree::Group(list) => {
                    let list = Vec::from_iter(list.stream());
                    for branch in list.split(|token| spelling(token) == ",") {
                        self.import(branch, path.clone(), is_public);
                    }
                    return;
                }
                TokenTree::Ident(name) if name == "as" => {
                    alias = Some(spelling(&tokens[at + 1]));
                    break;
                }
                TokenTree::Ident(name) if name != "self" || path.is_empty() => {
                    path.push(name.to_string())
                }
                _ => {}
            }
        }
        if let Some(name) = alias
            .or(path.last().cloned())
            .filter(|_| !tokens.is_empty())
        {
            self.paths.extend((!is_public).then(|| path.clone()));
            self.imports.insert(name, path);
        }
    }
}

/// A group is spelt as its brackets alone.
fn spelling(token: &TokenTree) -> String {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => "{}".into(),
        TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket => "[]".into(),
        TokenTree::Group(_) => "()".into(),
        other => other.to_string(),
    }
}

/// The type is the last name in the head of an `impl` that is outside angle brackets.
fn implemented_type(head: &[String]) -> Option<&str> {
    let (mut depth, mut name) = (0, None);
    for word in head {
        depth += i32::from(word == "<") - i32::from(word == ">");
        if depth == 0 && word.starts_with(char::is_uppercase) {
            name = Some(word.as_str());
        }
    }
    name
}

/// Returns the module that defines what a path names, following re-exports. Other crates and local names give `from`.
fn resolve(sources: &BTreeMap<Module, Source>, from: &str, path: &[String]) -> Module {
    let mut module = from.to_owned();
    for (at, name) in path.iter().enumerate() {
        let child = format!("{module}/{name}")
            .trim_start_matches('/')
            .to_owned();
        let is_last = at + 1 == path.len();
        let import = sources[&module].imports.get(name);
        module = match name.as_str() {
            "crate" => String::new(),
            "self" => module,
            "super" => module.rsplit_once('/').unwrap_or_default().0.to_owned(),
            // A function may have the name of its module, and a variable that of any module.
            _ if sources.contains_key(&child) && (!is_last || at > 0 && import.is_none()) => child,
            _ => {
                let Some(import) = import.filter(|import| {
                    import[0] != *name || import.len() > 1 && sources.contains_key(&child)
                }) else {
                    return module;
                };
                return resolve(sources, &module, &[import, &path[at + 1..]].concat());
            }
        };
    }
    module
}

/// A file depends on those that define what it names, and on those that hold the methods that it calls. A folder's
/// `mod.rs` and the files below it may name each other's items freely, so between those only calls of methods count.
///
/// Tokens have no types. So for a type whose `impl` is spread over files, a call is seen if its receiver is `self`, the
/// type, or a variable or field that is named after the type, as in `self.installer.record()`.
pub fn dependencies(sources: &BTreeMap<Module, Source>) -> Graph {
    let home_of =
        |module: &str, owner: &String| resolve(sources, module, std::slice::from_ref(owner));
    let (mut methods, mut spread_types) = (Vec::new(), BTreeSet::new());
    for (module, source) in sources {
        for (owner, method) in &source.methods {
            let home = home_of(module, owner);
            spread_types.extend((home != *module).then(|| (owner, home.clone())));
            methods.push((owner, home, method, module));
        }
    }
    methods.retain(|(owner, home, ..)| spread_types.contains(&(owner, home.clone())));

    let is_below = |inner: &str, outer: &str| inner.starts_with(&format!("{outer}/"));
    let mut graph = Graph::new();
    for (module, source) in sources {
        let edges = graph.entry(module.clone()).or_default();
        for path in &source.paths {
            edges.insert(resolve(sources, module, path), path.join("::"));
        }
        edges.retain(|other, _| !is_below(other, module) && !is_below(module, other));
        for (receiver, called) in &source.calls {
            for (owner, home, _, holder) in methods.iter().filter(|method| method.2 == called) {
                // Another type may have the same name.
                let is_the_type = receiver == *owner && home_of(module, owner) == *home;
                if is_the_type || receiver.replace('_', "") == owner.to_lowercase() {
                    edges.insert((*holder).clone(), format!("{owner}::{called}"));
                }
            }
        }
        edges.remove(module);
    }
    graph
}
