//! Reads an `rbuild.ini`. rbuild takes one section, which it calls a session, tells cget to ignore each line of
//! `ignore`, and runs `cget install` with each line of `deps`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clap::Parser;

use super::ini::{DEFAULT_SECTION, Ini};
use super::place::Place;
use super::requirements::{self, Flags, Line, List, name_in_cget};
use crate::error::{Context, Error, Result};
use crate::toml_file::read_text;

const MAIN_SESSION: &str = "main";
/// The keys that rbuild reads as lists. They are empty unless the file sets them.
const LIST_KEYS: [&str; 4] = ["deps", "ignore", "global_define", "define"];
/// rbuild sets these to folders on its machine. kitpin leaves a reference to one as it is written.
const FOLDER_KEYS: [&str; 4] = ["source_dir", "deps_dir", "build_dir", "rocm_path"];

/// The arguments of `cget install`, which differ from those of a line in a list.
#[derive(Parser)]
#[command(
    no_binary_name = true,
    args_override_self = true,
    disable_help_flag = true
)]
struct Install {
    sources: Vec<String>,
    #[arg(short, long)]
    file: Option<String>,
    /// These also reach the lines of `file`.
    #[arg(short = 'D', long)]
    define: Vec<String>,
    #[arg(short = 'X', long)]
    cmake: Option<String>,
    /// cget takes this only in a list, but its meaning is plain here too.
    #[arg(short = 'H', long)]
    hash: Option<String>,
    // The rest say how cget is to build and test, which a kit settles itself.
    #[arg(short = 'G', long)]
    generator: Option<String>,
    #[arg(long)]
    build_type: Option<String>,
    #[arg(long)]
    debug: bool,
    #[arg(long)]
    release: bool,
    #[arg(short, long)]
    test: bool,
    #[arg(long)]
    test_all: bool,
    #[arg(short = 'U', long)]
    update: bool,
    #[arg(long)]
    insecure: bool,
}

/// The session's packages in cget's order, and then a line with an error for each thing that is not carried over.
pub fn read(file: &Path, session: Option<&str>) -> Result<List> {
    let Some(text) = read_text(file)? else {
        return Err(requirements::no_such_file(file));
    };
    read_session(file, &text, session)
        .context(|| format!("cannot read `{}` as rbuild would", file.display()))
}

fn read_session(file: &Path, text: &str, session: Option<&str>) -> Result<List> {
    let mut ini = Ini::parse(text)?;
    for key in LIST_KEYS {
        ini.set_default(key, "");
    }
    for key in FOLDER_KEYS {
        ini.set_default(key, &format!("$${{{key}}}"));
    }
    let session = match session {
        Some(name) if ini.sections.contains_key(name) => name,
        Some(name) => {
            let error = Error::new(format!("it has no session `{name}`"));
            return Err(error.suggest(name, "sessions", ini.sections.keys()));
        }
        None if ini.sections.contains_key(MAIN_SESSION) => MAIN_SESSION,
        None => DEFAULT_SECTION,
    };

    let mut lines = Vec::new();
    for (number, text) in ini.lines(session, "deps")? {
        let line = |flags| Line::new(file, number, &text, flags);
        match installs(&text, &file.with_file_name("")) {
            Ok((listed, named)) => lines.extend(
                listed
                    .into_iter()
                    .chain(named.into_iter().map(Ok).map(line)),
            ),
            Err(error) => lines.push(line(Err(error))),
        }
    }
    let mut ignored = BTreeSet::new();
    for (number, text) in ini.lines(session, "ignore")? {
        let name = name_in_cget(&text);
        if name.contains([' ', '\t', '"', '\'']) {
            let reason =
                Error::new("rbuild takes the whole line as one name, so it ignores nothing")
                    .hint("write one package a line, without quotes or a comment");
            lines.push(Line::new(file, number, &text, Err(reason)));
        }
        ignored.insert(name);
    }
    let mut global_defines = Vec::new();
    for (number, text) in ini.lines(session, "global_define")? {
        if names_a_folder(&text) {
            let reason = Error::new(names_folder_of_rbuild(&text));
            lines.push(Line::new(file, number, &text, Err(reason)));
        } else {
            global_defines.push(text);
        }
    }
    for line in &mut lines {
        let Ok(flags) = &mut line.flags else { continue };
        let unusable = flags.define.extract_if(.., |own| names_a_folder(own));
        line.remarks
            .extend(unusable.map(|own| names_folder_of_rbuild(&own)));
    }
    lines.extend(unread_parts(file, text, &ini, session));
    Ok(List {
        lines,
        rbuild_session: Some(session.to_owned()),
        ignored,
        global_defines,
    })
}

fn names_folder_of_rbuild(definition: &str) -> String {
    format!("`-D{definition}` names a folder of rbuild's machine")
}

/// What one line of `deps` installs: the lines of the list that it names, and then its own sources.
fn installs(text: &str, folder: &Path) -> Result<(Vec<Line>, Vec<Flags>)> {
    let install: Install = requirements::parse_words(requirements::split_words(text)?)?;
    let list = match &install.file {
        // rbuild starts cget in the folder of `rbuild.ini`.
        Some(name) => Some(folder.join(name.strip_prefix("${source_dir}/").unwrap_or(name))),
        None if install.sources.is_empty() => Some(default_list(folder)),
        None => None,
    };
    let mut listed = list.map_or(Ok(Vec::new()), |list| {
        requirements::read(&list, &Place::Machine)
    })?;
    for flags in listed
        .iter_mut()
        .filter_map(|line| line.flags.as_mut().ok())
    {
        flags.define.extend_from_slice(&install.define);
    }
    let mut named = Vec::new();
    for source in install.sources {
        let source = source.replace("${source_dir}", ".");
        if names_a_folder(&source) {
            return Err(Error::new("it names a folder of rbuild's machine")
                .hint("add that library with `kitpin add FOLDER`"));
        }
        named.push(Flags {
            source: Some(source),
            define: install.define.clone(),
            hash: install.hash.clone(),
            cmake: install
                .cmake
                .as_ref()
                .map(|file| file.replace("${source_dir}", ".")),
            ..Flags::default()
        });
    }
    Ok((listed, named))
}

/// The list that `cget install` takes when it is given nothing to install.
fn default_list(folder: &Path) -> PathBuf {
    let names = [
        "dev-requirements.cget",
        "dev-requirements.txt",
        "requirements.cget",
    ];
    let found = names.into_iter().find(|name| folder.join(name).exists());
    folder.join(found.unwrap_or("requirements.txt"))
}

fn names_a_folder(text: &str) -> bool {
    FOLDER_KEYS
        .iter()
        .any(|key| text.contains(&format!("${{{key}}}")))
}

/// The session's settings that a kit does not take over, and the other sessions that have packages of their own.
fn unread_parts(file: &Path, text: &str, ini: &Ini, session: &str) -> Vec<Line> {
    let lower_case = text.to_lowercase();
    let references = lower_case
        .split("${")
        .skip(1)
        .filter_map(|rest| rest.split_once('}'));
    let referred_to =
        BTreeSet::from_iter(references.filter_map(|(reference, _)| reference.rsplit(':').next()));
    let mut lines = Vec::new();
    for (key, value) in ini.values(session) {
        let reason = match key {
            "deps" | "ignore" | "global_define" => continue,
            "cc" | "cxx" => "the kit chooses the compilers",
            "toolchain" => {
                "the kit has a toolchain file of its own, and `chain-toolchain` under `[settings]` adds another"
            }
            "define" => {
                "it is for the project's own build, so pass it to `cmake` or put it in a preset"
            }
            "std" => "give the libraries that need it `CMAKE_CXX_STANDARD` in their `options`",
            "generator" => "kitpin builds libraries with Ninja",
            _ if FOLDER_KEYS.contains(&key) || referred_to.contains(key) => continue,
            _ => {
                "rbuild does not read this key either; an empty line or a comment above it may have cut a list short"
            }
        };
        if let Some((number, _)) = value
            .first()
            .filter(|_| value.iter().any(|(_, text)| !text.is_empty()))
        {
            lines.push(Line::new(file, *number, key, Err(Error::new(reason))));
        }
    }
    for (name, section) in &ini.sections {
        if ![session, DEFAULT_SECTION].contains(&name.as_str())
            && section.values.contains_key("deps")
        {
            let reason = Error::new(format!("it is another session than `{session}`"))
                .hint(format!("`kitpin import` takes it with `--session {name}`"));
            lines.push(Line::new(
                file,
                section.line,
                &format!("[{name}]"),
                Err(reason),
            ));
        }
    }
    lines.sort_by_key(|line| line.number);
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzz_rbuild_ini() {
        let seeds = [
            "[default]\nbase = a/b@1\n[main]\ndeps =\n  ${base} -DA=$$\n\t${other:deps}\nignore: a/b\n[other]\ndeps = é,c/d -X header",
            "; note\r\n[main]\r\ncxx = ${rocm_path}/c++\r\nglobal_define = B=${deps_dir}\r\ndeps = -f '${source_dir}/x' # y\r\n",
        ];
        let folder = tempfile::tempdir().unwrap();
        crate::mutate::texts(&seeds, |text| {
            let List { lines, .. } =
                read_session(&folder.path().join("rbuild.ini"), text, None).unwrap_or_default();
            assert!(lines.iter().all(|line| line.number > 0));
        });
    }
}
