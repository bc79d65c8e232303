//! Writes a CMake package for a library that installs none, from what its pkg-config files say.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::pc_file::{self, Modules, PcFile};
use crate::build::inputs::{BuildInputs, LibraryContent};
use crate::build::pass::Pass;
use crate::build::rpath::folder_for_pass;
use crate::error::Result;
use crate::host::{files, pending, slashed};
use crate::model::Name;
use crate::toolchain::quote::{cmake_word, posix_word};

const CONFIG: &str = include_str!("../../../../toolchains/library/config.cmake");
const CONFIG_VERSION: &str = include_str!("../../../../toolchains/library/config-version.cmake");
/// These are the start and the end of a library's file, in the order in which `config.cmake` prefers them.
const LIBRARY_FILES: [(&str, &str); 5] = [
    ("", ".lib"),
    ("lib", ".lib"),
    ("lib", ".a"),
    ("lib", ".dylib"),
    ("lib", ".so"),
];

/// The value of each of these flags is the next word.
const WITH_VALUE: [&str; 13] = [
    "-D",
    "-U",
    "-Xclang",
    "-Xlinker",
    "-Xpreprocessor",
    "-framework",
    "-idirafter",
    "-imacros",
    "-include",
    "-iquote",
    "-mllvm",
    "-u",
    "-z",
];

/// This is what a program needs in order to use one or more modules.
#[derive(Default)]
struct Usage {
    includes: Vec<String>,
    options: Vec<String>,
    links: Vec<String>,
}

/// `prefixes_folder` is the store's folder of prefixes, and `up` leads there from the package's files.
pub fn write(
    inputs: &BuildInputs,
    library: &LibraryContent,
    name: &Name,
    pass: Pass,
    installed: &Path,
    (prefixes_folder, up): (&str, &str),
) -> Result<()> {
    let needs = inputs.needs().iter().filter(|need| !need.layout.tool_only);
    let mut prefixes = vec![installed.to_owned()];
    prefixes.extend(needs.map(|need| folder_for_pass(need, inputs, pass)));
    let stores = inputs.needs().iter().filter_map(|need| need.path.parent());
    let stores = BTreeSet::from_iter(stores.chain([installed]).map(slashed));
    // A longer path goes first, since it may start with a shorter one.
    let modules = Modules::in_prefixes(&prefixes, stores.into_iter().rev().collect())?;
    let usage_of = |own: &[String], suffix: &str| -> Result<String> {
        Ok(Usage::of(&modules.with_requirements(own)?, &prefixes).lines(suffix))
    };

    let own = Vec::from_iter(pc_file::files_in(installed)?.into_keys());
    let mut usage = usage_of(&own, "")?;
    for module in own.iter().filter(|_| own.len() > 1) {
        let flags = modules.read(module)?.unwrap_or_default().libs;
        if let Some(stem) = flags.iter().find_map(|flag| flag.strip_prefix("-l")) {
            usage += &usage_of(std::slice::from_ref(module), &format!("_of_{stem}"))?;
        }
    }

    for (path, variable) in [
        (&*slashed(installed), "${prefix}"),
        (prefixes_folder, "${prefixes}"),
    ] {
        let quoted = cmake_word(path);
        usage = usage.replace(&quoted[1..quoted.len() - 1], variable);
    }
    let usage = format!(
        "# Written by kitpin from the library's pkg-config files.\n\
        get_filename_component(prefixes \"${{prefix}}/{up}\" ABSOLUTE)\n{usage}"
    );

    let folder = installed.join("lib/cmake").join(&**name);
    let version = &library.version;
    for (file, text) in [
        (
            "config",
            format!("set(_kitpin_library \"{name}\")\n{CONFIG}"),
        ),
        (
            "config-version",
            format!("set(PACKAGE_VERSION \"{version}\")\n{CONFIG_VERSION}"),
        ),
        ("usage", usage),
    ] {
        pending::replace(
            &folder.join(format!("{name}-{file}.cmake")),
            text.replace("\r\n", "\n").as_bytes(),
        )?;
    }
    Ok(())
}

impl Usage {
    fn of(files: &[PcFile], prefixes: &[PathBuf]) -> Self {
        let mut usage = Self::default();
        let mut cflags = files.iter().flat_map(|file| &file.cflags);
        while let Some(flag) = cflags.next() {
            let folder = match flag.strip_prefix("-I").or(flag.strip_prefix("-isystem")) {
                Some("") => cflags.next().map(String::as_str),
                folder => folder,
            };
            match folder.map(|folder| files::without_dots(folder.as_ref())) {
                // CMake refuses a folder that does not exist.
                Some(folder) if folder.is_dir() && !usage.includes.contains(&slashed(&folder)) => {
                    usage.includes.push(slashed(&folder))
                }
                Some(_) => {}
                // CMake would drop the second of two such flags, and keep its value.
                None if WITH_VALUE.contains(&&**flag) => {
                    let value = posix_word(cflags.next().map_or("", String::as_str));
                    usage.options.push(format!("SHELL:{flag} {value}"));
                }
                None => usage.options.push(flag.clone()),
            }
        }

        let libs = || files.iter().flat_map(|file| &file.libs);
        let mut folders = Vec::from_iter(
            libs()
                .filter_map(|flag| flag.strip_prefix("-L"))
                .map(PathBuf::from),
        );
        folders.extend(prefixes.iter().map(|prefix| prefix.join("lib")));
        // A library of the machine stays a name, which each project's linker finds for itself.
        folders.retain(|folder| prefixes.iter().any(|prefix| folder.starts_with(prefix)));
        let mut flags = libs().filter(|flag| !flag.starts_with("-L"));
        while let Some(flag) = flags.next() {
            let file = flag
                .strip_prefix("-l")
                .and_then(|name| find_library(name, &folders));
            usage.links.push(match file {
                Some(file) => slashed(&files::without_dots(&file)),
                None if WITH_VALUE.contains(&&**flag) => {
                    format!("{flag} {}", flags.next().map_or("", String::as_str))
                }
                None => flag.clone(),
            });
        }
        usage
    }

    fn lines(&self, suffix: &str) -> String {
        let lists = [
            ("includes", &self.includes),
            ("options", &self.options),
            ("links", &self.links),
        ];
        let line = |(name, list): (&str, &Vec<String>)| {
            format!(
                "set({} {})\n",
                cmake_word(&format!("{name}{suffix}")),
                cmake_word(&list.join(";"))
            )
        };
        lists.into_iter().map(line).collect()
    }
}

fn find_library(name: &str, folders: &[PathBuf]) -> Option<PathBuf> {
    let paths = |folder: &PathBuf| {
        LIBRARY_FILES.map(|(start, end)| folder.join(format!("{start}{name}{end}")))
    };
    folders.iter().flat_map(paths).find(|path| path.is_file())
}
