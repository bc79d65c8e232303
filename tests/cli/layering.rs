//! The code has the shape that `docs/architecture.md` describes.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;

use crate::source_graph::{Graph, Module, Source, dependencies};
use crate::support::CHECKOUT;

fn sources() -> BTreeMap<Module, Source> {
    let top = format!("{CHECKOUT}/src/");
    let mut sources = BTreeMap::new();
    for item in walkdir::WalkDir::new(&top).into_iter().flatten() {
        let path = item.path().to_str().unwrap();
        let module = match path[top.len()..].strip_suffix(".rs") {
            None | Some("main") => continue,
            Some(module) if module.split('/').any(|part| part == "tests") => continue,
            Some("lib") => "",
            Some(module) => module.trim_end_matches("/mod"),
        };
        let text = fs::read_to_string(path).unwrap();
        sources.insert(module.to_owned(), Source::parse(&text));
    }
    sources
}

/// Describes the shortest circle through each file that is in one.
fn circles(graph: &Graph) -> Vec<String> {
    let mut circles = BTreeMap::new();
    for start in graph.keys() {
        let mut seen = BTreeSet::new();
        let mut ways = VecDeque::from([(start, BTreeSet::new(), start.clone())]);
        while let Some((last, members, text)) = ways.pop_front() {
            if last == start && !members.is_empty() {
                circles.entry(members).or_insert(text);
                break;
            }
            for (next, name) in graph[last].iter().filter(|(next, _)| seen.insert(*next)) {
                let members = &members | &BTreeSet::from([next]);
                ways.push_back((next, members, format!("{text} -> {next} ({name})")));
            }
        }
    }
    circles.into_values().collect()
}

/// Returns the strings in which a word is a package's name, or starts with a library's. Sentences for the user are left
/// out, and so are the names of flags and settings such as `--rocm-path`.
fn spellings<'a>(source: &'a Source, packages: &[String], libraries: &[String]) -> Vec<&'a String> {
    let is_name = |word: &str| {
        let word = word.trim_start_matches("lib").replace('_', "-");
        packages.iter().any(|name| name == word.trim_matches('-'))
            || libraries
                .iter()
                .any(|name| word.to_lowercase().starts_with(name))
    };
    let ends_word = |c: char| !c.is_alphanumeric() && c != '-' && c != '_';
    let has_name = |text: &&String| !text.contains(' ') && text.split(ends_word).any(is_name);
    source.strings.iter().filter(has_name).collect()
}

#[test]
fn dependencies_point_down_the_documented_list() {
    let page = fs::read_to_string(format!("{CHECKOUT}/docs/architecture.md")).unwrap();
    let table = page.split("| in `src/` |").nth(1).unwrap();
    let mut layers = vec![""];
    for row in table
        .lines()
        .skip(2)
        .take_while(|line| line.starts_with('|'))
    {
        let names = row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2);
        layers.extend(names.map(|name| name.trim_end_matches('/')));
    }
    let layer = |module: &str| {
        let name = module.split('/').next().unwrap();
        let layer = layers.iter().position(|other| *other == name);
        layer.unwrap_or_else(|| panic!("`{name}` is not documented"))
    };
    let graph = dependencies(&sources());
    assert!(graph.values().flatten().count() > 800);
    let mut upward = Vec::new();
    for (module, edges) in &graph {
        for (other, name) in edges
            .iter()
            .filter(|(other, _)| layer(other) < layer(module))
        {
            upward.push(format!("{module} -> {other} ({name})"));
        }
    }
    assert!(upward.is_empty(), "{upward:#?}");
}

#[test]
fn the_files_form_no_circle() {
    let circles = circles(&dependencies(&sources()));
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn only_the_integrations_spell_the_name_of_a_package_or_of_rocms_libraries() {
    let mut packages: Vec<String> = fs::read_dir(format!("{CHECKOUT}/manifests"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    assert!(packages.len() >= 7);
    // These are also the names of roles, of builders and of programs that a machine may have.
    let tools = [
        "autotools",
        "ccache",
        "cmake",
        "make",
        "meson",
        "ninja",
        "pkgconf",
    ];
    packages.retain(|name| !tools.contains(&name.as_str()));
    let table = fs::read_to_string(format!("{CHECKOUT}/data/foreign-install.toml")).unwrap();
    let table: toml::Table = table.parse().unwrap();
    let libraries = [&table["rocm"]["runtime"], &table["rocm-parts"]["libraries"]]
        .map(|list| list.clone().try_into::<Vec<String>>().unwrap())
        .concat();
    let mut found = BTreeSet::new();
    for (module, source) in sources() {
        if !module.starts_with("kit/integration") {
            for text in spellings(&source, &packages, &libraries) {
                found.insert(format!("{module}: {text}"));
            }
        }
    }
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn a_circle_is_seen_through_methods_re_exports_and_macros() {
    let circles_with = |first: &str, second: &str| {
        let files = [
            ("", "mod job;"),
            (
                "job",
                "mod first; mod second; pub use first::{Runner, begin};",
            ),
            ("job/first", &format!("pub struct Runner; {first}")),
            ("job/second", second),
        ];
        let sources = files.map(|(module, text)| (module.to_owned(), Source::parse(text)));
        circles(&dependencies(&sources.into())).len()
    };
    let spread = "use super::first::Runner; impl Runner { pub fn finish(&self) {} }";
    for (first, expected) in [
        ("impl Runner { fn run(&self) { self.finish() } }", 1),
        (
            "fn begin(job: &Job) { println!(\"{:?}\", job.runner.finish()) }",
            1,
        ),
        (
            "#[cfg(test)] mod tests; fn begin() { Runner::finish(&Runner) }",
            1,
        ),
        (
            "#[cfg(test)] mod tests { fn try_it() { runner.finish() } }",
            0,
        ),
        ("impl Runner { fn run(&self) { self.hasher.finish() } }", 0),
    ] {
        assert_eq!(circles_with(first, spread), expected, "{first}");
    }
    let calls_second = "pub fn begin() { super::second::end() }";
    let through_the_top = "use crate::{job::{begin as start}}; pub fn end() {}";
    assert_eq!(circles_with(calls_second, through_the_top), 1);
}

#[test]
fn a_name_is_seen_inside_a_longer_string() {
    let count =
        |code: &str| spellings(&Source::parse(code), &["rocm".into()], &["rocblas".into()]).len();
    assert_eq!(
        count(r#"f("rocm_", "/opt/rocm", "rocm@6.3", "librocblas.so", "ROCBLAS_DIR")"#),
        5
    );
    assert_eq!(count(r#"f("--rocm-path", "install rocm first")"#), 0);
}
