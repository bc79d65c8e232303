//! Explains a build that failed for want of something, from what its tools have printed.

use std::collections::BTreeSet;
use std::env::consts::ARCH;
use std::path::{Path, PathBuf};

use crate::error::{Error, Kind, join_first};
use crate::host::files;

const MOST_NAMED: usize = 3;
const ADD_A_LINE: &str = "a source build finds another package only if it lists that under `needs`; also add the \
    missing package to `[packages]` if it is not there yet";
const TAKE_THE_MACHINES: &str = "or write `system = true` in the line or manifest of the package that failed, which \
    lets it use what the machine has, and keeps it out of the build cache";

const NO_DOWNLOAD_FOR_MESON: &str = "subproject downloading is disabled";
/// Ninja, CMake, Meson and `configure` start the report of a failure with these words.
const FAILURE_STARTS: [&str; 4] = ["FAILED: ", "CMake Error", "ERROR: ", "configure: error: "];

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
enum Thing {
    Header,
    Library,
    Package,
    Program,
    /// CMake has looked for a file by this name, and does not say of which kind.
    File,
}

/// Each tool reports a missing thing with its name between these two texts. An empty text is the end of the line.
const REPORTS: [(&str, &str, Thing); 23] = [
    ("fatal error: '", "' file not found", Thing::Header),
    (
        "fatal error: ",
        ": No such file or directory",
        Thing::Header,
    ),
    ("unable to find library -l", "", Thing::Library),
    ("cannot find -l", ":", Thing::Library),
    ("cannot find -l", "", Thing::Library),
    ("Could NOT find ", " ", Thing::Package),
    ("Could NOT find ", "", Thing::Package),
    ("configuration file provided by \"", "\"", Thing::Package),
    ("Package '", "', required by", Thing::Package),
    ("Package '", "' not found", Thing::Package),
    ("No package '", "' found", Thing::Package),
    ("Dependency \"", "\" not found", Thing::Package),
    ("ERROR: Program '", "' not found", Thing::Program),
    (" library '", "' not found", Thing::Library),
    (" header '", "' not ", Thing::Header),
    ("]: ", ": No such file", Thing::Program),
    ("using the following names: ", "", Thing::File),
    ("using the following files: ", "", Thing::Header),
    ("env: '", "': No such file", Thing::Program),
    ("make: ", ": No such file", Thing::Program),
    (": ", ": command not found", Thing::Program),
    (": ", ": not found", Thing::Program),
    ("error: could not open '", "'", Thing::Library),
];

/// `output` is what the failed command has printed.
pub fn explain_failure(error: Error, output: &str, is_sealed: bool) -> Error {
    if error.kind() != Kind::Failure {
        return error;
    }
    let Some((thing, name)) = last_missing(output) else {
        if output.contains("Permission denied") {
            return error.hint("a source build can write only in its own folder; change that with its `options` or `patches`")
                .hint("if a Makefile has a variable of its own for where it installs, set that to `{prefix}` in `options`");
        }
        if output.contains(NO_DOWNLOAD_FOR_MESON) {
            return error
                .context("it downloads a subproject, and a source build has no network")
                .hint(ADD_A_LINE);
        }
        return if is_sealed
            && (output.contains("NOTFOUND") || output.contains("configure: error: "))
        {
            error.hint(ADD_A_LINE).hint(TAKE_THE_MACHINES)
        } else {
            error
        };
    };
    let kind = match thing {
        Thing::Header => "the header ",
        Thing::Library => "the library ",
        Thing::Package => "the package ",
        Thing::Program => "the program ",
        Thing::File => "",
    };
    let place = on_machine(thing, &name).filter(|_| is_sealed);
    let place = place.map(|path| {
        format!(
            "; this machine has `{}`, but a source build does not see that",
            path.display()
        )
    });
    let error = error.context(format!(
        "its build does not find {kind}`{name}`{}",
        place.unwrap_or_default()
    ));
    if is_sealed {
        error.hint(ADD_A_LINE).hint(TAKE_THE_MACHINES)
    } else {
        error.hint(ADD_A_LINE).hint("or install it on this machine")
    }
}

pub fn foreign_files(paths: &BTreeSet<PathBuf>) -> Error {
    let names = Vec::from_iter(paths.iter().map(|path| format!("`{}`", path.display())));
    Error::new(format!("its build uses {} of this machine", join_first(&names, MOST_NAMED)))
        .cause("a source build may read only its own files and those of the packages in its `needs`, so that every \
            machine gets the same result")
        .hint(ADD_A_LINE)
        .hint(TAKE_THE_MACHINES)
}

/// Optional things are reported too, before the failure, so the search starts at the error.
fn last_missing(output: &str) -> Option<(Thing, String)> {
    let start = FAILURE_STARTS.iter().find_map(|words| output.find(words));
    // Make reports a failed job after all that the job has printed.
    let start = start.or(output.contains(": *** ").then_some(0))?;
    // CMake wraps its messages, and pkg-config's own words come just before CMake's.
    let before = output[..start]
        .lines()
        .rev()
        .take(3)
        .filter(|line| !line.starts_with("-- Could NOT"));
    let unwrapped = output[start..].replace("\n  ", " ");
    for line in unwrapped.lines().chain(before) {
        let line = line.replace(['\u{2018}', '\u{2019}'], "'");
        for (opening, closing, thing) in REPORTS {
            let found = match closing {
                "" => line
                    .split_once(opening)
                    .map(|(_, rest)| rest.split([',', ' ']).next().unwrap_or(rest)),
                _ if opening == ": " => line
                    .split_once(closing)
                    .and_then(|(start, _)| start.rsplit(' ').next()),
                _ => line
                    .split_once(opening)
                    .and_then(|(_, rest)| Some(rest.split_once(closing)?.0)),
            };
            if let Some(name) = found.filter(|name| !name.is_empty() && !name.contains(' ')) {
                return Some((thing, name.to_owned()));
            }
        }
    }
    None
}

/// Looks in the usual places. A package is known by any file of its name.
fn on_machine(thing: Thing, name: &str) -> Option<PathBuf> {
    let lower = name.to_lowercase();
    let multiarch = format!("{ARCH}-linux-gnu");
    let libraries = [
        "lib".into(),
        "lib64".into(),
        format!("lib/{multiarch}"),
        "share".to_owned(),
    ];
    let mut places = Vec::new();
    if thing != Thing::Program && thing != Thing::Library {
        places.extend([
            format!("include/{name}"),
            format!("include/{multiarch}/{name}"),
        ]);
        places.extend([format!("include/{lower}.h"), format!("include/{lower}")]);
    }
    for folder in libraries
        .iter()
        .filter(|_| thing != Thing::Header && thing != Thing::Program)
    {
        places.extend(["so", "a"].map(|ending| format!("{folder}/lib{name}.{ending}")));
        places.extend([
            format!("{folder}/cmake/{name}"),
            format!("{folder}/pkgconfig/{lower}.pc"),
        ]);
    }
    if thing != Thing::Header && thing != Thing::Library {
        places.push(format!("bin/{lower}"));
    }
    let paths = ["/usr/local", "/usr"]
        .into_iter()
        .flat_map(|top| places.iter().map(move |place| Path::new(top).join(place)));
    paths
        .map(|path| files::without_dots(&path))
        .find(|path| path.exists())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_thing_that_stopped_the_build_is_named() {
        let optional = "-- Could NOT find Doxygen (missing: DOXYGEN_EXECUTABLE)\n";
        for (output, wanted) in [
            (
                "FAILED: a.o\na.c:1:10: fatal error: 'zlib.h' file not found",
                Some((Thing::Header, "zlib.h")),
            ),
            (
                "FAILED: a.o\na.c:1:10: fatal error: a/b.h: No such file or directory",
                Some((Thing::Header, "a/b.h")),
            ),
            (
                "FAILED: a\n/usr/bin/ld: cannot find -lz: No such file or directory",
                Some((Thing::Library, "z")),
            ),
            (
                "FAILED: a\n/bin/sh: 1: python3: not found",
                Some((Thing::Program, "python3")),
            ),
            (
                "CMake Error at a:3 (message):\n  Could NOT find ZLIB (missing: ZLIB_LIBRARY)",
                Some((Thing::Package, "ZLIB")),
            ),
            (
                "CMake Error at a:3:\n  Could not find a package configuration file provided by\n  \"fmt\" with",
                Some((Thing::Package, "fmt")),
            ),
            (
                "meson.build:2:0: ERROR: Dependency \"zlib\" not found, tried pkgconfig",
                Some((Thing::Package, "zlib")),
            ),
            (
                "meson.build:2:0: ERROR: C shared or static library 'z' not found",
                Some((Thing::Library, "z")),
            ),
            (
                "configure: error: Package requirements (ogg) were not met:\n\nPackage 'ogg' not found",
                Some((Thing::Package, "ogg")),
            ),
            ("CMake Error at a:3 (message):\n  It broke.", None),
        ] {
            let found = last_missing(&format!("{optional}{output}"));
            assert_eq!(
                found,
                wanted.map(|(thing, name)| (thing, name.to_owned())),
                "{output}"
            );
        }
    }
}
