//! Lists the paths that the environment adds to the searches of compilers, linkers, the loader, pkg-config and CMake.

use std::path::PathBuf;

use crate::host;
use crate::kit::integration::foreign_install;

/// This says what a tool looks for at a path.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Contents {
    Headers,
    Libraries,
    /// The path names a library, not a folder.
    ThisLibrary,
    Programs,
    /// The folder holds `.pc` files or CMake's package files.
    Packages,
    /// The folder holds all of those, each in its usual subfolder.
    Prefix,
}

/// This says whether a path is searched ahead of the kit's or behind them. The loader's paths come ahead, at run time.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum SearchOrder {
    Loader,
    Ahead,
    Behind,
}

pub struct SearchPath {
    pub variable: String,
    pub path: PathBuf,
    pub contents: Contents,
    pub order: SearchOrder,
}

const LISTS: [(&[&str], Contents, SearchOrder); 9] = [
    (
        &["LD_LIBRARY_PATH"],
        Contents::Libraries,
        SearchOrder::Loader,
    ),
    (&["LD_PRELOAD"], Contents::ThisLibrary, SearchOrder::Loader),
    // `CPATH` counts as `-I`, which beats every `-isystem`.
    (&["CPATH"], Contents::Headers, SearchOrder::Ahead),
    (
        &[
            "C_INCLUDE_PATH",
            "CPLUS_INCLUDE_PATH",
            "INCLUDE",
            "EXTERNAL_INCLUDE",
            "CMAKE_INCLUDE_PATH",
        ],
        Contents::Headers,
        SearchOrder::Behind,
    ),
    (
        &[
            "LIBRARY_PATH",
            "LD_RUN_PATH",
            "LIB",
            "CMAKE_LIBRARY_PATH",
            "HIP_LIB_PATH",
            "DEVICE_LIB_PATH",
        ],
        Contents::Libraries,
        SearchOrder::Behind,
    ),
    (
        &["CMAKE_PROGRAM_PATH"],
        Contents::Programs,
        SearchOrder::Behind,
    ),
    // clang takes its linker and its offload bundler from here, before it looks beside itself.
    (&["COMPILER_PATH"], Contents::Programs, SearchOrder::Ahead),
    (
        &["PKG_CONFIG_PATH", "PKG_CONFIG_LIBDIR"],
        Contents::Packages,
        SearchOrder::Behind,
    ),
    (
        &[
            "CMAKE_PREFIX_PATH",
            "CMAKE_FRAMEWORK_PATH",
            "CMAKE_APPBUNDLE_PATH",
            "PKG_CONFIG_SYSROOT_DIR",
            "HIP_ROCCLR_HOME",
        ],
        Contents::Prefix,
        SearchOrder::Behind,
    ),
];

const FLAG_VARIABLES: [&str; 12] = [
    "CPPFLAGS",
    "CFLAGS",
    "CXXFLAGS",
    "HIPFLAGS",
    "LDFLAGS",
    "HIPCC_COMPILE_FLAGS_APPEND",
    "HIPCC_LINK_FLAGS_APPEND",
    "CCC_OVERRIDE_OPTIONS",
    "CL",
    "_CL_",
    "LINK",
    "_LINK_",
];

/// These options take a folder, in the same word or the next. A longer name comes before one with which it starts.
const OPTIONS: [(&[&str], Contents, SearchOrder); 5] = [
    (
        &[
            "-I",
            "/I",
            "-isystem",
            "-cxx-isystem",
            "-iquote",
            "--include-directory",
            "-imsvc",
            "/imsvc",
            "-external:I",
            "/external:I",
        ],
        Contents::Headers,
        SearchOrder::Ahead,
    ),
    (&["-idirafter"], Contents::Headers, SearchOrder::Behind),
    (
        &[
            "/LIBPATH:",
            "/libpath:",
            "-LIBPATH:",
            "-libpath:",
            "-L",
            "--library-directory",
            "--library-path",
            "-rpath-link",
            "-rpath",
            "--rpath",
            "--rocm-device-lib-path",
            "--hip-device-lib-path",
        ],
        Contents::Libraries,
        SearchOrder::Ahead,
    ),
    (&["-B"], Contents::Programs, SearchOrder::Ahead),
    (
        &["--rocm-path", "--hip-path"],
        Contents::Prefix,
        SearchOrder::Ahead,
    ),
];

pub fn from_environment() -> Vec<SearchPath> {
    let mut entries = Vec::new();
    for (variables, contents, order) in LISTS {
        for variable in variables {
            entries.extend(listed_in(variable, contents, order));
        }
    }
    for (variable, _) in std::env::vars_os() {
        let variable = variable.to_string_lossy();
        if foreign_install::is_package_variable(&variable) {
            entries.extend(listed_in(&variable, Contents::Prefix, SearchOrder::Behind));
        }
    }
    for variable in FLAG_VARIABLES {
        entries.extend(in_flags(variable));
    }
    entries.retain(|entry| !entry.path.as_os_str().is_empty());
    entries
}

fn listed_in(variable: &str, contents: Contents, order: SearchOrder) -> Vec<SearchPath> {
    let separators: &[char] = match contents {
        Contents::ThisLibrary => &[':', ' '],
        _ if cfg!(windows) => &[';'],
        // clang-cl splits at `;` on every host.
        _ => &[':', ';'],
    };
    let value = host::var(variable).unwrap_or_default();
    let entry = |path: &str| SearchPath {
        variable: variable.to_owned(),
        path: path.into(),
        contents,
        order,
    };
    value.split(separators).map(entry).collect()
}

fn in_flags(variable: &str) -> Vec<SearchPath> {
    let mut entries = Vec::new();
    let mut flags = flags(&host::var(variable).unwrap_or_default()).into_iter();
    while let Some(flag) = flags.next() {
        let Some((rest, contents, order)) = as_option(&flag) else {
            continue;
        };
        let path = match rest {
            "" => flags.next().unwrap_or_default(),
            _ => rest.trim_start_matches('=').to_owned(),
        };
        entries.push(SearchPath {
            variable: variable.to_owned(),
            path: path.into(),
            contents,
            order,
        });
    }
    entries
}

/// Returns what follows the option's name, and what the option does.
fn as_option(flag: &str) -> Option<(&str, Contents, SearchOrder)> {
    for (names, contents, order) in OPTIONS {
        if let Some(rest) = names.iter().find_map(|name| flag.strip_prefix(name)) {
            return Some((rest, contents, order));
        }
    }
    None
}

/// Returns the flags, without the wrappers such as `-Wl,` that hand one on to another tool.
fn flags(text: &str) -> Vec<String> {
    let mut flags = Vec::new();
    // A backslash is a part of a path on Windows, and a `#` in front only keeps `CCC_OVERRIDE_OPTIONS` quiet.
    let text = text.replace('\\', if cfg!(windows) { r"\\" } else { r"\" });
    for word in shlex::Shlex::new(text.trim_start().trim_start_matches('#')) {
        // `CCC_OVERRIDE_OPTIONS` adds a flag with one of these signs.
        let word = word.trim_start_matches(['+', '^']);
        if let Some(list) = word.strip_prefix("-Wl,").or(word.strip_prefix("-Wp,")) {
            flags.extend(list.split(',').map(str::to_owned));
        } else if word != "-Xlinker" {
            flags.push(word.trim_start_matches("/clang:").to_owned());
        }
    }
    flags
}
