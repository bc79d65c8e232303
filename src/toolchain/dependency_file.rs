//! Completes the rule for Make that a compiler writes for `-MD`, so that a build system compiles again whenever it must.
//!
//! For HIP, clang compiles once for each GPU and then for the host, and each of those writes the same file. What is left
//! lacks every header that only device code includes.

use std::collections::BTreeSet;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use super::compiler_command::CompilerCommand;
use super::invocation::{Invocation, Tool};
use crate::error::Result;
use crate::host::{self, pending, slashed};

/// `run` starts the command and gives its exit code. The object depends on the file `also` too.
pub(super) fn run(
    mut command: CompilerCommand,
    also: Option<PathBuf>,
    run: impl FnOnce(CompilerCommand) -> Result<i32>,
) -> Result<i32> {
    let has_hip = command.invocation.compiles_hip() && command.invocation.tool != Tool::Gcc;
    let Some(rule_file) = path(&command.invocation).filter(|_| has_hip || also.is_some()) else {
        return run(command);
    };
    let list = tempfile::NamedTempFile::new()?;
    if has_hip {
        // With this option, each of clang's passes lists its headers among its messages, which ccache keeps and repeats.
        let is_cl = command.invocation.tool == Tool::ClangCl;
        let option = if is_cl { "/clang:-H" } else { "-H" };
        command.invocation.leading.push(option.into());
        command.header_list = Some(list.path().to_owned());
        // clang no longer sees the terminal.
        let has_colours = host::var("TERM").is_some_and(|kind| kind != "dumb");
        if has_colours && std::io::stderr().is_terminal() && host::var("NO_COLOR").is_none() {
            command
                .invocation
                .leading
                .push("-fcolor-diagnostics".into());
        }
    }
    // After `-H`, even `-MMD` lists the system's headers. Those in the store go when the kit changes.
    let all_may_go =
        has_hip && command.invocation.has(&["-MMD"]) && !command.invocation.has(&["-MP"]);
    command.must_return = true;
    let code = run(command)?;
    if code == 0 && rule_file.is_file() && !rule_file.starts_with("/dev") {
        let listed = String::from_utf8_lossy(&fs_err::read(list.path())?).into_owned();
        let files = listed.lines().map(PathBuf::from).chain(also);
        add(&rule_file, BTreeSet::from_iter(files), all_may_go)?;
    }
    Ok(code)
}

/// Returns the file that a compile of one source writes its rule into.
fn path(invocation: &Invocation) -> Option<PathBuf> {
    let [(source, _)] = Vec::from_iter(invocation.sources())[..] else {
        return None;
    };
    if !invocation.has(&["-MD", "-MMD"]) || !invocation.makes_objects() {
        return None;
    }
    if let Some(file) = invocation.values("-MF").pop() {
        return Some(file.into());
    }
    // CMake gives clang-cl `-clang:-MD` together with `-clang:-MF`. An `-MD` on its own chooses Microsoft's runtime.
    if invocation.tool == Tool::ClangCl {
        return None;
    }
    let object = match invocation.values("-o").pop() {
        Some(object) => Path::new(object),
        None => invocation.arguments[source].path().file_name()?.as_ref(),
    };
    Some(object.with_extension("d"))
}

/// Adds to the first rule those files that it lacks. Each gets an empty rule, so that Make goes on once the file has gone.
/// With `all_may_go`, so does each of the files that the rule has already.
fn add(rule_file: &Path, files: BTreeSet<PathBuf>, all_may_go: bool) -> Result<()> {
    let mut rules = fs_err::read(rule_file)?;
    let known = BTreeSet::from_iter(files_in_rule(&String::from_utf8_lossy(&rules)));
    let real = |path: &PathBuf| dunce::canonicalize(path).ok();
    let mut new = BTreeSet::from_iter(files.difference(&known).filter_map(real));
    if !new.is_empty() {
        new = &new - &known.iter().filter_map(real).collect();
    }
    if new.is_empty() && !all_may_go {
        return Ok(());
    }
    let is_continued = |at: usize| rules[..at].ends_with(b"\\") || rules[..at].ends_with(b"\\\r");
    let end = (0..rules.len()).find(|at| b"\r\n".contains(&rules[*at]) && !is_continued(*at));
    let end = end.unwrap_or(rules.len());
    let (mut words, mut empty_rules) = (String::new(), String::new());
    for word in new.iter().map(|file| escaped(&slashed(file))) {
        words += &format!(" \\\n  {word}");
        empty_rules += &format!("\n{word}:\n");
    }
    for file in files.intersection(&known).filter(|_| all_may_go) {
        empty_rules += &format!("\n{}:\n", escaped(&slashed(file)));
    }
    rules.splice(end..end, words.into_bytes());
    rules.extend(empty_rules.into_bytes());
    pending::replace(rule_file, &rules)
}

/// Spells a path as a word of a rule.
pub(super) fn escaped(path: &str) -> String {
    path.replace('$', "$$")
        .replace(' ', "\\ ")
        .replace('#', "\\#")
}

/// Lists the words of a rule for Make. Its target comes out with a colon, and so names no file.
pub(super) fn files_in_rule(rule: &str) -> Vec<PathBuf> {
    let text = rule
        .replace("\\\n", " ")
        .replace("\\ ", "\0")
        .replace("\\#", "#")
        .replace("$$", "$");
    let words = text.split_whitespace();
    words.map(|word| word.replace('\0', " ").into()).collect()
}
