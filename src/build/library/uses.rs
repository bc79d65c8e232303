//! Reads from a library's sources what its build may use of the kit. The lock records the answer, and the build then sees
//! nothing else, so its key can leave all else out.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;

use super::detect;
use super::sources::{LISTS, Sources, has_ending, is_compiled};
use crate::build::system::{has_outdated_files, needs_autoreconf};
use crate::error::Result;
use crate::host::{files, slashed_in};
use crate::kit::integration::foreign_install;
use crate::model::origin::SOURCES;
use crate::model::{Builder, Recipe, RelPath, Use, Uses, is_extra};

/// Only this many bytes at the start of a file are read.
const MOST_BYTES: u64 = 4 << 20;
const SCRIPT_ENDINGS: [&str; 11] = [
    "ac", "am", "bat", "build", "mak", "cmake", "make", "mk", "py", "sh", "ps1",
];
/// A library of headers alone depends on the GPU targets if it writes one of these variables into a file.
const GPU_LISTS: [&str; 2] = ["gpu_targets", "hip_architectures"];

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../data/library-uses.toml"))
        .expect("the built-in table of signs is valid")
});

#[derive(Deserialize)]
struct Table {
    signs: BTreeMap<Use, Signs>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Signs {
    words: Vec<String>,
    includes: Vec<String>,
    endings: Vec<String>,
}

/// `folder` holds the artifact of the library's recipe, unpacked and prepared.
pub fn read_uses(recipe: &Recipe, folder: &Path) -> Result<Uses> {
    let (Some(library), [step]) = (&recipe.library, &recipe.build[..]) else {
        return Ok(recipe.uses());
    };
    let (top, dir) = (folder.join(SOURCES), step.dir_in_sources());
    let mut found = Found::default();
    found.read_folder(&top, &dir)?;
    for (name, value) in &step.options {
        found.read_option(name, value);
    }
    // Sources without one clear builder need no tool, since their build stops with the reason.
    let sources = Sources::read(&top, dir);
    let detected = || detect::builder(sources.as_ref().ok()?, None).ok();
    let builder = library
        .stated_builder()
        .or_else(detected)
        .unwrap_or(Builder::Headers);
    if builder == Builder::Headers {
        found
            .0
            .retain(|used| !matches!(used, Use::Make | Use::PkgConfig));
    }
    found.0.extend(Use::tools_of(builder));
    let own = step.dir.under(folder);
    // The lock must not depend on the times that the files of a `path` have in one checkout.
    let is_edited = || match &library.path {
        Some(_) => own.join("configure.ac").is_file(),
        None => recipe.artifact.is_empty() && has_outdated_files(&own),
    };
    if builder == Builder::Autotools && (needs_autoreconf(&own, &library.patch) || is_edited()) {
        found.0.insert(Use::Autoreconf);
    }
    Ok(found.0)
}

#[derive(Default)]
struct Found(Uses);

impl Found {
    /// All of the archive is read, since the CMake files in `dir` may name sources anywhere in it.
    fn read_folder(&mut self, top: &Path, dir: &RelPath) -> Result<()> {
        for item in files::walk(top).filter(|item| item.path().is_file()) {
            let path = RelPath::posix(&slashed_in(top, item.path()))?;
            let own = path.below(dir).unwrap_or(path);
            if own.parts().next().is_some_and(is_extra) {
                continue;
            }
            let name = files::name_of(item.path());
            let bytes = files::read_start(item.path(), MOST_BYTES)?;
            if own.parts().any(|part| matches!(part, "test" | "tests")) {
                self.read_inner_test(&name, &bytes);
            } else {
                self.read_file(&name, &bytes);
            }
        }
        Ok(())
    }

    /// A folder of tests further down may be a part of the library, as that of Boost.Test is. So it can show that the
    /// library is compiled, but not that it uses a package.
    fn read_inner_test(&mut self, name: &str, bytes: &[u8]) {
        let mut found = Self::default();
        found.read_file(name, bytes);
        self.0.extend(found.0.take(&Use::Compiler));
    }

    fn read_file(&mut self, name: &str, bytes: &[u8]) {
        let template = name.strip_suffix(".in");
        let name = template.unwrap_or(name);
        self.add(|signs| has_ending(name, &signs.endings));
        if is_compiled(name) && !name.split(['_', '-', '.']).any(is_extra) {
            self.0.insert(Use::Compiler);
        }
        if bytes.contains(&0) {
            return;
        }
        let text = String::from_utf8_lossy(bytes);
        let lower = name.to_lowercase();
        let is_script = name == LISTS
            || lower.contains("makefile")
            || has_ending(name, &SCRIPT_ENDINGS)
            || text.starts_with("#!");
        // A module such as `EigenTesting.cmake` serves only the tests.
        if is_script && !lower.ends_with("testing.cmake") {
            self.read_script(&text);
        }
        if name == LISTS && makes_compiled_target(&text)
            || template.is_some() && names_gpu_list(&text)
        {
            self.0.insert(Use::Compiler);
        }
        self.read_includes(&text);
    }

    fn read_option(&mut self, name: &str, value: &str) {
        self.read_script(value);
        // The sanitizers' runtimes may be a component too.
        let is_off = matches!(&*value.to_uppercase(), "OFF" | "FALSE" | "NO" | "0");
        let text = format!("{name} {value}").to_lowercase();
        if !is_off
            && ["sanitiz", "asan", "coverage"]
                .iter()
                .any(|word| text.contains(word))
        {
            self.0.insert(Use::RocmTools);
        }
    }

    fn read_script(&mut self, text: &str) {
        for line in text.lines() {
            let line = without_comment(line).to_lowercase();
            let words = line.split(|c: char| !c.is_ascii_alphanumeric());
            let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
            let joined = format!("_{}_", words.join("_"));
            self.add(|signs| signs.words.iter().any(|sign| has_words(&joined, sign)));
            if words
                .iter()
                .any(|word| foreign_install::is_library_component(word))
            {
                self.0.extend([Use::Hip, Use::RocmLibraries]);
            }
            if names_gpu_list(&line) && (line.contains("file(") || line.contains("definitions(")) {
                self.0.insert(Use::Compiler);
            }
        }
    }

    fn read_includes(&mut self, text: &str) {
        for line in text.lines() {
            let line = line.trim_start();
            if !line.starts_with('#') || !line.contains("include") {
                continue;
            }
            for header in line.split(['<', '"']).skip(1) {
                self.add(|signs| signs.includes.iter().any(|start| header.starts_with(start)));
                if foreign_install::is_library_component(header) {
                    self.0.insert(Use::RocmLibraries);
                }
            }
        }
    }

    fn add(&mut self, has_sign: impl Fn(&Signs) -> bool) {
        for (used, signs) in &TABLE.signs {
            if !self.0.contains(used) && has_sign(signs) {
                self.0.insert(*used);
            }
        }
    }
}

/// `line` has `_` around each of its words.
fn has_words(line: &str, sign: &str) -> bool {
    let mut matches = line.match_indices(sign);
    matches.any(|(at, _)| line[..at].ends_with('_') && line[at + sign.len()..].starts_with('_'))
}

/// A `#` after a quote may be text that the script writes into a source.
fn without_comment(line: &str) -> &str {
    match line.split_once('#') {
        Some((code, _)) if !code.contains(['"', '\'', '[']) => code,
        _ => line,
    }
}

fn names_gpu_list(text: &str) -> bool {
    let text = text.to_lowercase();
    GPU_LISTS.iter().any(|name| text.contains(name))
}

/// A library may compile sources that it generates, and so have none in its archive.
fn makes_compiled_target(lists: &str) -> bool {
    let lists = Vec::from_iter(lists.lines().map(without_comment)).join("\n");
    let lists = lists.to_lowercase();
    let compiles = |(command, harmless): (&str, &[&str])| {
        lists.split(command).skip(1).any(|rest| {
            let arguments = rest.split(')').next().unwrap_or_default();
            let mut words = arguments.split([' ', '\t', '\n', '\r', '(']);
            !words.any(|word| harmless.contains(&word))
        })
    };
    let not_built = ["interface", "imported", "alias"];
    // A program that is not installed is a test or an example.
    let installs_program = lists.split("add_executable").skip(1).any(|rest| {
        let mut words = rest
            .split([' ', '\t', '\n', '\r', '(', ')'])
            .filter(|word| !word.is_empty());
        let name = words.next().unwrap_or_default();
        let mut installs = lists.split("install").skip(1);
        installs.any(|rest| {
            rest.split(')')
                .next()
                .is_some_and(|arguments| arguments.contains(name))
        })
    });
    compiles(("add_library", &not_built))
        || installs_program
        || compiles(("add_custom_command", &["target"]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::join_with;

    #[test]
    fn the_tests_of_a_subfolder_use_no_package() {
        let top = tempfile::tempdir().unwrap();
        let tests = top.path().join("unsupported/test");
        fs_err::create_dir_all(&tests).unwrap();
        fs_err::write(tests.join(LISTS), "find_package(HIP)\nadd_library(a a.c)").unwrap();
        let mut found = Found::default();
        found.read_folder(top.path(), &RelPath::default()).unwrap();
        assert_eq!(join_with(&found.0, " "), "compiler");
    }

    #[test]
    fn each_kind_of_file_gives_its_signs() {
        for (name, text, wanted) in [
            ("CMakeLists.txt", "project(ship C)\n# No HIP here.", ""),
            ("CMakeLists.txt", "project(p CXX HIP)", "hip"),
            (
                "CMakeLists.txt",
                "add_library(a INTERFACE)\nadd_library(b::a ALIAS a)",
                "",
            ),
            ("CMakeLists.txt", "ADD_LIBRARY(a ${generated})", "compiler"),
            (
                "CMakeLists.txt",
                "file(WRITE a.h \"${GPU_TARGETS}\")",
                "compiler hip",
            ),
            ("CMakeLists.txt", "add_custom_command(TARGET coverage)", ""),
            (
                "CMakeLists.txt",
                "add_executable(demo d.c)\ninstall(FILES a.h)",
                "",
            ),
            (
                "CMakeLists.txt",
                "add_executable(tool ${made})\ninstall(TARGETS tool)",
                "compiler",
            ),
            ("hip_example.cpp", "", ""),
            ("deps.cmake", "find_package(rocblas)", "hip rocm-libraries"),
            (
                "deps.cmake",
                "find_package(RocksDB)\nfind_package(Protobuf)",
                "protoc",
            ),
            ("Makefile", "\t$(CXX) --offload-arch=gfx90a", "hip"),
            ("convert", "#!/bin/sh\nhipify-perl $1", "rocm-tools"),
            ("config.h.in", "#define GPUS \"@GPU_TARGETS@\"", "compiler"),
            (
                "a.h",
                "// Faster than protobuf.\n#ifdef __HIP__\n#endif",
                "",
            ),
            ("a.h", "#if __has_include(<absl/types/span.h>)", "protoc"),
            (
                "a.cpp",
                "#  include <rocprim/rocprim.hpp>",
                "compiler rocm-libraries",
            ),
            ("meson.build", "hipcc = find_program('hipcc')", "hip"),
            ("FindA.cmake", "find_package(PkgConfig QUIET)", "pkg-config"),
            (
                "CMakeLists.txt",
                "install(FILES a.pc DESTINATION lib/pkgconfig)",
                "",
            ),
            (
                "deps.cmake",
                "ExternalProject_Add(a BUILD_COMMAND make all)",
                "make",
            ),
            ("k.hip", "", "compiler hip"),
            ("README.md", "It works with ROCm and protobuf.", ""),
        ] {
            let mut found = Found::default();
            found.read_file(name, text.as_bytes());
            assert_eq!(join_with(&found.0, " "), wanted, "{name}: {text}");
        }
    }
}
